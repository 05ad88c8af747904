"""A quintic spline through the samples of a volume, its critical points, and the paths that climb it.

Places are (m, 3) fractional indices (i, j, k), and derivatives are by those indices.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel, read_only
from topopilot.kernels.threads import in_slabs

# The weights of the six samples around a cell, by rising power of the place within it.
_LAGRANGE = np.linalg.inv(np.vander(np.arange(-2, 4), increasing=True)).T
_B_SPLINES = (
    np.array([
        [1, -5, 10, -10, 5, -1],
        [26, -50, 20, 20, -20, 5],
        [66, 0, -60, 0, 30, -10],
        [26, 50, 20, -20, -20, 10],
        [1, 5, 10, 10, 5, -5],
        [0, 0, 0, 0, 0, 1],
    ])
    / 120
)  # fmt: skip
# In cells, but for the two counts.
_LONGEST_NEWTON_STEP, _FARTHEST_FROM_SEED, _CONVERGED, _SAME_PLACE = 0.5, 4, 1e-7, 0.01
_MOST_NEWTON_STEPS, _MOST_STEPS_UPHILL = 40, 5000


@dataclass(frozen=True, eq=False)
class QuinticSpline:
    """`coefficients` is indexed [k, j, i]. It wraps along the `periodic` axes, and is mirrored at other ends."""

    coefficients: Array
    periodic: tuple[bool, bool, bool]
    basis: Array

    @classmethod
    def through(cls, samples: Array, periodic: tuple[bool, bool, bool]) -> Self:
        """The spline that takes these values, which are indexed [k, j, i], at whole indices (Unser 1999)."""
        from scipy.ndimage import spline_filter1d

        def filter_slab(start: int, stop: int, lines: Array, mode: str) -> None:
            spline_filter1d(lines[start:stop], 5, 2, lines[start:stop], mode)

        coefficients = np.array(samples, np.float64)
        for axis, wraps in enumerate(periodic[::-1]):
            lines = np.moveaxis(coefficients, axis, 2)
            in_slabs(filter_slab, len(lines), lines, "grid-wrap" if wraps else "mirror", grain=8)
        return cls(read_only(coefficients), periodic, _B_SPLINES)

    @classmethod
    def local(cls, samples: Array, periodic: tuple[bool, bool, bool]) -> Self:
        """In each cell, the quintic through the six nearest samples along each axis.

        Its gradient jumps a little from cell to cell. But a cusp three cells away has no effect on it, where it makes
        the smooth spline ring for ten.
        """
        return cls(read_only(samples, np.float64), periodic, _LAGRANGE)

    @property
    def shape(self) -> Array:
        return np.array(self.coefficients.shape[::-1])

    def at(self, places: Array) -> tuple[Array, Array, Array]:
        """The values (m,), gradients (m, 3) and Hessians (m, 3, 3)."""
        found = np.zeros((len(places), 3, 3, 3))
        given = (
            self.coefficients,
            read_only(self.basis),
            read_only(np.array(self.periodic)),
            read_only(places, np.float64),
        )
        in_slabs(_derivatives, len(places), *given, found, grain=4096)
        once = np.eye(3, dtype=int)
        return found[:, 0, 0, 0], found[:, *once], found[:, *(once[:, None] + once[:, :, None])]

    def wrapped(self, places: Array) -> Array:
        """The same places in the first period. One that is a rounding error below 0 stays there."""
        return np.asarray(places - self.periodic * self.shape * np.floor((places + _SAME_PLACE) / self.shape))

    def depths(self, places: Array) -> Array:
        """How many cells each place is inside the nearest end that doesn't wrap."""
        return np.asarray(np.where(self.periodic, np.inf, np.minimum(places, self.shape - 1 - places)).min(axis=1))


@kernel
def _derivatives(
    start: int, stop: int, coefficients: Array, basis: Array, periodic: Array, places: Array, found: Array
) -> None:
    """Add to `found[row, a, b, c]` the a-th derivative by i, b-th by j and c-th by k, where a + b + c <= 2."""
    weights, indices = np.empty((3, 3, 6)), np.empty((3, 6), np.int64)
    for row in range(start, stop):
        for axis in range(3):
            size, cell = coefficients.shape[2 - axis], int(np.floor(places[row, axis]))
            within = places[row, axis] - cell
            for node in range(6):
                index = (cell + node - 2) % (size if periodic[axis] else 2 * size - 2)
                indices[axis, node] = index if index < size else 2 * size - 2 - index
                value, slope, bend = 0.0, 0.0, 0.0
                for power in range(5, -1, -1):
                    value, slope, bend = (
                        value * within + basis[node, power],
                        slope * within + value,
                        bend * within + 2 * slope,
                    )
                weights[axis, 0, node], weights[axis, 1, node], weights[axis, 2, node] = value, slope, bend
        for k in range(6):
            for j in range(6):
                for a in range(3):
                    along = 0.0
                    for i in range(6):
                        along += weights[0, a, i] * coefficients[indices[2, k], indices[1, j], indices[0, i]]
                    for b in range(3 - a):
                        for c in range(3 - a - b):
                            found[row, a, b, c] += along * weights[1, b, j] * weights[2, c, k]


def seed_cells(spline: QuinticSpline, allowed: Array) -> Array:
    """The middles of the cells in which each central difference changes sign, with a corner that is `allowed`."""

    def at_some_corner(marks: Array) -> Array:
        for axis in range(3):
            marks = marks | np.roll(marks, -1, axis)
        return marks

    seeds = at_some_corner(allowed)
    for axis in range(3):
        rises = np.roll(spline.coefficients, -1, axis) > np.roll(spline.coefficients, 1, axis)
        seeds &= at_some_corner(rises) & at_some_corner(~rises)
    places = np.argwhere(seeds)[:, ::-1] + 0.5
    return np.asarray(places[spline.depths(places) > 1])


def critical_places(spline: QuinticSpline, seeds: Array) -> Array:
    """The distinct places, in the first period, at which Newton's method from these seeds finds a zero gradient."""
    from scipy.spatial import KDTree

    places, found = seeds, [np.empty((0, 3))]
    for _ in range(_MOST_NEWTON_STEPS):
        places, lengths = _newton_step(spline, places)
        found.append(places[lengths < _CONVERGED])
        going = (lengths >= _CONVERGED) & (np.abs(places - seeds).max(axis=1) < _FARTHEST_FROM_SEED)
        places, seeds = places[going], seeds[going]
    places = spline.wrapped(np.concatenate(found))
    places = places[np.unique(np.round(places / _SAME_PLACE), axis=0, return_index=True)[1]]
    return np.delete(places, KDTree(places).query_pairs(_SAME_PLACE, output_type="ndarray")[:, 1], axis=0)


def polished(spline: QuinticSpline, places: Array) -> Array:
    """The critical places of this spline beside these of another. One that has none within half a cell stays."""
    moved = _newton_step(spline, _newton_step(spline, places)[0])[0]
    return np.where(np.abs(moved - places).max(axis=1, keepdims=True) < _LONGEST_NEWTON_STEP, moved, places)


def _newton_step(spline: QuinticSpline, places: Array) -> tuple[Array, Array]:
    """The next places, and how long each step would be if it weren't cut short. It is NaN for a singular Hessian."""
    _, gradients, hessians = spline.at(places)
    adjugates = np.cross(hessians[:, [1, 2, 0]], hessians[:, [2, 0, 1]])
    with np.errstate(all="ignore"):
        steps = np.matvec(adjugates, gradients) / np.vecdot(adjugates[:, 0], hessians[:, 0])[:, None]
        lengths = np.abs(steps).max(axis=1)
        return places - np.nan_to_num(steps * np.minimum(1, _LONGEST_NEWTON_STEP / lengths)[:, None]), lengths


def climbs(spline: QuinticSpline, starts: Array, metric: Array, stride: float) -> list[Array]:
    """The steepest way up from each start, as (p, 3) places that aren't wrapped, until it is at a top or an end.

    `metric` (3, 3) gives the squared length of a change in the indices, and each step is `stride` long.
    """
    inverse = np.linalg.inv(metric)

    def uphill(places: Array) -> tuple[Array, Array]:
        values, gradients, _ = spline.at(places)
        ways = gradients @ inverse
        return values, stride * ways / np.sqrt(np.vecdot(ways, gradients) + np.finfo(float).tiny)[:, None]

    rows, places, before = np.arange(len(starts)), starts, np.full(len(starts), -np.inf)
    walked = []
    for _ in range(_MOST_STEPS_UPHILL):
        values, steps = uphill(places)
        going = (values > before) & (spline.depths(places) >= 0)
        rows, places, before = rows[going], places[going], values[going]
        walked.append((rows, places))
        if not len(rows):
            break
        places = places + uphill(places + steps[going] / 2)[1]
    rows, places = map(np.concatenate, zip(*walked, strict=True))
    ends = np.cumsum(np.bincount(rows, minlength=len(starts)))
    return np.split(places[np.argsort(rows, kind="stable")], ends)[:-1]

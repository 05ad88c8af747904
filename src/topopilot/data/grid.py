"""The domain of a field: a lattice, and where its vertices are."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from topopilot.data.domain_base import DomainBase
from topopilot.data.frames import frame_of, orthonormal
from topopilot.data.projections import Projection
from topopilot.kernels.arrays import Array
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Geometry, Lattice

EARTH_RADIUS = 6_371_000.0  # metres
LEVELS = "level"


@dataclass(frozen=True, eq=False)
class Grid(DomainBase):
    """A structured domain: a lattice of vertices, and where each of them is.

    Index (i, j, k) lies at `origin + ticks[0][i] * basis[0] + ticks[1][j] * basis[1] + ...`.

    That covers affine and rectilinear grids. A curvilinear one lists its `points` instead, and its ticks only count.
    If it is `geographic`, x is longitude and y latitude, in degrees.
    Missing points are not the grid's: a field holds NaN there.
    """

    ticks: tuple[Array, Array, Array]
    origin: Array
    basis: Array
    periodic: tuple[bool, bool, bool] = (False, False, False)
    axis_titles: tuple[str, str, str] = ("x", "y", "z")
    points: Array | None = None
    geographic: bool = False
    units: tuple[str, str, str] = ("", "", "")
    """Of x, y and z, as the file writes them. An axis that only counts levels has `LEVELS`."""

    downward: bool = False
    """z grows downward, as depth and pressure do. A vector's third component is along z all the same."""

    projection: Projection | None = None
    """Where x and y are a map's own. On a rotated pole they are angles on a sphere, so it is `geographic` too."""

    anatomy: str = ""
    """In a medical image, the sides of the body that x, y and z grow toward: "RAS", "LPS" or "LAS"."""

    @classmethod
    def regular(
        cls,
        shape: tuple[int, ...],
        spacing: tuple[float, ...] = (1, 1, 1),
        origin: ArrayLike = (0, 0, 0),
        basis: ArrayLike | None = None,
    ) -> Self:
        """An evenly spaced grid of `shape` (nx, ny) or (nx, ny, nz). The rows of `basis` are its axes."""
        counts, steps = (*shape, 1)[:3], (*spacing, 1)[:3]
        x, y, z = (np.arange(count) * float(step) for count, step in zip(counts, steps, strict=True))
        return cls((x, y, z), np.array(origin, float), np.eye(3) if basis is None else np.array(basis, float))

    @classmethod
    def curvilinear(cls, shape: tuple[int, ...], points: Array) -> Self:
        """A grid of this `shape` whose vertices lie anywhere. `points` is (n, 3), with x fastest."""
        return replace(cls.regular(shape), points=points)

    @property
    def shape(self) -> tuple[int, int, int]:
        """The numbers of vertices along x, y and z. A flat grid has 1 along one of them."""
        return len(self.ticks[0]), len(self.ticks[1]), len(self.ticks[2])

    @property
    def lattice(self) -> Lattice:
        """Which vertices are adjacent, as the kernels take it. It is also called `complex`, as a mesh's is."""
        return Lattice(self.shape, self.periodic)

    complex = lattice

    @property
    def size(self) -> int:
        return self.lattice.size

    @property
    def dimension(self) -> int:
        return self.lattice.dimension

    @property
    def is_on_earth(self) -> bool:
        """Whether it is a map: one of longitude and latitude, or one in a projection of its own."""
        is_map = not self.projection.is_of_sky if self.projection else self.geographic
        return is_map and self.lattice.axes == (0, 1)

    @property
    def spacing(self) -> Array:
        """The mean step between ticks along each axis, and 1 where there is only one."""
        return np.array([(t[-1] - t[0]) / (len(t) - 1) if len(t) > 1 else 1.0 for t in self.ticks])

    @property
    def is_even(self) -> bool:
        """Whether the ticks along each axis are equally spaced, up to rounding."""
        steps = zip(map(np.diff, self.ticks), self.spacing, strict=True)
        return all(np.allclose(each, mean, rtol=1e-3, atol=0) for each, mean in steps)

    @property
    def cell_length(self) -> float:
        """The longest mean edge of a cell."""
        lengths = self.cell_sides
        return float(max((lengths[axis] for axis in range(3) if self.shape[axis] > 1), default=1.0))

    @property
    def cell_sides(self) -> Array:
        """The mean length of a cell's edges along each axis."""
        sides = np.abs(self.spacing) * np.linalg.norm(self.basis, axis=1)
        if self.points is not None:
            block = self.points.reshape(*self.shape[::-1], 3)
            for axis in np.flatnonzero(np.array(self.shape) > 1):
                sides[axis] = np.linalg.norm(self._shortest(np.diff(block, axis=2 - axis)), axis=3).mean()
        return np.asarray(sides)

    @property
    def outline(self) -> Array:
        if self.points is not None:
            return self.points
        return self.locate(np.array(list(product(*((0, count - 1) for count in self.shape)))))

    @cached_property
    def frame(self) -> Array:
        """Orthonormal rows that vector components refer to: the world's axes, or two that span a tilted plane."""
        if self.points is not None:
            return frame_of(self.points) if self.dimension == 2 else np.eye(3)
        spanned = self.basis[list(self.lattice.axes)]
        reached = np.flatnonzero(np.abs(spanned).max(axis=0) > 1e-12 * np.abs(spanned).max())
        return np.eye(3)[reached] if len(reached) == self.dimension else orthonormal(spanned)

    @property
    def geometry(self) -> Geometry:
        """The grid in the coordinates of its `frame`, or in its indices if it is curvilinear."""
        axes = list(self.lattice.axes)
        basis = self.basis[axes] @ self.frame.T if self.points is None else np.eye(len(axes))
        return Geometry(tuple(self._closed_ticks(axis) for axis in axes), basis)

    @property
    def handedness(self) -> int:
        """-1 where the `frame` is a mirror image of the world, so that a turn in it has the opposite sense."""
        return -1 if self.downward and self.frame[:, 2].any() else 1

    @property
    def periods(self) -> Array | None:
        """A row for each translation under which the domain repeats. A curvilinear grid closes on itself."""
        axes = np.flatnonzero(np.array(self.periodic) & (self.points is None))
        return (self.spacing * self.shape)[axes, None] * self.basis[axes] if len(axes) else None

    def _closed_ticks(self, axis: int) -> Array:
        ticks = self.ticks[axis]
        return np.append(ticks, ticks[-1] + self.spacing[axis]) if self.periodic[axis] else ticks

    def locate(self, indices: Array) -> Array:
        """World positions of rows of (i, j, k), which may be fractional."""
        if self.points is not None:
            vertices, _, weights = Cells(self.lattice).simplices_around(indices[:, self.lattice.axes])
            nearest = self.positions(vertices[weights.argmax(axis=0), np.arange(len(indices))])
            return np.asarray(nearest + (weights[..., None] * self._shortest(self.points[vertices] - nearest)).sum(0))
        closed = [self._closed_ticks(axis) for axis in range(3)]
        along = [np.interp(indices[:, axis], np.arange(len(t)), t) for axis, t in enumerate(closed)]
        return np.asarray(self.origin + np.stack(along, axis=1) @ self.basis)

    def _shortest(self, offsets: Array) -> Array:
        """The same offsets, but not the long way round the globe."""
        return offsets - np.round(offsets / 360) * (360, 0, 0) if self.geographic else offsets

    def positions(self, vertices: Array) -> Array:
        if self.points is not None:
            return np.asarray(self.points[vertices], np.float64)
        indices = np.unravel_index(vertices, self.shape, order="F")
        places: Array = np.stack([ticks[own] for ticks, own in zip(self.ticks, indices, strict=True)], 1) @ self.basis
        return np.add(places, self.origin, dtype=np.float64)

    def coordinate(self, axis: int) -> Array:
        """One world coordinate of every vertex, indexed [k, j, i]. It has length 1 along axes that don't change it."""
        if self.points is not None:
            return self.points[:, axis].reshape(self.shape[::-1]).astype(np.float64)
        total = np.full((1, 1, 1), self.origin[axis])
        for ticks, share in zip(np.ix_(*self.ticks[::-1])[::-1], self.basis[:, axis], strict=True):
            if abs(share) > 1e-9 * np.abs(self.basis[:, axis]).max():
                total = total + ticks * share
        return total

    def refined(self, factor: int) -> Self:
        """The same region with `factor` samples for each cell edge."""
        x, y, z = (np.interp(np.arange((len(t) - 1) * factor + 1) / factor, np.arange(len(t)), t) for t in self.ticks)
        finer = replace(self, ticks=(x, y, z), periodic=(False, False, False))
        if self.points is None:
            return finer
        return replace(finer, points=self.locate(np.indices(finer.shape).reshape(3, -1, order="F").T / factor))

    def describe(self) -> str:
        """Its shape for a sentence, as in "30×20"."""
        return "×".join(str(self.shape[axis]) for axis in self.lattice.axes)

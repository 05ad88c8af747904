"""A domain as a flow sees it: coordinates to move in, and places to start from."""

from collections.abc import Sequence

import numpy as np

from topopilot.data.base import counted
from topopilot.data.fields import VectorField
from topopilot.data.grid import Grid
from topopilot.data.map_scale import DEGREE
from topopilot.data.mesh import Domain
from topopilot.data.metric import axis_scales, in_one_unit, length_unit, map_scale, stretching
from topopilot.data.units import factor, speed_parts
from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array
from topopilot.numerics.integration import MOST_STEPS, Reader, StopReason
from topopilot.numerics.probes import LatticeProbe, MeshProbe, Probe
from topopilot.topology.cells import Cells

_TRIES_PER_SEED = 200
_ENDINGS = {
    StopReason.FINISHED: ("limit", "went the whole way"),
    StopReason.LEFT: ("boundary", "left the domain"),
    StopReason.AT_REST: ("rest", "came to rest"),
    StopReason.CLOSED: ("closed", "closed into a loop"),
    StopReason.GAVE_UP: ("unfinished", f"stopped short after {MOST_STEPS:,} steps"),
    StopReason.CROWDED: ("crowded", "came too near a line"),
}


def pace_of(grid: Domain, units: str) -> tuple[str, float]:
    """A velocity's unit of time, empty if unknown, and how far a velocity of 1 goes in it, in the `length_unit`."""
    if (parts := speed_parts(units)) is None:
        return "", 1.0
    length, time, size = parts
    return time, size * (factor(length, length_unit(grid)) or 1.0)


class FlowDomain:
    """Places are along the rows of the domain's `frame`, all in one unit, and run on past a periodic seam."""

    def __init__(self, grid: Domain) -> None:
        self.grid, self._scales, self._is_true = grid, axis_scales(grid), map_scale(grid) is None
        scaled, self._stretch = in_one_unit(grid), stretching(grid)
        self._off_frame = grid.first_position - self.places(grid.first_position) @ grid.frame
        self.cell_length, self.diagonal = scaled.cell_length, scaled.diagonal
        self._probe: Probe
        if isinstance(scaled, Grid) and scaled.points is None:
            self._probe = LatticeProbe(scaled.lattice, scaled.geometry, self.places(grid.first_position))
        else:
            mesh = Cells(grid.lattice).triangulation() if isinstance(grid, Grid) else grid.complex
            self._probe = MeshProbe(mesh, self.places(grid.all_positions()))

    def places(self, positions: Array) -> Array:
        return np.asarray(positions @ (self.grid.frame * self._scales).T)

    def positions(self, places: Array) -> Array:
        """In the world, and brought back across periodic seams."""
        corner, periods = self.grid.first_position, self.grid.periods
        offsets = (places - self.places(corner)) @ self.grid.frame / self._scales
        if isinstance(self.grid, Grid) and periods is not None:
            axes = self.grid.basis * (self.grid.spacing * self.grid.shape)[:, None]
            offsets -= np.floor(offsets @ np.linalg.pinv(axes) + 1e-9)[:, list(self.grid.periodic)] @ periods
        return np.asarray(corner + offsets)

    def moves(self, places: Array, lengths: Array) -> Array:
        """The changes of place that vectors of true lengths make."""
        if self._is_true:
            return lengths
        if self.grid.geographic:  # The matrices are diagonal, and every step of a line asks three times.
            return np.asarray(lengths / self._stretch(places).diagonal(axis1=1, axis2=2))
        return np.asarray(np.linalg.solve(self._stretches(places), lengths[..., None])[..., 0])

    def lengths(self, places: Array, moves: Array) -> Array:
        """How long changes of place truly are: on the globe, in degrees of a great circle."""
        steps = moves if self._is_true else (self._stretches(places) @ moves[..., None])[..., 0]
        return np.asarray(np.linalg.norm(steps, axis=1) / (DEGREE if self.grid.geographic else 1))

    def _stretches(self, places: Array) -> Array:
        # A trial step may have left the domain, where places are NaN.
        return self._stretch(np.where(np.isnan(places), 0, places) @ self.grid.frame + self._off_frame)

    def cell_along(self, places: Array, directions: Array) -> Array:
        """The multiple of each direction that spans the cell at its place."""
        slopes = self._probe.locate(np.ascontiguousarray(places))[2]
        return np.asarray(1 / np.abs(np.einsum("mcx,mx->mc", slopes, directions)).max(axis=1))

    def reader(self, before: VectorField, after: VectorField | None = None, duration: float = np.inf) -> Reader:
        """With a second field, the flow changes linearly from the first to that one. Times are in the velocity's."""
        first = before.in_plane()
        second = after.in_plane() if after else first
        pace = pace_of(self.grid, before.units)[1]

        def moved(places: Array, vectors: Array) -> Array:
            return self.moves(places, pace * vectors)

        return lambda places, times: self._probe.read(places, first, second, times / duration, moved)

    def speeds(self, field: VectorField, places: Array) -> Array:
        """The length of the field's vector at each place, in the field's own units."""
        vectors = field.in_plane()
        found = self._probe.read(places, vectors, vectors, np.zeros(len(places)), lambda _, read: read)[0]
        return np.asarray(np.hypot.reduce(found, axis=1))

    def seeds(self, read: Reader, given: Sequence[Sequence[float]] | None, count: int) -> Array:
        """Those that are given, or else `count` that are spread evenly over where the flow is known."""
        from scipy.stats import qmc

        frame = self.grid.frame
        if given:
            places = np.array([self._place(seed) for seed in given])
            outside = np.isnan(self._probe.locate(places)[1]).any(axis=1)
            if outside.any():
                raise BadParameter("seeds", f"seeds has {self._outside(given[int(outside.argmax())])}")
            return places
        outline, found = self.places(self.grid.outline), np.empty((0, len(frame)))
        spread = qmc.Halton(len(frame), scramble=False).fast_forward(1)
        for _ in range(_TRIES_PER_SEED):
            places = outline.min(axis=0) + spread.random(count) * np.ptp(outline, axis=0)
            found = np.concatenate([found, places[~np.isnan(read(places, np.zeros(count))[1])]])
            if len(found) >= count:
                break
        return found[:count]

    def _place(self, seed: Sequence[float]) -> Array:
        """Two numbers are coordinates along a flat domain's own axes."""
        place = self.places(np.array(seed) @ self.grid.frame if len(seed) == len(self.grid.frame) else np.array(seed))
        if len(seed) > len(place):
            off_plane = (seed - self.grid.first_position) @ np.cross(*self.grid.frame)
            if abs(off_plane) > self.grid.cell_length / 2:
                raise BadParameter("seeds", f"seeds has {self._outside(seed)}")
        return place

    def _outside(self, seed: Sequence[float]) -> str:
        spans = zip(self.grid.axis_titles, *self.grid.bounds, strict=True)
        box = ", ".join(f"{title} from {low:.6g} to {high:.6g}" for title, low, high in spans)
        return f"({', '.join(f'{part:g}' for part in seed)}), which is outside the domain: {box}."


def ending_names(endings: Array) -> Array:
    """The word for each `StopReason`, for a table."""
    return np.asarray(np.array([name for name, _ in _ENDINGS.values()])[endings])


def ending_remarks(endings: Array, noun: str) -> tuple[str, ...]:
    """What the report says of how many lines ended in each way."""
    counts = zip(np.bincount(endings, minlength=len(StopReason)).tolist(), _ENDINGS.values(), strict=True)
    listed = ", ".join(f"{counted(count, noun)} {how}" for count, (_, how) in counts if count)
    return (listed,) if listed else ()

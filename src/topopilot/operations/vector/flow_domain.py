"""A domain as a flow sees it: coordinates to move in, and places to start from."""

from collections.abc import Sequence

import numpy as np

from topopilot.data.base import counted
from topopilot.data.fields import VectorField
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.data.metric import axis_scales, in_one_unit, length_unit, map_scale, stretches
from topopilot.data.units import factor, speed_parts
from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import read_only
from topopilot.numerics.integration import MOST_STEPS, StopReason, read, released
from topopilot.numerics.probes import SLACK, Flow, lattice_probe, mesh_probe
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
    """Places are along the rows of the domain's `frame`, all in one unit, and run on past a periodic seam.

    A place counts as inside up to `slack` cells past the boundary.
    """

    def __init__(self, grid: Domain, slack: float = SLACK) -> None:
        self.grid, self._scales, scaled = grid, axis_scales(grid), in_one_unit(grid)
        self.cell_length, self.diagonal = scaled.cell_length, scaled.diagonal
        self._stretches = read_only(
            stretches(grid, grid.all_positions())[:, :2, :2] if map_scale(grid) else np.empty((0, 2, 2)), np.float64
        )
        if isinstance(scaled, Grid) and scaled.points is None:
            self._probe = lattice_probe(scaled.lattice, scaled.geometry, self.places(grid.first_position), slack)
        else:
            mesh = Cells(grid.lattice).triangulation() if isinstance(grid, Grid) else grid.complex
            self._probe = mesh_probe(mesh, self.places(grid.all_positions()), slack)

    def places(self, positions: Array) -> Array:
        return np.asarray(positions @ (self.grid.frame * self._scales).T)

    def positions(self, places: Array) -> Array:
        """In the world, and brought back across periodic seams."""
        corner, periods = self.grid.first_position, self.grid.periods
        offsets = (places - self.places(corner)) @ self.grid.frame
        offsets /= self._scales
        if isinstance(self.grid, Grid) and periods is not None:
            axes = self.grid.basis * (self.grid.spacing * self.grid.shape)[:, None]
            offsets -= np.floor(offsets @ np.linalg.pinv(axes) + 1e-9)[:, list(self.grid.periodic)] @ periods
        return np.asarray(np.add(offsets, corner, out=offsets))

    def wrapped(self, places: Array) -> Array:
        """The same places, brought back across periodic seams."""
        return places if self.grid.periods is None else self.places(self.positions(places))

    def moves(self, positions: Array, lengths: Array) -> Array:
        """The changes of place that vectors of true lengths make, at these positions in the world."""
        return np.asarray(np.linalg.solve(stretches(self.grid, positions), lengths[..., None])[..., 0])

    def flow(self, field: VectorField) -> Flow:
        """The steady flow of a field."""
        vectors = _vectors(field)
        return Flow(self._probe, vectors, vectors, self._stretches, pace_of(self.grid, field.units)[1], np.inf)

    def speeds(self, flow: Flow, places: Array) -> Array:
        """The length of the field's vector at each place, in the field's own units."""
        return np.asarray(released(flow, places, 1).motions[:, -2] / flow.pace)

    def seeds(self, flow: Flow, given: Sequence[Sequence[float]] | None, count: int) -> Array:
        """Those that are given, or else `count` that are spread evenly over where the flow is known."""
        frame = self.grid.frame
        if given:
            places = np.array([self._place(seed) for seed in given])
            outside = np.isnan(read(flow, places).weights[0])
            if outside.any():
                raise BadParameter("seeds", f"seeds has {self._outside(given[int(outside.argmax())])}")
            return places
        outline, found = self.places(self.grid.outline), np.empty((0, len(frame)))
        for first in range(1, _TRIES_PER_SEED * count + 1, count):
            places = outline.min(axis=0) + _halton(first + np.arange(count), len(frame)) * np.ptp(outline, axis=0)
            found = np.concatenate([found, places[~np.isnan(read(flow, places).rates)]])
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


def next_flow(flow: Flow, field: VectorField, duration: float) -> Flow:
    """The flow that changes linearly from the end of this one to a field. Times are in the velocity's unit."""
    return flow._replace(before=flow.after, after=_vectors(field), duration=duration)


def _vectors(field: VectorField) -> Array:
    return read_only(field.in_plane(), np.float64).ravel()


def _halton(indices: Array, dimension: int) -> Array:
    """These points of Halton's sequence. SciPy has it too, but takes longer to import than lines take to trace."""
    powers = np.array([2, 3, 5])[:dimension, None] ** np.arange(int(indices.max()).bit_length() + 1)
    digits = indices[:, None, None] // powers[:, :-1] % powers[:, 1:2]
    return np.asarray((digits / powers[:, 1:]).sum(axis=2))


def ending_names(endings: Array) -> Array:
    """The word for each `StopReason`, for a table."""
    return np.asarray(np.array([name for name, _ in _ENDINGS.values()])[endings])


def ending_remarks(endings: Array, noun: str) -> tuple[str, ...]:
    """What the report says of how many lines ended in each way."""
    counts = zip(np.bincount(endings, minlength=len(StopReason)).tolist(), _ENDINGS.values(), strict=True)
    listed = ", ".join(f"{counted(count, noun)} {how}" for count, (_, how) in counts if count)
    return (listed,) if listed else ()

"""A domain as a flow sees it: coordinates to move in, and places to start from."""

from collections.abc import Sequence

import numpy as np

from topopilot.data.base import counted
from topopilot.data.fields import VectorField
from topopilot.data.grid import EARTH_RADIUS, Grid
from topopilot.data.mesh import Domain
from topopilot.errors import BadParameter
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Array
from topopilot.topology.integration import MOST_STEPS, Ending, Reader
from topopilot.topology.probes import LatticeProbe, MeshProbe, Probe
from topopilot.topology.sphere import widths

_TRIES_PER_SEED = 200
_ENDINGS = {
    Ending.FINISHED: ("limit", "went the whole way"),
    Ending.LEFT: ("boundary", "left the domain"),
    Ending.AT_REST: ("rest", "came to rest"),
    Ending.CLOSED: ("closed", "closed into a loop"),
    Ending.GAVE_UP: ("unfinished", f"stopped short after {MOST_STEPS:,} steps"),
}


class _GlobeProbe(LatticeProbe):
    """Metres east and north become degrees."""

    def moved(self, places: Array, vectors: Array) -> Array:
        degrees = np.degrees(vectors / EARTH_RADIUS)
        degrees[:, 0] /= widths(places[:, 1])
        return np.asarray(degrees)


class Carrier:
    """Places are along the rows of the domain's `frame`, and run on past a periodic seam."""

    def __init__(self, grid: Domain) -> None:
        self.grid = grid
        self._probe: Probe
        if isinstance(grid, Grid) and grid.points is None:
            sort = _GlobeProbe if grid.geographic else LatticeProbe
            self._probe = sort(grid.lattice, grid.geometry, self.places(grid.first_position))
        else:
            mesh = Cells(grid.lattice).triangulation() if isinstance(grid, Grid) else grid.complex
            self._probe = MeshProbe(mesh, self.places(grid.all_positions()))

    def places(self, positions: Array) -> Array:
        return np.asarray(positions @ self.grid.frame.T)

    def positions(self, places: Array) -> Array:
        """In the world, and brought back across periodic seams."""
        corner, periods = self.grid.first_position, self.grid.periods
        offsets = (places - self.places(corner)) @ self.grid.frame
        if isinstance(self.grid, Grid) and periods is not None:
            axes = self.grid.basis * (self.grid.spacing * self.grid.shape)[:, None]
            offsets -= np.floor(offsets @ np.linalg.pinv(axes) + 1e-9)[:, list(self.grid.periodic)] @ periods
        return np.asarray(corner + offsets)

    def cell_along(self, places: Array, directions: Array) -> Array:
        """The multiple of each direction that spans the cell at its place."""
        slopes = self._probe.locate(np.ascontiguousarray(places))[2]
        return np.asarray(1 / np.abs(np.einsum("mcx,mx->mc", slopes, directions)).max(axis=1))

    def reader(self, before: VectorField, after: VectorField | None = None, duration: float = np.inf) -> Reader:
        """With a second field, the flow changes linearly from the first to that one."""
        first = before.in_plane()
        second = after.in_plane() if after else first
        return lambda places, times: self._probe.read(places, first, second, times / duration)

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
        place = np.array(seed) if len(seed) == len(self.grid.frame) else self.places(np.array(seed))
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
    return np.asarray(np.array([name for name, _ in _ENDINGS.values()])[endings])


def ending_remarks(endings: Array, noun: str) -> tuple[str, ...]:
    counts = zip(np.bincount(endings, minlength=len(Ending)).tolist(), _ENDINGS.values(), strict=True)
    listed = ", ".join(f"{counted(count, noun)} {how}" for count, (_, how) in counts if count)
    return (listed,) if listed else ()

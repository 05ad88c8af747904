"""A vector's components on the faces of cells, as on Arakawa's C grid, brought to the cells' centres."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product

import numpy as np

from topopilot.data.grid import LEVELS, Grid
from topopilot.data.mesh import Domain
from topopilot.kernels.arrays import Array
from topopilot.topology.sphere import unit_vectors

REMARK = "the staggered components were averaged to the cells' centres"
# In cells. A component that isn't staggered is half a cell from where it should be.
_NEAR = 0.2
_PLACES_TRIED = 9


@dataclass(frozen=True, eq=False)
class Staggering:
    """Where a vector's components meet. Each has a stored grid, and lies on the faces across its own axis.

    `centres` are the indices along x, y and z of the centres that have a face on both sides. The face before centre i
    is i + `shifts`[axis] on that axis's own grid.
    """

    grid: Grid
    stored: tuple[Grid, ...]
    centres: tuple[Array, ...]
    shifts: tuple[int, ...]

    def centred(self, component: int, rows: Array) -> Array:
        """The mean of the two faces of each cell, from (n, ...) rows with x fastest."""
        before, after = (rows[vertices.ravel()] for vertices in self.faces(component, self.centres))
        return np.asarray((before + after) / 2)

    def faces(self, component: int, centres: Sequence[Array]) -> list[Array]:
        """The ids of the component's samples before and after these centres, each indexed [k, j, i]."""
        own, found = self.stored[component], []
        axis = self.stored[0].lattice.axes[component]
        for side in (0, 1):
            indices = [*centres]
            indices[axis] = (indices[axis] + self.shifts[component] + side) % own.shape[axis]
            found.append(np.ravel_multi_index(np.ix_(*indices[::-1]), own.shape[::-1]))
        return found


@lru_cache(maxsize=4)
def staggering_of(grids: tuple[Domain, ...], others: tuple[Domain, ...] = ()) -> Staggering | None:
    """How components on these grids meet, or None unless they are staggered. `others` may hold the centres' grid."""
    stored = tuple(grid for grid in grids if isinstance(grid, Grid))
    axes = stored[0].lattice.axes if stored else ()
    kinds = {(grid.lattice.axes, grid.geographic, grid.points is None) for grid in stored}
    shapes = np.array([grid.shape for grid in stored])
    if not len(stored) == len(grids) == len(axes) or len(kinds) > 1 or np.ptp(shapes, axis=0).max() > 1:
        return None
    for shifts in product((0, -1), repeat=len(axes)):
        centres = [np.arange(size) for size in stored[0].shape]
        for component, axis in enumerate(axes):
            own, shift = stored[component], shifts[component]
            count = np.delete(shapes[:, axis], component).min()
            centres[axis] = np.arange(count) if own.periodic[axis] else np.arange(-shift, count)
            centres[axis] = centres[axis][own.periodic[axis] | (centres[axis] + shift + 1 < own.shape[axis])]
        found = Staggering(stored[0], stored, tuple(centres), shifts)
        if all(len(centres[axis]) > 1 for axis in axes) and _meets(found):
            grid = _centre_grid(found)
            return replace(
                found, grid=next((one for one in others if isinstance(one, Grid) and _is_near(one, grid)), grid)
            )
    return None


def _is_counted(grid: Grid, axis: int) -> bool:
    """Whether the samples along an axis are only numbered."""
    along = grid.coordinate(axis).ravel() if grid.points is None else np.unique(grid.points[:, axis])
    return grid.units[axis] in ("", LEVELS) and np.array_equal(along, np.arange(grid.shape[axis]))


def _places(grid: Grid, vertices: Array) -> Array:
    """With x and y in the space around the globe, where no date line parts them, and z last."""
    positions = grid.positions(vertices.ravel())
    return np.column_stack([unit_vectors(positions), positions[:, 2]]) if grid.geographic else positions


def _meets(found: Staggering) -> bool:
    """Whether each component's faces lie about the same centres. Samples that are only numbered go by their counts."""
    first, axes = found.stored[0], found.stored[0].lattice.axes
    counted = [axis for axis in axes if all(_is_counted(grid, axis) for grid in found.stored)]
    for component, axis in enumerate(axes):
        extra = found.stored[component].shape[axis] - found.stored[component - 1].shape[axis]
        if axis in counted and extra != (1, -1)[found.shifts[component]]:
            return False
    tried = [along[np.linspace(0, len(along) - 1, _PLACES_TRIED).astype(int)] for along in found.centres]
    sides = np.array([[_places(g, ids) for ids in found.faces(n, tried)] for n, g in enumerate(found.stored)])
    columns = np.arange(sides.shape[-1])
    # A level's numbers need be no lengths, so z is compared by itself.
    for group, own in ((columns[:-1], {0, 1}), (columns[-1:], {2})):
        if not (placed := [n for n, axis in enumerate(axes) if axis in own and axis not in counted]):
            continue
        part = sides[..., group if first.geographic else [axes[n] for n in placed]]
        cell = np.linalg.norm(part[placed, 1] - part[placed, 0], axis=-1).min(axis=0)
        apart = np.linalg.norm(part.mean(axis=1) - part[0].mean(axis=0), axis=-1).max(axis=0)
        if np.mean(apart <= _NEAR * cell) < 0.7:
            return False
    return True


def _centre_grid(found: Staggering) -> Grid:
    first, axes = found.stored[0], found.stored[0].lattice.axes
    # Along each axis, any component but its own is sampled at the centres.
    across = [found.stored[axes.index(axis) - 1] if axis in axes else first for axis in range(3)]
    x, y, z = (grid.axis_titles[axis] for axis, grid in enumerate(across))
    if first.points is None:
        i, j, k = (grid.ticks[axis][found.centres[axis]] for axis, grid in enumerate(across))
        projection = across[0].projection if first.projection else None
        return replace(first, ticks=(i, j, k), axis_titles=(x, y, z), projection=projection)
    before, after = (first.points[vertices.ravel()] for vertices in found.faces(0, found.centres))
    steps = after - before
    steps[:, 0] -= 360 * np.round(steps[:, 0] / 360) * first.geographic
    counted = Grid.regular(tuple(map(len, found.centres)))
    return replace(first, ticks=counted.ticks, points=before + steps / 2)


def _is_near(one: Grid, grid: Grid) -> bool:
    if (one.lattice, one.geographic) != (grid.lattice, grid.geographic):
        return False
    return bool(np.abs(one.all_positions() - grid.all_positions()).max() <= _NEAR * grid.cell_sides[:2].min())

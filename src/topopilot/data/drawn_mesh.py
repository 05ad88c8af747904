"""Any domain as the simplices that a picture of it shows."""

from functools import lru_cache

import numpy as np

from topopilot.data.mesh import Domain, Mesh
from topopilot.kernels.arrays import Array
from topopilot.topology.cells import Cells


def simplices_of(grid: Domain) -> Array:
    """A row of vertex ids for each of the domain's simplices."""
    return grid.cells if isinstance(grid, Mesh) else Cells(grid.lattice).triangulation().cells


@lru_cache(maxsize=2)
def drawn_mesh(grid: Domain) -> Mesh:
    """A domain's simplices, but for those that would stretch across a map from one side of the date line."""
    if isinstance(grid, Mesh) and not grid.geographic:
        return grid
    points, cells = grid.all_positions(), simplices_of(grid)
    return Mesh(points, cells[np.ptp(points[cells, 0], axis=1) < 180] if grid.geographic else cells)


def across_frame(grid: Domain) -> tuple[Array, Array]:
    """Each point of a flat domain as shares of the box around it in its `frame`, and the sides of that box."""
    along = drawn_mesh(grid).points @ grid.frame.T
    sides = np.ptp(along, axis=0)
    return (along - along.min(axis=0)) / np.where(sides > 0, sides, 1), sides

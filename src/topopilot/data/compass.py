"""Where east and north lie on a projected, rotated or curvilinear map."""

import numpy as np

from topopilot.data.grid import Grid
from topopilot.kernels.arrays import Array
from topopilot.topology.sphere import compass, unit_vectors

_POLAR_LATITUDE = 90 - 1e-6


def map_axes(grid: Grid, columns: Array, rows: Array) -> Array:
    """The map's own two directions at these points of a layer, as (n, 2, 2) rows of eastward and northward parts.

    They are orthonormal, and the first is along rising x, or along the rows of a curvilinear grid.
    """
    degrees, along_x, along_y = (_by_projection if grid.projection else _by_neighbours)(grid, columns, rows)
    east_north = compass(degrees)
    first, second = (np.einsum("nij,nj->ni", east_north, along) for along in (along_x, along_y))
    angles = np.arctan2(first[:, 1], first[:, 0])
    sense = -1 if np.nansum(np.sign(first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0])) < 0 else 1
    cos, sin = np.cos(angles), np.sin(angles)
    return np.stack([cos, sin, -sense * sin, sense * cos], axis=1).reshape(-1, 2, 2)


def pole_of(grid: Grid) -> tuple[int, int] | None:
    """The column and the row of a projected map's one point at a pole, unless that is on its edge."""
    assert grid.projection
    layer = np.arange(grid.shape[0] * grid.shape[1])
    found = np.flatnonzero(np.abs(grid.projection.lonlat(grid.positions(layer))[:, 1]) > _POLAR_LATITUDE)
    row, column = divmod(int(found[0]), grid.shape[0]) if len(found) == 1 else (0, 0)
    return (column, row) if 0 < column < grid.shape[0] - 1 and 0 < row < grid.shape[1] - 1 else None


def _by_projection(grid: Grid, columns: Array, rows: Array) -> tuple[Array, Array, Array]:
    assert grid.projection
    places, lonlat = grid.positions(columns + grid.shape[0] * rows), grid.projection.lonlat
    moves = np.eye(3)[:2] * 0.01 * grid.cell_sides[:2].min()
    along_x, along_y = (unit_vectors(lonlat(places + move)) - unit_vectors(lonlat(places - move)) for move in moves)
    return lonlat(places), along_x, along_y


def _by_neighbours(grid: Grid, columns: Array, rows: Array) -> tuple[Array, Array, Array]:
    def at(across: int, up: int) -> Array:
        i = (columns + across) % grid.shape[0] if grid.periodic[0] else (columns + across).clip(0, grid.shape[0] - 1)
        return grid.positions(i + grid.shape[0] * (rows + up).clip(0, grid.shape[1] - 1))

    def along(across: int, up: int) -> Array:
        here, ahead, behind = (unit_vectors(at(n * across, n * up)) for n in (0, 1, -1))
        slopes = ahead - behind
        # At an edge, one chord alone would be off by half the turn from cell to cell.
        for side, near, far in ((1, ahead, behind), (-1, behind, ahead)):
            edge = (far == here).all(axis=1)
            slopes[edge] = side * (4 * near - 3 * here - unit_vectors(at(2 * side * across, 2 * side * up)))[edge]
        return np.asarray(slopes)

    return at(0, 0), along(1, 0), along(0, 1)

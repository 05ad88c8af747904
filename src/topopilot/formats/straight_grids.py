"""Recognises a skewed or uneven grid that a format could hold only as a list of points."""

from dataclasses import replace

import numpy as np

from topopilot.data.grid import Grid


def straightened(grid: Grid) -> Grid:
    """The same grid with an origin, a basis and ticks, if its axes are straight up to rounding. Else it is unchanged.

    Only in that form does a periodic grid repeat under translations, rather than close on itself.
    """
    if grid.points is None or grid.dimension < 2:
        return grid
    block = grid.points.reshape(*grid.shape[::-1], 3)
    origin = block[0, 0, 0].astype(np.float64)
    edges = [edge - origin for edge in (block[0, 0], block[0, :, 0], block[:, 0, 0])]
    basis = np.array([edge[-1] / (np.linalg.norm(edge[-1]) or 1) for edge in edges])
    if grid.dimension == 2:
        flat = grid.shape.index(1)
        basis[flat] = np.cross(basis[flat - 2], basis[flat - 1])
        basis[flat] /= np.linalg.norm(basis[flat]) or 1
    if abs(np.linalg.det(basis)) < 1e-6:
        return grid
    # Along the world's axes, falling coordinates are falling ticks, as they are in every other format.
    if np.count_nonzero(basis) == np.count_nonzero(np.diag(basis)):
        basis = np.eye(3)
    x, y, z = (edge @ direction for edge, direction in zip(edges, basis, strict=True))
    straight = replace(grid, ticks=(x, y, z), origin=origin, basis=basis, points=None)
    if not all(abs(np.sign(np.diff(ticks)).sum()) == len(ticks) - 1 for ticks in straight.ticks):
        return grid
    rounding = 1e-12 * np.abs(straight.outline).max()
    fits = all(np.abs(straight.coordinate(axis) - block[..., axis]).max() <= rounding for axis in range(3))
    return straight if fits else grid

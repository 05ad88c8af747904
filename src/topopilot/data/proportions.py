"""The proportions in which a domain is drawn, where its axes are not all in one unit."""

import numpy as np

from topopilot.data.mesh import Domain
from topopilot.data.units import factor
from topopilot.kernels.arrays import Array

# As shares of the other sides: a side that is thinner makes a sheet, and one with no true proportion is drawn so long.
SHEET, USUAL_SIDE = 1 / 10, 1 / 2


def drawn_scales(grid: Domain, extents: Array | None = None) -> Array:
    """What x, y and z are multiplied by in a picture of the domain, or of a box with these `extents` that holds it.

    The first axis with an extent keeps its scale, so radii are in its unit. That of a z which points down is negative.
    """
    scales = np.ones(3)
    if grid.geographic or grid.downward or len(set(grid.units)) > 1:
        extents = np.ptp(grid.bounds, axis=0) * grid.frame.any(axis=0) if extents is None else extents
        axes = np.flatnonzero(extents > 0).tolist()
        for count, axis in enumerate(axes[1:], 1):
            scales[axis] = _scale(grid, axis, axes[:count], extents, scales)
    return np.asarray(scales * (1, 1, -1 if grid.downward else 1))


def drawn_diagonal(grid: Domain) -> float:
    """The diagonal of the box around the domain as it is drawn, which automatic radii are a share of."""
    return float(np.linalg.norm(np.ptp(grid.bounds, axis=0) * drawn_scales(grid))) or 1.0


def _scale(grid: Domain, axis: int, earlier: list[int], extents: Array, scales: Array) -> float:
    usual = float(USUAL_SIDE * (extents * scales)[earlier].max() / extents[axis])
    if grid.geographic:
        return 1.0 if axis == 1 else usual
    for other in earlier:
        if ratio := factor(grid.units[axis], grid.units[other]):
            true = float(ratio * scales[other])
            as_stored = grid.units[axis] == grid.units[other] and not (axis == 2 and grid.downward)
            return true if as_stored or SHEET <= USUAL_SIDE * true / usual <= 1 / SHEET else usual
    return usual

"""Intervals of a coordinate. One of longitude may cross the place where the numbers wrap."""

import numpy as np

from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.kernels.arrays import Array


def eastward(grid: Domain, one: float, other: float) -> tuple[float, float]:
    """Longitudes go from west to east. On a regional map, two that are near each other may come in either order."""
    crosses = one > other and (one - other > 180 or (isinstance(grid, Grid) and grid.periodic[0]))
    return (one, other + 360) if crosses else (min(one, other), max(one, other))


def between(grid: Domain, axis: int, along: Array, ends: tuple[float, float], slack: float = 0) -> Array:
    """Which of these coordinates along an axis lie between the ends, or within `slack` of one."""
    circular = grid.geographic and axis == 0
    low, high = eastward(grid, *ends) if circular else sorted(ends)
    beyond = (along - low + slack) % 360 if circular else along - low + slack
    return np.asarray((beyond >= 0) & (beyond <= high - low + 2 * slack))

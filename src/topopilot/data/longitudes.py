"""Spans of longitude, which may cross the place where the numbers wrap."""

from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain


def eastward(grid: Domain, one: float, other: float) -> tuple[float, float]:
    """Longitudes go from west to east. On a regional map, two that are near each other may come in either order."""
    crosses = one > other and (one - other > 180 or (isinstance(grid, Grid) and grid.periodic[0]))
    return (one, other + 360) if crosses else (min(one, other), max(one, other))

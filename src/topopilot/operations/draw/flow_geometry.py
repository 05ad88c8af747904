"""Where a flow is worth drawing, and how its directions look in a picture."""

import numpy as np

from topopilot.data.mesh import Domain
from topopilot.data.metric import axis_scales, stretches
from topopilot.data.proportions import drawn_scales
from topopilot.kernels.arrays import Array

_NARROWEST_PARALLEL = 0.02
# A flow is confined if less than the second share of its samples reach the first share of its top speed.
_FAST, _CONFINED = 0.2, 0.05


def frame_scales(grid: Domain) -> Array:
    """What a picture multiplies lengths by, along each row of the domain's frame."""
    return np.asarray(np.linalg.norm(grid.frame * drawn_scales(grid), axis=1))


def true_to_drawn(grid: Domain) -> Array:
    """The same for lengths that are all in one unit."""
    return np.asarray(frame_scales(grid) / np.linalg.norm(grid.frame * axis_scales(grid), axis=1))


def as_drawn(grid: Domain, directions: Array) -> Array:
    """True directions in a flat domain's frame, as they run where the picture stretches parallels or depths."""
    if grid.geographic:
        true = stretches(grid, grid.all_positions()).diagonal(axis1=1, axis2=2)
        directions = directions / true.clip(_NARROWEST_PARALLEL * true.max(axis=0))
    scales = true_to_drawn(grid)
    return directions if (scales == 1).all() else directions * scales


def drawn_size(grid: Domain) -> float:
    """The side of a square or a cube that is as large as the box around the domain in a picture."""
    sides = np.ptp(grid.outline @ grid.frame.T, axis=0) * frame_scales(grid)
    return float(np.prod(np.sort(sides)[-grid.dimension :]) ** (1 / grid.dimension))


def confined_flow(speeds: Array) -> Array | None:
    """The fast vertices of a flow that is slow nearly everywhere, as around an artery or a jet, and else None."""
    known = speeds[~np.isnan(speeds)]
    # A high quantile, since the very top may be a single faulty sample.
    top = np.quantile(known, 0.9995) if len(known) else 0.0
    fast = np.flatnonzero(speeds > _FAST * top)
    return fast if 0 < len(fast) < _CONFINED * len(known) else None

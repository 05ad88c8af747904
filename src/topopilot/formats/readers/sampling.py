"""The steps in space and time between an image's samples, as its header gives them."""

from collections.abc import Mapping

import numpy as np

from topopilot.data.units import factor
from topopilot.kernels.arrays import Array


def even_times(start: float, step: float, size: int, units: str) -> Array | None:
    """The (size,) times of evenly spaced frames.

    The result is None where the header only has its defaults: no step, or one of 1 from 0 with no unit.
    """
    if not np.isfinite([start, step]).all() or step == 0 or (start, step, units) == (0, 1, ""):
        return None
    # Three steps of 0.1 end at 0.3.
    return np.round(start + np.arange(size) * step, 12 - int(np.log10(abs(step))))


def in_one_unit(units: Mapping[str, str]) -> dict[str, tuple[float, str]]:
    """For each axis, the factor that brings it to the unit of x, and that unit. One that doesn't convert stays.

    A microscope may give its pixels in nanometres and its slices in micrometres, and shapes need them alike.
    """
    common = units.get("x", "")
    factors = {axis: factor(unit, common) for axis, unit in units.items()}
    return {axis: (1.0, units[axis]) if scale is None else (scale, common) for axis, scale in factors.items()}

"""How long things last: the one clock that tracks are timed by."""

import numpy as np

from topopilot.data.spans import usual_interval
from topopilot.data.times import Timeline
from topopilot.data.units import factor
from topopilot.kernels.arrays import Array

STEPS = "steps"
_OF_DATES = "hours"


def duration_unit(timeline: Timeline) -> str:
    """Hours between dates, the file's own unit between other times, and `STEPS` unless all are known and rise.

    It is empty where the times have no unit.
    """
    if timeline.times is None or usual_interval(timeline) is None:
        return STEPS
    return _OF_DATES if timeline.times.calendar else timeline.times.unit


def elapsed(timeline: Timeline, starts: Array, ends: Array) -> Array:
    """The float64 times between steps at these positions, in the `duration_unit`."""
    times = timeline.times
    if times is None or duration_unit(timeline) == STEPS:
        return np.subtract(timeline.columns(ends)["step"], timeline.columns(starts)["step"], dtype=np.float64)
    if times.calendar:
        return np.asarray((times.seconds[ends] - times.seconds[starts]) / 3600)
    return np.asarray(times.values[ends] - times.values[starts])


def as_duration(number: float, unit: str, timeline: Timeline) -> float:
    """A length of time in the `duration_unit`. Raises ValueError, with the cause, if it can't be converted."""
    own = duration_unit(timeline)
    if factor(unit, "s") is None:
        raise ValueError(f"{unit} is no unit of time")
    if own == STEPS:
        raise ValueError("the steps have no times that rise, so count steps")
    if (scale := factor(unit, own)) is None:
        raise ValueError(f"the file's times are in {own}" if own else "the file's times have no unit")
    return float(f"{number * scale:.12g}")

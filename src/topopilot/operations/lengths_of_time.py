"""Parameters that hold a length of time: a plain number, or a text with a unit, such as "36 hours"."""

import numpy as np

from topopilot.data.durations import STEPS, as_duration, duration_unit
from topopilot.data.times import Timeline
from topopilot.data.units import factor
from topopilot.errors import BadParameter
from topopilot.workflow.quantities import quantity_in


def number_and_unit(given: float | str) -> tuple[float, str]:
    """The unit is empty for a plain number."""
    return quantity_in(given) or (float(given), "")


def length_of_time(given: float | str | None) -> float | str | None:
    """A validator that takes a number, or a text with a unit of time."""
    if given is None:
        return None
    try:
        number, unit = number_and_unit(given)
    except ValueError:
        raise ValueError('it must be a number, or a text such as "36 hours"') from None
    if not 0 <= number < np.inf:
        raise ValueError("it must be at least 0")
    if unit and factor(unit, "s") is None:
        raise ValueError(f"{unit} is no unit of time")
    return given if unit else number


def in_duration_unit(parameter: str, given: float | str, timeline: Timeline, instead: str) -> float:
    """The parameter's value in the timeline's `duration_unit`. `instead` names the one that counts steps."""
    (number, unit), times = number_and_unit(given), timeline.times
    if times is None or duration_unit(timeline) == STEPS:
        raise BadParameter(parameter, f"{parameter} needs times that rise, and this series has none. Use {instead}.")
    if not unit:
        if times.calendar:
            choices = f"{number:g} hours", f"{number:g} days"
            raise BadParameter(parameter, f"{parameter} needs a unit, as in {choices[0]}.", choices)
        return number
    try:
        return as_duration(number, unit, timeline)
    except ValueError as error:
        hours, days = (f"{number * (factor(unit, other) or 0):.6g}" for other in ("hours", "days"))
        counting = ", ".join(f"{time:.6g}" for time in times.values[:3])
        advice = (
            f"They go {counting}. Name their unit with the loader's time_unit, or give a plain number: {hours} if "
            f"those are hours, or {days} if they are days."
        )
        raise BadParameter(parameter, f"{parameter} can't be {given}: {error}. {advice}", (hours, days)) from None

"""Stretches of a series: their names, their usual interval, and the steps that lie between two times."""

import math

import numpy as np

from topopilot.data.times import Timeline, Times
from topopilot.errors import BadParameter


def span(timeline: Timeline, first: int, last: int) -> str:
    """Name the steps between two positions, as in "steps 20 to 40 (time 120 to time 240)"."""
    if first == last:
        return timeline.text(first)
    if timeline.members:
        return f"members {timeline.members[first]} to {timeline.members[last]}"
    numbers = f"steps {timeline.number(first)} to {timeline.number(last)}"
    is_named = timeline.times is not None or timeline.files
    return f"{numbers} ({timeline.title(first)} to {timeline.title(last)})" if is_named else numbers


def usual_interval(timeline: Timeline) -> float | None:
    """The usual time from one step to the next: the lower median, so that it is an interval that occurs.

    It is None unless every time is known, and they rise.
    """
    gaps = np.empty(0) if timeline.times is None else np.diff(timeline.times.values)
    return float(np.quantile(gaps, 0.5, method="lower")) if len(gaps) and (gaps > 0).all() else None


def position_at(timeline: Timeline, time: float | str) -> int:
    """The position of the one step at a time or an ISO date. Raises `BadParameter` if there is none, or several."""
    found = positions_between(timeline, time, time, ("time", "time"))
    if len(found) > 1:
        within = span(timeline, found[0], found[-1])
        raise BadParameter("time", f"{time} covers {within}. Give the time of one.", _as_given(timeline, found[:3]))
    return found[0]


def positions_between(
    timeline: Timeline, first: float | str, last: float | str, names: tuple[str, str] = ("first", "last")
) -> list[int]:
    """The steps from one time to another, both included. A date stands for all of its month, day or hour."""
    times = timeline.times
    if times is None:
        raise BadParameter(names[0], "This data gives no times, so choose its steps by their numbers.")
    first, last = _number_or_date(first), _number_or_date(last)
    start, end = _value(times, first, names[0]), _value(times, last, names[1])
    after, before = times.values >= start, times.values <= end
    after[times.positions_at(first)] = before[times.positions_at(last)] = True
    if found := np.flatnonzero(after & before).tolist():
        return list(found)
    if end < start:
        raise BadParameter(names[1], f"{names[1]} is {_text(last)}, which comes before {_text(first)}.")
    sides = np.flatnonzero(before)[-1:].tolist() + np.flatnonzero(after)[:1].tolist()
    asked = f"at {_text(first)}" if first == last else f"from {_text(first)} to {_text(last)}"
    nearest = f"{'is' if len(sides) == 1 else 'are'} {' and '.join(map(timeline.text, sides))}"
    raise BadParameter(names[0], f"There is no step {asked}. The nearest {nearest}.", _as_given(timeline, sides))


def _number_or_date(time: float | str) -> float | str:
    try:
        return float(time)
    except ValueError:
        return time


def _text(time: float | str) -> str:
    return time if isinstance(time, str) else f"time {time:.10g}"


def _value(times: Times, time: float | str, name: str) -> float:
    if not math.isfinite(value := times.value_of(time)):
        number = f"a number{f' of {times.units}' * bool(times.units)}"
        date = f", or a date of the {times.calendar} calendar such as {times.text(0)}" if times.calendar else ""
        raise BadParameter(name, f"{name} can't be {time!r:.80}: give {number}{date}.")
    return value


def _as_given(timeline: Timeline, positions: list[int]) -> tuple[str, ...]:
    return tuple(map(str, timeline.columns(np.array(positions, int))["time"].tolist()))

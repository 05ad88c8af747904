"""The time from each step of a flow to the next, in its velocity's unit of time."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import AfterValidator, Field

from topopilot.data.fields import VectorField
from topopilot.data.mesh import Domain, same_domain
from topopilot.data.metric import length_unit
from topopilot.data.times import Times
from topopilot.data.units import factor, speed_parts
from topopilot.errors import BadParameter, Impossible
from topopilot.kernels.arrays import Array
from topopilot.operations.lengths_of_time import length_of_time, number_and_unit
from topopilot.operations.vector.flow_domain import pace_of
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.types import DataType

_AGREEMENT = 1e-3
_IN_OWN_TIME = "in the velocity's unit of time, as in 'dt 0.1'"
_HOW_LONG = Question("time_step", "How much time passes from one step to the next, as in 'dt 0.1'?")


def _above_zero(given: float | str | None) -> float | str | None:
    if given is not None and not number_and_unit(given)[0]:
        raise ValueError("it must be greater than 0")
    return given


TimeStep = Annotated[
    float | str | None,
    AfterValidator(length_of_time),
    AfterValidator(_above_zero),
    Field(
        description='The shortest time from one step to the next, such as "6 hours". A plain number is in the '
        "velocity's unit of time. It is needed only where the file's times don't tell.",
    ),
    Meaning("duration", words=phrases("dt, delta t, Δt, time interval, time between steps"), question=_HOW_LONG),
]


class Intervals(NamedTuple):
    """The `lengths` of time between a flow's steps. `times` are the file's own, if it has one for each step."""

    lengths: Array
    times: Times | None
    remark: str


def intervals_of(flow: DataType, given: float | str | None) -> Intervals:
    """The time from each step of a flow to the next.

    The `given` time_step is the shortest of these intervals. It is asked for where the file leaves that open.
    """
    times = flow.timeline.times
    times = times if times and np.isfinite(times.values).all() else None
    numbers = [flow.timeline.number(position) for position in range(flow.steps or 1)]
    gaps = np.diff(times.values if times else np.array(numbers, float))
    if (gaps <= 0).any():
        raise Impossible(f"Time doesn't advance from {flow.timeline.text(int((gaps <= 0).argmax()))} to the next step.")
    unit, shortest = pace_of(flow.grid, flow.units)[0], gaps.min(initial=np.inf)
    scale, doubt = _scale(flow, times)
    time_step, assumed = _in_velocity_time(given, flow) if given is not None else (None, "")
    if time_step is None and doubt:
        how = "with its unit, as in 'dt 6 hours'" if unit or flow.grid.geographic else _IN_OWN_TIME
        assumption = " I will take the velocity to be in m/s." if flow.grid.geographic and not unit else ""
        uneven = ", where they are closest" if gaps.max(initial=0) > shortest * (1 + _AGREEMENT) else ""
        question = f"How much time passes from one step to the next{uneven}? Give it {how}.{assumption}"
        is_convertible = bool(times and factor(times.unit, "s")) and flow.grid.geographic
        choices = (f"dt {shortest:.6g} {times.unit}",) if times and is_convertible else ()
        raise BadParameter("time_step", f"I need a time_step, since {doubt}. {question}", choices)
    if times and time_step is not None and not doubt and times.unit:
        _check_agreement(time_step, shortest, times.unit, scale, unit)
    elif time_step is not None:
        scale = time_step / shortest
    lengths = gaps * scale
    span = " to ".join(dict.fromkeys(f"{end:.6g}" for end in np.sort(lengths)[[0, -1] if len(lengths) else []]))
    source = "by the file's times, steps are" if time_step is None else "steps are taken to be"
    return Intervals(lengths, times, f"{source} {f'{span} {unit or assumed}'.strip()} apart in time")


def _in_velocity_time(time_step: float | str, flow: DataType) -> tuple[float, str]:
    """A time_step in the velocity's unit of time, and that unit if it had to be assumed."""
    (number, unit), own = number_and_unit(time_step), pace_of(flow.grid, flow.units)[0]
    if not unit:
        return number, ""
    if not (own or flow.grid.geographic):
        problem = f"time_step can't be {time_step}, since the velocity has no unit of speed to convert that to."
        raise BadParameter("time_step", f"{problem} Give a plain number, in the velocity's own unit of time.")
    return number * (factor(unit, own or "s") or np.nan), "" if own else "s"


def next_field(series: Sequence[VectorField], step: int, flow: DataType, grid: Domain) -> VectorField:
    """The field at one step. Raises unless particles on this grid can be carried through it."""
    field, when = series[step], flow.timeline.text(step)
    if not same_domain(grid, field.grid):
        raise Impossible(f"Particles need one grid throughout, and {when} has another.")
    if field.is_blank:
        raise Impossible(f"Particles can't be carried through {when}, where every value is missing.")
    return field


def _scale(flow: DataType, times: Times | None) -> tuple[float, str]:
    """One unit of the file's times in the velocity's, or else why that is unknown."""
    grid, (unit, pace) = flow.grid, pace_of(flow.grid, flow.units)
    if times is None:
        return 1.0, "the file doesn't give every step a time" if flow.timeline.times else "the file has no times"
    if not times.unit:
        # A model's own numbers go together. Lengths on the Earth, or in a unit other than the velocity's, don't.
        return 1.0, "the file's times have no unit" if grid.geographic or grid.projection or pace != 1 else ""
    if (scale := factor(times.unit, unit or "s")) is None:
        return 1.0, f"the file's times are in {times.unit}, which is no fixed length of time"
    if not unit and scale != 1:
        velocity = f"is in {flow.units}, which is no speed" if flow.units else "has no unit"
        return 1.0, f"the file's times are in {times.unit}, and the velocity {velocity}"
    return scale, ""


def _check_agreement(time_step: float, shortest: float, own: str, scale: float, unit: str) -> None:
    if not np.isclose(time_step, shortest * scale, rtol=_AGREEMENT, atol=0):
        raise BadParameter(
            "time_step",
            f"time_step is {time_step:g} {unit or 's'}, but by the file's times the closest steps are {shortest:.6g} "
            f"{own} apart. Leave time_step out.",
            (f"dt {shortest * scale:.6g}",),
        )


def pace_remarks(grid: Domain, units: str) -> list[str]:
    """What had to be assumed, where only one of the velocity and the grid has a unit of length."""
    parts, length = speed_parts(units), length_unit(grid)
    if parts is None:
        return [f"the velocity has no unit of speed, so I take its lengths to be in {length}"] if length else []
    return [f"the grid has no unit of length, so I take it to be in {parts[0]}"] * (factor(parts[0], length) is None)

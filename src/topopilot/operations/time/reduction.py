"""Statistics of a series at each point, and the departures from its mean."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field as Described

from topopilot.data.base import Data, counted
from topopilot.data.fields import Field, ScalarField
from topopilot.data.mesh import Domain, same_domain
from topopilot.data.spans import span, usual_interval
from topopilot.data.times import UNTIMED, Timeline, Times
from topopilot.data.units import of_difference
from topopilot.errors import BadParameter, Impossible
from topopilot.kernels.arrays import Array
from topopilot.numerics.running_moments import RunningMoments
from topopilot.operations.prepare.base import Preparation
from topopilot.workflow import parameters
from topopilot.workflow.node import Node, Results, SeriesOperation, Values
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.types import DataType, Takes

Weights = Literal["time", "equal"] | None
_NOUNS = {"mean": "mean", "min": "minimum", "max": "maximum", "std": "standard deviation", "anomaly": "anomaly"}
_SHORTEST_MONTH, _LONGEST_MONTH = 28, 31
_DAY = 86_400
_GAP = 4
"""An interval that is this many times as long as both its neighbours is a gap."""

_WHICH = Question(
    "statistic",
    "What should I take over the steps?",
    (
        ("the time mean", "the mean at each point"),
        ("the minimum over time", "the lowest value at each point"),
        ("the maximum over time", "the highest value at each point"),
        ("the standard deviation over time", "how much each point varies"),
        ("the anomaly", "each step less the time mean"),
    ),
)


def _ways_to_ask(*nouns: str) -> tuple[str, ...]:
    forms = phrases("""
        time {}, temporal {}, {} over time, {} in time, {} through time, {} over all steps, {} over all time steps,
        {} of all steps, {} of all time steps, {} over the series, ensemble {}, {} of the members, {} over the members
    """)
    return tuple(form.format(noun) for noun in nouns for form in forms)


class StatisticOfSteps(SeriesOperation):
    """One statistic at each point. It holds one step at a time, so a series may be larger than memory."""

    class Parameters(parameters.Parameters):
        how: Literal["mean", "min", "max", "std"]
        weights: Weights = None
        month: int | None = None

    params: Parameters
    takes = (Takes((Field,), series=True, members=True),)
    gives = Field
    label = "statistic of all steps"
    working_bytes = 32

    @classmethod
    def output_type(cls, types: Sequence[DataType], values: Values) -> DataType:
        return replace(types[0], steps=None, timeline=UNTIMED)

    def steps_needed(self, need: Node, step: int) -> Sequence[int]:
        if self.params.month is None:
            return range(need.type.steps or 1)
        return [at for at, month in enumerate(_months(need.type.timeline)) if month == self.params.month]

    def run(self, series: Sequence[Field]) -> Field:
        how, timeline, steps = self.params.how, self.inputs[0].type.timeline, self.steps_needed(self.inputs[0], 0)
        first, weights = series[steps[0]], step_weights(timeline, len(series), self.params.weights)[steps]
        extreme = {"min": np.fmin, "max": np.fmax}.get(how)
        moments = RunningMoments(0 if extreme else first.values.size, how == "std")
        values, gaps, blank = first.values, np.zeros(first.grid.size, bool), 0
        for step, weight in zip(steps, weights, strict=True):
            field = series[step]
            require_same_points(first.grid, field.grid, timeline, step)
            if field.is_blank:
                blank += 1
                continue
            gaps |= np.isnan(field.columns[:, 0])
            if extreme:
                is_own = values is not first.values and values.dtype == field.values.dtype
                values = extreme(values, field.values, out=values if is_own else None)
            else:
                moments.add(field.values, weight)
        if not extreme:
            values = moments.deviations() if how == "std" else moments.means()
        result = first.with_values(values.astype(np.float64, copy=False).reshape(first.values.shape))
        some = f"the {counted(len(steps), 'step')} in that month of any year"
        remarks = [f"the {_NOUNS[how]} is over {some if self.params.month else span(timeline, 0, len(series) - 1)}"]
        if (ratio := weights.max() / weights.min()) > 1:
            remarks.append(f"each step weighs as the time that it stands for, up to {ratio:.3g} times another")
        if blank:
            remarks.append(f"{counted(blank, 'step')} with no data left out")
        if (partly := int(np.count_nonzero(gaps)) - result.missing_count) > 0:
            remarks.append(
                f"{counted(partly, 'point is', 'points are')} missing at some steps, which are left out there"
            )
        return replace(result, remarks=tuple(remarks))


def _months(timeline: Timeline) -> list[int]:
    """Each step's month of the year, from 1."""
    times = timeline.times
    if times is None or not times.calendar or np.isnan(times.values).any():
        raise BadParameter("baseline", "baseline can't be month: not every step has a date.")
    return [int(date.partition(" ")[0].split("-")[-2]) for date in times.column().tolist()]


def require_same_points(first: Domain, grid: Domain, timeline: Timeline, step: int) -> None:
    """Raise unless the domain at a step is that of the first, as it must be wherever steps are compared by vertex."""
    if not same_domain(first, grid):
        raise Impossible(
            f"The points of {timeline.text(step)} aren't those of {timeline.text(0)}, so the steps can't be "
            "compared point by point."
        )


def step_weights(timeline: Timeline, count: int, weights: Weights) -> Array:
    """The weight of each step: the time halfway to each neighbour, where an end has its one interval on both sides.

    Left to itself, it weighs steps equally if they have no times, even ones, or those of calendar months or years.
    """
    times = timeline.times
    if times is None or usual_interval(timeline) is None:
        if weights == "time":
            raise BadParameter("weights", "weights can't be time: the steps have no times that rise.")
        return np.ones(count)
    gaps = np.diff(times.values)
    is_even = np.ptp(gaps) <= 2 * times.tolerance
    if weights == "equal" or is_even or (weights is None and _is_by_the_calendar(times)):
        return np.ones(count)
    breaks = np.flatnonzero(gaps[1:-1] > _GAP * np.maximum(gaps[:-2], gaps[2:])) + 1
    if weights is None and len(breaks):
        raise BadParameter(
            "weights",
            f"The series has a gap after {timeline.text(breaks[0])}. With equal weights it is left out, as suits a "
            "choice of seasons. With time weights, the steps on either side stand for it. Which weights?",
            ("equal", "time"),
        )
    return np.asarray((np.append(gaps[0], gaps) + np.append(gaps, gaps[-1])) / (2 * gaps.max()))


def _is_by_the_calendar(times: Times) -> bool:
    """Whether the intervals differ only as the lengths of months, seasons or years do."""
    days = np.diff(times.seconds) / _DAY if times.calendar else np.zeros(1)
    return bool(days.min() >= _SHORTEST_MONTH and days.max() * _SHORTEST_MONTH <= days.min() * _LONGEST_MONTH)


class ReduceTime(Preparation):
    """Takes the mean, minimum, maximum or standard deviation of a series at each point, or the anomaly: each step less
    the mean of all. A missing value is left out at its own point, and uneven steps weigh as the time that they stand
    for. It reads one step at a time, so the series may be larger than memory.
    """

    class Parameters(parameters.Parameters):
        how: Annotated[
            Literal["mean", "min", "max", "std", "anomaly"],
            Described(description="The statistic. Vectors and tensors have only a mean and an anomaly."),
            Meaning(
                "choice",
                names={
                    "mean": (
                        *_ways_to_ask("mean", "average"),
                        *phrases("time averaged, averaged over time, mean flow, mean field"),
                    ),
                    "min": _ways_to_ask("minimum", "min"),
                    "max": _ways_to_ask("maximum", "max"),
                    "std": (*_ways_to_ask("standard deviation", "std"), "ensemble spread"),
                    "anomaly": phrases("""
                        anomaly, time anomaly, temporal anomaly, departure from the time mean,
                        deviation from the time mean, departure from the ensemble mean, subtract the time mean,
                        minus its time mean, minus the time mean, remove the time mean,
                        subtract the mean flow, remove the mean flow, minus the mean flow, minus its mean flow,
                        subtract the ensemble mean, anomaly relative to the time mean, anomaly about the time mean
                    """),
                },
                near_names={
                    "mean": phrases("the mean, the average, its mean, its average, long term mean, climatology"),
                    "std": phrases("standard deviation, std"),
                },
                question=_WHICH,
            ),
        ]
        weights: Annotated[
            Weights,
            Described(
                description="Whether a step weighs as the time that it stands for, or all equally; null goes by time "
                "where the times are uneven, except for calendar months."
            ),
            Meaning(
                "choice",
                choices={
                    "time": phrases("time weights, time weighted, weighted by time"),
                    "equal": phrases("equal weights, equally weighted, unweighted"),
                },
            ),
        ] = None
        baseline: Annotated[
            Literal["series", "month"],
            Described(
                description="What an anomaly departs from: the mean of the whole series, or that of the step's own "
                "month in all years, which removes the seasonal cycle."
            ),
            Meaning(
                "choice",
                choices={
                    "month": phrases("""
                        from the monthly climatology, from the seasonal cycle, deseasonalized, deseasonalised,
                        without the seasonal cycle
                    """)
                },
            ),
        ] = "series"

    params: Parameters
    takes = StatisticOfSteps.takes
    label = "reduction over time"
    working_bytes = 32

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        given, how = types[0], values.get("how")
        if how in ("min", "max", "std") and not issubclass(given.data, ScalarField):
            problem = (
                f"how can't be {how}: {given} has only a mean and an anomaly. Take its magnitude or a component first."
            )
            raise BadParameter("how", problem)
        if values.get("baseline") == "month":
            if how not in (None, "anomaly"):
                raise BadParameter("baseline", f"baseline is for an anomaly, and not for the {_NOUNS.get(how, how)}.")
            _months(given.timeline)
        if how in ("mean", "std", "anomaly"):
            step_weights(given.timeline, given.steps or 1, values.get("weights"))

    @classmethod
    def needless(cls, values: Values, given: DataType) -> tuple[str, ...]:
        return ("weights",) if values.get("how") in ("min", "max") and "weights" in values else ()

    @classmethod
    def output_type(cls, types: Sequence[DataType], values: Values) -> DataType:
        how = values.get("how")
        made = types[0] if how == "anomaly" else StatisticOfSteps.output_type(types, values)
        return replace(made, units=of_difference(made.units), is_difference=True) if how in ("std", "anomaly") else made

    @property
    def caption(self) -> str:
        return "monthly " * (self.params.baseline == "month") + _NOUNS[self.params.how]

    @cached_property
    def _statistics(self) -> list[Node]:
        """For each of its own steps, the statistic that it is made of."""
        own, (series,) = self.params, self.inputs
        how, weights = own.how.replace("anomaly", "mean"), "equal" if own.how in ("min", "max") else own.weights
        months = _months(series.type.timeline) if own.baseline == "month" else [None] * (self.type.steps or 1)
        nodes = {month: StatisticOfSteps(series, how=how, weights=weights, month=month) for month in set(months)}
        return [nodes[month] for month in months]

    @cached_property
    def _needs(self) -> tuple[Node, ...]:
        return *dict.fromkeys(self._statistics), *(self.inputs if self.params.how == "anomaly" else ())

    def needs(self) -> tuple[Node, ...]:
        return self._needs

    def steps_needed(self, need: Node, step: int) -> Sequence[int]:
        return [step] if need in (self._statistics[step], *self.inputs) else []

    def evaluate(self, results: Results, step: int) -> Data:
        return self.run(*(results.at(need, step) for need in self.needs() if self.steps_needed(need, step)))

    def run(self, statistic: Field, field: Field | None = None) -> Data:
        values = statistic.values
        if field is not None:
            values = np.subtract(field.values, values, out=np.empty_like(field.values))
        name = f"{self.caption} of {statistic.name}"
        made = replace((field or statistic).with_values(values), name=name, units=self.type.units)
        return replace(made, remarks=(*statistic.remarks, *made.description()[1:]))


OPERATIONS = (ReduceTime,)

"""Following points through time, and drawing their tracks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from topopilot.data.metric import in_one_unit, map_scale, true_places
from topopilot.data.points import Points
from topopilot.data.spans import usual_interval
from topopilot.data.tracks import Tracks
from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array
from topopilot.operations.calculus import require_metric
from topopilot.workflow import parameters
from topopilot.workflow.node import Results, SeriesOperation, Values
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.time_labels import counting
from topopilot.workflow.types import DataType, Takes

_STARTS = ("start", "starting", "begin", "beginning")
_STEP_WORDS = phrases("step, time step, timestep, frame, snapshot, scan, image, time slice, time point, time frame")
_HOW_LONG = Question("steps", "Over how many time steps should I track?", (("all steps", "the whole series"),))
_HOW = Question(
    "backend",
    "Which method should match points from one step to the next? Each finds a cheapest matching. Where their number "
    "varies, as it usually does, I recommend partial, which is the fastest.",
    (
        ("partial", "partial optimal transport, made for points that appear and vanish"),
        ("emd", "exact optimal transport (earth mover's distance)"),
        ("sinkhorn", "smoothed optimal transport, then refined until it is exact"),
    ),
)


class TrackPoints(SeriesOperation):
    """Follows points from each time step to the next by optimal transport, matching each with at most one of its own
    type. A point with no match starts or ends a track.
    """

    class Parameters(parameters.Parameters):
        backend: Annotated[
            Literal["emd", "sinkhorn", "partial"],
            Field(description="The optimal transport solver."),
            Meaning(
                "choice",
                words=("solver", "method", "algorithm", "matching"),
                choices={
                    "emd": phrases("""
                        emd, earth mover, earth mover's, earth mover's distance, earth mover distance,
                        exact transport, exact optimal transport, exact ot
                    """),
                    "sinkhorn": ("sinkhorn", "entropic", "entropy regularised", "entropy regularized"),
                    "partial": phrases(
                        "partial, partial wasserstein, partial optimal transport, partial transport, partial ot"
                    ),
                },
                question=_HOW,
            ),
        ]
        steps: Annotated[
            int,
            Field(ge=-1, description="How many time steps to track over, at least 2; -1 for all."),
            Meaning("number", counts=_STEP_WORDS, everything=-1, steps="count", question=_HOW_LONG),
        ]
        start: Annotated[
            int,
            Field(ge=0, description="The first step, by its position from 0 among the steps kept."),
            Meaning(
                "number",
                words=tuple(
                    f"{link} {word}"
                    for link in (
                        "from",
                        "since",
                        "start",
                        *(f"{verb} {at}" for verb in _STARTS for at in ("at", "from")),
                    )
                    for word in _STEP_WORDS
                ),
                steps="first",
            ),
        ] = 0
        max_distance: Annotated[
            float | None,
            Field(
                gt=0,
                description="The farthest that a point may move in the usual time between steps, in the data's "
                "length units, or in degrees of a great circle (111 km each) on longitude and latitude; null "
                "derives it from the points' moves and spacing.",
            ),
            Meaning(
                "number",
                words=phrases("""
                    max distance, maximum distance, max dist, search radius, max jump, maximum jump, distance cap,
                    max displacement, maximum displacement, max link length, matching distance, jump distance, jump,
                    apart, further apart than, jump more than, distance, reach
                """),
                unit="length",
            ),
        ] = None

    params: Parameters
    takes = (Takes((Points,), series=True),)
    gives = Tracks
    label = "tracks"
    words = phrases("track, tracked, tracking, trajectory, trail, follow")
    near_words = phrases("""
        connect,
        followed, trace, traced, link, linked, link up, match, matched, move, moving, motion, movement, drift,
        travel, evolve, migrate, wander, paths
    """)

    @classmethod
    def question(cls, parameter: str, types: Sequence[DataType]) -> Question:
        question = super().question(parameter, types)
        if question is _HOW_LONG and types:
            return replace(question, text=f"{question.text} The series has {types[0].steps}.")
        return question

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        require_metric(types[0].grid, "Tracks")
        total, start, steps = types[0].steps or 1, values.get("start", 0), values.get("steps", -1)
        if start >= total:
            raise BadParameter("start", f"start is {start}, but the steps run from 0 to {total - 1}.")
        if steps in (0, 1):
            raise BadParameter("steps", f"steps is {steps}, but tracking needs at least 2.")
        if steps > total - start:
            raise BadParameter("steps", f"steps is {steps}, but from step {start} the series has only {total - start}.")

    @property
    def span(self) -> range:
        start, steps = self.params.start, self.params.steps
        return range(start, self.type.steps or 1) if steps == -1 else range(start, start + steps)

    def steps_needed(self, need: object, step: int) -> range:
        return self.span

    def evaluate(self, results: Results, step: int) -> Tracks:
        def announce(linked: int) -> None:
            results.report(f"Linking the tracks, {counting(self.type.timeline, self.span[linked], self.span.stop)}")

        return self.run(results.over_time(self.inputs[0]), announce)

    def run(self, series: Sequence[Points], announce: Callable[[int], None]) -> Tracks:
        from topopilot.topology.tracking import default_max_distance, ended_by_reach, track

        found = [series[step] for step in self.span]
        grid, timeline = found[0].grid, self.type.timeline
        positions = [None if points.blank else _places(points) for points in found]
        groups = [None if points.blank else points.groups for points in found]
        scaled, interval = in_one_unit(grid), usual_interval(timeline)
        times = timeline.times.values[self.span] / interval if timeline.times and interval else None
        metric = None if map_scale(grid) else scaled.periods, grid.geographic, times
        reach = self.params.max_distance or default_max_distance(positions, groups, scaled.cell_length, *metric)
        ids = track(positions, groups, self.params.backend, reach, *metric, scaled.cell_length, announce)
        return Tracks(
            points=replace(found[0].joined(found[1:]), blank=False, remarks=()),
            step=np.repeat(self.span, [len(points) for points in found]),
            track=np.concatenate(ids).astype(np.int64),
            first=self.span[0],
            last=self.span[-1],
            max_distance=float(reach),
            bridged=tuple(step for step, points in zip(self.span, found, strict=True) if points.blank),
            timeline=timeline,
            interval=interval,
            out_of_reach=ended_by_reach(groups, ids),
        )


def _places(points: Points) -> Array:
    """Longitude and latitude on the globe, and elsewhere rows whose distances are true lengths."""
    return points.positions if points.grid.geographic else true_places(points.grid, points.positions)


OPERATIONS = (TrackPoints,)

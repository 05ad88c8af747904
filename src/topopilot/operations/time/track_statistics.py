"""Choosing among tracks, and the table of their lives."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from topopilot.data.base import Data, Table
from topopilot.data.times import UNTIMED, Timeline
from topopilot.data.track_summary import (
    TrackSummary,
    displacements,
    lifetimes,
    paths,
    strengths,
    summary_table,
    summary_units,
)
from topopilot.data.tracks import Tracks
from topopilot.errors import BadParameter
from topopilot.operations.lengths_of_time import in_duration_unit, length_of_time
from topopilot.workflow import parameters
from topopilot.workflow.node import DataClass, Node, Results, SeriesOperation, Values
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.types import DataType, Takes

_WHICH = Question(
    "filter",
    "Which tracks should I keep? Say 'that last 2 days', 'lasting 5 steps', 'that move at least 500 km' or 'with "
    "value below 1000'.",
)
_ROUNDING = 1e-9
# Each condition: the part of the summary that it needs, the column there, and how it compares with the parameter.
_CONDITIONS: dict[str, tuple[Callable[[Tracks], Table], str, str]] = {
    "min_steps": (lifetimes, "steps", "at least"),
    "min_duration": (lifetimes, "duration", "at least"),
    "min_displacement": (displacements, "displacement", "at least"),
    "min_length": (paths, "length", "at least"),
    "min_depth": (strengths, "depth", "at least"),
    "above": (strengths, "max_value", "above"),
    "below": (strengths, "min_value", "below"),
}


class OfTracks(SeriesOperation):
    """The base class of the operations on tracks. `run` takes the one result of each of `needs()`."""

    takes = (Takes((Tracks,)),)
    stored = False

    def steps_needed(self, need: Node, step: int) -> range:
        return range(1)

    def evaluate(self, results: Results, step: int) -> Data:
        return self.run(*(results.at(node, 0) for node in self.needs()))


class Timeless(OfTracks):
    """An operation whose result tells of whole tracks, and so belongs to no time step."""

    @classmethod
    def output_type(cls, types: Sequence[DataType], values: Values) -> DataType:
        return replace(types[0], data=cls.gives, steps=None, timeline=UNTIMED)


def _least_duration(given: float | str, timeline: Timeline) -> float:
    return in_duration_unit("min_duration", given, timeline, "min_steps")


def _least(column: str, description: str, unit: Literal["", "length", "value"] = "") -> tuple[object, ...]:
    meaning = Meaning(
        "number", unit=unit, difference=True, in_km=True, condition=(column, ">="), implies=True, question=_WHICH
    )
    return Field(ge=0, description=description), meaning


def _reaching(test: str, description: str) -> tuple[object, ...]:
    meaning = Meaning("number", unit="value", condition=("value", test), implies=True, question=_WHICH)
    return Field(description=description), meaning


class FilterTracks(OfTracks):
    """Keeps the whole tracks that meet every condition given: of lifetime, distance or strength. They keep their
    numbers and colours.
    """

    class Parameters(parameters.Parameters):
        min_steps: Annotated[int | None, *_least("steps", "The fewest steps that it spans, both ends included.")] = None
        min_duration: Annotated[
            float | str | None,
            AfterValidator(length_of_time),
            Field(
                description='The least time from its first point to its last, such as "36 hours". Where the times '
                "aren't dates, a plain number is in their own unit."
            ),
            Meaning("duration", condition=("duration", ">="), implies=True, question=_WHICH),
        ] = None
        min_displacement: Annotated[
            float | None,
            *_least(
                "displacement", "The least distance from its first point to its last; in km on the globe.", "length"
            ),
        ] = None
        min_length: Annotated[
            float | None, *_least("length", "The least length of its path; in km on the globe.", "length")
        ] = None
        min_depth: Annotated[
            float | None, *_least("depth", "The depth of closed contours that it reaches at some step.", "value")
        ] = None
        above: Annotated[float | None, *_reaching(">", "A value that it is above at some step.")] = None
        below: Annotated[float | None, *_reaching("<", "A value that it is below at some step.")] = None

        any_of = tuple(_CONDITIONS)

    params: Parameters
    gives = Tracks
    label = "filtered tracks"
    words = ("track filter", "filter", "filtered")

    @classmethod
    def output_data(cls, data: Sequence[DataClass]) -> DataClass:
        return data[0]

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        if values.get("min_duration") is not None:
            _least_duration(values["min_duration"], types[0].timeline)

    def run(self, tracks: Tracks) -> Tracks:
        kept, said = np.ones(tracks.count, bool), []
        units = dict.fromkeys(("depth", "min_value", "max_value"), self.type.units) | summary_units(tracks)
        for name, (part, column, test) in _CONDITIONS.items():
            if (limit := getattr(self.params, name)) is None:
                continue
            if column not in (table := part(tracks)) or (tracks.count and np.isnan(table[column]).all()):
                lacking = column.rpartition("_")[2]
                raise BadParameter(name, f"{name} can't be used: these {tracks.points.noun} have no {lacking}.")
            limit, entries = _least_duration(limit, tracks.timeline) if column == "duration" else limit, table[column]
            kept &= {"above": entries > limit, "below": entries < limit}.get(test, entries >= limit * (1 - _ROUNDING))
            said.append(f"{column} {test} {limit:.6g} {units.get(column, '')}".rstrip())
        told = f"{int((~kept).sum()):,} of {tracks.count:,} filtered out, to leave those with {' and '.join(said)}"
        return replace(tracks.select(kept), remarks=(told,))


class SummarizeTracks(Timeless):
    """Makes a table with a row for each track: its lifetime, the length of its path, its displacement and speed, its
    strongest value and depth, and when and where it began and ended. Distances on a map follow great circles.
    """

    gives = TrackSummary
    label = "summary of the tracks"
    words = phrases("""
        summarize, summarise, summarized, summarised, summary, track summary, track table, track statistics,
        table of the tracks, table of tracks, statistics of the tracks, genesis and lysis
    """)
    column_words = {
        "duration": phrases("durations, lifetime, lifetimes, life time, lifespan"),
        "displacement": ("displacements", "net displacement"),
        "speed": ("speeds", "mean speed"),
        "max_speed": ("top speed",),
        "value": ("intensity", "intensities"),
    }
    superlatives = {"fastest": ("speed", False), "slowest": ("speed", True)}

    def run(self, tracks: Tracks) -> TrackSummary:
        return TrackSummary(tracks, summary_table(tracks))


OPERATIONS = (FilterTracks, SummarizeTracks)

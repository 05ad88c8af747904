"""Some of the time steps of a series."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field as Described
from pydantic import field_validator

from topopilot.data.fields import Field
from topopilot.data.spans import positions_between, span
from topopilot.errors import BadParameter
from topopilot.operations.load.windows import UnreadField, Windowed, unread
from topopilot.operations.prepare.base import Reshaping
from topopilot.workflow import parameters
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.types import DataType, Takes

_WHICH_STEPS = Question("which_steps", "Which time steps should I keep? Give the first and the last, counted from 0.")
_WHICH_TIMES = Question("which_times", "Which times should I keep? Give the first and the last.")


class _Picking(Windowed, Reshaping):
    takes = (Takes((Field,), series=True, members=True),)
    is_subset = True

    @classmethod
    def picked(cls, given: DataType, params: Any) -> Sequence[int]:
        """The positions of the steps to keep."""
        raise NotImplementedError

    @classmethod
    def reshaped(cls, given: DataType, params: Any) -> DataType:
        steps = cls.picked(given, params)
        return replace(given, steps=len(steps) if len(steps) > 1 else None, timeline=given.timeline.part(steps))

    @cached_property
    def _positions(self) -> Sequence[int]:
        return self.picked(self.inputs[0].type, self.params)

    def unread(self, step: int) -> UnreadField:
        return unread(self.inputs[0], self.input_step(step))

    def input_step(self, step: int) -> int:
        return self._positions[step]

    def run(self, field: Field) -> Field:
        count = f", {self.type.steps:,} in all" if self.type.steps else ""
        return replace(field, remarks=(f"kept {_all_of(self.type)}{count}",))


class PickSteps(_Picking):
    """Keeps some time steps of a series, each with its own number and time. One step gives a single field."""

    class Parameters(parameters.Parameters):
        first: Annotated[
            int,
            Described(ge=-1, description="The first step to keep, counted from 0; -1 for the series' last."),
            Meaning(
                "number", words=("first step", "first time step"), steps="first", implies=True, question=_WHICH_STEPS
            ),
        ]
        last: Annotated[
            int,
            Described(ge=-1, description="The last step to keep; the same as first for one step, and -1 for the end."),
            Meaning(
                "number", words=("last step", "last time step"), everything=-1, steps="last", question=_WHICH_STEPS
            ),
        ]
        stride: Annotated[
            int,
            Described(ge=1, description="2 keeps every second step."),
            Meaning(
                "number", words=("step stride", "time stride"), strides=phrases("step, time step, frame, snapshot")
            ),
        ] = 1

    params: Parameters
    label = "choice of time steps"

    @classmethod
    def question(cls, parameter: str, types: Sequence[DataType]) -> Question:
        question = super().question(parameter, types)
        return replace(question, text=f"{question.text} The series has {types[0].steps}.") if types else question

    @classmethod
    def picked(cls, given: DataType, params: Parameters) -> range:
        total = given.steps or 1
        for name, step in (("first", params.first), ("last", params.last)):
            if step >= total:
                raise BadParameter(name, f"{name} is {step}, but the steps run from 0 to {total - 1}.")
        steps = range(params.first % total, params.last % total + 1, params.stride)
        if not steps:
            raise BadParameter("last", f"last is {params.last}, which comes before the first step, {steps.start}.")
        return steps


class PickTimes(_Picking):
    """Keeps the steps of a series from one time to another, each with its own number and time. One step gives a
    single field.
    """

    class Parameters(parameters.Parameters):
        first: Annotated[
            float | str,
            Described(description="The first time to keep: a number in the file's unit of time, or an ISO date."),
            Meaning(
                "time",
                words=("first time", "first date", "start date"),
                steps="first",
                implies=True,
                question=_WHICH_TIMES,
            ),
        ]
        last: Annotated[
            float | str,
            Described(description="The last time to keep, or the same as first. 1996-01 is all of that month."),
            Meaning("time", words=("last time", "last date", "end date"), steps="last", question=_WHICH_TIMES),
        ]

        @field_validator("first", "last", mode="before")
        @classmethod
        def _dates_are_texts(cls, value: Any) -> Any:
            if isinstance(value, np.datetime64):
                return str(value)
            return value.isoformat() if hasattr(value, "isoformat") else value

    params: Parameters
    label = "choice of times"

    @classmethod
    def suits(cls, given: DataType) -> bool:
        return given.timeline.times is not None

    @classmethod
    def question(cls, parameter: str, types: Sequence[DataType]) -> Question:
        question = super().question(parameter, types)
        if not types:
            return question
        return replace(question, text=f"{question.text} The series has {_all_of(types[0])}.")

    @classmethod
    def picked(cls, given: DataType, params: Parameters) -> list[int]:
        return positions_between(given.timeline, params.first, params.last)


def _all_of(series: DataType) -> str:
    return span(series.timeline, 0, (series.steps or 1) - 1)


OPERATIONS = (PickSteps, PickTimes)

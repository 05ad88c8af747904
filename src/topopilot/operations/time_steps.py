"""Some of the time steps of a series."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field as Described

from topopilot.data.fields import Field
from topopilot.errors import BadParameter
from topopilot.operations.preparing import Reshaping
from topopilot.operations.subsets import every_nth
from topopilot.operations.windows import Unread, Windowed, unread
from topopilot.workflow import parameters
from topopilot.workflow.moments import span
from topopilot.workflow.parameters import Meaning, Question, Saying, phrases
from topopilot.workflow.types import DataType, Takes

STEP = r"(?:(?:time ?)?step|frame|snapshot)"
STEP_RANGE = rf" ?(?:to|through|thru|until|\.\.|–|-) ?(?:{STEP} )?"
_SPAN = rf"(?:from )?{STEP}s? {{first}}{STEP_RANGE}{{last}}"
_WHICH_STEPS = Question("which_steps", "Which time steps should I keep? Give the first and the last, counted from 0.")


class PickSteps(Windowed, Reshaping):
    """Keeps some time steps of a series, each with its own number and time. One step gives a single field."""

    class Parameters(parameters.Parameters):
        first: Annotated[
            int,
            Described(ge=-1, description="The first step to keep, counted from 0; -1 for the series' last."),
            Meaning("number", words=("first step", "first time step"), question=_WHICH_STEPS),
        ]
        last: Annotated[
            int,
            Described(ge=-1, description="The last step to keep; the same as first for one step, and -1 for the end."),
            Meaning("number", words=("last step", "last time step"), everything=-1, question=_WHICH_STEPS),
        ]
        stride: Annotated[
            int,
            Described(ge=1, description="2 keeps every second step."),
            Meaning("number", words=("step stride", "time stride")),
        ] = 1

    params: Parameters
    takes = (Takes((Field,), series=True),)
    label = "choice of time steps"
    is_subset = True
    sayings = (
        Saying(_SPAN, alone=True),
        Saying(
            rf"(?:only|just|pick|select) (?:the )?{STEP} {{first}}",
            alone=True,
            derive=lambda said: {**said, "last": said["first"]},
        ),
        Saying(rf"(?:only|just|pick|select) the last {STEP}", {"first": -1, "last": -1}, alone=True),
        *every_nth(f" {STEP}", {"first": 0, "last": -1}, alone=True),
        *(
            replace(each, pattern=rf"{_SPAN},? (?:taking |keeping )?{each.pattern}")
            for each in every_nth(rf"(?: one| {STEP}|(?=[,.;]|$))", alone=True)
        ),
        Saying(rf"(?:from )?{{first}}{STEP_RANGE}{{last}}"),
    )
    words = phrases("pick step, pick time step, pick the step, pick the time step, select step, select time step")

    @classmethod
    def question(cls, parameter: str, types: Sequence[DataType]) -> Question:
        question = super().question(parameter, types)
        return replace(question, text=f"{question.text} The series has {types[0].steps}.") if types else question

    @classmethod
    def reshaped(cls, given: DataType, params: Parameters) -> DataType:
        steps = _picked(given, params)
        return replace(given, steps=len(steps) if len(steps) > 1 else None, timeline=given.timeline.part(steps))

    def unread(self, step: int) -> Unread:
        return unread(self.inputs[0], self.input_step(step))

    def input_step(self, step: int) -> int:
        return _picked(self.inputs[0].type, self.params)[step]

    def run(self, field: Field) -> Field:
        count = self.type.steps or 1
        kept = span(self.type.timeline, 0, count - 1)
        return replace(field, remarks=(f"kept {kept}, {count:,} in all" if count > 1 else f"kept {kept}",))


def _picked(given: DataType, params: PickSteps.Parameters) -> range:
    total = given.steps or 1
    for name, step in (("first", params.first), ("last", params.last)):
        if step >= total:
            raise BadParameter(name, f"{name} is {step}, but the steps run from 0 to {total - 1}.")
    steps = range(params.first % total, params.last % total + 1, params.stride)
    if not steps:
        raise BadParameter("last", f"last is {params.last}, which comes before the first step, {steps.start}.")
    return steps


OPERATIONS = (PickSteps,)

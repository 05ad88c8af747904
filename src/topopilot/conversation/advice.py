"""Help with the threshold: the question about it offers what the data's persistence curve suggests."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from topopilot.commands.roles import Slot, guardrails
from topopilot.errors import BadInput
from topopilot.runtime.answers import QueryJob, curve_of
from topopilot.runtime.executor import Progress
from topopilot.workflow.guardrails import Prepared
from topopilot.workflow.node import Node
from topopilot.workflow.parameters import Question
from topopilot.workflow.query import Query
from topopilot.workflow.sketch import Sketch
from topopilot.workflow.threshold import Thresholding
from topopilot.workflow.time_labels import when

MOST_POINTS = 2**25
"""A larger field would keep the user waiting for a question. They can still ask which threshold to use."""


@dataclass(frozen=True)
class Advice:
    """The question on `topic` is about a threshold for `field`. The user may have said how many features to `keep`."""

    topic: str
    field: Node
    kinds: tuple[str, ...] = ()
    keep: int | None = None


def advice_for(ends: Sequence[Sketch], questions: Sequence[Question], unsettled: Collection[Sketch]) -> Advice | None:
    """Only where one field is in question, and nothing about it is still open."""
    steps, topics = [step for end in ends for step in end.lineage()], [question.topic for question in questions]
    wanting = [(topic, step.inputs[0]) for step in steps if (topic := _topic(step, unsettled)) in topics]
    if not wanting or any(step in unsettled or not step.type for _, given in wanting for step in given.lineage()):
        return None
    try:
        field, *others = {given.built() for _, given in wanting}
    except BadInput:
        return None
    kinds = {step.values.get("kinds") for step in steps if guardrails(step.operation, Prepared)}
    only = kinds.pop() if len(kinds) == 1 else None
    if others or field.type.grid.size > MOST_POINTS:
        return None
    return Advice(wanting[0][0], field, only if only in (("maxima",), ("minima",)) else ())


def _topic(step: Sketch, unsettled: Collection[Sketch]) -> str:
    if issubclass(step.operation, Thresholding) and step in unsettled:
        return Slot(step.operation, step.operation.threshold).topic
    rails = [rail for rail in guardrails(step.operation, Prepared) if issubclass(rail.preparation, Thresholding)]
    return next((rail.question.topic for rail in rails if rail.question and not rail.is_prepared(step)), "")


def with_suggestions(order: tuple[Sequence[Question], Advice], progress: Progress) -> list[Question]:
    questions, advice = order
    curve = curve_of(QueryJob(advice.field, Query(ask="thresholds", kinds=advice.kinds)), progress)
    told, suggested = curve.suggestions(advice.keep)
    told += f" The counts are of {when([advice.field], 0)}." if advice.field.type.steps is not None else ""

    def advised(question: Question) -> Question:
        if advice.keep:
            return Question(question.topic, f"{told} Which threshold shall I use?", tuple(suggested))
        usual = [
            (text, curve.keeps(float(text[:-1]) / 100) if text.endswith("%") and meaning else meaning)
            for text, meaning in question.choices
            if text not in dict(suggested)
        ]
        return replace(question, text=f"{question.text} {told}", choices=(*suggested, *usual))

    # A question whose choices have no meanings is about a value that the user gave, and offers its readings.
    return [
        advised(question) if question.topic == advice.topic and all(m for _, m in question.choices) else question
        for question in questions
    ]

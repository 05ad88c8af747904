"""Puts a decision as a question, in terms of what its value does to the result."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from topopilot.conversation.advice import MOST_POINTS
from topopilot.conversation.documents import paths_in
from topopilot.conversation.relay.decisions import Decision
from topopilot.conversation.relay.typed_values import NO_THRESHOLD, as_text, from_text
from topopilot.errors import BadInput
from topopilot.runtime.answers import QueryJob, curve_of
from topopilot.runtime.executor import Executor, Progress
from topopilot.workflow.node import Node
from topopilot.workflow.query import Query
from topopilot.workflow.sketch import Sketch

Compute = Callable[[Callable[[Any, Progress], Any], Any], Any]
"""Calls a function with one argument in the worker process."""

_THRESHOLD = (
    "Features that stand out by less than this are removed. Give a share of the value range such as 4%, a value such "
    f"as 0.3 in data units, or {NO_THRESHOLD}."
)


@dataclass(frozen=True)
class FormField:
    """`proposed` is empty if the value is lacking. If there are `choices`, the answer must be one of them."""

    name: str
    title: str
    description: str
    proposed: str = ""
    choices: tuple[str, ...] = ()


def form_field(decision: Decision, unsettled: Sequence[Sketch], compute: Compute, preface: str = "") -> FormField:
    """Return the question. It tells the effect unless the data is large, or is made from an `unsettled` node."""
    slot, sketch = decision.slot, decision.sketch
    proposed = "" if decision.values is None else as_text(decision, decision.values)
    info = slot.operation.Parameters.model_fields[slot.parameter]
    subject = sketch.inputs[0] if decision.is_threshold else sketch
    node = None if any(one in unsettled for one in subject.lineage()) else _if_small(subject)
    if decision.is_threshold:
        own = decision.values or {}
        order = node, proposed, own.get(slot.parameter, 0), own.get(slot.meaning.absolute_unless, True)
        parts = [_THRESHOLD, compute(_threshold_effect, order) if node else ""]
    elif decision.values is None:
        # A loader's question says what the file leaves open.
        asked = decision.question.text if decision.question and not sketch.inputs else info.description
        parts = [asked or "", _offered(decision)]
    else:
        parts = [info.description or "", _offered(decision), compute(_findings, node) if node else ""]
    files = dict.fromkeys(Path(path).name for one in sketch.lineage() for path in paths_in(one.values))
    title = f"{slot.operation.label[0].upper()}{slot.operation.label[1:]} of {', '.join(files)}: {slot.label}"
    choices = ("yes", "no") if info.annotation is bool else slot.choices if slot.meaning.form == "choice" else ()
    return FormField(
        decision.name, title, " ".join(filter(None, [preface, *parts])), proposed, tuple(map(str, choices))
    )


def _if_small(sketch: Sketch) -> Node | None:
    nodes = list(sketch.built().lineage())
    steps = max((node.inputs[0].type.steps or 1 for node in nodes if node.spans_time), default=1)
    return nodes[-1] if steps * max(node.type.grid.size for node in nodes) <= MOST_POINTS else None


def _offered(decision: Decision) -> str:
    """The values that its type lists, or else those of its question's choices that are values as they stand."""
    choices = list(map(str, decision.slot.choices))
    for choice, _ in decision.question.choices if decision.question and not choices else ():
        with suppress(BadInput):
            choices.append(as_text(decision, from_text(decision, choice)))
    return f"Choose from: {'; '.join(choices)}." if choices else ""


def _threshold_effect(order: tuple[Node, str, float, bool], progress: Progress) -> str:
    field, proposed, threshold, is_fraction = order
    curve = curve_of(QueryJob(field, Query(ask="thresholds")), progress)
    share = threshold if is_fraction else threshold / (curve.extent or 1)
    effects = [f"{proposed or NO_THRESHOLD} {curve.removes(share)}"]
    effects += [f"{one.percent} {curve.removes(one.high)}" for one in curve.stable() if one.percent != proposed]
    return f"{'At the first step' if field.type.steps else 'Here'}, {'; '.join(effects)}."


def _findings(node: Node, progress: Progress) -> str:
    found = "; ".join(Executor(progress).findings(node, 0))
    return found and f"As proposed{', at the first step' * bool(node.result_steps)}: {found}."

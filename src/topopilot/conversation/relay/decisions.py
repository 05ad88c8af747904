"""The values in a host's proposal that change a result, and so are the user's to decide."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from topopilot.commands.plan import PlanNode, arrays_of, paths_of
from topopilot.commands.roles import Op, Role, Slot, guardrails
from topopilot.conversation.proposals import Proposal, ProposedNode
from topopilot.conversation.relay.gate import RelayedWorkflow
from topopilot.errors import BadInput
from topopilot.workflow.guardrails import Prepared
from topopilot.workflow.parameters import Question
from topopilot.workflow.sketch import Sketch
from topopilot.workflow.threshold import Thresholding
from topopilot.workflow.workflow import fresh_name

Subject = tuple[object, ...]
"""What a decision is about: one parameter of one operation, on one field. It is the same from call to call."""

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Decision:
    """One value for `node`. `values` is None if it is lacking; with a threshold, it also says if that is a fraction.

    With a `rail`, the slot is that of a preparation which the node has none of. A threshold of 0 then stands for the
    waiver.
    """

    node: str
    slot: Slot
    subject: Subject
    values: Values | None
    sketch: Sketch
    question: Question | None = None
    rail: Prepared | None = None
    is_default: bool = False

    @property
    def name(self) -> str:
        return f"{self.node}.{self.slot.parameter}"

    @property
    def is_threshold(self) -> bool:
        return _is_threshold(self.slot)

    @property
    def identity(self) -> tuple[Subject, str]:
        """Equal for decisions on the same subject with the same value, however that was written."""
        value = to_jsonable_python((self.values or {}).get(self.slot.parameter))
        if self.values is None or (self.is_threshold and not value):
            return self.subject, "lacking" if self.values is None else "none"
        value = sorted(value) if self.slot.meaning.form == "choices" and value else value
        flag = self.values.get(self.slot.meaning.absolute_unless)
        # "0.7%" and 0.007 differ in their last digit.
        return self.subject, repr(
            json.loads(json.dumps([value, flag]), parse_float=lambda x: float(f"{float(x):.12g}"))
        )


def decisions(proposed: RelayedWorkflow) -> list[Decision]:
    """Return them all, inputs first. It raises `BadInput` if something is lacking that only the host can give."""
    return [decision for name in proposed.results for decision in _of_node(proposed, name)]


def values_in(slot: Slot, sketch: Sketch) -> Values:
    """Return a parameter's value, together with the flag that says whether it is a fraction."""
    return {name: sketch.value(name) for name in (slot.parameter, slot.meaning.absolute_unless) if name}


def _is_threshold(slot: Slot) -> bool:
    return issubclass(slot.operation, Thresholding) and slot.parameter == slot.operation.threshold


def _of_node(proposed: RelayedWorkflow, name: str) -> Iterator[Decision]:
    planned, checked = proposed.nodes[name], proposed.checked(name)
    operation, sketch = planned.operation, checked.sketch
    lacking, parameters = operation.lacking(planned.values), operation.Parameters
    if "path" in lacking or set(lacking) & set(parameters.any_of):
        raise BadInput(f"{name}: give {' or '.join(parameters.any_of) or 'path'} in its params.")
    for rail in guardrails(operation, Prepared):
        if rail.question and issubclass(rail.preparation, Thresholding) and not rail.is_prepared(sketch):
            slot = Slot(rail.preparation, rail.preparation.threshold)
            waived = {slot.parameter: 0} if rail.waiver in planned.origins else None
            yield Decision(name, slot, _subject(proposed, name, slot), waived, sketch, rail.question, rail)
    types = [given.type for given in sketch.inputs if given.type]
    questions = {question.topic: question for question in checked.questions}
    flags = {meaning.absolute_unless for meaning in parameters.meanings().values()}
    for parameter in parameters.model_fields:
        if parameter in ("path", *flags, *checked.from_file):
            continue
        slot = Slot(operation, parameter)
        question = (
            questions.pop(operation.question(parameter, types).topic, None) if parameter not in planned.values else None
        )
        values = None if question or parameter in lacking else values_in(slot, sketch)
        is_default = values is not None and values[parameter] == parameters.defaults().get(parameter, ...)
        # The defaults of an earlier result stand, whatever has been answered since.
        if not is_default or name in proposed.unaccounted:
            yield Decision(name, slot, _subject(proposed, name, slot), values, sketch, question, is_default=is_default)


def _subject(proposed: RelayedWorkflow, name: str, slot: Slot) -> Subject:
    """A value with a unit means something else for each field that is derived from the same arrays."""
    sketches = [proposed.checked(given).sketch for given in proposed.lineage(name)[1:]]
    earlier = [PlanNode(sketch.operation, dict(sketch.values)) for sketch in sketches]
    loaders = [planned for planned in earlier if planned.role is Role.LOADER]
    data = sorted({(paths_of(planned), arrays_of(planned)) for planned in loaders}) or paths_of(proposed.nodes[name])
    derived = [
        planned.operation for planned in earlier if planned.role is Role.DERIVATION and not planned.operation.is_subset
    ]
    return slot, *data, *(derived if slot.meaning.unit in ("value", "fraction") else ())


def amended(proposed: RelayedWorkflow, choices: list[tuple[Decision, Values]]) -> tuple[Proposal, list[str]]:
    """Return the proposal with these values in place of its own, and the name that each decision has in it."""
    nodes = {node.id: node for node in proposed.proposal.nodes}
    inserted: dict[tuple[Op, tuple[str, ...]], str] = {}
    names = []

    def change(name: str, **parts: Any) -> None:
        nodes[name] = nodes.get(name, ProposedNode(id=name)).model_copy(update=parts)

    for decision, values in choices:
        name, slot = decision.node, decision.slot
        if not decision.rail:
            change(name, params={**(nodes[name].params if name in nodes else {}), **values})
        elif not values[slot.parameter]:
            change(name, waives=(decision.rail.waiver,))
        else:
            first, *others = proposed.inputs[name]
            wish = fresh_name(f"{first} {slot.operation.label}", {*proposed.nodes, *nodes})
            new = inserted.setdefault((slot.operation, (first,)), wish)
            change(new, op=slot.operation.name(), inputs=(first,), params=dict(values))
            change(name, inputs=(new, *others), waives=())
            name = new
        names.append(f"{name}.{slot.parameter}")
    return proposed.proposal.model_copy(update={"nodes": tuple(nodes.values())}), names

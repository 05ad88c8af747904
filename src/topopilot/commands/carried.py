"""What is still in force from earlier turns: a threshold or the choice of none, and styles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from topopilot.commands.plan import PlanNode, plan_node_of, same_data
from topopilot.commands.roles import Op, Role, Slot, guardrails, role
from topopilot.workflow.file import Document
from topopilot.workflow.guardrails import OnPreparation, Prepared
from topopilot.workflow.workflow import Origin


@dataclass(frozen=True)
class Earlier:
    """A node of an earlier workflow, and the nodes that made the field it worked on."""

    node: PlanNode
    origins: Mapping[str, Origin]
    data: tuple[PlanNode, ...]


def in_data_units(slot: Slot, values: Mapping[str, Any]) -> bool:
    return slot.meaning.unit == "value" or values.get(slot.meaning.absolute_unless) is False


def same_values(ours: Sequence[PlanNode], theirs: Sequence[PlanNode]) -> bool:
    """Whether a value in the units of one field means the same in the other, as it does in a part of it."""
    return same_data(*([node for node in data if not node.operation.is_subset] for data in (ours, theirs)))


class CarriedSettings:
    """For each operation, its uses in the last workflow that had any. Declining a preparation ends its force."""

    def __init__(self, history: Sequence[Document]) -> None:
        self._latest: dict[Op, list[Earlier]] = {}
        self._waivers: dict[str, Origin] = {}
        for document in _deciding(history):
            uses = _uses(document)
            for earlier in uses:
                for rail in guardrails(earlier.node.operation, OnPreparation):
                    if origin := earlier.origins.get(rail.waiver):
                        self._waivers[rail.waiver] = origin
                        if isinstance(rail, Prepared):
                            self._latest.pop(rail.preparation, None)
            for operation in {earlier.node.operation for earlier in uses}:
                self._latest[operation] = [earlier for earlier in uses if earlier.node.operation is operation]

    def uses(self, *operations: Op) -> list[Earlier]:
        """Of these operations, or of all."""
        return [earlier for operation in operations or self._latest for earlier in self._latest.get(operation, [])]

    def waiver(self, name: str) -> Origin | None:
        return self._waivers.get(name)

    def latest(self, operation: Op, data: Sequence[PlanNode]) -> PlanNode | None:
        """Its latest use, less what is in the units of other data."""
        uses = self.uses(operation)
        if not uses:
            return None
        earlier = next((use for use in reversed(uses) if same_values(use.data, data)), uses[-1])
        node = PlanNode(operation, dict(earlier.node.values), dict(earlier.node.origins))
        if not same_values(earlier.data, data):
            drop_units(node, lengths=earlier.data[0].values.get("path") != data[0].values.get("path"))
        return node


def drop_units(node: PlanNode, lengths: bool) -> None:
    """Unset the earlier values that mean nothing for another array, and with `lengths`, for another grid."""
    for name, meaning in node.operation.Parameters.meanings().items():
        if node.is_fresh(name):
            continue
        is_label = meaning.form == "label"
        if is_label or in_data_units(Slot(node.operation, name), node.values) or (lengths and meaning.unit == "length"):
            node.unset(name)
            node.unset(meaning.absolute_unless)


def _deciding(history: Sequence[Document]) -> list[Document]:
    """A workflow overrides all that an earlier one with the same operations and waivers put in force."""
    latest: dict[object, Document] = {}
    for document in reversed(history):
        latest.setdefault(tuple([(entry.op, *entry.origins) for entry in document.nodes]), document)
    return list(reversed(latest.values()))


def _uses(document: Document) -> list[Earlier]:
    found: dict[str, Earlier] = {}
    for entry in document.nodes:
        node = plan_node_of(entry)
        data = found[entry.inputs[0]].data if entry.inputs else ()
        makes_field = role(node.operation) in (Role.LOADER, Role.DERIVATION)
        found[entry.id] = Earlier(node, entry.origins, (*data, node) if makes_field else data)
    return list(found.values())

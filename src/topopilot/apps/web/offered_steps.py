"""What "Add a step" offers on a card: the operations of the catalogue that fit its result."""

from typing import Any

from topopilot.apps.web.forms import fields
from topopilot.commands.roles import Op, Role, guardrails, role, slots_of, with_role
from topopilot.conversation.documents import entry_named
from topopilot.reports.wording import spoken, title
from topopilot.workflow.file import Document, from_document
from topopilot.workflow.guardrails import Prepared
from topopilot.workflow.node import Embedding, Node, Root
from topopilot.workflow.registry import catalogue
from topopilot.workflow.workflow import Workflow

_HEADINGS = {
    Role.DESCRIPTOR: "Find in it",
    Role.FOLLOWER: "Take it further",
    Role.PREPARATION: "Change the field",
    Role.DERIVATION: "Change the field",
    Role.EMBEDDING: "Draw it",
    Role.LOADER: "Load more data",
}


def offered_steps(document: Document, name: str) -> dict[str, Any]:
    """The node that a new step would follow, and each step with its form. An embedding stands for its input."""
    workflow, entry = from_document(document), entry_named(document, name)
    name = entry.inputs[0] if isinstance(workflow.node(name), Embedding) else name
    node = workflow.node(name)
    fitting = [operation for operation in catalogue().values() if _fits(operation, node, workflow)]
    fitting.sort(key=lambda operation: list(_HEADINGS).index(role(operation)))
    return {"node": name, "steps": [_offer(operation, node, workflow) for operation in fitting]}


def _fits(operation: Op, node: Node, workflow: Workflow) -> bool:
    if issubclass(operation, Root):
        return isinstance(node, Root)
    if not (operation.takes[0].admits(node.type) and operation.suits(node.type)):
        return False
    if issubclass(operation, Embedding):
        return not any(type(drawn) is operation and drawn.inputs[0] == node for drawn in workflow.embeddings)
    made = operation.output_type([node.type] * len(operation.takes), {}).data
    return any(issubclass(made, embedding.takes[0].data) for embedding in with_role(Role.EMBEDDING))


def _offer(operation: Op, node: Node, workflow: Workflow) -> dict[str, Any]:
    """`preset` are values to start from, and `others` the nodes that could be its further inputs."""
    is_loader = issubclass(operation, Root)
    preset = {"path": node.params.model_dump(mode="json")["path"]} if is_loader else {}
    takes_more = len(operation.takes) > 1 or bool(slots_of(operation, "formula"))
    others = [
        {"value": name, "title": spoken(name)}
        for name, other in workflow.nodes.items()
        if takes_more and other != node and operation.takes[-1].admits(other.type)
    ]
    meanings = operation.Parameters.meanings().values()
    names = [name for meaning in meanings for listed in meaning.names.values() for name in listed]
    types = [] if is_loader else [node.type] * len(operation.takes)
    return {
        "operation": operation.name(),
        "title": title(operation.name()),
        "heading": _HEADINGS[role(operation)],
        "line": operation.explanation().partition(". ")[0].rstrip(".") + ".",
        "explanation": operation.explanation(),
        "words": " ".join([operation.label, *operation.words, *operation.near_words, *names]),
        "form": fields(operation, preset, types, node.sources if is_loader and isinstance(node, Root) else ()),
        "lacking": operation.lacking(preset),
        "preset": preset,
        "others": others,
        "needsOthers": len(operation.takes) > 1,
        "preparation": _preparation(operation, node, workflow),
    }


def _preparation(operation: Op, node: Node, workflow: Workflow) -> dict[str, Any] | None:
    """The preparation that the user decides on first, starting from the values that the picture has for it."""
    for rail in guardrails(operation, Prepared):
        first = rail.preparation
        if first.takes[0].admits(node.type) and not any(type(earlier) is first for earlier in node.lineage()):
            in_use = (one for one in workflow.nodes.values() if type(one) is first and one.inputs[0] == node)
            preset = next((one.params.model_dump(mode="json", exclude_defaults=True) for one in in_use), {})
            form = fields(first, preset, [node.type])
            about = {"operation": first.name(), "label": first.label, "key": first.positional}
            return about | {"form": form, "preset": preset}
    return None

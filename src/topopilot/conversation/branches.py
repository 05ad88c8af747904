"""Keeps two branches of a picture apart when their values become equal, so that each can still be edited alone.

Equal nodes are one node to a `Workflow`, and are computed once. A document can list such a node under two names.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from topopilot.commands.plan import Chain, Plan
from topopilot.conversation.documents import entry_named
from topopilot.workflow.file import Document, NodeEntry
from topopilot.workflow.registry import operation_named
from topopilot.workflow.workflow import fresh_name


@dataclass
class _Copy:
    """One listing of the node `merged`. `earlier` is its name in the picture before, and empty if it is new."""

    merged: str
    earlier: str
    entry: NodeEntry
    pane: int


def kept_apart(document: Document, plan: Plan, ends: Sequence[Sequence[str]]) -> Document:
    """The document, with a node of its own for each that the picture before had.

    `ends` names, pane by pane, the embedding that each item of the plan became.
    """
    copies: list[_Copy] = []
    taken = {entry.id for entry in document.nodes}

    def listed(chain: Chain, name: str, pane: int, is_new: bool) -> str:
        (*before, node), entry = chain, entry_named(document, name)
        chains = zip(filter(None, (before, *node.others)), entry.inputs, strict=True)
        inputs = [listed(given, given_name, pane, is_new) for given, given_name in chains]
        earlier, siblings = "" if is_new else node.source_id, [copy for copy in copies if copy.merged == name]
        fitting = [c for c in siblings if c.entry.inputs == inputs and (not earlier or c.earlier in ("", earlier))]
        if fitting:
            copy = max(fitting, key=lambda copy: copy.pane == pane)
            copy.earlier = copy.earlier or earlier
            return copy.entry.id
        own = fresh_name(operation_named(entry.op).label, taken) if siblings else name
        kept = {key: origin for key, origin in node.origins.items() if origin.kept and key in entry.origins}
        taken.add(own)
        changes = {"id": own, "inputs": inputs, "origins": entry.origins | kept}
        copies.append(_Copy(name, earlier, entry.model_copy(update=changes), pane))
        return own

    views = []
    for pane, (items, names) in enumerate(zip(plan.panes, ends, strict=True)):
        # The same layer twice in one pane is drawn once.
        firsts = {name: items[names.index(name)] for name in names}
        views.append([listed(item.nodes, name, pane, item.is_new) for name, item in firsts.items()])
    drawn = {copy.merged for copy in copies}
    if len(drawn) == len(copies):
        return document
    others = [entry for entry in document.nodes if entry.id not in drawn]
    return document.model_copy(update={"nodes": [*(copy.entry for copy in copies), *others], "views": views})

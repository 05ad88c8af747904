"""Puts a stored workflow on show, and finds the data of one whose files have moved."""

import json
from collections.abc import Mapping
from pathlib import Path

from topopilot.commands.roles import guardrails
from topopilot.conversation.documents import is_there, lineage, lost_paths
from topopilot.conversation.session import Conversation
from topopilot.conversation.transcript import Run
from topopilot.errors import BadInput
from topopilot.formats.source import absolute
from topopilot.workflow.file import MOST_BYTES, Document, from_document, read_document, to_document, with_paths
from topopilot.workflow.guardrails import OnPreparation, Prepared
from topopilot.workflow.registry import operation_named
from topopilot.workflow.workflow import Origin


def is_workflow_file(path: Path) -> bool:
    """Whether it is a JSON file that has a workflow's keys. It may still hold a fault."""
    try:
        if path.suffix.lower() != ".json" or not path.is_file() or path.stat().st_size > MOST_BYTES:
            return False
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return False
    return isinstance(content, dict) and {"format", "nodes"} <= content.keys()


def open_workflow(conversation: Conversation, path: str, moved: Mapping[str, str]) -> dict[str, str]:
    """Show a workflow file, or with no `path` the current picture, as one turn. `moved` gives new places of its data.

    Lost data is also looked for under its own name beside the workflow file, and beside the data that was found.
    If some is still lost, nothing runs, and the answer's `lost` is its path.
    """
    file = Path(absolute(path, conversation.folder)) if path else None
    document = read_document(file) if file else conversation.transcript.current
    if not document or not document.views:
        raise BadInput(f"{file.name} has no views, so there is nothing to draw." if file else "There is no picture.")
    found = {old: absolute(new, conversation.folder) for old, new in moved.items()}
    folders = [Path(place).parent for place in (*found.values(), *([str(file)] if file else []))]
    for old in lost_paths(document):
        beside = (str(folder / Path(old).name) for folder in folders)
        if not (new := found.get(old) or next(filter(is_there, beside), "")):
            return {"lost": old}
        found[old] = new
    uses = " and ".join(f"{new} for {Path(old).name}" for old, new in found.items())
    said = f"Open {file.name}{uses and f', with {uses}'}" if file else f"Use {uses}" if uses else "Compute it again"
    checked = to_document(from_document(with_paths(document, found)))
    run = Run(workflow=_with_origins(checked, file.name) if file else checked)
    conversation.carry_out(said.replace(f"{conversation.folder}/", ""), run)
    return {}


def _with_origins(document: Document, name: str) -> Document:
    """What a file decides without saying who did, such as not to simplify, the user decided by opening it."""
    origin, nodes = Origin("user", name), []
    for entry in document.nodes:
        operation, earlier = operation_named(entry.op), {one.op for one in lineage(document, entry.id)}
        defaults = operation.Parameters.defaults()
        given = [key for key, value in operation.validate(entry.params) if value != defaults.get(key, ...)]
        rails = guardrails(operation, OnPreparation)
        waived = [rail.waiver for rail in rails if (rail.preparation.name() in earlier) != isinstance(rail, Prepared)]
        nodes.append(entry.model_copy(update={"origins": dict.fromkeys([*given, *waived], origin) | entry.origins}))
    return document.model_copy(update={"nodes": nodes})

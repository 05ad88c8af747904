"""Puts a stored workflow on show, and finds the data of one whose files have moved."""

import json
from collections.abc import Mapping
from pathlib import Path

from topopilot.conversation.documents import is_there, lost_paths
from topopilot.conversation.session import Conversation
from topopilot.conversation.transcript import Run
from topopilot.errors import BadInput
from topopilot.formats.source import absolute
from topopilot.workflow.file import MOST_BYTES, from_document, read_document, to_document, with_paths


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
    workflow = from_document(with_paths(document, found))
    conversation.carry_out(said.replace(f"{conversation.folder}/", ""), Run(workflow=to_document(workflow)))
    return {}

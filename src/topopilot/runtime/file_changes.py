"""Tells whether the files that a workflow reads have changed."""

import hashlib
from pathlib import Path

from topopilot.errors import BadInput
from topopilot.formats.opening import stamps
from topopilot.workflow.file import Document, NodeEntry
from topopilot.workflow.node import Root
from topopilot.workflow.registry import operation_named


def data_versions(document: Document) -> dict[str, str]:
    """For each path that the workflow reads, a text that changes when a file does, or a series gains or loses one."""
    found: dict[str, list[object]] = {}
    for entry in document.nodes:
        if not entry.inputs:
            for path, state in _states(entry):
                found.setdefault(path, []).append(state)
    return {path: hashlib.sha256(ascii(states).encode()).hexdigest()[:16] for path, states in found.items()}


def _states(entry: NodeEntry) -> list[tuple[str, object]]:
    try:
        root = operation_named(entry.op).build([], entry.params)
        assert isinstance(root, Root)
        return [(source.path, stamps(source.inputs())) for source in root.sources]
    except (BadInput, OSError) as error:
        given = entry.params.get("path")
        paths = map(str, given if isinstance(given, list) else [given])
        return [(path, (str(error), stamps([Path(path)]))) for path in paths]

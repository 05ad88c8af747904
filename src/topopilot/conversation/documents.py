"""Reads a workflow that is held as plain values, without opening its files."""

import glob
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from topopilot.errors import BadInput
from topopilot.formats.source import SAMPLE_PREFIX, absolute
from topopilot.workflow.file import Document, NodeEntry


def entry_named(document: Document, name: str) -> NodeEntry:
    found = next((entry for entry in document.nodes if entry.id == name), None)
    if found is None:
        raise BadInput(f"The picture has no step {name!r}.")
    return found


def lineage(document: Document, name: str) -> list[NodeEntry]:
    """All that a node is made from, inputs first, and then the node."""
    entry = entry_named(document, name)
    return [*(step for given in entry.inputs for step in lineage(document, given)), entry]


def paths_in(values: Mapping[str, Any]) -> list[str]:
    given = values.get("path")
    return [path for path in (given if isinstance(given, list | tuple) else [given]) if isinstance(path, str)]


def data_paths(*documents: Document) -> list[str]:
    entries = (entry for document in documents for entry in document.nodes)
    return list(dict.fromkeys(path for entry in entries for path in paths_in(entry.params)))


def is_there(path: str) -> bool:
    """Whether a path names a sample, a file or a folder, or is a glob that matches one."""
    return path.startswith(SAMPLE_PREFIX) or Path(path).exists() or any(glob.iglob(path))  # noqa: PTH207


def lost_paths(document: Document) -> list[str]:
    return [path for path in data_paths(document) if not is_there(path)]


def with_absolute_paths(values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Whatever isn't a path is left for the operation to refuse."""

    def resolved(given: Any) -> Any:
        if isinstance(given, list | tuple):
            return list(map(resolved, given))
        return absolute(given, folder) if isinstance(given, str) and given.strip() else given

    return {name: resolved(value) if name == "path" else value for name, value in values.items()}

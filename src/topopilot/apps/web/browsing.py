"""The file browser: what a folder offers, and what a file holds."""

# Unlike Path.is_dir, os.path.isdir is false where it may not look.
# ruff: noqa: PTH112

import os
from pathlib import Path
from typing import Any

from natsort import natsorted

from topopilot.apps.web.opening import is_workflow_file
from topopilot.conversation.report import steps
from topopilot.errors import BadInput
from topopilot.formats.file_patterns import candidates
from topopilot.formats.source import absolute, open_source
from topopilot.formats.summary import contents
from topopilot.reports.markdown import as_html
from topopilot.runtime.executor import Progress
from topopilot.workflow.file import read_document

MOST_ENTRIES = 500


def listing(path: str, base: Path, search: str = "") -> dict[str, Any]:
    """Folders first, then the data files that can be read, and workflow files."""
    folder = Path(absolute(path, base))
    if not os.path.isdir(folder):
        raise BadInput(f"There is no folder {folder}.")
    found = [path for path in folder.iterdir() if search.casefold() in path.name.casefold() and path.name.isprintable()]
    files = {*candidates(found), *filter(is_workflow_file, found)}
    offered = (path for path in found if path in files or (not path.name.startswith(".") and os.path.isdir(path)))
    paths = natsorted(offered, key=lambda path: (path in files, path.name.casefold()))
    entries = [{"name": path.name, "path": str(path), "isFolder": path not in files} for path in paths[:MOST_ENTRIES]]
    return {"folder": str(folder), "parent": str(folder.parent), "entries": entries, "more": len(paths) - len(entries)}


def summary(order: tuple[str, Path], progress: Progress) -> dict[str, Any]:
    """For a worker to run, as a damaged file may crash its reader. `words` name the file in a message."""
    path, base = order
    whole = absolute(path, base)
    near = f"./{Path(whole).relative_to(base)}" if Path(whole).is_relative_to(base) else whole
    is_quotable = not any(mark in near for mark in "'\"`‘’“”")
    words = f'"{near}"' if " " in near and is_quotable else near
    is_workflow = is_workflow_file(Path(whole))
    text = f"A workflow file:\n\n{steps(read_document(Path(whole)))}" if is_workflow else contents(open_source(whole))
    return {"html": as_html(text), "words": words, "path": whole, "isWorkflow": is_workflow}

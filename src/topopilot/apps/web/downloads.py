"""What the toolbar offers to download, made by the same jobs as a conversation's files."""

import shutil
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from topopilot.apps.web.viewer import Dress
from topopilot.conversation.report import spoken
from topopilot.errors import BadInput
from topopilot.formats.export import suffixes
from topopilot.workflow.executor import Progress
from topopilot.workflow.file import Document, from_document
from topopilot.workflow.outputs import Job, perform
from topopilot.workflow.workflow import Workflow, fresh_name

_FILES = {"picture": "picture.png", "video": "video.mp4", "script": "workflow.py", "workflow_file": "workflow.json"}


class Download(Dress):
    """`node` and `suffix` are for data."""

    what: Literal["picture", "video", "script", "workflow_file", "data"]
    size: tuple[int, int] | None = None
    node: str = ""
    suffix: str = Field("", pattern=r"^(\.\w+)?$")


def results(workflow: Workflow) -> list[dict[str, Any]]:
    """The nodes whose data can be written, last first."""
    formats = {name: suffixes(node.type.data) for name, node in reversed(workflow.nodes.items())}
    return [{"node": name, "title": spoken(name), "suffixes": fitting} for name, fitting in formats.items() if fitting]


def make(order: tuple[Download, Document, Path], progress: Progress) -> Path:
    """Writes into an empty folder. Data that takes several files comes as a zip archive."""
    wish, document, folder = order
    workflow = from_document(document)
    if wish.what != "data":
        target: dict[str, Any] = {wish.what: folder / _FILES[wish.what]}
        job = Job(workflow, size=wish.size, theme=wish.theme, **target)
    elif wish.suffix:
        job = Job(workflow, exports=((wish.node, folder / "data" / (fresh_name(wish.node, set()) + wish.suffix)),))
    else:
        raise BadInput("Choose a format for the data.")
    first, *others = perform(job, progress).files
    if not others:
        return first
    progress("Packing the files")
    return Path(shutil.make_archive(str(folder / job.exports[0][1].stem), "zip", first.parent))

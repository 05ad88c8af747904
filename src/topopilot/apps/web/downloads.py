"""What the toolbar offers to download, made by the same jobs as a conversation's files."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from topopilot.errors import BadInput
from topopilot.formats.export import suffixes
from topopilot.reports.html_report import HtmlReport, write_html_report
from topopilot.reports.turns import ReportedTurn
from topopilot.reports.wording import spoken
from topopilot.runtime.executor import Progress
from topopilot.runtime.outputs import Job, perform
from topopilot.workflow.appearance import Appearance
from topopilot.workflow.file import Document, from_document, to_document
from topopilot.workflow.workflow import Workflow, fresh_name

_FILES = {"picture": "picture.png", "video": "video.mp4", "script": "workflow.py", "workflow_file": "workflow.json"}


class Download(Appearance):
    """`node` is for data, and `suffix` for data or a picture."""

    what: Literal["picture", "video", "script", "workflow_file", "report", "data"]
    size: tuple[int, int] | None = None
    node: str = ""
    suffix: str = Field("", pattern=r"^(\.\w+){0,2}$")


@dataclass(frozen=True)
class DownloadRequest:
    """`folder` is the conversation's, and `scratch` an empty one to write in."""

    wish: Download
    document: Document
    turns: tuple[ReportedTurn, ...]
    folder: Path
    scratch: Path


def results(workflow: Workflow) -> list[dict[str, Any]]:
    """The nodes whose data can be written, last first, with how many time steps that data holds."""
    whole = {name: node.type for name, node in reversed(workflow.nodes.items()) if not node.type.blocks}
    formats = {name: suffixes(result.data, result.grid) for name, result in whole.items()}
    return [
        {
            "node": name,
            "title": spoken(name),
            "suffixes": fitting,
            "steps": workflow.node(name).result_steps,
            "noun": whole[name].timeline.noun,
        }
        for name, fitting in formats.items()
        if fitting
    ]


def make(order: DownloadRequest, progress: Progress) -> tuple[Path, tuple[str, ...]]:
    """The file, and what its format can't hold. Data that takes several files comes as a zip archive."""
    wish, folder = order.wish, order.scratch
    workflow = wish.applied_to(from_document(order.document))
    if wish.what == "report":
        write_html_report(
            HtmlReport(folder / "report.html", to_document(workflow), order.turns, order.folder), progress
        )
        return folder / "report.html", ()
    if wish.what != "data":
        target: dict[str, Any] = {wish.what: folder / _FILES[wish.what]}
        if wish.what == "picture" and wish.suffix:
            target["picture"] = folder / f"picture{wish.suffix}"
        job = Job(workflow, size=wish.size, **target)
    elif wish.suffix:
        job = Job(workflow, exports=((wish.node, folder / "data" / (fresh_name(wish.node, set()) + wish.suffix)),))
    else:
        raise BadInput("Choose a format for the data.")
    outcome = perform(job, progress)
    first, *others = outcome.files
    if not others:
        steps = workflow.node(wish.node).result_steps if job.exports else None
        noun = workflow.node(wish.node).type.timeline.noun if steps else ""
        whole = [f"{first.name} holds all {steps:,} {noun}s, and not only the one on show."] if steps else []
        return first, (*whole, *outcome.remarks)
    progress("Packing the files")
    return Path(shutil.make_archive(str(folder / job.exports[0][1].stem), "zip", first.parent)), outcome.remarks

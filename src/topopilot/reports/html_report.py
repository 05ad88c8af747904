"""The report to hand to a colleague: one HTML file that needs no other, and runs no script."""

import base64
import hashlib
import io
import platform
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from html import escape
from importlib.metadata import version
from pathlib import Path

import numpy as np

from topopilot.data.grid import Grid
from topopilot.data.rows import Rows, sorts_of
from topopilot.formats.atomic import replacing, scratch_folder
from topopilot.reports.markdown import as_html
from topopilot.reports.turns import ReportedTurn
from topopilot.reports.wording import shown, spoken, time_on_show, title
from topopilot.reports.workflow_diagram import cards, svg
from topopilot.runtime.answers import cell
from topopilot.runtime.executor import Executor, Progress
from topopilot.runtime.outputs import Job, Outcome, perform
from topopilot.workflow.file import Document, from_document
from topopilot.workflow.node import Embedding, Root
from topopilot.workflow.script import script_text
from topopilot.workflow.time_labels import when
from topopilot.workflow.workflow import Workflow

MOST_ROWS = 200
MOST_THUMBNAILS = 12
_THUMBNAIL_PIXELS = 480
# A table is ranked by the first of these columns that it has.
_STRENGTHS = ("persistence", "size", "steps", "length", "points", "value")
_LIBRARIES = ("topopilot", "numpy", "scipy", "numba", "vtk", "pot", "matplotlib")
_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.55 system-ui, sans-serif; color: #1b1f27; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #d9dde4 }
img, svg { max-width: 100%; height: auto }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: 2px 10px; border-bottom: 1px solid #e6e9ee; text-align: left }
.rows, pre { max-height: 26rem; overflow: auto }
code, pre { background: #f3f4f7; font-size: 13px; overflow-wrap: anywhere }
.said { background: #e8f0fe; border-radius: 8px; padding: 6px 12px; margin-top: 1.5rem; white-space: pre-wrap }
@media print { .rows, pre { max-height: none } }
</style>"""


@dataclass(frozen=True)
class HtmlReport:
    """What to write at `path`. The paths of data under `folder` are shown from there."""

    path: Path
    workflow: Document
    turns: tuple[ReportedTurn, ...]
    folder: Path


def write_html_report(report: HtmlReport, progress: Progress) -> None:
    """Run the workflow, through the cache, and write its picture, methods, tables, conversation and script."""
    workflow = from_document(report.workflow)
    with scratch_folder() as scratch:
        outcome = perform(Job(workflow, picture=scratch / "picture.png", report=True), progress)
        picture = _image(outcome.files[0].read_bytes(), "png", "The picture")
    progress("Writing the report")
    name = escape(f"Topology of {', '.join(dict.fromkeys(source.name for source in workflow.sources))}")
    versions = [("Python", platform.python_version()), *((library, version(library)) for library in _LIBRARIES)]
    time = when(workflow.embeddings, workflow.shown_step)
    sections = {
        "Methods": f"<p>{escape(_methods(workflow, outcome))}</p>",
        "Tables": "\n".join(_tables(workflow, Executor(progress))),
        "Workflow": svg(cards(report.workflow, outcome.findings, time, report.folder)),
        "Conversation": "\n".join(_conversation(report.turns)),
        "Script": f"<pre>{escape(script_text(workflow))}</pre>",
        "Inputs": _table(("file", "bytes", "SHA-256"), _hashes(workflow)),
        "Versions": _table(("software", "version"), versions),
    }
    parts = [_HEAD, f"<title>{name}</title><h1>{name}</h1><p>{datetime.now(UTC):%Y-%m-%d %H:%M} UTC</p>", picture]
    parts += [f"<h2>{heading}</h2>\n{content}" for heading, content in sections.items() if content]
    with replacing(report.path) as draft:
        draft.write_text("\n".join([*parts, "</html>\n"]), encoding="utf-8", errors="replace")


def _image(content: bytes, kind: str, description: str) -> str:
    return f'<img alt="{description}" src="data:image/{kind};base64,{base64.b64encode(content).decode()}">'


def _thumbnail(file: Path) -> str:
    """Empty if the file has gone, or is no longer a picture."""
    from PIL import Image

    try:
        with Image.open(file) as whole:
            whole.thumbnail((_THUMBNAIL_PIXELS, _THUMBNAIL_PIXELS))
            small = Image.alpha_composite(Image.new("RGBA", whole.size, "white"), whole.convert("RGBA"))
    except OSError:
        return ""
    small.convert("RGB").save(buffer := io.BytesIO(), "JPEG", quality=80)
    return _image(buffer.getvalue(), "jpeg", "The picture of this turn")


def _table(names: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in names)
    body = "\n".join(f"<tr>{''.join(f'<td>{escape(cell(value))}</td>' for value in row)}</tr>" for row in rows)
    return f'<div class="rows"><table><tr>{head}</tr>\n{body}</table></div>'


def _methods(workflow: Workflow, outcome: Outcome) -> str:
    on_grids = all(isinstance(root.type.grid, Grid) for root in workflow.roots)
    sentences = [
        f"The analysis used TopoPilot {version('topopilot')}. Fields were taken as piecewise linear on a "
        f"{'Freudenthal triangulation of the grid' if on_grids else 'triangulation of the domain'}, with equal "
        "values ordered by vertex index."
    ]
    for name, node in workflow.nodes.items():
        if not isinstance(node, Embedding):
            values = {key: value for key, value in node.params.model_dump(mode="json").items() if value is not None}
            if isinstance(node, Root):
                values["path"] = [source.name for source in node.sources]
            given = "; ".join(f"{key} = {shown(value)}" for key, value in values.items())
            heading = title(node.name()) + "".join(f" of the {source.label}" for source in node.inputs[:1])
            sentences.append(f"{heading}{f' ({given})' * bool(given)}: {'; '.join(outcome.findings[name])}.")
    return " ".join([*sentences, time_on_show(workflow)]).strip()


def _tables(workflow: Workflow, results: Executor) -> Iterator[str]:
    for name, node in workflow.nodes.items():
        for sort, make in sorts_of(node.type.data).items():
            if sort == "samples":
                continue
            rows, order = _strongest_first(make(results.at(node, workflow.shown_step)))
            columns = (column[:MOST_ROWS].tolist() for column in rows.columns.values())
            is_cut = len(rows) > MOST_ROWS
            cut = f"The first {MOST_ROWS} of {len(rows):,} rows; the script exports all. " if is_cut else ""
            time = "" if node.spans_time else when([node], workflow.shown_step)
            heading = f"{spoken(name)}: {sort} ({len(rows):,}){time and f' at {time}'}"
            yield f"<h3>{escape(heading)}</h3><p>{order}{cut}{escape(rows.note)}</p>"
            yield _table(rows.columns, zip(*columns, strict=True))


def _strongest_first(rows: Rows) -> tuple[Rows, str]:
    """The rows in order, with a sentence that says which. Those with no value come last."""
    name = next((name for name in _STRENGTHS if name in rows.columns and rows.columns[name].dtype.kind in "fiu"), None)
    if name is None:
        return rows, ""
    return rows.select(np.argsort(-rows.columns[name].astype(float), kind="stable")), f"By {name}, largest first. "


def _conversation(turns: Sequence[ReportedTurn]) -> Iterator[str]:
    """Only the latest pictures are shown, and small. One that a later turn wrote over is left out."""
    last_writer = {file: number for number, turn in enumerate(turns) for file in turn.files}
    pictures = sorted((number, file) for file, number in last_writer.items() if file.lower().endswith(".png"))
    if len(pictures) > MOST_THUMBNAILS:
        yield f"<p>Of its {len(pictures):,} pictures, the last {MOST_THUMBNAILS} are shown.</p>"
    for number, turn in enumerate(turns):
        yield f'<p class="said">{escape(turn.said)}</p>{as_html(turn.reply)}'
        yield from (_thumbnail(Path(file)) for writer, file in pictures[-MOST_THUMBNAILS:] if writer == number)


def _hashes(workflow: Workflow) -> Iterator[tuple[str, str, str]]:
    for place in dict.fromkeys(file for source in workflow.sources for file in source.inputs()):
        for file in sorted(part for part in place.rglob("*") if part.is_file()) if place.is_dir() else [place]:
            with file.open("rb") as content:
                digest = hashlib.file_digest(content, "sha256").hexdigest()
            yield file.relative_to(place.parent).as_posix(), f"{file.stat().st_size:,}", digest

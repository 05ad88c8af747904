"""What a host is told of a result: each node by its id, with its values, what it found, and how it can be used."""

import json
from collections.abc import Iterator
from pathlib import Path

from topopilot.commands.roles import Role, accepts, with_role
from topopilot.data.base import Data
from topopilot.data.fields import Field
from topopilot.data.rows import sorts_of
from topopilot.formats.export import suffixes
from topopilot.reports.wording import time_on_show
from topopilot.runtime.executor import Executor, Progress
from topopilot.runtime.outputs import Job, Outcome, perform
from topopilot.workflow.file import Document, NodeEntry
from topopilot.workflow.node import Embedding, Node
from topopilot.workflow.workflow import Origin

_TOLD = {"relayed": "relayed by you", "answer": "the user answered {words!r}", "file": "from the file"}


def performed_with_report(order: tuple[Job, Document, Path], progress: Progress) -> tuple[Outcome, tuple[str, ...]]:
    """Perform the job for a document, and return the report's entries too. Paths are given from the folder."""
    job, document, folder = order
    workflow, results = job.workflow, Executor(progress, ends=job.ends())
    outcome, steps = perform(job, progress, results), workflow.steps_behind(workflow.shown_step)
    entries = []
    for entry in document.nodes:
        node, found = workflow.node(entry.id), "; ".join(outcome.findings.get(entry.id, ()))
        lines = [f"- {_call(entry, node, folder)}{found and f': {found}'}"]
        if entry.id in outcome.findings:
            # A field on the way to another result may be in no cache, and isn't worth making again for its name.
            is_skipped = issubclass(node.type.data, Field) and (node.type.blocks or node not in workflow.ends)
            lines.append(f"  {' '.join(_uses(node, None if is_skipped else results.at(node, steps[node])))}")
        entries.append("\n".join(lines))
    page = document.model_dump(mode="json", include={"views", "panes", "figure"})
    entries += [f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in page.items() if value]
    return outcome, (*entries, *filter(None, [time_on_show(workflow)]))


def _call(entry: NodeEntry, node: Node, folder: Path) -> str:
    """Defaults are left out where they are null or only change a look."""
    parts, is_look = list(entry.inputs), isinstance(node, Embedding)
    for name, value in entry.params.items():
        origin = entry.origins.get(name, Origin("default"))
        text = json.dumps(value, ensure_ascii=False).replace(f'"{folder}/', '"')
        if origin.kind != "default":
            parts.append(f"{name}={text}{'' if is_look or name == 'path' else f' [{_told(origin)}]'}")
        elif value is not None and not is_look:
            parts.append(f"{name}={text} [default]")
    parts += [f"{name} [{_told(origin)}]" for name, origin in entry.origins.items() if name not in entry.params]
    return f"{entry.id} = {entry.op}({', '.join(parts)})"


def _told(origin: Origin) -> str:
    return _TOLD.get(origin.kind, origin.kind).format(words=origin.words)


def _uses(node: Node, result: Data | None) -> Iterator[str]:
    given = node.type
    if given.steps is not None and not node.spans_time:
        yield f"It has {given.steps} {given.timeline.noun}s."
    if embeddings := [operation.name() for operation in with_role(Role.EMBEDDING) if accepts(operation, given)]:
        yield f"Draw with {' or '.join(embeddings)}."
    if sorts := sorts_of(given.data):
        yield f"Query its {' or '.join(sorts)}."
    if formats := suffixes(given.data, given.grid):
        yield f"Export as {' '.join(formats)}."
    if result is not None and given.data.has_form("table"):
        yield f"CSV columns: {', '.join(result.table())}."
    if result is not None and (given.data.has_form("shape") or given.data.has_form("samples")):
        shape = result.shape() if given.data.has_form("shape") else None
        arrays, meanings = shape.point_arrays if shape else result.samples().arrays, result.array_meanings()
        for place, names in (("Point", arrays), ("Cell", shape.cell_arrays if shape else {})):
            told = [f'"{name}" ({meanings[name]})' if name in meanings else f'"{name}"' for name in names]
            yield from [f"{place} arrays: {', '.join(told)}."] if told else []

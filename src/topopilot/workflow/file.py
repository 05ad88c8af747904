"""The workflow file."""

import json
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from graphlib import CycleError, TopologicalSorter
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from topopilot.data.scene import Camera
from topopilot.errors import BadInput
from topopilot.folders import expanded
from topopilot.formats.atomic import replacing
from topopilot.formats.memory import refuse_held
from topopilot.formats.source import absolute, refuse_inputs
from topopilot.workflow.figure import Figure, Pane
from topopilot.workflow.node import Node, Root
from topopilot.workflow.registry import operation_named
from topopilot.workflow.workflow import Origin, Workflow

FORMAT = 1
MOST_BYTES = 2**20
MOST_NODES = 500
DEEPEST = 50


class NodeEntry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str
    op: str
    inputs: list[str] = []
    params: dict[str, Any] = {}
    origins: dict[str, Origin] = {}


class Document(BaseModel):
    """A workflow as plain values. Unlike a `Workflow`, it can be held without its data files."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    format: int
    nodes: list[NodeEntry] = Field(max_length=MOST_NODES)
    views: list[list[str]] = []
    cameras: list[Camera | None] = []
    step: int | None = None
    # Left out where nothing is set, so that such a file also opens in a release that has no figures.
    panes: list[Pane] = Field(default=[], exclude_if=operator.not_)
    figure: Figure = Field(default=Figure(), exclude_if=lambda figure: not figure.given)


def to_document(workflow: Workflow) -> Document:
    def names(user: str | int, nodes: Sequence[Node]) -> list[str]:
        wired = list(workflow.wiring.get(user, ()))
        return wired if list(map(workflow.nodes.get, wired)) == list(nodes) else [workflow.ids[node] for node in nodes]

    entries = [
        NodeEntry(
            id=name,
            op=node.name(),
            inputs=names(name, node.inputs),
            params=node.params.model_dump(mode="json"),
            origins=dict(workflow.origins.get(node, {})),
        )
        for name, node in workflow.nodes.items()
    ]
    views = [names(number, pane) for number, pane in enumerate(workflow.views)]
    return Document(
        format=FORMAT,
        nodes=entries,
        views=views,
        cameras=list(workflow.cameras),
        step=workflow.step,
        panes=list(workflow.panes) if any(pane.given for pane in workflow.panes) else [],
        figure=workflow.figure,
    )


def from_document(document: Document) -> Workflow:
    nodes: dict[str, Node] = {}
    for entry in _inputs_first(document):
        try:
            nodes[entry.id] = operation_named(entry.op).build([nodes[name] for name in entry.inputs], entry.params)
        except BadInput as error:
            raise BadInput(f"Node {entry.id!r}: {error}") from None
    origins = {nodes[entry.id]: entry.origins for entry in document.nodes if entry.origins}
    views = [[nodes[name] for name in view] for view in document.views]
    workflow = Workflow(views, nodes, document.cameras, document.step, origins, document.panes, document.figure)
    workflow.wiring = {entry.id: entry.inputs for entry in document.nodes} | dict(enumerate(document.views))
    return workflow


def _inputs_first(document: Document) -> list[NodeEntry]:
    entries: dict[str, NodeEntry] = {}
    for entry in document.nodes:
        if entries.setdefault(entry.id, entry) is not entry:
            raise BadInput(f"Two nodes have the id {entry.id!r}.")
    uses = [(f"Node {entry.id!r}", entry.inputs) for entry in document.nodes] + [("A view", v) for v in document.views]
    for user, names in uses:
        if unknown := [name for name in names if name not in entries]:
            raise BadInput(f"{user} refers to {unknown[0]!r}, but the nodes are: {', '.join(entries)}.")
    try:
        order = list(TopologicalSorter({name: entry.inputs for name, entry in entries.items()}).static_order())
    except CycleError as error:
        raise BadInput(f"The nodes form a cycle: {' → '.join(error.args[1])}.") from None
    depths: dict[str, int] = {}
    for name in order:
        depths[name] = 1 + max((depths[given] for given in entries[name].inputs), default=0)
        if depths[name] > DEEPEST:
            raise BadInput(f"Node {name!r} ends a chain of more than {DEEPEST} operations.")
    return [entries[name] for name in order]


def _change_paths(document: Document, change: Callable[[str], str]) -> None:
    for entry in document.nodes:
        path = entry.params.get("path")
        if not issubclass(operation_named(entry.op), Root):
            continue
        if isinstance(path, str):
            entry.params["path"] = change(path)
        elif isinstance(path, list):
            entry.params["path"] = [change(part) if isinstance(part, str) else part for part in path]


def _paths(document: Document) -> list[str]:
    found: dict[str, str] = {}
    _change_paths(document, lambda path: found.setdefault(path, path))
    return list(found)


def _parse(path: Path) -> Document:
    if path.stat().st_size > MOST_BYTES:
        raise BadInput(f"it is larger than the {MOST_BYTES:,} bytes that a workflow file may have.")
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise BadInput(f"it isn't a JSON workflow file ({error}).") from None
    version = content.get("format") if isinstance(content, dict) else None
    if version != FORMAT:
        newer = isinstance(version, int) and version > FORMAT
        advice = f"format {version} needs a newer TopoPilot" if newer else f'it lacks "format": {FORMAT}'
        if version is not None and not newer:
            advice = f'its "format" is {json.dumps(version):.40}, and must be the number {FORMAT}, with no quotes'
        raise BadInput(f"{advice}; this one reads format {FORMAT}.")
    try:
        return Document.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadInput(f"at {'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from None


@contextmanager
def _opened(path: Path) -> Iterator[Document]:
    """With absolute paths. A fault that is found meanwhile is blamed on the file."""
    path = expanded(path)
    try:
        document = _parse(path)
        _change_paths(document, lambda given: absolute(given, path.absolute().parent))
        yield document
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


def read_document(path: Path) -> Document:
    """Read a workflow file as plain values, with absolute paths. Its data needn't exist."""
    with _opened(path) as document:
        return document


def with_paths(document: Document, moved: Mapping[str, str]) -> Document:
    """A copy that reads its data from other places. `moved` gives the new path for an old one."""
    copy = document.model_copy(deep=True)
    _change_paths(copy, lambda path: moved.get(path, path))
    for old, entry in zip(document.nodes, copy.nodes, strict=True):
        if entry.params != old.params:
            entry.origins["path"] = Origin("answer", str(entry.params["path"]))
    return copy


def paths_read(path: Path) -> list[str]:
    """The data that a workflow file names, which needn't exist."""
    return _paths(read_document(path))


def load_workflow(path: str | PathLike[str], inputs: Sequence[str] = ()) -> Workflow:
    """Read a workflow file. `inputs` take the place of its data, in the order that it names them."""
    with _opened(Path(path)) as document:
        if inputs:
            own = _paths(document)
            check_input_count(own, len(inputs))
            _change_paths(document, lambda given: absolute(inputs[own.index(given)], Path.cwd()))
            for entry in document.nodes:
                entry.origins.pop("path", None)
            document.cameras = []
        return from_document(document)


def check_input_count(own: Sequence[str], count: int) -> None:
    if count != len(own):
        raise BadInput(f"Give one input for each that the workflow reads ({', '.join(own)}), not {count}.")


def check_savable(workflow: Workflow) -> None:
    """Raise if the workflow takes data from Python's memory."""
    refuse_held(workflow.sources)
    if held := [node.label for node in workflow.ids if not node.savable]:
        raise BadInput(f"This workflow holds {held[0]} in memory, so it can't be saved. FilterPoints can be.")


def save_workflow(workflow: Workflow, path: str | PathLike[str]) -> None:
    """Data in or below the file's folder is named relative to it, so that the folder can move."""
    path = expanded(path)
    check_savable(workflow)
    refuse_inputs(path, workflow.sources)
    folder = path.absolute().parent

    def shorten(given: str) -> str:
        return Path(given).relative_to(folder).as_posix() if Path(given).is_relative_to(folder) else given

    document = to_document(workflow)
    _change_paths(document, shorten)
    with replacing(path) as draft:
        draft.write_text(json.dumps(document.model_dump(mode="json"), indent=1) + "\n", encoding="utf-8")

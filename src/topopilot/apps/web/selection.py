"""One feature as a table's row, a point in the picture and a pair in a diagram, and how each finds the others."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from topopilot.data import fields
from topopilot.data.base import Table
from topopilot.data.diagram import PersistenceDiagram
from topopilot.data.mesh import Domain
from topopilot.data.scene import Balls, Layer
from topopilot.kernels.arrays import Array
from topopilot.runtime.executor import Executor
from topopilot.workflow.node import Embedding, Node
from topopilot.workflow.workflow import Workflow

Place = tuple[float, float, float]
_END = "_vertex"
_SAME_PLACE = 1e-7  # of the domain's diagonal


class Mark(BaseModel):
    """A place in a pane that the page rings."""

    pane: int = Field(ge=0)
    place: tuple[float, ...]
    label: str = ""


class Selection(BaseModel):
    """A feature of the data in `source`, by its `places`: one for a point, and one for each end of a pair or a line.

    `key` is the name and the value of the column that numbers it, if it moves or has no single place, as a track does.
    """

    source: str
    places: dict[str, Place] = Field(max_length=4)
    key: tuple[str, int] | None = None


def selection_of(facts: Mapping[str, Any], node: Node, results: Executor, step: int) -> Selection:
    """For a row of a node's result, or the facts of a marker that draws one."""
    places: dict[str, Any] = {}
    if ends := _ends(facts):
        positions = _grid(node, results, step).positions(np.array([facts[name] for name in ends]))
        places = {name.removesuffix(_END): place for name, place in zip(ends, positions.tolist(), strict=True)}
    elif coordinates := _coordinates(facts):
        start, end = coordinates[0], coordinates[-1]
        places = {"": start} if start == end else {"start": start, "end": end}
    first = next((name for name in facts if isinstance(facts[name], int)), "")
    is_numbered = first and f"{first}s" in node.type.data.noun.split()
    places = {name: place for name, place in places.items() if np.isfinite(place).all()}
    return Selection(source=source_of(node), places=places, key=(first, facts[first]) if is_numbered else None)


def rows_selected(selection: Selection, table: Table, node: Node, results: Executor, step: int) -> Array:
    """The rows of a node's result that are the feature, or else that share a place with it."""
    if selection.source != source_of(node):
        return np.empty(0, int)
    if selection.key and selection.key[0] in table:
        return np.flatnonzero(table[selection.key[0]] == selection.key[1])
    if ends := _ends(table):
        positions = [_grid(node, results, step).positions(table[name]) for name in ends]
    else:
        positions = [np.column_stack(columns) for columns in _coordinates(table)]
    slack = _SAME_PLACE * node.type.grid.diagonal
    hits = [(np.abs(own - place) <= slack).all(axis=1) for own in positions for place in selection.places.values()]
    shared = np.sum(hits, axis=0) if hits else np.zeros(0)
    return np.flatnonzero(shared == max(1, shared.max(initial=0)))


def marks_for(selection: Selection, workflow: Workflow, results: Executor, step: int) -> Iterator[Mark]:
    """Its rings in every pane that shows the same data: at its places, or on its pair in a diagram."""
    for pane, view in enumerate(workflow.views):
        own = [embedding for embedding in view if source_of(embedding) == selection.source]
        if own and own[0].occupies != "pane":
            places = _drawn_places(selection, [results.at(embedding, step) for embedding in own]) or selection.places
            yield from (Mark(pane=pane, place=place, label=label) for label, place in places.items())
        elif own and issubclass((drawn := own[0].inputs[0]).type.data, PersistenceDiagram):
            diagram = results.at(drawn, step)
            rows = rows_selected(selection, diagram.table(), drawn, results, step)
            for row in rows[np.argsort(-diagram.persistence[rows])[:1]]:
                yield Mark(pane=pane, place=(diagram.birth[row], diagram.death[row]))


def source_of(node: Node) -> str:
    """What tells the data that a node is made from apart from other data."""
    return repr(next(node.lineage()))


def drawn_result(view: tuple[Embedding, ...], facts: Mapping[str, Any], results: Executor, step: int) -> Node:
    """The result in a pane whose markers have facts of these names."""
    for embedding in reversed(view):
        primitives = results.at(embedding, step).primitives
        if any(isinstance(one, Balls) and one.facts.keys() == facts.keys() for one in primitives):
            return embedding.inputs[0]
    return view[0].inputs[0]


def _ends(row: Mapping[str, Any]) -> list[str]:
    """The columns that give the ends of a pair or an arc. A row with its own vertex only refers to the others."""
    return [] if "vertex" in row else [name for name in row if name.endswith(_END)]


def _coordinates(row: Mapping[str, Any]) -> list[list[Any]]:
    """The x, y and z of a row or of a table, if it has them, and then those of the end, for a line or a track."""
    return [[row[prefix + axis] for axis in "xyz"] for prefix in ("", "end_") if all(prefix + a in row for a in "xyz")]


def _drawn_places(selection: Selection, layers: list[Layer]) -> dict[str, Place]:
    """Where a numbered feature's marker is at this time step."""
    name, number = selection.key or ("", 0)
    balls = (one for layer in layers for one in layer.primitives if isinstance(one, Balls) and name in one.facts)
    places = [place for one in balls for place in one.positions[one.facts[name] == number].tolist()]
    return {"": tuple(places[0])} if places else {}


def _grid(node: Node, results: Executor, step: int) -> Domain:
    """That of the last field before it, whose vertices it counts: cropping, say, numbers them anew."""
    field = [earlier for earlier in node.lineage() if issubclass(earlier.type.data, fields.Field)][-1]
    grid: Domain = results.at(field, step).grid
    return grid

"""Gmsh's MSH, versions 2 and 4.1. Gmsh's own library would run a file that turned out to be a script."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from topopilot.formats.reader import CUT_OFF, Malformed
from topopilot.formats.readers.fortran import open_printed, whole_numbers, word_counts
from topopilot.formats.readers.number_stream import NumberStream
from topopilot.formats.readers.vtk_building import add_array, unstructured
from topopilot.formats.readers.vtk_data_sets import CELLS, POINTS
from topopilot.formats.readers.vtk_whole import DataSetReader, DataSetSeries
from topopilot.kernels.arrays import Array

_OF_HEXAHEDRON_20 = (*range(8), 8, 11, 13, 9, 16, 18, 19, 17, 10, 12, 14, 15)
# For each of Gmsh's types of element, VTK's type, and which of Gmsh's nodes each of VTK's is.
_ELEMENTS: dict[int, tuple[int, Sequence[int]]] = {
    **{15: (1, range(1)), 1: (3, range(2)), 2: (5, range(3)), 3: (9, range(4)), 4: (10, range(4))},
    **{5: (12, range(8)), 6: (13, range(6)), 7: (14, range(5))},
    **{8: (21, range(3)), 9: (22, range(6)), 16: (23, range(8)), 10: (28, range(9)), 11: (24, (*range(8), 9, 8))},
    **{17: (25, _OF_HEXAHEDRON_20), 12: (29, (*_OF_HEXAHEDRON_20, 22, 23, 21, 24, 20, 25, 26))},
    **{18: (26, (*range(7), 9, 7, 12, 14, 13, 8, 10, 11)), 19: (27, (*range(6), 8, 10, 6, 7, 9, 11, 12))},
    13: (32, (*range(7), 9, 7, 12, 14, 13, 8, 10, 11, 15, 17, 16)),
}
_SECTION = re.compile(rb"\$(\w+)[ \t]*\r?\n")
_LINE = re.compile(rb"\s*([^\n]*)\n")


@dataclass(frozen=True, eq=False)
class _Elements:
    """Those of one type: a tag for each, and the tags of their nodes in Gmsh's order."""

    kind: int
    tags: Array
    nodes: Array


@dataclass(frozen=True, eq=False)
class _View:
    """One step of an array, or one partition's share of it. Its `body` is still unread."""

    section: str
    time: float
    width: int
    count: int
    body: bytes


class GmshReader(DataSetReader):
    """Reads a mesh, and the views that are saved with it."""

    suffixes = (".msh",)

    def series(self) -> list[DataSetSeries]:
        with open_printed(self.path) as file:
            content = file.read()
        if not (form := re.search(rb"\$MeshFormat\s+([\d.]+)\s+([01])\s+\d+[ \t]*\r?\n(.)", content[:4096], re.DOTALL)):
            is_fluent = content.lstrip().startswith(b"(")
            raise Malformed("it is Fluent's mesh, not Gmsh's" if is_fluent else "it doesn't begin with $MeshFormat")
        is_old, order = form[1].startswith(b"2"), "" if form[2] == b"0" else "<" if form[3] == b"\x01" else ">"
        if not is_old and form[1] != b"4.1":
            raise Malformed(f"it is of version {form[1].decode()}. Save it again in version 4.1 or 2.2")
        bodies, views = {}, defaultdict[str, dict[int, list[_View]]](lambda: defaultdict(list))
        for section, body in _sections(content):
            bodies[section] = body
            if section in ("NodeData", "ElementData", "ElementNodeData"):
                name, step, view = _view(section, body)
                views[name][step].append(view)
        if not {"Nodes", "Elements"} <= bodies.keys():
            raise Malformed("it has no nodes and elements. Save the mesh with the view, if it isn't cut off")
        mesh = _GmshMesh(
            *(_old_nodes if is_old else _nodes)(bodies["Nodes"], order),
            list((_old_elements if is_old else _elements)(bodies["Elements"], order)),
            order,
        )
        found = []
        for name, by_step in views.items():
            steps = [by_step[step] for step in sorted(by_step)]
            times, blocks = np.array([parts[0].time for parts in steps]), partial(mesh.with_view, name, steps)
            found.append(
                DataSetSeries.at(blocks, times) if (np.diff(times) > 0).all() else DataSetSeries(blocks, len(steps))
            )
        return found or [DataSetSeries(lambda _: [mesh.bare()])]


@dataclass(frozen=True, eq=False)
class _GmshMesh:
    tags: Array
    points: Array
    elements: list[_Elements]
    byte_order: str

    def bare(self) -> Any:
        types = _in_a_row(np.full(len(one.tags), _ELEMENTS[one.kind][0]) for one in self.elements)
        sizes = _in_a_row(np.full(len(one.tags), one.nodes.shape[1]) for one in self.elements)
        corners = _in_a_row(one.nodes.take(_ELEMENTS[one.kind][1], axis=1).ravel() for one in self.elements)
        return unstructured(self.points, types, sizes, _places(self.tags, corners))

    def with_view(self, name: str, steps: Sequence[Sequence[_View]], step: int) -> list[Any]:
        """Values at each element's own nodes are averaged where elements meet."""
        first, of_elements = steps[step][0], _in_a_row(one.tags for one in self.elements)
        owners = of_elements if first.section == "ElementData" else self.tags
        sums, counts = np.zeros((len(owners), first.width)), np.zeros((len(owners), 1))
        for view in steps[step]:
            tags, values = self._rows(view, of_elements)
            places = _places(owners, tags)
            np.add.at(sums, places, values)
            np.add.at(counts, places, 1)
        mesh, means = self.bare(), sums / np.where(counts > 0, counts, np.nan)
        names = [row + column for row in "xyz" for column in "xyz"] if first.width == 9 else []
        add_array(mesh, CELLS if first.section == "ElementData" else POINTS, name, means, names)
        return [mesh]

    def _rows(self, view: _View, of_elements: Array) -> tuple[Array, Array]:
        stream = NumberStream(view.body, self.byte_order)
        if view.section != "ElementNodeData":
            tags, values = stream.records(view.count, [("i4", 1), ("f8", view.width)])
            return tags.ravel(), values
        nodes = dict(zip(of_elements.tolist(), (row for one in self.elements for row in one.nodes), strict=True))
        corners, rows = [], []
        for _ in range(view.count):
            tag, count = stream.integers("i4", 2)
            corners.append(nodes[tag][:count])
            rows.append(stream.records(count, [("f8", view.width)])[0][: len(corners[-1])])
        return np.concatenate(corners), np.concatenate(rows)


def _in_a_row(parts: Iterable[Array]) -> Array:
    return np.concatenate([np.empty(0, np.int64), *parts])


def _places(tags: Array, wanted: Array) -> Array:
    if len(tags) and (np.diff(tags) == 1).all():
        places = wanted - tags[0]
        is_known = places.min(initial=0) >= 0 and places.max(initial=0) < len(tags)
    else:
        order = np.argsort(tags)
        places = order[np.searchsorted(tags, wanted, sorter=order).clip(max=len(tags) - 1)]
        is_known = (tags[places] == wanted).all()
    if not is_known:
        raise Malformed("it refers to nodes or elements that it doesn't have")
    return np.asarray(places)


def _sections(content: bytes) -> Iterator[tuple[str, bytes]]:
    position = 0
    while start := _SECTION.search(content, position):
        if (end := content.find(b"$End" + start[1], start.end())) < 0:
            raise Malformed(f"it is cut off inside ${start[1].decode()}")
        yield start[1].decode(), content[start.end() : end]
        position = end + 1
    if b"$" in content[position:]:
        raise Malformed(CUT_OFF)


def _lines(body: bytes, position: int, count: int) -> tuple[list[str], int]:
    lines = []
    for _ in range(count):
        if not (line := _LINE.match(body, position)):
            raise Malformed(CUT_OFF)
        lines.append(line[1].decode(errors="replace").strip())
        position = line.end()
    return lines, position


def _view(section: str, body: bytes) -> tuple[str, int, _View]:
    """Its name and its step come with it. They are among three lists: of texts, of reals and of integers."""
    lists, position = [], 0
    for _ in range(3):
        (count,), position = _lines(body, position, 1)
        entries, position = _lines(body, position, int(count))
        lists.append(entries)
    step, width, rows = map(int, lists[2][:3])
    view = _View(section, float([*lists[1], "0"][0]), width, rows, body[position:])
    return [*lists[0], ""][0].strip('"') or "values", step, view


def _order_of(kind: int) -> Sequence[int]:
    if kind not in _ELEMENTS:
        raise Malformed(f"it has elements of Gmsh's type {kind}, and only those of first and second order are read")
    return _ELEMENTS[kind][1]


def _old_nodes(body: bytes, order: str) -> tuple[Array, Array]:
    (count,), position = _lines(body, 0, 1)
    tags, points = NumberStream(body[position:], order).records(int(count), [("i4", 1), ("f8", 3)])
    return tags.ravel(), points


def _old_elements(body: bytes, order: str) -> Iterator[_Elements]:
    (total,), position = _lines(body, 0, 1)
    if not order:
        yield from _listed_elements(body[position:], int(total))
        return
    stream, left, by_kind = NumberStream(body[position:], order), int(total), defaultdict[int, list[Array]](list)
    while left > 0:
        kind, count, extra = stream.integers("i4", 3)
        tags, _, nodes = stream.records(max(count, 1), [("i4", 1), ("i4", extra), ("i4", len(_order_of(kind)))])
        by_kind[kind].append(np.hstack([tags, nodes]))
        left -= max(count, 1)
    for kind, rows in zip(by_kind, map(np.concatenate, by_kind.values()), strict=True):
        yield _Elements(kind, rows[:, 0], rows[:, 1:])


def _listed_elements(text: bytes, total: int) -> Iterator[_Elements]:
    """Each line is a tag, a type, some labels and the nodes."""
    words, counts = whole_numbers(text), word_counts(text)
    if len(counts) != total:
        raise Malformed(f"its header promises {total:,} elements, but it holds {len(counts):,}")
    starts = (ends := np.cumsum(counts)) - counts
    kinds = words[starts + 1]
    for kind in sorted(np.unique_values(kinds).tolist()):
        own, count = kinds == kind, len(_order_of(kind))
        yield _Elements(kind, words[starts[own]], sliding_window_view(words, count)[ends[own] - count])


def _nodes(body: bytes, order: str) -> tuple[Array, Array]:
    stream, tags, points = NumberStream(body, order), [np.empty(0, int)], [np.empty((0, 3))]
    for _ in range(stream.integers("i8", 4)[0]):
        (dimension, _, is_parametric), (count,) = stream.integers("i4", 3), stream.integers("i8")
        tags.append(stream.records(count, [("i8", 1)])[0].ravel())
        points.append(stream.records(count, [("f8", 3 + dimension * is_parametric)])[0][:, :3])
    return np.concatenate(tags), np.concatenate(points)


def _elements(body: bytes, order: str) -> Iterator[_Elements]:
    stream = NumberStream(body, order)
    for _ in range(stream.integers("i8", 4)[0]):
        kind, (count,) = stream.integers("i4", 3)[2], stream.integers("i8")
        tags, nodes = stream.records(count, [("i8", 1), ("i8", len(_order_of(kind)))])
        yield _Elements(kind, tags.ravel(), nodes)

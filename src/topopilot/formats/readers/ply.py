"""Stanford's PLY. VTK's reader of it drops every property that isn't a colour or a normal, and those are the data."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from topopilot.formats.reader import CUT_OFF, Malformed
from topopilot.formats.readers.number_stream import NumberStream
from topopilot.formats.readers.vtk_building import add_array, polygons
from topopilot.formats.readers.vtk_data_sets import CELLS, POINTS
from topopilot.formats.readers.vtk_whole import DataSetReader, DataSetSeries
from topopilot.kernels.arrays import Array

_TYPES = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "float": "f4",
    "double": "f8",
}
_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_TEXTURE = ("s", "t", "texture_u", "texture_v")


class _Property(NamedTuple):
    """A list has the type of its length too."""

    name: str
    code: str
    length_code: str = ""


class _Column(NamedTuple):
    """A property's values in a row, and for a list how many each element has."""

    values: Array
    lengths: Array


class PlyReader(DataSetReader):
    """Reads a PLY surface or point cloud, with the properties of its vertices and faces."""

    suffixes = (".ply",)
    repeats_points = True

    def series(self) -> list[DataSetSeries]:
        return [DataSetSeries(lambda _: [self._mesh()])]

    def _mesh(self) -> Any:
        content = self.path.read_bytes()
        if not (
            content.lstrip(b"\xef\xbb\xbf").startswith(b"ply")
            and (end := re.search(rb"end_header[ \t]*(\r\n|\r|\n)", content))
        ):
            raise Malformed("its header is cut off, or is not that of a PLY file")
        order, elements = "", list[tuple[str, int, list[_Property]]]()
        for line in content[: end.start()].decode(errors="replace").splitlines():
            match line.split():
                case ["format", form, _] if form in _BYTE_ORDERS:
                    order = _BYTE_ORDERS[form]
                case ["element", name, count]:
                    elements.append((name, int(count), []))
                case ["property", "list", length, kind, name] if elements:
                    elements[-1][2].append(_Property(name, _code(kind), _code(length)))
                case ["property", kind, name] if elements:
                    elements[-1][2].append(_Property(name, _code(kind)))
        stream = NumberStream(content[end.end() :], order)
        held = {name: _columns(stream, count, own) for name, count, own in elements if count and own}
        stream.check_used_up()
        vertices = {name.lower() if name in "XYZ" else name: own for name, own in held.get("vertex", {}).items()}
        faces = held.get("face", {})
        if not {"x", "y"} <= vertices.keys() or "tristrips" in held:
            raise Malformed(
                "it has no vertices with an x and a y" if "tristrips" not in held else "its faces are strips"
            )
        corners = (
            faces.pop("vertex_indices", None) or faces.pop("vertex_index", None) or _Column(np.empty(0), np.empty(0))
        )
        points = np.column_stack([vertices.pop(name).values for name in "xyz" if name in vertices])
        mesh = polygons(points, corners.lengths, corners.values)
        if {"nx", "ny", "nz"} <= vertices.keys():
            add_array(mesh, POINTS, "Normals", np.column_stack([vertices.pop(f"n{axis}").values for axis in "xyz"]))
        for section, columns in ((POINTS, vertices), (CELLS, faces)):
            for name, column in columns.items():
                if not len(column.lengths) and name not in _TEXTURE:
                    add_array(mesh, section, name, column.values)
        return mesh


def _code(kind: str) -> str:
    return _TYPES.get(kind) or np.dtype(kind).str[1:]


def _columns(stream: NumberStream, count: int, properties: Sequence[_Property]) -> dict[str, _Column]:
    """Elements whose lists are as long as the one before's are read together, which for most files is all of them."""
    if not stream.has(count, [(one.length_code or one.code, 1) for one in properties]):
        raise Malformed(CUT_OFF)
    values, lengths, run = [list[Array]() for _ in properties], [[np.empty(0, int)] for _ in properties], count
    while count:
        start, layout = stream.position, []
        for one in properties:
            length = stream.integers(one.length_code)[0] if one.length_code else 1
            layout += [(one.length_code or "u1", int(bool(one.length_code))), (one.code, length)]
            stream.records(1, layout[-1:])
        stream.position, run = start, min(run, count)
        while not stream.has(run, layout):
            run //= 2
        with np.errstate(invalid="ignore"):
            parts = stream.records(run, layout)
        is_alike = np.logical_and.reduce([(part == part[:1]).all(axis=1) for part in parts[::2]])
        taken = run if is_alike.all() else int(is_alike.argmin())
        stream.position = start + (stream.position - start) // run * taken
        for place in range(len(properties)):
            lengths[place].append(parts[2 * place][:taken].ravel())
            values[place].append(parts[2 * place + 1][:taken].ravel())
        count, run = count - taken, 2 * taken
    return {p.name: _Column(*map(np.concatenate, own)) for p, *own in zip(properties, values, lengths, strict=True)}

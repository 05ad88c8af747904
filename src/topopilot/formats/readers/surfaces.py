"""STL and OBJ. They hold a shape and no values, so its coordinates are offered as arrays."""

import os
import re
from codecs import BOM_UTF8
from typing import Any

import numpy as np

from topopilot.formats.reader import CUT_OFF, Malformed
from topopilot.formats.readers.fortran import numbers, open_printed, whole_numbers, word_counts, word_starts
from topopilot.formats.readers.vtk_building import polygons
from topopilot.formats.readers.vtk_whole import DataSetReader, DataSetSeries, updated
from topopilot.formats.signatures import head_of
from topopilot.formats.values import check_room
from topopilot.kernels.arrays import Array

_STL_HEADER, _STL_TRIANGLE = 84, 50


class StlReader(DataSetReader):
    """Reads an STL surface, as text or binary."""

    suffixes = (".stl",)
    repeats_points = True

    def series(self) -> list[DataSetSeries]:
        head = head_of(self.path)
        if re.match(rb"(?i)\s*solid", head) and b"\0" not in head:
            if b"endsolid" not in self.path.read_bytes()[-1024:].lower():
                raise Malformed(CUT_OFF)
        elif len(head) < _STL_HEADER:
            raise Malformed(CUT_OFF)
        else:
            count = int.from_bytes(head[_STL_HEADER - 4 : _STL_HEADER], "little")
            check_room(_STL_HEADER + count * _STL_TRIANGLE, self.path.stat().st_size)
        return [DataSetSeries(lambda _: [self._surface()])]

    def _surface(self) -> Any:
        from vtkmodules.vtkIOGeometry import vtkSTLReader

        reader = vtkSTLReader()
        reader.SetFileName(os.fsencode(self.path))
        surface = updated(reader)
        for attributes in (surface.GetPointData(), surface.GetCellData()):
            attributes.Initialize()
        return surface


class ObjReader(DataSetReader):
    """Reads the faces of a Wavefront OBJ file. VTK's reader crashes on some, as on faces that name absent textures."""

    suffixes = (".obj",)
    repeats_points = True

    def series(self) -> list[DataSetSeries]:
        return [DataSetSeries(lambda _: [self._surface()])]

    def _surface(self) -> Any:
        with open_printed(self.path) as file:
            text = file.read().removeprefix(BOM_UTF8)
        text = re.sub(rb"\\\r?\n", b" ", text) if b"\\" in text else text
        is_vertex, vertices, faces = _vertices_and_faces(text)
        if not is_vertex.any():
            raise Malformed("it lists no vertices, as a Wavefront OBJ file does")
        if is_vertex.all():
            raise Malformed("it lists no faces, or is cut off before them")
        points, listed = _coordinates(vertices), _vertex_numbers(faces, int((~is_vertex).sum()))
        is_corner = listed != 0
        sizes, corners = np.diff(np.flatnonzero(~is_corner), append=len(listed)) - 1, listed[is_corner]
        if len(points) != 3 * is_vertex.sum() or len(sizes) != (~is_vertex).sum() or sizes[-1] < 3:
            raise Malformed("it is cut off, or one of its vertices or faces lacks a number")
        if corners.min() < 0:  # It counts back from the last vertex so far.
            corners += (corners < 0) * np.repeat(np.cumsum(is_vertex)[~is_vertex] + 1, sizes)
        return polygons(points.reshape(-1, 3), sizes, corners - 1)


def _vertices_and_faces(text: bytes) -> tuple[Array, bytes, bytes]:
    """Whether each line of either sort is a vertex, and the lines of each sort without their comments."""
    characters = np.frombuffer(text, np.uint8)
    starts = np.append(0, np.flatnonzero(characters == ord("\n")) + 1)
    bounds, starts = np.append(starts, len(text)), starts[starts < len(text) - 1]
    letters = characters[starts]
    if np.isin(letters, list(b" \t")).any():
        return _vertices_and_faces(re.sub(rb"\n[ \t]+", b"\n", b"\n" + text))
    letters[~np.isin(characters[starts + 1], list(b" \t"))] = 0

    def lines_of(letter: str) -> bytes:
        runs = bounds[np.flatnonzero(np.diff(letters == ord(letter), prepend=False, append=False))].tolist()
        lines = b"".join([text[start:stop] for start, stop in zip(runs[::2], runs[1::2], strict=True)])
        return re.sub(rb"#[^\n]*", b"", lines) if b"#" in lines else lines

    return letters[np.isin(letters, list(b"vf"))] == ord("v"), lines_of("v"), lines_of("f")


def _coordinates(vertices: bytes) -> Array:
    """Each line's first three numbers. A colour or a weight may follow them."""
    if ((counts := word_counts(vertices)) != 4).any() or vertices.count(b"v") != len(counts):
        return numbers(b"\n".join(re.findall(rb"\nv((?:[ \t]+\S+){3})", b"\n" + vertices)))
    return numbers(vertices.replace(b"v", b" "))


def _vertex_numbers(faces: bytes, count: int) -> Array:
    """Those of the corners, with a 0 before each of the `count` faces. No vertex has that number."""
    if faces.count(b"f") != count:
        raise Malformed("it has text where there should be whole numbers")
    spaced = faces.replace(b"f", b"0").replace(b"/", b" ")
    listed = whole_numbers(spaced)
    if b"/" not in faces:
        return listed
    # After a slash come the numbers of a texture and a normal.
    before = np.frombuffer(faces, np.uint8)[word_starts(np.frombuffer(spaced, np.uint8)) - 1]
    before[0] = 0
    return np.asarray(listed[before != ord("/")])

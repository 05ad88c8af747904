"""STL and OBJ. They hold a shape and no values, so its coordinates are offered as arrays."""

import os
import re
from codecs import BOM_UTF8
from typing import Any

import numpy as np

from topopilot.formats.reader import CUT_OFF, Malformed
from topopilot.formats.readers.fortran import numbers, open_printed, whole_numbers
from topopilot.formats.readers.vtk_building import polygons
from topopilot.formats.readers.vtk_whole import DataSetReader, DataSetSeries, updated
from topopilot.formats.signatures import head_of
from topopilot.formats.values import check_room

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
            text = file.read().removeprefix(BOM_UTF8).replace(b"\\\r\n", b" ").replace(b"\\\n", b" ")
        # A face's corner may name a texture and a normal after its vertex, and a vertex may have a colour.
        text = re.sub(rb"/\S*", b"", re.sub(rb"#[^\n]*", b"", b"\n" + text))
        is_vertex = np.frombuffer(b"".join(re.findall(rb"\n[ \t]*([vf])[ \t]", text)), np.uint8) == ord("v")
        if not is_vertex.any():
            raise Malformed("it lists no vertices, as a Wavefront OBJ file does")
        if is_vertex.all():
            raise Malformed("it lists no faces, or is cut off before them")
        points = numbers(b" ".join(re.findall(rb"\n[ \t]*v((?:[ \t]+\S+){3})", text)))
        # No vertex has the number 0, so that can end each face.
        listed = whole_numbers(b" 0".join([*re.findall(rb"\n[ \t]*f([ \t][^\n]*)", text), b""]))
        sizes, corners = np.diff(np.flatnonzero(listed == 0), prepend=-1) - 1, listed[listed != 0]
        if len(points) != 3 * is_vertex.sum() or len(sizes) != (~is_vertex).sum() or sizes[-1] < 3:
            raise Malformed("it is cut off, or one of its vertices or faces lacks a number")
        # A negative number counts back from the last vertex so far.
        so_far = np.repeat(np.cumsum(is_vertex)[~is_vertex], sizes)
        return polygons(points.reshape(-1, 3), sizes, np.where(corners < 0, so_far + corners, corners - 1))

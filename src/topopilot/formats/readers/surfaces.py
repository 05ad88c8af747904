"""STL and OBJ, through VTK. They hold a shape and no values, so its coordinates are offered as arrays."""

import os
import re
from typing import Any

from topopilot.formats.reader import CUT_OFF, Malformed
from topopilot.formats.readers.vtk_whole import DataSetReader, DataSetSeries, updated
from topopilot.formats.signatures import head_of
from topopilot.formats.values import check_room

_STL_HEADER, _STL_TRIANGLE = 84, 50


class StlReader(DataSetReader):
    """Reads an STL surface, as text or binary."""

    suffixes = (".stl",)
    repeats_points = True

    def series(self) -> list[DataSetSeries]:
        from vtkmodules.vtkIOGeometry import vtkSTLReader

        head = head_of(self.path)
        if re.match(rb"(?i)\s*solid", head) and b"\0" not in head:
            if b"endsolid" not in self.path.read_bytes()[-1024:].lower():
                raise Malformed(CUT_OFF)
        elif len(head) < _STL_HEADER:
            raise Malformed(CUT_OFF)
        else:
            count = int.from_bytes(head[_STL_HEADER - 4 : _STL_HEADER], "little")
            check_room(_STL_HEADER + count * _STL_TRIANGLE, self.path.stat().st_size)
        return [DataSetSeries(lambda _: [_shape(vtkSTLReader(), self.path)])]


class ObjReader(DataSetReader):
    """Reads the faces of a Wavefront OBJ file."""

    suffixes = (".obj",)
    repeats_points = True

    def series(self) -> list[DataSetSeries]:
        from vtkmodules.vtkIOGeometry import vtkOBJReader

        text = self.path.read_bytes()
        if not re.search(rb"(?m)^\s*v\s", text):
            raise Malformed("it lists no vertices, as a Wavefront OBJ file does")
        if not re.search(rb"(?m)^\s*f\s", text):
            raise Malformed("it lists no faces, or is cut off before them")
        return [DataSetSeries(lambda _: [_shape(vtkOBJReader(), self.path)])]


def _shape(reader: Any, path: os.PathLike[str]) -> Any:
    reader.SetFileName(os.fsencode(path))
    surface = updated(reader)
    for attributes in (surface.GetPointData(), surface.GetCellData()):
        attributes.Initialize()
    return surface

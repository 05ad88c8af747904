"""VTK's legacy format, which has no outline apart from its data."""

import os
import re
from collections.abc import Sequence
from math import prod
from typing import Any

from topopilot.formats.reader import Malformed
from topopilot.formats.readers.vtk_arrays import Glance, VtkOutline, VtkReader, mesh_glance, outline_of, stored_in
from topopilot.formats.readers.vtk_data_sets import field_data_of
from topopilot.formats.readers.vtk_xml import word_count
from topopilot.formats.vtk_errors import collected_errors

# The lines whose numbers VTK allocates by, the last being that of an array in a FIELD.
_PROMISES = re.compile(
    rb"\n[ \t]*(?:(?:POINTS|POINT_DATA|CELL_DATA|CELL_TYPES|[XYZ]_COORDINATES) +(\d+)"
    rb"|(?:CELLS|POLYGONS|LINES|VERTICES|TRIANGLE_STRIPS) +\d+ +(\d+)"
    rb"|DIMENSIONS +(\d+) +(\d+) +(\d+)"
    rb"|[!-~]{1,256} (\d+) (\d+) (?:float|double|int|long|short|char|unsigned_|vtk))",
    re.IGNORECASE,
)
_NUMBERS = re.compile(rb"(?:[-+0-9.\s]++|e(?=[-+0-9])|nan|inf(?:inity)?)*+", re.IGNORECASE)
_MESH = re.compile(rb"\n\s*DATASET\s+(?:UNSTRUCTURED_GRID|POLYDATA)", re.IGNORECASE)
_WIDTHS = {b"vectors": 3, b"normals": 3, b"tensors": 9, b"tensors6": 6}


class LegacyVtkReader(VtkReader):
    """Reads .vtk files."""

    suffixes = (".vtk",)

    def glance(self) -> Glance | None:
        with self.path.open("rb") as file:
            if not _MESH.search(file.read(1024)):
                return None
        self._check_promises()
        mesh = self.data_set("", [])
        return mesh_glance(stored_in(mesh), field_data_of(mesh), mesh.GetNumberOfPoints(), mesh.GetNumberOfCells())

    def outline(self) -> VtkOutline:
        self._check_promises()
        return outline_of(self.data_set("", []), self.answers.triangulate)

    def _check_promises(self) -> None:
        with self.path.open("rb") as file:
            if not file.readline(100).lower().startswith(b"# vtk datafile"):
                raise Malformed("it doesn't begin as a legacy VTK file does")
            title = file.tell()
        content = self.path.read_bytes()
        start = content.find(b"\n", title)
        counts = [prod(int(n) for n in found.groups() if n) for found in _PROMISES.finditer(content, start)]
        if (most := max(counts, default=0)) > 8 * len(content):
            raise Malformed(f"its header promises {most:,} values, but it has {len(content):,} bytes")
        if content[start : start + 100].split()[:1] in ([b"ASCII"], [b"ascii"]):
            _check_text(content, start)

    def data_set(self, section: str, names: Sequence[str]) -> Any:
        from vtkmodules.vtkIOLegacy import vtkDataSetReader

        reader = vtkDataSetReader()
        reader.SetFileName(os.fsencode(self.path))
        for kind in ("Scalars", "Vectors", "Normals", "Tensors", "ColorScalars", "TCoords", "Fields"):
            getattr(reader, f"ReadAll{kind}On")()
        with collected_errors(warnings=True) as errors:
            reader.Update()
        if errors or reader.GetOutput() is None:
            said = f" (VTK says: {errors[0].strip().rstrip('.!')[:160]})" if errors else ""
            raise Malformed(f"it is cut off or damaged{said}")
        return reader.GetOutput()


def _check_text(content: bytes, position: int) -> None:
    """VTK fills an array of text that ends too soon with zeros, and says nothing."""
    rows = wanted = 0
    for line in re.compile(rb"\n[ \t]*+(?![-+0-9.\s]|(?:nan|inf|infinity)\b)(.*)", re.I).finditer(content, position):
        match line[1].lower().split():
            case [b"point_data" | b"cell_data", count]:
                rows, wanted = int(count), 0
            case [b"scalars", _, kind, *widths] if not kind.isdigit():
                wanted = rows * int(widths[0] if widths else 1)
                if content[line.end() : line.end() + 100].lstrip().lower().startswith(b"lookup_table"):
                    continue
            case [b"lookup_table", _]:
                pass
            case [b"points", count, _]:
                wanted = 3 * int(count)
            case [b"x_coordinates" | b"y_coordinates" | b"z_coordinates", count, _] | [b"cell_types", count]:
                wanted = int(count)
            case [b"color_scalars", _, width]:
                wanted = rows * int(width)
            case [keyword, _, _] if keyword in _WIDTHS:
                wanted = rows * _WIDTHS[keyword]
            case [_, width, count, kind] if width.isdigit() and count.isdigit() and kind[:1].isalpha():
                wanted = 0 if kind.endswith((b"string", b"variant")) else int(width) * int(count)
            case _:
                wanted = 0
        run = _NUMBERS.match(content, line.end())
        if wanted and run and (found := word_count(run[0])) < wanted:
            said = line[1].decode(errors="replace").strip()[:60]
            raise Malformed(f"it is cut off or damaged: {said!r} promises {wanted:,} values, but has {found:,}")

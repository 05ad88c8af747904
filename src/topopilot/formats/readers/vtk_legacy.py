"""VTK's legacy format, which has no outline apart from its data."""

import mmap
import os
import re
from collections.abc import Sequence
from math import prod
from typing import Any

from topopilot.formats.reader import Malformed
from topopilot.formats.readers.vtk_arrays import Outline, VtkReader, outline_of
from topopilot.formats.vtk_errors import collected_errors

# The lines whose numbers VTK allocates by, the last being that of an array in a FIELD.
_PROMISES = re.compile(
    rb"\n[ \t]*(?:(?:POINTS|POINT_DATA|CELL_DATA|CELL_TYPES|[XYZ]_COORDINATES) +(\d+)"
    rb"|(?:CELLS|POLYGONS|LINES|VERTICES|TRIANGLE_STRIPS) +\d+ +(\d+)"
    rb"|DIMENSIONS +(\d+) +(\d+) +(\d+)"
    rb"|[!-~]{1,256} (\d+) (\d+) (?:float|double|int|long|short|char|unsigned_|vtk))",
    re.IGNORECASE,
)


class LegacyVtkReader(VtkReader):
    suffixes = (".vtk",)

    def outline(self) -> Outline:
        self._check_promises()
        return outline_of(self.data_set("", []))

    def _check_promises(self) -> None:
        with self.path.open("rb") as file:
            if not file.readline(100).lower().startswith(b"# vtk datafile"):
                raise Malformed("it doesn't begin as a legacy VTK file does")
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                start = content.find(b"\n", file.tell())
                counts = [prod(int(n) for n in found.groups() if n) for found in _PROMISES.finditer(content, start)]
                if (most := max(counts, default=0)) > 8 * len(content):
                    raise Malformed(f"its header promises {most:,} values, but it has {len(content):,} bytes")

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

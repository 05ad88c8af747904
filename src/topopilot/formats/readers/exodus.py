"""Exodus II, through the NetCDF library. VTK's reader of it aborts the process on some real files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from topopilot.formats.reader import Malformed
from topopilot.formats.readers.netcdf import contents, dataset
from topopilot.formats.readers.vtk_building import add_array, unstructured
from topopilot.formats.readers.vtk_data_sets import CELLS, POINTS
from topopilot.formats.readers.vtk_domains import POLYGON
from topopilot.formats.readers.vtk_whole import DataSetReader, DataSetSeries
from topopilot.formats.signatures import is_text
from topopilot.formats.values import check_memory
from topopilot.formats.variable import Variable
from topopilot.kernels.arrays import Array

_OF_HEXAHEDRON_20 = (*range(12), *range(16, 20), *range(12, 16))
# For the first letters of an element's type and its number of nodes: VTK's type, and which node each of VTK's is.
_ELEMENTS: dict[str, dict[int, tuple[int, Sequence[int]]]] = {
    "tri": {3: (5, range(3)), 6: (22, range(6)), 7: (34, range(7))},
    "qua": {4: (9, range(4)), 8: (23, range(8)), 9: (28, range(9))},
    "tet": {4: (10, range(4)), 10: (24, range(10))},
    "pyr": {5: (14, range(5)), 13: (27, range(13))},
    "wed": {6: (13, range(6)), 15: (26, (*range(9), 12, 13, 14, 9, 10, 11))},
    "hex": {8: (12, range(8)), 20: (25, _OF_HEXAHEDRON_20), 27: (29, (*_OF_HEXAHEDRON_20, 23, 24, 25, 26, 21, 22, 20))},
}
_ELEMENTS["she"] = _ELEMENTS["tri"] | _ELEMENTS["qua"]
_GROUPS = (("xx", "yy", "zz", "xy", "yz", "zx"), ("xx", "yy", "zz", "xy", "yz", "xz"), ("x", "y", "z"), ("x", "y"))


class ExodusReader(DataSetReader):
    """Reads the element blocks of an Exodus file as one mesh. Displacements are arrays, and don't move its points."""

    suffixes = (".e", ".ex2", ".exo", ".exii", ".exoii", ".g")

    @cached_property
    def _variables(self) -> dict[str, Variable]:
        return {variable.name: variable for variable in contents(self.path)[0]}

    def series(self) -> list[DataSetSeries]:
        if is_text(self.path):
            raise Malformed("it is text, as a Movie.BYU surface is, and an Exodus file is NetCDF")
        if not (coordinates := self._variables.get("coordx") or self._variables.get("coord")):
            raise Malformed("it is NetCDF, but has none of the coordinates of an Exodus file")
        check_memory([(3, "float64")], coordinates.shape[-1])
        times = self._variables["time_whole"].fetch((slice(None),)) if "time_whole" in self._variables else ()
        return [DataSetSeries.at(self._mesh, times)]

    def _mesh(self, step: int) -> list[Any]:
        with dataset(self.path) as root:
            stored = root.variables
            rows = (
                stored["coord"][:]
                if "coord" in stored
                else [stored[f"coord{a}"][:] for a in "xyz" if f"coord{a}" in stored]
            )
            numbers = [int(found[1]) for name in stored if (found := re.fullmatch(r"connect(\d+)", name))]
            blocks = {number: cells for number in numbers if (cells := _cells(stored, number))}
            mesh = unstructured(
                np.transpose(rows), *(np.concatenate([[], *(one[n] for one in blocks.values())]) for n in range(3))
            )
            if "time_whole" not in stored or not len(stored["time_whole"]):
                return [mesh]
            of_nodes = {
                name: stored["vals_nod_var"][step, place]
                if "vals_nod_var" in stored
                else stored[f"vals_nod_var{place + 1}"][step]
                for place, name in enumerate(_names(stored, "name_nod_var"))
            }
            of_cells = {}
            for place, name in enumerate(_names(stored, "name_elem_var") if blocks else ()):
                own = (
                    (stored.get(f"vals_elem_var{place + 1}eb{number}"), len(cells[0]))
                    for number, cells in blocks.items()
                )
                of_cells[name] = np.concatenate(
                    [np.full(count, np.nan) if one is None else one[step] for one, count in own]
                )
        for section, arrays in ((POINTS, of_nodes), (CELLS, of_cells)):
            for name, values, components in (*((name, one, ()) for name, one in arrays.items()), *_grouped(arrays)):
                add_array(mesh, section, name, values, components)
        return [mesh]


def _cells(stored: Mapping[str, Any], number: int) -> tuple[Array, Array, Array] | None:
    """The types, sizes and corners of a block's elements, or None for beams and particles."""
    table = stored[f"connect{number}"]
    kind, corners = getattr(table, "elem_type", "").lower(), np.asarray(table[:], np.int64) - 1
    if kind.startswith("nsided"):
        sizes = stored[f"ebepecnt{number}"][:]
        return np.full(len(sizes), POLYGON), sizes, corners
    if kind[:3] not in _ELEMENTS or corners.shape[1] < min(known := _ELEMENTS[kind[:3]]):
        return None
    # Nodes that VTK's cells have no place for, as in a TETRA15, are left out.
    code, order = known[max(count for count in known if count <= corners.shape[1])]
    return np.full(len(corners), code), np.full(len(corners), len(order)), corners[:, order].ravel()


def _names(stored: Mapping[str, Any], key: str) -> list[str]:
    rows = stored[key][:] if key in stored else ()
    return [
        row.tobytes().partition(b"\0")[0].decode(errors="replace").strip() or f"{key}{n + 1}"
        for n, row in enumerate(rows)
    ]


def _grouped(arrays: Mapping[str, Array]) -> Iterator[tuple[str, Array, Sequence[str]]]:
    """Vectors and tensors, which the format keeps a component at a time, as in VEL_X."""
    by_lower, taken = {name.lower(): name for name in arrays}, set[str]()
    for endings in _GROUPS:
        for name in (name for name in arrays if name.lower().endswith(endings[0])):
            stem = name[: -len(endings[0])]
            parts = [by_lower.get(stem.lower() + ending, "") for ending in endings]
            is_tensors_row = (
                len(endings[0]) == 1 and stem.lower().endswith(("x", "y", "z")) and stem[-2:-1] in ("", "_")
            )
            if all(parts) and stem.rstrip("_") not in ("", *arrays) and not taken & {*parts} and not is_tensors_row:
                taken.update(parts)
                yield stem.rstrip("_"), np.column_stack([arrays[part] for part in parts]), endings

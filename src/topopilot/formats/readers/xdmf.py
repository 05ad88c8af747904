"""XDMF 2 and 3. VTK's wheel reads only version 2, and crashes on a file that is damaged."""

from contextlib import suppress
from functools import cached_property, partial
from math import prod
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from topopilot.formats.reader import Malformed
from topopilot.formats.readers.vtk_building import add_array, to_vtk, unstructured, vtk_points
from topopilot.formats.readers.vtk_data_sets import CELLS, POINTS, corner_lists
from topopilot.formats.readers.vtk_whole import DataSetReader, DataSetSeries
from topopilot.formats.readers.xdmf_items import XdmfDocument, attribute, dimensions
from topopilot.formats.values import check_memory
from topopilot.kernels.arrays import Array

# For each kind of cell: its code in a mixed topology, VTK's type, and its number of nodes where that is fixed.
_CELLS = {
    **{"polyvertex": (1, 2, 0), "polyline": (2, 4, 0), "polygon": (3, 7, 0), "triangle": (4, 5, 3)},
    **{"quadrilateral": (5, 9, 4), "tetrahedron": (6, 10, 4), "pyramid": (7, 14, 5), "wedge": (8, 13, 6)},
    **{"hexahedron": (9, 12, 8), "edge_3": (34, 21, 3), "quadrilateral_9": (35, 28, 9), "triangle_6": (36, 22, 6)},
    **{"quadrilateral_8": (37, 23, 8), "tetrahedron_10": (38, 24, 10), "pyramid_13": (39, 27, 13)},
    **{
        "wedge_15": (40, 26, 15),
        "wedge_18": (41, 32, 18),
        "hexahedron_20": (48, 25, 20),
        "hexahedron_27": (50, 29, 27),
    },
}
_SHORT_NAMES = {"tri": "triangle", "quad": "quadrilateral", "tet": "tetrahedron", "hex": "hexahedron"}
_COMPONENTS = {"tensor6": "xx xy xz yy yz zz", "tensor": "xx xy xz yx yy yz zx zy zz"}


class XdmfReader(DataSetReader):
    """Reads the grids and meshes of an XDMF file, with their data in it, in HDF5 or in raw files."""

    suffixes = (".xdmf", ".xmf", ".xdmf2", ".xmf2", ".xdmf3", ".xmf3")

    @cached_property
    def _document(self) -> XdmfDocument:
        return XdmfDocument(self.path, self.folder)

    def companions(self, array: str | None = None) -> list[Path]:
        return self._document.files

    def series(self) -> list[DataSetSeries]:
        grids = self._document.root.findall("Domain/Grid")
        timed = [grid for grid in grids if attribute(grid, "CollectionType") == "temporal"]
        still = [grid for grid in grids if grid not in timed]
        found = [
            self._in_time(grid.findall("Grid"), self._times(grid)) for grid in timed if grid.find("Grid") is not None
        ]
        # Grids side by side are steps if their times differ, and else the blocks of one data set.
        if len({time for grid in still for time in self._times(grid)}) == len(still) > 1:
            found.append(self._in_time(still, []))
        elif still:
            found.append(
                DataSetSeries.at(
                    lambda _: [one for grid in still for one in self._blocks(grid)], self._times(still[0])[:1]
                )
            )
        if not found:
            raise Malformed("it has no Grid in its Domain")
        return found

    def _in_time(self, grids: list[Element], listed: list[float]) -> DataSetSeries:
        own = [time for grid in grids for time in self._times(grid)[:1]]
        times, blocks = own if len(own) == len(grids) else listed[: len(grids)], partial(self._step_blocks, grids)
        return DataSetSeries.at(blocks, times) if len(times) == len(grids) else DataSetSeries(blocks, len(grids))

    def _step_blocks(self, grids: list[Element], step: int) -> list[Any]:
        return self._blocks(grids[step])

    def _times(self, grid: Element) -> list[float]:
        if (time := grid.find("Time")) is None:
            inner = grid.find("Grid")
            return [] if inner is None or attribute(grid, "CollectionType") == "temporal" else self._times(inner)
        if (item := time.find("DataItem")) is None:
            return [float(value) for value in attribute(time, "Value").split()]
        listed = self._document.values(item).ravel().tolist()
        is_range = attribute(time, "TimeType", "Type") == "hyperslab"
        return [listed[0] + listed[1] * step for step in range(len(grid.findall("Grid")))] if is_range else list(listed)

    def _blocks(self, grid: Element) -> list[Any]:
        topology, geometry = grid.find("Topology"), grid.find("Geometry")
        if topology is None or geometry is None or grid.find("Grid") is not None:
            return [block for inner in grid.findall("Grid") for block in self._blocks(inner)]
        parts = [self._document.values(item) for item in geometry.findall("DataItem")]
        kind, layout = attribute(topology, "TopologyType", "Type"), attribute(geometry, "GeometryType", "Type") or "xyz"
        if not parts:
            raise Malformed("its Geometry has no data")
        if kind.endswith("mesh"):
            block = _structured(dimensions(topology)[::-1], layout, parts)
        else:
            block = unstructured(_coordinates(layout, parts), *self._cells(topology, kind))
        for element in grid.findall("Attribute"):
            # An array that is worked out by a formula is left out, and the others can be used.
            with suppress(NotImplementedError):
                self._add(block, element)
        return [block]

    def _cells(self, topology: Element, kind: str) -> tuple[Array, Array, Array]:
        item = topology.find("DataItem")
        if kind == "polyvertex" or item is None:
            return np.empty(0), np.empty(0), np.empty(0)
        listed = self._document.values(item).astype(np.int64)
        base = int(attribute(topology, "BaseOffset") or 0)
        if kind == "mixed":
            types, sizes, corners = _mixed(listed.ravel().tolist())
            return types, sizes, corners - base
        head, _, tail = kind.partition("_")
        if not (known := _CELLS.get(_SHORT_NAMES.get(head, head) + f"_{tail}" * bool(tail))):
            raise Malformed(f"its cells are of the type {kind!r}, which isn't read")
        size = known[2] or int(attribute(topology, "NodesPerElement") or listed.shape[-1])
        return np.full(listed.size // size, known[1]), np.full(listed.size // size, size), listed - base

    def _add(self, block: Any, element: Element) -> None:
        name, centre = element.get("Name", "values"), attribute(element, "Center") or "node"
        parts = [self._document.values(item) for item in element.findall("DataItem")[:2]]
        if attribute(element, "ElementFamily") == "cg" and attribute(element, "ElementDegree") == "1":
            parts, centre = [_at_nodes(block, *parts)], "node"
        if centre not in ("node", "cell") or not parts:
            return
        rows = block.GetNumberOfPoints() if centre == "node" else block.GetNumberOfCells()
        if not rows or parts[0].size % rows:
            raise Malformed(f"its array {name!r} has {parts[0].size:,} values for {rows:,} places")
        values = parts[0].reshape(rows, -1)
        names = _COMPONENTS.get(attribute(element, "AttributeType", "Type"), "").split()
        add_array(
            block, POINTS if centre == "node" else CELLS, name, values, names if len(names) == values.shape[1] else ()
        )


def _at_nodes(mesh: Any, unknowns: Array, vector: Array) -> Array:
    """FEniCS's checkpoint of a linear function lists the unknowns of each cell, a component at a time."""
    corners = corner_lists(mesh)[0].reshape(mesh.GetNumberOfCells(), -1)
    by_cell = vector.ravel()[unknowns.ravel()].reshape(len(corners), -1, corners.shape[1])
    values = np.full((mesh.GetNumberOfPoints(), by_cell.shape[1]), np.nan)
    values[corners] = by_cell.transpose(0, 2, 1)
    return values


def _coordinates(layout: str, parts: list[Array]) -> Array:
    return np.column_stack([part.ravel() for part in parts]) if "_" in layout else parts[0].reshape(-1, len(layout))


def _structured(shape: tuple[int, ...], layout: str, parts: list[Array]) -> Any:
    from vtkmodules.vtkCommonDataModel import vtkImageData, vtkRectilinearGrid, vtkStructuredGrid

    check_memory([(1, "float64")], prod(shape))
    if layout.startswith("origin"):
        grid = vtkImageData()
        # Both are listed as the dimensions are, with x last.
        grid.SetOrigin([*parts[0].ravel()[::-1].tolist(), 0][:3])
        grid.SetSpacing([*parts[1].ravel()[::-1].tolist(), 1][:3])
    elif layout.startswith("v"):
        grid = vtkRectilinearGrid()
        for axis, ticks in zip("XYZ", [*parts, np.zeros(1)], strict=False):
            getattr(grid, f"Set{axis}Coordinates")(to_vtk(ticks.ravel()))
    else:
        grid = vtkStructuredGrid()
        grid.SetPoints(vtk_points(points := _coordinates(layout, parts)))
        if len(points) != prod(shape):
            raise Malformed(f"its Geometry has {len(points):,} points, and its Topology {prod(shape):,}")
    grid.SetDimensions(*(*shape, 1, 1)[:3])
    return grid


def _mixed(listed: list[int]) -> tuple[Array, Array, Array]:
    """Each cell is its code, its number of nodes if that isn't fixed, and its nodes."""
    by_code = {code: (kind, size) for code, kind, size in _CELLS.values()}
    types, sizes, corners, position = [], [], list[int](), 0
    while position < len(listed):
        if listed[position] not in by_code:
            raise Malformed(f"its mixed cells include the type {listed[position]}, which isn't read")
        kind, size = by_code[listed[position]]
        start, size = (position + 1, size) if size else (position + 2, max(listed[position + 1], 0))
        types.append(kind)
        sizes.append(size)
        corners += listed[start : (position := start + size)]
    return np.array(types), np.array(sizes), np.array(corners)

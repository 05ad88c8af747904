"""VTK data sets from NumPy's arrays, and one from several."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import permutations
from typing import Any

import numpy as np

from topopilot.formats.reader import Malformed
from topopilot.formats.readers.vtk_data_sets import CELLS, POINTS, attributes_of, is_structured, to_numpy
from topopilot.formats.readers.vtk_domains import POLY_VERTEX, POLYGON, TRIANGLE, check_cells
from topopilot.formats.readers.vtk_ghosts import DUPLICATE, GHOST_NAMES, flagged
from topopilot.kernels.arrays import Array

_CELLS_TRIED = 8


def to_vtk(values: Array) -> Any:
    """A copy of (n,) or (n, k) numbers as a VTK array."""
    from vtkmodules.util.numpy_support import numpy_to_vtk

    dtype = np.uint8 if values.dtype.kind == "b" else values.dtype.newbyteorder("=")
    return numpy_to_vtk(np.ascontiguousarray(values, dtype), deep=True)


def vtk_points(coordinates: Array) -> Any:
    """From (n, 2) or (n, 3) coordinates."""
    from vtkmodules.vtkCommonCore import vtkPoints

    points = vtkPoints()
    points.SetData(to_vtk(np.pad(coordinates.astype(np.float64), [(0, 0), (0, 3 - coordinates.shape[1])])))
    return points


def unstructured(coordinates: Array, types: Array, sizes: Array, corners: Array) -> Any:
    """A mesh with one of VTK's `types` and a number of corners for each cell, and all of their `corners` in a row."""
    from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkUnstructuredGrid

    mesh, cells = vtkUnstructuredGrid(), vtkCellArray()
    mesh.SetPoints(vtk_points(coordinates))
    if sizes.sum() != corners.size:
        raise Malformed("its list of cells is cut off or damaged")
    if len(sizes):
        offsets = np.cumulative_sum(sizes.astype(np.int64, copy=False), include_initial=True)
        cells.SetData(to_vtk(offsets), to_vtk(corners.astype(np.int64, copy=False).ravel()))
        mesh.SetCells(to_vtk(types.astype(np.uint8)), cells)
    return mesh


def polygons(coordinates: Array, sizes: Array, corners: Array) -> Any:
    """A surface, as `unstructured` makes it. A face of under three corners is only its points."""
    return unstructured(
        coordinates, np.select([sizes == 3, sizes > 3], [TRIANGLE, POLYGON], POLY_VERTEX), sizes, corners
    )


def add_array(data_set: Any, section: str, name: str, values: Array, components: Sequence[str] = ()) -> None:
    """Give the points or the cells an array, whose components may have names."""
    array = to_vtk(values)
    array.SetName(name)
    for place, component in enumerate(components):
        array.SetComponentName(place, component)
    attributes_of(data_set, section).AddArray(array)


def leaves(data: Any) -> list[Any]:
    """The data sets that a composite one is made of, or else the one itself."""
    if data.IsA("vtkDataSet"):
        return [data]
    if not data.IsA("vtkCompositeDataSet"):
        raise Malformed(f"it holds a {data.GetClassName()}, which is neither a grid nor a mesh")
    found, walk = [], data.NewIterator()
    walk.InitTraversal()
    while not walk.IsDoneWithTraversal():
        found += leaves(walk.GetCurrentDataObject())
        walk.GoToNextItem()
    return found


def foremost(blocks: Sequence[Any]) -> list[Any]:
    """The blocks of the highest dimension. The others are their boundaries, or probes."""
    filled = [block for block in blocks if block.GetNumberOfPoints()]
    for block in filled:
        if not is_structured(block):
            check_cells(block)
    dimensions = [block.GetMaxSpatialDimension() if block.GetNumberOfCells() else 0 for block in filled]
    if not filled:
        raise Malformed("it holds no points")
    return [block for block, own in zip(filled, dimensions, strict=True) if own == max(dimensions)]


def overlap(blocks: Sequence[Any]) -> bool:
    """Whether a few cells of any block lie within another block's, as the levels of an adaptive grid do."""
    boxes, locator_of = (
        [np.reshape(block.GetBounds(), (3, 2)).T for block in blocks],
        cache(lambda place: _locator(blocks[place])),
    )
    tried = [list(_some_cells(block)) for block in blocks]
    return any(
        _is_within(locator_of(other), corners)
        for one, other in permutations(range(len(blocks)), 2)
        for corners in tried[one]
        if (boxes[other][0] <= (centre := corners.mean(axis=0))).all() and (centre <= boxes[other][1]).all()
    )


def _some_cells(block: Any) -> Iterator[Array]:
    ghosts = flagged(block, CELLS, DUPLICATE)
    own = np.arange(block.GetNumberOfCells()) if ghosts is None else np.flatnonzero(~ghosts)
    for cell in own[:: len(own) // _CELLS_TRIED + 1]:
        yield to_numpy(block.GetCell(int(cell)).GetPoints().GetData()).astype(np.float64)


def _locator(block: Any) -> Any:
    from vtkmodules.vtkCommonDataModel import vtkStaticCellLocator

    locator = vtkStaticCellLocator()
    locator.SetDataSet(block)
    locator.BuildLocator()
    return locator


def _is_within(locator: Any, corners: Array) -> bool:
    """Whether the centre of these corners is in a cell that is no ghost."""
    from vtkmodules.vtkCommonCore import reference

    cell, square, ghosts = reference(0), reference(0.0), flagged(locator.GetDataSet(), CELLS, DUPLICATE)
    locator.FindClosestPoint(corners.mean(axis=0), [0.0] * 3, cell, reference(0), square)
    return bool(
        square.get() <= 1e-12 * np.ptp(corners, axis=0).max() ** 2 and (ghosts is None or not ghosts[cell.get()])
    )


def appended(blocks: Sequence[Any]) -> Any:
    """One mesh of them all. An array is missing in the blocks that lack it."""
    from vtkmodules.vtkFiltersCore import vtkAppendFilter

    if len(blocks) == 1:
        return blocks[0]
    for section in (POINTS, CELLS):
        _make_alike(blocks, section)
    joiner = vtkAppendFilter()
    for block in blocks:
        joiner.AddInputData(block)
    joiner.Update()
    return joiner.GetOutput()


def _make_alike(blocks: Sequence[Any], section: str) -> None:
    """VTK keeps only the arrays that every block has, in one type."""
    held = [attributes_of(block, section) for block in blocks]
    arrays = (own.GetArray(place) for own in held for place in range(own.GetNumberOfArrays()))
    for name, model in {array.GetName(): array for array in arrays if array and array.GetName()}.items():
        if len({own.GetArray(name) and own.GetArray(name).GetDataType() for own in held}) == 1:
            continue
        for block, own in zip(blocks, held, strict=True):
            rows = block.GetNumberOfPoints() if section == POINTS else block.GetNumberOfCells()
            blank = np.full((rows, model.GetNumberOfComponents()), 0 if name in GHOST_NAMES else np.nan)
            values = to_numpy(own.GetArray(name)) if own.GetArray(name) else blank
            add_array(block, section, name, values.astype(np.uint8 if name in GHOST_NAMES else np.float64))

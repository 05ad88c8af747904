"""From a VTK data set to a grid or a mesh of simplices."""

from itertools import combinations
from typing import Any

import numpy as np

from topopilot.data.grid import Grid
from topopilot.data.mesh import Mesh
from topopilot.formats.grids import is_monotonic
from topopilot.formats.reader import Malformed
from topopilot.formats.readers.vtk_data_sets import (
    CELLS,
    POINTS,
    cell_lists,
    corner_lists,
    corners_of,
    is_structured,
    to_numpy,
)
from topopilot.formats.readers.vtk_ghosts import DUPLICATE, absent_cells, flagged
from topopilot.formats.repeats import distinct_rows
from topopilot.formats.sampled_domain import SampledDomain
from topopilot.formats.triangulating import scattered
from topopilot.formats.vtk_errors import collected_errors
from topopilot.kernels.arrays import Array

POLY_VERTEX, TRIANGLE, POLYGON, TETRAHEDRON = 2, 5, 7, 10
# The linear cells' types, and their numbers of corners.
_CORNERS = {TRIANGLE: 3, 8: 4, 9: 4, TETRAHEDRON: 4, 11: 8, 12: 8, 13: 6, 14: 5}


def image_grid(extent: Array, origin: Array, spacing: Array, basis: Array, section: str) -> Grid:
    """The grid of one section of a VTK image. Cell data sits at the cells' centres.

    `extent` is (3, 2), with the lowest and the highest index along each axis.
    """
    low, high = extent.T
    spanned = high > low
    if not spacing[spanned].all():
        raise Malformed("its Spacing is 0 along an axis that has several samples")
    if np.linalg.matrix_rank(basis) < 3:
        raise Malformed("the axes of its Direction are not independent")
    in_cells = spanned & (section == CELLS)
    first = origin + ((low + in_cells / 2) * spacing) @ basis
    return Grid.regular(tuple((high - low + 1 - in_cells).tolist()), tuple(spacing), first, basis)


def domains(data_set: Any, sections: set[str], pieces: int = 1, way: str | None = None) -> dict[str, SampledDomain]:
    """The domain of each of these sections of a data set. `way` is the user's answer to `triangulate`."""
    if not data_set.GetNumberOfPoints():
        raise Malformed("it holds no points")
    if is_structured(data_set):
        return {section: SampledDomain(_structured(data_set, section)) for section in sections}
    check_cells(data_set)
    if POINTS in sections and _is_cloud(data_set):
        return {POINTS: scattered(_points(data_set), False, way)}
    return _unstructured(data_set, sections, pieces)


def _is_cloud(data_set: Any) -> bool:
    """Whether it has no cells but vertices."""
    if data_set.IsA("vtkPolyData"):
        return bool(data_set.GetNumberOfCells() == data_set.GetNumberOfVerts())
    return not data_set.GetNumberOfCells() or bool((to_numpy(data_set.GetCellTypes()) <= POLY_VERTEX).all())


def _points(data_set: Any) -> Array:
    points = to_numpy(data_set.GetPoints().GetData()).astype(np.float64)
    if not np.isfinite(points).all():
        raise Malformed("the coordinates of some of its points are not numbers")
    return points


def _structured(data_set: Any, section: str) -> Grid:
    extent = np.reshape(data_set.GetExtent(), (3, 2))
    shape = tuple((np.diff(extent)[:, 0] + 1).tolist())

    def centred(values: Array, axis: int) -> Array:
        if section == POINTS or values.shape[axis] == 1:
            return values
        return np.asarray((np.delete(values, 0, axis) + np.delete(values, -1, axis)) / 2)

    if data_set.IsA("vtkImageData"):
        basis = np.reshape([data_set.GetDirectionMatrix().GetElement(*at) for at in np.ndindex(3, 3)], (3, 3)).T
        return image_grid(extent, np.array(data_set.GetOrigin()), np.array(data_set.GetSpacing()), basis, section)
    if data_set.IsA("vtkRectilinearGrid"):
        ticks = [to_numpy(getattr(data_set, f"Get{axis}Coordinates")()).astype(np.float64) for axis in "XYZ"]
        for along, count in zip(ticks, shape, strict=True):
            if len(along) != count or not is_monotonic(along):
                raise Malformed("its coordinates don't rise or fall steadily along each axis")
        x, y, z = (centred(along, 0) for along in ticks)
        return Grid((x, y, z), np.zeros(3), np.eye(3))
    block = centred(centred(centred(_points(data_set).reshape(*shape[::-1], 3), 0), 1), 2)
    return Grid.curvilinear(block.shape[2::-1], block.reshape(-1, 3))


def _unstructured(data_set: Any, sections: set[str], pieces: int) -> dict[str, SampledDomain]:
    points = _points(data_set)
    uses = np.sum([np.bincount(corners, minlength=len(points)) for corners in corner_lists(data_set)], axis=0)
    absent, ghost_points = absent_cells(data_set), flagged(data_set, POINTS, DUPLICATE)
    # Each piece has its own copy of the points on a seam, and perhaps of the cells beside it.
    # Some finite-element programs give each cell its own.
    in_pieces = pieces > 1 or uses.max() == 1
    copies = None
    if in_pieces and (joined := _joined(data_set, points)):
        data_set, numbers = joined
        points, copies = _points(data_set), np.column_stack([numbers, np.arange(len(numbers))])[uses > 0]
        if ghost_points is not None:
            is_owned = np.bincount(copies[:, 0], ~ghost_points[copies[:, 1]]) > 0
            copies = copies[~(ghost_points[copies[:, 1]] & is_owned[copies[:, 0]])]
    cells, parents = _simplices(data_set)
    is_kept = np.logical_and.reduce([one != other for one, other in combinations(cells.T, 2)])
    if absent is not None:
        is_kept &= ~absent[parents]
    if not is_kept.all():
        cells, parents = cells[is_kept], parents[is_kept]
    if in_pieces and len(kept := distinct_rows(cells, in_any_order=True)[0]) < len(cells):
        cells, parents = cells[kept], parents[kept]
    if not len(cells):
        raise Malformed("all of its cells are collapsed or hidden")
    mesh = Mesh(points, cells)
    found = {POINTS: SampledDomain(mesh, np.bincount(mesh.cells.ravel(), minlength=len(points)) == 0, copies)}
    if CELLS in sections:
        pairs = np.unique(parents[:, None] * len(points) + mesh.cells)
        found[CELLS] = SampledDomain(mesh, sharing=np.column_stack([pairs % len(points), pairs // len(points)]))
    return found


def _joined(data_set: Any, points: Array) -> tuple[Any, Array] | None:
    """The cells alone, with coincident points made one, and each point's new number. None if there are no such points.

    This must come before cells are split, or the two sides of a seam would cut their shared faces differently.
    """
    from vtkmodules.util.numpy_support import numpy_to_vtk

    first, numbers = distinct_rows(points)
    if len(first) == len(points):
        return None
    bare, joined = data_set.NewInstance(), data_set.NewInstance()
    bare.CopyStructure(data_set)
    joined.DeepCopy(bare)
    joined.GetPoints().SetData(numpy_to_vtk(points[first], deep=True))
    corners = corner_lists(joined)
    if joined.IsA("vtkUnstructuredGrid") and (faces := joined.GetPolyhedronFaces()):
        corners.append(to_numpy(faces.GetConnectivityArray()))
    for listed in corners:
        listed[:] = numbers[listed]
    return joined, numbers


def _simplices(data_set: Any) -> tuple[Array, Array]:
    """Those of the highest dimension, and the cell that each is part of.

    VTK splits solid cells by the order of their points' ids, so that neighbours cut a shared face alike.
    """
    from vtkmodules.util.numpy_support import numpy_to_vtk
    from vtkmodules.vtkFiltersGeneral import vtkDataSetTriangleFilter

    if (whole := _as_simplices(data_set)) is not None:
        return whole, np.arange(len(whole))
    bare = data_set.NewInstance()
    bare.CopyStructure(data_set)
    numbers = numpy_to_vtk(np.arange(bare.GetNumberOfCells()), deep=True)
    numbers.SetName("parent")
    bare.GetCellData().AddArray(numbers)
    splitter = vtkDataSetTriangleFilter()
    splitter.SetInputData(bare)
    with collected_errors() as errors:
        splitter.Update()
    if errors:
        raise Malformed(f"its cells can't be split into simplices (VTK says: {errors[0].strip().rstrip('.')})")
    split = splitter.GetOutput()
    for count in (4, 3) if split.GetNumberOfCells() else ():
        offsets, corners = (
            to_numpy(split.GetCells().GetOffsetsArray()),
            to_numpy(split.GetCells().GetConnectivityArray()),
        )
        if len(chosen := np.flatnonzero(np.diff(offsets) == count)):
            parents = to_numpy(split.GetCellData().GetArray("parent"))[chosen]
            found = corners[offsets[chosen, None] + np.arange(count)].astype(np.int64), parents.astype(np.int64)
            return found if count == 4 else _with_fans(data_set, *found)
    raise Malformed(
        "it holds only lines or points, with no surface or solid cells. Resample it onto a grid or a mesh first"
    )


def _as_simplices(data_set: Any) -> Array | None:
    """The cells as they stand, if they are all triangles or all tetrahedra."""
    if data_set.IsA("vtkPolyData"):
        cells, count = data_set.GetPolys(), 3
    elif data_set.IsA("vtkUnstructuredGrid") and data_set.IsHomogeneous():
        cells, count = data_set.GetCells(), {TRIANGLE: 3, TETRAHEDRON: 4}.get(data_set.GetCellType(0), 0)
    else:
        return None
    if not count or cells.GetNumberOfCells() != data_set.GetNumberOfCells() or cells.IsHomogeneous() != count:
        return None
    return to_numpy(cells.GetConnectivityArray()).astype(np.int64, copy=False).reshape(-1, count)


def _with_fans(surface: Any, triangles: Array, parents: Array) -> tuple[Array, Array]:
    """VTK silently gives up part of the way through a polygon that is far from flat. Such a one is cut into a fan."""
    owners, corners = corners_of(surface)
    sizes = np.bincount(owners, minlength=surface.GetNumberOfCells())
    unfinished = np.flatnonzero(np.bincount(parents, minlength=len(sizes)) < sizes - 2)
    if not (failed := [cell for cell in unfinished.tolist() if surface.GetCellType(cell) == POLYGON]):
        return triangles, parents
    middles = np.flatnonzero(np.isin(owners, failed)[1:-1] & (owners[:-2] == owners[2:])) + 1
    fans = corners[np.column_stack([owners.searchsorted(owners[middles]), middles, middles + 1])]
    kept = ~np.isin(parents, failed)
    return np.concatenate([triangles[kept], fans]), np.concatenate([parents[kept], owners[middles]])


def _of_types(types: Array) -> list[tuple[int, int]]:
    lowest, highest = types.min(), types.max()
    return [(kind, count) for kind, count in _CORNERS.items() if lowest <= kind <= highest]


def check_cells(data_set: Any) -> None:
    """VTK's filters trust the cells, and crash on bad ones."""
    for cells in cell_lists(data_set):
        corners = to_numpy(cells.GetConnectivityArray())
        if not cells.IsValid() or corners.min(initial=0) < 0 or corners.max(initial=-1) >= data_set.GetNumberOfPoints():
            raise Malformed("its cells refer to points that it doesn't have")
        if not data_set.IsA("vtkPolyData"):
            types, sizes = to_numpy(data_set.GetCellTypes()), np.diff(to_numpy(cells.GetOffsetsArray()))
            if len(types) != len(sizes) or any(((types == kind) & (sizes != n)).any() for kind, n in _of_types(types)):
                raise Malformed("some of its cells have the wrong number of points for their type")

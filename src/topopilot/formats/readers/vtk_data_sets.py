"""The parts of a VTK data set, as NumPy's arrays."""

from typing import Any

import numpy as np

from topopilot.formats.vtk_field_data import KNOWN_NAMES, FieldData
from topopilot.kernels.arrays import Array

POINTS, CELLS = "PointData", "CellData"


def to_numpy(array: Any) -> Array:
    """A NumPy view of a VTK array. An array of bits is copied into bytes."""
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkCommonCore import vtkUnsignedCharArray

    if array.IsA("vtkBitArray"):
        bits, array = array, vtkUnsignedCharArray()
        array.DeepCopy(bits)
    return np.asarray(vtk_to_numpy(array))


def attributes_of(data_set: Any, section: str) -> Any:
    """The point data or the cell data of a data set."""
    return data_set.GetPointData() if section == POINTS else data_set.GetCellData()


def is_structured(data_set: Any) -> bool:
    """Whether it is an image, or a rectilinear or structured grid."""
    return hasattr(data_set, "GetExtent")


def block_shape(data_set: Any, section: str) -> tuple[int, ...]:
    """The (nz, ny, nx) numbers of a structured data set's points or cells."""
    spans = np.diff(np.reshape(data_set.GetExtent(), (3, 2)))[::-1, 0]
    return tuple((spans + 1 if section == POINTS else spans.clip(1)).tolist())


def cell_lists(data_set: Any) -> list[Any]:
    """A mesh's VTK cell arrays, in the order in which its cells are numbered."""
    kinds = ("Verts", "Lines", "Polys", "Strips") if data_set.IsA("vtkPolyData") else ("Cells",)
    return [cells for kind in kinds if (cells := getattr(data_set, f"Get{kind}")()) and cells.GetNumberOfCells()]


def corner_lists(data_set: Any) -> list[Array]:
    """The point ids of all the cells, as one flat array for each of the `cell_lists`."""
    return [to_numpy(cells.GetConnectivityArray()) for cells in cell_lists(data_set)]


def corners_of(data_set: Any) -> tuple[Array, Array]:
    """The cell and the point of every corner in a mesh."""
    sizes = np.concatenate([np.empty(0, int), *(np.diff(to_numpy(c.GetOffsetsArray())) for c in cell_lists(data_set))])
    return np.repeat(np.arange(len(sizes)), sizes), np.concatenate([np.empty(0, int), *corner_lists(data_set)])


def field_data_of(data_set: Any) -> FieldData:
    """Those of a data set's field data arrays whose names TopoPilot knows."""
    found = {}
    for name in sorted(KNOWN_NAMES):
        if (array := data_set.GetFieldData().GetAbstractArray(name)) is None:
            continue
        if array.IsA("vtkDataArray"):
            found[name] = to_numpy(array).flatten()
        elif array.IsA("vtkStringArray"):
            texts = map(array.GetValue, range(array.GetNumberOfValues()))
            found[name] = np.array([t.decode(errors="replace") if isinstance(t, bytes) else t for t in texts], str)
    return found

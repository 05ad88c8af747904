"""Shapes and samples as VTK's data sets, and its XML and legacy files."""

import errno
import html
import mmap
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from topopilot.data.base import Samples, Shape, Table
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.data.times import Times
from topopilot.errors import BadInput
from topopilot.formats.reader import ALONG_COORDINATES
from topopilot.formats.vtk_errors import collected_errors
from topopilot.formats.vtk_field_data import DIRECTIONS, STRAIGHT, field_data
from topopilot.formats.writers.arrays import PROVENANCE, TENSOR_ENTRIES
from topopilot.kernels.arrays import Array

LEGACY_SUFFIX = ".vtk"
Escape = Callable[[str], str]
"""Turns an array's name into what a writer must be given, so that the file has that name."""
_LONGEST_LEGACY_NAME = 255


def data_set_of(form: Shape | Samples, time: Times | None = None) -> Any:
    """It shares no memory with `form`, since VTK would write even to a read-only array."""
    if isinstance(form, Shape):
        shared = _poly_data(form, None, {}, field_data(None, time), escaped=str)
    else:
        shared = _sampled(form, vtk_suffixes(form.grid)[0], {}, time, escaped=str)
    copy = shared.NewInstance()
    copy.DeepCopy(shared)
    return copy


def write_shape(
    shape: Shape,
    path: Path,
    vertices: Array | None,
    units: Mapping[str, str],
    domain: Domain | None,
    times: Times | None,
    provenance: str = "",
) -> None:
    """Rows of cell arrays count the vertex cells, then the segments, then the triangles."""
    from vtkmodules.vtkIOLegacy import vtkPolyDataWriter
    from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

    mesh = _poly_data(shape, vertices, units, field_data(domain, times), _escape_for(path))
    _record(mesh, provenance)
    _write(mesh, vtkPolyDataWriter() if _is_legacy(path) else vtkXMLPolyDataWriter(), path)


def _poly_data(shape: Shape, vertices: Array | None, units: Mapping[str, str], about: Table, escaped: Escape) -> Any:
    from vtkmodules.vtkCommonDataModel import vtkPolyData

    mesh = vtkPolyData()
    mesh.SetPoints(_points(shape.points))
    mesh.SetVerts(_cells(vertex_cells(shape) if vertices is None else vertices, 1))
    mesh.SetLines(_cells(shape.segments, 2))
    mesh.SetPolys(_cells(shape.triangles, 3))
    _attach(shape.point_arrays, mesh.GetPointData(), units, escaped)
    _attach(shape.cell_arrays, mesh.GetCellData(), units, escaped)
    _describe(mesh, about)
    return mesh


def vertex_cells(shape: Shape) -> Array:
    return np.arange(len(shape.points) if shape.segments is None and shape.triangles is None else 0)


def write_samples(
    samples: Samples,
    path: Path,
    units: Mapping[str, str] | None = None,
    time: Times | None = None,
    provenance: str = "",
) -> None:
    from vtkmodules.vtkIOLegacy import vtkDataSetWriter

    data_set = _sampled(samples, path.suffix.lower(), units or {}, time, _escape_for(path))
    _record(data_set, provenance)
    _write(data_set, vtkDataSetWriter() if _is_legacy(path) else _xml_writer(data_set), path)
    if data_set.IsA("vtkImageData") and _is_legacy(path):
        _restore_digits(data_set, path)


def _sampled(samples: Samples, suffix: str, units: Mapping[str, str], time: Times | None, escaped: Escape) -> Any:
    grid = samples.grid
    data_set, about = _data_set(grid, suffix), field_data(grid, time)
    _attach(samples.arrays, data_set.GetPointData(), units, escaped)
    if any(values.ndim > 1 for values in samples.arrays.values()):
        about[DIRECTIONS] = np.array([ALONG_COORDINATES])
    if data_set.IsA("vtkStructuredGrid") and grid.points is None:
        about[STRAIGHT] = np.array([1])
    _describe(data_set, about)
    return data_set


def _describe(data_set: Any, about: Table) -> None:
    for name, values in about.items():
        data_set.GetFieldData().AddArray(_array(name, values))


def _record(data_set: Any, provenance: str) -> None:
    _describe(data_set, {PROVENANCE: np.array([provenance])} if provenance else {})


def _xml_writer(data_set: Any) -> Any:
    from vtkmodules import vtkIOXML

    return getattr(vtkIOXML, f"vtkXML{data_set.GetClassName().removeprefix('vtk')}Writer")()


def vtk_suffixes(grid: Domain) -> tuple[str, ...]:
    if not isinstance(grid, Grid):
        return ".vtu", LEGACY_SUFFIX, *([".vtp"] if grid.dimension == 2 else [])
    return (".vti", LEGACY_SUFFIX, ".vts") if grid.points is None and _is_even(grid) else (".vts", LEGACY_SUFFIX)


def _data_set(grid: Domain, suffix: str) -> Any:
    if suffix not in (fitting := vtk_suffixes(grid)):
        sort = "a mesh" if not isinstance(grid, Grid) else "a grid" if ".vti" in fitting else "an uneven or curved grid"
        raise BadInput(f"A {suffix} file can't hold {sort} like this. Export it as {' or '.join(fitting)}.")
    if not isinstance(grid, Grid):
        return _mesh(grid.points, grid.cells, is_surface=suffix == ".vtp")
    # Legacy images lose their direction in all but the newest readers.
    if suffix == ".vti" or (suffix == LEGACY_SUFFIX and ".vti" in fitting and np.array_equal(grid.basis, np.eye(3))):
        return _image(grid)
    return _structured_grid(grid)


def _mesh(points: Array, corners: Array, is_surface: bool) -> Any:
    from vtkmodules.vtkCommonDataModel import VTK_TETRA, VTK_TRIANGLE, vtkPolyData, vtkUnstructuredGrid

    mesh, cells = vtkPolyData() if is_surface else vtkUnstructuredGrid(), _cells(corners, corners.shape[1])
    mesh.SetPoints(_points(points))
    if is_surface:
        mesh.SetPolys(cells)
    else:
        mesh.SetCells(VTK_TRIANGLE if corners.shape[1] == 3 else VTK_TETRA, cells)
    return mesh


def _restore_digits(image: Any, path: Path) -> None:
    """The legacy writer rounds an image's spacing and origin to six digits, whatever its precision is set to."""
    exact = b"SPACING %r %r %r\nORIGIN %r %r %r\n" % (*image.GetSpacing(), *image.GetOrigin())
    with path.open("rb+") as file, mmap.mmap(file.fileno(), 0) as content:
        title, rounded = content.find(b"\n") + 1, re.search(rb"\nDIMENSIONS .*\n(SPACING .*\nORIGIN .*\n)", content)
        assert rounded
        start, stop = rounded.span(1)
        # Field data lies between the title and the geometry.
        rest = content[content.find(b"\n", title) : start] + exact
        content[title:stop] = b"TopoPilot".ljust(stop - title - len(rest)) + rest


def _is_legacy(path: Path) -> bool:
    return path.suffix.lower() == LEGACY_SUFFIX


def _escape_for(path: Path) -> Escape:
    """The XML writers copy a name as it is, so one with & or < in it would spoil the file."""
    return _legacy_name if _is_legacy(path) else html.escape


def _legacy_name(name: str) -> str:
    """The legacy writer uses a name as a format string, and aborts the process on a single brace."""
    if len(re.sub(rb"[^!#$&-~]", b"%00", name.encode(errors="replace"))) > _LONGEST_LEGACY_NAME:
        raise BadInput(f"The name {name[:40]!r}… is too long for a .vtk file. Rename it, or choose another format.")
    return name.replace("{", "{{").replace("}", "}}")


def _is_even(grid: Grid) -> bool:
    """As far as coordinates that were stored in single precision can tell, and to a thousandth of a step."""
    return all(
        np.abs(ticks - np.linspace(ticks[0], ticks[-1], len(ticks))).max()
        <= min(2.4e-7 * np.abs(ticks).max(), 1e-3 * abs(step))
        for ticks, step in zip(grid.ticks, grid.spacing, strict=True)
    )


def _image(grid: Grid) -> Any:
    from vtkmodules.vtkCommonDataModel import vtkImageData

    image = vtkImageData()
    image.SetDimensions(*grid.shape)
    image.SetOrigin(*grid.locate(np.zeros((1, 3)))[0])
    image.SetSpacing(*grid.spacing)
    image.SetDirectionMatrix(*grid.basis.T.ravel())
    return image


def _structured_grid(grid: Grid) -> Any:
    from vtkmodules.vtkCommonDataModel import vtkStructuredGrid

    structured = vtkStructuredGrid()
    structured.SetDimensions(*grid.shape)
    structured.SetPoints(_points(grid.positions(np.arange(grid.size))))
    return structured


def _points(positions: Array) -> Any:
    from vtkmodules.vtkCommonCore import vtkPoints

    points = vtkPoints()
    points.SetData(_array("Points", np.asarray(positions, np.float64).reshape(-1, 3)))
    return points


def _cells(corners: Array | None, corner_count: int) -> Any:
    from vtkmodules.util.numpy_support import numpy_to_vtkIdTypeArray
    from vtkmodules.vtkCommonDataModel import vtkCellArray

    cells = vtkCellArray()
    if corners is not None and len(corners):
        connectivity = np.ascontiguousarray(corners, np.int64).ravel()
        offsets = np.arange(0, len(connectivity) + 1, corner_count, dtype=np.int64)
        cells.SetData(numpy_to_vtkIdTypeArray(offsets), numpy_to_vtkIdTypeArray(connectivity))
    return cells


def _array(name: str, values: Array) -> Any:
    from vtkmodules.util.numpy_support import numpy_to_vtk
    from vtkmodules.vtkCommonCore import vtkStringArray

    if values.dtype.kind in "biuf":
        numbers = values.view(np.uint8) if values.dtype.kind == "b" else values
        array = numpy_to_vtk(numbers.reshape(len(values), int(np.prod(values.shape[1:]))))
    else:
        array = vtkStringArray()
        for text in values.tolist():
            array.InsertNextValue(str(text))
    array.SetName(name)
    return array


def _attach(arrays: Table, attributes: Any, units: Mapping[str, str], escaped: Escape) -> None:
    """The first array becomes the active one of its kind."""
    for name, values in arrays.items():
        array = _array(escaped(name), values)
        if name in units:
            array.GetInformation().Set(array.UNITS_LABEL(), units[name])
        if entries := TENSOR_ENTRIES.get(array.GetNumberOfComponents()):
            for place, entry in enumerate(entries.upper().split(",")):
                array.SetComponentName(place, entry)
        attributes.AddArray(array)
    if arrays and (first := attributes.GetArray(0)) is not None:
        activate = {3: attributes.SetActiveVectors, 9: attributes.SetActiveTensors}
        activate.get(first.GetNumberOfComponents(), attributes.SetActiveScalars)(first.GetName())


def _write(data_set: Any, writer: Any, path: Path) -> None:
    from vtkmodules.vtkCommonMisc import vtkErrorCode

    if _is_legacy(path):
        writer.SetFileTypeToBinary()
        writer.SetFileVersion(writer.VTK_LEGACY_READER_VERSION_4_2)
        # Room for `_restore_digits` to take.
        writer.SetHeader(" " * 200)
    else:
        writer.SetCompressorTypeToNone()
        writer.EncodeAppendedDataOff()
        writer.SetHeaderTypeToUInt64()
    writer.SetFileName(os.fsencode(path))
    writer.SetInputData(data_set)
    with collected_errors() as errors:
        succeeded = writer.Write()
    code = writer.GetErrorCode()
    if not succeeded or code or errors:
        if code == vtkErrorCode.OutOfDiskSpaceError:
            code = errno.ENOSPC
        elif not 0 < code < vtkErrorCode.FirstVTKErrorCode:
            code = errno.EIO
        raise OSError(code, os.strerror(code), str(path))

"""Small data files for tests, written by VTK itself."""

import csv

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkIOXML import vtkXMLImageDataWriter


def write_grid(path, spacing=(1, 1, 1), origin=(0, 0, 0), **arrays):
    """Arrays are indexed [z, y, x] or [y, x]. The first gives the shape; others may have a last axis of components."""
    shape = next(iter(arrays.values())).shape
    image = vtkImageData()
    image.SetDimensions(*(*reversed(shape), 1)[:3])
    image.SetSpacing(spacing)
    image.SetOrigin(origin)
    for name, values in arrays.items():
        column = numpy_to_vtk(np.ascontiguousarray(values).reshape(np.prod(shape), -1), deep=True)
        column.SetName(name)
        image.GetPointData().AddArray(column)
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = vtkXMLImageDataWriter()
    writer.SetInputData(image)
    writer.SetFileName(str(path))
    writer.Write()
    return path


def hills(*peaks, shape=(20, 30)):
    """A Gaussian for each (x, y, height)."""
    y, x = np.indices(shape)
    return sum(height * np.exp(-((x - a) ** 2 + (y - b) ** 2) / 8) for a, b, height in peaks)


def ripples(shape, seed):
    rng = np.random.default_rng(seed)
    return sum(np.sin(rng.uniform(0.4, 0.9) * axis + rng.uniform(0, 6)) for axis in np.indices(shape))


def write_study(folder):
    """One file of each kind that conversations meet."""
    plane = (14, 18)
    write_grid(folder / "hills.vti", height=hills((6, 6, 1), (20, 12, 0.6), (13, 15, 0.05)))
    write_grid(folder / "block.vti", density=ripples((8, 9, 10), 0))
    write_grid(folder / "air.vti", heat=ripples(plane, 1), damp=ripples(plane, 2))
    write_grid(folder / "eddy.vti", u=ripples(plane, 3), v=ripples(plane, 4))
    write_grid(folder / "load.vti", **{name: ripples(plane, 5 + n) for n, name in enumerate(["xx", "xy", "yy"])})
    write_grid(folder / "shear.vti", **{name: ripples(plane, 8 + n) for n, name in enumerate(["xx", "xy", "yx", "yy"])})
    for step in range(4):
        write_grid(folder / f"days/day{step}.vti", height=hills((6 + step, 6, 1), (22, 14 - step, 0.6)))
    return folder


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))

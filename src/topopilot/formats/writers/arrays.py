"""Samples on a grid as NetCDF and as .npy."""

import errno
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from topopilot.data.base import Samples
from topopilot.data.grid import Grid
from topopilot.errors import BadInput
from topopilot.formats.readers.netcdf import dataset
from topopilot.topology.complexes import Array

_TITLE = re.compile(r"(.*?)(?: \((.*)\))?", re.DOTALL)
_ORDERS = {4: "xx,xy,yx,yy", 9: "xx,xy,xz,yx,yy,yz,zx,zy,zz"}


def write_npy(samples: Samples, path: Path) -> None:
    """The first array as (z, y, x) or (y, x), with any components last. The format has no room for coordinates."""
    with path.open("wb") as file:
        np.save(file, _block(_grid(samples, path), next(iter(samples.arrays.values()))), allow_pickle=False)


def write_netcdf(steps: Iterable[Samples], path: Path, series: bool, units: Mapping[str, str]) -> None:
    """One file, by the CF conventions, with a dimension `step` for a series."""
    try:
        for step, samples in enumerate(steps):
            grid = _grid(samples, path)
            # The file is closed while the next step is computed, which may need the library too.
            with dataset(path, "a" if step else "w") as root:
                if not step:
                    first, names = grid, _declare(root, grid, samples, series, units)
                elif not _same_places(grid, first):
                    raise BadInput(f"The grid changes at step {step}, so one NetCDF file can't hold it. Use .vtk.")
                for name, values in samples.arrays.items():
                    root[names[name]][step if series else ...] = _block(grid, values)
    except RuntimeError as error:
        if not str(error).startswith("NetCDF"):
            raise
        raise OSError(
            errno.EIO, f"it could not be written, perhaps as the disk is full ({error})", str(path)
        ) from error


def _grid(samples: Samples, path: Path) -> Grid:
    if not isinstance(samples.grid, Grid):
        raise BadInput(f"A {path.suffix} file can't hold a mesh. Export it as .vtu or .vtk.")
    return samples.grid


def _same_places(one: Grid, other: Grid) -> bool:
    return all(map(np.array_equal, (one.outline, *one.ticks), (other.outline, *other.ticks)))


def _block(grid: Grid, values: Array) -> Array:
    sides = [side for side in grid.shape[::-1] if side > 1]
    return (values.view(np.uint8) if values.dtype.kind == "b" else values).reshape(*sides, *values.shape[1:])


def _legal(name: str, taken: Iterable[str]) -> str:
    """NetCDF allows no slash or control character in a name, and wants a letter or a digit first."""
    name = re.sub(r"[/\x00-\x1f\x7f]", "_", name[1:-1] if name[:1] + name[-1:] == "()" else name)
    name = re.sub(r"^\W+", "", name)[:60].rstrip() or "values"
    while name in taken:
        name += "_"
    return name


def _declare(root: Any, grid: Grid, samples: Samples, series: bool, units: Mapping[str, str]) -> dict[str, str]:
    """Returns each array's name in the file."""
    root.Conventions = "CF-1.8"
    leading = [root.createDimension("step", None).name] if series else []
    dimensions, coordinates = _declare_grid(root, grid)
    names = {}
    for name, values in samples.arrays.items():
        if values.ndim > 1 and "component" not in root.dimensions:
            root.createDimension("component", values.shape[1])
        names[name] = _legal(name, {*root.variables, *root.dimensions})
        variable = root.createVariable(
            names[name],
            np.uint8 if values.dtype.kind == "b" else values.dtype,
            [*leading, *dimensions, *(["component"] if values.ndim > 1 else [])],
            fill_value=np.nan if values.dtype.kind == "f" else None,
        )
        order = _ORDERS.get(values.shape[1]) if values.ndim > 1 else None
        notes = {"long_name": name, "units": units.get(name), "coordinates": coordinates, "component_order": order}
        variable.setncatts({key: note for key, note in notes.items() if note})
    return names


def _declare_grid(root: Any, grid: Grid) -> tuple[list[str], str]:
    """The dimensions, slowest first, and the other coordinates. A skewed or curved grid lists every position."""
    upright = grid.points is None and np.array_equal(grid.basis, np.diag(np.diag(grid.basis)))
    spanned = [axis for axis in (2, 1, 0) if grid.shape[axis] > 1]
    dimensions = [] if upright else [root.createDimension("ijk"[axis], grid.shape[axis]).name for axis in spanned]
    positions = None if upright else grid.positions(np.arange(grid.size))
    others = []
    for axis in (2, 1, 0):
        title = _TITLE.fullmatch(grid.axis_titles[axis])
        assert title
        name = _legal(title[1].replace(" ", "_"), {*root.variables, *root.dimensions, "component"})
        if positions is not None:
            along, values = dimensions, _block(grid, positions[:, axis])
        else:
            values = grid.origin[axis] + grid.ticks[axis] * grid.basis[axis, axis]
            along = [root.createDimension(name, len(values)).name] if axis in spanned else []
            dimensions += along
        if axis in spanned or values.any() or positions is not None:
            variable = root.createVariable(name, "f8", along)
            variable[...] = values
            unit = ("degrees_east", "degrees_north")[axis] if grid.geographic and axis < 2 else title[2]
            variable.setncatts({"axis": "XYZ"[axis]} | ({"units": unit} if unit else {}))
            others += [name] if along != [name] else []
    return dimensions, " ".join(others)

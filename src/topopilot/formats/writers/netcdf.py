"""Samples on a grid as NetCDF, by the CF conventions."""

import errno
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from topopilot.data.base import Samples
from topopilot.data.grid import Grid
from topopilot.data.times import Timeline
from topopilot.errors import BadInput
from topopilot.formats.reader import ALONG_COORDINATES
from topopilot.formats.readers.netcdf import dataset
from topopilot.formats.variable import describe_axis
from topopilot.formats.writers.arrays import PROVENANCE, TENSOR_ENTRIES, block_of, only_grid
from topopilot.kernels.arrays import Array

_TITLE = re.compile(r"(.*?)(?: \((.*)\))?", re.DOTALL)
_EARTH = (
    {"standard_name": "longitude", "units": "degrees_east"},
    {"standard_name": "latitude", "units": "degrees_north"},
)


def write_netcdf(
    steps: Iterable[Samples],
    path: Path,
    series: bool,
    units: Mapping[str, str],
    timeline: Timeline,
    provenance: str = "",
) -> None:
    """One file. A series has a dimension `time`, or `step` if it has no times, and an ensemble `member`."""
    try:
        for position, samples in enumerate(steps):
            grid = only_grid(samples, path)
            # The file is closed while the next step is computed, which may need the library too.
            with dataset(path, "a" if position else "w") as root:
                if not position:
                    first, names = grid, _declare(root, grid, samples, series, units, timeline)
                    _annotate(root, {PROVENANCE: provenance})
                elif not _same_places(grid, first):
                    step = timeline.number(position)
                    raise BadInput(f"The grid changes at step {step}, so one NetCDF file can't hold it. Use .vtk.")
                at = position if series else ...
                for name, values in samples.arrays.items():
                    root[names[name]][at] = block_of(grid, values)
                for name, value in _when(timeline, position, series).items():
                    root[name][at] = value
    except RuntimeError as error:
        if not str(error).startswith("NetCDF"):
            raise
        raise OSError(errno.EIO, f"it could not be written ({error})", str(path)) from error


def _same_places(one: Grid, other: Grid) -> bool:
    return all(map(np.array_equal, (one.outline, *one.ticks), (other.outline, *other.ticks)))


def _legal(root: Any, name: str) -> str:
    """NetCDF allows no slash or control character in a name, and wants a letter or a digit first."""
    name = re.sub(r"[/\x00-\x1f\x7f]", "_", name[1:-1] if name[:1] + name[-1:] == "()" else name)
    name = re.sub(r"^\W+", "", name)[:60].rstrip() or "values"
    while name in root.variables or name in root.dimensions:
        name += "_"
    return name


def _annotate(variable: Any, notes: Mapping[str, Any]) -> None:
    variable.setncatts({key: note for key, note in notes.items() if not isinstance(note, str) or note})


def _declare(
    root: Any, grid: Grid, samples: Samples, series: bool, units: Mapping[str, str], timeline: Timeline
) -> dict[str, str]:
    """Returns each array's name in the file."""
    root.Conventions = "CF-1.8"
    leading = _declare_time(root, timeline, series)
    if widths := [values.shape[1] for values in samples.arrays.values() if values.ndim > 1]:
        root.createDimension("component", widths[0])
    dimensions = _declare_grid(root, grid)
    linked = [name for name in root.variables if name not in root.dimensions]
    shared = {"coordinates": " ".join(linked + _declare_earth(root, grid, dimensions))}
    if grid.projection and grid.projection.mapping:
        shared["grid_mapping"] = _legal(root, "crs")
        _annotate(root.createVariable(shared["grid_mapping"], "i4"), grid.projection.mapping)
    wrapping = " ".join(axis for axis, wraps in zip("xyz", grid.periodic, strict=True) if wraps)
    shared["periodic_axes"] = wrapping or "none"
    names = {}
    for name, values in samples.arrays.items():
        names[name] = _legal(root, name)
        variable = root.createVariable(
            names[name],
            np.uint8 if values.dtype.kind == "b" else values.dtype,
            [*leading, *dimensions.values(), *(["component"] if values.ndim > 1 else [])],
            fill_value=np.nan if values.dtype.kind == "f" else None,
        )
        _annotate(variable, {"long_name": name, "units": units.get(name, ""), **shared})
        if values.ndim > 1:
            order = TENSOR_ENTRIES.get(values.shape[1], "")
            _annotate(variable, {"component_order": order, "component_directions": ALONG_COORDINATES})
    return names


def _when(timeline: Timeline, position: int, series: bool) -> dict[str, float | int | str]:
    """The coordinates of one step."""
    found: dict[str, float | int | str] = {}
    if timeline.times is not None:
        found["time"] = float(timeline.times.values[position])
    elif timeline.members:
        found["member"] = timeline.members[position]
    elif timeline.files and series:
        found["file"] = timeline.files[position]
    return found | ({} if timeline.numbers is None else {"step_number": timeline.number(position)})


def _declare_time(root: Any, timeline: Timeline, series: bool) -> list[str]:
    times = timeline.times
    along = "member" if timeline.members else "step" if times is None else "time"
    leading = [root.createDimension(along, None).name] if series else []
    for name in _when(timeline, 0, series):
        root.createVariable(name, {"time": "f8", "file": str, "member": str, "step_number": "i4"}[name], leading)
    if times is not None:
        _annotate(
            root["time"], {"standard_name": "time", "axis": "T", "units": times.units, "calendar": times.calendar}
        )
    return leading


def _declare_grid(root: Any, grid: Grid) -> dict[int, str]:
    """Returns each axis' dimension, slowest first. A coordinate of a skewed or curved grid may span several of them."""
    spanned = [axis for axis in (2, 1, 0) if grid.shape[axis] > 1]
    values = [_without_repeats(grid.coordinate(axis)) for axis in range(3)]
    alongs = [{along for along in spanned if one.shape[2 - along] > 1} for one in values]
    if any(along != {axis} & {*spanned} for axis, along in enumerate(alongs)) or grid.points is not None:
        # Levels keep a line of their own, but x and y are only taken for places where they span the same plane.
        has_levels = {0, 1} <= {*spanned} and 2 not in alongs[0] | alongs[1] and alongs[2] == {2} & {*spanned}
        alongs = [{0, 1}, {0, 1}, alongs[2]] if has_levels else [{*spanned}] * 3
    dimensions = {
        axis: root.createDimension(_legal(root, name), grid.shape[axis]).name
        for axis in spanned
        for name in [_axis_name(grid, axis) if alongs[axis] == {axis} else "ijk"[axis]]
    }
    for axis in (2, 1, 0):
        along, notes = [a for a in spanned if a in alongs[axis]], _axis_notes(grid, axis)
        if along or values[axis].any() or "units" in notes:
            name = dimensions[axis] if along == [axis] else _legal(root, _axis_name(grid, axis))
            _coordinate(root, name, {a: dimensions[a] for a in along}, values[axis], notes)
    return dimensions


def _declare_earth(root: Any, grid: Grid, dimensions: Mapping[int, str]) -> list[str]:
    """The longitudes and latitudes of a map. Returns their names, if the data is to name them as its coordinates."""
    if not grid.projection:
        return []
    x, y = np.broadcast_arrays(*(_without_repeats(grid.coordinate(axis)) for axis in (0, 1)))
    places = grid.projection.lonlat(np.column_stack([x.ravel(), y.ravel()])).T.reshape(2, *x.shape)
    plane = {axis: name for axis, name in dimensions.items() if x.shape[2 - axis] > 1}
    names = [_legal(root, name) for name in ("lon", "lat")]
    for name, degrees, earth in zip(names, places, _EARTH, strict=True):
        _coordinate(root, name, plane, degrees, earth)
    # Where x and y are tables too, a reader would take these in their place.
    has_tables = any(name not in root.variables for name in plane.values())
    return [] if has_tables and grid.projection.mapping and not grid.geographic else names


def _without_repeats(block: Array) -> Array:
    """With length 1 along each axis that doesn't change it."""
    for axis in range(block.ndim):
        if (block == (first := block.take([0], axis))).all():
            block = first
    return block


def _coordinate(root: Any, name: str, along: Mapping[int, str], block: Array, notes: Mapping[str, str]) -> None:
    """`block` is indexed [k, j, i], and `along` names the dimensions of some of those axes."""
    variable = root.createVariable(name, "f8", list(along.values()))
    sides: Sequence[int] = [len(root.dimensions[along[axis]]) if axis in along else 1 for axis in (2, 1, 0)]
    variable[...] = np.broadcast_to(block, sides).reshape(variable.shape)
    _annotate(variable, notes)


def _title_parts(grid: Grid, axis: int) -> tuple[str, str]:
    title = _TITLE.fullmatch(grid.axis_titles[axis])
    assert title
    return title[1], title[2] or ""


def _axis_name(grid: Grid, axis: int) -> str:
    """`lon` and `lat` are kept for the Earth's own, since a reader takes them for degrees even with no units."""
    name = _title_parts(grid, axis)[0].replace(" ", "_")
    if not grid.geographic and "units" not in _axis_notes(grid, axis) and describe_axis(name, "").degrees:
        return "xyz"[axis]
    if grid.projection and axis < 2 and name.lower() in ("lon", "lat", "longitude", "latitude"):
        return ("rlon", "rlat")[axis] if grid.geographic else "xy"[axis]
    return name


def _axis_notes(grid: Grid, axis: int) -> dict[str, str]:
    notes = {"axis": "XYZ"[axis]}
    if units := grid.units[axis] or _title_parts(grid, axis)[1]:
        notes["units"] = units
    if axis == 2:
        # CF takes a pressure to grow downward, unless it is told otherwise.
        return notes | ({"positive": "down" if grid.downward else "up"} if grid.downward or units else {})
    if grid.projection and grid.geographic:
        return notes | {"standard_name": f"grid_{_EARTH[axis]['standard_name']}", "units": "degrees"}
    if grid.projection:
        return notes | {"standard_name": f"projection_{'xy'[axis]}_coordinate"}
    return notes | (_EARTH[axis] if grid.geographic else {})

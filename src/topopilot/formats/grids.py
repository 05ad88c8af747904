"""From the axes of an n-dimensional array to its grid."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod

import numpy as np

from topopilot.data.grid import LEVELS, Grid
from topopilot.data.mesh import Domain
from topopilot.data.projections import Projection
from topopilot.data.units import factor
from topopilot.errors import BadParameter
from topopilot.formats.array_block import Block, Positions
from topopilot.formats.axes import SPACE, Axis
from topopilot.formats.curvilinear import continuous, without_repeats
from topopilot.formats.reader import Malformed
from topopilot.formats.straight_grids import straightened
from topopilot.kernels.arrays import Array

LONGEST_AXIS = 10**7
_OF_INDICES = ("", "1", "-", "none", "count", "index", "nondimensional")


def check_axis(name: str, size: int) -> None:
    """Raise `Malformed` for an axis so long that its header must be damaged."""
    if size > LONGEST_AXIS:
        raise Malformed(f"its header promises {size:,} samples along {name}, and the limit is {LONGEST_AXIS:,}")


def grid_of(block: Block, by_role: Mapping[str, Axis]) -> tuple[Grid, dict[str, Array]]:
    """The grid, and the positions to read along each axis that had to be sorted or shortened for it."""
    axes = [by_role.get(role) or block.flat_axes.get(role) or Axis("", 1) for role in SPACE]
    # Dates that the user lays along an axis in space only count.
    axes = [a if a.ticks is None or a.ticks.dtype.kind in "biuf" else replace(a, ticks=None) for a in axes]
    for role, axis in zip(SPACE, axes, strict=True):
        check_axis(axis.name or role, axis.size)
    names = {axis.name for axis in axes}
    tables = {role: one for role, one in block.positions.items() if set(one.along) <= names}
    tables = tables if {"x", "y"} <= tables.keys() else {}
    # Coordinates along the axes themselves come first, as a map projection's do.
    has_own = all(a.ticks is not None and (block.projection or a.units.lower() not in _OF_INDICES) for a in axes[:2])
    curved = _curvilinear(block, axes, tables) if tables and not has_own else None
    grid, kept = curved or _straight(block, axes, tables)
    if block.periodic_axes is not None:
        x, y, z = (role in block.periodic_axes and size >= 3 for role, size in zip(SPACE, grid.shape, strict=True))
        grid = replace(grid, periodic=(x, y, z))
    return replace(grid, anatomy=block.anatomy) if block.anatomy else grid, kept


def respaced(grid: Domain, spacing: Sequence[float], unit: str | None) -> Grid:
    """An evenly spaced grid with other steps: one for all axes, one for each that it spans, or those of x, y and z."""
    if not isinstance(grid, Grid) or grid.points is not None or grid.geographic or grid.projection:
        raise BadParameter("spacing", "A map or a mesh has coordinates of its own, so it takes no spacing.")
    if len(spacing) not in (1, grid.dimension, 3):
        raise BadParameter(
            "spacing", f"spacing needs {grid.dimension} numbers, in x, y, z order, and has {len(spacing)}."
        )
    steps = np.ones(3)
    steps[list(range(3) if len(spacing) == 3 else grid.lattice.axes)] = spacing
    # Where slices are missing, the step is that between those which aren't.
    x, y, z = (
        own * step / np.abs(np.diff(own)).min() if own[1:].size else own
        for own, step in zip(grid.ticks, steps, strict=True)
    )
    names = (title.removesuffix(f" ({own})") for title, own in zip(grid.axis_titles, grid.units, strict=True))
    origin, unit = grid.origin * (factor(grid.units[0], unit or "") or 1), unit or grid.units[0]
    i, j, k = (name + f" ({unit})" * bool(unit) for name in names)
    return replace(grid, ticks=(x, y, z), origin=origin, units=(unit, unit, unit), axis_titles=(i, j, k))


def _straight(block: Block, axes: Sequence[Axis], tables: Mapping[str, Positions]) -> tuple[Grid, dict[str, Array]]:
    lengths = np.linalg.norm(block.steps, axis=1)
    if not np.isfinite([*lengths, *block.origin]).all() or not lengths.all():
        raise Malformed("its spacing or its origin is zero where it can't be, or not a number")
    if np.linalg.matrix_rank(basis := block.steps / lengths[:, None]) < 3:
        raise Malformed("the directions of its axes are not independent")
    ticks, kept, closed = [], {}, False
    for role, axis, length in zip(SPACE, axes, lengths, strict=True):
        along = np.arange(axis.size) * length
        if axis.ticks is not None:
            is_longitude = axis.degrees and role == "x"
            along, order = _monotonic(axis, is_longitude)
            if is_longitude:
                along, closed = _without_seam(along)
            if order is not None or len(along) < axis.size:
                kept[role] = (np.arange(axis.size) if order is None else order)[: len(along)]
        ticks.append(along)
    x, y, z = ((block.periodic and axis.size >= 3) for axis in axes)
    is_rotated = block.projection is not None and block.projection.is_rotated
    geographic = (is_rotated or (axes[0].degrees and axes[1].degrees)) and bool(np.abs(ticks[1]).max() <= 90.001)
    grid = Grid((ticks[0], ticks[1], ticks[2]), block.origin, basis, (x or closed, y, z), geographic=geographic)
    projection = _with_table(block.projection, grid, axes, tables, kept)
    is_counted = axes[2].ticks is None and lengths[2] == 1
    return replace(_labelled(grid, axes, is_counted), projection=projection), kept


def _labelled(grid: Grid, axes: Sequence[Axis], z_is_counted: bool) -> Grid:
    x, y, z = (axis.units for axis in axes)
    if z_is_counted and not z and grid.shape[2] > 1 and (grid.geographic or (x and y)):
        z = LEVELS
    return replace(grid, axis_titles=_titles(axes), units=(x, y, z), downward=axes[2].down)


def _with_table(
    projection: Projection | None,
    grid: Grid,
    axes: Sequence[Axis],
    tables: Mapping[str, Positions],
    kept: Mapping[str, Array],
) -> Projection | None:
    """The file's own longitudes and latitudes come before its grid mapping, which often lacks the Earth's shape."""
    plane = {axes[0].name, axes[1].name}
    if tables and all(tables[role].coordinate.degrees and set(tables[role].along) == plane for role in "xy"):
        columns, rows = (kept.get(role, np.arange(n)) for role, n in zip("xy", grid.shape, strict=False))
        across, up = np.argsort(grid.ticks[0]), np.argsort(grid.ticks[1])
        xs, ys = grid.ticks[0][across], grid.ticks[1][up]
        east, north = (_spread(tables[role], axes)[..., 0][np.ix_(columns[across], rows[up])].T for role in "xy")
        if grid.geographic and np.abs([(east - xs + 180) % 360 - 180, north - ys[:, None]]).max() < 1e-3:
            return None
        if np.isfinite(east).all() and (np.abs(north) <= 90.001).all():
            return replace(projection or Projection(), xs=xs, ys=ys, longitudes=east, latitudes=north)
    return projection if projection and projection.is_usable else None


def _titles(axes: Sequence[Axis]) -> tuple[str, str, str]:
    x, y, z = ((a.name or role) + (f" ({a.units})" if a.units else "") for role, a in zip(SPACE, axes, strict=True))
    return x, y, z


def is_monotonic(ticks: Array) -> bool:
    """Whether the coordinates strictly rise, or strictly fall."""
    return bool((np.diff(ticks) > 0).all() or (np.diff(ticks) < 0).all())


def _monotonic(axis: Axis, is_longitude: bool) -> tuple[Array, Array | None]:
    """The ticks, and the order that they had to be put in."""
    ticks = np.asarray(axis.ticks, np.float64)
    if not np.isfinite(ticks).all():
        raise Malformed(f"some of the coordinates along {axis.name} are missing")
    if is_monotonic(ticks):
        return ticks, None
    distinct, order = np.unique(ticks, return_index=True)
    # A region across the date line must count on past it. The whole globe can keep its own numbers.
    if is_longitude and not _without_seam(distinct)[1] and is_monotonic(unwrapped := np.unwrap(ticks, period=360)):
        return unwrapped, None
    if len(distinct) < len(ticks) and not (is_longitude and _without_seam(distinct)[1]):
        raise Malformed(f"its coordinate {axis.name} has the same value twice")
    return distinct, order


def _without_seam(longitudes: Array) -> tuple[Array, bool]:
    """Those that don't repeat earlier ones, and whether they go all round."""
    if len(longitudes) < 3:
        return longitudes, False
    steps = np.abs(np.diff(longitudes))
    once = longitudes[np.abs(longitudes - longitudes[0]) < 360 - 0.1 * steps.min()]
    gap = 360 - abs(once[-1] - once[0])
    return once, bool(len(once) >= 3 and gap < 1.1 * steps.max() and steps.max() < 3 * np.median(steps))


def _spread(table: Positions, axes: Sequence[Axis]) -> Array:
    """Indexed [i, j, k], with length 1 along the axes that it doesn't vary along."""
    places = [[axis.name for axis in axes].index(name) for name in table.along]
    shape = [axis.size if place in places else 1 for place, axis in enumerate(axes)]
    return table.whole().astype(np.float64).transpose(np.argsort(places)).reshape(shape)


def _curvilinear(
    block: Block, axes: Sequence[Axis], tables: Mapping[str, Positions]
) -> tuple[Grid, dict[str, Array]] | None:
    """None where the tables have gaps, and the axes have numbers to go by."""
    shape, levels = [axis.size for axis in axes], np.arange(axes[2].size) if axes[2].ticks is None else axes[2].ticks
    coordinates = [_spread(tables[role], axes) if role in tables else levels.reshape(1, 1, -1) for role in SPACE]
    if not all(np.isfinite(values).all() for values in coordinates):
        if all(axis.ticks is not None and axis.units for axis in axes[:2]):
            return None
        raise Malformed(f"some of the coordinates of {block.name} are missing")
    titled = [tables[role].coordinate if role in tables else axis for role, axis in zip(SPACE, axes, strict=True)]
    if "z" in tables and (coordinates[2] <= 0).all():
        titled[2] = replace(titled[2], down=False)
    geographic, closed, kept = titled[0].degrees and titled[1].degrees, False, {}
    coordinates = [np.broadcast_to(values, (*shape[:2], values.shape[2])) for values in coordinates]
    if geographic:
        columns, rows, closed = without_repeats(coordinates[0][..., 0], coordinates[1][..., 0])
        kept = {role: own for role, own, size in zip("xy", (columns, rows), shape, strict=False) if len(own) < size}
        coordinates, shape[:2] = [values[np.ix_(columns, rows)] for values in coordinates], (len(columns), len(rows))
        coordinates[0] = coordinates[0] if closed else continuous(coordinates[0])
    points = np.empty((prod(shape), 3))
    for place, values in enumerate(coordinates):
        points[:, place] = np.broadcast_to(values, shape).ravel(order="F")
    grid = replace(Grid.curvilinear(tuple(shape), points), geographic=geographic, periodic=(closed, False, False))
    if not geographic:
        # NetCDF can give a skewed cell only as a table, and only an affine grid repeats by a translation.
        grid = straightened(grid) if block.periodic_axes is not None or block.projection else grid
        grid = replace(grid, projection=_with_table(block.projection, grid, axes, {}, {}))
    return _labelled(grid, titled, "z" not in tables and axes[2].ticks is None), kept

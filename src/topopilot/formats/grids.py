"""From the axes of an n-dimensional array to its grid."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from topopilot.data.grid import Grid
from topopilot.formats.axes import SPACE, Axis
from topopilot.formats.reader import Malformed
from topopilot.topology.complexes import Array

if TYPE_CHECKING:
    from topopilot.formats.blocks import Block

LONGEST_AXIS = 10**7


@dataclass(frozen=True, eq=False)
class Positions:
    """One coordinate of every point of a curvilinear grid, along the named axes."""

    along: tuple[str, ...]
    coordinate: Axis
    fetch: Callable[[], Array]


def check_axis(name: str, size: int) -> None:
    if size > LONGEST_AXIS:
        raise Malformed(f"its header promises {size:,} samples along {name}, and the limit is {LONGEST_AXIS:,}")


def grid_of(block: "Block", by_role: Mapping[str, Axis]) -> tuple[Grid, dict[str, Array]]:
    """The grid, and the positions to read along each axis that had to be sorted or shortened for it."""
    axes = [by_role.get(role) or Axis("", 1) for role in SPACE]
    for role, axis in zip(SPACE, axes, strict=True):
        check_axis(axis.name or role, axis.size)
    if curved := _curvilinear(block, axes):
        return curved, {}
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
    geographic = axes[0].degrees and axes[1].degrees and bool(np.abs(ticks[1]).max() <= 90.001)
    grid = Grid((ticks[0], ticks[1], ticks[2]), block.origin, basis, (x or closed, y, z), _titles(axes))
    units = axes[0].units, axes[1].units, axes[2].units
    return replace(grid, geographic=geographic, units=units, downward=axes[2].down, projection=block.projection), kept


def _titles(axes: Sequence[Axis]) -> tuple[str, str, str]:
    x, y, z = ((a.name or role) + (f" ({a.units})" if a.units else "") for role, a in zip(SPACE, axes, strict=True))
    return x, y, z


def is_monotonic(ticks: Array) -> bool:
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


def _curvilinear(block: "Block", axes: Sequence[Axis]) -> Grid | None:
    """Coordinates along the axes themselves come first, as a map projection's do."""
    names = [axis.name for axis in axes]
    usable = {role: one for role, one in block.positions.items() if set(one.along) <= set(names)}
    if not {"x", "y"} <= usable.keys() or all(axis.ticks is not None and axis.units for axis in axes[:2]):
        return None
    shape = [axis.size for axis in axes]
    coordinates = []
    values: Array
    for place, (role, axis) in enumerate(zip(SPACE, axes, strict=True)):
        if one := usable.get(role):
            along, values = one.along, one.fetch().astype(np.float64)
        else:
            along, values = (axis.name,), np.arange(axis.size) if axis.ticks is None else axis.ticks
        places = [names.index(name) for name in along] if one else [place]
        spread = values.transpose(np.argsort(places)).reshape([n if i in places else 1 for i, n in enumerate(shape)])
        coordinates.append(spread)
    if not all(np.isfinite(values).all() for values in coordinates):
        raise Malformed(f"some of the coordinates of {block.name} are missing")
    titled = [usable[role].coordinate if role in usable else axis for role, axis in zip(SPACE, axes, strict=True)]
    if geographic := titled[0].degrees and titled[1].degrees:
        coordinates[0] = np.unwrap(np.unwrap(coordinates[0], period=360, axis=1), period=360, axis=0)
    points = np.empty((prod(shape), 3))
    for place, values in enumerate(coordinates):
        points[:, place] = np.broadcast_to(values, shape).ravel(order="F")
    return replace(Grid.curvilinear(tuple(shape), points), axis_titles=_titles(titled), geographic=geographic)

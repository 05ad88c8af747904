"""What VTK's data sets have no place for, as field data: the time, and what a domain's coordinates mean.

`TimeValue`, `time_units` and `time_calendar` are ParaView's names. The others are ours.
"""

import json
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from topopilot.data.base import Table
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.data.projections import Projection
from topopilot.data.times import Times
from topopilot.formats.reader import Malformed
from topopilot.formats.straight_grids import straightened
from topopilot.kernels.arrays import Array

FILL_VALUE_NAMES = ("_FillValue", "missing_value")
DIRECTIONS, STRAIGHT = "component_directions", "straight_axes"
_TIME_NAMES = ("TimeValue", "TIME", "Time", "time")
_TABLE_NAMES = ("map_x", "map_y", "map_longitudes", "map_latitudes")
_MEANING_NAMES = ("axis_titles", "axis_units", "geographic", "downward", "periodic_samples", STRAIGHT)
KNOWN_NAMES = frozenset(
    (*FILL_VALUE_NAMES, DIRECTIONS, *_TIME_NAMES, "time_units", "time_calendar", *_MEANING_NAMES)
) | {"grid_mapping", "map_scale", *_TABLE_NAMES}

FieldData = Mapping[str, Array]
"""Flat arrays of numbers or of texts."""


def field_data(domain: Domain | None, time: Times | None) -> Table:
    """The field data to write for a domain and its time: only what differs from a plain domain with no time.

    Of several times, only the units and the calendar are written.
    """
    found: dict[str, object] = {}
    if time is not None:
        found |= {"TimeValue": time.values} if len(time) == 1 and np.isfinite(time.values[0]) else {}
        found |= {"time_units": time.units, "time_calendar": time.calendar}
    if domain is not None:
        found |= {
            "axis_titles": domain.axis_titles if domain.axis_titles != ("x", "y", "z") else "",
            "axis_units": domain.units if any(domain.units) else "",
        }
        found |= {name: 1 for name in ("geographic", "downward") if getattr(domain, name)}
    if isinstance(domain, Grid) and any(domain.periodic):
        # With the counts, a part that another program cuts out is known to be periodic no longer.
        found["periodic_samples"] = np.multiply(domain.shape, domain.periodic)
    if domain is not None and (projection := domain.projection):
        found |= {"grid_mapping": json.dumps(projection.mapping, default=_plain), "map_scale": projection.scale}
        if projection.longitudes is not None:
            table = projection.xs, projection.ys, projection.longitudes, projection.latitudes
            found |= dict(zip(_TABLE_NAMES, table, strict=True))
    return {name: np.ravel(np.asarray(v)) for name, v in found.items() if not isinstance(v, str) or v}


def _plain(value: object) -> object:
    return np.asarray(value).tolist()


def text_of(data: FieldData, name: str) -> str:
    """The first string of an array of field data, or nothing."""
    return str(data[name][0]) if name in data and data[name].dtype.kind == "U" and len(data[name]) else ""


def time_of(data: FieldData) -> Times | None:
    """The one time that the field data gives, or None."""
    for name in _TIME_NAMES:
        if name in data and data[name].size == 1 and data[name].dtype.kind in "iuf":
            return Times.of(data[name], text_of(data, "time_units"), text_of(data, "time_calendar"))
    return None


def fills_of(data: FieldData) -> list[float]:
    """The fill values that the field data declares."""
    declared = (data[name] for name in FILL_VALUE_NAMES if name in data and data[name].dtype.kind != "U")
    return [fill for array in declared for fill in array.tolist()]


def described(domain: Domain, data: FieldData, of_cells: bool = False) -> Domain:
    """The domain with the meaning that the field data gives it. With `of_cells`, it is that of the cells' centres."""
    if (titles := _three_texts(data, "axis_titles")) is not None:
        domain = replace(domain, axis_titles=titles)
    if (units := _three_texts(data, "axis_units")) is not None:
        domain = replace(domain, units=units)
    if not isinstance(domain, Grid):
        return replace(domain, geographic=True) if _is_set(data, "geographic") and domain.dimension == 2 else domain
    grid = straightened(domain) if _is_set(data, STRAIGHT) else domain
    if "periodic_samples" in data and not of_cells:
        counts = _numbers(data, "periodic_samples", 3)
        x, y, z = (bool(count == side >= 3) for count, side in zip(counts, grid.shape, strict=True))
        grid = replace(grid, periodic=(x, y, z))
    geographic, downward = _is_set(data, "geographic"), _is_set(data, "downward")
    return replace(grid, geographic=geographic, downward=downward, projection=_projection(data))


def _is_set(data: FieldData, name: str) -> bool:
    return name in data and data[name].tolist() == [1]


def _three_texts(data: FieldData, name: str) -> tuple[str, str, str] | None:
    if name not in data or data[name].dtype.kind != "U" or len(data[name]) != 3:
        return None
    x, y, z = data[name].tolist()
    return x, y, z


def _numbers(data: FieldData, name: str, count: int | None = None) -> Array:
    if name not in data or data[name].dtype.kind == "U" or count not in (None, data[name].size):
        raise Malformed(f"its field data {name!r} is missing or damaged")
    return data[name].astype(np.float64)


def _projection(data: FieldData) -> Projection | None:
    if "map_scale" not in data or not (text := text_of(data, "grid_mapping")):
        return None
    try:
        mapping = {key: tuple(value) if isinstance(value, list) else value for key, value in json.loads(text).items()}
    except (ValueError, AttributeError) as error:
        raise Malformed("its field data 'grid_mapping' is damaged") from error
    scale = float(_numbers(data, "map_scale", 1)[0])
    if mapping and _TABLE_NAMES[0] not in data:
        return Projection(mapping, scale)
    xs, ys = (_numbers(data, name) for name in _TABLE_NAMES[:2])
    longitudes, latitudes = (_numbers(data, name, len(xs) * len(ys)).reshape(len(ys), -1) for name in _TABLE_NAMES[2:])
    return Projection(mapping, scale, xs, ys, longitudes, latitudes)

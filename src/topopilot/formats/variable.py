"""A variable as NetCDF, HDF5, Zarr and xarray keep it: its packing, its gaps, and the axis that its name implies."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from topopilot.formats.axes import Axis
from topopilot.formats.blocks import Index
from topopilot.formats.values import field_dtype
from topopilot.topology.complexes import Array

_LONGITUDE = re.compile(r"(grid_|nav_|geo|[rxgtu])?lon(g|s|gitudes?)?(_\w+|\d+)?|\w+_lon(_\d+)?")
_LATITUDE = re.compile(r"(grid_|nav_|geo|[rxgtu])?lat(s|itudes?)?(_\w+|\d+)?|\w+_lat(_\d+)?")
_ROLE_NAMES = {
    "x": r"[nd]?x[ctuhq]?\d*|n?i|(x|xi|xt|xu|west_east)(_\w+)?|xdim|xedges|n?col(umn)?s?|easting|nlon|projection_x_\w+",
    "y": r"[nd]?y[ctvhq]?\d*|n?j|(y|eta|yt|yu|south_north)(_\w+)?|ydim|yedges|n?rows?|northing|nlat|projection_y_\w+",
    "z": r"[nd]?z[ctwli]?\d*|n?k|(z|s|st|bottom_top|lv)_\w+|bottom_top|zdim|zedges|\w*lev(el)?s?\d*|levelist|depth\w*|"
    r"height\w*|alt(itude)?|(air_)?pressure|pres|isobaric\w*|sigma|layers?",
    "t": r"n?t|\w*times?(_\w+|\d+)?|(time_?)?steps?|dates?|days?|months?|years?|hours?",
    "c": r"c|n?comp(onent)?s?|vector",
}
_PRESSURE_UNITS = ("pa", "hpa", "mb", "mbar", "millibar", "millibars", "dbar")
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")


@dataclass(frozen=True, eq=False)
class Variable:
    """`name` is its path among the groups. A dimension has an empty name where the format gives none."""

    name: str
    dimensions: tuple[str, ...]
    shape: tuple[int, ...]
    dtype: np.dtype
    attributes: Mapping[str, Any]
    fetch: Callable[[Index], Array]
    lies_along: int | None = None
    """For a line of coordinates that is stored as a row or a column, which of those axes it is."""
    from_edges: bool = False
    """It is a line of coordinates that was stored as the edges of cells."""

    @cached_property
    def role(self) -> str:
        """The axis that it would be the coordinate of."""
        return describe(base_name(self.name), 0, self).role

    def text(self, attribute: str) -> str:
        value = self.attributes.get(attribute, "")
        if isinstance(value, np.ndarray) and value.size == 1:
            value = value.item()
        return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()

    def numbers(self, attribute: str) -> Array:
        value = np.ravel(self.attributes.get(attribute, ()))
        if value.dtype.kind in "biuf":
            return value
        # Some programs write them as text: "-9999.f", "0, 500" or "none".
        words = _NUMBER.findall(" ".join(value.astype(str)))
        return np.array([int(word) if word.lstrip("-+").isdecimal() else float(word) for word in words])

    def decoded(self, index: Index) -> Array:
        """Unpacked, with NaN for what is missing."""
        stored = np.asarray(self.fetch(index))
        marks = [*self.numbers("_FillValue").tolist(), *self.numbers("missing_value").tolist()]
        missing = np.zeros(stored.shape, bool)
        for mark in marks:
            with np.errstate(over="ignore"):
                missing |= stored == mark
        signed = stored.dtype
        if self.text("_Unsigned").lower() == "true" and signed.kind == "i":
            stored = stored.view(signed.str.replace("i", "u"))
        scale, offset = self.numbers("scale_factor"), self.numbers("add_offset")
        values = stored
        if scale.size or offset.size:
            dtype = np.result_type(field_dtype(stored.dtype), *(part.dtype for part in (scale, offset) if part.size))
            values = stored.astype(dtype) * (scale[0] if scale.size else 1) + (offset[0] if offset.size else 0)
        both = self.numbers("valid_range")
        ends = (both[:1], both[1:]) if both.size == 2 else (self.numbers("valid_min"), self.numbers("valid_max"))
        for end, beyond in zip(ends, (np.less, np.greater), strict=True):
            # Limits belong in the packed type, but some reanalyses give them as unpacked floats.
            if end.size and end.dtype.kind == "f" and stored.dtype.kind != "f":
                missing |= beyond(values, end[0])
            elif end.size:
                missing |= beyond(
                    stored, end.astype(signed).view(stored.dtype)[0] if stored.dtype != signed else end[0]
                )
        return np.where(missing, field_dtype(values.dtype).type(np.nan), values) if missing.any() else values


def base_name(name: str) -> str:
    return name.rpartition("/")[2]


def describe(name: str, size: int, coordinate: Variable | None) -> Axis:
    text = coordinate.text if coordinate else lambda _: ""
    units = text("units")
    names = [text("standard_name"), name.lower(), base_name(coordinate.name).lower() if coordinate else ""]
    is_angle = coordinate is not None and bool(re.match(r"deg|\W|$", units.lower()))
    for role, pattern, ending in (("x", _LONGITUDE, "e|east"), ("y", _LATITUDE, "n|north")):
        marked = bool(re.fullmatch(rf"degrees?[_ ]?({ending})", units.lower()))
        if marked or any(map(pattern.fullmatch, names)):
            return Axis(name, size, role, None, units, is_angle)
    if text("axis").lower() in ("x", "y", "z", "t"):
        role = text("axis").lower()
    elif " since " in units or (coordinate and coordinate.dtype.kind in "Mm"):
        role = "t"
    elif text("positive") or units.lower() in _PRESSURE_UNITS:
        role = "z"
    else:
        role = next((role for one in names for role, pattern in _ROLE_NAMES.items() if re.fullmatch(pattern, one)), "")
    return Axis(name, size, role, None, units)


def describe_axis(name: str, units: str) -> Axis:
    """What a coordinate of this name and these units is, where nothing else is known of it."""
    return describe(name, 0, Variable(name, (name,), (0,), np.dtype(float), {"units": units}, np.empty(0).__getitem__))

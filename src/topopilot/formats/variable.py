"""A variable as NetCDF, HDF5, Zarr and xarray keep it: its packing, its gaps, and the axis that its name implies."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from topopilot.formats.axes import Axis
from topopilot.formats.blocks import Index
from topopilot.formats.values import field_dtype, with_gaps
from topopilot.kernels.arrays import Array

_LONGITUDE = re.compile(r"(grid_|nav_|geo|[rxgtu])?lon(g|s|gitudes?)?(_\w+|\d+)?|\w+_lon(_\d+)?")
_LATITUDE = re.compile(r"(grid_|nav_|geo|[rxgtu])?lat(s|itudes?)?(_\w+|\d+)?|\w+_lat(_\d+)?")
_ROLE_NAMES = {
    "x": r"[nd]?x[ctuhq]?\d*|n?i|(x|xi|xt|xu|west_east)(_\w+)?|xdim|xedges|n?col(umn)?s?|easting|nlon|projection_x_\w+",
    "y": r"[nd]?y[ctvhq]?\d*|n?j|(y|eta|yt|yu|south_north)(_\w+)?|ydim|yedges|n?rows?|northing|nlat|projection_y_\w+",
    "z": r"[nd]?z[ctwli]?\d*|n?k|(z|s|st|bottom_top|lv)_\w+|bottom_top|zdim|zedges|\w*lev(el)?s?\d*|levelist|depth\w*|"
    r"height\w*|alt(itude)?|(air_)?pressure|pres|isobaric\w*|sigma|\w*layers?|siglay",
    "t": r"n?t|\w*times?(_\w+|\d+)?|(time_?)?steps?|dates?|days?|months?|years?|hours?",
    "m": r"(ens(emble)?_?)?members?(_\w+)?|ens(emble)?|reali[sz]ations?|(perturbation_?)?number|replica(te)?s?|runs?",
    "c": r"c|n?comp(onent)?s?|vector",
}
_PRESSURE_UNITS = ("pa", "hpa", "mb", "mbar", "millibar", "millibars", "dbar", "decibar", "kpa", "bar")
_DOWNWARD = re.compile(r"\w*depth\w*|(air_|sea_water_)?pressure|pres|plev\d*|isobaric\w*")
_WITH_UNITS = re.compile(r"(.+?)\s*[(\[](.+)[)\]]")
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")


@dataclass(frozen=True, eq=False)
class Variable:
    """A named array with its dimensions and attributes, whichever library presents it.

    `name` is its path among the file's groups. A dimension has an empty name where the format gives none. `fetch` reads
    a part of it as stored.
    """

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
    x_is_last: bool = True
    """Where nothing names its axes, they may be taken to be in NumPy's usual order."""

    @cached_property
    def role(self) -> str:
        """The axis that it would be the coordinate of."""
        return describe(base_name(self.name), 0, self).role

    def text(self, attribute: str) -> str:
        """An attribute as text, which is empty if there is none."""
        return as_text(self.attributes.get(attribute, ""))

    def numbers(self, attribute: str) -> Array:
        """An attribute as a flat array of numbers, which is empty if there is none."""
        value = np.ravel(self.attributes.get(attribute, ()))
        if value.dtype.kind in "biuf":
            return value
        # Some programs write them as text: "-9999.f", "0, 500" or "none".
        words = _NUMBER.findall(" ".join(value.astype(str)))
        return np.array([int(word) if word.lstrip("-+").isdecimal() else float(word) for word in words])

    @cached_property
    def meant_dtype(self) -> np.dtype:
        """Classic NetCDF has no unsigned types, and OPeNDAP no signed byte, so attributes say which is meant."""
        if self.dtype.kind not in "iu":
            return self.dtype
        said = next((self.text(key).lower() for key in self.attributes if key.lower() == "_unsigned"), "")
        limits = self._stated_limits()
        if not said and all(end.size and end.dtype.kind in "iu" for end in limits):
            ends = [int(end[0]) for end in limits]
            said = "true" if ends == [0, -1] or (self.dtype.itemsize == 1 and 0 <= ends[0] < 128 <= ends[1]) else ""
        kind = "u" if said in ("true", "t", "yes", "1") else "i" if said in ("false", "f", "no", "0") else ""
        return np.dtype(f"{self.dtype.str[0]}{kind}{self.dtype.itemsize}") if kind else self.dtype

    def _stated_limits(self) -> tuple[Array, Array]:
        both = self.numbers("valid_range")
        return (both[:1], both[1:]) if both.size == 2 else (self.numbers("valid_min"), self.numbers("valid_max"))

    def _as_meant(self, number: float) -> float:
        """A fill value or a limit may be written with either sign's reading of its bits."""
        if self.meant_dtype == self.dtype or not float(number).is_integer():
            return number
        own, meant = np.iinfo(self.dtype), np.iinfo(self.meant_dtype)
        return (int(number) - meant.min) % 2**meant.bits + meant.min if own.min <= number <= own.max else number

    def decoded(self, index: Index) -> Array:
        """Read a part of it by the CF conventions: scaled and offset, with NaN for what is missing or out of range."""
        stored = np.asarray(self.fetch(index))
        if self.meant_dtype != self.dtype:
            stored = stored.astype(self.meant_dtype)
        missing = np.zeros(stored.shape, bool)
        for mark in (*self.numbers("_FillValue").tolist(), *self.numbers("missing_value").tolist()):
            with np.errstate(over="ignore"):
                missing |= stored == self._as_meant(mark)
        scale, offset = self.numbers("scale_factor"), self.numbers("add_offset")
        values = stored
        if scale.size or offset.size:
            dtype = np.result_type(field_dtype(stored.dtype), *(part.dtype for part in (scale, offset) if part.size))
            values = stored.astype(dtype) * (scale[0] if scale.size else 1) + (offset[0] if offset.size else 0)
        stated = self._stated_limits()
        # Limits belong in the packed type, but some reanalyses give them as unpacked floats.
        are_unpacked = stored.dtype.kind != "f" and any(end.size and end.dtype.kind == "f" for end in stated)
        low, high = (
            (end[0] if end.dtype.kind == "f" else self._as_meant(int(end[0]))) if end.size else None for end in stated
        )
        if low is not None and high is not None and low > high:
            low, high = high, low
        for end, beyond in ((low, np.less), (high, np.greater)):
            if end is not None:
                missing |= beyond(values if are_unpacked else stored, end)
        return with_gaps(values, missing)


def as_text(value: Any) -> str:
    """An attribute's value as text, whether it was stored as text, as bytes or as an array of one."""
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()


def name_and_units(heading: str) -> tuple[str, str]:
    """The two parts of a heading such as "T (K)" or "x [mm]". The unit is empty if it has none."""
    found = _WITH_UNITS.fullmatch(heading)
    return (found[1], found[2]) if found else (heading, "")


def base_name(name: str) -> str:
    """A variable's name without its groups."""
    return name.rpartition("/")[2]


def describe(name: str, size: int, coordinate: Variable | None) -> Axis:
    """Work out what a dimension is, from its name and the attributes of its coordinate. The axis has no ticks yet."""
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
    elif " since " in units or " as %Y" in units or (coordinate and coordinate.dtype.kind in "Mm"):
        role = "t"
    elif text("positive") or units.lower() in _PRESSURE_UNITS:
        role = "z"
    else:
        role = next((role for one in names for role, pattern in _ROLE_NAMES.items() if re.fullmatch(pattern, one)), "")
    is_depth = coordinate is not None and (units.lower() in _PRESSURE_UNITS or any(map(_DOWNWARD.fullmatch, names)))
    down = text("positive").lower() == "down" if text("positive") else is_depth
    return Axis(name, size, role, None, units, down=role == "z" and down)


def describe_axis(name: str, units: str) -> Axis:
    """What a coordinate of this name and these units is, where nothing else is known of it."""
    return describe(name, 0, Variable(name, (name,), (0,), np.dtype(float), {"units": units}, np.empty(0).__getitem__))

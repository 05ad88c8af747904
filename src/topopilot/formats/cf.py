"""The CF conventions, by which NetCDF, HDF5, Zarr and xarray name their axes, pack values and mark gaps."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from topopilot.formats.axes import SPACE, Axis, match_lines
from topopilot.formats.blocks import Block, Index
from topopilot.formats.grids import Positions, check_axis
from topopilot.formats.values import check_memory, field_dtype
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
_PLAIN_ANGLE = re.compile(r"(nav_|geo|x)?(lon|long|lat|longitude|latitude)(s|_rho|2d)?", re.IGNORECASE)
_NAMELESS = re.compile(r"(phony_)?dim_?\d+")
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
        return _describe(_base(self.name), 0, self).role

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


def blocks_of(variables: Sequence[Variable], answer: str | None) -> Iterator[Block]:
    """Every variable that is data, rather than another's coordinates or bounds. `answer` is the user's on axes."""
    variables = _with_centres(list(map(_as_line, variables)))
    by_name = {variable.name: variable for variable in variables}
    links = ("coordinates", "bounds", "climatology", "edges")
    serving = {
        found for v in variables for link in links for n in v.text(link).split() if (found := _near(n, v, by_name))
    }
    maps = _position_arrays(variables)
    serving.update(maps)
    axes: dict[object, Axis] = {}
    positions: dict[Variable, Positions] = {}
    for variable in variables:
        if len(variable.shape) < 2 or variable in serving or variable.dtype.kind not in "biuf":
            continue
        dimensions, layouts = _dimensions(variable, by_name, maps, answer)
        own = []
        for name, size in zip(dimensions, variable.shape, strict=True):
            coordinate = _coordinate(name, size, variable, by_name)
            if (name, size, coordinate) not in axes:
                axes[name, size, coordinate] = _axis(name, size, coordinate)
            own.append(axes[name, size, coordinate])
        placing = {}
        for other in _placing(variable, by_name, maps):
            along = dict(zip(_dimensions(other, by_name, maps, answer)[0], other.shape, strict=True))
            if "" not in along and along.items() <= {(axis.name, axis.size) for axis in own}:
                placed = positions.setdefault(other, _positions(other, own, tuple(along)))
                if placed.coordinate.role not in placing or placed.coordinate.degrees:
                    placing[placed.coordinate.role] = placed
        yield Block(
            variable.name,
            tuple(own),
            variable.dtype,
            variable.decoded,
            variable.text("units"),
            order=variable.text("component_order"),
            layouts=layouts,
            positions=placing,
        )


def _base(name: str) -> str:
    return name.rpartition("/")[2]


def _near(name: str, variable: Variable, by_name: Mapping[str, Variable]) -> Variable | None:
    """In the variable's own group, or the nearest above it."""
    groups = variable.name.split("/")[:-1]
    paths = ("/".join([*groups[:depth], name.lstrip("/")]) for depth in range(len(groups), -1, -1))
    return next((by_name[path] for path in paths if path in by_name), None)


def _is_map(variable: Variable) -> bool:
    """A longitude or a latitude. Without units, long_wave and wind_lat only look like them."""
    name = _base(variable.name)
    return _describe(name, 0, variable).degrees and bool(variable.text("units") or _PLAIN_ANGLE.fullmatch(name))


def _position_arrays(variables: Sequence[Variable]) -> list[Variable]:
    """Those that give a coordinate of every point: longitudes and latitudes, or what NumPy's meshgrid makes."""
    solid = {v.name.lower(): v for v in variables if len(v.shape) > 1}
    found = [v for v in solid.values() if _is_map(v)]
    for name, x in solid.items():
        if _base(name) == "x" and len(x.shape) <= 3:
            group = [solid.get(name[:-1] + role) for role in "xyz"[: len(x.shape)]]
            if len(alike := [v for v in group if v and v.shape == x.shape]) == len(group):
                found += alike
    return found


def _neighbours(variable: Variable, by_name: Mapping[str, Variable]) -> list[Variable]:
    group = variable.name.rpartition("/")[0]
    return [other for other in by_name.values() if other.name.rpartition("/")[0] in (group, "")]


def _as_line(variable: Variable) -> Variable:
    """MATLAB, and a sparse meshgrid, keep coordinates as a row or a column."""
    long = [place for place, size in enumerate(variable.shape) if size > 1]
    if len(long) != 1 or len(variable.shape) < 2 or any(variable.dimensions) or not variable.role:
        return variable

    def fetch(index: Index) -> Array:
        return np.ravel(variable.fetch((slice(None),) * len(variable.shape)))[index]

    return replace(variable, dimensions=("",), shape=(variable.shape[long[0]],), fetch=fetch, lies_along=long[0])


def _with_centres(variables: list[Variable]) -> list[Variable]:
    """A histogram, and many a simulation, keeps the edges of its cells: one more than there are values."""
    nameless = [v for v in variables if not any(v.dimensions) and v.dtype.kind in "iuf"]
    lines = [v for v in nameless if len(v.shape) == 1 and v.role in SPACE]

    def fit(spare: int) -> bool:
        return any(Counter(line.shape[0] - spare for line in lines) <= Counter(v.shape) for v in nameless)

    def centres(line: Variable, index: Index) -> Array:
        edges = line.decoded((slice(None),)).astype(float)
        return np.asarray((edges[:-1] + np.diff(edges) / 2)[index])

    if len(lines) < 2 or fit(0) or not fit(1):
        return variables
    centred = {
        line: replace(
            line,
            shape=(line.shape[0] - 1,),
            attributes={name: line.text(name) for name in ("units", "standard_name", "axis")},
            fetch=partial(centres, line),
            from_edges=True,
        )
        for line in lines
    }
    return [centred.get(variable, variable) for variable in variables]


def _lines(variable: Variable, by_name: Mapping[str, Variable], neighbours: list[Variable]) -> dict[str, Variable]:
    """The coordinates that may be a variable's, by role: those beside it, or else the file's only ones."""

    def fitting(among: Iterable[Variable]) -> list[Variable]:
        return [v for v in among if len(v.shape) == 1 and v.shape[0] in variable.shape and v.role]

    if len(beside := {v.role: v for v in fitting(neighbours)}) >= 2:
        return beside
    anywhere = fitting(by_name.values())
    return by_role if len(by_role := {v.role: v for v in anywhere}) == len(anywhere) else beside


def _dimensions(
    variable: Variable, by_name: Mapping[str, Variable], maps: list[Variable], answer: str | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Their names, and the layouts to choose from if those are provisional.

    A plain HDF5 file names no dimensions, but often keeps x, y and z, or lat and lon, beside its data.
    """
    names = tuple("" if _NAMELESS.fullmatch(n) and not _near(n, variable, by_name) else n for n in variable.dimensions)
    if any(names):
        return tuple(name or f"axis{place}" for place, name in enumerate(names)), ()
    neighbours = _neighbours(variable, by_name)
    lines = _lines(variable, by_name, neighbours)
    sides = {role: line.shape[0] for role, line in lines.items()}
    hints = {role: line.lies_along for role, line in lines.items() if line.lies_along is not None}
    # Between edges, NumPy's histograms have x first, and Matplotlib's meshes have it last.
    x_is_last = not any(line.from_edges for line in lines.values())
    roles, layouts = match_lines(variable.shape, sides, hints, answer, x_is_last)
    if roles:
        called = {role: _base(line.name) if line in neighbours else line.name for role, line in lines.items()}
        return tuple(called.get(role, f"axis{place}") for place, role in enumerate(roles)), layouts
    for other in maps:
        if other in neighbours and other.shape == variable.shape[-(rank := len(other.shape)) :] and rank <= 3:
            return (*(f"axis{place}" for place in range(len(names) - rank)), *("layer", "row", "column")[-rank:]), ()
    return names, ()


def _coordinate(name: str, size: int, variable: Variable, by_name: Mapping[str, Variable]) -> Variable | None:
    own = _near(name, variable, by_name) if name else None
    if own and own.shape == (size,):
        return own
    lines = (v for v in _neighbours(variable, by_name) if name and v.dimensions == (name,) and v.shape == (size,))
    linked = variable.text("coordinates").split()
    # Many models write x(nx), and link it to nothing.
    role = _describe(name, 0, None).role
    usual = (role, f"{role}c") if role in SPACE else ()
    return next(
        (v for v in lines if _is_map(v) or _base(v.name).lower() in usual or (_base(v.name) in linked and v.role)),
        None,
    )


def _describe(name: str, size: int, coordinate: Variable | None) -> Axis:
    text = coordinate.text if coordinate else lambda _: ""
    units = text("units")
    names = [text("standard_name"), name.lower(), _base(coordinate.name).lower() if coordinate else ""]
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


def _axis(name: str, size: int, coordinate: Variable | None) -> Axis:
    axis = _describe(name, size, coordinate)
    if coordinate is None or coordinate.dtype.kind not in "iuf":
        return replace(axis, degrees=False)
    check_axis(name, size)
    return replace(axis, ticks=coordinate.decoded((slice(None),)))


def _placing(variable: Variable, by_name: Mapping[str, Variable], maps: list[Variable]) -> list[Variable]:
    linked = [found for name in variable.text("coordinates").split() if (found := _near(name, variable, by_name))]
    candidates = linked or [other for other in _neighbours(variable, by_name) if other in maps]
    return [other for other in candidates if len(other.shape) > 1 and other.role in SPACE]


def _positions(variable: Variable, axes: Sequence[Axis], along: tuple[str, ...]) -> Positions:
    """WRF repeats its coordinates at every step, and the first are taken."""
    single = {axis.name for axis in axes if axis.role == "t" or axis.size == 1}
    index = tuple(0 if name in single else slice(None) for name in along)
    check_memory([(3, "float64")], int(np.prod([a.size for a in axes if a.name in {*along} - single], dtype=object)))
    coordinate = _describe(_base(variable.name), 0, variable)
    return Positions(tuple(name for name in along if name not in single), coordinate, partial(variable.decoded, index))


def describe_axis(name: str, units: str) -> Axis:
    """What a coordinate of this name and these units is, where nothing else is known of it."""
    return _describe(name, 0, Variable(name, (name,), (0,), np.dtype(float), {"units": units}, np.empty(0).__getitem__))

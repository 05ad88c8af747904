"""The CF conventions, by which variables are told from their coordinates and placed by them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial, reduce
from math import prod
from types import MappingProxyType
from typing import Any

import numpy as np

from topopilot.formats.array_block import Positions
from topopilot.formats.axes import SPACE, Axis, match_lines, parse_picks
from topopilot.formats.blocks import NO_FIELD, Block, Index
from topopilot.formats.cf_maps import direction_of, projection_of
from topopilot.formats.cf_meshes import Meshes, with_esmf_columns
from topopilot.formats.cf_times import single_time, with_times
from topopilot.formats.grids import check_axis
from topopilot.formats.reader import Answers, Malformed
from topopilot.formats.values import check_memory, with_gaps
from topopilot.formats.variable import Variable, as_text, base_name, describe
from topopilot.kernels.arrays import Array

_PLAIN_ANGLE = re.compile(r"(nav_|geo|x)?(lon|long|lat|longitude|latitude)(s|_rho|2d)?", re.IGNORECASE)
_NAMELESS = re.compile(r"(phony_)?dim_?\d+")


def blocks_of(
    variables: Sequence[Variable],
    answers: Answers,
    about: Mapping[str, Any] = MappingProxyType({}),
    elsewhere: Meshes | None = None,
) -> Iterator[Block]:
    """Every variable that is data, rather than another's coordinates or bounds.

    `about` holds the file's own attributes, and `elsewhere` is as in `Meshes`.
    """
    variables = _with_centres(list(map(_as_line, with_esmf_columns(variables))))
    if not any(len(v.shape) > 1 and min(v.shape) > 1 for v in variables):
        variables = list(map(_as_points, variables))
    meshes = Meshes(variables, answers, about, elsewhere)
    blocks = list(_blocks(variables, answers.axes, about, meshes))
    # Stations beside a grid or a mesh are seldom what is wanted, and would have every user asked which array is.
    sure = [block for block in blocks if not (block.mesh and block.mesh.doubt)]
    blocks = sure if any(block.mesh or _may_be_grid(block) for block in sure) else blocks
    if meshes.fault and not any(block.mesh or _may_be_grid(block) for block in blocks):
        raise meshes.fault
    if not blocks:
        raise Malformed(_without_fields(variables, meshes))
    return (block if "expver" in parse_picks(answers.axes or "") else _in_one_version(block) for block in blocks)


def _without_fields(variables: Sequence[Variable], meshes: Meshes) -> str:
    """A clause on what a file holds instead."""
    if meshes.sizes and any(map(meshes.is_of_model, meshes.sizes)):
        return (
            "it holds a mesh, but no values on its nodes or faces. Name it as the mesh_file of the file that has them"
        )
    listed = [
        f"{v.name} ({' × '.join(map(str, v.shape)) or 'one value'}{', complex' * (v.dtype.kind == 'c')})"
        for v in variables[:8]
    ]
    return NO_FIELD + (f", only {', '.join(listed)}" if listed else "")


def _may_be_grid(block: Block) -> bool:
    return {"x", "y"} <= {axis.role for axis in block.axes}


def _as_points(variable: Variable) -> Variable:
    """Where a file has nothing but nameless lists, those of one length are of the same points."""
    if any(variable.dimensions) or prod(variable.shape) != max(variable.shape, default=0):
        return variable
    return replace(_flattened(variable), dimensions=(f"points_{max(variable.shape)}",))


def _in_one_version(block: Block) -> Block:
    """ERA5 has each time in one half of `expver`, the final or the preliminary one, and nothing in the other."""
    place = next((at for at, axis in enumerate(block.axes) if axis.name == "expver" and axis.size > 1), None)
    if place is None:
        return block
    versions = block.axes[place]

    def fetch(index: Index) -> Array:
        order = range(versions.size) if versions.ticks is None else np.argsort(versions.ticks).tolist()
        parts = (block.fetch((*index[:place], version, *index[place:])) for version in order)
        return reduce(lambda final, later: np.where(np.isnan(final), later, final), parts)

    return replace(block, axes=block.axes[:place] + block.axes[place + 1 :], fetch=fetch)


def _blocks(variables: list[Variable], answer: str | None, about: Mapping[str, Any], meshes: Meshes) -> Iterator[Block]:
    by_name = {variable.name: variable for variable in variables}
    links = ("coordinates", "bounds", "climatology", "edges")
    serving = {
        found for v in variables for link in links for n in v.text(link).split() if (found := _near(n, v, by_name))
    }
    maps = _position_arrays(variables)
    serving.update(maps)
    axes: dict[object, Axis] = {}
    positions: dict[Variable, Positions] = {}
    time_of, projected = cache(single_time), cache(projection_of)
    flat_axis = cache(_flat_axis)
    for variable in variables:
        if variable in serving or variable.dtype.kind not in "biuf" or meshes.is_structure(variable):
            continue
        on_mesh = meshes.axis_of(variable)
        if on_mesh is None and (len(variable.shape) < 2 or meshes.has_edge_axis(variable)):
            continue
        mesh = None if on_mesh is None else meshes.domain(variable.dimensions[on_mesh], variable.shape[on_mesh])
        if variable.dimensions == (base_name(variable.name),) or (on_mesh is not None and mesh is None):
            continue
        dimensions, layouts = _dimensions(variable, by_name, maps, answer)
        own, neighbours = [], tuple(_neighbours(variable, by_name))
        for place, (name, size) in enumerate(zip(dimensions, variable.shape, strict=True)):
            if place == on_mesh:
                own.append(Axis(name, size, "x"))
                continue
            coordinate = _coordinate(name, size, variable, by_name)
            if (name, size, coordinate) not in axes:
                axes[name, size, coordinate] = _axis(name, size, coordinate, neighbours)
            own.append(axes[name, size, coordinate])
        # The long form names several, as in "crs: x y wgs84: lat lon".
        mappings = (_near(name.rstrip(":"), variable, by_name) for name in variable.text("grid_mapping").split())
        x = next((axis for axis in own if axis.role == "x"), own[-1])
        # A turned map has its x as a table.
        tables = (
            describe(base_name(v.name), 0, v) for v in _linked(variable, by_name) if x.ticks is None and v.shape[1:]
        )
        x = next((one for one in tables if one.role == "x" and not one.degrees), x)
        projection = next(filter(None, (projected(mapping, x) for mapping in mappings if mapping)), None)
        placing = {}
        for other in _placing(variable, by_name, maps):
            along = dict(zip(_dimensions(other, by_name, maps, answer)[0], other.shape, strict=True))
            if "" not in along and along.items() <= {(axis.name, axis.size) for axis in own}:
                placed = positions.setdefault(other, _positions(other, own, tuple(along)))
                if placed.coordinate.role not in placing or placed.coordinate.degrees != bool(projection):
                    placing[placed.coordinate.role] = placed
        periodic = variable.text("periodic_axes") or as_text(about.get("periodic_axes", ""))
        yield Block(
            variable.name,
            tuple(own),
            variable.meant_dtype,
            _off_land(variable, by_name),
            variable.text("units"),
            order=variable.text("component_order"),
            layouts=layouts,
            positions=placing,
            flat_axes={one.role: one for one in map(flat_axis, _linked(variable, by_name)) if one},
            periodic_axes=tuple(role for role in SPACE if role in periodic.split()) if periodic else None,
            time=None if "t" in (axis.role for axis in own) else time_of(_linked(variable, by_name), neighbours),
            projection=projection,
            direction=direction_of(variable, about),
            mesh=mesh,
        )


def _off_land(variable: Variable, by_name: Mapping[str, Variable]) -> Callable[[Index], Array]:
    """Reads the variable. ROMS may leave zeros on land in those that change with time, and has masks that say where."""
    masks = (by_name.get(f"mask_{points}") for points in ("rho", "u", "v", "psi"))
    mask = next((one for one in masks if one and one.dimensions == variable.dimensions[-2:]), None)
    if mask is None or variable.dimensions[0] != "ocean_time" or len(variable.shape) < 3:
        return variable.decoded

    def fetch(index: Index) -> Array:
        values = variable.decoded(index)
        return with_gaps(values, np.broadcast_to(mask.decoded(index[-2:]) == 0, values.shape))

    return fetch


def _near(name: str, variable: Variable, by_name: Mapping[str, Variable]) -> Variable | None:
    """In the variable's own group, or the nearest above it."""
    groups = variable.name.split("/")[:-1]
    paths = ("/".join([*groups[:depth], name.lstrip("/")]) for depth in range(len(groups), -1, -1))
    return next((by_name[path] for path in paths if path in by_name), None)


def _is_map(variable: Variable) -> bool:
    """A longitude or a latitude. Without units, long_wave and wind_lat only look like them."""
    name = base_name(variable.name)
    return describe(name, 0, variable).degrees and bool(variable.text("units") or _PLAIN_ANGLE.fullmatch(name))


def _position_arrays(variables: Sequence[Variable]) -> list[Variable]:
    """Those that give a coordinate of every point: longitudes and latitudes, or what NumPy's meshgrid makes."""
    solid = {v.name.lower(): v for v in variables if len(v.shape) > 1}
    found = [v for v in solid.values() if _is_map(v)]
    for name, x in solid.items():
        if base_name(name) == "x" and len(x.shape) <= 3:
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
    return replace(_flattened(variable), lies_along=long[0])


def _flattened(variable: Variable) -> Variable:
    def fetch(index: Index) -> Array:
        return np.ravel(variable.fetch((slice(None),) * len(variable.shape)))[index]

    return replace(variable, dimensions=("",), shape=(prod(variable.shape),), fetch=fetch)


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
    x_is_last = variable.x_is_last and not any(line.from_edges for line in lines.values())
    roles, layouts = match_lines(variable.shape, sides, hints, answer, x_is_last)
    if roles:
        called = {role: base_name(line.name) if line in neighbours else line.name for role, line in lines.items()}
        return tuple(called.get(role, f"axis{place}") for place, role in enumerate(roles)), layouts
    for other in (other for other in maps if other in neighbours and len(other.shape) <= 3):
        rank, spare = len(other.shape), len(names) - len(other.shape)
        # NumPy's users put time before the axes in space, and MATLAB's after them.
        for start in (spare, 0) if variable.x_is_last else (0, spare):
            if start >= 0 and variable.shape[start : start + rank] == other.shape:
                found = [f"axis{place}" for place in range(len(names))]
                found[start : start + rank] = ("layer", "row", "column")[-rank:]
                last = rank if start == 0 else 0
                if spare == 1 and "t" in lines and lines["t"] in neighbours and sides["t"] == variable.shape[last]:
                    found[last] = base_name(lines["t"].name)
                return tuple(found), ()
    return names, ()


def _coordinate(name: str, size: int, variable: Variable, by_name: Mapping[str, Variable]) -> Variable | None:
    own = _near(name, variable, by_name) if name else None
    if own and own.shape == (size,):
        return own
    lines = (v for v in _neighbours(variable, by_name) if name and v.dimensions == (name,) and v.shape == (size,))
    linked = variable.text("coordinates").split()
    # Many models write x(nx), and link it to nothing.
    role = describe(name, 0, None).role
    usual: tuple[str, ...] = (role, f"{role}c") if role in SPACE else ()
    # Likewise time(record), unless it is the time of each row of a swath.
    if not role and len(variable.shape) > 2 and name == variable.dimensions[0]:
        usual = ("time",)
    return next(
        (
            v
            for v in lines
            if _is_map(v) or base_name(v.name).lower() in usual or (base_name(v.name) in linked and v.role)
        ),
        None,
    )


def _axis(name: str, size: int, coordinate: Variable | None, neighbours: Sequence[Variable]) -> Axis:
    axis = describe(name, size, coordinate)
    if coordinate is None or coordinate.dtype.kind not in "iuf":
        labels = coordinate.fetch((slice(None),)) if coordinate and axis.role == "m" else None
        axis = replace(axis, degrees=False, ticks=labels)
    else:
        check_axis(name, size)
        # A valid range that its own coordinates exceed, as ±89° beside the poles, is a slip.
        unlimited = {key: value for key, value in coordinate.attributes.items() if not key.startswith("valid_")}
        is_limited = axis.role not in SPACE or coordinate.meant_dtype != coordinate.dtype
        ticks = (coordinate if is_limited else replace(coordinate, attributes=unlimited)).decoded((slice(None),))
        # Depths that are all below zero are heights.
        down = axis.down and (bool(coordinate.text("positive")) or not (ticks <= 0).all())
        axis = replace(axis, ticks=ticks, down=down)
    return with_times(axis, coordinate, neighbours) if axis.role == "t" else axis


def _flat_axis(scalar: Variable) -> Axis | None:
    """Where a slice was cut. The standard `height` of a 2 m temperature is rather a part of what is measured."""
    if scalar.shape or scalar.dtype.kind not in "iuf" or scalar.text("axis").lower() not in SPACE:
        return None
    axis = replace(describe(base_name(scalar.name), 1, scalar), ticks=np.ravel(scalar.decoded(())))
    return None if axis.role == "z" and scalar.text("standard_name") else axis


def _linked(variable: Variable, by_name: Mapping[str, Variable]) -> tuple[Variable, ...]:
    return tuple(found for name in variable.text("coordinates").split() if (found := _near(name, variable, by_name)))


def _placing(variable: Variable, by_name: Mapping[str, Variable], maps: list[Variable]) -> list[Variable]:
    linked = [other for other in _linked(variable, by_name) if other.shape]
    candidates = linked or [other for other in _neighbours(variable, by_name) if other in maps]
    return [other for other in candidates if len(other.shape) > 1 and other.role in SPACE]


def _positions(variable: Variable, axes: Sequence[Axis], along: tuple[str, ...]) -> Positions:
    check_memory([(3, "float64")], prod(axis.size for axis in axes if axis.name in along and axis.role != "t"))
    return Positions(along, describe(base_name(variable.name), 0, variable), variable.decoded)

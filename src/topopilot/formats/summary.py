"""What a file or a series holds, from its header alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from topopilot.data.base import counted
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.data.times import Times
from topopilot.formats.reader import ArrayInfo
from topopilot.formats.source import Source

MOST_ARRAYS_LISTED = 100


def facts(source: Source) -> dict[str, Any]:
    """What the source holds, as values that can be written as JSON."""
    header = source.header
    doubts = {str(one): one for one in (*(array.doubt for array in header.arrays), source.doubt) if one}.values()
    questions = [{"parameter": d.parameter, "text": d.message, "choices": list(d.choices)} for d in doubts]
    if all(array.doubt for array in header.arrays):
        return {"path": source.path, "arrays": [{"name": a.name} for a in header.arrays], "questions": questions}
    return {
        "path": source.path,
        **_domain_facts(header.grid),
        "steps": source.steps,
        "series": source.is_series,
        "times": _time_facts(source.timeline.times),
        **({"members": list(source.timeline.members)} if source.timeline.members else {}),
        "atoms": 0 if header.atoms is None else len(header.atoms.numbers),
        "arrays": [
            {"name": array.name, "components": array.components, "dtype": array.dtype, "units": array.units}
            | {"steps": _steps(source, array)}
            | ({"grid": _domain_facts(other)} if (other := header.other_grids.get(array.name)) else {})
            for array in header.arrays
        ],
        "questions": questions,
    }


def _time_facts(times: Times | None) -> dict[str, Any] | None:
    if times is None:
        return None
    values = [value if times.text(n) else None for n, value in enumerate(times.column().tolist())]
    return {"values": values, "units": "" if times.calendar else times.units, "calendar": times.calendar}


def _projection_name(grid: Domain) -> str:
    if not grid.projection:
        return ""
    mapping = grid.projection.mapping
    own = mapping.get("grid_mapping_name") or mapping.get("projected_crs_name")
    return str(own or ("given as WKT" if mapping else "given by longitudes and latitudes"))


def _domain_facts(grid: Domain) -> dict[str, Any]:
    common: dict[str, Any] = {
        "dimension": grid.dimension,
        "bounds": grid.bounds.T.tolist(),
        "axes": list(grid.axis_titles),
    }
    common |= {"units": list(grid.units), "downward": grid.downward, "projection": _projection_name(grid) or None}
    if not isinstance(grid, Grid):
        return {
            "domain": "mesh",
            **common,
            "points": grid.size,
            "cells": len(grid.cells),
            "geographic": grid.geographic,
        }
    return {
        "domain": "grid" if grid.points is None else "curvilinear grid",
        **common,
        "shape": list(grid.shape),
        "spacing": (grid.spacing if grid.points is None else grid.cell_sides).tolist(),
        "periodic": [axis for axis, wraps in zip("xyz", grid.periodic, strict=True) if wraps],
        "geographic": grid.geographic,
    }


def _steps(source: Source, array: ArrayInfo) -> int:
    return source.given(source.answers, [array.name]).steps


def _described(grid: Domain) -> str:
    if not isinstance(grid, Grid):
        cells = counted(len(grid.cells), *(("triangle",) if grid.dimension == 2 else ("tetrahedron", "tetrahedra")))
        return f"a {'geographic ' * grid.geographic}mesh of {grid.describe()} points and {cells}"
    wrapping = ", ".join(axis for axis, wraps in zip("xyz", grid.periodic, strict=True) if wraps)
    sort = ("curvilinear " if grid.points is not None else "") + ("geographic " if grid.geographic else "")
    periodic = f", periodic in {wrapping}" if wrapping else ""
    projection = f", projection {name}" if (name := _projection_name(grid)) else ""
    downward = ", with z downward" if grid.downward else ""
    return f"a {grid.dimension}D {sort}grid of {grid.describe()} points{periodic}{projection}{downward}"


def _line(source: Source, array: ArrayInfo, values: str) -> str:
    if array.doubt:
        choices = f" For `{array.doubt.parameter}`: {' or '.join(array.doubt.choices)}." if array.doubt.choices else ""
        return f"- `{array.name}`: {array.doubt}{choices}"
    other, steps = source.header.other_grids.get(array.name), _steps(source, array)
    notes = [
        array.dtype,
        (f"{array.components} components" if array.components > 1 else "")
        + (f" ({array.order})" if array.order else ""),
        f"in {array.units}" if array.units else "",
        array.note,
        f"on {_described(other)}" if other else "",
        counted(steps, "member" if array.members else "time step") * (steps != source.steps),
        values,
    ]
    return f"- `{array.name}`: {', '.join(filter(None, notes))}"


def _when(times: Times | None) -> str:
    if times is None:
        return ""
    known = np.flatnonzero(np.isfinite(times.values))
    first, last = times.text(known[0]), times.text(known[-1])
    calendar = f" ({times.calendar} calendar)" if times.calendar not in ("", "standard", "proleptic_gregorian") else ""
    return (f" from {first} to {last}" if len(known) > 1 else f" at {first}") + calendar


def contents(source: Source, ranges: Mapping[str, str] | None = None) -> str:
    """Describe the grid, the times and each array, with its range of values if `ranges` has that."""
    header, grid = source.header, source.header.grid
    lines = [_line(source, array, (ranges or {}).get(array.name, "")) for array in header.arrays[:MOST_ARRAYS_LISTED]]
    lines += [f"- and {len(header.arrays) - len(lines):,} more"] if len(header.arrays) > len(lines) else []
    if all(array.doubt for array in header.arrays):
        return f"`{source.name}` doesn't say how it is laid out.\n\n" + "\n".join(lines)
    ends = zip(grid.axis_titles, *grid.bounds, strict=True)
    extent = ", ".join(f"{axis} {low:.6g} to {high:.6g}" for axis, low, high in ends if low or high)
    series = f", {source.steps} {source.timeline.noun}s" if source.is_series else ""
    series += _when(source.timeline.times)
    lines += [f"\n{source.doubt}"] if source.doubt else []
    atoms = f"; {counted(len(header.atoms.numbers), 'atom')}" if header.atoms else ""
    return f"`{source.name}`: {_described(grid)}{series}; {extent}{atoms}.\n\n" + "\n".join(lines)

"""Results as files. The suffix picks the format."""

import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path

from topopilot.data.base import Data, Samples, Shape, Table, place_columns, xyz_columns
from topopilot.data.fields import Field, TensorField, VectorField
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.data.times import UNTIMED, Timeline, Times
from topopilot.errors import BadInput
from topopilot.formats.atomic import replacing
from topopilot.formats.omissions import omissions
from topopilot.formats.options import ExportAdapter, ExportOptions
from topopilot.formats.suffixes import suffix_of, with_tag
from topopilot.formats.writers.arrays import write_npy
from topopilot.formats.writers.images import IMAGE_SUFFIXES, is_evenly_sampled, write_image
from topopilot.formats.writers.joining import join_steps
from topopilot.formats.writers.netcdf import write_netcdf
from topopilot.formats.writers.tables import write_csv
from topopilot.formats.writers.vtk import vtk_suffixes, write_samples, write_shape

FORM_SUFFIXES = {
    "table": (".csv",),
    "shape": (".vtp", ".vtk"),
    "samples": (".vti", ".vtk", ".vts", ".vtu", ".vtp", ".nc", ".npy", *IMAGE_SUFFIXES),
}
# The columns and the arrays of a shape that are in the units of the field's values.
_VALUE_NAMES = {
    "table": ("value", "persistence", "birth", "lower_value"),
    "shape": ("Scalar", "Persistence", "Birth", "Death"),
    "samples": (),
}


def suffixes(data_type: type[Data], domain: Domain | None = None) -> tuple[str, ...]:
    """With a domain, only those that keep its geometry, the most usual first."""
    by_form = dict(FORM_SUFFIXES)
    if domain is not None:
        by_form["samples"] = (*vtk_suffixes(domain), *((".nc", ".npy") if isinstance(domain, Grid) else ()))
        by_form["samples"] += IMAGE_SUFFIXES * is_evenly_sampled(domain)
    if issubclass(data_type, VectorField | TensorField):
        by_form["samples"] = tuple(suffix for suffix in by_form["samples"] if suffix not in IMAGE_SUFFIXES)
    fitting = (suffix for form, endings in by_form.items() if data_type.has_form(form) for suffix in endings)
    return tuple(dict.fromkeys(fitting))


def planned_files(data_type: type[Data], path: Path, steps: int | None, timeline: Timeline = UNTIMED) -> list[Path]:
    """The files that `export` will write. `steps` is None unless the results are a series."""
    if _form(data_type, path) == "samples" and steps is not None and not _is_netcdf(path):
        return [_numbered(path, timeline.number(position)) for position in range(steps)]
    return [path]


def export(
    results: Iterable[Data],
    path: Path,
    series: bool,
    adapter: ExportAdapter | None = None,
    *,
    timeline: Timeline = UNTIMED,
    units: str = "",
    provenance: str = "",
    tell: Callable[[str], object] = lambda _: None,
) -> list[Path]:
    """Writes one result, or a series of them taken one at a time. If any step fails, no file changes.

    `units` are those of the field that the results come from. `tell` gets a sentence on what the format can't hold.
    VTK and NetCDF files record the `provenance`.
    """
    remaining = iter(results)
    first = next(remaining, None)
    if first is None:
        raise BadInput(f"There are no steps to write to {path}.")
    form = _form(type(first), path)
    adapter = adapter or ExportAdapter(ExportOptions(), getattr(first, "grid", None) if first.in_space else None)
    named, units = _units(first, form, units)
    arrays = list(adapter.samples(first.samples()).arrays) if suffix_of(path) in (".npy", *IMAGE_SUFFIXES) else []
    omitted = omissions(
        adapter.part(first), path, adapter.written_domain, units if named else "", timeline.times, arrays
    )
    # An iterator lets go of its list once it is spent, and with it of the first step.
    steps = map(adapter.part, chain(iter([first]), remaining))
    del first
    if not series and _spans_steps(timeline):
        timeline = UNTIMED
    by_name = dict.fromkeys(map(adapter.name, named), units)
    if form == "samples":
        grids = (adapter.samples(result.samples()) for result in steps)
        written = _export_samples(grids, path, series, by_name, timeline, provenance)
    else:
        with replacing(path) as temporary:
            if form == "table":
                tables = (_stamped(result.table(), timeline, at, series) for at, result in enumerate(steps))
                write_csv(map(adapter.table, tables), temporary)
            else:
                shapes = (result.shape() for result in steps)
                _write_shapes(shapes, temporary, series, by_name, timeline, adapter, provenance)
        written = [path]
    if omitted:
        tell(omitted)
    return written


def _form(data_type: type[Data], path: Path) -> str:
    for form, endings in FORM_SUFFIXES.items():
        if data_type.has_form(form) and suffix_of(path) in endings:
            return form
    fitting = suffixes(data_type)
    cure = f"Use {' or '.join(fitting)}." if fitting else "No file format holds it."
    raise BadInput(f"The {data_type.noun} can't be exported as {path.name}. {cure}")


def _numbered(path: Path, step: int) -> Path:
    return with_tag(path, f"{step:04d}")


def _is_netcdf(path: Path) -> bool:
    return path.suffix.lower() == ".nc"


def _units(result: Data, form: str, units: str) -> tuple[list[str], str]:
    """The arrays or columns that hold the field's values, and their units."""
    if isinstance(result, Field):
        return [result.name] if result.units else [], result.units
    if form == "table":
        return [name for name in result.table() if name in _VALUE_NAMES[form]] if units else [], units
    return list(_VALUE_NAMES[form]) if units else [], units


def _spans_steps(timeline: Timeline) -> bool:
    return any(
        part is not None and len(part) > 1
        for part in (timeline.times, timeline.files, timeline.numbers, timeline.members)
    )


def _time_at(timeline: Timeline, position: int) -> Times | None:
    return None if timeline.times is None else timeline.times.part([position])


def _stamped(table: Table, timeline: Timeline, position: int, series: bool) -> Table:
    """A result that spans time, as tracks do, has its own steps and times."""
    return table if "step" in table and not series else timeline.stamped(table, position, series)


def _export_samples(
    grids: Iterable[Samples], path: Path, series: bool, units: Mapping[str, str], timeline: Timeline, provenance: str
) -> list[Path]:
    if _is_netcdf(path):
        with replacing(path) as temporary:
            write_netcdf(grids, temporary, series, units, timeline, provenance)
        return [path]
    written = []
    with ExitStack() as renames:
        for position, samples in enumerate(grids):
            written.append(_numbered(path, timeline.number(position)) if series else path)
            temporary = renames.enter_context(replacing(written[-1]))
            if path.suffix.lower() == ".npy":
                write_npy(samples, temporary)
            elif suffix_of(path) in IMAGE_SUFFIXES:
                write_image(samples, temporary, suffix_of(path), units.get(next(iter(samples.arrays)), ""))
            else:
                write_samples(samples, temporary, units, _time_at(timeline, position), provenance)
    return written


def _write_shapes(
    shapes: Iterable[Shape],
    path: Path,
    series: bool,
    units: Mapping[str, str],
    timeline: Timeline,
    adapter: ExportAdapter,
    provenance: str,
) -> None:
    whole = (_with_place_and_time(shape, adapter.domain, timeline, at, series) for at, shape in enumerate(shapes))
    if not series:
        write_shape(
            adapter.shape(next(whole)), path, None, units, adapter.written_domain, _time_at(timeline, 0), provenance
        )
        return
    with tempfile.TemporaryFile(dir=path.parent) as scratch:
        joined, vertices = join_steps(whole, scratch)
        write_shape(adapter.shape(joined), path, vertices, units, adapter.written_domain, timeline.times, provenance)


def _with_place_and_time(shape: Shape, domain: Domain | None, timeline: Timeline, position: int, series: bool) -> Shape:
    """Its points gain what the rows of a table have: `lon` and `lat`, `step`, and `time` or `file`."""
    places = place_columns(domain, shape.points) if domain else xyz_columns(shape.points)
    columns = _stamped({**shape.point_arrays, **places}, timeline, position, series)
    kept = {name: column for name, column in columns.items() if name not in ("x", "y", "z")}
    return replace(shape, point_arrays=kept)

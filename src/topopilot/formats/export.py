"""Results as files. The suffix picks the format."""

import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

import numpy as np

from topopilot.data.base import Data, Samples, Table
from topopilot.data.fields import Field
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.errors import BadInput
from topopilot.formats.atomic import replacing
from topopilot.formats.options import ExportOptions, Fitting
from topopilot.formats.writers.arrays import write_netcdf, write_npy
from topopilot.formats.writers.joining import join_steps
from topopilot.formats.writers.tables import write_csv
from topopilot.formats.writers.vtk import vtk_suffixes, write_samples, write_shape

FORM_SUFFIXES = {
    "table": (".csv",),
    "shape": (".vtp", ".vtk"),
    "samples": (".vti", ".vtk", ".vts", ".vtu", ".vtp", ".nc", ".npy"),
}


def suffixes(data_type: type[Data], domain: Domain | None = None) -> tuple[str, ...]:
    """With a domain, only those that keep its geometry, the most usual first."""
    by_form = dict(FORM_SUFFIXES)
    if domain is not None:
        by_form["samples"] = (*vtk_suffixes(domain), *((".nc", ".npy") if isinstance(domain, Grid) else ()))
    fitting = (suffix for form, endings in by_form.items() if data_type.has_form(form) for suffix in endings)
    return tuple(dict.fromkeys(fitting))


def planned_files(data_type: type[Data], path: Path, steps: int | None) -> list[Path]:
    """The files that `export` will write. `steps` is None unless the results are a series."""
    if _form(data_type, path) == "samples" and steps is not None and not _is_netcdf(path):
        return [_numbered(path, step) for step in range(steps)]
    return [path]


def export(results: Iterable[Data], path: Path, series: bool, fitting: Fitting | None = None) -> list[Path]:
    """Writes one result, or a series of them taken one at a time. If any step fails, no file changes."""
    remaining = iter(results)
    first = next(remaining, None)
    if first is None:
        raise BadInput(f"There are no steps to write to {path}.")
    form = _form(type(first), path)
    fitting = fitting or Fitting(ExportOptions(), None)
    units = {fitting.name(first.name): first.units} if isinstance(first, Field) and first.units else {}
    # An iterator lets go of its list once it is spent, and with it of the first step.
    steps = chain(iter([first]), remaining)
    del first
    grids = (fitting.samples(result.samples()) for result in steps)
    if form == "samples" and series and not _is_netcdf(path):
        return _export_grids(grids, path, units)
    with replacing(path) as temporary:
        if _is_netcdf(path):
            write_netcdf(grids, temporary, series, units)
        elif form == "samples":
            _write_grid(next(grids), temporary, units)
        elif form == "table":
            tables = (result.table() for result in steps)
            whole = (_with_step(table, step) for step, table in enumerate(tables)) if series else tables
            write_csv(map(fitting.table, whole), temporary)
        elif series:
            with tempfile.TemporaryFile(dir=temporary.parent) as scratch:
                shape, vertices = join_steps((result.shape() for result in steps), scratch)
                write_shape(fitting.shape(shape), temporary, vertices)
        else:
            write_shape(fitting.shape(next(steps).shape()), temporary)
    return [path]


def _form(data_type: type[Data], path: Path) -> str:
    for form, endings in FORM_SUFFIXES.items():
        if data_type.has_form(form) and path.suffix.lower() in endings:
            return form
    fitting = suffixes(data_type)
    cure = f"Use {' or '.join(fitting)}." if fitting else "No file format holds it."
    raise BadInput(f"The {data_type.noun} can't be exported as {path.name}. {cure}")


def _numbered(path: Path, step: int) -> Path:
    return path.with_stem(f"{path.stem}_{step:04d}")


def _with_step(table: Table, step: int) -> Table:
    return {**table, "step": np.full(len(next(iter(table.values()))), step)}


def _is_netcdf(path: Path) -> bool:
    return path.suffix.lower() == ".nc"


def _write_grid(samples: Samples, path: Path, units: dict[str, str]) -> None:
    if path.suffix.lower() == ".npy":
        write_npy(samples, path)
    else:
        write_samples(samples, path, units)


def _export_grids(grids: Iterable[Samples], path: Path, units: dict[str, str]) -> list[Path]:
    written = []
    with ExitStack() as renames:
        for step, samples in enumerate(grids):
            written.append(_numbered(path, step))
            _write_grid(samples, renames.enter_context(replacing(written[-1])), units)
    return written

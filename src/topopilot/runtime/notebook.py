"""Nodes and workflows in a notebook: what they show, and their results for pandas, xarray and VTK."""

import html
import io
from dataclasses import replace
from typing import Any

import pandas as pd

from topopilot.data.base import Data
from topopilot.data.fields import Field
from topopilot.data.grid import Grid
from topopilot.data.spans import span
from topopilot.errors import BadInput, TopoPilotError
from topopilot.formats.atomic import replacing, scratch_folder
from topopilot.formats.readers.netcdf import dataset
from topopilot.formats.writers.netcdf import write_netcdf
from topopilot.formats.writers.vtk import data_set_of
from topopilot.render.picture import save_picture
from topopilot.runtime.executor import Executor
from topopilot.runtime.scenes import scene
from topopilot.workflow.node import Embedding, Node
from topopilot.workflow.time_labels import stamped, when
from topopilot.workflow.types import check_step
from topopilot.workflow.workflow import Workflow

_ROWS_SHOWN = 10


def to_pandas(node: Node, step: int | None) -> Any:
    data = node.type.data
    if not (data.has_form("table") or data.has_form("samples")):
        raise BadInput(f"{node.name()} gives a {data.noun}, which has no table.")
    if step is not None or not node.result_steps:
        return pd.DataFrame(stamped(node, _result(node, step or 0).table(), step or 0, series=False))
    tables = (pd.DataFrame(stamped(node, result.table(), at)) for at, result in enumerate(node.compute()))
    return pd.concat(tables, ignore_index=True)


def to_xarray(node: Node, step: int | None) -> Any:
    """The first array of the result's NetCDF file, so that the two agree in every coordinate and attribute."""
    import xarray as xr

    data = node.type.data
    if not (data.has_form("samples") and isinstance(node.type.grid, Grid)) or node.type.blocks:
        reason = "is never whole in memory" if node.type.blocks else "is no array on a grid. Use to_pandas()"
        raise BadInput(f"{node.name()} gives a {data.noun}, which {reason}.")
    is_series, first = step is None and node.result_steps is not None, _result(node, step or 0)
    results, name = node.compute() if is_series else [first], next(iter(first.samples().arrays))
    timeline = node.type.timeline if is_series else node.type.timeline.part([step or 0])
    units = {name: first.units} if isinstance(first, Field) else {}
    alone = (replace(each, arrays={name: each.arrays[name]}) for each in (result.samples() for result in results))
    with scratch_folder() as folder:
        with replacing(path := folder / "result.nc") as draft:
            write_netcdf(alone, draft, is_series, units, timeline, provenance="")
        with dataset(path) as root:
            store = xr.backends.NetCDF4DataStore(root)  # type: ignore[no-untyped-call]
            whole = xr.open_dataset(store, decode_coords="all", decode_timedelta=False)
            others = [other for other in ("file", "step_number") if other in whole.data_vars]
            (array,) = whole.set_coords(others).data_vars.values()
            return array.load().rename(name).squeeze()


def to_vtk(node: Node, step: int | None) -> Any:
    data = node.type.data
    if not (data.has_form("shape") or data.has_form("samples")):
        raise BadInput(f"{node.name()} gives a {data.noun}, which has no VTK data set.")
    if step is None and node.result_steps:
        raise BadInput(f"A VTK data set holds one time step: give step, from 0 to {node.result_steps - 1}.")
    result = _result(node, step or 0)
    times = None if node.spans_time else node.type.timeline.part([step or 0]).times
    return data_set_of(result.samples() if data.has_form("samples") else result.shape(), times)


def shown(thing: Node | Workflow) -> dict[str, Any]:
    """A picture of whatever has one, and otherwise the findings, by media type."""
    if isinstance(thing, Embedding):
        thing = Workflow([thing])
    try:
        if isinstance(thing, Node):
            return {"text/html": _findings(thing) + _first_rows(thing)}
        if not thing.views:
            return {"text/html": "".join(_findings(node) for node in thing.nodes.values())}
        picture = io.BytesIO()
        save_picture(scene(thing, Executor(), thing.shown_step), picture)
        return {"image/png": picture.getvalue()}
    except TopoPilotError as error:
        return {"text/plain": str(error)}


def _result(node: Node, step: int) -> Data:
    check_step(step, node.result_steps)
    result: Data = Executor().at(node, step)
    return result


def _findings(node: Node) -> str:
    time = "" if node.spans_time else when([node], 0)
    time += f", out of {span(node.type.timeline, 0, node.result_steps - 1)}" if node.result_steps else ""
    found = "" if isinstance(node, Embedding) else "; ".join(Executor().findings(node, 0))
    return f"<p><code>{html.escape(repr(node))}</code><br>{html.escape(found + (time and f'; at {time}'))}</p>"


def _first_rows(node: Node) -> str:
    if not node.type.data.has_form("table"):
        return ""
    return str(to_pandas(node, 0).to_html(max_rows=_ROWS_SHOWN, show_dimensions=True))

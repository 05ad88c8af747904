"""Points from a pandas table, such as a filtered `to_pandas()`, as a node."""

from typing import Any

import numpy as np
from pydantic import ConfigDict

from topopilot.data.base import Table, rows_of
from topopilot.data.fields import Field
from topopilot.data.mesh import Domain
from topopilot.data.points import TablePoints
from topopilot.errors import BadInput
from topopilot.kernels.arrays import Array
from topopilot.operations.draw.value_range import source_field
from topopilot.workflow import parameters
from topopilot.workflow.node import Node, Results
from topopilot.workflow.types import Takes


class PointsFromTable(Node):
    """The rows of a table as points in a field's domain. It holds the table, so no workflow file can name it."""

    class Parameters(parameters.Parameters):
        model_config = ConfigDict(allow_inf_nan=True, ser_json_inf_nan="constants")

        columns: dict[str, tuple[Any, ...]]

    params: Parameters
    takes = (Takes((Field,), blocks=("read", "simplified")),)
    gives = TablePoints
    label = "points from a table"
    stored = False
    savable = False

    def __repr__(self) -> str:
        return f"from_pandas(<table of {', '.join(self.params.columns)}>, <{self.inputs[0].label}>)"

    def needs(self) -> tuple[Node, ...]:
        return ()

    def evaluate(self, results: Results, step: int) -> TablePoints:
        grid, table = self.type.grid, {name: np.array(column) for name, column in self.params.columns.items()}
        if self.type.steps is not None and "step" in table:
            is_now = table.pop("step") == self.type.timeline.number(step)
            table = rows_of(table, is_now)
        positions, names = _positions(table, grid), [kind.name for kind in TablePoints.kinds(grid.dimension)]
        kinds = table.get("kind", np.full(len(positions), "point")).tolist()
        codes = np.array([names.index(kind if kind in names else "point") for kind in kinds], np.int8)
        on_boundary = table.get("on_boundary", np.zeros(len(positions))).astype(bool)
        return TablePoints(grid, positions, codes, on_boundary, False, (), table)


def _positions(table: Table, grid: Domain) -> Array:
    """An axis that the domain doesn't span needs no column."""
    count = len(next(iter(table.values())))
    along = [table.get(axis, np.full(count, start)) for axis, start in zip("xyz", grid.first_position, strict=True)]
    return np.column_stack(along).astype(np.float64)


def from_pandas(table: Any, field: Node) -> Node:
    """The rows of a DataFrame as points in the field's domain, which `EmbedPoints` draws over it.

    The table needs the columns `x`, `y` and, in 3D, `z`, as `to_pandas()` gives them. Any column can then colour, size
    or label the points. With a series, a column `step` says when each row is shown. `field` may also be any node that
    was computed from the field.
    """
    import pandas as pd

    if not (isinstance(table, pd.DataFrame) and isinstance(field, Node)):
        raise BadInput("from_pandas takes a DataFrame, and then the node of the field that its points lie in.")
    field = source_field(field)
    spanned = [axis for axis, spans in zip("xyz", field.type.grid.frame.T, strict=True) if spans.any()]
    if lacking := [axis for axis in spanned if axis not in table]:
        raise BadInput(f"The table has no column {lacking[0]}. It has: {', '.join(map(str, table.columns))}.")
    columns = {str(name): _plain(column) for name, column in table.items()}
    if odd := [
        a for a in "xyz" if a in columns and (columns[a].dtype.kind not in "iuf" or not np.isfinite(columns[a]).all())
    ]:
        raise BadInput(f"The table's column {odd[0]} must hold a finite number in every row.")
    return PointsFromTable(field, columns={name: column.tolist() for name, column in columns.items()})


def _plain(column: Any) -> Array:
    """Numbers, with NaN where they are missing, or truths, or else texts."""
    if column.dtype.kind not in "biuf":
        return np.array([str(entry) for entry in column], str)
    return np.asarray(column.to_numpy(np.float64, na_value=np.nan) if column.hasnans else column.tolist())

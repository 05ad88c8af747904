"""The range of a field's values or of a table's column over all time steps, so that a series keeps one scale."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from topopilot.data.base import Data, Table
from topopilot.data.fields import Field, ScalarField
from topopilot.data.opacity import Curve, opacity_curve
from topopilot.data.regions import Segmentation
from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array
from topopilot.operations.scalar.simplification import unsimplified
from topopilot.workflow import parameters
from topopilot.workflow.node import Node, Operation, SeriesOperation
from topopilot.workflow.types import Takes

_SAMPLE_SIZE, _OPACITY_SAMPLE = 2000, 100_000


@dataclass(frozen=True, eq=False)
class ValueRange(Data):
    """Of a scalar field's values, another field's magnitudes, or a column. The sample is empty if all are missing.

    `title` names the quantity and its units. A column of texts has only its sorted `categories`.
    """

    noun = "range of values"

    title: str
    low: float = 0.0
    high: float = 1.0
    least_positive: float = np.inf
    opacity: Curve = ()
    sample: Array = field(default_factory=lambda: np.empty(0))
    categories: tuple[str, ...] = ()


def range_of(title: str, values: Array) -> ValueRange:
    """The range of those of the (n,) values that aren't missing."""
    is_present = np.isfinite(values)
    present = values if is_present.all() else values[is_present]
    if not len(present):
        return ValueRange(title)
    chance = np.random.default_rng(0)
    sample = present[chance.integers(len(present), size=_SAMPLE_SIZE)].astype(np.float64)
    low, high = float(present.min()), float(present.max())
    least_positive = low if low > 0 else float(np.where(present > 0, present, np.inf).min())
    # A stride could fall in step with a grid's rows.
    spread = (
        present if len(present) <= _OPACITY_SAMPLE else present[chance.integers(len(present), size=_OPACITY_SAMPLE)]
    )
    return ValueRange(title, low, high, least_positive, opacity_curve(spread, [(low, high)]), sample)


class MeasureStep(Operation):
    """The range of one step of a field."""

    takes = (Takes((Field,), blocks=("read",)),)
    gives = ValueRange
    label = "value range"

    def run(self, field: Field) -> ValueRange:
        return range_of(
            field.title if isinstance(field, ScalarField) else f"magnitude of {field.title}", field.levels()
        )


def table_of(result: Data) -> Table:
    """The rows that an embedding draws."""
    return result.region_table() if isinstance(result, Segmentation) else result.table()


def column_of(table: Table, name: str, parameter: str) -> Array:
    """The column that a parameter names. Yes-or-no columns come as texts."""
    if name not in table:
        problem = f"{parameter} can't be {name!r:.80}: there is no such column. The columns are: {', '.join(table)}."
        raise BadParameter(parameter, problem, tuple(table))
    return np.where(table[name], "yes", "no") if table[name].dtype == bool else table[name]


def is_numeric(column: Array) -> bool:
    """Whether it holds numbers, rather than texts."""
    return column.dtype.kind in "iuf"


class MeasureColumn(Operation):
    """The range of a column at one step. It is empty if there is no such column, which the embedding reports."""

    class Parameters(parameters.Parameters):
        column: str

    params: Parameters
    takes = (Takes((Data,)),)
    gives = ValueRange
    label = "range of a column"
    stored = False

    @property
    def result_steps(self) -> int | None:
        """Tracks have one table for all steps."""
        return self.inputs[0].result_steps

    def run(self, result: Data) -> ValueRange:
        name, table = self.params.column, table_of(result)
        column = column_of(table, name, "column") if name in table else np.empty(0)
        if is_numeric(column):
            return range_of(name, column.astype(np.float64))
        return ValueRange(name, categories=tuple(np.unique(column.astype(str)).tolist()))


class MeasureSeries(SeriesOperation):
    """The range of all steps together."""

    takes = (Takes((ValueRange,), series=True, members=True),)
    gives = ValueRange
    label = "value range of all steps"

    def run(self, steps: Sequence[ValueRange]) -> ValueRange:
        share, samples, ends, least_positive = max(10, 100 * _SAMPLE_SIZE // len(steps)), [], [], np.inf
        categories: set[str] = set()
        for step in steps:
            title, least_positive = step.title, min(least_positive, step.least_positive)
            categories.update(step.categories)
            samples.append(step.sample[:share].copy())
            ends += [step.low, step.high] if len(step.sample) else []
        whole = range_of(title, np.concatenate([*samples, [min(ends), max(ends)] if ends else []]))
        return replace(whole, least_positive=least_positive, categories=tuple(sorted(categories)))


def field_range(field: Node) -> Node:
    """The node for a field's range. Simplifying keeps it, so a new threshold needs no new pass over the series."""
    step = MeasureStep(unsimplified(field))
    return step if field.type.steps is None else MeasureSeries(step)


def column_range(result: Node, column: str) -> Node:
    """The node for the range of a column of the result's table."""
    step = MeasureColumn(result, column=column)
    return step if result.result_steps is None else MeasureSeries(step)


def source_field(result: Node) -> Node:
    """The field that a result was computed from."""
    return [node for node in result.lineage() if issubclass(node.type.data, Field)][-1]

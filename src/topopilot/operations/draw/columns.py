"""Colours, sizes and labels that come from the columns of a result's table."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple, TypeVar

import numpy as np
from pydantic import Field

from topopilot.data.base import Table
from topopilot.data.color_scale import USUAL_COLORMAP, ColorScale
from topopilot.data.colors import TABLE_SIZE, color_table, distinct_colors
from topopilot.data.curves import Curves
from topopilot.data.measures import size_meaning
from topopilot.data.scene import Balls, Labels, Layer, LegendEntry, LegendSymbol, Lines
from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array
from topopilot.operations.draw.coloring import SCALE_PARAMETERS, ColorScaleParameters
from topopilot.operations.draw.value_range import (
    MeasureStep,
    ValueRange,
    column_of,
    column_range,
    field_range,
    is_numeric,
    source_field,
)
from topopilot.operations.scalar.simplification import unsimplified
from topopilot.workflow.node import Embedding, Node, Results
from topopilot.workflow.parameters import Meaning, phrases

Ranges = Mapping[str, ValueRange]
Drawn = TypeVar("Drawn", Balls, Lines)

# As multiples of the usual size. Between them a marker's area is in proportion to the value.
_SMALLEST, _LARGEST = 0.4, 2.0
_MOST_CATEGORIES = 8
_SIZE_KEY_COLOR = (0.72, 0.72, 0.74)
# The columns that hold the field's own quantity, and those that only share its units.
_FIELD_COLUMNS, _IN_FIELD_UNITS = ("value", "speed"), ("persistence", "depth")


class ColumnParameters(ColorScaleParameters):
    """What every embedding of a table's rows takes."""

    depends_on = dict.fromkeys(SCALE_PARAMETERS, "color_by")
    at_most_one_of = ("color_by", "colors", "color")

    color_by: Annotated[
        str | None,
        Field(min_length=1, description="The column that gives each its colour, such as value or persistence."),
        Meaning("column", words=phrases("colour by, colored by, coloured by, color coded by, colour coded by")),
    ] = None
    size_by: Annotated[
        str | None,
        Field(min_length=1, description="The column of numbers that gives each its size."),
        Meaning("column", words=phrases("sized by, scaled by, scale by")),
    ] = None
    labels: Annotated[
        str | None,
        Field(min_length=1, description="The column whose entry is written beside each."),
        Meaning("column", words=phrases("label by, labeled by, labelled by, label with, labeled with, labelled with")),
    ] = None


class MarkShape(NamedTuple):
    """What each row is drawn as, before any column sizes it."""

    symbol: LegendSymbol
    radius: float
    keeps_size: bool


@dataclass(frozen=True, eq=False)
class RowStyles:
    """How each row of a table is drawn. `values` and `scale` are there if the colours stand for numbers."""

    colors: Array
    legend: tuple[LegendEntry, ...]
    opacity: float
    values: Array | None = None
    scale: ColorScale | None = None
    sizes: Array | None = None
    label_column: Array | None = None

    def applied(self, plain: Drawn, rows: Array) -> Drawn:
        """The same balls or lines, with each ball or segment in the style of its row."""
        values, sizes = (None if column is None else column[rows] for column in (self.values, self.sizes))
        colors = self.colors[rows]
        return replace(plain, colors=colors, values=values, scale=self.scale, sizes=sizes, opacity=self.opacity)

    def labels(self, rows: Array, positions: Array, radius: float, keeps_size: bool = False) -> tuple[Labels, ...]:
        """The labels of these rows, if there are any, beside markers of this radius. The largest numbers are first."""
        if self.label_column is None:
            return ()
        entries = self.label_column[rows]
        radii = radius * (np.ones(len(rows)) if self.sizes is None else self.sizes[rows])
        ranks = -np.abs(entries.astype(np.float64)) if entries.dtype.kind == "f" else np.arange(len(rows))
        order = np.lexsort((ranks, -radii))
        order = order[np.isfinite(ranks[order]) & np.isfinite(positions[order]).all(axis=1)]
        return (Labels(positions[order], label_texts(entries[order]), radii[order], keeps_size),)


def label_texts(entries: Array) -> tuple[str, ...]:
    """Numbers get three significant digits, or as many more as tell their spread from their size."""
    if entries.dtype.kind != "f" or not len(entries):
        return tuple(map(str, entries.tolist()))
    largest, spread = np.abs(entries).max(), np.ptp(entries)
    digits = 3 + (min(int(np.log10(largest / spread)), 4) if 0 < spread < largest else 0)
    texts = (f"{entry:.0f}" if 10**digits <= abs(entry) < 1e6 else f"{entry:.{digits}g}" for entry in entries.tolist())
    return tuple(text.replace("-", "−") for text in texts)


class TableEmbedding(Embedding):
    """An embedding of a table's rows, which any of its columns can colour, size and label.

    `draw` takes the step, the input's result and the `ValueRange` of each column in use, by name.
    """

    params: ColumnParameters

    @property
    def color_column(self) -> str | None:
        """The column that gives the colours, unless they are the embedding's own. Those go by kind."""
        return self.params.color_by

    def needs(self) -> tuple[Node, ...]:
        ranges = self._range_nodes()
        return *self.inputs, *ranges.values(), *self._field_step(ranges)

    def evaluate(self, results: Results, step: int) -> Layer:
        ranges = {name: results.at(node, step) for name, node in self._range_nodes().items()}
        titles = {**dict(zip("xyz", self.type.grid.axis_titles, strict=True)), "size": size_meaning(self.type.grid)}
        titles |= {name: f"{name} ({self.type.units})" for name in _IN_FIELD_UNITS if self.type.units}
        for field in self._field_step(ranges):
            titles |= dict.fromkeys(_FIELD_COLUMNS, results.at(field, step).title)
        ranges = {name: replace(found, title=titles.get(name, name)) for name, found in ranges.items()}
        return self.draw(step, results.at(self.inputs[0], step), ranges)

    def _range_nodes(self) -> dict[str, Node]:
        return {name: self._range_node(name) for name in (self.color_column, self.params.size_by) if name}

    def _range_node(self, column: str) -> Node:
        """The speeds of a series are those of its field, or the first picture would wait for every step's lines."""
        (result,) = self.inputs
        if column == "speed" and result.result_steps and issubclass(result.type.data, Curves):
            return field_range(source_field(result))
        return column_range(result, column)

    def _field_step(self, columns: Container[str]) -> list[Node]:
        """What knows the name of the field's quantity, if a column holds that."""
        return [MeasureStep(unsimplified(source_field(self)))] * any(name in columns for name in _FIELD_COLUMNS)

    def row_styles(
        self, table: Table, ranges: Ranges, colors: Array, legend: Sequence[LegendEntry], mark: MarkShape
    ) -> RowStyles:
        """The styles that the parameters ask for. `colors` and `legend` are those of rows that no column colours."""
        params, name = self.params, self.color_column
        labels = column_of(table, params.labels, "labels") if params.labels else None
        styles = RowStyles(colors, tuple(legend), params.alpha, label_column=labels)
        if name and is_numeric(column := column_of(table, name, "color_by")):
            values, scale = column.astype(np.float64), params.color_scale(ranges[name])
            styles = replace(styles, colors=scale.colors(values), legend=(), values=values, scale=scale)
        elif name and name != "kind":
            categories = ranges[name].categories
            palette, entries = self._category_colors(name, categories, mark.symbol)
            styles = replace(styles, colors=palette[np.searchsorted(categories, column.astype(str))], legend=entries)
        if not params.size_by:
            return styles
        if not is_numeric(column := column_of(table, params.size_by, "size_by")):
            numeric = tuple(name for name in table if is_numeric(table[name]))
            problem = f"size_by needs numbers, and {params.size_by} holds none. These do: {', '.join(numeric)}."
            raise BadParameter("size_by", problem, numeric)
        extent = ranges[params.size_by]
        return replace(styles, sizes=_sizes(column, extent), legend=(*styles.legend, *_size_key(extent, mark)))

    def _category_colors(
        self, name: str, categories: Sequence[str], symbol: LegendSymbol
    ) -> tuple[Array, tuple[LegendEntry, ...]]:
        """A few texts get distinct colours. Many, or dates, run along the colormap, and the legend lists some."""
        rows, colormap = np.arange(len(categories)), self.params.colormap
        if not isinstance(colormap, str):
            raise BadParameter("colormap", f"colour stops need numbers, and {name} holds none.")
        palette = color_table(colormap)[rows * (TABLE_SIZE - 1) // max(len(rows) - 1, 1)]
        if len(rows) > _MOST_CATEGORIES:
            rows = np.linspace(0, len(rows) - 1, 4).round().astype(int)
        elif colormap == USUAL_COLORMAP and name != "time":
            palette = distinct_colors(rows)
        return palette, tuple(
            LegendEntry(f"{name}: {categories[row]}", tuple(palette[row]), symbol) for row in rows.tolist()
        )


def _sizes(column: Array, extent: ValueRange) -> Array:
    """By magnitude, counted from zero unless all are far from it, as pressures are. A missing value is the smallest."""
    least, most = sorted((abs(extent.low), abs(extent.high)))
    least = least if extent.low * extent.high > 0 and most / 2 < least < most else 0
    shares = np.nan_to_num((np.abs(column.astype(np.float64)) - least) / (most - least or 1)).clip(0, 1)
    return np.asarray(np.maximum(_LARGEST * np.sqrt(shares), _SMALLEST))


def _size_key(extent: ValueRange, mark: MarkShape) -> list[LegendEntry]:
    """A few round magnitudes within the range, each with a symbol of its size."""
    if not len(extent.sample):
        return []
    most = max(abs(extent.low), abs(extent.high))
    least = min(abs(extent.low), abs(extent.high)) if extent.low * extent.high > 0 else most / 20
    values = np.array([most])
    if least < most:
        power = 10 ** np.floor(np.log10((most - least) / 3))
        step = next(multiple * power for multiple in (1, 2, 5, 10) if (most - least) / (multiple * power) < 4)
        values = step * np.arange(np.ceil(least / step), np.floor(most / step) + 1)
    symbol: LegendSymbol = "line" if mark.symbol == "line" else "ball"
    name = extent.title if extent.low >= 0 else f"size of {extent.title}"
    return [
        LegendEntry(f"{name}: {text}", _SIZE_KEY_COLOR, symbol, mark.radius * size, mark.keeps_size)
        for text, size in zip(label_texts(values), _sizes(values, extent).tolist(), strict=True)
    ]

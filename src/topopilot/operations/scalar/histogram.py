"""The histogram of a field's values, and its chart."""

from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from topopilot.data.colors import rgb
from topopilot.data.fields import ScalarField
from topopilot.data.histogram import Histogram
from topopilot.data.measures import vertex_measures
from topopilot.data.scene import BarChart, Layer
from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array
from topopilot.kernels.threads import in_blocks
from topopilot.operations.draw.coloring import SolidColor, low_to_high
from topopilot.operations.draw.value_range import ValueRange, column_range, field_range
from topopilot.workflow import parameters
from topopilot.workflow.node import Embedding, Node, Operation
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import Takes

_BAR_COLOR = "#3b7dd8"


class ComputeHistogram(Operation):
    """Counts a scalar field's samples in equal bins of their values. Missing samples are left out, and the steps of a
    series share their bins.
    """

    class Parameters(parameters.Parameters):
        bins: Annotated[
            int,
            Field(ge=1, le=10_000, description="How many bins."),
            Meaning("number", counts=("bin",), words=("number of bins",)),
        ] = 50
        range: Annotated[
            tuple[float, float] | None,
            AfterValidator(low_to_high),
            Field(description="Where the first bin starts and the last ends; null spans the data."),
            Meaning("range", words=("bin range", "histogram range"), unit="value"),
        ] = None

    params: Parameters
    takes = (Takes((ScalarField,)),)
    gives = Histogram
    label = "histogram"
    words = phrases("histogram, value distribution, distribution of values, frequency distribution")

    def needs(self) -> tuple[Node, ...]:
        return *self.inputs, *([] if self.params.range else [field_range(self.inputs[0])])

    def run(self, field: ScalarField, values: ValueRange | None = None) -> Histogram:
        ends = (values.low, values.high) if values else self.params.range
        measures, bins = vertex_measures(field.grid), self.params.bins
        try:
            edges = np.histogram_bin_edges(np.empty(0), bins, ends)
        except ValueError:
            raise BadParameter("bins", f"The range {ends} can't be cut into {bins} bins.") from None

        def sums(rows: slice) -> Array:
            """For each bin, and then for all values: a count, with the size of the samples as its imaginary part."""
            samples, weights = field.values[rows].astype(np.float64), np.ones(len(measures[rows]), complex)
            weights.imag = measures[rows]
            return np.append(
                np.histogram(samples, bins, ends, weights=weights)[0], weights.sum(where=~np.isnan(samples))
            )

        totals = np.sum(in_blocks(sums, field.grid.size), axis=0)
        counts, fractions = totals.real[:-1].astype(np.int64), totals.imag[:-1] / (totals.imag[-1] or 1)
        return Histogram(edges, counts, fractions, int(totals.real[-1] - counts.sum()), field.title)


class EmbedHistogram(Embedding):
    """Draws a histogram as a bar chart, in a pane of its own."""

    class Parameters(parameters.Parameters):
        color: Annotated[SolidColor, Field(description="The bars' colour (name or hex); null is blue.")] = None
        scale: Annotated[
            Literal["linear", "log"],
            Field(description="How counts are spaced along their axis."),
            Meaning(
                "choice",
                choices={"linear": ("linear scale",), "log": phrases("log scale, logarithmic scale, log counts")},
            ),
        ] = "linear"

    params: Parameters
    takes = (Takes((Histogram,)),)
    label = "histogram chart"
    occupies = "pane"

    def needs(self) -> tuple[Node, ...]:
        return *self.inputs, column_range(self.inputs[0], "count")

    def draw(self, step: int, histogram: Histogram, counts: ValueRange) -> Layer:
        color, is_log = rgb(self.params.color or _BAR_COLOR), self.params.scale == "log"
        chart = BarChart(histogram.edges, histogram.counts, color, histogram.title, "samples", counts.high, is_log)
        return Layer(None, (chart,))


OPERATIONS = (ComputeHistogram, EmbedHistogram)

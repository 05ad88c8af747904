"""Panes that hold curves or dots on two axes, or a matrix of coloured cells."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.image import AxesImage

from topopilot.data.figure import Panel
from topopilot.data.scene import Dots, LegendEntry, MatrixChart, XYChart
from topopilot.kernels.arrays import Array
from topopilot.render.plot import marks
from topopilot.render.plot.charts import ChartPlot, padded
from topopilot.render.plot.labels import AROUND, Label, LabelLayer
from topopilot.render.plot.style import TINY
from topopilot.render.theme import Theme

_MOST_TICKS = 16
_LONGEST_UPRIGHT = 3
_LONGEST_TICK_LABEL = 20
_MANY_LINES = 12


class XYPlot(ChartPlot):
    def __init__(self, panel: Panel, theme: Theme, chart: XYChart) -> None:
        super().__init__(panel, theme)
        self._chart, self.series, self.titles = chart, chart.series, (chart.x_title, chart.y_title)

    @property
    def aspect(self) -> float:
        return 1.0 if self._chart.is_map else 1.4

    @property
    def extent(self) -> Array:
        along = ([dots.x for dots in self.series], [dots.y for dots in self.series])
        ends = np.array([_ends(*axis) for axis in zip(along, self._chart.logarithmic, strict=True)])
        if self._chart.is_map:
            return np.asarray(ends.mean(axis=1)[:, None] + 0.55 * np.ptp(ends, axis=1).max() * np.array([-1, 1]))
        return ends

    def _entries(self) -> Iterable[LegendEntry]:
        own = (LegendEntry(dots.label, self._color(dots.color), "line") for dots in self.series if dots.label)
        has_given = any(layer.legend for layer in self.panel.layers)
        return super()._entries() if has_given or self._chart.style == "dots" else own

    def attach(self, ax: Axes, em: float) -> None:
        super().attach(ax, em)
        for set_scale, is_log in zip((ax.set_xscale, ax.set_yscale), self._chart.logarithmic, strict=True):
            if is_log:
                set_scale("log")

    def _contents(self, draft: bool) -> Iterator[Artist]:
        ax, em, chart = self.ax, self.em, self._chart
        radius = 0.3 * em if sum(len(dots.x) for dots in self.series) < 200 else 0.15 * em
        width = 0.14 * em if len(self.series) <= _MANY_LINES else 0.07 * em
        for dots in self.series:
            if chart.style == "dots" or len(dots.x) == 1:
                yield self._dots(dots, radius)
            else:
                yield from marks.strokes(ax, self._segments(dots), self._color(dots.color), width)
        if chart.labels:
            texts = zip(chart.labels.texts, chart.labels.positions[:, :2], strict=True)
            labels = [Label(text, point, 1.2 * radius, AROUND) for text, point in texts]
            yield LabelLayer(
                ax, labels, TINY * em, self.theme.text, self.theme.background, lambda: ax.bbox, self.targets
            )

    def _segments(self, dots: Dots) -> Array:
        x, y = dots.x, dots.y
        if self._chart.style == "steps":
            x, y = np.repeat(x, 2)[1:], np.repeat(y, 2)[:-1]
        points = self._on_axes(np.column_stack([x, y]))
        segments = np.stack([points[:-1], points[1:]], axis=1)
        return np.asarray(segments[~np.isnan(segments).any(axis=(1, 2))])


def _ends(columns: Sequence[Array], is_log: bool) -> Array:
    values = np.concatenate([np.empty(0), *columns])
    values = values[np.isfinite(values) & ((values > 0) | (not is_log))]
    values = np.log10(values) if is_log else values
    ends = np.array(padded(values.min(initial=np.inf), values.max(initial=-np.inf)))
    return 10**ends if is_log else ends


class MatrixPlot(ChartPlot):
    def __init__(self, panel: Panel, theme: Theme, chart: MatrixChart) -> None:
        super().__init__(panel, theme)
        self._chart, self.titles = chart, (chart.x_title, chart.y_title)

    @property
    def aspect(self) -> float:
        rows, columns = self._chart.values.shape
        return float(np.clip(columns / rows, 0.7, 1.6))

    @property
    def extent(self) -> Array:
        rows, columns = self._chart.values.shape
        return np.reshape(self._chart.extent or (-0.5, columns - 0.5, rows - 0.5, -0.5), (2, 2))

    def attach(self, ax: Axes, em: float) -> None:
        super().attach(ax, em)
        ax.grid(False)
        if self._chart.extent:
            return
        is_long = max(map(len, self._chart.x_labels)) > _LONGEST_UPRIGHT
        _label_cells(ax.xaxis, self._chart.x_labels, 90 if is_long else 0)
        _label_cells(ax.yaxis, self._chart.y_labels, 0)

    def _contents(self, draft: bool) -> Iterator[Artist]:
        (left, right), (bottom, top) = self.extent
        image = AxesImage(self.ax, interpolation="nearest", extent=(left, right, bottom, top), origin="upper")
        image.set_data(self._chart.scale.colors(self._chart.values))
        yield self.ax.add_image(image)


def _label_cells(axis: Axis, labels: Sequence[str], angle: float) -> None:
    places = range(0, len(labels), -(-len(labels) // _MOST_TICKS))
    axis.set_ticks(places, [labels[place][:_LONGEST_TICK_LABEL] for place in places], rotation=angle, parse_math=False)

"""Panes that hold a chart: a persistence diagram, a tree drawn flat, or a histogram."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Polygon, StepPatch

from topopilot.data.colors import Color
from topopilot.data.figure import Panel
from topopilot.data.scene import BarChart, DiagonalChart, Dots, LegendEntry, TreeChart
from topopilot.errors import Impossible
from topopilot.kernels.arrays import Array
from topopilot.render.picking import Targets
from topopilot.render.plot import marks
from topopilot.render.plot.plane import limited
from topopilot.render.plot.plot import Plot
from topopilot.render.plot.style import HAIRLINE
from topopilot.render.plot.text import Wording
from topopilot.render.plot.ticks import set_ticks
from topopilot.render.theme import Theme

PADDING = 0.04
_LARGEST = 1e307
# For so many dots: a dot's radius in ems, its opacity, and its stem's.
_CROWDS = (30, 500, 5000, 50_000)
_LOOKS = ((0.28, 0.2, 0.13, 0.09), (1, 1, 0.8, 0.6), (0.75, 0.45, 0.22, 0.1))
_MOST_STEMS = 1500


class ChartPlot(Plot):
    series: Sequence[Dots] = ()
    titles: tuple[str, str]

    @property
    def axis_labels(self) -> tuple[Wording, Wording]:
        x, y = map(Wording.of, (self.panel.x_label, self.panel.y_label), self.titles)
        return x, y

    def _entries(self) -> Iterable[LegendEntry]:
        own = (LegendEntry(dots.label, self._color(dots.color)) for dots in self.series if dots.label)
        return list(super()._entries()) or own

    def _color(self, color: Color) -> Color:
        red, green, blue = self.theme.visible(np.array([color]))[0].tolist()
        return red, green, blue

    def attach(self, ax: Axes, em: float) -> None:
        for axis in (ax.xaxis, ax.yaxis):
            set_ticks(axis, em)
        ax.grid(color=self.theme.grid_line, linewidth=0.045 * em)
        ax.set_axisbelow(True)
        super().attach(ax, em)

    def aim(self) -> None:
        x, y = limited(self.extent, (self.panel.limits or ())[:4])
        self.ax.set(xlim=x, ylim=y)

    def _on_axes(self, places: Array) -> Array:
        """A place at infinity is put on the frame."""
        return np.asarray(places.clip(*self.extent.T))

    def _dots(self, dots: Dots, radius: float, opacity: float = 1) -> Artist:
        """An outline would swallow a small dot."""
        points, is_large = self._on_axes(np.column_stack([dots.x, dots.y])), radius > 0.17 * self.em
        look = {"fc": self._color(dots.color), "ec": self.theme.outline, "lw": 0.045 * self.em * is_large}
        return marks.symbols(self.ax, [marks.CIRCLE], points, radius, alpha=opacity, zorder=3, **look)

    def targets(self) -> Iterator[Targets]:
        for dots in self.series:
            places = np.column_stack([dots.x, dots.y])
            pixels, colors = self.ax.transData.transform(self._on_axes(places)), np.tile(dots.color, (len(places), 1))
            yield Targets(
                np.arange(len(places)),
                pixels,
                self.ax.figure.dpi / 144 * self.em,
                0,
                places,
                colors,
                dots.facts,
                dots.label,
            )

    def locate(self, place: Array) -> Array:
        pixels = self.ax.transData.transform(self._on_axes(place[None, :2]))
        return pixels[: int(self.ax.bbox.padded(1).contains(*pixels[0]))]


class DiagramPlot(ChartPlot):
    aspect = 1.0

    def __init__(self, panel: Panel, theme: Theme, charts: list[DiagonalChart]) -> None:
        super().__init__(panel, theme)
        self._charts, self.titles = charts, (charts[0].x_title, charts[0].y_title)
        self.series = [dots for chart in charts for dots in chart.series]

    @property
    def extent(self) -> Array:
        return np.tile(padded(min(c.low for c in self._charts), max(c.high for c in self._charts)), (2, 1))

    def _contents(self, draft: bool) -> Iterator[Artist]:
        ax, em, (low, high) = self.ax, self.em, self.extent[0]
        yield ax.add_artist(Polygon([(low, low), (high, high), (high, low)], fc=self.theme.wall, lw=0, zorder=0))
        yield from marks.strokes(
            ax, np.array([[(low, low), (high, high)]]), self.theme.frame, HAIRLINE * em, zorder=2.5
        )
        crowd = np.log(max(1, sum(len(dots.x) for dots in self.series)))
        radius, dot_opacity, stem_opacity = (float(np.interp(crowd, np.log(_CROWDS), look)) for look in _LOOKS)
        per_unit = self.size[0] / np.ptp(ax.get_xlim())
        # The smallest series comes last, so that it isn't buried.
        for chart, dots in sorted(((c, d) for c in self._charts for d in c.series), key=lambda own: -len(own[1].x)):
            width = max(0.04, radius / 4) * em if chart.tube_radius is None else 2 * chart.tube_radius * per_unit
            yield from marks.strokes(ax, self._stems(dots), self._color(dots.color), min(width, 3 * em), stem_opacity)
            size = radius * em if chart.ball_radius is None else np.clip(chart.ball_radius * per_unit, 0.2, 3 * em)
            yield self._dots(dots, size, dot_opacity)

    def _stems(self, dots: Dots) -> Array:
        """From each dot to the diagonal. Of those that would all but coincide, only the longest is drawn."""
        points = self._on_axes(np.column_stack([dots.x, dots.y]))
        points = points[~np.isnan(points).any(axis=1)]
        points = points[np.argsort(-np.abs(points[:, 1] - points[:, 0]))]
        columns = np.floor((points[:, 0] - self.extent[0, 0]) / np.ptp(self.ax.get_xlim()) * _MOST_STEMS)
        points = points[np.unique(2 * columns + (points[:, 1] < points[:, 0]), return_index=True)[1]]
        return np.stack([points, points[:, [0, 0]]], axis=1)


class TreePlot(ChartPlot):
    aspect = 1.4

    def __init__(self, panel: Panel, theme: Theme, chart: TreeChart) -> None:
        super().__init__(panel, theme)
        self._chart, self.series, self.titles = chart, chart.series, ("", chart.y_title)
        self._columns = 1 + max((int(dots.x.max(initial=0)) for dots in self.series), default=0)

    @property
    def extent(self) -> Array:
        return np.array([padded(-0.5, self._columns - 0.5), padded(self._chart.low, self._chart.high)])

    def attach(self, ax: Axes, em: float) -> None:
        super().attach(ax, em)
        ax.set_xticks([])

    def _contents(self, draft: bool) -> Iterator[Artist]:
        em, pitch = self.em, self.size[0] / self._columns
        yield from marks.strokes(self.ax, self._chart.strokes, self.theme.frame, np.clip(pitch / 4, em / 40, em / 10))
        for dots in self.series:
            yield self._dots(dots, float(np.clip(pitch / 2, 0.1 * em, 0.28 * em)))


class BarPlot(ChartPlot):
    aspect = 1.4

    def __init__(self, panel: Panel, theme: Theme, chart: BarChart) -> None:
        super().__init__(panel, theme)
        self._chart, self.titles = chart, (chart.x_title, chart.y_title)

    @property
    def extent(self) -> Array:
        chart, top = self._chart, self._chart.top or 1
        lowest = 0.5 * chart.heights[chart.heights > 0].min(initial=min(1, top))
        return np.array(
            [padded(chart.edges[0], chart.edges[-1]), (lowest, 2 * top) if chart.logarithmic else (0, 1.05 * top)]
        )

    def attach(self, ax: Axes, em: float) -> None:
        super().attach(ax, em)
        ax.xaxis.grid(False)
        if self._chart.logarithmic:
            ax.set_yscale("log")

    def _contents(self, draft: bool) -> Iterator[Artist]:
        chart, floor = self._chart, self.extent[1, 0]
        bars = StepPatch(
            np.maximum(chart.heights, floor), chart.edges, baseline=floor, fc=self._color(chart.color), lw=0
        )
        yield self.ax.add_patch(bars)


def padded(low: float, high: float) -> tuple[float, float]:
    """The ends of an axis that shows this range, with a little room on both sides."""
    if not np.isfinite([low, high]).all():
        low, high = 0.0, 1.0
    if max(abs(low), abs(high)) > _LARGEST:
        raise Impossible(
            f"A chart can't reach beyond {_LARGEST:g}. If such values mark missing data, give them as fill values."
        )
    padding = PADDING * high - PADDING * low or abs(low) / 2 or 0.5
    return low - padding, high + padding

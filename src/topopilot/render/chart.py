"""A pane that holds a persistence diagram."""

from itertools import product

import numpy as np

from topopilot.data.colors import scale_places
from topopilot.data.scene import Color, DiagonalChart, Dots, LegendEntry, Pane
from topopilot.kernels.arrays import Array
from topopilot.render.axes import Axis, draw_frame, frame_margins
from topopilot.render.canvas import Canvas, Rect
from topopilot.render.layout import Needs
from topopilot.render.theme import Theme

PADDING = 0.04
# Series take turns, so that the last doesn't bury the others.
_TURNS = 32
# For so many dots: a dot's radius in ems, its opacity, and its stem's.
_CROWDS = (30, 500, 5000, 50_000)
_LOOKS = ((0.34, 0.24, 0.16, 0.11), (1, 1, 0.8, 0.6), (0.75, 0.45, 0.22, 0.1))


class ChartPlot:
    def __init__(self, pane: Pane, charts: list[DiagonalChart], theme: Theme) -> None:
        self._charts, self._theme = charts, theme
        self.series = [dots for chart in charts for dots in chart.series]
        low, high = min(chart.low for chart in charts), max(chart.high for chart in charts)
        if not np.isfinite([low, high]).all():
            low, high = 0.0, 1.0
        self._x = padded_axis(low, high, charts[0].x_title)
        self._y = self._x._replace(title=charts[0].y_title)
        legend = [entry for layer in pane.layers for entry in layer.legend] or [
            LegendEntry(dots.label, dots.color) for dots in self.series if dots.label
        ]
        self.needs = Needs(1.0, frame_margins(self._x, self._y), False, pane.title, (), tuple(dict.fromkeys(legend)))

    def draw(self, canvas: Canvas, plot: Rect, em: float, draft: bool) -> None:
        theme = self._theme
        canvas.polygon([(plot.left, plot.bottom), (plot.right, plot.top), (plot.right, plot.bottom)], theme.wall)
        for place in self._x.ticks_across(plot.width, em).places:
            x = plot.left + place * plot.width
            canvas.lines([(x, plot.top), (x, plot.bottom)], theme.grid_line, em / 22, opacity=0.7)
        draw_levels(canvas, plot, self._y, em, theme)
        series = [(chart, dots, self._pixels(dots, plot)) for chart in self._charts for dots in chart.series]
        crowd = np.log(max(1, sum(len(centres) for _, _, centres in series)))
        radius, dot_opacity, stem_opacity = (float(np.interp(crowd, np.log(_CROWDS), look)) for look in _LOOKS)
        per_unit = plot.width / (self._x.high - self._x.low)
        for chart, dots, centres in series:
            width = 2 * chart.tube_radius * per_unit if chart.tube_radius is not None else max(1, radius * em / 4)
            canvas.lines(_stems(centres, plot), dots.color, min(width, 3 * em), stem_opacity)
        canvas.lines([(plot.left, plot.bottom), (plot.right, plot.top)], theme.frame, em / 14)
        for turn, (chart, dots, centres) in product(range(_TURNS), series):
            size = min(chart.ball_radius * per_unit, 3 * em) if chart.ball_radius is not None else radius * em
            edge = dot_edge(dots, size, em, theme)
            canvas.dots(centres[turn::_TURNS], max(size, 0.6), dots.color, edge, min(size / 6, em / 14), dot_opacity)
        draw_frame(canvas, plot, self._x, self._y, em, theme)

    def project(self, places: Array, plot: Rect) -> Array:
        """A place at infinity is put on the frame."""
        shares = scale_places(places, self._x.low, self._x.high).clip(0, 1)
        return np.asarray((plot.left, plot.bottom) + shares * (plot.width, -plot.height))

    def _pixels(self, dots: Dots, plot: Rect) -> Array:
        pixels = self.project(np.column_stack([dots.x, dots.y]), plot)
        return np.asarray(pixels[~np.isnan(pixels).any(axis=1)])


def padded_axis(low: float, high: float, title: str) -> Axis:
    padding = PADDING * high - PADDING * low or abs(low) / 2 or 0.5
    return Axis(low - padding, high + padding, title)


def draw_levels(canvas: Canvas, plot: Rect, axis: Axis, em: float, theme: Theme) -> None:
    """A grid line at each tick of the upright axis."""
    for place in axis.ticks_upward(plot.height, em).places:
        y = plot.bottom - place * plot.height
        canvas.lines([(plot.left, y), (plot.right, y)], theme.grid_line, em / 22, opacity=0.7)


def dot_edge(dots: Dots, radius: float, em: float, theme: Theme) -> Color:
    """An outline would swallow a small dot, but a pale one can't be seen without."""
    return theme.outline if radius > 0.2 * em or min(dots.color) > 0.8 else dots.color


def _stems(centres: Array, plot: Rect) -> Array:
    """One line for each column of pixels, as all the stems in a column overlap."""
    columns, first, column_of = np.unique(np.floor(centres[:, 0]), return_index=True, return_inverse=True)
    x = centres[first, 0]
    top = plot.bottom - (x - plot.left) * plot.height / plot.width
    bottom = top.copy()
    np.minimum.at(top, column_of, centres[:, 1])
    np.maximum.at(bottom, column_of, centres[:, 1])
    return np.column_stack([x, top, x, bottom]).reshape(len(columns), 2, 2)

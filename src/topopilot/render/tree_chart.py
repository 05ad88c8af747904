"""A pane that holds a tree drawn flat."""

import numpy as np

from topopilot.data.colors import scale_places
from topopilot.data.scene import LegendEntry, Pane, TreeChart
from topopilot.kernels.arrays import Array
from topopilot.render.axes import Margins, draw_ruler_beside, line_width
from topopilot.render.canvas import Canvas, Rect
from topopilot.render.chart import PADDING, dot_edge, draw_levels, padded_axis
from topopilot.render.layout import Needs
from topopilot.render.theme import Theme

_ASPECT = 1.4


class TreePlot:
    def __init__(self, pane: Pane, chart: TreeChart, theme: Theme) -> None:
        self.series, self._strokes, self._theme = list(chart.series), chart.strokes, theme
        self._y = padded_axis(chart.low, chart.high, chart.y_title)
        self._columns = 1 + max((int(dots.x.max()) for dots in self.series), default=0)
        legend = tuple(LegendEntry(dots.label, dots.color) for dots in self.series)
        self.needs = Needs(_ASPECT, Margins(self._y.label_width() + 2.4, 0.8, 0.8, 0.8), False, pane.title, (), legend)

    def draw(self, canvas: Canvas, plot: Rect, em: float, draft: bool) -> None:
        theme, pitch = self._theme, plot.width / self._columns
        draw_levels(canvas, plot, self._y, em, theme)
        canvas.lines(self.project(self._strokes, plot), theme.frame, float(np.clip(pitch / 4, 0.5, em / 9)))
        radius = float(np.clip(pitch / 2, 0.11 * em, 0.34 * em))
        for dots in self.series:
            centres = self.project(np.column_stack([dots.x, dots.y]), plot)
            canvas.dots(centres, radius, dots.color, dot_edge(dots, radius, em, theme), min(radius / 4, em / 14))
        canvas.outline(plot, theme.frame, line_width(em))
        room = 2 * min(plot.middle[1], canvas.rect.height - plot.middle[1])
        draw_ruler_beside(canvas, plot, self._y, em, theme, room, side=-1)

    def project(self, places: Array, plot: Rect) -> Array:
        across = PADDING + (1 - 2 * PADDING) * (places[..., 0] + 0.5) / self._columns
        upward = scale_places(places[..., 1], self._y.low, self._y.high)
        return np.stack([plot.left + across * plot.width, plot.bottom - upward * plot.height], axis=-1)

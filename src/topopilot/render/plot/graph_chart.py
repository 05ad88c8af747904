"""A pane that holds a graph whose nodes lie in lanes."""

from collections.abc import Iterator

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from topopilot.data.figure import Panel
from topopilot.data.scene import Dots, GraphChart
from topopilot.kernels.arrays import Array
from topopilot.render.plot import marks
from topopilot.render.plot.charts import padded
from topopilot.render.plot.xy_charts import XYPlot
from topopilot.render.theme import Theme


class GraphPlot(XYPlot):
    def __init__(self, panel: Panel, theme: Theme, chart: GraphChart) -> None:
        super().__init__(panel, theme, chart)
        self._edges, self._lanes = chart.edges, chart.edges.points[:, 1].max(initial=0) + 1

    @property
    def extent(self) -> Array:
        return np.array([super().extent[0], padded(-0.6, self._lanes - 0.4)])

    def attach(self, ax: Axes, em: float) -> None:
        super().attach(ax, em)
        ax.set_yticks([])

    def _contents(self, draft: bool) -> Iterator[Artist]:
        edges, em = self._edges, self.em
        widest = np.clip(0.6 * self.size[1] / self._lanes, 0.1 * em, 0.8 * em)
        widths = np.maximum(widest * (1 if edges.sizes is None else edges.sizes), min(0.09 * em, widest / 3))
        yield from marks.strokes(self.ax, edges.points[edges.segments][..., :2], edges.colors, widths)
        yield from super()._contents(draft)

    def _dots(self, dots: Dots, radius: float, opacity: float = 1) -> Artist:
        """Small enough to leave the edges between neighbouring steps in view."""
        return super()._dots(dots, min(radius, 0.2 * self.em), opacity)

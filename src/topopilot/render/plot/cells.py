"""The places of panes in a page's grid."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from topopilot.kernels.arrays import Array
from topopilot.render.plot.plot import Plot


class Reserve(Artist):
    """Nothing to see. It has matplotlib's layout keep `margins` free around a plot's axes."""

    def __init__(self, plot: Plot) -> None:
        super().__init__()
        self.margins, self._ax, self._em = plot.margins, plot.ax, plot.em
        self.set_clip_on(False)
        plot.ax.add_artist(self)

    def get_window_extent(self, renderer: Any = None) -> Bbox:
        return self.margins.around(self._ax, self._em)


@dataclass(eq=False)
class Cell:
    """`size` is that of the plot's axes, in points. `below` is how many ems its own labels reach down."""

    plot: Plot
    row: int
    column: int
    aspect: float
    reserve: Reserve
    size: Array = field(default_factory=lambda: np.ones(2))
    below: float = 0
    legend_room: float = 0
    legend_rows: int = 0

    def fit(self, room: Array) -> None:
        """Take the largest size within this one."""
        self.size = room if self.plot.turns else min(room[0] / self.aspect, room[1]) * np.array([self.aspect, 1])


def box_around(cells: Sequence[Cell]) -> Bbox:
    """The box on the display that holds their axes."""
    return Bbox.union([cell.plot.ax.bbox for cell in cells])


def in_figure(figure: Figure, corner: Any, size: Any) -> Bbox:
    """A box of the display as shares of the figure, which is how axes are placed."""
    return Bbox([corner, np.add(corner, size)]).transformed(figure.transFigure.inverted())

"""A pane on matplotlib axes that the caller owns, in the caller's style."""

from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgba

from topopilot.data.figure import Panel
from topopilot.render.plot.cells import Reserve
from topopilot.render.plot.color_bar import WIDEST_WITH_UPRIGHT_BAR, color_bar
from topopilot.render.plot.flat import FlatPlot
from topopilot.render.plot.legend import MOST_ROWS, add_legend
from topopilot.render.plot.plots import plot_for
from topopilot.render.plot.text import Wording, write
from topopilot.render.theme import theme_on


def draw_on(ax: Axes, panel: Panel, caption: str) -> None:
    """A title or an axis label that the axes have already stays, unless the panel has one of its own."""
    ground = ax.get_facecolor()
    theme, em = theme_on(to_hex(ground) if to_rgba(ground)[3] else "white"), matplotlib.rcParams["font.size"]
    plot = plot_for(panel, theme)
    plot.attach(ax, em)
    texts = ax.title, ax.xaxis.label, ax.yaxis.label
    for text, wording in zip(texts, (Wording.of(panel.title, panel.name or caption), *plot.axis_labels), strict=True):
        if wording.mathtext or not text.get_text():
            write(text, wording)
    if isinstance(plot, FlatPlot):
        plot.overhangs = False
        ax.set_aspect(plot.data_aspect)
    Reserve(plot)
    for scale in plot.scales:
        is_wide = plot.aspect > WIDEST_WITH_UPRIGHT_BAR
        place: dict[str, Any] = (
            {"location": "bottom", "shrink": 0.7} if is_wide else {"shrink": min(1, 1.25 / plot.aspect)}
        )
        if plot.turns and not is_wide and not ax.get_figure(root=True).get_layout_engine():  # type: ignore[union-attr]
            place["pad"] = min(plot.margins.right * em / plot.size[0], 0.4)
        color_bar(ax.figure, scale, em, ax=ax, **place)
    ax.apply_aspect()
    if plot.legend:
        look = {"frameon": True, "borderpad": 0.4, "borderaxespad": 0.5, "loc": "lower right"}
        add_legend(ax, plot, plot.size[0] / em - 2, MOST_ROWS, **look).set_zorder(8)
    plot.fill()

"""A colour scale as a matplotlib colour bar."""

from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.colors import ListedColormap, LogNorm, Normalize, SymLogNorm
from matplotlib.figure import FigureBase

from topopilot.data.color_scale import ColorScale
from topopilot.render.plot.text import Wording, write
from topopilot.render.plot.ticks import set_ticks

WIDEST_WITH_UPRIGHT_BAR = 2.7
"""A bar lies below panes whose width over their height is more."""

_ENDS = {(False, False): "neither", (True, False): "min", (False, True): "max", (True, True): "both"}


def color_bar(figure: FigureBase, scale: ColorScale, em: float, **place: Any) -> Colorbar:
    """An end is pointed if values lie beyond it. `place` is passed on to `Figure.colorbar`."""
    norm = Normalize(scale.low, scale.high)
    if scale.kind == "log":
        norm = LogNorm(scale.low, scale.high)
    elif scale.kind == "symlog":
        norm = SymLogNorm(scale.linear_width, vmin=scale.low, vmax=scale.high)
    colors = scale.table() if scale.low < scale.high else scale.colors(np.full(2, scale.low))
    bar = figure.colorbar(
        ScalarMappable(norm, ListedColormap(colors)), extend=_ENDS[scale.exceeded], extendfrac=0.035, **place
    )
    if scale.kind == "linear" or (scale.kind == "log" and scale.high < 10 * scale.low):
        bar.minorticks_off()
        set_ticks(bar.long_axis, em)
    if scale.low == scale.high:
        bar.set_ticks([scale.low])
    label_bar(bar, scale)
    return bar


def label_bar(bar: Colorbar, scale: ColorScale, room: float | None = None) -> None:
    """Write the scale's caption beside its bar, in lines of at most `room` points."""
    write(bar.long_axis.label, Wording.of(scale.label, scale.title), room)

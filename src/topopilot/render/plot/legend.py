"""A pane's legend, as a matplotlib one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke

from topopilot.data.scene import LegendEntry
from topopilot.render.plot.plot import Plot
from topopilot.render.plot.style import SMALL
from topopilot.render.plot.text import Wording, text_width, write

MOST_ROWS = 8
ROW_HEIGHT = 1.25
"""In ems. The lengths below are in those of the legend's own smaller type."""
_SYMBOL, _SYMBOL_GAP, _COLUMN_GAP = 1.3, 0.45, 1.3
_WIDEST = 2.2


def legend_shape(entries: Sequence[LegendEntry], room: float) -> tuple[int, int]:
    """The rows and the columns that hold the entries in a width of `room` ems, with as few rows as may be."""
    widths = np.array([_SYMBOL + _SYMBOL_GAP + text_width(entry.label) + _COLUMN_GAP for entry in entries[:200]])
    for rows in range(1, len(widths) + 1):
        columns = np.array_split(widths, -(-len(widths) // rows))
        if sum(map(max, columns)) - _COLUMN_GAP <= room / SMALL or len(columns) == 1:
            return min(rows, MOST_ROWS), len(columns)
    return 0, 1


def add_legend(parent: Figure | Axes, plot: Plot, room: float, rows: int, **place: Any) -> Legend:
    """The plot's legend in at most so many rows, and `room` ems wide. Entries that don't fit are counted."""
    entries, em = plot.legend, plot.em
    columns = legend_shape(entries, room)[1]
    handles, labels = [_symbol(entry, plot) for entry in entries[: rows * columns]], [entry.label for entry in entries]
    if len(entries) > len(handles):
        handles[-1], labels[len(handles) - 1] = Line2D([], [], lw=0), f"+ {len(entries) - len(handles) + 1} more"
    spacing = {
        "handlelength": _SYMBOL,
        "handletextpad": _SYMBOL_GAP,
        "columnspacing": _COLUMN_GAP,
        "labelspacing": 0.35,
    }
    look: dict[str, Any] = {"frameon": False, "borderpad": 0, "borderaxespad": 0, **spacing, **place}
    legend = parent.legend(handles, ["·"] * len(handles), ncols=columns, fontsize=SMALL * em, **look)
    for text, label in zip(legend.get_texts(), labels, strict=False):
        write(text, Wording(label), (room - _SYMBOL) * em, most_lines=1)
    return legend


def _symbol(entry: LegendEntry, plot: Plot) -> Artist:
    """A symbol that stands for a size has the size that such a marker has in the pane."""
    theme, em = plot.theme, plot.em
    width = min(2 * plot.radius_in_points(entry.radius, entry.keeps_size), _WIDEST * em) if entry.radius else 0
    if entry.symbol == "patch":
        return Patch(facecolor=entry.color, edgecolor=theme.frame, linewidth=0.05 * em)
    if entry.symbol == "line":
        line = Line2D([], [], color=entry.color, lw=width or 0.17 * em)
        if theme.hides(np.array([entry.color])).any():
            line.set_path_effects([withStroke(linewidth=line.get_linewidth() + 0.1 * em, foreground=theme.frame)])
        return line
    marker, size = ("o", 0.62) if entry.symbol == "ball" else ("s", 0.54)
    size = width or size * em
    return Line2D([], [], lw=0, marker=marker, ms=size, mfc=entry.color, mec=theme.frame, mew=0.055 * em)

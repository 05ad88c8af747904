"""A chart of counts over time."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from topopilot.data.times import UNTIMED, Timeline
from topopilot.kernels.arrays import Array
from topopilot.render.theme import LIGHT

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_TICKS, _FONT_SIZE = 5, 8


def save_counts(counts: Mapping[str, Sequence[float]], title: str, path: Path, timeline: Timeline = UNTIMED) -> None:
    """One line for each name, with a gap where a count is NaN."""
    from topopilot.render.plot.style import page_style

    with page_style(LIGHT, _FONT_SIZE):
        _draw(counts, title, timeline).savefig(path, format="png")


def _draw(counts: Mapping[str, Sequence[float]], title: str, timeline: Timeline) -> "Figure":
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    from topopilot.render.plot.text import Wording, write

    figure = Figure((4.9, 2.8), dpi=300, layout="constrained")
    steps, times = np.arange(max(map(len, counts.values()))), timeline.times
    times = times if times is not None and np.isfinite(times.values).all() else None
    places = timeline.columns(steps)["step"] if times is None else times.values
    axes = figure.add_subplot(xlabel=timeline.noun, ylabel="count")
    for name, line in counts.items():
        axes.plot(places, line, marker="o", markersize=2.5, linewidth=0 if timeline.members else 1, label=name)
    write(axes.set_title("", loc="left"), Wording(title), room=260)
    axes.set_ylim(0, 1.08 * max(axes.dataLim.ymax, 1))
    if times is not None and not times.calendar:
        axes.set_xlabel(f"time ({times.units})" if times.units else "time", parse_math=False)
    elif times is not None or timeline.files or timeline.members:
        ticks = _spread_out(places)
        labels = [timeline.title(step) for step in ticks]
        axes.set_xticks(places[ticks], labels, rotation=20, ha="right", parse_math=False)
        axes.set_xlabel("")
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def _spread_out(places: Array) -> list[int]:
    """A few steps, with room for a label between each two."""
    kept = [0]
    for step, place in enumerate(places):
        if abs(place - places[kept[-1]]) > np.ptp(places) / (_MOST_TICKS + 1):
            kept.append(step)
    return kept

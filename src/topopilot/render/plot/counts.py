"""A chart of counts over time."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from topopilot.data.times import UNTIMED, Timeline
from topopilot.kernels.arrays import Array

_MOST_TICKS = 5


def save_counts(counts: Mapping[str, Sequence[float]], title: str, path: Path, timeline: Timeline = UNTIMED) -> None:
    """One line for each name, with a gap where a count is NaN."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure((7, 4), dpi=160, layout="constrained")
    steps, times = np.arange(max(map(len, counts.values()))), timeline.times
    times = times if times is not None and np.isfinite(times.values).all() else None
    places = timeline.columns(steps)["step"] if times is None else times.values
    axes = figure.add_subplot(xlabel="time step", ylabel="count")
    for name, line in counts.items():
        axes.plot(places, line, marker="o", markersize=3.5, label=name)
    axes.set_title(title, parse_math=False, loc="left")
    axes.set_ylim(0, 1.08 * max(axes.dataLim.ymax, 1))
    if times is not None and not times.calendar:
        axes.set_xlabel(f"time ({times.units})" if times.units else "time", parse_math=False)
    elif times is not None or timeline.files:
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
    figure.savefig(path, format="png")


def _spread_out(places: Array) -> list[int]:
    """A few steps, with room for a label between each two."""
    kept = [0]
    for step, place in enumerate(places):
        if abs(place - places[kept[-1]]) > np.ptp(places) / (_MOST_TICKS + 1):
            kept.append(step)
    return kept

"""A chart of counts over time."""

from collections.abc import Mapping, Sequence
from pathlib import Path


def save_counts(counts: Mapping[str, Sequence[float]], title: str, path: Path) -> None:
    """One line for each name, with a gap where a count is NaN."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure((7, 4), dpi=160, layout="constrained")
    axes = figure.add_subplot(xlabel="time step", ylabel="count")
    for name, line in counts.items():
        axes.plot(line, marker="o", markersize=3.5, label=name)
    axes.set_title(title, parse_math=False, loc="left")
    axes.set_ylim(0, 1.08 * max(axes.dataLim.ymax, 1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, format="png")

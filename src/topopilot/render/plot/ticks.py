"""matplotlib's round ticks, kept far enough apart for their labels, and labels that need no offset beside the axis."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, Locator, MaxNLocator

from topopilot.kernels.arrays import Array

Labeler = Callable[[Sequence[float]], list[str]]

_MOST_BINS = 8


def round_ticks(low: float, high: float, bins: float) -> Array:
    """Round values from `low` to `high`, which cut that range into about so many parts or fewer."""
    low, high = sorted((low, high))
    if low == high:
        return np.array([low])
    locator = MaxNLocator(int(np.clip(bins, 1, _MOST_BINS)), steps=[1, 2, 5, 10])
    values, slack = np.asarray(locator.tick_values(low, high)), 1e-6 * (high - low)
    return np.asarray(values[(values >= low - slack) & (values <= high + slack)])


def degree_ticks(low: float, high: float, bins: float) -> Array:
    """Like `round_ticks`, but over a wide range the step divides a right angle or a half turn."""
    low, high = sorted((low, high))
    least = (high - low) / np.clip(bins, 2, _MOST_BINS)
    if least <= 5:
        return round_ticks(low, high, bins)
    step = next((step for step in (10, 15, 20, 30, 60, 90) if step >= least), 180)
    ticks = step * np.arange(np.ceil(low / step - 1e-6), np.floor(high / step + 1e-6) + 1)
    return ticks if len(ticks) > 1 else round_ticks(low, high, bins)


def number_labels(values: Sequence[float]) -> list[str]:
    """With the same number of decimals, and the same power of ten if they are very large or very small."""
    largest = max(map(abs, values), default=0)
    magnitude = int(np.floor(np.log10(largest))) if largest else 0
    step = float(np.ptp(values)) / (len(values) - 1) if len(values) > 1 else largest / 1e4
    power = magnitude if magnitude < -4 or (magnitude > 5 and step > largest / 100) else 0
    scaled, slack = np.divide(values, 10.0**power), 1e-3 * step / 10.0**power
    decimals = next((count for count in range(15) if np.abs(scaled.round(count) - scaled).max(initial=0) <= slack), 15)
    texts = [f"{value:.{decimals}f}" for value in scaled.round(decimals) + 0.0]
    if power:
        return [rf"${text}{{\times}}10^{{{power}}}$" if float(text) else "0" for text in texts]
    return [text.replace("-", "−") for text in texts]


def _degree_labels(sides: str, values: Sequence[float]) -> list[str]:
    degrees = (np.asarray(values, float) + 180) % 360 - 180
    signs = np.sign(degrees.round(9)).astype(int) * (np.abs(degrees) < 180 - 1e-9)
    numbers = [f"{abs(value):.10g}" for value in degrees.round(7)]
    return [f"{number}°{('', *sides)[sign]}" for number, sign in zip(numbers, signs, strict=True)]


longitude_labels: Labeler = partial(_degree_labels, "EW")
latitude_labels: Labeler = partial(_degree_labels, "NS")


def label_length(label: str) -> float:
    """About how many ems wide a tick's label is."""
    return 0.5 * (len(label) - 12 * label.startswith("$"))


class _RoomyLocator(Locator):
    def __init__(self, labeler: Labeler, em: float) -> None:
        self._labeler, self._em = labeler, em

    def __call__(self) -> Sequence[float]:
        assert isinstance(self.axis, Axis)
        box, (low, high) = self.axis.axes.bbox, self.axis.get_view_interval()
        is_across = self.axis is self.axis.axes.xaxis
        length = (box.width if is_across else box.height) / self.axis.axes.figure.dpi * 72 / self._em
        choose = round_ticks if self._labeler is number_labels else degree_ticks
        if self._labeler is latitude_labels:
            low, high = np.clip((low, high), -90, 90)
        ticks = choose(low, high, length / 2.2)
        if is_across:
            longest = max(map(label_length, self._labeler(ticks.tolist())), default=0)
            ticks = choose(low, high, length / max(longest + 1.4, 3))
        return list(ticks)


class _Labels(Formatter):
    def __init__(self, labeler: Labeler) -> None:
        self._labeler = labeler

    def __call__(self, value: float, position: int | None = None) -> str:
        return self._labeler([value])[0]

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        return self._labeler(values)


def set_ticks(axis: Axis, em: float, labeler: Labeler = number_labels) -> None:
    """Give a linear axis ticks that follow its length and its limits."""
    axis.set_major_locator(_RoomyLocator(labeler, em))
    axis.set_major_formatter(_Labels(labeler))

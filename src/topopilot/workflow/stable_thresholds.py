"""The stable stretches of a persistence curve: ranges of thresholds that all keep the same features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from topopilot.data.base import counted
from topopilot.kernels.arrays import Array
from topopilot.workflow.threshold import FeaturePersistence

_OFFERED = 3
_FAINTEST = 0.002  # of the range: a stretch's width is a ratio, which is measured from no lower than this
_SINGULARS = {"maxima": "maximum", "minima": "minimum"}


@dataclass(frozen=True)
class ThresholdInterval:
    """Shares of the range above `low`, up to `high`."""

    low: float
    high: float

    @property
    def percent(self) -> str:
        """The roundest threshold inside it."""
        middle = 100 * np.sqrt(max(self.low, min(_FAINTEST, self.high / 2)) * self.high)
        texts = [np.format_float_positional(middle, digits, fractional=False, trim="-") for digits in range(1, 18)]
        return next((text for text in texts if self.low < float(text) / 100 < self.high), texts[-1]) + "%"


class PersistenceCurve:
    """Of the features of these `sorts`, or of all."""

    def __init__(self, lifetimes: FeaturePersistence, sorts: Sequence[str] = ()) -> None:
        self._shares = {sort: lives / (lifetimes.extent or 1) for sort, lives in lifetimes.features.items()}
        self._sorts = [sort for sort in self._shares if sort in sorts] or list(self._shares)
        self._pooled: Array = np.concatenate([self._shares[sort] for sort in self._sorts])
        ends = np.unique(np.concatenate([[0, 1], self._pooled.clip(max=1)]))
        self._lows, self._highs = ends[:-1], ends[1:]

    def keeps(self, share: float) -> str:
        counts = {sort: int(np.count_nonzero(self._shares[sort] >= share)) for sort in self._sorts}
        return "keeps " + " and ".join(counted(n, _SINGULARS.get(sort, sort), sort) for sort, n in counts.items())

    def stable(self) -> list[ThresholdInterval]:
        """The widest, in order. The last of all, where nothing more can go, isn't among them."""
        widths = (self._highs / np.maximum(self._lows, _FAINTEST))[:-1]
        widest = [row for row in np.argsort(-widths, kind="stable")[:_OFFERED] if widths[row] > 1]
        return [ThresholdInterval(self._lows[row], self._highs[row]) for row in sorted(widest)]

    def keeping(self, count: int) -> tuple[bool, list[ThresholdInterval]]:
        """Whether any threshold keeps just so many; and its stretch, or else those on either side."""
        kept = len(self._pooled) - np.searchsorted(np.sort(self._pooled), self._highs)
        exact = np.flatnonzero(kept == count)
        rows = exact if len(exact) else [*np.flatnonzero(kept > count)[-1:], *np.flatnonzero(kept < count)[:1]]
        return bool(len(exact)), [ThresholdInterval(self._lows[row], self._highs[row]) for row in rows]

    def choice(self, stretch: ThresholdInterval) -> tuple[str, str]:
        span = f"{100 * stretch.low:.3g}% and {100 * stretch.high:.3g}%"
        return stretch.percent, f"{self.keeps(stretch.high)}, as does any threshold between {span}"

    def suggestions(self, count: int | None) -> tuple[str, list[tuple[str, str]]]:
        """A sentence, and thresholds with what each keeps: the stable ones, or those that keep `count` features."""
        if count is None:
            stable = [self.choice(stretch) for stretch in self.stable()]
            widest = " The persistence curve's widest stable stretches come first." if stable else ""
            return f"With no simplification the field {self.keeps(0)}.{widest}", stable
        exact, stretches = self.keeping(count)
        what = f"{count:,} most persistent {' and '.join(self._sorts)}"
        told = f"This threshold keeps the {what}." if exact else f"No threshold keeps just the {what}. The nearest:"
        return told, [self.choice(stretch) for stretch in stretches]

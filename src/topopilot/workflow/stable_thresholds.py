"""Suggests thresholds from the persistence curve: the number of features that each threshold keeps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from topopilot.data.base import counted
from topopilot.kernels.arrays import Array
from topopilot.workflow.threshold import FeaturePersistence

_OFFERED = 3
_FAINTEST = 0.002  # of the range: an interval's width is a ratio, which is measured from no lower than this
_SINGULARS = {"maxima": "maximum", "minima": "minimum"}


@dataclass(frozen=True)
class ThresholdInterval:
    """The thresholds above `low` and up to `high`, as fractions of the range, which all keep the same features."""

    low: float
    high: float

    @property
    def percent(self) -> str:
        """The roundest threshold inside it."""
        middle = 100 * np.sqrt(max(self.low, min(_FAINTEST, self.high / 2)) * self.high)
        texts = [np.format_float_positional(middle, digits, fractional=False, trim="-") for digits in range(1, 18)]
        return next((text for text in texts if self.low < float(text) / 100 < self.high), texts[-1]) + "%"


class PersistenceCurve:
    """How many features each threshold keeps. It counts those of these `sorts`, such as "maxima", or else all."""

    def __init__(self, persistence: FeaturePersistence, sorts: Sequence[str] = ()) -> None:
        self._shares = {sort: lives / (persistence.extent or 1) for sort, lives in persistence.features.items()}
        self.extent = persistence.extent
        self._sorts = [sort for sort in self._shares if sort in sorts] or list(self._shares)
        self._pooled: Array = np.concatenate([self._shares[sort] for sort in self._sorts])
        ends = np.unique(np.concatenate([[0, 1], self._pooled.clip(max=1)]))
        self._lows, self._highs = ends[:-1], ends[1:]

    def keeps(self, share: float) -> str:
        """Say what a threshold keeps, as in "keeps 3 maxima and 2 minima". `share` is a fraction of the range."""
        counts = {sort: int(np.count_nonzero(self._shares[sort] >= share)) for sort in self._sorts}
        return "keeps " + " and ".join(counted(n, _SINGULARS.get(sort, sort), sort) for sort, n in counts.items())

    def removes(self, share: float) -> str:
        """Say what a threshold takes away, as in "removes 10 of 13 maxima"."""
        lives = {sort: self._shares[sort] for sort in self._sorts}
        parts = (f"{np.count_nonzero(own < share):,} of {len(own):,} {sort}" for sort, own in lives.items())
        return "removes " + " and ".join(parts)

    def stable(self) -> list[ThresholdInterval]:
        """The widest intervals, in rising order. The last of all, where nothing more can go, isn't among them."""
        widths = (self._highs / np.maximum(self._lows, _FAINTEST))[:-1]
        widest = [row for row in np.argsort(-widths, kind="stable")[:_OFFERED] if widths[row] > 1]
        return [ThresholdInterval(self._lows[row], self._highs[row]) for row in sorted(widest)]

    def keeping(self, count: int) -> tuple[bool, list[ThresholdInterval]]:
        """Whether any threshold keeps exactly `count` features, and its interval, or else those on either side."""
        kept = len(self._pooled) - np.searchsorted(np.sort(self._pooled), self._highs)
        exact = np.flatnonzero(kept == count)
        rows = exact if len(exact) else [*np.flatnonzero(kept > count)[-1:], *np.flatnonzero(kept < count)[:1]]
        return bool(len(exact)), [ThresholdInterval(self._lows[row], self._highs[row]) for row in rows]

    def choice(self, interval: ThresholdInterval) -> tuple[str, str]:
        """An interval as a choice in a question: a round threshold in it, and what that keeps."""
        span = f"{100 * interval.low:.3g}% and {100 * interval.high:.3g}%"
        return interval.percent, f"{self.keeps(interval.high)}, as does any threshold between {span}"

    def suggestions(self, count: int | None) -> tuple[str, list[tuple[str, str]]]:
        """A sentence, and thresholds with what each keeps: the stable ones, or those that keep `count` features."""
        if count is None:
            stable = [self.choice(interval) for interval in self.stable()]
            widest = " The persistence curve's widest stable stretches come first." if stable else ""
            return f"With no simplification the field {self.keeps(0)}.{widest}", stable
        exact, intervals = self.keeping(count)
        what = f"{count:,} most persistent {' and '.join(self._sorts)}"
        told = f"This threshold keeps the {what}." if exact else f"No threshold keeps just the {what}. The nearest:"
        return told, [self.choice(interval) for interval in intervals]

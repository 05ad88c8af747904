"""The automatic opacity of a volume rendering."""

from collections.abc import Sequence

import numpy as np

from topopilot.data.color_scale import ColorScale
from topopilot.kernels.arrays import Array

Curve = tuple[tuple[float, float], ...]

RAMP = ((0.0, 0.0), (0.25, 0.12), (0.5, 0.35), (1.0, 1.0))
"""The opacity at each share of the way from the background's edge to the strongest value."""
_FAINTEST = 0.15  # the least opacity at the end of the weaker side
_NARROWEST_GAP = 1 / 200  # of the range, or the renderer's table would blur the background into a side


def opacity_curve(values: Array, ranges: Sequence[tuple[float, float]] = ()) -> Curve:
    """(value, opacity) pairs that hide the background, and rise from it to the lowest and the highest value.

    The background lies around the median. It ends where the widest window that holds a fifth of the distances from the
    median begins, which is Algorithm 1 of the TopoPilot paper. Missing values are ignored. If the values are a sample
    of several fields, something shows of each of their `ranges`.
    """
    finite = values[np.isfinite(values)]
    ranges = ranges or [(float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)]
    low, high = float(np.min(ranges)), float(np.max(ranges))
    if low == high:
        margin = abs(low) / 2 or 0.5
        return (low - margin, 0.0), (low, 1.0), (low + margin, 0.0)
    # In units of the largest magnitude, so that no difference overflows.
    unit = max(-low, high)
    sample = np.sort(finite).astype(np.float64) / unit
    middle = float(sample[(len(sample) - 1) // 2]) if len(sample) else low / unit
    reaches = np.abs(np.divide(ranges, unit) - middle).max(axis=1)
    clear = min(_widest_fifth(np.abs(sample - middle)), float(reaches[reaches > 0].min()) / 2)
    # A scan of two materials can have its widest fifth of distances above both, so the values themselves count too.
    edge = _widest_fifth(sample) - middle if low >= 0 else -1
    above = min(clear, edge) if edge >= 0 else clear
    gap = _NARROWEST_GAP * (high / unit - low / unit)
    knots = []
    for side, end, margin in ((-1, low, clear), (1, high, above)):
        length = side * (end / unit - middle)
        # The largest magnitude shows, and so does a sign that the other side lacks.
        if margin >= length and side * end > 0 and (abs(end) == unit or side * middle <= clear):
            margin = length / 2
        if (margin := max(margin, gap)) < length:
            start, strength = unit * (middle + side * margin), max(_FAINTEST, length / float(reaches.max()))
            knots += [(start * (1 - share) + end * share, opacity * strength) for share, opacity in RAMP[::side]]
    return tuple(knots)


def automatic_opacity(scale: ColorScale, values: Array, ranges: Sequence[tuple[float, float]]) -> Curve:
    """`opacity_curve` for values as a colour scale sees them: along its axis, and cut off at the ends of its range."""

    def seen(given: Array) -> Array:
        return scale.transformed(np.clip(given, scale.low, scale.high))

    ends = seen(np.array(ranges))
    if scale.kind == "log" and len(values):
        # Values near zero are the background however far below they lie, and every decade above it should show.
        start, end = float(np.median(seen(values))), float(ends.max())
        start = start if start < end else end - 1
        curve = tuple((start * (1 - share) + end * share, share**3) for share in np.linspace(0, 1, 7).tolist())
    else:
        curve = opacity_curve(seen(values), ends.tolist())
    return tuple((float(scale.untransformed(np.array(along))), opacity) for along, opacity in curve)


def _widest_fifth(values: Array) -> float:
    """Where the widest window that holds a fifth of them begins."""
    if len(values) < 2:
        return 0.0
    ordered, count = np.sort(values), max(1, len(values) // 5)
    return float(ordered[np.argmax(ordered[count:] - ordered[:-count])])

"""The automatic opacity of a volume rendering."""

import numpy as np

from topopilot.topology.complexes import Array

SAMPLE_SIZE = 10**6
PEAK = ((0.0, 0.0), (0.25, 0.2), (0.375, 0.5), (0.5, 1.0), (0.625, 0.5), (0.75, 0.2), (1.0, 0.0))


def opacity_curve(sample: Array) -> tuple[tuple[float, float], ...]:
    """(value, opacity) pairs that peak in the widest window holding a fifth of the values.

    This is Algorithm 1 of the TopoPilot paper. Missing values are ignored, and the window is never empty.
    """
    low, high = _visible_window(sample)
    return tuple((low * (1 - place) + high * place, opacity) for place, opacity in PEAK)


def _visible_window(values: Array) -> tuple[float, float]:
    strided = values[:: max(1, len(values) // SAMPLE_SIZE)]
    ordered = np.sort(strided[np.isfinite(strided)]).astype(np.float64)
    if len(ordered) == 0 or ordered[0] == ordered[-1]:
        return _whole_range(values)
    count = max(1, len(ordered) // 5)
    # Halved, so that the difference of two huge values can't overflow.
    start = int(np.argmax(ordered[count:] / 2 - ordered[:-count] / 2))
    return float(ordered[start]), float(ordered[start + count])


def _whole_range(values: Array) -> tuple[float, float]:
    """The stride may have stepped over all that varies. A constant is put in the middle, where it shows."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
    margin = 0.0 if low < high else abs(low) / 2 or 0.5
    return low - margin, high + margin

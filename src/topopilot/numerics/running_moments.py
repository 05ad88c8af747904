"""The weighted mean and variance of many arrays, taken one at a time."""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, read_only
from topopilot.kernels.threads import in_slabs


class RunningMoments:
    """Moments of `size` quantities, in float64, by the updates of West (1979), which lose no digits to a large mean.

    A NaN is left out of its own quantity's moments. The spread is only followed `with_spread`.
    """

    def __init__(self, size: int, with_spread: bool) -> None:
        self._weights, self._means, self._squares = np.zeros(size), np.zeros(size), np.zeros(size * with_spread)

    def add(self, values: Array, weight: float) -> None:
        """Take in `size` float32 or float64 values, with a weight above zero."""
        arrays = read_only(values).ravel(), float(weight), self._weights, self._means, self._squares
        in_slabs(_update, len(self._means), *arrays, grain=1 << 18)

    def means(self) -> Array:
        """NaN where there was no value."""
        return np.where(self._weights > 0, self._means, np.nan)

    def deviations(self) -> Array:
        """The root of the mean square of the departures from the mean. NaN where there was no value."""
        return np.asarray(np.sqrt(self._squares / np.where(self._weights > 0, self._weights, np.nan)))


@in_place_kernel
def _update(start: int, stop: int, values: Array, weight: float, weights: Array, means: Array, squares: Array) -> None:
    with_spread = len(squares) > 0
    for row in range(np.uint64(start), np.uint64(stop)):
        is_known = values[row] == values[row]
        change = values[row] - means[row] if is_known else 0.0
        before = weights[row]
        step = change * (weight / (before + weight))
        means[row] += step
        weights[row] = before + weight if is_known else before
        if with_spread:
            squares[row] += before * change * step

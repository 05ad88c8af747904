"""The weighted mean and variance of many arrays, taken one at a time."""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, read_only
from topopilot.kernels.threads import in_slabs


class RunningMoments:
    """Moments of `size` quantities, summed in float64. A NaN is left out of its own quantity's moments.

    The spread is only followed `with_spread`. The sums are then of departures from each quantity's first value, so a
    large mean costs no digits.
    """

    def __init__(self, size: int, with_spread: bool) -> None:
        self._sums, self._lost, self._total = np.zeros(size), np.zeros(size), 0.0
        self._origins, self._squares = np.full(size * with_spread, np.nan), np.zeros(size * with_spread)

    def add(self, values: Array, weight: float) -> None:
        """Take in `size` float32 or float64 values, with a weight above zero."""
        arrays = read_only(values).ravel(), float(weight), self._sums, self._lost, self._origins, self._squares
        in_slabs(_add, len(self._sums), *arrays, grain=1 << 20)
        self._total += weight

    def _weights(self) -> Array:
        weights = self._total - self._lost
        weights[weights <= 0] = np.nan
        return weights

    def means(self) -> Array:
        """NaN where there was no value."""
        return np.asarray(self._sums / self._weights() + (self._origins if len(self._origins) else 0))

    def deviations(self) -> Array:
        """The root of the mean square of the departures from the mean. NaN where there was no value."""
        weights = self._weights()
        return np.asarray(np.sqrt((self._squares / weights - (self._sums / weights) ** 2).clip(0)))


@in_place_kernel
def _add(
    start: int, stop: int, values: Array, weight: float, sums: Array, lost: Array, origins: Array, squares: Array
) -> None:
    """Each loop is simple enough to be vectorised. `lost` adds up the weights of the values that were missing."""
    values, sums, lost, missing = values[start:stop], sums[start:stop], lost[start:stop], 0
    if len(origins):
        origins, squares = origins[start:stop], squares[start:stop]
        for row in range(len(values)):
            origin = origins[row] if origins[row] == origins[row] else values[row]
            change = values[row] - origin if values[row] == values[row] else 0.0
            origins[row] = origin
            sums[row] += weight * change
            squares[row] += weight * change * change
            missing += values[row] != values[row]
    else:
        for row in range(len(values)):
            sums[row] += weight * values[row] if values[row] == values[row] else 0.0
            missing += values[row] != values[row]
    if missing:
        for row in range(len(values)):
            lost[row] += weight if values[row] != values[row] else 0.0

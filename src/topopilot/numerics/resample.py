"""Samples a 2D array at fractional indices, as the pixels of an image need.

`columns` and `rows` are 2D and broadcast against each other. Where either is NaN, the place is outside the array.
"""

import math

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel, read_only
from topopilot.kernels.threads import in_slabs

_ROWS_PER_SLAB = 128


def resample(samples: Array, columns: Array, rows: Array, labels: bool = False) -> Array:
    """Bilinear among the samples that aren't NaN, or for `labels` the one with the most weight.

    It is NaN where the nearest sample is, and infinite outside the array. After the last column comes the first.
    """
    image = np.empty(np.broadcast_shapes(columns.shape, rows.shape), np.float32)
    arrays = read_only(samples, np.float32), read_only(columns, np.float64), read_only(rows, np.float64)
    in_slabs(resample_rows, len(image), *arrays, labels, image, grain=_ROWS_PER_SLAB)
    return image


@kernel
def resample_rows(
    start: int, stop: int, samples: Array, columns: Array, rows: Array, labels: bool, image: Array
) -> None:
    """Fill these rows of the float32 image."""
    height, width = samples.shape
    for down in range(start, stop):
        for across in range(image.shape[1]):
            x = columns[min(down, columns.shape[0] - 1), min(across, columns.shape[1] - 1)]
            y = rows[min(down, rows.shape[0] - 1), min(across, rows.shape[1] - 1)]
            if not (0 <= x <= width and 0 <= y <= height - 1):
                image[down, across] = math.inf
                continue
            left, low = min(int(x), width - 1), int(y)
            right, high = left + 1 if left + 1 < width else 0, min(low + 1, height - 1)
            x, y = x - left, y - low
            corners = samples[low, left], samples[low, right], samples[high, left], samples[high, right]
            weights = (1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y
            if math.isnan(corners[(x > 0.5) + 2 * (y > 0.5)]):
                image[down, across] = math.nan
            else:
                image[down, across] = _heaviest(corners, weights) if labels else _mean(corners, weights)


@kernel
def _mean(corners: tuple[float, ...], weights: tuple[float, ...]) -> float:
    total = present = 0.0
    for corner in range(4):
        if not math.isnan(corners[corner]):
            total, present = total + weights[corner] * corners[corner], present + weights[corner]
    return total / present


@kernel
def _heaviest(corners: tuple[float, ...], weights: tuple[float, ...]) -> float:
    best, most = corners[0], 0.0
    for corner in range(4):
        support = 0.0
        for other in range(4):
            support += weights[other] if corners[other] == corners[corner] else 0.0
        if support > most:
            best, most = corners[corner], support
        if most >= 0.5:
            break
    return best

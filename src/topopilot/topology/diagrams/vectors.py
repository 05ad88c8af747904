"""A diagram as a vector of fixed length."""

import numpy as np

from topopilot.kernels.arrays import Array

_ENTRIES_AT_ONCE = 1 << 20


def persistence_image(pairs: Array, low: float, high: float, resolution: int, sigma: float) -> Array:
    """The persistence image (Adams et al. 2017) of (m, 2) births and deaths, indexed [persistence, birth].

    Births run from `low` to `high`, and persistences from 0 to that width, in `resolution` pixels each. A pixel holds
    the integral over it of a Gaussian around each pair, whose mass is the pair's persistence as a share of the width.
    """
    from scipy.special import ndtr

    width, edges, image = high - low, np.linspace(0, 1, resolution + 1), np.zeros((resolution, resolution))
    for some in _batches(pairs, resolution):
        births, lives = (some[:, 0] - low) / width, (some[:, 1] - some[:, 0]) / width
        across, up = (np.diff(ndtr((edges - middles[:, None]) * (width / sigma))) for middles in (births, lives))
        image += (up * lives[:, None]).T @ across
    return image


def persistence_landscapes(pairs: Array, levels: Array, count: int) -> Array:
    """The first `count` landscapes (Bubenik 2015) of (m, 2) births and deaths, at these levels, as (count, levels).

    Landscape k is the k-th largest of min(level - birth, death - level) over the pairs, and at least 0.
    """
    highest = np.zeros((len(levels), count))
    for some in _batches(pairs, len(levels)):
        tents = np.minimum(levels[:, None] - some[:, 0], some[:, 1] - levels[:, None])
        highest = np.partition(np.hstack([highest, tents]), -count, axis=1)[:, -count:]
    return np.sort(highest, axis=1).T[::-1]


def _batches(pairs: Array, width: int) -> list[Array]:
    return np.array_split(pairs, 1 + len(pairs) * width // _ENTRIES_AT_ONCE)

"""A diagram as a vector of fixed length."""

import numpy as np

from topopilot.kernels.arrays import Array

_ENTRIES_AT_ONCE, _TENTS_AT_ONCE = 1 << 20, 256


def persistence_image(pairs: Array, low: float, high: float, resolution: int, sigma: float) -> Array:
    """The persistence image (Adams et al. 2017) of (m, 2) births and deaths, indexed [persistence, birth].

    Births run from `low` to `high`, and persistences from 0 to that width, in `resolution` pixels each. A pixel holds
    the integral over it of a Gaussian around each pair, whose mass is the pair's persistence as a share of the width.
    """
    from scipy.special import ndtr

    width, edges, image = high - low, np.linspace(0, 1, resolution + 1), np.zeros((resolution, resolution))
    for some in np.array_split(pairs, 1 + len(pairs) * resolution // _ENTRIES_AT_ONCE):
        births, lives = (some[:, 0] - low) / width, (some[:, 1] - some[:, 0]) / width
        across, up = (np.diff(ndtr((edges - middles[:, None]) * (width / sigma))) for middles in (births, lives))
        image += (up * lives[:, None]).T @ across
    return image


def persistence_landscapes(pairs: Array, levels: Array, count: int) -> Array:
    """The first `count` landscapes (Bubenik 2015) of (m, 2) births and deaths at rising levels, as (count, levels).

    Landscape k is the k-th largest of min(level - birth, death - level) over the pairs, and at least 0.
    """
    highest, pairs = np.zeros((len(levels), count)), pairs[np.argsort(pairs[:, 0] - pairs[:, 1])]
    while len(pairs):
        some, pairs = pairs[:_TENTS_AT_ONCE], pairs[_TENTS_AT_ONCE:]
        highest = np.sort(np.hstack([highest, _tents(some, levels[:, None])]), axis=1)[:, -count:]
        # No landscape is steeper than a tent, so a tent that is below the last one beside its top is below throughout.
        beside = (np.searchsorted(levels, pairs.mean(axis=1)) - np.array([[1], [0]])).clip(0, len(levels) - 1)
        pairs = pairs[(_tents(pairs, levels[beside]) > highest[beside, 0]).any(axis=0)]
    return highest.T[::-1]


def _tents(pairs: Array, levels: Array) -> Array:
    return np.asarray(np.minimum(levels - pairs[:, 0], pairs[:, 1] - levels))

"""The surface areas of an image's regions, from how often lines of samples leave them.

This is the Cauchy-Crofton formula in 13 directions, or 4 in a plane (Lehmann and Legland 2012). Counting the faces of
voxels would make a ball's surface half as large again.
"""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, read_only
from topopilot.kernels.threads import in_slabs
from topopilot.topology.components import CONNECTIVITIES, neighbour_offsets
from topopilot.topology.runs import Runs

_UNIT = 2**26  # the greatest weight, as an integer. The sum of 26 fits an int32.


def crofton_areas(runs: Runs, count: int, closed: Array, steps: Array) -> Array:
    """The (count,) areas, or in 2D lengths, along which each region meets its surroundings.

    The regions' `runs` lie in an image that is indexed [z, y, x] or [y, x]. The boolean `closed` has one more layer on
    every side, and is false in the surroundings. `steps` is (d, d), with a row for the step along each axis, x first.
    """
    dimension = closed.ndim
    offsets = neighbour_offsets(dimension, CONNECTIVITIES[dimension][-1])
    lengths = np.linalg.norm(offsets @ steps, axis=1)
    shares = _nearest_shares(offsets @ steps / lengths[:, None])
    # Each crossing is met in one of two opposite directions, which therefore takes the share of both.
    weights = {2: np.pi, 3: 4}[dimension] * shares * abs(np.linalg.det(steps)) / lengths
    strides = np.cumprod([1, *closed.shape[:0:-1]])
    padded_rows: Array = np.arange(closed.size, step=strides[1]).reshape(closed.shape[:-1])
    firsts = padded_rows[(slice(1, -1),) * (dimension - 1)].ravel() + 1
    flat = read_only(closed).view(np.uint8).ravel()
    # Opposite offsets are listed in reverse, so the first half stands for all.
    whole = np.rint(weights[: len(offsets) // 2] / weights.max() * _UNIT).astype(np.int32)
    by_weight = np.argsort(whole)
    ways = (offsets @ strides)[by_weight], np.append(whole[by_weight], np.int32(-1))

    def slab_areas(start: int, stop: int) -> Array:
        areas, width = np.zeros(count), runs.width
        scratch = np.zeros(width, np.uint8), np.empty(width, np.int32), np.zeros(width + 1, np.int64)
        _sum_crossings(start, stop, runs.first, runs.spans, runs.labels, firsts, flat, *ways, *scratch, areas)
        return areas

    parts = in_slabs(slab_areas, runs.row_count, grain=max(1 << 16, 4 * count) // runs.width)
    return np.asarray(np.sum(parts, axis=0) * (weights.max() / _UNIT))


def _nearest_shares(ways: Array) -> Array:
    """The share of all directions that is nearest to each of these unit vectors."""
    from scipy.spatial import SphericalVoronoi

    if ways.shape[1] == 2:
        turns = (np.arctan2(*ways.T) - np.arctan2(*ways.T)[:, None]) / (2 * np.pi) % 1 + np.eye(len(ways))
        return np.asarray((turns.min(axis=0) + turns.min(axis=1)) / 2)
    return np.asarray(SphericalVoronoi(ways).calculate_areas() / (4 * np.pi))


@in_place_kernel
def _sum_crossings(
    start: int,
    stop: int,
    first_run: Array,
    spans: Array,
    labels: Array,
    firsts: Array,
    closed: Array,
    steps: Array,
    weights: Array,
    counts: Array,
    crossings: Array,
    totals: Array,
    areas: Array,
) -> None:
    """Add to `areas[label]` the weight of each step, forward or back, that leads into the surroundings.

    Steps of equal weight are counted together in bytes. A run's sum is a difference of running totals.
    """
    width = np.uint64(len(counts))
    for row in range(start, stop):
        for x in range(width):
            crossings[x] = 0
        for way in range(len(steps)):
            ahead, behind, weight = closed[firsts[row] + steps[way] :], closed[firsts[row] - steps[way] :], weights[way]
            for x in range(width):
                counts[x] += np.uint8(2 - ahead[x] - behind[x])
            for x in range(width if weight != weights[way + 1] else np.uint64(0)):
                crossings[x] += weight * counts[x]
                counts[x] = 0
        total = 0
        for x in range(width):
            total += crossings[x]
            totals[x + np.uint64(1)] = total
        for run in range(np.uint64(first_run[row]), np.uint64(first_run[row + 1])):
            areas[np.uint64(labels[run])] += totals[np.uint64(spans[run, 1])] - totals[np.uint64(spans[run, 0])]

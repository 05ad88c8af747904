"""The surface areas of an image's regions, from how often lines of samples leave them.

This is the Cauchy-Crofton formula in 13 directions, or 4 in a plane (Lehmann and Legland 2012). Counting the faces of
voxels would make a ball's surface half as large again.
"""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel, read_only
from topopilot.kernels.threads import in_slabs
from topopilot.topology.components import CONNECTIVITIES, neighbour_offsets


def crofton_areas(labels: Array, count: int, surroundings: Array, steps: Array) -> Array:
    """The (count,) areas, or in 2D lengths, along which each region meets its surroundings.

    `labels` is indexed [z, y, x] or [y, x], and is negative outside every region. The boolean `surroundings` has one
    more layer on every side. `steps` is (d, d), with a row for the step along each axis, x first.
    """
    dimension = labels.ndim
    offsets = neighbour_offsets(dimension, CONNECTIVITIES[dimension][-1])
    lengths = np.linalg.norm(offsets @ steps, axis=1)
    shares = _nearest_shares(offsets @ steps / lengths[:, None])
    # Each crossing is met in one of two opposite directions, which therefore takes the share of both.
    weights = {2: np.pi, 3: 4}[dimension] * shares * abs(np.linalg.det(steps)) / lengths
    strides = np.cumprod([1, *surroundings.shape[:0:-1]])
    padded_rows: Array = np.arange(surroundings.size, step=strides[1]).reshape(surroundings.shape[:-1])
    firsts = padded_rows[(slice(1, -1),) * (dimension - 1)].ravel() + 1
    rows, flat = read_only(labels, np.int32).reshape(len(firsts), -1), read_only(surroundings).view(np.uint8).ravel()
    relative = (weights / weights.max()).astype(np.float32)

    def slab_areas(start: int, stop: int) -> Array:
        areas = np.zeros(count + 1)
        _sum_crossings(start, stop, rows, firsts, flat, offsets @ strides, relative, areas)
        return areas[1:]

    parts = in_slabs(slab_areas, len(rows), grain=max(1 << 16, 4 * count) // rows.shape[1])
    return np.asarray(np.sum(parts, axis=0) * weights.max())


def _nearest_shares(ways: Array) -> Array:
    """The share of all directions that is nearest to each of these unit vectors."""
    from scipy.spatial import SphericalVoronoi

    if ways.shape[1] == 2:
        turns = (np.arctan2(*ways.T) - np.arctan2(*ways.T)[:, None]) / (2 * np.pi) % 1 + np.eye(len(ways))
        return np.asarray((turns.min(axis=0) + turns.min(axis=1)) / 2)
    return np.asarray(SphericalVoronoi(ways).calculate_areas() / (4 * np.pi))


@kernel
def _sum_crossings(
    start: int, stop: int, labels: Array, firsts: Array, outside: Array, steps: Array, weights: Array, areas: Array
) -> None:
    """Add to `areas[label + 1]` the weight of each step that leads outside. Opposite steps are listed in reverse."""
    crossings = np.empty(labels.shape[1], np.float32)
    for row in range(start, stop):
        for x in range(len(crossings)):
            crossings[x] = 0
        for way in range(len(steps) // 2):
            ahead, behind, weight = (
                outside[firsts[row] + steps[way] :],
                outside[firsts[row] - steps[way] :],
                weights[way],
            )
            for x in range(len(crossings)):
                crossings[x] += weight * np.float32(np.uint8(ahead[x] + behind[x]))
        own, label, total = labels[row], -1, 0.0
        for x in range(len(crossings)):
            if own[x] != label:
                areas[label + 1] += total
                label, total = own[x], 0.0
            total += crossings[x]
        areas[label + 1] += total

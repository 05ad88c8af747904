"""Weighted sums over labelled regions, in one pass."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, read_only
from topopilot.kernels.threads import in_slabs
from topopilot.topology.runs import Runs

_POINTS, _SIZE, _INTEGRAL, _X, _Y, _Z, _LEAST, _GREATEST = range(8)


class RegionSums(NamedTuple):
    """A row for each region. `moments` is (m, 3), and holds the weighted sums of the three coordinates."""

    points: Array
    size: Array
    integral: Array
    least: Array
    greatest: Array
    moments: Array


def region_sums(
    runs: Runs, height: int, count: int, values: Array | None, widths: Array, weights: Array, places: Sequence[Array]
) -> RegionSums:
    """Sum over each of `count` regions, whose int32 `runs` lie in a block indexed [k, j, i] with `height` rows a layer.

    `values` has the block's entries, float32 or float64. A vertex weighs `widths[i] * weights[k, j, i]`. The `weights`
    and the three `places` have length 1 along any axis that doesn't change them.
    """
    shape = runs.row_count, runs.width
    blocks = [read_only(block, np.float64) for block in (weights, *places)]
    strides = np.array([np.where(np.array(block.shape) > 1, block.strides, 0) // 8 for block in blocks])
    levels = read_only(np.zeros(shape) if values is None else values).reshape(shape)
    flat_weights, xs, ys, zs = (block.ravel() for block in blocks)

    def slab_sums(start: int, stop: int) -> Array:
        sums = np.zeros((count, 8))
        sums[:, _LEAST], sums[:, _GREATEST] = np.inf, -np.inf
        factors = read_only(widths, np.float64), flat_weights
        _sum_rows(start, stop, height, runs.first, runs.spans, runs.labels, levels, strides, *factors, xs, ys, zs, sums)
        return sums

    # Each slab has sums of its own, so many regions make for few slabs.
    parts = np.array(in_slabs(slab_sums, runs.row_count, grain=max(1 << 16, 32 * count) // runs.width))
    total = parts[..., :_LEAST].sum(axis=0)
    points, size, integral = total[:, :_X].T.copy()
    least, greatest = parts[..., _LEAST].min(axis=0), parts[..., _GREATEST].max(axis=0)
    return RegionSums(points.astype(np.int64), size, integral, least, greatest, total[:, _X:])


@in_place_kernel
def _sum_rows(
    start: int,
    stop: int,
    height: int,
    first_run: Array,
    spans: Array,
    labels: Array,
    values: Array,
    strides: Array,
    widths: Array,
    weights: Array,
    xs: Array,
    ys: Array,
    zs: Array,
    sums: Array,
) -> None:
    """A run of one label is summed in registers, and then added to its region's row of `sums`."""
    by_weight, by_x = np.uint64(strides[0, 2]), np.uint64(strides[1, 2])
    by_y, by_z = np.uint64(strides[2, 2]), np.uint64(strides[3, 2])
    for row in range(start, stop):
        k, j = divmod(row, height)
        weight, x = weights[k * strides[0, 0] + j * strides[0, 1] :], xs[k * strides[1, 0] + j * strides[1, 1] :]
        y, z = ys[k * strides[2, 0] + j * strides[2, 1] :], zs[k * strides[3, 0] + j * strides[3, 1] :]
        levels = values[row]
        for run in range(np.uint64(first_run[row]), np.uint64(first_run[row + 1])):
            first, last, label = np.uint64(spans[run, 0]), np.uint64(spans[run, 1]), np.uint64(labels[run])
            size = integral = along_x = 0.0
            least = greatest = levels[first]
            for i in range(first, last):
                share, value = widths[i] * weight[i * by_weight], levels[i]
                size += share
                integral += share * value
                along_x += share * x[i * by_x]
                least, greatest = value if value < least else least, value if value > greatest else greatest
            along_y, along_z = size * y[0], size * z[0]
            if by_y or by_z:
                along_y = along_z = 0.0
                for i in range(first, last):
                    along_y += widths[i] * weight[i * by_weight] * y[i * by_y]
                    along_z += widths[i] * weight[i * by_weight] * z[i * by_z]
            sums[label, _POINTS] += last - first
            sums[label, _SIZE] += size
            sums[label, _INTEGRAL] += integral
            sums[label, _X] += along_x
            sums[label, _Y] += along_y
            sums[label, _Z] += along_z
            sums[label, _LEAST] = min(sums[label, _LEAST], least)
            sums[label, _GREATEST] = max(sums[label, _GREATEST], greatest)

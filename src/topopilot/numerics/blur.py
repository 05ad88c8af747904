"""Gaussian smoothing of (n, c) float `columns`, on each kind of domain.

Every function returns an array of the same shape and type. It is a normalized convolution: each sample is weighted by
the area or volume that it stands for, and missing ones count for nothing and stay missing.
"""

from collections.abc import Callable, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, read_only
from topopilot.kernels.threads import in_slabs
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Geometry, Lattice, Triangulation
from topopilot.topology.sphere import Globe, widths

REACH = 4  # standard deviations
MOST_PAIRS = 1_000_000_000
_PAIRS_AT_ONCE = 4_000_000
_WIDTH_RATIO = 1.1
_SAMPLES_AT_ONCE = 1 << 15  # few enough to stay in the second cache
_RUN = 1024
_SHORT_RUN = 16
_TERMS_AT_ONCE = 4


class _Weights(NamedTuple):
    """Sample i of a result is the sum over k in `first[i]:first[i + 1]` of `shares[k]` times the sample `others[k]`."""

    first: Array
    others: Array
    shares: Array

    @property
    def totals(self) -> Array:
        return np.add.reduceat(self.shares, self.first[:-1])

    def normalized(self) -> "_Weights":
        return self._replace(shares=self.shares / np.repeat(self.totals, np.diff(self.first)))


def blur_lattice(lattice: Lattice, geometry: Geometry, columns: Array, sigmas: Array) -> Array:
    """Smooth along each spanned axis in turn. `sigmas` has a standard deviation for each, in the unit of its ticks.

    A few layers at a time go through all the axes, so that nothing as large as the field is held in double precision.
    """
    cells = Cells(lattice)
    axes = zip(geometry.ticks, cells.periodic, sigmas, strict=True)
    across, *within = [_weights(ticks, wraps, sigma).normalized() for ticks, wraps, sigma in axes][::-1]
    given, means = cells.block(columns), cells.block(np.empty(columns.shape, columns.dtype))
    present = ~np.isnan(given[..., :1]) if np.isnan(columns[:, 0].min()) else None
    weighted = read_only(given if present is None else np.where(present, given, 0))
    weights = None if present is None else read_only(present, columns.dtype)
    together = max(_SAMPLES_AT_ONCE // given[0].size, -(-_SHORT_RUN * given.shape[-2] // given[0].size))

    def spread(block: Array, layers: slice) -> Array:
        block = _along(across._replace(first=across.first[layers.start : layers.stop + 1]), block, 0)
        for axis, along in enumerate(within, 1):
            block = _along(along, block, axis)
        return block

    def in_slab(start: int, stop: int) -> None:
        for first in range(start, stop, together):
            layers = slice(first, min(first + together, stop))
            sums = spread(weighted, layers)
            if weights is not None:
                sums = sums / np.where(weights[layers], spread(weights, layers), np.nan)
            # Single precision rounds such ripples away by itself.
            means[layers] = sums if means.dtype == np.float32 else _without_ripples(sums, given[layers])

    in_slabs(in_slab, len(given), grain=together)
    return means.reshape(columns.shape)


def blur_stretched(lattice: Lattice, geometry: Geometry, columns: Array, sigmas: Sequence[Array]) -> Array:
    """Like `blur_lattice`, with widths that change slowly from vertex to vertex and broadcast against its block.

    Each vertex blends the results of the two nearest out of several fixed widths.
    """
    cells = Cells(lattice)

    def spread(rows: Array) -> Array:
        block = cells.block(rows)
        for axis, (ticks, wraps, own) in enumerate(zip(geometry.ticks, cells.periodic, sigmas, strict=True)):
            rungs, total = np.log(own / own.min())[..., None] / np.log(_WIDTH_RATIO), np.zeros(block.shape)
            for rung in range(int(np.ceil(rungs.max())) + 1):
                weights = _weights(ticks, wraps, own.min() * _WIDTH_RATIO**rung)
                shares = np.maximum(1 - np.abs(rungs - rung), 0) / weights.totals.max()
                total += shares * _along(weights, block, lattice.dimension - 1 - axis)
            block = total
        return block

    return _mean(columns, spread)


def blur_skewed(lattice: Lattice, edges: Array, columns: Array, sigma: float) -> Array:
    """Smooth on evenly spaced axes that aren't at right angles. The (d, d) `edges` are those of one cell."""
    from scipy.signal import fftconvolve

    cells = Cells(lattice)
    reach = np.ceil(REACH * sigma * np.linalg.norm(np.linalg.inv(edges), axis=0)).astype(int)
    if np.prod(2.0 * reach + cells.vertex_counts) > max(MOST_PAIRS // 20, 2 * lattice.size):
        raise BadParameter("sigma", f"sigma is {sigma:g}, which is too wide for a skewed grid of this size.")
    offsets = np.indices(2 * reach + 1).T - reach
    bell = np.exp(-0.5 * (np.linalg.norm(offsets @ edges, axis=-1) / sigma) ** 2)[..., None]

    def spread(rows: Array) -> Array:
        block = cells.block(rows)
        for axis, wraps in enumerate(cells.periodic):
            padding = [(reach[axis],) * 2 if other == len(reach) - 1 - axis else (0, 0) for other in range(block.ndim)]
            block = np.pad(block, padding, mode="wrap" if wraps else "constant")
        return np.asarray(fftconvolve(block, bell, "valid", axes=range(len(reach))))

    return _mean(columns, spread, largest=np.fmax.reduce(np.abs(columns), axis=0))


def blur_globe(globe: Globe, geometry: Geometry, columns: Array, sigma: float) -> Array:
    """Smooth along meridians and then parallels, by `sigma` degrees of a great circle. A pole keeps one value."""
    from scipy.ndimage import gaussian_filter1d

    lengths, wraps = widths(globe.latitudes), globe.lattice.periodic[0]
    steps, mode = np.abs(np.diff(geometry.ticks[0])), "wrap" if wraps else "constant"
    # Heat on a sphere drifts to the equator half as fast as weighting by area would take it.
    leaning = np.sqrt(lengths)[:, None, None]

    def spread(rows: Array) -> Array:
        block = _along(_weights(geometry.ticks[1], False, sigma), globe.in_rows(rows) * leaning, 0)
        for row, width in enumerate(np.minimum(sigma / lengths, 360)):
            if len(steps) and np.ptp(steps) <= 1e-3 * steps.mean():
                block[row] = gaussian_filter1d(block[row], width / steps.mean(), 0, mode=mode, truncate=REACH)
            else:
                block[row] = _along(_weights(geometry.ticks[0], wraps, width), block[row], 0)
        block[list(globe.pole_rows)] = block[list(globe.pole_rows)].mean(axis=1, keepdims=True)
        return block

    return _mean(columns, spread)


def blur_points(mesh: Triangulation, points: Array, columns: Array, sigma: float) -> Array:
    """Smooth on a mesh, by the straight distance between its (n, 3) `points`.

    Raises `BadParameter` if `sigma` is so wide that it would join more than `MOST_PAIRS` pairs of them.
    """
    from scipy.sparse import coo_array
    from scipy.spatial import KDTree

    edges = points[mesh.cells[:, 1:]].astype(np.float64) - points[mesh.cells[:, :1]]
    sizes = np.sqrt(np.abs(np.linalg.det(edges @ edges.transpose(0, 2, 1))))
    room = np.bincount(mesh.cells.ravel(), np.repeat(sizes, mesh.dimension + 1), mesh.size)
    room = room + (1e-12 * room.max() or 1.0)
    tree = KDTree(points)
    pairs = mesh.size * tree.query_ball_point(points[:: mesh.size // 200 + 1], REACH * sigma, return_length=True).mean()
    if pairs > MOST_PAIRS:
        raise BadParameter(
            "sigma", f"sigma is too wide: it joins {pairs:.1e} pairs of points, and {MOST_PAIRS:.0e} is the limit."
        )

    def spread(rows: Array) -> Array:
        weighted, sums = rows * room[:, None], []
        for some in np.array_split(points, min(int(pairs // _PAIRS_AT_ONCE) + 1, mesh.size)):
            near = KDTree(some).sparse_distance_matrix(tree, REACH * sigma, output_type="ndarray")
            bell = np.exp(-0.5 * (near["v"] / sigma) ** 2)
            sums.append(coo_array((bell, (near["i"], near["j"])), shape=(len(some), mesh.size)) @ weighted)
        return np.concatenate(sums)

    return _mean(columns, spread)


def _mean(columns: Array, spread: Callable[[Array], Array], largest: Array | None = None) -> Array:
    present = ~np.isnan(columns[:, :1])
    sums = spread(np.hstack([np.where(present, columns, 0), present], dtype=np.float64)).reshape(len(columns), -1)
    means = sums[:, :-1] / np.where(present, sums[:, -1:], np.nan)
    return _without_ripples(means, columns, largest).astype(columns.dtype)


def _without_ripples(means: Array, values: Array, largest: Array | None = None) -> Array:
    """Rounding would put ripples, and so false extrema, on a plateau. So a change that small is no change.

    It goes by each value, or by the `largest` where a Fourier transform has mixed them all.
    """
    rounding = 1e-13 * (np.abs(values) if largest is None else largest)
    return np.where(np.abs(means - values) <= rounding, values, means)


def _weights(ticks: Array, wraps: bool, sigma: float) -> _Weights:
    """The weights along one axis. The ticks of a periodic one end where its first sample comes again."""
    if len(ticks) - wraps == 1:
        return _Weights(np.arange(2), np.zeros(1, np.int64), np.ones(1))
    places = np.abs(ticks - ticks[0])
    count, period = len(places) - wraps, places[-1]
    turns = np.zeros(1)
    if wraps:
        # Beyond one period a wrapped bell is flat, to eight digits.
        sigma = min(sigma, period)
        turns = np.arange(-np.ceil(REACH * sigma / period), np.ceil(REACH * sigma / period) + 1)
    copies = (places[:count] + period * turns[:, None]).ravel()
    reach = REACH * sigma * (1 + 1e-9)
    first, last = (
        np.searchsorted(copies, places[:count] - reach),
        np.searchsorted(copies, places[:count] + reach, "right"),
    )
    rows = np.repeat(np.arange(count), last - first)
    others = np.arange(len(rows)) - np.repeat(np.cumsum(last - first) - last, last - first)
    bell = np.exp(-0.5 * ((copies[others] - places[rows]) / sigma) ** 2) * np.gradient(copies)[others]
    others %= count
    if (last - first).max() > count:
        pairs, which = np.unique(rows * count + others, return_inverse=True)
        (rows, others), bell = np.divmod(pairs, count), np.bincount(which, bell)
    return _Weights(np.searchsorted(rows, np.arange(count + 1)), others, bell)


def _along(weights: _Weights, block: Array, axis: int) -> Array:
    """The float64 sums along one axis. They are taken of whole lines at once, so a late axis is first moved ahead."""
    before, after = prod(block.shape[:axis]), prod(block.shape[axis + 1 :])
    if before > 1 and after < _SHORT_RUN:
        turned = _transposed(block.reshape(before, -1)).reshape(block.shape[axis], -1)
        sums = _transposed(_along(weights, turned, 0).reshape(-1, before))
    else:
        sums = np.empty((before, len(weights.first) - 1, after))
        _add_lines(*weights, read_only(block).reshape(before, -1, after), sums)
    return sums.reshape(*block.shape[:axis], -1, *block.shape[axis + 1 :])


def _transposed(rows: Array) -> Array:
    columns = np.empty(rows.shape[::-1])
    _transpose(read_only(rows, np.float64), columns)
    return columns


@in_place_kernel
def _transpose(rows: Array, columns: Array) -> None:
    """Eight rows at a time. NumPy's copy is several times slower where a row's length is a power of two."""
    for start in range(0, len(rows), 8):
        for column in range(np.uint64(len(columns))):
            for row in range(np.uint64(start), np.uint64(start + 8 if start + 8 < len(rows) else len(rows))):
                columns[column, row] = rows[row, column]


@in_place_kernel
def _add_lines(first: Array, others: Array, shares: Array, lines: Array, sums: Array) -> None:
    """Apply `_Weights` along the middle axis of `lines`. The inner loops are vectorised."""
    for sheet in range(len(lines)):
        for run in range(0, lines.shape[2], _RUN):
            for row in range(sums.shape[1]):
                total, given = sums[sheet, row, run : run + _RUN], lines[sheet]
                for i in range(len(total)):
                    total[i] = 0
                k = first[row]
                while k + _TERMS_AT_ONCE <= first[row + 1]:
                    a, b = given[others[k], run:], given[others[k + 1], run:]
                    c, d = given[others[k + 2], run:], given[others[k + 3], run:]
                    of_a, of_b, of_c, of_d = shares[k], shares[k + 1], shares[k + 2], shares[k + 3]
                    for i in range(len(total)):
                        total[i] += (of_a * a[i] + of_b * b[i]) + (of_c * c[i] + of_d * d[i])
                    k += _TERMS_AT_ONCE
                while k < first[row + 1]:
                    a, of_a = given[others[k], run:], shares[k]
                    for i in range(len(total)):
                        total[i] += of_a * a[i]
                    k += 1

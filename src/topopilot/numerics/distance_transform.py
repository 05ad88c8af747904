"""Exact Euclidean distances from each sample to the nearest one of another phase."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, inlined
from topopilot.kernels.threads import in_slabs, usable_cores

_COLUMNS = 16  # lines taken at a time, which share their lines of the cache


def signed_distances(inside: Array, ticks: Sequence[Array], periods: Sequence[float]) -> Array:
    """The distance from each sample of a boolean block to the nearest of the other value, negative `inside`.

    The block's axes are perpendicular. Along each, `ticks` are the samples' rising coordinates, and `periods` has the
    length after which it repeats, or 0. Returns a float32 block, which is infinite if there is only one value.

    One axis after another takes the lower envelope of parabolas (Felzenszwalb and Huttenlocher 2012).
    """
    # In this unit the squares on an even grid are whole numbers, which single precision holds exactly.
    unit = min((np.diff(along).mean() for along in ticks if len(along) > 1), default=1.0)
    squares = np.where(inside, np.float32(-np.inf), np.float32(np.inf))
    for axis in reversed(range(inside.ndim)):
        count = inside.shape[axis]
        margin = count // 2 + 1 if periods[axis] else 0
        laps, sources = np.divmod(np.arange(-margin, count + margin), count)
        places = (ticks[axis][sources] - ticks[axis][0] + laps * periods[axis]) / unit
        lines = squares.reshape(-1, count, squares.strides[axis] // squares.itemsize)
        bundles = -(-lines.shape[2] // _COLUMNS)
        grain = (1 << 16) // (count * min(lines.shape[2], _COLUMNS))
        in_slabs(_sweep_slab, len(lines) * bundles, lines, sources, places, unit * (axis == 0), grain=grain)
    return squares


def nearest_places(places: Array, targets: Array, periods: Array | None = None) -> tuple[Array, Array]:
    """For each of the (m, k) places, the distance to the nearest of the `targets`, and that one's row.

    With `periods`, rows that each hold a translation, every copy of a target counts.
    """
    from scipy.spatial import KDTree

    tree = KDTree(targets, balanced_tree=False, compact_nodes=False)
    distances, rows = tree.query(places, workers=usable_cores())
    if periods is None or not len(places):
        return distances, rows
    duals = np.linalg.pinv(periods)
    heights, along, ends = 1 / np.linalg.norm(duals, axis=0), places @ duals, targets @ duals
    lowest, highest = ends.min(axis=0), ends.max(axis=0)
    reaches = np.ceil(distances.max() / heights).astype(int)
    for laps in sorted(product(*(range(-reach, reach + 1) for reach in reaches)), key=np.linalg.norm)[1:]:
        gaps = (np.maximum(along + laps - highest, lowest - along - laps) * heights).max(axis=1)
        hopeful = np.flatnonzero(gaps < distances)
        found, found_rows = tree.query(places[hopeful] + np.array(laps) @ periods, workers=usable_cores())
        nearer = found < distances[hopeful]
        distances[hopeful[nearer]], rows[hopeful[nearer]] = found[nearer], found_rows[nearer]
    return distances, rows


def _sweep_slab(start: int, stop: int, lines: Array, sources: Array, places: Array, root_unit: float) -> None:
    scratch = np.empty((_COLUMNS, len(sources)), np.float32), np.empty(len(sources) + 2), np.empty(len(sources) + 2)
    _sweep_lines(start, stop, lines, sources, places, root_unit, *scratch)


@in_place_kernel
def _sweep_lines(
    start: int,
    stop: int,
    lines: Array,
    sources: Array,
    places: Array,
    root_unit: float,
    squares: Array,
    centres: Array,
    lifted: Array,
) -> None:
    """Lower the signed squares along the middle axis of `lines`. With a `root_unit`, turn them into distances in it.

    A line is read at its `sources`, which go on past a periodic seam, and lie at the `places`.
    """
    count, length, width = lines.shape[1], len(sources), lines.shape[2]
    bundles, margin = (width + _COLUMNS - 1) // _COLUMNS, (length - count) // 2
    for task in range(start, stop):
        sheet, first = lines[task // bundles], task % bundles * _COLUMNS
        columns = min(_COLUMNS, width - first)
        for i in range(length):
            for column in range(columns):
                squares[column, i] = sheet[np.uint64(sources[i]), np.uint64(first + column)]
        for column in range(columns):
            line, head = squares[column], 0
            while head < length:
                tail, is_inside = head + 1, line[head] < 0
                while tail < length and (line[np.uint64(tail)] < 0) == is_inside:
                    tail += 1
                _lower_run(line, places, head, tail, centres, lifted)
                head = tail
            if root_unit:
                for i in range(length):
                    line[i] = np.copysign(np.sqrt(np.float64(abs(line[i]))) * root_unit, line[i])
        for i in range(count):
            for column in range(columns):
                sheet[i, np.uint64(first + column)] = squares[column, np.uint64(margin + i)]


@inlined
def _lower_run(line: Array, places: Array, head: int, tail: int, centres: Array, lifted: Array) -> None:
    """Lower a run of one phase. The samples beside it are of the other, so nothing beyond them can be nearer.

    The envelope of the parabolas is the lower convex hull of the points (x, square + x²), which needs no division.
    """
    size, origin, one, two = np.uint64(0), places[head], np.uint64(1), np.uint64(2)
    for i in range(max(head - 1, 0), min(tail + 1, len(line))):
        square = abs(line[np.uint64(i)]) if head <= i < tail else np.float32(0)
        if square == np.inf:
            continue
        x = places[np.uint64(i)] - origin
        y = square + x * x
        while size >= two:
            last_x, last_y = centres[size - one], lifted[size - one]
            if (last_y - lifted[size - two]) * (x - last_x) < (y - last_y) * (last_x - centres[size - two]):
                break
            size -= one
        centres[size], lifted[size] = x, y
        size += one
    if size == 0:
        return
    centres[size], lifted[size] = 0.0, np.inf
    best, sign = np.uint64(0), -1.0 if line[head] < 0 else 1.0
    for i in range(np.uint64(head), np.uint64(tail)):
        x = places[i] - origin
        while lifted[best + one] - lifted[best] < 2 * x * (centres[best + one] - centres[best]):
            best += one
        line[i] = sign * (lifted[best] + x * (x - 2 * centres[best]))

"""Exact Euclidean distances from each sample to the nearest one of another phase."""

from collections.abc import Sequence
from itertools import product
from math import prod

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, inlined
from topopilot.kernels.threads import in_slabs, usable_cores

_COLUMNS = 128  # neighbouring lines that are taken at a time
_REACH = 64  # in samples: as far as trying each one is quicker than an envelope


def signed_distances(inside: Array, ticks: Sequence[Array], periods: Sequence[float]) -> Array:
    """The distance from each sample of a boolean block to the nearest of the other value, negative `inside`.

    The block's axes are perpendicular. Along each, `ticks` are the samples' rising coordinates, and `periods` has the
    length after which it repeats, or 0. Returns a float32 block, which is infinite if there is only one value.

    One axis after another takes the lower envelope of parabolas (Felzenszwalb and Huttenlocher 2012). Where the other
    phase is near, it is quicker to try every sample within reach, on many lines at once (Saito and Toriwaki 1994).
    """
    # In this unit the squares on an even grid are whole numbers, which single precision holds exactly.
    unit = min((np.diff(along).mean() for along in ticks if len(along) > 1), default=1.0)
    squares = np.where(inside, np.float32(-np.inf), np.float32(np.inf))
    for axis in reversed(range(inside.ndim)):
        count = inside.shape[axis]
        margin = count // 2 + 1 if periods[axis] else 0
        laps, sources = np.divmod(np.arange(-margin, count + margin), count)
        places = (ticks[axis][sources] - ticks[axis][0] + laps * periods[axis]) / unit
        lines = squares.reshape(-1, count, prod(inside.shape[axis + 1 :]))
        grain = (1 << 16) // (count * min(lines.shape[2], _COLUMNS))
        in_slabs(_sweep_slab, len(lines) * -(-lines.shape[2] // _COLUMNS), lines, sources, places, grain=grain)
    in_slabs(_take_roots, squares.size, squares.reshape(-1), float(unit))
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


def _sweep_slab(start: int, stop: int, lines: Array, sources: Array, places: Array) -> None:
    bundle = np.empty((len(sources), min(lines.shape[2], _COLUMNS)), np.float32)
    line, least, signs = (np.empty(size, np.float32) for size in (len(sources), _COLUMNS, _COLUMNS))
    _sweep_lines(start, stop, lines, sources, places, bundle, line, least, signs, *np.empty((2, len(sources) + 2)))


@in_place_kernel
def _sweep_lines(
    start: int,
    stop: int,
    lines: Array,
    sources: Array,
    places: Array,
    bundle: Array,
    line: Array,
    least: Array,
    signs: Array,
    centres: Array,
    lifted: Array,
) -> None:
    """Lower the signed squares along the middle axis of `lines`, for some bundles of neighbouring lines.

    A line is read at its `sources`, which go on past a periodic seam, and lie at the `places`.
    """
    count, length, width = lines.shape[1], len(sources), lines.shape[2]
    bundles, margin = (width + _COLUMNS - 1) // _COLUMNS, (length - count) // 2
    for task in range(start, stop):
        sheet, first = lines[task // bundles], task % bundles * _COLUMNS
        columns = min(_COLUMNS, width - first)
        for i in range(length):
            for column in range(columns):
                bundle[i, column] = sheet[np.uint64(sources[i]), np.uint64(first + column)]
        done = 0
        while width > 1 and done < count and _lower_nearby(bundle, places, margin + done, columns, least, signs):
            for column in range(columns):
                sheet[done, np.uint64(first + column)] = least[column] * signs[column]
            done += 1
        for column in range(columns if done < count else 0):
            for i in range(length):
                line[i] = bundle[i, column]
            head = 0
            while head < length:
                tail, is_inside = head + 1, line[head] < 0
                while tail < length and (line[np.uint64(tail)] < 0) == is_inside:
                    tail += 1
                _lower_run(line, places, head, tail, centres, lifted)
                head = tail
            for i in range(count):
                sheet[i, np.uint64(first + column)] = line[np.uint64(margin + i)]


@in_place_kernel
def _lower_nearby(bundle: Array, places: Array, row: int, columns: int, least: Array, signs: Array) -> bool:
    """Find the `least` squares and the `signs` of one row. Returns False if rows out of reach might lower them."""
    for column in range(columns):
        least[column], signs[column] = abs(bundle[row, column]), -1 if bundle[row, column] < 0 else 1
    for reach in range(1, _REACH):
        may_fall = False
        for other in range(row - reach, row + reach + 1, 2 * reach):
            if 0 <= other < len(places):
                gap, squares = np.float32((places[other] - places[row]) ** 2), bundle[other]
                for column in range(columns):
                    may_fall |= least[column] > gap
                    least[column] = min(least[column], gap + max(squares[column] * signs[column], np.float32(0)))
        if not may_fall:
            return True
    return False


@in_place_kernel
def _take_roots(start: int, stop: int, squares: Array, unit: float) -> None:
    for i in range(np.uint64(start), np.uint64(stop)):
        squares[i] = np.copysign(np.sqrt(np.float64(abs(squares[i]))) * unit, squares[i])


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

"""Picks evenly spaced stretches out of many crowded lines.

The two distances are those of Jobard and Lefer (1997, doi:10.1007/978-3-7091-6876-9_5): a line is taken only if it is
somewhere nearly the spacing away from all others, and it ends where it comes within half of it. They trace one line
after another, whereas here all are traced first, together, and the longest are taken first.
"""

import heapq
from itertools import product

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel

# All in spacings.
_NEAREST, _ROOM = 0.5, 0.85
_SHORTEST = 1.5
_CHECKED_EVERY = 0.25


def evenly_spaced(points: Array, line: Array, distances: Array, closed: Array, spacing: float) -> Array:
    """The first and the last row of each stretch, with the longest first.

    `points`, `line` and `distances` have a row for each point, one line after another. The distances rise along a
    line by its length. `closed` has a row for each line, and marks those that end where they start.
    """
    is_first = np.diff(line, prepend=-1) != 0
    is_checked = np.diff(np.floor(distances / (_CHECKED_EVERY * spacing)), prepend=np.nan) != 0
    rows = np.flatnonzero(is_first | np.roll(is_first, -1) | is_checked)
    points, along, firsts = points[rows] / spacing, distances[rows] / spacing, np.flatnonzero(is_first[rows])
    gaps, chosen = np.ones(len(rows)), []
    # Points are sorted by the box of one spacing that they lie in, so those near a place are in a few runs.
    boxes = (points - points.min(axis=0, initial=np.inf)).astype(np.int64) + 1
    strides = np.cumprod([1, *boxes.max(axis=0, initial=0)[:-1] + 2])
    keys, beside = boxes @ strides, np.array(list(product((-1, 0, 1), repeat=len(strides) - 1))) @ strides[1:]
    order = np.argsort(keys)
    sorted_keys, points = keys[order], np.ascontiguousarray(points)
    whole_lines = list(zip(firsts.tolist(), [*firsts[1:].tolist(), len(rows)], strict=False))
    loops = {ends for ends in whole_lines if closed[line[rows[ends[0]]]]}
    queue: list[tuple[float, int, int]] = []

    def offer(start: int, stop: int) -> None:
        if stop > start and (length := along[stop - 1] - along[start]) >= _SHORTEST and gaps[start:stop].max() >= _ROOM:
            heapq.heappush(queue, (-length, start, stop))

    for start, stop in whole_lines:
        offer(start, stop)
    while queue:
        _, start, stop = heapq.heappop(queue)
        if (own := gaps[start:stop]).max() < _ROOM:
            continue
        if own.min() < _NEAREST:
            is_free = np.concatenate([[False], own >= _NEAREST, [False]])
            for first, after in (is_free[1:] != is_free[:-1]).nonzero()[0].reshape(-1, 2).tolist():
                offer(start + first, start + after)
            continue
        if (start, stop) not in loops and (back := _first_return(points, along, start, stop)) < stop:
            offer(start, back)
            offer(back, stop)
            continue
        runs = np.searchsorted(sorted_keys, keys[start:stop, None, None] + beside[:, None] + (-1, 2))
        _narrow_gaps(points, start, order, runs, gaps)
        chosen.append((rows[start], rows[stop - 1]))
    return np.array(chosen, np.int64).reshape(-1, 2)


@in_place_kernel
def _squared_distance(points: Array, one: int, other: int) -> float:
    total = 0.0
    for axis in range(points.shape[1]):
        total += (points[one, axis] - points[other, axis]) ** 2
    return total


@in_place_kernel
def _first_return(points: Array, along: Array, start: int, stop: int) -> int:
    """The first row at which a stretch comes too near an earlier part of itself, or else `stop`."""
    for row in range(start, stop):
        for earlier in range(start, row):
            if along[row] - along[earlier] <= 3 * _NEAREST:
                break
            if _squared_distance(points, row, earlier) <= _NEAREST**2:
                return row
    return stop


@in_place_kernel
def _narrow_gaps(points: Array, start: int, order: Array, runs: Array, gaps: Array) -> None:
    """Lower each gap to the distance from a stretch. `runs` has, for each of its rows, the parts of `order` to try."""
    for offset in range(len(runs)):
        for run in range(runs.shape[1]):
            for index in range(runs[offset, run, 0], runs[offset, run, 1]):
                other = order[index]
                if gaps[other] >= _NEAREST:
                    gaps[other] = min(gaps[other], np.sqrt(_squared_distance(points, start + offset, other)))

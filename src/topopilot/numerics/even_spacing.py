"""Picks evenly spaced stretches out of many crowded lines.

The two distances are those of Jobard and Lefer (1997, doi:10.1007/978-3-7091-6876-9_5): a line is taken only if it is
somewhere nearly the spacing away from all others, and it ends where it comes within half of it. They trace one line
after another, whereas here all are traced first, together, and the longest are taken first.
"""

import heapq

import numpy as np

from topopilot.kernels.arrays import Array

# All in spacings.
_NEAREST, _ROOM = 0.5, 0.85
_SHORTEST = 1.5
_CHECKED_EVERY = 0.25


def evenly_spaced(points: Array, line: Array, distances: Array, closed: Array, spacing: float) -> Array:
    """The first and the last row of each stretch, with the longest first.

    `points`, `line` and `distances` have a row for each point, one line after another. The distances rise along a
    line by its length. `closed` has a row for each line, and marks those that end where they start.
    """
    from scipy.spatial import KDTree

    is_first = np.diff(line, prepend=-1) != 0
    is_checked = np.diff(np.floor(distances / (_CHECKED_EVERY * spacing)), prepend=np.nan) != 0
    rows = np.flatnonzero(is_first | np.roll(is_first, -1) | is_checked)
    points, along, firsts = points[rows] / spacing, distances[rows] / spacing, np.flatnonzero(is_first[rows])
    everywhere, gaps, chosen = KDTree(points), np.ones(len(rows)), []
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
        if gaps[start:stop].max() < _ROOM:
            continue
        if not (is_free := gaps[start:stop] >= _NEAREST).all():
            for first, after in np.flatnonzero(np.diff(is_free, prepend=False, append=False)).reshape(-1, 2).tolist():
                offer(start + first, start + after)
            continue
        own = KDTree(points[start:stop])
        pairs = start + own.query_pairs(_NEAREST, output_type="ndarray")
        returns = pairs[along[pairs[:, 1]] - along[pairs[:, 0]] > 3 * _NEAREST]
        if len(returns) and (start, stop) not in loops:
            while len(returns):  # Each lap becomes a stretch of its own.
                offer(start, start := int(returns[:, 1].min()))
                returns = returns[returns[:, 0] >= start]
            offer(start, stop)
            continue
        near = own.sparse_distance_matrix(everywhere, 1, output_type="ndarray")
        np.minimum.at(gaps, near["j"], near["v"])
        chosen.append((rows[start], rows[stop - 1]))
    return np.array(chosen, np.int64).reshape(-1, 2)

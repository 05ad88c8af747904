"""Puts loose segments in the order of the lines that they make up."""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel, read_only


def chained(segments: Array) -> tuple[Array, Array]:
    """The rows of `segments` along each line in turn, and their two ends in the direction of travel."""
    ends = read_only(segments, np.int64).ravel()
    by_point = np.argsort(ends, kind="stable")
    # At each point the segments that meet there are paired off, so that a line goes on through it.
    points = ends[by_point]
    is_first = (np.arange(len(points)) - np.searchsorted(points, points)) % 2 == 0
    paired = np.flatnonzero(is_first[:-1] & (points[:-1] == points[1:]))
    partners = np.full(len(ends), -1)
    partners[by_point[paired]], partners[by_point[paired + 1]] = by_point[paired + 1], by_point[paired]
    entries = _walk(read_only(partners, np.int64))
    return entries // 2, np.column_stack([ends[entries], ends[entries ^ 1]])


@kernel
def _walk(partners: Array) -> Array:
    """The end by which each segment is entered: of open lines first, and then of loops."""
    entries, done, count = np.empty(len(partners) // 2, np.int64), np.zeros(len(partners) // 2, np.bool_), 0
    for loops in (False, True):
        for first in range(len(partners)):
            end = first if loops or partners[first] < 0 else -1
            while end >= 0 and not done[end // 2]:
                entries[count], done[end // 2], count = end, True, count + 1
                end = partners[end ^ 1]
    return entries

"""Steepest paths to the extrema of one side."""

import numpy as np

from topopilot.topology.compiled import in_slabs, kernel
from topopilot.topology.complexes import Array
from topopilot.topology.scalar.adjacency import Neighbours, precedes
from topopilot.topology.scalar.function import MISSING, index_type


class Descent:
    """Remembers the paths that it has followed, so all of them together cost at most one visit of each vertex."""

    def __init__(self, neighbours: Neighbours, keys: Array, side: int) -> None:
        self._terrain = (side, keys, *neighbours)
        self._trail = np.zeros(len(keys), index_type(len(keys)))

    def follow(self, vertices: Array) -> Array:
        """Overwrite each of `vertices` with the extremum that it leads to, or -1 if it is missing."""
        in_slabs(_follow, len(vertices), vertices, self._trail, *self._terrain, grain=1024)
        return vertices


@kernel
def _follow(
    start: int,
    stop: int,
    vertices: Array,
    trail: Array,
    side: int,
    keys: Array,
    pattern: Array,
    first: Array,
    steps: Array,
) -> None:
    """`trail` holds 0 if unvisited, ~next on a path being followed, and 1 + the extremum once that is known.

    Threads share it without locks: whichever of them writes last, an entry is true.
    """
    for i in range(start, stop):
        vertex = vertices[i]
        if keys[vertex] == MISSING:
            vertices[i] = -1
            continue
        mark = np.int64(trail[vertex])
        while mark <= 0:
            if mark == 0:
                best_key, best = keys[vertex] ^ side, vertex ^ side
                for slot in range(first[pattern[vertex]], first[pattern[vertex] + 1]):
                    other = vertex + steps[np.uint64(slot)]
                    key = keys[np.uint64(other)]
                    deeper = (key != MISSING) & precedes(key ^ side, other ^ side, best_key, best)
                    best_key = key ^ side if deeper else best_key
                    best = other ^ side if deeper else best
                best ^= side
                trail[vertex] = vertex + 1 if best == vertex else ~best
                vertex = best
            else:
                vertex = ~mark
            mark = np.int64(trail[vertex])
        vertex = vertices[i]
        onward = trail[vertex]
        while onward < 0:
            trail[vertex] = mark
            vertex = ~onward
            onward = trail[vertex]
        vertices[i] = mark - 1

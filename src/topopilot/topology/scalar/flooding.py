"""The vertices of basins that are to be filled, and a new order for them that leaves no pit."""

from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel
from topopilot.kernels.threads import in_slabs
from topopilot.topology.scalar.adjacency import Neighbours, precedes
from topopilot.topology.scalar.function import MISSING, index_type


class Basins(NamedTuple):
    """Basin i spills at saddles[i], and holds members[first[i]:first[i + 1]].

    Each member is adjacent to the saddle or to an earlier member.
    """

    saddles: Array
    first: Array
    members: Array


def flood(neighbours: Neighbours, keys: Array, side: int, saddles: Array, gates: Array) -> Basins:
    """List the vertices of each basin, in the order in which they are to follow its saddle.

    Enter each basin at its gate, and always go on to the deepest vertex in reach, which keeps most of the order.

    A basin is a component of the vertices deeper than its saddle. None may lie within another.
    """
    reached = np.zeros(len(keys), np.bool_)
    sizes = np.empty(len(saddles), np.int64)

    def flood_some(start: int, stop: int) -> Array:
        # Only the pages that get written take memory.
        members, heap = np.empty(len(keys), index_type(len(keys))), np.empty((len(keys), 2), np.int64)
        count = _flood(start, stop, saddles, gates, side, keys, *neighbours, reached, heap, members, sizes)
        return members[:count].copy()

    members = np.concatenate(in_slabs(flood_some, len(saddles), grain=16))
    return Basins(saddles, np.concatenate([[0], np.cumsum(sizes)]), members)


@kernel
def _flood(
    start: int,
    stop: int,
    saddles: Array,
    gates: Array,
    side: int,
    keys: Array,
    pattern: Array,
    first: Array,
    steps: Array,
    reached: Array,
    heap: Array,
    members: Array,
    sizes: Array,
) -> int:
    """A priority flood of each basin from `start` to `stop`. Fills `members` and `sizes`, and returns their total."""
    count = 0
    for basin in range(start, stop):
        rim_key, rim = keys[saddles[basin]] ^ side, saddles[basin] ^ side
        vertex, waiting, before = gates[basin], 0, count
        reached[vertex] = True
        while True:
            members[count] = vertex
            count += 1
            for slot in range(first[pattern[vertex]], first[pattern[vertex] + 1]):
                other = vertex + steps[np.uint64(slot)]
                if not reached[np.uint64(other)]:
                    key = keys[np.uint64(other)]
                    if key != MISSING and precedes(key ^ side, other ^ side, rim_key, rim):
                        reached[other] = True
                        _sift_up(heap, waiting, key ^ side, other ^ side)
                        waiting += 1
            if waiting == 0:
                break
            vertex = heap[0, 1] ^ side
            waiting -= 1
            hole, child = 0, 1
            while child + 1 < waiting:
                child += precedes(heap[child + 1, 0], heap[child + 1, 1], heap[child, 0], heap[child, 1])
                heap[hole, 0], heap[hole, 1] = heap[child, 0], heap[child, 1]
                hole, child = child, 2 * child + 1
            if child < waiting:
                heap[hole, 0], heap[hole, 1] = heap[child, 0], heap[child, 1]
                hole = child
            _sift_up(heap, hole, heap[waiting, 0], heap[waiting, 1])
        sizes[basin] = count - before
    return count


@kernel
def _sift_up(heap: Array, hole: int, key: int, vertex: int) -> None:
    """Put (key, vertex) into a binary min-heap, starting from the free row `hole`."""
    while hole > 0:
        parent = (hole - 1) >> 1
        if precedes(heap[parent, 0], heap[parent, 1], key, vertex):
            break
        heap[hole, 0], heap[hole, 1] = heap[parent, 0], heap[parent, 1]
        hole = parent
    heap[hole, 0], heap[hole, 1] = key, vertex

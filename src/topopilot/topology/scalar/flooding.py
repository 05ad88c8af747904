"""The vertices of basins that are to be filled, and a new order for them that leaves no pit.

A basin is entered at its gate, and the flood always goes on to the deepest vertex in reach, which keeps most of the
order. That takes a heap. So in a large basin it runs only through channels that join all the pits, and the other
vertices, each of which has a deeper neighbour, follow in their old order.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.kernels.threads import in_slabs, together
from topopilot.topology.scalar.adjacency import MINIMA, Neighbours, precedes, stable_order
from topopilot.topology.scalar.function import MISSING, index_type
from topopilot.topology.scalar.sweep import Merges

_LARGE = 1 << 12  # vertices
_UNSEEN, _SHORE, _MEMBER, _CHANNEL, _FLOODED = range(5)


class Basins(NamedTuple):
    """Basin i spills at saddles[i], and holds members[first[i]:first[i + 1]].

    Each member is adjacent to the saddle or to an earlier member.
    """

    saddles: Array
    first: Array
    members: Array

    def slots(self, rows: Array) -> Array:
        """The places in `members` of all the members of the basins in these rows."""
        sizes = self.first[rows + 1] - self.first[rows]
        return np.asarray(np.arange(sizes.sum()) + np.repeat(self.first[rows + 1] - np.cumsum(sizes), sizes))


def flood(neighbours: Neighbours, keys: Array, side: int, merges: Merges, chosen: Array) -> Basins:
    """List the vertices of the basins that end at the `chosen` merges, in the order in which they are to follow those.

    A basin is a component of the vertices deeper than its saddle. No chosen one may lie within another.
    """
    rows = np.flatnonzero(chosen)
    rows = rows[stable_order(merges.saddles[rows])]  # so that one basin is near the next in memory
    saddles, gates, terrain = merges.saddles[rows], merges.gates[rows], (side, keys, *neighbours)
    states, sizes = np.zeros(len(keys), np.uint8), np.empty(len(saddles), np.int64)

    def collect(start: int, stop: int) -> Array:
        found = np.empty(len(keys) + 1, index_type(len(keys)))  # Only the pages that get written take memory.
        return found[: _collect(start, stop, saddles, gates, _LARGE, *terrain, states, found, sizes)].copy()

    members = np.concatenate(in_slabs(collect, len(saddles), grain=16))
    first, large = np.concatenate([[0], np.cumsum(sizes)]), np.flatnonzero(sizes > _LARGE)
    inner = states[merges.saddles] == _MEMBER
    states[merges.saddles[inner]] = _CHANNEL
    _carve(np.concatenate([gates[large], merges.gates[inner], merges.elder_gates[inner]]), *terrain, states)

    def sort_the_rest(basin: int) -> None:
        own = members[first[basin] : first[basin + 1]]
        rest = own[states[own] == _MEMBER]
        own[len(own) - len(rest) :] = stable_order(keys[rest], rest)[:: 1 if side == MINIMA else -1]

    def flood_channels(start: int, stop: int) -> None:
        heap = np.empty((sizes[start:stop].max(), 2), np.int64)
        _flood(start, stop, gates, first, *terrain, states, heap, members)

    is_most = 2 * sizes[large] > first[-1]
    for some in (large[is_most], large[~is_most]):  # One that holds most of the members gets all the cores.
        together(*(partial(sort_the_rest, basin) for basin in some))
    in_slabs(flood_channels, len(saddles), grain=16)
    return Basins(saddles, first, members)


@in_place_kernel
def _collect(
    start: int,
    stop: int,
    saddles: Array,
    gates: Array,
    large: int,
    side: int,
    keys: Array,
    pattern: Array,
    first: Array,
    steps: Array,
    states: Array,
    members: Array,
    sizes: Array,
) -> int:
    """Search the basins from `start` to `stop` breadth first. Fills `members` and `sizes`, and returns their total.

    All of a basin that isn't `large` is marked as a channel. What is on the shore of one basin is in no other.
    """
    count = 0
    for basin in range(start, stop):
        rim_key, rim, before = keys[saddles[basin]] ^ side, saddles[basin] ^ side, count
        members[count], states[gates[basin]] = gates[basin], _MEMBER
        head, count = count, count + 1
        while head < count:
            vertex = members[np.uint64(head)]
            head += 1
            for slot in range(first[pattern[vertex]], first[pattern[vertex] + 1]):
                other = vertex + steps[np.uint64(slot)]
                if states[np.uint64(other)] == _UNSEEN:
                    key = keys[np.uint64(other)]
                    is_member = (key != MISSING) & precedes(key ^ side, other ^ side, rim_key, rim)
                    states[np.uint64(other)], members[np.uint64(count)] = _SHORE + is_member, other
                    count += is_member
        sizes[basin] = count - before
        for place in range(before, count if count - before <= large else before):
            states[members[place]] = _CHANNEL
    return count


@in_place_kernel
def _carve(sources: Array, side: int, keys: Array, pattern: Array, first: Array, steps: Array, states: Array) -> None:
    """Mark as a channel the steepest path from each source, down to a pit or to another channel."""
    for source in sources:
        deepest = source
        while states[deepest] == _MEMBER:
            vertex, states[deepest] = deepest, _CHANNEL
            for slot in range(first[pattern[vertex]], first[pattern[vertex] + 1]):
                other = vertex + steps[slot]
                is_deeper = precedes(keys[other] ^ side, other ^ side, keys[deepest] ^ side, deepest ^ side)
                deepest = other if is_deeper & (keys[other] != MISSING) else deepest


@in_place_kernel
def _flood(
    start: int,
    stop: int,
    gates: Array,
    first_member: Array,
    side: int,
    keys: Array,
    pattern: Array,
    first: Array,
    steps: Array,
    states: Array,
    heap: Array,
    members: Array,
) -> None:
    """A priority flood of the channels of each basin from `start` to `stop`, into the first of its `members`."""
    for basin in range(start, stop):
        vertex, waiting, count = gates[basin], 0, first_member[basin]
        states[vertex] = _FLOODED
        while True:
            members[count] = vertex
            count += 1
            for slot in range(first[pattern[vertex]], first[pattern[vertex] + 1]):
                other = vertex + steps[np.uint64(slot)]
                if states[np.uint64(other)] == _CHANNEL:
                    states[np.uint64(other)] = _FLOODED
                    _sift_up(heap, waiting, keys[np.uint64(other)] ^ side, other ^ side)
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


@in_place_kernel
def _sift_up(heap: Array, hole: int, key: int, vertex: int) -> None:
    """Put (key, vertex) into a binary min-heap, starting from the free row `hole`."""
    while hole > 0:
        parent = (hole - 1) >> 1
        if precedes(heap[parent, 0], heap[parent, 1], key, vertex):
            break
        heap[hole, 0], heap[hole, 1] = heap[parent, 0], heap[parent, 1]
        hole = parent
    heap[hole, 0], heap[hole, 1] = key, vertex

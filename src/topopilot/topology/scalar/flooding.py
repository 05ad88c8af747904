"""The vertices of basins that are to be filled, and a new order for them that leaves no pit.

A basin is searched breadth first from its gate. If it is thin, that order leaves no peak either, and is kept. Otherwise
a flood always goes on to the deepest vertex in reach, which keeps most of the old order. That takes a heap. So in a
large basin it runs only through channels that join all the pits, and the other vertices, each of which has a deeper
neighbour, follow in their old order.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.kernels.copying import gathered
from topopilot.kernels.prefetch import prefetch
from topopilot.kernels.threads import in_slabs, together
from topopilot.topology.scalar.adjacency import MINIMA, Neighbours, precedes, stable_order
from topopilot.topology.scalar.function import gap_in, index_type
from topopilot.topology.scalar.sweep import Merges

_LARGE = 1 << 12  # vertices
_UNSEEN, _BARRED, _SHORE, _ABSENT, _MEMBER, _CHANNEL, _FLOODED = 0, 1, 2, 4, 8, 16, 32
_AHEAD = 5  # vertices, or basins, whose neighbours are on their way from memory


class Breach(Exception):
    """A basin reaches a vertex that was barred."""


class Basins(NamedTuple):
    """Basin i spills at saddles[i], and holds members[first[i]:first[i + 1]]. The saddles ascend by id.

    Each member is adjacent to the saddle or to an earlier member. Unless the basin `is_thick`, each is also adjacent to
    a later one or to the shore: the vertices around the basin, but for the saddle.
    """

    saddles: Array
    first: Array
    members: Array
    is_thick: Array

    def select(self, rows: Array) -> "Basins":
        """Only the basins in these ascending rows."""
        sizes = self.first[rows + 1] - self.first[rows]
        first = np.concatenate([[0], np.cumsum(sizes)])
        slots = np.arange(first[-1]) + np.repeat(self.first[rows] - first[:-1], sizes)
        return Basins(self.saddles[rows], first, self.members[slots], self.is_thick[rows])


def flood(
    neighbours: Neighbours, keys: Array, side: int, merges: Merges, chosen: Array, barred: Array | None = None
) -> Basins:
    """List the vertices of the basins that end at the `chosen` merges, in the order in which they are to follow those.

    A basin is a component of the vertices deeper than its saddle. No chosen one may lie within another. Raises
    `Breach` if one holds a vertex that the (n,) boolean `barred` marks.
    """
    rows, narrow = np.flatnonzero(chosen), index_type(len(keys))
    rows = rows[stable_order(merges.saddles[rows])]  # so that one basin is near the next in memory
    saddles, gates = merges.saddles[rows], merges.gates[rows].astype(narrow, copy=False)
    states = np.zeros(len(keys), np.uint8) if barred is None else barred.astype(np.uint8)
    if barred is not None and barred[gates].any():
        raise Breach
    sizes, is_thick = np.empty(len(saddles), np.int64), np.empty(len(saddles), np.bool_)
    terrain = side, keys, gap_in(keys), *neighbours

    def collect(start: int, stop: int) -> Array:
        found = np.empty(len(keys) + 1, narrow)  # Only the pages that get written take memory.
        count = _collect(start, stop, saddles, gates, _LARGE, *terrain, states, found, sizes, is_thick)
        if count < 0:
            raise Breach
        return found[:count].copy()

    members = np.concatenate(in_slabs(collect, len(saddles), grain=16))
    first, thick = np.concatenate([[0], np.cumsum(sizes)]), np.flatnonzero(is_thick)
    large = thick[sizes[thick] > _LARGE]
    inner = np.flatnonzero(states[merges.saddles] == _MEMBER) if len(large) else large
    states[merges.saddles[inner]] = _CHANNEL
    sources = np.sort(np.concatenate([gates[large], merges.gates[inner], merges.elder_gates[inner]], dtype=narrow))
    in_slabs(_carve, len(sources), sources, *terrain, states, grain=256)

    def sort_the_rest(basin: int) -> None:
        own = members[first[basin] : first[basin + 1]]
        rest = own[gathered(states, own) == _MEMBER]
        own[len(own) - len(rest) :] = stable_order(gathered(keys, rest), rest)[:: 1 if side == MINIMA else -1]

    def flood_channels(start: int, stop: int) -> None:
        own = thick[start:stop]
        heap = np.empty((sizes[own].max(initial=0), 2), np.int64)
        _flood(gates[own], first[own], side, keys, *neighbours, states, heap, members)

    is_most = 2 * sizes[large] > first[-1]
    for some in (large[is_most], large[~is_most]):  # One that holds most of the members gets all the cores.
        together(*(partial(sort_the_rest, basin) for basin in some))
    in_slabs(flood_channels, len(thick), grain=16)
    return Basins(saddles, first, members, is_thick)


@in_place_kernel
def _collect(
    start: int,
    stop: int,
    saddles: Array,
    gates: Array,
    large: int,
    side: int,
    keys: Array,
    gap: int,
    pattern: Array,
    first: Array,
    steps: Array,
    states: Array,
    members: Array,
    sizes: Array,
    is_thick: Array,
) -> int:
    """Search the basins from `start` to `stop` breadth first, and fill the last three arrays.

    Returns the number of members, or -1 if one is barred. A thick basin that isn't `large` is marked as a channel.
    What is on the shore of one basin is in no other.
    """
    count = 0
    for basin in range(start, stop):
        saddle, before, thick = saddles[basin], count, False
        rim_key, rim = keys[saddle] ^ side, saddle ^ side
        members[count], states[gates[basin]] = gates[basin], _MEMBER
        head, count = count, count + 1
        while head < count:
            vertex, around = members[np.uint64(head)], 0
            head += 1
            later = basin + _AHEAD if basin + _AHEAD < stop else basin
            coming = members[np.uint64(head + _AHEAD)] if head + _AHEAD < count else gates[later]
            prefetch(pattern, coming)
            for slot in range(first[pattern[vertex]], first[pattern[vertex] + 1]):
                step = steps[np.uint64(slot)]
                prefetch(keys, coming + step)
                prefetch(states, coming + step)
                other = vertex + step
                state = states[np.uint64(other)]
                if state <= _BARRED:
                    key = keys[np.uint64(other)]
                    is_member = (key != gap) & precedes(key ^ side, other ^ side, rim_key, rim)
                    if state == _UNSEEN:
                        states[np.uint64(other)] = _SHORE << (key == gap) << 2 * is_member
                    elif is_member:
                        return -1
                    members[np.uint64(count)], state = other, _SHORE * (key != gap)
                    count += is_member
                around |= state * (other != saddle)
            thick |= around & _SHORE == 0
        sizes[basin], is_thick[basin] = count - before, thick
        for place in range(before, count if thick and count - before <= large else before):
            states[members[place]] = _CHANNEL
    return count


@in_place_kernel
def _carve(
    start: int,
    stop: int,
    sources: Array,
    side: int,
    keys: Array,
    gap: int,
    pattern: Array,
    first: Array,
    steps: Array,
    states: Array,
) -> None:
    """Mark as a channel the steepest path from each source, down to a pit or to another channel."""
    for i in range(start, stop):
        deepest = sources[i]
        while states[deepest] == _MEMBER:
            vertex, states[deepest] = deepest, _CHANNEL
            for slot in range(first[pattern[vertex]], first[pattern[vertex] + 1]):
                other = vertex + steps[slot]
                is_deeper = precedes(keys[other] ^ side, other ^ side, keys[deepest] ^ side, deepest ^ side)
                deepest = other if is_deeper & (keys[other] != gap) else deepest


@in_place_kernel
def _flood(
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
    """A priority flood of the channels of each of these basins, into the first of its `members`."""
    for basin in range(len(gates)):
        vertex, waiting, count = np.int64(gates[basin]), np.int64(0), first_member[basin]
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
def _sift_up(heap: Array, hole: int | np.int64, key: int, vertex: int) -> None:
    """Put (key, vertex) into a binary min-heap, starting from the free row `hole`."""
    while hole > 0:
        parent = (hole - 1) >> 1
        if precedes(heap[parent, 0], heap[parent, 1], key, vertex):
            break
        heap[hole, 0], heap[hole, 1] = heap[parent, 0], heap[parent, 1]
        hole = parent
    heap[hole, 0], heap[hole, 1] = key, vertex

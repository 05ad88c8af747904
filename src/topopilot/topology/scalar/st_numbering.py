"""An order for a filled basin with no extremum of either side: an st-numbering (Tarjan 1986).

It takes linear time, where floods from alternate sides can take quadratic time in a narrow basin. It ignores the
old order, though, which makes many saddles in 3D, so it is kept for what the floods leave.
"""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.topology.scalar.adjacency import Neighbours
from topopilot.topology.scalar.flooding import Basins
from topopilot.topology.scalar.function import gap_in

# The search numbers a basin's vertices in preorder, after these two. All the shore counts as one vertex.
_SHORE, _SADDLE, _GATE = 0, 1, 2
_UNSEEN = -1


def orient(neighbours: Neighbours, keys: Array, basins: Basins) -> None:
    """Reorder each basin's members in place, so that none of them is a peak or a pit once the basin is filled.

    Each then has an earlier neighbour, or touches the saddle, and a later neighbour, or touches the shore: the vertices
    around the basin. The exception is one member in each dead end, which is a part that a single vertex cuts off from
    the saddle and the shore.
    """
    numbers = np.zeros(len(keys), basins.members.dtype)
    numbers[basins.members] = _UNSEEN
    vertices, parents, lows, slots, before, after = np.empty(
        (6, np.diff(basins.first).max(initial=0) + _GATE), np.int64
    )
    given = basins.saddles, basins.first, basins.members, keys, gap_in(keys), *neighbours
    _orient(*given, numbers, vertices, parents, lows, slots, before, after)


@in_place_kernel
def _orient(
    saddles: Array,
    first_member: Array,
    members: Array,
    keys: Array,
    gap: int,
    pattern: Array,
    first: Array,
    steps: Array,
    numbers: Array,
    vertices: Array,
    parents: Array,
    lows: Array,
    slots: Array,
    before: Array,
    after: Array,
) -> None:
    for basin in range(len(saddles)):
        gate = members[first_member[basin]]
        count = _search(saddles[basin], gate, keys, gap, pattern, first, steps, numbers, vertices, parents, lows, slots)
        _thread(count, parents, lows, slots, before, after)
        number = _SADDLE
        for member in range(first_member[basin], first_member[basin + 1]):
            number = before[number]
            members[member] = vertices[number]


@in_place_kernel
def _search(
    saddle: int,
    gate: int,
    keys: Array,
    gap: int,
    pattern: Array,
    first: Array,
    steps: Array,
    numbers: Array,
    vertices: Array,
    parents: Array,
    lows: Array,
    slots: Array,
) -> int:
    """Search depth first. `lows` gets the least number adjacent to each vertex's subtree."""
    count, current, entering = _GATE, _SADDLE, gate
    lows[_SADDLE] = _SHORE
    while entering >= 0 or current != _SADDLE:
        if entering >= 0:
            numbers[entering] = count
            vertices[count], parents[count], lows[count] = entering, current, current
            slots[count] = first[pattern[entering]]
            current, count, entering = count, count + 1, -1
        vertex = vertices[current]
        if slots[current] < first[pattern[vertex] + 1]:
            other = vertex + steps[slots[current]]
            slots[current] += 1
            if numbers[other] == _UNSEEN:
                entering = other
            elif keys[other] != gap:
                lows[current] = min(lows[current], _SADDLE if other == saddle else numbers[other])
        else:
            parent = parents[current]
            if lows[current] == parent:  # a dead end: act as if its last vertex touched the shore
                number = count - 1
                while number != parent:
                    lows[number] = _SHORE
                    number = parents[number]
            lows[parent] = min(lows[parent], lows[current])
            current = parent
    return count


@in_place_kernel
def _thread(count: int, parents: Array, lows: Array, is_behind: Array, before: Array, after: Array) -> None:
    """Link the vertices in a list from the shore to the saddle, each beside its parent on the side of its low."""
    after[_SHORE], before[_SADDLE], is_behind[_SHORE] = _SADDLE, _SHORE, True
    for number in range(_GATE, count):
        parent = parents[number]
        goes_before = is_behind[lows[number]] != 0
        left = before[parent] if goes_before else parent
        right = after[left]
        before[number], after[number], after[left], before[right] = left, right, number, number
        is_behind[parent] = not goes_before

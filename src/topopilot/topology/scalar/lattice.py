"""Reads the neighbours and links of a lattice, whose vertices all have the same star.

A set of neighbours is a bit mask over the directions, and its components in the link come from a table.
"""

from functools import cache
from itertools import product

import numpy as np

from topopilot.errors import BadInput
from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel
from topopilot.kernels.threads import in_slabs
from topopilot.topology.complexes import Lattice
from topopilot.topology.scalar.adjacency import MINIMA, LinkCounts, Neighbours, SplitLinks
from topopilot.topology.scalar.function import MISSING, index_type

# One of each two opposite directions, such that every simplex has one vertex that reaches the others along them.
FORWARD = {
    2: ((-1, 0), (0, 1), (-1, 1)),
    3: ((-1, 0, 0), (0, 1, 0), (0, 0, 1), (-1, 1, 0), (-1, 0, 1), (0, 1, 1), (-1, 1, 1)),
}
_SHORTEST_PERIOD = 3
_UPPER = 16  # the first bit of the upper neighbours, where both masks share a word
_LOWER_BITS = (1 << _UPPER) - 1
_RUN = 1024  # vertices compared at a time, few enough to stay in the first cache


def spanned(lattice: Lattice) -> list[tuple[int, bool]]:
    """The length of each axis that the lattice spans, and whether it wraps. A single sample has nothing to wrap."""
    for name, length, periodic in zip("xyz", lattice.shape, lattice.periodic, strict=True):
        if periodic and 1 < length < _SHORTEST_PERIOD:
            raise BadInput(f"A periodic axis needs at least {_SHORTEST_PERIOD} samples, and {name} has {length}.")
    axes = sorted(lattice.axes, key=lambda axis: lattice.shape[axis] == 1)
    return [(lattice.shape[axis], lattice.periodic[axis] and lattice.shape[axis] > 1) for axis in axes]


@cache
def directions(dimension: int) -> Array:
    """The index offsets from a vertex to its neighbours: (6, 2) in 2D and (14, 3) in 3D, the forward half first."""
    forward = np.array(FORWARD[dimension])
    return np.concatenate([forward, -forward])


@cache
def link_edges(dimension: int) -> Array:
    """A square boolean matrix that says whether the neighbours in two `directions` are adjacent to each other."""
    ways = directions(dimension)
    adjacent: Array = ((ways[:, None] - ways)[:, :, None] == ways).all(axis=3).any(axis=2)
    return adjacent


def neighbours_of(lattice: Lattice) -> Neighbours:
    """The neighbours of a lattice's vertices.

    There are only 3^d patterns: along each axis a vertex is first, inside or last. A step that would leave the lattice
    is 0.
    """
    axes = spanned(lattice)
    lengths, wraps = (np.array(column) for column in zip(*axes, strict=True))
    strides = np.cumprod([1, *lengths[:-1]])
    pattern = np.zeros((), np.uint8)
    for length in lengths[::-1]:
        place = np.ones(length, np.uint8)
        place[-1], place[0] = 2, 0
        pattern = np.add.outer(3 * pattern, place)
    samples = np.array(list(product(*((0, 1, length - 1) for length in lengths[::-1]))))[:, None, ::-1]
    reached = samples + directions(len(axes))
    inside = (wraps | ((reached >= 0) & (reached < lengths))).all(axis=2)
    steps = np.where(inside, (reached % lengths - samples) @ strides, 0).astype(np.int64)
    return Neighbours(pattern.ravel(), np.arange(len(steps) + 1, dtype=np.int64) * steps.shape[1], steps.ravel())


def links_of(lattice: Lattice, neighbours: Neighbours, keys: Array) -> LinkCounts:
    """Find the vertices that aren't regular under the (n,) `keys`, and count the components of their links."""
    leaders = _component_leaders(lattice.dimension)
    components = np.bitwise_count(leaders)
    vertex, masks = _irregular(lattice, neighbours, keys, components)
    lower, upper = masks.T

    def forks(side: int, rows: Array) -> SplitLinks:
        saddles, ways = vertex[rows], leaders[(lower if side == MINIMA else upper)[rows]]
        first_gate = np.concatenate([[0], np.cumsum(np.bitwise_count(ways), dtype=np.int64)])
        gates = np.empty(first_gate[-1], vertex.dtype)
        _list_gates(saddles, ways, *neighbours, gates)
        return SplitLinks(saddles, first_gate, gates)

    return LinkCounts(vertex, components[lower], components[upper], forks)


def _irregular(lattice: Lattice, neighbours: Neighbours, keys: Array, components: Array) -> tuple[Array, Array]:
    """The vertices that aren't regular, and the masks of their lower and upper neighbours."""
    row = spanned(lattice)[0][0]
    # Each slab fills the start of its own part. Only the pages that get written take memory.
    found, masks = np.empty(len(keys), index_type(len(keys))), np.empty((len(keys), 2), np.uint16)

    def scan(start: int, stop: int) -> slice:
        return slice(
            start, _scan(start, stop, row, keys, *neighbours, components, np.empty(_RUN, np.int64), found, masks)
        )

    parts = in_slabs(scan, len(keys))
    found = np.concatenate([found[part] for part in parts])
    return found, np.concatenate([masks[part] for part in parts])


def boundary_and_ties(lattice: Lattice, neighbours: Neighbours, levels: Array, vertices: Array) -> tuple[Array, Array]:
    """Whether each vertex lacks a neighbour, and whether it can be regular by breaking ties of `levels` at will."""
    components = np.bitwise_count(_component_leaders(lattice.dimension))
    lacking, avoidable = np.zeros(len(vertices), np.bool_), np.zeros(len(vertices), np.bool_)
    in_slabs(_inspect, len(vertices), vertices, levels, *neighbours, components, lacking, avoidable, grain=4096)
    return lacking, avoidable


@cache
def _component_leaders(dimension: int) -> Array:
    """For every set of neighbours, the subset that holds the first of each of its components."""
    edges = link_edges(dimension)
    bits = 1 << np.arange(len(edges))
    left = np.arange(1 << len(edges))
    widened = left.copy()
    for bit, adjacent in zip(bits, edges @ bits, strict=True):
        widened[left & bit > 0] |= adjacent
    leaders = np.zeros_like(left)
    while left.any():
        component = left & -left
        leaders |= component
        while ((grown := widened[component] & left) != component).any():
            component = grown
        left &= ~component
    return leaders.astype(np.uint16)


@kernel
def _scan(
    start: int,
    stop: int,
    row: int,
    keys: Array,
    pattern: Array,
    first: Array,
    steps: Array,
    components: Array,
    run_masks: Array,
    found: Array,
    masks: Array,
) -> int:
    """List the vertices that aren't regular from row `start` on, and give the row after the last.

    A run shares one pattern, so each direction is a vectorised loop.
    """
    count = start
    while start < stop:
        x = start % row
        length = 1 if x == 0 or x == row - 1 else min(row - 1 - x, stop - start, _RUN)
        own = keys[start : start + length]
        for i in range(length):
            run_masks[i] = 0
        slot = first[pattern[start]]
        for direction in range(first[pattern[start] + 1] - slot):
            step = steps[slot + direction]
            if step != 0:
                other = keys[start + step : start + step + length]
                lower_bit, upper_bit, wins_ties = 1 << direction, 1 << (direction + _UPPER), 1 if step < 0 else 0
                for i in range(length):
                    bit = lower_bit if other[i] < own[i] + wins_ties else upper_bit
                    run_masks[i] |= 0 if other[i] == MISSING else bit
        for i in range(length):
            mask = run_masks[i]
            lower, upper = components[np.uint64(mask & _LOWER_BITS)], components[np.uint64(mask >> _UPPER)]
            if lower * upper != 1 and own[i] != MISSING:
                found[count], masks[count, 0], masks[count, 1] = start + i, mask & _LOWER_BITS, mask >> _UPPER
                count += 1
        start += length
    return count


@kernel
def _list_gates(saddles: Array, ways: Array, pattern: Array, first: Array, steps: Array, gates: Array) -> None:
    """For each saddle, write into `gates` the neighbours whose bits are set in its mask of `ways`."""
    gate = np.int64(0)
    for i in range(len(saddles)):
        slot, left = first[pattern[saddles[i]]], np.int64(ways[i])
        while left:
            gates[gate] = saddles[i] + steps[slot]  # written ahead, to spare a branch that can't be predicted
            gate += left & 1
            slot, left = slot + 1, left >> 1


@kernel
def _inspect(
    start: int,
    stop: int,
    vertices: Array,
    levels: Array,
    pattern: Array,
    first: Array,
    steps: Array,
    components: Array,
    lacking: Array,
    avoidable: Array,
) -> None:
    """The loop of `boundary_and_ties`. It tries each subset of a vertex's tied neighbours as the lower ones."""
    for i in range(start, stop):
        vertex = vertices[i]
        lower = tied = upper = 0
        slot = first[pattern[vertex]]
        for direction in range(first[pattern[vertex] + 1] - slot):
            other = vertex + steps[slot + direction]
            if other == vertex or levels[other] == MISSING:
                lacking[i] = True
            elif levels[other] < levels[vertex]:
                lower |= 1 << direction
            elif levels[other] > levels[vertex]:
                upper |= 1 << direction
            else:
                tied |= 1 << direction
        lowered = tied
        while tied:
            avoidable[i] = components[lower | lowered] * components[upper | (tied ^ lowered)] == 1
            if avoidable[i] or lowered == 0:
                break
            lowered = (lowered - 1) & tied

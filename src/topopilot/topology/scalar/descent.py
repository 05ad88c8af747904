"""Paths to the extrema of one side. Each step goes to a deeper neighbour, and on a steepest path to the deepest.

Paths are remembered in an array called the trail, so that they aren't walked twice. A vertex's entry is 0 while nothing
is known, ~next once its next vertex is, and 1 + the label of its end once that is. Threads share a trail without locks:
whichever of them writes last, the entry is true.
"""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, read_only
from topopilot.kernels.threads import in_slabs
from topopilot.topology.scalar.adjacency import MINIMA, Neighbours, precedes, stable_order
from topopilot.topology.scalar.function import gap_in, index_type

_RUN = 512
_BLOCK_BITS = 4
_SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)


class Descent:
    """Follows the `slopes` of `LinkCounts` from chosen vertices, and visits no others.

    The paths are steep, but need not be the steepest: any will do to tell which component a vertex is in.
    `extrema` must list all the extrema of the side. Each is labelled with its index in that array.

    An entry for every vertex would take longer to allocate than the paths take to walk. So the trail has one for each
    block of 16 ids, which stands for one scattered vertex of the block.
    """

    def __init__(self, neighbours: Neighbours, slopes: Array, side: int, extrema: Array) -> None:
        half, narrow = 4 * slopes.itemsize, index_type(len(slopes))
        self._terrain = (slopes, 0 if side == MINIMA else half, (1 << half) - 1, *neighbours)
        self._trail = np.zeros((len(slopes) >> _BLOCK_BITS) + 1, narrow)
        labels = stable_order(extrema)
        blocks = np.diff(extrema[labels] >> _BLOCK_BITS, prepend=-1)
        first_in_block = np.repeat(np.arange(len(labels), dtype=narrow), blocks)
        self._ends = first_in_block, extrema[labels].astype(narrow), labels.astype(narrow)

    def labels_below(self, vertices: Array) -> Array:
        """For each of these vertices, the label of the extremum at which its path ends."""
        vertices = read_only(vertices, self._trail.dtype)
        labels = np.empty_like(vertices)
        in_slabs(_follow, len(vertices), vertices, labels, self._trail, *self._ends, *self._terrain, grain=1024)
        return labels


def all_ends(neighbours: Neighbours, levels: Array, side: int) -> Array:
    """Follow the steepest path from every vertex, under the (n,) `vertex_levels`.

    Returns the (n,) ids of the extrema reached, in the `index_type`, and -1 where a vertex is missing.
    """
    trail = np.empty(len(levels), index_type(len(levels)))
    sign, gap = levels.dtype.type(1 if side == MINIMA else -1), gap_in(levels)

    def first_steps(start: int, stop: int) -> None:
        _first_steps(start, stop, trail, np.empty(_RUN, levels.dtype), sign, gap, levels, *neighbours)

    in_slabs(first_steps, len(levels))
    in_slabs(_compress, len(levels), trail)
    trail -= 1
    return trail


@in_place_kernel
def _follow(
    start: int,
    stop: int,
    vertices: Array,
    labels: Array,
    trail: Array,
    first_in_block: Array,
    extrema: Array,
    their_labels: Array,
    slopes: Array,
    shift: int,
    half: int,
    pattern: Array,
    first: Array,
    steps: Array,
) -> None:
    """Walk from each of `vertices[start:stop]` to a vertex whose end is known, and write that end into `labels`."""
    for i in range(start, stop):
        vertex, mark, entered, latest = np.int64(vertices[i]), np.int64(0), np.int64(-1), np.int64(-1)
        while mark <= 0:
            at = np.uint64(vertex)
            block, slot = at >> np.uint64(_BLOCK_BITS), slopes[at] >> shift & half
            if slot == half:
                place = np.uint64(first_in_block[block])
                while extrema[place] != vertex:
                    place += np.uint64(1)
                mark = np.int64(their_labels[place]) + 1
            elif at == block << np.uint64(_BLOCK_BITS) | block * _SCRAMBLER >> np.uint64(64 - _BLOCK_BITS):
                mark = np.int64(trail[block])
                if latest >= 0:
                    trail[latest] = ~np.int64(block)
                entered, latest = entered if latest >= 0 else np.int64(block), np.int64(block)
            if mark <= 0:
                vertex += steps[np.uint64(first[pattern[at]] + slot)]
        if latest >= 0:
            trail[latest] = mark
            _mark_path(trail, entered, mark)
        labels[i] = mark - 1


@in_place_kernel
def _mark_path(trail: Array, vertex: int | np.int64, mark: np.int64) -> None:
    """Write the mark of a path's end over each entry of the trail along it."""
    onward = trail[vertex]
    while onward < 0:
        trail[vertex] = mark
        vertex = ~onward
        onward = trail[vertex]


@in_place_kernel
def _first_steps(
    start: int,
    stop: int,
    trail: Array,
    best_levels: Array,
    sign: float,
    gap: float,
    levels: Array,
    pattern: Array,
    first: Array,
    steps: Array,
) -> None:
    """Label each extremum with its id. Over a run of vertices with one pattern, each step is a vectorised loop.

    Levels and steps are compared times the `sign`. A missing level is the `gap`, or NaN, which is never the least.
    """
    while start < stop:
        length = 1
        while length < min(stop - start, _RUN) and pattern[np.uint64(start + length)] == pattern[start]:
            length += 1
        own, best_steps = levels[start : start + length], trail[start : start + length]
        for i in range(length):
            best_levels[i], best_steps[i] = own[i] * sign, 0
        for slot in range(first[pattern[start]], first[pattern[start] + 1]):
            other, step = levels[start + steps[slot] :], trail.dtype.type(steps[slot] * np.int64(sign))
            for i in range(length):
                level, best_level, best_step = other[i] * sign, best_levels[i], best_steps[i]
                deeper = (other[i] != gap) & precedes(level, step, best_level, best_step)
                best_levels[i] = level if deeper else best_level
                best_steps[i] = step if deeper else best_step
        for i in range(length):
            mark = start + i + 1 if best_steps[i] == 0 else ~(start + i + best_steps[i] * np.int64(sign))
            best_steps[i] = 0 if (own[i] == gap) | (own[i] != own[i]) else mark
        start += length


@in_place_kernel
def _compress(start: int, stop: int, trail: Array) -> None:
    """Replace each pointer to a next vertex by the mark of its path's end."""
    for vertex in range(start, stop):
        mark = trail[vertex]
        while mark < 0:
            mark = trail[~mark]
        _mark_path(trail, vertex, mark)

"""Steepest paths to the extrema of one side. Each step of a path goes to the deepest neighbour.

Paths are remembered in an array called the trail, so all of them together visit each vertex at most once. A vertex's
entry is 0 while nothing is known, ~next once its next vertex is, and 1 + the label of its end once that is. Threads
share a trail without locks: whichever of them writes last, the entry is true.
"""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel
from topopilot.kernels.threads import in_slabs
from topopilot.topology.scalar.adjacency import Neighbours, precedes
from topopilot.topology.scalar.function import MISSING, index_type

_RUN = 512


class Descent:
    """Follows steepest paths from chosen vertices, and visits no others.

    `extrema` must list all the extrema of the side. Each is labelled with its index in that array.
    """

    def __init__(self, neighbours: Neighbours, keys: Array, side: int, extrema: Array) -> None:
        self._terrain = (side, keys, *neighbours)
        self._trail = np.zeros(len(keys), index_type(len(keys)))
        self._trail[extrema] = np.arange(1, len(extrema) + 1)

    def labels_below(self, vertices: Array) -> Array:
        """For each of these vertices, the label of the extremum at which its steepest path ends."""
        vertices = vertices.astype(self._trail.dtype, copy=False)
        labels = np.empty_like(vertices)
        in_slabs(_follow, len(vertices), vertices, labels, self._trail, *self._terrain, grain=1024)
        return labels


def all_ends(neighbours: Neighbours, keys: Array, side: int) -> Array:
    """Follow the steepest path from every vertex. Returns (n,) int64 ids of the extrema reached, and -1 if missing."""
    trail = np.empty(len(keys), np.int64)

    def first_steps(start: int, stop: int) -> None:
        _first_steps(start, stop, trail, np.empty(_RUN, np.int64), side, keys, *neighbours)

    in_slabs(first_steps, len(keys))
    in_slabs(_compress, len(keys), trail)
    trail -= 1
    return trail


@kernel
def _follow(
    start: int,
    stop: int,
    vertices: Array,
    labels: Array,
    trail: Array,
    side: int,
    keys: Array,
    pattern: Array,
    first: Array,
    steps: Array,
) -> None:
    """Walk from each of `vertices[start:stop]` to a vertex whose end is known, and write that end into `labels`."""
    for i in range(start, stop):
        vertex = vertices[i]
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
                mark = ~(best ^ side)
                trail[vertex] = mark
            vertex = ~mark
            mark = np.int64(trail[vertex])
        _mark_path(trail, vertices[i], mark)
        labels[i] = mark - 1


@kernel
def _mark_path(trail: Array, vertex: int, mark: np.int64) -> None:
    """Write the mark of a path's end over each entry of the trail along it."""
    onward = trail[vertex]
    while onward < 0:
        trail[vertex] = mark
        vertex = ~onward
        onward = trail[vertex]


@kernel
def _first_steps(
    start: int,
    stop: int,
    trail: Array,
    best_keys: Array,
    side: int,
    keys: Array,
    pattern: Array,
    first: Array,
    steps: Array,
) -> None:
    """Label each extremum with its id. Over a run of vertices with one pattern, each step is a vectorised loop."""
    while start < stop:
        length = 1
        while length < min(stop - start, _RUN) and pattern[start + length] == pattern[start]:
            length += 1
        own, best_steps = keys[start : start + length], trail[start : start + length]
        for i in range(length):
            best_keys[i], best_steps[i] = own[i] ^ side, side
        for slot in range(first[pattern[start]], first[pattern[start] + 1]):
            step = steps[slot]
            other = keys[start + step : start + step + length]
            for i in range(length):
                key, best_key, best_step = other[i], best_keys[i], best_steps[i]
                deeper = (key != MISSING) & precedes(key ^ side, step ^ side, best_key, best_step)
                best_keys[i] = key ^ side if deeper else best_key
                best_steps[i] = step ^ side if deeper else best_step
        for i in range(length):
            step = best_steps[i] ^ side
            mark = start + i + 1 if step == 0 else ~(start + i + step)
            best_steps[i] = 0 if own[i] == MISSING else mark
        start += length


@kernel
def _compress(start: int, stop: int, trail: Array) -> None:
    """Replace each pointer to a next vertex by the mark of its path's end."""
    for vertex in range(start, stop):
        mark = trail[vertex]
        while mark < 0:
            mark = trail[~mark]
        _mark_path(trail, vertex, mark)

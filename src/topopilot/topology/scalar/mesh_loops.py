"""Whether the domain of a field on a triangulation has loops: its first homology modulo 2.

Each edge outside a spanning forest closes a cycle, and a triangle says that the cycles of its edges add up to none.
That gives the third from any two. An edge that can't be got so becomes a generator, and the domain has loops unless
the triangles' other equations cancel all generators (Dłotko and Specogna 2010).
"""

from itertools import combinations

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel
from topopilot.topology.complexes import Triangulation
from topopilot.topology.stars import edges_of, incidence

# A sum of generators is a bit mask. A domain with no loops seldom needs even one, so one that needs more has some.
_MOST_GENERATORS = 63
_UNKNOWN = -1


def has_loops(mesh: Triangulation, present: Array) -> bool:
    """Whether the part of the mesh that the (n,) mask `present` marks has a loop that bounds nothing."""
    edges = edges_of(mesh)
    codes = np.sort((edges[0] * mesh.size + edges[1])[present[edges].all(axis=0)])
    ascending = np.sort(mesh.cells, axis=1).astype(np.int64)
    triangles = ascending[:, list(combinations(range(mesh.dimension + 1), 3))].reshape(-1, 3)
    triangles = triangles[present[triangles].all(axis=1)]
    sides = np.searchsorted(codes, triangles[:, (0, 0, 1)] * mesh.size + triangles[:, (1, 2, 2)])

    cycles, queue = np.full(len(codes), _UNKNOWN), np.empty(len(codes) + mesh.size, np.int64)
    ends = np.stack(np.divmod(codes, mesh.size), axis=1)
    _span(*incidence(mesh.size, ends), np.zeros(mesh.size, np.bool_), queue, cycles)
    known = np.flatnonzero(cycles == 0)
    queue[: len(known)] = known
    generators = _deduce(*incidence(len(codes), sides), queue, len(known), cycles)
    return generators > _MOST_GENERATORS or generators > _rank(np.unique(np.bitwise_xor.reduce(cycles[sides], axis=1)))


def _rank(masks: Array) -> int:
    rank = 0
    while pivot := masks.max(initial=0):
        masks, rank = np.minimum(masks, masks ^ pivot), rank + 1
    return rank


@kernel
def _span(ends: Array, first: Array, around: Array, reached: Array, queue: Array, cycles: Array) -> None:
    """Sets to 0 the edges of a breadth-first forest."""
    head = tail = 0
    for root in range(len(reached)):
        if not reached[root]:
            reached[root], queue[tail] = True, root
            tail += 1
        while head < tail:
            vertex = queue[head]
            head += 1
            for edge in around[first[vertex] : first[vertex + 1]]:
                other = ends[edge, 0] + ends[edge, 1] - vertex
                if not reached[other]:
                    reached[other], queue[tail], cycles[edge] = True, other, 0
                    tail += 1


@kernel
def _deduce(sides: Array, first: Array, around: Array, queue: Array, tail: int, cycles: Array) -> int:
    """Gives every edge its sum, from the `tail` known ones in the queue. Returns the number of generators."""
    head = generators = 0
    for candidate in range(len(cycles)):
        while head < tail:
            for triangle in around[first[queue[head]] : first[queue[head] + 1]]:
                unknowns = total = last = 0
                for side in range(3):
                    if cycles[sides[triangle, side]] == _UNKNOWN:
                        unknowns, last = unknowns + 1, sides[triangle, side]
                    else:
                        total ^= cycles[sides[triangle, side]]
                if unknowns == 1:
                    cycles[last], queue[tail] = total, last
                    tail += 1
            head += 1
        if cycles[candidate] == _UNKNOWN:
            if generators == _MOST_GENERATORS:
                return generators + 1
            cycles[candidate], queue[tail] = 1 << generators, candidate
            generators, tail = generators + 1, tail + 1
    return generators

"""All that the algorithms know of a complex, and the two ways to look along the vertex order."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from topopilot.topology.compiled import kernel
from topopilot.topology.complexes import Array

# A side is a mask. XOR with it leaves keys and ids alone, or reverses the order of both, so code that is written
# for minima serves for maxima. Throughout, "deeper" means nearer to the side's extrema.
MINIMA, MAXIMA = 0, -1


class Neighbours(NamedTuple):
    """Vertex v, with p = pattern[v], is adjacent to v + steps[first[p]:first[p + 1]].

    A lattice has a few patterns, and a mesh one for each vertex. A step may be 0, or lead to a missing vertex.
    """

    pattern: Array
    first: Array
    steps: Array


class HalfLinks(NamedTuple):
    """The lower, or the upper, links of some vertices.

    `counts` are their numbers of components. `gates` has one neighbour from each component, vertex after vertex,
    for those with two or more.
    """

    counts: Array
    gates: Array


@dataclass(frozen=True, eq=False)
class Links:
    """The vertices that aren't regular, sorted by id."""

    vertex: Array
    lower: HalfLinks
    upper: HalfLinks

    def towards(self, side: int) -> HalfLinks:
        return self.lower if side == MINIMA else self.upper

    def extrema(self, side: int) -> Array:
        found: Array = self.vertex[self.towards(side).counts == 0]
        return found


def deepest_first(vertices: Array, keys: Array, side: int) -> Array:
    """The permutation that puts `vertices`, which are sorted by id, in the order of a sweep from the side's extrema."""
    ascending = np.argsort(keys[vertices], kind="stable")
    return ascending if side == MINIMA else ascending[::-1].copy()


@kernel
def precedes(key: int, vertex: int, other_key: int, other_vertex: int) -> bool:
    return (key < other_key) | ((key == other_key) & (vertex < other_vertex))

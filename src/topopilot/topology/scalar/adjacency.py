"""All that the algorithms know of a complex, and the two ways to look along the vertex order."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel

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


class SplitLinks(NamedTuple):
    """Vertices whose lower (or upper) link has several components, sorted by id.

    gates[first_gate[i]:first_gate[i + 1]] has one neighbour of the i-th from each of them.
    """

    vertex: Array
    first_gate: Array
    gates: Array


@dataclass(frozen=True, eq=False)
class LinkCounts:
    """The vertices that aren't regular, sorted by id, and how many components their lower and upper links have.

    In noise that is every other vertex, so the types are narrow. `forks` takes a side, and rows that fork there.
    """

    vertex: Array
    lower: Array
    upper: Array
    forks: Callable[[int, Array], SplitLinks]

    def components(self, side: int) -> Array:
        return self.lower if side == MINIMA else self.upper

    def vertices_where(self, chosen: Array) -> Array:
        return self.vertex.compress(chosen).astype(np.int64, copy=False)

    def extrema(self, side: int) -> Array:
        return self.vertices_where(self.components(side) == 0)


def deepest_first(vertices: Array, keys: Array, side: int) -> Array:
    """The permutation that puts `vertices`, which are sorted by id, in the order of a sweep from the side's extrema."""
    levels, bits = keys[vertices], len(vertices).bit_length()
    if len(levels) and max(-int(levels.min()), int(levels.max())) < 1 << (63 - bits):
        # A plain sort of keys that carry their index is several times faster than a stable argsort.
        ascending = levels << bits | np.arange(len(levels))
        ascending.sort()
        ascending &= (1 << bits) - 1
    else:
        ascending = np.argsort(levels, kind="stable")
    return ascending if side == MINIMA else ascending[::-1].copy()


def distinct(*vertices: Array) -> Array:
    """The ids in any of these, sorted. `np.unique` hashes them, which takes many times as long."""
    ids = np.sort(np.concatenate(vertices, axis=None))
    return np.asarray(ids[np.diff(ids, prepend=-1) > 0])


@kernel
def precedes(key: int, vertex: int, other_key: int, other_vertex: int) -> bool:
    return (key < other_key) | ((key == other_key) & (vertex < other_vertex))


@kernel
def find(parents: Array, item: int) -> int:
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item

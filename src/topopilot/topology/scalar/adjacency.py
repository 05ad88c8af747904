"""All that the algorithms know of a complex, and the two ways to look along the vertex order."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.kernels.copying import gathered
from topopilot.kernels.threads import together
from topopilot.topology.scalar.function import as_keys, index_type

# A side is a mask. XOR with it leaves keys and ids alone, or reverses the order of both, so code that is written
# for minima serves for maxima. Throughout, "deeper" means nearer to the side's extrema.
MINIMA, MAXIMA = 0, -1
_WORTH_TWO_THREADS = 1 << 19


class Neighbours(NamedTuple):
    """Which vertices are adjacent, as differences of ids, in one form for lattices and meshes.

    Vertex v, with p = pattern[v], is adjacent to v + steps[first[p]:first[p + 1]].

    A lattice has a few patterns, and a mesh one for each vertex. A step may be 0, or lead to a missing vertex.
    """

    pattern: Array
    first: Array
    steps: Array


class SplitLinks(NamedTuple):
    """Vertices whose lower (or upper) link has several components, sorted by id.

    For `vertex[i]`, the slice `gates[first_gate[i]:first_gate[i + 1]]` holds one neighbour from each component.
    """

    vertex: Array
    first_gate: Array
    gates: Array


@dataclass(frozen=True, eq=False)
class LinkCounts:
    """The vertices that aren't regular, sorted by id, and how many components their lower and upper links have.

    In noisy data every other vertex is listed, so the arrays have narrow integer types. `forks(side, rows)` gives the
    `SplitLinks` of some rows, all of which must have several components on that side.

    `slopes` has an integer for every vertex. Its low half says which of the vertex's steps leads to a lower neighbour,
    and its high half which leads to a higher one. A half has all its bits set if no step does.
    """

    vertex: Array
    lower: Array
    upper: Array
    forks: Callable[[int, Array], SplitLinks]
    slopes: Array

    def components(self, side: int) -> Array:
        """For each listed vertex, the number of components of its lower link (`MINIMA`) or upper link (`MAXIMA`)."""
        return self.lower if side == MINIMA else self.upper

    def vertices_where(self, chosen: Array) -> Array:
        """The int64 ids of the listed vertices that a boolean mask chooses."""
        return self.vertex.compress(chosen).astype(np.int64, copy=False)

    def extrema(self, side: int) -> Array:
        """The sorted int64 ids of the minima, or of the maxima."""
        return self.vertices_where(self.components(side) == 0)


def deepest_first(vertices: Array, levels: Array, side: int) -> Array:
    """The permutation that puts `vertices`, which are sorted by id, in the order of a sweep from the side's extrema."""
    ascending = stable_order(gathered(levels, vertices))
    return ascending if side == MINIMA else ascending[::-1].copy()


def stable_order(levels: Array, labels: Array | None = None) -> Array:
    """The stable argsort of float or integer levels, none of which is missing, as int64.

    Given distinct `labels`, none negative, it returns those instead, in the order of (level, label).

    A plain sort of keys that carry their label is several times faster. Keys too wide for that lose their last bits,
    and those that this makes equal are sorted again.
    """
    keys = as_keys(levels) if levels.dtype.kind == "f" else levels.astype(np.int64, copy=False)
    tags = np.arange(len(keys), dtype=index_type(len(keys))) if labels is None else labels
    bits, widest = int(tags.max(initial=0)).bit_length(), max(-int(keys.min(initial=0)), int(keys.max(initial=0)))
    lost = max(0, widest.bit_length() + bits - 63)
    if lost and labels is not None:
        by_label = stable_order(labels.astype(np.int64))
        return np.asarray(labels[by_label][stable_order(keys[by_label])], np.int64)
    packed = np.left_shift(keys >> lost if lost else keys, bits, out=None if lost or keys is levels else keys)
    packed |= tags
    del tags
    if len(packed) > _WORTH_TWO_THREADS:
        packed.partition(len(packed) // 2)
        together(*(half.sort for half in np.split(packed, [len(packed) // 2])))
    else:
        packed.sort()
    order: Array = np.bitwise_and(packed, (1 << bits) - 1, out=None if lost else packed)
    if lost:
        packed >>= bits
        tied = np.append(packed[1:] == packed[:-1], False)
        places = np.flatnonzero(tied | np.roll(tied, 1))
        order[places] = order[places[np.argsort(keys[order[places]], kind="stable")]]
    return order


def distinct(*vertices: Array) -> Array:
    """The ids in any of these, sorted. `np.unique` hashes them, which takes many times as long."""
    ids = np.sort(np.concatenate(vertices, axis=None))
    return np.asarray(ids[np.diff(ids, prepend=-1) > 0])


@in_place_kernel
def precedes(key: int, vertex: int, other_key: int, other_vertex: int) -> bool:
    """Whether the first vertex comes before the second, by key and then by id."""
    return (key < other_key) | ((key == other_key) & (vertex < other_vertex))


@in_place_kernel
def find(parents: Array, item: int) -> int:
    """The root of an item in a union-find forest. It halves the path in `parents` as it goes."""
    at = np.uint64(item)  # which spares the test for a negative index
    while np.uint64(parents[at]) != at:
        parents[at] = parents[np.uint64(parents[at])]
        at = np.uint64(parents[at])
    return int(np.int64(at))

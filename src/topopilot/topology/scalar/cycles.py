"""A short closed path for each of the most persistent loops of the sublevel sets.

The shortest loop that closes at a pair's birth need not be the one that is filled in at its death: where it cuts an
older loop in two, it may be the other half. So the boundary of what fills it is reduced, as in the standard algorithm
(Edelsbrunner, Letscher and Zomorodian 2002), but only for the pairs that it runs into. That gives a loop which is
right but long, and a test for shorter ones.

A *chain* is an int64 array of edges, modulo 2. An edge's code is the rank of its higher end times the greatest degree,
plus its slot there, so codes are in the order of a sweep. A chain's *pivot* is its last edge that can't be moved down.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.topology.scalar.adjacency import distinct
from topopilot.topology.scalar.function import Function, vertex_levels
from topopilot.topology.scalar.incidence import incidence_of
from topopilot.topology.scalar.links import neighbours_of
from topopilot.topology.scalar.lower_links import ABOVE, lower_links
from topopilot.topology.scalar.ranks import vertex_ranks
from topopilot.topology.scalar.saddle_pairs import Loops

_NO_PIVOT, _NO_ROOM = -1, -2
_LEAST_ROOM = 512
_MARGINS = (4, 1, 0)  # in edges: how far from the long loop a shorter one is looked for
_MEAN_STEP = 256  # lengths are whole numbers, in this part of the mean edge
_VERTEX_BITS = 32


class CycleFinder:
    """Finds closed paths for pairs among the `loops` of `f`.

    `lengths` takes two (m,) arrays of vertices, and gives the distances between them.
    """

    def __init__(self, f: Function, loops: Loops, lengths: Callable[[Array, Array], Array]) -> None:
        self._loops, self._neighbours = loops, neighbours_of(f.complex)
        incidence = incidence_of(f.complex, self._neighbours)
        self._rims, (self._turns, self._ranks) = incidence.rims, vertex_ranks(f)
        self._forests = lower_links(f.complex, self._neighbours, incidence, vertex_levels(f))[1]
        pattern, first, steps = self._neighbours
        self._degree, self._edge_count = int(np.diff(first).max()), incidence.total
        # A lattice's vertices share a few patterns, and one of each stands for them all.
        examples = np.zeros(len(first) - 1, np.int64)
        examples[pattern[::-1]] = np.arange(len(pattern))[::-1]
        used = np.repeat(pattern[examples] == np.arange(len(examples)), np.diff(first))
        hubs = np.repeat(examples, np.diff(first))
        spans = lengths(hubs, hubs + steps * used)
        self._spans = np.ceil(spans * (_MEAN_STEP / (spans.mean() or 1))).astype(np.int64).clip(1)
        self._deaths_by_birth = defaultdict(list)
        for birth, death in zip(loops.births[loops.finite].tolist(), loops.deaths[loops.finite].tolist(), strict=True):
            self._deaths_by_birth[birth].append(death)
        self._reduced: dict[int, tuple[int, Array]] = {}
        """For each pivot, the vertex at which a chain with that pivot is filled in, and the chain."""
        self._done: set[int] = set()
        self._taken: set[int] = set()

    def path(self, row: int) -> tuple[Array, bool]:
        """The int64 vertices round the loop in this row of the pairs, and whether it is filled in at its death.

        It starts and stops at its birth. One that ends by becoming the same as older loops, as the two rims of a
        tube do, isn't filled in.
        """
        birth, death = int(self._loops.births[row]), int(self._loops.deaths[row])
        for each in self._deaths_by_birth[birth]:
            self._finish(self._fill(each))
        roots = self._roots(birth)
        for root in sorted({*roots.values()} - self._taken)[::-1]:
            filler, chain = self._reduced.get(root, (-1, np.empty(0, np.int64)))
            if filler != (death if self._loops.finite[row] else -1):
                continue
            ends = [
                np.array([way for way in roots if test(roots[way], root)], np.int64) for test in (np.equal, np.less)
            ]
            sources, targets = (self._vertices_of(edges)[1] for edges in ends)
            tried = []
            for allowed in self._neighbourhoods(chain):
                tried.append(found := self._shortest(birth, sources, targets, allowed))
                if filler < 0 or self._is_filled(found, death):
                    break
            else:
                self._taken.add(root)
                return tried[1], False
            if len(found):
                self._taken.add(root)
                return found, filler >= 0
        raise AssertionError(f"No loop closes at vertex {birth}.")

    def _roots(self, vertex: int) -> dict[int, int]:
        """For each edge that leads down from the vertex, the edge to the root of its component of the lower link."""
        forests, (pattern, first, _) = self._forests, self._neighbours
        hinges = forests.hinges[forests.first_hinge[forests.forest[vertex]] :]
        code, roots = int(self._ranks[vertex]) * self._degree, {}
        for slot in range(first[pattern[vertex] + 1] - first[pattern[vertex]]):
            root = slot
            while (hinge := int(hinges[root])) >= 0:
                root = int(self._rims[hinge >> 1, ~hinge & 1])
            if hinge != ABOVE:
                roots[code + slot] = code + root
        return roots

    def _vertices_of(self, chain: Array) -> tuple[Array, Array]:
        (pattern, first, steps), (ranks, slots) = self._neighbours, np.divmod(chain, self._degree)
        higher = self._turns[ranks].astype(np.int64)
        return higher, higher + steps[first[pattern[higher]] + slots]

    def _chain_along(self, path: Array) -> Array:
        (pattern, first, steps), is_rising = self._neighbours, np.diff(self._ranks[path]) > 0
        higher, lower = np.where(is_rising, path[1:], path[:-1]), np.where(is_rising, path[:-1], path[1:])
        slots = (first[pattern[higher], None] + np.arange(self._degree)).clip(max=len(steps) - 1)
        ways = (steps[slots] == (lower - higher)[:, None]).argmax(axis=1)
        return np.asarray(self._ranks[higher].astype(np.int64) * self._degree + ways)

    def _neighbourhoods(self, chain: Array) -> Iterator[Array]:
        """Masks of the vertices to search among: all, and then those ever closer to the chain."""
        (pattern, first, steps), size = self._neighbours, len(self._ranks)
        yield np.ones(size, bool)
        for margin in _MARGINS:
            near = distinct(*self._vertices_of(chain))
            for _ in range(margin):
                slots = np.minimum(
                    first[pattern[near], None] + np.arange(self._degree), first[pattern[near] + 1, None] - 1
                )
                near = distinct(near, near[:, None] + steps[slots])
            allowed = np.zeros(size, bool)
            allowed[near] = True
            yield allowed

    def _shortest(self, birth: int, sources: Array, targets: Array, allowed: Array) -> Array:
        """A closed path from the birth to a source, below it to a target, and back. It is empty if there is none."""
        size, rank = len(self._ranks), int(self._ranks[birth])
        # Only the pages that are written take memory.
        distances, before = np.zeros(size, np.int64), np.empty(size, np.int64)
        heap, is_target = np.empty(self._edge_count, np.int64), np.zeros(size, bool)
        is_target[targets] = True
        terrain = self._ranks, *self._neighbours, self._spans
        vertex = _dijkstra(
            birth, rank, sources[allowed[sources]], is_target, allowed, *terrain, distances, before, heap
        )
        path = [birth] * (vertex >= 0)
        while vertex >= 0:
            path.append(vertex)
            vertex = -1 if vertex == birth else int(before[vertex])
        return np.array(path, np.int64)

    def _is_filled(self, path: Array, death: int) -> bool:
        """Whether the closed path bounds a surface in the sublevel set of this vertex."""
        outcome: list[tuple[int, Array]] = []
        self._finish(self._reduce(self._chain_along(path), int(self._ranks[death]), outcome))
        return not outcome

    def _finish(self, task: Iterator[int]) -> None:
        """Run a task, and before it goes on fill each vertex that it yields. That nests too deep for recursion."""
        tasks = [task]
        while tasks:
            if (needed := next(tasks[-1], None)) is None:
                tasks.pop()
            else:
                tasks.append(self._fill(needed))

    def _fill(self, vertex: int) -> Iterator[int]:
        """Reduce the loops of a vertex's lower link, which it fills in, and keep those that were open till then."""
        if vertex in self._done:
            return
        self._done.add(vertex)
        forests, (pattern, first, steps), rank = self._forests, self._neighbours, int(self._ranks[vertex])
        own, start = int(forests.forest[vertex]), first[pattern[vertex]]
        for rim in forests.closers[forests.first_closer[own] : forests.first_closer[own + 1]].tolist():
            one, other, _, across, back = self._rims[rim].tolist()
            ranks = int(self._ranks[vertex + steps[start + one]]), int(self._ranks[vertex + steps[start + other]])
            sides = (rank, one), (rank, other), max(zip(ranks, (across, back), strict=True))
            outcome: list[tuple[int, Array]] = []
            yield from self._reduce(np.array([end * self._degree + slot for end, slot in sides]), rank, outcome)
            self._reduced.update((pivot, (vertex, chain)) for pivot, chain in outcome)

    def _reduce(self, chain: Array, rank: int, outcome: list[tuple[int, Array]]) -> Iterator[int]:
        """Take from a chain what is filled in up to this rank. Add any rest to the `outcome`, with its pivot."""
        forests, size, pivot = self._forests, 0, _NO_PIVOT
        heap, held = np.empty(0, np.int64), np.zeros(self._degree, np.bool_)
        terrain = (
            self._turns,
            self._ranks,
            *self._neighbours,
            self._rims,
            forests.forest,
            forests.first_hinge,
            forests.hinges,
        )
        while True:
            if pivot == _NO_ROOM or len(heap) < size + len(chain):
                heap = np.append(heap, np.empty(len(heap) + len(chain) + _LEAST_ROOM, np.int64))
            size, pivot = _push_down(heap, size, chain, held, *terrain)
            if pivot == _NO_PIVOT:
                return
            chain = chain[:0]
            if pivot != _NO_ROOM:
                deaths = self._deaths_by_birth.get(int(self._turns[pivot // self._degree]), ())
                yield from (death for death in deaths if death not in self._done and self._ranks[death] <= rank)
                if pivot not in self._reduced or self._ranks[self._reduced[pivot][0]] > rank:
                    edges, counts = np.unique(heap[:size], return_counts=True)
                    outcome.append((pivot, edges[counts % 2 == 1]))
                    return
                chain = self._reduced[pivot][1]


@in_place_kernel
def _push(heap: Array, size: int, item: int) -> int:
    """Add to a heap whose greatest item is first, and return its new size."""
    place = size
    while place and heap[(place - 1) >> 1] < item:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    heap[place] = item
    return size + 1


@in_place_kernel
def _pop(heap: Array, size: int) -> int:
    """Drop a heap's first item, and return its new size."""
    size -= 1
    place, child = 0, 1
    while child < size:
        child += child + 1 < size and heap[child + 1] > heap[child]
        if heap[child] <= heap[size]:
            break
        heap[place], place, child = heap[child], child, 2 * child + 1
    heap[place] = heap[size]
    return size


@in_place_kernel
def _push_down(
    heap: Array,
    size: int,
    chain: Array,
    held: Array,
    turns: Array,
    ranks: Array,
    pattern: Array,
    first: Array,
    steps: Array,
    rims: Array,
    forest: Array,
    first_hinge: Array,
    hinges: Array,
) -> tuple[int, int]:
    """Add a chain to the one in the heap, and move its last edges across triangles. Returns its size and its pivot.

    At each vertex, edges are moved to the roots of the lower link, and `held` there to see whether they cancel.
    """
    degree = len(held)
    for edge in chain:
        size = _push(heap, size, edge)
    while size:
        rank = heap[0] // degree
        vertex, code = turns[rank], rank * degree
        start, own = first[pattern[vertex]], first_hinge[forest[vertex]]
        count = first[pattern[vertex] + 1] - start
        if size + count * count > len(heap):
            return size, _NO_ROOM
        while size and heap[0] >= code:
            held[heap[0] - code] ^= True
            size = _pop(heap, size)
        for way in range(count):
            slot = way
            while held[slot] and hinges[own + slot] >= 0:
                rim, side = hinges[own + slot] >> 1, hinges[own + slot] & 1
                parent = rims[rim, 1 - side]
                near, far = (
                    np.int64(ranks[vertex + steps[start + slot]]),
                    np.int64(ranks[vertex + steps[start + parent]]),
                )
                size = _push(
                    heap,
                    size,
                    near * degree + rims[rim, 3 + side] if near > far else far * degree + rims[rim, 4 - side],
                )
                held[slot], held[parent], slot = False, not held[parent], parent
        for slot in range(count):
            if held[slot]:
                size, held[slot] = _push(heap, size, code + slot), False
        if size and heap[0] >= code:
            return size, heap[0]
    return size, _NO_PIVOT


@in_place_kernel
def _dijkstra(
    birth: int,
    rank: int,
    sources: Array,
    is_target: Array,
    allowed: Array,
    ranks: Array,
    pattern: Array,
    first: Array,
    steps: Array,
    spans: Array,
    distances: Array,
    before: Array,
    heap: Array,
) -> int:
    """Search the allowed vertices below a rank for the target nearest to the sources, and return it, or -1.

    `distances` starts as zeros, which stand for never reached. `before` gets each vertex's predecessor.
    """
    size = 0
    for source in sources:
        distances[source], before[source] = 1, birth
        size = _push(heap, size, ~(1 << _VERTEX_BITS | source))
    while size:
        distance, vertex = ~heap[0] >> _VERTEX_BITS, ~heap[0] & (1 << _VERTEX_BITS) - 1
        size = _pop(heap, size)
        if is_target[vertex]:
            return int(vertex)
        if distance > distances[vertex]:
            continue
        for slot in range(first[pattern[vertex]], first[pattern[vertex] + 1]):
            other, onward = vertex + steps[slot], distance + spans[slot]
            if 0 <= ranks[other] < rank and allowed[other] and not 0 < distances[other] <= onward:
                distances[other], before[other] = onward, vertex
                size = _push(heap, size, ~(onward << _VERTEX_BITS | other))
    return -1

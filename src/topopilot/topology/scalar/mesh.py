"""Reads the neighbours and links of a triangulation, by joining the vertices of each link through its cells."""

from functools import lru_cache

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.kernels.threads import in_slabs
from topopilot.topology.complexes import Triangulation
from topopilot.topology.scalar.adjacency import MINIMA, LinkCounts, Neighbours, SplitLinks, find, precedes
from topopilot.topology.scalar.function import MISSING
from topopilot.topology.stars import adjacency_of, boundary_of, stars_of

_ABSENT, _LOWER, _UPPER = 0, 1, 2
_MOST_TIES = 14  # as many as a grid can have; any further ones are broken like the last of these


@lru_cache(maxsize=2)
def neighbours_of(mesh: Triangulation) -> Neighbours:
    """The neighbours of a mesh's vertices. Each vertex has a pattern of its own."""
    first, others = adjacency_of(mesh)
    return Neighbours(np.arange(mesh.size), first, others - np.repeat(np.arange(mesh.size), np.diff(first)))


def links_of(mesh: Triangulation, keys: Array) -> LinkCounts:
    """Find the vertices that aren't regular under the (n,) `keys`, and count the components of their links."""
    stars, (first, others) = stars_of(mesh), adjacency_of(mesh)
    counts, leaders = np.zeros((mesh.size, 3), np.int32), np.empty(len(others), np.int8)
    slopes = np.empty(mesh.size, np.int64)

    def scan(start: int, stop: int) -> None:
        _scan(start, stop, keys, *stars, first, others, *_scratch(mesh), counts, leaders, slopes)

    in_slabs(scan, mesh.size, grain=4096)
    vertex = np.flatnonzero((counts[:, _LOWER] * counts[:, _UPPER] != 1) & (keys != MISSING))

    def forks(side: int, rows: Array) -> SplitLinks:
        half, forking = _LOWER if side == MINIMA else _UPPER, np.zeros(mesh.size, np.bool_)
        forking[vertex[rows]] = True
        gates = others[np.repeat(forking, np.diff(first)) & (leaders == half)]
        first_gate = np.concatenate([[0], np.cumsum(counts[forking, half], dtype=np.int64)])
        return SplitLinks(vertex[rows], first_gate, gates)

    return LinkCounts(vertex, counts[vertex, _LOWER], counts[vertex, _UPPER], forks, slopes)


def boundary_and_ties(mesh: Triangulation, levels: Array, vertices: Array) -> tuple[Array, Array]:
    """Whether each vertex is at the edge, and whether it can be regular by breaking ties of `levels` at will."""
    lacking, avoidable = np.isin(vertices, boundary_of(mesh)), np.zeros(len(vertices), np.bool_)
    _inspect(vertices, levels, *stars_of(mesh), *adjacency_of(mesh), *_scratch(mesh), lacking, avoidable)
    return lacking, avoidable


def _scratch(mesh: Triangulation) -> tuple[Array, Array]:
    """For the vertices of one link at a time: the half that each is in, and its parent in a union-find forest."""
    return np.empty(mesh.size, np.int8), np.empty(mesh.size, np.int64)


@in_place_kernel
def _join_halves(vertex: int, link: Array, star: Array, cells: Array, halves: Array, parents: Array) -> None:
    """Unite in `parents` the vertices of a link that share a cell, and lie in the same half, lower or upper."""
    halves[vertex] = _ABSENT
    for other in link:
        parents[other] = other
    for cell in star:
        for corner in range(1, cells.shape[1]):
            one = cells[cell, corner]
            for earlier in range(corner):
                other = cells[cell, earlier]
                if halves[one] == halves[other] != _ABSENT:
                    parents[find(parents, one)] = find(parents, other)


@in_place_kernel
def _scan(
    start: int,
    stop: int,
    keys: Array,
    cells: Array,
    first_cell: Array,
    around: Array,
    first: Array,
    others: Array,
    halves: Array,
    parents: Array,
    counts: Array,
    leaders: Array,
    slopes: Array,
) -> None:
    """Counts the components of each half of each link. One neighbour in each gets that half in `leaders`."""
    for vertex in range(start, stop):
        if keys[vertex] == MISSING:
            continue
        link = others[first[vertex] : first[vertex + 1]]
        lowest, highest, down, up = vertex, vertex, 2**32 - 1, -1
        for slot, other in enumerate(link):
            half = _LOWER if precedes(keys[other], other, keys[vertex], vertex) else _UPPER
            halves[other] = _ABSENT if keys[other] == MISSING else half
            if keys[other] != MISSING and precedes(keys[other], other, keys[lowest], lowest):
                lowest, down = other, slot
            if precedes(keys[highest], highest, keys[other], other):
                highest, up = other, slot
        slopes[vertex] = down | up << 32
        _join_halves(vertex, link, around[first_cell[vertex] : first_cell[vertex + 1]], cells, halves, parents)
        for slot, other in enumerate(link):
            led = halves[other] if parents[other] == other else _ABSENT
            leaders[first[vertex] + slot] = led
            counts[vertex, led] += 1


@in_place_kernel
def _inspect(
    vertices: Array,
    levels: Array,
    cells: Array,
    first_cell: Array,
    around: Array,
    first: Array,
    others: Array,
    halves: Array,
    parents: Array,
    lacking: Array,
    avoidable: Array,
) -> None:
    """The loop of `boundary_and_ties`. It tries each subset of a vertex's tied neighbours as the lower ones."""
    for i, vertex in enumerate(vertices):
        link, ties = others[first[vertex] : first[vertex + 1]], 0
        for other in link:
            lacking[i] |= levels[other] == MISSING
            ties += levels[other] == levels[vertex]
        for lowered in range(1 << min(ties, _MOST_TIES) if ties else 0):
            tie = lower = upper = 0
            for other in link:
                is_lower = levels[other] < levels[vertex]
                if levels[other] == levels[vertex]:
                    is_lower, tie = lowered >> tie & 1 == 1, min(tie + 1, _MOST_TIES - 1)
                halves[other] = _ABSENT if levels[other] == MISSING else _LOWER if is_lower else _UPPER
            _join_halves(vertex, link, around[first_cell[vertex] : first_cell[vertex + 1]], cells, halves, parents)
            for other in link:
                lower += parents[other] == other and halves[other] == _LOWER
                upper += parents[other] == other and halves[other] == _UPPER
            if lower * upper == 1:
                avoidable[i] = True
                break

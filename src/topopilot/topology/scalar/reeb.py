"""The Reeb graph, on any complex, and the arc that each vertex lies on.

A rising sweep labels each edge that the level crosses with its contour. Contours can meet or part only at a critical
vertex. Those that meet are united. To see whether they part, a search spreads over the level set from each edge that
leaves the vertex, and ends as soon as all the searches but one have met or run out. So it never covers the largest
contour, as in the method of Even and Shiloach (1981) for graphs that lose edges.
"""

from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.topology.scalar.adjacency import MAXIMA, MINIMA, Neighbours, distinct, find
from topopilot.topology.scalar.critical import kinds_of
from topopilot.topology.scalar.extremum_regions import branch_owners
from topopilot.topology.scalar.function import Function, vertex_levels
from topopilot.topology.scalar.incidence import Incidence, incidence_of
from topopilot.topology.scalar.links import links_of, neighbours_of
from topopilot.topology.scalar.ranks import vertex_ranks
from topopilot.topology.scalar.trees import TreeArcs
from topopilot.topology.stars import incidence as rows_holding

_REGULAR, _CRITICAL, _FORKING = 0, 1, 2
_PARENT, _WAITING, _ARC = range(3)
_Stars = tuple[Array, Array, Array, int, Array, Array, Array]
"""The `Neighbours`, the stride and the edges of the `Incidence`, and the `_wings`."""


class SegmentedGraph(NamedTuple):
    """A Reeb graph, with the (n,) int32 arc of each vertex. That is -1 for a missing or an isolated vertex.

    A node is on the arc that leaves it upward if there is just one, and else on an arc that ends there.
    """

    graph: TreeArcs
    arcs: Array


def reeb_graph(f: Function, splits: Array | None = None) -> SegmentedGraph:
    """Compute the Reeb graph. Its nodes are the vertices where contours appear, join, split or vanish.

    Two arcs may have the same ends. Where the domain has no loops, it is the contour tree. If the vertices where
    contours split are known, passing them as `splits` spares the searches that find nothing.
    """
    neighbours, (turns, ranks) = neighbours_of(f.complex), vertex_ranks(f)
    incidence, links = incidence_of(f.complex, neighbours), links_of(f.complex, neighbours, vertex_levels(f))
    sorts = np.zeros(len(ranks), np.int8)
    sorts[links.vertex] = _CRITICAL
    sorts[links.vertices_where(links.upper > 1) if splits is None else splits] = _FORKING
    ends = np.empty((int(links.upper.sum(dtype=np.int64)), 2), np.int64)
    contours, arcs = np.empty(incidence.total, np.int32), np.full(len(ranks), -1, np.int32)
    degree = int(np.diff(neighbours.first).max(initial=0))
    searches, met = np.empty((3, degree), np.int64), np.empty(degree, np.int64)
    queue = np.empty((incidence.total, 2), ranks.dtype)  # Only the pages that are written take memory.
    stars = *neighbours, incidence.stride, incidence.edges, *_wings(neighbours, incidence)
    count = _sweep(turns, ranks, sorts, stars, contours, queue, searches, met, np.arange(len(ends)), ends, arcs)
    isolated = links.vertices_where((links.lower == 0) & (links.upper == 0))
    nodes = distinct(ends[:count], isolated)
    kinds = kinds_of(links, f.complex.dimension)[np.searchsorted(links.vertex, nodes)]
    return SegmentedGraph(TreeArcs(np.searchsorted(nodes, ends[:count]), nodes, kinds), arcs)


def merge_tree_arcs(f: Function, ends: Array, side: int) -> Array:
    """The row of a merge tree's arc that each vertex lies on, as (n,) int32 with -1 for none.

    `ends` is (a, 2), with each arc's lower and upper vertex. A node is on the arc that leads from it to the root.
    """
    owners, (turns, ranks) = branch_owners(f, side), vertex_ranks(f)
    starts = ends[:, 0 if side == MINIMA else 1]
    # Each branch is a chain of arcs, so a vertex is on the last one of its branch that starts before it.
    places = owners.astype(np.int64) * len(turns) + (len(turns) - 1 - ranks if side == MAXIMA else ranks)
    by_place = np.argsort(places[starts])
    arcs: Array = np.append(by_place, -1).astype(np.int32)[
        np.searchsorted(places[starts][by_place], places, "right") - 1
    ]
    arcs[(owners < 0) | (np.append(owners[starts], -1)[arcs] != owners)] = -1
    return arcs


def _wings(neighbours: Neighbours, incidence: Incidence) -> tuple[Array, Array]:
    """The triangles along the edge in each slot, as the rows `wings[first_wing[slot]:first_wing[slot + 1]]`.

    A row holds the slot of the third corner, and the slot that leads from that corner to the edge's far end. Both are
    counted from the first slot of their pattern.
    """
    one, other, _, across, back = incidence.rims.T
    starts = np.repeat(neighbours.first[:-1], np.diff(incidence.first_rim))
    slots = rows_holding(len(neighbours.steps), np.concatenate([starts + one, starts + other])[:, None])
    return slots.first, np.column_stack([np.append(other, one), np.append(back, across)])[slots.around]


@in_place_kernel
def _sweep(
    turns: Array,
    ranks: Array,
    sorts: Array,
    stars: _Stars,
    contours: Array,
    queue: Array,
    searches: Array,
    met: Array,
    successors: Array,
    ends: Array,
    arcs: Array,
) -> int:
    """Fill `ends` and `arcs`, and return the number of arcs.

    `contours` holds an arc for each edge that the level crosses. That may have ended since, and then `successors`
    leads on to the present one. `met` lists the arcs that reach a vertex from below.
    """
    (pattern, first, steps, stride, edges, _, _), count = stars, 0
    for vertex in turns:
        rank, start, stop = ranks[vertex], first[pattern[vertex]], first[pattern[vertex] + 1]
        below = above = 0
        for slot in range(start, stop):
            if 0 <= ranks[vertex + steps[slot]] < rank and (sorts[vertex] != _REGULAR or not below):
                met[below], known = find(successors, contours[stride * vertex + edges[slot]]), 0
                while met[known] != met[below]:
                    known += 1
                below += known == below
            above += ranks[vertex + steps[slot]] > rank
        parted = queued = 0
        if sorts[vertex] == _FORKING:
            queued = _search(vertex, ranks, stars, contours, queue, searches)
            for search in range(above):
                if searches[_PARENT, search] == search and searches[_WAITING, search] == 0:
                    parted += 1
                    searches[_ARC, search] = count + parted
        onward = arcs[vertex] = met[0] if below else -1
        if below != 1 or parted or not above:
            for index in range(below):
                ends[met[index], 1], successors[met[index]] = vertex, count if above else met[index]
            if above:
                onward = count
                for arc in range(count, count + 1 + parted):
                    ends[arc, 0] = vertex
                count += 1 + parted
                arcs[vertex] = met[0] if below and parted else onward
        for slot in range(start, stop):
            if ranks[vertex + steps[slot]] > rank and not queued:
                contours[stride * vertex + edges[slot]] = onward
        for index in range(queued):
            edge = stride * queue[index, 0] + edges[queue[index, 1]]
            search = find(searches[_PARENT], ~contours[edge])
            contours[edge] = onward if searches[_WAITING, search] else searches[_ARC, search]
    return count


@in_place_kernel
def _search(
    vertex: int,
    ranks: Array,
    stars: _Stars,
    contours: Array,
    queue: Array,
    searches: Array,
) -> int:
    """Spread over the level set just above a vertex, and return how many edges were reached.

    The `queue` lists those by lower end and slot, and in `contours` each has the complement of its search. A search
    that has no edges waiting has covered a whole contour.
    """
    pattern, first, steps, stride, edges, first_wing, wings = stars
    rank, parents, waiting, tail = ranks[vertex], searches[_PARENT], searches[_WAITING], 0
    for slot in range(first[pattern[vertex]], first[pattern[vertex] + 1]):
        if ranks[vertex + steps[slot]] > rank:
            queue[tail, 0], queue[tail, 1], parents[tail], waiting[tail] = vertex, slot, tail, 1
            contours[stride * vertex + edges[slot]] = ~tail
            tail += 1
    head, running = 0, tail
    while running > 1:
        low, slot = queue[head, 0], queue[head, 1]
        own = find(parents, ~contours[stride * low + edges[slot]])
        for wing in range(first_wing[slot], first_wing[slot + 1]):
            start, way = np.int64(low), first[pattern[low]] + wings[wing, 0]
            third = low + steps[way]
            if third == low or ranks[third] < 0:
                continue
            if ranks[third] <= rank:
                start, way = third, first[pattern[third]] + wings[wing, 1]
            edge = stride * start + edges[way]
            if contours[edge] >= 0:
                queue[tail, 0], queue[tail, 1], contours[edge] = start, way, ~own
                tail += 1
                waiting[own] += 1
            elif contours[edge] != ~own:
                other = find(parents, ~contours[edge])
                if other != own:
                    parents[other] = own
                    waiting[own] += waiting[other]
                    running -= 1
        head += 1
        # The last search stands for all that is left, so it is never marked as finished.
        if running > 1:
            waiting[own] -= 1
            running -= waiting[own] == 0
    return tail

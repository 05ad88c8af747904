"""Merge trees, and the contour tree that two of them make (Carr, Snoeyink and Axen 2003)."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from topopilot.errors import Impossible
from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.kernels.threads import together
from topopilot.topology.scalar.adjacency import MAXIMA, MINIMA, LinkCounts, deepest_first, distinct, find
from topopilot.topology.scalar.critical import kinds_of
from topopilot.topology.scalar.function import Function, index_type, vertex_levels
from topopilot.topology.scalar.links import links_of, neighbours_of
from topopilot.topology.scalar.loops import has_loops
from topopilot.topology.scalar.sweep import Sweep, sweeps_of


@dataclass(frozen=True, eq=False)
class TreeArcs:
    """A tree on a field's vertices, or a forest if the domain has several pieces.

    `nodes` holds the sorted vertex ids of all the nodes, and `node_kinds` the `CriticalType` of each. `ends` is (a, 2)
    int64, and has the indices into `nodes` of each arc's lower and upper end.
    """

    ends: Array
    nodes: Array
    node_kinds: Array

    @property
    def lower(self) -> Array:
        """The vertex id of each arc's lower end."""
        return np.asarray(self.nodes[self.ends[:, 0]])

    @property
    def upper(self) -> Array:
        """The vertex id of each arc's upper end."""
        return np.asarray(self.nodes[self.ends[:, 1]])


def merge_tree(f: Function, leaves: Literal["minima", "maxima"]) -> TreeArcs:
    """Compute the join tree, whose leaves are the minima, or the split tree, whose leaves are the maxima.

    Its nodes are the leaves, the roots, and the vertices where components really merge.
    """
    side = {"minima": MINIMA, "maxima": MAXIMA}[leaves]
    neighbours, levels = neighbours_of(f.complex), vertex_levels(f)
    sweep = Sweep(neighbours, levels, links_of(f.complex, neighbours, levels, side), side)
    nodes = distinct(sweep.extrema, sweep.saddles, sweep.pieces()[1])
    parents = np.full(len(nodes), -1, index_type(len(nodes)))
    _hang(sweep, nodes, deepest_first(nodes, sweep.levels, MINIMA).astype(parents.dtype), parents)
    kinds = _kinds(f, sweep.links, nodes)
    del sweep
    children = np.flatnonzero(parents >= 0)
    ends = (children, parents[children]) if side == MINIMA else (parents[children], children)
    return TreeArcs(np.column_stack(ends), nodes, kinds)


def merge_tree_nodes(f: Function) -> Array:
    """The sorted nodes of both merge trees. They are the contour tree's, and exist where it doesn't."""
    return _nodes_of_both(*sweeps_of(f, MINIMA, MAXIMA))


def contour_tree(f: Function) -> TreeArcs:
    """Compute the contour tree, by moving leaves from the two merge trees until none is left.

    Raises `Impossible` if the domain has a loop, since the contours then form a graph that need not be a tree.
    """
    rising, falling = sweeps_of(f, MINIMA, MAXIMA)
    if has_loops(f.complex, ~np.isnan(f.values), pieces=len(rising.extrema) - len(rising.ended)):
        raise Impossible(
            "This field has no contour tree: its domain is periodic or has a hole or a handle, so its contours can "
            "form loops. The Reeb graph shows those. It exists on any domain, as the merge trees of its minima and of "
            "its maxima do."
        )
    nodes = _nodes_of_both(rising, falling)
    kinds, narrow = _kinds(f, rising.links, nodes), index_type(len(nodes))
    ascending, parents = (
        deepest_first(nodes, rising.levels, MINIMA).astype(narrow),
        np.full((2, len(nodes)), -1, narrow),
    )
    together(
        partial(_hang, rising, nodes, ascending, parents[0]), partial(_hang, falling, nodes, ascending, parents[1])
    )
    del rising, falling, ascending
    arcs = np.empty_like(parents)
    count = _prune(parents, np.zeros_like(parents), np.zeros(len(nodes), np.bool_), arcs)
    return TreeArcs(arcs[:, :count].T.astype(np.int64, order="C"), nodes, kinds)


def _nodes_of_both(rising: Sweep, falling: Sweep) -> Array:
    return distinct(rising.extrema, rising.saddles, falling.extrema, falling.saddles)


def _kinds(f: Function, links: LinkCounts, nodes: Array) -> Array:
    return np.asarray(
        kinds_of(links, f.complex.dimension)[np.searchsorted(links.vertex, nodes.astype(links.vertex.dtype))]
    )


def _hang(sweep: Sweep, nodes: Array, ascending: Array, parents: Array) -> None:
    """Write the merge tree on `nodes`, which include its own, as the index of each one's parent."""
    turns, ages = ascending if sweep.side == MINIMA else ascending[::-1].copy(), sweep.ages_below(nodes)
    components = np.arange(len(sweep.extrema), dtype=ages.dtype)
    # Gathered ahead, since the union-find would wait for each of these scattered reads in turn.
    vertices, ages = nodes.astype(ages.dtype)[turns], ages[turns]
    merges = sweep.saddles, sweep.ended, sweep.absorbing
    _chain(turns, vertices, ages, *merges, components, np.full_like(components, -1), parents)


@in_place_kernel
def _chain(
    turns: Array,
    vertices: Array,
    ages: Array,
    saddles: Array,
    ended: Array,
    absorbing: Array,
    components: Array,
    latest: Array,
    parents: Array,
) -> None:
    """Replay the merges, and hang the latest node of each component on the next one that the sweep meets in it."""
    merge = 0
    for turn, node in enumerate(turns):
        while merge < len(saddles) and saddles[merge] == vertices[turn]:
            parents[latest[ended[merge]]] = node
            components[ended[merge]] = absorbing[merge]
            merge += 1
        component = find(components, ages[turn])
        if latest[component] >= 0:
            parents[latest[component]] = node
        latest[component] = node


@in_place_kernel
def _prune(parents: Array, children: Array, pruned: Array, arcs: Array) -> int:
    """Move leaves from the two merge trees (rows 0 and 1) to `arcs` (lower and upper ends), until none is left."""
    for tree in range(2):
        for node in range(len(pruned)):
            if parents[tree, node] >= 0:
                children[tree, parents[tree, node]] += 1
    count = 0
    for node in range(len(pruned)):
        while not pruned[node] and children[0, node] + children[1, node] == 1:
            tree = children[0, node]
            parent = parents[tree, node]
            while pruned[parent]:
                parent = parents[tree, parent]
            skipped = node
            while skipped != parent:
                onward = parents[tree, skipped]
                parents[tree, skipped] = parent
                skipped = onward
            arcs[tree, count], arcs[1 - tree, count] = node, parent
            count += 1
            pruned[node] = True
            children[tree, parent] -= 1
            node = parent
    return count

"""The arc of a contour tree that each vertex lies on, with no sort of the vertices.

A vertex's paths down to a minimum and up to a maximum make one rising path in the tree, so a search along that finds
its arc. The tree is rooted anywhere, and climbed in logarithmic time by the jump pointers of Myers (1983).
"""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, read_only
from topopilot.kernels.threads import in_slabs
from topopilot.topology.scalar.adjacency import MAXIMA, MINIMA, precedes
from topopilot.topology.scalar.extremum_regions import flow_owners
from topopilot.topology.scalar.function import Function, index_type, vertex_keys

# The columns of a node's row. Its descendants have the `_SIZE` numbers from its `_ENTRY` on.
_KEY, _VERTEX, _PARENT, _JUMP, _ENTRY, _SIZE, _ARC, _DEPTH = range(8)


def contour_tree_arcs(f: Function, nodes: Array, ends: Array) -> Array:
    """The row of the contour tree's arc that each vertex lies on, as (n,) int32 with -1 for none.

    `nodes` holds the vertex ids of the tree's nodes, and `ends` is (a, 2), with the indices into them of each arc's
    lower and upper end. A node is on the arc that leaves it upward if there is just one, and else on one that ends
    there.
    """
    keys, ends = vertex_keys(f), read_only(ends, np.int64)
    tree = np.zeros((len(nodes), 8), np.int64)
    tree[:, _KEY], tree[:, _VERTEX], tree[:, _SIZE] = keys[nodes], nodes, 1
    _root(ends, np.zeros(len(nodes), np.int64), np.empty(len(nodes), np.int64), tree)
    rows, arcs = np.empty(len(keys), index_type(len(nodes))), np.empty(len(keys), np.int32)
    rows[nodes] = np.arange(len(nodes))
    in_slabs(_locate, len(keys), keys, flow_owners(f, MINIMA), flow_owners(f, MAXIMA), rows, tree, arcs)
    (lower, upper), numbers = nodes[ends].T, np.arange(len(ends))
    is_only = np.bincount(ends[:, 0])[ends[:, 0]] == 1
    arcs[lower] = numbers
    arcs[upper] = numbers
    arcs[lower[is_only]] = numbers[is_only]
    return arcs


@in_place_kernel
def _root(ends: Array, degrees: Array, peeled: Array, tree: Array) -> None:
    """Fill in the rest of the `tree`. Leaves are peeled off until each piece has one node left, which is its root."""
    for arc in range(len(ends)):
        for node in (ends[arc, 0], ends[arc, 1]):
            degrees[node] += 1
            tree[node, _ARC] ^= arc  # so that a leaf holds the one arc that it has left
    count = 0
    for start in range(len(tree)):
        node = start
        while degrees[node] == 1:
            arc = tree[node, _ARC]
            parent = ends[arc, 0] + ends[arc, 1] - node
            degrees[node], degrees[parent], peeled[count] = -1, degrees[parent] - 1, node
            tree[node, _PARENT], tree[node, _ENTRY] = parent, tree[parent, _SIZE]
            tree[parent, _SIZE] += tree[node, _SIZE]
            tree[parent, _ARC] ^= arc
            node, count = parent, count + 1
    for node in range(len(tree)):
        if degrees[node] == 0:
            tree[node, _PARENT] = tree[node, _JUMP] = node
    for turn in range(count - 1, -1, -1):
        node = peeled[turn]
        parent = tree[node, _PARENT]
        jump = tree[parent, _JUMP]
        is_even = tree[parent, _DEPTH] + tree[tree[jump, _JUMP], _DEPTH] == 2 * tree[jump, _DEPTH]
        tree[node, _JUMP], tree[node, _DEPTH] = tree[jump, _JUMP] if is_even else parent, tree[parent, _DEPTH] + 1
        tree[node, _ENTRY] += tree[parent, _ENTRY]


@in_place_kernel
def _is_deeper(tree: Array, node: int, key: int, vertex: int, side: int) -> bool:
    return precedes(tree[node, _KEY] ^ side, tree[node, _VERTEX] ^ side, key ^ side, vertex ^ side)


@in_place_kernel
def _is_short(tree: Array, node: int, goal: int, key: int, vertex: int, side: int) -> bool:
    """Whether a climb at this node has reached neither the vertex's level nor an ancestor of the `goal`."""
    is_apart = np.uint64(tree[goal, _ENTRY] - tree[node, _ENTRY]) >= np.uint64(tree[node, _SIZE])
    return bool(is_apart & _is_deeper(tree, node, key, vertex, side))


@in_place_kernel
def _locate(
    start: int, stop: int, keys: Array, minima: Array, maxima: Array, rows: Array, tree: Array, arcs: Array
) -> None:
    """Climb from the minimum below each vertex. If that turns toward the maximum too soon, climb from the maximum."""
    for vertex in range(start, stop):
        arcs[vertex] = -1
        if minima[vertex] == maxima[vertex]:  # missing or isolated
            continue
        key, node, goal = keys[vertex], rows[minima[vertex]], rows[maxima[vertex]]
        for side in (MINIMA, MAXIMA):
            if _is_short(tree, node, goal, key, vertex, side):
                while _is_short(tree, tree[node, _PARENT], goal, key, vertex, side):
                    jump = tree[node, _JUMP]
                    node = jump if _is_short(tree, jump, goal, key, vertex, side) else tree[node, _PARENT]
                if not _is_deeper(tree, tree[node, _PARENT], key, vertex, side):
                    arcs[vertex] = tree[node, _ARC]
                    break
            node, goal = goal, node

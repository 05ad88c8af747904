"""The connected pieces of labelled regions."""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel, read_only
from topopilot.topology.complexes import Complex
from topopilot.topology.scalar.adjacency import find
from topopilot.topology.scalar.function import index_type
from topopilot.topology.scalar.links import neighbours_of


def piece_roots(complex: Complex, labels: Array) -> Array:
    """The first vertex of the piece that each vertex is in, along edges within one label. -1 where the label is."""
    roots = np.empty(len(labels), index_type(len(labels)))
    _join(read_only(labels), *neighbours_of(complex), roots)
    return roots


def piece_counts(complex: Complex, labels: Array) -> Array:
    """How many pieces each label has."""
    roots = piece_roots(complex, labels)
    return np.bincount(labels[roots == np.arange(len(roots), dtype=roots.dtype)])


def around_extrema(complex: Complex, owners: Array, adopt: bool) -> tuple[Array, int]:
    """Each extremum's vertices that are connected with it, with -1 for the rest, and how many pieces those are.

    With `adopt`, a vertex that is cut off from its own extremum goes to the region that it is fewest edges from.
    """
    roots = piece_roots(complex, owners)
    owned = np.flatnonzero(owners >= 0)
    strays = owned[roots[owned] != roots[owners[owned]]]
    if not len(strays):
        return owners, 0
    owners, waiting = owners.copy(), np.zeros(len(owners), np.bool_)
    owners[strays], waiting[strays] = -1, True
    if adopt:
        _adopt(strays, waiting, owners, *neighbours_of(complex), np.empty((len(strays), 2), np.int64))
    return owners, int(piece_counts(complex, waiting.astype(owners.dtype) - 1).sum())


@kernel
def _join(labels: Array, pattern: Array, first: Array, steps: Array, roots: Array) -> None:
    for vertex in range(len(labels)):
        if labels[vertex] < 0:
            roots[vertex] = -1
            continue
        root = vertex
        roots[vertex] = vertex
        for slot in range(first[pattern[vertex]], first[pattern[vertex] + 1]):
            other = vertex + steps[slot]
            if other < vertex and labels[other] == labels[vertex] and roots[other] != root:
                theirs = find(roots, other)
                roots[max(root, theirs)] = min(root, theirs)
                root = min(root, theirs)
        roots[vertex] = root
    for vertex in range(len(labels)):
        if roots[vertex] >= 0:
            roots[vertex] = roots[roots[vertex]]


@kernel
def _adopt(
    strays: Array, waiting: Array, owners: Array, pattern: Array, first: Array, steps: Array, queue: Array
) -> None:
    """Breadth first from the regions. A row of the `queue` holds a vertex and its new owner."""
    head = tail = 0
    for vertex in strays:
        for slot in range(first[pattern[vertex]], first[pattern[vertex] + 1]):
            if waiting[vertex] and owners[vertex + steps[slot]] >= 0:
                queue[tail, 0], queue[tail, 1], waiting[vertex] = vertex, owners[vertex + steps[slot]], False
                tail += 1
    while head < tail:
        vertex = queue[head, 0]
        owners[vertex] = queue[head, 1]
        head += 1
        for slot in range(first[pattern[vertex]], first[pattern[vertex] + 1]):
            other = vertex + steps[slot]
            if waiting[other]:
                queue[tail, 0], queue[tail, 1], waiting[other] = other, owners[vertex], False
                tail += 1

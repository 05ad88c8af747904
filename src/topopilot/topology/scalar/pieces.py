"""The connected pieces of labelled regions."""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel, read_only
from topopilot.topology.complexes import Complex
from topopilot.topology.scalar.adjacency import find
from topopilot.topology.scalar.function import index_type
from topopilot.topology.scalar.links import neighbours_of


def piece_roots(complex: Complex, labels: Array) -> Array:
    """Split labelled regions into their connected pieces, along the edges whose ends share a label.

    `labels` is (n,) integer, and negative outside every region. Returns, as (n,) integers, the lowest vertex id of the
    piece that each vertex is in, and -1 outside.
    """
    roots = np.empty(len(labels), index_type(len(labels)))
    _join(read_only(labels), *neighbours_of(complex), roots)
    return roots


def piece_counts(complex: Complex, labels: Array) -> Array:
    """How many connected pieces each label has, indexed by label. `labels` is as in `piece_roots`."""
    roots = piece_roots(complex, labels)
    return np.bincount(labels[roots == np.arange(len(roots), dtype=roots.dtype)])


def around_extrema(complex: Complex, owners: Array, adopt: bool) -> tuple[Array, int]:
    """Cut each extremum's region down to the piece that holds the extremum.

    `owners` gives each of the n vertices the id of an extremum, or -1. Returns the same with -1 for the vertices that
    were cut off, and the number of pieces that those made up. With `adopt`, a vertex that was cut off goes instead to
    the region that it is fewest edges from.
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
    """One pass of union-find over the edges within each label, with the lowest id of a piece as its root."""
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

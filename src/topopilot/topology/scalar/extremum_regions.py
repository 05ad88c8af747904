"""The extremum that each vertex belongs to: by steepest paths, or by the branches of a merge tree."""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.kernels.threads import in_slabs
from topopilot.topology.scalar.adjacency import precedes
from topopilot.topology.scalar.descent import all_ends
from topopilot.topology.scalar.function import Function, vertex_keys, vertex_levels
from topopilot.topology.scalar.links import neighbours_of
from topopilot.topology.scalar.sweep import sweeps_of


def flow_owners(f: Function, side: int) -> Array:
    """The id of the extremum at the end of each vertex's steepest path, as (n,) integers, with -1 if it is missing."""
    return all_ends(neighbours_of(f.complex), vertex_levels(f), side)


def branch_owners(f: Function, side: int) -> Array:
    """The branch of the merge tree that each vertex lies on, named by the id of its extremum.

    That is the eldest extremum of the component that the vertex is in when a sweep reaches it. Returns (n,) integers,
    with -1 where the vertex is missing.
    """
    (sweep,) = sweeps_of(f, side)
    keys, owners = vertex_keys(f), flow_owners(f, side)
    merge_of = np.full(len(owners), -1, np.int64)
    merge_of[sweep.merges.extrema] = np.arange(len(sweep.merges.extrema))
    in_slabs(_inherit, len(owners), owners, merge_of, sweep.merges.saddles, sweep.merges.elders, keys, side)
    return owners


def numbered_owners(owners: Array, extrema: Array) -> Array:
    """Each vertex's row in `extrema`, which lists all the `owners`, as (n,) int32 with -1 for none."""
    labels = np.empty(len(owners), np.int32)
    labels[extrema] = np.arange(len(extrema))
    in_slabs(_copy_from_owners, len(owners), owners, labels)
    return labels


@in_place_kernel
def _copy_from_owners(start: int, stop: int, owners: Array, labels: Array) -> None:
    for vertex in range(np.uint64(start), np.uint64(stop)):
        labels[vertex] = labels[np.uint64(owners[vertex])] if owners[vertex] >= 0 else -1


@in_place_kernel
def _inherit(
    start: int, stop: int, owners: Array, merge_of: Array, saddles: Array, elders: Array, keys: Array, side: int
) -> None:
    """A vertex at or beyond the saddle where its extremum's branch ends passes to the elder."""
    for vertex in range(start, stop):
        while owners[vertex] >= 0 and merge_of[owners[vertex]] >= 0:
            merge = merge_of[owners[vertex]]
            saddle = saddles[merge]
            if precedes(keys[vertex] ^ side, vertex ^ side, keys[saddle] ^ side, saddle ^ side):
                break
            owners[vertex] = elders[merge]

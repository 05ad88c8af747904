"""The Morse-Smale segmentation: where each vertex flows to, down and up."""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel, read_only
from topopilot.topology.scalar.adjacency import MAXIMA, MINIMA
from topopilot.topology.scalar.descent import all_ends
from topopilot.topology.scalar.function import Function, index_type, vertex_levels
from topopilot.topology.scalar.links import neighbours_of

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


def flow_ends(f: Function) -> tuple[Array, Array]:
    """Follow each vertex down by its lowest neighbours, and up by its highest.

    Returns two (n,) int64 arrays: the ids of the minimum and of the maximum that it reaches, or -1 if it is missing.
    """
    neighbours, levels = neighbours_of(f.complex), vertex_levels(f)
    return all_ends(neighbours, levels, MINIMA).astype(np.int64), all_ends(neighbours, levels, MAXIMA).astype(np.int64)


def regions(to_minimum: Array, to_maximum: Array) -> Array:
    """Label the regions of the Morse-Smale segmentation, from the two arrays that `flow_ends` gives.

    Vertices share a label if they share both ends. Returns (n,) integers, numbered from 0 in the order of each region's
    first vertex, with -1 where missing.
    """
    if to_minimum.ndim != 1 or to_minimum.shape != to_maximum.shape:
        raise ValueError(f"Expected flat arrays of one length, not {to_minimum.shape} and {to_maximum.shape}.")
    low, high = read_only(to_minimum, np.int64), read_only(to_maximum, np.int64)
    runs = 1 + int(np.count_nonzero((low[1:] != low[:-1]) | (high[1:] != high[:-1])))
    bits = (runs + runs // 2).bit_length()
    labels = np.empty(len(low), index_type(len(low)))
    _label(low, high, np.full(1 << bits, -1, labels.dtype), bits, labels)
    return labels


@kernel
def _label(low: Array, high: Array, founders: Array, bits: int, labels: Array) -> None:
    """`founders` is a hash table of the first vertex of each region."""
    count = 0
    for vertex in range(len(low)):
        if low[vertex] < 0:
            labels[vertex] = -1
        elif vertex > 0 and low[vertex] == low[vertex - 1] and high[vertex] == high[vertex - 1]:
            labels[vertex] = labels[vertex - 1]
        else:
            mixed = (np.uint64(low[vertex]) * _GOLDEN_RATIO ^ np.uint64(high[vertex])) * _GOLDEN_RATIO
            slot = np.int64(mixed >> np.uint64(64 - bits))
            founder = founders[slot]
            while founder >= 0 and (low[founder] != low[vertex] or high[founder] != high[vertex]):
                slot = (slot + 1) & (len(founders) - 1)
                founder = founders[slot]
            if founder >= 0:
                labels[vertex] = labels[founder]
            else:
                founders[slot], labels[vertex] = vertex, count
                count += 1

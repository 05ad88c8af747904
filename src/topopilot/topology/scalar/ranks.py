"""The whole order of a field's vertices, for the few algorithms that visit them all in turn."""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.topology.scalar.adjacency import MINIMA, deepest_first
from topopilot.topology.scalar.function import Function, index_type, vertex_levels


def vertex_ranks(f: Function) -> tuple[Array, Array]:
    """The vertices that aren't missing from lowest to highest, and each of the n vertices' place among them, or -1."""
    present = np.flatnonzero(~np.isnan(f.values)).astype(index_type(len(f.values)))
    turns = present[deepest_first(present, vertex_levels(f), MINIMA)]
    ranks = np.full(len(f.values), -1, turns.dtype)
    ranks[turns] = np.arange(len(turns), dtype=turns.dtype)
    return turns, ranks

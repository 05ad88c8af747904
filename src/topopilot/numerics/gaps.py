"""Fills missing points by harmonic interpolation: each becomes a weighted mean of its neighbours."""

import numpy as np
from scipy.sparse import coo_array, diags_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import cg, splu

from topopilot.kernels.arrays import Array
from topopilot.topology.complexes import Complex, Lattice
from topopilot.topology.stars import edges_of

_MOST_SOLVED_DIRECTLY = {2: 2_000_000, 3: 20_000}


def edges_from(complex: Complex, missing: Array) -> Array:
    """The (2, k) edges that start at a missing vertex. On a lattice, only those along its axes."""
    if not isinstance(complex, Lattice):
        edges = edges_of(complex)
        edges = np.hstack([edges, edges[::-1]])
        return edges[:, missing[edges[0]]]
    vertices, parts = np.flatnonzero(missing), []
    for count, stride, wraps in zip(complex.shape, np.cumprod([1, *complex.shape[:2]]), complex.periodic, strict=True):
        own = vertices // stride % count
        for other in (own - 1, own + 1):
            inside = (count > 1) & (wraps | (other % count == other))
            parts.append(np.stack([vertices, vertices + (other % count - own) * stride])[:, inside])
    return np.hstack(parts)


def filled(columns: Array, edges: Array, lengths: Array, dimension: int) -> Array:
    """A copy of the (n, c) `columns`, with the missing rows filled by solving Laplace's equation.

    `edges` is from `edges_from`, and `lengths` has the length of each. A gap that touches no data stays missing. No
    filled value lies beyond those around its gap.
    """
    gaps, starts = np.unique(edges[0], return_inverse=True)
    inner = np.isnan(columns[edges[1], 0])
    weights = np.maximum(lengths / lengths.max(), 1e-4) ** -2
    ends = starts[inner], np.searchsorted(gaps, edges[1, inner])
    couplings = coo_array((weights[inner], ends), shape=(len(gaps),) * 2).tocsr()
    count, gap_of = connected_components(couplings, directed=False)

    shore, shore_gaps = columns[edges[1, ~inner]].astype(np.float64), gap_of[starts[~inner]]
    low, high = np.full((2, count, columns.shape[1]), np.nan)
    np.fmin.at(low, shore_gaps, shore)
    np.fmax.at(high, shore_gaps, shore)
    pulls = np.zeros((len(gaps), columns.shape[1]))
    np.add.at(pulls, starts[~inner], weights[~inner, None] * (shore - low[shore_gaps]))
    totals = np.bincount(starts, weights) * np.where(np.isnan(low[gap_of, 0]), 2, 1)
    system = (diags_array(totals) - couplings).tocsc()
    if len(gaps) <= _MOST_SOLVED_DIRECTLY[dimension]:
        rises = splu(system, permc_spec="MMD_AT_PLUS_A", options={"SymmetricMode": True}).solve(pulls)
    else:
        rises = np.stack([cg(system, pull, rtol=1e-12, M=diags_array(1 / totals))[0] for pull in pulls.T], axis=1)
    result = columns.copy()
    result[gaps] = np.clip(low[gap_of] + rises, low[gap_of], high[gap_of])
    return result

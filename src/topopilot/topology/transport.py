"""A one-to-one matching between two sets of points, by optimal transport.

Points have unit mass. A link costs its length, as a share of the greatest that is allowed, and two points that stay
unlinked cost 1 together. That is transport under a capped distance, with the pairs at the cap left out.
"""

import os
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from topopilot.kernels.arrays import Array
from topopilot.topology.assignment import heaviest_matching

Backend = Literal["emd", "sinkhorn", "partial"]

# Costs are whole multiples of this, so that a tie stays a tie in any length unit.
COST_STEP = 2.0**-24
UNLINKED = 1 + 2 * COST_STEP  # a link of exactly the greatest length is still worth making
POINTS_IN_A_BATCH = 256
SIMPLEX_ITERATIONS = 10**9
SINKHORN_ITERATIONS = 50
SINKHORN_BLUR = 1 / 50


class CandidatePairs(NamedTuple):
    """The k pairs that are within reach of each other: a row in each of the two sets, and a cost from 0 to 1."""

    sources: Array
    targets: Array
    costs: Array

    def among(self, rows: Array) -> "CandidatePairs":
        """These links, with their points numbered anew from zero."""
        sources, targets = (np.unique(ends[rows], return_inverse=True)[1] for ends in (self.sources, self.targets))
        return CandidatePairs(sources, targets, self.costs[rows])

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.sources.max()) + 1, int(self.targets.max()) + 1

    def graph(self) -> Any:
        """Targets are numbered after the sources. No weight is zero, which would mean no edge."""
        ends = (self.sources, self.targets + self.shape[0])
        return coo_array((self.costs + COST_STEP, ends), shape=(sum(self.shape),) * 2).tocsr()


def match(links: CandidatePairs, backend: Backend) -> tuple[Array, Array]:
    """Choose the cheapest links that use no point twice. Returns the linked sources, and their targets.

    Every backend reaches the least total cost, so they differ only in speed, and in how they break ties.
    """
    if not len(links.costs):
        return links.sources, links.targets
    chosen = _SOLVERS[backend](links._replace(costs=np.rint(links.costs / COST_STEP) * COST_STEP))
    return links.sources[chosen], links.targets[chosen]


def _emd(links: CandidatePairs) -> Array:
    """A mask of the links to make, by POT's network simplex method. One dummy on each side takes the unlinked mass."""
    chosen = np.empty(len(links.costs), bool)
    for rows in _batches(links):
        batch = links.among(rows)
        m, n = batch.shape
        sources = np.concatenate([batch.sources, np.arange(m), np.full(n + 1, m)])
        targets = np.concatenate([batch.targets, np.full(m, n), np.arange(n + 1)])
        costs = np.concatenate([batch.costs, np.full(m + n, UNLINKED / 2), [0]])
        supply, demand = np.append(np.ones(m), n), np.append(np.ones(n), m)
        coupling = _pot().emd(supply, demand, coo_array((costs, (sources, targets))), numItermax=SIMPLEX_ITERATIONS)
        chosen[rows] = np.ravel(coupling.tocsr()[batch.sources, batch.targets]) > 0.5
    return chosen


def _batches(links: CandidatePairs) -> list[Array]:
    """Groups that are out of each other's reach are separate problems. Small ones share a call, which costs less."""
    _, groups = connected_components(links.graph(), directed=False)
    batches = (np.cumsum(np.bincount(groups)) // POINTS_IN_A_BATCH)[groups[links.sources]]
    order = np.argsort(batches, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(batches[order])) + 1)


@cache
def _pot() -> Any:
    """POT would import every array library that is installed, at a cost of seconds and gigabytes."""
    for library in ("PYTORCH", "JAX", "CUPY", "TENSORFLOW"):
        os.environ.setdefault(f"POT_BACKEND_DISABLE_{library}", "1")
    import ot

    return ot


def _partial(links: CandidatePairs, prices: Array | None = None) -> Array:
    """A mask of the links to make, by moving only the mass that is cheaper to move than to leave.

    `prices` are a guess at the dual potentials of the targets.
    """
    savings = np.rint((UNLINKED - links.costs) / COST_STEP).astype(np.int64)
    start = np.zeros(links.shape[1]) if prices is None else np.rint(prices / COST_STEP)
    return np.asarray(heaviest_matching(links.sources, links.targets, savings, start)[links.sources] == links.targets)


def _sinkhorn(links: CandidatePairs) -> Array:
    """A mask of the links to make, by entropic scaling (Cuturi 2013), whose potentials then start the exact solver.

    The 1 in each sum is the weight of staying unlinked. Costs are at most 1, so no scaling can overflow.
    """
    gibbs = coo_array((np.exp((UNLINKED - links.costs) / SINKHORN_BLUR), (links.sources, links.targets))).tocsr()
    transposed, scalings = gibbs.T, np.ones(links.shape[1])
    for _ in range(SINKHORN_ITERATIONS):
        scalings = 1 / (1 + transposed @ (1 / (1 + gibbs @ scalings)))
    return _partial(links, -SINKHORN_BLUR * np.log(scalings))


_SOLVERS: dict[Backend, Callable[[CandidatePairs], Array]] = {"emd": _emd, "partial": _partial, "sinkhorn": _sinkhorn}

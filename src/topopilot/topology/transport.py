"""A one-to-one matching between two sets of points, by optimal transport with the POT library.

Points have unit mass. A link costs its length, as a share of the greatest that is allowed, and two points that stay
unlinked cost 1 together. That is transport under a capped distance, with the pairs at the cap left out and one dummy
point on each side to take their mass.
"""

import os
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, dijkstra

from topopilot.kernels.arrays import Array

Backend = Literal["emd", "sinkhorn", "partial"]

# Costs are whole multiples of this, so that a tie stays a tie in any length unit.
COST_STEP = 2.0**-24
UNLINKED = 1 + 2 * COST_STEP  # a link of exactly the greatest length is still worth making
POINTS_IN_A_BATCH = 256
SIMPLEX_ITERATIONS = 10**9
SINKHORN_ITERATIONS = 200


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
    """Choose among the candidates so that no point is linked twice. Returns the linked sources, and their targets.

    "emd" and "partial" solve the transport problem exactly, by the network simplex method. "sinkhorn" solves it with
    entropic regularization (Cuturi 2013), and the heaviest links are then taken.
    """
    if not len(links.costs):
        return links.sources, links.targets
    links = links._replace(costs=np.rint(links.costs / COST_STEP) * COST_STEP)
    couple, most_points = _SOLVERS[backend]
    masses = np.empty(len(links.costs))
    for rows in _batches(links):
        batch = links.among(rows)
        masses[rows] = couple(batch) if sum(batch.shape) <= most_points else _in_windows(batch, couple, most_points)
    chosen = _heaviest_first(links, masses)
    return links.sources[chosen], links.targets[chosen]


def _batches(links: CandidatePairs) -> list[Array]:
    """Groups that are out of each other's reach are separate problems. Small ones share a call, which costs less."""
    _, groups = connected_components(links.graph(), directed=False)
    batches = (np.cumsum(np.bincount(groups)) // POINTS_IN_A_BATCH)[groups[links.sources]]
    order = np.argsort(batches, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(batches[order])) + 1)


def _in_windows(links: CandidatePairs, couple: Callable[[CandidatePairs], Array], size: int) -> Array:
    """For a group too large for a dense solver: each link gets its mass from the window that holds it deepest."""
    masses, depths = np.zeros(len(links.costs)), np.full(len(links.costs), size)
    for ranks in _windows(links, size):
        depth = np.maximum(ranks[links.sources], ranks[links.targets + links.shape[0]])
        rows = np.flatnonzero(depth < size)
        deeper = depth[rows] < depths[rows]
        masses[rows[deeper]], depths[rows[deeper]] = couple(links.among(rows))[deeper], depth[rows[deeper]]
    return masses


def _windows(links: CandidatePairs, size: int) -> Iterator[Array]:
    """Ranks all points by their distance from one source after another, until each was in a window's inner half."""
    graph = links.graph()
    graph = graph + graph.T
    pending = np.ones(links.shape[0], bool)
    while pending.any():
        ranks = np.empty(graph.shape[0], np.int64)
        ranks[np.argsort(dijkstra(graph, indices=pending.argmax()), kind="stable")] = np.arange(len(ranks))
        pending &= ranks[: len(pending)] >= size // 2
        yield ranks


def _heaviest_first(links: CandidatePairs, masses: Array) -> Array:
    """Takes each link whose ends are both still free. For an exact coupling those are the links that carry mass."""
    order = np.lexsort((links.costs, -masses))
    source_free, target_free = (np.ones(count, bool) for count in links.shape)
    chosen = []
    while len(order):
        head, order = np.split(order, [len(source_free)])
        for link, source, target in zip(head, links.sources[head].tolist(), links.targets[head].tolist(), strict=True):
            if source_free[source] and target_free[target]:
                source_free[source] = target_free[target] = False
                chosen.append(link)
        order = order[source_free[links.sources[order]] & target_free[links.targets[order]]]
    return np.array(chosen)


@cache
def _pot() -> Any:
    """POT would import every array library that is installed, at a cost of seconds and gigabytes."""
    for library in ("PYTORCH", "JAX", "CUPY", "TENSORFLOW"):
        os.environ.setdefault(f"POT_BACKEND_DISABLE_{library}", "1")
    import ot

    return ot


def _emd(links: CandidatePairs) -> Array:
    m, n = links.shape
    sources = np.concatenate([links.sources, np.arange(m), np.full(n + 1, m)])
    targets = np.concatenate([links.targets, np.full(m, n), np.arange(n + 1)])
    costs = np.concatenate([links.costs, np.full(m + n, UNLINKED / 2), [0]])
    supply, demand = np.append(np.ones(m), n), np.append(np.ones(n), m)
    coupling = _pot().emd(supply, demand, coo_array((costs, (sources, targets))), numItermax=SIMPLEX_ITERATIONS)
    return np.asarray(np.rint(coupling.tocsr()[links.sources, links.targets])).ravel()


def _partial(links: CandidatePairs) -> Array:
    """The solver moves only the mass that is cheaper to move than to leave, and brings its own dummy points."""
    m, n = links.shape
    costs = np.full((m, n), 2 * UNLINKED)
    costs[links.sources, links.targets] = links.costs
    unit = 0.5 ** max(m, n).bit_length()  # the total must not exceed 1, and a power of two adds up exactly
    dummies = 1 << ((m + n) // 64).bit_length()  # with only one, large groups take six times as long
    coupling = _pot().partial.partial_wasserstein_lagrange(
        np.full(m, unit), np.full(n, unit), costs, reg_m=UNLINKED, nb_dummies=dummies, numItermax=SIMPLEX_ITERATIONS
    )
    return np.asarray(np.rint(coupling[links.sources, links.targets] / unit))


def _sinkhorn(links: CandidatePairs) -> Array:
    """The stabilized solver moves large scalings into log-domain potentials, and needs no exponential in between."""
    m, n = links.shape
    nearest = np.ones(m)
    np.minimum.at(nearest, links.sources, links.costs)
    blur = np.clip(np.median(nearest) / 20, 1 / 500, 1 / 50)
    # Dummies this heavy hardly notice what they trade with points, so groups in a batch don't sway each other.
    reserve = 1000.0 * (m + n)
    costs = np.full((m + 1, n + 1), np.inf)
    costs[links.sources, links.targets] = links.costs
    costs[m], costs[:, n], costs[m, n] = UNLINKED / 2, UNLINKED / 2, -blur * np.log(reserve)
    supply, demand = np.append(np.ones(m), reserve + n), np.append(np.ones(n), reserve + m)
    coupling = _pot().sinkhorn(
        supply,
        demand,
        costs,
        blur,
        method="sinkhorn_stabilized",
        numItermax=SINKHORN_ITERATIONS,
        stopThr=0,
        warn=False,
        tau=1e30,
        print_period=SINKHORN_ITERATIONS,
    )
    # POT leaves the coupling too small by a constant factor if it stabilizes in the last iteration.
    return np.asarray(coupling[links.sources, links.targets] / coupling.sum(axis=1)[links.sources])


# Each solver, and the most points that it is given at once, counting both sides.
_SOLVERS: dict[Backend, tuple[Callable[[CandidatePairs], Array], int]] = {
    "emd": (_emd, np.iinfo(np.int64).max),
    "partial": (_partial, 6000),
    "sinkhorn": (_sinkhorn, 600),
}

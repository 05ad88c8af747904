"""How the components of sublevel (or superlevel) sets merge, found from the saddles alone.

Each component of a saddle's lower link leads down to a minimum, and those minima say which components meet there
(Chiang, Lenz, Lu and Rote 2005).
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.kernels.prefetch import prefetch
from topopilot.kernels.threads import slabs_of, together
from topopilot.topology.scalar.adjacency import LinkCounts, Neighbours, deepest_first, find
from topopilot.topology.scalar.descent import Descent
from topopilot.topology.scalar.function import Function, index_type, vertex_levels
from topopilot.topology.scalar.links import links_of, neighbours_of

_LEAST_SLAB = 1 << 18  # rows of the links
_MOST_SLABS = 16  # each has a union-find forest of all the extrema
_AHEAD = 24  # forks, or gates, whose entries are on their way from memory


class Merges(NamedTuple):
    """The m merges of a sweep, as (m,) arrays of vertex ids.

    At `saddles[i]`, the component of `extrema[i]` merges into that of `elders[i]`. `gates[i]` is a neighbour of the
    saddle in the component that ends, and `elder_gates[i]` one in the other.
    """

    extrema: Array
    saddles: Array
    elders: Array
    gates: Array
    elder_gates: Array


class _Visit(NamedTuple):
    """Each extremum's eldest relative. For each merge: two ages, the saddle's row in the links, and two gates."""

    piece: Array
    ended: Array
    absorbing: Array
    rows: Array
    gates: Array
    elder_gates: Array


class Sweep:
    """The merges of one side, in the order that they happen.

    Extrema are known by their age: their index in `extrema`, where the eldest is first. The deeper is the elder,
    except that those marked in `favoured` are older than all others, and count as merged from the start.
    """

    def __init__(
        self, neighbours: Neighbours, levels: Array, links: LinkCounts, side: int, favoured: Array | None = None
    ) -> None:
        self.levels, self.links, self.side = levels, links, side
        extrema = links.extrema(side)
        is_favoured = np.zeros(len(extrema), np.bool_) if favoured is None else favoured[extrema]
        eldest, others = extrema.compress(is_favoured), extrema.compress(~is_favoured)
        self.extrema = extrema = np.concatenate([eldest, others[deepest_first(others, levels, side)]])
        self._favoured = len(eldest)
        del eldest, others
        self.ages_below = Descent(neighbours, links.slopes, side, extrema).labels_below

        self._piece, self.ended, self.absorbing, rows, *gates = self._visit(self._worth_visiting())
        self._saddles, self._gates = links.vertex[rows], gates

    @property
    def saddles(self) -> Array:
        """The int64 id of each merge's saddle."""
        return self._saddles.astype(np.int64)

    @property
    def merges(self) -> Merges:
        """The merges by their vertex ids, which for the extrema and the saddles are int64."""
        elders = self.extrema.astype(self._saddles.dtype)[self.absorbing]
        return Merges(self.extrema[self.ended], self.saddles, elders, *self._gates)

    def _worth_visiting(self) -> Array:
        """The rows of the links that may be merges.

        In noise most forks join what is joined already. One that merges nothing among the forks of its own slab
        merges nothing among all, and a slab takes far less memory than the whole.
        """
        forking = self.links.components(self.side) > 1

        def sift(start: int, stop: int) -> None:
            merging = self._visit(start + np.flatnonzero(forking[start:stop])).rows
            forking[start:stop] = False
            forking[merging] = True

        if (slabs := min(len(forking) // _LEAST_SLAB, _MOST_SLABS)) > 1:
            together(*(partial(sift, *slab) for slab in slabs_of(len(forking), slabs)))
        return np.flatnonzero(forking).astype(index_type(len(forking)))

    def _visit(self, rows: Array) -> _Visit:
        """Sweep over the forks in these rows of the links, as if there were no others."""
        saddles, first_gate, gates = self.links.forks(self.side, rows)
        turns = deepest_first(saddles, self.levels, self.side).astype(index_type(len(self.levels)))
        ages = self.ages_below(gates)
        piece = np.arange(len(self.extrema), dtype=ages.dtype)
        piece[: self._favoured] = 0
        ended, absorbing, forks, *ways = (np.empty(min(len(piece), len(gates)), ages.dtype) for _ in range(5))
        queues = np.empty(len(turns), np.int32), np.empty_like(ages)
        count = _merge(turns, first_gate, ages, *queues, piece, ended, absorbing, forks, *ways)
        del turns, ages, queues
        forks = forks[:count]
        own, elder = (gates[first_gate[forks] + way[:count]] for way in ways)
        return _Visit(piece, ended[:count], absorbing[:count], rows[forks], own, elder)

    def eldest_in_piece(self, vertices: Array) -> Array:
        """For each of these vertices, the id of the eldest extremum in its piece of the domain."""
        return np.asarray(self.extrema[self._piece[self.ages_below(vertices)]])

    def pieces(self) -> tuple[Array, Array]:
        """The eldest extremum of each connected piece, and the vertex at which the sweep finishes that piece."""
        eldest = np.flatnonzero(self._piece == np.arange(len(self._piece)))
        opposite = self.links.extrema(~self.side)
        opposite = opposite[deepest_first(opposite, self.levels, ~self.side)]
        if len(eldest) <= 1:
            return self.extrema[eldest], opposite[:1]
        _, first_of_piece = np.unique(self._piece[self.ages_below(opposite)], return_index=True)
        return self.extrema[eldest], opposite[first_of_piece]


def sweeps_of(f: Function, *sides: int) -> list[Sweep]:
    """One sweep of the field for each side, sharing one pass over the links."""
    neighbours, levels = neighbours_of(f.complex), vertex_levels(f)
    links = links_of(f.complex, neighbours, levels)
    jobs = [partial(Sweep, neighbours, levels, links, side) for side in sides]
    # A sweep of many forks keeps the cores busy by itself, and two at once would take twice the memory.
    return together(*jobs) if len(links.vertex) < _MOST_SLABS * _LEAST_SLAB else [job() for job in jobs]


@in_place_kernel
def _merge(
    turns: Array,
    first_gate: Array,
    ages: Array,
    counts: Array,
    queue: Array,
    parents: Array,
    ended: Array,
    absorbing: Array,
    forks: Array,
    ways: Array,
    elder_ways: Array,
) -> int:
    """Note for each merge: the age that ends, the one that absorbs it, the fork, and its gate to each."""
    # Queued ahead, since the union-find would wait for each of these scattered reads in turn.
    tail = 0
    for turn, fork in enumerate(turns):
        if turn + _AHEAD < len(turns):
            prefetch(first_gate, turns[turn + _AHEAD])
            prefetch(ages, first_gate[turns[turn + _AHEAD // 2]])
        counts[turn] = first_gate[fork + 1] - first_gate[fork]
        for gate in range(first_gate[fork], first_gate[fork + 1]):
            queue[tail] = ages[gate]
            tail += 1
    head = count = 0
    for turn, fork in enumerate(turns):
        elder, elder_way = len(parents), 0
        if head + _AHEAD < tail:
            prefetch(parents, queue[head + _AHEAD - 1])
            prefetch(parents, queue[head + _AHEAD])
        for way in range(counts[turn]):
            root = queue[head + way] = find(parents, queue[head + way])
            elder, elder_way = root if root < elder else elder, way if root < elder else elder_way
        for way in range(counts[turn]):
            younger = queue[head + way]
            if parents[younger] != elder:
                parents[younger] = elder
                ended[count], absorbing[count], forks[count] = younger, elder, fork
                ways[count], elder_ways[count] = way, elder_way
                count += 1
        head += counts[turn]
    for age in range(len(parents)):
        parents[age] = parents[parents[age]]
    return count

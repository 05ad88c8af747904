"""How the components of sublevel (or superlevel) sets merge, found from the saddles alone.

Each component of a saddle's lower link leads down to a minimum, and those minima say which components meet there
(Chiang, Lenz, Lu and Rote 2005).
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from topopilot.topology.compiled import kernel, together
from topopilot.topology.complexes import Array
from topopilot.topology.scalar.adjacency import Links, Neighbours, deepest_first, find
from topopilot.topology.scalar.descent import Descent
from topopilot.topology.scalar.function import Function, vertex_keys
from topopilot.topology.scalar.links import links_of, neighbours_of


class Merges(NamedTuple):
    """At a saddle, an extremum's component ends in its elder's. The gate is in the former, next to the saddle."""

    extrema: Array
    saddles: Array
    elders: Array
    gates: Array


class Sweep:
    """The merges of one side, in the order that they happen.

    Extrema are known by their age: their index in `extrema`, where the eldest is first. The deeper is the elder,
    except that those marked in `favoured` are older than all others.
    """

    def __init__(
        self, neighbours: Neighbours, keys: Array, links: Links, side: int, favoured: Array | None = None
    ) -> None:
        self.keys, self.links, self.side = keys, links, side
        extrema = links.extrema(side)
        extrema = extrema[deepest_first(extrema, keys, side)]
        if favoured is not None:
            extrema = np.concatenate([extrema[favoured[extrema]], extrema[~favoured[extrema]]])
        self.extrema = extrema
        self.ages_below = Descent(neighbours, keys, side, extrema).labels_below

        saddles, first_gate, gates = links.forks(side)
        self._piece = np.arange(len(extrema))
        rows = np.empty((4, len(extrema)), np.int64)
        turns = deepest_first(saddles, keys, side)
        count = _merge(turns, saddles, first_gate, gates, self.ages_below(gates), self._piece, rows)
        self.ended, merge_saddles, self.absorbing, merge_gates = rows[:, :count]
        self.merges = Merges(extrema[self.ended], merge_saddles, extrema[self.absorbing], merge_gates)

    def pieces(self) -> tuple[Array, Array]:
        """The eldest extremum of each connected piece, and the vertex at which the sweep finishes that piece."""
        eldest = np.flatnonzero(self._piece == np.arange(len(self._piece)))
        opposite = self.links.extrema(~self.side)
        opposite = opposite[deepest_first(opposite, self.keys, ~self.side)]
        if len(eldest) <= 1:
            return self.extrema[eldest], opposite[:1]
        _, first_of_piece = np.unique(self._piece[self.ages_below(opposite)], return_index=True)
        return self.extrema[eldest], opposite[first_of_piece]


def sweeps_of(f: Function, *sides: int) -> list[Sweep]:
    neighbours, keys = neighbours_of(f.complex), vertex_keys(f)
    links = links_of(f.complex, neighbours, keys)
    return together(*(partial(Sweep, neighbours, keys, links, side) for side in sides))


@kernel
def _merge(
    turns: Array, saddles: Array, first_gate: Array, gates: Array, ages: Array, parents: Array, rows: Array
) -> int:
    """Fill a column of `rows` for each merge, and leave each extremum's parent the eldest of its piece."""
    count = 0
    for turn in turns:
        elder = len(parents)
        for gate in range(first_gate[turn], first_gate[turn + 1]):
            elder = min(elder, find(parents, ages[gate]))
        for gate in range(first_gate[turn], first_gate[turn + 1]):
            younger = find(parents, ages[gate])
            if younger != elder:
                parents[younger] = elder
                rows[0, count], rows[1, count] = younger, saddles[turn]
                rows[2, count], rows[3, count] = elder, gates[gate]
                count += 1
    for age in range(len(parents)):
        parents[age] = parents[parents[age]]
    return count

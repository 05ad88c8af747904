"""Removes the extrema of low persistence, by cutting peaks and filling basins to their saddles.

The floods are those of Tierny and Pascucci (2012), confined to the vertices that move, as by Lukasczyk et al. (2020).
"""

from dataclasses import dataclass

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.kernels.threads import in_slabs
from topopilot.topology.scalar.adjacency import MAXIMA, MINIMA, LinkCounts, Neighbours, distinct, precedes
from topopilot.topology.scalar.flooding import Basins, flood
from topopilot.topology.scalar.function import MISSING, Function, has_gaps, vertex_keys
from topopilot.topology.scalar.links import links_of, neighbours_of
from topopilot.topology.scalar.pairs import Pairs
from topopilot.topology.scalar.splicing import splice
from topopilot.topology.scalar.st_numbering import orient
from topopilot.topology.scalar.sweep import Merges, Sweep

_PIT, _PEAK = 1, 2
_TINY = 64  # vertices, too few for their order to make many saddles
_FEW = 16  # Where over one vertex in so many has changed, it is quicker to look at them all.


@dataclass(frozen=True, eq=False)
class Simplified:
    """A simplified field. Use it as `Function(complex, values, order)`.

    `values` is (n,), of the input's type. Alone they aren't enough: they have flat regions, where breaking ties by id
    would bring false extrema back. `order` is (n,) int64 and agrees with the values. It has gaps and repeats, and is 0
    where they are missing.

    `stuck` lists the ids of the extrema that should have gone, and couldn't. There is one in each dead end that has no
    surviving extremum, since every function has one there. A dead end is a part of the domain that a single vertex cuts
    off.
    """

    values: Array
    order: Array
    stuck: Array


def simplify(f: Function, pairs: Pairs, threshold: float) -> Simplified:
    """Remove the extrema whose persistence is below `threshold`, which is in the units of the values.

    `pairs` must be the `extremum_pairs` of `f`. The other extrema keep their places and values, and so do the lowest
    and the highest vertex of each piece of the domain. No value moves by more than `threshold`.
    """
    if not threshold >= 0:
        raise ValueError(f"Expected a threshold of at least 0, not {threshold}.")
    kept = _survivors(pairs, threshold, f.complex.size)
    neighbours, keys = neighbours_of(f.complex), vertex_keys(f)
    flattened: list[Basins] = []

    def flatten(merges: Merges, side: int, for_good: bool) -> tuple[Array, ...]:
        """Returns the vertices whose links this changes."""
        outermost = ~kept[merges.extrema] & kept[merges.elders]
        if not outermost.any():
            return ()
        basins = flood(neighbours, keys, side, merges, outermost)
        if for_good:
            orient(neighbours, keys, basins)
        # In a neck the saddle can be a survivor of the other side, and the basin must not pass it.
        splice(keys, basins, above=kept[basins.saddles] ^ (side == MINIMA))
        if side == MINIMA and not for_good:
            _mend_tiny(neighbours, keys, basins)
        flattened.append(basins)
        return basins.saddles, basins.members

    def survey(side: int) -> tuple[LinkCounts, Array]:
        """The links that a sweep of the side needs, and the extrema of both sides that have yet to go."""
        links = links_of(f.complex, neighbours, keys, side)
        extrema = links.vertex.compress((links.lower == 0) | (links.upper == 0))
        return links, extrema[~kept[extrema]].astype(np.int64)

    peaks = pairs.maxima, pairs.maximum_saddles, pairs.maximum_elders, pairs.maximum_gates, pairs.maximum_elder_gates
    flatten(Merges(*peaks), MAXIMA, for_good=False)
    links: LinkCounts | None
    links, unwanted = survey(MINIMA)
    # A flood can leave extrema of the other side in what it flattens. Orienting leaves them only in dead ends.
    for side, for_good in ((MINIMA, False), (MAXIMA, True), (MINIMA, True)):
        if not (_extremal(neighbours, keys, unwanted) & (_PIT if side == MINIMA else _PEAK)).any():
            links = None
            continue
        merges = Sweep(neighbours, keys, links or survey(side)[0], side, favoured=kept).merges
        links = None
        changed = flatten(merges, side, for_good)
        if sum(map(len, changed)) > len(keys) // _FEW:
            links, unwanted = survey(~side)
        else:
            suspects = np.concatenate([unwanted, *changed])
            unwanted = distinct(suspects[(_extremal(neighbours, keys, suspects) > 0) & ~kept[suspects]])
    del links

    # The values come last, so that they and the sweeps never take memory at once.
    values = np.empty(len(keys), f.values.dtype)
    in_slabs(lambda start, stop: np.copyto(values[start:stop], f.values[start:stop]), len(values), grain=1 << 20)
    for basins in flattened:
        levels = np.repeat(values[basins.saddles], np.diff(basins.first))
        in_slabs(_put, len(levels), values, basins.members, levels, grain=1 << 18)
    if has_gaps(values):
        keys[np.isnan(values)] = 0
    return Simplified(values, keys, unwanted)


def _put(start: int, stop: int, values: Array, vertices: Array, levels: Array) -> None:
    values[vertices[start:stop]] = levels[start:stop]


def _mend_tiny(neighbours: Neighbours, keys: Array, basins: Basins) -> None:
    """Orient the tiny basins in which the flood left an extremum. That often spares a round over the whole field."""
    sizes = np.diff(basins.first)
    slots = basins.slots(np.flatnonzero(sizes <= _TINY))
    strays = slots[_extremal(neighbours, keys, basins.members[slots]) > 0]
    rows = distinct(np.searchsorted(basins.first, strays, "right") - 1)
    members = basins.members[basins.slots(rows)]
    places = keys[members]
    orient(neighbours, keys, Basins(basins.saddles[rows], np.cumsum(np.append(0, sizes[rows])), members))
    keys[members] = places


def _extremal(neighbours: Neighbours, keys: Array, vertices: Array) -> Array:
    """For each of these vertices, the bit `_PIT` if it is a minimum, and `_PEAK` if it is a maximum."""
    kinds = np.empty(len(vertices), np.uint8)
    in_slabs(_compare_with_neighbours, len(kinds), vertices.astype(np.int64, copy=False), keys, *neighbours, kinds)
    return kinds


def _survivors(pairs: Pairs, threshold: float, size: int) -> Array:
    kept = np.zeros(size, np.bool_)
    with np.errstate(over="ignore"):
        kept[pairs.minima[pairs.minimum_persistence >= threshold]] = True
        kept[pairs.maxima[pairs.maximum_persistence >= threshold]] = True
    kept[pairs.piece_minima] = kept[pairs.piece_maxima] = True
    return kept


@in_place_kernel
def _compare_with_neighbours(
    start: int, stop: int, vertices: Array, keys: Array, pattern: Array, first: Array, steps: Array, kinds: Array
) -> None:
    for i in range(start, stop):
        vertex, kind = vertices[i], _PIT | _PEAK
        for slot in range(first[pattern[vertex]], first[pattern[vertex] + 1]):
            other = vertex + steps[np.uint64(slot)]
            key = keys[np.uint64(other)]
            if key != MISSING and other != vertex:
                kind &= _PEAK if precedes(key, other, keys[vertex], vertex) else _PIT
            if not kind:
                break
        kinds[i] = kind

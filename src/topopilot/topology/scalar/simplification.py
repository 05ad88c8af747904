"""Removes the extrema of low persistence, by cutting peaks and filling basins to their saddles.

The floods are those of Tierny and Pascucci (2012), confined to the vertices that move, as by Lukasczyk et al. (2020).
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.kernels.copying import copied, gathered, scatter
from topopilot.kernels.threads import in_slabs
from topopilot.topology.scalar.adjacency import MAXIMA, MINIMA, Neighbours, distinct, precedes
from topopilot.topology.scalar.flooding import Basins, Breach, flood
from topopilot.topology.scalar.function import Function, gap_in, has_gaps, narrow_keys
from topopilot.topology.scalar.links import links_of, neighbours_of
from topopilot.topology.scalar.pairs import Pairs
from topopilot.topology.scalar.splicing import splice
from topopilot.topology.scalar.st_numbering import orient
from topopilot.topology.scalar.sweep import Merges, Sweep

_PIT, _PEAK = 1, 2
_TINY = 64  # vertices, too few for their order to make many saddles
_FEW = 16  # Where over one vertex in so many has changed, it is quicker to look at them all.
_WORTH_A_TRY = 1 << 17  # minima. A new sweep of fewer is quick, and a small field then compiles all the kernels.


@dataclass(frozen=True, eq=False)
class Simplified:
    """A simplified field. Use it as `Function(complex, values, order)`.

    `values` is (n,), of the input's type. Alone they aren't enough: they have flat regions, where breaking ties by id
    would bring false extrema back. `order` is (n,) int32 or int64, and agrees with the values. It has gaps and
    repeats, and is 0 where they are missing.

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
    flattening = _Flattening(f, kept)
    peaks = flattening.flood(pairs.merges(MAXIMA), MAXIMA)
    flattening.flatten(peaks, MAXIMA)
    flattening.flatten(flattening.basins_after(peaks, pairs), MINIMA, mend=True)
    # A flood can leave extrema of the other side in what it flattens. Orienting leaves them only in dead ends.
    unwanted = flattening.strays(flattening.done)
    for side, kind in ((MAXIMA, _PEAK), (MINIMA, _PIT)):
        if (_extremal(flattening.neighbours, flattening.keys, unwanted) & kind).any():
            basins = flattening.sweep(side)
            orient(flattening.neighbours, flattening.keys, basins)
            flattening.flatten(basins, side)
            unwanted = flattening.strays(flattening.done[-1:], unwanted)

    # The values come last, so that they and the sweeps never take memory at once.
    keys, values = flattening.keys, copied(f.values)
    for basins in flattening.done:
        scatter(values, basins.members, np.repeat(values[basins.saddles], np.diff(basins.first)))
    if has_gaps(values):
        keys[np.isnan(values)] = 0
    return Simplified(values, keys, unwanted)


class _Flattening:
    """The order of a field's vertices as its `keys`, while all extrema but the `kept` ones are removed from it."""

    def __init__(self, f: Function, kept: Array) -> None:
        self.complex, self.kept = f.complex, kept
        self.neighbours, self.keys = neighbours_of(f.complex), narrow_keys(f)
        self.done: list[Basins] = []

    def flood(self, merges: Merges, side: int, barred: Array | None = None) -> Basins:
        """The largest basins that hold no kept extremum. Raises `Breach` if one holds a `barred` vertex."""
        outermost = ~gathered(self.kept, merges.extrema) & gathered(self.kept, merges.elders)
        return flood(self.neighbours, self.keys, side, merges, outermost, barred)

    def sweep(self, side: int, among: Array | None = None) -> Basins:
        """The same from a new sweep, which may pass over the forks that aren't `among` those marked."""
        links = links_of(self.complex, self.neighbours, self.keys, side, among)
        merges = Sweep(self.neighbours, self.keys, links, side, favoured=self.kept).merges
        del links
        return self.flood(merges, side)

    def basins_after(self, peaks: Basins, pairs: Pairs) -> Basins:
        """The basins to fill once the `peaks` are cut. They are those of the `pairs` if the cuts have reached none.

        Cutting only adds to each sublevel set. So outside the peaks, a fork that ended no unwanted minimum ends none.
        """
        saddles = pairs.minimum_saddles.compress(~gathered(self.kept, pairs.minima))
        marked = np.zeros(len(self.keys), np.bool_)
        scatter(marked, peaks.members, True)
        if len(pairs.minima) >= _WORTH_A_TRY and not marked.take(saddles).any() and not len(self.strays(self.done)):
            with suppress(Breach):
                return self.flood(pairs.merges(MINIMA), MINIMA, barred=marked)
        for vertices in (saddles, peaks.saddles, pairs.minima, pairs.piece_minima):
            scatter(marked, vertices, True)
        return self.sweep(MINIMA, among=marked)

    def flatten(self, basins: Basins, side: int, mend: bool = False) -> None:
        """Move each basin beside its saddle. With `mend`, tiny ones that this leaves an extremum in are oriented."""
        # In a neck the saddle can be a survivor of the other side, and the basin must not pass it.
        in_neck = self.kept.take(basins.saddles)
        self.keys = splice(self.keys, basins, above=in_neck ^ (side == MINIMA))
        self.done.append(basins._replace(is_thick=basins.is_thick | in_neck))
        if mend:
            _mend_tiny(self.neighbours, self.keys, basins)

    def strays(self, flattened: list[Basins], *suspects: Array) -> Array:
        """The sorted ids of the unwanted extrema among some `suspects`, and in or at the thick ones of some basins."""
        rows = [np.flatnonzero(basins.is_thick) for basins in flattened]
        count = sum((each.first[own + 1] - each.first[own]).sum() for each, own in zip(flattened, rows, strict=True))
        if count > len(self.keys) // _FEW:
            links = links_of(self.complex, self.neighbours, self.keys, MAXIMA)
            extrema = links.vertices_where((links.lower == 0) | (links.upper == 0))
        else:
            thick = list(map(Basins.select, flattened, rows))
            listed = np.concatenate([*suspects, *(part for each in thick for part in (each.saddles, each.members))])
            extrema = listed.compress(_extremal(self.neighbours, self.keys, listed))
        return distinct(extrema[~self.kept[extrema]])


def _mend_tiny(neighbours: Neighbours, keys: Array, basins: Basins) -> None:
    """Orient the tiny basins in which the flood left an extremum. That often spares a round over the whole field."""
    tiny = basins.select(np.flatnonzero(basins.is_thick & (np.diff(basins.first) <= _TINY)))
    strays = np.flatnonzero(_extremal(neighbours, keys, tiny.members))
    faulty = tiny.select(distinct(np.searchsorted(tiny.first, strays, "right") - 1))
    places = keys[faulty.members]
    orient(neighbours, keys, faulty)
    keys[faulty.members] = places


def _extremal(neighbours: Neighbours, keys: Array, vertices: Array) -> Array:
    """For each of these vertices, the bit `_PIT` if it is a minimum, and `_PEAK` if it is a maximum."""
    kinds = np.empty(len(vertices), np.uint8)
    terrain = keys, gap_in(keys), *neighbours
    in_slabs(_compare_with_neighbours, len(kinds), vertices.astype(np.int64, copy=False), *terrain, kinds)
    return kinds


def _survivors(pairs: Pairs, threshold: float, size: int) -> Array:
    kept = np.zeros(size, np.bool_)
    with np.errstate(over="ignore"):
        scatter(kept, pairs.minima[pairs.minimum_persistence >= threshold], True)
        scatter(kept, pairs.maxima[pairs.maximum_persistence >= threshold], True)
    kept[pairs.piece_minima] = kept[pairs.piece_maxima] = True
    return kept


@in_place_kernel
def _compare_with_neighbours(
    start: int,
    stop: int,
    vertices: Array,
    keys: Array,
    gap: int,
    pattern: Array,
    first: Array,
    steps: Array,
    kinds: Array,
) -> None:
    for i in range(start, stop):
        vertex, kind = vertices[i], _PIT | _PEAK
        for slot in range(first[pattern[vertex]], first[pattern[vertex] + 1]):
            other = vertex + steps[np.uint64(slot)]
            key = keys[np.uint64(other)]
            if key != gap and other != vertex:
                kind &= _PEAK if precedes(key, other, keys[vertex], vertex) else _PIT
            if not kind:
                break
        kinds[i] = kind

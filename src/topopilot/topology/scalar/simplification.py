"""Removes the extrema of low persistence, by cutting peaks and filling basins to their saddles.

The floods are those of Tierny and Pascucci (2012), confined to the vertices that move, as by Lukasczyk et al. (2020).
"""

from dataclasses import dataclass

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.threads import in_slabs
from topopilot.topology.scalar.adjacency import MAXIMA, MINIMA
from topopilot.topology.scalar.flooding import Basins, flood
from topopilot.topology.scalar.function import Function, has_gaps, vertex_keys
from topopilot.topology.scalar.links import links_of, neighbours_of
from topopilot.topology.scalar.pairs import Pairs
from topopilot.topology.scalar.splicing import splice
from topopilot.topology.scalar.st_numbering import orient
from topopilot.topology.scalar.sweep import Merges, Sweep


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

    def flatten(merges: Merges, side: int, for_good: bool) -> None:
        outermost = ~kept[merges.extrema] & kept[merges.elders]
        if not outermost.any():
            return
        basins = flood(neighbours, keys, side, merges, outermost)
        # Few thresholds need orienting. A call with no basins compiles it, so that a later one doesn't stall.
        orient(neighbours, keys, basins if for_good else Basins(*(part[:0] for part in basins)))
        # In a neck the saddle can be a survivor of the other side, and the basin must not pass it.
        splice(keys, basins, above=kept[basins.saddles] ^ (side == MINIMA))
        flattened.append(basins)

    peaks = Merges(
        pairs.maxima, pairs.maximum_saddles, pairs.maximum_elders, pairs.maximum_gates, pairs.maximum_elder_gates
    )
    flatten(peaks, MAXIMA, for_good=False)
    links = links_of(f.complex, neighbours, keys)
    # A flood can leave extrema of the other side in what it flattens. Orienting leaves them only in dead ends.
    for side, for_good in ((MINIMA, False), (MAXIMA, True), (MINIMA, True)):
        if not kept[links.extrema(side)].all():
            merges = Sweep(neighbours, keys, links, side, favoured=kept).merges
            del links
            flatten(merges, side, for_good)
            links = links_of(f.complex, neighbours, keys)
    extrema = links.vertices_where((links.lower == 0) | (links.upper == 0))
    del links

    # The values come last, so that they and the sweeps never take memory at once.
    values = np.empty(len(keys), f.values.dtype)
    in_slabs(lambda start, stop: np.copyto(values[start:stop], f.values[start:stop]), len(values), grain=1 << 20)
    for basins in flattened:
        values[basins.members] = np.repeat(values[basins.saddles], np.diff(basins.first))
    if has_gaps(values):
        keys[np.isnan(values)] = 0
    return Simplified(values, keys, extrema[~kept[extrema]])


def _survivors(pairs: Pairs, threshold: float, size: int) -> Array:
    kept = np.zeros(size, np.bool_)
    with np.errstate(over="ignore"):
        kept[pairs.minima[pairs.minimum_persistence >= threshold]] = True
        kept[pairs.maxima[pairs.maximum_persistence >= threshold]] = True
    kept[pairs.piece_minima] = kept[pairs.piece_maxima] = True
    return kept

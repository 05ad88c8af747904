"""Persistence pairs of extrema and saddles, by the elder rule."""

from dataclasses import dataclass

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.copying import gathered
from topopilot.topology.scalar.adjacency import MAXIMA, MINIMA
from topopilot.topology.scalar.function import Function
from topopilot.topology.scalar.sweep import Merges, sweeps_of


@dataclass(frozen=True, eq=False)
class Pairs:
    """The persistence pairs of a field's extrema, as flat arrays of int64 vertex ids and float64 values.

    `minima[i]` is paired with `minimum_saddles[i]`, where its component of the sublevel set merges into an older one.
    The maxima are paired in the same way, on superlevel sets. Pairs of zero persistence are included.

    Each connected piece of the domain has one minimum and one maximum that stay unpaired: `piece_minima[i]` and
    `piece_maxima[i]`.

    Both families are in the order of their sweep. The last six arrays spare `simplify` and `contour_depths` a sweep.
    They give the extremum that each merges into, and a neighbour of its saddle on either side. They may be int32.
    """

    minima: Array
    minimum_saddles: Array
    maxima: Array
    maximum_saddles: Array
    piece_minima: Array
    piece_maxima: Array
    minimum_values: Array
    minimum_saddle_values: Array
    maximum_values: Array
    maximum_saddle_values: Array
    piece_minimum_values: Array
    piece_maximum_values: Array
    maximum_elders: Array
    maximum_gates: Array
    maximum_elder_gates: Array
    minimum_elders: Array
    minimum_gates: Array
    minimum_elder_gates: Array

    def merges(self, side: int) -> Merges:
        """The pairs of the `MINIMA` or of the `MAXIMA`, as their sweep found them."""
        if side == MINIMA:
            gates = self.minimum_gates, self.minimum_elder_gates
            return Merges(self.minima, self.minimum_saddles, self.minimum_elders, *gates)
        gates = self.maximum_gates, self.maximum_elder_gates
        return Merges(self.maxima, self.maximum_saddles, self.maximum_elders, *gates)

    @property
    def minimum_persistence(self) -> Array:
        """For each paired minimum, how far its saddle lies above it."""
        return np.asarray(self.minimum_saddle_values - self.minimum_values)

    @property
    def maximum_persistence(self) -> Array:
        """For each paired maximum, how far its saddle lies below it."""
        return np.asarray(self.maximum_values - self.maximum_saddle_values)

    @property
    def extent(self) -> float:
        """The range of the field's values."""
        return float(self.piece_maximum_values.max() - self.piece_minimum_values.min())


def extremum_pairs(f: Function) -> Pairs:
    """Pair each minimum and each maximum with the saddle at which it merges into an older one.

    These are the persistence pairs in dimension 0 (Edelsbrunner, Letscher and Zomorodian 2002) of the field and of its
    negative. Only the critical vertices are sorted: see `sweep`.
    """
    falling, rising = sweeps_of(f, MAXIMA, MINIMA)
    piece_minima, piece_maxima = rising.pieces()
    pits = rising.merges
    del rising
    peaks = falling.merges
    del falling

    def values_at(vertices: Array) -> Array:
        return gathered(f.values, vertices).astype(np.float64)

    return Pairs(
        minima=pits.extrema,
        minimum_saddles=pits.saddles,
        maxima=peaks.extrema,
        maximum_saddles=peaks.saddles,
        piece_minima=piece_minima,
        piece_maxima=piece_maxima,
        minimum_values=values_at(pits.extrema),
        minimum_saddle_values=values_at(pits.saddles),
        maximum_values=values_at(peaks.extrema),
        maximum_saddle_values=values_at(peaks.saddles),
        piece_minimum_values=values_at(piece_minima),
        piece_maximum_values=values_at(piece_maxima),
        maximum_elders=peaks.elders,
        maximum_gates=peaks.gates,
        maximum_elder_gates=peaks.elder_gates,
        minimum_elders=pits.elders,
        minimum_gates=pits.gates,
        minimum_elder_gates=pits.elder_gates,
    )

"""The persistence pairs of extrema: an intermediate result that several operations share through the cache."""

from dataclasses import dataclass

import numpy as np

from topopilot.data.base import Data, Table
from topopilot.kernels.arrays import Array
from topopilot.topology import scalar


@dataclass(frozen=True, eq=False)
class ExtremumPairs(Data):
    """The arrays of a `topology.scalar.Pairs`, in a form that the cache can store. `dimension` is the domain's."""

    noun = "persistence pairs"

    arrays: Table
    dimension: int
    title: str

    @property
    def pairs(self) -> "scalar.Pairs":
        return scalar.Pairs(**self.arrays)

    def persistence_at(self, vertices: Array) -> Array:
        """The persistence of the longest pair that each of these sorted vertices is in, or NaN."""
        pairs = self.pairs
        families = (
            (pairs.minima, pairs.minimum_saddles, pairs.minimum_persistence),
            (pairs.maxima, pairs.maximum_saddles, pairs.maximum_persistence),
            (pairs.piece_minima, pairs.piece_maxima, pairs.piece_maximum_values - pairs.piece_minimum_values),
        )
        found = np.full(len(vertices), np.nan)
        for *ends, persistence in families if len(vertices) else ():
            for end in ends:
                rows = np.searchsorted(vertices, end).clip(max=len(vertices) - 1)
                met = vertices[rows] == end
                np.fmax.at(found, rows[met], persistence[met])
        return found

# mypy: disable-error-code="union-attr, arg-type"
"""The persistence pairs of extrema: an intermediate result that several operations share through the cache."""

from dataclasses import dataclass

import numpy as np

from topopilot.data.base import Data, Table
from topopilot.data.fields import ScalarField
from topopilot.topology import scalar
from topopilot.topology.complexes import Array
from topopilot.workflow.node import Operation
from topopilot.workflow.types import Takes

SCALAR = (Takes((ScalarField,)),)


def function(field: ScalarField) -> "scalar.Function":
    return scalar.Function(field.grid.lattice, field.values, field.order)


@dataclass(frozen=True, eq=False)
class ExtremumPairs(Data):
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
            (pairs.minima, pairs.minimum_saddles, pairs.minimum_saddle_values - pairs.minimum_values),
            (pairs.maxima, pairs.maximum_saddles, pairs.maximum_values - pairs.maximum_saddle_values),
            (pairs.piece_minima, pairs.piece_maxima, pairs.piece_maximum_values - pairs.piece_minimum_values),
        )
        found = np.full(len(vertices), np.nan)
        for *ends, persistence in families if len(vertices) else ():
            for end in ends:
                rows = np.searchsorted(vertices, end).clip(max=len(vertices) - 1)
                met = vertices[rows] == end
                np.fmax.at(found, rows[met], persistence[met])
        return found


class PairExtrema(Operation):
    """Pairs each minimum and maximum with the saddle at which it merges into an older one."""

    takes = SCALAR
    gives = ExtremumPairs
    label = "persistence pairs"

    def run(self, field: ScalarField) -> ExtremumPairs:
        return ExtremumPairs(dict(vars(scalar.extremum_pairs(function(field)))), field.grid.dimension, field.title)

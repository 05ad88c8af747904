"""The persistence pairs of saddles with saddles: an intermediate result that is computed only on request."""

from dataclasses import dataclass

import numpy as np

from topopilot.data.base import Data
from topopilot.data.fields import ScalarField
from topopilot.operations.pairs import SCALAR, function
from topopilot.topology.complexes import Array
from topopilot.topology.scalar.saddle_pairs import saddle_pairs
from topopilot.workflow.node import Operation


@dataclass(frozen=True, eq=False)
class SaddlePairs(Data):
    noun = "saddle-saddle pairs"

    born_at: Array
    dies_at: Array
    birth: Array
    death: Array
    finite: Array

    def persistence_at(self, vertices: Array, size: int) -> Array:
        """The persistence of the longest pair that each is in, or NaN. The domain has `size` vertices."""
        found, persistence = np.full(size, np.nan), self.death - self.birth
        np.fmax.at(found, self.born_at, persistence)
        np.fmax.at(found, self.dies_at[self.finite], persistence[self.finite])
        return np.asarray(found[vertices])


class PairSaddles(Operation):
    """Pairs each saddle that closes a loop in the sublevel set with the one at which that loop is filled in."""

    takes = SCALAR
    gives = SaddlePairs
    label = "saddle-saddle pairs"

    def run(self, field: ScalarField) -> SaddlePairs:
        born_at, dies_at, finite = saddle_pairs(function(field))
        birth, death = (field.values[ends].astype(np.float64) for ends in (born_at, dies_at))
        return SaddlePairs(born_at, dies_at, birth, death, finite)

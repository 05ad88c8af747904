"""The loops and the voids of sublevel sets: intermediate results that are computed only on request."""

from dataclasses import dataclass

import numpy as np

from topopilot.data.base import Data
from topopilot.data.fields import ScalarField
from topopilot.kernels.arrays import Array
from topopilot.kernels.copying import gathered
from topopilot.operations.scalar.pairs import SCALAR, function
from topopilot.topology.scalar.saddle_pairs import Loops, saddle_pairs
from topopilot.topology.scalar.voids import void_pairs
from topopilot.workflow.node import Operation


@dataclass(frozen=True, eq=False)
class SaddlePairs(Data):
    """The m pairs of one dimension, as (m,) arrays: the vertices and the values at which each is born and dies.

    The values have the field's type.
    """

    noun = "loops or voids"

    born_at: Array
    dies_at: Array
    birth: Array
    death: Array
    finite: Array
    title: str

    def persistence_at(self, vertices: Array, size: int) -> Array:
        """The persistence of the longest pair that each is in, or NaN. The domain has `size` vertices."""
        found, persistence = np.full(size, np.nan), np.subtract(self.death, self.birth, dtype=np.float64)
        np.fmax.at(found, self.born_at, persistence)
        np.fmax.at(found, self.dies_at[self.finite], persistence[self.finite])
        return np.asarray(found[vertices])


class PairSaddles(Operation):
    """Pairs each saddle that closes a loop in the sublevel set with the one at which that loop is filled in."""

    takes = SCALAR
    gives = SaddlePairs
    label = "loops of the sublevel sets"

    def run(self, field: ScalarField) -> SaddlePairs:
        return _with_values(field, saddle_pairs(function(field)))


class PairVoids(Operation):
    """Pairs each saddle that closes a shell in a 3D sublevel set with the maximum at which it is filled in."""

    takes = SCALAR
    gives = SaddlePairs
    label = "voids of the sublevel sets"

    def run(self, field: ScalarField) -> SaddlePairs:
        return _with_values(field, void_pairs(function(field)))


def _with_values(field: ScalarField, cycles: Loops) -> SaddlePairs:
    birth, death = (gathered(field.values, ends) for ends in (cycles.births, cycles.deaths))
    return SaddlePairs(cycles.births, cycles.deaths, birth, death, cycles.finite, field.title)

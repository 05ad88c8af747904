"""Pairs the extrema of a scalar field with saddles, for the operations that share these pairs through the cache."""

import numpy as np

from topopilot.data.base import Data
from topopilot.data.fields import ScalarField
from topopilot.data.mesh import Mesh
from topopilot.data.pairs import ExtremumPairs
from topopilot.kernels.arrays import Array
from topopilot.operations.calculus import globe_of
from topopilot.operations.scalar.blockwise_pairs import stitched_pairs
from topopilot.topology import scalar
from topopilot.topology.complexes import Triangulation
from topopilot.topology.sphere import POLAR_ROUNDING, with_poles
from topopilot.workflow.node import Operation, Results
from topopilot.workflow.types import Takes

SCALAR = (Takes((ScalarField,)),)
SCALAR_OR_BLOCKS = (Takes((ScalarField,), blocks=("read", "simplified")),)


def function(field: ScalarField) -> "scalar.Function":
    """The field as the kernels take it.

    A mesh's unused points are left out, and so are all but the first of the samples that make up a pole.
    """
    grid, values = field.grid, field.values
    complex, outside = grid.complex, grid.unused if isinstance(grid, Mesh) else np.empty(0, int)
    if poles := _poles(field):
        complex, outside = poles[0], np.flatnonzero(poles[1] != np.arange(grid.size))
    if len(outside):
        values = values.copy()
        values[outside] = np.nan
    return scalar.Function(complex, values, field.order)


def over_poles(field: ScalarField, rows: Array) -> Array:
    """A result for each vertex of the field's `function`, with that of a pole copied to all its samples."""
    poles = _poles(field)
    return np.asarray(rows[poles[1]]) if poles else rows


def _poles(field: ScalarField) -> tuple[Triangulation, Array] | None:
    """A row at a pole is one vertex if it has one value. Otherwise, as with a wind's component, it is a boundary."""
    globe = globe_of(field.grid)
    if globe is None or not globe.pole_rows:
        return None
    low, high = field.range
    levels, rounding = (field.values, POLAR_ROUNDING * (high - low)) if field.order is None else (field.order, 0)
    by_row = globe.in_rows(levels)
    rows = tuple(row for row in globe.pole_rows if by_row[row].max().item() - by_row[row].min().item() <= rounding)
    return with_poles(globe.lattice, rows) if rows else None


class PairExtrema(Operation):
    """Pairs each minimum and maximum with the saddle at which it merges into an older one."""

    takes = SCALAR_OR_BLOCKS
    gives = ExtremumPairs
    label = "persistence pairs"
    working_bytes = 12

    def evaluate(self, results: Results, step: int) -> Data:
        (field,) = self.inputs
        if field.type.blocks == "simplified":
            outlasting: Data = results.at(field, step)
            return outlasting
        return stitched_pairs(field, results, step) if field.type.blocks else super().evaluate(results, step)

    def run(self, field: ScalarField) -> ExtremumPairs:
        return ExtremumPairs(dict(vars(scalar.extremum_pairs(function(field)))), field.grid.dimension, field.title)

"""The signed distance to the surface of a shape."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeGuard

import numpy as np

from topopilot.data.fields import ScalarField
from topopilot.data.grid import Grid
from topopilot.data.measures import distance_unit, distances
from topopilot.data.mesh import Domain
from topopilot.data.metric import axis_scales, in_one_unit, map_scale, true_places
from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array
from topopilot.numerics.distance_transform import nearest_places, signed_distances
from topopilot.operations.calculus import require_metric
from topopilot.operations.regions.components import PhaseParameters
from topopilot.operations.regions.measuring import shape_of, span_of
from topopilot.operations.scalar.pairs import SCALAR
from topopilot.workflow.node import Operation, Values
from topopilot.workflow.parameters import phrases
from topopilot.workflow.types import DataType


class ComputeDistanceTransform(Operation):
    """Gives each sample its exact distance to the nearest sample of the other phase, negative inside the shape. That
    turns a binary scan into a field whose minima are the centres of its pores, with their radii, and whose
    persistence diagram has lengths on its axes.
    """

    class Parameters(PhaseParameters):
        pass

    params: Parameters
    takes = SCALAR
    gives = ScalarField
    label = "distance transform"
    stored = False
    is_new_quantity = True
    words = phrases("""
        signed distance, signed distance transform, signed distance field, signed distance function, distance map,
        distance field, euclidean distance transform, signed euclidean distance transform, edt, sedt, sdf
    """)

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        require_metric(types[0].grid, "A distance transform")

    @classmethod
    def output_type(cls, types: Sequence[DataType], values: Values) -> DataType:
        return replace(super().output_type(types, values), units=distance_unit(types[0].grid))

    @property
    def caption(self) -> str:
        return f"distance to {self.params.wording}"

    def run(self, field: ScalarField) -> ScalarField:
        grid, (inside, missing) = field.grid, shape_of(field, *self.params.side)
        outside = ~inside if missing is None else ~(inside | missing)
        unit = distance_unit(grid)
        made = ScalarField(grid, field.values, "signed distance", unit, atoms=field.atoms)
        if not (inside.any() and outside.any()):
            fault = f"{'every' if inside.any() else 'no'} point is {self.params.wording}{span_of(field)}"
            if self.type.steps is None:
                raise BadParameter(self.params.wording.split()[0], f"There is no surface to measure from, as {fault}.")
            return replace(made, values=np.full(grid.size, np.nan, np.float32), remarks=(f"all missing, as {fault}",))
        values = _on_boxes(grid, inside, outside) if _has_boxes(grid) else _anywhere(grid, inside, outside)
        made = replace(made, values=values)
        depth, reach = (f"{abs(end):.6g}{unit and f' {unit}'}" for end in made.range)
        way = ["along great circles"] * bool(map_scale(grid))
        return replace(
            made,
            remarks=(
                f"negative where {field.name} is {self.params.wording}",
                f"the deepest point inside is {depth} from the other phase, and the farthest outside {reach}",
                *way,
            ),
        )


def _has_boxes(grid: Domain) -> TypeGuard[Grid]:
    """Whether the cells have straight, perpendicular sides in true lengths."""
    if not isinstance(grid, Grid) or grid.points is not None or map_scale(grid):
        return False
    sides = in_one_unit(grid).basis[list(grid.lattice.axes)]
    sides /= np.linalg.norm(sides, axis=1, keepdims=True)
    return bool(np.allclose(sides @ sides.T, np.eye(len(sides)), rtol=0, atol=1e-6))


def _on_boxes(grid: Grid, inside: Array, outside: Array) -> Array:
    lengths = np.linalg.norm(in_one_unit(grid).basis, axis=1)
    ticks = [np.abs(along - along[0]) * length for along, length in zip(grid.ticks, lengths, strict=True)]
    periods = np.abs(grid.spacing) * lengths * grid.shape * grid.periodic
    axes = grid.lattice.axes[::-1]

    def from_edge_of(shape: Array) -> Array:
        block = shape.reshape([grid.shape[axis] for axis in axes])
        return signed_distances(block, [ticks[axis] for axis in axes], [periods[axis] for axis in axes]).ravel()

    if np.count_nonzero(inside) + np.count_nonzero(outside) == grid.size:
        return from_edge_of(inside)
    # A missing sample is of neither phase, so it counts with the one that is being measured.
    return np.where(inside, from_edge_of(~outside), np.where(outside, from_edge_of(inside), np.float32(np.nan)))


def _anywhere(grid: Domain, inside: Array, outside: Array) -> Array:
    positions, values = grid.all_positions(), np.full(grid.size, np.nan)
    places, is_curved = true_places(grid, positions), bool(map_scale(grid))
    periods = None if grid.periods is None or is_curved else grid.periods * axis_scales(grid)
    for own, other, sign in (inside, outside, -1), (outside, inside, 1):
        lengths, nearest = nearest_places(places[own], places[other], periods)
        values[own] = sign * (distances(grid, positions[own], positions[other][nearest]) if is_curved else lengths)
    return values


OPERATIONS = (ComputeDistanceTransform,)

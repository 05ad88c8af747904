"""Fields made from other fields."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from topopilot.data.base import Data
from topopilot.data.fields import AsymmetricTensorField, Field, ScalarField, TensorField, VectorField
from topopilot.data.mesh import Domain
from topopilot.data.metric import derivative_unit, length_unit, map_scale
from topopilot.data.units import product
from topopilot.errors import Impossible
from topopilot.kernels.arrays import Array
from topopilot.operations.calculus import (
    from_gradient,
    laplacian_on,
    lost_remarks,
    per_length_remarks,
    require_frame,
    require_metric,
)
from topopilot.workflow.node import Operation, Values
from topopilot.workflow.parameters import phrases
from topopilot.workflow.types import DataType, Takes


class ComputeMagnitude(Operation):
    """Turns a vector field into its length, such as a flow's speed, or a tensor field into its Frobenius norm."""

    takes = (Takes((VectorField, TensorField)),)
    gives = ScalarField
    label = "magnitude"
    stored = False
    words = phrases("mag, speed, norm, frobenius norm, vector length, modulus, wind speed, flow speed")
    near_words = phrases("""
        length of the vectors, length of the vector, length of that vector, strength, how fast, how strong,
        how big, how large, steepness, the length of
    """)

    def run(self, field: Field) -> ScalarField:
        return ScalarField(field.grid, field.magnitudes(), f"magnitude of {field.name}", field.units, atoms=field.atoms)


class ComputeGradient(Operation):
    """Differentiates a field along its own axes. A scalar field gives a vector field that points uphill. A vector
    field gives an asymmetric tensor field, with the derivative of component i along axis j at (i, j). Derivatives are
    by true lengths, in the unit of x. On longitude and latitude they are per metre east and north on the sphere.
    """

    takes = (Takes((ScalarField, VectorField)),)
    gives = Field
    label = "gradient"
    working_bytes = 28
    stored = False
    words = phrases("""
        gradient, grad, jacobian, gradient tensor, gradient field, gradient vector field, gradient tensor field,
        gradient vector
    """)

    @classmethod
    def output_data(cls, data: Sequence[type[Data]]) -> type[Data]:
        return VectorField if issubclass(data[0], ScalarField) else AsymmetricTensorField

    @classmethod
    def output_type(cls, types: Sequence[DataType], values: Values) -> DataType:
        return replace(super().output_type(types, values), units=derivative_unit(types[0].grid, types[0].units)[0])

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        if issubclass(types[0].data, ScalarField):
            require_metric(types[0].grid, "A gradient")
        else:
            require_frame(types[0].grid, "A vector field's gradient")

    def run(self, field: ScalarField | VectorField) -> Field:
        values = field.values if isinstance(field, ScalarField) else field.in_plane()
        units, scale = derivative_unit(field.grid, field.units)
        slopes = _in_own_precision(field.grid, values, scale)
        sort = VectorField if isinstance(field, ScalarField) else AsymmetricTensorField
        made = sort(field.grid, slopes, f"gradient of {field.name}", units, atoms=field.atoms)
        remarks = per_length_remarks(field.grid, units)
        return replace(made, remarks=(*made.description(), *remarks)) if remarks else made


def _in_own_precision(grid: Domain, values: Array, scale: float) -> Array:
    """The scaled gradient. That of single precision has no more digits, so it stays single if its range allows."""

    def rounded(slopes: Array, dtype: DTypeLike) -> Array:
        with np.errstate(over="raise", under="raise") if dtype == np.float32 else nullcontext():
            return (slopes if scale == 1 else slopes * scale).astype(dtype, copy=False)

    try:
        return from_gradient(grid, values, partial(rounded, dtype=values.dtype))
    except FloatingPointError:
        return from_gradient(grid, values, partial(rounded, dtype=np.float64))


class ComputeLaplacian(Operation):
    """Sums a field's second derivatives: it is negative where the field stands above its surroundings, and positive
    where it lies below them. A vector field's is that of each component. On a map or a curved surface it is taken
    along that surface.
    """

    takes = (Takes((ScalarField, VectorField)),)
    gives = Field
    label = "Laplacian"
    is_new_quantity = True
    working_bytes = 16
    stored = False
    words = phrases("laplacian, laplace operator, laplace beltrami operator, del squared, vector laplacian")

    @classmethod
    def output_data(cls, data: Sequence[type[Data]]) -> type[Data]:
        return data[0]

    @classmethod
    def output_type(cls, types: Sequence[DataType], values: Values) -> DataType:
        units = product((types[0].units, 1), (length_unit(types[0].grid), -2))[0]
        return replace(super().output_type(types, values), units=units)

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        require_metric(types[0].grid, "A Laplacian")
        if issubclass(types[0].data, VectorField):
            require_frame(types[0].grid, "A vector field's Laplacian")
            if map_scale(types[0].grid):
                raise Impossible(
                    "A vector field's Laplacian can't be computed on a map, where the directions of its components "
                    "turn from place to place. Take the Laplacian of its vorticity or its divergence."
                )

    def run(self, field: ScalarField | VectorField) -> Field:
        parts = [laplacian_on(field.grid, column) for column in field.columns.T]
        values = parts[0] if isinstance(field, ScalarField) else np.column_stack(parts)
        units, scale = product((field.units, 1), (length_unit(field.grid), -2))
        if scale != 1:
            values *= scale
        made = type(field)(field.grid, values, f"Laplacian of {field.name}", units, atoms=field.atoms)
        remarks = *per_length_remarks(field.grid, units), *lost_remarks(field, made)
        return replace(made, remarks=(*made.description(), *remarks)) if remarks else made


OPERATIONS = (ComputeMagnitude, ComputeGradient, ComputeLaplacian)

# mypy: disable-error-code="union-attr, arg-type"
"""Fields made from other fields."""

from collections.abc import Sequence

import numpy as np

from topopilot.data.base import Data
from topopilot.data.fields import AsymmetricTensorField, Field, ScalarField, TensorField, VectorField
from topopilot.topology.derivatives import gradient
from topopilot.workflow.node import Operation
from topopilot.workflow.parameters import phrases
from topopilot.workflow.types import Takes


class ComputeMagnitude(Operation):
    """Turns a vector field into its length, such as a flow's speed, or a tensor field into its Frobenius norm."""

    takes = (Takes((VectorField, TensorField)),)
    gives = ScalarField
    label = "magnitude"
    stored = False
    words = phrases("""
        magnitude, mag, speed, norm, frobenius norm, vector length, modulus, wind speed, flow speed
    """)

    def run(self, field: Field) -> ScalarField:
        return ScalarField(field.grid, field.magnitudes(), f"magnitude of {field.name}", field.units)


class ComputeGradient(Operation):
    """Differentiates a field in its own coordinates. A scalar field gives a vector field that points uphill. A vector
    field gives an asymmetric tensor field, with the derivative of component i along axis j at (i, j).
    """

    takes = (Takes((ScalarField, VectorField)),)
    gives = Field
    label = "gradient"
    stored = False
    words = phrases("""
        gradient, grad, jacobian, gradient tensor, gradient field, gradient vector field, gradient tensor field,
        gradient vector
    """)

    @classmethod
    def output_data(cls, data: Sequence[type[Data]]) -> type[Data]:
        return VectorField if issubclass(data[0], ScalarField) else AsymmetricTensorField

    def run(self, field: ScalarField | VectorField) -> Field:
        values = field.values if isinstance(field, ScalarField) else field.in_plane()
        slopes = gradient(field.grid.lattice, field.grid.geometry, values)
        sort = VectorField if isinstance(field, ScalarField) else AsymmetricTensorField
        return sort(field.grid, np.ascontiguousarray(slopes), f"gradient of {field.name}")


OPERATIONS = (ComputeMagnitude, ComputeGradient)

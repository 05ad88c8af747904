"""How a flow spins and spreads."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from topopilot.data.fields import Field, ScalarField, VectorField
from topopilot.data.metric import derivative_unit
from topopilot.kernels.arrays import Array
from topopilot.numerics.vortex_criteria import curl, divergence
from topopilot.operations.calculus import from_gradient, lost_remarks, per_length_remarks, require_frame
from topopilot.workflow.node import Operation, Values
from topopilot.workflow.parameters import phrases
from topopilot.workflow.types import DataType, Takes


class FlowDerivative(Operation):
    """The base class of the scalar fields that are made from a flow's Jacobian."""

    takes = (Takes((VectorField,)),)
    stored = False

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        require_frame(types[0].grid, f"The {cls.label}")

    @classmethod
    def output_type(cls, types: Sequence[DataType], values: Values) -> DataType:
        return replace(super().output_type(types, values), units=derivative_unit(types[0].grid, types[0].units)[0])

    def derived(self, field: VectorField, values: Array, *remarks: str, sign: int = 1) -> Field:
        sort = ScalarField if values.ndim == 1 else VectorField
        units, scale = derivative_unit(field.grid, field.units)
        if sign * scale != 1:
            values *= sign * scale
        remarks = *remarks, *per_length_remarks(field.grid, units)
        made = sort(field.grid, values, f"{self.label} of {field.name}", units, atoms=field.atoms)
        return replace(made, remarks=(*made.description(), *remarks, *lost_remarks(field, made)))


class ComputeVorticity(FlowDerivative):
    """Gives the curl of a vector field, which is twice its local rate of spin. In 2D it is a scalar field, positive
    where the flow turns counterclockwise, with depth pointing down; in 3D, a vector field. On a map it is the relative
    vorticity on the Earth's sphere.
    """

    gives = Field
    label = "vorticity"
    words = phrases("vorticity, curl, relative vorticity, vorticity field")

    @classmethod
    def output_type(cls, types: Sequence[DataType], values: Values) -> DataType:
        data = ScalarField if types[0].grid.dimension == 2 else VectorField
        return replace(super().output_type(types, values), data=data)

    def run(self, field: VectorField) -> Field:
        spins, sign = from_gradient(field.grid, field.in_plane(), curl), field.grid.handedness
        if field.grid.dimension == 3:
            return self.derived(field, spins, sign=sign)
        axis = ", ".join(f"{part + 0:.3g}" for part in np.cross(*field.grid.frame))
        return self.derived(field, spins, f"it is the curl's component along ({axis})", sign=sign)


class ComputeDivergence(FlowDerivative):
    """Gives the rate at which a vector field spreads out: positive around sources, negative around sinks, and near
    zero in an incompressible flow. On a map it is taken on the Earth's sphere.
    """

    gives = ScalarField
    label = "divergence"
    words = phrases("divergence, div, divergence field")

    def run(self, field: VectorField) -> Field:
        return self.derived(field, from_gradient(field.grid, field.in_plane(), divergence))


OPERATIONS = (ComputeVorticity, ComputeDivergence)

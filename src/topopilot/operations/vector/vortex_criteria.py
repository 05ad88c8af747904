"""Scalar fields that tell a flow's vortices from its shear, whatever stream carries them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from topopilot.data.fields import ScalarField, VectorField
from topopilot.data.measures import vertex_measures
from topopilot.data.mesh import Domain
from topopilot.data.metric import derivative_unit
from topopilot.data.units import product
from topopilot.kernels.arrays import Array
from topopilot.numerics.vortex_criteria import lambda2, okubo_weiss, q_criterion, swirling_strength
from topopilot.operations.calculus import from_gradient, lost_remarks, per_length_remarks, require_frame
from topopilot.workflow import parameters
from topopilot.workflow.node import Operation, Values
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.types import DataType, Takes


class _Criterion(NamedTuple):
    """`power` is that of the velocity gradient in it."""

    name: str
    compute: Callable[[Array], Array]
    power: int
    meaning: str
    words: str


_CRITERIA = {
    "q": _Criterion(
        "Q criterion",
        q_criterion,
        2,
        "positive where rotation outweighs strain",
        "q criterion, q invariant",
    ),
    "lambda2": _Criterion(
        "lambda2",
        lambda2,
        2,
        "negative where rotation makes a low of pressure",
        "lambda2, lambda 2, lambda_2, λ2, lambda2 criterion, lambda 2 criterion, λ2 criterion",
    ),
    "swirl": _Criterion(
        "swirling strength",
        swirling_strength,
        1,
        "the rate at which nearby particles circle each other, and 0 where they don't",
        "swirling strength, swirl strength, swirl criterion, swirling strength criterion, lambda ci, lambda_ci, λci",
    ),
    "okubo-weiss": _Criterion(
        "Okubo-Weiss parameter",
        okubo_weiss,
        2,
        "negative where vorticity outweighs strain",
        "okubo weiss, okubo weiss parameter, okubo weiss criterion, okubo weiss field",
    ),
}
_WHICH = Question("criterion", "Which vortex criterion?", tuple((one.name, one.meaning) for one in _CRITERIA.values()))


def rate_unit(grid: Domain, units: str, power: int) -> tuple[str, float]:
    """The unit of a power of the gradient of a field in `units`, and the factor that its values need."""
    unit, scale = derivative_unit(grid, units)
    return (f"s-{power}" if unit == "s-1" else product((unit, power))[0] if power > 1 else unit), scale**power


def rounding_rates(field: VectorField, vertices: Array) -> Array:
    """At these vertices, the gradient that the rounding of the velocity alone could make, per `length_unit`."""
    grid, values = field.grid, field.values[vertices]
    sides = vertex_measures(grid)[vertices] ** (1 / grid.dimension) * (1000 if grid.geographic else 1)
    speeds = np.sqrt(np.einsum("...x,...x->...", values, values, dtype=np.float64))
    return np.asarray(8 * np.finfo(values.dtype).eps * speeds / np.where(sides > 0, sides, np.nan))


class ComputeVortexCriterion(Operation):
    """Measures at each point how far a flow's rotation outweighs its strain: by Q, lambda2, the swirling strength or
    the Okubo-Weiss parameter. Unlike the vorticity, these leave out plain shear. A uniform stream doesn't change them.
    """

    class Parameters(parameters.Parameters):
        kind: Annotated[
            Literal["q", "lambda2", "swirl", "okubo-weiss"],
            Field(description="In a vortex q and swirl are positive, and lambda2 and okubo-weiss negative."),
            Meaning(
                "choice",
                names={kind: phrases(one.words) for kind, one in _CRITERIA.items()},
                near_names={"q": ("q",)},
                question=_WHICH,
            ),
        ]

    params: Parameters
    takes = (Takes((VectorField,)),)
    gives = ScalarField
    label = "vortex criterion"
    stored = False
    words = phrases("vortex criteria, vortex identification criterion, vortex indicator")

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        require_frame(types[0].grid, "A vortex criterion")

    @classmethod
    def output_type(cls, types: Sequence[DataType], values: Values) -> DataType:
        criterion = _CRITERIA.get(str(values.get("kind")))
        units = rate_unit(types[0].grid, types[0].units, criterion.power)[0] if criterion else ""
        return replace(super().output_type(types, values), units=units)

    def run(self, field: VectorField) -> ScalarField:
        criterion, grid = _CRITERIA[self.params.kind], field.grid
        units, scale = rate_unit(grid, field.units, criterion.power)
        values = from_gradient(grid, field.in_plane(), lambda jacobians: scale * criterion.compute(jacobians))
        made = ScalarField(grid, values, f"{criterion.name} of {field.name}", units, atoms=field.atoms)
        remarks = [f"it is {criterion.meaning}", *per_length_remarks(grid, units), *lost_remarks(field, made)]
        if criterion.compute is okubo_weiss and grid.dimension == 3:
            remarks.append("it is that of the flow along x and y, in each layer")
        return replace(made, remarks=(*made.description(), *remarks))


OPERATIONS = (ComputeVortexCriterion,)

"""The critical points of a vector field."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from topopilot.data.fields import VectorField
from topopilot.data.points import VectorCriticalPoints
from topopilot.operations.calculus import require_frame, zeros_on
from topopilot.operations.kinds import KIND_WORDS, POINT_WORDS, SINGULAR
from topopilot.operations.points import Boundary, selected
from topopilot.topology.flow import KINDS, classify
from topopilot.workflow import parameters
from topopilot.workflow.node import Operation, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType, Takes


class ComputeVectorCriticalPoints(Operation):
    """Finds where a vector field is zero, and tells from the flow around each point whether it is a source, a sink,
    a saddle, a center or a spiral.
    """

    class Parameters(parameters.Parameters):
        kinds: Annotated[
            tuple[Literal["source", "sink", "saddle", "center", "spiral-source", "spiral-sink"], ...] | None,
            Field(min_length=1, description="The kinds to keep; null keeps all."),
            SINGULAR,
            Meaning(
                "choices",
                names={
                    **{kind: KIND_WORDS[kind] for kind in KINDS},
                    ("spiral-source", "spiral-sink"): ("spiral", "foci", "spiral point"),
                },
                everything=KINDS,
            ),
        ] = None
        center_tolerance: Annotated[
            float,
            Field(ge=0, le=1, description="A spiral counts as a center if |Re λ| is at most this times |Im λ|."),
            Meaning("number", words=("center tolerance", "centre tolerance")),
        ] = 0.02
        boundary: Boundary = True

    params: Parameters
    takes = (Takes((VectorField,)),)
    gives = VectorCriticalPoints
    label = "vector critical points"
    words = (
        *phrases("""
            stagnation point, fixed point, equilibria, equilibrium, equilibrium point, zeros, zeroes, null point,
            nulls, singularity, singular point, stationary point, vanish, is zero, goes to zero, stagnates,
            stands still, rest point
        """),
        *POINT_WORDS,
    )

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        require_frame(types[0].grid, "A vector field's critical points")

    def run(self, field: VectorField) -> VectorCriticalPoints:
        grid, tolerance = field.grid, self.params.center_tolerance
        zeros = zeros_on(grid, field.in_plane())
        points = VectorCriticalPoints(
            grid=grid,
            positions=zeros.places,
            codes=classify(zeros, tolerance),
            on_boundary=zeros.on_boundary,
            blank=field.is_blank,
            remarks=(f"a spiral counts as a center where |Re λ| ≤ {tolerance:g}·|Im λ|",),
        )
        return selected(points, self.params.kinds, self.params.boundary)


OPERATIONS = (ComputeVectorCriticalPoints,)

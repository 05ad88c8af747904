"""The critical points of a vector field."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from topopilot.data.base import counted
from topopilot.data.fields import VectorField
from topopilot.data.metric import derivative_unit
from topopilot.data.points import VectorCriticalPoints
from topopilot.operations.calculus import require_frame, zeros_on
from topopilot.operations.points.common import Boundary, selected
from topopilot.operations.points.names import KIND_WORDS, POINT_WORDS, SINGULAR
from topopilot.topology.flow import KINDS, classify, eigenvalues_of, senses_of
from topopilot.workflow import parameters
from topopilot.workflow.node import Operation, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType, Takes

_SPIRALS = ("spiral-source", "spiral-sink")
_ROTATING = ("center", *_SPIRALS)
_ROTATING_WORDS = (
    *(
        form.format(centre)
        for centre in ("center", "centre", "centers", "centres")
        for form in phrases("{} of rotation, {} of circulation, rotation {}, circulation {}, vortex {}, eddy {}")
    ),
    *phrases("rotating zero, rotating critical point, rotating point, swirling point"),
)


class ComputeVectorCriticalPoints(Operation):
    """Finds where a vector field is zero, and tells from the flow around each point whether it is a source, a sink,
    a saddle, a center or a spiral. Each comes with its sense of rotation and its Jacobian's eigenvalues.
    """

    class Parameters(parameters.Parameters):
        kinds: Annotated[
            tuple[Literal["source", "sink", "saddle", "center", "spiral-source", "spiral-sink"], ...] | None,
            Field(
                min_length=1,
                description="The kinds to keep; null keeps all. The centres of rotation are center, spiral-source and "
                "spiral-sink together.",
            ),
            SINGULAR,
            Meaning(
                "choices",
                names={
                    **{kind: KIND_WORDS[kind] for kind in KINDS},
                    _SPIRALS: ("spiral", "foci", "spiral point"),
                    _ROTATING: _ROTATING_WORDS,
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
            stagnation point, fixed point, equilibria, equilibrium, equilibrium point, zeros, zeroes, null point, nulls,
            singularity, singular point, stationary point, rest point
        """),
        *POINT_WORDS,
    )
    near_words = phrases("""
        vanish, vanishes, is zero, goes to zero, stagnates, stands still, comes to a stop, comes to rest, zero velocity
    """)

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        require_frame(types[0].grid, "A vector field's critical points")

    def run(self, field: VectorField) -> VectorCriticalPoints:
        grid, tolerance = field.grid, self.params.center_tolerance
        zeros = zeros_on(grid, field.in_plane())
        unit, scale = derivative_unit(grid, field.units)
        eigenvalues = scale * eigenvalues_of(zeros)
        points = VectorCriticalPoints(
            grid=grid,
            positions=zeros.places,
            codes=classify(zeros, tolerance),
            on_boundary=zeros.on_boundary,
            blank=field.is_blank,
            remarks=(f"a spiral counts as a center where |Re λ| ≤ {tolerance:g}·|Im λ|",),
            sense=senses_of(zeros, eigenvalues.imag.max(axis=1) > 0, grid.handedness),
            real=eigenvalues.real,
            imaginary=eigenvalues.imag,
        )
        remarks = *points.remarks, *([f"eigenvalues are in {unit}"] if unit else []), *self._turning_left_out(points)
        return selected(replace(points, remarks=remarks), self.params.kinds, self.params.boundary)

    def _turning_left_out(self, points: VectorCriticalPoints) -> list[str]:
        """Whoever asks for centers may mean every zero that the flow turns around. In 3D a saddle can be one."""
        kinds = self.params.kinds or ()
        if "center" not in kinds:
            return []
        others = selected(points, [kind for kind in KINDS if kind not in kinds], self.params.boundary)
        turning = others.kind[others.sense != 0]
        counts = {"spiral": np.isin(turning, _SPIRALS).sum(), "spiralling saddle": (turning == "saddle").sum()}
        named = " and ".join(counted(int(count), name) for name, count in counts.items() if count)
        return [f"{named} left out, though the flow rotates there too"] if named else []


OPERATIONS = (ComputeVectorCriticalPoints,)

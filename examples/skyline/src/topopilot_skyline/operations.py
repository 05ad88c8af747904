"""The operation, its picture, and a rule on how that is shown."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from topopilot.data.fields import ScalarField
from topopilot.data.grid import Grid
from topopilot.data.scene import Layer, LegendEntry, Lines
from topopilot.errors import Impossible
from topopilot.workflow import parameters
from topopilot.workflow.guardrails import Guardrail
from topopilot.workflow.node import Embedding, Operation, Values
from topopilot.workflow.parameters import Meaning, Question
from topopilot.workflow.sketch import Sketch
from topopilot.workflow.types import DataType, Takes
from topopilot_skyline.skyline import Skyline

ORANGE = (1.0, 0.5, 0.0)


class ComputeSkyline(Operation):
    """Finds the highest point in each column of a 2D grid, where that reaches a floor."""

    class Parameters(parameters.Parameters):
        floor: Annotated[
            float,
            Field(description="Columns that stay below this value are left out."),
            Meaning(
                "number",
                words=("floor",),
                unit="value",
                question=Question("floor", "Which floor must a column reach, in the data's units?"),
            ),
        ]

    params: Parameters
    takes = (Takes((ScalarField,), dimension=2),)
    gives = Skyline
    label = "skyline"
    words = ("silhouette",)
    near_words = ("horizon",)
    positional = "floor"

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        if not isinstance(types[0].grid, Grid):
            raise Impossible("A skyline needs a grid, since a mesh has no columns.")

    def run(self, field: ScalarField) -> Skyline:
        assert isinstance(field.grid, Grid)
        width = next(size for size in field.grid.shape if size > 1)
        rows = np.where(np.isnan(field.values), -np.inf, field.values).reshape(-1, width)
        columns = np.flatnonzero(rows.max(axis=0) >= self.params.floor)
        vertices = rows.argmax(axis=0)[columns] * width + columns
        starts = np.flatnonzero(np.diff(columns) == 1)
        segments = np.column_stack([starts, starts + 1])
        return Skyline(field.grid, field.grid.positions(vertices), field.values[vertices], segments)


class OneToAPane(Guardrail):
    @property
    def rule(self) -> str:
        return "A pane holds one skyline, since two would look alike."

    def holds(self, node: Sketch, pane: Sequence[Sketch]) -> bool:
        return all(other.same_as(node) for other in pane if other.operation is node.operation)


class EmbedSkyline(Embedding):
    """Draws a skyline as an orange line."""

    takes = (Takes((Skyline,)),)
    label = "skyline picture"
    guardrails = (OneToAPane(),)

    def draw(self, step: int, skyline: Skyline) -> Layer:
        line = Lines(skyline.positions, skyline.segments, np.tile(ORANGE, (len(skyline.segments), 1)))
        return Layer(skyline.grid, (line,), (LegendEntry("skyline", ORANGE, "line"),))


OPERATIONS = (ComputeSkyline, EmbedSkyline)

"""What all kinds of points share: leaving out the boundary, and their picture."""

from collections.abc import Sequence
from typing import Annotated, TypeVar

import numpy as np
from pydantic import Field

from topopilot.data.points import Points
from topopilot.data.scene import Layer, LegendEntry
from topopilot.kernels.arrays import Array
from topopilot.operations.draw.columns import ColumnParameters
from topopilot.operations.draw.styles import Colors, Radius, automatic_radius, balls_by_kind, check_color_keys
from topopilot.workflow.node import Embedding, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType, Takes

Found = TypeVar("Found", bound=Points)

Boundary = Annotated[
    bool,
    Field(description="Whether to keep the points at the domain's edge or beside a missing point."),
    Meaning(
        "choice",
        choices={
            False: phrases("""
                interior, in the interior, away from the boundary, away from the edge, away from the border
            """)
        },
        part=phrases("""
            boundary, boundary point, border, border point, edge point, on the edge, at the edge, along the edge,
            on the rim, on the wall, on the face, outer face, outer edge, box face, domain edge, grid edge,
            edge of the domain, edge of the grid, edge of the box, from the edge, near the edge, touching the edge,
            touch the edge
        """),
    ),
]


def selected(points: Found, kinds: Sequence[str] | None, boundary: bool) -> Found:
    """The points of these `kinds`, or of all, and without those on the boundary unless `boundary` is true."""
    return points.select((boundary | ~points.on_boundary) & (True if kinds is None else np.isin(points.kind, kinds)))


def doubtful(points: Points) -> tuple[Array, list[LegendEntry]]:
    """Which points to draw as cubes, and the legend's line on them."""
    doubts = {why: mask for why, mask in points.doubts().items() if mask.any()}
    marked = np.any([np.zeros(len(points), bool), *doubts.values()], axis=0)
    return marked, [LegendEntry(", or ".join(doubts), (0.75, 0.75, 0.75), "cube")] if doubts else []


class EmbedPoints(Embedding):
    """Draws points as spheres, coloured by their kind. Those on the boundary, or made by equal values, are cubes."""

    class Parameters(ColumnParameters):
        radius: Radius = None
        colors: Colors = {}

    params: Parameters
    takes = (Takes((Points,)),)
    label = "spheres"

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        assert issubclass(types[0].data, Points)
        check_color_keys(values.get("colors", {}), types[0].data.kinds(types[0].grid.dimension))

    def draw(self, step: int, points: Points) -> Layer:
        radius = self.params.radius or automatic_radius(points.grid, len(points))
        kinds = points.kinds(points.grid.dimension)
        marked, marks = doubtful(points)
        balls, legend = balls_by_kind(
            points.positions, points.codes, kinds, self.params.colors, radius, points.table(), marked
        )
        return Layer(points.grid, (balls,), (*legend, *marks), {"radius": radius})


OPERATIONS = (EmbedPoints,)

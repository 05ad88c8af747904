"""What all kinds of points share: leaving out the boundary, and their picture."""

from collections.abc import Sequence
from typing import Annotated, TypeVar

import numpy as np
from pydantic import Field

from topopilot.data.points import Points
from topopilot.data.scene import Balls, Layer, LegendEntry
from topopilot.kernels.arrays import Array
from topopilot.operations.draw.columns import ColumnParameters, MarkShape, Ranges, TableEmbedding
from topopilot.operations.draw.styles import (
    Colors,
    Radius,
    automatic_radius,
    check_color_keys,
    check_radii,
    kind_colors,
    legend_of,
)
from topopilot.workflow.node import Values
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


class EmbedPoints(TableEmbedding):
    """Draws points as spheres, coloured by their kind or by any column. Those on the boundary, or made by equal values,
    are cubes. With no radius, they keep their size on screen at any zoom.
    """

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
        check_radii(values, types[0].grid)

    def draw(self, step: int, points: Points, ranges: Ranges) -> Layer:
        params, table, rows = self.params, points.table(), np.arange(len(points))
        radius, kinds = params.radius or automatic_radius(points.grid, len(points)), points.kinds(points.grid.dimension)
        colors, legend = kind_colors(points.codes, kinds, params.colors), legend_of(points.codes, kinds, params.colors)
        styles = self.row_styles(table, ranges, colors, legend, MarkShape("ball", radius, not params.radius))
        marked, marks = doubtful(points)
        balls = Balls(points.positions, radius, colors, marked, table, keeps_size=not params.radius)
        labels = styles.labels(rows, points.positions, radius, balls.keeps_size)
        return Layer(points.grid, (styles.applied(balls, rows), *labels), (*styles.legend, *marks), {"radius": radius})


OPERATIONS = (EmbedPoints,)

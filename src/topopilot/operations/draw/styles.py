"""Parameters and primitives that several embeddings share."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from topopilot.data.base import Table
from topopilot.data.colors import Color, rgb
from topopilot.data.kinds import Kind, present_kinds
from topopilot.data.mesh import Domain
from topopilot.data.proportions import drawn_diagonal
from topopilot.data.scene import Balls, LegendEntry
from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array
from topopilot.operations.points.names import KIND_WORDS
from topopilot.workflow.parameters import Meaning

_UNCROWDED = 250

COLOR_WORDS = ("color", "colour", "color scheme", "colour scheme")
BALL_WORDS = ("sphere", "ball", "marker", "dot", "glyph", "point", "blob", "symbol")
TUBE_WORDS = ("edge", "tube", "arc", "branch", "line", "link", "stem", "stick", "thickness", "width")


def usual_radius(grid: Domain) -> float:
    return drawn_diagonal(grid) * (0.0075 if grid.dimension == 2 else 0.009)


def automatic_radius(grid: Domain, count: int) -> float:
    """Smaller as points crowd, so that they don't hide each other and the field."""
    return usual_radius(grid) * max(0.2, float(min(1, _UNCROWDED / max(count, 1)) ** (1 / grid.dimension)))


def _known_colors(colors: dict[str, str]) -> dict[str, str]:
    for color in colors.values():
        rgb(color)
    return colors


BALL_SIZE = Meaning(
    "number",
    words=("radius", "radii", "r", "size", "node", "vertices", *BALL_WORDS),
    unit="length",
    automatic=usual_radius,
)
Radius = Annotated[
    float | None,
    Field(gt=0, description="The spheres' radius in the data's length units; null fits it to the domain."),
    BALL_SIZE,
]
Colors = Annotated[
    dict[str, str],
    AfterValidator(_known_colors),
    Field(
        description="A colour (name or hex) for any kind of point; 'saddle' covers all saddles and 'all' every kind."
    ),
    Meaning("colors", words=COLOR_WORDS, choices=KIND_WORDS),
]


def check_color_keys(colors: Mapping[str, str], kinds: Sequence[Kind]) -> None:
    known = dict.fromkeys(key for kind in kinds for key in (kind.name, kind.family, "all") if key)
    if unknown := [key for key in colors if key not in known]:
        raise BadParameter("colors", f"colors has no kind {unknown[0]!r} here. The kinds are: {', '.join(known)}.")


def chosen_color(kind: Kind, colors: Mapping[str, str]) -> str | None:
    return colors.get(kind.name) or colors.get(kind.family) or colors.get("all")


def color_of(kind: Kind, colors: Mapping[str, str]) -> Color:
    return rgb(chosen_color(kind, colors) or kind.color)


def legend_of(
    codes: Array, kinds: Sequence[Kind], colors: Mapping[str, str], symbol: Literal["ball", "line"] = "ball"
) -> list[LegendEntry]:
    present = present_kinds(codes, kinds)
    return [LegendEntry(f"{kind.plural} ({count:,})", color_of(kind, colors), symbol) for kind, count in present]


def balls_by_kind(
    positions: Array,
    codes: Array,
    kinds: Sequence[Kind],
    colors: Mapping[str, str],
    radius: float,
    facts: Table,
    marked: Array | None = None,
) -> tuple[Balls, list[LegendEntry]]:
    palette = np.array([color_of(kind, colors) for kind in kinds])
    return Balls(positions, radius, palette[codes], marked, facts), legend_of(codes, kinds, colors)

"""Parameters and primitives that several embeddings share."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from topopilot.data.base import Table
from topopilot.data.mesh import Domain
from topopilot.data.points import Kind
from topopilot.data.scene import Balls, LegendEntry
from topopilot.errors import BadParameter
from topopilot.operations.kinds import KIND_WORDS
from topopilot.render.colors import canonical_colormap, rgb
from topopilot.topology.complexes import Array
from topopilot.workflow.parameters import Meaning

_UNCROWDED = 250

BALL_WORDS = ("sphere", "ball", "marker", "dot", "glyph", "point", "blob", "symbol")
TUBE_WORDS = ("edge", "tube", "arc", "branch", "line", "link", "stem", "stick", "thickness", "width")


def usual_radius(grid: Domain) -> float:
    return grid.diagonal * (0.0075 if grid.dimension == 2 else 0.009)


def automatic_radius(grid: Domain, count: int) -> float:
    """Smaller as points crowd, so that they don't hide each other and the field."""
    return usual_radius(grid) * max(0.2, float(min(1, _UNCROWDED / max(count, 1)) ** (1 / grid.dimension)))


def _known_colors(colors: dict[str, str]) -> dict[str, str]:
    for color in colors.values():
        rgb(color)
    return colors


Colormap = Annotated[
    str,
    AfterValidator(canonical_colormap),
    Field(description="The colormap, such as viridis, inferno, kindlmann or coolwarm; add _r to reverse it."),
    Meaning("colormap"),
]
BALL_SIZE = Meaning(
    "number", words=("radius", "radii", "size", "node", *BALL_WORDS), unit="length", automatic=usual_radius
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
    Meaning("colors", choices=KIND_WORDS),
]


def check_color_keys(colors: Mapping[str, str], kinds: Sequence[Kind]) -> None:
    known = dict.fromkeys(key for kind in kinds for key in (kind.name, kind.family, "all") if key)
    if unknown := [key for key in colors if key not in known]:
        raise BadParameter("colors", f"colors has no kind {unknown[0]!r} here. The kinds are: {', '.join(known)}.")


def chosen_color(kind: Kind, colors: Mapping[str, str]) -> str | None:
    return colors.get(kind.name) or colors.get(kind.family) or colors.get("all")


def balls_by_kind(
    positions: Array,
    codes: Array,
    kinds: Sequence[Kind],
    colors: Mapping[str, str],
    radius: float,
    facts: Table,
    marked: Array | None = None,
) -> tuple[Balls, list[LegendEntry]]:
    palette = [rgb(chosen_color(kind, colors) or kind.color) for kind in kinds]
    counts = np.bincount(codes, minlength=len(kinds))
    legend = [
        LegendEntry(f"{kind.plural} ({count:,})", color)
        for kind, color, count in zip(kinds, palette, counts, strict=True)
        if count
    ]
    return Balls(positions, radius, np.array(palette)[codes], marked, facts), legend

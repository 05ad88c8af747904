"""Parameters and primitives that several embeddings share."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from topopilot.data.colors import Color, rgb
from topopilot.data.kinds import Kind, kinds_called, present_kinds
from topopilot.data.measures import shortest
from topopilot.data.mesh import Domain
from topopilot.data.proportions import drawn_diagonal
from topopilot.data.scene import LegendEntry
from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array
from topopilot.operations.points.names import KIND_WORDS
from topopilot.workflow.node import Values
from topopilot.workflow.parameters import Meaning

_UNCROWDED = 250
_THINNEST = 1e-5  # as a share of the domain's diagonal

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
    words=("radius", "radii", "r", "rad", "size", "node", "vertices", *BALL_WORDS),
    unit="length",
    automatic=usual_radius,
)
Radius = Annotated[
    float | None,
    Field(gt=0, description="The spheres' radius in the data's length units; null fits it to the domain."),
    BALL_SIZE,
]
Arrowheads = Annotated[
    bool,
    Field(description="Whether arrowheads show which way the flow runs."),
    Meaning("choice", part=("arrowhead", "arrow head")),
]
Colors = Annotated[
    dict[str, str],
    AfterValidator(_known_colors),
    Field(
        description="A colour (name or hex) for any kind of point; 'saddle' covers all saddles and 'all' every kind."
    ),
    Meaning("colors", words=COLOR_WORDS, choices=KIND_WORDS),
]


def check_radii(values: Values, grid: Domain) -> None:
    """Raise for a radius with which one sphere or tube would cover the domain, or none could be seen."""
    diagonal = drawn_diagonal(grid)
    for name in ("radius", "edge_radius"):
        if (radius := values.get(name)) and not _THINNEST * diagonal <= radius <= diagonal / 2:
            effect = "hide everything" if radius > diagonal / 2 else "be too small to see"
            usual = f"{usual_radius(grid) * (1 if name == 'radius' else 0.3):.2g}"
            raise BadParameter(
                name,
                f"A radius of {radius:g} would {effect}: it is in the data's own length units, in which the domain is "
                f"{diagonal:.3g} across. About {usual} is usual.",
                (usual,),
            )


def check_color_keys(colors: Mapping[str, str], kinds: Sequence[Kind]) -> None:
    """Raise for a key that is not "all", nor the singular, the plural or the family of a kind."""
    if unknown := [key for key in colors if key != "all" and not kinds_called([key], kinds)]:
        known = dict.fromkeys(key for kind in kinds for key in (kind.name, kind.family, "all") if key)
        raise BadParameter("colors", f"colors has no kind {unknown[0]!r} here. The kinds are: {', '.join(known)}.")


def chosen_color(kind: Kind, colors: Mapping[str, str]) -> str | None:
    """The colour that the user gave to the kind itself, or else to its family, or else to all."""
    for candidate in (kind._replace(family=""), kind):
        if named := [color for key, color in colors.items() if kinds_called([key], [candidate])]:
            return named[-1]
    return colors.get("all")


def color_of(kind: Kind, colors: Mapping[str, str]) -> Color:
    return rgb(chosen_color(kind, colors) or kind.color)


def legend_of(
    codes: Array, kinds: Sequence[Kind], colors: Mapping[str, str], symbol: Literal["ball", "line", "patch"] = "ball"
) -> list[LegendEntry]:
    present = present_kinds(codes, kinds)
    return [LegendEntry(f"{kind.plural} ({count:,})", color_of(kind, colors), symbol) for kind, count in present]


def kind_colors(codes: Array, kinds: Sequence[Kind], colors: Mapping[str, str]) -> Array:
    """An RGB row for each code."""
    return np.asarray(np.array([color_of(kind, colors) for kind in kinds])[codes])


def across_seams(grid: Domain, positions: Array, links: Array) -> tuple[Array, Array, Array]:
    """Points and segments that draw the links between positions, and for each segment its row of `links`.

    A link across the seam of a periodic sheet is drawn on both sides, and runs off the edge there. In 3D, where no edge
    would cut it, it is left out. A flat map keeps its links, since its projection decides where the seam is.
    """
    offsets = positions[links[:, 1]] - positions[links[:, 0]]
    ways = offsets - np.round(offsets / 360) * (360, 0, 0) if grid.geographic else shortest(grid, offsets)
    crosses = (ways != offsets).any(axis=1) & (not grid.geographic or grid.dimension == 3)
    whole, cut = np.flatnonzero(~crosses), np.flatnonzero(crosses & (grid.dimension == 2))
    starts, ends = links[cut].T
    beyond, before = len(positions) + np.arange(2 * len(cut)).reshape(2, -1)
    points = np.concatenate([positions, positions[starts] + ways[cut], positions[ends] - ways[cut]])
    segments = np.concatenate([links[whole], np.column_stack([starts, beyond]), np.column_stack([before, ends])])
    return points, segments, np.concatenate([whole, cut, cut])

"""What may share a pane."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from topopilot.workflow.node import Embedding, Values
from topopilot.workflow.types import DataType

RULES = (
    "A pane holds one field, with any regions, points, trees, tracks, arrows and contours of the same dimension over "
    "it. A second field needs an opacity. Slices of a 3D field can stand together in one 3D view, and beside 3D "
    "things. A chart has a pane to itself."
)
# As a share of the domain's diagonal. It is the distance within which the renderer takes two planes for one.
_SAME_PLANE = 2e-5


def clash(layers: Sequence[tuple[type[Embedding], Values, DataType]]) -> str | None:
    """Why embeddings with these values and types can't be drawn in one pane, if they can't."""
    if len(layers) < 2:
        return None
    if alone := [embedding.label for embedding, _, _ in layers if embedding.occupies == "pane"]:
        return f"The {alone[0]} needs a pane of its own."
    types = [given for _, _, given in layers]
    if len({3 if given.is_slice else given.grid.dimension for given in types}) > 1 and any(
        given.grid.dimension == 3 for given in types
    ):
        return "2D and 3D data can't share a pane."
    opaque = [(e, given) for e, values, given in layers if e.occupies == "background" and values.get("opacity") is None]
    for (lower, one), (upper, other) in combinations(opaque, 2):
        if lower.lies_over_fields == upper.lies_over_fields and not _lie_apart(one, other):
            return (
                f"Two things that fill a pane can't share one, unless one has an opacity: the {upper.label} would hide "
                f"the {lower.label}."
            )
    return None


def _lie_apart(one: DataType, other: DataType) -> bool:
    """Whether they are a volume and a slice, or slices on different planes."""
    if not (one.is_slice and other.is_slice):
        return one.grid.dimension != other.grid.dimension
    offsets = np.concatenate([one.grid.outline, other.grid.outline]) - one.grid.first_position
    off_plane = offsets - offsets @ one.grid.frame.T @ one.grid.frame
    return bool(np.abs(off_plane).max() > _SAME_PLANE * one.grid.diagonal)

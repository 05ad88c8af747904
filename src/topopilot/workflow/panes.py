"""What may share a pane."""

from collections.abc import Sequence

from topopilot.workflow.node import Embedding
from topopilot.workflow.types import DataType

RULES = (
    "A pane holds at most one thing that fills it (a field or a partition), with any points, trees, tracks and "
    "contours of the same dimension over it. A chart has a pane to itself."
)


def clash(layers: Sequence[tuple[type[Embedding], DataType]]) -> str | None:
    """Why these can't be drawn in one pane, if they can't."""
    if len(layers) < 2:
        return None
    if alone := [embedding.label for embedding, _ in layers if embedding.occupies == "pane"]:
        return f"The {alone[0]} needs a pane of its own."
    backgrounds = [embedding.label for embedding, _ in layers if embedding.occupies == "background"]
    if len(backgrounds) > 1:
        return f"Two things that fill a pane can't share one: the {backgrounds[1]} would hide the {backgrounds[0]}."
    if len({given.grid.dimension for _, given in layers}) > 1:
        return "2D and 3D data can't share a pane."
    return None

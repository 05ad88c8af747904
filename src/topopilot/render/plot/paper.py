"""How large a page is, and in how many columns its panes stand. Lengths are in points."""

from collections.abc import Sequence
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from topopilot.data.figure import Scene

MM = 72 / 25.4
# The widths of one and a half of a journal's columns, and of two. The heights leave room for a caption.
_ONE_PANE, _SEVERAL_PANES = (125 * MM, 105 * MM), (180 * MM, 200 * MM)
_ONE_ROW = 95 * MM
_USUAL_FONT_SIZE = 8


class Paper(NamedTuple):
    """The figure takes up no more than `most`. A side of the page's `size` that is None is cut to fit the figure."""

    most: tuple[float, float]
    size: tuple[float | None, float | None] = (None, None)


def paper_for(scene: Scene, columns: int) -> Paper:
    """The page that the scene asks for."""
    width, height = (side and side * MM for side in scene.size_mm or (None, None))
    rows = ceil(len(scene.panels) / columns)
    if width:
        return Paper((width, height or 1.3 * width * max(1, rows / columns)), (width, height))
    most = _ONE_PANE if len(scene.panels) < 2 else (_SEVERAL_PANES[0], min(_SEVERAL_PANES[1], rows * _ONE_ROW))
    # Panes that have a colour bar each would be thumbnails in a journal's width.
    bars = {scale for panel in scene.panels for layer in panel.layers for scale in layer.scales}
    column = 80 if len(bars) >= columns else 45
    scale = max(1, sqrt(scene.font_size / _USUAL_FONT_SIZE))
    return Paper((scale * max(most[0], columns * column * MM), scale * max(most[1], rows * 35 * MM)))


def screen_dpi(size: tuple[int, int], rows: int, columns: int) -> float:
    """The resolution at which the usual lettering suits a picture of so many pixels."""
    width, height = size
    em = min(sqrt(width * height) / 60, height / (15 * rows), width / (24 * columns))
    return max(em, 3) * 72 / _USUAL_FONT_SIZE


def columns_for(scene: Scene, aspects: Sequence[float]) -> int:
    """The count that makes the panes largest. Two or three stand side by side unless that leaves them thumbnails."""
    count = len(aspects)
    if scene.columns or count < 2:
        return min(scene.columns or 1, max(count, 1))
    width, height = scene.size_mm or (180, None)
    height, em = height or 0.85 * width, scene.font_size / MM

    def merit(columns: int) -> float:
        rows = ceil(count / columns)
        heights = np.minimum(max(height / rows - 6 * em, 0.1), max(width / columns - 9 * em, 0.1) / np.array(aspects))
        favor = {2: 2.0, 3: 1.7}.get(count, 1) if rows == 1 else 0.9 if rows * columns > count else 1
        return float(favor * np.exp(np.log(heights).mean()))

    return max(range(count, 0, -1), key=merit)

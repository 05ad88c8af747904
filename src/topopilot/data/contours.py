"""Level sets of a scalar field."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from topopilot.data.base import Data, Shape
from topopilot.data.mesh import Domain
from topopilot.kernels.arrays import Array


@dataclass(frozen=True, eq=False)
class Isocontours(Data):
    """The contours of a field at some `levels`.

    `points` is (p, 3), and `values` (p,) gives the level of each. `cells` indexes the points: (c, 2) segments in 2D,
    and (c, 3) triangles in 3D.
    """

    noun = "isocontours"

    grid: Domain
    points: Array
    cells: Array
    values: Array
    levels: tuple[float, ...]
    title: str

    def shape(self) -> Shape:
        segments, triangles = (self.cells, None) if self.grid.dimension == 2 else (None, self.cells)
        return Shape(self.points, segments, triangles, {"Scalar": self.values})

    def findings(self) -> list[str]:
        def listed(levels: Array) -> str:
            return ", ".join(f"{level:.6g}" for level in levels)

        levels = np.array(self.levels)
        met = np.isin(levels, self.values)
        found = [f"contours at {listed(levels[met])}"] if met.any() else []
        return found + ([] if met.all() else [f"none at {listed(levels[~met])}, which the field doesn't cross"])


def levels_text(title: str, levels: Sequence[float]) -> str:
    """A legend's text for contours of a quantity. It lists up to three levels."""
    texts = [f"{level:.6g}".replace("-", "−") for level in levels]
    name = "level" if title == "values" else title  # which is what arrays with no name are called
    return f"{name} = {', '.join(texts)}" if 0 < len(texts) <= 3 else f"contours of {title}"

"""A format of its own: rows of heights in metres, as text."""

from collections.abc import Iterator

import numpy as np

from topopilot.formats.axes import Axis
from topopilot.formats.blocks import Block, BlockReader


class HeightsReader(BlockReader):
    suffixes = (".heights",)

    def blocks(self) -> Iterator[Block]:
        rows = np.loadtxt(self.path, ndmin=2)
        axes = Axis("y", rows.shape[0], role="y"), Axis("x", rows.shape[1], role="x")
        yield Block("height", axes, rows.dtype, fetch=rows.__getitem__, units="m")

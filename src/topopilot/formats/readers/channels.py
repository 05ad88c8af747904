"""An image's channels, which are separate arrays and not the components of a vector."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from topopilot.formats.blocks import Block, Index
from topopilot.formats.values import with_gaps
from topopilot.kernels.arrays import Array

COLOURS = ("red", "green", "blue")


def split_channels(
    block: Block, place: int, names: Sequence[str], alpha: int | None = None, opaque: float | None = None
) -> Iterator[Block]:
    """An array for each name, from the axis at `place`. Where the channel `alpha` is 0, the others are missing.

    `opaque` is alpha's full value, if the others were stored multiplied by it.
    """

    def fetch(channel: int, index: Index) -> Array:
        def take(one: int) -> Array:
            return block.fetch((*index[:place], one, *index[place:]))

        if alpha is None or channel == alpha:
            return take(channel)
        opacity = take(alpha)
        values = with_gaps(take(channel), opacity == 0)
        return values if opaque is None else values * (opaque / np.where(opacity == 0, 1, opacity))

    axes = block.axes[:place] + block.axes[place + 1 :]
    for channel, name in enumerate(names):
        yield replace(block, name=name, axes=axes, fetch=partial(fetch, channel))

"""PNG. A picture's first row is its top, so y counts up from its last."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from topopilot.formats.axes import Axis
from topopilot.formats.blocks import IMAGE_ASKS, Block, BlockReader, Index
from topopilot.formats.reader import Malformed
from topopilot.formats.readers.channels import COLOURS
from topopilot.formats.values import check_memory, check_room, with_gaps
from topopilot.kernels.arrays import Array


class PngReader(BlockReader):
    """Reads a still PNG image as a flat grid."""

    suffixes = (".png",)
    asks = IMAGE_ASKS
    may_be_slice = True

    def blocks(self) -> Iterator[Block]:
        from PIL import PngImagePlugin

        with PngImagePlugin.PngImageFile(self.path) as image:
            (width, height), mode = image.size, image.mode
            if image.n_frames > 1:
                raise Malformed("it is animated. Save its frames as numbered pictures, or as one TIFF")
        check_room(width * height // 8, self.path.stat().st_size, compressed=True)
        check_memory([(4, "uint16")], width * height)
        axes = (Axis("y", height, "y", np.arange(height)[::-1]), Axis("x", width, "x"))
        names: Sequence[str] = ["grey"]
        dtype = np.dtype(np.uint16 if mode.startswith("I") else np.uint8)
        # Only its values tell whether a picture that is stored in colour has any.
        if mode.startswith(("RGB", "P")):
            pixels = self._pixels()
            is_coloured = pixels.shape[2] > 2 and np.ptp(pixels[..., :3], axis=2).any()
            names, dtype = COLOURS if is_coloured else names, pixels.dtype
        for channel, name in enumerate(names):
            yield Block(name, axes, dtype, partial(self._fetch, channel), rows_turned=True)

    def _pixels(self) -> Array:
        # Pillow would cut 16-bit colours to 8.
        from imagecodecs import png_decode

        return np.atleast_3d(png_decode(self.path.read_bytes()))

    def _fetch(self, channel: int, index: Index) -> Array:
        pixels = self._pixels()
        values = pixels[..., channel]
        if pixels.shape[2] in (2, 4):
            values = with_gaps(values, pixels[..., -1] == 0)
        return values[index]

"""A raster that is made only when it is drawn, and then at the resolution of the output."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.transforms import Bbox, IdentityTransform
from PIL import Image

from topopilot.kernels.arrays import Array

Paint = Callable[[Bbox, tuple[int, int]], Array]


class ScreenImage(AxesImage):
    """`paint` gets a box of the display and a (width, height), and gives RGBA bytes for it, from the top left.

    The image covers the axes, or the box that `cover` gives.
    """

    def __init__(self, ax: Axes, paint: Paint, cover: Callable[[], Bbox] | None = None, zorder: float = 0) -> None:
        super().__init__(ax, interpolation="nearest", zorder=zorder, in_layout=False, clip_on=cover is None)
        self._paint, self._cover = paint, cover or (lambda: ax.bbox)
        self.set_data(np.zeros((1, 1)))
        ax.add_image(self)

    def make_image(self, renderer: Any, magnification: float = 1.0, unsampled: bool = False) -> Any:
        left, bottom, right, top = np.rint(np.multiply(self._cover().extents, magnification))
        if right <= left or top <= bottom:
            return None, 0, 0, None
        box = Bbox.from_extents(*(np.array([left, bottom, right, top]) / magnification))
        pixels = self._paint(box, (int(right - left), int(top - bottom)))
        return np.array(pixels[::-1], order="C"), box.x0, box.y0, IdentityTransform()


def resized(image: Array, size: tuple[int, int]) -> Array:
    """RGBA bytes at another width and height. Only a draft is ever enlarged, so that is done the quickest way."""
    if image.shape[1::-1] == size:
        return image
    resampling = Image.Resampling.BOX if image.shape[1] > size[0] else Image.Resampling.NEAREST
    return np.asarray(Image.fromarray(image).resize(size, resampling))

"""Anti-aliased lines, shapes and text on matplotlib's Agg. Coordinates are pixels, from the top left."""

import warnings
from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike
from PIL import Image

from topopilot.data.scene import Color
from topopilot.kernels.arrays import Array
from topopilot.render.rect import Rect

CAP_HEIGHT = 0.73
# The first comes with matplotlib. The others, where installed, supply the scripts that it lacks.
FONT_FAMILIES = ("DejaVu Sans", "Noto Sans CJK JP", "WenQuanYi Zen Hei", "Microsoft YaHei", "Arial Unicode MS")


class Canvas:
    def __init__(self, width: int, height: int, background: Color) -> None:
        self.rect = Rect(0, 0, width, height)
        self._agg: Any = RendererAgg(width, height, 72)  # type: ignore[no-untyped-call]
        self._flip = Affine2D().scale(1, -1).translate(0, height)
        self.pixels: Array = np.asarray(self._agg.buffer_rgba())  # type: ignore[no-untyped-call]
        self.fill(self.rect, background)

    def fill(self, rect: Rect, color: Color) -> None:
        packed = np.array([*(round(255 * channel) for channel in color), 255], np.uint8).view(np.uint32)
        self.pixels.view(np.uint32)[rect.slices] = packed

    def outline(self, rect: Rect, color: Color, width: int) -> None:
        """A crisp border just outside the rectangle."""
        outer = rect.grown(width)
        for side in (
            outer._replace(height=width),
            outer._replace(width=width),
            outer._replace(top=rect.bottom, height=width),
            outer._replace(left=rect.right, width=width),
        ):
            self.fill(side, color)

    def lines(self, ends: ArrayLike, color: Color, width: float, opacity: float = 1) -> None:
        """`ends` is (n, 2, 2). Lines that all run along the pixels are snapped to them."""
        points = np.asarray(ends, float).reshape(-1, 2)
        path = Path(points, np.tile([Path.MOVETO, Path.LINETO], len(points) // 2))
        self._agg.draw_path(self._pen(color, width, opacity), path, self._flip)

    def polygon(self, corners: ArrayLike, color: Color) -> None:
        self._agg.draw_path(self._pen(color, 0), Path(np.asarray(corners, float)), self._flip, color)

    def dots(
        self, centres: ArrayLike, radius: float, color: Color, edge: Color, edge_width: float, opacity: float = 1
    ) -> None:
        pen, places = self._pen(edge, edge_width, opacity), Path(np.asarray(centres, float).reshape(-1, 2))
        pen.set_snap(False)
        self._agg.draw_markers(pen, Path.unit_circle(), Affine2D().scale(radius), places, self._flip, (*color, opacity))

    def text(
        self, text: str, x: float, y: float, size: float, color: Color, align: float = 0.5, angle: float = 0
    ) -> None:
        """Centred on its capitals' height, with the share `align` of its width before (x, y)."""
        path, width = _glyphs(text)
        placing = Affine2D().translate(-align * width, -CAP_HEIGHT / 2).scale(size).rotate_deg(angle)
        pen = self._pen(color, 0)
        pen.set_snap(False)
        self._agg.draw_path(pen, path, placing.translate(x, self.rect.height - y), color)

    def fitted_text(
        self, text: str, x: float, y: float, size: float, color: Color, room: float, angle: float = 0
    ) -> None:
        """Centred text that shrinks a little, and then is cut short, to be no longer than `room`."""
        size *= min(1, max(0.72, room / max(text_width(text, size), 1)))
        self.text(shortened(text, size, room + 1), x, y, size, color, angle=angle)

    def blend(self, image: Array, rect: Rect) -> None:
        """Lay premultiplied RGBA over the rectangle, resampled to fit it."""
        layer = Image.fromarray(image, "RGBa")
        if layer.size != (rect.width, rect.height):
            smoothing = Image.Resampling.BOX if layer.width > rect.width else Image.Resampling.BILINEAR
            layer = layer.resize((rect.width, rect.height), smoothing)
        below = Image.fromarray(self.pixels).crop((rect.left, rect.top, rect.right, rect.bottom))
        self.pixels[rect.slices] = np.asarray(Image.alpha_composite(below, layer.convert("RGBA")))

    def _pen(self, color: Color, width: float, opacity: float = 1) -> GraphicsContextBase:
        pen: GraphicsContextBase = self._agg.new_gc()
        pen.set_foreground((*color, opacity))
        pen.set_linewidth(width)
        return pen


def text_width(text: str, size: float) -> float:
    return _glyphs(text)[1] * size


def shortened(text: str, size: float, room: float) -> str:
    while len(text) > 2 and (width := text_width(text, size)) > room:
        text = text[: max(1, min(len(text) - 2, int(len(text) * room / width)))] + "…"
    return text


@lru_cache(maxsize=2048)
def _glyphs(text: str) -> tuple[Path, float]:
    """The outlines of one line of plain text at size 1, and its width."""
    line = "".join(letter if letter.isprintable() else " " for letter in text).strip()
    if not line:
        return Path(np.empty((0, 2))), 0.0
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        vertices, codes = text_to_path.get_text_path(_font(), line, ismath=False)
        width = text_to_path.get_text_width_height_descent(line, _font(), ismath=False)[0]
    return Path(np.reshape(vertices, (-1, 2)) / text_to_path.FONT_SCALE, codes), width


@cache
def _font() -> FontProperties:
    installed = {font.name for font in fontManager.ttflist}
    families = [family for family in FONT_FAMILIES if family in installed]
    return FontProperties(family=families, style="normal", variant="normal", weight="normal", stretch="normal", size=1)

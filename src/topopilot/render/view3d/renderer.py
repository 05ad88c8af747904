"""One pane's primitives as one image. The page draws the axes, the labels and the colour bars around it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from topopilot.data.scene import Arrows, Balls, LevelSets, Lines, Primitive, Regions
from topopilot.kernels.arrays import Array
from topopilot.render.rect import Rect
from topopilot.render.space import CORNERS, Space, View
from topopilot.render.theme import Theme
from topopilot.render.view3d.meshes import painter_for
from topopilot.render.view3d.paint import Filling, Painter

if TYPE_CHECKING:
    from topopilot.render.view3d.actors import Shape
    from topopilot.render.view3d.window import ShapeWindow

# Regions over a field let this share of it through.
SHOW_THROUGH = 0.45


class Renderer:
    """Keeps what it has made of each primitive, so that the next view of it is quick."""

    def __init__(self, space: Space, theme: Theme) -> None:
        self._space, self._theme = space, theme
        self._painters: list[Painter] = []
        self._shapes: list[Shape] = []
        self._window: ShapeWindow | None = None

    def show(self, primitives: Sequence[Primitive]) -> None:
        """Raises `CannotDraw` if there are shapes (balls, lines, level sets, arrows) and there is no OpenGL."""
        shapes = [p for p in primitives if isinstance(p, Balls | Lines | LevelSets | Arrows) and len(_points(p))]
        if shapes and self._window is None:
            from topopilot.render.view3d.window import ShapeWindow

            self._window = ShapeWindow(self._space, self._theme)
        if self._window is not None:
            self._window.show(shapes)
        self._shapes = shapes
        fillings = sorted((p for p in primitives if isinstance(p, Filling)), key=lambda p: isinstance(p, Regions))
        self._painters = [self._painter(filling) for filling in fillings]

    def image(self, view: View, size: tuple[int, int], em: float, draft: bool) -> Array:
        """RGBA bytes of this width and height, not premultiplied, from the top left and clear where nothing is.

        `view` projects to the image's pixels. `em` is the size of the page's lettering in them, which is the measure
        for all that keeps its size under a zoom. A `draft` is coarse and quick, for a moving camera.
        """
        image, whole = Image.new("RGBA", size), Rect(0, 0, *size)
        corners = view.project(CORNERS * self._space.sides).clip(-1e6, 1e6)
        (left, top), (width, height) = corners.min(axis=0).astype(int), np.ptp(corners, axis=0).astype(int) + 2
        box = Rect(int(left), int(top), int(width), int(height)).within(whole)
        for number, painter in enumerate(self._painters if box.width * box.height else ()):
            painted = painter.image(view, box, draft)
            if number and isinstance(painter.filling, Regions):
                painted = (painted * np.float32(1 - SHOW_THROUGH)).astype(np.uint8)
            _blend(image, painted, box)
        if self._window is not None and self._shapes:
            _blend(image, self._veiled_shapes(self._window, view, whole, em, draft), whole)
        return np.asarray(image)

    def _painter(self, filling: Filling) -> Painter:
        reusable = (painter for painter in self._painters if painter.paints(filling))
        return next(reusable, None) or painter_for(filling, self._space, self._theme)

    def _veiled_shapes(self, window: "ShapeWindow", view: View, rect: Rect, em: float, draft: bool) -> Array:
        solids = [painter for painter in self._painters if painter.solid]
        image, depths = window.shoot(view, rect, 1 if draft else 2, em, with_depths=bool(solids))
        if depths is not None:
            if not draft:
                image, depths = _halved(image, depths)
            covered = np.unravel_index(np.flatnonzero(np.isfinite(depths)), depths.shape)
            limits = np.full(depths.shape, -np.inf, np.float32)
            limits[covered] = depths[covered]
            for painter in solids:
                veil = painter.hides / 255 * painter.veil(view, rect, limits, draft)[covered]
                behind = image[covered]
                image[covered] = np.rint(behind * (1 - veil[:, 3:]) + veil * behind[:, 3:])
        return image


def _blend(image: Image.Image, premultiplied: Array, rect: Rect) -> None:
    layer = Image.fromarray(premultiplied, "RGBa")
    if layer.size != (rect.width, rect.height):
        smoothing = Image.Resampling.BOX if layer.width > rect.width else Image.Resampling.BILINEAR
        layer = layer.resize((rect.width, rect.height), smoothing)
    image.alpha_composite(layer.convert("RGBA"), (rect.left, rect.top))


def _halved(image: Array, depths: Array) -> tuple[Array, Array]:
    rows, columns = (length // 2 for length in depths.shape)
    nearest = np.minimum.reduce([depths[i : 2 * rows : 2, j : 2 * columns : 2] for i in (0, 1) for j in (0, 1)])
    return np.array(Image.fromarray(image, "RGBa").resize((columns, rows), Image.Resampling.BOX)), nearest


def _points(primitive: Primitive) -> Array:
    """The places of a shape, and none if it has nothing to draw."""
    match primitive:
        case Balls() | Arrows():
            return primitive.positions.reshape(-1, 3)
        case Lines() if len(primitive.segments):
            return primitive.points
        case LevelSets() if len(primitive.cells):
            return primitive.points
    return np.empty((0, 3))

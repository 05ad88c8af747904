"""A pane that shows things in their places: fillings first, and shapes over them."""

from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from topopilot.data.grid import Grid
from topopilot.data.scene import Arrows, Balls, Camera, Filling, Heatmap, LevelSets, Lines, Pane, Primitive, Volume
from topopilot.kernels.arrays import Array
from topopilot.render.axes import Axis, Margins, box_margins, draw_box, draw_frame, frame_margins
from topopilot.render.canvas import Canvas, Rect
from topopilot.render.layout import Needs
from topopilot.render.space import Space, View
from topopilot.render.theme import Theme
from topopilot.render.view3d.renderer import Renderer

if TYPE_CHECKING:
    from topopilot.render.view3d.actors import Shape

# Regions over a heatmap let this share of it through.
SHOW_THROUGH = 0.45
# Margins leave room for a ball on the boundary, in few steps, as a new layout means painting everything again.
OVERHANGS = (1.2, 2.4, 4.0)
# A box is seldom longer than this.
EMS_PER_UNIT = 60


def space_of(pane: Pane) -> Space:
    primitives = [primitive for layer in pane.layers for primitive in layer.primitives]
    grids = [layer.grid for layer in pane.layers if layer.grid is not None]
    grids += [primitive.grid for primitive in primitives if isinstance(primitive, Filling)]
    if not grids:
        points = np.concatenate([np.empty((0, 3)), *map(_points, primitives)])
        x, y, z = (np.unique([along.min(), along.max()]) if len(along) else np.zeros(1) for along in points.T)
        grids = [Grid((x, y, z), np.zeros(3), np.eye(3))]
    return Space.around(grids)


class SpatialPlot:
    needs: Needs

    def __init__(self, space: Space, theme: Theme) -> None:
        self.space, self._theme = space, theme
        self.camera = self._home = space.home_camera()
        self._given_camera: Camera | None = None
        self._shapes: list[Shape] = []
        self._renderer = Renderer(space, theme)

    def show(self, pane: Pane) -> None:
        """The camera stays where it was moved to, unless the pane brings a different one than before."""
        primitives = [primitive for layer in pane.layers for primitive in layer.primitives]
        shapes = [p for p in primitives if isinstance(p, Balls | Lines | LevelSets | Arrows) and len(_points(p))]
        self._shapes = shapes
        self._renderer.show(primitives)
        if pane.camera != self._given_camera:
            self.camera, self._given_camera = pane.camera or self._home, pane.camera
        scales = (p.scale for p in primitives if isinstance(p, Heatmap | Volume | LevelSets | Arrows) and p.scale)
        self.needs = Needs(
            aspect=self.space.aspect,
            margins=self._margins(),
            turns=not self.space.flat,
            title=pane.title,
            scales=tuple(dict.fromkeys(scales)),
            legend=tuple(dict.fromkeys(entry for layer in pane.layers for entry in layer.legend)),
        )

    def draw(self, canvas: Canvas, plot: Rect, em: float, draft: bool) -> None:
        space, theme = self.space, self._theme
        view = space.view(self.camera, plot)
        if not space.flat:
            draw_box(canvas, space, view, em, theme)
        image = Image.fromarray(self._renderer.image(view, canvas.rect[2:], em, draft)).convert("RGBa")
        canvas.blend(np.asarray(image), canvas.rect)
        if space.flat:
            seen = space.coordinates(view.unproject(np.array([(plot.left, plot.bottom), (plot.right, plot.top)])))
            draw_frame(canvas, plot, *self._axes(*seen), em, theme)

    def _axes(self, low: Array, high: Array) -> list[Axis]:
        """An axis along which there is a single sample has that one tick."""
        spanned = self.space.low < self.space.high
        low, high = np.where(spanned, low, self.space.low), np.where(spanned, high, self.space.high)
        return [Axis(float(low[axis]), float(high[axis]), self.space.titles[axis]) for axis in (0, 1)]

    def _overhang(self, view: View) -> int:
        """Balls on the boundary are drawn whole, but once the camera has moved the frame cuts everything."""
        if self.camera != self._home:
            return 0
        return int(self._largest_radius() * view.pixels_per_unit[0]) + 2

    def _largest_radius(self) -> float:
        radius = max((shape.radius or 0 for shape in self._shapes if isinstance(shape, Balls | Lines)), default=0)
        return min(radius / self.space.unit, 1)

    def _margins(self) -> Margins:
        space = self.space
        margins = frame_margins(*self._axes(space.low, space.high)) if space.flat else box_margins(space)
        needed = self._largest_radius() * EMS_PER_UNIT
        overhang = next((step for step in OVERHANGS if step >= needed), OVERHANGS[-1])
        return Margins(*(max(margin, overhang) for margin in margins))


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

"""A pane that shows things in their places: fillings first, and shapes over them."""

from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from topopilot.data.grid import Grid
from topopilot.data.scene import Arrows, Balls, Camera, Heatmap, LevelSets, Lines, Pane, Primitive, Regions, Volume
from topopilot.kernels.arrays import Array
from topopilot.render.axes import Axis, Margins, box_margins, draw_box, draw_frame, draw_near_edges, frame_margins
from topopilot.render.canvas import Canvas, Rect
from topopilot.render.layout import Needs
from topopilot.render.meshes import painter_for
from topopilot.render.paint import Filling, Painter
from topopilot.render.space import CORNERS, Space, View
from topopilot.render.theme import Theme

if TYPE_CHECKING:
    from topopilot.render.actors import Shape
    from topopilot.render.studio import Studio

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
        self._painters: list[Painter] = []
        self._shapes: list[Shape] = []
        self._studio: Studio | None = None

    def show(self, pane: Pane) -> None:
        """The camera stays where it was moved to, unless the pane brings a different one than before."""
        primitives = [primitive for layer in pane.layers for primitive in layer.primitives]
        shapes = [p for p in primitives if isinstance(p, Balls | Lines | LevelSets | Arrows) and len(_points(p))]
        if shapes and self._studio is None:
            from topopilot.render.studio import Studio

            self._studio = Studio(self.space, self._theme)
        if self._studio is not None:
            self._studio.show(shapes)
        self._shapes = shapes
        fillings = sorted((p for p in primitives if isinstance(p, Filling)), key=lambda p: isinstance(p, Regions))
        self._painters = [self._painter(filling) for filling in fillings]
        if pane.camera != self._given_camera:
            self.camera, self._given_camera = pane.camera or self._home, pane.camera
        scales = (p.scale for p in primitives if isinstance(p, Heatmap | Volume | LevelSets | Arrows))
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
        if space.flat:
            self._draw_fillings(canvas, view, plot, draft)
            seen = space.coordinates(view.unproject(np.array([(plot.left, plot.bottom), (plot.right, plot.top)])))
            x, y = self._axes(*seen)
            draw_frame(canvas, plot, x, y, em, theme)
            self._draw_shapes(canvas, view, plot.grown(self._overhang(view)), em, draft)
        else:
            draw_box(canvas, space, view, em, theme)
            corners = view.project(CORNERS * space.sides).clip(-1e6, 1e6)
            (left, top), (width, height) = corners.min(axis=0).astype(int), np.ptp(corners, axis=0).astype(int) + 2
            box = Rect(int(left), int(top), int(width), int(height))
            self._draw_fillings(canvas, view, box, draft)
            draw_near_edges(canvas, space, view, em, theme)
            self._draw_shapes(canvas, view, canvas.rect, em, draft)

    def _painter(self, filling: Filling) -> Painter:
        reusable = (painter for painter in self._painters if painter.paints(filling))
        return next(reusable, None) or painter_for(filling, self.space, self._theme)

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

    def _draw_fillings(self, canvas: Canvas, view: View, rect: Rect, draft: bool) -> None:
        rect = rect.within(canvas.rect)
        if not rect.width * rect.height:
            return
        for number, painter in enumerate(self._painters):
            image = painter.image(view, rect, draft)
            if number and isinstance(painter.filling, Regions):
                image = (image * np.float32(1 - SHOW_THROUGH)).astype(np.uint8)
            canvas.blend(image, rect)

    def _draw_shapes(self, canvas: Canvas, view: View, rect: Rect, em: float, draft: bool) -> None:
        rect = rect.within(canvas.rect)
        if self._studio is None or not self._shapes or not rect.width * rect.height:
            return
        solids = [painter for painter in self._painters if painter.solid]
        image, depths = self._studio.shoot(view, rect, 1 if draft else 2, em, with_depths=bool(solids))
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
        canvas.blend(image, rect)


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

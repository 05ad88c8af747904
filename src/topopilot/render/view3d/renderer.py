"""One pane's primitives as one image. The page draws the axes, the labels and the colour bars around it."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from topopilot.data.scene import Filling, Heatmap, LevelSets, Lines, Primitive, Volume
from topopilot.kernels.arrays import Array
from topopilot.kernels.threads import in_slabs
from topopilot.render.rect import Rect
from topopilot.render.space import CORNERS, Space, View
from topopilot.render.theme import Theme
from topopilot.render.view3d.grid_rays import ROWS_PER_SLAB, Resolution, resolution_of
from topopilot.render.view3d.ray_kernels import blend_by_depth
from topopilot.render.view3d.shape_painter import Body, Glyphs, Screen, paint_bodies
from topopilot.render.view3d.shapes import Shape, bodies_of, occluder, surface_opacity
from topopilot.render.view3d.surfaces import GridSurfacePainter, MeshSurfacePainter, SurfacePainter, draw_borders
from topopilot.render.view3d.volumes import VolumePainter

Painter = SurfacePainter | VolumePainter

DRAFT_RAYS = 34_000
# However dense they are, they hide only this share of a shape behind them, so that no marker is lost.
VOLUME_HIDES, SURFACE_HIDES = 0.3, 0.86
# In the box's units: a shape that lies on a surface may be this far under it and still show.
SURFACE_SLACK = 0.008
# Of surfaces in one place, each is taken to be this much nearer than the one before it.
_LAYER_GAP = 1e-4
_EDGE_COLOR = (0.72, 0.72, 0.75)


class Renderer:
    """Keeps what it has made of each primitive, so that the next view of it is quick."""

    def __init__(self, space: Space, theme: Theme) -> None:
        self._space, self._theme = space, theme
        self._painters: list[Painter] = []
        self._bodies: dict[object, Sequence[Body | Glyphs]] = {}
        self._last_fillings: tuple[tuple[object, ...], Image.Image] | None = None

    def show(self, primitives: Sequence[Primitive]) -> None:
        """Take these in place of the primitives before."""
        self._painters = [self._painter(primitive) for primitive in primitives if isinstance(primitive, Filling)]
        shapes, before = [p for p in primitives if isinstance(p, Shape) and _parts(p)], self._bodies
        planes = [surface.triangles for surface in self._surfaces if shapes and surface.is_opaque_plane]
        opacity = surface_opacity(shapes, has_volumes=bool(self._volumes))
        self._bodies = {plane: before.get(plane) or [occluder(plane)] for plane in planes}
        for shape in shapes:
            key = shape, isinstance(shape, LevelSets) and opacity
            self._bodies[key] = before.get(key) or bodies_of(shape, self._space, self._theme, opacity)

    def image(self, view: View, size: tuple[int, int], em: float, draft: bool) -> Array:
        """RGBA bytes of this width and height, not premultiplied, from the top left and clear where nothing is.

        `view` projects to the image's pixels. `em` is the size of the page's lettering in them, which is the measure
        for the width of thin lines. A `draft` is coarse and quick, for a moving camera.
        """
        whole = Rect(0, 0, *size)
        key = (*self._painters, view.rays(whole, 1, 1).tobytes(), size)
        # A still image serves for a draft too.
        if self._last_fillings is None or self._last_fillings[0] not in ((*key, draft), (*key, False)):
            self._last_fillings = (*key, draft), self._fillings(view, whole, draft)
        image = self._last_fillings[1]
        if bodies := [body for own in self._bodies.values() for body in own]:
            shapes, depths = paint_bodies(bodies, Screen(view, 1 if draft else 2, em), size)
            image = image.copy()
            _lay_over(image, self._tinted(shapes, depths, view, whole, draft), whole)
        return np.asarray(image)

    @property
    def _surfaces(self) -> list[SurfacePainter]:
        return [painter for painter in self._painters if isinstance(painter, SurfacePainter)]

    @property
    def _tinting_surfaces(self) -> list[SurfacePainter]:
        """Those that shapes show through. Opaque planes hide shapes as those are drawn."""
        return [surface for surface in self._surfaces if not surface.is_opaque_plane]

    @property
    def _volumes(self) -> list[VolumePainter]:
        return [painter for painter in self._painters if isinstance(painter, VolumePainter)]

    def _painter(self, filling: Filling) -> Painter:
        if reusable := [painter for painter in self._painters if _look_alike(painter.filling, filling)]:
            return reusable[0]
        if isinstance(filling, Volume) or (not isinstance(filling, Heatmap) and filling.grid.dimension == 3):
            return VolumePainter(filling, self._space, self._theme)
        sort = GridSurfacePainter if filling.grid.points is None else MeshSurfacePainter
        return sort(filling, self._space, self._theme)

    def _fillings(self, view: View, whole: Rect, draft: bool) -> Image.Image:
        """The surfaces, each before those behind it, and then the volumes as far as the nearest opaque surface."""
        image, corners = Image.new("RGBA", whole[2:]), view.project(CORNERS * self._space.sides).clip(-1e6, 1e6)
        (left, top), (width, height) = corners.min(axis=0).astype(int), np.ptp(corners, axis=0).astype(int) + 2
        box = Rect(int(left), int(top), int(width), int(height)).within(whole)
        if not box.width * box.height:
            return image
        sharp = resolution_of(box, 0.5 if draft else 2)
        cast = resolution_of(box, min(1.0, (DRAFT_RAYS / (box.width * box.height)) ** 0.5) if draft else 1.0)
        limits = np.full(cast, np.inf, np.float32)
        for hull in (volume.hull(view, box, sharp) for volume in self._volumes):
            if hull is not None:
                _lay_over(image, hull, box)
        if self._surfaces:
            painted = [surface.paint(view, box, sharp, draft) for surface in self._surfaces]
            _lay_over(image, _blended(painted, with_edges=not draft), box)
            for surface, (_, depths) in zip(self._surfaces, painted, strict=True):
                limits = np.minimum(limits, _resampled(depths, cast)) if surface.opacity == 1 else limits
        for volume in self._volumes:
            pixels = volume.paint(view, box, limits, draft)
            if not draft:
                volume.outline_regions(pixels, view, box)
            _lay_over(image, pixels, box)
        return image

    def _tinted(self, image: Array, depths: Array, view: View, rect: Rect, draft: bool) -> Array:
        """The image of the shapes, tinted by what lies before them."""
        if not (self._tinting_surfaces or self._volumes):
            return image
        covered = np.unravel_index(np.flatnonzero(np.isfinite(depths) & (image[..., 3] > 0)), depths.shape)
        limits = np.full(depths.shape, -np.inf, np.float32)
        limits[covered] = depths[covered]
        tints = []
        for surface in self._tinting_surfaces:
            pixels, own = surface.paint(view, rect, depths.shape, draft)
            tints.append(SURFACE_HIDES * pixels[covered] * (own[covered] + SURFACE_SLACK < depths[covered])[:, None])
        tints += [VOLUME_HIDES * volume.paint(view, rect, limits, draft)[covered] for volume in self._volumes]
        for tint in tints:
            behind = image[covered]
            image[covered] = np.rint(behind * (1 - tint[:, 3:] / 255) + tint / 255 * behind[:, 3:])
        return image


def _blended(surfaces: Sequence[tuple[Array, Array]], with_edges: bool) -> Array:
    """One image of several, each with its depths. Edges mark where one ends before another, since planes are unlit."""
    if len(surfaces) == 1:
        return surfaces[0][0]
    layers = np.stack([image for image, _ in surfaces])
    depths = np.stack([own - np.float32(rank * _LAYER_GAP) for rank, (_, own) in enumerate(surfaces)])
    image: Array = np.zeros_like(layers[0])
    in_slabs(blend_by_depth, len(image), image, layers, depths, grain=ROWS_PER_SLAB)
    if with_edges:
        foremost = np.where(image[..., 3] > 0, depths.argmin(axis=0), -1)
        draw_borders(image, foremost, _EDGE_COLOR, 0.9, width=max(1, round(max(foremost.shape) / 900)))
    return image


def _resampled(depths: Array, resolution: Resolution) -> Array:
    rows, columns = (
        ((np.arange(n) + 0.5) * old / n).astype(int) for n, old in zip(resolution, depths.shape, strict=True)
    )
    return np.asarray(depths[np.ix_(rows, columns)])


def _lay_over(image: Image.Image, premultiplied: Array, rect: Rect) -> None:
    layer = Image.fromarray(premultiplied, "RGBa")
    if layer.size != (rect.width, rect.height):
        smoothing = Image.Resampling.BOX if layer.width > rect.width else Image.Resampling.BILINEAR
        layer = layer.resize((rect.width, rect.height), smoothing)
    image.alpha_composite(layer.convert("RGBA"), (rect.left, rect.top))


def _parts(shape: Shape) -> int:
    parts = (
        shape.segments if isinstance(shape, Lines) else shape.cells if isinstance(shape, LevelSets) else shape.positions
    )
    return len(parts)


def _look_alike(one: Filling, other: Filling) -> bool:
    """Whether they are the same, though they may be different objects. Arrays count only if they are one object."""
    pairs = zip(vars(one).values(), vars(other).values(), strict=False)
    return type(one) is type(other) and all(
        ours is theirs if isinstance(ours, np.ndarray) or isinstance(theirs, np.ndarray) else ours == theirs
        for ours, theirs in pairs
    )

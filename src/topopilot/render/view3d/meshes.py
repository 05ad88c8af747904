"""Images of the primitives that fill a mesh or a curvilinear grid.

Triangles are drawn anew for each view, so they stay sharp under any zoom. Tetrahedra are sampled into voxels once.
"""

from functools import cached_property

import numpy as np
from PIL import Image

from topopilot.data.colors import color_table, scale_places
from topopilot.data.drawn_mesh import across_frame, drawn_mesh
from topopilot.data.grid import Grid
from topopilot.data.scene import Regions
from topopilot.kernels.arrays import Array
from topopilot.kernels.threads import in_slabs
from topopilot.numerics.raster import Raster, raster_tetrahedra, raster_triangles
from topopilot.render.rect import Rect
from topopilot.render.space import Space, View
from topopilot.render.theme import LAMP, Theme
from topopilot.render.view3d.paint import ROWS_PER_SLAB, Filling, Painter, frozen, resolution_of
from topopilot.render.view3d.rays import paint_samples
from topopilot.topology.stars import boundary_of

VOXELS, MOST_VOXELS_ACROSS = 6_000_000, 600
# A contour or a tube that lies on a surface may be this far under it, in box units, and still show.
SURFACE_SLACK = 0.008
HULL_OPACITY = 0.22


def painter_for(filling: Filling, space: Space, theme: Theme) -> Painter:
    grid = filling.grid
    sort = Painter if grid.points is None else SurfacePainter if grid.dimension == 2 else VoxelPainter
    return sort(filling, space, theme)


class _Surface:
    def __init__(self, points: Array, triangles: Array, space: Space) -> None:
        self._points, self._triangles = space.to_box(points), triangles
        normals = np.cross(*(self._points[triangles[:, 1:].T] - self._points[triangles[:, 0]]))
        self._normals = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-300)

    def raster(self, view: View, rect: Rect, resolution: tuple[int, ...], rows: Array, labels: bool = False) -> Raster:
        pixels = (view.project(self._points) - (rect.left, rect.top)) * resolution[::-1] / (rect.width, rect.height)
        places = np.column_stack([pixels - 0.5, -self._points @ view.directions[2]])
        return raster_triangles(places, self._triangles, rows, resolution, labels)

    def lights(self, view: View) -> Array:
        """The brightness of each triangle, lit on both sides."""
        return np.asarray(0.5 + 0.55 * np.abs(self._normals @ (LAMP @ view.directions)))


class SurfacePainter(Painter):
    hides = 0.86

    @property
    def solid(self) -> bool:
        return not self._space.flat

    def veil(self, view: View, rect: Rect, depths: Array, draft: bool) -> Array:
        image, own = self._shaded(view, rect, depths.shape, draft)
        image[own + SURFACE_SLACK >= depths] = 0
        return image

    def _paint(self, view: View, rect: Rect, draft: bool) -> Array:
        return self._shaded(view, rect, resolution_of(rect, 0.5 if draft else 2), draft)[0]

    def _shaded(self, view: View, rect: Rect, resolution: tuple[int, ...], draft: bool) -> tuple[Array, Array]:
        filling = self.filling
        seen = self._surface.raster(view, rect, resolution, self._rows, labels=isinstance(filling, Regions))
        lights = self._surface.lights(view) if self.solid else np.ones(len(drawn_mesh(filling.grid).cells))
        if isinstance(filling, Regions):
            image = self._flat_regions(
                filling, np.where(seen.cells < 0, -1, seen.samples[..., 0]).astype(np.int32), draft
            )
            if self.solid:
                image[..., :3] = image[..., :3] * np.append(lights.clip(max=1), 0).astype(np.float32)[seen.cells, None]
            return image, seen.depths
        image, texture = np.zeros((*resolution, 4), np.uint8), self._texture
        coloring = (color_table(filling.scale.colormap), self._theme.missing)
        shading = (lights, frozen(texture.ravel(), np.float32), (texture.shape[1], texture.shape[0], 1))
        in_slabs(paint_samples, len(image), image, seen.cells, seen.samples, *coloring, *shading, grain=ROWS_PER_SLAB)
        return image, seen.depths

    @cached_property
    def _surface(self) -> _Surface:
        mesh = drawn_mesh(self.filling.grid)
        return _Surface(mesh.points, mesh.cells, self._space)

    @cached_property
    def _rows(self) -> Array:
        """Each vertex's label, or its place on the colour scale and then in any texture."""
        filling = self.filling
        if isinstance(filling, Regions):
            return filling.labels[:, None].astype(np.float64)
        places = scale_places(filling.values, filling.scale.low, filling.scale.high)[:, None]
        if not self._texture.size:
            return places
        return np.hstack([places, across_frame(filling.grid)[0] * np.subtract(self._texture.shape[::-1], 1)])


class VoxelPainter(Painter):
    """The mesh's hull is drawn faintly behind the volume, which may not show its shape."""

    def _paint(self, view: View, rect: Rect, draft: bool) -> Array:
        image = super()._paint(view, rect, draft)
        nothing = np.empty((self.filling.grid.size, 0))
        seen = self._hull.raster(view, rect, resolution_of(rect, 0.5 if draft else 2), nothing)
        shades = np.outer(0.7 * self._hull.lights(view) ** 2, (1, 1, 1, 0)) + np.array([0, 0, 0, 1])
        palette = np.rint(255 * HULL_OPACITY * np.vstack([shades, np.zeros(4)])).astype(np.uint8)
        hull = np.asarray(Image.fromarray(palette[seen.cells], "RGBa").resize(image.shape[1::-1], Image.Resampling.BOX))
        return np.asarray(image + hull * (1 - image[..., 3:] / np.float32(255)), np.uint8)

    @cached_property
    def _hull(self) -> _Surface:
        mesh = drawn_mesh(self.filling.grid)
        return _Surface(mesh.points, boundary_of(mesh.complex), self._space)

    def _on_grid(self) -> tuple[Grid, Array]:
        filling, mesh = self.filling, drawn_mesh(self.filling.grid)
        low, extents = mesh.bounds[0], np.ptp(mesh.bounds, axis=0).clip(1e-9 * mesh.diagonal)
        sides = np.linalg.norm(extents[:, None] * self._space.matrix, axis=1)
        counts = np.clip(sides * np.cbrt(VOXELS / sides.prod()), 2, MOST_VOXELS_ACROSS).astype(int)
        grid = Grid.regular(tuple(counts), tuple(extents / (counts - 1)), low)
        labelled = isinstance(filling, Regions)
        rows = filling.labels if isinstance(filling, Regions) else filling.values
        places = (mesh.points - low) / grid.spacing
        samples = raster_tetrahedra(places, mesh.cells, rows[:, None], grid.shape[::-1], labelled).ravel()
        return grid, np.nan_to_num(samples, nan=-1) if labelled else samples

"""Images of the heatmaps and regions of a 2D domain that stands in a 3D view: a slice, or a curved surface."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from topopilot.data.colors import Color, scale_mapping
from topopilot.data.drawn_mesh import across_frame, drawn_mesh
from topopilot.data.grid import Grid
from topopilot.data.scene import Heatmap, Regions
from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import read_only
from topopilot.kernels.threads import in_slabs
from topopilot.numerics.raster import Raster, raster_triangles
from topopilot.render.rect import Rect
from topopilot.render.space import Space, View
from topopilot.render.theme import LAMP, Theme
from topopilot.render.view3d.grid_rays import ROWS_PER_SLAB, GridSampler, Resolution
from topopilot.render.view3d.ray_kernels import find_labels, paint_samples, paint_values

# Borders are left out when they would take up more of the regions than this.
MOST_BORDER = 0.16


class Triangles:
    """Triangles in the box, which are drawn anew for each view, and so stay sharp under any zoom."""

    def __init__(self, points: Array, cells: Array, space: Space) -> None:
        self.points, self.cells = space.to_box(points), cells

    def raster(self, view: View, rect: Rect, resolution: Resolution, rows: Array, labels: bool = False) -> Raster:
        """The foremost triangle at each pixel, with the vertices' `rows` interpolated there."""
        pixels = (view.project(self.points) - (rect.left, rect.top)) * resolution[::-1] / (rect.width, rect.height)
        places = np.column_stack([pixels - 0.5, -self.points @ view.directions[2]])
        return raster_triangles(places, self.cells, rows, resolution, labels)

    def brightness(self, view: View) -> Array:
        """Of each triangle, lit on both sides."""
        return np.asarray(0.5 + 0.55 * np.abs(self._normals @ (LAMP @ view.directions)))

    @cached_property
    def _normals(self) -> Array:
        normals = np.cross(*(self.points[self.cells[:, 1:].T] - self.points[self.cells[:, 0]]))
        return np.asarray(normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-300))


class SurfacePainter(ABC):
    """Paints one heatmap or set of regions. A plane is unlit, so that its colours are those of the colour bar."""

    def __init__(self, filling: Heatmap | Regions, space: Space, theme: Theme) -> None:
        self.filling, self._space, self._theme = filling, space, theme
        self.is_plane = len(filling.grid.frame) == 2
        self.opacity = 1.0 if filling.opacity is None else filling.opacity
        texture = filling.texture if isinstance(filling, Heatmap) else None
        self._texture = np.empty((0, 0)) if texture is None else texture

    @property
    @abstractmethod
    def triangles(self) -> Triangles:
        """What it covers."""

    @property
    def is_opaque_plane(self) -> bool:
        """Whether it is a plane through no part of which anything shows."""
        return self.is_plane and self.opacity == 1 and isinstance(self.filling, Heatmap)

    def paint(self, view: View, rect: Rect, resolution: Resolution, draft: bool) -> tuple[Array, Array]:
        """Premultiplied RGBA over the rectangle, and each pixel's depth, which is infinite where nothing is."""
        image, depths = self._opaque(view, rect, resolution, draft)
        depths[image[..., 3] == 0] = np.inf
        return faded(image, self.opacity), depths

    @abstractmethod
    def _opaque(self, view: View, rect: Rect, resolution: Resolution, draft: bool) -> tuple[Array, Array]: ...

    @cached_property
    def _colors(self) -> tuple[Array, Color]:
        """The kernels' `colors` and `missing`."""
        assert isinstance(self.filling, Heatmap)
        return read_only(self.filling.scale.table()), self._theme.missing

    @cached_property
    def _shading(self) -> tuple[Array, tuple[int, int, int]]:
        """The kernels' `texture` and `texture_shape`."""
        return read_only(self._texture.ravel(), np.float32), (self._texture.shape[1], self._texture.shape[0], 1)

    def _regions(self, regions: Regions, labels: Array, draft: bool) -> Array:
        palette = np.zeros((len(regions.colors) + 1, 4), np.uint8)
        palette[1:, :3], palette[1:, 3] = np.rint(255 * regions.colors.reshape(-1, 3)), 255
        image = np.asarray(palette.take(labels + 1, axis=0, mode="clip"))
        if not draft:
            draw_borders(image, labels, self._theme.outline, 0.5, width=max(1, round(max(labels.shape) / 1100)))
        return image


class GridSurfacePainter(SurfacePainter):
    """For a straight grid, which is read in place where each pixel's ray meets it."""

    @cached_property
    def triangles(self) -> Triangles:
        corners = np.unique(self.filling.grid.outline, axis=0)
        last = len(corners) - 1  # Sorted, the first and the last corner are opposite each other.
        return Triangles(corners, np.array([(0, 1, last), (0, last - 1, last)]), self._space)

    @cached_property
    def _sampler(self) -> GridSampler:
        filling = self.filling
        assert isinstance(filling.grid, Grid)
        samples = filling.labels if isinstance(filling, Regions) else filling.scale.transformed(filling.values)
        return GridSampler(filling.grid, samples, self._space)

    def _opaque(self, view: View, rect: Rect, resolution: Resolution, draft: bool) -> tuple[Array, Array]:
        filling, sampler = self.filling, self._sampler
        rays, shape, lookup = sampler.rays(view, rect, resolution)
        grid = rays, shape, lookup, sampler.samples
        if isinstance(filling, Regions):
            labels = np.full(resolution, -1, np.int32)
            in_slabs(find_labels, len(labels), labels, *grid, grain=ROWS_PER_SLAB)
            return self._regions(filling, labels, draft), sampler.depths(view, rect, resolution)
        image, texture_rays = np.zeros((*resolution, 4), np.uint8), np.zeros((4, 3))
        for side, axis in enumerate(sampler.grid.lattice.axes):
            texture_rays[:, side] = rays[:, axis] * (self._texture.shape[1 - side] - 1) / max(shape[axis] - 1, 1)
        coloring = (*scale_mapping(*filling.scale.transformed_range), *self._colors)
        in_slabs(paint_values, len(image), image, *grid, *coloring, *self._shading, texture_rays, grain=ROWS_PER_SLAB)
        return image, sampler.depths(view, rect, resolution)


class MeshSurfacePainter(SurfacePainter):
    """For a triangle mesh or a curvilinear grid."""

    @cached_property
    def triangles(self) -> Triangles:
        mesh = drawn_mesh(self.filling.grid)
        return Triangles(mesh.points, mesh.cells, self._space)

    def _opaque(self, view: View, rect: Rect, resolution: Resolution, draft: bool) -> tuple[Array, Array]:
        filling = self.filling
        seen = self.triangles.raster(view, rect, resolution, self._rows, labels=isinstance(filling, Regions))
        lights = np.ones(len(self.triangles.cells)) if self.is_plane else self.triangles.brightness(view)
        if isinstance(filling, Regions):
            image = self._regions(filling, np.where(seen.cells < 0, -1, seen.samples[..., 0]).astype(np.int32), draft)
            image[..., :3] = image[..., :3] * np.append(lights.clip(max=1), 1).astype(np.float32)[seen.cells, None]
            return image, seen.depths
        image = np.zeros((*resolution, 4), np.uint8)
        looks = (*self._colors, lights, *self._shading)
        in_slabs(paint_samples, len(image), image, seen.cells, seen.samples, *looks, grain=ROWS_PER_SLAB)
        return image, seen.depths

    @cached_property
    def _rows(self) -> Array:
        """Each vertex's label, or its place on the colour scale and then in any texture."""
        filling = self.filling
        if isinstance(filling, Regions):
            return filling.labels[:, None].astype(np.float64)
        places = filling.scale.places(filling.values)[:, None]
        if not self._texture.size:
            return places
        return np.hstack([places, across_frame(filling.grid)[0] * np.subtract(self._texture.shape[::-1], 1)])


def faded(image: Array, opacity: float) -> Array:
    """A premultiplied image with its opacity multiplied."""
    return image if opacity == 1 else (image * np.float32(opacity)).astype(np.uint8)


def draw_borders(image: Array, labels: Array, color: Color, opacity: float, width: int = 1) -> None:
    """Draw lines on the image where the label changes from one pixel to the next."""
    border = np.zeros(labels.shape, bool)
    border[width:] = labels[width:] != labels[:-width]
    border[:, width:] |= labels[:, width:] != labels[:, :-width]
    if np.count_nonzero(border) < MOST_BORDER * np.count_nonzero(labels >= 0):
        image[border] = np.rint((1 - opacity) * image[border] + 255 * opacity * np.array([*color, 1]))

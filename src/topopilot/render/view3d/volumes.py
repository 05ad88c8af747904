"""Images of the volumes and regions of a 3D domain. A mesh or a curvilinear grid is first sampled into voxels."""

from collections.abc import Callable, Iterator
from functools import cached_property, reduce

import numpy as np

from topopilot.data.colors import TABLE_SIZE, scale_mapping, scale_places
from topopilot.data.drawn_mesh import drawn_mesh
from topopilot.data.grid import Grid
from topopilot.data.scene import Regions, Volume
from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import read_only
from topopilot.kernels.threads import in_slabs
from topopilot.numerics.raster import raster_tetrahedra
from topopilot.render.rect import Rect
from topopilot.render.space import Space, View
from topopilot.render.theme import Theme
from topopilot.render.view3d.grid_rays import ROWS_PER_SLAB, GridSampler, Resolution
from topopilot.render.view3d.ray_kernels import Cast, cast_labels, cast_values, find_labels
from topopilot.render.view3d.surfaces import Triangles, draw_borders, faded
from topopilot.topology.stars import boundary_of

# Optical depths of fully opaque matter: across a cube of the domain's volume, and through a surface.
VOLUME_DENSITY, VOLUME_SKIN = 26.0, 2.4
REGION_DENSITY, REGION_SKIN = 2.6, 0.7
OPAQUE_SKIN = 100.0
VOXELS, MOST_VOXELS_ACROSS = 6_000_000, 600
HULL_OPACITY = 0.22
# Pixels count as alike if they differ by no more than so many levels of 255.
SMOOTH_LEVELS, DRAFT_LEVELS = 5, 20


class VolumePainter:
    """Paints one volume or set of regions in one box, and keeps what the next frame can use."""

    def __init__(self, filling: Volume | Regions, space: Space, theme: Theme) -> None:
        self.filling, self._space, self._theme = filling, space, theme

    def paint(self, view: View, rect: Rect, limits: Array, draft: bool) -> Array:
        """Premultiplied RGBA over the rectangle, of the part that lies before each pixel's depth in `limits`."""
        filling, image = self.filling, np.zeros((*limits.shape, 4), np.uint8)
        sampler = self._sampler.coarse if draft else self._sampler
        rays, step = sampler.rays(view, rect, limits.shape), sampler.step(draft)
        to_view = view.directions @ sampler.to_indices

        def run(loop: Callable[..., None], until: Array, density: float, skin: float, *looks: object) -> None:
            cast = Cast(*rays, read_only(until, np.float32), step, to_view, density / sampler.thickness, skin)
            in_slabs(loop, len(image), image, cast, sampler.samples, *looks, grain=ROWS_PER_SLAB)

        if isinstance(filling, Regions):
            skin = REGION_SKIN if filling.opacity is None else OPAQUE_SKIN
            run(cast_labels, limits, REGION_DENSITY, skin, read_only(filling.colors.reshape(-1, 3), np.float64))
            return faded(image, 1 if filling.opacity is None else filling.opacity)
        if filling.opacity:
            # Every other ray is enough to find all that there is, if those are no farther apart than a ray's samples.
            are_dense = step * view.pixels_per_unit[0] * limits.shape[1] / rect.width >= 2
            spares = (draft or are_dense) and limits.min() > -np.inf
            for until in _refining(image, limits, DRAFT_LEVELS if draft else SMOOTH_LEVELS) if spares else [limits]:
                run(cast_values, until, VOLUME_DENSITY, VOLUME_SKIN, *self._transfer)
        return faded(image, filling.opacity_factor)

    def outline_regions(self, image: Array, view: View, rect: Rect) -> None:
        """Draw the borders between regions, where they meet the domain's faces, on their image."""
        if isinstance(self.filling, Regions):
            labels, sampler = np.full(image.shape[:2], -1, np.int32), self._sampler
            rays = sampler.rays(view, rect, labels.shape)
            in_slabs(find_labels, len(labels), labels, *rays, sampler.samples, grain=ROWS_PER_SLAB)
            draw_borders(image, labels, self._theme.outline, 0.4)

    def hull(self, view: View, rect: Rect, resolution: Resolution) -> Array | None:
        """A faint image of a mesh's boundary, whose shape the volume may not show. A straight grid has none."""
        if self.filling.grid.points is None:
            return None
        seen = self._hull.raster(view, rect, resolution, np.empty((self.filling.grid.size, 0)))
        shades = np.outer(0.7 * self._hull.brightness(view) ** 2, (1, 1, 1, 0)) + np.array([0, 0, 0, 1])
        return np.asarray(np.rint(255 * HULL_OPACITY * np.vstack([shades, np.zeros(4)])).astype(np.uint8)[seen.cells])

    @cached_property
    def _hull(self) -> Triangles:
        mesh = drawn_mesh(self.filling.grid)
        return Triangles(mesh.points, boundary_of(mesh.complex), self._space)

    @cached_property
    def _sampler(self) -> GridSampler:
        filling, labeled = self.filling, isinstance(self.filling, Regions)
        samples = filling.labels if isinstance(filling, Regions) else _along_scale(filling, filling.values)
        if isinstance(filling.grid, Grid) and filling.grid.points is None:
            return GridSampler(filling.grid, samples, self._space)
        mesh = drawn_mesh(filling.grid)
        low, extents = mesh.bounds[0], np.ptp(mesh.bounds, axis=0).clip(1e-9 * mesh.diagonal)
        sides = np.linalg.norm(extents[:, None] * self._space.matrix, axis=1)
        counts = np.clip(sides * np.cbrt(VOXELS / sides.prod()), 2, MOST_VOXELS_ACROSS).astype(int)
        grid = Grid.regular(tuple(counts), tuple(extents / (counts - 1)), low)
        places = (mesh.points - low) / grid.spacing
        voxels = raster_tetrahedra(places, mesh.cells, samples[:, None], grid.shape[::-1], labeled).ravel()
        return GridSampler(grid, np.nan_to_num(voxels, nan=-1).astype(np.int32) if labeled else voxels, self._space)

    @cached_property
    def _transfer(self) -> tuple[object, ...]:
        """The arguments of `cast_values` from `window` on. Only an automatic opacity brings out strong values."""
        volume = self.filling
        assert isinstance(volume, Volume)
        knots, opacities = np.array(volume.opacity, np.float64).T
        knots, colors = _along_scale(volume, knots), read_only(volume.scale.table())
        places = (np.arange(TABLE_SIZE) + 0.5) / TABLE_SIZE
        opacity = np.interp(places, scale_places(knots, knots[0], knots[-1]), opacities)
        on_scale = scale_places(knots[0] * (1 - places) + knots[-1] * places, *volume.scale.transformed_range)
        table = _preintegrated(colors[np.clip(on_scale * TABLE_SIZE, 0, TABLE_SIZE - 1).astype(int)], opacity)
        window, ends = scale_mapping(knots[0], knots[-1]), (float(opacities[0]), float(opacities[-1]))
        strengths = np.where(places < places[opacity.argmin()], -opacity, opacity) * (volume.sample is not None)
        return window, table, ends, scale_mapping(*volume.scale.transformed_range), colors, strengths


def _refining(image: Array, limits: Array, levels: int) -> Iterator[Array]:
    """The limits for two casts into the image: of every other row and column, and then of what can't be interpolated.

    A pixel is interpolated where the four around it are within so many `levels` (Levoy 1990, volume rendering by
    adaptive refinement).
    """
    until = np.full(limits.shape, -np.inf, np.float32)
    until[::2, ::2] = limits[::2, ::2]
    yield until
    found = np.ascontiguousarray(image.view(np.uint32)[::2, ::2]).view(np.uint8).astype(np.int16)
    corners = own, right, below, beyond = found[:-1, :-1], found[:-1, 1:], found[1:, :-1], found[1:, 1:]
    differs = reduce(np.maximum, corners) - reduce(np.minimum, corners) > levels
    is_smooth, until = differs.view(np.uint32)[..., 0] == 0, limits.astype(np.float32)
    means = (own + right + 1) >> 1, (own + below + 1) >> 1, (own + right + below + beyond + 2) >> 2
    for (row, column), mean in zip(((0, 1), (1, 0), (1, 1)), means, strict=True):
        between = np.s_[row : 2 * own.shape[0] : 2, column : 2 * own.shape[1] : 2]
        image.view(np.uint32)[between] = mean.astype(np.uint8).view(np.uint32) * is_smooth[..., None]
        until[between][is_smooth] = -np.inf
    until[::2, ::2] = -np.inf
    yield until


def _along_scale(volume: Volume, values: Array) -> Array:
    """Values on the axis of the volume's colour scale. On a log scale, those up to 0 lie a decade below all else."""
    scale = volume.scale
    if scale.kind == "linear":
        return values
    lowest = min(scale.low, *(value for value, _ in volume.opacity if value > 0), np.inf)
    return scale.transformed(np.maximum(values, np.float64(lowest / 10)) if scale.kind == "log" else values).astype(
        np.float32
    )


def _preintegrated(colors: Array, opacities: Array) -> Array:
    """The mean colour and opacity between any two rows."""
    weights = opacities + 1e-9
    sums = np.cumsum(np.vstack([np.zeros(4), np.column_stack([colors * weights[:, None], weights])]), axis=0)
    rows = np.arange(len(colors))
    first, last = np.minimum.outer(rows, rows), np.maximum.outer(rows, rows) + 1
    table = sums[last] - sums[first]
    table[..., :3] /= table[..., 3:]
    table[..., 3] /= last - first
    return read_only(table, np.float32)

"""Images of the primitives that fill a grid: heatmaps, volumes and regions."""

from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import DTypeLike

from topopilot.data.colors import TABLE_SIZE, color_table, scale_mapping, scale_places
from topopilot.data.grid import Grid
from topopilot.data.scene import ColorScale, Heatmap, Regions, Volume
from topopilot.kernels.arrays import Array
from topopilot.kernels.threads import in_slabs
from topopilot.render.rect import Rect
from topopilot.render.space import Space, View
from topopilot.render.theme import Theme
from topopilot.render.view3d.rays import Shape, cast_labels, cast_values, find_labels, paint_values

Filling = Heatmap | Volume | Regions

LOOKUP_SIZE = 1 << 14
ROWS_PER_SLAB = 8
DRAFT_SAMPLES = 1_500_000
DRAFT_RAYS = 40_000
# Optical depths of fully opaque matter: across a cube of the domain's volume, and through a surface.
VOLUME_DENSITY, VOLUME_SKIN = 26.0, 2.4
REGION_DENSITY, REGION_SKIN = 2.6, 0.7
# Borders are left out when they would take up more of the regions than this.
MOST_BORDER = 0.16
_WINDOW_MARGIN = 1e-6


class Painter:
    """Paints one primitive in one space, and keeps what the next frame can use."""

    hides = 0.3
    """However dense it is, it hides only this share of a shape behind it."""

    def __init__(self, filling: Filling, space: Space, theme: Theme) -> None:
        self.filling, self._space, self._theme = filling, space, theme
        self._last: tuple[object, Array] | None = None

    @property
    def solid(self) -> bool:
        return self.filling.grid.dimension == 3

    def paints(self, other: Filling) -> bool:
        """Whether `other` looks the same, though it may be a new object."""
        mine, theirs = vars(self.filling), vars(other)
        return type(other) is type(self.filling) and all(_same(mine[name], theirs[name]) for name in mine)

    def image(self, view: View, rect: Rect, draft: bool) -> Array:
        """Premultiplied RGBA that covers `rect`, at whatever resolution suits."""
        key = (view.rays(rect, 1, 1).tobytes(), rect, draft)
        if self._last is None or self._last[0] not in (key, (*key[:2], False)):
            self._last = key, self._paint(view, rect, draft)
        return self._last[1]

    def veil(self, view: View, rect: Rect, depths: Array, draft: bool) -> Array:
        """The part of a solid that lies before these depths."""
        sampler = self._coarse if draft else self._fine
        image = np.zeros((*depths.shape, 4), np.uint8)
        rays = sampler.rays(view, rect, depths.shape)
        step = sampler.step(draft)
        common = (len(image), image, rays, sampler.shape, sampler.lookup, frozen(depths, np.float32), step)
        thickness = float(np.cbrt(abs(np.linalg.det(sampler.edges))))
        if isinstance(self.filling, Regions):
            glass = (frozen(self.filling.colors.reshape(-1, 3), np.float64), REGION_DENSITY / thickness, REGION_SKIN)
            in_slabs(cast_labels, *common, sampler.samples, *glass, grain=ROWS_PER_SLAB)
        elif isinstance(self.filling, Volume) and self.filling.opacity:
            # A little wider than the curve, or a plateau at its very end would fall outside.
            first, last = self.filling.opacity[0], self.filling.opacity[-1]
            margin = _WINDOW_MARGIN * last[0] - _WINDOW_MARGIN * first[0]
            window = scale_mapping(first[0] - margin * bool(first[1]), last[0] + margin * bool(last[1]))
            matter = (
                _transfer_table(self.filling.scale, self.filling.opacity),
                VOLUME_DENSITY / thickness,
                VOLUME_SKIN,
            )
            to_view = view.directions @ sampler.to_indices
            in_slabs(cast_values, *common, sampler.samples, *window, *matter, to_view, grain=ROWS_PER_SLAB)
        return image

    def _paint(self, view: View, rect: Rect, draft: bool) -> Array:
        if self.solid:
            detail = min(1.0, (DRAFT_RAYS / (rect.width * rect.height)) ** 0.5) if draft else 1.0
            image = self.veil(view, rect, np.full(resolution_of(rect, detail), np.inf, np.float32), draft)
            if isinstance(self.filling, Regions) and not draft:
                self._draw_borders(image, self._labels(view, rect, image.shape[:2]), width=1)
            return image
        resolution = resolution_of(rect, 0.5 if draft else 2)
        if isinstance(self.filling, Regions):
            return self._flat_regions(self.filling, self._labels(view, rect, resolution), draft)
        return self._heatmap(self.filling, view, rect, resolution)

    def _heatmap(self, heatmap: Heatmap | Volume, view: View, rect: Rect, resolution: tuple[int, ...]) -> Array:
        sampler, scale = self._fine, heatmap.scale
        rays = sampler.rays(view, rect, resolution)
        texture = self._texture
        texture_rays = np.zeros((4, 3))
        for side, axis in enumerate(sampler.grid.lattice.axes):
            texture_rays[:, side] = rays[:, axis] * (texture.shape[1 - side] - 1) / max(sampler.shape[axis] - 1, 1)
        image = np.zeros((*resolution, 4), np.uint8)
        coloring = (*scale_mapping(scale.low, scale.high), color_table(scale.colormap), self._theme.missing)
        shading = (frozen(texture.ravel(), np.float32), (texture.shape[1], texture.shape[0], 1), texture_rays)
        grid = (rays, sampler.shape, sampler.lookup, sampler.samples)
        in_slabs(paint_values, len(image), image, *grid, *coloring, *shading, grain=ROWS_PER_SLAB)
        return image

    def _labels(self, view: View, rect: Rect, resolution: tuple[int, ...]) -> Array:
        sampler, found = self._fine, np.full(resolution, -1, np.int32)
        grid = (sampler.rays(view, rect, resolution), sampler.shape, sampler.lookup, sampler.samples)
        in_slabs(find_labels, len(found), found, *grid, grain=ROWS_PER_SLAB)
        return found

    def _flat_regions(self, regions: Regions, labels: Array, draft: bool) -> Array:
        palette = np.zeros((len(regions.colors) + 1, 4), np.uint8)
        palette[1:, :3], palette[1:, 3] = np.rint(255 * regions.colors.reshape(-1, 3)), 255
        image = np.asarray(palette.take(labels + 1, axis=0, mode="clip"))
        if not draft:
            self._draw_borders(image, labels, width=max(1, round(max(labels.shape) / 1100)))
        return image

    def _draw_borders(self, image: Array, labels: Array, width: int) -> None:
        border = np.zeros(labels.shape, bool)
        border[width:] = labels[width:] != labels[:-width]
        border[:, width:] |= labels[:, width:] != labels[:, :-width]
        if np.count_nonzero(border) < MOST_BORDER * np.count_nonzero(labels >= 0):
            ink = 0.4 if self.solid else 0.65
            image[border] = np.rint((1 - ink) * image[border] + 255 * ink * np.array([*self._theme.outline, 1]))

    @property
    def _texture(self) -> Array:
        filling = self.filling
        return filling.texture if isinstance(filling, Heatmap) and filling.texture is not None else np.empty((0, 0))

    def _on_grid(self) -> tuple[Grid, Array]:
        assert isinstance(self.filling.grid, Grid)
        return self.filling.grid, self.filling.labels if isinstance(self.filling, Regions) else self.filling.values

    @cached_property
    def _fine(self) -> "_Sampler":
        grid, samples = self._on_grid()
        dtype = np.int32 if isinstance(self.filling, Regions) else np.result_type(samples, np.float32)
        return _Sampler(grid, frozen(samples, dtype), self._space)

    @cached_property
    def _coarse(self) -> "_Sampler":
        """Few enough samples to stay in the processor's cache while the camera moves."""
        grid = self._fine.grid
        share = (DRAFT_SAMPLES / grid.size) ** (1 / 3)
        if share >= 1:
            return self._fine
        i, j, k = (np.linspace(0, n - 1, max(2, round(n * share))).round().astype(int) for n in grid.shape)
        samples = self._fine.samples.reshape(grid.shape[::-1])[np.ix_(k, j, i)]
        x, y, z = (
            np.linspace(ticks[0], ticks[-1], len(kept)) if _even(ticks) else ticks[kept]
            for ticks, kept in zip(grid.ticks, (i, j, k), strict=True)
        )
        return _Sampler(replace(grid, ticks=(x, y, z)), frozen(samples.ravel(), samples.dtype), self._space)


class _Sampler:
    """A grid's samples, and the way from box coordinates to their indices."""

    def __init__(self, grid: Grid, samples: Array, space: Space) -> None:
        if samples.shape != (grid.size,):
            raise ValueError(f"A grid of {grid.size} points can't be painted with an array of shape {samples.shape}.")
        self.grid, self.samples = grid, samples
        self.shape: Shape = grid.shape
        self._axes = list(grid.lattice.axes)
        self._start = space.to_box(grid.locate(np.zeros((1, 3))))[0]
        spans = np.array([ticks[-1] - ticks[0] or space.unit for ticks in grid.ticks])
        self.edges = spans[:, None] * grid.basis @ space.matrix
        self._normal = np.cross(*self.edges[self._axes]) if grid.dimension == 2 else None
        self.to_indices = np.zeros((3, 3))
        self.to_indices[:, self._axes] = np.linalg.pinv(self.edges[self._axes])
        self.to_indices *= np.array(grid.shape) - 1
        even = all(map(_even, grid.ticks))
        self.lookup = np.empty((3, 0)) if even else np.array([_index_lookup(ticks) for ticks in grid.ticks])

    def rays(self, view: View, rect: Rect, resolution: tuple[int, ...]) -> Array:
        rays = view.rays(rect, resolution[1], resolution[0])
        rays[0] -= self._start
        if self._normal is not None:
            slope = rays[3] @ self._normal
            if abs(slope) < 1e-9 * np.linalg.norm(self._normal):
                # Seen edge on, so every ray misses.
                return np.array([[-1.0] * 3, *np.zeros((3, 3))])
            rays -= np.outer(rays @ self._normal / slope, rays[3])
            rays[3] = 0
        return np.asarray(rays @ self.to_indices)

    def step(self, draft: bool) -> float:
        """About a cell, in box units."""
        cell = float(np.cbrt(abs(np.linalg.det(self.edges)) / np.prod(np.array(self.shape) - 1.0)))
        return float(np.clip(1.5 * cell, 1 / 90, 1 / 50) if draft else np.clip(0.8 * cell, 1 / 400, 1 / 120))


@lru_cache(maxsize=8)
def _transfer_table(scale: ColorScale, curve: tuple[tuple[float, float], ...]) -> Array:
    """The mean colour and opacity between any two places in the visible window."""
    knots, opacities = np.array(curve).T
    places = (np.arange(TABLE_SIZE) + 0.5) / TABLE_SIZE
    opacity = np.interp(places, scale_places(knots, knots[0], knots[-1]), opacities) + 1e-9
    on_scale = scale_places(knots[0] * (1 - places) + knots[-1] * places, scale.low, scale.high)
    colors = color_table(scale.colormap)[np.clip(on_scale * TABLE_SIZE, 0, TABLE_SIZE - 1).astype(int)]
    sums = np.cumsum(np.vstack([np.zeros(4), np.column_stack([colors * opacity[:, None], opacity])]), axis=0)
    rows = np.arange(TABLE_SIZE)
    first, last = np.minimum.outer(rows, rows), np.maximum.outer(rows, rows) + 1
    table = sums[last] - sums[first]
    table[..., :3] /= table[..., 3:]
    table[..., 3] /= last - first
    return frozen(table, np.float32)


def _even(ticks: Array) -> bool:
    straight = np.linspace(ticks[0], ticks[-1], len(ticks))
    return bool(np.abs(ticks - straight).max() <= 0.01 * abs(ticks[-1] - ticks[0]) / len(ticks))


def _index_lookup(ticks: Array) -> Array:
    places = (ticks - ticks[0]) / (ticks[-1] - ticks[0] or 1)
    return np.asarray(np.interp(np.linspace(0, 1, LOOKUP_SIZE), places, np.arange(len(ticks))))


def resolution_of(rect: Rect, detail: float) -> tuple[int, int]:
    return max(1, round(rect.height * detail)), max(1, round(rect.width * detail))


def frozen(array: Array, dtype: DTypeLike) -> Array:
    """Contiguous and read-only, so that a kernel is compiled once for each number type."""
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


def _same(one: object, other: object) -> bool:
    return one is other if isinstance(one, np.ndarray) or isinstance(other, np.ndarray) else one == other

"""The rays through a straight grid's samples, as the kernels take them."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from topopilot.data.grid import Grid
from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import read_only
from topopilot.render.rect import Rect
from topopilot.render.space import Space, View
from topopilot.render.view3d.ray_kernels import Shape

ROWS_PER_SLAB = 8
LOOKUP_SIZE = 1 << 14
DRAFT_SAMPLES = 1_500_000

Resolution = tuple[int, ...]
"""An image's rows and columns."""


class GridSampler:
    """A grid's samples, and the map from the box's coordinates to their indices."""

    def __init__(self, grid: Grid, samples: Array, space: Space) -> None:
        if samples.shape != (grid.size,):
            raise ValueError(f"A grid of {grid.size} points can't be painted with an array of shape {samples.shape}.")
        self.grid, self._space, axes = grid, space, list(grid.lattice.axes)
        self.samples = read_only(
            samples, np.int32 if samples.dtype.kind == "i" else np.result_type(samples, np.float32)
        )
        self._start = space.to_box(grid.locate(np.zeros((1, 3))))[0]
        spans = np.array([ticks[-1] - ticks[0] or space.unit for ticks in grid.ticks])
        self._edges = spans[:, None] * grid.basis @ space.matrix
        self._normal = np.cross(*self._edges[axes]) if grid.dimension == 2 else None
        self.to_indices = np.zeros((3, 3))
        self.to_indices[:, axes] = np.linalg.pinv(self._edges[axes])
        self.to_indices *= np.array(grid.shape) - 1
        even = all(map(_is_even, grid.ticks))
        self._lookup = np.empty((3, 0)) if even else np.array([_index_lookup(ticks) for ticks in grid.ticks])

    @cached_property
    def coarse(self) -> "GridSampler":
        """A 3D grid with few enough samples to stay in the processor's cache while the camera moves."""
        grid = self.grid
        share = (DRAFT_SAMPLES / grid.size) ** (1 / 3)
        if share >= 1:
            return self
        i, j, k = (np.linspace(0, n - 1, max(2, round(n * share))).round().astype(int) for n in grid.shape)
        samples = self.samples.reshape(grid.shape[::-1])[np.ix_(k, j, i)]
        x, y, z = (
            np.linspace(ticks[0], ticks[-1], len(kept)) if _is_even(ticks) else ticks[kept]
            for ticks, kept in zip(grid.ticks, (i, j, k), strict=True)
        )
        return GridSampler(replace(grid, ticks=(x, y, z)), samples.ravel(), self._space)

    @property
    def thickness(self) -> float:
        """The side of a cube of a 3D grid's volume, in the box's units."""
        return float(np.cbrt(abs(np.linalg.det(self._edges))))

    def step(self, draft: bool) -> float:
        """The distance between a ray's samples in a 3D grid, in the box's units. It is about a cell."""
        cell = self.thickness / float(np.cbrt(np.prod(np.array(self.grid.shape) - 1.0)))
        return float(np.clip(1.5 * cell, 1 / 90, 1 / 50) if draft else np.clip(0.8 * cell, 1 / 400, 1 / 120))

    def rays(self, view: View, rect: Rect, resolution: Resolution) -> tuple[Array, Shape, Array]:
        """The kernels' `rays`, `shape` and `lookup` for an image over the rectangle."""
        rays = self._from_grid_start(view, rect, resolution)
        if self._normal is not None:
            if (depths := self._plane_depths(rays)) is None:
                return np.array([[-1.0] * 3, *np.zeros((3, 3))]), self.grid.shape, self._lookup  # All miss.
            rays += np.outer(depths, rays[3])
            rays[3] = 0
        return rays @ self.to_indices, self.grid.shape, self._lookup

    def depths(self, view: View, rect: Rect, resolution: Resolution) -> Array:
        """How far each pixel's ray goes to a flat grid's plane, counted from the depth of the box's centre."""
        slopes = self._plane_depths(self._from_grid_start(view, rect, resolution))
        first, across, down, _ = np.zeros(4, np.float32) if slopes is None else slopes.astype(np.float32)
        rows, columns = (np.arange(count, dtype=np.float32) for count in resolution)
        return np.asarray(np.add.outer(first + down * rows, across * columns))

    def _from_grid_start(self, view: View, rect: Rect, resolution: Resolution) -> Array:
        rays = view.rays(rect, resolution[1], resolution[0])
        rays[0] -= self._start
        return rays

    def _plane_depths(self, rays: Array) -> Array | None:
        """The first ray's depth at a flat grid's plane, and its steps to the next column and row. None if edge on."""
        assert self._normal is not None
        slope = rays[3] @ self._normal
        return None if abs(slope) < 1e-9 * np.linalg.norm(self._normal) else -rays @ self._normal / slope


def resolution_of(rect: Rect, detail: float) -> Resolution:
    """The rows and columns of an image over the rectangle, with `detail` pixels for each of its own."""
    return max(1, round(rect.height * detail)), max(1, round(rect.width * detail))


def _is_even(ticks: Array) -> bool:
    straight = np.linspace(ticks[0], ticks[-1], len(ticks))
    return bool(np.abs(ticks - straight).max() <= 0.01 * abs(ticks[-1] - ticks[0]) / len(ticks))


def _index_lookup(ticks: Array) -> Array:
    places = (ticks - ticks[0]) / (ticks[-1] - ticks[0] or 1)
    return np.asarray(np.interp(np.linspace(0, 1, LOOKUP_SIZE), places, np.arange(len(ticks))))

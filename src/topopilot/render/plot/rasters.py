"""Heatmaps and regions of a flat domain, as pixels."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from topopilot.data.colors import TABLE_SIZE
from topopilot.data.drawn_mesh import drawn_mesh, simplices_of
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.data.scene import Heatmap, Regions
from topopilot.kernels.arrays import Array
from topopilot.numerics.raster import raster_triangles
from topopilot.numerics.resample import resample
from topopilot.render.plot.earth import shortest_span, wrapped
from topopilot.render.theme import Theme

Sample = Callable[[Array, Array], Array]
"""From the two coordinates of pixels to their values: NaN where one is missing, and infinite outside the domain."""

# Borders are left out when they would take up more of the regions than this.
MOST_BORDER = 0.16
_FARTHEST_PLACE = 1e6
_SAMPLES_ACROSS_A_MAP = 2400


class FieldRaster:
    """One heatmap or set of regions. `axes` has the two directions in the world that places are measured along."""

    def __init__(self, filling: Heatmap | Regions, axes: Array, theme: Theme) -> None:
        self.filling, self._axes, self._theme = filling, axes, theme

    def pixels(self, u: Array, v: Array, opacity: float, border: int) -> Array:
        """RGBA bytes for the places at an even lattice of pixels. Regions get borders that are `border` pixels wide."""
        filling, values = self.filling, self._sample(u, v)
        if isinstance(filling, Regions):
            labels = np.where(np.isfinite(values), values, -1).astype(np.int32)
            image = _looked_up(np.vstack([np.zeros(4), _with_alpha(filling.colors, opacity)]), labels + 1)
            if border:
                self._draw_borders(image, labels, border)
            return image
        colors = _with_alpha(np.vstack([filling.scale.table(), self._theme.missing, self._theme.missing]), opacity)
        colors[-1, 3], colors[-2, 3] = 0, opacity == 1
        rows = np.nan_to_num((values * TABLE_SIZE).clip(0, TABLE_SIZE - 1), nan=TABLE_SIZE, copy=False)
        rows[values == np.inf] = TABLE_SIZE + 1
        image = _looked_up(colors, rows.astype(np.int16))
        if filling.texture is not None:
            shares = self._shares(u, v)
            height, width = filling.texture.shape
            streaks = resample(filling.texture, shares[0] * (width - 1), shares[1] * (height - 1))
            _shade(image, np.where(np.isfinite(streaks + values), streaks, np.float32(0.5)))
        return image

    @cached_property
    def _sample(self) -> Sample:
        filling, grid = self.filling, self.filling.grid
        if isinstance(filling, Regions):
            rows, labels = filling.labels, True
        else:
            rows, labels = filling.scale.places(filling.values).clip(-_FARTHEST_PLACE, _FARTHEST_PLACE), False
        if isinstance(grid, Grid) and grid.points is None:
            return _on_grid(grid, self._axes, rows, labels)
        if grid.geographic:
            return _on_curvilinear_map(grid, rows, labels)
        mesh = drawn_mesh(grid)
        return lambda u, v: _on_triangles(mesh.points @ self._axes.T, mesh.cells, rows, labels, u[0], v[:, 0])

    def _shares(self, u: Array, v: Array) -> list[Array]:
        """How far across the texture the places are, each way."""
        grid = self.filling.grid
        if isinstance(grid, Grid) and grid.points is None:
            along = _along_grid(grid, self._axes, u, v)
            ends = [grid.ticks[axis][[0, -1]] for axis in grid.lattice.axes]
        else:
            ends = list(self._frame_bounds)
            along = _mixed(wrapped(u, ends[0][0]) if grid.geographic else u, v, self._axes @ grid.frame.T)
        return [((part - low) / (high - low or 1)).clip(0, 1) for part, (low, high) in zip(along, ends, strict=True)]

    @cached_property
    def _frame_bounds(self) -> Array:
        along = drawn_mesh(self.filling.grid).points @ self.filling.grid.frame.T
        return np.column_stack([along.min(axis=0), along.max(axis=0)])

    def _draw_borders(self, image: Array, labels: Array, width: int) -> None:
        border = np.zeros(labels.shape, bool)
        border[width:] = labels[width:] != labels[:-width]
        border[:, width:] |= labels[:, width:] != labels[:, :-width]
        if np.count_nonzero(border) < MOST_BORDER * np.count_nonzero(labels >= 0):
            image[border] = np.rint(0.35 * image[border] + 255 * 0.65 * np.array([*self._theme.outline, 1]))


def samples_across(domain: Domain) -> float:
    """About how many samples lie along its longer side."""
    return max(domain.shape) if isinstance(domain, Grid) else float(np.sqrt(domain.size))


def _with_alpha(colors: Array, opacity: float) -> Array:
    colors = np.reshape(colors, (-1, 3))
    return np.column_stack([colors, np.full(len(colors), opacity)])


def _looked_up(colors: Array, rows: Array) -> Array:
    packed = np.rint(255 * colors).astype(np.uint8, order="C").view(np.uint32)[:, 0]
    return np.asarray(packed.take(rows, mode="clip")[..., None].view(np.uint8))


def _shade(image: Array, streaks: Array) -> None:
    """Darker for a streak below a half, and paler for one above."""
    shade = (2 * streaks - 1).clip(-1, 1)
    white = 0.42 * np.maximum(shade, 0)
    kept = 1 + 0.62 * np.minimum(shade, 0) - white
    for channel in range(3):
        image[..., channel] = image[..., channel] * kept + (255 * white + 0.5)


def _mixed(u: Array, v: Array, matrix: Array) -> list[Array]:
    """Rows of (u, v) times the matrix. A coordinate that has no part is left out, so the result may stay narrow."""
    counts = np.abs(matrix) > 1e-12 * np.abs(matrix).max(axis=0)
    parts = [
        [part * share for part, share, on in zip((u, v), *side, strict=True) if on]
        for side in zip(matrix.T, counts.T, strict=True)
    ]
    return [sum(side[1:], side[0]) for side in parts]


def _along_grid(grid: Grid, axes: Array, u: Array, v: Array) -> list[Array]:
    """The places in the measure of the ticks of the grid's two axes."""
    start = grid.origin + sum(grid.ticks[axis][0] * grid.basis[axis] for axis in {0, 1, 2} - {*grid.lattice.axes})
    if grid.geographic and axes[0, 0] == 1:
        west = grid.bounds[0, 0] - (
            grid.cell_sides[0] if grid.periodic[0] and grid.spacing[0] * grid.basis[0, 0] < 0 else 0
        )
        u = wrapped(u, west - 1e-9)
    first, second = axes @ start
    return _mixed(u - first, v - second, np.linalg.inv(grid.basis[list(grid.lattice.axes)] @ axes.T))


def _on_grid(grid: Grid, axes: Array, rows: Array, labels: bool) -> Sample:
    first, second = grid.lattice.axes
    samples = np.asarray(rows, np.float32).reshape(grid.shape[second], grid.shape[first])
    ticks = [grid.ticks[first], grid.ticks[second]]
    indices = [np.arange(len(own), dtype=float) for own in ticks]
    if grid.geographic and grid.periodic[0] and first == 0:
        ticks[0], indices[0] = np.append(ticks[0], ticks[0][-1] + grid.spacing[0]), np.arange(len(ticks[0]) + 1.0)
    if grid.geographic and grid.periodic[0] and (first, second) == (0, 1) and len(ticks[1]) > 1:
        # The rows next to the poles reach up to them, or a globe would have a hole there.
        latitudes = np.abs(grid.coordinate(1).ravel()[[0, -1]])
        reach = np.where(latitudes + grid.cell_sides[1] >= 90, grid.spacing[1], 0) * (-1, 1)
        ticks[1], indices[1] = (
            np.insert(ticks[1], [0, len(ticks[1])], ticks[1][[0, -1]] + reach),
            np.pad(indices[1], 1, "edge"),
        )

    def sample(u: Array, v: Array) -> Array:
        columns, rows = map(_index, _along_grid(grid, axes, u, v), ticks, indices)
        return resample(samples, columns, rows, labels)

    return sample


def _index(along: Array, ticks: Array, indices: Array) -> Array:
    if len(ticks) == 1:
        return 0 * along
    way = np.sign(ticks[-1] - ticks[0])
    return np.asarray(np.interp(way * along, way * ticks, indices, left=np.nan, right=np.nan))


def _on_triangles(places: Array, cells: Array, rows: Array, labels: bool, u: Array, v: Array) -> Array:
    """`u` and `v` are the evenly spaced coordinates of the columns and the rows of pixels."""
    first, pitch = np.array([u[0], v[0]]), [(along[-1] - along[0]) / max(len(along) - 1, 1) or 1 for along in (u, v)]
    pixels = np.column_stack([(places - first) / pitch, np.zeros(len(places))])
    seen = raster_triangles(pixels, cells, rows[:, None], (len(v), len(u)), labels)
    return np.where(seen.cells < 0, np.float32(np.inf), seen.samples[..., 0])


def _on_curvilinear_map(grid: Domain, rows: Array, labels: bool) -> Sample:
    """It is first laid on an even grid of longitudes and latitudes, which any projection can then look up."""
    cells, places = simplices_of(grid), grid.all_positions()[:, :2]
    (west, east), (south, north) = shortest_span(places[:, 0]), grid.bounds[:, 1]
    pitch = max(east - west, north - south) / _SAMPLES_ACROSS_A_MAP
    u, v = (np.linspace(low, high, int((high - low) / pitch) + 2) for low, high in ((west, east), (south, north)))
    values = np.full((len(v), len(u)), np.inf, np.float32)
    # A cell that one cut of the longitudes tears apart is whole under the other.
    for cut in (west - 180, west + 180, west):
        longitudes = wrapped(places[:, 0], cut)
        whole = cells[np.ptp(longitudes[cells], axis=1) < 180]
        found = _on_triangles(np.column_stack([longitudes, places[:, 1]]), whole, rows, labels, u, v)
        values = np.where(found == np.inf, values, found)
    even = Grid((u, v, np.zeros(1)), np.zeros(3), np.eye(3), geographic=True)
    inner = _on_grid(even, np.eye(3)[:2], np.where(values == np.inf, np.nan, values), labels)
    outer = _on_grid(even, np.eye(3)[:2], values == np.inf, True)
    return lambda u, v: np.where(outer(u, v) == 0, inner(u, v), np.float32(np.inf))

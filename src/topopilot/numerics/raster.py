"""Samples what a triangulation's vertices hold at whole coordinates: the pixels or voxels of an image.

`rows` is (n, k). It is interpolated linearly, unless it holds labels: then the one with the most weight is taken.
"""

import math
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, read_only
from topopilot.kernels.threads import in_slabs

_SLACK = 1e-9  # so that no sample falls between two cells


class Raster(NamedTuple):
    """Indexed [row, column]. Where no triangle is seen, the cell is -1, the depth infinite and the samples NaN."""

    cells: Array
    depths: Array
    samples: Array


def raster_triangles(places: Array, triangles: Array, rows: Array, shape: tuple[int, ...], labels: bool) -> Raster:
    """Draw (c, 3) triangles into an image of `shape` (rows, columns), with a depth buffer.

    `places` is (n, 3): each vertex's column, row and depth. Each pixel gets the least deep triangle.
    """
    samples = np.full((*shape, rows.shape[1]), np.nan, np.float32)
    raster = Raster(np.full(shape, -1, np.int32), np.full(shape, np.inf, np.float32), samples)
    in_slabs(_fill_triangles, shape[0], *_plain(places, triangles, rows), labels, *raster, grain=shape[0] // 4)
    return raster


def raster_tetrahedra(places: Array, tetrahedra: Array, rows: Array, shape: tuple[int, ...], labels: bool) -> Array:
    """Sample (c, 4) tetrahedra at the voxels of a volume of `shape` (nz, ny, nx).

    `places` is (n, 3): each vertex's position in voxels, as (x, y, z). Returns float32 samples indexed [z, y, x, column
    of `rows`], with NaN outside the mesh.
    """
    samples = np.full((*shape, rows.shape[1]), np.nan, np.float32)
    in_slabs(_fill_tetrahedra, shape[0], *_plain(places, tetrahedra, rows), labels, samples, grain=shape[0] // 4)
    return samples


def _plain(places: Array, cells: Array, rows: Array) -> tuple[Array, ...]:
    return read_only(places, np.float64), read_only(cells, np.int64), read_only(rows, np.float64)


@in_place_kernel
def _reach(places: Array, cells: Array, cell: int, axis: int, start: int, stop: int) -> tuple[int, int]:
    """The whole coordinates from `start` to `stop` that a cell spans along one axis."""
    low = high = places[cells[cell, 0], axis]
    for corner in range(1, cells.shape[1]):
        low, high = min(low, places[cells[cell, corner], axis]), max(high, places[cells[cell, corner], axis])
    return math.ceil(min(max(low - _SLACK, start), stop)), math.floor(max(min(high + _SLACK, stop - 1), start - 1)) + 1


@in_place_kernel
def _mix(rows: Array, cells: Array, cell: int, weights: tuple[float, ...], column: int, labels: bool) -> float:
    """One column of `rows` at the point of a cell that has these barycentric weights."""
    total = most = 0.0
    for corner in range(len(weights)):
        own = rows[cells[cell, corner], column]
        if labels:
            support = 0.0
            for other in range(len(weights)):
                support += weights[other] if rows[cells[cell, other], column] == own else 0.0
            if support > most:
                total, most = own, support
        else:
            total += weights[corner] * own
    return total


@in_place_kernel
def _fill_triangles(
    start: int,
    stop: int,
    places: Array,
    cells: Array,
    rows: Array,
    labels: bool,
    seen: Array,
    depths: Array,
    samples: Array,
) -> None:
    for cell in range(len(cells)):
        top, bottom = _reach(places, cells, cell, 1, start, stop)
        if top >= bottom:
            continue
        left, right = _reach(places, cells, cell, 0, 0, seen.shape[1])
        a, b, c = cells[cell, 0], cells[cell, 1], cells[cell, 2]
        bx, by = places[b, 0] - places[a, 0], places[b, 1] - places[a, 1]
        cx, cy = places[c, 0] - places[a, 0], places[c, 1] - places[a, 1]
        area = bx * cy - by * cx
        if area == 0:
            continue
        for row in range(top, bottom):
            for column in range(left, right):
                x, y = column - places[a, 0], row - places[a, 1]
                u, v = (x * cy - y * cx) / area, (bx * y - by * x) / area
                depth = (1 - u - v) * places[a, 2] + u * places[b, 2] + v * places[c, 2]
                if min(u, v, 1 - u - v) >= -_SLACK and depth < depths[row, column]:
                    seen[row, column], depths[row, column] = cell, depth
                    for part in range(rows.shape[1]):
                        samples[row, column, part] = _mix(rows, cells, cell, (1 - u - v, u, v), part, labels)


@in_place_kernel
def _offset(places: Array, start: int, end: int) -> tuple[float, float, float]:
    return places[end, 0] - places[start, 0], places[end, 1] - places[start, 1], places[end, 2] - places[start, 2]


@in_place_kernel
def _volume(a: tuple[float, float, float], b: tuple[float, float, float], c: tuple[float, float, float]) -> float:
    return a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) + a[2] * (b[0] * c[1] - b[1] * c[0])


@in_place_kernel
def _fill_tetrahedra(
    start: int, stop: int, places: Array, cells: Array, rows: Array, labels: bool, samples: Array
) -> None:
    for cell in range(len(cells)):
        floor, ceiling = _reach(places, cells, cell, 2, start, stop)
        if floor >= ceiling:
            continue
        front, back = _reach(places, cells, cell, 1, 0, samples.shape[1])
        left, right = _reach(places, cells, cell, 0, 0, samples.shape[2])
        a = cells[cell, 0]
        b, c, d = (
            _offset(places, a, cells[cell, 1]),
            _offset(places, a, cells[cell, 2]),
            _offset(places, a, cells[cell, 3]),
        )
        whole = _volume(b, c, d)
        if whole == 0:
            continue
        for k in range(floor, ceiling):
            for j in range(front, back):
                has_entered = False
                for i in range(left, right):
                    at = i - places[a, 0], j - places[a, 1], k - places[a, 2]
                    u, v, w = _volume(at, c, d) / whole, _volume(b, at, d) / whole, _volume(b, c, at) / whole
                    if min(u, v, w, 1 - u - v - w) >= -_SLACK:
                        has_entered = True
                        for part in range(rows.shape[1]):
                            samples[k, j, i, part] = _mix(rows, cells, cell, (1 - u - v - w, u, v, w), part, labels)
                    elif has_entered:
                        break

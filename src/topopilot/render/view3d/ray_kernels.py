"""Compiled loops that sample a grid along one ray for each pixel.

VTK's volume mappers know neither missing values nor uneven ticks, and its meshes are slow for large flat
grids without a GPU. Here a grid is read in place, at any size.

`rays` has four rows: the first ray's start, the steps to the next column and row, and the direction of all rays
(zero on a flat grid, where each starts on the grid). They are in the indices that the grid would have if its
ticks were even, and a row of `lookup` turns those into true ones; it has no columns if the ticks are even.
Images are premultiplied RGBA, and must start blank.
"""

import math
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, inlined, kernel

Point = tuple[float, float, float]
Shape = tuple[int, int, int]

OPAQUE = 0.99
# A ray is lit anew only after it has gathered this much, as a gradient costs four more samples.
RELIGHT = 0.03
# How quickly what lies before a stronger value gives way to it.
EMPHASIS = 6.0
# Once a ray has gathered this opacity on one side of the background, the other side no longer shows through.
COMMITTED = 0.6


class Cast(NamedTuple):
    """How rays are cast through a 3D grid, whatever it holds."""

    rays: Array
    shape: Shape
    lookup: Array
    limits: Array
    """The depth at which each ray stops. Minus infinity skips it."""
    step: float
    """The distance between a ray's samples."""
    to_view: Array
    """Takes a gradient in the grid's indices to the directions right, up and toward the eye."""
    density: float
    """What opaque matter absorbs for each unit of length."""
    skin: float
    """What it absorbs besides, where a ray crosses its surface."""


@in_place_kernel
def between(level: float, low: float, high: float) -> float:
    """The nearest number in the range, and `low` for NaN. It compiles sooner than `min` and `max` do."""
    return high if level > high else level if level > low else low


@in_place_kernel
def _point(rays: Array, column: int, row: int, depth: float) -> Point:
    """Where a pixel's ray is at this depth, in even indices."""
    x = y = z = 0.0
    for axis in range(3):
        x, y, z = y, z, rays[0, axis] + column * rays[1, axis] + row * rays[2, axis] + depth * rays[3, axis]
    return x, y, z


@in_place_kernel
def _span(rays: Array, column: int, row: int, shape: Shape) -> tuple[float, float]:
    """The depths at which a ray enters and leaves the grid. They are the wrong way round if it misses."""
    start = _point(rays, column, row, 0.0)
    near, far = -1e30, 1e30
    for axis in range(3):
        way, last = rays[3, axis], shape[axis] - 1
        if way != 0:
            one, other = -start[axis] / way, (last - start[axis]) / way
            near, far = max(near, min(one, other)), min(far, max(one, other))
        elif not 0 <= start[axis] <= last:
            return 1.0, 0.0
    return (0.0, 0.0) if far == 1e30 else (near, far)


@in_place_kernel
def _true_point(lookup: Array, shape: Shape, point: Point) -> Point:
    x = y = z = 0.0
    cells = lookup.shape[1] - 1
    for axis in range(3):
        share = between(point[axis] / max(shape[axis] - 1.0, 1.0), 0.0, 1.0)
        cell = _table_row(share, cells)
        below = lookup[axis, cell]
        x, y, z = y, z, below + (share * cells - cell) * (lookup[axis, cell + 1] - below)
    return x, y, z


# As a call, it would make a ray a third slower.
@inlined
def _sample_point(rays: Array, shape: Shape, lookup: Array, column: int, row: int, depth: float) -> Point:
    """Where a pixel's ray is at this depth, in the grid's true indices."""
    point = _point(rays, column, row, depth)
    return _true_point(lookup, shape, point) if lookup.shape[1] else point


@in_place_kernel
def _ray(rays: Array, shape: Shape, column: int, row: int, limit: float) -> tuple[float, float, float]:
    """The depths between which a pixel's ray is cast, and the brightness of the face through which it enters.

    Each pair of the grid's faces has its own brightness, or a block would look flat.
    """
    near, far = _span(rays, column, row, shape)
    x, y, _ = _point(rays, column, row, near)
    light = 0.78 if min(x, shape[0] - 1 - x) < 1e-6 else 0.91 if min(y, shape[1] - 1 - y) < 1e-6 else 1.04
    return near, min(far, limit), light


@in_place_kernel
def _cell(shape: Shape, point: Point) -> tuple[int, Shape, Point]:
    """The first vertex of the cell around a point, the strides to its others, and the point's place in it."""
    nx, ny, nz = shape
    x, y, z = between(point[0], 0.0, nx - 1.0), between(point[1], 0.0, ny - 1.0), between(point[2], 0.0, nz - 1.0)
    i, j, k = int(x), int(y), int(z)
    strides = (1 if i < nx - 1 else 0, nx if j < ny - 1 else 0, nx * ny if k < nz - 1 else 0)
    return i + nx * (j + ny * k), strides, (x - i, y - j, z - k)


@in_place_kernel
def _corner(corner: int, first: int, strides: Shape, place: Point) -> tuple[int, float]:
    """One of a cell's eight vertices, and its weight at that place."""
    vertex, weight = first, 1.0
    for axis in range(3):
        if corner >> axis & 1:
            vertex, weight = vertex + strides[axis], weight * place[axis]
        else:
            weight *= 1 - place[axis]
    return vertex, weight


@in_place_kernel
def _value(values: Array, shape: Shape, point: Point) -> float:
    """Trilinear, and NaN in a cell with a missing vertex."""
    first, (dx, dy, dz), (x, y, z) = _cell(shape, point)
    above = first + dz
    # Unsigned indices spare Numba's test for negative ones.
    a = values[np.uint64(first)] * (1 - x) + values[np.uint64(first + dx)] * x
    b = values[np.uint64(first + dy)] * (1 - x) + values[np.uint64(first + dy + dx)] * x
    c = values[np.uint64(above)] * (1 - x) + values[np.uint64(above + dx)] * x
    d = values[np.uint64(above + dy)] * (1 - x) + values[np.uint64(above + dy + dx)] * x
    return float((a * (1 - y) + b * y) * (1 - z) + (c * (1 - y) + d * y) * z)


@in_place_kernel
def _value_beside_hole(values: Array, shape: Shape, point: Point) -> float:
    """Interpolated among the vertices that are there, and NaN if the nearest is missing."""
    first, strides, place = _cell(shape, point)
    total = weights = 0.0
    for corner in range(8):
        vertex, weight = _corner(corner, first, strides, place)
        if math.isnan(values[vertex]):
            if corner == (place[0] > 0.5) + 2 * (place[1] > 0.5) + 4 * (place[2] > 0.5):
                return math.nan
        elif weight > 0:
            total, weights = total + weight * values[vertex], weights + weight
    return total / weights


@in_place_kernel
def _label(labels: Array, shape: Shape, point: Point) -> int:
    """The label with the most weight in the cell, which cuts the corners off staircases."""
    first, strides, place = _cell(shape, point)
    best, mixed = int(labels[first]), False
    for row in (first, first + strides[1], first + strides[2], first + strides[1] + strides[2]):
        mixed |= (labels[np.uint64(row)] != best) | (labels[np.uint64(row + strides[0])] != best)
    most = 0.0 if mixed else 1.0
    for candidate in range(8):
        if most >= 0.5:
            break
        label, support = labels[_corner(candidate, first, strides, place)[0]], 0.0
        for corner in range(8):
            vertex, weight = _corner(corner, first, strides, place)
            support += weight if labels[vertex] == label else 0.0
        if support > most:
            best, most = label, support
    return best


@in_place_kernel
def _table_row(place: float, rows: int) -> int:
    return int(between(place * rows, 0.0, rows - 1.0))


@in_place_kernel
def _store(image: Array, row: int, column: int, red: float, green: float, blue: float, alpha: float) -> None:
    for channel, level in enumerate((red, green, blue, alpha)):
        image[row, column, channel] = int(255 * min(level, alpha) + 0.5)


@in_place_kernel
def _color(place: float, streak: float, colors: Array, missing: Point) -> Point:
    """The colour at a place on the scale, darker for a streak below a half and paler for one above."""
    if math.isnan(place):
        return missing
    shade, kept, white = 2 * streak - 1, 1.0, 0.0
    if shade < 0:
        kept = 1 + 0.62 * max(shade, -1.0)
    elif shade > 0:
        white = 0.42 * min(shade, 1.0)
        kept = 1 - white
    index = _table_row(place, len(colors))
    return colors[index, 0] * kept + white, colors[index, 1] * kept + white, colors[index, 2] * kept + white


@in_place_kernel
def paint_values(
    start: int,
    stop: int,
    image: Array,
    rays: Array,
    shape: Shape,
    lookup: Array,
    values: Array,
    gain: float,
    offset: float,
    colors: Array,
    missing: Point,
    texture: Array,
    texture_shape: Shape,
    texture_rays: Array,
) -> None:
    """A flat grid's values, interpolated and then coloured, and shaded by a texture unless that is empty."""
    for row in range(start, stop):
        for column in range(image.shape[1]):
            near, far = _span(rays, column, row, shape)
            if near > far:
                continue
            point = _sample_point(rays, shape, lookup, column, row, 0.0)
            value = _value(values, shape, point)
            if math.isnan(value):
                value = _value_beside_hole(values, shape, point)
            streak = _value(texture, texture_shape, _point(texture_rays, column, row, 0.0)) if len(texture) else 0.5
            red, green, blue = _color(value * gain + offset, streak, colors, missing)
            _store(image, row, column, red, green, blue, 1.0)


@in_place_kernel
def paint_samples(
    start: int,
    stop: int,
    image: Array,
    seen: Array,
    samples: Array,
    colors: Array,
    missing: Point,
    lights: Array,
    texture: Array,
    texture_shape: Shape,
) -> None:
    """The same for the triangle `seen` in each pixel, whose `samples` are its places on the scale and the texture."""
    for row in range(start, stop):
        for column in range(image.shape[1]):
            if seen[row, column] >= 0:
                streak, light = 0.5, lights[seen[row, column]]
                if len(texture):
                    across, up = np.float64(samples[row, column, 1]), np.float64(samples[row, column, 2])
                    streak = _value(texture, texture_shape, (across, up, 0.0))
                red, green, blue = _color(np.float64(samples[row, column, 0]), streak, colors, missing)
                _store(image, row, column, light * red, light * green, light * blue, 1.0)


@in_place_kernel
def find_labels(start: int, stop: int, found: Array, rays: Array, shape: Shape, lookup: Array, labels: Array) -> None:
    """The label where each ray enters the grid. `found` is left as it is where a ray misses."""
    for row in range(start, stop):
        for column in range(found.shape[1]):
            near, far = _span(rays, column, row, shape)
            if near <= far:
                found[row, column] = _label(labels, shape, _sample_point(rays, shape, lookup, column, row, near))


@in_place_kernel
def _brightness(gradient: Point, to_view: Array, otherwise: float) -> float:
    """Of a surface with this normal in the grid's indices, lit on both sides from over the left shoulder."""
    (dx, dy, dz), right, up, toward = gradient, 0.0, 0.0, 0.0
    for axis in range(3):
        right, up, toward = up, toward, dx * to_view[axis, 0] + dy * to_view[axis, 1] + dz * to_view[axis, 2]
    length = math.sqrt(right * right + up * up + toward * toward)
    if not 1e-6 < length < math.inf:
        return otherwise
    return float(0.68 + 0.44 * abs(-0.3 * right + 0.45 * up + 0.84 * toward) / length)


@in_place_kernel
def _value_gradient(values: Array, shape: Shape, point: Point, gain: float) -> Point:
    """From the corners of a tetrahedron around the point."""
    x, y, z = point
    a = _value(values, shape, (x + 0.5, y + 0.5, z + 0.5)) * gain
    b = _value(values, shape, (x + 0.5, y - 0.5, z - 0.5)) * gain
    c = _value(values, shape, (x - 0.5, y + 0.5, z - 0.5)) * gain
    d = _value(values, shape, (x - 0.5, y - 0.5, z + 0.5)) * gain
    return a + b - c - d, a - b + c - d, a - b - c + d


@in_place_kernel
def _region_gradient(labels: Array, shape: Shape, point: Point, label: int) -> Point:
    """The direction into a region, from the vertices within two cells, which evens out the steps of its surface."""
    dx = dy = dz = 0.0
    i, j, k = math.floor(point[0]), math.floor(point[1]), math.floor(point[2])
    for c in range(k - 1, k + 3):
        for b in range(j - 1, j + 3):
            row = shape[0] * (min(max(b, 0), shape[1] - 1) + shape[1] * min(max(c, 0), shape[2] - 1))
            for a in range(i - 1, i + 3):
                if labels[row + min(max(a, 0), shape[0] - 1)] == label:
                    x, y, z = a - point[0], b - point[1], c - point[2]
                    weight = max(0.0, 4 - x * x - y * y - z * z)
                    dx, dy, dz = dx + weight * x, dy + weight * y, dz + weight * z
    return dx, dy, dz


@in_place_kernel
def _opacity(absorbed: float) -> float:
    """1 - exp(-absorbed), to second order."""
    return 1 - 1 / (1 + absorbed * (1 + 0.5 * absorbed))


@in_place_kernel
def cast_values(
    start: int,
    stop: int,
    image: Array,
    cast: Cast,
    values: Array,
    window: tuple[float, float],
    transfer: Array,
    end_opacities: tuple[float, float],
    on_scale: tuple[float, float],
    colors: Array,
    strengths: Array,
) -> None:
    """Volume rendering, in which the whole of the window counts as one surface.

    `window` is the gain and the offset that take the values over which the opacity varies to 0 and 1. `transfer[i, j]`
    is the mean colour and opacity between the i-th and j-th places there, so that a thin shell between two samples is
    not missed (Engel et al. 2001, doi:10.1145/383507.383515). Beyond the window the opacities are `end_opacities`, and
    `on_scale` takes a value to its place among the `colors`.

    `strengths` has a number for each place in the window, negative below the background. When a ray meets a greater
    one than before, what it has gathered fades, so that the strongest values show through (Bruckner and Gröller 2009,
    doi:10.1111/j.1467-8659.2009.01474.x).
    """
    rays, shape, lookup, limits, step, to_view, density, skin = cast
    rows, (gain, offset), lowest, highest = len(transfer), window, math.inf, -math.inf
    for place in range(len(strengths)):
        lowest, highest = min(lowest, strengths[place]), max(highest, strengths[place])
    for row in range(start, stop):
        for column in range(image.shape[1]):
            if limits[row, column] == -math.inf:
                continue
            near, far, face = _ray(rays, shape, column, row, limits[row, column])
            if near >= far:
                continue
            red = green = blue = alpha = peak = 0.0
            light, relight_at, before, depth = face, 0.0, math.nan, near
            for count in range(int((far - near) / step) + 2):
                length = min(near + count * step, far) - depth
                depth += length
                point = _sample_point(rays, shape, lookup, column, row, depth)
                value = _value(values, shape, point)
                one, other = before, value * gain + offset
                before = other
                if (one <= 0 and other <= 0) or (one >= 1 and other >= 1):
                    if not (held := end_opacities[1] if other >= 1 else end_opacities[0]):
                        continue
                    absorbed = held * density * length
                    j, shade = _table_row(other, rows), _table_row(value * on_scale[0] + on_scale[1], len(colors))
                    color = colors[shade, 0], colors[shade, 1], colors[shade, 2]
                elif math.isfinite(one - other):
                    crossed = abs(between(one, 0.0, 1.0) - between(other, 0.0, 1.0))
                    inside = crossed / abs(one - other) if one != other else 1.0
                    i, j = _table_row(one, rows), _table_row(other, rows)
                    absorbed = transfer[i, j, 3] * (density * length * inside + skin * crossed)
                    color = np.float64(transfer[i, j, 0]), np.float64(transfer[i, j, 1]), np.float64(transfer[i, j, 2])
                else:
                    continue
                weight = (1 - alpha) * _opacity(absorbed)
                alpha += weight
                # The opacity stays as it is, and only its colour is traded for that of the stronger value.
                traded, rise = 0.0, abs(strengths[j]) - abs(peak)
                if rise > 0 and (strengths[j] * peak >= 0 or alpha < COMMITTED):
                    traded, peak = _opacity(EMPHASIS * rise), strengths[j]
                kept, weight = 1 - traded, weight + traded * (alpha - weight)
                if (alpha > relight_at or traded > RELIGHT) and weight > 1e-3:
                    light = _brightness(_value_gradient(values, shape, point, gain), to_view, face)
                    relight_at = alpha + RELIGHT
                red = kept * red + weight * light * color[0]
                green = kept * green + weight * light * color[1]
                blue = kept * blue + weight * light * color[2]
                if alpha > OPAQUE and (peak <= lowest < 0 or peak >= highest):
                    break
            _store(image, row, column, red, green, blue, alpha)


@in_place_kernel
def cast_labels(
    start: int,
    stop: int,
    image: Array,
    cast: Cast,
    labels: Array,
    colors: Array,
) -> None:
    """Regions as tinted glass, each in its row of `colors`."""
    rays, shape, lookup, limits, step, to_view, density, skin = cast
    for row in range(start, stop):
        for column in range(image.shape[1]):
            if limits[row, column] == -math.inf:
                continue
            near, far, light = _ray(rays, shape, column, row, limits[row, column])
            if near >= far:
                continue
            red = green = blue = alpha = 0.0
            before = -1
            for count in range(int((far - near) / step) + 1):
                depth = near + count * step
                point = _sample_point(rays, shape, lookup, column, row, depth)
                label = _label(labels, shape, point)
                if 0 <= label < len(colors):
                    if count and before < 0:
                        light = _brightness(_region_gradient(labels, shape, point, label), to_view, light)
                    absorbed = density * min(step, far - depth) + (skin if label != before else 0.0)
                    weight = (1 - alpha) * _opacity(absorbed)
                    alpha += weight
                    red += weight * light * colors[label, 0]
                    green += weight * light * colors[label, 1]
                    blue += weight * light * colors[label, 2]
                    if alpha > OPAQUE:
                        break
                before = label
            _store(image, row, column, red, green, blue, alpha)


@kernel
def blend_by_depth(start: int, stop: int, image: Array, layers: Array, depths: Array) -> None:
    """Lays the images in `layers` over each other, at each pixel with the least deep on top."""
    count = len(layers)
    order = np.empty(count, np.int64)
    for row in range(start, stop):
        for column in range(image.shape[1]):
            for layer in range(count):
                place = layer
                while place and depths[order[place - 1], row, column] > depths[layer, row, column]:
                    order[place], place = order[place - 1], place - 1
                order[place] = layer
            red = green = blue = alpha = 0.0
            for place in range(count):
                layer = int(order[place])
                share = (1 - alpha) / 255
                red += share * layers[layer, row, column, 0]
                green += share * layers[layer, row, column, 1]
                blue += share * layers[layer, row, column, 2]
                alpha += share * layers[layer, row, column, 3]
            _store(image, row, column, red, green, blue, alpha)

"""Compiled loops that draw capsules and triangles into a band of an image.

Without a GPU, OpenGL takes longer to start than these take to draw, and draws a translucent shape anew for each of its
layers. Here each sample keeps its nearest layers in order, and merges those behind (Salvi and Vaidyanathan 2014,
multi-layer alpha blending).

Places are (column, row, depth), all in samples, and depth grows away from the eye. A *frame* is (5, 3): three rows of a
matrix and one of an offset, which take a point to its place, and then a tint that multiplies its colour. Opaque shapes
are drawn first, and are given only layer 0 of the band. `runs` has the start and stop of each run of segments or
triangles to draw.
"""

import math
from typing import NamedTuple

import numpy as np

from topopilot.data.colors import Color
from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.render.view3d.ray_kernels import Point, between

# A colour is one integer, with premultiplied red, green, blue and alpha in 16 bits each. Four can be added as they are.
_FULL, _CHANNEL, _ALPHA, _HALVES = 16 * 255, 0xFFFF, 48, 32 * 0x0001_0001_0001_0001
HIDDEN, UNLIT, LIT, RIMMED, LIGHT_EDGED, GLASS_BALL, GLASS_SURFACE = range(7)


class Finish(NamedTuple):
    """How a shape is shaded. One that is `HIDDEN` can't be seen, and hides the shapes behind it."""

    kind: int
    opacity: float = 1.0
    edge: Color = (0.0, 0.0, 0.0)
    """The colour of a rim or an edge."""

    @property
    def is_opaque(self) -> bool:
        return self.opacity == 1 and self.kind not in (GLASS_BALL, GLASS_SURFACE)


class Band(NamedTuple):
    """The samples of the rows from `top` to `bottom`, one row after the other."""

    top: int
    bottom: int
    width: int
    lamp: Point
    """The way to the light."""
    depths: Array
    """(layers, samples) float32. Layer 0 is the nearest opaque one, and the others lie before it, nearest first."""
    colors: Array
    """(layers, samples) int64."""
    counts: Array
    """(samples,) uint8: how many translucent layers each has. The last layer is kept free."""


@in_place_kernel
def _covered(one: float, other: float, margin: float, start: float, stop: float) -> tuple[int, int]:
    """The range of whole numbers, of those from `start` to `stop`, that are between two others or within a margin."""
    low, high = (one, other) if one < other else (other, one)
    return math.ceil(between(low - margin, start, stop)), math.ceil(between(high + margin, start, stop))


@in_place_kernel
def _row(rows: Array, row: int) -> Point:
    return np.float64(rows[row, 0]), np.float64(rows[row, 1]), np.float64(rows[row, 2])


@in_place_kernel
def _sum(a: Point, b: Point, c: Point, weights: Point) -> Point:
    u, v, w = weights
    return u * a[0] + v * b[0] + w * c[0], u * a[1] + v * b[1] + w * c[1], u * a[2] + v * b[2] + w * c[2]


@in_place_kernel
def _placed(frame: Array, point: Point, offset: float) -> Point:
    """`offset` is 1 for a point, and 0 for a direction."""
    x = y = z = 0.0
    for axis in range(3):
        along = frame[0, axis] * point[0] + frame[1, axis] * point[1] + frame[2, axis] * point[2]
        x, y, z = y, z, along + frame[3, axis] * offset
    return x, y, z


@in_place_kernel
def _smoothstep(level: float, low: float, high: float) -> float:
    share = between((level - low) / (high - low), 0.0, 1.0)
    return share * share * (3 - 2 * share)


@in_place_kernel
def _level(share: float, full: float) -> int:
    return math.floor(full * between(share, 0.0, 1.0) + 0.5)


@in_place_kernel
def _shaded(finish: Finish, lamp: Point, color: Point, normal: Point, radius: float) -> int:
    """The colour of a surface with a unit normal that faces the eye, by Phong's model. `radius` is a ball's."""
    kind, alpha, edge = finish
    if kind == HIDDEN:
        return 0
    x, y, z = normal
    kept, white, edged, outward = 1.0, 0.0, 0.0, math.sqrt(x * x + y * y)
    if kind != UNLIT:
        diffuse = between(x * lamp[0] + y * lamp[1] + z * lamp[2], 0.0, 1.0)
        kept, white = 0.48 + 0.6 * diffuse, 0.2 * between(lamp[2] - 2 * diffuse * z, 0.0, 1.0) ** 40
    if kind == RIMMED:
        # A white ring inside a dark rim, each about two samples wide, sets a ball of any colour off from any ground.
        rim = between(2 / (radius + 1e-9), 0.08, 0.16)
        if outward > 1 - 2 * rim:
            kept, white, edged = 0.1 * kept, 0.1 * white + 0.9, 1.0 if outward > 1 - rim else 0.0
    elif kind == LIGHT_EDGED:
        darkness = 1 - _smoothstep(0.3 * color[0] + 0.6 * color[1] + 0.1 * color[2], 0.15, 0.35)
        edged = 0.6 * darkness * _smoothstep(outward, 0.45, 0.95)
    elif kind == GLASS_BALL:
        alpha, edged = alpha * (0.45 + 0.5 * _smoothstep(outward, 0.6, 0.95)), 0.8 * _smoothstep(outward, 0.9, 0.97)
    elif kind == GLASS_SURFACE:
        # It is clearest face on, so that what is inside shows and its own outline does too.
        alpha += (0.85 - alpha) * (1 + z) ** 3
    red, green, blue = _sum(color, (1.0, 1.0, 1.0), edge, ((1 - edged) * kept, (1 - edged) * white, edged))
    full = _FULL * alpha
    return _level(red, full) | _level(green, full) << 16 | _level(blue, full) << 32 | _level(1.0, full) << _ALPHA


@in_place_kernel
def _over(front: int, back: int) -> int:
    clear = _FULL - (front >> _ALPHA)
    for shift in range(0, 64, 16):
        front += ((back >> shift & _CHANNEL) * clear + _FULL // 2) // _FULL << shift
    return front


@in_place_kernel
def _lay(band: Band, sample: int, depth: float, color: int, slack: float) -> None:
    """Add a colour that is before the opaque layer. Translucent ones within `slack` of each other count once."""
    depths, colors, place = band.depths, band.colors, 0
    if len(depths) > 1:
        count, place = np.int64(band.counts[sample]), 1
        while place <= count and depths[place, sample] < depth - slack:
            place += 1
        if place > count or depths[place, sample] >= depth + slack:
            for layer in range(count, place - 1, -1):
                depths[layer + 1, sample], colors[layer + 1, sample] = depths[layer, sample], colors[layer, sample]
            band.counts[sample] = count + 1
        elif depths[place, sample] < depth:
            return
    depths[place, sample], colors[place, sample] = depth, color
    if place and band.counts[sample] == len(depths) - 1:
        colors[-2, sample] = _over(colors[-2, sample], colors[-1, sample])
        band.counts[sample] -= 1


@in_place_kernel
def draw_capsules(
    band: Band,
    finish: Finish,
    frame: Array,
    runs: Array,
    points: Array,
    segments: Array,
    colors: Array,
    radii: Array,
    gain: float,
    least_radius: float,
    slack: float,
) -> None:
    """All that is within a radius of each segment: a tube with round ends, or a ball if the segment has no length.

    `colors` and `radii` have a row for each segment, and `gain` takes a radius to samples. `slack` is in radii.
    """
    first_row, end_row, width = float(band.top), float(band.bottom), float(band.width)
    for run in range(len(runs)):
        for segment in range(runs[run, 0], runs[run, 1]):
            a = _placed(frame, _row(points, segments[segment, 0]), 1.0)
            b = _placed(frame, _row(points, segments[segment, 1]), 1.0)
            radius = between(gain * radii[segment], least_radius, 1e30)
            top, bottom = _covered(a[1], b[1], radius, first_row, end_row)
            if top >= bottom:
                continue
            dx, dy, dz = b[0] - a[0], b[1] - a[1], b[2] - a[2]
            dy = dy if dy * dy > 1e-18 else 1e-9
            length = math.sqrt(dx * dx + dy * dy)
            across, down, slope = dx / length, dy / length, dz / math.sqrt(length * length + dz * dz)
            for row in range(top, bottom):
                y = row - a[1]
                one, other = between((y - radius) / dy, 0.0, 1.0), between((y + radius) / dy, 0.0, 1.0)
                left, right = _covered(a[0] + one * dx, a[0] + other * dx, radius, 0.0, width)
                for column in range(left, right):
                    x = column - a[0]
                    room = radius * radius - (x * down - y * across) ** 2
                    if not room > 0:
                        continue
                    # The capsule is the union of the balls along its segment. This one is the first that the ray meets.
                    share = between((x * across + y * down - slope * math.sqrt(room)) / length, 0.0, 1.0)
                    u, v = x - share * dx, y - share * dy
                    bulge = radius * radius - u * u - v * v
                    if bulge > 0:
                        w, sample = -math.sqrt(bulge), (row - band.top) * band.width + column
                        depth = a[2] + share * dz + w
                        if np.float32(depth) <= band.depths[0, sample]:
                            normal = u / radius, v / radius, w / radius
                            color = _shaded(finish, band.lamp, _row(colors, segment), normal, radius)
                            _lay(band, sample, depth, color, slack * radius)


@in_place_kernel
def _widened(left: float, right: float, a: Point, b: Point, row: int) -> tuple[float, float]:
    """A range of columns, with that where an edge crosses a row. Swapping its ends gives the very same number."""
    if (a[1] <= row) == (b[1] <= row):
        return left, right
    column = (a[0] * (b[1] - row) - b[0] * (a[1] - row)) / (b[1] - a[1])
    return column if column < left else left, column if column > right else right


@in_place_kernel
def draw_triangles(
    band: Band,
    finish: Finish,
    frames: Array,
    runs: Array,
    points: Array,
    cells: Array,
    colors: Array,
    normals: Array,
    skipped_side: float,
) -> None:
    """One copy of the triangles for each frame. A sample on an edge belongs to just one of the triangles there.

    `colors` and `normals` have a row for each point. `skipped_side` is 1 to leave out the triangles that are clockwise
    to the eye, -1 for the others, and 0 for none.
    """
    first_row, end_row, width = float(band.top), float(band.bottom), float(band.width)
    for copy in range(len(frames)):
        frame = frames[copy]
        tint = frame[4, 0], frame[4, 1], frame[4, 2]
        for run in range(len(runs)):
            for cell in range(runs[run, 0], runs[run, 1]):
                i, j, k = cells[cell, 0], cells[cell, 1], cells[cell, 2]
                a = _placed(frame, _row(points, i), 1.0)
                b = _placed(frame, _row(points, j), 1.0)
                c = _placed(frame, _row(points, k), 1.0)
                bx, by, cx, cy = b[0] - a[0], b[1] - a[1], c[0] - a[0], c[1] - a[1]
                area, (low, high) = bx * cy - by * cx, (a[1], b[1]) if by > 0 else (b[1], a[1])
                if not area * area > 0 or area * skipped_side > 0:
                    continue
                low, high = c[1] if c[1] < low else low, c[1] if c[1] > high else high
                top, bottom = _covered(low, high, 0.0, first_row, end_row)
                for row in range(top, bottom):
                    low, high = _widened(math.inf, -math.inf, a, b, row)
                    low, high = _widened(low, high, b, c, row)
                    low, high = _widened(low, high, c, a, row)
                    left, right = _covered(low, high, 0.0, 0.0, width)
                    for column in range(left, right):
                        x, y, sample = column - a[0], row - a[1], (row - band.top) * band.width + column
                        v, w = (x * cy - y * cx) / area, (bx * y - by * x) / area
                        weights = 1 - v - w, v, w
                        depth = _sum(a, b, c, weights)[2]
                        if np.float32(depth) <= band.depths[0, sample]:
                            normal = _sum(_row(normals, i), _row(normals, j), _row(normals, k), weights)
                            x, y, z = _placed(frame, normal, 0.0)
                            unit = (-1.0 if z > 0 else 1.0) / (math.sqrt(x * x + y * y + z * z) + 1e-300)
                            red, green, blue = _sum(_row(colors, i), _row(colors, j), _row(colors, k), weights)
                            own = red * tint[0], green * tint[1], blue * tint[2]
                            color = _shaded(finish, band.lamp, own, (x * unit, y * unit, z * unit), 0.0)
                            _lay(band, sample, depth, color, 0.0)


@in_place_kernel
def blend_layers(band: Band) -> None:
    """Lay each sample's translucent layers over the colour of layer 0."""
    for sample in range(len(band.counts)):
        for layer in range(band.counts[sample], 0, -1):
            band.colors[0, sample] = _over(band.colors[layer, sample], band.colors[0, sample])


@in_place_kernel
def join_samples(band: Band, detail: int, unit: float, pixels: Array, depths: Array) -> None:
    """Give each pixel the mean colour of its samples in layer 0, and their least depth times `unit`.

    A pixel has `detail` samples each way, which is 1 or 2. `pixels` is blank uint32, with red in the lowest byte.
    """
    for row in range(band.top // detail, band.bottom // detail):
        for column in range(band.width // detail):
            total, nearest = 0, math.inf
            for corner in range(4):
                sample = (row * detail + corner // 2 * (detail - 1) - band.top) * band.width
                sample += column * detail + corner % 2 * (detail - 1)
                depth = band.depths[0, np.uint64(sample)]
                total, nearest = total + band.colors[0, np.uint64(sample)], depth if depth < nearest else nearest
            depths[row, column] = nearest * unit
            if total:
                mean = (total + _HALVES) >> 6
                pixels[row, column] = mean & 0xFF | mean >> 8 & 0xFF00 | mean >> 16 & 0xFF0000 | mean >> 24 & 0xFF000000

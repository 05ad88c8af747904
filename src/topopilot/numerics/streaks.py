"""Line integral convolution (Cabral and Leedom 1993): noise, smeared along a field of directions."""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel
from topopilot.kernels.threads import in_slabs
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Geometry, Lattice

LONGER_SIDE = 1200
GRAIN = 2  # pixels; finer noise turns grey when the picture is shown smaller
KERNEL_LENGTHS = (49, 9)
STEP = 0.9  # pixels; under 1, so that no streak can leap the still frame
CONTRAST = 0.21  # the standard deviation of the result
ROWS_AT_ONCE = 32


def streak_texture(lattice: Lattice, geometry: Geometry, directions: Array, oriented: bool) -> Array:
    """Draw the streaks of (n, 2) `directions` on a flat lattice, as a float32 image with values from 0 to 1.

    The image is indexed by the second spanned axis and then the first, and its pixels tile the grid evenly from the
    first tick to the last. It is 0.5 where the directions are missing or zero. Unless they are `oriented`, a direction
    and its negative mean the same, as with eigenvectors.
    """
    cells = Cells(lattice)
    ticks = [ticks[:count] for ticks, count in zip(geometry.ticks, cells.vertex_counts, strict=True)]
    spans = np.array([along[-1] - along[0] for along in ticks])
    if not spans.all():
        return np.full((1, 1), 0.5, np.float32)
    sides = np.abs(spans) * np.hypot(*geometry.basis.T)
    pixels = np.maximum(np.rint(sides / sides.max() * LONGER_SIDE), 1).astype(int)
    columns, rows = (_pixel_indices(along, count) for along, count in zip(ticks, pixels, strict=True))
    to_pixels = np.linalg.inv(geometry.basis) * (pixels / spans)
    to_pixels /= np.abs(to_pixels).max()
    directions = np.ascontiguousarray(directions)  # or each `take` would copy them all
    along_first, along_second = to_pixels @ (1, 1j)
    # A streak that reaches the edge stays in a still, grey frame, and so draws no fringe.
    steps = np.zeros((len(rows) + 2, len(columns) + 2), np.complex64)

    def sample(start: int, stop: int) -> None:
        for first in range(start, stop, ROWS_AT_ONCE):
            band = slice(first, min(first + ROWS_AT_ONCE, stop))
            unit = _unit_directions(directions, cells.vertex_counts[0], columns, rows[band, None], oriented)
            steps[1:-1, 1:-1][band] = STEP * _unit(along_first * unit.real + along_second * unit.imag)

    in_slabs(sample, len(rows), grain=ROWS_AT_ONCE)
    return _smear(steps, oriented)[1:-1, 1:-1].copy()


def _pixel_indices(ticks: Array, count: int) -> Array:
    shares = (ticks - ticks[0]) / (ticks[-1] - ticks[0])
    return np.asarray(np.interp((np.arange(count) + 0.5) / count, shares, np.arange(len(ticks))))


def _unit_directions(directions: Array, width: int, columns: Array, rows: Array, oriented: bool) -> Array:
    """The interpolant on the lattice's triangles, as complex numbers of length 1, or 0 where there is none."""
    (right, i), (up, j) = np.modf(columns), np.modf(rows)
    origins, beyond = (i + width * j).astype(np.intp), right + up - 1
    corners = (origins + (beyond > 0) * (width + 1), origins + 1, origins + width)
    weights = (np.abs(beyond), np.minimum(right, 1 - up), np.minimum(up, 1 - right))
    total = np.zeros(origins.shape, complex)
    for corner, weight in zip(corners, weights, strict=True):
        at_corner = directions.take(corner, axis=0).astype(np.float64, copy=False).view(complex)[..., 0]
        # Doubling the angle makes opposite directions equal, so that they add up rather than cancel.
        total += weight * (at_corner if oriented else at_corner * _unit(at_corner))
    return _unit(total) if oriented else np.sqrt(_unit(total))


def _unit(numbers: Array) -> Array:
    lengths = np.abs(numbers)
    unit, defined = np.zeros_like(numbers), lengths > 0
    np.divide(numbers.real, lengths, out=unit.real, where=defined)
    np.divide(numbers.imag, lengths, out=unit.imag, where=defined)
    return unit


def _smear(steps: Array, oriented: bool) -> Array:
    """The first pass draws the streaks, and the second smooths them after their contrast is restored."""
    moving = steps != 0
    height, width = moving.shape
    noise = np.random.default_rng(0).random((height // GRAIN + 1, width // GRAIN + 1), np.float32)
    image = np.where(moving, noise.repeat(GRAIN, axis=0).repeat(GRAIN, axis=1)[:height, :width], np.float32(0.5))
    for length in KERNEL_LENGTHS:
        window = np.sqrt(np.hanning(length + 2)[1:-1], dtype=np.float32)
        smeared = np.zeros_like(image)
        in_slabs(_convolve, height, image.ravel(), steps.ravel(), window, oriented, smeared, grain=ROWS_AT_ONCE)
        image = _with_contrast(smeared, moving)
    return image


@kernel
def _convolve(start: int, stop: int, noise: Array, steps: Array, window: Array, oriented: bool, image: Array) -> None:
    """Add to these rows of the image the noise along each pixel's streak, weighted by the window.

    `noise` and the complex `steps` have an entry for each pixel, row by row. All streaks of a row advance together,
    so that the processor needn't wait for one step before it begins the next.
    """
    width, middle = image.shape[1], len(window) // 2
    places, lasts = np.empty(width, np.complex64), np.empty(width, np.complex64)
    for row in range(start, stop):
        for sense in (-1, 1):
            for column in range(width):
                places[column], lasts[column] = complex(column + 0.5, row + 0.5), steps[row * width + column]
            for count in range(middle + 1):
                # Both halves of a streak begin with its own pixel.
                weight = np.float32(window[middle + count] * (1.0 if count else 0.5))
                for column in range(width):
                    place, last = places[column], lasts[column]
                    pixel = np.uint64(int(place.imag) * width + int(place.real))
                    image[row, column] += weight * noise[pixel]
                    step = steps[pixel]
                    turn = np.float32(1 if oriented or step.real * last.real + step.imag * last.imag >= 0 else -1)
                    across, up = turn * step.real, turn * step.imag
                    lasts[column] = complex(across, up)
                    places[column] = complex(
                        place.real + np.float32(sense) * across, place.imag + np.float32(sense) * up
                    )


def _with_contrast(image: Array, moving: Array) -> Array:
    streaks = image[moving]
    result = np.full_like(image, 0.5)
    if len(streaks) and (spread := streaks.std()):
        result[moving] = np.clip(0.5 + (streaks - streaks.mean()) * (CONTRAST / spread), 0, 1)
    return result

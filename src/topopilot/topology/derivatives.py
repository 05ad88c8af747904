"""Gradients by finite differences."""

from functools import partial

import numpy as np

from topopilot.topology.cells import Cells
from topopilot.topology.compiled import in_slabs, together
from topopilot.topology.complexes import Array, Geometry, Lattice

ROWS_AT_ONCE = 1 << 14


def gradient(lattice: Lattice, geometry: Geometry, values: Array) -> Array:
    """Adds a last axis: the derivatives along the geometry's coordinates.

    Differences are central, and exact for a parabola on uneven ticks too; at edges and beside missing points they are
    one-sided. A vertex with neither neighbour along some axis gets NaN throughout. A single row of samples is taken
    to be constant across itself.
    """
    cells, dimension = Cells(lattice), lattice.dimension
    result = np.zeros((*values.shape, dimension))
    block, slopes = cells.block(values), cells.block(result)
    for axis, (ticks, periodic) in enumerate(zip(geometry.ticks, cells.periodic, strict=True)):
        if cells.vertex_counts[axis] > 1:
            lines, out = (np.moveaxis(array, dimension - 1 - axis, 0) for array in (block, slopes[..., axis]))
            pieces = min(lines.shape[1], values.size // (16 * ROWS_AT_ONCE) + 1)
            bundles = zip(np.array_split(lines, pieces, axis=1), np.array_split(out, pieces, axis=1), strict=True)
            together(*(partial(_differentiate, *bundle, np.diff(ticks), periodic) for bundle in bundles))
    in_slabs(_to_coordinates, len(values), result.reshape(len(values), -1, dimension), np.linalg.inv(geometry.basis).T)
    return result


def _differentiate(lines: Array, out: Array, steps: Array, periodic: bool) -> None:
    """Along the first axis. `steps` includes the one across a periodic seam."""
    steps = steps if periodic else np.append(steps, steps[-1])
    steps = steps.reshape(-1, *[1] * (lines.ndim - 1))
    forward = np.subtract(np.roll(lines, -1, axis=0), lines, dtype=np.float64)
    forward /= steps
    if not periodic:
        forward[-1] = np.nan
    backward = np.roll(forward, 1, axis=0)
    central = backward + (forward - backward) / (1 + steps / np.roll(steps, 1, axis=0))
    np.fmax(forward, backward, out=central, where=np.isnan(central))  # whichever exists
    out[...] = central


def _to_coordinates(start: int, stop: int, slopes: Array, conversion: Array) -> None:
    for first in range(start, stop, ROWS_AT_ONCE):
        rows = slopes[first : min(first + ROWS_AT_ONCE, stop)]
        lacking = np.flatnonzero(np.isnan(rows)) // rows[0].size
        rows[...] = (rows.reshape(-1, len(conversion)) @ conversion).reshape(rows.shape)
        rows[lacking] = np.nan

"""Gradients: by finite differences on a lattice, and from the cells around each vertex on a mesh."""

from functools import partial

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.threads import in_slabs, together
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Geometry, Lattice, Triangulation

ROWS_AT_ONCE = 1 << 14
_THINNEST = 1e-14  # the squared volume of a cell with unit edges, below which it has collapsed


def gradient(lattice: Lattice, geometry: Geometry, values: Array) -> Array:
    """Differentiate (n, ...) values along the geometry's coordinates, as (n, ..., d) float64.

    Differences are central, and exact for a parabola on uneven ticks too; at edges and beside missing points they are
    one-sided. A vertex with neither neighbour along some axis gets NaN throughout. A single row of samples is taken to
    be constant across itself.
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


def curvilinear_gradient(lattice: Lattice, counting: Geometry, places: Array, values: Array) -> Array:
    """Differentiate (n, ...) values along the columns of the (n, k) `places`, as (n, ..., k) float64.

    It applies the chain rule to the derivatives along the indices, whose geometry is `counting`. Places are differenced
    just as the values are, so a linear field is exact. The result is NaN where cells have collapsed.
    """
    columns = values.reshape(len(values), -1)
    tangents = gradient(lattice, counting, np.where(np.isnan(columns[:, :1]), np.nan, places))
    slopes, _ = _slopes(tangents.transpose(0, 2, 1), gradient(lattice, counting, columns))
    return slopes.reshape(*values.shape, -1)


def mesh_gradient(mesh: Triangulation, places: Array, values: Array) -> Array:
    """Differentiate (n, ...) values along the columns of the (n, k) `places`, as (n, ..., k) float64.

    A vertex gets the mean of the gradients of the cells around it, weighted by their sizes, or NaN if it has none.
    """
    columns = values.reshape(len(values), -1).astype(np.float64)
    totals, weights = np.zeros((mesh.size, columns.shape[1], places.shape[1])), np.zeros(mesh.size)
    for cells in np.array_split(mesh.cells, len(mesh.cells) // (16 * ROWS_AT_ONCE) + 1):
        edges, rises = (rows[cells[:, 1:]] - rows[cells[:, :1]] for rows in (places, columns))
        slopes, sizes = _slopes(edges, rises.transpose(0, 2, 1))
        whole = ~np.isnan(slopes[:, 0, 0])
        np.add.at(totals, cells[whole], (slopes * sizes[:, None, None])[whole, None])
        np.add.at(weights, cells[whole], sizes[whole, None])
    return np.asarray((totals / np.where(weights > 0, weights, np.nan)[:, None, None]).reshape(*values.shape, -1))


def _slopes(edges: Array, rises: Array) -> tuple[Array, Array]:
    """The (m, c, k) gradients that give (m, c, d) `rises` along (m, d, k) `edges`, and the volumes that those span."""
    lengths = np.linalg.norm(edges, axis=2, keepdims=True)
    lengths = np.where(lengths > 1e-12 * lengths.max(axis=1, keepdims=True), lengths, np.inf)
    ways = np.nan_to_num(edges / lengths)
    products = ways @ ways.transpose(0, 2, 1)
    squares = np.linalg.det(products)
    collapsed = squares < _THINNEST
    products[collapsed], squares[collapsed] = np.eye(edges.shape[1]), np.nan
    slopes = rises @ (np.linalg.solve(products, ways) / lengths)
    slopes[collapsed] = np.nan
    return slopes, np.sqrt(squares) * lengths.prod(axis=(1, 2))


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

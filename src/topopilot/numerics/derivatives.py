"""Gradients: by finite differences on a lattice, and from the cells around each vertex on a mesh."""

from collections.abc import Callable

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel, read_only
from topopilot.kernels.threads import in_slabs
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Geometry, Lattice, Triangulation

PerPoint = Callable[[Array], Array]
"""Makes one row of each row of an array, whatever the others hold."""

ROWS_AT_ONCE = 1 << 14
_THINNEST = 1e-14  # the squared volume of a cell with unit edges, below which it has collapsed


def gradient(lattice: Lattice, geometry: Geometry, values: Array, then: PerPoint | None = None) -> Array:
    """Differentiate (n, ...) values along the geometry's coordinates, as (n, ..., d) float64.

    Differences are central, and exact for a parabola on uneven ticks too; at edges and beside missing points they are
    one-sided. A vertex with neither neighbour along some axis gets NaN throughout. A single row of samples is taken to
    be constant across itself.

    With `then`, the result is what that makes of the gradients, which are handed to it a few rows at a time and so are
    never all in memory.
    """
    cells, dimension = Cells(lattice), lattice.dimension
    counts, shape = (*cells.vertex_counts, 1)[:3], (*values.shape[1:], dimension)
    rows = read_only(values, np.float32 if values.dtype == np.float32 else np.float64).reshape(*counts[:0:-1], -1)
    x, y, z = (*map(_weights, geometry.ticks, cells.periodic), _weights(np.zeros(1), False))[:3]
    conversion = np.zeros((3, 3))
    conversion[:dimension, :dimension] = np.linalg.inv(geometry.basis).T
    width = rows.shape[2] // counts[0]
    tables = np.repeat(x, width, axis=1), y, z, conversion
    sample = then(np.zeros((1, *shape))) if then else np.zeros((1, *shape))
    result, length = np.empty((len(values), *sample.shape[1:]), sample.dtype), counts[0]
    at_once = 2 * ROWS_AT_ONCE // rows.shape[2] + 1

    def differentiate(start: int, stop: int) -> None:
        room = np.empty((at_once * length, *shape))
        for first in range(start, stop, at_once):
            part = result[first * length : min(first + at_once, stop) * length]
            slopes = room[: len(part)] if then else part
            _differentiate(first, rows, width, *tables, slopes.reshape(len(part) // length, -1))
            if then:
                part[...] = then(slopes)

    in_slabs(differentiate, counts[1] * counts[2], grain=8 * at_once)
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


def steps_around(ticks: Array, periodic: bool) -> tuple[Array, Array]:
    """The steps before and after each sample along an axis, with NaN past its ends. `ticks` are a `Geometry`'s."""
    after = np.diff(ticks) if periodic else np.append(np.diff(ticks), np.nan)
    return np.roll(after, 1), after


def _weights(ticks: Array, periodic: bool) -> Array:
    """Three rows with a column for each sample: one over the steps before and after it, and the latter's share."""
    before, after = steps_around(ticks, periodic) if len(ticks) > 1 else np.ones((2, 1))
    return np.array([1 / before, 1 / after, before / (before + after)])


@kernel
def _slope(before: float, here: float, after: float, per_before: float, per_after: float, share: float) -> float:
    backward, forward = (here - before) * per_before, (after - here) * per_after
    central = backward + (forward - backward) * share
    return central if central == central else forward if forward == forward else backward


@kernel
def _differentiate(
    start: int, rows: Array, width: int, x: Array, y: Array, z: Array, conversion: Array, out: Array
) -> None:
    """`rows` is indexed [z, y], and has `width` components for each x. `out` is for those from `start` on.

    Neighbours always wrap round, and it is the NaN among the weights that cuts them off at an edge.
    """
    layers, lines, length = rows.shape
    padded = np.empty(length + 2 * width)
    middle, ahead = padded[width:], padded[2 * width :]
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = conversion[0], conversion[1], conversion[2]
    for row in range(start, start + len(out)):
        k, j = row // lines, row % lines
        own, slopes = rows[k, j], out[row - start]
        south, north, below, above = rows[k, j - 1], rows[k, j + 1 - lines], rows[k - 1, j], rows[k + 1 - layers, j]
        y0, y1, y2, z0, z1, z2 = y[0, j], y[1, j], y[2, j], z[0, k], z[1, k], z[2, k]
        for i in range(length):
            middle[i] = own[i]
        for i in range(width):
            padded[i], middle[length + i] = own[length - width + i], own[i]
        for i in range(length):
            here = middle[i]
            by_x = _slope(padded[i], here, ahead[i], x[0, i], x[1, i], x[2, i])
            by_y = _slope(np.float64(south[i]), here, np.float64(north[i]), y0, y1, y2)
            if layers > 1:
                by_z = _slope(np.float64(below[i]), here, np.float64(above[i]), z0, z1, z2)
                slopes[3 * i] = by_x * xx + by_y * yx + by_z * zx
                slopes[3 * i + 1] = by_x * xy + by_y * yy + by_z * zy
                slopes[3 * i + 2] = by_x * xz + by_y * yz + by_z * zz
            else:
                slopes[2 * i], slopes[2 * i + 1] = by_x * xx + by_y * yx, by_x * xy + by_y * yy

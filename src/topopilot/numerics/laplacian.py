"""The Laplacian: by second differences on a lattice, and from a fitted quadratic on a mesh.

Values are (n,), with NaN where they are missing, and results are (n,) float64.
"""

from itertools import combinations

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, read_only
from topopilot.kernels.threads import in_slabs
from topopilot.numerics.derivatives import ROWS_AT_ONCE, gradient, steps_around
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Geometry, Lattice, Triangulation

_SINGULAR = 1e-10  # the least eigenvalue of a matrix of products, as a share of its greatest


def laplacian(lattice: Lattice, geometry: Geometry, values: Array) -> Array:
    """The Laplacian on an affine or rectilinear grid.

    Each second difference takes three samples along an axis: those around the vertex, or at an edge and beside a
    missing point the next ones to one side. The result is NaN where there are no such three.
    """
    metric = np.linalg.inv(geometry.basis @ geometry.basis.T)
    result = _second_differences(lattice, geometry, values, metric.diagonal())
    for one, other in combinations(range(lattice.dimension), 2):
        if abs(metric[one, other]) > 1e-12 * np.sqrt(metric[one, one] * metric[other, other]):
            result += 2 * metric[one, other] * _mixed_differences(lattice, geometry, values, one, other)
    return result


def curved_laplacian(lattice: Lattice, geometry: Geometry, places: Array, values: Array) -> Array:
    """The Laplace-Beltrami operator on a lattice whose vertices lie at the (n, k) `places` X, in a space of any k.

    It is gⁱʲ (∂ᵢ∂ⱼf - ∂ᵢ∂ⱼX · ∇f), with the derivatives along the geometry's ticks, and NaN where cells have collapsed.
    """
    along_ticks = Geometry(geometry.ticks, np.eye(lattice.dimension))
    places = np.where(np.isnan(values)[:, None], np.nan, places)
    tangents = gradient(lattice, along_ticks, places)
    metric = tangents.mT @ tangents
    squares = np.einsum("nii->ni", metric)
    with np.errstate(invalid="ignore"):
        whole = (np.linalg.det(metric) > _SINGULAR * squares.prod(axis=1)) & (squares.min(1) > 1e-20 * squares.max(1))
    metric[~whole] = np.eye(lattice.dimension)
    inverse = np.linalg.inv(metric)

    def traced(column: Array) -> Array:
        total = np.where(whole, 0.0, np.nan)
        for axis, weights in enumerate(along_ticks.basis):
            total += inverse[:, axis, axis] * _second_differences(lattice, geometry, column, weights)
        for one, other in combinations(range(lattice.dimension), 2):
            total += 2 * inverse[:, one, other] * _mixed_differences(lattice, geometry, column, one, other)
        return total

    slopes = np.einsum("nxi,nij,nj->xn", tangents, inverse, gradient(lattice, along_ticks, values))
    return np.asarray(traced(values) - sum(slope * traced(axis) for slope, axis in zip(slopes, places.T, strict=True)))


def mesh_laplacian(mesh: Triangulation, places: Array, values: Array) -> Array:
    """The Laplacian of the quadratic that best fits the vertices within two edges of each, at the (n, k) `places`.

    So it is exact for a quadratic, on any mesh and at its boundary, which the cotangent formula is not. On a curved
    surface the fit is in the plane nearest to those vertices. The result is NaN where they don't decide a quadratic.
    """
    from scipy.sparse import csr_array

    cells = mesh.cells[~np.isnan(values[mesh.cells]).any(axis=1)]
    starts = np.arange(len(cells) + 1) * cells.shape[1]
    corners = csr_array((np.ones(cells.size, bool), cells.ravel(), starts), (len(cells), mesh.size))
    adjacent = (corners.T @ corners).tocsr()
    near, result = adjacent @ adjacent, np.full(mesh.size, np.nan)
    counts = np.diff(near.indptr)

    def fit(start: int, stop: int, vertices: Array, count: int) -> None:
        for first in range(start, stop, ROWS_AT_ONCE // 8):
            own = vertices[first : min(first + ROWS_AT_ONCE // 8, stop), None]
            others = near.indices[near.indptr[own] + np.arange(count)]
            rises = np.subtract(values[others], values[own], dtype=np.float64)
            result[own[:, 0]] = _fitted_laplacians(places[others] - places[own], rises, mesh.dimension)

    for count in np.unique(counts[counts > 0]).tolist():
        alike = np.flatnonzero(counts == count)
        in_slabs(fit, len(alike), alike, count, grain=ROWS_AT_ONCE // 8)
    return result


def _fitted_laplacians(offsets: Array, rises: Array, dimension: int) -> Array:
    """From the (m, c, k) offsets of c neighbours, and the (m, c) changes in value to them."""
    spreads, axes = np.linalg.eigh(offsets.mT @ offsets)
    # Along its principal axes, and scaled to them, a thin neighbourhood is as well conditioned as a round one.
    spreads = np.where(spreads > 0, spreads, np.inf)[:, -dimension:] / offsets.shape[1]
    local = offsets @ axes[:, :, -dimension:] / np.sqrt(spreads)[:, None]
    one, other = np.triu_indices(dimension, 1)
    terms = np.concatenate([local**2, local[..., one] * local[..., other], local], axis=2)
    products = terms.mT @ terms
    sizes = np.linalg.eigvalsh(products)
    decided = sizes[:, 0] > _SINGULAR * sizes[:, -1]
    products[~decided] = np.eye(terms.shape[2])
    factors = np.linalg.solve(products, terms.mT @ rises[..., None])[:, :dimension, 0]
    return np.where(decided, 2 * (factors / spreads).sum(axis=1), np.nan)


def _mixed_differences(lattice: Lattice, geometry: Geometry, values: Array, one: int, other: int) -> Array:
    along_ticks = Geometry(geometry.ticks, np.eye(lattice.dimension))
    return gradient(lattice, along_ticks, gradient(lattice, along_ticks, values)[:, one])[:, other]


def _second_differences(lattice: Lattice, geometry: Geometry, values: Array, weights: Array) -> Array:
    """The sum of the second derivatives along the ticks of each axis, times that axis's weight."""
    cells, result = Cells(lattice), np.empty(lattice.size)
    counts = np.array(cells.vertex_counts)
    factors = np.zeros((len(counts), counts.max(), 2))
    for axis in np.flatnonzero(counts > 1):
        before, after = steps_around(geometry.ticks[axis], cells.periodic[axis])
        factors[axis, : counts[axis]] = np.transpose(2 * weights[axis] / (before + after) / [before, after])
    used = (weights != 0) & (counts > 1)
    column = read_only(values, np.float32 if values.dtype == np.float32 else np.float64)
    rows, grain = lattice.size // counts[0], ROWS_AT_ONCE * 4 // counts[0]
    in_slabs(_add_differences, int(rows), column, counts, used, factors, result, grain=int(grain))
    return result


@in_place_kernel
def _add_differences(
    start: int, stop: int, values: Array, counts: Array, used: Array, factors: Array, out: Array
) -> None:
    """Whole rows take central differences, and the few vertices that lack one are then done again.

    Neighbours always wrap round, and it is the NaN among the `factors` that cuts them off at an edge.
    """
    length = counts[0]
    for row in range(start, stop):
        first, stride = row * length, length
        own, total = values[first : first + length], out[first : first + length]
        middle, ahead, inner, along = own[1:], own[2:], total[1:], factors[0, 1:]
        total[0] = total[length - 1] = np.nan
        for i in range(length - 2):
            here = np.float64(middle[i])
            inner[i] = along[i, 0] * (own[i] - here) + along[i, 1] * (ahead[i] - here) if used[0] else 0 * here
        for axis in range(1, len(counts)):
            count, at = counts[axis], first // stride % counts[axis]
            before = values[first + (-1 if at else count - 1) * stride :]
            after = values[first + (1 if at + 1 < count else 1 - count) * stride :]
            one, other, stride = factors[axis, at, 0], factors[axis, at, 1], stride * count
            for i in range(length if used[axis] else 0):
                total[i] += one * (before[i] - np.float64(own[i])) + other * (after[i] - np.float64(own[i]))
        for i in range(length):
            if np.isnan(total[i]) and not np.isnan(own[i]):
                total[i] = _from_any_side(first + i, values, counts, used, factors)


@in_place_kernel
def _from_any_side(vertex: int, values: Array, counts: Array, used: Array, factors: Array) -> float:
    total, stride = 0.0, 1
    for axis in range(len(counts)):
        count, index, found = counts[axis], vertex // stride % counts[axis], 0.0
        for choice in range(3 if used[axis] else 0):
            at = (index + (0, 1, -1)[choice]) % count
            centre = vertex + (at - index) * stride
            here = np.float64(values[centre])
            before = values[centre + (-1 if at else count - 1) * stride] - here
            after = values[centre + (1 if at + 1 < count else 1 - count) * stride] - here
            found = factors[axis, at, 0] * before + factors[axis, at, 1] * after
            if not np.isnan(found):
                break
        total, stride = total + found, stride * count
    return total

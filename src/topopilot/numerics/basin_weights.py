"""Integrals over the basins of a density's maxima, by the weights of Yu and Trinkle (2011).

What lies at a sample flows on to its higher neighbours, each in proportion to the flux through the face that their
Voronoi cells share. A basin's weight at a sample is the share that ends at its maximum. So the amounts themselves are
sent uphill here, in one pass for all basins, and no weight is ever stored.
"""

from itertools import product

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, read_only
from topopilot.kernels.threads import in_slabs

_REACH = 4  # in cells: no neighbour is farther, unless a lattice is sheared by more than that


def voronoi_neighbours(steps: Array) -> tuple[Array, Array]:
    """For the lattice of these three rows, the (k, 3) index offsets to a sample's neighbours, and each face's area over
    the distance.
    """
    from scipy.spatial import ConvexHull, HalfspaceIntersection

    offsets = np.array([offset for offset in product(range(-_REACH, _REACH + 1), repeat=3) if any(offset)])
    ways = offsets @ (steps / np.abs(steps).max())
    lengths = np.linalg.norm(ways, axis=1)
    cell = ConvexHull(HalfspaceIntersection(np.column_stack([ways, -(lengths**2) / 2]), np.zeros(3)).intersections)
    a, b, c = np.moveaxis(cell.points[cell.simplices], 1, 0)
    faces = ((a + b + c) @ ways.T / lengths**2).argmax(axis=1)
    areas = np.bincount(faces, np.linalg.norm(np.cross(b - a, c - a), axis=1), len(ways))
    # The cell is symmetric, and the lists of neighbours must be exactly so.
    areas = (areas + areas[::-1]) / 4
    kept = areas > 1e-6 * areas.max()
    return offsets[kept], (areas / lengths)[kept]


def sums_by_basin(density: Array, amounts: Array, steps: Array, periodic: tuple[bool, ...]) -> tuple[Array, Array]:
    """The samples that have no higher neighbour, by their ids, and the (m, c) sums of the amounts over their basins.

    `density` is indexed [k, j, i]. `amounts` is float64, with a row for each sample and i fastest, and is overwritten.
    """
    offsets, conductances = voronoi_neighbours(steps)
    shape, size = density.shape[::-1], density.size
    # A neighbour's id is the sum of a share for each axis, which is far below zero beyond an end that doesn't wrap.
    shares = np.zeros((3, max(shape), len(offsets)), np.int64)
    for axis, (count, stride) in enumerate(zip(shape, np.cumprod([1, *shape[:2]]), strict=True)):
        beside = np.arange(count)[:, None] + offsets[:, axis]
        shares[axis, :count] = np.where(periodic[axis] | (beside % count == beside), beside % count * stride, -size)
    values, waiting = read_only(density.ravel(), np.float64), np.empty(size, np.int8)
    in_slabs(_count_lower, size, values, shape, shares, waiting)
    is_peak = np.zeros(size, bool)
    _send_uphill(values, shape, shares, conductances, waiting, amounts, np.empty(size, np.int64), is_peak)
    return np.flatnonzero(is_peak), amounts[is_peak]


@in_place_kernel
def _count_lower(start: int, stop: int, values: Array, shape: tuple[int, ...], shares: Array, lower: Array) -> None:
    for sample in range(start, stop):
        row, i = divmod(sample, shape[0])
        k, j = divmod(row, shape[1])
        count = 0
        for face in range(shares.shape[2]):
            other = shares[0, i, face] + shares[1, j, face] + shares[2, k, face]
            count += other >= 0 and values[other] < values[sample]
        lower[sample] = count


@in_place_kernel
def _send_uphill(
    values: Array,
    shape: tuple[int, ...],
    shares: Array,
    conductances: Array,
    waiting: Array,
    amounts: Array,
    stack: Array,
    is_peak: Array,
) -> None:
    """A sample is passed on once no lower neighbour is `waiting`, so nothing has to be sorted."""
    for first in range(len(values)):
        stack[0], height = first, int(waiting[first] == 0)
        while height:
            height -= 1
            sample = stack[height]
            row, i = divmod(sample, shape[0])
            k, j = divmod(row, shape[1])
            total = 0.0
            for face in range(len(conductances)):
                other = shares[0, i, face] + shares[1, j, face] + shares[2, k, face]
                if other >= 0:
                    total += conductances[face] * max(values[other] - values[sample], 0.0)
            is_peak[sample] = total == 0
            for face in range(len(conductances)):
                other = shares[0, i, face] + shares[1, j, face] + shares[2, k, face]
                if other >= 0 and values[other] > values[sample]:
                    share = conductances[face] * (values[other] - values[sample]) / total if total else 0.0
                    for column in range(amounts.shape[1]):
                        amounts[other, column] += share * amounts[sample, column]
                    waiting[other] -= 1
                    # One that is still ahead is left to the sweep, which reads memory in order.
                    if waiting[other] == 0 and other < first:
                        stack[height], height = other, height + 1

"""The Betti numbers of sublevel sets, modulo 2.

The dearest of them to find is left to the Euler characteristic: on a lattice the loops, and on a mesh the voids.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Lattice, Triangulation
from topopilot.topology.components import CONNECTIVITIES, count_components
from topopilot.topology.scalar.adjacency import MAXIMA, MINIMA
from topopilot.topology.scalar.function import Function
from topopilot.topology.scalar.saddle_pairs import Loops, saddle_pairs
from topopilot.topology.scalar.sweep import Sweep, sweeps_of
from topopilot.topology.scalar.voids import void_pairs


class BettiNumbers(NamedTuple):
    """For each level, as int64: the numbers of components, loops and voids, and the Euler characteristic.

    That is `b0 - b1 + b2`, but 1 less for the whole of a volume that is periodic along every axis.
    """

    b0: Array
    b1: Array
    b2: Array
    euler: Array


def betti_numbers(f: Function, levels: Array) -> BettiNumbers:
    """The homology of the simplices whose vertices are all at or below each of the rising `levels`."""
    if isinstance(f.complex, Triangulation):
        (rising,) = sweeps_of(f, MINIMA)
        b0, b1 = _pieces(f.values, rising, levels), _alive(f.values, saddle_pairs(f), levels)
        euler = _mesh_euler(f.complex, f.values, levels)
        return BettiNumbers(b0, b1, euler - b0 + b1, euler)

    cells = Cells(f.complex)
    space, block = _surrounded(cells, f.values, np.inf)
    values = np.where(np.isnan(block), np.inf, block).ravel()
    is_solid, is_closed = f.complex.dimension == 3, all(cells.periodic)
    rising, *falling = sweeps_of(Function(space, values), MINIMA, *[MAXIMA] * (is_solid and not is_closed))
    # Every link is now a whole sphere, so the components of its two halves tell what a vertex adds (Banchoff 1970).
    lower, upper = rising.links.lower.astype(np.int64), rising.links.upper
    gains = upper - lower if is_solid else np.where(upper == 0, 1, 1 - lower)
    b0, euler = _pieces(values, rising, levels), _up_to(levels, values[rising.links.vertex], gains)
    is_whole = (levels >= values.max()).astype(np.int64)
    if not is_solid:
        return BettiNumbers(b0, b0 + is_whole - euler, is_whole, euler)
    if is_closed:
        b2 = _alive(f.values, void_pairs(f), levels)
    else:  # By Alexander duality, a void is a component of the rest of space other than the outside.
        merges = falling[0].merges
        b2 = _up_to(levels, values[merges.saddles]) - _up_to(levels, values[merges.extrema])
    return BettiNumbers(b0, b0 + b2 - is_whole - euler, b2, euler)


def voxel_betti_numbers(lattice: Lattice, inside: Array, connectivity: int) -> tuple[int, int, int, int]:
    """The `BettiNumbers` of the (n,) boolean `inside`, as imaging counts them. A volume must have a boundary.

    The connectivity is the least or the greatest of the dimension, and the rest of space has the opposite one.
    """
    cells, (least, *_, most) = Cells(lattice), CONNECTIVITIES[lattice.dimension]
    space, block = _surrounded(cells, inside, False)
    # With the least connectivity a box needs all its corners. With the greatest, a corner needs any of its voxels.
    if connectivity == least:
        euler = _alternating_count(block, np.logical_and, block.ndim)
    else:
        euler = _alternating_count(block, np.logical_or, block.ndim) * (-1) ** block.ndim
    b0 = count_components(lattice, inside, connectivity)
    if block.ndim == 2:
        b2 = int(block.all())
    else:
        b2 = count_components(space, ~block.ravel(), least + most - connectivity) - 1
    return b0, b0 + b2 - euler, b2, euler


def _alternating_count(block: Array, combine: np.ufunc, axes: int) -> int:
    """The samples, less their pairs along each of the first `axes`, plus their squares, and so on."""
    if not axes:
        return int(np.count_nonzero(block))
    pairs = np.roll(block, 1, axes - 1)
    return _alternating_count(block, combine, axes - 1) - _alternating_count(
        combine(block, pairs, out=pairs), combine, axes - 1
    )


def _surrounded(cells: Cells, rows: Array, outside: float) -> tuple[Lattice, Array]:
    """A lattice with one more layer beyond each boundary, and the rows as a block on it."""
    margins = [(0, 0) if wraps else (1, 1) for wraps in cells.periodic[::-1]]
    block = np.pad(cells.block(rows), margins, constant_values=outside)
    (nx, ny, nz), (x, y, z) = (*block.shape[::-1], 1)[:3], (*cells.periodic, False)[:3]
    return Lattice((nx, ny, nz), (x, y, z)), block


def _up_to(levels: Array, values: Array, weights: Array | None = None) -> Array:
    """How many of the values are at or below each level, or the sum of their whole weights. NaN is above all."""
    return np.cumsum(np.bincount(np.searchsorted(levels, values), weights, len(levels) + 1))[:-1].astype(np.int64)


def _pieces(values: Array, rising: Sweep, levels: Array) -> Array:
    return np.asarray(_up_to(levels, values[rising.extrema]) - _up_to(levels, values[rising.merges.saddles]))


def _alive(values: Array, pairs: Loops, levels: Array) -> Array:
    return np.asarray(_up_to(levels, values[pairs.births]) - _up_to(levels, values[pairs.deaths[pairs.finite]]))


def _mesh_euler(mesh: Triangulation, values: Array, levels: Array) -> Array:
    corners, euler = np.sort(mesh.cells, axis=1), _up_to(levels, values)
    for count in range(2, mesh.dimension + 2):
        faces = corners[:, list(combinations(range(mesh.dimension + 1), count))].reshape(-1, count)
        faces = faces[np.lexsort(faces.T)]
        distinct = faces[np.diff(faces, axis=0, prepend=-1).any(axis=1)]
        euler -= (-1) ** count * _up_to(levels, values[distinct].max(axis=1))
    return euler

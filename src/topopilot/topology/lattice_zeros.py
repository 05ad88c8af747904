"""The zeros of a piecewise linear vector field on a lattice, by the rules in `zeros`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, reduce
from itertools import chain, combinations, pairwise
from math import factorial, prod
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.threads import in_slabs
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Geometry, Lattice
from topopilot.topology.zeros import ZeroCandidates, Zeros, holds_perturbed_zero, sign_bits, sites_in, zeros_among

CELLS_AT_ONCE = 1 << 14
FACE_SHAPES = 8**3  # a face takes up to three steps from its first vertex, each along a set of three axes


class _Batch(NamedTuple):
    """Some cells: their numbers, the (d, m) indices of their origins, and a row of vertices for each corner."""

    numbers: Array
    origins: Array
    vertices: Array


def find_zeros(lattice: Lattice, geometry: Geometry, values: Array) -> Zeros:
    """Find the zeros of a vector field on a lattice, in the order of their cells.

    `values` is (n, d), with its components along the coordinates of `geometry`, as the Jacobians are too. The `places`
    of the result are (m, 3) fractional indices (i, j, k).
    """
    cells = Cells(lattice)
    still = _still_vertices(cells, values)
    signs = sign_bits(values, still)
    candidates = _cells_where_all_components_change_sign(cells, signs)

    def candidates_in(numbers: Array) -> Iterator[ZeroCandidates]:
        origins = cells.origins(numbers)
        batch = _Batch(numbers, origins, np.array([cells.vertices(origins + way[:, None]) for way in cells.corners]))
        return (_candidates(cells, geometry, values, signs, still, batch, kind) for kind in range(len(cells.simplices)))

    def search(start: int, stop: int) -> list[ZeroCandidates]:
        batches = np.array_split(candidates[start:stop], (stop - start) // CELLS_AT_ONCE + 1)
        return [seen for numbers in batches for seen in candidates_in(numbers)]

    slabs = in_slabs(search, len(candidates), grain=CELLS_AT_ONCE)
    seen = ZeroCandidates(*map(np.concatenate, zip(*chain(*slabs), strict=True)))
    del slabs
    zeros = zeros_among(seen)
    indices = zeros.places % cells.vertex_counts if any(cells.periodic) else zeros.places
    return replace(zeros, places=cells.in_three_axes(indices))


def _still_vertices(cells: Cells, values: Array) -> Array:
    """Marks the vertices of all-zero simplices, and of all-zero edges between vertices at the lattice's border."""
    zero = reduce(np.logical_and, (component == 0 for component in values.T))
    if not zero.any():
        return np.asarray(zero)
    wall = zero.copy()
    cells.block(wall)[tuple(slice(None) if wraps else slice(1, -1) for wraps in cells.periodic[::-1])] = False
    edges = np.unique([edge for simplex in cells.simplices for edge in combinations(simplex, 2)], axis=0)
    return np.asarray(_in_marked_faces(cells, zero, cells.simplices) | _in_marked_faces(cells, wall, edges))


def _in_marked_faces(cells: Cells, marked: Array, faces: Array) -> Array:
    closed = cells.closed(marked)
    found = np.zeros_like(closed)
    for face in faces:
        whole = reduce(np.logical_and, (cells.at_corner(closed, corner) for corner in face))
        for corner in face:
            cells.at_corner(found, corner)[...] |= whole
    for axis in np.flatnonzero(cells.periodic[::-1]):
        layers = np.moveaxis(found, axis, 0)
        layers[0] |= layers[-1]
    return found[tuple(map(slice, cells.vertex_counts[::-1]))].ravel()


def _cells_where_all_components_change_sign(cells: Cells, signs: Array) -> Array:
    closed = cells.closed(signs)
    return np.flatnonzero(reduce(np.bitwise_and, (cells.at_corner(closed, corner) for corner in cells.corners)) == 0)


def _candidates(
    cells: Cells, geometry: Geometry, values: Array, signs: Array, still: Array, batch: _Batch, kind: int
) -> ZeroCandidates:
    """The sites in one of the simplices of each cell of a batch."""
    path = cells.simplices[kind]
    bits = 1 << np.arange(len(path))
    corners = path @ bits[:-1]
    possible = np.flatnonzero(np.bitwise_and.reduce(signs.take(batch.vertices[corners])) == 0)
    # `take` leaves the last axis contiguous, where an index would make every later step strided.
    vertices = batch.vertices[corners].take(possible, axis=1)
    vectors = np.stack([component[vertices] for component in values.T], axis=1, dtype=np.float64)
    present = np.flatnonzero(np.isfinite(vectors).all(axis=(0, 1)))

    holders, weights, orientation = sites_in(vectors.take(present, axis=-1))
    holders = present[holders]
    rows, vertices, vectors = possible[holders], vertices.take(holders, axis=1), vectors.take(holders, axis=-1)
    origins = batch.origins.take(rows, axis=1)
    first, shape, full_star = _faces(tuple(corners)).T.take(bits @ (weights > 0) - 1, axis=1)
    # Both sums run in the same order, so a zero on a side of the cell gets a whole index.
    offsets = sum(corner[:, None] * weight for corner, weight in zip(path, weights, strict=True)) / sum(weights)
    handedness = _handedness(geometry, path)
    leaders = vertices[first, np.arange(len(rows))]
    return ZeroCandidates(
        site=leaders * FACE_SHAPES + shape,
        simplex=batch.numbers[rows] * len(cells.simplices) + kind,
        places=(origins + offsets).T,
        jacobian=_jacobians(geometry, path, origins, vectors),
        orientation=orientation * handedness,
        winding=orientation * handedness * holds_perturbed_zero(vectors, weights, orientation),
        full_star=full_star,
        is_still=still[leaders] & (shape == 0),
    )


@cache
def _faces(path: tuple[int, ...]) -> Array:
    """For each face of a simplex, by the bit mask of its vertices less one: its first vertex, a code for the steps
    to its others, and how many simplices of an endless lattice share it. `path` holds the numbers of corners.
    """
    table = []
    for face in range(1, 1 << len(path)):
        members = [member for member in range(len(path)) if face >> member & 1]
        shape = sum((path[a] ^ path[b]) << 3 * step for step, (a, b) in enumerate(pairwise(members)))
        # The simplices around a face differ in the order of the steps from each of its vertices to the next.
        full_star = prod(factorial(b - a) for a, b in pairwise([*members, members[0] + len(path)]))
        table.append((members[0], shape, full_star))
    return np.array(table)


def _handedness(geometry: Geometry, path: Array) -> int:
    reversed_axes = sum(bool(ticks[-1] < ticks[0]) for ticks in geometry.ticks)
    turns = np.linalg.slogdet(np.diff(path, axis=0)).sign * np.linalg.slogdet(geometry.basis).sign
    return int(turns * (-1) ** reversed_axes)


def _jacobians(geometry: Geometry, path: Array, origins: Array, vectors: Array) -> Array:
    to_ticks = np.linalg.inv(geometry.basis)
    jacobians = np.zeros((len(to_ticks), *vectors.shape[1:]))
    for step, change in zip(np.diff(path, axis=0), np.diff(vectors, axis=0), strict=True):
        axis = np.flatnonzero(step)[0]
        slope = change / (step[axis] * np.diff(geometry.ticks[axis])[origins[axis]])
        jacobians += to_ticks[:, axis, None, None] * slope
    return jacobians.T

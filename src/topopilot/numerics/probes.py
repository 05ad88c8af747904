"""Piecewise linear vector fields, read at any place. Places and vectors have as many coordinates as the domain."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from topopilot.errors import Impossible
from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Geometry, Lattice, Triangulation

_SLACK = 1e-4  # of a cell, so that rounding doesn't push a line that runs along a wall through it


class Probe(ABC):
    """Finds the simplex at any place in a domain, and interpolates there."""

    def read(
        self, places: Array, before: Array, after: Array, shares: Array, moved: Callable[[Array, Array], Array]
    ) -> tuple[Array, Array]:
        """Interpolate between two (n, d) vector fields at (m, d) places, `shares` of the way from `before` to `after`.

        Returns the (m, d) velocities, and the (m,) numbers of cells that they cross in unit time. Both are NaN outside
        the domain. `moved` turns places and vectors into the rates at which the coordinates change.
        """
        vertices, weights, slopes = self.locate(np.ascontiguousarray(places, np.float64))
        vectors = np.einsum("mc,mcx->mx", weights, before[vertices])
        if after is not before:
            vectors += shares[:, None] * (np.einsum("mc,mcx->mx", weights, after[vertices]) - vectors)
        vectors = moved(places, vectors)
        return vectors, np.abs(np.einsum("mcx,mx->mc", slopes, vectors)).max(axis=1)

    @abstractmethod
    def locate(self, places: Array) -> tuple[Array, Array, Array]:
        """Find the simplex at each of the (m, d) places.

        Returns its (m, d + 1) vertices, their (m, d + 1) weights, which hold NaN outside the domain, and the (m, d, d)
        gradients of d of those weights.
        """


class LatticeProbe(Probe):
    """A probe of an affine or rectilinear grid, whose first vertex is at `origin`."""

    def __init__(self, lattice: Lattice, geometry: Geometry, origin: Array) -> None:
        cells = Cells(lattice)
        self._origin, self._to_ticks = origin, np.linalg.inv(geometry.basis)
        self._counts, self._wraps = np.array(cells.vertex_counts), np.array(cells.periodic)
        self._ticks = np.zeros((lattice.dimension, max(map(len, geometry.ticks))))
        for axis, ticks in enumerate(geometry.ticks):
            way = -1 if ticks[-1] < ticks[0] else 1
            self._ticks[axis, : len(ticks)] = way * (ticks - ticks[0])
            self._to_ticks[:, axis] *= way

    def locate(self, places: Array) -> tuple[Array, Array, Array]:
        count, dimension = places.shape
        vertices, weights = np.zeros((count, dimension + 1), np.int64), np.empty((count, dimension + 1))
        sides, along = np.ones(places.shape), (places - self._origin) @ self._to_ticks
        _locate_in_lattice(along, self._ticks, self._counts, self._wraps, vertices, weights, sides)
        return vertices, weights, self._to_ticks.T / sides[..., None]


class MeshProbe(Probe):
    """A probe of a mesh whose vertices are at the (n, d) `places`.

    Cells are looked for in a tree of boxes: a heap whose leaves hold one cell each, in Morton order.
    """

    def __init__(self, mesh: Triangulation, places: Array) -> None:
        corners = places[mesh.cells]
        edges = (corners[:, 1:] - corners[:, :1]).transpose(0, 2, 1)
        solid = np.abs(np.linalg.det(edges)) > 1e-12 * np.linalg.norm(edges, axis=1).prod(axis=1)
        if not solid.any():
            raise Impossible("Every cell of this mesh is flat, so nothing can flow through it.")
        order = np.flatnonzero(solid)[np.argsort(_morton_codes(corners[solid].mean(axis=1)))]
        corners = corners[order]
        self._cells, self._firsts, self._slopes = mesh.cells[order], corners[:, 0].copy(), np.linalg.inv(edges[order])
        leaves = 1 << len(order).bit_length()
        # A box is its lowest corner and its negated highest, so that the box around two is their minimum.
        self._boxes = np.full((2 * leaves, 2 * mesh.dimension), np.inf)
        slack = _SLACK * np.tile(np.ptp(corners, axis=1), 2)
        self._boxes[leaves : leaves + len(order)] = np.hstack([corners.min(axis=1), -corners.max(axis=1)]) - slack
        while (leaves := leaves // 2) > 0:
            children = self._boxes[2 * leaves : 4 * leaves]
            self._boxes[leaves : 2 * leaves] = np.minimum(children[::2], children[1::2])

    def locate(self, places: Array) -> tuple[Array, Array, Array]:
        cells, weights = np.zeros(len(places), np.int64), np.empty((len(places), places.shape[1] + 1))
        _locate_in_mesh(places, self._boxes, self._firsts, self._slopes, cells, weights)
        return self._cells[cells], weights, self._slopes[cells]


def _morton_codes(places: Array) -> Array:
    """From ranks, not lengths, so that a finely meshed corner gets its share of the bits."""
    bits, dimension = 20, places.shape[1]
    ranks = (np.argsort(np.argsort(places, axis=0), axis=0) << bits) // max(len(places), 1)
    codes = np.zeros(len(places), np.int64)
    for bit in range(bits):
        codes |= (ranks >> bit & 1) @ (1 << np.arange(dimension)) << dimension * bit
    return codes


@kernel
def _locate_in_lattice(
    along: Array, ticks: Array, counts: Array, wraps: Array, vertices: Array, weights: Array, sides: Array
) -> None:
    """A simplex is a path across its box, back along the first axis and forth along the others, as in `Cells`."""
    dimension = len(counts)
    travelled, strides = np.empty(dimension), np.empty(dimension, np.int64)
    for row in range(len(along)):
        stride, inside = 1, True
        for axis in range(dimension):
            last, place = counts[axis] - 1 + wraps[axis], along[row, axis]
            if wraps[axis]:
                place %= ticks[axis, last]
            low, high = 0, last
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if ticks[axis, middle] <= place else (low, middle)
            sides[row, axis] = ticks[axis, high] - ticks[axis, low] if last else 1.0
            share = (place - ticks[axis, low]) / sides[row, axis]
            inside &= last > 0 and -_SLACK <= share <= 1 + _SLACK
            start, stop = (high % counts[axis], low) if axis == 0 else (low, high % counts[axis])
            travelled[axis] = min(max(1 - share if axis == 0 else share, 0.0), 1.0) if inside else 0.0
            vertices[row, 0] += start * stride
            strides[axis] = (stop - start) * stride
            stride *= counts[axis]
        left = 1.0 if inside else np.nan
        for corner in range(dimension):
            furthest = 0
            for axis in range(dimension):
                furthest = axis if travelled[axis] > travelled[furthest] else furthest
            weights[row, corner], left = left - travelled[furthest], travelled[furthest]
            vertices[row, corner + 1], travelled[furthest] = vertices[row, corner] + strides[furthest], -1.0
        weights[row, dimension] = left


@kernel
def _locate_in_mesh(places: Array, boxes: Array, firsts: Array, slopes: Array, cells: Array, weights: Array) -> None:
    """Walk the tree of boxes depth first, up to the first cell in which all the barycentric weights are positive."""
    leaves, dimension = len(boxes) // 2, places.shape[1]
    for row in range(len(places)):
        node, found = 1, False
        while node > 0 and not found:
            inside = True
            for axis in range(dimension):
                inside &= boxes[node, axis] <= places[row, axis] <= -boxes[node, dimension + axis]
            if inside and node < leaves:
                node *= 2
                continue
            if inside:
                cell, found, rest = node - leaves, True, 1.0
                for corner in range(dimension):
                    weight = 0.0
                    for axis in range(dimension):
                        weight += slopes[cell, corner, axis] * (places[row, axis] - firsts[cell, axis])
                    weights[row, corner + 1], rest, found = weight, rest - weight, found and weight >= -_SLACK
                cells[row], weights[row, 0], found = cell, rest, found and rest >= -_SLACK
            while node & 1:
                node >>= 1
            node += node > 0
        if not found:
            weights[row, 0] = np.nan

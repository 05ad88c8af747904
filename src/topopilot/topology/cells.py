"""A lattice as boxes, each cut into the same two triangles or six tetrahedra."""

from dataclasses import dataclass
from functools import cache
from itertools import permutations, product

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.topology.complexes import Lattice, Triangulation


@cache
def _simplices(dimension: int) -> Array:
    steps = np.diag([-1, 1, 1][:dimension])
    start = np.eye(dimension, dtype=np.int64)[0]
    return np.array([np.cumsum([start, *steps[list(order)]], axis=0) for order in permutations(range(dimension))])


@dataclass(frozen=True)
class Cells:
    """The boxes of a lattice, and the simplices that each is cut into: the Freudenthal triangulation.

    Only the d axes that the lattice spans count, and indices and corners list them in order. A *block* is a field
    reshaped so that it is indexed by them in reverse, as in [z, y, x]. Cells are numbered with the first axis fastest.
    """

    lattice: Lattice

    @property
    def vertex_counts(self) -> tuple[int, ...]:
        """The number of vertices along each spanned axis."""
        return tuple(self.lattice.shape[axis] for axis in self.lattice.axes)

    @property
    def periodic(self) -> tuple[bool, ...]:
        """Whether each spanned axis wraps round."""
        return tuple(self.lattice.periodic[axis] and self.lattice.shape[axis] > 1 for axis in self.lattice.axes)

    @property
    def counts(self) -> tuple[int, ...]:
        """The number of cells along each spanned axis. A periodic one has a cell across its seam."""
        return tuple(count - 1 + wraps for count, wraps in zip(self.vertex_counts, self.periodic, strict=True))

    @property
    def corners(self) -> Array:
        """The (2^d, d) offsets of a box's corners. Corner c is one step along each axis whose bit is set in c."""
        return np.array(list(product((0, 1), repeat=self.lattice.dimension)))[:, ::-1]

    @property
    def simplices(self) -> Array:
        """The (d!, d + 1, d) corners of each simplex, as a path across the box that takes one step along each axis."""
        return _simplices(self.lattice.dimension)

    def block(self, rows: Array) -> Array:
        """View an (n, ...) array as a block, indexed [z, y, x, ...] or [y, x, ...]."""
        return rows.reshape(*self.vertex_counts[::-1], *rows.shape[1:])

    def closed(self, rows: Array) -> Array:
        """A block in which the first layer along each periodic axis comes again at the end."""
        block = self.block(rows)
        if not any(self.periodic):
            return block
        padding = [(0, int(wraps)) for wraps in self.periodic[::-1]] + [(0, 0)] * (rows.ndim - 1)
        return np.pad(block, padding, mode="wrap")

    def at_corner(self, closed: Array, corner: Array) -> Array:
        """A view of what a closed block holds at this corner of every cell."""
        return closed[tuple(slice(step, step + count) for step, count in zip(corner, self.counts, strict=True))[::-1]]

    def origins(self, cells: Array) -> Array:
        """The indices of the lowest corners of these cells, as (d, m)."""
        return np.array(np.unravel_index(cells, self.counts, order="F"))

    def vertices(self, indices: Array) -> Array:
        """The ids at (d, m) indices, which may lie past a periodic seam."""
        return np.asarray(np.ravel_multi_index(tuple(indices), self.vertex_counts, mode="wrap", order="F"))

    def triangulation(self) -> Triangulation:
        """Every simplex, with those of one box together."""
        ids = self.closed(np.arange(self.lattice.size))
        at_corners = [self.at_corner(ids, corner).ravel() for path in self.simplices for corner in path]
        return Triangulation(self.lattice.size, np.stack(at_corners, axis=1).reshape(-1, self.lattice.dimension + 1))

    def simplices_around(self, indices: Array) -> tuple[Array, Array, Array]:
        """The simplices that hold these (m, d) fractional indices, each as a path.

        Returns their (d + 1, m) vertices, the (m, d, d) steps from one to the next, and the vertices' weights.
        """
        origins = np.clip(np.floor(indices), 0, np.maximum(np.array(self.counts) - 1, 0)).astype(np.int64)
        start = self.simplices[0, 0]
        travelled = np.abs(indices - origins - start)
        turns = np.argsort(-travelled, axis=1)
        steps = np.diag(1 - 2 * start)[turns]
        corners = np.cumsum([origins + start, *steps.transpose(1, 0, 2)], axis=0)
        shares = np.take_along_axis(travelled, turns, axis=1).T
        weights = -np.diff(shares, axis=0, prepend=1, append=0)
        return np.array([self.vertices(corner.T) for corner in corners]), steps, weights

    def in_three_axes(self, indices: Array) -> Array:
        """(m, d) indices as rows of (i, j, k)."""
        if self.lattice.dimension == 3:
            return indices
        rows = np.zeros((len(indices), 3))
        rows[:, self.lattice.axes] = indices
        return rows

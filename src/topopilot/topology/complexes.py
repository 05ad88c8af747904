"""The simplicial complexes that fields live on. They say what is adjacent, and nothing of where it is."""

from dataclasses import dataclass
from itertools import combinations
from math import prod

import numpy as np

from topopilot.kernels.arrays import Array


@dataclass(frozen=True)
class Lattice:
    """A grid cut into simplices as TTK cuts it. Vertex ids count with x fastest."""

    shape: tuple[int, int, int]
    periodic: tuple[bool, bool, bool] = (False, False, False)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def dimension(self) -> int:
        return 3 if min(self.shape) > 1 else 2

    @property
    def axes(self) -> tuple[int, ...]:
        """The two or three axes that the lattice spans. A row of samples spans its own and the first other."""
        widest_first = sorted(range(3), key=lambda axis: self.shape[axis] == 1)
        return tuple(sorted(widest_first[: self.dimension]))


@dataclass(frozen=True, eq=False)
class Triangulation:
    """`size` vertices, and a row of `cells` for each triangle or tetrahedron between them."""

    size: int
    cells: Array

    @property
    def dimension(self) -> int:
        return int(self.cells.shape[1]) - 1


Complex = Lattice | Triangulation


def proper_cells(cells: Array) -> Array:
    """Without those that list a vertex twice, as a cell does that was collapsed onto one of its faces."""
    proper = np.ones(len(cells), bool)
    for one, other in combinations(cells.T, 2):
        proper &= one != other
    return cells if proper.all() else cells[proper]


@dataclass(frozen=True, eq=False)
class Geometry:
    """Where a lattice's vertices are, in as many coordinates as it has dimensions.

    Along the k-th spanned axis, index i lies at `ticks[k][i] * basis[k]`. Ticks are strictly monotone, and
    perhaps uneven. A periodic axis has one more tick than samples: where its first sample comes again.
    """

    ticks: tuple[Array, ...]
    basis: Array

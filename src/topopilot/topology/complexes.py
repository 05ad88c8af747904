"""The simplicial complexes that fields live on. They say what is adjacent, and nothing of where it is."""

from dataclasses import dataclass
from itertools import combinations
from math import prod

import numpy as np

from topopilot.kernels.arrays import Array


@dataclass(frozen=True)
class Lattice:
    """A grid of `shape` (nx, ny, nz) vertices, cut into simplices as the Topology ToolKit (TTK) cuts it.

    Vertex (i, j, k) has the id `i + nx * (j + ny * k)`. A flat grid has one vertex along some axis. `periodic` says
    which axes wrap round.
    """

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
    """A mesh on `size` vertices. `cells` holds vertex ids: (c, 3) for triangles, or (c, 4) for tetrahedra."""

    size: int
    cells: Array

    @property
    def dimension(self) -> int:
        return int(self.cells.shape[1]) - 1


Complex = Lattice | Triangulation


def proper_cells(cells: Array) -> Array:
    """The rows of `cells` that list no vertex twice. A cell that was collapsed onto one of its faces does."""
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

"""What grids and meshes share: vertices with places in the world."""

from functools import cached_property

import numpy as np

from topopilot.data.record import Record
from topopilot.kernels.arrays import Array


class DomainBase(Record):
    """What code can ask of any domain, be it a `Grid` or a `Mesh`."""

    @property
    def size(self) -> int:
        """The number of vertices."""
        raise NotImplementedError

    @property
    def outline(self) -> Array:
        """Points whose convex hull holds the domain."""
        raise NotImplementedError

    def positions(self, vertices: Array) -> Array:
        """The (m, 3) float64 positions of the vertices with these ids."""
        raise NotImplementedError

    def all_positions(self) -> Array:
        """The (n, 3) float64 positions of all the vertices."""
        return self.positions(np.arange(self.size))

    @property
    def first_position(self) -> Array:
        return np.asarray(self.positions(np.zeros(1, int))[0])

    @cached_property
    def bounds(self) -> Array:
        """The lowest and the highest corner of the box around the domain, as (2, 3) float64."""
        return np.array([self.outline.min(axis=0), self.outline.max(axis=0)], np.float64)

    @property
    def diagonal(self) -> float:
        """The length of that box's diagonal, or 1 if it has none."""
        return float(np.linalg.norm(np.ptp(self.bounds, axis=0))) or 1.0

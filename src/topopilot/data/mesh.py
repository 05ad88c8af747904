"""Triangle and tetrahedral meshes, and the two sorts of domain together."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar, Self

import numpy as np

from topopilot.data.domain_base import DomainBase
from topopilot.data.frames import frame_of
from topopilot.data.grid import Grid
from topopilot.data.units import conversion, is_length
from topopilot.kernels.arrays import Array
from topopilot.topology.complexes import Triangulation, proper_cells
from topopilot.topology.sphere import positions_of, unit_vectors

_CELLS_MEASURED = 10_000


@dataclass(frozen=True, eq=False)
class Mesh(DomainBase):
    """An unstructured domain of triangles or of tetrahedra.

    `points` is (n, 3). `cells` is (c, 3) or (c, 4), and each row lists the ids of a cell's points, in any order.
    If it is `geographic`, its points begin with longitude and latitude in degrees, and its triangles lie on the globe,
    so that they may cross the date line or hold a pole.
    """

    points: Array
    cells: Array
    axis_titles: tuple[str, str, str] = ("x", "y", "z")
    units: tuple[str, str, str] = ("", "", "")
    geographic: bool = False

    downward: ClassVar[bool] = False
    handedness: ClassVar[int] = 1
    projection: ClassVar[None] = None
    periods: ClassVar[None] = None

    @cached_property
    def complex(self) -> Triangulation:
        """Which vertices are adjacent, as the kernels take it. Collapsed cells are left out."""
        return Triangulation(self.size, proper_cells(self.cells))

    @cached_property
    def unused(self) -> Array:
        """The points that are in no cell, and so outside the domain."""
        return np.flatnonzero(np.bincount(self.complex.cells.ravel(), minlength=self.size) == 0)

    @property
    def size(self) -> int:
        return len(self.points)

    @property
    def dimension(self) -> int:
        """2 for triangles, even if their surface is curved."""
        return int(self.cells.shape[1]) - 1

    @property
    def is_on_earth(self) -> bool:
        return self.geographic

    @property
    def cell_length(self) -> float:
        """The median of the cells' longest edges."""
        corners = self.positions(self.cells[:: len(self.cells) // _CELLS_MEASURED + 1])
        longest = np.linalg.norm(corners[:, None] - corners[:, :, None], axis=3).max(axis=(1, 2))
        return float(np.median(longest)) or 1.0

    @property
    def outline(self) -> Array:
        return self.points

    @cached_property
    def frame(self) -> Array:
        """Orthonormal rows that vector components refer to: two if the mesh is flat, and else the world's axes."""
        return frame_of(self.points) if self.dimension == 2 else np.eye(3)

    def positions(self, vertices: Array) -> Array:
        return np.asarray(self.points[vertices], np.float64)

    def between(self, interpolate: Callable[[Array], Array]) -> Array:
        """The positions that a function which interpolates the vertices' rows gives. On the globe they stay on it."""
        if not self.geographic:
            return interpolate(self.points)
        return positions_of(interpolate(unit_vectors(self.points)), self.bounds[:, 0].mean() - 180)

    def without_jump(self) -> Self:
        """A region across the jump in its longitudes counts on past it. The whole globe keeps its own numbers."""
        ordered = np.sort(self.points[:, 0])
        if not self.geographic or np.ptp(self.points[self.cells, 0], axis=1).max() < 180 or np.ptp(ordered) > 360:
            return self
        west = ordered[np.diff(ordered).argmax() + 1]
        moved = self.points + np.outer(self.points[:, 0] < west, (360, 0, 0)) - (360 * (west > 180), 0, 0)
        return replace(self, points=moved) if np.ptp(moved[self.cells, 0], axis=1).max() < 180 else self

    def refined(self, factor: int) -> Self:
        """Each triangle cut into small ones with points of their own, `factor` along each edge."""
        count = (factor + 1) * (factor + 2) // 2
        ids = np.full((factor + 1, factor + 1), -1)
        ids[_inside_triangle(factor)] = np.arange(count)
        upright, inverted = (ids[:-1, :-1], ids[1:, :-1], ids[:-1, 1:]), (ids[1:, 1:], ids[:-1, 1:], ids[1:, :-1])
        pattern = np.concatenate([np.stack(corners, axis=2).reshape(-1, 3) for corners in (upright, inverted)])
        cells = pattern[(pattern >= 0).all(axis=1)] + count * np.arange(len(self.cells))[:, None, None]
        return replace(
            self, points=self.between(partial(self.at_finer_points, factor=factor)), cells=cells.reshape(-1, 3)
        )

    def at_finer_points(self, rows: Array, factor: int) -> Array:
        """Rows for the vertices, interpolated at the points of the `refined` mesh."""
        i, j = _inside_triangle(factor)
        weights = np.stack([factor - i - j, i, j], axis=1) / factor
        return np.asarray((weights @ rows.reshape(self.size, -1)[self.cells]).reshape(-1, *rows.shape[1:]))

    def describe(self) -> str:
        """Its number of points, for a sentence."""
        return f"{self.size:,}"


def _inside_triangle(factor: int) -> tuple[Array, ...]:
    return np.nonzero(np.add.outer(np.arange(factor + 1), np.arange(factor + 1)) <= factor)


Domain = Grid | Mesh


def same_domain(one: Domain, other: Domain) -> bool:
    """Whether two domains join the same points in the same way, up to the rounding of coordinates."""
    if one is other:
        return True
    known = [(ours, theirs) for ours, theirs in zip(one.units, other.units, strict=True) if ours and theirs]
    if any(is_length(ours) and conversion(ours, theirs) != (1, 0) for ours, theirs in known if ours != theirs):
        return False
    if isinstance(one, Grid) and isinstance(other, Grid):
        if one.lattice != other.lattice or one.geographic != other.geographic:
            return False
        places = [(one.coordinate(axis), other.coordinate(axis)) for axis in range(3)]
    elif isinstance(one, Mesh) and isinstance(other, Mesh):
        if (one.size, one.geographic) != (other.size, other.geographic) or not np.array_equal(one.cells, other.cells):
            return False
        places = [(one.points, other.points)]
    else:
        return False
    return all(np.allclose(ours, theirs, rtol=2e-7, atol=1e-3 * one.cell_length) for ours, theirs in places)

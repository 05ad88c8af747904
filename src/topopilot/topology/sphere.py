"""The sphere's metric, for lattices whose first axis is longitude and whose second is latitude, in degrees.

Vectors have an eastward and a northward component. A row of samples at latitude ±90 is one point, a pole.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Lattice, Triangulation, proper_cells
from topopilot.topology.zeros import Zeros

# The values along a pole count as one if they differ by less than this share of the range, as 16-bit packing allows.
POLAR_ROUNDING = 1e-4

_POLAR_LATITUDE = 90 - 1e-4


def unit_vectors(positions: Array) -> Array:
    """The (n, 3) points on the unit sphere, for rows that begin with longitude and latitude in degrees."""
    longitude, latitude = np.radians(positions[:, :2].T, dtype=np.float64)
    across = np.cos(latitude)
    return np.stack([across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)], axis=1)


def positions_of(directions: Array, west: float = -180) -> Array:
    """Rows of longitude, latitude and 0 for (n, 3) directions of any length. Longitudes run a turn on from `west`."""
    x, y, z = directions.T
    longitudes, latitudes = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
    return np.column_stack([west + (longitudes - west) % 360, latitudes, np.zeros(len(x))])


def compass(positions: Array) -> Array:
    """The unit vectors that point east and north, as (n, 2, 3)."""
    longitude = np.radians(positions[:, 0], dtype=np.float64)
    east = np.stack([-np.sin(longitude), np.cos(longitude), np.zeros(len(longitude))], axis=1)
    return np.stack([east, np.cross(unit_vectors(positions), east)], axis=1)


def chord_of(arc: float) -> float:
    """The straight distance between two points on the unit sphere that are `arc` degrees apart."""
    return float(2 * np.sin(np.radians(min(arc, 180)) / 2))


def arcs_of(chords: Array) -> Array:
    """The angles in degrees that chords of the unit sphere span. It undoes `chord_of`."""
    return np.asarray(np.degrees(2 * np.arcsin(np.minimum(chords / 2, 1))))


def widths(latitudes: Array) -> Array:
    """The length of a degree of longitude, in degrees of latitude. It is tiny at a pole, but not zero."""
    return np.asarray(np.cos(np.radians(np.clip(latitudes, -_POLAR_LATITUDE, _POLAR_LATITUDE))))


@lru_cache(maxsize=2)
def with_poles(lattice: Lattice, rows: tuple[int, ...]) -> tuple[Triangulation, Array]:
    """Triangulate a lattice with each of these rows drawn together into its first vertex, as a pole is.

    Returns the mesh, which keeps the lattice's ids, and an (n,) array of the vertex that stands for each.
    """
    stand_ins = np.arange(lattice.size).reshape(-1, lattice.shape[0])
    stand_ins[list(rows)] = stand_ins[list(rows), :1]
    cells = proper_cells(stand_ins.ravel()[Cells(lattice).triangulation().cells])
    return Triangulation(lattice.size, cells), stand_ins.ravel()


@dataclass(frozen=True, eq=False)
class Globe:
    """A flat lattice on the sphere, with the longitude of each column and the latitude of each row, in degrees."""

    lattice: Lattice
    longitudes: Array
    latitudes: Array

    @property
    def pole_rows(self) -> tuple[int, ...]:
        """Those of the first and the last row that lie at a pole."""
        rows = len(self.latitudes)
        return tuple(row for row in (0, rows - 1) if rows > 2 and abs(self.latitudes[row]) > _POLAR_LATITUDE)

    def in_rows(self, values: Array) -> Array:
        """View an (n, ...) array as [latitude, longitude, ...]."""
        return values.reshape(len(self.latitudes), len(self.longitudes), *values.shape[1:])

    def without_poles(self, values: Array) -> Array:
        """The (n, ...) values, with NaN along each row that lies at a pole."""
        if self.pole_rows:
            values = values.copy()
            self.in_rows(values)[list(self.pole_rows)] = np.nan
        return values

    def per_length(self, values: Array, slopes: Array, radius: float) -> Array:
        """The gradient, from the derivatives by degree. That of a vector includes the turning of east and north.

        `values` is (n,) or (n, 2). `slopes` and the result have one more axis, for east and north. Lengths are in the
        unit of `radius`.
        """
        result = self.in_rows(slopes / np.radians(radius))
        result[..., 0] /= widths(self.latitudes).reshape(-1, *[1] * values.ndim)
        if values.ndim == 2:
            turning = np.sin(np.radians(self.latitudes)) / widths(self.latitudes) / radius
            result[..., 0] += turning[:, None, None] * self.in_rows(values)[..., ::-1] * (-1, 1)
        for pole, ring, _, east in self._caps():
            turns = np.stack([east.real, -east.imag, east.imag, east.real], axis=1).reshape(-1, 2, 2)
            absent = np.isnan(self.in_rows(values)[pole].reshape(len(east), -1)[:, 0])
            mean = _turned(turns, result[ring]).mean(axis=0, keepdims=True)
            result[pole] = _turned(turns.transpose(0, 2, 1), mean)
            result[pole, absent] = np.nan
        return result.reshape(slopes.shape)

    def polar_zeros(self, values: Array, spin: int) -> Iterator[Zeros]:
        """The zeros between each pole and the ring of samples around it, with `places` as (longitude, latitude).

        Files disagree on what east means at a pole, so its vector is the ring's mean. Where the axes turn by an
        angle, the two components turn by `spin` times that: 1 for a vector, and 2 for a tensor's stretching.
        """
        from topopilot.topology.mesh_zeros import find_mesh_zeros

        count, rows = len(self.longitudes), self.in_rows(values)
        around = np.arange(count)
        fan = Triangulation(count + 1, np.stack([around, np.roll(around, -1), np.full(count, count)], axis=1))
        for pole, ring, places, east in self._caps():
            if not self.lattice.periodic[0] or np.isnan(rows[pole]).all():
                continue
            vectors = rows[ring] @ (1, 1j) * east**spin
            points, vectors = (
                np.append(*parts).view(float).reshape(-1, 2) for parts in ((places, 0), (vectors, vectors.mean()))
            )
            zeros = find_mesh_zeros(fan, points, np.eye(2), vectors)
            zeros = zeros.select(~zeros.on_boundary)
            found, side, west = zeros.places @ (1, 1j), np.sign(self.latitudes[pole]), self.longitudes.min()
            longitudes = west + (side * np.degrees(np.angle(found)) - west) % 360
            yield replace(zeros, places=np.stack([longitudes, side * (90 - np.abs(found))], axis=1))

    def _caps(self) -> Iterator[tuple[int, int, Array, Array]]:
        """Each pole's row and the next, with that ring's places and east as complex numbers, seen from above."""
        for pole in self.pole_rows:
            ring, side = pole - 1 if pole else 1, np.sign(self.latitudes[pole])
            outward = np.exp(1j * side * np.radians(self.longitudes))
            yield pole, ring, (90 - side * self.latitudes[ring]) * outward, 1j * side * outward


def _turned(turns: Array, rows: Array) -> Array:
    """Vectors or tensors, each turned by its matrix."""
    if rows.ndim == 2:
        return np.asarray((turns @ rows[..., None])[..., 0])
    return np.asarray(turns @ rows @ turns.transpose(0, 2, 1))

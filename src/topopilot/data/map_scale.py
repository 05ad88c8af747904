"""How a map's x and y stretch the Earth's surface, and how their directions turn on it."""

from functools import lru_cache
from typing import Protocol

import numpy as np

from topopilot.data.grid import EARTH_RADIUS
from topopilot.data.projections import Projection
from topopilot.kernels.arrays import Array
from topopilot.topology.sphere import unit_vectors, widths

DEGREE = float(np.radians(EARTH_RADIUS))  # of a great circle, in metres
# A smaller departure is no more than that of the sphere from an ellipsoid.
_NEGLIGIBLE = 0.01
_NODES = 257
# In metres. Over less, a table of longitudes in single precision shows mostly its rounding.
_LEAST_BASELINE = 2000


class MapScale(Protocol):
    """The local scale of a map.

    Positions are rows that begin with x and y. The two directions on the ground are the orthonormal ones nearest to
    those of x and y.
    """

    def stretch(self, positions: Array) -> Array:
        """The symmetric (n, 2, 2) matrices from steps in x and y to lengths on the ground."""

    def turning(self, positions: Array) -> Array:
        """(n, 2): the angle by which the directions turn counterclockwise, for a unit of length along each."""


class SphereScale:
    """The scale of a map whose x and y are longitude and latitude in degrees. Lengths are in metres."""

    def stretch(self, positions: Array) -> Array:
        matrices = np.zeros((len(positions), 2, 2))
        matrices[:, 0, 0], matrices[:, 1, 1] = DEGREE * widths(positions[:, 1]), DEGREE
        return matrices

    def turning(self, positions: Array) -> Array:
        latitudes = positions[:, 1]
        return np.outer(np.sin(np.radians(latitudes)) / widths(latitudes) / EARTH_RADIUS, (1, 0))


class SampledScale:
    """The scale of any projection, interpolated from finite differences on a lattice of nodes.

    `places` is indexed [x, y], and holds the 3D position on the Earth of each node at `xs` and `ys`.
    """

    def __init__(self, xs: Array, ys: Array, places: Array) -> None:
        from scipy.interpolate import RegularGridInterpolator

        def slopes(table: Array) -> Array:
            along = [np.gradient(table, t, axis=a, edge_order=min(len(t) - 1, 2)) for a, t in enumerate((xs, ys))]  # type: ignore[call-overload]
            return np.stack(along, axis=-1)

        tangents = slopes(places)
        products = tangents.mT @ tangents
        with np.errstate(invalid="ignore", divide="ignore"):
            areas = np.sqrt(np.linalg.det(products))[..., None, None]
            # The square root of a 2×2 matrix, by Cayley and Hamilton.
            roots = (products + areas * np.eye(2)) / np.sqrt(np.linalg.trace(products)[..., None, None] + 2 * areas)
            changes = slopes(roots)
            turning = (changes[..., 1, 0] - changes[..., 0, 1]) / areas[..., 0]  # Cartan's structure equation
        table = _filled(np.concatenate([roots.reshape(len(xs), len(ys), 4), turning], axis=2))
        self.departure = float(np.abs(table[..., :4] - np.eye(2).ravel()).max())
        self._at = RegularGridInterpolator((xs, ys), table, bounds_error=False, fill_value=None)

    def stretch(self, positions: Array) -> Array:
        return np.asarray(self._at(positions[:, :2])[:, :4].reshape(-1, 2, 2))

    def turning(self, positions: Array) -> Array:
        return np.asarray(self._at(positions[:, :2])[:, 4:])


def _filled(table: Array) -> Array:
    """A node that is off the Earth, or beside one that is, takes the values of the nearest other."""
    from scipy.ndimage import distance_transform_edt

    lacking = ~np.isfinite(table).all(axis=2)
    if lacking.all() or not lacking.any():
        return table
    return np.asarray(table[tuple(distance_transform_edt(lacking, return_distances=False, return_indices=True))])


@lru_cache(maxsize=4)
def projected_scale(projection: Projection, box: tuple[float, ...], metres: float) -> MapScale | None:
    """The scale of a projected map over a region, or None if it is within 1% of true throughout.

    `box` is the lowest x and y and then the highest. One unit of them is so many `metres`.
    """
    if projection.xs is None or projection.ys is None:
        margin = _LEAST_BASELINE / metres
        spans = [(low - margin * (low == high), high) for low, high in (box[::2], box[1::2])]
        xs, ys = (np.linspace(low, high, _NODES) for low, high in spans)
    else:
        xs, ys = (_some_of(ticks, metres) for ticks in (projection.xs, projection.ys))
    if min(len(xs), len(ys)) < 2:
        return None
    nodes = np.stack(np.meshgrid(xs, ys, indexing="ij"), axis=-1).reshape(-1, 2)
    places = EARTH_RADIUS / metres * unit_vectors(projection.lonlat(nodes))
    scale = SampledScale(xs, ys, places.reshape(len(xs), len(ys), 3))
    return scale if scale.departure > _NEGLIGIBLE else None


def _some_of(ticks: Array, metres: float) -> Array:
    count = int(np.clip(np.ptp(ticks) * metres // _LEAST_BASELINE, 2, _NODES))
    return np.unique(ticks[np.linspace(0, len(ticks) - 1, count).round().astype(int)])

"""Where the points of a projected or rotated map lie on the Earth."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from topopilot.data.record import Record
from topopilot.kernels.arrays import Array
from topopilot.topology.sphere import unit_vectors

SKY = "on_the_sky"
"""A key of the `mapping` of an astronomical image, whose longitudes and latitudes aren't the Earth's."""

_INVERSE_SAMPLES = 100


@dataclass(frozen=True, eq=False)
class Projection(Record):
    """Turns x and y into longitude and latitude: by the file's own table of them, or else by its grid mapping.

    `mapping` holds CF's attributes of a grid mapping as plain values and tuples; `crs_wkt` alone will do. `scale` is
    one unit of x and y in the mapping's own. `longitudes` and `latitudes` are indexed [y, x] at the rising `xs`, `ys`.
    """

    mapping: dict[str, Any] = field(default_factory=dict)
    scale: float = 1.0
    xs: Array | None = None
    ys: Array | None = None
    longitudes: Array | None = None
    latitudes: Array | None = None

    def lonlat(self, positions: Array) -> Array:
        """(n, 2) degrees, for rows that begin with x and y. Longitudes run from -180 to 180, or on the sky from 0."""
        if self.longitudes is None:
            found = np.column_stack(self._transformer.transform(*(positions[:, :2].T * self.scale)))
            return np.where(np.isfinite(found), found, np.nan)
        x, y, z = self._interpolator(positions[:, 1::-1]).T
        found = np.degrees(np.column_stack([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])).round(10)
        return np.asarray(found + np.outer(found[:, 0] < 0, (360 * self.is_of_sky, 0)))

    def places(self, lonlat: Array) -> Array:
        """(n, 2) x and y for rows of longitude and latitude, and NaN where the map has none."""
        if self.longitudes is None:
            found = np.column_stack(self._transformer.transform(*lonlat.T, direction="INVERSE")) / self.scale
            return np.where(np.isfinite(found), found, np.nan)
        axes, interpolator = self._inverse_table
        return np.asarray(interpolator(_stereographic(unit_vectors(lonlat) @ axes.T)))

    @property
    def is_of_sky(self) -> bool:
        return SKY in self.mapping

    @property
    def is_rotated(self) -> bool:
        """Whether x and y are longitude and latitude about another pole."""
        text = str(self.mapping.get("crs_wkt", ""))
        is_derived = text.startswith("GEOGCRS") and "DERIVINGCONVERSION" in text
        return is_derived or self.mapping.get("grid_mapping_name") == "rotated_latitude_longitude"

    @property
    def is_usable(self) -> bool:
        """A grid mapping may lack a parameter, or be of a kind that PROJ doesn't know."""
        return self.longitudes is not None or self._transformer is not None

    @property
    def _transformer(self) -> Any:
        return _to_degrees(tuple(self.mapping.items()), self.scale)

    @cached_property
    def _interpolator(self) -> Any:
        """Of directions from the Earth's centre, which know no date line and no pole."""
        from scipy.interpolate import RegularGridInterpolator

        assert self.longitudes is not None and self.latitudes is not None
        directions = unit_vectors(np.column_stack([self.longitudes.ravel(), self.latitudes.ravel()]))
        table = directions.reshape(*self.longitudes.shape, 3)
        return RegularGridInterpolator((self.ys, self.xs), table, bounds_error=False, fill_value=None)

    @cached_property
    def _inverse_table(self) -> tuple[Array, Any]:
        """Axes whose first points to the middle of the map, and x and y over a plane that touches the Earth there."""
        from scipy.interpolate import LinearNDInterpolator

        assert self.xs is not None and self.ys is not None
        along = (np.linspace(ticks[0], ticks[-1], _INVERSE_SAMPLES) for ticks in (self.xs, self.ys))
        places = np.stack(np.meshgrid(*along), axis=-1).reshape(-1, 2)
        directions = unit_vectors(self.lonlat(places))
        known = np.isfinite(directions).all(axis=1)
        middle = directions[known].mean(axis=0)
        axes = np.linalg.svd(middle[None])[2]
        axes *= np.sign(axes[0] @ middle)
        return axes, LinearNDInterpolator(_stereographic(directions[known] @ axes.T), places[known])


def _stereographic(directions: Array) -> Array:
    return np.asarray(directions[:, 1:] / (1 + directions[:, :1]).clip(1e-9))


@lru_cache(maxsize=16)
def _to_degrees(attributes: tuple[tuple[str, Any], ...], scale: float) -> Any:
    import pyproj

    try:
        # CF gives the false origin in the unit of x and y.
        crs = pyproj.CRS.from_cf({key: v * scale if key.startswith("false_") else v for key, v in attributes})
        earth = crs.source_crs if crs.is_derived and crs.is_geographic else crs.geodetic_crs
        return pyproj.Transformer.from_crs(crs, earth, always_xy=True)
    except (pyproj.exceptions.ProjError, KeyError, TypeError, ValueError):
        return None

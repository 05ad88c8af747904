"""Where a flat domain lies on the Earth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.kernels.arrays import Array

_SAMPLES_ACROSS = 60


def wrapped(degrees: Array | float, west: float = -180) -> Array:
    """The same longitudes, from `west` up to one turn further east."""
    return np.asarray((np.asarray(degrees) - west) % 360 + west)


def shortest_span(longitudes: Array) -> tuple[float, float]:
    """The west and east ends of the shortest arc that holds them all."""
    ordered = np.unique(longitudes[np.isfinite(longitudes)])
    if np.ptp(ordered) >= 360:
        return float(ordered[0]), float(ordered[0] + 360)
    gaps = np.diff(ordered, prepend=ordered[-1] - 360)
    if gaps.max() < 15:
        return float(ordered[0]), float(ordered[0] + 360)
    first = int(gaps.argmax())
    return float(ordered[first]), float(ordered[first] + 360 - gaps[first])


@dataclass(frozen=True, eq=False)
class Earth:
    """Turns rows of a map's own x and y into longitude and latitude, and back."""

    grid: Domain

    @classmethod
    def under(cls, domain: Domain) -> "Earth | None":
        """None unless the domain is a map."""
        return cls(domain) if domain.is_on_earth else None

    def lonlat(self, places: Array) -> Array:
        return self.grid.projection.lonlat(places) if self.grid.projection else places

    def places(self, lonlat: Array) -> Array:
        """NaN where the map's projection has no place for a point."""
        return self.grid.projection.places(lonlat) if self.grid.projection else lonlat

    @cached_property
    def samples(self) -> Array:
        """Rows of longitude and latitude that are spread over the domain, and reach its edges."""
        if not isinstance(self.grid, Grid):
            return self.grid.points[:, :2]
        columns, rows = (np.linspace(0, count - 1, _SAMPLES_ACROSS) for count in self.grid.shape[:2])
        indices = np.stack(np.meshgrid(columns, rows, [0.0]), axis=-1).reshape(-1, 3)
        return self.lonlat(self.grid.locate(indices)[:, :2])

    @cached_property
    def extent(self) -> tuple[float, float, float, float]:
        """West, east, south and north. Round the whole globe, east is one turn on from west."""
        longitudes, latitudes = self.samples.T
        if not isinstance(self.grid, Grid) or self.grid.projection or self.grid.points is not None:
            west, east = shortest_span(longitudes)
        else:
            west, east = longitudes.min(), longitudes.min() + 360 if self.grid.periodic[0] else longitudes.max()
        return float(west), float(east), max(float(np.nanmin(latitudes)), -90), min(float(np.nanmax(latitudes)), 90)

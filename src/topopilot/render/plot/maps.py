"""Maps in a projection, by PROJ. The globe's radius is one radian, so a unit of the axes is about a degree."""

from copy import copy
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.path import Path

from topopilot.data.figure import Panel
from topopilot.data.mesh import Domain
from topopilot.kernels.arrays import Array
from topopilot.render.plot.earth import shortest_span, wrapped
from topopilot.render.plot.plane import GraticuleLabel, Plane, graticule_lines, limited
from topopilot.render.plot.ticks import degree_ticks, latitude_labels, longitude_labels
from topopilot.render.space import Space

RADIUS = 180 / np.pi
_POLES = {"north-polar": 1, "south-polar": -1}
_TURN = np.linspace(-180, 180, 361)
_LAMBERT_REACH = 30
"""How many degrees beyond the equator a conic map goes. The far pole lies at infinity."""


@lru_cache(maxsize=8)
def _proj(**parameters: Any) -> Any:
    from pyproj import Proj

    return Proj(R=RADIUS, over=True, **parameters)


class MapPlane(Plane):
    """Longitudes count from the central meridian, so the map is cut where they reach 180 degrees."""

    is_projected = True

    def __init__(self, space: Space, domain: Domain, panel: Panel) -> None:
        super().__init__(space, domain, Panel(()))
        assert self.earth is not None and panel.projection is not None
        self._name, self._wraps, self.stretch, self.titles = panel.projection, False, 1.0, ("", "")
        (west, east), latitudes = limited(np.reshape(self.earth.extent, (2, 2)), (panel.limits or ())[:4])
        east, (south, north) = east + 360 * (east < west), np.sort(latitudes.clip(-90, 90))
        is_round = east - west > 300
        middle = (west + east) / 2 if not is_round or self._name == "plate-carree" else 0.0
        self._center = panel.map_center or (middle, (south + north) / 2 if north - south < 140 else 25.0)
        self._reach = self._latitudes_on_map(south, north, is_round)
        self._parallels = np.interp((1, 5), (0, 6), np.clip((south, north), *self._reach))
        is_whole = is_round and (self._name in _POLES or north - south > 140)
        self._is_framed = not (is_whole or (self._name == "orthographic" and not panel.limits))
        self._is_framed |= self._name == "plate-carree"
        self._set_outline()
        assert self._edge is not None
        self.whole = self.home = _bounds(self._edge)
        if self._is_framed:
            box = np.stack(np.meshgrid(np.linspace(west, east, 60), np.linspace(south, north, 60)), axis=-1)
            seen = self._forward(box.reshape(-1, 2) if panel.limits else self.earth.samples)
            self.whole = self.home = _bounds(seen) if np.isfinite(seen).all(axis=1).sum() > 3 else self.whole

    def _latitudes_on_map(self, south: float, north: float, is_round: bool) -> tuple[float, float]:
        if pole := _POLES.get(self._name):
            nearest, farthest = (north, south) if pole > 0 else (-south, -north)
            edge = max(farthest, 0) if is_round and nearest > 10 else -60
            return (edge, 90) if pole > 0 else (-90, -edge)
        if self._name == "lambert":
            return (-_LAMBERT_REACH, 90) if south + north >= 0 else (-90, _LAMBERT_REACH)
        return -90, 90

    @property
    def _projection(self) -> Any:
        if pole := _POLES.get(self._name):
            return _proj(proj="stere", lat_0=90 * pole)
        if self._name == "lambert":
            # Standard parallels on either side of the equator would make no cone.
            first, second = np.sign(sum(self._reach)) * np.clip(np.sign(sum(self._reach)) * self._parallels, 10, 85)
            return _proj(proj="lcc", lat_1=first, lat_2=second)
        if self._name == "orthographic":
            return _proj(proj="ortho", lat_0=self._center[1])
        return _proj(proj="robin" if self._name == "robinson" else "eqc")

    def _set_outline(self) -> None:
        (south, north), rising = self._reach, np.linspace(*self._reach, 91)
        if self._name == "orthographic":
            self._edge = RADIUS * np.column_stack([np.cos(np.radians(_TURN)), np.sin(np.radians(_TURN))])
        elif pole := _POLES.get(self._name):
            self._edge = self._from_center(_TURN, np.full_like(_TURN, south if pole > 0 else north))
        else:
            sides: list[tuple[Any, Any]] = [(_TURN, south), (180, rising), (_TURN[::-1], north), (-180, rising[::-1])]
            self._edge = np.vstack([self._from_center(*np.broadcast_arrays(*side)) for side in sides])
        self.outline = None if self._is_framed else Path(np.vstack([self._edge, self._edge[:1]]), closed=True)

    def facing(self, place: Array) -> Plane:
        """A globe turns, and a map of the whole world rolls."""
        assert self.earth is not None
        longitude, latitude = self.earth.lonlat(place[None])[0]
        if self._is_framed or self._name not in ("robinson", "orthographic") or not np.isfinite(longitude + latitude):
            return self
        turned = copy(self)
        turned._center = longitude, float(np.clip(latitude, -90, 90))
        return turned

    def _from_center(self, longitudes: Array, latitudes: Array) -> Array:
        points = np.stack(self._projection(longitudes, latitudes), axis=-1)
        on_map = np.isfinite(points).all(axis=-1) & (latitudes >= self._reach[0]) & (latitudes <= self._reach[1])
        return np.where(on_map[..., None], points, np.nan)

    def _forward(self, lonlat: Array) -> Array:
        east = lonlat[..., 0] - self._center[0]
        return self._from_center(np.where(east == 180, east, wrapped(east)), lonlat[..., 1])

    def _inverse(self, x: Array, y: Array) -> Array:
        longitudes, latitudes = self._projection(*np.broadcast_arrays(x, y), inverse=True)
        is_off = (np.abs(longitudes) > 180) | (latitudes < self._reach[0]) | (latitudes > self._reach[1])
        return np.where(is_off[..., None], np.nan, np.stack([longitudes + self._center[0], latitudes], axis=-1))

    def project(self, places: Array) -> Array:
        assert self.earth is not None
        return self._forward(self.earth.lonlat(places))

    def unproject(self, x: Array, y: Array) -> tuple[Array, Array]:
        assert self.earth is not None
        lonlat = self._inverse(x, y)
        places = self.earth.places(lonlat.reshape(-1, 2)).reshape(lonlat.shape)
        return places[..., 0], places[..., 1]

    def segments(self, ends: Array, window: Array) -> tuple[Array, Array]:
        assert self.earth is not None
        return self._cut(self.earth.lonlat(ends.reshape(-1, 2)).reshape(-1, 2, 2))

    def _from_lonlat(self, ends: Array, window: Array) -> Array:
        return self._cut(ends)[0]

    def _cut(self, lonlat: Array) -> tuple[Array, Array]:
        """A segment that leaves the map on one side comes back in on the other."""
        ends = np.stack([wrapped(lonlat[..., 0] - self._center[0]), lonlat[..., 1]], axis=-1)
        crossing = np.flatnonzero(np.abs(ends[:, 1, 0] - ends[:, 0, 0]) > 180)
        first, last = ends[crossing, 0], ends[crossing, 1]
        edge = np.copysign(180, first[:, 0])
        way = last[:, 0] + 2 * edge - first[:, 0]
        share = np.divide(edge - first[:, 0], way, out=np.zeros(len(way)), where=way != 0)
        latitude = first[:, 1] + share * (last[:, 1] - first[:, 1])
        ends[crossing, 1] = np.column_stack([edge, latitude])
        ends = np.concatenate([ends, np.stack([np.column_stack([-edge, latitude]), last], axis=1)])
        points = self._from_center(ends[..., 0], ends[..., 1])
        seen = np.isfinite(points).all(axis=(1, 2))
        return points[seen], np.concatenate([np.arange(len(lonlat)), crossing])[seen]

    def set_ticks(self, ax: Axes, em: float) -> None:
        """The graticule has the labels."""
        ax.set(xticks=[], yticks=[])

    def _extent(self, window: Array) -> tuple[float, float, float, float]:
        x, y = (np.linspace(low, high, 50) for low, high in window)
        longitudes, latitudes = self._inverse(x[None], y[:, None]).reshape(-1, 2).T
        if not np.isfinite(longitudes).all():
            return self._center[0] - 180, self._center[0] + 180, *self._reach
        west, east = shortest_span(longitudes)
        south, north = latitudes.min(), latitudes.max()
        is_polar = east - west >= 360
        return west, east, -90 if is_polar and south < -80 else south, 90 if is_polar and north > 80 else north

    def graticule(self, window: Array, ax: Axes, em: float) -> tuple[Array, list[GraticuleLabel]]:
        extent = west, east, south, north = self._extent(window)
        across, upward = np.multiply(ax.bbox.size, 72 / ax.figure.dpi / em)
        if east - west >= 360 and self._name in ("orthographic", *_POLES):
            meridians, parallels = (
                np.arange(-180.0, 180, 30),
                degree_ticks(south, north, 6 if north - south > 90 else 4),
            )
        else:
            meridians, parallels = (
                degree_ticks(west, east, across / (3 if self._is_framed else 5.5)),
                degree_ticks(south, north, upward / 2.2),
            )
        parallels = parallels[np.abs(parallels) < 90]
        lines = graticule_lines(meridians, parallels, extent)
        ends = self._cut(np.stack([lines[:, :-1], lines[:, 1:]], axis=2).reshape(-1, 2, 2))[0]
        # Labels are found on lines that run on past the frame, and that stop short of where the map is cut.
        reach = self._center[0] - 179.999, self._center[0] + 179.999, *self._reach
        beyond = graticule_lines(meridians, parallels, reach)
        texts = [*longitude_labels(meridians.tolist()), *latitude_labels(parallels.tolist())]
        found = (
            self._label(text, self._forward(line), number < len(meridians), window)
            for number, (text, line) in enumerate(zip(texts, beyond, strict=True))
        )
        return ends, [label for label in found if label]

    def _label(self, text: str, line: Array, is_meridian: bool, window: Array) -> GraticuleLabel | None:
        """Where a line crosses the bottom or the left of the frame, or else where it ends on the map's outline."""
        axis, outward = (1, np.array([0, -1.0])) if is_meridian else (0, np.array([-1.0, 0]))
        edge = window[axis, 0] + 1e-4 * np.ptp(window[axis]) * self._is_framed
        offsets, (low, high) = line[:, axis] - edge, window[1 - axis]
        for at in np.flatnonzero(offsets[:-1] * offsets[1:] < 0):
            point = line[at] + (line[at + 1] - line[at]) * offsets[at] / (offsets[at] - offsets[at + 1])
            if low <= point[1 - axis] <= high:
                return text, point, outward
        pole = _POLES.get(self._name)
        if self._is_framed or self._name == "orthographic":
            return None
        if pole and not is_meridian:
            point, outward = line[int(len(line) * 195 / 360)], np.zeros(2)
            if np.hypot(*point) > 0.95 * self.whole[0, 1]:
                return None
        else:
            point = line[-1 if pole == -1 else 0]
            tilt = 0 if is_meridian else 0.6 * (point[1] / self.whole[1, 1]) ** 3
            outward = point / np.hypot(*point) if pole else np.add(outward, (0, tilt))
        is_seen = (np.abs(point - window.mean(axis=1)) <= np.ptp(window, axis=1) * 0.501).all()
        return (text, point, outward) if is_seen else None


def _bounds(points: Array) -> Array:
    return np.column_stack([np.nanmin(points, axis=0), np.nanmax(points, axis=0)])

"""How a flat domain lies on a pair of axes.

*Places* are rows of two coordinates in the domain's own plane. A *window* is the part of the axes on show, as
[[left, right], [bottom, top]].
"""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.path import Path

from topopilot.data.figure import Panel
from topopilot.data.mesh import Domain
from topopilot.kernels.arrays import Array
from topopilot.render.plot.coastlines import coastlines
from topopilot.render.plot.earth import Earth, shortest_span, wrapped
from topopilot.render.plot.ticks import degree_ticks, latitude_labels, longitude_labels, set_ticks
from topopilot.render.space import Space

GraticuleLabel = tuple[str, Array, Array]
"""A text, where on the axes it belongs, and the direction in which it stands off from there."""

_POINTS_PER_LINE = 181
_MOST_TURNS = 6


class Plane:
    """The axes read the domain's own coordinates. Longitudes repeat every turn, so a map can be panned without end."""

    outline: Path | None = None
    """The edge of the map, where that takes the place of the axes' frame."""
    is_projected = False

    def __init__(self, space: Space, domain: Domain, panel: Panel) -> None:
        self.earth = Earth.under(domain)
        self.titles = space.titles[:2]
        self.stretch = abs(float(space.stretch[1] / space.stretch[0]))
        """The length that a unit of y is drawn with, in units of x."""
        self._wraps = domain.geographic and bool(space.axes[0, 0] == 1)
        self._is_lonlat = self.earth is not None and not domain.projection
        self._is_single = space.low[:2] == space.high[:2]
        self.whole = space.ends[:2] + np.outer(self._is_single, (-0.5, 0.5)) * (space.unit / 20)
        """The window that holds all of the data."""
        may_cross_seam = domain.points is not None and np.ptp(self.whole[0]) > 180
        if self._wraps and self.earth and (may_cross_seam or domain.periods is not None):
            span = (self.whole[0, 0], self.whole[0, 0] + 360)
            self.whole[0] = span if domain.points is None else shortest_span(domain.points[:, 0])
        if self._is_lonlat:
            self.titles = ("", "")
        self.home = self.whole.copy()
        """The window that the pane's settings ask for."""
        if panel.map_center and self.earth:
            self.home[0] += self.earth.places(np.array([panel.map_center]))[0, 0] - self.home[0].mean()
        if panel.limits:
            self.home = limited(self.home, panel.limits[:4])
            if self._wraps and self.home[0, 1] < self.home[0, 0]:
                self.home[0, 1] += 360

    def facing(self, place: Array) -> "Plane":
        """The plane to draw on when this place is in the middle of the view."""
        return self

    def project(self, places: Array) -> Array:
        """Where places are on the axes, and NaN for those that are out of sight."""
        return places

    def unproject(self, x: Array, y: Array) -> tuple[Array, Array]:
        """The two coordinates of the places at these points of the axes. All of the arrays broadcast."""
        return x, y

    def points(self, places: Array, window: Array) -> tuple[Array, Array]:
        """Where places show in the window, and the row of each. On a map a place may show more than once."""
        projected, (low, high) = self.project(places), np.sort(window).T
        slack, found, rows = 1e-6 * (high - low), [np.empty((0, 2))], [np.empty(0, int)]
        for shift in self._shifts(projected, window):
            seen = np.flatnonzero(
                ((projected + shift >= low - slack) & (projected + shift <= high + slack)).all(axis=1)
            )
            found.append(projected[seen] + shift)
            rows.append(seen)
        return np.concatenate(found), np.concatenate(rows)

    def segments(self, ends: Array, window: Array) -> tuple[Array, Array]:
        """The same for (n, 2, 2) ends of segments. On a map each goes the short way round."""
        if not self._wraps:
            return ends, np.arange(len(ends))
        ends, (left, right) = ends.copy(), np.sort(window[0])
        ends[:, 1, 0] += 360 * np.rint((ends[:, 0, 0] - ends[:, 1, 0]) / 360)
        copies = [np.empty((0, 2, 2)), *(ends + shift for shift in self._shifts(ends.reshape(-1, 2), window))]
        rows, ends = np.tile(np.arange(len(ends)), len(copies) - 1), np.concatenate(copies)
        seen = (ends[..., 0].max(axis=1) >= left) & (ends[..., 0].min(axis=1) <= right)
        return ends[seen], rows[seen]

    def _shifts(self, points: Array, window: Array) -> Iterator[Array]:
        along = points[np.isfinite(points[:, 0]), 0]
        first = last = 0
        if self._wraps and len(along):
            first = int(np.ceil((window[0].min() - along.max()) / 360))
            last = min(int(np.floor((window[0].max() - along.min()) / 360)), first + _MOST_TURNS)
        return (np.array([360.0 * turns, 0]) for turns in range(first, last + 1))

    def set_ticks(self, ax: Axes, em: float) -> None:
        """Give the axes the ticks that suit their coordinates."""
        for number, axis in enumerate((ax.xaxis, ax.yaxis)):
            if self._is_lonlat:
                set_ticks(axis, em, (longitude_labels, latitude_labels)[number])
            else:
                set_ticks(axis, em)
            if self._is_single[number]:
                axis.set_ticks([self.whole[number].mean()])

    def coastlines(self, window: Array) -> Array:
        """The (n, 2, 2) ends of their segments on the axes."""
        return self._from_lonlat(coastlines(*self._extent(window)), window)

    def graticule(self, window: Array, ax: Axes, em: float) -> tuple[Array, list[GraticuleLabel]]:
        """The ends of the segments of meridians and parallels, and any labels that the axes' ticks don't give."""
        west, east, south, north = self._extent(window)
        if self._is_lonlat:
            meridians, parallels = (np.array(axis.get_majorticklocs()) for axis in (ax.xaxis, ax.yaxis))
        else:
            meridians, parallels = degree_ticks(west, east, 8), degree_ticks(south, north, 6)
        lines = graticule_lines(meridians, parallels, (west, east, south, north))
        return self._from_lonlat(np.stack([lines[:, :-1], lines[:, 1:]], axis=2).reshape(-1, 2, 2), window), []

    def _extent(self, window: Array) -> tuple[float, float, float, float]:
        """West, east, south and north of what may be in sight."""
        assert self.earth is not None
        if not self._is_lonlat:
            return self.earth.extent
        (west, east), (south, north) = np.sort(window)
        return west, min(east, west + 360), max(south, -90), min(north, 90)

    def _from_lonlat(self, ends: Array, window: Array) -> Array:
        assert self.earth is not None
        ends = self.earth.places(ends.reshape(-1, 2)).reshape(-1, 2, 2)
        lengths = np.abs(ends[:, 1] - ends[:, 0])
        if self._wraps:
            lengths[:, 0] = np.abs(wrapped(lengths[:, 0]))
        # A long one jumps across a cut in the data's own projection.
        is_short = self._is_lonlat | (lengths < np.ptp(self.whole, axis=1) / 4).all(axis=1)
        return self.segments(ends[is_short], window)[0]


def limited(window: Array, limits: tuple[float | None, ...]) -> Array:
    """A row of two ends for each axis, with those of `limits` where they aren't None."""
    given = np.array(limits, float).reshape(-1, 2)
    ends = np.where(np.isnan(given), window[: len(given)], given)
    return np.vstack([np.where(ends[:, :1] == ends[:, 1:], window[: len(given)], ends), window[len(given) :]])


def graticule_lines(meridians: Array, parallels: Array, extent: tuple[float, float, float, float]) -> Array:
    """(lines, points, 2) longitudes and latitudes: the meridians from the south, then the parallels from the west."""
    west, east, south, north = extent
    northward, eastward = np.linspace(south, north, _POINTS_PER_LINE), np.linspace(west, east, _POINTS_PER_LINE)
    upright = np.stack(np.broadcast_arrays(meridians[:, None], northward), axis=-1)
    return np.concatenate([upright, np.stack(np.broadcast_arrays(eastward, parallels[:, None]), axis=-1)])

"""A pane of 2D data, on its own axes or on a map. Fields are rasters, and all else is drawn as shapes."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.transforms import Bbox

from topopilot.data.figure import Panel
from topopilot.data.mesh import Domain
from topopilot.data.scene import Arrows, Balls, Camera, Heatmap, Labels, LevelSets, Lines, Regions
from topopilot.kernels.arrays import Array
from topopilot.numerics.polylines import chained
from topopilot.render.moves import Move
from topopilot.render.picking import Targets
from topopilot.render.plot import marks
from topopilot.render.plot.image import ScreenImage, resized
from topopilot.render.plot.labels import AROUND, MOST_TRIED, ON_THE_SPOT, Label, LabelLayer, level_labels
from topopilot.render.plot.maps import MapPlane
from topopilot.render.plot.plane import Plane
from topopilot.render.plot.plot import FARTHEST, NEAREST, Margins, Plot, Pose
from topopilot.render.plot.rasters import FieldRaster, samples_across
from topopilot.render.plot.style import HAIRLINE, SMALL, TINY
from topopilot.render.plot.text import Wording
from topopilot.render.space import Space
from topopilot.render.theme import WHITE, Theme

# Data that is longer and thinner than the first is stretched to the second, or nothing could be seen in it.
THINNEST, STRETCHED = 10.5, 5.0
# In ems.
LINE_WIDTH, CASING_WIDTH, SMALLEST_MARKER, ARROWHEAD = 0.085, 0.075, 0.14, 0.42
_SMALLEST_DIAGONAL = 38
"""In a pane that is smaller than this, markers shrink no further."""

_MOST_PIXELS_DOUBLED = 1_500_000
_SMALL_STEP = 1e-3


class FlatPlot(Plot):
    """A camera's focal point is in the middle of the axes, and its zoom is half their height in their own unit."""

    def __init__(self, panel: Panel, theme: Theme, space: Space, domain: Domain, earlier: Plot | None) -> None:
        super().__init__(panel, theme)
        self.space, self.domain = space, domain
        is_own = panel.projection is None or (panel.projection == "plate-carree" and not domain.projection)
        self._home_plane = self._plane = (Plane if is_own else MapPlane)(space, domain, panel)
        self._window = self._plane.home
        fillings = (p for p in panel.primitives if isinstance(p, Heatmap | Regions))
        kept = {r.filling: r for r in earlier._rasters} if isinstance(earlier, FlatPlot) else {}
        self._rasters: list[FieldRaster] = [
            kept.get(filling) or FieldRaster(filling, space.axes[:2], theme)
            for filling in sorted(fillings, key=lambda filling: isinstance(filling, Regions))
        ]
        self._chains = {
            p: chained(p.cells) for p in panel.primitives if isinstance(p, LevelSets) and p.cells.shape[1] == 2
        }
        self.overhangs = True
        """Whether a marker on the boundary is drawn whole."""

    @property
    def aspect(self) -> float:
        width, height = np.ptp(self._home_plane.home, axis=1) * (1, self._home_plane.stretch)
        aspect = float(width / height)
        return STRETCHED if aspect > THINNEST else 1 / STRETCHED if aspect < 1 / THINNEST else aspect

    @property
    def data_aspect(self) -> float:
        """How long a unit of y is drawn, in units of x."""
        width, height = np.ptp(self._home_plane.home, axis=1)
        return float(width / height / self.aspect)

    @property
    def extent(self) -> Array:
        return self._home_plane.whole

    @property
    def margins(self) -> Margins:
        top = 0.9 * any(isinstance(p, Arrows) and bool(p.key) and self.panel.legend for p in self.panel.primitives)
        if self._plane.is_projected and self.panel.axes and self.panel.projection != "orthographic":
            if self._plane.outline is not None and "polar" in str(self.panel.projection):
                return Margins(2.8, 1.5, 2.6, 1.3)
            return Margins(2.6, 1.5, 0.6, top)
        return Margins(top=top)

    @property
    def axis_labels(self) -> tuple[Wording, Wording]:
        x, y = map(Wording.of, (self.panel.x_label, self.panel.y_label), self._plane.titles)
        return x, y

    def attach(self, ax: Axes, em: float) -> None:
        self._plane.set_ticks(ax, em)
        ax.set_frame_on(self._plane.outline is None)
        if self._plane.is_projected:
            ax.xaxis.labelpad, ax.yaxis.labelpad = em * self.margins.bottom, em * self.margins.left
        super().attach(ax, em)

    def aim(self) -> None:
        camera = self.camera or (self.panel.view if isinstance(self.panel.view, Camera) else None)
        self._plane, self._window = self._home_plane, self._home_plane.home
        if camera and np.isfinite([*camera.focal_point, camera.zoom]).all() and camera.zoom > 0:
            place = self._places(np.array([camera.focal_point]))
            self._plane = self._home_plane.facing(place[0])
            middle, sides = self._plane.project(place)[0], np.diff(self._window)[:, 0]
            middle = np.where(np.isfinite(middle), middle, self._window.mean(axis=1))
            self._window = middle[:, None] + np.outer(sides / abs(sides[1]), (-camera.zoom, camera.zoom))
        self.ax.set(xlim=self._window[0], ylim=self._window[1])

    def moved(self, move: Move) -> Pose:
        whole, box = self._plane.whole, self.ax.bbox
        middle, height = box.get_points().mean(axis=0), float(np.ptp(self._window[1]) / np.ptp(whole[1]))
        shift = np.zeros(2) if move.kind in "xyz" else -np.array(move.by)
        if move.kind == "zoom":
            before, height = height, float(np.clip(height / max(move.factor, NEAREST), NEAREST, FARTHEST))
            shift = np.subtract(move.at or middle, middle) * (1 - height / before)
        points = self.ax.transData.inverted().transform([middle + shift, middle])
        if not self._plane.is_projected:
            # The data can't be lost from sight for good. Longitudes go on without end.
            bounds = np.sort(whole) + np.outer(np.ptp(whole, axis=1), (-0.5, 0.5))
            bounds[0] = (-np.inf, np.inf) if self.domain.geographic else bounds[0]
            points = points.clip(*bounds.T)
        places = np.column_stack(self._plane.unproject(points[:, 0], points[:, 1]))
        place = places[np.isfinite(places).all(axis=1).argmax()]
        return Pose(np.nan_to_num((place - self.space.low[:2]) / self._extents, nan=0.5), height)

    def camera_at(self, pose: Pose) -> Camera:
        (_, up, toward), low = self.space.axes, self.space.low
        focus = np.array([*(low[:2] + pose.focus * self._extents), low[2]]) @ self.space.axes
        position, focus, up = (tuple(v.tolist()) for v in (focus + self.space.unit * toward, focus, up))
        return Camera(position, focus, up, float(pose.height * np.ptp(self._plane.whole[1]) / 2))

    @property
    def _extents(self) -> Array:
        extents = (self.space.high - self.space.low)[:2]
        return np.where(extents > 0, extents, 1)

    def targets(self) -> Iterator[Targets]:
        for balls in (p for p in self.panel.primitives if isinstance(p, Balls)):
            points, rows = self._points(balls.positions)
            radii = self._radii(balls.radii[rows], balls.keeps_size) * self.ax.figure.dpi / 72
            pixels = self.ax.transData.transform(points)
            yield Targets(rows, pixels, radii, 0, balls.positions, balls.colors, balls.facts, glassy=balls.glassy)

    def locate(self, place: Array) -> Array:
        return self.ax.transData.transform(self._points(place[None])[0])

    def _places(self, positions: Array) -> Array:
        return np.asarray(np.asarray(positions, np.float64) @ self.space.axes[:2].T)

    def _points(self, positions: Array) -> tuple[Array, Array]:
        return self._plane.points(self._places(positions.reshape(-1, 3)), self._window)

    def _lengths(self, lengths: Array | float, keeps_size: bool) -> Array:
        """In points. One that keeps its size is as long as it is when the whole of the data fills the axes."""
        plane, box = self._plane, self.size
        if keeps_size or plane.is_projected:
            zoom = 1 if keeps_size else np.ptp(plane.whole[0]) / np.ptp(self._window[0])
            diagonal = np.hypot(*(self._extents * np.abs(self.space.stretch[:2])))
            drawn = max(np.hypot(*box), keeps_size * _SMALLEST_DIAGONAL * self.em)
            return np.asarray(np.multiply(lengths, zoom * drawn / diagonal))
        return np.asarray(np.multiply(lengths, box[0] / np.ptp(self._window[0])))

    def radius_in_points(self, radius: float, keeps_size: bool) -> float:
        return float(self._lengths(radius, keeps_size))

    def _radii(self, radii: Array, keeps_size: bool) -> Array:
        smallest = SMALLEST_MARKER * self.em if keeps_size else 0.3
        return np.asarray(self._lengths(radii, keeps_size).clip(smallest, 2 * self.size.max()))

    def _contents(self, draft: bool) -> Iterator[Artist]:
        ax, plane, panel, labels = self.ax, self._plane, self.panel, list[Label]()
        for raster in self._rasters:
            opacity = 1.0 if raster.filling.opacity is None else raster.filling.opacity
            yield ScreenImage(ax, partial(self._painted, raster, opacity, draft))
        if plane.earth is not None:
            yield from self._map(draft)
        shapes = [p for p in panel.primitives if isinstance(p, Lines | LevelSets | Arrows | Balls | Labels)]
        for shape in sorted(shapes, key=lambda shape: not isinstance(shape, Labels)):
            match shape:
                case Labels():
                    labels += [] if draft else self._labels(shape)
                case Balls():
                    yield from self._balls(shape)
                case Lines():
                    yield from self._lines(shape)
                case Arrows():
                    yield from self._arrows(shape)
                case LevelSets() if shape in self._chains:
                    yield from self._contours(shape, None if draft else labels)
        yield LabelLayer(
            ax, labels, TINY * self.em, self.theme.text, self.theme.background, lambda: ax.bbox, self.targets
        )

    def _painted(self, raster: FieldRaster, opacity: float, draft: bool, box: Bbox, size: tuple[int, int]) -> Array:
        """Borders, and samples that are finer than the pixels, are drawn at twice the size and reduced."""
        is_fine = samples_across(raster.filling.grid) * np.ptp(self._plane.whole[0]) > size[0] * np.ptp(self._window[0])
        is_doubled = (is_fine or isinstance(raster.filling, Regions)) and size[0] * size[1] < _MOST_PIXELS_DOUBLED
        detail = (0.3 if self._plane.is_projected else 0.5) if draft else 2 if is_doubled else 1
        width, height = (max(2, round(side * detail)) for side in size)
        columns = box.x0 + (np.arange(width) + 0.5) * box.width / width
        rows = box.y1 - (np.arange(height) + 0.5) * box.height / height
        to_data = self.ax.transData.inverted().transform
        x = to_data(np.column_stack([columns, np.full(width, box.y0)]))[None, :, 0]
        y = to_data(np.column_stack([np.full(height, box.x0), rows]))[:, 1, None]
        border = 0 if draft else max(1, round(0.045 * self.em * self.ax.figure.dpi / 72 * width / box.width))
        return resized(raster.pixels(*self._plane.unproject(x, y), opacity, border), size)

    def _map(self, draft: bool) -> Iterator[Artist]:
        ax, em, plane, panel, theme = self.ax, self.em, self._plane, self.panel, self.theme
        if panel.coastlines:
            ends = plane.coastlines(self._window)
            if self._rasters and not draft:
                yield from marks.strokes(ax, ends, WHITE, 0.12 * em, 0.35, zorder=1)
            for coast in marks.strokes(ax, ends, theme.outline if self._rasters else theme.frame, 0.055 * em, zorder=1):
                # Round corners take long to draw, and can't be seen on so thin a line.
                coast.set(capstyle="butt", joinstyle="bevel")
                yield coast
        has_lines = panel.graticule
        if has_lines is None:
            has_lines = panel.axes and panel.projection not in (None, "plate-carree")
        if has_lines or (plane.is_projected and panel.axes):
            ends, texts = plane.graticule(self._window, ax, em)
            if has_lines:
                yield from marks.strokes(ax, ends, (0.5, 0.5, 0.5), 0.04 * em, 0.7, zorder=1)
            for is_inside in (False, True) if panel.axes else ():
                labels = [Label(text, at, 0.35 * em, way[None]) for text, at, way in texts if way.any() != is_inside]
                halo = theme.background if is_inside else None
                size = (TINY if is_inside else SMALL) * em
                yield LabelLayer(ax, labels, size, theme.text, halo, lambda: self.room.padded(em * ax.figure.dpi / 99))
        if plane.outline is not None and panel.axes:
            edge = PathPatch(plane.outline, fc="none", ec=theme.frame, lw=HAIRLINE * em, zorder=3, in_layout=False)
            ax.add_artist(edge).set_clip_on(
                np.ptp(self._window[0]) < 0.999 * np.ptp(plane.whole[0]) or bool(self.camera)
            )
            yield edge

    def _balls(self, balls: Balls) -> Iterator[Artist]:
        points, rows = self._points(balls.positions)
        radii = self._radii(balls.radii[rows], balls.keeps_size)
        marked = np.zeros(len(rows), bool) if balls.marked is None else np.asarray(balls.marked, bool)[rows]
        opacity = balls.opacity * (0.45 if balls.glassy else 1)
        largest_first = np.argsort(-radii, kind="stable")
        for shape, own in ((marks.CIRCLE, ~marked), (marks.SQUARE, marked)):
            own = largest_first[own[largest_first]]
            look = radii[own], balls.colors[rows[own]], opacity, self.theme, self.em
            for artist in marks.markers(self.ax, shape, points[own], *look):
                artist.set(zorder=4, clip_on=not self.overhangs or radii.max() > 1.5 * self.em)
                yield artist

    def _casing(self, colors: Array) -> Any:
        """The colour of the edge that lines of these colours need, if they need one."""
        if self._rasters:
            return marks.casing_color(colors, self.theme)
        return self.theme.frame if self.theme.hides(colors).any() else None

    def _cased(self, ends: Array, colors: Array, widths: Array | float, opacity: float) -> Iterator[Artist]:
        if casing := self._casing(colors):
            yield from marks.strokes(self.ax, ends, casing, widths + CASING_WIDTH * self.em, 0.6 * opacity)
        yield from marks.strokes(self.ax, ends, colors, widths, opacity)

    def _lines(self, lines: Lines) -> Iterator[Artist]:
        ends, rows = self._plane.segments(self._places(lines.points)[lines.segments], self._window)
        width = LINE_WIDTH * self.em
        if lines.radius is not None:
            width = float(self._lengths(2 * lines.radius, lines.keeps_size).clip(0.05 * self.em, 4 * self.em))
        widths = width if lines.sizes is None else width * lines.sizes[rows]
        yield from self._cased(ends, lines.colors[rows], widths, lines.opacity)
        if lines.arrowheads is not None:
            headed = np.isin(rows, lines.arrowheads)
            colors, length = lines.colors[rows[headed]], max(ARROWHEAD * self.em, 4.5 * width)
            yield from marks.arrowheads(self.ax, ends[headed], colors, length, self._casing(colors), lines.opacity)

    def _contours(self, sets: LevelSets, labels: list[Label] | None) -> Iterator[Artist]:
        """Adds to `labels` too."""
        segments = self._chains[sets][1]
        ends, rows = self._plane.segments(self._places(sets.points)[segments], self._window)
        firsts, opacity = segments[rows, 0], 1 if sets.opacity is None else sets.opacity
        yield from self._cased(ends, sets.colors[firsts], LINE_WIDTH * self.em, opacity)
        if sets.labeled and labels is not None and len(ends):
            labels += level_labels(self.ax, ends, sets.values[firsts], TINY * self.em)

    def _arrows(self, arrows: Arrows) -> Iterator[Artist]:
        plane, middles = self._plane, self._places(arrows.positions + arrows.vectors / 2)
        points, rows = plane.points(middles, self._window)
        vectors, scale = self._places(arrows.vectors)[rows], 1.0
        if plane.is_projected and len(rows):
            # A projection turns the arrows, but their lengths still compare. Those that it crowds are thinned out.
            ways = (plane.project(middles[rows] + _SMALL_STEP * vectors) - points) / _SMALL_STEP
            lengths, stretched = np.linalg.norm(vectors, axis=1), np.linalg.norm(ways, axis=1)
            kept = np.flatnonzero((stretched > 0) & (stretched < np.ptp(plane.whole[0])))
            if len(kept):
                scale = float(np.median(stretched[kept] / lengths[kept]))
                kept = kept[_spread_out(points[kept], 0.6 * scale * np.quantile(lengths[kept], 0.9))]
            points, vectors, rows = (
                points[kept],
                ways[kept] * (scale * lengths[kept] / stretched[kept])[:, None],
                rows[kept],
            )
        if not len(rows):
            return
        colors = arrows.colors[rows]
        look = colors, self._casing(colors), arrows.opacity, self.em
        yield (quiver := marks.arrows(self.ax, points - vectors / 2, vectors, *look))
        if arrows.key and self.panel.legend:
            yield marks.arrow_key(quiver, scale * arrows.key[0], arrows.key[1], self.theme, self.em)

    def _labels(self, labels: Labels) -> Iterator[Label]:
        points, rows = self._points(labels.positions)
        for at in np.argsort(rows, kind="stable")[:MOST_TRIED]:
            radius = labels.radii[rows[at]]
            gap = float(self._radii(radius, labels.keeps_size)) + 0.1 * self.em if radius else 0
            yield Label(labels.texts[rows[at]], points[at], gap, AROUND if radius else ON_THE_SPOT)


def _spread_out(points: Array, gap: float) -> Array:
    """The rows of as many points as have no earlier one of them within the gap."""
    from scipy.spatial import KDTree

    kept = np.ones(len(points), bool)
    for first, second in sorted(KDTree(points).query_pairs(gap)):
        kept[second] &= not kept[first]
    return np.flatnonzero(kept)

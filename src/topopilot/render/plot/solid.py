"""A pane of 3D data: an image from `view3d`, with its box of axes and its labels drawn around it as shapes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from topopilot.data.figure import Panel
from topopilot.data.scene import Balls, Camera, Filling, Labels
from topopilot.kernels.arrays import Array
from topopilot.render.moves import Move
from topopilot.render.picking import Targets
from topopilot.render.plot.box_axes import BoxAxes, box_margins
from topopilot.render.plot.image import ScreenImage, resized
from topopilot.render.plot.labels import AROUND, MOST_TRIED, ON_THE_SPOT, Label, LabelLayer
from topopilot.render.plot.plane import limited
from topopilot.render.plot.plot import FARTHEST, NEAREST, Margins, Plot, Pose
from topopilot.render.plot.style import TINY
from topopilot.render.plot.text import Wording
from topopilot.render.rect import Rect
from topopilot.render.space import CORNERS, Space, View, directions_from
from topopilot.render.theme import Theme
from topopilot.render.view3d.renderer import Renderer

# Azimuth and elevation. Along x or y, z is up, and along z, y is.
_ANGLES = {
    "+x": (0, 0),
    "-x": (180, 0),
    "+y": (90, 0),
    "-y": (-90, 0),
    "+z": (-90, 90),
    "-z": (90, -90),
    "isometric": (45, float(np.degrees(np.arctan(0.5**0.5)))),
}
# In each of these, both axes in sight rise to the right and upward.
_BUTTONS = {"x": "+x", "y": "-y", "z": "+z"}
_HALF_TURN = 500
"""Half a turn takes a drag over the axes' height, and at least so many pixels."""
_NEARLY_WHOLE = 1.5
"""A camera that doesn't say how wide it sees shows the whole box, unless that is so many times as high as its view."""


class SolidPlot(Plot):
    turns = True

    def __init__(self, panel: Panel, theme: Theme, space: Space, earlier: Plot | None) -> None:
        super().__init__(panel, theme)
        self.space = space
        is_same = isinstance(earlier, SolidPlot) and earlier.space.matches(space)
        self._renderer: Renderer = (
            earlier._renderer if isinstance(earlier, SolidPlot) and is_same else Renderer(space, theme)
        )
        self._renderer.show(panel.primitives)

    def _framing(self, camera: Camera | None) -> tuple[Array, Array, Array]:
        """The view's directions and focus, and half the width and the height that must be in sight."""
        space, view = self.space, self.panel.view
        camera = camera or (view if isinstance(view, Camera) else None)
        if camera and np.isfinite([*camera.position, *camera.focal_point, *camera.up]).all():
            seen = space.view(camera, Rect(0, 0, 2, 2))
            height, whole = 1 / float(seen.pixels_per_unit[0]), self._reach(seen.directions, seen.focus)
            if camera.aspect is None and whole[1] <= _NEARLY_WHOLE * height:
                return seen.directions, seen.focus, np.maximum(whole, (0, height))
            return seen.directions, seen.focus, np.array([min(whole[0], height * (camera.aspect or 2)), height])
        directions = directions_from(*view_angles(self.panel) or space.home_angles)
        if not self.panel.limits:
            return directions, np.zeros(3), self._reach(directions, np.zeros(3))
        ends = space.to_box(limited(np.column_stack([space.low, space.high]), self.panel.limits).T)
        return directions, ends.mean(axis=0), np.abs(directions[:2]) @ np.ptp(ends, axis=0) / 2

    def _reach(self, directions: Array, focus: Array) -> Array:
        """How far the box reaches from the focus, across and upward."""
        places, radii = self._outline
        return np.asarray((np.abs((places - focus) @ directions[:2].T) + radii[:, None]).max(axis=0))

    @cached_property
    def _outline(self) -> tuple[Array, Array]:
        """The middles and radii of what must be in sight: the box's corners, and spheres on a periodic cell's faces."""
        space, corners = self.space, CORNERS * self.space.sides
        periodic = (layer for layer in self.panel.layers if layer.grid and layer.grid.periods is not None)
        spheres = [p for layer in periodic for p in layer.primitives if isinstance(p, Balls) and not p.keeps_size]
        return (
            np.concatenate([corners, *(space.to_box(balls.positions.reshape(-1, 3)) for balls in spheres)]),
            np.concatenate([np.zeros(len(corners)), *(balls.radii / space.unit for balls in spheres)]),
        )

    def _view(self, rect: Rect) -> View:
        directions, focus, reach = self._framing(self.camera)
        return self.space.view_of(directions, focus, float((np.divide(rect[2:], 2) / reach).min()), rect)

    @property
    def _display_view(self) -> View:
        """One that projects to matplotlib's pixels."""
        box = self.ax.bbox
        view = self._view(Rect(round(box.x0), round(box.y0), max(1, round(box.width)), max(1, round(box.height))))
        return replace(view, pixels_per_unit=np.abs(view.pixels_per_unit))

    @property
    def aspect(self) -> float:
        return float(np.clip(np.divide(*self._framing(None)[2]), 0.2, 6))

    @property
    def fitted_aspect(self) -> float:
        return float(np.clip(np.divide(*self._framing(self.camera)[2]), 0.2, 6))

    @property
    def extent(self) -> Array:
        return self.space.ends

    @cached_property
    def margins(self) -> Margins:
        return box_margins(self.space) if self.panel.axes else Margins(0.5, 0.5, 0.5, 0.5)

    def attach(self, ax: Axes, em: float) -> None:
        ax.set_axis_off()
        super().attach(ax, em)

    def aim(self) -> None:
        self.ax.set(xlim=(0, 1), ylim=(0, 1))

    def moved(self, move: Move) -> Pose:
        view = self._display_view
        directions, focus, pixels = view.directions, view.focus, np.array(view.plot[2:])
        height, shift = float(pixels[1] / view.pixels_per_unit[1] / 2), np.zeros(2)

        def holding_the_box() -> float:
            return float((self._reach(directions, focus) * pixels[1] / pixels).max())

        if move.kind in _BUTTONS:
            directions, focus = directions_from(*_ANGLES[_BUTTONS[move.kind]]), np.zeros(3)
            height = holding_the_box()
        elif move.kind == "turn":
            was_whole = holding_the_box() <= 1.001 * height
            directions = _turned(directions, np.array(move.by) * 180 / max(pixels[1], _HALF_TURN))
            height = max(height, holding_the_box()) if was_whole else height
        elif move.kind == "zoom":
            before, height = height, float(np.clip(height / max(move.factor, NEAREST), NEAREST, FARTHEST))
            shift = np.subtract(move.at or view.plot.middle, view.plot.middle) * (1 - height / before)
        else:
            shift = -np.array(move.by)
        # The focus stays near the box, so that the data can't be lost from sight for good.
        focus = (focus + shift / view.pixels_per_unit @ directions[:2]).clip(-1, 1)
        return Pose(focus, height / self.space.home_height, directions)

    def camera_at(self, pose: Pose) -> Camera:
        assert pose.directions is not None
        width, height = self._display_view.plot[2:]
        return replace(self.space.camera(pose.directions, pose.focus, pose.height), aspect=width / height)

    def _seen(self, view: View, positions: Array) -> tuple[Array, Array]:
        """The pixels of those that are in the pane, and their rows."""
        pixels, room = view.project(self.space.to_box(positions.reshape(-1, 3))), self.room
        rows = np.flatnonzero(((pixels >= room.min) & (pixels <= room.max)).all(axis=1))
        return pixels[rows], rows

    def radius_in_points(self, radius: float, keeps_size: bool) -> float:
        return float(self._radii(self._display_view, np.array(radius), keeps_size)) * 72 / self.ax.figure.dpi

    def _radii(self, view: View, radii: Array, keeps_size: bool) -> Array:
        return np.asarray(radii / self.space.unit * view.pixels_per_unit[0] / (view.magnification if keeps_size else 1))

    def targets(self) -> Iterator[Targets]:
        view = self._display_view
        for balls in (p for p in self.panel.primitives if isinstance(p, Balls)):
            pixels, rows = self._seen(view, balls.positions)
            depths = -self.space.to_box(balls.positions.reshape(-1, 3)[rows]) @ view.directions[2]
            radii = self._radii(view, balls.radii[rows], balls.keeps_size)
            yield Targets(rows, pixels, radii, depths, balls.positions, balls.colors, balls.facts, glassy=balls.glassy)

    def locate(self, place: Array) -> Array:
        return self._seen(self._display_view, place)[0]

    def _contents(self, draft: bool) -> Iterator[Artist]:
        ax, panel, theme = self.ax, self.panel, self.theme
        if panel.axes:
            titles = list(map(Wording.of, (panel.x_label, panel.y_label, panel.z_label), self.space.titles))
            yield BoxAxes(ax, self.space, lambda: (self._display_view, self.room), titles, theme, self.em, draft)
        yield ScreenImage(ax, partial(self._painted, draft), lambda: self.room)
        if not draft:
            labels = (label for p in panel.primitives if isinstance(p, Labels) for label in self._labels(p))
            yield LabelLayer(ax, labels, TINY * self.em, theme.text, theme.background, lambda: self.room, self.targets)

    def _painted(self, draft: bool, box: Bbox, size: tuple[int, int]) -> Array:
        """A draft of a field is coarser than the pixels anyway, so it is put together at half the size."""
        is_coarse = draft and all(isinstance(primitive, Filling) for primitive in self.panel.primitives)
        painted = (size[0] + 1) // 2 if is_coarse else size[0], (size[1] + 1) // 2 if is_coarse else size[1]
        own, scale = self.ax.bbox, painted[0] / box.width
        left, top, width, height = np.rint(scale * np.array([own.x0 - box.x0, box.y1 - own.y1, *own.size])).astype(int)
        view = self._view(Rect(int(left), int(top), max(1, int(width)), max(1, int(height))))
        return resized(self._renderer.image(view, painted, self.em * self.ax.figure.dpi / 72 * scale, draft), size)

    def _labels(self, labels: Labels) -> Iterator[Label]:
        view = self._display_view
        pixels, rows = self._seen(view, labels.positions[:MOST_TRIED])
        gaps = self._radii(view, labels.radii[rows], labels.keeps_size) * 72 / self.ax.figure.dpi
        for point, row, gap in zip(self.ax.transData.inverted().transform(pixels), rows, gaps, strict=True):
            yield Label(labels.texts[row], point, gap and gap + 0.1 * self.em, AROUND if gap else ON_THE_SPOT)


def view_angles(panel: Panel) -> tuple[float, float] | None:
    """The azimuth and the elevation of its view, unless it has none or that is a camera."""
    return _ANGLES[panel.view] if isinstance(panel.view, str) else panel.view if isinstance(panel.view, tuple) else None


def _turned(directions: Array, degrees: Array) -> Array:
    """As on a turntable: z stays upright, and the eye stops at the poles."""
    right, up, toward = directions
    azimuth, elevation = np.degrees([np.arctan2(-right[0], right[1]), np.arctan2(toward[2], up[2])])
    return directions_from(azimuth - degrees[0], float(np.clip(elevation - degrees[1], -90, 90)))

"""What a drag, the wheel or a button does to a camera."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from topopilot.data.scene import Camera
from topopilot.kernels.arrays import Array

if TYPE_CHECKING:  # A server that only passes moves on has no need of matplotlib.
    from topopilot.render.rect import Rect
    from topopilot.render.space import Space, View

NEAREST, FARTHEST = 1e-4, 5.0
"""The height of a view, as a share of the home view's."""
_HALF_TURN = 500
"""Half a turn takes a drag over the plot's height, and at least so many pixels."""
# Right, up and toward the eye. In each view both axes in sight rise to the right and upward.
_AXIS_VIEWS = {
    "x": ((0, 1, 0), (0, 0, 1), (1, 0, 0)),
    "y": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
    "z": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
}


@dataclass(frozen=True)
class Move:
    """It happens `at` a pixel, which picks the pane, or else to every pane. A drag goes `by` so many pixels.

    A zoom magnifies by `factor`. In a flat pane a turn pans, and the axis views do nothing.
    """

    kind: Literal["turn", "pan", "zoom", "home", "x", "y", "z"]
    at: tuple[float, float] | None = None
    by: tuple[float, float] = (0, 0)
    factor: float = 1


@dataclass(frozen=True, eq=False)
class Pose:
    """A camera in box coordinates, where it means the same in any pane."""

    directions: Array
    focus: Array
    height: float

    def camera(self, space: Space) -> Camera:
        return space.camera(self.directions, self.focus, self.height)


def moved(space: Space, camera: Camera, plot: Rect, move: Move) -> Pose:
    view = space.view(camera, plot)
    pose = Pose(view.directions, view.focus, camera.zoom / space.home_camera().zoom)
    if move.kind in _AXIS_VIEWS:
        return pose if space.flat else _facing(space, np.array(_AXIS_VIEWS[move.kind], float), plot)
    if move.kind == "zoom":
        height = float(np.clip(pose.height / max(move.factor, NEAREST), NEAREST, FARTHEST))
        fixed = np.subtract(move.at or plot.middle, plot.middle)
        return replace(_shifted(pose, view, fixed * (1 - height / pose.height)), height=height)
    if move.kind == "pan" or space.flat:
        return _shifted(pose, view, -np.array(move.by))
    return replace(pose, directions=_turned(view.directions, np.array(move.by) * np.pi / max(plot.height, _HALF_TURN)))


def _shifted(pose: Pose, view: View, pixels: Array) -> Pose:
    """The focus stays near the box, so that the data can't be lost from sight for good."""
    return replace(pose, focus=(pose.focus + pixels / view.pixels_per_unit @ view.directions[:2]).clip(-1, 1))


def _turned(directions: Array, angles: Array) -> Array:
    """As on a turntable: z stays upright, and the eye stops at the poles."""
    right, up, toward = directions
    turn = np.arctan2(right[1], right[0]) - angles[0]
    rise = np.clip(np.arctan2(toward[2], up[2]) + angles[1], -np.pi / 2, np.pi / 2)
    right = np.array([np.cos(turn), np.sin(turn), 0])
    toward = np.array([np.sin(turn) * np.cos(rise), -np.cos(turn) * np.cos(rise), np.sin(rise)])
    return np.array([right, np.cross(toward, right), toward])


def _facing(space: Space, directions: Array, plot: Rect) -> Pose:
    home = space.view(space.home_camera(), plot)
    pixels = np.abs(directions[:2]) @ space.sides * np.abs(home.pixels_per_unit)
    return Pose(directions, np.zeros(3), float((pixels / (plot.width, plot.height)).max()))

"""The box that a pane shows, and how a camera projects it.

Drawing happens in *box* coordinates, in which the box is centred and its longest side is 1. So single
precision is enough, however large, small or far from the origin the data is. Projection is parallel.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np

from topopilot.data.mesh import Domain
from topopilot.data.proportions import drawn_scales
from topopilot.data.scene import Camera, Vector
from topopilot.kernels.arrays import Array
from topopilot.render.rect import Rect

# A side shorter than this share of the longest is stretched to it, or nothing could be seen there.
THINNEST = 1 / 20
CAMERA_DISTANCE = 4.0
CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))


@dataclass(frozen=True, eq=False)
class Space:
    """The box from `low` to `high` along the orthonormal rows of `axes`. A flat one spans the first two.

    Lengths along each of them are multiplied by its `stretch`, which is negative for one that points down.
    """

    axes: Array
    low: Array
    high: Array
    titles: tuple[str, ...]
    flat: bool
    stretch: Array

    @classmethod
    def around(cls, grids: list[Domain], may_be_flat: bool = True) -> Self:
        """The box that holds the domains. It is flat if they lie in one plane."""
        first = grids[0]
        corners = np.concatenate([grid.outline for grid in grids])
        if may_be_flat and all(len(grid.frame) == 2 for grid in grids):
            axes = np.array([*first.frame, np.cross(*first.frame)])
            along = corners @ axes.T
            extents = np.ptp(along, axis=0)
            if extents[2] <= 2e-5 * extents.max():
                stretch = np.linalg.norm(axes * drawn_scales(first), axis=1)
                stretch[1] *= first.handedness
                return cls(axes, along.min(axis=0), along.max(axis=0), _plane_titles(first), True, stretch)
        stretch = drawn_scales(max(grids, key=lambda grid: grid.dimension), np.ptp(corners, axis=0))
        return cls(np.eye(3), corners.min(axis=0), corners.max(axis=0), first.axis_titles, False, stretch)

    def matches(self, other: "Space") -> bool:
        return all(np.array_equal(getattr(self, part.name), getattr(other, part.name)) for part in fields(self))

    @cached_property
    def ends(self) -> Array:
        """A row for each axis: what it reads at the box's lower end, and at its upper one."""
        rising = np.column_stack([self.low, self.high])
        return np.where(self.stretch[:, None] < 0, rising[:, ::-1], rising)

    @cached_property
    def _lengths(self) -> Array:
        return np.asarray((self.high - self.low) * np.abs(self.stretch))

    @cached_property
    def unit(self) -> float:
        """The length of one box unit along the longest side, in the unit of the first axis."""
        return float(self._lengths.max()) or 1.0

    @cached_property
    def sides(self) -> Array:
        sides = np.maximum(self._lengths / self.unit, THINNEST)
        return np.asarray(sides * (1, 1, not self.flat))

    @cached_property
    def scales(self) -> Array:
        """Box units for each world unit, along each axis."""
        extents = (self.high - self.low) * (self.sides > 0)
        scales = np.divide(self.sides, extents, out=np.full(3, 1 / self.unit), where=extents > 0)
        return np.asarray(np.copysign(scales, self.stretch))

    @cached_property
    def matrix(self) -> Array:
        """Takes rows of world vectors to box coordinates."""
        return np.asarray(self.axes.T * self.scales)

    @cached_property
    def centre(self) -> Array:
        return np.asarray((self.low / 2 + self.high / 2) @ self.axes)

    def to_box(self, points: Array) -> Array:
        return np.asarray((np.asarray(points, np.float64) - self.centre) @ self.matrix)

    @cached_property
    def home_angles(self) -> tuple[float, float]:
        """The azimuth and elevation that a solid box is seen from unless another view is asked for."""
        x, y, z = self.sides
        # The longer side lies across the picture, and a slab is seen from higher up than a cube.
        return -32 if y > 1.5 * x else -58, float(np.interp(z / min(x, y), (0.2, 0.9), (36, 24)))

    @cached_property
    def home_height(self) -> float:
        """Half the height of the box, as it is seen from there."""
        return float(self._home_extents[1] / 2)

    @cached_property
    def _home_extents(self) -> Array:
        return np.asarray(np.abs(directions_from(*self.home_angles)[:2]) @ self.sides)

    def camera(self, directions: Array, focus: Array, height: float) -> Camera:
        """From the parts of a `View`. `height` is the view's, as a share of the home view's."""
        _, up, toward = directions
        to_world = np.linalg.inv(self.matrix)
        world_up = up @ to_world / self.unit
        return Camera(
            position=_vector(self.centre + (focus + CAMERA_DISTANCE * toward) @ to_world),
            focal_point=_vector(self.centre + focus @ to_world),
            up=_vector(world_up / np.linalg.norm(world_up)),
            zoom=height * self.home_height * self.unit,
        )

    def view(self, camera: Camera, plot: Rect) -> "View":
        """What the camera sees of a solid box, in a rectangle that is as high as its view."""
        directions = directions_from(*self.home_angles)
        toward = np.subtract(camera.position, camera.focal_point) @ self.matrix
        if np.any(toward):
            toward /= np.linalg.norm(toward)
            up = np.array(camera.up) @ self.matrix
            ups = (up / (np.linalg.norm(up) or 1), np.array([0, 0, 1]), np.array([0, 1, 0]))
            right = next(side for up in ups if np.linalg.norm(side := np.cross(up, toward)) > 1e-9)
            right /= np.linalg.norm(right)
            directions = np.array([right, np.cross(toward, right), toward])
        height = camera.zoom / self.unit if 0 < camera.zoom < np.inf else self.home_height
        return self.view_of(directions, self.to_box(np.array(camera.focal_point)), plot.height / (2 * height), plot)

    def view_of(self, directions: Array, focus: Array, pixels_per_unit: float, plot: Rect) -> "View":
        """A view from its parts."""
        magnification = pixels_per_unit / float(np.min(np.divide(plot[2:], self._home_extents)))
        return View(directions, focus, np.array([pixels_per_unit, -pixels_per_unit]), plot, magnification)


def directions_from(azimuth: float, elevation: float) -> Array:
    """Right, up and toward an eye that is at these degrees from +x toward +y, and up toward +z."""
    turn, rise = np.radians([azimuth, elevation])
    right = np.array([-np.sin(turn), np.cos(turn), 0])
    up = np.array([-np.cos(turn) * np.sin(rise), -np.sin(turn) * np.sin(rise), np.cos(rise)])
    toward = np.array([np.cos(turn) * np.cos(rise), np.sin(turn) * np.cos(rise), np.sin(rise)])
    return np.array([right, up, toward]).round(15)


@dataclass(frozen=True, eq=False)
class View:
    """`directions` has the rows right, up and toward the eye. `focus` is seen in the middle of `plot`."""

    directions: Array
    focus: Array
    pixels_per_unit: Array
    plot: Rect
    magnification: float = 1
    """How much larger things look than when the home view fills `plot`."""

    def project(self, points: Array) -> Array:
        return np.asarray((points - self.focus) @ self.directions[:2].T * self.pixels_per_unit + self.plot.middle)

    def unproject(self, pixels: Array) -> Array:
        """The points of the box under these pixels that are as deep as the centre of the box."""
        beside = (pixels - self.plot.middle) / self.pixels_per_unit + self.directions[:2] @ self.focus
        return np.asarray(beside @ self.directions[:2])

    def rays(self, rect: Rect, columns: int, rows: int) -> Array:
        """For an image over `rect`: where its first ray is, the steps to the next column and row, and their way."""
        pitch = np.array([rect.width / columns, rect.height / rows])
        first = self.unproject((rect.left, rect.top) + pitch / 2)
        across, down = self.directions[:2] * (pitch / self.pixels_per_unit)[:, None]
        return np.array([first, across, down, -self.directions[2]])


def _plane_titles(grid: Domain) -> tuple[str, ...]:
    return tuple(
        grid.axis_titles[int(np.argmax(row))] if row.max() > 1 - 1e-9 else _direction_title(row) for row in grid.frame
    )


def _direction_title(direction: Array) -> str:
    return f"along ({', '.join(f'{round(part, 2) + 0:g}' for part in direction)})".replace("-", "−")


def _vector(array: Array) -> Vector:
    return float(array[0]), float(array[1]), float(array[2])

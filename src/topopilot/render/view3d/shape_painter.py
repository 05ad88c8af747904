"""Images of capsules and triangle meshes. They are drawn band by band, so memory doesn't grow with the picture."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import read_only
from topopilot.kernels.threads import in_slabs
from topopilot.render.space import View
from topopilot.render.theme import LAMP
from topopilot.render.view3d.shape_kernels import (
    Band,
    Finish,
    blend_layers,
    draw_capsules,
    draw_triangles,
    join_samples,
)

MOST_LAYERS = 8
"""Of a sample's translucent layers, so many keep their true order."""
NEAR_FACES, BOTH_FACES, FAR_FACES = 1.0, 0.0, -1.0
_SAMPLES_OF_BAND, _RUN = 1 << 16, 16


@dataclass(frozen=True)
class Screen:
    """A view, in the samples of an image that has `detail` of them along each pixel. `em` is in pixels."""

    view: View
    detail: int
    em: float

    @cached_property
    def scale(self) -> float:
        """Samples for each of the box's units."""
        return self.detail * float(self.view.pixels_per_unit[0])

    def frame(self, setback: float = 0.0) -> Array:
        """The kernels' frame for the box's coordinates, moved away from the eye by so many samples."""
        origin = self.detail * self.view.project(np.zeros(3)) - 0.5
        return np.vstack([self.scale * self.view.directions.T * (1, -1, -1), [*origin, setback], np.ones(3)])

    def shrinkage(self, keeps_size: bool) -> float:
        """What a size is multiplied by, so that a marker is as large under any zoom."""
        return 1 / self.view.magnification if keeps_size else 1.0


@dataclass(eq=False)
class Body(ABC):
    """Shapes of one finish, in the box's coordinates: (n, 3) points, and rows of their ids."""

    finish: Finish
    points: Array
    cells: Array
    colors: Array

    def __post_init__(self) -> None:
        self.points, self.colors = read_only(self.points, np.float32), read_only(self.colors, np.float32)
        self.cells = read_only(self.cells, np.int64)

    @abstractmethod
    def drawer(self, screen: Screen) -> Callable[[Band], None]:
        """Gives what draws it in any band of the screen."""

    @cached_property
    def _runs(self) -> Array:
        starts = np.arange(0, len(self.cells), _RUN)
        return np.column_stack([starts, np.minimum(starts + _RUN, len(self.cells))])

    @cached_property
    def _boxes(self) -> tuple[Array, Array]:
        """The least and the greatest coordinates of each run of cells, as (3, runs) arrays."""
        starts, ids = self._runs[:, 0] * self.cells.shape[1], self.cells.ravel()
        along = (coordinates.take(ids) for coordinates in self.points.T)
        ends = np.array([(np.fmin.reduceat(own, starts), np.fmax.reduceat(own, starts)) for own in along])
        return ends[:, 0], ends[:, 1]

    def _runs_in(self, frame: Array, margin: float) -> Callable[[Band], Array]:
        """Gives what picks the runs that come within a margin of a band."""
        ends = [frame[:3, 1, None] * end for end in self._boxes]
        tops, bottoms = (nearer(*ends).sum(axis=0) + frame[3, 1] for nearer in (np.minimum, np.maximum))
        reaching = _reaching(tops - margin, bottoms + margin)
        return lambda band: self._runs[reaching(band)]


@dataclass(eq=False)
class Capsules(Body):
    """Tubes with round ends. A segment from a point to itself is a ball. Each segment has a colour and a radius."""

    radii: Array
    keeps_size: bool = False
    are_joined: bool = True
    """They make up lines, which never get too thin to see, and are no denser where their segments overlap."""
    width: float = 0.0
    """The least, in ems."""
    setback: float = 0.0
    """How far they are moved away from the eye, in ems."""

    def drawer(self, screen: Screen) -> Callable[[Band], None]:
        em, gain = screen.em * screen.detail, screen.scale * screen.shrinkage(self.keeps_size)
        frame, least = read_only(screen.frame(self.setback * em), np.float64), max(self.width * em, self.are_joined) / 2
        runs = self._runs_in(frame, gain * np.fmax.reduce(self.radii, initial=0) + least)
        shapes = self.points, self.cells, self.colors, read_only(self.radii, np.float64)
        sizes = float(gain), float(least), 2.0 * self.are_joined
        return lambda band: draw_capsules(band, self.finish, frame, runs(band), *shapes, *sizes)


@dataclass(eq=False)
class Surface(Body):
    """Triangles that are wound alike, shaded smoothly across the points that they share. Each point has a colour."""

    setback: float = 0.0
    """How far it is moved away from the eye, in the box's units."""

    def drawer(self, screen: Screen) -> Callable[[Band], None]:
        frames = read_only(screen.frame(self.setback * screen.scale)[None], np.float64)
        runs, mesh = self._runs_in(frames[0], 0), self.mesh
        return lambda band: draw_triangles(band, self.finish, frames, runs(band), *mesh, BOTH_FACES)

    @cached_property
    def mesh(self) -> tuple[Array, Array, Array, Array]:
        """The kernel's `points`, `cells`, `colors` and `normals`. A normal is its triangles' mean, by area."""
        (x, u, a), (y, v, b), (z, w, c) = (coordinates.take(self.cells.T) for coordinates in self.points.T)
        u, v, w, a, b, c = u - x, v - y, w - z, a - x, b - y, c - z
        faces, count = (v * c - w * b, w * a - u * c, u * b - v * a), len(self.points)
        sums = np.array([np.bincount(self.cells.ravel(), part.repeat(3), count) for part in faces])
        normals = sums / np.linalg.norm(sums, axis=0).clip(1e-300)
        return self.points, self.cells, self.colors, read_only(normals.T, np.float32)


@dataclass(eq=False)
class Glyphs:
    """A copy of a closed white surface at each centre, in its own colour.

    The surface's x axis is turned to each of the `vectors`, and its size multiplied by that one's length.
    """

    finish: Finish
    model: Surface
    centres: Array
    vectors: Array
    colors: Array
    keeps_size: bool = False
    faces: float = NEAR_FACES

    def drawer(self, screen: Screen) -> Callable[[Band], None]:
        frame, shrinkage, mesh = screen.frame(), screen.shrinkage(self.keeps_size), self.model.mesh
        origins, whole = self.centres @ frame[:3] + frame[3], np.array([[0, len(self.model.cells)]])
        sizes = screen.scale * shrinkage * np.linalg.norm(self.vectors, axis=1)
        reach = sizes * np.linalg.norm(self.model.points, axis=1).max()
        reaching = _reaching(origins[:, 1] - reach, origins[:, 1] + reach)

        def draw(band: Band) -> None:
            if len(rows := reaching(band)):
                axes = self._axes[rows] @ (shrinkage * frame[:3])
                frames = np.concatenate([axes, origins[rows, None], self.colors[rows, None]], axis=1)
                draw_triangles(band, self.finish, read_only(frames, np.float64), whole, *mesh, self.faces)

        return draw

    @cached_property
    def _axes(self) -> Array:
        """Where each copy has the model's axes: they are given half a turn around the line between x and its vector."""
        lengths = np.linalg.norm(self.vectors, axis=1)
        between = self.vectors / lengths[:, None].clip(1e-300) + (1, 0, 0)
        between[np.abs(between).max(axis=1) < 1e-9] = (0, 1, 0)
        between /= np.linalg.norm(between, axis=1, keepdims=True)
        return np.asarray(lengths[:, None, None] * (2 * between[:, :, None] * between[:, None] - np.eye(3)))


def _reaching(tops: Array, bottoms: Array) -> Callable[[Band], Array]:
    """Gives what finds those that have a part in a band, of things that span these rows."""
    return lambda band: np.flatnonzero((tops < band.bottom) & (bottoms > band.top - 1))


def paint_bodies(bodies: Sequence[Body | Glyphs], screen: Screen, size: tuple[int, int]) -> tuple[Array, Array]:
    """Premultiplied RGBA of this width and height, and how far each pixel's opaque surface is behind the box's centre.

    Where no opaque surface is, depth is infinite. Of opaque bodies that coincide, the last is seen.
    """
    opaque = [body.drawer(screen) for body in bodies if body.finish.is_opaque]
    translucent = [body.drawer(screen) for body in bodies if not body.finish.is_opaque]
    pixels, depths = np.zeros(size[::-1], np.uint32), np.empty(size[::-1], np.float32)
    detail, layers = screen.detail, MOST_LAYERS + 2 if translucent else 1
    width, height = detail * size[0], max(1, _SAMPLES_OF_BAND // (detail**2 * size[0]))

    def paint(start: int, stop: int) -> None:
        shape = layers, detail * height * width
        samples = np.empty(shape, np.float32), np.empty(shape, np.int64), np.empty(shape[1], np.uint8)
        for top in range(start, stop, height):
            band = Band(detail * top, detail * min(top + height, stop), width, (LAMP[0], -LAMP[1], -LAMP[2]), *samples)
            band.depths[0], band.colors[0], band.counts[:] = np.inf, 0, 0
            for draw in opaque:
                draw(band._replace(depths=band.depths[:1]))
            for draw in translucent:
                draw(band)
            if translucent:
                blend_layers(band)
            join_samples(band, detail, 1 / screen.scale, pixels, depths)

    in_slabs(paint, size[1], grain=height)
    return pixels.astype("<u4", copy=False)[..., None].view(np.uint8), depths

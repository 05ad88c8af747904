"""The capsules and triangles that make up balls, lines, level sets and arrows, in the box's coordinates."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from topopilot.data.scene import Arrows, Balls, LevelSets, Lines
from topopilot.kernels.arrays import Array
from topopilot.render.space import Space
from topopilot.render.theme import WHITE, Theme
from topopilot.render.view3d.shape_kernels import (
    GLASS_BALL,
    GLASS_SURFACE,
    HIDDEN,
    LIGHT_EDGED,
    LIT,
    RIMMED,
    UNLIT,
    Finish,
)
from topopilot.render.view3d.shape_painter import FAR_FACES, Body, Capsules, Glyphs, Surface
from topopilot.render.view3d.surfaces import Triangles

Shape = Balls | Lines | LevelSets | Arrows
Profile = tuple[tuple[float, float], ...]
"""The outline of a glyph: places along x, each with the radius there."""

CUBE_SIDE = 1.5  # in radii
_CUBE = (-0.5, 0), (-0.5, 0.5**0.5), (0.5, 0.5**0.5), (0.5, 0)
_ARROWHEAD = (-6, 0), (-6, 3.8), (6, 0)  # in the radii of its tube
_ARROW = (0, 0), (0, 0.045), (0.65, 0.045), (0.65, 0.13), (1, 0)
# In ems. A line is far enough before its casing to show whole when it is turned up to 70° toward the eye.
LINE_WIDTH, CASING_WIDTH, BEFORE_CASING = 0.1, 0.19, 0.24
# In the box's units: how far from the eye a plane is moved, so that what lies on it shows.
PLANE_SETBACK = 0.004


def surface_opacity(shapes: Sequence[Shape], has_volumes: bool) -> float:
    """The opacity of the level surfaces among a pane's shapes, unless the user gives one.

    One level, or one of each sign, has no other inside it. So it is opaque if there is nothing else that it could hide.
    """
    surfaces = [shape for shape in shapes if isinstance(shape, LevelSets) and shape.cells.shape[1] == 3]
    levels = np.unique(np.concatenate([[], *(surface.values for surface in surfaces)]))
    nested = max(len(levels[levels < 0]), len(levels[levels >= 0]), 1)
    if nested == 1:
        # Two signs need more body than one level does, to keep their colours where one lies behind the other.
        return (0.25 if len(levels) == 1 else 0.6) if has_volumes or len(shapes) > len(surfaces) else 1.0
    return float(np.clip(0.7 / nested, 0.06, 0.3))


def bodies_of(shape: Shape, space: Space, theme: Theme, usual_surface_opacity: float) -> Sequence[Body | Glyphs]:
    """What a shape is drawn as, in the order of drawing."""
    opacity = 1.0 if shape.opacity is None else float(shape.opacity)
    # A shape that is about as dark as a dark page gets a light edge. Its colour is left as the colour bar has it.
    lit = Finish(LIGHT_EDGED if max(theme.background) < 0.35 else LIT, opacity, theme.frame)
    match shape:
        case Balls():
            return _balls(shape, space, theme, opacity)
        case Lines():
            return _lines(shape, space, lit)
        case LevelSets() if shape.cells.shape[1] == 3:
            is_glass = shape.opacity is None and usual_surface_opacity < 1
            finish = Finish(GLASS_SURFACE, usual_surface_opacity) if is_glass else Finish(LIT, opacity)
            return [Surface(finish, space.to_box(shape.points), shape.cells, shape.colors)]
        case LevelSets():
            return _level_lines(shape, space, theme, opacity)
        case Arrows():
            vectors = np.nan_to_num(shape.vectors @ space.matrix)
            model = _turned(_ARROW, 12 if len(vectors) < 10_000 else 4)
            return [Glyphs(lit, model, space.to_box(shape.positions), vectors, shape.colors)]


def occluder(plane: Triangles) -> Surface:
    """A surface that can't be seen, and hides the shapes that lie behind it."""
    return Surface(Finish(HIDDEN), plane.points, plane.cells, np.zeros_like(plane.points), PLANE_SETBACK)


def _balls(balls: Balls, space: Space, theme: Theme, opacity: float) -> list[Body | Glyphs]:
    centres, radii, keeps_size = space.to_box(balls.positions), balls.radii / space.unit, balls.keeps_size
    marked = np.zeros(len(centres), bool) if balls.marked is None or balls.glassy else np.asarray(balls.marked, bool)
    bodies: list[Body | Glyphs] = []
    if len(rows := np.flatnonzero(~marked)):
        # The outline of glass has no bright ball inside it, so it takes the colour that shows on the page.
        finish = Finish(GLASS_BALL, opacity, theme.frame) if balls.glassy else Finish(RIMMED, opacity, theme.outline)
        segments = np.column_stack([rows, rows])
        bodies.append(Capsules(finish, centres, segments, balls.colors[rows], radii[rows], keeps_size, False))
    if marked.any():
        centres, sides, cube = centres[marked], np.outer(radii[marked], (CUBE_SIDE, 0, 0)), _turned(_CUBE, 4)
        bodies.append(Glyphs(Finish(LIT, opacity), cube, centres, sides, balls.colors[marked], keeps_size))
        # Only the far faces of slightly larger cubes are drawn, which leaves a rim.
        for color, growth in ((WHITE, 1.13), (theme.outline, 1.28)):
            colors = np.broadcast_to(color, centres.shape)
            bodies.append(Glyphs(Finish(UNLIT, opacity), cube, centres, growth * sides, colors, keeps_size, FAR_FACES))
    return bodies


def _lines(lines: Lines, space: Space, finish: Finish) -> list[Body | Glyphs]:
    points, segments, colors = space.to_box(lines.points), lines.segments, lines.colors
    if lines.radius is None:
        return [_strokes(points, segments, colors, finish.opacity, LINE_WIDTH)]
    radii = lines.radius / space.unit * (np.ones(len(segments)) if lines.sizes is None else lines.sizes)
    tubes = Capsules(finish, points, segments, colors, radii, lines.keeps_size)
    if lines.arrowheads is None:
        return [tubes]
    ends, rows = points[segments[lines.arrowheads]], lines.arrowheads
    ways = ends[:, 1] - ends[:, 0]
    vectors = ways / np.linalg.norm(ways, axis=1, keepdims=True).clip(1e-300) * radii[rows, None]
    return [tubes, Glyphs(finish, _turned(_ARROWHEAD, 12), ends.mean(axis=1), vectors, colors[rows], lines.keeps_size)]


def _strokes(points: Array, segments: Array, colors: Array, opacity: float, width: float, setback: float = 0) -> Body:
    radii = np.zeros(len(segments))
    return Capsules(Finish(UNLIT, opacity), points, segments, colors, radii, width=width, setback=setback)


def _level_lines(sets: LevelSets, space: Space, theme: Theme, opacity: float) -> list[Body]:
    points, colors = space.to_box(sets.points), sets.colors[sets.cells[:, 0]]
    if sets.scale is None:
        return [_strokes(points, sets.cells, colors, opacity, LINE_WIDTH)]
    # Without a casing, a contour would vanish on a heatmap of the same scale.
    casing = _strokes(points, sets.cells, np.tile(theme.outline, (len(colors), 1)), opacity, CASING_WIDTH)
    return [casing, _strokes(points, sets.cells, colors, opacity, LINE_WIDTH, -BEFORE_CASING)]


@cache
def _turned(profile: Profile, sides: int) -> Surface:
    """The profile, turned around x, with so many flat sides. Its triangles run anticlockwise when seen from outside."""
    angles = 2 * np.pi * (np.arange(sides) + 0.5) / sides
    rings = np.array([[(x, radius * np.cos(at), radius * np.sin(at)) for at in angles] for x, radius in profile])
    onward = np.roll(rings, -1, axis=1)
    halves = (rings[:-1], onward[:-1], onward[1:]), (rings[:-1], onward[1:], rings[1:])
    corners = np.concatenate([np.stack(half, axis=2).reshape(-1, 3, 3) for half in halves])
    points = corners[np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).any(axis=1)].reshape(-1, 3)
    return Surface(Finish(LIT), points, np.arange(len(points)).reshape(-1, 3), np.ones_like(points))

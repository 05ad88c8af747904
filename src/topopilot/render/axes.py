"""Labelled axes: a frame around a flat plot, and a box around a solid one. Sizes are in ems."""

from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.render.canvas import CAP_HEIGHT, Canvas, Rect, text_width
from topopilot.render.space import Space, View
from topopilot.render.theme import Theme
from topopilot.render.ticks import Ticks, fitting_ticks, round_ticks

LABEL_SIZE = 0.86
BOX_LABEL_SIZE = 0.78
TICK_LENGTH = 0.3
LABEL_GAP = 0.62


class Axis(NamedTuple):
    low: float
    high: float
    title: str

    def label_width(self) -> float:
        """No choice of ticks has wider labels than the densest."""
        return max((text_width(label, LABEL_SIZE) for label in round_ticks(self.low, self.high).labels), default=0.0)

    def ticks_across(self, length: float, em: float) -> Ticks:
        return fitting_ticks(self.low, self.high, length / em, lambda label: text_width(label, LABEL_SIZE) + 2)

    def ticks_upward(self, length: float, em: float) -> Ticks:
        return fitting_ticks(self.low, self.high, length / em, lambda _: 2.3)


class Margins(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


def line_width(em: float) -> int:
    return max(1, round(em / 16))


def frame_margins(x: Axis, y: Axis) -> Margins:
    return Margins(max(y.label_width() + 2.4, x.label_width() / 2), 0.8, max(0.8, x.label_width() / 2 + 0.1), 3.4)


def box_margins(space: Space) -> Margins:
    widths = [Axis(low, high, "").label_width() for low, high in zip(space.low, space.high, strict=True)]
    return Margins(max(widths[2] + 2.4, widths[0] + 1), 0.8, widths[1] + 1.2, 2.3 + 0.4 * max(widths[:2]))


def draw_frame(canvas: Canvas, plot: Rect, x: Axis, y: Axis, em: float, theme: Theme) -> None:
    if not theme.axes:
        return
    canvas.outline(plot, theme.frame, line_width(em))
    title_room = 2 * min(plot.middle[1], canvas.rect.height - plot.middle[1])
    draw_ruler_below(canvas, plot, x, em, theme, room=2 * min(plot.middle[0], canvas.rect.width - plot.middle[0]))
    draw_ruler_beside(canvas, plot, y, em, theme, room=title_room, side=-1)


def draw_ruler_below(canvas: Canvas, rect: Rect, axis: Axis, em: float, theme: Theme, room: float) -> None:
    ticks, width = axis.ticks_across(rect.width, em), line_width(em)
    for place, label in zip(ticks.places, ticks.labels, strict=True):
        x = rect.left + place * rect.width
        canvas.fill(
            Rect(_tick_start(x, rect.left, width), rect.bottom, width, round(TICK_LENGTH * em) + width), theme.frame
        )
        canvas.text(label, x, rect.bottom + 1.08 * em, LABEL_SIZE * em, theme.text)
    canvas.fitted_text(ticks.titled(axis.title), rect.middle[0], rect.bottom + 2.5 * em, em, theme.text, room)


def draw_ruler_beside(canvas: Canvas, rect: Rect, axis: Axis, em: float, theme: Theme, room: float, side: int) -> None:
    """On the left of the rectangle if `side` is -1, and on its right if it is 1."""
    ticks, width = axis.ticks_upward(rect.height, em), line_width(em)
    edge, length = rect.right if side > 0 else rect.left, round(TICK_LENGTH * em) + width
    for place, label in zip(ticks.places, ticks.labels, strict=True):
        y = rect.bottom - place * rect.height
        canvas.fill(Rect(min(edge, edge + side * length), _tick_start(y, rect.top, width), length, width), theme.frame)
        canvas.text(label, edge + side * LABEL_GAP * em, y, LABEL_SIZE * em, theme.text, align=side < 0)
    title = ticks.titled(axis.title)
    reach = max((text_width(label, LABEL_SIZE) for label in ticks.labels), default=0.0) + LABEL_GAP + 0.95
    canvas.fitted_text(title, edge + side * reach * em, rect.middle[1], em, theme.text, room, 90 * (len(title) > 1))


def _tick_start(place: float, first: int, width: int) -> int:
    """A tick at the very start lines up with the border, which lies outside the rectangle."""
    return first - width if place < first + 0.25 else int(place - width / 2 + 0.75)


def draw_box(canvas: Canvas, space: Space, view: View, em: float, theme: Theme) -> None:
    """The far walls with their grid lines, and a ruler on the outline for each axis that isn't seen end on."""
    if not theme.axes:
        return
    sides = space.sides

    def project(places: Array) -> Array:
        return view.project((places - 0.5) * sides)

    rulers = [ruler for axis in range(3) if (ruler := _box_ruler(space, view, axis, em))]
    far_ends = (view.directions[2] < 0).astype(int)
    for axis in range(3):
        corners = np.roll([(far_ends[axis], *corner) for corner in ((0, 0), (1, 0), (1, 1), (0, 1))], axis, axis=1)
        canvas.polygon(project(corners), theme.wall)
    for ruler in rulers:
        for wall in {0, 1, 2} - {ruler.axis}:
            ends = np.zeros((len(ruler.ticks.places), 2, 3))
            ends[:, 1] = 1
            ends[..., wall], ends[..., ruler.axis] = far_ends[wall], np.array(ruler.ticks.places)[:, None]
            canvas.lines(project(ends), theme.grid_line, em / 22)
    far_edges = [edge for axis in range(3) for edge in _edges(axis) if _near_faces(edge, axis, view) < 2]
    canvas.lines(project(np.array(far_edges)), theme.box_edge, em / 20)
    taken: list[tuple[Array, Array]] = []
    for ruler in rulers:
        _draw_box_ruler(canvas, ruler, space.titles[ruler.axis], taken, em, theme)


def draw_near_edges(canvas: Canvas, space: Space, view: View, em: float, theme: Theme) -> None:
    if not theme.axes:
        return
    edges = [edge for axis in range(3) for edge in _edges(axis) if _near_faces(edge, axis, view) == 2]
    canvas.lines(view.project((np.reshape(edges, (-1, 3)) - 0.5) * space.sides), theme.box_edge, em / 22, opacity=0.45)


class _BoxRuler(NamedTuple):
    axis: int
    start: Array
    along: Array
    outward: Array
    ticks: Ticks


def _edges(axis: int) -> list[Array]:
    return [np.roll([(0, *others), (1, *others)], axis, axis=1) for others in product((0, 1), repeat=2)]


def _near_faces(edge: Array, axis: int, view: View) -> int:
    """How many of the two faces at an edge are turned to the eye. It is on the outline if just one is."""
    return sum(bool((edge[0, other] - 0.5) * view.directions[2, other] > 1e-9) for other in {0, 1, 2} - {axis})


def _box_ruler(space: Space, view: View, axis: int, em: float) -> _BoxRuler | None:
    outline = [view.project((edge - 0.5) * space.sides) for edge in _edges(axis) if _near_faces(edge, axis, view) == 1]
    if not outline or (length := float(np.linalg.norm(along := outline[0][1] - outline[0][0]))) < em / 2:
        return None
    outward = np.array([-along[1], along[0]]) / length
    upright = abs(outward[1]) < 0.2
    outward *= np.sign(-outward[0] if upright else outward[1])
    start = max((ends[0] for ends in outline), key=partial(np.dot, outward))

    def pitch(label: str) -> float:
        return 1.3 + float(np.abs(outward) @ (BOX_LABEL_SIZE, text_width(label, BOX_LABEL_SIZE)))

    low, high = space.ends[axis]
    return _BoxRuler(axis, start, along, outward, fitting_ticks(low, high, length / em, pitch))


def _draw_box_ruler(
    canvas: Canvas, ruler: _BoxRuler, title: str, taken: list[tuple[Array, Array]], em: float, theme: Theme
) -> None:
    """A label that would touch one in `taken`, as happens at a corner, is left out."""
    _, start, along, outward, ticks = ruler
    feet = start + np.outer(ticks.places, along)
    marks = [(start, start + along), *((foot, foot + TICK_LENGTH * em * outward) for foot in feet)]
    canvas.lines(np.array(marks), theme.frame, em / 20)
    reach = 0.0
    for foot, label in zip(feet, ticks.labels, strict=True):
        half = np.array([text_width(label, BOX_LABEL_SIZE), CAP_HEIGHT * BOX_LABEL_SIZE]) * em / 2
        middle = foot + LABEL_GAP * em * outward + half * np.clip(1.6 * outward, -1, 1)
        reach = max(reach, (middle - foot) @ outward + half @ np.abs(outward))
        if not any((np.abs(middle - other) < half + extent + 0.15 * em).all() for other, extent in taken):
            taken.append((middle, half))
            canvas.text(label, middle[0], middle[1], BOX_LABEL_SIZE * em, theme.frame)
    title = ticks.titled(title)
    x, y = start + along / 2 + (reach + 0.9 * em) * outward
    angle = 90 - (90 + np.degrees(np.arctan2(along[1], along[0])) + 1e-6) % 180 if len(title) > 1 else 0
    canvas.fitted_text(title, x, y, em, theme.text, max(float(np.linalg.norm(along)), 12 * em), angle)

"""The box of axes around a 3D pane. matplotlib's own 3D axes can't follow our cameras, and are too slow for a drag."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Bbox, IdentityTransform

from topopilot.data.colors import Color
from topopilot.kernels.arrays import Array
from topopilot.render.plot.marks import polyline
from topopilot.render.plot.plot import Margins
from topopilot.render.plot.style import HAIRLINE, SMALL
from topopilot.render.plot.text import Wording, write
from topopilot.render.plot.ticks import label_length, number_labels, round_ticks
from topopilot.render.space import Space, View
from topopilot.render.theme import Theme

# In ems.
TICK_LENGTH, LABEL_GAP = 0.33, 0.6


def box_margins(space: Space) -> Margins:
    """Room for the rulers, from whichever side the box is seen."""
    longest = max(_longest_label(low, high) for low, high in space.ends.tolist())
    return Margins(longest + 2.3, 2.9 + 0.3 * longest, longest + 1.6, 0.7)


@lru_cache(maxsize=64)
def _longest_label(low: float, high: float) -> float:
    return max(map(label_length, number_labels(round_ticks(low, high, 6).tolist())), default=0)


class _Ruler(NamedTuple):
    axis: int
    start: Array
    along: Array
    outward: Array
    shares: Array
    labels: list[str]


class BoxAxes(Artist):
    """The far walls with their grid lines, and a ruler on the outline for each axis that isn't seen end on.

    `seen` gives the view in display pixels, and the room to keep within. A `draft` leaves out the numbers.
    """

    def __init__(
        self,
        ax: Axes,
        space: Space,
        seen: Callable[[], tuple[View, Bbox]],
        titles: Sequence[Wording],
        theme: Theme,
        em: float,
        draft: bool,
    ) -> None:
        super().__init__()
        self._space, self._seen, self._titles, self._theme, self._em, self._draft = (
            space,
            seen,
            titles,
            theme,
            em,
            draft,
        )
        self._text = Text(color=theme.text, ha="center", va="center", transform=IdentityTransform(), figure=ax.figure)
        self.set(zorder=-1, in_layout=False)
        ax.add_artist(self)

    def draw(self, renderer: Any) -> None:
        (view, room), theme, em = self._seen(), self._theme, renderer.points_to_pixels(self._em)

        def project(shares: Array) -> Array:
            return view.project((shares - 0.5) * self._space.sides)

        def paint(path: Path, color: Color, width: float) -> None:
            pen = renderer.new_gc()
            pen.set_clip_rectangle(room)
            pen.set_foreground(color)
            pen.set_linewidth(width * self._em)
            pen.set_capstyle("round")
            renderer.draw_path(pen, path, IdentityTransform(), None if width else color)
            pen.restore()

        rulers = [ruler for axis in range(3) if (ruler := self._ruler(view, axis, em))]
        far_ends = (view.directions[2] < 0).astype(int)
        for axis in range(3):
            corners = np.roll([(far_ends[axis], *corner) for corner in ((0, 0), (1, 0), (1, 1), (0, 1))], axis, axis=1)
            paint(Path(project(corners)), theme.wall, 0)
        for ruler in rulers:
            for wall in {0, 1, 2} - {ruler.axis}:
                ends = np.zeros((len(ruler.shares), 2, 3))
                ends[:, 1] = 1
                ends[..., wall], ends[..., ruler.axis] = far_ends[wall], ruler.shares[:, None]
                paint(polyline(project(ends)), theme.grid_line, 0.045)
        far_edges = [edge for axis in range(3) for edge in _edges(axis) if _near_faces(edge, axis, view) < 2]
        paint(polyline(project(np.array(far_edges))), theme.box_edge, 0.05)
        taken: list[tuple[Array, Array]] = []
        for ruler in rulers:
            feet = ruler.start + np.outer(ruler.shares, ruler.along)
            ticks = np.stack([feet, feet + TICK_LENGTH * em * ruler.outward], axis=1)
            paint(polyline(np.vstack([[(ruler.start, ruler.start + ruler.along)], ticks])), theme.frame, HAIRLINE)
            for text in self._texts(ruler, feet, taken, em):
                if room.padded(em / 2).count_contains(text.get_window_extent(renderer).get_points()) == 2:
                    text.draw(renderer)

    def _ruler(self, view: View, axis: int, em: float) -> _Ruler | None:
        edges = (edge for edge in _edges(axis) if _near_faces(edge, axis, view) == 1)
        outline = [view.project((edge - 0.5) * self._space.sides) for edge in edges]
        if not outline or (length := float(np.linalg.norm(along := outline[0][1] - outline[0][0]))) < em / 2:
            return None
        outward = np.array([-along[1], along[0]]) / length
        outward *= -np.sign(outward[0] if abs(outward[1]) < 0.2 else outward[1])
        start = max((ends[0] for ends in outline), key=partial(np.dot, outward))
        low, high = self._space.ends[axis]
        longest = _longest_label(low, high)
        ticks = round_ticks(low, high, length / em / (1.3 + np.abs(outward) @ (SMALL, longest)))
        shares = (ticks - low) / (high - low) if high != low else np.array([0.5])
        return _Ruler(axis, start, along, outward, shares, number_labels(ticks.tolist()))

    def _texts(self, ruler: _Ruler, feet: Array, taken: list[tuple[Array, Array]], em: float) -> Iterator[Text]:
        """The numbers and then the title. A number that would touch one in `taken`, as at a corner, is left out."""
        text, outward, reach = self._text, ruler.outward, 0.0
        for foot, label in zip(feet, ruler.labels, strict=True):
            half = np.array([label_length(label), 0.72 * SMALL]) * em / 2
            middle = foot + LABEL_GAP * em * outward + half * np.clip(1.6 * outward, -1, 1)
            reach = max(reach, (middle - foot) @ outward + half @ np.abs(outward))
            is_free = not any((np.abs(middle - other) < half + extent + 0.15 * em).all() for other, extent in taken)
            if is_free and not self._draft:
                taken.append((middle, half))
                text.set(text=label, position=tuple(middle - (0, 0.08 * em)), size=SMALL * self._em, rotation=0)
                yield text
        title = self._titles[ruler.axis]
        angle = 90 - (90 - np.degrees(np.arctan2(ruler.along[1], ruler.along[0])) + 1e-6) % 180
        middle = ruler.start + ruler.along / 2 + (reach + 0.85 * em) * outward
        text.set(position=tuple(middle), size=self._em, rotation=angle if len(title.text) > 1 else 0)
        yield write(text, title, max(float(np.linalg.norm(ruler.along)) / em, 14) * self._em, most_lines=1)


def _edges(axis: int) -> list[Array]:
    return [np.roll([(0, *others), (1, *others)], axis, axis=1) for others in product((0, 1), repeat=2)]


def _near_faces(edge: Array, axis: int, view: View) -> int:
    """How many of the two faces at an edge are turned to the eye. It is on the outline if just one is."""
    return sum(bool((edge[0, other] - 0.5) * view.directions[2, other] > 1e-9) for other in {0, 1, 2} - {axis})

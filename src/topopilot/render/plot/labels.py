"""Texts that stand at points of a pane, of which as many are drawn as find room."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patheffects import Stroke
from matplotlib.text import Text
from matplotlib.transforms import Bbox, IdentityTransform

from topopilot.data.colors import Color
from topopilot.kernels.arrays import Array
from topopilot.render.plot.text import Wording, text_width, write

MOST_LABELS, MOST_TRIED = 300, 3000
AROUND = np.array([(0.8, 0.6), (-0.8, 0.6), (0.8, -0.6), (-0.8, -0.6), (0, 1), (0, -1)])
ON_THE_SPOT = np.zeros((1, 2))

_LINE_HEIGHT = 0.95
_EMS_BETWEEN_LEVELS = 24


class Label(NamedTuple):
    """A text at a point of the axes. It stands `gap` points off, in the first of `sides` that is free."""

    text: str
    point: Array
    gap: float = 0
    sides: Array = ON_THE_SPOT
    angle: float = 0


class LabelLayer(Artist):
    """Labels, most important first. One that would cover an earlier one, or leave the `room`, is left out."""

    def __init__(
        self, ax: Axes, labels: Iterable[Label], size: float, color: Color, halo: Color | None, room: Callable[[], Bbox]
    ) -> None:
        super().__init__()
        self._labels, self._size, self._halo, self._room, self._ax = list(labels), size, halo, room, ax
        self._text = Text(size=size, color=color, ha="center", va="center_baseline", rotation_mode="anchor")
        self._text.set(transform=IdentityTransform(), figure=ax.figure, rotation_mode="default", va="center")
        self.set(zorder=6, clip_on=False, in_layout=False)
        ax.add_artist(self)

    def draw(self, renderer: Any) -> None:
        for label, middle in self._placed(renderer.points_to_pixels(1)):
            write(self._text, Wording(label.text)).set(position=tuple(middle), rotation=label.angle)
            # A text with a path effect is drawn as outlines, so the halo is a second one under the real text.
            if self._halo:
                self._text.set_path_effects([Stroke(linewidth=0.28 * self._size, foreground=self._halo)])
                self._text.draw(renderer)
                self._text.set_path_effects([])
            self._text.draw(renderer)

    def _placed(self, scale: float) -> Iterator[tuple[Label, Array]]:
        taken, count, (low, high) = np.empty((MOST_LABELS, 2, 2)), 0, self._room().get_points()
        for label in self._labels[:MOST_TRIED]:
            cosine, sine = np.abs([np.cos(np.radians(label.angle)), np.sin(np.radians(label.angle))])
            half = np.array([[cosine, sine], [sine, cosine]]) @ (text_width(label.text) + 0.2, _LINE_HEIGHT)
            half, point = half * self._size * scale / 2, self._ax.transData.transform(label.point)
            for side in label.sides:
                middle = point + side * label.gap * scale + half * np.clip(1.5 * side, -1, 1)
                is_free = not (np.abs(middle - taken[:count, 0]) < half + taken[:count, 1]).all(axis=1).any()
                if is_free and (middle - half >= low).all() and (middle + half <= high).all():
                    taken[count], count = (middle, half), count + 1
                    yield label, middle
                    break
            if count == MOST_LABELS:
                return


def level_labels(ax: Axes, ends: Array, levels: Array, size: float) -> list[Label]:
    """Labels along contours, given as the ends of their segments in order. Each line's straightest stretch is first."""
    pixels = ax.transData.transform(ends.reshape(-1, 2)).reshape(-1, 2, 2)
    inside = np.flatnonzero(((pixels >= ax.bbox.min) & (pixels <= ax.bbox.max)).all(axis=(1, 2)))
    pixels, levels, em = pixels[inside], levels[inside], size * ax.figure.dpi / 72
    breaks = np.flatnonzero(np.abs(pixels[1:, 0] - pixels[:-1, 1]).max(axis=1, initial=0) > 0.01) + 1
    travelled = np.concatenate([[0], np.linalg.norm(pixels[:, 1] - pixels[:, 0], axis=1).cumsum()])
    starts, stops = np.append(0, breaks), np.append(breaks, len(pixels))
    lengths, found = travelled[stops] - travelled[starts], []
    for line in np.argsort(-lengths)[: min(MOST_LABELS, np.count_nonzero(lengths > 7 * em))]:
        start, stop, text = starts[line], stops[line], f"{levels[starts[line]]:.6g}".replace("-", "−")
        points, along = np.vstack([pixels[start:stop, 0], pixels[stop - 1, 1]]) @ (1, 1j), travelled[start : stop + 1]
        reach = (text_width(text) + 1) * em / 2
        count = max(1, round(lengths[line] / (_EMS_BETWEEN_LEVELS * em)))
        for rank, shares in enumerate((np.arange(count)[:, None] + np.linspace(0.25, 0.75, 15)) / count):
            middles = along[0] + shares * lengths[line]
            before, middle, after = (np.interp(middles + offset, along, points) for offset in (-reach, 0, reach))
            best = np.argmax(np.abs(after - before) * (1 + 0.03 * np.abs(np.cos(np.angle(after - before)))))
            angle = (np.angle(after[best] - before[best], deg=True) + 90) % 180 - 90
            point = ax.transData.inverted().transform((middle[best].real, middle[best].imag))
            found.append((rank, Label(text, point, angle=float(angle))))
    return [label for _, label in sorted(found, key=lambda ranked: ranked[0])]

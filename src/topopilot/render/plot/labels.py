"""Texts that stand at points of a pane, of which as many are drawn as find room."""

from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patheffects import Stroke
from matplotlib.text import Text
from matplotlib.transforms import Bbox, IdentityTransform

from topopilot.data.colors import Color
from topopilot.kernels.arrays import Array
from topopilot.render.picking import Targets
from topopilot.render.plot.text import Wording, text_width, write

MOST_LABELS, MOST_TRIED = 300, 3000
AROUND = np.array([(0.8, 0.6), (-0.8, 0.6), (0.8, -0.6), (-0.8, -0.6), (1, 0), (-1, 0), (0, 1), (0, -1)])
ON_THE_SPOT = np.zeros((1, 2))

_LINE_HEIGHT = 0.95
_EMS_BETWEEN_LEVELS, _MOST_LINES = 34, 100
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SHARES_TRIED = (0.5, 0.32, 0.68, 0.15, 0.85)


class Label(NamedTuple):
    """A text at a point of the axes. It stands `gap` points off, in the first of `sides` that is free."""

    text: str
    point: Array
    gap: float = 0
    sides: Array = ON_THE_SPOT
    angle: float = 0
    group: object = None
    """Of the labels that share one, only the first that finds room is drawn."""


class LabelLayer(Artist):
    """Labels, most important first. One that would cover an earlier one, or leave the `room`, is left out.

    So is one that would cover one of the `markers`, unless those are a crowd.
    """

    def __init__(
        self,
        ax: Axes,
        labels: Iterable[Label],
        size: float,
        color: Color,
        halo: Color | None,
        room: Callable[[], Bbox],
        markers: Callable[[], Iterable[Targets]] = tuple,
    ) -> None:
        super().__init__()
        self._labels, self._size, self._halo, self._room, self._ax = list(labels), size, halo, room, ax
        self._markers = markers
        self._text = Text(
            size=size, color=color, ha="center", va="center", transform=IdentityTransform(), figure=ax.figure
        )
        self.set(zorder=6, clip_on=False, in_layout=False)
        ax.add_artist(self)

    def draw(self, renderer: Any) -> None:
        for label, middle in self._placed(renderer.points_to_pixels(1)) if self._labels else ():
            write(self._text, Wording(label.text)).set(position=tuple(middle), rotation=label.angle)
            # A text with a path effect is drawn as outlines, so the halo is a second one under the real text.
            if self._halo:
                self._text.set_path_effects([Stroke(linewidth=0.28 * self._size, foreground=self._halo)])
                self._text.draw(renderer)
                self._text.set_path_effects([])
            self._text.draw(renderer)

    def _placed(self, scale: float) -> Iterator[tuple[Label, Array]]:
        """Each with the pixel of its middle."""
        markers = [(own.pixels, np.broadcast_to(own.radii, len(own.pixels))) for own in self._markers()]
        boxes = [np.stack([pixels, np.outer(0.55 * radii, (1, 1))], axis=1) for pixels, radii in markers]
        taken = np.concatenate([*(own for own in boxes if len(own) <= MOST_LABELS), np.empty((MOST_LABELS, 2, 2))])
        count, (low, high) = len(taken) - MOST_LABELS, self._room().get_points()
        first = count
        done: set[object] = set()
        for label in (label for label in self._labels[:MOST_TRIED] if label.group is None or label.group not in done):
            cosine, sine = np.abs([np.cos(np.radians(label.angle)), np.sin(np.radians(label.angle))])
            half = np.array([[cosine, sine], [sine, cosine]]) @ (text_width(label.text) + 0.2, _LINE_HEIGHT)
            half, point = half * self._size * scale / 2, self._ax.transData.transform(label.point)
            others = taken[:count]
            if label.group is None:  # It belongs to the markers that its point lies in.
                is_own = (np.abs(point - others[:, 0]) <= others[:, 1]).all(axis=1) & (np.arange(count) < first)
                others = others[~is_own]
            for side in label.sides:
                middle = point + side * label.gap * scale + half * np.clip(1.5 * side, -1, 1)
                is_free = not (np.abs(middle - others[:, 0]) < half + others[:, 1]).all(axis=1).any()
                if is_free and (middle - half >= low).all() and (middle + half <= high).all():
                    taken[count], count = (middle, half), count + 1
                    done.add(label.group)
                    yield label, middle
                    break
            if count == len(taken):
                return


def level_labels(ax: Axes, ends: Array, levels: Array, size: float) -> list[Label]:
    """Labels along contours, which are given as the ends of their segments in order, and the level of each."""
    texts, pixels = _level_texts(np.unique(levels)), ax.transData.transform(ends.reshape(-1, 2)).reshape(-1, 2, 2)
    inside = np.flatnonzero(((pixels >= ax.bbox.min) & (pixels <= ax.bbox.max)).all(axis=(1, 2)))
    pixels, levels, em = pixels[inside] @ (1, 1j), levels[inside], size * ax.figure.dpi / 72
    breaks = np.flatnonzero(np.abs(pixels[1:, 0] - pixels[:-1, 1]) > 0.01) + 1
    travelled = np.append(0, np.abs(pixels[:, 1] - pixels[:, 0]).cumsum())
    starts, stops = np.append(0, breaks), np.append(breaks, len(pixels))
    lengths, found = travelled[stops] - travelled[starts], []
    for line in np.argsort(-lengths)[: min(_MOST_LINES, np.count_nonzero(lengths > 10 * em))]:
        start, stop, text = starts[line], stops[line], texts[levels[starts[line]]]
        points, along = np.append(pixels[start:stop, 0], pixels[stop - 1, 1]), travelled[start : stop + 1]
        reach, count = (text_width(text) + 1) * em / 2, max(1, round(lengths[line] / (_EMS_BETWEEN_LEVELS * em)))
        for part, (choice, share) in product(range(count), enumerate(_SHARES_TRIED)):
            middles = along[0] + (part + share + np.linspace(-0.08, 0.08, 7)) / count * lengths[line]
            before, middle, after = (np.interp(middles + offset, along, points) for offset in (-reach, 0, reach))
            straightest = np.abs(after - before).argmax()
            angle = float(np.angle(after - before, deg=True)[straightest] + 90) % 180 - 90
            point = ax.transData.inverted().transform((middle[straightest].real, middle[straightest].imag))
            found.append(((part, choice), Label(text, point, angle=angle, group=(id(ends), line, part))))
    return [label for _, label in sorted(found, key=lambda ranked: ranked[0])]


def _level_texts(levels: Array) -> dict[float, str]:
    """Round levels are written in full, and others to three digits or as many more as tell them well apart."""
    gap = np.diff(levels).min(initial=np.abs(levels).max())
    digits = 3 if not gap else max(3, 2 + int(np.log10(np.abs(levels).max() / gap)))
    is_round = all(np.isclose(float(f"{level:.5g}"), level, rtol=1e-6, atol=0) for level in levels)
    rounded = (0.0 if abs(level) < 1e-9 * gap else float(f"{level:.{5 if is_round else digits}g}") for level in levels)
    return dict(zip(levels, map(_written, rounded), strict=True))


def _written(value: float) -> str:
    digits, _, power = f"{value:.9g}".partition("e")
    return digits.replace("-", "−") + (power and f"×10{str(int(power)).translate(_SUPERSCRIPTS)}")

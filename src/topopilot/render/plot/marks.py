"""Markers, lines and arrows on a pair of axes. Positions are in the axes' coordinates, and sizes in points."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection, PathCollection
from matplotlib.path import Path
from matplotlib.quiver import Quiver, QuiverKey
from matplotlib.transforms import IdentityTransform

from topopilot.data.colors import Color, lightness
from topopilot.kernels.arrays import Array
from topopilot.render.plot.style import SMALL
from topopilot.render.plot.text import Wording, write
from topopilot.render.theme import WHITE, Theme

CIRCLE = Path.unit_circle()
SQUARE = Path(0.85 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]), closed=True)
# With more than so many markers or segments, a PDF or an SVG holds them as a raster. No viewer could page through it.
MOST_MARKERS, MOST_SEGMENTS = 20_000, 400_000
_HEAD = np.array([(0.6, 0), (-0.6, 0.42), (-0.35, 0), (-0.6, -0.42), (0.6, 0)]) @ (1, 1j)
_FEW_COLORS, _CROWD = 16, 2000


def _added(ax: Axes, collection: Collection) -> Artist:
    collection.set_in_layout(False)
    return ax.add_collection(collection, autolim=False)


def symbols(ax: Axes, paths: list[Path], points: Array, radii: Array | float, **look: object) -> Artist:
    """Paths whose unit of length is a radius, at points."""
    # For a single path matplotlib takes a short cut that is many times faster, but that moves it onto a whole pixel.
    paths = paths * 2 if len(paths) == 1 and len(points) < _CROWD else paths
    sizes = np.square(np.atleast_1d(radii))
    collection = PathCollection(paths, sizes, offsets=points, offset_transform=ax.transData, snap=False)
    collection.set(transform=IdentityTransform(), rasterized=len(points) > MOST_MARKERS, **look)
    return _added(ax, collection)


def markers(
    ax: Axes, shape: Path, points: Array, radii: Array, colors: Array, opacity: float, theme: Theme, em: float
) -> list[Artist]:
    """A white ring inside a dark rim sets a marker of any colour off from any ground."""
    if not len(points):
        return []
    radii = radii[:1] if np.ptp(radii) == 0 else radii
    ring, rim = np.minimum(0.16 * radii, 0.07 * em), np.minimum(0.16 * radii, max(0.06 * em, 72 / ax.figure.dpi))
    drawn = [symbols(ax, [shape], points, radii - rim / 2, fc="none", ec=theme.outline, lw=rim, alpha=opacity)]
    palette, rows = np.unique(colors, axis=0, return_inverse=True)
    if len(points) >= _CROWD and len(palette) <= _FEW_COLORS and len(radii) == 1:
        groups = [(points[rows == row], color) for row, color in enumerate(palette)]
    else:
        groups = [(points, colors)]
    for group, color in groups:
        drawn.append(symbols(ax, [shape], group, radii - rim - ring / 2, fc=color, ec=WHITE, lw=ring, alpha=opacity))
    return drawn


def polyline(ends: Array) -> Path:
    """One path for (n, 2, 2) ends of segments, which runs on wherever one starts at the end of the last."""
    starts = np.ones(len(ends), bool)
    starts[1:] = (ends[1:, 0] != ends[:-1, 1]).any(axis=1)
    kept = np.column_stack([starts, np.ones(len(ends), bool)])
    return Path(ends[kept], np.tile(np.array([Path.MOVETO, Path.LINETO]), (len(ends), 1))[kept])


def strokes(
    ax: Axes, ends: Array, colors: Array | Color, widths: Array | float, opacity: float = 1, zorder: float = 2
) -> list[Artist]:
    """Segments, with a colour and a width for each or for all. Those that look alike become one path."""
    if not len(ends):
        return []
    looks = np.column_stack([np.broadcast_to(colors, (len(ends), 3)), np.broadcast_to(widths, len(ends))])
    keys = np.rint(looks * (255, 255, 255, 20)) @ (1, 2**8, 2**16, 2**24)
    order = np.argsort(keys, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
    looks = looks[[group[0] for group in groups]]
    collection = PathCollection([polyline(ends[group]) for group in groups], capstyle="round", joinstyle="round")
    collection.set(fc="none", ec=looks[:, :3], lw=looks[:, 3], alpha=opacity, zorder=zorder, snap=False)
    collection.set_rasterized(len(ends) > MOST_SEGMENTS)
    return [_added(ax, collection)]


def casing_color(colors: Array, theme: Theme) -> Color:
    """The edge that sets lines of these colours off from a field: white for dark ones, and otherwise dark."""
    return WHITE if lightness(colors).max(initial=0) < 0.35 else theme.outline


def arrowheads(ax: Axes, ends: Array, colors: Array, length: float, edge: Color | None, opacity: float) -> list[Artist]:
    """A head in the middle of each segment, which points to its second end."""
    if not len(ends):
        return []
    ways = (ax.transData.transform(ends[:, 1]) - ax.transData.transform(ends[:, 0])) @ (1, 1j)
    corners = np.outer(np.exp(1j * np.angle(ways)), _HEAD)
    paths = [Path(np.column_stack([own.real, own.imag]), closed=True) for own in corners]
    look = {"fc": colors, "ec": edge or "none", "lw": length / 16, "alpha": opacity, "zorder": 2}
    return [symbols(ax, paths, ends.mean(axis=1), length, **look)]


def arrows(
    ax: Axes, tails: Array, vectors: Array, colors: Array, edge: Color | None, opacity: float, em: float
) -> Quiver:
    """Arrows whose shafts are as thick as suits the longer ones."""
    lengths = np.linalg.norm(ax.transData.transform(tails + vectors) - ax.transData.transform(tails), axis=1)
    width = np.clip(np.quantile(lengths, 0.9) / ax.figure.dpi / 11, 0.06 * em / 72, 0.2 * em / 72)
    shape: dict[str, Any] = {
        "units": "inches",
        "width": width,
        "headwidth": 4,
        "headlength": 4.5,
        "headaxislength": 4,
        "minshaft": 1.5,
        "angles": "xy",
        "scale_units": "xy",
        "scale": 1,
        "color": colors,
    }
    quiver: Quiver = Quiver(
        ax,
        *tails[:, :2].T,
        *vectors[:, :2].T,
        **shape,
    )
    quiver.set(ec=edge or "none", lw=0.03 * em, alpha=opacity, zorder=2)
    _added(ax, quiver)
    ax.update_datalim(tails)  # The key needs them.
    return quiver


def arrow_key(quiver: Quiver, length: float, text: str, theme: Theme, em: float) -> Artist:
    """A reference arrow of this length along x, with its text, above the right end of the axes."""
    ax = quiver.axes
    assert isinstance(ax, Axes)
    left, top = 1 - length / np.ptp(ax.get_xlim()), 1 + 0.75 * em * ax.figure.dpi / 72 / ax.bbox.height
    look: dict[str, Any] = {"labelsep": 0.4 * em / 72, "color": theme.text, "fontproperties": {"size": SMALL * em}}
    key = QuiverKey(quiver, left, top, length, "", labelpos="W", **look)
    write(key.text, Wording(text))
    key.set(in_layout=False, clip_on=False)
    return ax.add_artist(key)

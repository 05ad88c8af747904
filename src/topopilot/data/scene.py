"""The primitives that embeddings return and the renderer draws."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from topopilot.data.base import Data, Table
from topopilot.data.color_scale import ColorScale
from topopilot.data.colors import Color
from topopilot.data.mesh import Domain
from topopilot.kernels.arrays import Array

Vector = tuple[float, float, float]
LegendSymbol = Literal["ball", "cube", "line", "patch"]


@dataclass(frozen=True)
class LegendEntry:
    """A line of the legend. With a `radius`, its symbol is as large as a ball or a tube of that radius in the pane."""

    label: str
    color: Color
    symbol: LegendSymbol = "ball"
    radius: float | None = None
    keeps_size: bool = False


@dataclass(frozen=True, eq=False)
class Heatmap:
    """Values on a 2D domain, NaN where missing.

    `texture` shades the colours. It runs from 0 to 1, is indexed [second axis, first axis], and covers the
    grid evenly from its first sample to its last, at any resolution. On a mesh or a curvilinear grid it covers the
    box around the points, in their `frame`.
    """

    grid: Domain
    values: Array
    scale: ColorScale
    texture: Array | None = None
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Volume:
    """Values on a 3D grid, NaN where missing. `opacity` holds (value, opacity) pairs, whose ends hold beyond them.

    With a `sample` of the values of all steps, the pairs are automatic, and it shares them with other volumes of its
    quantity. They are multiplied by `opacity_factor`.
    """

    grid: Domain
    values: Array
    scale: ColorScale
    opacity: tuple[tuple[float, float], ...]
    sample: Array | None = None
    opacity_factor: float = 1.0


@dataclass(frozen=True, eq=False)
class Regions:
    """A label for each point of a 2D or 3D grid, -1 for none. `colors` has an RGB row for each label.

    If the colours stand for `values`, `scale` is their colour bar. With no `opacity`, the regions are opaque unless
    they lie over a field.
    """

    grid: Domain
    labels: Array
    colors: Array
    opacity: float | None = None
    values: Array | None = None
    scale: ColorScale | None = None


@dataclass(frozen=True, eq=False)
class Balls:
    """Spheres, with cubes in place of those that are `marked`. `facts` has a row for each, shown on a click.

    If the colours stand for `values`, `scale` is their colour bar.
    """

    positions: Array
    radius: float
    colors: Array
    marked: Array | None = None
    facts: Table = field(default_factory=dict)
    glassy: bool = False
    """What is inside them shows through."""
    sizes: Array | None = None
    """For each, a multiple of the radius."""
    keeps_size: bool = False
    """At any zoom they have the size on screen that the radius gives them when the whole domain is in view."""
    opacity: float = 1.0
    values: Array | None = None
    scale: ColorScale | None = None

    @property
    def radii(self) -> Array:
        """The radius of each."""
        return self.radius * (np.ones(len(self.positions)) if self.sizes is None else self.sizes)


@dataclass(frozen=True, eq=False)
class Lines:
    """Tubes, or thin lines if there is no radius. `colors`, `sizes` and `values` have a row for each segment.

    The fields that `Balls` has too mean the same here.
    """

    points: Array
    segments: Array
    colors: Array
    radius: float | None = None
    arrowheads: Array | None = None
    """The segments, by their rows, that carry an arrowhead, which points from their first end to their second."""
    sizes: Array | None = None
    keeps_size: bool = False
    opacity: float = 1.0
    values: Array | None = None
    scale: ColorScale | None = None
    colors_are_automatic: bool = False
    """Nobody chose what its colours stand for, so the pane may replace them: by black or white over a heatmap."""


class _OneColorOrScale:
    values: Array
    scale: ColorScale | None
    color: Color

    @property
    def colors(self) -> Array:
        """An RGB row for each value."""
        return self.scale.colors(self.values) if self.scale else np.tile(self.color, (len(self.values), 1))


@dataclass(frozen=True, eq=False)
class LevelSets(_OneColorOrScale):
    """Segments (2D) or triangles (3D), with the level of each point. With no scale, they have one `color`.

    With no `opacity`, lines are opaque, and surfaces let those inside them show through.
    """

    points: Array
    cells: Array
    values: Array
    scale: ColorScale | None
    color: Color = (0.0, 0.0, 0.0)
    opacity: float | None = None
    labeled: bool = False
    """Each line has its level written on it."""
    colors_are_automatic: bool = False
    """As for `Lines`."""


@dataclass(frozen=True, eq=False)
class Arrows(_OneColorOrScale):
    """Arrows from `positions` along `vectors`, both in world units. With no scale, they have one `color`."""

    positions: Array
    vectors: Array
    values: Array
    scale: ColorScale | None
    color: Color = (0.0, 0.0, 0.0)
    opacity: float = 1.0
    colors_are_automatic: bool = False
    """As for `Lines`."""
    key: tuple[float, str] | None = None
    """The length of a reference arrow, in the unit of the first axis, and the text of the value that it stands for."""


@dataclass(frozen=True, eq=False)
class Labels:
    """A text for each position, most important first. It stands clear of a marker of its radius, or is centred on the
    position if that is 0. `keeps_size` is that of the markers.
    """

    positions: Array
    texts: tuple[str, ...]
    radii: Array
    keeps_size: bool = False


@dataclass(frozen=True, eq=False)
class Dots:
    """One series of a chart. `facts` has a row for each dot."""

    x: Array
    y: Array
    color: Color
    label: str
    facts: Table = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class DiagonalChart:
    """Dots over the diagonal x = y, each with a stem down to it. Radii are in the axes' units."""

    series: tuple[Dots, ...]
    x_title: str
    y_title: str
    low: float
    high: float
    ball_radius: float | None = None
    tube_radius: float | None = None


@dataclass(frozen=True, eq=False)
class TreeChart:
    """Dots in columns that count from 0, at heights from `low` to `high`. `strokes` is (n, 2, 2): the lines between."""

    series: tuple[Dots, ...]
    strokes: Array
    y_title: str
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class BarChart:
    """Bars that touch. Bar n stands between edges n and n + 1. `top` is the height that the axis must reach."""

    edges: Array
    heights: Array
    color: Color
    x_title: str
    y_title: str
    top: float
    logarithmic: bool = False
    """Whether the axis of the heights is."""


@dataclass(frozen=True, eq=False)
class XYChart:
    """Series on two axes, as dots, as lines, or as steps that keep each height up to the next x.

    `labels` stand at places (x, y, 0). With `is_map`, both axes have one scale, so that distances can be read off.
    """

    series: tuple[Dots, ...]
    x_title: str
    y_title: str
    style: Literal["dots", "lines", "steps"] = "lines"
    logarithmic: tuple[bool, bool] = (False, False)
    labels: Labels | None = None
    is_map: bool = False


@dataclass(frozen=True, eq=False)
class GraphChart(XYChart):
    """Dots over the `edges` of a graph, whose y only counts lanes from 0. An edge's size is a share of the widest."""

    edges: Lines = field(kw_only=True)


@dataclass(frozen=True, eq=False)
class MatrixChart:
    """An (r, c) table of values as coloured cells, with its first row on top.

    Each row and column has a label, unless the cells evenly cover an `extent` (left, right, bottom, top) of the axes.
    """

    values: Array
    scale: ColorScale
    x_title: str
    y_title: str
    x_labels: tuple[str, ...] = ()
    y_labels: tuple[str, ...] = ()
    extent: tuple[float, float, float, float] | None = None


Chart = DiagonalChart | TreeChart | BarChart | XYChart | MatrixChart
Filling = Heatmap | Volume | Regions
Colored = Filling | Balls | Lines | LevelSets | Arrows
Primitive = Colored | Labels | Chart


@dataclass(frozen=True, eq=False)
class Layer(Data):
    """One embedding's share of a pane. The grid gives the pane its extent and axes, and a chart has none."""

    noun = "picture layer"

    grid: Domain | None
    primitives: tuple[Primitive, ...]
    legend: tuple[LegendEntry, ...] = ()
    automatic: dict[str, float] = field(default_factory=dict)
    """What the embedding's null parameters came to, which "bigger" starts from."""
    backdrop: "Layer | None" = None
    """What to draw behind it, in a pane that nothing else fills."""

    @property
    def scales(self) -> tuple[ColorScale, ...]:
        """The colour scales of its primitives, each of which needs a colour bar."""
        return tuple(
            dict.fromkeys(p.scale for p in self.primitives if isinstance(p, Colored | MatrixChart) and p.scale)
        )


@dataclass(frozen=True)
class Camera:
    """`zoom` is half the height of the view at the focal point, in world units.

    `aspect` is the view's width over its height. A 3D pane of another shape shows at least as much.
    """

    position: Vector
    focal_point: Vector
    up: Vector
    zoom: float
    aspect: Annotated[float | None, Field(gt=0, exclude_if=lambda aspect: aspect is None)] = None

"""The primitives that embeddings return and the renderer draws."""

from dataclasses import dataclass, field
from typing import Literal

from topopilot.data.base import Data, Table
from topopilot.data.mesh import Domain
from topopilot.kernels.arrays import Array

Color = tuple[float, float, float]
Vector = tuple[float, float, float]


@dataclass(frozen=True)
class ColorScale:
    """A colormap (by its name in `cmap`) spread over a range. Equal scales in a pane share one colour bar.

    Scales with the same title, which names the quantity and its units, are widened to one range in a picture.
    """

    colormap: str
    low: float
    high: float
    title: str


@dataclass(frozen=True)
class LegendEntry:
    label: str
    color: Color
    symbol: Literal["ball", "cube", "line", "patch"] = "ball"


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


@dataclass(frozen=True, eq=False)
class Volume:
    """Values on a 3D grid, NaN where missing. `opacity` holds (value, opacity) pairs, and is 0 beyond them.

    With a `sample` of the values of all steps, it shares one opacity with other volumes of its quantity.
    """

    grid: Domain
    values: Array
    scale: ColorScale
    opacity: tuple[tuple[float, float], ...]
    sample: Array | None = None


@dataclass(frozen=True, eq=False)
class Regions:
    """A label for each point of a 2D or 3D grid, -1 for none. `colors` has an RGB row for each label."""

    grid: Domain
    labels: Array
    colors: Array


@dataclass(frozen=True, eq=False)
class Balls:
    """Spheres, with cubes in place of those that are `marked`. `facts` has a row for each, shown on a click."""

    positions: Array
    radius: float
    colors: Array
    marked: Array | None = None
    facts: Table = field(default_factory=dict)
    glassy: bool = False
    """What is inside them shows through."""


@dataclass(frozen=True, eq=False)
class Lines:
    """Tubes, or thin lines if there is no radius. `colors` has an RGB row for each segment."""

    points: Array
    segments: Array
    colors: Array
    radius: float | None = None


@dataclass(frozen=True, eq=False)
class LevelSets:
    """Segments (2D) or triangles (3D), coloured by a value for each point. Nested surfaces show through."""

    points: Array
    cells: Array
    values: Array
    scale: ColorScale


@dataclass(frozen=True, eq=False)
class Arrows:
    """Arrows from `positions` along `vectors`, both in world units, coloured by `values`."""

    positions: Array
    vectors: Array
    values: Array
    scale: ColorScale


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


Primitive = Heatmap | Volume | Regions | Balls | Lines | LevelSets | Arrows | DiagonalChart | TreeChart


@dataclass(frozen=True, eq=False)
class Layer(Data):
    """One embedding's share of a pane. The grid gives the pane its extent and axes, and a chart has none."""

    noun = "picture layer"

    grid: Domain | None
    primitives: tuple[Primitive, ...]
    legend: tuple[LegendEntry, ...] = ()
    automatic: dict[str, float] = field(default_factory=dict)
    """What the embedding's null parameters came to, which "bigger" starts from."""


@dataclass(frozen=True)
class Camera:
    """`zoom` is half the height of the view at the focal point, in world units."""

    position: Vector
    focal_point: Vector
    up: Vector
    zoom: float


@dataclass(frozen=True, eq=False)
class Pane:
    layers: tuple[Layer, ...]
    title: str = ""
    camera: Camera | None = None


@dataclass(frozen=True, eq=False)
class Scene:
    """Panes side by side. The caption gives the time step of a series."""

    panes: tuple[Pane, ...]
    caption: str = ""

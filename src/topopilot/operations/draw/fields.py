"""Pictures of whole fields."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field as Described

from topopilot.data.base import Data
from topopilot.data.color_scale import ColorScale
from topopilot.data.drawn_mesh import across_frame, drawn_mesh
from topopilot.data.fields import SLICE_FIRST, Field, ScalarField, TensorField, VectorField
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.data.metric import axis_scales, is_map, stretches
from topopilot.data.proportions import drawn_diagonal, drawn_scales
from topopilot.data.scene import Arrows, Heatmap, Layer, Regions, Volume
from topopilot.kernels.arrays import Array
from topopilot.operations.calculus import require_frame
from topopilot.operations.draw.coloring import ColorScaleParameters, TransferFunction
from topopilot.operations.draw.value_range import ValueRange, spread_of
from topopilot.operations.scalar.simplification import DRAW_UNSIMPLIFIED
from topopilot.topology.tensors import major_directions
from topopilot.workflow.node import Embedding, Node, Operation, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType, Takes

_ARROW_COUNT = 900
_SURFACE_COLOR = (0.88, 0.88, 0.9)
_NARROWEST_PARALLEL = 0.02


class FieldPicture(Embedding):
    class Parameters(ColorScaleParameters):
        pass

    params: Parameters
    occupies = "background"

    def needs(self) -> tuple[Node, ...]:
        return *self.inputs, spread_of(self.inputs[0])

    def magnitude_scale(self, field: Field, spread: ValueRange) -> ColorScale:
        return ColorScale(self.params.colormap, spread.low, spread.high, f"magnitude of {field.title}")


class EmbedScalarField(FieldPicture):
    """Draws a 2D scalar field as a heatmap, and a 3D one as a volume. A volume hides its background, and grows
    more opaque from there to its highest and its lowest values.
    """

    class Parameters(FieldPicture.Parameters):
        opacity: TransferFunction = None  # type: ignore[assignment]

    params: Parameters
    takes = (Takes((ScalarField,), blocks=("read",)),)
    label = "field picture"
    words = phrases("""
        heatmap, heat map, volume, vol, volume rendering, volume render, volren, volume view, dvr, colour plot,
        color plot, pseudocolor, pseudocolour, pseudocolor plot, false colour, false color
    """)
    near_words = phrases("height map, heightmap, volume rendered")
    guardrails = (DRAW_UNSIMPLIFIED,)

    def draw(self, step: int, field: ScalarField, spread: ValueRange) -> Layer:
        scale = ColorScale(self.params.colormap, spread.low, spread.high, field.title)
        if field.grid.dimension == 2:
            return Layer(field.grid, (Heatmap(field.grid, field.values, scale),))
        return Layer(field.grid, (Volume(field.grid, field.values, scale, spread.opacity, spread.sample),))


@dataclass(frozen=True, eq=False)
class Streaks(Data):
    noun = "streak texture"

    image: Array


class TraceStreaks(Operation):
    """Smears noise along a vector field, or along a tensor field's major eigenvectors."""

    takes = (Takes((VectorField, TensorField), dimension=2),)
    gives = Streaks
    label = "streak texture"

    def run(self, field: VectorField | TensorField) -> Streaks:
        from topopilot.numerics.streaks import streak_texture

        oriented = isinstance(field, VectorField)
        domain = field.grid
        if isinstance(field, VectorField):
            grid, directions = _on_plain_grid(domain, _as_drawn(domain, field.in_frame()))
        else:
            # A direction and its negative mean the same, so it is their square that can be interpolated.
            drawn = _as_drawn(domain, major_directions(field.in_plane()))
            grid, squares = _on_plain_grid(domain, drawn[:, :, None] * drawn[:, None])
            directions = drawn if grid is domain else major_directions(squares)
        geometry = replace(grid.geometry, basis=grid.geometry.basis * _frame_scales(grid))
        return Streaks(streak_texture(grid.lattice, geometry, directions, oriented).astype(np.float16))


def _frame_scales(grid: Domain) -> Array:
    return np.asarray(np.linalg.norm(grid.frame * drawn_scales(grid), axis=1))


def _as_drawn(grid: Domain, directions: Array) -> Array:
    """True directions in a flat domain's frame, as they run where the picture stretches parallels or depths."""
    if grid.geographic:
        true = stretches(grid, grid.all_positions()).diagonal(axis1=1, axis2=2)
        directions = directions / true.clip(_NARROWEST_PARALLEL * true.max(axis=0))
    scales = _frame_scales(grid) / np.linalg.norm(grid.frame * axis_scales(grid), axis=1)
    return directions if (scales == 1).all() else directions * scales


def _on_plain_grid(grid: Domain, values: Array) -> tuple[Grid, Array]:
    """A mesh or a curvilinear grid is sampled over the box around it."""
    from topopilot.numerics.raster import raster_triangles
    from topopilot.numerics.streaks import LONGER_SIDE

    if isinstance(grid, Grid) and grid.points is None:
        return grid, values
    shares, sides = across_frame(grid)
    sides = sides * _frame_scales(grid)
    counts = np.maximum(np.rint(sides / (sides.max() or 1) * LONGER_SIDE), 2).astype(int)
    places, columns = np.column_stack([shares * (counts - 1), np.zeros(grid.size)]), values.reshape(grid.size, -1)
    columns = columns / (np.fmax.reduce(np.abs(columns), axis=None) or 1)
    samples = raster_triangles(places, drawn_mesh(grid).cells, columns, tuple(counts[::-1]), labels=False).samples
    return Grid.regular(tuple(counts)), samples.reshape(-1, *values.shape[1:])


class StreakPicture(FieldPicture):
    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        grid = types[0].grid
        if issubclass(types[0].data, TensorField) or (is_map(grid) and grid.points is not None):
            require_frame(grid, "Streaks")

    def needs(self) -> tuple[Node, ...]:
        flat = len(self.type.grid.frame) == 2
        return *super().needs(), *([TraceStreaks(*self.inputs)] if flat else [])

    def streaked(self, field: Field, spread: ValueRange, streaks: Streaks) -> Layer:
        scale = self.magnitude_scale(field, spread)
        return Layer(field.grid, (Heatmap(field.grid, field.magnitudes(), scale, streaks.image.astype(np.float32)),))


class EmbedVectorField(StreakPicture):
    """Draws a 2D vector field as streaks that follow the flow (line integral convolution), and one in 3D or on a
    curved surface as arrows. Colour shows the vectors' length.
    """

    class Parameters(FieldPicture.Parameters):
        arrowheads: Annotated[
            bool,
            Described(description="Whether small arrows on the streaks show which way the flow runs."),
            Meaning("choice", part=phrases("arrowhead, arrow head")),
        ] = True

    params: Parameters
    takes = (Takes((VectorField,)),)
    label = "vector field picture"
    words = ("lic", "line integral convolution", "flow texture", "lic texture", "texture", "streaks")

    def draw(self, step: int, field: VectorField, spread: ValueRange, streaks: Streaks | None = None) -> Layer:
        if streaks:
            return self.streaked(field, spread, streaks)
        grid = field.grid
        vertices, gap = _arrow_places(grid)
        lengths = np.linalg.norm(field.values[vertices].astype(np.float64), axis=1)
        vertices, lengths = vertices[lengths > 0], lengths[lengths > 0]
        # The square root keeps slow flow visible beside fast.
        vectors = field.values[vertices] * (gap * np.sqrt(lengths / spread.high) / lengths)[:, None]
        vectors = vectors / np.abs(drawn_scales(grid))  # Each keeps its true direction in a stretched box.
        tails = grid.positions(vertices) - vectors / 2
        arrows = Arrows(tails, vectors, lengths, self.magnitude_scale(field, spread))
        if grid.dimension == 3:
            return Layer(grid, (arrows,))
        return Layer(grid, (Regions(grid, np.zeros(grid.size, np.int32), np.array([_SURFACE_COLOR])), arrows))


def _arrow_places(grid: Domain) -> tuple[Array, float]:
    """Vertices that are spread evenly, and about how far apart they are drawn."""
    scales = np.abs(drawn_scales(grid))
    if isinstance(grid, Grid) and grid.points is None:
        extents = np.abs([ticks[-1] - ticks[0] for ticks in grid.ticks]) * np.linalg.norm(grid.basis * scales, axis=1)
        gap = float(np.prod(extents / _ARROW_COUNT ** (1 / 3)) ** (1 / 3))
        return _evenly(grid.shape, np.clip(np.round(extents / gap), 1, _ARROW_COUNT // 10)), gap
    offsets, gap = (grid.all_positions() - grid.bounds[0]) * scales, drawn_diagonal(grid) / 45
    while True:
        boxes, within = np.divmod(offsets / gap, 1)
        central_first = np.argsort(np.abs(within - 0.5).sum(axis=1))
        chosen = central_first[np.unique((boxes @ (1, 64, 64**2))[central_first], return_index=True)[1]]
        if len(chosen) <= _ARROW_COUNT:
            return chosen, gap
        gap *= max(1.1, (len(chosen) / _ARROW_COUNT) ** (1 / 3))


def _evenly(shape: Sequence[int], counts: Array) -> Array:
    along = [np.unique(((np.arange(n) + 0.5) * size / n).astype(int)) for size, n in zip(shape, counts, strict=True)]
    return np.asarray(np.ravel_multi_index(np.meshgrid(*along), tuple(shape), order="F")).ravel()


class EmbedTensorField(StreakPicture):
    """Draws a tensor field as streaks along the major eigenvectors of its symmetric part (hyperLIC). Colour shows
    the tensor's magnitude.
    """

    takes = (Takes((TensorField,), dimension=2, advice=SLICE_FIRST),)
    label = "tensor field picture"
    words = ("hyperlic", "hyper lic", "lic", "tensor lic", "texture", "streaks")

    def draw(self, step: int, field: TensorField, spread: ValueRange, streaks: Streaks) -> Layer:
        return self.streaked(field, spread, streaks)


OPERATIONS = (EmbedScalarField, EmbedVectorField, EmbedTensorField)

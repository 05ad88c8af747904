"""Pictures of whole fields."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from topopilot.data.base import Data
from topopilot.data.drawn_mesh import across_frame, drawn_mesh
from topopilot.data.fields import SLICE_FIRST, Field, ScalarField, TensorField, VectorField
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.data.metric import is_map
from topopilot.data.opacity import automatic_opacity
from topopilot.data.scene import Heatmap, Layer, Regions, Volume
from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array
from topopilot.operations.calculus import require_frame
from topopilot.operations.draw.arrows import EmbedArrows, arrows_in_3d, direction_arrows
from topopilot.operations.draw.coloring import ColorScaleParameters, TransferFunction
from topopilot.operations.draw.flow_geometry import as_drawn, frame_scales
from topopilot.operations.draw.styles import Arrowheads
from topopilot.operations.draw.value_range import ValueRange, field_range
from topopilot.operations.scalar.simplification import DRAW_UNSIMPLIFIED
from topopilot.topology.tensors import major_directions
from topopilot.workflow.node import Embedding, Node, Operation, Values
from topopilot.workflow.parameters import phrases
from topopilot.workflow.types import DataType, Takes

_SURFACE_COLOR = (0.88, 0.88, 0.9)


class FieldPicture(Embedding):
    """An embedding that fills a pane with a field, on one colour scale for all its time steps."""

    class Parameters(ColorScaleParameters):
        pass

    params: Parameters
    occupies = "background"

    def needs(self) -> tuple[Node, ...]:
        return *self.inputs, field_range(self.inputs[0])


class EmbedScalarField(FieldPicture):
    """Draws a 2D scalar field as a heatmap, and a 3D one as a volume. A volume hides its background, and grows
    more opaque from there to its highest and its lowest values, which show through what lies before them.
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

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        if isinstance(values.get("opacity"), tuple) and types[0].grid.dimension == 2:
            raise BadParameter("opacity", "A list of [value, opacity] is for a volume. A 2D field takes one opacity.")

    def draw(self, step: int, field: ScalarField, values: ValueRange) -> Layer:
        params, grid, scale = self.params, field.grid, self.params.color_scale(values)
        if grid.dimension == 2:
            return Layer(grid, (Heatmap(grid, field.values, scale, opacity=params.alpha),))
        if isinstance(params.opacity, tuple):
            return Layer(grid, (Volume(grid, field.values, scale, params.opacity),))
        is_plain = scale.kind == "linear" and not any(scale.exceeded)
        opacity = values.opacity if is_plain else automatic_opacity(scale, values.sample, [(values.low, values.high)])
        return Layer(grid, (Volume(grid, field.values, scale, opacity, values.sample, params.alpha),))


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
            grid, directions = _on_plain_grid(domain, as_drawn(domain, field.in_frame()))
        else:
            # A direction and its negative mean the same, so it is their square that can be interpolated.
            drawn = as_drawn(domain, major_directions(field.in_plane()))
            grid, squares = _on_plain_grid(domain, drawn[:, :, None] * drawn[:, None])
            directions = drawn if grid is domain else major_directions(squares)
        geometry = replace(grid.geometry, basis=grid.geometry.basis * frame_scales(grid))
        return Streaks(streak_texture(grid.lattice, geometry, directions, oriented).astype(np.float16))


def _on_plain_grid(grid: Domain, values: Array) -> tuple[Grid, Array]:
    """A mesh or a curvilinear grid is sampled over the box around it."""
    from topopilot.numerics.raster import raster_triangles
    from topopilot.numerics.streaks import LONGER_SIDE

    if isinstance(grid, Grid) and grid.points is None:
        return grid, values
    shares, sides = across_frame(grid)
    sides = sides * frame_scales(grid)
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

    def streaked(self, field: Field, values: ValueRange, streaks: Streaks) -> Heatmap:
        """The field's magnitude, shaded by the streaks."""
        scale, texture = self.params.color_scale(values), streaks.image.astype(np.float32)
        return Heatmap(field.grid, field.magnitudes(), scale, texture, self.params.alpha)


class EmbedVectorField(StreakPicture):
    """Draws a 2D vector field as streaks that follow the flow (line integral convolution), with small arrows for its
    direction, and one in 3D or on a curved surface as arrows. Colour shows the vectors' length.
    """

    class Parameters(FieldPicture.Parameters):
        arrowheads: Arrowheads = True

    params: Parameters
    takes = (Takes((VectorField,)),)
    label = "vector field picture"
    words = ("lic", "line integral convolution", "flow texture", "lic texture", "texture", "streaks")

    def draw(self, step: int, field: VectorField, values: ValueRange, streaks: Streaks | None = None) -> Layer:
        grid = field.grid
        if streaks:
            arrows = [direction_arrows(field)] if self.params.arrowheads else []
            return Layer(grid, (self.streaked(field, values, streaks), *arrows))
        solid = replace(arrows_in_3d(field, values), scale=self.params.color_scale(values), opacity=self.params.alpha)
        if grid.dimension == 3:
            return Layer(grid, (solid,))
        return Layer(grid, (Regions(grid, np.zeros(grid.size, np.int32), np.array([_SURFACE_COLOR])), solid))


class EmbedTensorField(StreakPicture):
    """Draws a tensor field as streaks along the major eigenvectors of its symmetric part (hyperLIC). Colour shows
    the tensor's magnitude.
    """

    takes = (Takes((TensorField,), dimension=2, advice=SLICE_FIRST),)
    label = "tensor field picture"
    words = ("hyperlic", "hyper lic", "lic", "tensor lic", "texture", "streaks")

    def draw(self, step: int, field: TensorField, values: ValueRange, streaks: Streaks) -> Layer:
        return Layer(field.grid, (self.streaked(field, values, streaks),))


# The first embedding that takes a field is its usual picture.
OPERATIONS = (EmbedScalarField, EmbedVectorField, EmbedTensorField, EmbedArrows)

# mypy: disable-error-code="union-attr, arg-type"
"""Pictures of whole fields."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from topopilot.data.base import Data
from topopilot.data.fields import Field, ScalarField, TensorField, VectorField
from topopilot.data.scene import Arrows, ColorScale, Heatmap, Layer, Volume
from topopilot.operations.looks import Colormap
from topopilot.operations.simplification import DRAW_UNSIMPLIFIED
from topopilot.operations.spread import Spread, spread_of
from topopilot.topology.complexes import Array
from topopilot.topology.tensors import major_directions
from topopilot.workflow import parameters
from topopilot.workflow.node import Embedding, Node, Operation
from topopilot.workflow.types import Takes

_ARROW_COUNT = 900


class FieldPicture(Embedding):
    class Parameters(parameters.Parameters):
        colormap: Colormap = "viridis"

    params: Parameters
    occupies = "background"

    def needs(self) -> tuple[Node, ...]:
        return *self.inputs, spread_of(self.inputs[0])

    def magnitude_scale(self, field: Field, spread: Spread) -> ColorScale:
        return ColorScale(self.params.colormap, spread.low, spread.high, f"magnitude of {field.title}")


class EmbedScalarField(FieldPicture):
    """Draws a 2D scalar field as a heatmap, and a 3D one as a volume. A volume shows the fifth of its points over
    which the values vary most, and its colour bar spans those values.
    """

    takes = (Takes((ScalarField,)),)
    label = "field picture"
    words = (
        *("heatmap", "heat map", "volume", "volume rendering", "volume render", "volume rendered", "volume view"),
        *("colour plot", "color plot", "pseudocolor", "false colour", "false color", "height map", "heightmap", "dvr"),
    )
    guardrails = (DRAW_UNSIMPLIFIED,)

    def draw(self, step: int, field: ScalarField, spread: Spread) -> Layer:
        if field.grid.dimension == 2:
            scale = ColorScale(self.params.colormap, spread.low, spread.high, field.title)
            return Layer(field.grid, (Heatmap(field.grid, field.values, scale),))
        window = ColorScale(self.params.colormap, spread.opacity[0][0], spread.opacity[-1][0], field.title)
        return Layer(field.grid, (Volume(field.grid, field.values, window, spread.opacity),))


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
        from topopilot.topology.streaks import streak_texture

        oriented = isinstance(field, VectorField)
        directions = field.in_frame() if isinstance(field, VectorField) else major_directions(field.values)
        return Streaks(streak_texture(field.grid.lattice, field.grid.geometry, directions, oriented).astype(np.float16))


class StreakPicture(FieldPicture):
    def needs(self) -> tuple[Node, ...]:
        flat = self.type.grid.dimension == 2
        return *super().needs(), *([TraceStreaks(*self.inputs)] if flat else [])

    def streaked(self, field: Field, spread: Spread, streaks: Streaks) -> Layer:
        scale = self.magnitude_scale(field, spread)
        return Layer(field.grid, (Heatmap(field.grid, field.magnitudes(), scale, streaks.image.astype(np.float32)),))


class EmbedVectorField(StreakPicture):
    """Draws a 2D vector field as streaks that follow the flow (line integral convolution), and a 3D one as arrows.
    Colour shows the vectors' length.
    """

    takes = (Takes((VectorField,)),)
    label = "vector field picture"
    words = ("lic", "line integral convolution", "flow texture", "lic texture", "texture", "streaks")

    def draw(self, step: int, field: VectorField, spread: Spread, streaks: Streaks | None = None) -> Layer:
        if streaks:
            return self.streaked(field, spread, streaks)
        grid = field.grid
        extents = np.abs([ticks[-1] - ticks[0] for ticks in grid.ticks]) * np.linalg.norm(grid.basis, axis=1)
        gap = float(np.prod(extents / _ARROW_COUNT ** (1 / 3)) ** (1 / 3))
        vertices = _evenly(grid.shape, np.clip(np.round(extents / gap), 1, _ARROW_COUNT // 10))
        lengths = np.linalg.norm(field.values[vertices].astype(np.float64), axis=1)
        vertices, lengths = vertices[lengths > 0], lengths[lengths > 0]
        # The square root keeps slow flow visible beside fast.
        vectors = field.values[vertices] * (gap * np.sqrt(lengths / spread.high) / lengths)[:, None]
        tails = grid.positions(vertices) - vectors / 2
        return Layer(grid, (Arrows(tails, vectors, lengths, self.magnitude_scale(field, spread)),))


def _evenly(shape: Sequence[int], counts: Array) -> Array:
    along = [np.unique(((np.arange(n) + 0.5) * size / n).astype(int)) for size, n in zip(shape, counts, strict=True)]
    return np.asarray(np.ravel_multi_index(np.meshgrid(*along), tuple(shape), order="F")).ravel()


class EmbedTensorField(StreakPicture):
    """Draws a tensor field as streaks along the major eigenvectors of its symmetric part (hyperLIC). Colour shows
    the tensor's magnitude.
    """

    takes = (Takes((TensorField,), dimension=2),)
    label = "tensor field picture"
    words = ("hyperlic", "hyper lic", "lic", "tensor lic", "texture", "streaks")

    def draw(self, step: int, field: TensorField, spread: Spread, streaks: Streaks) -> Layer:
        return self.streaked(field, spread, streaks)


OPERATIONS = (EmbedScalarField, EmbedVectorField, EmbedTensorField)

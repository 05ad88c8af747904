"""A diagram as a vector of fixed length, for statistics and machine learning, and its picture."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from topopilot.data.base import counted
from topopilot.data.color_scale import USUAL_COLORMAP, ColorScale
from topopilot.data.colors import distinct_colors
from topopilot.data.diagram import DiagramVector, PersistenceDiagram
from topopilot.data.scene import Dots, Layer, MatrixChart, XYChart
from topopilot.errors import BadParameter
from topopilot.operations.draw.coloring import low_to_high
from topopilot.operations.draw.value_range import ValueRange, field_range, source_field
from topopilot.operations.ensemble.matrix import FiniteOnly
from topopilot.topology.diagrams.vectors import persistence_image, persistence_landscapes
from topopilot.workflow import parameters
from topopilot.workflow.node import Embedding, Node, Operation, Values
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.types import DataType, Takes

_USUAL_RESOLUTION = {"image": 20, "landscape": 100}
_MOST_PIXELS_ACROSS = 200
_WHICH = Question(
    "vectorization",
    "Which vector?",
    (
        ("persistence image", "the pairs as blurred spots on a grid of birth and persistence"),
        ("persistence landscape", "the highest few of the pairs' tents, sampled at even levels"),
    ),
)


class VectorizeDiagram(Operation):
    """Turns a persistence diagram into one row of numbers, a persistence image or landscapes, as scikit-learn takes
    them. The members or time steps of a series share their range, so their rows can be compared. To compare rows
    from separate runs, give each the same range.
    """

    class Parameters(parameters.Parameters):
        kind: Annotated[
            Literal["image", "landscape"],
            Field(description="A persistence image, or persistence landscapes."),
            Meaning(
                "choice",
                names={"image": ("persistence image",), "landscape": ("persistence landscape",)},
                question=_WHICH,
            ),
        ]
        resolution: Annotated[
            int | None,
            Field(ge=2, le=2000, description="An image's pixels each way, or a landscape's levels; null is 20 or 100."),
            Meaning("number", counts=("pixel",)),
        ] = None
        range: Annotated[
            tuple[float, float] | None,
            AfterValidator(low_to_high),
            Field(description="The values that it covers; null spans the field, over all members or time steps."),
            Meaning("range", words=("value range", "sample range"), unit="value"),
        ] = None
        bandwidth: Annotated[
            float | None,
            Field(gt=0, description="In an image, the standard deviation of each pair's spot; null is one pixel."),
            Meaning("number", unit="value", difference=True),
        ] = None
        landscapes: Annotated[
            int,
            Field(ge=1, le=20, description="How many landscapes, from the highest down."),
            Meaning("number", words=("number of landscapes",), counts=("landscape",)),
        ] = 5
        finite_only: FiniteOnly = True

    params: Parameters
    takes = (Takes((PersistenceDiagram,)),)
    gives = DiagramVector
    label = "diagram vector"
    stored = False
    words = phrases("""
        vectorize, vectorise, vectorized, vectorised, vectorization, vectorisation, feature vector, featurize
    """)

    @classmethod
    def needless(cls, values: Values, given: DataType) -> tuple[str, ...]:
        idle = {"image": "landscapes", "landscape": "bandwidth"}.get(values.get("kind", ""))
        return (idle,) if idle and idle in values else ()

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        if values.get("kind") == "image" and (values.get("resolution") or 0) > _MOST_PIXELS_ACROSS:
            raise BadParameter("resolution", f"an image's resolution may be at most {_MOST_PIXELS_ACROSS}.")

    def needs(self) -> tuple[Node, ...]:
        return *self.inputs, *([] if self.params.range else [field_range(source_field(self))])

    def run(self, diagram: PersistenceDiagram, spread: ValueRange | None = None) -> DiagramVector:
        params = self.params
        low, high = params.range or ((spread.low, spread.high) if spread else (0.0, 1.0))
        high = high if high > low else low + (abs(low) or 1)
        if not np.isfinite(high - low):
            raise BadParameter(
                "range", f"The range from {low:g} to {high:g} is too wide to divide. Give a narrower one."
            )
        resolution = params.resolution or _USUAL_RESOLUTION[params.kind]
        pairs = [diagram.points(dimension, params.finite_only) for dimension in diagram.listed]
        remarks = ["pairs that never die are left out"] if params.finite_only and not diagram.finite.all() else []
        if beyond := sum(np.count_nonzero((own[:, 0] < low) | (own[:, 1] > high)) for own in pairs):
            remarks.append(f"{counted(int(beyond), 'pair')} not wholly within it")
        if is_image := params.kind == "image":
            sigma = params.bandwidth or (high - low) / resolution
            values = [persistence_image(own, low, high, resolution, sigma) for own in pairs]
            remarks.append(f"the bandwidth is {sigma:.6g}")
        else:
            values = [
                persistence_landscapes(own, np.linspace(low, high, resolution), params.landscapes) for own in pairs
            ]
        return DiagramVector(np.array(values), is_image, low, high, diagram.listed, diagram.title, tuple(remarks))


class EmbedDiagramVector(Embedding):
    """Draws the persistence image or the landscapes of one dimension, in a pane of its own."""

    class Parameters(parameters.Parameters):
        shown_dimension: Annotated[
            int | None,
            Field(ge=0, le=2, description="The dimension to draw; null is the one with the most weight."),
            Meaning("number"),
        ] = None

    params: Parameters
    takes = (Takes((DiagramVector,)),)
    label = "chart of the diagram vector"
    occupies = "pane"

    def draw(self, step: int, vector: DiagramVector) -> Layer:
        dimension = self.params.shown_dimension
        if dimension is None:
            dimension = vector.listed[int(vector.values.sum(axis=(1, 2)).argmax())]
        if dimension not in vector.listed:
            raise BadParameter("shown_dimension", f"The diagram lists only the dimensions {list(vector.listed)}.")
        values = vector.values[vector.listed.index(dimension)]
        if vector.is_image:
            scale = ColorScale(USUAL_COLORMAP, 0, float(values.max()) or 1, f"persistence image, dimension {dimension}")
            extent = vector.low, vector.high, 0, vector.high - vector.low
            titles = f"birth: {vector.title}", f"persistence: {vector.title}"
            return Layer(None, (MatrixChart(values[::-1], scale, *titles, extent=extent),))
        levels, colors = np.linspace(vector.low, vector.high, values.shape[1]), distinct_colors(np.arange(len(values)))
        series = (Dots(levels, own, tuple(colors[n]), f"landscape {n + 1}") for n, own in enumerate(values))
        return Layer(None, (XYChart(tuple(series), vector.title, f"persistence landscape, dimension {dimension}"),))


OPERATIONS = (VectorizeDiagram, EmbedDiagramVector)

"""The persistence diagram and its chart."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from topopilot.data.diagram import PersistenceDiagram
from topopilot.data.scene import DiagonalChart, Dots, Layer
from topopilot.errors import BadParameter, Impossible
from topopilot.operations.looks import BALL_WORDS, TUBE_WORDS
from topopilot.operations.pairs import SCALAR, ExtremumPairs, PairExtrema
from topopilot.operations.simplification import SIMPLIFY_IF_IN_FORCE
from topopilot.operations.spread import Spread, spread_of
from topopilot.render.colors import rgb
from topopilot.workflow import parameters
from topopilot.workflow.node import Embedding, Node, Operation, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType, Takes

_COLORS = ("#2166d9", "#e01f26", "#333333")
_USUAL_BALL, _USUAL_TUBE = 0.008, 0.0012


class ComputePersistenceDiagram(Operation):
    """Pairs each minimum and maximum with the saddle where it merges into a stronger one, and lists the values at
    which the pair is born and dies. Pairs far from the diagonal are strong features; those near it are noise.
    """

    class Parameters(parameters.Parameters):
        dimensions: Annotated[
            tuple[int, ...] | None,
            Field(
                min_length=1, description="0 for the pairs of minima; 1 in 2D, or 2 in 3D, for maxima; null for both."
            ),
            Meaning("numbers", words=("dimension", "dim", "homology dimension")),
        ] = None

    params: Parameters
    takes = SCALAR
    gives = PersistenceDiagram
    label = "persistence diagram"
    words = phrases("""
        persistence diagram, diagram, pd, barcode, bar code, persistence barcode, persistence plot,
        birth death diagram, birth death plot, birth death pairs, birth vs death, birth versus death,
        persistence pairs, persistent homology, persistence chart, persistent diagram, diagram of persistence,
        births and deaths, persistence dgm, dgm
    """)
    guardrails = (SIMPLIFY_IF_IN_FORCE,)

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        top = types[0].grid.dimension - 1
        for dimension in values.get("dimensions") or ():
            if not 0 <= dimension <= top:
                raise BadParameter("dimensions", f"dimensions must be from 0 to {top} for this field, not {dimension}.")
            if dimension not in (0, top):
                raise Impossible("Saddle-saddle pairs (dimensions = [1] in 3D) aren't computed; 0 and 2 are.")

    def needs(self) -> tuple[Node, ...]:
        return (PairExtrema(*self.inputs),)

    def run(self, found: ExtremumPairs) -> PersistenceDiagram:
        pairs = found.pairs
        sizes = [len(pairs.piece_minima), len(pairs.minima), len(pairs.maxima)]
        dimension, finite = np.repeat([0, 0, found.dimension - 1], sizes), np.repeat([False, True, True], sizes)
        birth = np.concatenate([pairs.piece_minimum_values, pairs.minimum_values, pairs.maximum_saddle_values])
        death = np.concatenate([pairs.piece_maximum_values, pairs.minimum_saddle_values, pairs.maximum_values])
        born_at = np.concatenate([pairs.piece_minima, pairs.minima, pairs.maximum_saddles])
        dies_at = np.concatenate([pairs.piece_maxima, pairs.minimum_saddles, pairs.maxima])
        wanted = np.isin(dimension, self.params.dimensions or (0, found.dimension - 1))
        rows = np.flatnonzero(wanted & ((death > birth) | ~finite))
        rows = rows[np.argsort((birth - death)[rows], kind="stable")]
        return PersistenceDiagram(
            dimension[rows], birth[rows], death[rows], born_at[rows], dies_at[rows], finite[rows], found.title
        )


class EmbedPersistenceDiagram(Embedding):
    """Draws a persistence diagram as a chart of death against birth, in a pane of its own."""

    class Parameters(parameters.Parameters):
        ball_radius: Annotated[
            float | None,
            Field(gt=0, description="The dots' radius in the field's units; null fits it to the chart."),
            Meaning("number", words=("radius", "radii", "size", *BALL_WORDS), unit="length"),
        ] = None
        tube_radius: Annotated[
            float | None,
            Field(gt=0, description="Half the width of the stems, in the field's units; null fits it to the chart."),
            Meaning("number", words=TUBE_WORDS, unit="length"),
        ] = None

    params: Parameters
    takes = (Takes((PersistenceDiagram,)),)
    label = "chart"
    occupies = "pane"

    def needs(self) -> tuple[Node, ...]:
        return *self.inputs, spread_of(self.inputs[0].inputs[0])

    def draw(self, step: int, diagram: PersistenceDiagram, spread: Spread) -> Layer:
        table = diagram.table()
        series = tuple(
            Dots(
                diagram.birth[rows],
                diagram.death[rows],
                rgb(color),
                f"{name} ({rows.sum():,})",
                {k: v[rows] for k, v in table.items()},
            )
            for (name, rows), color in zip(diagram.families().items(), _COLORS, strict=True)
            if rows.any()
        )
        titles = f"birth: {diagram.title}", f"death: {diagram.title}"
        chart = DiagonalChart(
            series, *titles, spread.low, spread.high, self.params.ball_radius, self.params.tube_radius
        )
        extent = spread.high - spread.low or 1.0
        return Layer(None, (chart,), (), {"ball_radius": _USUAL_BALL * extent, "tube_radius": _USUAL_TUBE * extent})


OPERATIONS = (ComputePersistenceDiagram, EmbedPersistenceDiagram)

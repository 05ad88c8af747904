"""The separatrices of a scalar field, and the picture of any curves."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from topopilot.data.base import rows_of
from topopilot.data.curves import Curves, MorseSmaleSeparatrices
from topopilot.data.fields import ScalarField
from topopilot.data.mesh import Domain
from topopilot.data.scene import Balls, Layer, Lines
from topopilot.operations.draw.columns import ColumnParameters
from topopilot.operations.draw.styles import (
    TUBE_WORDS,
    Colors,
    check_color_keys,
    color_of,
    legend_of,
    usual_radius,
)
from topopilot.operations.scalar.pairs import SCALAR, function
from topopilot.operations.scalar.simplification import ASK_TO_SIMPLIFY, noise_advice
from topopilot.topology.scalar.separatrices import separatrices
from topopilot.workflow.node import Embedding, Operation, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType, Takes

_TUBE_SHARE = 0.2
_HEAD_SIZE = 3.5


class ComputeMorseSmaleSeparatrices(Operation):
    """Follows the steepest paths from each saddle down to minima and up to maxima: the valley and ridge lines that
    are the edges of the Morse-Smale complex. In 3D they run down from 1-saddles and up from 2-saddles.
    """

    takes = SCALAR
    gives = MorseSmaleSeparatrices
    label = "Morse-Smale separatrices"
    words = phrases("""
        separatrix, separatrices, separatrixes, morse smale separatrices, ms separatrices, 1 separatrices,
        separatrices of the morse smale complex, morse smale complex's separatrices, morse smale edges,
        edges of the morse smale complex, morse smale skeleton, ridge and valley lines
    """)
    guardrails = (ASK_TO_SIMPLIFY,)

    def run(self, field: ScalarField) -> MorseSmaleSeparatrices:
        down, up = separatrices(function(field))
        vertices, lengths = (np.concatenate(column) for column in zip(down, up, strict=True))
        ends = np.cumsum(lengths)
        unlisted = ["the lines between two saddles, and the separating surfaces, aren't traced"]
        return MorseSmaleSeparatrices(
            grid=field.grid,
            positions=field.grid.positions(vertices),
            line=np.repeat(np.arange(len(lengths)), lengths),
            along={"vertex": vertices, "value": field.values[vertices].astype(np.float64)},
            codes=np.repeat(np.array([0, 1], np.int8), [len(down.lengths), len(up.lengths)]),
            about={"saddle_vertex": vertices[ends - lengths], "extremum_vertex": vertices[ends - 1]},
            remarks=(*unlisted * (field.grid.dimension == 3), *noise_advice(self.inputs[0], len(lengths) // 4)),
        )


def _usual_tube_radius(grid: Domain) -> float:
    return _TUBE_SHARE * usual_radius(grid)


class EmbedCurves(Embedding):
    """Draws streamlines, separatrices or particle paths as tubes, coloured by their kind. A particle is a sphere at
    the end of its path so far.
    """

    class Parameters(ColumnParameters):
        radius: Annotated[
            float | None,
            Field(gt=0, description="The tubes' radius in the data's length units; null fits it to the domain."),
            Meaning("number", words=("radius", "radii", *TUBE_WORDS), unit="length", automatic=_usual_tube_radius),
        ] = None
        colors: Annotated[
            Colors,
            Field(description="A colour for 'all', or for incoming, outgoing, descending or ascending lines."),
            Meaning("colors", choices={name: (name,) for name in ("incoming", "outgoing", "descending", "ascending")}),
        ] = {}
        arrowheads: Annotated[
            bool,
            Field(description="Whether lines that follow a flow carry arrowheads."),
            Meaning("choice", part=phrases("arrowhead, arrow head")),
        ] = True

    params: Parameters
    takes = (Takes((Curves,)),)
    label = "curve picture"

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        assert issubclass(types[0].data, Curves)
        check_color_keys(values.get("colors", {}), types[0].data.kinds)

    def best_step(self) -> int | None:
        """The last, where paths through time are whole."""
        return (self.type.steps or 1) - 1 if self.inputs[0].spans_time else None

    def draw(self, step: int, curves: Curves) -> Layer:
        radius = self.params.radius or _usual_tube_radius(curves.grid)
        palette = [color_of(kind, self.params.colors) for kind in curves.kinds]
        colors, segments = np.array(palette)[curves.codes[curves.line]], curves.segments()
        heads = []
        if (steps := curves.along.get("step")) is not None:
            segments, now = segments[steps[segments[:, 1]] <= step], np.flatnonzero(steps == step)
            now = now[np.diff(curves.line[now], append=-1) != 0]
            facts = rows_of(curves.table(), now)
            heads.append(Balls(curves.positions[now], _HEAD_SIZE * radius, colors[now], facts=facts))
        legend = tuple(legend_of(curves.codes, curves.kinds, self.params.colors, "line"))
        tubes = Lines(curves.positions, segments, colors[segments[:, 0]], radius)
        return Layer(curves.grid, (tubes, *heads), legend, {"radius": radius})


OPERATIONS = (ComputeMorseSmaleSeparatrices, EmbedCurves)

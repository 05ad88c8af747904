"""The separatrices of a scalar field."""

import numpy as np

from topopilot.data.curves import MorseSmaleSeparatrices
from topopilot.data.fields import ScalarField
from topopilot.operations.scalar.pairs import SCALAR, function
from topopilot.operations.scalar.simplification import ASK_TO_SIMPLIFY, noise_advice
from topopilot.topology.scalar.separatrices import separatrices
from topopilot.workflow.node import Operation
from topopilot.workflow.parameters import phrases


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


OPERATIONS = (ComputeMorseSmaleSeparatrices,)

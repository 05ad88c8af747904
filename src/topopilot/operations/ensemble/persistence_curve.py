"""The persistence curve and its chart."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from topopilot.data.colors import rgb
from topopilot.data.diagram import PersistenceCurve, PersistenceDiagram
from topopilot.data.scene import Dots, Layer, XYChart
from topopilot.workflow import parameters
from topopilot.workflow.node import Embedding, Operation
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import Takes

_COLORS = ("#2166d9", "#e01f26", "#ff9500")
_MOST_STEPS_DRAWN = 4000


class ComputePersistenceCurve(Operation):
    """Counts the pairs of a persistence diagram that have at least each persistence. A threshold on a long flat stretch
    of this curve parts the features from the noise.
    """

    takes = (Takes((PersistenceDiagram,)),)
    gives = PersistenceCurve
    label = "persistence curve"
    stored = False
    words = phrases("persistence threshold curve, number of pairs against persistence, pairs versus persistence")

    def run(self, diagram: PersistenceDiagram) -> PersistenceCurve:
        persistence = diagram.persistence
        levels = np.unique(persistence)
        each = (np.sort(persistence[diagram.dimension == dimension]) for dimension in diagram.listed)
        counts = np.array([len(own) - np.searchsorted(own, levels) for own in each])
        return PersistenceCurve(levels.astype(np.float64), counts, diagram.listed, diagram.title)


class EmbedPersistenceCurve(Embedding):
    """Draws the number of pairs against the threshold of persistence, for each dimension, in a pane of its own."""

    class Parameters(parameters.Parameters):
        scale: Annotated[
            Literal["log", "linear"],
            Field(description="How the thresholds and the counts are spaced along their axes."),
            Meaning(
                "choice",
                choices={
                    "linear": phrases("linear scale, linear axes"),
                    "log": phrases("log scale, log axes, log log"),
                },
            ),
        ] = "log"

    params: Parameters
    takes = (Takes((PersistenceCurve,)),)
    label = "persistence curve chart"
    occupies = "pane"

    def draw(self, step: int, curve: PersistenceCurve) -> Layer:
        series, is_log = [], self.params.scale == "log"
        for dimension, counts, color in zip(curve.listed, curve.counts, _COLORS, strict=False):
            if not len(drops := np.flatnonzero(np.diff(counts, append=0))):
                continue
            # Of very many steps, all of the last are drawn, and fewer and fewer of those before.
            ranks = np.unique(np.geomspace(1, len(drops), _MOST_STEPS_DRAWN).round().astype(int))
            drops = drops[-ranks[::-1]]
            # A count holds up to its own persistence, from the one before.
            x, y = curve.persistence[np.append(0, drops)], counts[np.append(drops, drops[-1])]
            series.append(Dots(x, y, rgb(color), f"dimension {dimension}"))
        titles = f"persistence: {curve.title}", "pairs with at least that persistence"
        return Layer(None, (XYChart(tuple(series), *titles, "steps", (is_log, is_log)),))


OPERATIONS = (ComputePersistenceCurve, EmbedPersistenceCurve)

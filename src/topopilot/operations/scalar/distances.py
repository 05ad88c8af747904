"""How far apart two persistence diagrams are."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from topopilot.data.colors import rgb
from topopilot.data.diagram import DiagramDistances, PersistenceDiagram, over_dimensions
from topopilot.data.scene import DiagonalChart, Dots, Layer, LegendEntry
from topopilot.data.units import conversion
from topopilot.errors import Impossible
from topopilot.kernels.threads import together
from topopilot.topology.diagrams.bottleneck import bottleneck_distance
from topopilot.topology.diagrams.pair_tree import PairTree, pair_tree
from topopilot.topology.diagrams.wasserstein import wasserstein_distance
from topopilot.workflow import parameters
from topopilot.workflow.node import Embedding, Operation, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType, Takes

MOST_PAIRS = 100_000
NORMS = {"chebyshev": np.inf, "euclidean": 2.0, "manhattan": 1.0}
MOVES = {
    "chebyshev": "a move costs the larger of its changes in birth and death",
    "euclidean": "a move costs its Euclidean length in birth and death",
    "manhattan": "a move costs the sum of its changes in birth and death",
}
_NAMES = phrases("bottleneck, wasserstein, diagram, bottleneck and wasserstein, wasserstein and bottleneck")
_COLORS = {"first": "#2166d9", "second": "#ff9500"}


def _metric_names(*names: str) -> tuple[str, ...]:
    return tuple(f"{name} {noun}" for name in names for noun in ("ground metric", "ground distance", "metric", "norm"))


ORDER = Field(ge=1, le=4, description="The power to which the Wasserstein distance raises each move.")
Ground = Annotated[
    Literal["chebyshev", "euclidean", "manhattan"],
    Field(
        description="The length of a move: the larger of its changes in birth and death, as in GUDHI; their Euclidean "
        "length; or their sum."
    ),
    Meaning(
        "choice",
        words=("ground metric", "ground distance", "internal norm"),
        choices={
            "chebyshev": _metric_names("chebyshev", "l infinity", "linf", "l inf", "infinity", "sup"),
            "euclidean": _metric_names("euclidean", "l2"),
            "manhattan": _metric_names("manhattan", "l1", "taxicab"),
        },
        slot_choices={"chebyshev": ("l infinity", "linf"), "euclidean": ("l2",), "manhattan": ("l1",)},
    ),
]


class CompareDiagrams(Operation):
    """Measures how much two persistence diagrams differ, by matching each pair with one of the other diagram or with
    the diagonal. The bottleneck distance is the longest move that can't be avoided, and the Wasserstein distance
    adds up all the moves. Both are exact. The second diagram is converted to the unit of the first.
    """

    class Parameters(parameters.Parameters):
        order: Annotated[
            float,
            ORDER,
            Meaning(
                "number",
                words=("wasserstein order", "p"),
                names={order: (f"{order} wasserstein distance",) for order in (1, 2)},
            ),
        ] = 2
        ground: Ground = "chebyshev"

    params: Parameters
    takes = (Takes((PersistenceDiagram,)),) * 2
    gives = DiagramDistances
    label = "distances between diagrams"
    words = tuple(f"{name} distance" for name in _NAMES)

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        _conversion(*types)

    def run(self, first: PersistenceDiagram, second: PersistenceDiagram) -> DiagramDistances:
        ours, theirs = (given.type for given in self.inputs)
        scale, offset = _conversion(ours, theirs)
        if (scale, offset) != (1, 0):
            title = f"{second.title.removesuffix(f' ({theirs.units})')} ({ours.units})"
            birth, death = (scale * ends.astype(np.float64) + offset for ends in (second.birth, second.death))
            second = replace(second, birth=birth, death=death, title=title, units=ours.units)
        if first.listed != second.listed:
            raise Impossible(
                f"One diagram lists the dimensions {list(first.listed)} and the other {list(second.listed)}. "
                "Ask for the same dimensions of both."
            )
        if first.sublevel != second.sublevel:
            raise Impossible(
                "One diagram has the pairs of maxima, and the other true homology. Ask for the same of both."
            )
        ground, order = NORMS[self.params.ground], self.params.order
        sides = list(zip(trees_of(first), trees_of(second), strict=True))
        bottleneck = (partial(bottleneck_distance, *both, ground) for both in sides)
        wasserstein = (partial(wasserstein_distance, *both, order, ground) for both in sides)
        found = np.reshape(together(*wasserstein, *bottleneck), (2, -1))
        check_in_range(over_dimensions(found[0], order))
        return DiagramDistances(first, second, found[1], found[0], order, MOVES[self.params.ground])


def trees_of(diagram: PersistenceDiagram, finite_only: bool = False) -> list[PairTree]:
    """The pairs of each dimension that the diagram lists, ready to be matched."""
    trees = [pair_tree(diagram.points(dimension, finite_only)) for dimension in diagram.listed]
    if (most := max(len(tree.counts) for tree in trees)) > MOST_PAIRS:
        raise Impossible(
            f"A diagram has {most:,} distinct pairs in one dimension, and I compare at most {MOST_PAIRS:,}. "
            "Simplify first."
        )
    return trees


def check_in_range(distance: float) -> None:
    """Raise for a distance that has overflowed."""
    if not np.isfinite(distance):
        raise Impossible(
            "The distance is above 1.8e308, the largest number that can be held. If the huge values mark missing "
            "data, give them as fill values. Otherwise scale the fields down first."
        )


def _conversion(first: DataType, second: DataType) -> tuple[float, float]:
    if found := conversion(second.units, first.units) if first.units and second.units else (1, 0):
        return found
    raise Impossible(
        f"One diagram is in {first.units} and the other in {second.units}, which don't convert. "
        "To compare their shapes, normalise both fields first."
    )


class EmbedDiagramDistances(Embedding):
    """Draws two persistence diagrams in one chart, with their distances in the legend."""

    takes = (Takes((DiagramDistances,)),)
    label = "chart of two diagrams"
    occupies = "pane"

    def draw(self, step: int, distances: DiagramDistances) -> Layer:
        diagrams = distances.first, distances.second
        series = tuple(
            Dots(each.birth, each.death, rgb(color), f"{rank}: {each.title} ({len(each.birth):,})", each.table())
            for each, (rank, color) in zip(diagrams, _COLORS.items(), strict=True)
        )
        values = np.concatenate([column for dots in series for column in (dots.x, dots.y)])
        title = " and ".join(dict.fromkeys(each.title for each in diagrams))
        chart = DiagonalChart(
            series, f"birth: {title}", f"death: {title}", values.min(initial=np.inf), values.max(initial=-np.inf)
        )
        legend = [LegendEntry(dots.label, dots.color) for dots in series]
        legend += [
            LegendEntry(f"{name} distance {total:.4g}", rgb("gray"), "line") for name, total, _ in distances.named()
        ]
        return Layer(None, (chart,), tuple(legend))


OPERATIONS = (CompareDiagrams, EmbedDiagramDistances)

"""How far apart two persistence diagrams are."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from topopilot.data.colors import rgb
from topopilot.data.diagram import DiagramDistances, PersistenceDiagram
from topopilot.data.scene import DiagonalChart, Dots, Layer, LegendEntry
from topopilot.data.units import conversion
from topopilot.errors import Impossible, needing
from topopilot.kernels.arrays import Array
from topopilot.workflow import parameters
from topopilot.workflow.node import Embedding, Operation, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType, Takes

MOST_PAIRS = 10_000
_MOST_FOR_EXACT = 2000
_EXCESS = 0.01
_NAMES = phrases("bottleneck, wasserstein, diagram, bottleneck and wasserstein, wasserstein and bottleneck")
_COLORS = {"first": "#2166d9", "second": "#ff9500"}


class CompareDiagrams(Operation):
    """Measures how much two persistence diagrams differ, by matching each pair with one of the other diagram or with
    the diagonal. The bottleneck distance is the longest move that can't be avoided, and the Wasserstein distance
    adds up all the moves. The second diagram is converted to the unit of the first.
    """

    class Parameters(parameters.Parameters):
        order: Annotated[
            float,
            Field(ge=1, le=4, description="The power to which the Wasserstein distance raises each move."),
            Meaning(
                "number",
                words=("wasserstein order", "p"),
                names={order: (f"{order} wasserstein distance",) for order in (1, 2)},
            ),
        ] = 2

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
        sides = [[_points(diagram, dimension) for diagram in (first, second)] for dimension in first.listed]
        most = max(len(points) for both in sides for points in both)
        if most > MOST_PAIRS:
            raise Impossible(
                f"A diagram has {most:,} pairs in one dimension, and I compare at most {MOST_PAIRS:,}. Simplify first."
            )
        distinct = max(len(np.unique(points, axis=0)) for both in sides for points in both)
        excess = _EXCESS * (distinct > _MOST_FOR_EXACT)
        bottleneck, wasserstein = np.transpose(
            [_distances(one, other, self.params.order, excess) for one, other in sides]
        )
        return DiagramDistances(first, second, bottleneck, wasserstein, self.params.order, excess)


def _conversion(first: DataType, second: DataType) -> tuple[float, float]:
    if found := conversion(second.units, first.units) if first.units and second.units else (1, 0):
        return found
    raise Impossible(
        f"One diagram is in {first.units} and the other in {second.units}, which don't convert. "
        "To compare their shapes, normalise both fields first."
    )


def _points(diagram: PersistenceDiagram, dimension: int) -> Array:
    return np.asarray(np.column_stack([diagram.birth, diagram.death])[diagram.dimension == dimension])


def _distances(one: Array, other: Array, order: float, excess: float) -> tuple[float, float]:
    with needing("gudhi", "Comparing diagrams"):
        from gudhi import hera

    # The solvers' tolerances are absolute, so the largest move is scaled to 1.
    both = np.concatenate([one, other])
    low, extent = (both.min(), np.ptp(both)) if len(both) else (0, 0)
    if not extent:
        return 0, 0
    one, other = (one - low) / extent, (other - low) / extent
    longest = hera.bottleneck_distance(one, other, delta=0)
    if not longest:
        return 0, 0
    one, other = one / longest, other / longest
    if excess:
        total = hera.wasserstein_distance(one, other, order=order, internal_p=np.inf, delta=excess)
    else:
        total = _least_transport(one, other, order)
    return longest * extent, total * longest * extent


def _least_transport(one: Array, other: Array, order: float) -> float:
    """Equal pairs, which whole-numbered data has in thousands, move as one mass. The last mass is the diagonal's."""
    import ot
    from scipy.spatial.distance import cdist

    (ours, supply), (theirs, demand) = (np.unique(points, axis=0, return_counts=True) for points in (one, other))
    moves = np.block([[cdist(ours, theirs, "chebyshev"), np.diff(ours) / 2], [np.diff(theirs).T / 2, 0]])
    masses = np.append(supply, float(len(other))), np.append(demand, float(len(one)))
    return float(ot.emd2(*masses, moves**order, numItermax=10**9) ** (1 / order))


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

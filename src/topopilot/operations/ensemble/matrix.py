"""The distances between all the diagrams of an ensemble or a series, and their picture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations_with_replacement, product
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from topopilot.data.base import Data, counted
from topopilot.data.diagram import PersistenceDiagram, over_dimensions
from topopilot.data.ensemble import DistanceMatrix
from topopilot.data.record import Record
from topopilot.data.scene import Layer, MatrixChart
from topopilot.data.times import UNTIMED
from topopilot.data.units import of_difference
from topopilot.errors import Impossible
from topopilot.kernels.arrays import Array
from topopilot.kernels.threads import in_slabs
from topopilot.numerics.distance_matrices import similar_together
from topopilot.operations.draw.coloring import ColorScaleParameters
from topopilot.operations.draw.value_range import range_of
from topopilot.operations.scalar.distances import MOVES, NORMS, ORDER, Ground, check_in_range, trees_of
from topopilot.topology.diagrams.bottleneck import bottleneck_distance
from topopilot.topology.diagrams.pair_tree import PairTree
from topopilot.topology.diagrams.wasserstein import wasserstein_distance
from topopilot.workflow import parameters
from topopilot.workflow.node import Embedding, Results, SeriesOperation, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType, Takes

MOST_DIAGRAMS = 2000
_PAIRS_IN_A_GROUP, _LARGEST_GROUP = 20_000, 100

FiniteOnly = Annotated[
    bool,
    Field(
        description="Whether to leave out the pairs that never die, such as that of the lowest and the highest value. "
        "Otherwise they count with the values that the diagram lists."
    ),
    Meaning(
        "choice",
        choices={
            False: phrases("""
                including the essential pairs, including essential pairs, with the essential pairs,
                including the infinite pairs, including the min max pair, including the global pair
            """),
            True: phrases("finite pairs only, only the finite pairs, without the essential pairs"),
        },
    ),
]


class MatrixParameters(parameters.Parameters):
    """How two diagrams are compared."""

    order: Annotated[
        float,
        ORDER,
        Meaning(
            "number",
            words=("wasserstein order", "p"),
            choices={order: (f"{order} wasserstein", f"{order} wasserstein distance", f"w{order}") for order in (1, 2)},
        ),
    ] = 2
    distance: Annotated[
        Literal["wasserstein", "bottleneck"],
        Field(description="Wasserstein adds up all the moves of a matching, and bottleneck takes the longest."),
        Meaning(
            "choice",
            choices={name: (name, f"{name} distance", f"{name} metric") for name in ("wasserstein", "bottleneck")},
        ),
    ] = "wasserstein"
    ground: Ground = "chebyshev"
    finite_only: FiniteOnly = True


class OnAllDiagrams(SeriesOperation):
    """The base class of the operations that compare each diagram of a series with every other."""

    params: MatrixParameters
    in_common = ("order", "distance", "ground", "finite_only")
    takes = (
        Takes(
            (PersistenceDiagram,),
            series=True,
            members=True,
            advice="Name a folder of members, or a file with a member or a time axis.",
        ),
    )

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        if not 2 <= (steps := types[0].steps or 1) <= MOST_DIAGRAMS:
            found = counted(steps, types[0].timeline.noun)
            raise Impossible(f"I compare from 2 to {MOST_DIAGRAMS:,} diagrams with each other, and this has {found}.")

    @classmethod
    def output_type(cls, types: Sequence[DataType], values: Values) -> DataType:
        """The result is of no one step, so no picture or title steps through it."""
        return replace(super().output_type(types, values), steps=None, timeline=UNTIMED)

    @classmethod
    def needless(cls, values: Values, given: DataType) -> tuple[str, ...]:
        return ("order",) if "order" in values and values.get("distance") == "bottleneck" else ()


@dataclass(frozen=True, eq=False)
class DistanceBlock(Record):
    """The distances from one group of diagrams to another."""

    distances: Array


class ComputeDistanceMatrix(OnAllDiagrams):
    """Measures the exact distance between the persistence diagrams of every two members of an ensemble, or time steps
    of a series. Pairs match within their dimension, or with the diagonal.
    """

    class Parameters(MatrixParameters):
        pass

    gives = DistanceMatrix
    label = "distance matrix"
    words = phrases("""
        distances matrix, matrix of distances, pairwise distances, dissimilarity matrix, wasserstein matrix,
        pairwise wasserstein distances, matrix of wasserstein distances, distances between the members,
        distances between all members, distances between all the members, distances between members,
        wasserstein distance matrix, distances between all pairs, wasserstein distances between all pairs
    """)
    column_words: ClassVar[Mapping[str, tuple[str, ...]]] = {"distance": ()}
    superlatives: ClassVar[Mapping[str, tuple[str, bool]]] = {"most different": ("distance", False)}

    def evaluate(self, results: Results, step: int) -> Data:
        return self.run(results.over_time(self.inputs[0]), results)

    def run(self, diagrams: Sequence[PersistenceDiagram], results: Results) -> DistanceMatrix:
        """Blocks of the matrix are tasks of their own, so they can run on a cluster, and outlast a run that is cut."""
        params, first = self.params, diagrams[0]
        trees = [trees_of(diagram, params.finite_only) for diagram in diagrams]
        sizes = [sum(len(tree.counts) for tree in own) for own in trees]
        width = int(np.clip(_PAIRS_IN_A_GROUP // (np.mean(sizes) + 1), 2, _LARGEST_GROUP))
        blocks = list(combinations_with_replacement([slice(at, at + width) for at in range(0, len(trees), width)], 2))
        tasks = [
            partial(_block, trees[rows], trees[columns], rows == columns, dict(params)) for rows, columns in blocks
        ]
        distances = np.zeros((len(trees), len(trees)))
        for place, block in zip(blocks, results.of_blocks(self, 0, self.label, tasks), strict=True):
            distances[place] = block.distances
        check_in_range(distances.max())
        name = "bottleneck" if params.distance == "bottleneck" else f"{params.order:g}-Wasserstein"
        units, timeline = of_difference(first.units), self.inputs[0].type.timeline
        pairs = f"{'finite ' * params.finite_only}pairs of dimension {' and '.join(map(str, first.listed))}"
        remarks = [f"these are {name} distances of the {pairs}{units and f', in {units}'}, and {MOVES[params.ground]}"]
        if empty := [step for step, size in enumerate(sizes) if not size]:
            remarks.append(
                f"{counted(len(empty), 'diagram')} with no such pair, the first at {timeline.text(empty[0])}"
            )
        title = f"{name} distance" + (units and f" ({units})")
        return DistanceMatrix(distances + distances.T, timeline, title, tuple(remarks))


def _block(rows: list[list[PairTree]], columns: list[list[PairTree]], are_same: bool, values: Values) -> DistanceBlock:
    """Of a group with itself, only the entries above the diagonal."""
    distances, ground, order = np.zeros((len(rows), len(columns))), NORMS[values["ground"]], values["order"]
    entries = [(i, j) for i, j in product(range(len(rows)), range(len(columns))) if i < j or not are_same]

    def fill(start: int, stop: int) -> None:
        for i, j in entries[start:stop]:
            sides = zip(rows[i], columns[j], strict=True)
            if values["distance"] == "bottleneck":
                distances[i, j] = max(bottleneck_distance(*both, ground) for both in sides)
            else:
                distances[i, j] = over_dimensions([wasserstein_distance(*both, order, ground) for both in sides], order)

    in_slabs(fill, len(entries), grain=1)
    return DistanceBlock(distances)


class EmbedDistanceMatrix(Embedding):
    """Draws a distance matrix as coloured cells, in a pane of its own. Sorted, its clusters show as dark squares."""

    class Parameters(ColorScaleParameters):
        sort: Annotated[
            bool,
            Field(description="Whether to put similar members side by side, in place of their own order."),
            Meaning(
                "choice",
                choices={
                    True: phrases(
                        "sorted by similarity, ordered by similarity, reordered, sorted by cluster, seriated"
                    ),
                    False: phrases("in their own order, unsorted"),
                },
            ),
        ] = False

    params: Parameters
    takes = (Takes((DistanceMatrix,)),)
    label = "matrix picture"
    occupies = "pane"

    def draw(self, step: int, matrix: DistanceMatrix) -> Layer:
        order = similar_together(matrix.distances) if self.params.sort else np.arange(len(matrix.distances))
        labels, noun = tuple(np.array(matrix.labels())[order].tolist()), matrix.timeline.noun
        scale = self.params.color_scale(range_of(matrix.title, matrix.distances.ravel()))
        return Layer(None, (MatrixChart(matrix.distances[np.ix_(order, order)], scale, noun, noun, labels, labels),))


OPERATIONS = (ComputeDistanceMatrix, EmbedDistanceMatrix)

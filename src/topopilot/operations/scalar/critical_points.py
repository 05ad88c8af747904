"""The critical points of a scalar field."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Annotated, Literal, get_args

import numpy as np
from pydantic import AfterValidator, Field

from topopilot.data.base import Data
from topopilot.data.fields import ScalarField
from topopilot.data.pairs import ExtremumPairs
from topopilot.data.points import CriticalPoints
from topopilot.errors import BadParameter, Impossible
from topopilot.operations.points.common import Boundary
from topopilot.operations.points.names import KIND_WORDS, NEAR_KIND_WORDS, POINT_WORDS
from topopilot.operations.scalar.pairs import SCALAR_OR_BLOCKS, PairExtrema, function
from topopilot.operations.scalar.saddle_pairs import PairSaddles, SaddlePairs
from topopilot.operations.scalar.simplification import ASK_TO_SIMPLIFY, noise_advice
from topopilot.topology import scalar
from topopilot.topology.scalar.depth import contour_depths
from topopilot.workflow import parameters
from topopilot.workflow.node import Node, Operation, Results, Values
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.types import IN_BLOCKS, DataType

Wanted = Literal["minima", "saddles", "1-saddles", "2-saddles", "maxima"]
_CODES = {"minima": [0], "saddles": [1, 2, 4], "1-saddles": [1], "2-saddles": [2], "maxima": [3]}
_WHICH = Question(
    "which_points",
    "Which critical points?",
    (
        ("maxima", "the peaks"),
        ("minima", "the dips"),
        ("minima and maxima", "both, with no saddles"),
        ("all critical points", "minima, maxima and every saddle"),
        ("all critical points of the contour tree", "minima, maxima, and the saddles where features merge"),
        ("saddles of the contour tree", "only the saddles where features merge"),
    ),
)


def _names() -> dict[object, tuple[str, ...]]:
    """An index of 2 is a saddle's in 3D, and a maximum's in 2D."""
    names: dict[object, tuple[str, ...]] = {
        "minima": ("minima", *KIND_WORDS["minimum"]),
        "maxima": ("maxima", *KIND_WORDS["maximum"]),
        "saddles": ("saddles", *KIND_WORDS["saddle"]),
        "1-saddles": KIND_WORDS["1-saddle"],
        "2-saddles": KIND_WORDS["2-saddle"],
    }
    for kinds in (("minima", "1-saddles", "2-saddles", "maxima"), ("minima", "saddles", "maxima")):
        for chosen in (*combinations(kinds, 1), *combinations(kinds, 2)):
            index = " and ".join(str(kinds.index(kind)) for kind in chosen)
            said = (f"critical point of index {index}", f"critical points of index {index}")
            names[chosen] = (*names.get(chosen, ()), *said, f"index {index} critical point", f"index {index} point")
    names["minima", "maxima"] += ("extrema", "extremum", "extremes", "extreme point", "extremal point")
    return names


def _in_order(kinds: tuple[Wanted, ...]) -> tuple[Wanted, ...]:
    return tuple(kind for kind in get_args(Wanted) if kind in kinds)


class ComputeCriticalPoints(Operation):
    """Finds the minima, maxima and saddles of a scalar field: the points where its level sets appear, vanish, join or
    split. Each comes with its value and its persistence, and an extremum with the depth of its closed contours.
    """

    class Parameters(parameters.Parameters):
        kinds: Annotated[
            tuple[Wanted, ...],
            Field(min_length=1, description="The kinds to keep. 1-saddles and 2-saddles exist in 3D only."),
            AfterValidator(_in_order),
            Meaning(
                "choices",
                names=_names(),
                near_names={
                    "minima": NEAR_KIND_WORDS["minimum"],
                    "maxima": NEAR_KIND_WORDS["maximum"],
                    "1-saddles": NEAR_KIND_WORDS["1-saddle"],
                    "saddles": NEAR_KIND_WORDS["saddle"],
                    "2-saddles": NEAR_KIND_WORDS["2-saddle"],
                },
                everything=("minima", "saddles", "maxima"),
                question=_WHICH,
            ),
        ]
        on_contour_tree: Annotated[
            bool,
            Field(description="Keep only the nodes of the contour tree: extrema, and saddles where components merge."),
            Meaning(
                "choice",
                of_operation="ComputeContourTree",
                choices={True: phrases("on the contour tree, nodes of the contour tree")},
            ),
        ] = False
        boundary: Boundary = True
        pair_saddles: Annotated[
            bool,
            Field(description="In 3D, also give the persistence of saddle-saddle pairs, which takes longer."),
            Meaning(
                "choice",
                choices={True: phrases("saddle persistence, saddle saddle persistence, persistence of every saddle")},
            ),
        ] = False

    params: Parameters
    takes = SCALAR_OR_BLOCKS
    gives = CriticalPoints
    label = "critical points"
    words = POINT_WORDS
    guardrails = (ASK_TO_SIMPLIFY,)

    @classmethod
    def question(cls, parameter: str, types: Sequence[DataType]) -> Question:
        question = super().question(parameter, types)
        if question is not _WHICH or not types or types[0].grid.dimension == 2:
            return question
        advice = (
            " If you want saddles, I recommend the contour tree's: in 3D most saddles only open and close tunnels, "
            "and simplifying doesn't remove those, so there can be many thousands."
        )
        return replace(question, text=question.text + advice)

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        if types[0].grid.dimension == 2 and {"1-saddles", "2-saddles"} & set(values.get("kinds", ())):
            raise BadParameter("kinds", "kinds can't hold 1-saddles or 2-saddles: a 2D field has plain saddles.")
        if types[0].blocks and set(values.get("kinds", ())) - {"minima", "maxima"}:
            extrema = ("maxima", "minima", "minima and maxima")
            raise BadParameter("kinds", "kinds can't hold saddles: in blocks, only extrema are found.", extrema)
        if types[0].blocks and values.get("pair_saddles"):
            raise Impossible(f"Saddles can't be paired in blocks. {IN_BLOCKS}")

    def needs(self) -> tuple[Node, ...]:
        loops = self.params.pair_saddles and self.type.grid.dimension == 3
        return *self.inputs, PairExtrema(*self.inputs), *([PairSaddles(*self.inputs)] if loops else [])

    def evaluate(self, results: Results, step: int) -> Data:
        if not self.inputs[0].type.blocks:
            return super().evaluate(results, step)
        found: CriticalPoints = results.at(PairExtrema(*self.inputs), step).extrema()
        found = found.select(np.isin(found.codes, [code for kind in self.params.kinds for code in _CODES[kind]]))
        remarks = () if self.params.boundary else (f"{np.count_nonzero(found.on_boundary):,} on the boundary left out",)
        found = found.select(self.params.boundary | ~found.on_boundary)
        return replace(found, remarks=remarks + noise_advice(self.inputs[0], len(found)))

    def run(self, field: ScalarField, pairs: ExtremumPairs, loops: SaddlePairs | None = None) -> CriticalPoints:
        f, extrema_only = function(field), {*self.params.kinds} <= {"minima", "maxima"}
        found = scalar.extremal_vertices(f, pairs.pairs) if extrema_only else scalar.critical_vertices(f)
        kept = np.isin(found.kind, [code for kind in self.params.kinds for code in _CODES[kind]])
        if self.params.on_contour_tree and not extrema_only:
            kept &= np.isin(found.vertex, scalar.merge_tree_nodes(f))
        remarks: tuple[str, ...] = ()
        if not self.params.boundary:
            remarks = (f"{np.count_nonzero(kept & found.on_boundary):,} on the boundary left out",)
            kept &= ~found.on_boundary
        vertices, codes = found.vertex[kept], found.kind[kept]
        persistence = pairs.persistence_at(vertices)
        if loops:
            persistence = np.fmax(persistence, loops.persistence_at(vertices, field.grid.size))
        depth, (lows, highs) = np.full(len(vertices), np.nan), (codes == _CODES[kind] for kind in ("minima", "maxima"))
        depth[lows], depth[highs] = contour_depths(f, pairs.pairs, vertices[lows], vertices[highs])
        return CriticalPoints(
            grid=field.grid,
            positions=field.grid.positions(vertices),
            codes=codes,
            on_boundary=found.on_boundary[kept],
            blank=not len(found.vertex),
            remarks=remarks + noise_advice(self.inputs[0], len(vertices)),
            vertices=vertices,
            values=field.values[vertices].astype(np.float64),
            persistence=persistence,
            from_ties=np.where(np.isnan(persistence), found.from_ties[kept], persistence == 0),
            depth=depth,
        )


OPERATIONS = (ComputeCriticalPoints,)

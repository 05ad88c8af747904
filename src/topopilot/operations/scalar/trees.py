"""Merge trees, the contour tree, and their picture."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal, TypeVar

import numpy as np
from pydantic import Field

from topopilot.data.fields import ScalarField
from topopilot.data.kinds import scalar_kinds
from topopilot.data.mesh import Domain
from topopilot.data.scene import Balls, Layer, LegendEntry, Lines
from topopilot.data.trees import ContourTree, MergeTree, Tree
from topopilot.operations.draw.styles import (
    TUBE_WORDS,
    Colors,
    Radius,
    automatic_radius,
    check_color_keys,
    check_radii,
    kind_colors,
    legend_of,
    usual_radius,
)
from topopilot.operations.points.names import KIND_WORDS
from topopilot.operations.scalar.pairs import SCALAR, function
from topopilot.operations.scalar.simplification import ASK_TO_SIMPLIFY, noise_advice
from topopilot.topology import scalar
from topopilot.workflow import parameters
from topopilot.workflow.node import Embedding, Node, Operation, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType, Takes

AnyTree = TypeVar("AnyTree", bound=Tree)
_ARC_COLOR = (0.62, 0.62, 0.64)
_ARC_SHARE = 0.3


def _as_data(sort: type[AnyTree], tree: "scalar.TreeArcs", field: ScalarField, node: Node) -> AnyTree:
    arcs = np.searchsorted(tree.nodes, np.stack([tree.lower, tree.upper], axis=1))
    values = field.values[tree.nodes].astype(np.float64)
    return sort(
        field.grid, tree.nodes, tree.node_kinds, values, arcs, noise_advice(node.inputs[0], len(arcs)), field.title
    )


class ComputeMergeTree(Operation):
    """Follows the pieces below a rising level (or above a falling one) as they appear at extrema and merge at
    saddles. With minima as leaves it is the join tree, and with maxima the split tree.
    """

    class Parameters(parameters.Parameters):
        leaves: Annotated[
            Literal["minima", "maxima"],
            Field(description="The extrema that the branches start from."),
            Meaning(
                "choice",
                words=("leaves", "leaf", "leaved", "leaf nodes", "tips"),
                names={"minima": ("join tree",), "maxima": ("split tree",)},
                choices={
                    "minima": (*phrases("sublevel, sub level, sublevel set, sub level set"), *KIND_WORDS["minimum"]),
                    "maxima": (
                        *phrases("superlevel, super level, superlevel set, super level set"),
                        *KIND_WORDS["maximum"],
                    ),
                },
            ),
        ] = "minima"

    params: Parameters
    takes = SCALAR
    gives = MergeTree
    label = "merge tree"
    words = ("mergetree", "mtree", "tree")
    guardrails = (ASK_TO_SIMPLIFY,)

    def run(self, field: ScalarField) -> MergeTree:
        tree = _as_data(MergeTree, scalar.merge_tree(function(field), self.params.leaves), field, self)
        return replace(tree, leaves=self.params.leaves)


class ComputeContourTree(Operation):
    """Follows the pieces of a level set as the level rises: they appear and vanish at extrema, and join and split at
    saddles. It exists only on a domain with no holes through it; the merge trees always do.
    """

    takes = SCALAR
    gives = ContourTree
    label = "contour tree"
    words = ("contourtree", "ctree", "tree")
    near_words = phrases("tree of contours, tree of level sets, tree of the level sets, level set tree, reeb tree")
    guardrails = (ASK_TO_SIMPLIFY,)

    @classmethod
    def suits(cls, given: DataType) -> bool:
        return given.grid.periods is None

    def run(self, field: ScalarField) -> ContourTree:
        return _as_data(ContourTree, scalar.contour_tree(function(field)), field, self)


def _usual_edge_radius(grid: Domain) -> float:
    return _ARC_SHARE * usual_radius(grid)


class EmbedTree(Embedding):
    """Draws a tree where it lies in the domain: spheres for its nodes, coloured by kind, and tubes for its arcs."""

    class Parameters(parameters.Parameters):
        radius: Radius = None
        edge_radius: Annotated[
            float | None,
            Field(gt=0, description="The arcs' radius in the data's length units; null fits it to the spheres."),
            Meaning("number", words=TUBE_WORDS, unit="length", automatic=_usual_edge_radius),
        ] = None
        colors: Colors = {}

    params: Parameters
    takes = (Takes((Tree,)),)
    label = "tree picture"

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        check_color_keys(values.get("colors", {}), scalar_kinds(types[0].grid.dimension))
        check_radii(values, types[0].grid)

    def draw(self, step: int, tree: Tree) -> Layer:
        params = self.params
        radius = params.radius or automatic_radius(tree.grid, len(tree.vertices))
        edge_radius = params.edge_radius or _ARC_SHARE * radius
        colors, legend = (
            kind_colors(tree.codes, tree.kinds, params.colors),
            legend_of(tree.codes, tree.kinds, params.colors),
        )
        balls = Balls(tree.positions, radius, colors, facts=tree.node_table(), keeps_size=not params.radius)
        grey = np.tile(_ARC_COLOR, (len(tree.arcs), 1))
        arcs = Lines(
            balls.positions, tree.arcs, grey, edge_radius, keeps_size=not (params.radius or params.edge_radius)
        )
        legend.append(LegendEntry(f"{tree.noun} arcs ({len(tree.arcs):,})", _ARC_COLOR, "line"))
        return Layer(tree.grid, (arcs, balls), tuple(legend), {"radius": radius, "edge_radius": edge_radius})


OPERATIONS = (ComputeMergeTree, ComputeContourTree, EmbedTree)

"""Merge trees, the contour tree, the Reeb graph, and their picture."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal, TypeVar

import numpy as np
from pydantic import Field

from topopilot.data.fields import ScalarField
from topopilot.data.kinds import scalar_kinds
from topopilot.data.measures import region_moments
from topopilot.data.mesh import Domain
from topopilot.data.scene import Balls, Layer, LegendEntry, Lines
from topopilot.data.trees import ContourTree, MergeTree, ReebGraph, Tree
from topopilot.errors import Impossible
from topopilot.kernels.arrays import Array
from topopilot.operations.draw.styles import (
    TUBE_WORDS,
    Colors,
    Radius,
    across_seams,
    automatic_radius,
    check_color_keys,
    check_radii,
    kind_colors,
    legend_of,
    usual_radius,
)
from topopilot.operations.points.names import KIND_WORDS
from topopilot.operations.scalar.pairs import SCALAR, function, over_poles
from topopilot.operations.scalar.segmentation import nearest_inside
from topopilot.operations.scalar.simplification import ASK_TO_SIMPLIFY, noise_advice
from topopilot.topology import scalar
from topopilot.topology.scalar.reeb import reeb_graph
from topopilot.workflow import parameters
from topopilot.workflow.node import Embedding, Node, Operation, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType, Takes

AnyTree = TypeVar("AnyTree", bound=Tree)
_ARC_COLOR = (0.62, 0.62, 0.64)
_ARC_SHARE = 0.3
_BANDS = 3


def _as_data(sort: type[AnyTree], tree: "scalar.TreeArcs", field: ScalarField, node: Node) -> AnyTree:
    arcs, values = tree.ends, field.values[tree.nodes].astype(np.float64)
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
    near_words = phrases("disconnectivity graph, barrier tree")
    guardrails = (ASK_TO_SIMPLIFY,)

    def run(self, field: ScalarField) -> MergeTree:
        tree = _as_data(MergeTree, scalar.merge_tree(function(field), self.params.leaves), field, self)
        return replace(tree, leaves=self.params.leaves)


class ComputeContourTree(Operation):
    """Follows the pieces of a level set as the level rises: they appear and vanish at extrema, and join and split at
    saddles. It exists only on a domain with no holes through it; the Reeb graph and the merge trees always do.
    """

    takes = SCALAR
    gives = ContourTree
    label = "contour tree"
    words = ("contourtree", "ctree", "tree")
    near_words = phrases("tree of contours, tree of level sets, tree of the level sets, level set tree")
    guardrails = (ASK_TO_SIMPLIFY,)

    @classmethod
    def suits(cls, given: DataType) -> bool:
        return given.grid.periods is None

    def run(self, field: ScalarField) -> ContourTree:
        return _as_data(ContourTree, scalar.contour_tree(function(field)), field, self)


class ComputeReebGraph(Operation):
    """Follows the pieces of a level set as the level rises, on any domain. Where that is periodic or has holes or
    handles, pieces that split may join again, and the graph has loops. Elsewhere it is the contour tree.
    """

    takes = SCALAR
    gives = ReebGraph
    label = "Reeb graph"
    working_bytes = 48
    words = phrases("reeb, reebgraph, reeb tree, reeb skeleton")
    guardrails = (ASK_TO_SIMPLIFY,)

    def run(self, field: ScalarField) -> ReebGraph:
        f = function(field)
        with suppress(Impossible):  # Where it exists, it needs no sort of all the vertices.
            return _as_data(ReebGraph, scalar.contour_tree(f), field, self)
        arcs, arc_of_vertex = reeb_graph(f)
        graph = _as_data(ReebGraph, arcs, field, self)
        waypoints, waypoint_arcs = _waypoints(graph, field, over_poles(field, arc_of_vertex))
        return replace(graph, waypoints=waypoints, waypoint_arcs=waypoint_arcs)


def _waypoints(graph: ReebGraph, field: ScalarField, arc_of_vertex: Array) -> tuple[Array, Array]:
    """The middles of a few bands of values along each arc that lies on a loop or between two, and their arcs.

    A band may go right round a periodic domain, and then has no middle, so there each arc gets just one.
    """
    grid, count = graph.grid, _BANDS if graph.grid.periods is None else 1
    is_bent = np.append(_cyclic_core(graph.arcs, len(graph.vertices)), False)
    vertices = np.flatnonzero(is_bent[arc_of_vertex])
    own = arc_of_vertex[vertices].astype(np.int64)
    low, high = graph.values[graph.arcs[own]].T
    shares = (field.values[vertices] - low) / np.where(high > low, high - low, 1)
    bands = own * count + (shares * count).astype(np.int64).clip(0, count - 1)
    kept, firsts, numbers = np.unique(bands, return_index=True, return_inverse=True)
    labels = np.full(len(arc_of_vertex), -1, np.int32)
    labels[vertices] = numbers
    centroids = region_moments(grid, labels, vertices[firsts])[1]
    is_curved = len(grid.frame) > grid.dimension  # Then they are the axis of a tube.
    return centroids if is_curved else nearest_inside(grid, labels, centroids), kept // count


def _cyclic_core(arcs: Array, node_count: int) -> Array:
    """Which arcs remain when those that end in a leaf are taken away until none does."""
    degrees, remains = np.bincount(arcs.ravel(), minlength=node_count).tolist(), np.ones(len(arcs), bool)
    # The last arc at a node is what remains of the exclusive or of them all.
    last = np.zeros(node_count, np.int64)
    np.bitwise_xor.at(last, arcs, np.arange(len(arcs))[:, None])
    for node in range(node_count):
        while degrees[node] == 1:
            arc, degrees[node] = last[node], 0
            node, remains[arc] = arcs[arc, 0] + arcs[arc, 1] - node, False
            degrees[node] -= 1
            last[node] ^= arc
    return remains


def _usual_edge_radius(grid: Domain) -> float:
    return _ARC_SHARE * usual_radius(grid)


class EmbedTree(Embedding):
    """Draws a tree or a Reeb graph in its domain: spheres for its nodes, coloured by kind, and tubes for its arcs."""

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
        points, segments = tree.polylines()
        if isinstance(tree, ReebGraph):  # A loop round a periodic domain must be seen to cross the seam.
            points, segments, _ = across_seams(tree.grid, points, segments)
        grey = np.tile(_ARC_COLOR, (len(segments), 1))
        arcs = Lines(points, segments, grey, edge_radius, keeps_size=not (params.radius or params.edge_radius))
        legend.append(LegendEntry(f"{tree.noun} arcs ({len(tree.arcs):,})", _ARC_COLOR, "line"))
        return Layer(tree.grid, (arcs, balls), tuple(legend), {"radius": radius, "edge_radius": edge_radius})


OPERATIONS = (ComputeMergeTree, ComputeContourTree, ComputeReebGraph, EmbedTree)

"""A merge tree drawn flat, with value upward."""

from collections.abc import Sequence

import numpy as np

from topopilot.data.base import rows_of
from topopilot.data.flat_trees import FlatTree
from topopilot.data.kinds import scalar_kinds
from topopilot.data.scene import Dots, Layer, TreeChart
from topopilot.data.trees import MergeTree
from topopilot.kernels.arrays import Array
from topopilot.operations.draw.styles import Colors, check_color_keys, color_of
from topopilot.operations.draw.value_range import ValueRange, field_range, source_field
from topopilot.workflow import parameters
from topopilot.workflow.node import Embedding, Node, Operation, Values
from topopilot.workflow.parameters import phrases
from topopilot.workflow.types import DataType, Takes


class FlattenTree(Operation):
    """Lays a merge tree out in a plane, with value upward. Each leaf has a column, and its branch runs to the saddle
    where it joins an older one, so a branch is as long as its persistence. No lines cross.
    """

    takes = (Takes((MergeTree,)),)
    gives = FlatTree
    label = "flat layout"
    words = phrases("""
        flat drawing, flatten, flattened, planar layout, dendrogram, branch decomposition, flat view, flat diagram
    """)
    near_words = phrases("laid out flat, lay it flat, lay it out flat, drawn flat, draw it flat, it flat, flat tree")

    def run(self, tree: MergeTree) -> FlatTree:
        lower, upper = tree.arcs.T
        rises = np.bincount(lower).max(initial=0) <= 1
        parents = np.full(len(tree.vertices), -1)
        parents[lower if rises else upper] = upper if rises else lower
        ages = np.argsort(np.lexsort((tree.vertices, tree.values)))
        return FlatTree(tree, parents, _columns(parents, ages if rises else -ages))


def _columns(parents: Array, ages: Array) -> Array:
    """A node stands in the column of its eldest leaf. Younger subtrees go to whichever side of that is narrower."""
    children: list[list[int]] = [[] for _ in range(len(parents) + 1)]
    for node, parent in enumerate(parents.tolist()):
        children[parent].append(node)
    downward = list(children[-1])
    for node in downward:
        downward += children[node]
    eldest, widths, offsets = ages.tolist(), [[0, 0] for _ in children], [0] * len(children)
    for node in [*reversed(downward), -1]:
        if not children[node]:
            continue
        first, *others = sorted(children[node], key=eldest.__getitem__)
        widths[node] = spans = list(widths[first])
        for child in others:
            side = int(spans[1] <= spans[0])
            offsets[child] = (spans[side] + 1 + widths[child][1 - side]) * (1 if side else -1)
            spans[side] += 1 + sum(widths[child])
        if node >= 0:
            eldest[node] = eldest[first]
    offsets[-1] = widths[-1][0]
    for node in downward:
        offsets[node] += offsets[parents[node]]
    return np.array(offsets[:-1], np.int64)


class EmbedFlatTree(Embedding):
    """Draws a flat merge tree as a chart, in a pane of its own."""

    class Parameters(parameters.Parameters):
        colors: Colors = {}

    params: Parameters
    takes = (Takes((FlatTree,)),)
    label = "tree chart"
    occupies = "pane"

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        check_color_keys(values.get("colors", {}), scalar_kinds(types[0].grid.dimension))

    def needs(self) -> tuple[Node, ...]:
        return *self.inputs, field_range(source_field(self))

    def draw(self, step: int, flat: FlatTree, spread: ValueRange) -> Layer:
        tree, table, series = flat.tree, flat.table(), []
        for code, kind in enumerate(tree.kinds):
            if (rows := tree.codes == code).any():
                color, label = color_of(kind, self.params.colors), f"{kind.plural} ({rows.sum():,})"
                series.append(Dots(flat.columns[rows], tree.values[rows], color, label, rows_of(table, rows)))
        shape = flat.shape()
        strokes = shape.points[shape.segments][..., :2]
        return Layer(None, (TreeChart(tuple(series), strokes, tree.title, spread.low, spread.high),))


OPERATIONS = (FlattenTree, EmbedFlatTree)

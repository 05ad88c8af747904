"""A merge tree laid out in a plane."""

from dataclasses import dataclass

import numpy as np

from topopilot.data.base import Data, Shape, Table, counted
from topopilot.data.trees import MergeTree
from topopilot.kernels.arrays import Array


@dataclass(frozen=True, eq=False)
class FlatTree(Data):
    """A merge tree with a place on the page for each node.

    For each node of `tree`, `parents` gives the index of its parent, or -1, and `columns` its place from left to right.
    """

    noun = "flat merge tree"

    tree: MergeTree
    parents: Array
    columns: Array

    def table(self) -> Table:
        parents = np.where(self.parents >= 0, self.tree.vertices[self.parents], -1)
        return {**self.tree.node_table(), "column": self.columns, "parent_vertex": parents}

    def shape(self) -> Shape:
        """At (column, value, 0). An arc runs along its child's column to a corner, and across to its parent."""
        children = np.flatnonzero(self.parents >= 0)
        parents, nodes = self.parents[children], np.arange(len(self.parents))
        corners, heights = len(nodes) + np.arange(len(children)), np.append(nodes, parents)
        values = self.tree.values[heights]
        points = np.column_stack([self.columns[np.append(nodes, children)], values, np.zeros(len(values))])
        segments = np.column_stack([children, corners, corners, parents]).reshape(-1, 2)
        return Shape(
            points,
            segments,
            point_arrays={name: rows[heights] for name, rows in self.tree.shape().point_arrays.items()},
        )

    def findings(self) -> list[str]:
        return [counted(int(self.columns.max(initial=-1)) + 1, "branch", "branches")]

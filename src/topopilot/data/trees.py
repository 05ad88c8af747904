"""Merge trees, contour trees and Reeb graphs."""

from dataclasses import dataclass, field, replace

import numpy as np

from topopilot.data.base import Data, Shape, Table, counted, place_columns
from topopilot.data.kinds import Kind, code_list, names_of, scalar_kinds, tally
from topopilot.data.mesh import Domain
from topopilot.kernels.arrays import Array


@dataclass(frozen=True, eq=False)
class Tree(Data):
    """A tree whose m nodes are vertices of the domain.

    `vertices`, `codes` and `values` are (m,): each node's vertex id, its index in `kinds`, and the field's value there.
    `arcs` is (a, 2), and each row indexes a lower and an upper node.
    """

    noun = "tree"

    grid: Domain
    vertices: Array
    codes: Array
    values: Array
    arcs: Array
    remarks: tuple[str, ...] = ()
    title: str = "value"

    @property
    def positions(self) -> Array:
        return self.grid.positions(self.vertices)

    @property
    def kinds(self) -> tuple[Kind, ...]:
        return scalar_kinds(self.grid.dimension)

    @property
    def is_leaf(self) -> Array:
        """Whether each node ends a branch."""
        return np.asarray(np.bincount(self.arcs.ravel(), minlength=len(self.vertices)) == 1)

    def polylines(self) -> tuple[Array, Array]:
        """The (p, 3) points and the (s, 2) segments between them that draw the arcs."""
        return self.positions, self.arcs

    def node_table(self) -> Table:
        """A row for each node, where `table` has one for each arc."""
        own = {"vertex": self.vertices, "kind": names_of(self.codes, self.kinds), "value": self.values}
        return place_columns(self.grid, self.positions) | own

    def table(self) -> Table:
        lower, upper = self.arcs.T
        return {
            "lower_vertex": self.vertices[lower],
            "upper_vertex": self.vertices[upper],
            "lower_value": self.values[lower],
            "upper_value": self.values[upper],
        }

    def shape(self) -> Shape:
        nodes = {"CriticalType": self.codes.astype(np.int32), "Scalar": self.values, "VertexId": self.vertices}
        return Shape(self.positions, self.arcs, point_arrays=nodes)

    def array_meanings(self) -> dict[str, str]:
        return {"CriticalType": code_list(kind.name for kind in self.kinds)}

    def findings(self) -> list[str]:
        nodes = tally(self.codes, self.kinds) or "no nodes"
        return [f"{counted(len(self.arcs), 'arc')} between {nodes}", *self.remarks]


@dataclass(frozen=True, eq=False)
class TreeNodes(Data):
    """A tree's nodes without its arcs, for an export."""

    noun = "tree's nodes"

    tree: Tree

    def table(self) -> Table:
        return self.tree.node_table()

    def shape(self) -> Shape:
        return replace(self.tree.shape(), segments=None)


@dataclass(frozen=True, eq=False)
class MergeTree(Tree):
    """How the components of sublevel or superlevel sets merge. Its `leaves` are "minima" or "maxima"."""

    noun = "merge tree"

    leaves: str = "minima"

    @property
    def is_leaf(self) -> Array:
        """The root is none."""
        return np.asarray(np.bincount(self.arcs[:, int(self.leaves == "minima")], minlength=len(self.vertices)) == 0)


class ContourTree(Tree):
    """How a field's contours appear, join, split and vanish as the level rises."""

    noun = "contour tree"


@dataclass(frozen=True, eq=False)
class ReebGraph(Tree):
    """The same as a contour tree, on a domain where its arcs can form loops. Two arcs may have the same ends.

    So that those can be told apart, an arc is drawn through its `waypoints`, which are (w, 3), by arc and then rising.
    `waypoint_arcs` is (w,), and has the arc of each.
    """

    noun = "Reeb graph"

    waypoints: Array = field(default_factory=lambda: np.empty((0, 3)))
    waypoint_arcs: Array = field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def loop_count(self) -> int:
        """How many arcs must be cut to leave a forest."""
        from scipy.sparse import coo_array, csgraph

        graph = coo_array((np.ones(len(self.arcs)), tuple(self.arcs.T)), (len(self.vertices),) * 2)
        return len(self.arcs) - len(self.vertices) + int(csgraph.connected_components(graph, directed=False)[0])

    def polylines(self) -> tuple[Array, Array]:
        rows, (lower, upper) = np.arange(len(self.arcs)), self.arcs.T
        owners = np.concatenate([rows, self.waypoint_arcs, rows])
        order = np.argsort(owners, kind="stable")
        stops = np.concatenate([lower, len(self.vertices) + np.arange(len(self.waypoints)), upper])[order]
        segments = np.column_stack([stops[:-1], stops[1:]])[np.diff(owners[order]) == 0]
        return np.concatenate([self.positions, self.waypoints]), segments

    def findings(self) -> list[str]:
        arcs, *remarks = super().findings()
        return [arcs, counted(loops, "loop") if (loops := self.loop_count) else "no loop", *remarks]

"""One region for each arc of a tree or a Reeb graph."""

import numpy as np

from topopilot.data.base import Table, counted, place_columns
from topopilot.data.fields import ScalarField
from topopilot.data.measures import integral_unit, region_moments, size_meaning
from topopilot.data.regions import ArcRegions
from topopilot.data.trees import ContourTree, MergeTree, Tree
from topopilot.kernels.arrays import Array
from topopilot.operations.scalar.pairs import function, over_poles
from topopilot.operations.scalar.simplification import unsimplified
from topopilot.topology.scalar.adjacency import MAXIMA, MINIMA
from topopilot.topology.scalar.contour_arcs import contour_tree_arcs
from topopilot.topology.scalar.reeb import merge_tree_arcs, reeb_graph
from topopilot.workflow.node import Node, Operation
from topopilot.workflow.parameters import phrases
from topopilot.workflow.types import Takes


class ComputeTreeSegmentation(Operation):
    """Gives each arc of a merge tree, a contour tree or a Reeb graph its region: the points whose contours lie on that
    arc. The table has each region's arc, size, integral and centroid. Integrals are of the unsimplified values.
    """

    takes = (Takes((Tree,)),)
    gives = ArcRegions
    label = "tree segmentation"
    working_bytes = 60
    words = phrases("""
        arc segmentation, arc region, segmentation by arc, segment by arc, segmented by arc, region of each arc,
        region for each arc, region per arc, regions of its arcs, regions of the arcs, segment it by arc,
        segmentation by its arcs, segment by the arcs, one region per arc
    """)
    bundles = {f"{graph} segmentation": (graph,) for graph in ("contour tree", "Reeb graph")}

    def needs(self) -> tuple[Node, ...]:
        (field,) = self.inputs[0].inputs
        return *self.inputs, field, unsimplified(field)

    def run(self, tree: Tree, field: ScalarField, original: ScalarField) -> ArcRegions:
        grid, ends = tree.grid, tree.vertices[tree.arcs]
        labels = over_poles(field, _arc_of_each_vertex(tree, field))
        sums, centroids = region_moments(grid, labels, ends[:, 0], original.values)
        unit, scale = integral_unit(grid, original.units)
        features: Table = {
            "region": np.arange(len(ends)),
            **tree.table(),
            "leaf": np.logical_or(*tree.is_leaf[tree.arcs.T]),
            "points": sums.points,
            "size": sums.size,
            "integral": sums.integral * scale,
            **place_columns(grid, centroids),
        }
        remarks = [f"one for each arc of the {tree.noun}", f"sizes are {size_meaning(grid)}"]
        remarks += [f"integrals are in {unit}"] if unit else []
        if empty := int(np.count_nonzero(sums.points == 0)):
            remarks.append(f"{counted(empty, 'arc holds', 'arcs hold')} no sample")
        return ArcRegions(grid, labels, features, tuple(remarks))


def _arc_of_each_vertex(tree: Tree, field: ScalarField) -> Array:
    f, ends = function(field), tree.vertices[tree.arcs]
    if isinstance(tree, MergeTree):
        return merge_tree_arcs(f, ends, MINIMA if tree.leaves == "minima" else MAXIMA)
    if isinstance(tree, ContourTree):
        return contour_tree_arcs(f, tree.vertices, tree.arcs)
    graph, arcs = reeb_graph(f, tree.vertices[np.bincount(tree.arcs[:, 0], minlength=len(tree.vertices)) > 1])
    # The tree has the same arcs, but perhaps in another order.
    rows = np.full(len(ends) + 1, -1, np.int32)
    rows[np.lexsort((graph.upper, graph.lower))] = np.lexsort(ends.T[::-1])
    return np.asarray(rows[arcs])


OPERATIONS = (ComputeTreeSegmentation,)

"""The topology of piecewise linear scalar fields: exact, threaded, and with no sort of all the vertices.

The algorithms don't know what kind of complex a field lives on. They read it through `Neighbours` and `Links`, which
`lattice` and `mesh` provide.
"""

from topopilot.topology.scalar.critical import CriticalType, CriticalVertices, critical_vertices, extremal_vertices
from topopilot.topology.scalar.function import Function
from topopilot.topology.scalar.pairs import Pairs, extremum_pairs
from topopilot.topology.scalar.segmentation import flow_ends, regions
from topopilot.topology.scalar.simplification import Simplified, simplify
from topopilot.topology.scalar.trees import TreeArcs, contour_tree, merge_tree, merge_tree_nodes

__all__ = [
    "CriticalType",
    "CriticalVertices",
    "Function",
    "Pairs",
    "Simplified",
    "TreeArcs",
    "contour_tree",
    "critical_vertices",
    "extremal_vertices",
    "extremum_pairs",
    "flow_ends",
    "merge_tree",
    "merge_tree_nodes",
    "regions",
    "simplify",
]

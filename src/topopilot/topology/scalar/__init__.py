"""The topology of piecewise linear scalar fields: exact, threaded, and with no sort of all the vertices.

Start from a `Function`, and pass it to `critical_vertices`, `extremum_pairs`, `simplify`, `merge_tree` or
`contour_tree`. The algorithms don't know what kind of complex it lives on. They read that through `Neighbours` and
`LinkCounts`, which the modules `lattice` and `mesh` provide.

These words are used throughout:

- The *keys* are an (n,) integer array that compares as the values do. Equal keys are ordered by vertex id.
- The *link* of a vertex is the ring or shell of simplices around it. Its lower link is the part on lower vertices.
- A *side* is `MINIMA` or `MAXIMA`. Each algorithm is written once, and *deeper* means nearer to that side's extrema.
- A *fork* is a vertex whose deeper link has several components, and a *gate* is one neighbour in each of them.
- A *piece* is a connected component of the domain. Missing vertices can cut a domain into several.
- Of two extrema the deeper is the *elder*. When their components merge, the younger is paired with the saddle.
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

"""Critical vertices, by the components of their lower and upper links."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.topology.scalar.adjacency import LinkCounts, distinct
from topopilot.topology.scalar.function import Function, value_keys, vertex_levels
from topopilot.topology.scalar.links import boundary_and_ties, links_of, neighbours_of
from topopilot.topology.scalar.pairs import Pairs


class CriticalType(IntEnum):
    """The codes that the Topology ToolKit (TTK) uses. `SADDLE` is any simple saddle in 2D, and a 1-saddle in 3D."""

    MINIMUM = 0
    SADDLE = 1
    TWO_SADDLE = 2
    MAXIMUM = 3
    MULTI_SADDLE = 4


@dataclass(frozen=True, eq=False)
class CriticalVertices:
    """The m critical vertices of a field, sorted by id.

    `vertex` is (m,) int64, and `kind` is (m,) int8 with the codes of `CriticalType`. The other two are (m,) booleans.
    `on_boundary` marks a vertex at the edge of the domain, or beside a missing one.

    `from_ties` marks a vertex that would be regular if its ties with neighbours of equal value were broken some other
    way. That is a local test, so it also holds for the one vertex that stands for a flat summit or floor, however
    prominent. Persistence tells those apart.
    """

    vertex: Array
    kind: Array
    on_boundary: Array
    from_ties: Array


def critical_vertices(f: Function) -> CriticalVertices:
    """Find and classify every critical vertex of a field.

    A vertex is regular if its lower and its upper link each have one component. It is a minimum if the lower link is
    empty, a maximum if the upper one is, and a saddle otherwise. This is the piecewise linear criterion that goes back
    to Banchoff (1970).
    """
    neighbours = neighbours_of(f.complex)
    links = links_of(f.complex, neighbours, vertex_levels(f))
    vertex = links.vertex.astype(np.int64, copy=False)
    on_boundary, from_ties = boundary_and_ties(f.complex, neighbours, value_keys(f.values), vertex)
    return CriticalVertices(vertex, kinds_of(links, f.complex.dimension), on_boundary, from_ties)


def extremal_vertices(f: Function, pairs: Pairs) -> CriticalVertices:
    """The minima and maxima alone, which the `pairs` of `f` list without another pass over the links."""
    minima = np.append(pairs.minima, pairs.piece_minima)
    vertex = distinct(minima, pairs.maxima, pairs.piece_maxima)
    kind = np.where(np.isin(vertex, minima), CriticalType.MINIMUM, CriticalType.MAXIMUM).astype(np.int8)
    doubts = boundary_and_ties(f.complex, neighbours_of(f.complex), value_keys(f.values), vertex)
    return CriticalVertices(vertex, kind, *doubts)


def kinds_of(links: LinkCounts, dimension: int) -> Array:
    """The int8 `CriticalType` of each vertex in `links`, on a domain of this dimension."""
    by_components = np.full((4, 4), CriticalType.MULTI_SADDLE, np.int8)
    if dimension == 2:
        by_components[1:3, 1:3] = CriticalType.SADDLE
    else:
        by_components[2, 1], by_components[1, 2] = CriticalType.SADDLE, CriticalType.TWO_SADDLE
    by_components[:, 0] = CriticalType.MAXIMUM
    by_components[0, :] = CriticalType.MINIMUM
    kinds: Array = by_components[np.minimum(links.lower, 3), np.minimum(links.upper, 3)]
    return kinds

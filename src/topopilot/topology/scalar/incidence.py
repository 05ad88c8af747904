"""The edges and triangles at each vertex, in the patterns of `Neighbours`."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.topology.complexes import Complex, Lattice, Triangulation
from topopilot.topology.scalar.adjacency import Neighbours
from topopilot.topology.scalar.lattice import directions, link_edges


class Incidence(NamedTuple):
    """A numbering of the edges, and the triangles around each vertex. A *slot* is an index into `Neighbours.steps`.

    At vertex v, the edge to the neighbour in a slot has the number `stride * v + edges[slot]`, which is below `total`.

    If v has the pattern p, `rims[first_rim[p]:first_rim[p + 1]]` has a row for each triangle at v. The row holds the
    slots of the two other corners, the edge between them, numbered as above, and the slot that leads from each of them
    to the other. Slots are counted from the first of their pattern.
    """

    total: int
    stride: int
    edges: Array
    first_rim: Array
    rims: Array


def incidence_of(complex: Complex, neighbours: Neighbours) -> Incidence:
    """Number the edges of a complex, and list the triangles at each vertex."""
    return _of_lattice(complex, neighbours) if isinstance(complex, Lattice) else _of_mesh(complex, neighbours)


def _of_lattice(lattice: Lattice, neighbours: Neighbours) -> Incidence:
    """Each vertex owns the edges that lead forward from it."""
    ways = directions(lattice.dimension)
    stride, steps = len(ways) // 2, neighbours.steps.reshape(-1, len(ways))
    edges = np.arange(len(ways)) % stride + stride * steps * (np.arange(len(ways)) >= stride)
    one, other = np.nonzero(link_edges(lattice.dimension))
    way = ((ways[other] - ways[one])[:, None] == ways).all(axis=2).argmax(axis=1)
    one, other, way = (column[way < stride] for column in (one, other, way))
    columns = np.broadcast_arrays(one, other, stride * steps[:, one] + way, way, way + stride)
    rims = np.stack(columns, axis=2).reshape(-1, len(columns))
    return Incidence(stride * lattice.size, stride, edges.ravel(), np.arange(len(steps) + 1) * len(way), rims)


def _of_mesh(mesh: Triangulation, neighbours: Neighbours) -> Incidence:
    """An edge is numbered by its slot at its lesser vertex."""
    hubs = np.repeat(np.arange(mesh.size), np.diff(neighbours.first))
    others = hubs + neighbours.steps
    ranked = np.argsort(hubs * mesh.size + others)
    codes = (hubs * mesh.size + others)[ranked]

    def slots(hub: Array, other: Array) -> Array:
        return np.asarray(ranked[np.searchsorted(codes, hub * mesh.size + other)])

    edges = slots(np.minimum(hubs, others), np.maximum(hubs, others))
    faces = list(combinations(range(mesh.dimension + 1), 3))
    triangles = np.sort(mesh.cells.astype(np.int64), axis=1)[:, faces].reshape(-1, 3)
    distinct = np.unique(slots(*triangles.T[:2]) * mesh.size + triangles[:, 2], return_index=True)[1]
    corners = np.concatenate([np.roll(triangles[distinct], turn, axis=1) for turn in range(3)])
    hub, one, other = corners[np.argsort(corners[:, 0], kind="stable")].T
    sides = (hub, one), (hub, other), (one, other), (other, one)
    own = [slots(start, end) - neighbours.first[start] for start, end in sides]
    rims = np.stack([*own[:2], edges[neighbours.first[one] + own[2]], *own[2:]], axis=1)
    return Incidence(len(edges), 0, edges, np.searchsorted(hub, np.arange(mesh.size + 1)), rims)

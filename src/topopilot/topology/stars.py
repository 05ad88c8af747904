"""What lies around each vertex of a triangulation. The latest are kept, as every step of a series asks again."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel
from topopilot.kernels.threads import in_slabs
from topopilot.topology.complexes import Triangulation


class Stars(NamedTuple):
    """The cells around each vertex: v is in the rows `around[first[v]:first[v + 1]]` of `cells`. All are int64."""

    cells: Array
    first: Array
    around: Array


def incidence(size: int, rows: Array) -> Stars:
    """Invert a (c, k) table of ids below `size`, to find the rows that hold each id."""
    cells = np.array(rows, np.int64, order="C")
    first = np.concatenate([[0], np.cumsum(np.bincount(cells.ravel(), minlength=size))])
    around = np.empty(cells.size, np.int64)
    _list_cells(cells, first[:-1].copy(), around)
    return Stars(cells, first, around)


@lru_cache(maxsize=2)
def stars_of(mesh: Triangulation) -> Stars:
    """The cells around each vertex of a mesh."""
    return incidence(mesh.size, mesh.cells)


@lru_cache(maxsize=2)
def adjacency_of(mesh: Triangulation) -> tuple[Array, Array]:
    """The neighbours of each vertex, as int64 `first` and `others`: those of v are `others[first[v]:first[v + 1]]`."""
    stars, first = stars_of(mesh), np.zeros(mesh.size + 1, np.int64)
    others = np.empty(len(stars.around) * mesh.dimension, np.int64)
    _list_neighbours(*stars, np.full(mesh.size, -1), first, others)
    return first, others[: first[-1]].copy()


def edges_of(mesh: Triangulation) -> Array:
    """Each edge once, as (2, k) with the lesser vertex first."""
    first, others = adjacency_of(mesh)
    ends = np.stack([np.repeat(np.arange(mesh.size), np.diff(first)), others])
    return ends[:, ends[0] < ends[1]]


@lru_cache(maxsize=2)
def boundary_of(mesh: Triangulation) -> Array:
    """The facets that belong to one cell only, a row of vertices for each."""
    stars = stars_of(mesh)
    exposed = np.ones(stars.cells.shape, np.bool_)
    in_slabs(_cover_facets, len(exposed), *stars, exposed, grain=4096)
    cell, opposite = np.nonzero(exposed)
    return np.asarray(
        stars.cells[cell[:, None], (opposite[:, None] + np.arange(1, mesh.dimension + 1)) % len(exposed.T)]
    )


@kernel
def _list_cells(cells: Array, free: Array, around: Array) -> None:
    """Write each cell's number at the next `free` place in `around` of each of its vertices."""
    for cell in range(len(cells)):
        for corner in range(cells.shape[1]):
            around[free[cells[cell, corner]]] = cell
            free[cells[cell, corner]] += 1


@kernel
def _list_neighbours(
    cells: Array, first_cell: Array, around: Array, seen_from: Array, first: Array, others: Array
) -> None:
    """Fill `first` and `others` as `adjacency_of` gives them. `seen_from` keeps a neighbour from being listed twice."""
    count = 0
    for vertex in range(len(seen_from)):
        seen_from[vertex] = vertex
        for slot in range(first_cell[vertex], first_cell[vertex + 1]):
            for corner in range(cells.shape[1]):
                other = cells[around[slot], corner]
                if seen_from[other] != vertex:
                    seen_from[other], others[count] = vertex, other
                    count += 1
        first[vertex + 1] = count


@kernel
def _cover_facets(start: int, stop: int, cells: Array, first: Array, around: Array, exposed: Array) -> None:
    """Every facet has one of its cell's first two vertices. A cell that is listed twice doesn't cover itself."""
    corners = cells.shape[1]
    for cell in range(start, stop):
        for own in range(2):
            for slot in range(first[cells[cell, own]], first[cells[cell, own] + 1]):
                unshared = lacking = 0
                for corner in range(corners):
                    shared = False
                    for other in range(corners):
                        shared |= cells[around[slot], other] == cells[cell, corner]
                    if not shared:
                        unshared, lacking = unshared + 1, corner
                if unshared == 1:
                    exposed[cell, lacking] = False

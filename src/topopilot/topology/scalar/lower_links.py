"""A spanning forest of each vertex's lower link, which is a discrete gradient of the field.

The edge to a root of the forest is paired with the vertex, or is critical. The edge to any other lower neighbour is
paired with the triangle that it spans with the edge to its parent. This is the matching of lower stars by Robins, Wood
and Sheppard (2011), but it needs only the set of lower neighbours, so on a lattice it comes from a table.
"""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.topology.complexes import Complex, Lattice
from topopilot.topology.scalar import lattice
from topopilot.topology.scalar.adjacency import LinkCounts, Neighbours
from topopilot.topology.scalar.function import MISSING, as_keys
from topopilot.topology.scalar.incidence import Incidence, incidence_of
from topopilot.topology.scalar.links import links_of

ABOVE, FIRST_ROOT, LATER_ROOT = -1, -2, -3
_UNREACHED = -4
_ABSENT, _OPEN, _SETTLED = 0, 1, 2


class LinkForests(NamedTuple):
    """The forests of all lower links. Vertices share one if they have the same number in `forest`.

    In forest k, the neighbour in slot s has the entry `hinges[first_hinge[k] + s]`. That is `ABOVE`, one of the two
    kinds of root, or else twice the row of `Incidence.rims` that joins it to its parent, plus its own column there.

    `closers[first_closer[k]:first_closer[k + 1]]` lists rims that close loops in the link: enough to span them all.
    """

    forest: Array
    first_hinge: Array
    hinges: Array
    first_closer: Array
    closers: Array


def lower_links(
    complex: Complex, neighbours: Neighbours, incidence: Incidence, levels: Array
) -> tuple[LinkCounts, LinkForests]:
    """Count the components of the links under the (n,) `levels`, and span the lower ones."""
    if isinstance(complex, Lattice):
        masks = np.empty(len(levels), np.uint16)
        return lattice.links_of(complex, neighbours, levels, masks), LinkForests(masks, *_tabled(complex.dimension))
    keys, hubs = as_keys(levels), np.repeat(neighbours.pattern, np.diff(neighbours.first))
    own, other = keys[hubs], keys[hubs + neighbours.steps]
    is_lower = (other != MISSING) & ((other < own) | ((other == own) & (neighbours.steps < 0)))
    rims = np.stack([incidence.first_rim[:-1], incidence.first_rim[1:]], axis=1)
    spanned = _forests(neighbours.first, is_lower, other, rims, incidence.rims, np.empty((0, 3), np.int64))
    return links_of(complex, neighbours, keys), LinkForests(neighbours.pattern, neighbours.first, *spanned)


@cache
def _tabled(dimension: int) -> tuple[Array, Array, Array, Array]:
    """The forest of every set of neighbours on a lattice. The rims are the same in every pattern."""
    block = Lattice((3, 3, 3 if dimension == 3 else 1))
    incidence = incidence_of(block, lattice.neighbours_of(block))
    rims, is_lower = incidence.rims[: incidence.first_rim[1]], lattice.members(dimension)
    row_of = {(min(one, other), max(one, other)): row for row, (one, other) in enumerate(rims[:, :2].tolist())}
    triples = (list(combinations(triple, 2)) for triple in combinations(range(is_lower.shape[1]), 3))
    faces = np.array([[row_of[side] for side in sides] for sides in triples if row_of.keys() >= set(sides)], np.int64)
    first = np.arange(len(is_lower) + 1) * is_lower.shape[1]
    heights, spans = -lattice.steepness(dimension).ravel(), np.tile([0, len(rims)], (len(is_lower), 1))
    hinges, first_closer, closers = _forests(first, is_lower.ravel(), heights, spans, rims, faces.reshape(-1, 3))
    return first.astype(np.int32), hinges.astype(np.int8), first_closer.astype(np.int32), closers


def _forests(
    first: Array, is_lower: Array, heights: Array, spans: Array, rims: Array, faces: Array
) -> tuple[Array, Array, Array]:
    """Link k has the slots from `first[k]`, and the rims within `spans[k]`. Roots are chosen by least height."""
    hinges, counts = np.where(is_lower, _UNREACHED, ABOVE), spans[:, 1] - spans[:, 0]
    first_closer, closers = np.zeros(len(first), np.int64), np.empty(counts.sum(), np.int64)
    depths, states = np.empty(np.diff(first).max(initial=0), np.int64), np.empty(counts.max(initial=0), np.int64)
    _span(first, heights, spans, rims, faces, hinges, first_closer, closers, depths, states)
    return hinges, first_closer, closers[: first_closer[-1]].copy()


@in_place_kernel
def _span(
    first: Array,
    heights: Array,
    spans: Array,
    rims: Array,
    faces: Array,
    all_hinges: Array,
    first_closer: Array,
    closers: Array,
    depths: Array,
    states: Array,
) -> None:
    """Search each link breadth first. A rim is settled once the forest and the closers so far account for it.

    `faces` lists triangles of the link by their rims. Without them the closers are more than are needed.
    """
    count = 0
    for link in range(len(spans)):
        hinges, start, stop = all_hinges[first[link] : first[link + 1]], spans[link, 0], spans[link, 1]
        for rim in range(start, stop):
            states[rim - start] = _ABSENT if hinges[rims[rim, 0]] == ABOVE or hinges[rims[rim, 1]] == ABOVE else _OPEN
        for slot in range(len(hinges)):
            depths[slot] = -1
        depth = 0
        while True:
            root = -1
            for slot in range(len(hinges)):
                if hinges[slot] == _UNREACHED and (
                    root < 0 or heights[first[link] + slot] < heights[first[link] + root]
                ):
                    root = slot
            if root < 0:
                break
            hinges[root], depths[root], growing = LATER_ROOT if depth else FIRST_ROOT, depth, True
            while growing:
                growing = False
                for hinge in range(2 * start, 2 * stop):
                    child, parent = rims[hinge >> 1, hinge & 1], rims[hinge >> 1, ~hinge & 1]
                    if depths[parent] == depth and hinges[child] == _UNREACHED:
                        hinges[child], depths[child], growing = hinge, depth + 1, True
                        states[(hinge >> 1) - start] = _SETTLED
                depth += 1
        for rim in range(start, stop):
            growing = states[rim - start] == _OPEN
            while growing:
                growing = False
                for face in range(len(faces)):
                    a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
                    if states[a] + states[b] + states[c] == 2 * _SETTLED + _OPEN:
                        states[a] = states[b] = states[c] = _SETTLED
                        growing = True
            if states[rim - start] == _OPEN:
                states[rim - start], closers[count] = _SETTLED, rim
                count += 1
        first_closer[link + 1] = count

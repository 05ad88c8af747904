"""The lines of the Morse-Smale complex: the paths from saddles to extrema, by the steps of the segmentation."""

from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel
from topopilot.topology.scalar.adjacency import MAXIMA, MINIMA, find, precedes
from topopilot.topology.scalar.function import MISSING, Function, vertex_keys
from topopilot.topology.scalar.incidence import incidence_of
from topopilot.topology.scalar.links import links_of, neighbours_of


class Paths(NamedTuple):
    """The vertices of all paths, one path after another, and how many each has. A path begins with its saddle."""

    vertices: Array
    lengths: Array


def separatrices(f: Function) -> tuple[Paths, Paths]:
    """The paths down and the paths up. One leaves through the deepest vertex of each part of a saddle's link.

    In 3D a side on which the link has one part bounds a surface, and gives no line.
    """
    neighbours, keys = neighbours_of(f.complex), vertex_keys(f)
    links, incidence = links_of(f.complex, neighbours, keys), incidence_of(f.complex, neighbours)
    parts = np.empty(int(np.diff(neighbours.first).max(initial=0)), np.int64)

    def paths(side: int) -> Paths:
        fewest = f.complex.dimension - 1
        saddles = links.vertices_where((links.components(side) >= fewest) & (links.components(~side) > 0))
        found = _trace(
            saddles, side, keys, *neighbours, incidence.first_rim, incidence.rims, parts, np.full(len(keys), -1)
        )
        return Paths(*found)

    return paths(MINIMA), paths(MAXIMA)


@kernel
def _is_deeper(vertex: int, other: int, side: int, keys: Array) -> bool:
    return keys[vertex] != MISSING and precedes(keys[vertex] ^ side, vertex ^ side, keys[other] ^ side, other ^ side)


@kernel
def _trace(
    saddles: Array,
    side: int,
    keys: Array,
    pattern: Array,
    first: Array,
    steps: Array,
    first_rim: Array,
    rims: Array,
    parts: Array,
    onward: Array,
) -> tuple[Array, Array]:
    """`parts` is a union-find forest on one link, rooted at deepest vertices. `onward` remembers each next step."""
    vertices, lengths = [0][:0], [0][:0]
    for saddle in saddles:
        link = saddle + steps[first[pattern[saddle]] : first[pattern[saddle] + 1]]
        for slot in range(len(link)):
            parts[slot] = slot if _is_deeper(link[slot], saddle, side, keys) else -1
        for rim in range(first_rim[pattern[saddle]], first_rim[pattern[saddle] + 1]):
            if parts[rims[rim, 0]] >= 0 and parts[rims[rim, 1]] >= 0:
                one, other = find(parts, rims[rim, 0]), find(parts, rims[rim, 1])
                parts[one] = parts[other] = one if _is_deeper(link[one], link[other], side, keys) else other
        for gate in range(len(link)):
            if parts[gate] != gate:
                continue
            start, vertex = len(vertices), link[gate]
            vertices.append(saddle)
            while vertex != vertices[-1]:
                vertices.append(vertex)
                if onward[vertex] < 0:
                    onward[vertex] = vertex
                    for slot in range(first[pattern[vertex]], first[pattern[vertex] + 1]):
                        if _is_deeper(vertex + steps[slot], onward[vertex], side, keys):
                            onward[vertex] = vertex + steps[slot]
                vertex = onward[vertex]
            lengths.append(len(vertices) - start)
    return np.array(vertices), np.array(lengths)

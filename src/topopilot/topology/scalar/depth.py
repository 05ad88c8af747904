"""How deep the outermost closed contour round each extremum lies.

A contour is closed while the region inside it keeps clear of the boundary, and it belongs to the deepest extremum of
that region. So the depth is an extremum's persistence, with the outside of the domain as the eldest of all.
"""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel
from topopilot.topology.complexes import Complex, Lattice
from topopilot.topology.scalar.adjacency import MAXIMA, MINIMA, Neighbours
from topopilot.topology.scalar.descent import Descent
from topopilot.topology.scalar.function import MISSING, Function, vertex_keys, vertex_levels
from topopilot.topology.scalar.lattice import spanned
from topopilot.topology.scalar.links import links_of, neighbours_of
from topopilot.topology.scalar.pairs import Pairs
from topopilot.topology.stars import boundary_of


def contour_depths(f: Function, pairs: Pairs, minima: Array, maxima: Array) -> tuple[Array, Array]:
    """The float64 depths of some minima and of some maxima, which are given by their vertex ids.

    `pairs` are the `extremum_pairs` of `f`. An extremum on the boundary, or beside a missing vertex, has depth 0.
    """
    if not len(minima) + len(maxima):
        return np.empty(0), np.empty(0)
    neighbours, keys = neighbours_of(f.complex), vertex_keys(f)
    rim = _boundary_vertices(f.complex, neighbours, keys)
    slopes = links_of(f.complex, neighbours, vertex_levels(f)).slopes

    def of_side(side: int, wanted: Array) -> Array:
        if not len(wanted):
            return np.empty(0)
        sign, extrema, elders, deaths = _merges(pairs, side)
        rows_below = Descent(neighbours, slopes, side, extrema).labels_below
        # A boundary vertex joins the region of the extremum that it drains to as soon as the level reaches it.
        spills = np.full(len(extrema), np.inf)
        np.minimum.at(spills, rows_below(rim), sign * f.values[rim].astype(np.float64))
        _spill_over(rows_below(elders).astype(np.int64), sign * deaths, spills)
        return np.asarray(np.minimum(spills, sign * deaths)[rows_below(wanted)] - sign * f.values[wanted] + 0.0)

    return of_side(MINIMA, minima), of_side(MAXIMA, maxima)


def _merges(pairs: Pairs, side: int) -> tuple[int, Array, Array, Array]:
    """The sign that makes a side's extrema minima; those, the paired ones first; their elders; and where they end."""
    if side == MINIMA:
        deaths = np.append(pairs.minimum_saddle_values, pairs.piece_maximum_values)
        return 1, np.append(pairs.minima, pairs.piece_minima), pairs.minimum_elders, deaths
    deaths = np.append(pairs.maximum_saddle_values, pairs.piece_minimum_values)
    return -1, np.append(pairs.maxima, pairs.piece_maxima), pairs.maximum_elders, deaths


def _boundary_vertices(complex: Complex, neighbours: Neighbours, keys: Array) -> Array:
    """The ids of the vertices that are present, and lie at the edge or beside a missing one."""
    on_rim, missing = np.zeros(len(keys), np.bool_), np.flatnonzero(keys == MISSING)
    if isinstance(complex, Lattice):
        axes = spanned(complex)[::-1]
        for axis, (_, wraps) in enumerate(axes):
            np.moveaxis(on_rim.reshape([length for length, _ in axes]), axis, 0)[[0, -1]] |= not wraps
    else:
        on_rim[boundary_of(complex)] = True
    if len(missing):
        _mark_neighbours(missing, *neighbours, on_rim)
        on_rim[missing] = False
    return np.flatnonzero(on_rim)


@kernel
def _mark_neighbours(vertices: Array, pattern: Array, first: Array, steps: Array, marks: Array) -> None:
    for vertex in vertices:
        for slot in range(first[pattern[vertex]], first[pattern[vertex] + 1]):
            marks[vertex + steps[slot]] = True


@kernel
def _spill_over(elders: Array, saddles: Array, spills: Array) -> None:
    """In the order of the merges, let each elder reach the boundary by way of the extremum that it absorbs."""
    for row in range(len(elders)):
        spills[elders[row]] = min(spills[elders[row]], max(saddles[row], spills[row]))

"""Level sets of a piecewise linear field, by marching over the simplices that every other descriptor uses.

As in Flying Edges (Schroeder, Maynard and Geveci 2015), the output is counted first, so that threads write it in place
and no point is looked up. A cell is known by its last corner, and owns the edges that no earlier cell has. Cells that
stick out before the start of an axis own the edges of the boundary.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, read_only
from topopilot.kernels.prefetch import prefetch
from topopilot.kernels.threads import in_slabs, together
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Lattice
from topopilot.topology.scalar.adjacency import stable_order

# A cell owns one edge for each set of axes that an edge can run along.
_EDGES_OF_A_CELL = 8
_OFF_VERTEX, _MISSING = -1, -2
_LEAST_LAYERS, _LEAST_SAMPLES = 4, 1 << 17  # of a slab
_AHEAD = 12  # cells whose values and points are on their way from memory


@dataclass(frozen=True, eq=False)
class LatticeLevelSets:
    """Level sets as segments (2D) or triangles (3D) between p points.

    `indices` is (p, 3) float64, the points' fractional (i, j, k) or their places among the given ticks. `levels` is
    (p,), the value at each. `cells` is (c, d), and indexes the points. It is int32 wherever that suffices.

    In index space, higher values lie to the left of a segment, and where a triangle's normal points. A point on a
    periodic seam comes once for each side, so that no cell stretches across the domain.
    """

    indices: Array
    cells: Array
    levels: Array


class _Cases(NamedTuple):
    """What a cell gives. Its case has a bit for each corner that is above, and for each axis that it sticks out of.

    `points[case]` lists the crossed edges that it owns, by their corners as (below, above). `corners[case]` lists the
    points of its facets, each as 8 times the corner that its owner ends at, plus the axes that it runs along.
    """

    point_counts: Array
    points: Array
    corner_counts: Array
    corners: Array


class _Slab(NamedTuple):
    """The crossed cells of some layers, after the `repeated` ones of the layer before, whose points they share."""

    level: float
    crossed: Array
    cases: Array
    repeated: int
    repeated_points: int
    points: int
    corners: int
    is_general: bool


def level_sets(
    lattice: Lattice, values: Array, levels: Iterable[float], ticks: Sequence[Array] | None = None
) -> LatticeLevelSets:
    """Extract the level sets of (n,) values, by marching triangles or tetrahedra.

    Each divides the vertices that are at or above its level from those below. Simplices with a missing vertex are
    skipped. `ticks` may give the coordinates along x, y and z, with one more at the end of a periodic axis.
    """
    cells, dimension = Cells(lattice), lattice.dimension
    closed, heights = read_only(cells.closed(values)), list(levels) if min(cells.counts) else []
    grain = _LEAST_LAYERS + _LEAST_SAMPLES // closed[0].size
    by_level = together(*(partial(in_slabs, _survey, len(closed), closed, level, grain=grain) for level in heights))
    slabs = [slab for own in by_level for slab in own]
    first_point, first_corner = np.cumsum([(0, 0), *((slab.points, slab.corners) for slab in slabs)], axis=0).T
    narrow = np.int32 if first_point[-1] < 2**31 else np.int64
    points, corners = np.empty((first_point[-1], 3)), np.empty(first_corner[-1], narrow)
    anchors = np.empty(0 if all(slab.is_general for slab in slabs) else len(points), np.int64)
    layout = _layout(cells, closed.shape, ticks)

    def march(row: int) -> None:
        slab, recent = slabs[row], np.empty(_EDGES_OF_A_CELL << int(layout[0][0]).bit_length(), narrow)
        found = slab.level, slab.crossed, slab.cases, slab.repeated, first_point[row] - slab.repeated_points
        own = corners[first_corner[row] :]
        _march(closed.ravel(), *found, *_case_table(dimension)[:3], *layout, recent, points, anchors, own)

    together(*(partial(march, row) for row, slab in enumerate(slabs) if slab.points or slab.corners))
    facets, bounds = corners.reshape(-1, dimension), first_point[:: len(slabs) // len(heights) if heights else 1]
    if len(anchors):
        points, facets, bounds = _mended(points, facets, anchors, bounds)
    if len(heights) == 1:
        return LatticeLevelSets(points, facets, np.broadcast_to(np.float64(heights[0]), len(points)))
    return LatticeLevelSets(points, facets, np.repeat(np.array(heights, np.float64), np.diff(bounds)))


def _survey(start: int, stop: int, closed: Array, level: float) -> _Slab:
    """Find the cells that the level crosses, among those that end in these layers of a closed block."""
    first, layer, dimension = max(start - 2, 0), closed[0].size, closed.ndim
    values, table = closed[first:stop].ravel(), _case_table(dimension)
    with np.errstate(over="ignore"):
        least = closed.dtype.type(level)
        least = least if float(least) >= level else np.nextafter(least, closed.dtype.type(np.inf))
    is_above = values >= least
    is_clear = values > least if float(least) == level else is_above
    is_general = np.count_nonzero(is_clear) + np.count_nonzero(values < least) == len(values)
    # What a cell reads at a corner that it lacks is arbitrary, and the table ignores it.
    bits, spare, stride = is_above.view(np.uint8), np.empty(len(values), np.uint8), 1
    for axis, length in enumerate(closed.shape[::-1]):
        np.multiply(bits, 1 << (1 << axis), out=spare)
        spare[stride:] |= bits[:-stride]
        bits, spare, stride = spare, bits, stride * length
    skipped = max(start - 1, 0) - first
    bits, spare = bits[skipped * layer :], spare[skipped * layer :]
    np.subtract(bits, 1, out=spare)
    crossed = np.flatnonzero(np.less(spare, (1 << (1 << dimension)) - 2, out=spare.view(np.bool_)))
    cases = np.empty(len(crossed), np.uint16)
    repeated, before = int(np.searchsorted(crossed, layer if start else 0)), (first + skipped) * layer
    shared, own = np.zeros((2, len(table.points)), np.int64)
    for part, tally in ((slice(repeated), shared), (slice(repeated, None), own)):
        _name_cases(crossed[part], bits, before, closed.shape[-1], layer, dimension, cases[part], tally)
    counts = int(shared @ table.point_counts), int(own @ table.point_counts), int(own @ table.corner_counts)
    return _Slab(float(level), crossed, cases, repeated, *counts, bool(is_general))


def _layout(
    cells: Cells, shape: tuple[int, ...], ticks: Sequence[Array] | None
) -> tuple[Array, Array, Array, Array, Array]:
    """What `_march` knows of the lattice.

    That is how far each corner lies before a cell's last one, in ids and along x, y and z; where in the ring each case
    finds the points of its facets; and the lengths and the ticks of the axes.
    """
    lengths, backs = np.ones(3, np.int64), np.zeros((len(cells.corners), 3), np.int64)
    lengths[list(cells.lattice.axes)], backs[:, cells.lattice.axes] = shape[::-1], 1 - cells.corners
    places = np.zeros((3, lengths.max()))
    for axis, length in enumerate(lengths):
        places[axis, :length] = np.arange(length) if ticks is None else ticks[axis][:length]
    behind = backs @ np.cumprod([1, *lengths[:2]])
    owners = (np.arange(_EDGES_OF_A_CELL) - _EDGES_OF_A_CELL * behind[:, None]).ravel()
    return behind, backs, owners[_case_table(len(shape)).corners[: 1 << len(behind)]], lengths, places


def _mended(points: Array, facets: Array, anchors: Array, bounds: Array) -> tuple[Array, Array, Array]:
    """Join the points that lie on one vertex, and drop the facets that this collapses or that reach a missing one.

    `anchors` holds the vertex that each point lies on. `bounds` says where the points of each level start and end.
    """
    stand_ins, on_vertex = np.arange(len(points), dtype=facets.dtype), np.flatnonzero(anchors >= 0)
    on_vertex = on_vertex[stable_order(anchors[on_vertex])]
    firsts = np.flatnonzero(np.diff(anchors[on_vertex], prepend=-1))
    stand_ins[on_vertex] = np.repeat(on_vertex[firsts], np.diff(firsts, append=len(on_vertex)))
    stand_ins[anchors == _MISSING] = _MISSING
    is_used = np.zeros(len(points), np.bool_)
    facets = facets[: _weld(facets, stand_ins, is_used)]
    numbers = np.zeros(len(points) + 1, facets.dtype)
    np.cumsum(is_used, out=numbers[1:])
    in_slabs(_renumber, facets.size, facets.reshape(-1), numbers)
    return points.compress(is_used, axis=0), facets, numbers[bounds]


@cache
def _case_table(dimension: int) -> _Cases:
    cells = Cells(Lattice((2, 2, dimension - 1)))
    corners, paths = cells.corners, (cells.simplices @ (1 << np.arange(dimension))).tolist()

    @cache
    def facets_between(below: tuple[int, ...], above: tuple[int, ...]) -> list[int]:
        edges = [(low, high) for low in below for high in above]
        facets = [edges[first : first + dimension] for first in range(len(edges) - dimension + 1)]
        for facet in facets:
            middles = corners[np.array(facet)].mean(axis=1)
            if np.linalg.det(np.vstack([middles[1:], corners[above[0]]]) - middles[0]) < 0:
                facet.reverse()
        return [_EDGES_OF_A_CELL * (low | high) + (low ^ high) for facet in facets for low, high in facet]

    cases = np.arange(1 << (len(corners) + dimension))
    corner_counts, listed = np.zeros(len(cases), np.int64), np.zeros((len(cases), 36), np.uint8)
    for case in range(1 << len(corners)):
        row = []
        for path in paths:
            row += facets_between(*(tuple(one for one in path if case >> one & 1 == side) for side in (0, 1)))
        corner_counts[case], listed[case, : len(row)] = len(row), row
    edges = {(one, other) for path in paths for pair in combinations(path, 2) for one, other in (pair, pair[::-1])}
    low, high = np.array([edge for edge in sorted(edges) if edge[0] | edge[1] == len(corners) - 1]).T
    exists = (cases[:, None] >> len(corners)) & ~(low & high) == 0
    is_crossed = exists & (cases[:, None] >> low & 1 == 0) & (cases[:, None] >> high & 1 == 1)
    points = np.stack([low, high], axis=1).astype(np.uint8)[np.argsort(~is_crossed, axis=1, kind="stable")]
    return _Cases(is_crossed.sum(axis=1), points, corner_counts, listed)


@in_place_kernel
def _name_cases(
    crossed: Array, bits: Array, before: int, row: int, layer: int, dimension: int, cases: Array, tally: Array
) -> None:
    """Fill and tally `cases` from the corners' `bits`, and turn the places in those that are `crossed` into ids."""
    row_start = row_end = outside = 0
    for i in range(len(crossed)):
        cell = crossed[i] + before
        if cell >= row_end:
            row_start = cell - cell % row
            row_end, outside = row_start + row, (cell < layer) << (dimension - 1)
            outside |= (dimension == 3 and cell % layer < row) << 1
        cases[i] = bits[np.uint64(crossed[i])] | (outside | (cell == row_start)) << (1 << dimension)
        crossed[i] = cell
        tally[cases[i]] += 1


@in_place_kernel
def _march(
    values: Array,
    level: float,
    crossed: Array,
    cases: Array,
    repeated: int,
    point: int,
    point_counts: Array,
    edges: Array,
    corner_counts: Array,
    behind: Array,
    backs: Array,
    owners: Array,
    lengths: Array,
    ticks: Array,
    recent: Array,
    points: Array,
    anchors: Array,
    corners: Array,
) -> None:
    """Write the points of a slab from the number `point` on, and its facets' `corners`.

    Cells come in order, so only the numbers of the points within one cell's span of ids are kept, in the ring `recent`.
    """
    last, corner, row_start, row_end, j, k = len(recent) - 1, np.uint64(0), 0, 0, 0, 0
    for turn in range(len(crossed)):
        cell, case = crossed[turn], cases[turn]
        coming = crossed[turn + _AHEAD if turn + _AHEAD < len(crossed) else turn]
        prefetch(values, coming)
        prefetch(recent, _EDGES_OF_A_CELL * coming & last)
        prefetch(recent, _EDGES_OF_A_CELL * (coming - behind[0] + lengths[0]) & last)
        if cell >= row_end:
            row = cell // lengths[0]
            row_start, row_end, j, k = row * lengths[0], (row + 1) * lengths[0], row % lengths[1], row // lengths[1]
        for edge in range(np.uint64(point_counts[case])):
            low, high = edges[case, edge, 0], edges[case, edge, 1]
            recent[np.uint64((_EDGES_OF_A_CELL * cell + (low ^ high)) & last)] = point
            if turn >= repeated:
                top, bottom = values[np.uint64(cell - behind[high])], values[np.uint64(cell - behind[low])]
                share = (level - top) / (np.float64(bottom) - top)
                at = np.uint64(point)
                points[at, 0] = _between(ticks, 0, cell - row_start, backs, high, low, share)
                points[at, 1] = _between(ticks, 1, j, backs, high, low, share)
                points[at, 2] = _between(ticks, 2, k, backs, high, low, share)
                if len(anchors):
                    anchor = cell - behind[high] if top == level else _OFF_VERTEX
                    anchors[at] = anchor if bottom == bottom else _MISSING
            point += 1
        if turn >= repeated:
            own, count = _EDGES_OF_A_CELL * cell, np.uint64(corner_counts[case])
            for i in range(count):
                corners[corner + i] = recent[np.uint64((own + owners[case, i]) & last)]
            corner += count


@in_place_kernel
def _between(ticks: Array, axis: int, index: int, backs: Array, high: int, low: int, share: float) -> float:
    start, end = ticks[axis, np.uint64(index - backs[high, axis])], ticks[axis, np.uint64(index - backs[low, axis])]
    return float(start + share * (end - start))


@in_place_kernel
def _weld(facets: Array, stand_ins: Array, is_used: Array) -> int:
    """Replace each point by its stand-in, move the facets that are still whole to the front, and count those."""
    count, end = 0, facets.shape[1] - 1
    for row in range(len(facets)):
        a, b, c = stand_ins[facets[row, 0]], stand_ins[facets[row, 1]], stand_ins[facets[row, end]]
        if (a | b | c) >= 0 and a != b and a != c and (b != c or end == 1):
            facets[count, 0], facets[count, 1], facets[count, end] = a, b, c
            is_used[a] = is_used[b] = is_used[c] = True
            count += 1
    return count


@in_place_kernel
def _renumber(start: int, stop: int, corners: Array, numbers: Array) -> None:
    for i in range(np.uint64(start), np.uint64(stop)):
        corners[i] = numbers[np.uint64(corners[i])]

"""Level sets of a piecewise linear field, by marching over the simplices that every other descriptor uses."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial, reduce

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel, read_only
from topopilot.kernels.threads import together
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Lattice

# A vertex owns a key for itself, and one for its edge to a later vertex along each set of axes.
KEYS_OF_A_VERTEX = 8


@dataclass(frozen=True, eq=False)
class LatticeLevelSets:
    """Level sets as segments (2D) or triangles (3D) between p points.

    `indices` is (p, 3) float64, the points' fractional (i, j, k), and `levels` is (p,), the value at each. `cells` is
    (c, d) int64, and indexes the points.

    In index space, higher values lie to the left of a segment, and where a triangle's normal points. A point on a
    periodic seam comes once for each side, so that no cell stretches across the domain.
    """

    indices: Array
    cells: Array
    levels: Array


def level_sets(lattice: Lattice, values: Array, levels: Iterable[float]) -> LatticeLevelSets:
    """Extract the level sets of (n,) values, by marching triangles or tetrahedra.

    Each divides the vertices that are at or above its level from those below. Simplices with a missing vertex are
    skipped.
    """
    cells, heights = Cells(lattice), np.fromiter(levels, np.float64)
    closed = read_only(cells.closed(values))
    sets = together(*(partial(_level_set, cells, closed, height) for height in heights))
    sizes = np.array([len(points) for points, _ in sets], np.int64)
    for (_, facets), first in zip(sets, np.cumsum(sizes) - sizes, strict=True):
        facets += first
    points = np.concatenate([np.empty((0, lattice.dimension)), *(points for points, _ in sets)])
    facets = np.concatenate([np.empty((0, lattice.dimension), np.int64), *(facets for _, facets in sets)])
    return LatticeLevelSets(cells.in_three_axes(points), facets, np.repeat(heights, sizes))


def _level_set(cells: Cells, closed: Array, level: np.float64) -> tuple[Array, Array]:
    dimension = cells.lattice.dimension
    above = (closed >= level).view(np.uint8)
    bits = (cells.at_corner(above, corner) * np.uint8(1 << bit) for bit, corner in enumerate(cells.corners))
    cases = reduce(np.bitwise_or, bits).ravel()
    crossed = np.flatnonzero((cases != 0) & (cases != (1 << len(cells.corners)) - 1))
    cases = cases[crossed]
    facet_counts, facet_edges, facet_simplices = _case_table(dimension)
    strides = np.cumprod([1, *closed.shape[:0:-1]])
    origins, offsets = strides @ cells.origins(crossed), cells.corners @ strides

    facets = np.empty((facet_counts[cases].sum(), dimension), np.int64)
    kept = _cut(closed.ravel(), level, origins, offsets, cases, facet_counts, facet_edges, facet_simplices, facets)
    facets = facets[:kept]
    # Cells come in order, so only the keys within one cell's span of vertices are in use at a time.
    recent = np.full(1 << int((offsets[-1] + 1) * KEYS_OF_A_VERTEX).bit_length(), -1)
    keys = np.empty(facets.size, np.int64)
    keys = keys[: _number_points(facets.ravel(), recent, keys)]
    return _places(cells, closed, level, keys, strides), facets


def _places(cells: Cells, closed: Array, level: np.float64, keys: Array, strides: Array) -> Array:
    steps = np.zeros((KEYS_OF_A_VERTEX, cells.lattice.dimension), np.int64)
    for path in cells.simplices:
        for step in (path[:, None] - path).reshape(-1, len(strides)):
            if step @ strides > 0:
                steps[np.abs(step) @ (1 << np.arange(len(strides)))] = step
    vertices, edges = np.divmod(keys, KEYS_OF_A_VERTEX)
    near = closed.take(vertices).astype(np.float64)
    rise = closed.take(vertices + (steps @ strides)[edges]) - near
    shares = np.divide(level - near, rise, out=np.zeros(len(keys)), where=edges > 0)
    places = steps.astype(np.float64).take(edges, axis=0) * shares[:, None]
    for axis, indices in enumerate(np.unravel_index(vertices, closed.shape)[::-1]):
        places[:, axis] += indices
    return places


@cache
def _case_table(dimension: int) -> tuple[Array, Array, Array]:
    """For each set of corners that are above: the number of facets, their edges as (below, above), their simplices."""
    cells = Cells(Lattice((2, 2, dimension - 1)))
    corners, paths = cells.corners, (cells.simplices @ (1 << np.arange(dimension))).tolist()

    @cache
    def facets_between(below: tuple[int, ...], above: tuple[int, ...]) -> list[list[tuple[int, int]]]:
        edges = [(low, high) for low in below for high in above]
        facets = [edges[first : first + dimension] for first in range(len(edges) - dimension + 1)]
        for facet in facets:
            middles = corners[np.array(facet)].mean(axis=1)
            if np.linalg.det(np.vstack([middles[1:], corners[above[0]]]) - middles[0]) < 0:
                facet.reverse()
        return facets

    case_count, most = 1 << len(corners), len(paths) * (dimension - 1)
    counts = np.zeros(case_count, np.int64)
    edges = np.zeros((case_count, most, dimension, 2), np.uint8)
    simplices = np.zeros((case_count, most), np.int64)
    for case in range(case_count):
        for path in paths:
            below, above = (tuple(corner for corner in path if case >> corner & 1 == side) for side in (0, 1))
            for facet in facets_between(below, above):
                edges[case, counts[case]], simplices[case, counts[case]] = facet, sum(1 << corner for corner in path)
                counts[case] += 1
    return counts, edges, simplices


@kernel
def _cut(
    values: Array,
    level: np.float64,
    origins: Array,
    offsets: Array,
    cases: Array,
    facet_counts: Array,
    facet_edges: Array,
    facet_simplices: Array,
    facets: Array,
) -> int:
    """Fills `facets` with the keys of their points, and returns their number."""
    count = 0
    for cell in range(len(origins)):
        origin, case = origins[cell], cases[cell]
        missing = on_level = 0
        for corner in range(len(offsets)):
            value = values[origin + offsets[corner]]
            missing |= (value != value) << corner
            on_level |= (value == level) << corner
        for facet in range(facet_counts[case]):
            if facet_simplices[case, facet] & missing:
                continue
            collapsed = False
            for point in range(facets.shape[1]):
                high = np.int64(facet_edges[case, facet, point, 1])
                low = high if on_level >> high & 1 else np.int64(facet_edges[case, facet, point, 0])
                key = (origin + offsets[low if low < high else high]) * KEYS_OF_A_VERTEX + (low ^ high)
                facets[count, point] = key
                for earlier in range(point):
                    collapsed |= facets[count, earlier] == key
            count += not collapsed
    return count


@kernel
def _number_points(points: Array, recent: Array, keys: Array) -> int:
    """Replaces each key in `points` by its place in `keys`, which lists each once, and returns their number."""
    count = 0
    for at in range(len(points)):
        slot = points[at] & (len(recent) - 1)
        if recent[slot] < 0 or keys[recent[slot]] != points[at]:
            recent[slot], keys[count] = count, points[at]
            count += 1
        points[at] = recent[slot]
    return count

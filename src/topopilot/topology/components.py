"""Labels the connected components of a set of vertices.

On a lattice, runs of vertices along the first axis are joined with those that they touch in earlier rows (He, Chao and
Suzuki 2008).
"""

from itertools import product
from typing import Any

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, read_only
from topopilot.kernels.copying import gathered
from topopilot.kernels.threads import in_slabs
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Complex, Lattice
from topopilot.topology.runs import Runs, runs_of
from topopilot.topology.scalar.adjacency import find
from topopilot.topology.scalar.function import index_type
from topopilot.topology.scalar.lattice import directions
from topopilot.topology.scalar.pieces import piece_roots

_GRAIN = 1 << 16
CONNECTIVITIES = {2: (4, 8), 3: (6, 18, 26)}
"""For each dimension, how many neighbours are reached by a step along one axis, along up to two, and up to three."""


def neighbour_offsets(dimension: int, connectivity: int | None) -> Array:
    """The (k, d) index offsets to a vertex's neighbours. With no connectivity they are the triangulation's."""
    if connectivity is None:
        return directions(dimension)
    offsets = np.array(list(product((-1, 0, 1), repeat=dimension)))
    axes = np.abs(offsets).sum(axis=1)
    return np.asarray(offsets[(axes > 0) & (axes <= CONNECTIVITIES[dimension].index(connectivity) + 1)])


def label_components(complex: Complex, inside: Array, connectivity: int | None = None) -> tuple[Array, Array]:
    """Number the connected components of the vertices that the (n,) boolean `inside` chooses, the most vertices first.

    Returns the (n,) int32 labels, with -1 outside, and the lowest vertex id of each component. Only a lattice takes a
    `connectivity`. Components are joined across periodic seams.
    """
    if not isinstance(complex, Lattice):
        starts = np.flatnonzero(inside)
        roots = np.searchsorted(starts, piece_roots(complex, inside.astype(np.int32) - 1)[starts])
        runs = np.tile(np.arange(2, dtype=np.int32), (len(roots), 1))
        numbers, firsts = _numbered(roots.astype(index_type(len(roots))), runs)
        labels = np.full(len(inside), -1, np.int32)
        labels[starts] = numbers
        return labels, starts[firsts]

    found, anchors = component_runs(complex, inside, connectivity)
    return found.painted(), anchors


def component_runs(lattice: Lattice, inside: Array, connectivity: int | None = None) -> tuple[Runs, Array]:
    """Like `label_components`, with the labels as runs along the first axis that the lattice spans."""
    runs, roots = _joined_runs(lattice, inside, connectivity)
    numbers, firsts = _numbered(roots, runs.spans)
    anchors = (np.searchsorted(runs.first, firsts, side="right") - 1) * runs.width + runs.spans[firsts, 0]
    return runs._replace(labels=numbers), anchors


def count_components(lattice: Lattice, inside: Array, connectivity: int | None = None) -> int:
    """How many components `label_components` would find."""
    roots = _joined_runs(lattice, inside, connectivity)[1]
    return int(np.count_nonzero(roots == np.arange(len(roots), dtype=roots.dtype)))


def _joined_runs(lattice: Lattice, inside: Array, connectivity: int | None) -> tuple[Runs, Array]:
    """The runs of the chosen vertices, and the parent of each in a union-find forest."""
    cells = Cells(lattice)
    counts, wraps = np.array((*cells.vertex_counts, 1)[:3]), np.array((*cells.periodic, False)[:3])
    runs = runs_of(read_only(inside).view(np.uint8).reshape(-1, counts[0]), 0)
    roots = np.arange(len(runs.spans), dtype=index_type(len(runs.spans)))
    join = runs.first, runs.spans, counts, wraps, _earlier_rows(lattice.dimension, connectivity), roots
    # Each thread joins the rows of its own slab, and then one joins the slabs.
    for start, stop in in_slabs(_join_runs, runs.row_count, False, *join, grain=_GRAIN // runs.width):
        _join_runs(start, stop, True, *join)
    return runs, roots


def _numbered(roots: Array, runs: Array) -> tuple[Array, Array]:
    """Each run's component, numbered by falling size, and each component's first run. This uses up the `roots`."""
    firsts, sizes = np.empty((2, len(roots)), np.int64)
    count = _gather(roots, runs, firsts, sizes)
    order, numbers = np.argsort(-sizes[:count], kind="stable"), np.empty(count, np.int32)
    numbers[order] = np.arange(count)
    return gathered(numbers, roots), firsts[order]


def _earlier_rows(dimension: int, connectivity: int | None) -> Array:
    """For each earlier row with neighbours: its offsets in y and z, and their least and greatest offset in x."""
    reach: dict[tuple[int, int], list[int]] = {}
    for x, y, z in np.pad(neighbour_offsets(dimension, connectivity), ((0, 0), (0, 3 - dimension))).tolist():
        if (z, y) < (0, 0):
            reach.setdefault((y, z), []).append(x)
    return np.array([(*row, min(along), max(along)) for row, along in reach.items()])


@in_place_kernel
def _unite(roots: Array, one: Any, other: Any) -> None:
    """Both runs are made to point at the new root, so that they compare equal to its other runs."""
    one_root, other_root = find(roots, one), find(roots, other)
    root = min(one_root, other_root)
    roots[one_root] = roots[other_root] = roots[one] = roots[other] = root


@in_place_kernel
def _join_rows(
    own: np.uint64,
    stop: np.uint64,
    other: np.uint64,
    other_stop: np.uint64,
    low: int,
    high: int,
    runs: Array,
    roots: Array,
) -> None:
    """Unite the runs of one row with those of another that they reach by a step of `low` to `high` along it."""
    while own < stop and other < other_stop:
        reach, end = runs[own, 1] + high, runs[other, 1]
        if (runs[own, 0] + low < end) & (runs[other, 0] < reach) & (roots[own] != roots[other]):
            _unite(roots, np.int64(own), np.int64(other))
        own, other = own + np.uint64(reach <= end), other + np.uint64(reach > end)


@in_place_kernel
def _join_runs(
    start: int,
    stop: int,
    outward: bool,
    first: Array,
    runs: Array,
    counts: Array,
    wraps: Array,
    earlier: Array,
    roots: Array,
) -> tuple[int, int]:
    """Unite the runs of a slab of rows with each other, or if `outward` with those outside it. Returns its bounds."""
    width, height, depth = counts[0], counts[1], counts[2]
    for row in range(start, stop):
        head, tail = first[row], first[row + 1] - 1
        if head > tail:
            continue
        at_start, at_end = wraps[0] and runs[head, 0] == 0, wraps[0] and runs[tail, 1] == width
        if at_start and at_end:
            _unite(roots, head, tail)
        for way in range(len(earlier)):
            y, z = row % height + earlier[way, 0], row // height + earlier[way, 1]
            low, high = earlier[way, 2], earlier[way, 3]
            if not ((wraps[1] or 0 <= y < height) and (wraps[2] or 0 <= z < depth)):
                continue
            beside = y % height + z % depth * height
            if outward == (start <= beside < stop):
                continue
            other, last = first[beside], first[beside + 1] - 1
            if other <= last and at_start and low < 0 and runs[last, 1] == width:
                _unite(roots, head, last)
            if other <= last and at_end and high > 0 and runs[other, 0] == 0:
                _unite(roots, tail, other)
            _join_rows(
                np.uint64(head), np.uint64(tail + 1), np.uint64(other), np.uint64(last + 1), low, high, runs, roots
            )
    return start, stop


@in_place_kernel
def _gather(roots: Array, runs: Array, firsts: Array, sizes: Array) -> int:
    """Replace each run's parent, which is no later than it, by its component's row in `firsts` and `sizes`."""
    count = 0
    for run in range(len(roots)):
        if roots[run] == run:
            roots[run], firsts[count], sizes[count] = count, run, 0
            count += 1
        else:
            roots[run] = roots[roots[run]]
        sizes[roots[run]] += runs[run, 1] - runs[run, 0]
    return count

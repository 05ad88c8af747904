"""Labels the connected components of a set of vertices.

On a lattice, runs of vertices along the first axis are joined with those that they touch in earlier rows (He, Chao and
Suzuki 2008).
"""

from itertools import product
from typing import Any

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, kernel, read_only
from topopilot.kernels.copying import gathered
from topopilot.kernels.threads import in_slabs
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Complex, Lattice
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

    first, runs, roots = _joined_runs(complex, inside, connectivity)
    numbers, firsts = _numbered(roots, runs)
    labels, width = np.empty(len(inside), np.int32), len(inside) // (len(first) - 1)
    in_slabs(_paint_runs, len(first) - 1, first, runs, numbers, labels.reshape(-1, width), grain=_GRAIN // width)
    return labels, (np.searchsorted(first, firsts, side="right") - 1) * width + runs[firsts, 0]


def count_components(lattice: Lattice, inside: Array, connectivity: int | None = None) -> int:
    """How many components `label_components` would find."""
    roots = _joined_runs(lattice, inside, connectivity)[2]
    return int(np.count_nonzero(roots == np.arange(len(roots), dtype=roots.dtype)))


def _joined_runs(lattice: Lattice, inside: Array, connectivity: int | None) -> tuple[Array, Array, Array]:
    """Each row's first run, each run's start and stop in its row, and each run's parent in a union-find forest."""
    cells = Cells(lattice)
    counts, wraps = np.array((*cells.vertex_counts, 1)[:3]), np.array((*cells.periodic, False)[:3])
    rows, grain = read_only(inside).view(np.uint8).reshape(-1, counts[0]), _GRAIN // counts[0]
    first = np.zeros(len(rows) + 1, np.int64)
    in_slabs(_count_runs, len(rows), rows, first[1:], grain=grain)
    np.cumsum(first, out=first)
    runs = np.empty((first[-1], 2), np.int32)
    in_slabs(_list_runs, len(rows), rows, first, runs, grain=grain)
    roots = np.arange(len(runs), dtype=index_type(len(runs)))
    join = first, runs, counts, wraps, _earlier_rows(lattice.dimension, connectivity), roots
    # Each thread joins the rows of its own slab, and then one joins the slabs.
    for start, stop in in_slabs(_join_runs, len(rows), False, *join, grain=grain):
        _join_runs(start, stop, True, *join)
    return first, runs, roots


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
def _count_runs(start: int, stop: int, rows: Array, counts: Array) -> None:
    for index in range(start, stop):
        row = rows[index]
        count = np.int64(row[0])
        for x in range(len(row) - 1):
            count += row[x + 1] > row[x]
        counts[index] = count


@kernel
def _list_runs(start: int, stop: int, rows: Array, first: Array, runs: Array) -> None:
    """Write where each run starts and where it stops, from row `first[row]` of `runs` on."""
    changes, ends = np.empty(rows.shape[1] + 1, np.int32), runs.reshape(-1)
    for index in range(start, stop):
        row, count, before = rows[index], np.uint64(0), np.uint8(0)
        for x in range(len(row)):
            changes[count] = x  # written ahead, to spare a branch that can't be predicted
            count += np.uint64(row[x] ^ before)
            before = row[x]
        changes[count] = len(row)
        for end in range(2 * (first[index + 1] - first[index])):
            ends[2 * first[index] + end] = changes[end]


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


@in_place_kernel
def _paint_runs(start: int, stop: int, first: Array, runs: Array, numbers: Array, labels: Array) -> None:
    for index in range(start, stop):
        row = labels[index]
        for x in range(len(row)):
            row[x] = -1
        for run in range(first[index], first[index + 1]):
            number = numbers[run]
            for x in range(np.uint64(runs[run, 0]), np.uint64(runs[run, 1])):
                row[x] = number

"""Reads the neighbours and links of a lattice, whose vertices all have the same star.

A set of neighbours is a bit mask over the directions, and its components in the link come from a table.
"""

from functools import cache, lru_cache
from itertools import product
from threading import Lock

import numpy as np

from topopilot.errors import BadInput
from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, read_only
from topopilot.kernels.threads import in_slabs
from topopilot.topology.complexes import Lattice
from topopilot.topology.scalar.adjacency import MINIMA, LinkCounts, Neighbours, SplitLinks
from topopilot.topology.scalar.function import MISSING, gap_in, has_gaps, index_type

# One of each two opposite directions, such that every simplex has one vertex that reaches the others along them.
FORWARD = {
    2: ((-1, 0), (0, 1), (-1, 1)),
    3: ((-1, 0, 0), (0, 1, 0), (0, 0, 1), (-1, 1, 0), (-1, 0, 1), (0, 1, 1), (-1, 1, 1)),
}
_SHORTEST_PERIOD = 3
_ITSELF = np.uint16(1 << 15)  # the bit that says, among those of its neighbours, that a vertex is present
_NIBBLE = 15
_BATCH = 1 << 16  # vertices whose masks are held at a time


def spanned(lattice: Lattice) -> list[tuple[int, bool]]:
    """The length of each axis that the lattice spans, and whether it wraps. A single sample has nothing to wrap."""
    for name, length, periodic in zip("xyz", lattice.shape, lattice.periodic, strict=True):
        if periodic and 1 < length < _SHORTEST_PERIOD:
            raise BadInput(f"A periodic axis needs at least {_SHORTEST_PERIOD} samples, and {name} has {length}.")
    axes = sorted(lattice.axes, key=lambda axis: lattice.shape[axis] == 1)
    return [(lattice.shape[axis], lattice.periodic[axis] and lattice.shape[axis] > 1) for axis in axes]


@cache
def directions(dimension: int) -> Array:
    """The index offsets from a vertex to its neighbours: (6, 2) in 2D and (14, 3) in 3D, the forward half first."""
    forward = np.array(FORWARD[dimension])
    return np.concatenate([forward, -forward])


@cache
def link_edges(dimension: int) -> Array:
    """A square boolean matrix that says whether the neighbours in two `directions` are adjacent to each other."""
    ways = directions(dimension)
    adjacent: Array = ((ways[:, None] - ways)[:, :, None] == ways).all(axis=3).any(axis=2)
    return adjacent


@lru_cache(maxsize=1)
def neighbours_of(lattice: Lattice) -> Neighbours:
    """The neighbours of a lattice's vertices.

    There are only 3^d patterns: along each axis a vertex is first, inside or last. A step that would leave the lattice
    is 0.
    """
    axes = spanned(lattice)
    lengths, wraps = (np.array(column) for column in zip(*axes, strict=True))
    strides = np.cumprod([1, *lengths[:-1]])
    pattern = np.zeros((), np.uint8)
    for length in lengths[::-1]:
        place = np.ones(length, np.uint8)
        place[-1], place[0] = 2, 0
        pattern = np.add.outer(3 * pattern, place)
    samples = np.array(list(product(*((0, 1, length - 1) for length in lengths[::-1]))))[:, None, ::-1]
    reached = samples + directions(len(axes))
    inside = (wraps | ((reached >= 0) & (reached < lengths))).all(axis=2)
    steps = np.where(inside, (reached % lengths - samples) @ strides, 0).astype(np.int64)
    return Neighbours(pattern.ravel(), np.arange(len(steps) + 1, dtype=np.int64) * steps.shape[1], steps.ravel())


@cache
def steepness(dimension: int) -> Array:
    """For every set of neighbours, and each direction, an int64 that is greatest in the middle of the set.

    The neighbours below a vertex fill about half its link, and the middle one of them is the steepest.
    """
    ways = directions(dimension)
    metric = np.linalg.inv(ways.T @ ways)
    closeness = np.rint(ways @ metric @ ways.T / metric.max() * 12).astype(np.int64)
    table = np.zeros((1, len(ways)), np.int64)
    for row in closeness:
        table = np.concatenate([table, table + row])
    return table


def members(dimension: int) -> Array:
    """For every set of neighbours, and each direction, whether the set holds it."""
    count = len(directions(dimension))
    return np.asarray(np.arange(1 << count)[:, None] & (1 << np.arange(count)) > 0)


def links_of(
    lattice: Lattice,
    neighbours: Neighbours,
    levels: Array,
    lower_masks: Array | None = None,
    side: int | None = None,
    among: Array | None = None,
) -> LinkCounts:
    """Find the vertices that aren't regular under the (n,) `levels`, and count the components of their links.

    `lower_masks`, an (n,) uint16 array, is filled with each vertex's set of lower neighbours if it is given. With a
    `side`, only its forks and the extrema are listed, and with an (n,) boolean `among` only the vertices that it marks.
    """
    leaders = _component_leaders(lattice.dimension)
    components = np.bitwise_count(leaders)
    slopes = np.empty(len(levels), np.uint8)
    vertex, lower, upper = _irregular(lattice, neighbours, read_only(levels), slopes, lower_masks, side, among)

    def forks(side: int, rows: Array) -> SplitLinks:
        saddles, ways = vertex[rows], leaders[(lower if side == MINIMA else upper)[rows]]
        first_gate = np.zeros(len(ways) + 1, np.int64)
        np.cumsum(np.bitwise_count(ways), dtype=np.int64, out=first_gate[1:])
        gates = np.empty(first_gate[-1], vertex.dtype)
        _list_gates(saddles, ways, *neighbours, gates)
        return SplitLinks(saddles, first_gate, gates)

    return LinkCounts(vertex, components[lower], components[upper], forks, slopes)


def _irregular(
    lattice: Lattice,
    neighbours: Neighbours,
    levels: Array,
    slopes: Array,
    lower_masks: Array | None,
    side: int | None,
    among: Array | None,
) -> list[Array]:
    """The vertices that aren't regular, and the masks of their lower and upper neighbours. It also fills `slopes`."""
    lengths = [length for length, _ in spanned(lattice)]
    usual = directions(lattice.dimension) @ np.cumprod([1, *lengths[:-1]])
    steps, pattern = neighbours.steps.reshape(-1, len(usual)), neighbours.pattern
    inside = ((steps != 0) @ (1 << np.arange(len(usual))) | _ITSELF).astype(np.uint16)
    at_seam = ((steps != 0) & (steps != usual)).any(axis=1)
    gaps, tables = has_gaps(levels), _slope_tables(lattice.dimension)
    gap = gap_in(levels)
    reach, ahead, behind = _opposites(usual)
    farthest = int(reach.max())
    batch = max(_BATCH, farthest)
    # Batches take their rows in the order in which they end. Only the pages that get written take memory.
    rows = np.empty(len(levels), [("vertex", index_type(len(levels))), ("lower", np.uint16), ("upper", np.uint16)])
    filled, lock = 0, Lock()

    def scan(start: int, stop: int) -> list[Array]:
        nonlocal filled
        room, parts = min(stop - start, batch), []
        lower, present = np.empty(room, np.uint16), np.full(room, 0xFFFF, np.uint16)
        found = [np.empty(room, rows.dtype[field]) for field in range(3)]
        for begin in range(start, stop, batch):
            end = min(begin + batch, stop)
            window = levels[max(begin - farthest, 0) : end + farthest]
            if len(window) < end - begin + 2 * farthest:
                window = read_only(np.pad(window, (max(farthest - begin, 0), max(end + farthest - len(levels), 0))))
            _compare(end - begin, window, farthest, reach, ahead, behind, lower)
            if gaps:
                _note_gaps(end - begin, window, gap, farthest, reach, ahead, behind, present)
            if at_seam.any():
                _compare_across_seams(begin, end, levels, gap, pattern, at_seam, steps, lower, present)
            outputs = slopes[begin:end], *found
            count = _classify(begin, lower, present, pattern[begin:end], inside, *tables, *outputs)
            vertex, below, above = (column[:count] for column in found)
            if among is not None:
                wanted = np.flatnonzero(among.take(vertex))
                vertex, below, above = vertex[wanted], below[wanted], above[wanted]
            if side is not None:
                deeper, other = (below, above) if side == MINIMA else (above, below)
                wanted = np.flatnonzero((tables[0].take(deeper) > _NIBBLE) | (other == 0))
                vertex, below, above = vertex[wanted], below[wanted], above[wanted]
            with lock:
                part, filled = rows[filled : filled + len(vertex)], filled + len(vertex)
            parts.append(part)
            part["vertex"], part["lower"], part["upper"] = vertex, below, above
            if lower_masks is not None:
                lower_masks[begin:end] = lower[: end - begin]
        return parts

    parts = [rows[:0], *(part for slab in in_slabs(scan, len(levels)) for part in slab)]
    return [np.concatenate([part[name] for part in parts]) for name in ("vertex", "lower", "upper")]


def _opposites(usual: Array) -> tuple[Array, Array, Array]:
    """For each two opposite steps: their length, and the bits of the one to a later and to an earlier vertex.

    They are padded to a multiple of four, with steps that have no bit.
    """
    half = len(usual) // 2
    bits = (1 << np.arange(len(usual))).reshape(2, half)
    ahead, behind = np.pad(np.where(usual[:half] > 0, bits, bits[::-1]), ((0, 0), (0, 1))).astype(np.uint16)
    return np.append(np.abs(usual[:half]), 0).astype(np.uint64), ahead, behind


def boundary_and_ties(lattice: Lattice, neighbours: Neighbours, levels: Array, vertices: Array) -> tuple[Array, Array]:
    """Whether each vertex lacks a neighbour, and whether it can be regular by breaking ties of `levels` at will."""
    components = np.bitwise_count(_component_leaders(lattice.dimension))
    lacking, avoidable = np.zeros(len(vertices), np.bool_), np.zeros(len(vertices), np.bool_)
    in_slabs(_inspect, len(vertices), vertices, levels, *neighbours, components, lacking, avoidable, grain=4096)
    return lacking, avoidable


@cache
def _component_leaders(dimension: int) -> Array:
    """For every set of neighbours, the subset that holds the first of each of its components."""
    edges = link_edges(dimension)
    bits = 1 << np.arange(len(edges))
    left = np.arange(1 << len(edges))
    widened = left.copy()
    for bit, adjacent in zip(bits, edges @ bits, strict=True):
        widened[left & bit > 0] |= adjacent
    leaders = np.zeros_like(left)
    while left.any():
        component = left & -left
        leaders |= component
        while ((grown := widened[component] & left) != component).any():
            component = grown
        left &= ~component
    return leaders.astype(np.uint16)


@cache
def _slope_tables(dimension: int) -> tuple[Array, Array]:
    """Two tables with an entry for every set of neighbours.

    In the first, a byte holds its steepest direction, and a fifth bit unless it has one component. The second serves
    a vertex that has all its neighbours: for the lower ones it holds the slopes, and a ninth bit unless it is regular.
    """
    steepest = np.where(members(dimension), steepness(dimension), MISSING).argmax(axis=1)
    steepest[0] = _NIBBLE
    is_split = np.bitwise_count(_component_leaders(dimension)) != 1
    both = steepest | steepest[::-1] << 4 | (is_split | is_split[::-1]) << 8
    return (steepest | is_split << 4).astype(np.uint8), both.astype(np.uint16)


@in_place_kernel
def _compare(count: int, window: Array, margin: int, reach: Array, ahead: Array, behind: Array, lower: Array) -> None:
    """Make the masks of lower neighbours, as if each vertex within the margins had the steps of an inner one.

    The first of two equal levels is the lower. The loop over vertices is vectorised, which needs unsigned indices.
    """
    for k in range(0, len(reach), 4):
        a, b, c, d = reach[k], reach[k + 1], reach[k + 2], reach[k + 3]
        ahead_a, ahead_b, ahead_c, ahead_d = ahead[k], ahead[k + 1], ahead[k + 2], ahead[k + 3]
        behind_a, behind_b, behind_c, behind_d = behind[k], behind[k + 1], behind[k + 2], behind[k + 3]
        kept = np.uint16(0xFFFF if k else 0)
        for i in range(np.uint64(count)):
            at = i + np.uint64(margin)
            own = window[at]
            lower[i] = (
                lower[i] & kept
                | np.uint16(np.uint16(ahead_a * (window[at + a] < own)) | np.uint16(behind_a * (window[at - a] <= own)))
                | np.uint16(np.uint16(ahead_b * (window[at + b] < own)) | np.uint16(behind_b * (window[at - b] <= own)))
                | np.uint16(np.uint16(ahead_c * (window[at + c] < own)) | np.uint16(behind_c * (window[at - c] <= own)))
                | np.uint16(np.uint16(ahead_d * (window[at + d] < own)) | np.uint16(behind_d * (window[at - d] <= own)))
            )


@in_place_kernel
def _note_gaps(
    count: int, window: Array, gap: float, margin: int, reach: Array, ahead: Array, behind: Array, present: Array
) -> None:
    """Make the masks of present neighbours, in the same way. The last of the steps stays at the vertex itself."""
    for i in range(np.uint64(count)):
        present[i] = 0xFFFF
    for k in range(2 * len(reach) - 1):
        pair = k >> 1
        bit = _ITSELF if pair == len(reach) - 1 else behind[pair] if k & 1 else ahead[pair]
        start = np.uint64(margin) - reach[pair] if k & 1 else np.uint64(margin) + reach[pair]
        for i in range(np.uint64(count)):
            level = window[start + i]
            present[i] ^= np.uint16(0) if (level == level) & (level != gap) else bit


@in_place_kernel
def _compare_across_seams(
    start: int,
    stop: int,
    levels: Array,
    gap: float,
    pattern: Array,
    at_seam: Array,
    steps: Array,
    lower: Array,
    present: Array,
) -> None:
    """Make the masks again for the vertices with a step that wraps around."""
    for vertex in range(start, stop):
        if at_seam[pattern[np.uint64(vertex)]]:
            own, below, there = levels[vertex], 0, np.int64(present[vertex - start] & _ITSELF)
            for direction in range(steps.shape[1]):
                step = steps[pattern[vertex], direction]
                level = levels[vertex + step]
                below |= ((level < own) | ((level == own) & (step < 0))) << direction
                there |= ((level == level) & (level != gap)) << direction
            lower[vertex - start], present[vertex - start] = below, there


@in_place_kernel
def _classify(
    start: int,
    lower: Array,
    present: Array,
    pattern: Array,
    inside: Array,
    table: Array,
    inner_table: Array,
    slopes: Array,
    found: Array,
    found_lower: Array,
    found_upper: Array,
) -> int:
    """Drop the neighbours that aren't there, note the slopes, and list and count the vertices that aren't regular."""
    inner, whole = np.uint8(len(inside) >> 1), len(table) - 1
    for i in range(np.uint64(len(slopes))):
        found_lower[i] = lower[i] * ((pattern[i] == inner) & (present[i] == 0xFFFF))
    # Those at an edge or a gap now pass for minima, and so get a second look.
    suspects = np.uint64(0)
    for i in range(np.uint64(len(slopes))):
        code = inner_table[found_lower[i]]
        slopes[i] = code
        if code >> 8:
            found[suspects] = i
            suspects += np.uint64(1)
    count = 0
    for suspect in range(suspects):
        i = np.uint64(found[suspect])  # type: ignore[assignment]
        there = present[i] & inside[pattern[i]]
        around = np.uint64(there & whole if there & _ITSELF else 0)
        below = lower[i] & around
        down, up = table[below], table[below ^ around]
        lower[i], slopes[i] = below, down & _NIBBLE | up << 4
        found[count], found_lower[count], found_upper[count] = start + np.int64(i), below, below ^ around
        count += ((down | up) > _NIBBLE) & (there >= _ITSELF)
    return count


@in_place_kernel
def _list_gates(saddles: Array, ways: Array, pattern: Array, first: Array, steps: Array, gates: Array) -> None:
    """For each saddle, write into `gates` the neighbours whose bits are set in its mask of `ways`."""
    gate = np.int64(0)
    for i in range(len(saddles)):
        slot, left = first[pattern[saddles[i]]], np.int64(ways[i])
        while left:
            gates[gate] = saddles[i] + steps[slot]  # written ahead, to spare a branch that can't be predicted
            gate += left & 1
            slot, left = slot + 1, left >> 1


@in_place_kernel
def _inspect(
    start: int,
    stop: int,
    vertices: Array,
    levels: Array,
    pattern: Array,
    first: Array,
    steps: Array,
    components: Array,
    lacking: Array,
    avoidable: Array,
) -> None:
    """The loop of `boundary_and_ties`. It tries each subset of a vertex's tied neighbours as the lower ones."""
    for i in range(start, stop):
        vertex = vertices[i]
        lower = tied = upper = 0
        slot = first[pattern[vertex]]
        for direction in range(first[pattern[vertex] + 1] - slot):
            other = vertex + steps[slot + direction]
            if other == vertex or levels[other] == MISSING:
                lacking[i] = True
            elif levels[other] < levels[vertex]:
                lower |= 1 << direction
            elif levels[other] > levels[vertex]:
                upper |= 1 << direction
            else:
                tied |= 1 << direction
        lowered = tied
        while tied:
            avoidable[i] = components[lower | lowered] * components[upper | (tied ^ lowered)] == 1
            if avoidable[i] or lowered == 0:
                break
            lowered = (lowered - 1) & tied

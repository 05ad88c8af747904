"""The loops of sublevel sets: persistent homology in dimension 1, modulo 2.

As in the Discrete Morse Sandwich (Guillou, Vidal and Tierny 2023), only critical simplices are paired. Each critical
edge joins two components or else is a *generator* of a loop. The boundary of each critical triangle slides down the
gradient of `lower_links` until it is a sum of generators, and in the order of the field each such sum then ends its
youngest generator.

Sums are kept unevaluated, as a graph of numbered *terms*, so that sliding visits each edge at most once. A term is 0 if
it is unknown and 1 if it is empty. Generators come next, the eldest first, and then sums of two terms.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.kernels.prefetch import prefetch
from topopilot.kernels.threads import in_slabs
from topopilot.topology.scalar.adjacency import MAXIMA, MINIMA, Neighbours, deepest_first, find
from topopilot.topology.scalar.descent import Descent
from topopilot.topology.scalar.function import Function, index_type, vertex_levels
from topopilot.topology.scalar.incidence import Incidence, incidence_of
from topopilot.topology.scalar.links import neighbours_of
from topopilot.topology.scalar.lower_links import ABOVE, FIRST_ROOT, LATER_ROOT, LinkForests, lower_links
from topopilot.topology.scalar.sweep import sweeps_of

_UNKNOWN, _EMPTY, _ELDEST = 0, 1, 2
_ALIVE = -1
_TABLED = 2
_BLOCK_BITS = 4
_AHEAD = 4  # turns between the stages of a prefetch
_LEAST_ROOM, _AMPLE_ROOM = 1 << 10, 1 << 20
_SPARE_POOL = 3  # entries for each that is there at first
_SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)


class Loops(NamedTuple):
    """Persistence pairs in one dimension, as (m,) arrays: int32 or int64 vertex ids, and a boolean.

    The vertices at which each loop closes and is filled in. Pairs of zero persistence are included.

    A loop around a hole in the domain is not `finite`, and ends at the highest vertex of its piece.
    """

    births: Array
    deaths: Array
    finite: Array


def saddle_pairs(f: Function) -> Loops:
    """Compute the persistence pairs in dimension 1 of a field's sublevel sets, in the order of their births."""
    neighbours, levels = neighbours_of(f.complex), vertex_levels(f)
    incidence = incidence_of(f.complex, neighbours)
    links, forests = lower_links(f.complex, neighbours, incidence, levels)
    forking, minima, slopes = links.lower > 1, links.extrema(MINIMA), links.slopes
    saddles, counts = links.vertex[forking], links.lower[forking]
    del links, forking
    narrow = index_type(2 * incidence.total)
    births, critical = _generators(
        neighbours, forests, levels, Descent(neighbours, slopes, MINIMA, minima), saddles.astype(narrow), counts
    )
    del saddles, counts, slopes, minima
    sums, rows = _boundaries(neighbours, incidence, forests, critical, _ELDEST + len(births))
    del forests, critical
    turns = deepest_first(rows[:, 0], levels, MINIMA)
    vertices, boundaries = np.append(rows[turns, 0], narrow(-1)), rows[turns, 1]
    del rows, turns
    return ended_at_tops(f, births, vertices[_enders(sums, boundaries, len(births))])


def ended_at_tops(f: Function, births: Array, deaths: Array) -> Loops:
    """Pairs in which a death of -1, for never, has become the highest vertex of the birth's piece."""
    finite = deaths >= 0
    if not finite.all():
        (sweep,) = sweeps_of(f, MAXIMA)
        deaths[~finite] = sweep.eldest_in_piece(births[~finite])
    return Loops(births, deaths, finite)


def _generators(
    neighbours: Neighbours, forests: LinkForests, levels: Array, descent: Descent, saddles: Array, counts: Array
) -> tuple[Array, Array]:
    """The vertex of each generator, and a row for each edge from a saddle to a later root: the saddle, slot and term.

    `counts` gives the number of roots in the lower link of each of the `saddles`.
    """
    first_gate = np.zeros(len(saddles) + 1, saddles.dtype)
    np.cumsum(counts, dtype=saddles.dtype, out=first_gate[1:])
    turns = deepest_first(saddles, levels, MINIMA).astype(saddles.dtype)
    gates = np.empty(first_gate[-1], saddles.dtype)
    edges = np.empty((len(gates) - len(saddles), 3), saddles.dtype)
    in_slabs(_list_roots, len(saddles), saddles, first_gate, *neighbours, *forests[:3], gates, edges)
    ends = descent.labels_below(gates)
    del gates
    parents, births = np.arange(ends.max(initial=0) + 1, dtype=ends.dtype), np.empty(len(edges), saddles.dtype)
    return births[: _number_generators(turns, first_gate, ends, edges, parents, births)], edges


def _boundaries(
    neighbours: Neighbours, incidence: Incidence, forests: LinkForests, critical: Array, first_sum: int
) -> tuple[list[Array], Array]:
    """The two parts of every sum, in several arrays, and the vertex and boundary of each critical triangle, by id."""
    narrow, states = critical.dtype, np.zeros(incidence.total // 4 + 1, np.uint8)
    in_block = np.bincount(critical[:, 0] >> _BLOCK_BITS)
    first_critical = (np.cumsum(in_block) - in_block).astype(narrow)
    terrain = *neighbours, incidence.stride, incidence.edges, incidence.rims, *forests, first_critical, critical, states

    def in_slab(start: int, stop: int) -> list[tuple[Array, Array]]:
        room, done, found = 1 << (_LEAST_ROOM + (stop - start) // 16).bit_length(), 0, []
        while start < stop:
            table, sums, rows = (
                np.zeros((2 * room, 2), narrow),
                np.empty((room, 2), narrow),
                np.empty((room, 2), narrow),
            )
            stack = np.empty((room, 3), np.int64)
            start, done, made, length = _slide(*terrain, start, done, stop, first_sum, table, sums, rows, stack)
            del table
            sums.resize((made, 2), refcheck=False)
            rows.resize((length, 2), refcheck=False)
            found.append((sums, rows))
            # Where many triangles fit, as in noise, the slides are short, and a larger table would spare little.
            room *= 2 if room < _AMPLE_ROOM or length < room // 64 else 1
        return found

    all_sums, all_rows, before = [], [], 0
    for sums, rows in chain.from_iterable(in_slabs(in_slab, len(neighbours.pattern))):
        for terms in (sums, rows[:, 1]):
            terms[terms >= first_sum] += before
        all_sums.append(sums)
        all_rows.append(rows)
        before += len(sums)
    return all_sums, np.concatenate(all_rows)


def _enders(sums: list[Array], boundaries: Array, generators: int) -> Array:
    """For each generator, the index of the boundary that ends it, or -1. This empties the list of `sums`."""
    first_sum, used, turn = _ELDEST + generators, sum(part.size for part in sums), 0
    # Only the pages of the pool and of the stack that get written take memory.
    pool = np.empty(used + 1 + _SPARE_POOL * (used + generators), boundaries.dtype)
    np.concatenate(sums, axis=None, out=pool[:used])
    sums.clear()
    lists = np.zeros((first_sum + used // 2, 3), boundaries.dtype)
    lists[first_sum:, 0], lists[first_sum:, 1] = np.arange(0, used, 2, dtype=lists.dtype), 2
    lists[_ELDEST:first_sum, 1] = _ALIVE
    enders, odd = np.full(first_sum, -1, boundaries.dtype), np.zeros(first_sum, np.bool_)
    stack = np.empty((len(lists), 2), np.int64)
    while True:
        lists = lists.astype(np.promote_types(lists.dtype, index_type(len(pool))), copy=False)
        turn, used = _reduce(turn, boundaries, lists, pool, used, stack, odd, enders)
        if turn == len(boundaries):
            return enders[_ELDEST:]
        pool, full = np.empty(4 * len(pool), pool.dtype), pool[:used]
        pool[:used] = full


@in_place_kernel
def _list_roots(
    start: int,
    stop: int,
    saddles: Array,
    first_gate: Array,
    pattern: Array,
    first: Array,
    steps: Array,
    forest: Array,
    first_hinge: Array,
    hinges: Array,
    gates: Array,
    edges: Array,
) -> None:
    """List the roots of each saddle's lower link, the first one first, and the edges to the later ones."""
    for i in range(start, stop):
        saddle, later = saddles[i], first_gate[i]
        slots, own = first[pattern[saddle]], first_hinge[forest[saddle]]
        for slot in range(first[pattern[saddle] + 1] - slots):
            if hinges[own + slot] == FIRST_ROOT:
                gates[first_gate[i]] = saddle + steps[slots + slot]
            elif hinges[own + slot] == LATER_ROOT:
                edges[later - i, 0], edges[later - i, 1], edges[later - i, 2] = saddle, slot, _EMPTY
                later += 1
                gates[later] = saddle + steps[slots + slot]


@in_place_kernel
def _number_generators(
    turns: Array, first_gate: Array, ends: Array, edges: Array, parents: Array, births: Array
) -> int:
    """A critical edge that joins two components counts for nothing. `ends` holds the minimum below each gate."""
    born = 0
    for turn, fork in enumerate(turns):
        if turn + 3 * _AHEAD < len(turns):
            soon, later = turns[turn + _AHEAD], turns[turn + 2 * _AHEAD]
            prefetch(first_gate, turns[turn + 3 * _AHEAD])
            prefetch(ends, first_gate[later])
            prefetch(edges, 3 * (first_gate[later] - later))
            prefetch(parents, ends[first_gate[soon]])
            prefetch(parents, ends[first_gate[soon] + 1])
        root = find(parents, ends[first_gate[fork]])
        for gate in range(first_gate[fork] + 1, first_gate[fork + 1]):
            other = find(parents, ends[gate])
            if other == root:
                edges[gate - fork - 1, 2], births[born] = _ELDEST + born, edges[gate - fork - 1, 0]
                born += 1
            else:
                parents[other] = root
    return born


@in_place_kernel
def _slide(
    pattern: Array,
    first: Array,
    steps: Array,
    stride: int,
    numbers: Array,
    rims: Array,
    forest: Array,
    first_hinge: Array,
    hinges: Array,
    first_closer: Array,
    closers: Array,
    first_critical: Array,
    critical: Array,
    states: Array,
    start: int,
    done: int,
    stop: int,
    first_sum: int,
    table: Array,
    sums: Array,
    rows: Array,
    stack: Array,
) -> tuple[int, int, int, int]:
    """Find the boundaries of the critical triangles at the vertices from `start`, but for the first `done` of them.

    It stops early if it runs out of room. It returns the `start` and `done` to go on from, and the numbers of `sums`
    and of `rows`.

    Nearly all edges are empty, so `states` has only two bits for each: unknown, empty, or in a thread's hash `table`.
    Threads share it without locks, since a lost update only repeats some work.

    An edge equals the two other sides of its triangle. While one is worked out, a row of the stack holds the edge's
    number, and either the other side as (vertex, slot), or -1 and that side's term.
    """
    made = found = tabled = 0
    term: int | np.int64
    for saddle in range(start, stop):
        own = forest[np.uint64(saddle)]
        for closer in range(first_closer[own] + done, first_closer[own + 1]):
            rim = closers[closer]
            # The triangle's boundary is one of its edges, plus what that edge would equal if it were paired with it.
            stack[0, 0], stack[0, 1], stack[0, 2] = -1, saddle, rims[rim, 0]
            vertex, edge, hinge, depth, term = saddle, -1, 2 * rim, 1, np.int64(_UNKNOWN)
            while depth:
                if made == len(sums) or tabled == len(sums) or found == len(rows) or depth == len(stack):
                    return saddle, closer - first_closer[own], made, found
                if term == _UNKNOWN:
                    row, own_side, far_side = np.uint64(hinge >> 1), np.uint64(hinge & 1), np.uint64(~hinge & 1)
                    slots, parent = first[pattern[np.uint64(vertex)]], rims[row, far_side]
                    is_root = hinges[np.uint64(first_hinge[forest[np.uint64(vertex)]] + parent)] == FIRST_ROOT
                    top = np.uint64(depth)
                    stack[top, 0], stack[top, 1] = edge, -1 if is_root else vertex
                    stack[top, 2] = _EMPTY if is_root else parent
                    depth += 1
                    one, other = (
                        vertex + steps[np.uint64(slots + rims[row, own_side])],
                        vertex + steps[np.uint64(slots + parent)],
                    )
                    across, back = rims[row, own_side + np.uint64(3)], rims[row, far_side + np.uint64(3)]
                    rises = hinges[np.uint64(first_hinge[forest[np.uint64(one)]] + across)] == ABOVE
                    vertex, slot = other if rises else one, back if rises else across
                else:
                    top = np.uint64(depth - 1)
                    if stack[top, 1] < 0:
                        held = stack[top, 2]
                        if held == term or term == _EMPTY:
                            term = _EMPTY if held == term else held
                        elif held != _EMPTY:
                            sums[made, 0], sums[made, 1], term = held, term, first_sum + made
                            made += 1
                        edge = stack[top, 0]
                        if edge >= 0:
                            _set_state(states, edge, _EMPTY if term == _EMPTY else _TABLED)
                            if term != _EMPTY:
                                place = _place_in(table, edge)
                                table[place, 0], table[place, 1] = edge, term
                                tabled += 1
                        depth -= 1
                        continue
                    vertex, slot = stack[top, 1], stack[top, 2]
                    stack[top, 1], stack[top, 2] = -1, term
                hinge = np.int64(hinges[np.uint64(first_hinge[forest[np.uint64(vertex)]] + slot)])
                edge = stride * vertex + numbers[np.uint64(first[pattern[np.uint64(vertex)]] + slot)]
                term = states[np.uint64(edge >> 2)] >> 2 * (edge & 3) & 3
                if hinge == FIRST_ROOT:
                    term = _EMPTY
                elif hinge == LATER_ROOT:
                    place = np.uint64(first_critical[vertex >> _BLOCK_BITS])
                    while critical[place, 0] != vertex or critical[place, 1] != slot:
                        place += np.uint64(1)
                    term = critical[place, 2]
                elif term == _TABLED:
                    term = np.int64(table[_place_in(table, edge), 1])
            if term != _EMPTY:
                rows[found, 0], rows[found, 1] = saddle, term
                found += 1
        done = 0
    return stop, 0, made, found


@in_place_kernel
def _set_state(states: Array, edge: int, state: int) -> None:
    shift = 2 * (edge & 3)
    states[np.uint64(edge >> 2)] = states[np.uint64(edge >> 2)] & ~(3 << shift) | state << shift


@in_place_kernel
def _place_in(table: Array, edge: int) -> np.uint64:
    """The row of a hash table that holds the edge, or else the free one where it belongs."""
    last = np.uint64(len(table) - 1)
    place = np.uint64(edge) * _SCRAMBLER >> np.uint64(32) & last
    while table[place, 1] != _UNKNOWN and table[place, 0] != edge:
        place = place + np.uint64(1) & last
    return place


@in_place_kernel
def _reduce(
    start: int, boundaries: Array, lists: Array, pool: Array, used: int, stack: Array, odd: Array, enders: Array
) -> tuple[int, int]:
    """Let each boundary from `start` on end its youngest generator. Returns where to go on if the pool is full.

    Any term but a living generator equals the sum of a list of terms in the `pool`. Its row of `lists` holds where that
    starts, its length, and when it last held only living generators. It is brought up to date only when it is needed.
    """
    for turn in range(start, len(boundaries)):
        boundary, now = boundaries[turn], turn + 1
        if turn + 3 * _AHEAD < len(boundaries):
            soon = boundaries[turn + _AHEAD]
            prefetch(lists, 3 * np.int64(boundaries[turn + 3 * _AHEAD]))
            prefetch(pool, lists[boundaries[turn + 2 * _AHEAD], 0])
            for entry in range(lists[soon, 0], lists[soon, 0] + (2 if lists[soon, 1] > 1 else lists[soon, 1])):
                prefetch(lists, 3 * np.int64(pool[entry]))
        if lists[boundary, 1] == _ALIVE:
            lists[boundary, 1], enders[boundary] = 0, turn
            continue
        stack[0, 0], stack[0, 1], depth = boundary, 0, 1
        while depth:
            term, place = stack[depth - 1, 0], stack[depth - 1, 1]
            begin, length = lists[term, 0], lists[term, 1]
            while place < length:
                part = pool[begin + place]
                place += 1
                if lists[part, 1] > 0 and lists[part, 2] != now:
                    stack[depth - 1, 1], stack[depth, 0], stack[depth, 1] = place, part, 0
                    depth += 1
                    break
            else:
                total, is_stale = 0, False
                for entry in range(begin, begin + length):
                    size = lists[pool[entry], 1]
                    total += 1 if size == _ALIVE else size
                    is_stale |= size != _ALIVE
                if is_stale:
                    if used + total + length > len(pool):
                        return turn, used
                    end = used
                    for entry in range(begin, begin + length):
                        part = pool[entry]
                        low, size = (entry, 1) if lists[part, 1] == _ALIVE else (lists[part, 0], lists[part, 1])
                        for source in range(low, low + size):
                            generator = pool[source]
                            pool[end], odd[generator] = generator, not odd[generator]
                            end += 1
                    kept = used
                    for entry in range(used, end):
                        generator = pool[entry]
                        pool[kept] = generator
                        kept += odd[generator]
                        odd[generator] = False
                    lists[term, 1] = kept - used
                    if kept - used <= length:
                        for offset in range(kept - used):
                            pool[begin + offset] = pool[used + offset]
                    else:
                        lists[term, 0], used = used, kept
                lists[term, 2] = now
                depth -= 1
        begin, length = lists[boundary, 0], lists[boundary, 1]
        if length:
            youngest, at = 0, begin
            for entry in range(begin, begin + length):
                youngest, at = (pool[entry], entry) if pool[entry] > youngest else (youngest, at)
            # The boundary is now empty, so the generator that it ends can take over the rest of its list.
            pool[at], lists[boundary, 1] = pool[begin + length - 1], 0
            lists[youngest, 0], lists[youngest, 1], enders[youngest] = begin, length - 1, turn
    return len(boundaries), used

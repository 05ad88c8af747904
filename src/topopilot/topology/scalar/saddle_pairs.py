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
from topopilot.kernels.threads import in_slabs
from topopilot.topology.scalar.adjacency import MAXIMA, MINIMA, LinkCounts, Neighbours, deepest_first, find
from topopilot.topology.scalar.descent import Descent
from topopilot.topology.scalar.function import Function, index_type, vertex_levels
from topopilot.topology.scalar.incidence import Incidence, incidence_of
from topopilot.topology.scalar.links import neighbours_of
from topopilot.topology.scalar.lower_links import ABOVE, FIRST_ROOT, LATER_ROOT, LinkForests, lower_links
from topopilot.topology.scalar.sweep import sweeps_of

_UNKNOWN, _EMPTY, _ELDEST = 0, 1, 2
_ALIVE = -1
_TABLED = 2
_BLOCK_BITS = 6
_LEAST_ROOM = 1 << 10
_SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)


class Loops(NamedTuple):
    """Persistence pairs in one dimension, as (m,) arrays: int64 vertex ids, and a boolean.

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
    births, critical = _generators(neighbours, incidence, links, forests, levels)
    del links
    sums, vertices, boundaries = _boundaries(neighbours, incidence, forests, critical, _ELDEST + len(births))
    del forests
    turns = deepest_first(vertices, levels, MINIMA)
    enders = _enders(sums, boundaries[turns], len(births))
    return ended_at_tops(f, births, np.append(vertices[turns], -1)[enders])


def ended_at_tops(f: Function, births: Array, deaths: Array) -> Loops:
    """Pairs in which a death of -1, for never, has become the highest vertex of the birth's piece."""
    finite = deaths >= 0
    if not finite.all():
        (sweep,) = sweeps_of(f, MAXIMA)
        deaths[~finite] = sweep.eldest_in_piece(births[~finite])
    return Loops(births, deaths, finite)


def _generators(
    neighbours: Neighbours, incidence: Incidence, links: LinkCounts, forests: LinkForests, levels: Array
) -> tuple[Array, Array]:
    """The vertex of each generator, and a row for each edge from a saddle to a root: the saddle, slot and term."""
    forking, minima = links.lower > 1, links.extrema(MINIMA)
    saddles = links.vertices_where(forking)
    first_gate = np.concatenate([[0], np.cumsum(links.lower[forking], dtype=np.int64)])
    gates, births = np.empty((2, first_gate[-1]), np.int64)
    edges = np.empty((len(gates), 3), np.int64)
    _list_roots(saddles, first_gate, *neighbours, *forests[:3], gates, edges)
    ends = Descent(neighbours, links.slopes, MINIMA, minima).labels_below(gates)
    turns, parents = deepest_first(saddles, levels, MINIMA), np.arange(len(minima), dtype=ends.dtype)
    return births[: _number_generators(turns, first_gate, ends, edges, parents, births)].copy(), edges


def _boundaries(
    neighbours: Neighbours, incidence: Incidence, forests: LinkForests, critical: Array, first_sum: int
) -> tuple[Array, Array, Array]:
    """The two parts of every term, and the vertex and the boundary of each critical triangle, by vertex id."""
    narrow, states = index_type(2 * incidence.total), np.zeros(incidence.total // 4 + 1, np.uint8)
    first_critical = np.searchsorted(critical[:, 0], np.arange(0, len(neighbours.pattern), 1 << _BLOCK_BITS))
    terrain = *neighbours, incidence.stride, incidence.edges, incidence.rims, *forests, first_critical, critical, states

    def in_slab(start: int, stop: int) -> list[tuple[Array, Array]]:
        room, done, found = 1 << (_LEAST_ROOM + (stop - start) // 16).bit_length(), 0, []
        while start < stop:
            table, (sums, rows) = np.zeros((2 * room, 2), narrow), np.empty((2, room, 2), narrow)
            stack = np.empty((room, 3), np.int64)
            start, done, made, length = _slide(*terrain, start, done, stop, first_sum, table, sums, rows, stack)
            found.append((sums[:made].copy(), rows[:length].copy()))
            room *= 2
        return found

    all_sums, all_rows, before = [np.zeros((first_sum, 2), narrow)], [], 0
    for sums, rows in chain.from_iterable(in_slabs(in_slab, len(neighbours.pattern))):
        for terms in (sums, rows[:, 1]):
            terms[terms >= first_sum] += before
        all_sums.append(sums)
        all_rows.append(rows)
        before += len(sums)
    vertices, boundaries = np.concatenate(all_rows).T
    return np.concatenate(all_sums), vertices.astype(np.int64), boundaries


def _enders(sums: Array, boundaries: Array, generators: int) -> Array:
    """For each generator, the index of the boundary that ends it, or -1."""
    lists = np.zeros((len(sums), 3), np.int64)
    lists[:, 0], lists[_ELDEST:, 1] = np.arange(0, sums.size, 2), 2
    lists[_ELDEST : _ELDEST + generators, 1] = _ALIVE
    enders, odd = np.full(_ELDEST + generators, -1), np.zeros(_ELDEST + generators, np.bool_)
    pool, used, turn, stack = sums.ravel(), sums.size, 0, np.empty((len(sums), 2), np.int64)
    while turn < len(boundaries):
        pool, full = np.empty(4 * len(pool), pool.dtype), pool[:used]
        pool[:used] = full
        turn, used = _reduce(turn, boundaries, lists, pool, used, stack, odd, enders)
    return enders[_ELDEST:]


@in_place_kernel
def _list_roots(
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
    """List the roots of each saddle's lower link, the first one first, and the edges to them."""
    for i in range(len(saddles)):
        saddle, later = saddles[i], first_gate[i]
        start = first[pattern[saddle]]
        for slot in range(first[pattern[saddle] + 1] - start):
            hinge = hinges[first_hinge[forest[saddle]] + slot]
            if hinge < ABOVE:
                later += hinge == LATER_ROOT
                gate = later if hinge == LATER_ROOT else first_gate[i]
                gates[gate] = saddle + steps[start + slot]
                edges[gate, 0], edges[gate, 1], edges[gate, 2] = saddle, slot, _EMPTY


@in_place_kernel
def _number_generators(
    turns: Array, first_gate: Array, ends: Array, edges: Array, parents: Array, births: Array
) -> int:
    """A critical edge that joins two components counts for nothing. `ends` holds the minimum below each gate."""
    born = 0
    for fork in turns:
        root = find(parents, ends[first_gate[fork]])
        for gate in range(first_gate[fork] + 1, first_gate[fork + 1]):
            other = find(parents, ends[gate])
            if other == root:
                edges[gate, 2], births[born] = _ELDEST + born, edges[gate, 0]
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
            if used + length > len(pool):
                return turn, used
            youngest = 0
            for entry in range(begin, begin + length):
                youngest = pool[entry] if pool[entry] > youngest else youngest
            lists[youngest, 0], lists[youngest, 1], enders[youngest] = used, length - 1, turn
            for entry in range(begin, begin + length):
                pool[used] = pool[entry]
                used += pool[entry] != youngest
            lists[boundary, 1] = 0
    return len(boundaries), used

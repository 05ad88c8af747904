"""The loops of sublevel sets: persistent homology in dimension 1, modulo 2.

One sweep gives each edge the homology class of the loop that it closes with a spanning forest, as a set of generators
(the annotations of Dey, Fan and Wang 2014). A triangle whose three classes don't cancel ends the youngest generator
among them. Sets are shared between edges, and an ended generator is replaced in a set only when that is next read.

All sets lie in one list, and a set is known by where it starts. There it has the set that has replaced it (or
itself), its size, and its generators. The empty set is 0.
"""

from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel
from topopilot.topology.scalar.adjacency import MINIMA, deepest_first, find, precedes
from topopilot.topology.scalar.function import MISSING, Function, vertex_keys
from topopilot.topology.scalar.incidence import incidence_of
from topopilot.topology.scalar.links import neighbours_of

_ALIVE = _UNKNOWN = -1
_ABOVE = -2
_HEADER = 2
_MOST_ENTRIES = 2**31 - 1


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
    neighbours, keys = neighbours_of(f.complex), vertex_keys(f)
    incidence = incidence_of(f.complex, neighbours)
    present = np.flatnonzero(keys != MISSING)
    turns = present[deepest_first(present, keys, MINIMA)]
    pieces, classes = np.arange(len(keys)), np.zeros(incidence.total, np.int32)
    # A vertex closes fewer loops than it has edges. Only the pages that are written take memory.
    births, deaths, equals = (np.zeros(incidence.total, np.int64) for _ in range(3))
    around = np.empty(int(np.diff(neighbours.first).max(initial=0)), np.int64)
    waiting = np.empty(int(np.diff(incidence.first_rim).max(initial=0)), np.int64)
    generators = births, deaths, equals, np.zeros(incidence.total, np.bool_)
    stars = neighbours.pattern, neighbours.first, neighbours.steps, *incidence[1:]
    count = _sweep(turns, keys, *stars, pieces, classes, *generators, around, waiting)
    births, deaths, finite = births[:count].copy(), deaths[:count].copy(), equals[:count] != _ALIVE
    if not finite.all():
        deaths[~finite] = _tops(turns, pieces, np.empty_like(pieces))[pieces[births[~finite]]]
    return Loops(births, deaths, finite)


@kernel
def _sweep(
    turns: Array,
    keys: Array,
    pattern: Array,
    first: Array,
    steps: Array,
    stride: int,
    edges: Array,
    first_rim: Array,
    rims: Array,
    pieces: Array,
    classes: Array,
    births: Array,
    deaths: Array,
    equals: Array,
    odd: Array,
    around: Array,
    waiting: Array,
) -> int:
    """Add the vertices in the order of `turns`, each with its lower edges and triangles. Returns the number of loops.

    `classes` holds each edge's set of generators, and `around` those of the edges at the present vertex. For a
    generator that has ended, `equals` holds the set of older ones that it equals.
    """
    sets, work, count = [0, 0], [0], 0
    for vertex in turns:
        start, degree = first[pattern[vertex]], first[pattern[vertex] + 1] - first[pattern[vertex]]
        for slot in range(degree):
            other = vertex + steps[start + slot]
            is_lower = keys[other] != MISSING and precedes(keys[other], other, keys[vertex], vertex)
            around[slot] = _UNKNOWN if is_lower else _ABOVE
        left = 0
        for rim in range(first_rim[pattern[vertex]], first_rim[pattern[vertex] + 1]):
            waiting[left] = rim
            left += (around[rims[rim, 0]] != _ABOVE) & (around[rims[rim, 1]] != _ABOVE)

        while True:  # once for each component of the lower link
            root, lowest = -1, vertex
            for slot in range(degree):
                other = vertex + steps[start + slot]
                if around[slot] == _UNKNOWN and precedes(keys[other], other, keys[lowest], lowest):
                    root, lowest = slot, other
            if root < 0:
                break
            around[root] = 0
            if pieces[vertex] == vertex:
                pieces[vertex] = pieces[lowest]
            elif find(pieces, vertex) != find(pieces, lowest):
                pieces[find(pieces, vertex)] = find(pieces, lowest)
            else:
                around[root], births[count], equals[count] = len(sets), vertex, _ALIVE
                sets.extend((len(sets), 1, count))
                count += 1

            before = left + 1
            while left < before:
                before, left = left, 0
                for rim in waiting[:before]:
                    one, other = rims[rim, 0], rims[rim, 1]
                    if around[one] == _UNKNOWN:
                        one, other = other, one
                    if around[one] == _UNKNOWN:
                        waiting[left] = rim
                        left += 1
                        continue
                    a, b, c = around[one], classes[stride * vertex + rims[rim, 2]], max(around[other], 0)
                    if (a == b) | (a == c) | (b == c):
                        a, b, c = a ^ b ^ c, 0, 0
                    if around[other] == _UNKNOWN:
                        around[other] = a + b if a == 0 or b == 0 else _sum(a, b, 0, sets, work, equals, odd)
                    elif a != 0 or b != 0 or c != 0:
                        rest = _sum(a, b, c, sets, work, equals, odd)
                        if rest != 0:
                            _end_youngest(rest, vertex, sets, deaths, equals)
        if len(sets) > _MOST_ENTRIES:
            raise MemoryError
        for slot in range(degree):
            if around[slot] > 0:
                classes[stride * vertex + edges[start + slot]] = around[slot]
    return count


@kernel
def _end_youngest(newest: int, vertex: int, sets: list[int], deaths: Array, equals: Array) -> None:
    """The newest set is the boundary of a triangle, so its youngest generator equals the sum of its others."""
    place = newest + _HEADER
    for entry in range(place, len(sets)):
        place = entry if sets[entry] > sets[place] else place
    youngest, sets[place] = sets[place], sets[-1]
    sets.pop()
    sets[newest + 1] -= 1
    deaths[youngest], equals[youngest] = vertex, newest if sets[newest + 1] else 0


@kernel
def _sum(a: int, b: int, c: int, sets: list[int], work: list[int], equals: Array, odd: Array) -> int:
    """A new set, of living generators only."""
    for term in (a, b, c):
        if term != 0:
            _refresh(term, sets, work, equals, odd)
    work.clear()
    for term in (a, b, c):
        _toggle(_latest(term, sets), sets, work, odd)
    return _collect(sets, work, odd)


@kernel
def _refresh(wanted: int, sets: list[int], work: list[int], equals: Array, odd: Array) -> None:
    """Replace a set that holds ended generators, after the sets that those equal. `work` is a stack of both."""
    work.clear()
    work.append(wanted)
    while work:
        depth, stale = len(work), _latest(work[-1], sets)
        if not _is_stale(stale, sets, equals):
            work.pop()
            continue
        entries = range(stale + _HEADER, stale + _HEADER + sets[stale + 1])
        for entry in entries:
            if equals[sets[entry]] > 0 and _is_stale(_latest(equals[sets[entry]], sets), sets, equals):
                work.append(equals[sets[entry]])
        if len(work) > depth:
            continue
        for entry in entries:
            generator = sets[entry]
            if equals[generator] == _ALIVE:
                odd[generator] = not odd[generator]
                work.append(generator)
            else:
                _toggle(_latest(equals[generator], sets), sets, work, odd)
        fresh = _collect(sets, work, odd, depth)
        sets[stale] = fresh
        work.pop()


@kernel
def _is_stale(which: int, sets: list[int], equals: Array) -> bool:
    """Whether a set holds a generator that has ended."""
    ended = False
    for entry in range(which + _HEADER, which + _HEADER + sets[which + 1]):
        ended |= equals[sets[entry]] != _ALIVE
    return ended


@kernel
def _latest(which: int, sets: list[int]) -> int:
    """The set that has replaced this one, at the end of any chain of replacements."""
    while sets[which] != which:
        sets[which] = sets[sets[which]]
        which = sets[which]
    return which


@kernel
def _toggle(which: int, sets: list[int], work: list[int], odd: Array) -> None:
    """Add a set's generators to `work`, and flip their parities in `odd`."""
    for entry in range(which + _HEADER, which + _HEADER + sets[which + 1]):
        odd[sets[entry]] = not odd[sets[entry]]
        work.append(sets[entry])


@kernel
def _collect(sets: list[int], work: list[int], odd: Array, depth: int = 0) -> int:
    """Empty `work` down to a depth, into a new set of the generators that it held an odd number of times."""
    new = len(sets)
    while len(work) > depth:
        generator = work.pop()
        if odd[generator]:
            odd[generator] = False
            if len(sets) == new:
                sets.append(new)
                sets.append(0)
            sets.append(generator)
            sets[new + 1] += 1
    return new if len(sets) > new else 0


@kernel
def _tops(turns: Array, pieces: Array, tops: Array) -> Array:
    """The last vertex of each piece, at its root. Every vertex is left pointing at its root."""
    for vertex in turns:
        pieces[vertex] = find(pieces, vertex)
        tops[pieces[vertex]] = vertex
    return tops

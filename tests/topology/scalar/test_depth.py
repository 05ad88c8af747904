import heapq

import numpy as np
from hypothesis import given, settings
from topology.scalar.plain import Plain, any_fields

from topopilot.topology.scalar import extremum_pairs
from topopilot.topology.scalar.depth import contour_depths


def flooded(plain, start, sign):
    """Raise the water from an extremum until it reaches the boundary or a deeper vertex, or has covered everything."""
    waiting, seen, level = [(sign * plain.rank[start], start)], {start}, -np.inf
    while waiting:
        rank, vertex = heapq.heappop(waiting)
        level = max(level, sign * plain.values[vertex])
        if rank < sign * plain.rank[start] or plain.on_boundary(vertex):
            break
        for other in plain.adjacent[vertex] - seen:
            seen.add(other)
            heapq.heappush(waiting, (sign * plain.rank[other], other))
    return level - sign * plain.values[start]


@settings(max_examples=120)
@given(any_fields())
def test_the_depth_is_how_far_a_flood_rises_before_it_spills(f):
    plain = Plain(f)
    minima, maxima = (np.array(sorted(found), np.int64) for found in (plain.minima(), plain.maxima()))
    lows, highs = contour_depths(f, extremum_pairs(f), minima, maxima)
    assert lows.tolist() == [flooded(plain, vertex, 1) for vertex in minima]
    assert highs.tolist() == [flooded(plain, vertex, -1) for vertex in maxima]

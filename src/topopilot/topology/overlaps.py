"""How the regions of one time step overlap those of the next, and a layout for the graph that this makes."""

from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, read_only
from topopilot.topology.assignment import heaviest_matching

_WEIGHT_STEPS = 2**30


class Overlaps(NamedTuple):
    """The k pairs of regions that share vertices, sorted: their int64 labels, and the float64 size that is shared."""

    earlier: Array
    later: Array
    sizes: Array


def overlaps_of(earlier: Array, later: Array, count: int, measures: Array) -> tuple[Overlaps, Array]:
    """Intersect two (n,) labellings, which are -1 outside every region. `measures` are the vertices' sizes.

    It also returns the size of each of the `count` later regions, measured in the same way.
    """
    arrays = read_only(earlier, np.int32), read_only(later, np.int32), read_only(measures, np.float64)
    codes, sizes, whole = np.empty(len(later), np.int64), np.empty(len(later)), np.zeros(count)
    runs = _list_runs(*arrays, codes, sizes, whole)
    pairs, rows = np.unique(codes[:runs], return_inverse=True)
    shared = np.bincount(rows, sizes[:runs], len(pairs)).astype(np.float64)
    return Overlaps(pairs >> 32, pairs & (2**32 - 1), shared), whole


@in_place_kernel
def _list_runs(earlier: Array, later: Array, measures: Array, codes: Array, sizes: Array, whole: Array) -> int:
    """Add up each run of vertices with the same two labels, which leaves far fewer pairs to sort."""
    count, old, new, size = 0, -1, -1, 0.0
    for vertex in range(len(later) + 1):
        is_inside = vertex < len(later)
        if is_inside and later[vertex] == new and (new < 0 or earlier[vertex] == old):
            size += measures[vertex] if new >= 0 else 0.0
            continue
        if new >= 0:
            whole[new] += size
            codes[count], sizes[count] = (old << 32) | new, size
            count += old >= 0
        if is_inside:
            old, new, size = earlier[vertex], later[vertex], measures[vertex]
    return count


def continuing(overlaps: Overlaps) -> Array:
    """A mask of the overlaps that carry a track on: at most one at each region, and together as large as may be."""
    if not len(overlaps.sizes):
        return np.zeros(0, bool)
    weights = np.rint(overlaps.sizes / (overlaps.sizes.max() or 1) * _WEIGHT_STEPS).astype(np.int64) + 1
    mates = heaviest_matching(overlaps.earlier, overlaps.later, weights, np.zeros(overlaps.later.max() + 1))
    return np.asarray(mates[overlaps.earlier] == overlaps.later)


def lanes_of(births: Array, deaths: Array, joins: Array) -> Array:
    """Give each track a lane, counted from 0, that no other uses during its life or within two steps of it.

    `joins` is (k, 2), with the tracks that merge or split. A track takes the free lane nearest to one that it joins,
    and each family of joined tracks lies as low as it can above those that began before it.
    """
    joined: list[list[int]] = [[] for _ in births]
    for one, other in joins.tolist():
        joined[one].append(other)
        joined[other].append(one)
    lives = [(1 << death + 3) - (1 << birth) for birth, death in zip(births.tolist(), deaths.tolist(), strict=True)]
    lanes, placed, families = np.zeros(len(births), np.int64), [False] * len(births), []
    for eldest in np.argsort(births - deaths, kind="stable").tolist():
        if placed[eldest]:
            continue
        # For each lane, the steps at which it is taken, as the bits of a number.
        family, taken, placed[eldest] = [eldest], {0: lives[eldest]}, True
        for track in family:
            for other in sorted(joined[track], key=lambda other: lives[other].bit_count()):
                if not placed[other]:
                    lane = _free_lane(taken, int(lanes[track]), lives[other])
                    lanes[other], taken[lane], placed[other] = lane, taken.get(lane, 0) | lives[other], True
                    family.append(other)
        families.append((births[family].min(), deaths[family].max(), family))
    free_from = np.full(len(births), -1)
    for first, last, family in sorted(families):
        lanes[family] = np.unique(lanes[family], return_inverse=True)[1] if len(family) > 1 else 0
        height = int(lanes[family].max()) + 1
        lowest = (free_from <= first).tobytes().find(b"\x01" * height)
        lanes[family] += lowest
        free_from[lowest : lowest + height] = last + 3
    return lanes


def _free_lane(taken: dict[int, int], near: int, life: int) -> int:
    """It looks on either side in turn, in strides that grow so that a crowd is soon left behind."""
    away = 1
    while taken.get(near + away, 0) & life:
        away = -away if away > 0 else 1 + -away * 9 // 8
    return near + away

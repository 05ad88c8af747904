"""The pairs of a diagram in a k-d tree, which finds the cheapest moves when each pair also has a weight."""

import math
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, kernel

SHRINK = 0.25
"""Births and deaths are multiplied by this, which is exact, so that no difference of two overflows."""
_LEAF = 8
_FARTHEST = 1e40  # in units; its fourth power can still be summed


class Cost(NamedTuple):
    """A move costs (its length / `unit`) ** `order`, where the length is the L^`ground` norm: 1, 2 or infinity."""

    ground: float
    order: float
    unit: float


class PairTree(NamedTuple):
    """The n distinct pairs of a diagram, as float64 `places` (n, 2), with the int64 `counts` (n,) of each.

    Node 1 is the root, and node k has the children 2k and 2k + 1. `boxes` holds each node's lowest birth and death, and
    then its highest. The last half of the nodes are leaves, which share the pairs evenly, in order.
    """

    places: Array
    counts: Array
    boxes: Array


def pair_tree(pairs: Array) -> PairTree:
    """Arrange (m, 2) births and deaths. Equal pairs, which whole-numbered data has in thousands, become one."""
    distinct, counts = np.unique(SHRINK * np.asarray(pairs, np.float64) @ (1, 1j), return_counts=True)
    return tree_of(np.column_stack([distinct.real, distinct.imag]), counts)


def tree_of(places: Array, counts: Array) -> PairTree:
    """The tree of pairs that are already shrunk and distinct. Each node is halved across its longer side."""
    size, boxes = len(places), [np.zeros((1, 4))]
    if not size:
        return PairTree(places, counts.astype(np.int64), np.zeros((2, 4)))
    depth = (size // _LEAF).bit_length()
    for level in range(depth + 1):
        ends = np.arange(2**level + 1) * size >> level
        low, high = np.minimum.reduceat(places, ends[:-1]), np.maximum.reduceat(places, ends[:-1])
        boxes.append(np.hstack([low, high]))
        nodes = np.repeat(np.arange(2**level), np.diff(ends))
        order = np.lexsort((places[np.arange(size), (high - low).argmax(axis=1)[nodes]], nodes))
        places, counts = places[order], counts[order]
    return PairTree(places, counts.astype(np.int64), np.concatenate(boxes))


def diagonal_lengths(places: Array, ground: float) -> Array:
    """How far each of (n, 2) pairs is from the diagonal."""
    return np.asarray(np.abs(places[:, 1] - places[:, 0]) * 2 ** (1 / ground - 1))


def diagonal_costs(places: Array, cost: Cost) -> Array:
    """What it costs to move each of (n, 2) pairs to the diagonal."""
    with np.errstate(over="ignore"):
        return np.asarray(np.minimum(diagonal_lengths(places, cost.ground) / cost.unit, _FARTHEST) ** cost.order)


@in_place_kernel
def move_cost(across: float, up: float, cost: Cost) -> float:
    """The cost of a move that changes the birth and the death by these amounts, of which neither is negative."""
    length = max(across, up)
    if cost.ground < np.inf:
        length = across + up if cost.ground == 1 else math.hypot(across, up)
    if cost.order == 1:
        return length / cost.unit
    length = min(length / cost.unit, _FARTHEST)
    return length * length if cost.order == 2 else float(length**cost.order)


@in_place_kernel
def cheapest(
    tree: PairTree,
    weights: Array,
    heaviest: Array,
    birth: float,
    death: float,
    cost: Cost,
    limit: float,
    wanted: int,
    found: Array,
    values: Array,
) -> int:
    """Fill `found` with up to `wanted` pairs whose cost less their weight is least and below `limit`; return how many.

    With `wanted` 0, the first that is met below the limit will do. Otherwise `values` gets those differences, which
    rise. `heaviest` has a bound on the weights in each node. It may start at infinity, and is tightened here, so
    weights may fall between calls but must not rise.
    """
    places, boxes, count, node = tree.places, tree.boxes, 0, 1
    leaves, depth = len(boxes) // 2, 0
    while 1 << depth < leaves:
        depth += 1
    # The walk needs no stack: a bit for each level says whether the farther child is still to come.
    waiting, bound = 0, -np.inf
    while True:
        if bound < limit and node < leaves:
            left = _least(boxes, 2 * node, birth, death, cost) - heaviest[2 * node]
            right = _least(boxes, 2 * node + 1, birth, death, cost) - heaviest[2 * node + 1]
            node, bound = 2 * node + (right < left), min(left, right)
            waiting = 2 * waiting + (max(left, right) < limit)
            continue
        if bound < limit:
            most = -np.inf
            for pair in range((node - leaves) * len(places) >> depth, (node - leaves + 1) * len(places) >> depth):
                most = max(most, weights[pair])
                value = move_cost(abs(places[pair, 0] - birth), abs(places[pair, 1] - death), cost) - weights[pair]
                if value < limit and not wanted:
                    found[0] = pair
                    return 1
                if value < limit:
                    count = min(count + 1, wanted)
                    at = count - 1
                    while at and values[at - 1] > value:
                        found[at], values[at], at = found[at - 1], values[at - 1], at - 1
                    found[at], values[at] = pair, value
                    limit = values[count - 1] if count == wanted else limit
            heaviest[node] = most
        while node > 1 and not waiting & 1:
            node, waiting = node >> 1, waiting >> 1
            heaviest[node] = max(heaviest[2 * node], heaviest[2 * node + 1])
        if node == 1:
            return count
        node, waiting = node ^ 1, waiting ^ 1
        bound = _least(boxes, node, birth, death, cost) - heaviest[node]


@in_place_kernel
def _least(boxes: Array, node: int, birth: float, death: float, cost: Cost) -> float:
    across = max(boxes[node, 0] - birth, birth - boxes[node, 2], 0.0)
    return move_cost(across, max(boxes[node, 1] - death, death - boxes[node, 3], 0.0), cost)


@kernel
def least_values(tree: PairTree, weights: Array, places: Array, cost: Cost, limits: Array) -> None:
    """Lower each of the (n,) `limits` to the least cost less weight of a move from its place to a pair of the tree."""
    heaviest, found, values = np.full(len(tree.boxes), np.inf), np.empty(1, np.int64), np.empty(1)
    for row in range(len(places)):
        birth, death = places[row, 0], places[row, 1]
        if cheapest(tree, weights, heaviest, birth, death, cost, limits[row], len(found), found, values):
            limits[row] = values[0]

"""The heaviest matching in a sparse bipartite graph, by shortest augmenting paths, from any starting prices.

Each vertex has a price of zero or more, and no edge weighs more than the prices of its two ends together. A matching is
the heaviest if its edges weigh just that, and every vertex that it leaves out has the price zero. The searches are
those of the Hungarian method with Dijkstra's algorithm (Jonker and Volgenant 1987), in exact whole numbers.
"""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel

_FAR = 2**62


def heaviest_matching(sources: Array, targets: Array, weights: Array, target_prices: Array) -> Array:
    """For each source its target, or -1, such that the matched edges weigh the most.

    The k edges are three (k,) integer arrays. `target_prices` has a whole number, at least 0, for each target. Any
    prices lead to a heaviest matching, and good guesses shorten the searches.
    """
    prices = np.zeros(int(sources.max()) + 1, np.int64), target_prices.astype(np.int64)
    np.maximum.at(prices[0], sources, weights - prices[1][targets])
    mates = np.full(len(prices[0]), -1, np.int64), np.full(len(prices[1]), -1, np.int64)
    # The searches from one side never leave a vertex of the other side newly free, or raise a free one's price.
    for side, (own, other) in enumerate(((sources, targets), (targets, sources))):
        if len(roots := np.flatnonzero((mates[side] < 0) & (prices[side] > 0))):
            order, count = np.argsort(own, kind="stable"), len(prices[1 - side])
            first = np.append(0, np.cumsum(np.bincount(own, minlength=len(prices[side]))))
            graph = first, other[order].astype(np.int64), weights[order].astype(np.int64)
            scratch = (
                np.full(count, _FAR, np.int64),
                *np.empty((2, count), np.int64),
                *np.empty((2, len(own)), np.int64),
            )
            # In the order of the grid, a drift would push each row's free points ahead of the searches.
            roots = np.random.default_rng(0).permutation(roots)
            _augment(roots, *graph, prices[side], prices[1 - side], mates[side], mates[1 - side], *scratch)
    return mates[0]


@kernel
def _augment(
    roots: Array,
    first: Array,
    columns: Array,
    weights: Array,
    row_prices: Array,
    column_prices: Array,
    column_of: Array,
    row_of: Array,
    distances: Array,
    came_from: Array,
    reached: Array,
    heap_keys: Array,
    heap_columns: Array,
) -> None:
    """Match each free root, or bring its price to zero. Row r has the edges from `first[r]` to `first[r + 1]`.

    A search ends at the nearest free column, or at the row whose price runs out first, which gives up its column.
    """
    for root in roots:
        row, distance, count, waiting = root, 0, 0, 0
        shortest, last_row, last_column = _FAR, root, -1
        while True:
            base = distance + row_prices[row]
            if base < shortest:
                shortest, last_row, last_column = base, row, -1
            for edge in range(first[row], first[row + 1]):
                column = columns[edge]
                way = base + column_prices[column] - weights[edge]
                if way >= shortest or way >= distances[column]:
                    continue
                if distances[column] == _FAR:
                    reached[count] = column
                    count += 1
                distances[column], came_from[column] = way, row
                if row_of[column] < 0:
                    shortest, last_row, last_column = way, row, column
                    continue
                hole = waiting
                waiting += 1
                while hole > 0 and heap_keys[(hole - 1) >> 1] > way:
                    heap_keys[hole], heap_columns[hole] = heap_keys[(hole - 1) >> 1], heap_columns[(hole - 1) >> 1]
                    hole = (hole - 1) >> 1
                heap_keys[hole], heap_columns[hole] = way, column
            row = -1
            while row < 0 and waiting > 0 and heap_keys[0] < shortest:
                distance, column = heap_keys[0], heap_columns[0]
                if distance == distances[column]:  # Otherwise a shorter way was found after this one was queued.
                    row = row_of[column]
                waiting -= 1
                hole, child = 0, 1
                while child < waiting:
                    child += heap_keys[child + 1] < heap_keys[child]
                    if heap_keys[child] >= heap_keys[waiting]:
                        break
                    heap_keys[hole], heap_columns[hole] = heap_keys[child], heap_columns[child]
                    hole, child = child, 2 * child + 1
                heap_keys[hole], heap_columns[hole] = heap_keys[waiting], heap_columns[waiting]
            if row < 0:
                break
        row_prices[root] -= shortest
        for slot in range(count):
            column = reached[slot]
            if distances[column] < shortest:
                column_prices[column] += shortest - distances[column]
                row_prices[row_of[column]] -= shortest - distances[column]
            distances[column] = _FAR
        row, column = last_row, last_column
        while True:
            given_up, column_of[row] = column_of[row], column
            if column >= 0:
                row_of[column] = row
            if row == root:
                break
            row, column = came_from[given_up], given_up

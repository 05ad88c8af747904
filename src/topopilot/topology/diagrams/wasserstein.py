"""The exact Wasserstein distance between two diagrams, by shortest augmenting paths (Jonker and Volgenant 1987).

Each pair has a potential, which is at most the cost of its move to the diagonal. No move costs less than the potentials
at its two ends, a matched one costs just that, and a spare pair has the most that it may. That proves a matching the
cheapest. No table of all moves is made: a k-d tree gives each pair its few cheapest, and more when they run out.
"""

import heapq
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, kernel
from topopilot.topology.diagrams.matching import (
    COLUMN,
    NEXT,
    ROW,
    Matching,
    augment,
    link_lengths,
    list_links,
    no_matching,
)
from topopilot.topology.diagrams.pair_tree import (
    SHRINK,
    Cost,
    PairTree,
    cheapest,
    diagonal_costs,
    diagonal_lengths,
    least_values,
    move_cost,
    tree_of,
)

_FIRST_MOVES, _MOST_MOVES = 8, 128
_ROUNDING = 1e-14
_WORTH_A_SAMPLE = 400
_THINNING = 3
_LEAST_COST, _LEAST_SHARE = 1e-100, 1e-3


class _MoveLists(NamedTuple):
    """Row i's cheapest columns are `listed[i, :counts[i]]`. No other costs less than `unlisted[i]`, net of its
    potential. The other arrays are for `cheapest`.
    """

    listed: Array
    counts: Array
    unlisted: Array
    heaviest: Array
    values: Array


def wasserstein_distance(one: PairTree, other: PairTree, order: float, ground: float) -> float:
    """The least `order`-norm of the moves that take each pair to one of the other diagram or to the diagonal.

    A move's length is its L^`ground` norm. The result is infinite only if it is beyond float64.
    """
    to_diagonal = diagonal_lengths(np.concatenate([one.places, other.places]), ground)
    unit, guesses = float(to_diagonal.max(initial=0)), True
    while unit:
        matching, potentials = _cheapest_matching(one, other, Cost(float(ground), float(order), unit), guesses)
        lengths, amounts = link_lengths(matching, one, other, ground)
        amounts = np.concatenate([amounts, matching.spare_rows, matching.spare_columns])
        lengths = np.concatenate([lengths, to_diagonal]) * (amounts > 0)
        longest = float(lengths.max())
        # The costs may have been lost in rounding: beside a huge pair that both diagrams have, or a poor guess.
        if (longest / unit) ** order > max(_LEAST_COST, guesses * _LEAST_SHARE * np.abs(potentials).max(initial=0)):
            return float((amounts @ (lengths / longest) ** order) ** (1 / order)) * longest / SHRINK
        unit, guesses = longest, False
    return 0.0


def _cheapest_matching(rows: PairTree, columns: PairTree, cost: Cost, guesses: bool) -> tuple[Matching, Array]:
    """The matching, and the potentials of its rows.

    Any potentials will do to start from. With `guesses` they are those that suit a sample, which saves much work.
    """
    row_costs, column_costs = diagonal_costs(rows.places, cost), diagonal_costs(columns.places, cost)
    ours, theirs = np.full(len(row_costs), -np.inf), np.zeros(len(column_costs))
    if guesses and min(len(ours), len(theirs)) >= _WORTH_A_SAMPLE:
        sample, theirs = _thinned(rows), column_costs.copy()
        least_values(sample, _cheapest_matching(sample, _thinned(columns), cost, True)[1], columns.places, cost, theirs)
    matching = no_matching(rows, columns)
    _match_rows(
        rows, columns, cost, row_costs, np.argsort(-row_costs), ours, theirs, matching, _no_lists(rows, columns)
    )
    swapped = Matching(matching.links, matching.first, matching.spare_columns, matching.spare_rows)
    _match_rows(
        columns, rows, cost, column_costs, np.argsort(-column_costs), theirs, ours, swapped, _no_lists(columns, rows)
    )
    return matching, ours


def _thinned(tree: PairTree) -> PairTree:
    """Every few of the pairs in the tree's order, which spreads them as evenly as they can be."""
    counts = np.diff(np.cumsum(tree.counts) // _THINNING, prepend=0)
    return tree_of(tree.places[counts > 0], counts[counts > 0])


@kernel
def _match_rows(
    rows: PairTree,
    columns: PairTree,
    cost: Cost,
    to_diagonal: Array,
    turns: Array,
    ours: Array,
    theirs: Array,
    matching: Matching,
    lists: _MoveLists,
) -> None:
    """Match each spare row in turn, or raise its potential to the cost of the diagonal. Then swap the links' two ends.

    `ours` and `theirs` are the potentials of the rows and the columns. The columns' only fall, so a bound on the moves
    that a row hasn't listed stays true from one search to the next.
    """
    n, m, links = len(ours), len(theirs), matching.links
    list_links(matching)
    listed, counts, unlisted = lists[:3]
    sizes = np.full(n, _FIRST_MOVES)
    row_distances, link_to_row, listed_in = np.full(n, np.inf), np.full(n, -1), np.full(n, -1)
    distances, row_to_column = np.full(m, np.inf), np.full(m, -1)
    reached_rows, reached_columns, search = np.empty(n, np.int64), np.empty(m, np.int64), 0
    for root in turns:
        while matching.spare_rows[root] and ours[root] < to_diagonal[root]:
            # An entry of the heap is a column, or else the complement of a row whose list has run out.
            heap = [(0.0, ~root)]
            search, row_count, scanned, column_count = search + 1, 1, 1, 0
            reached_rows[0], row_distances[root], link_to_row[root] = root, 0.0, -1
            best, last_row, last_column = np.inf, root, -1
            while scanned < row_count or (heap and heap[0][0] < best):
                takes_all = False
                if scanned < row_count:
                    row, scanned = reached_rows[scanned], scanned + 1
                else:
                    distance, entry = heapq.heappop(heap)
                    if entry >= 0:
                        link = matching.first[entry] if distance == distances[entry] else -1
                        while link >= 0:
                            row = links[link, ROW]
                            if row_distances[row] == np.inf:
                                row_distances[row], link_to_row[row] = distance, link
                                reached_rows[row_count], row_count = row, row_count + 1
                            link = links[link, NEXT]
                        continue
                    row = ~entry
                    # A row that runs out twice in one search needs a longer list, or at last no list at all.
                    takes_all = listed_in[row] == search and sizes[row] == _MOST_MOVES
                    if not takes_all:
                        sizes[row], listed_in[row] = sizes[row] << (listed_in[row] == search), search
                        least = _list_moves(lists, row, sizes[row], rows, columns, theirs, cost, to_diagonal[row])
                        ours[row] = least if row == root else ours[row]
                here, tied = row_distances[row], _ROUNDING * abs(ours[row])
                distance = here + (to_diagonal[row] - ours[row])
                if distance < best:
                    best, last_row, last_column = distance, row, -1
                for place in range(m if takes_all else counts[row]):
                    column = place if takes_all else listed[row, place]
                    across = abs(rows.places[row, 0] - columns.places[column, 0])
                    value = (
                        move_cost(across, abs(rows.places[row, 1] - columns.places[column, 1]), cost) - theirs[column]
                    )
                    distance = here + (value - ours[row]) * (value - ours[row] > tied)
                    if distance >= best or distance >= distances[column]:
                        continue
                    if matching.spare_columns[column]:
                        best, last_row, last_column = distance, row, column
                        continue
                    if distances[column] == np.inf:
                        reached_columns[column_count], column_count = column, column_count + 1
                    distances[column], row_to_column[column] = distance, row
                    heapq.heappush(heap, (distance, column))
                distance = here + max(unlisted[row] - ours[row], 0.0)
                if distance < best and not takes_all:
                    heapq.heappush(heap, (distance, ~row))
            for row in reached_rows[:row_count]:
                ours[row], row_distances[row] = ours[row] + (best - row_distances[row]), np.inf
            for column in reached_columns[:column_count]:
                theirs[column], distances[column] = theirs[column] - max(best - distances[column], 0.0), np.inf
            if last_column < 0:
                ours[last_row] = to_diagonal[last_row]
            augment(matching, last_row, last_column, link_to_row, row_to_column)
    for link in range(len(links)):
        links[link, ROW], links[link, COLUMN] = links[link, COLUMN], links[link, ROW]


def _no_lists(rows: PairTree, columns: PairTree) -> _MoveLists:
    n, size = len(rows.counts), _MOST_MOVES + 1
    lists = np.empty((n, size), np.int64), np.zeros(n, np.int64), np.full(n, -np.inf)
    return _MoveLists(*lists, np.full(len(columns.boxes), np.inf), np.empty(size))


@in_place_kernel
def _list_moves(
    lists: _MoveLists, row: int, size: int, rows: PairTree, columns: PairTree, theirs: Array, cost: Cost, limit: float
) -> float:
    """List anew up to `size` of a row's moves that cost less than `limit`, and return the least net cost."""
    listed, counts, unlisted, heaviest, values = lists
    birth, death = rows.places[row, 0], rows.places[row, 1]
    count = cheapest(columns, theirs, heaviest, birth, death, cost, limit, size + 1, listed[row], values)
    counts[row], unlisted[row] = min(count, size), values[size] if count > size else np.inf
    return float(values[0]) if count else limit

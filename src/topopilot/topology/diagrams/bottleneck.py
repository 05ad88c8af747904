"""The exact bottleneck distance between two diagrams.

It is at most r if the pairs that are farther than r from the diagonal can all be matched within r. That can be tried
for each diagram's alone (Mendelsohn and Dulmage 1958), and seldom concerns more than a few of them.
"""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel
from topopilot.topology.diagrams.matching import (
    AMOUNT,
    COLUMN,
    NEXT,
    ROW,
    Matching,
    augment,
    link_lengths,
    list_links,
    no_matching,
)
from topopilot.topology.diagrams.pair_tree import SHRINK, Cost, PairTree, cheapest, diagonal_lengths, least_values

_HOPEFUL_TRIES = 3  # at the lower bound itself, which is often the answer


def bottleneck_distance(one: PairTree, other: PairTree, ground: float) -> float:
    """The least length, in the L^`ground` norm, that no move of a matching need exceed."""
    cost = Cost(float(ground), 1.0, 1.0)
    low = max(_longest_least_move(one, other, cost), _longest_least_move(other, one, cost))
    return _least_reach(other, one, cost, _least_reach(one, other, cost, low)) / SHRINK


def _longest_least_move(rows: PairTree, columns: PairTree, cost: Cost) -> float:
    """A lower bound, which holds even if any number of rows may go to one column."""
    moves = diagonal_lengths(rows.places, cost.ground)
    least_values(columns, np.zeros(len(columns.counts)), rows.places, cost, moves)
    return float(moves.max(initial=0))


def _least_reach(rows: PairTree, columns: PairTree, cost: Cost, low: float) -> float:
    """Bisect from `low` up. Each try moves one end of the interval to the length of an actual move."""
    to_diagonal = diagonal_lengths(rows.places, cost.ground)
    high, reach, within_low = float(to_diagonal.max(initial=low)), low, no_matching(rows, columns)
    hopes = _HOPEFUL_TRIES
    while low < high:
        needed, matching = to_diagonal > reach, _copy(within_low)
        links = matching.links
        needless = (links[:, AMOUNT] > 0) & ~needed[links[:, ROW]]
        np.add.at(matching.spare_columns, links[needless, COLUMN], links[needless, AMOUNT])
        links[needless, AMOUNT], matching.spare_rows[~needed] = 0, 0
        seen, unseen = np.empty(len(needed), bool), np.empty(len(columns.counts))
        while _match_within(rows, columns, cost, np.nextafter(reach, np.inf), matching, seen, unseen):
            pass
        if matching.spare_rows.any():
            # The rows that the last round saw outnumber their columns, until one reaches another or the diagonal.
            ways_out = to_diagonal[seen]
            least_values(columns, unseen, rows.places[seen], cost, ways_out)
            low, within_low = float(ways_out.min()), matching
        else:
            longest = link_lengths(matching, rows, columns, cost.ground)[0].max(initial=low)
            high = min(float(to_diagonal[~needed].max(initial=longest)), reach)
        hopes -= 1
        reach = low if hopes > 0 else min(low / 2 + high / 2, np.nextafter(high, 0))
    return high


def _copy(matching: Matching) -> Matching:
    return Matching(*(part.copy() for part in matching))


@kernel
def _match_within(
    rows: PairTree, columns: PairTree, cost: Cost, limit: float, matching: Matching, seen: Array, unseen: Array
) -> bool:
    """Search breadth first from all spare rows at once, over moves shorter than `limit`. True if that matches more.

    The searches share their marks: `seen` for rows, and for columns the weight `unseen`, which is 0 or minus
    infinity. So the tree gives each column only once (Efrat, Itai and Katz 2001).
    """
    n, m, links, has_added = len(seen), len(unseen), matching.links, False
    list_links(matching)
    spare, any_spare, any_unseen = np.empty(m), np.full(len(columns.boxes), np.inf), np.full(len(columns.boxes), np.inf)
    for column in range(m):
        unseen[column], spare[column] = 0.0, 0.0 if matching.spare_columns[column] else -np.inf
    found, values = np.empty(1, np.int64), np.empty(1)
    whichever: int = np.int64(0)  # type: ignore[assignment]  # a literal would compile the search once more
    queue, roots, link_to_row, row_to_column = np.full(n, -1), np.full(n, -1), np.full(n, -1), np.full(m, -1)
    head, tail = 0, 0
    for row in range(n):
        seen[row] = matching.spare_rows[row] > 0
        if seen[row]:
            queue[tail], roots[row], tail = row, row, tail + 1
    while head < tail:
        row, head = queue[head], head + 1
        root, birth, death = roots[row], rows.places[row, 0], rows.places[row, 1]
        # Once a path has changed a root's links, its search is over for this round.
        while roots[root] == root and cheapest(
            columns, spare, any_spare, birth, death, cost, limit, whichever, found, values
        ):
            augment(matching, row, found[0], link_to_row, row_to_column)
            spare[found[0]], has_added = 0.0 if matching.spare_columns[found[0]] else -np.inf, True
            roots[root] = root if row == root and matching.spare_rows[root] else -1
        while roots[root] == root and cheapest(
            columns, unseen, any_unseen, birth, death, cost, limit, whichever, found, values
        ):
            unseen[found[0]], row_to_column[found[0]], link = -np.inf, row, matching.first[found[0]]
            while link >= 0:
                other = links[link, ROW]
                if not seen[other]:
                    seen[other], link_to_row[other], roots[other], queue[tail] = True, link, root, other
                    tail += 1
                link = links[link, NEXT]
    return has_added

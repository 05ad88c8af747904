"""A partial matching between the pairs of two diagrams, called rows and columns, and how a path adds to it."""

from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.topology.diagrams.pair_tree import PairTree

ROW, COLUMN, AMOUNT, NEXT = range(4)


class Matching(NamedTuple):
    """Each of the int64 `links` matches an AMOUNT of the copies of a ROW with as many of a COLUMN.

    The links of a column make a list, which starts at its entry in `first` and goes on by NEXT until -1. The last entry
    of `first` starts the list of unused links. The spare copies of each row and column go to the diagonal.
    """

    links: Array
    first: Array
    spare_rows: Array
    spare_columns: Array


def no_matching(rows: PairTree, columns: PairTree) -> Matching:
    """Every pair is spare. There is room to swap the rows with the columns."""
    links = np.zeros((min(rows.counts.sum(), columns.counts.sum()) + 1, 4), np.int64)
    first = np.empty(max(len(rows.counts), len(columns.counts)) + 1, np.int64)
    return Matching(links, first, rows.counts.copy(), columns.counts.copy())


@in_place_kernel
def list_links(matching: Matching) -> None:
    """Make the lists anew from the links' columns and amounts."""
    links, first = matching.links, matching.first
    for column in range(len(first)):
        first[column] = -1
    for link in range(len(links)):
        owner = links[link, COLUMN] if links[link, AMOUNT] else len(first) - 1
        links[link, NEXT], first[owner] = first[owner], link


@in_place_kernel
def augment(matching: Matching, row: int, column: int, link_to_row: Array, row_to_column: Array) -> None:
    """Move all that can go along a path of a search, which ends from `row` in a spare `column`, or -1 for the diagonal.

    The search came to each row by its link in `link_to_row`, which is -1 at the root, and to each column from its row
    in `row_to_column`.
    """
    links, root = matching.links, row
    amount = matching.spare_columns[column] if column >= 0 else len(links)
    while link_to_row[root] >= 0:
        link = link_to_row[root]
        amount, root = min(amount, links[link, AMOUNT]), row_to_column[links[link, COLUMN]]
    amount = min(amount, matching.spare_rows[root])
    matching.spare_rows[root] -= amount
    if column >= 0:
        matching.spare_columns[column] -= amount
    else:
        matching.spare_rows[row] += amount
    while True:
        former = links[link_to_row[row], COLUMN] if row != root else -1
        _add(matching, row, former, -amount)
        _add(matching, row, column, amount)
        if row == root:
            return
        row, column = row_to_column[former], former


@in_place_kernel
def _add(matching: Matching, row: int, column: int, amount: int) -> None:
    if column < 0:
        return
    links, first = matching.links, matching.first
    before, link = -1, first[column]
    while link >= 0 and links[link, ROW] != row:
        before, link = link, links[link, NEXT]
    if link < 0:
        link, first[-1] = first[-1], links[first[-1], NEXT]
        links[link, ROW], links[link, COLUMN], links[link, NEXT], first[column] = row, column, first[column], link
    links[link, AMOUNT] += amount
    if not links[link, AMOUNT]:
        if before < 0:
            first[column] = links[link, NEXT]
        else:
            links[before, NEXT] = links[link, NEXT]
        links[link, NEXT], first[-1] = first[-1], link


def link_lengths(matching: Matching, rows: PairTree, columns: PairTree, ground: float) -> tuple[Array, Array]:
    """The length of the move along each link in use, and its amount."""
    used = matching.links[matching.links[:, AMOUNT] > 0]
    across, up = np.abs(rows.places[used[:, ROW]] - columns.places[used[:, COLUMN]]).T
    length = {1: np.add, 2: np.hypot, np.inf: np.maximum}[ground]
    return length(across, up), used[:, AMOUNT]

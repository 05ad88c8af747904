"""The rows of an image as runs of equal labels."""

from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, read_only
from topopilot.kernels.threads import in_slabs

_GRAIN = 1 << 16


class Runs(NamedTuple):
    """The runs in rows of this `width`. Those of row r are `first[r]` to `first[r + 1]`.

    `spans` is (m, 2) int32, with where each starts and stops in its row, and `labels` is (m,).
    """

    width: int
    first: Array
    spans: Array
    labels: Array

    @property
    def row_count(self) -> int:
        return len(self.first) - 1

    def painted(self) -> Array:
        """The label of each sample, row after row, as int32 with -1 outside the runs."""
        rows = np.empty((self.row_count, self.width), np.int32)
        in_slabs(_paint, len(rows), self.first, self.spans, self.labels, rows, grain=_GRAIN // self.width)
        return rows.reshape(-1)


def runs_of(rows: Array, background: int) -> Runs:
    """The runs of a 2D array of integers, whose labels exceed that of the `background`."""
    rows, width = read_only(rows), rows.shape[1]
    first = np.zeros(len(rows) + 1, np.int64)
    in_slabs(_count, len(rows), rows, rows.dtype.type(background), first[1:], grain=_GRAIN // width)
    np.cumsum(first, out=first)
    spans, labels = np.empty((first[-1], 2), np.int32), np.empty(first[-1], rows.dtype)

    def list_slab(start: int, stop: int) -> None:
        _list(start, stop, rows, background, first, np.empty(width + 1, np.int32), spans, labels)

    in_slabs(list_slab, len(rows), grain=_GRAIN // width)
    return Runs(width, first, spans, labels)


@in_place_kernel
def _count(start: int, stop: int, rows: Array, background: int, counts: Array) -> None:
    for index in range(start, stop):
        row = rows[index]
        count = np.int32(row[0] > background)
        for x in range(len(row) - 1):
            count = np.int32(count + ((row[x + 1] != row[x]) & (row[x + 1] > background)))
        counts[index] = count


@in_place_kernel
def _list(
    start: int, stop: int, rows: Array, background: int, first: Array, changes: Array, spans: Array, labels: Array
) -> None:
    for index in range(start, stop):
        row, count, before, run = rows[index], np.uint64(0), background, np.uint64(first[index])
        for x in range(len(row)):
            changes[count] = x  # written ahead, to spare a branch that can't be predicted
            count += np.uint64(row[x] != before)
            before = row[x]
        changes[count] = len(row)
        for change in range(np.int64(count)):
            label = row[np.uint64(changes[change])]
            if label > background:
                spans[run, 0], spans[run, 1], labels[run] = changes[change], changes[change + 1], label
                run += np.uint64(1)


@in_place_kernel
def _paint(start: int, stop: int, first: Array, spans: Array, labels: Array, rows: Array) -> None:
    for index in range(start, stop):
        row = rows[index]
        for x in range(len(row)):
            row[x] = -1
        for run in range(first[index], first[index + 1]):
            label = labels[run]
            for x in range(np.uint64(spans[run, 0]), np.uint64(spans[run, 1])):
                row[x] = label

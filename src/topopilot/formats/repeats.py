"""Finds the rows that repeat an earlier one, as the points and cells of a mesh may."""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.threads import in_slabs

_ODD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


def distinct_rows(rows: Array, in_any_order: bool = False) -> tuple[Array, Array]:
    """Where each distinct one of the (n, k) finite `rows` first stands, rising, and each row's number among those.

    With `in_any_order`, rows that hold the same numbers are the same. Only rows that share a hash are compared.
    """
    numbers, hashes = np.arange(len(rows)), np.zeros(len(rows), np.uint64)
    in_slabs(_hash, len(rows), rows, in_any_order, hashes)
    # With each row's number in its low bits, a plain sort does the work of an argsort, and is several times as fast.
    low = np.uint64(2 ** len(rows).bit_length() - 1)
    hashes &= ~low
    hashes |= numbers.view(np.uint64)
    hashes.sort()
    alike = np.flatnonzero(hashes[1:] ^ hashes[:-1] <= low)
    if not len(alike):
        return numbers, numbers
    is_shared = np.zeros(len(rows), bool)
    is_shared[alike] = is_shared[alike + 1] = True
    order = (hashes[is_shared] & low).view(np.int64)
    compared = np.sort(rows[order], axis=1) if in_any_order else rows[order]
    # Different rows seldom share a hash, and those that do are sorted by their values.
    runs = np.cumsum(np.diff(hashes[is_shared] & ~low, prepend=low) != 0)
    mixed = np.flatnonzero(np.isin(runs, runs[1:][_differ(compared) & (runs[1:] == runs[:-1])], kind="table"))
    moved = mixed[np.lexsort((*compared[mixed].T, runs[mixed]))]
    order[mixed], compared[mixed] = order[moved], compared[moved]
    is_new, firsts = np.append(True, _differ(compared)), numbers.copy()
    firsts[order] = order[is_new][np.cumsum(is_new) - 1]
    is_first = firsts == numbers
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[firsts]


def _differ(rows: Array) -> Array:
    return np.asarray(np.logical_or.reduce([column[1:] != column[:-1] for column in rows.T]))


def _hash(start: int, stop: int, rows: Array, in_any_order: bool, hashes: Array) -> None:
    for place, column in enumerate(rows[start:stop].T):
        bits = np.add(column, 0.0, dtype=np.float64).view(np.uint64)  # The sum turns -0 into 0.
        bits += np.uint64(0 if in_any_order else place)
        for _ in range(2):
            bits ^= bits >> _HALF
            bits *= _ODD
        hashes[start:stop] += bits

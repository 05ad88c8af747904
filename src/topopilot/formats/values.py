"""From the numbers that a file stores to the values of a field, whatever the format."""

import os
import sys
from collections.abc import Iterable

import numpy as np

from topopilot.topology.complexes import Array

LARGEST_EXACT_INTEGER = 2**53


def field_dtype(stored: np.dtype) -> np.dtype:
    """float32 where that holds every value exactly."""
    return np.dtype(np.float32 if np.can_cast(stored, np.float32) else np.float64)


def fits_in_memory(byte_count: int) -> bool:
    # Windows refuses an allocation that it can't back. Other systems may grant it, and kill the process later.
    if sys.platform != "win32" and byte_count > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
        return False
    try:
        np.empty(byte_count, np.uint8)
    except (MemoryError, ValueError):
        return False
    return True


def field_values(stored: Array, fill_values: Iterable[float] = (), hidden: Array | None = None) -> Array:
    """Floats with NaN throughout each missing row. A stored array of floats is reused, and so changed."""
    missing = ~np.isfinite(stored)
    for fill in fill_values:
        # NumPy rounds a Python float to the array's type first, just as the writer rounded it.
        with np.errstate(over="ignore"):
            missing |= stored == fill
    values = np.require(stored, field_dtype(stored.dtype), ["C", "W", "E"])
    if missing.any():
        values[missing.reshape(len(values), -1).any(axis=1)] = np.nan
    if hidden is not None:
        values[hidden] = np.nan
    return values


def order_agrees(order: Array, values: Array) -> bool:
    """Whether the values that aren't missing never fall when taken by (order, id)."""
    ascending = values[np.argsort(order, kind="stable")]
    ascending = ascending[~np.isnan(ascending)]
    return bool((ascending[1:] >= ascending[:-1]).all())


def rank_of_large_integers(stored: Array, values: Array) -> Array | None:
    """The dense rank of integers of which some became the same float."""
    if stored.dtype.kind not in "iu" or stored.dtype.itemsize < 8:
        return None
    if not (np.abs(values) >= LARGEST_EXACT_INTEGER).any():
        return None
    distinct, rank = np.unique(stored, return_inverse=True)
    return rank if (np.diff(distinct.astype(np.float64)) == 0).any() else None

"""From the numbers that a file stores to the values of a field, whatever the format."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from topopilot.formats.reader import ArrayInfo, Malformed
from topopilot.kernels.arrays import Array
from topopilot.kernels.threads import in_slabs

LARGEST_EXACT_INTEGER = 2**53
# Deflate, the compression of gzip, zip and PNG, can do no better.
BEST_DEFLATE_RATIO = 1032
_SMALLEST_MARK = 999
_CACHED_ROWS = 1 << 18  # few enough for a second reduction to find them in the cache


def field_dtype(stored: np.dtype) -> np.dtype:
    """The type that stored numbers have in a field: float32 where that holds every value exactly, and else float64."""
    return np.dtype(np.float32 if np.can_cast(stored, np.float32) else np.float64)


def fits_in_memory(byte_count: int) -> bool:
    """Whether so many bytes could be allocated at all on this machine."""
    # Windows refuses an allocation that it can't back. Other systems may grant it, and kill the process later.
    if sys.platform != "win32" and byte_count > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
        return False
    try:
        np.empty(byte_count, np.uint8)
    except (MemoryError, ValueError):
        return False
    return True


def check_memory(arrays: Iterable[tuple[int, str]], rows: int) -> None:
    """Raise `Malformed` unless arrays with so many `rows` can be held. Each is given as (components, stored type)."""
    byte_count = 0
    for components, name in arrays:
        dtype = np.dtype(name)
        converted = 0 if dtype.kind == "f" else field_dtype(dtype).itemsize
        byte_count += rows * components * (dtype.itemsize + converted)
    if not fits_in_memory(byte_count):
        raise Malformed(f"it needs {byte_count / 1e9:,.1f} GB, which is more than this machine's memory holds")


def is_gzipped(path: Path) -> bool:
    """Whether the name ends in .gz."""
    return path.suffix.lower() == ".gz"


def check_room(promised: int, held: int, compressed: bool = False) -> None:
    """Raise `Malformed` if a header promises more bytes than the file holds, or could hold in compressed form."""
    if promised > held * (BEST_DEFLATE_RATIO if compressed else 1):
        form = " in compressed form" if compressed else ""
        raise Malformed(f"it is cut off: its header promises {promised:,} bytes, but it holds {max(held, 0):,}{form}")


def field_values(
    stored: Array, fill_values: Sequence[float] = (), hidden: Array | None = None, share: bool = False
) -> Array:
    """Turn stored (n,) or (n, k) numbers into floats, with NaN throughout each missing row.

    A row is missing if it holds one of the `fill_values` or a number that isn't finite, or if `hidden` marks it. A
    stored array of floats is reused, and so changed. A read-only one is copied, unless it needs no change and the
    caller is willing to `share` it.
    """
    # In a single column, NaN is as it should be already.
    ends = (np.fmin, np.fmax) if stored.ndim == 1 else (np.minimum, np.maximum)
    if not len(fill_values) and hidden is None and np.isfinite(extremes(stored, *ends)).all():
        return np.require(stored, field_dtype(stored.dtype), ["C", "E", "A"] if share else ["C", "W", "E"])
    is_known = np.isfinite(stored)
    for fill in fill_values:
        # NumPy rounds a Python float to the array's type first, just as the writer rounded it.
        with np.errstate(over="ignore"):
            is_known &= stored != fill
    values = np.require(stored, field_dtype(stored.dtype), ["C", "W", "E"])
    if not is_known.all():
        values[~is_known.reshape(len(values), -1).all(axis=1)] = np.nan
    if hidden is not None:
        values[hidden] = np.nan
    return values


def extremes(values: Array, *ends: np.ufunc) -> Array:
    """The reduction of all the values by each of some functions, such as `np.fmin`. It is NaN if there are none."""
    if not values.size:
        return np.full(len(ends), np.nan)

    def in_slab(start: int, stop: int) -> list[list[float]]:
        parts = (values[first:stop][:_CACHED_ROWS] for first in range(start, stop, _CACHED_ROWS))
        return [[float(end.reduce(part, axis=None)) for end in ends] for part in parts]

    found = np.concatenate(in_slabs(in_slab, len(values), grain=4 * _CACHED_ROWS)).T
    return np.array([end.reduce(own) for end, own in zip(ends, found, strict=True)])


def is_mark(fill: float) -> bool:
    """Whether what fills an array's unwritten parts stands for no value, as -999 or 65535 does and 0 or 1 doesn't."""
    return abs(float(fill)) >= _SMALLEST_MARK


def with_gaps(stored: Array, missing: Array) -> Array:
    """The values with NaN where a mask says that they are `missing`. If none is, they keep their type."""
    return np.where(missing, field_dtype(stored.dtype).type(np.nan), stored) if missing.any() else stored


def order_companions(arrays: Iterable[ArrayInfo]) -> set[str]:
    """The arrays of integers that give another's vertex order, as a simplified field's export has."""
    scalars = {array.name: np.dtype(array.dtype) for array in arrays if array.components == 1}
    return {f"{name}_Order" for name in scalars} & {name for name, dtype in scalars.items() if dtype.kind in "iu"}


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

"""A field on a complex, and the integer keys through which every kernel compares its vertices."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import read_only
from topopilot.kernels.threads import in_blocks, in_slabs
from topopilot.topology.complexes import Complex

MISSING = -(2**63)
"""The key of a vertex that is outside the domain."""

# Keys stay this far inside their type, as those of all floats do, because simplifying spreads them out.
_LARGEST_KEY = 2**63 - 2**50


@dataclass(frozen=True, eq=False)
class Function:
    """A scalar field on a complex: the input of every algorithm in this package.

    `values` is (n,) float32 or float64, with NaN where a vertex is missing. Vertices compare by (value, id), or by
    (order, id) if an (n,) integer `order` is given, as it is for a simplified field. So no two are ever equal.
    """

    complex: Complex
    values: Array
    order: Array | None = None

    def __post_init__(self) -> None:
        shape = (self.complex.size,)
        if self.values.shape != shape or self.values.dtype not in (np.float32, np.float64):
            raise ValueError(
                f"Expected {shape} float32 or float64 values, not {self.values.shape} {self.values.dtype}."
            )
        if self.order is not None and (self.order.shape != shape or self.order.dtype.kind not in "iu"):
            raise ValueError(f"Expected an order of {shape} integers, not {self.order.shape} {self.order.dtype}.")


def vertex_keys(f: Function) -> Array:
    """A new (n,) int64 array such that (key, id) is the order of the vertices, with `MISSING` for those left out.

    A kernel that sees only keys is compiled once, whatever the type of the values.
    """
    return value_keys(f.values) if f.order is None else as_keys(narrow_keys(f))


def narrow_keys(f: Function) -> Array:
    """Like `vertex_keys`, but int32 if the order, or else each value, has four bytes. `gap_in` marks the missing."""
    if f.order is None:
        return _float_keys(f.values, np.dtype(f"i{f.values.itemsize}"))
    largest = max(-int(f.order.min()), int(f.order.max()))
    order = f.order if largest < _LARGEST_KEY else np.unique(f.order, return_inverse=True)[1]
    keys = order.astype(np.int32 if order.itemsize <= 4 and largest < 2**31 else np.int64)
    keys[np.isnan(f.values)] = gap_in(keys)
    return keys


def vertex_levels(f: Function) -> Array:
    """An (n,) read-only array such that (level, id) is the order of the vertices. It is a copy only if it has to be.

    Levels are floats with NaN for what is missing, or else `narrow_keys`.
    """
    if f.order is None:
        return read_only(f.values)
    as_it_is = f.order.dtype in (np.int32, np.int64) and not has_gaps(f.values) and not has_gaps(f.order)
    return read_only(f.order if as_it_is else narrow_keys(f))


def gap_in(levels: Array) -> Any:
    """The level of a missing vertex, in the type of these levels: NaN, or the least integer."""
    return levels.dtype.type(np.nan if levels.dtype.kind == "f" else np.iinfo(levels.dtype).min)


def has_gaps(levels: Array) -> bool:
    """Whether any of the (n,) levels is missing."""
    least = np.min(in_slabs(lambda start, stop: levels[start:stop].min(), len(levels), grain=1 << 22))
    return bool(np.isnan(least) or least == gap_in(levels))


def as_keys(levels: Array) -> Array:
    """Levels of any sort as int64 keys."""
    if levels.dtype.kind == "f":
        return value_keys(levels)
    keys = levels.astype(np.int64, copy=False)
    if keys is not levels:
        keys[levels == gap_in(levels)] = MISSING
    return keys


def value_keys(values: Array) -> Array:
    """An (n,) int64 array that compares as the (n,) float values do, with `MISSING` for NaN."""
    return _float_keys(values, np.dtype(np.int64))


def _float_keys(values: Array, dtype: np.dtype) -> Array:
    """Read the bits of floats as signed magnitudes, which keeps their order and makes -0 equal to 0."""
    keys, last = np.empty(len(values), dtype), 8 * values.itemsize - 1

    def convert(block: slice) -> None:
        own, found = values[block], keys[block]
        bits, least = own.view(f"i{values.itemsize}"), own.min()
        if least > 0:
            found[:] = bits
            return
        signs = bits >> last
        np.subtract((bits & (1 << last) - 1) ^ signs, signs, out=found)
        if np.isnan(least):
            found[np.isnan(own)] = gap_in(keys)

    in_blocks(convert, len(keys))
    return keys


def index_type(count: int) -> type[np.signedinteger]:
    """The narrowest type for arrays that hold a vertex id for each of `count` vertices."""
    return np.int32 if count < 2**31 - 2 else np.int64

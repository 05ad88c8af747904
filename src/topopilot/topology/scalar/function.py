"""A field on a complex, and the integer keys through which every kernel compares its vertices."""

from dataclasses import dataclass

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, read_only
from topopilot.kernels.threads import in_slabs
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
    if f.order is None:
        return value_keys(f.values)
    fits = max(-int(f.order.min()), int(f.order.max())) < _LARGEST_KEY
    keys = (f.order if fits else np.unique(f.order, return_inverse=True)[1]).astype(np.int64)
    keys[np.isnan(f.values)] = MISSING
    return keys


def vertex_levels(f: Function) -> Array:
    """An (n,) read-only array such that (level, id) is the order of the vertices. It is a copy only if it has to be.

    Levels are floats with NaN for what is missing, or else keys.
    """
    if f.order is None:
        return read_only(f.values)
    as_it_is = f.order.dtype == np.int64 and not has_gaps(f.values) and not has_gaps(f.order)
    return read_only(f.order if as_it_is else vertex_keys(f))


def has_gaps(levels: Array) -> bool:
    """Whether any of the (n,) levels is missing."""
    least = np.min(in_slabs(lambda start, stop: levels[start:stop].min(), len(levels), grain=1 << 22))
    return bool(np.isnan(least) if levels.dtype.kind == "f" else least == MISSING)


def as_keys(levels: Array) -> Array:
    """Levels of either sort as keys."""
    return value_keys(levels) if levels.dtype.kind == "f" else levels


def value_keys(values: Array) -> Array:
    """An (n,) int64 array that compares as the (n,) float values do, with `MISSING` for NaN."""
    integer = np.dtype(f"i{values.itemsize}")
    bits = read_only(values).view(integer)
    infinity = int(np.array(np.inf, values.dtype).view(integer))
    keys = np.empty(len(values), np.int64)
    in_slabs(_sign_magnitudes, len(keys), bits, int(np.iinfo(integer).max), infinity, keys, grain=1 << 19)
    return keys


def index_type(count: int) -> type[np.signedinteger]:
    """The narrowest type for arrays that hold a vertex id for each of `count` vertices."""
    return np.int32 if count < 2**31 - 2 else np.int64


@in_place_kernel
def _sign_magnitudes(start: int, stop: int, bits: Array, all_but_sign: int, infinity: int, keys: Array) -> None:
    """Read the bits of floats as signed magnitudes, which keeps their order and makes -0 equal to 0."""
    bits, keys = bits[start:stop], keys[start:stop]
    for i in range(len(bits)):
        magnitude = bits[i] & all_but_sign
        signed = -magnitude if bits[i] < 0 else magnitude
        keys[i] = MISSING if magnitude > infinity else signed

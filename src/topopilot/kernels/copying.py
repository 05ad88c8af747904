"""Copies, gathers and scatters on threads. New memory is slow to touch, and scattered reads wait for it."""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.threads import in_blocks, in_slabs

_GRAIN = 1 << 20


def copied(array: Array) -> Array:
    """A C-contiguous copy."""
    if array.size < 2 * _GRAIN:
        return np.array(array, order="C")
    copy, grain = np.empty(array.shape, array.dtype), _GRAIN * len(array) // array.size
    in_slabs(lambda start, stop: np.copyto(copy[start:stop], array[start:stop]), len(array), grain=grain)
    return copy


def gathered(array: Array, indices: Array) -> Array:
    """`array[indices]` for 1D arrays, with no int64 copy of narrow indices."""
    found = np.empty(len(indices), array.dtype)
    in_blocks(lambda block: array.take(indices[block], out=found[block], mode="wrap"), len(found))
    return found


def scatter(array: Array, indices: Array, values: Array | bool) -> None:
    """`array[indices] = values` in the same way. An index that is repeated gets any one of its values."""
    spread = np.broadcast_to(values, len(indices))
    in_blocks(lambda block: array.__setitem__(indices[block], spread[block]), len(indices))

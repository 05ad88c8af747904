"""A hint with which a kernel overlaps its scattered reads of memory. `machine_code` tells Numba how to compile it."""

from typing import SupportsIndex

from topopilot.kernels.arrays import Array


def prefetch(array: Array, index: SupportsIndex) -> None:
    """Start to bring an entry of a contiguous array into the processor's cache. The flat index may be out of bounds."""

"""Parts of a file, read without the rest.

Nothing here maps a file into memory. A mapped file that another program saves again kills its reader with SIGBUS.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedReader
from math import prod
from pathlib import Path

import numpy as np

from topopilot.formats.array_block import Index
from topopilot.formats.reader import CUT_OFF, Malformed
from topopilot.kernels.arrays import Array

_SMALL_READ, _LARGE_READ = 2**16, 2**24


class FileBytes:
    """An open file that is sliced and searched as `bytes` are."""

    def __init__(self, file: BufferedReader) -> None:
        self._file, self._size = file, os.fstat(file.fileno()).st_size

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, span: slice) -> bytes:
        start, stop, _ = span.indices(self._size)
        self._file.seek(start)
        if len(part := self._file.read(max(stop - start, 0))) < stop - start:
            raise Malformed(CUT_OFF)
        return part

    def find(self, text: bytes, start: int = 0) -> int:
        """Where the text first comes at or after `start`, or -1."""
        for position in range(start, self._size, _SMALL_READ):
            if (found := self[position : position + _SMALL_READ + len(text)].find(text)) >= 0:
                return position + found
        return -1

    def fill(self, target: Array, start: int) -> None:
        """Fill a C-contiguous array with the bytes from `start` on."""
        self._file.seek(start)
        if self._file.readinto(target.reshape(-1).view(np.uint8).data) < target.nbytes:
            raise Malformed(CUT_OFF)


@contextmanager
def file_bytes(path: Path) -> Iterator[FileBytes]:
    """The file's bytes, for as long as the `with` block lasts."""
    with path.open("rb") as file:
        yield FileBytes(file)


def stored_part(path: Path, start: int, dtype: np.dtype, shape: Sequence[int], index: Index, order: str = "C") -> Array:
    """A new array with a part of the one that a file stores from the byte `start` on, in C's or Fortran's `order`.

    `index` has an integer or a rising slice for each axis.
    """
    if order == "F":
        return stored_part(path, start, dtype, shape[::-1], index[::-1]).T
    picked = [range(size)[one] for size, one in zip(shape, index, strict=True)]
    spans = [one if isinstance(one, range) else range(one, one + 1) for one in picked]
    strides = [prod(shape[axis + 1 :]) * dtype.itemsize for axis in range(len(shape))]
    part = np.empty([len(span) for span in spans], dtype)
    if part.size:
        first = start + sum(span.start * stride for span, stride in zip(spans, strides, strict=True))
        with file_bytes(path) as content:
            _gather(content, part, first, [span.step * stride for span, stride in zip(spans, strides, strict=True)])
    return part.reshape([len(one) for one in picked if isinstance(one, range)])


def _gather(content: FileBytes, target: Array, first: int, strides: Sequence[int]) -> None:
    """The target is halved until few enough unwanted bytes lie between its items to read those too."""
    length = sum((size - 1) * stride for size, stride in zip(target.shape, strides, strict=True)) + target.itemsize
    if length == target.nbytes:
        content.fill(target, first)
    elif length <= max(_SMALL_READ, min(8 * target.nbytes, _LARGE_READ)):
        target[...] = np.ndarray(target.shape, target.dtype, content[first : first + length], strides=strides)
    else:
        axis = next(axis for axis, size in enumerate(target.shape) if size > 1)
        head, tail = np.array_split(target, 2, axis)
        _gather(content, head, first, strides)
        _gather(content, tail, first + head.shape[axis] * strides[axis], strides)

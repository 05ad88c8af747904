"""NumPy's .npy and .npz."""

import zipfile
from collections.abc import Iterator
from functools import partial
from math import prod
from typing import IO

import numpy as np
from numpy.lib import format as npy

from topopilot.formats.axes import Axis
from topopilot.formats.blocks import BARE_ARRAY_ASKS, Block, BlockReader, Index
from topopilot.formats.cf import blocks_of
from topopilot.formats.file_parts import stored_part
from topopilot.formats.reader import Malformed
from topopilot.formats.values import check_memory, check_room
from topopilot.formats.variable import Variable
from topopilot.kernels.arrays import Array


class NpyReader(BlockReader):
    """Reads one NumPy array. One of pickled objects is refused, since unpickling can run any code."""

    suffixes = (".npy",)
    asks = BARE_ARRAY_ASKS
    reads_parts = True

    def blocks(self) -> Iterator[Block]:
        with self.path.open("rb") as file:
            shape, dtype, order = _outline(file, self.path.stat().st_size)
            start = file.tell()
        if dtype.hasobject:
            raise Malformed("it holds pickled Python objects, and unpickling can run any code")

        def fetch(part: str | None, index: Index) -> Array:
            stored = stored_part(self.path, start, dtype, shape, index, order)
            return stored[part] if part else stored

        axes = tuple(Axis("", size) for size in shape)
        for part in dtype.names or [None]:
            yield Block(part or "values", axes, dtype[part] if part else dtype, partial(fetch, part), fresh=True)


class NpzReader(BlockReader):
    """Reads the arrays of a NumPy archive."""

    suffixes = (".npz",)
    asks = (*BARE_ARRAY_ASKS, "triangulate")

    def blocks(self) -> Iterator[Block]:
        variables = []
        with zipfile.ZipFile(self.path) as archive:
            for member in archive.infolist():
                if member.filename.endswith(".npy"):
                    check_room(member.file_size, self.path.stat().st_size, member.compress_type != zipfile.ZIP_STORED)
                    with archive.open(member) as file:
                        shape, dtype, _ = _outline(file, member.file_size)
                    name = member.filename.removesuffix(".npy")
                    fetch = partial(self._fetch, name, prod(shape), dtype)
                    variables.append(Variable(name, ("",) * len(shape), shape, dtype, {}, fetch))
        return blocks_of(variables, self.answers)

    def _fetch(self, name: str, size: int, dtype: np.dtype, index: Index) -> Array:
        check_memory([(1, dtype.name)], size)
        with np.load(self.path, allow_pickle=False) as archive:
            return np.asarray(archive[name][index])


def _outline(file: IO[bytes], size: int) -> tuple[tuple[int, ...], np.dtype, str]:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, is_fortran, dtype = read_header(file)
    if not dtype.hasobject:
        check_room(prod(shape) * dtype.itemsize, size - file.tell())
    return shape, dtype, "F" if is_fortran else "C"

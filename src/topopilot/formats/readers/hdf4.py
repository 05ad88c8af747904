"""HDF4's scientific data sets, through pyhdf."""

import re
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from topopilot.errors import needing
from topopilot.formats.blocks import Block, BlockReader, Index
from topopilot.formats.cf import blocks_of
from topopilot.formats.file_parts import file_bytes
from topopilot.formats.reader import CUT_OFF, Malformed
from topopilot.formats.readers import hdf_eos
from topopilot.formats.signatures import HDF4
from topopilot.formats.values import check_room
from topopilot.formats.variable import Variable
from topopilot.kernels.arrays import Array

_TYPES = {3: "u1", 5: "f4", 6: "f8", 20: "i1", 21: "u1", 22: "i2", 23: "u2", 24: "i4", 25: "u4"}
# DFTAG_RI8, DFTAG_CI8, DFTAG_RI and DFTAG_CI.
_OF_PICTURES = {202, 203, 302, 303}
_library_lock = threading.RLock()


class Hdf4Reader(BlockReader):
    """Reads HDF4 files, and places the grids of HDF-EOS2, such as MODIS's."""

    suffixes = (".hdf4", ".h4", ".he2", ".he4")

    def blocks(self) -> Iterator[Block]:
        tags = _tags_of_parts(self.path)
        with _opened(self.path) as file:
            about = file.attributes()
            variables = [
                one for number in range(file.info()[0]) for one in self._variables(file.select(number), number)
            ]
        if not variables and tags & _OF_PICTURES:
            raise Malformed("it holds HDF4's raster images, and only its scientific data sets are read")
        variables = list(
            {one.name: hdf_eos.in_cf_terms(one, hdf_eos.is_from_modis(about)) for one in variables}.values()
        )
        structure = "".join(str(about[key]) for key in sorted(about) if key.startswith("StructMetadata"))
        return blocks_of(hdf_eos.with_grid_lines(variables, structure), self.answers, about)

    def _variables(self, data: Any, number: int) -> Iterator[Variable]:
        name, rank, sizes, code, _ = data.info()
        shape, own = tuple(np.atleast_1d(sizes).tolist()), [data.dim(place).info()[0] for place in range(rank)]
        if code in _TYPES and not data.checkempty():
            # The library makes up a name for each dimension that has none.
            dimensions = tuple("" if re.fullmatch(r"fakeDim\d+", one) else one for one in own)
            fetch = partial(self._fetch, number, shape)
            yield Variable(name.replace("/", "_"), dimensions, shape, np.dtype(_TYPES[code]), data.attributes(), fetch)
        data.endaccess()

    def _fetch(self, number: int, shape: tuple[int, ...], index: Index) -> Array:
        picked = [range(size)[one] for size, one in zip(shape, index, strict=True)]
        spans = [one if isinstance(one, range) else range(one, one + 1) for one in picked]
        with _opened(self.path) as file:
            data = file.select(number)
            part = data.get([span.start for span in spans], [len(span) for span in spans])
            data.endaccess()
        return np.reshape(part, [len(one) for one in picked if isinstance(one, range)])


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with needing("pyhdf", "Reading HDF4"):
        from pyhdf.SD import SD

    with _library_lock:
        file = SD(str(path))
        try:
            yield file
        finally:
            file.end()


def _tags_of_parts(path: Path) -> set[int]:
    """The kinds of part that the file lists. Raises `Malformed` if one lies past its end, which the library trusts."""
    if not HDF4.fits(path):
        raise Malformed("it doesn't begin as an HDF4 file does")
    with file_bytes(path) as content:
        position, seen, tags = 4, set(), set()
        while position and position not in seen:
            seen.add(position)
            if len(head := content[position : position + 6]) < 6:
                raise Malformed(CUT_OFF)
            count, following = struct.unpack(">HI", head)
            check_room(position + 6 + 12 * count, len(content))
            parts = list(struct.iter_unpack(">HHii", content[position + 6 : position + 6 + 12 * count]))
            tags |= {tag for tag, *_ in parts}
            check_room(max((start + length for tag, _, start, length in parts if tag != 1), default=0), len(content))
            position = following
    return tags

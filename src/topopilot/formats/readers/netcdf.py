"""NetCDF, classic and version 4."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from math import prod
from pathlib import Path
from typing import Any, Literal

import numpy as np

from topopilot.formats.blocks import Block, BlockReader, Index
from topopilot.formats.cf import blocks_of
from topopilot.formats.values import check_room
from topopilot.formats.variable import Variable
from topopilot.topology.complexes import Array

_library_lock = threading.RLock()


@contextmanager
def dataset(path: Path, mode: Literal["r", "w", "a"] = "r") -> Iterator[Any]:
    """The NetCDF library is not safe across threads."""
    import netCDF4

    with _library_lock, netCDF4.Dataset(path, mode) as opened:
        opened.set_auto_maskandscale(False)
        yield opened


class NetcdfReader(BlockReader):
    suffixes = (".nc", ".nc3", ".nc4", ".cdf", ".netcdf", ".grd")
    reads_parts = True

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return path.name.startswith("wrfout_") and not path.suffix

    def blocks(self) -> list[Block]:
        with dataset(self.path) as root:
            if root.file_format.startswith("NETCDF3"):
                check_room(_classic_size(root), self.path.stat().st_size)
            variables = list(self._variables(root))
        return list(blocks_of(variables, self.answers.axes))

    def _variables(self, group: Any) -> Iterator[Variable]:
        from netCDF4 import default_fillvals

        for name, variable in group.variables.items():
            if isinstance(dtype := variable.datatype, np.dtype):
                attributes = dict(variable.__dict__)
                # What was never written holds the type's default fill, but bytes use all their values.
                if dtype.kind in "iuf" and dtype.itemsize > 1:
                    attributes.setdefault("_FillValue", default_fillvals[dtype.str[1:]])
                path = f"{group.path}/{name}".lstrip("/")
                yield Variable(path, variable.dimensions, variable.shape, dtype, attributes, partial(self._fetch, path))
        for child in group.groups.values():
            yield from self._variables(child)

    def _fetch(self, name: str, index: Index) -> Array:
        with dataset(self.path) as root:
            return np.asarray(root[name][index])


def _classic_size(root: Any) -> int:
    """The least that a whole file has. The library reads zeros past the end of one that was cut off."""

    def counted(byte_count: int) -> int:
        return 4 + -(-byte_count // 4) * 4

    def attributes(owner: Any) -> int:
        sizes = {k: len(v) if isinstance(v, str) else np.asarray(v).nbytes for k, v in owner.__dict__.items()}
        return 8 + sum(counted(len(name)) + 4 + counted(size) for name, size in sizes.items())

    header = 24 + sum(counted(len(name)) + 4 for name in root.dimensions) + attributes(root)
    return header + sum(
        counted(len(name)) + 16 + 4 * v.ndim + attributes(v) + prod(v.shape) * v.dtype.itemsize
        for name, v in root.variables.items()
    )

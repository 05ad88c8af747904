"""NetCDF, classic and version 4."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from topopilot.formats.blocks import Block, BlockReader, Index
from topopilot.formats.cf import blocks_of
from topopilot.formats.readers.netcdf_classic import classic_size
from topopilot.formats.values import check_room
from topopilot.formats.variable import Variable
from topopilot.kernels.arrays import Array

_library_lock = threading.RLock()


@contextmanager
def dataset(path: Path, mode: Literal["r", "w", "a"] = "r") -> Iterator[Any]:
    """The NetCDF library is not safe across threads."""
    import netCDF4

    with _library_lock, netCDF4.Dataset(path, mode) as opened:
        opened.set_auto_maskandscale(False)
        yield opened


class NetcdfReader(BlockReader):
    """Reads NetCDF files by the CF conventions, and WRF's output, which has no suffix."""

    suffixes = (".nc", ".nc3", ".nc4", ".cdf", ".netcdf", ".grd")
    reads_parts = True

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return path.name.startswith("wrfout_") and not path.suffix

    def blocks(self) -> list[Block]:
        with dataset(self.path) as root:
            if root.file_format.startswith("NETCDF3"):
                check_room(classic_size(self.path, root), self.path.stat().st_size)
            variables, about = list(self._variables(root)), dict(root.__dict__)
        return list(blocks_of(variables, self.answers.axes, about))

    def _variables(self, group: Any) -> Iterator[Variable]:
        from netCDF4 import default_fillvals

        for name, variable in group.variables.items():
            dtype = np.dtype(object) if variable.dtype is str else variable.datatype
            if isinstance(dtype, np.dtype):
                path, attributes = f"{group.path}/{name}".lstrip("/"), dict(variable.__dict__)
                own = Variable(path, variable.dimensions, variable.shape, dtype, attributes, partial(self._fetch, path))
                # What was never written holds the type's default fill, but bytes use all their values.
                if dtype.kind in "iuf" and dtype.itemsize > 1 and own.meant_dtype == dtype:
                    attributes.setdefault("_FillValue", default_fillvals[dtype.str[1:]])
                yield own
        for child in group.groups.values():
            yield from self._variables(child)

    def _fetch(self, name: str, index: Index) -> Array:
        with dataset(self.path) as root:
            return np.asarray(root[name][index])

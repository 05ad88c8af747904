"""NetCDF, classic and version 4."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from topopilot.errors import BadInput, BadParameter
from topopilot.formats.blocks import Block, BlockReader, Index
from topopilot.formats.cf import blocks_of
from topopilot.formats.cf_meshes import Meshes
from topopilot.formats.opening import naming
from topopilot.formats.reader import Answers, Reader
from topopilot.formats.readers.esri_grid import EsriGridReader
from topopilot.formats.readers.netcdf_classic import classic_size
from topopilot.formats.signatures import ESRI_GRID
from topopilot.formats.values import check_room
from topopilot.formats.variable import Variable
from topopilot.kernels.arrays import Array

_OF_MESH_FILES = re.compile(r"grid|mesh|static|init|\.ug$", re.IGNORECASE)
_FILES_TRIED = 8
_library_lock = threading.RLock()


@contextmanager
def dataset(path: Path, mode: Literal["r", "w", "a"] = "r") -> Iterator[Any]:
    """The NetCDF library is not safe across threads."""
    import netCDF4

    with _library_lock, netCDF4.Dataset(path, mode) as opened:
        opened.set_auto_maskandscale(False)
        yield opened


class MeshFileReader(BlockReader):
    """The base class of the readers whose values may lie on a mesh that a NetCDF file beside them holds."""

    def companions(self, array: str | None = None) -> list[Path]:
        return [self.folder / self.answers.mesh_file] if self.answers.mesh_file else []

    def meshes_elsewhere(self) -> Meshes:
        """Those of the user's `mesh_file`. There are none until it is given."""
        for file in self.companions():
            if not file.is_file():
                raise BadParameter("mesh_file", f"There is no file {file.name} beside {self.path.name}.")
            with naming(file):
                return self._meshes_in(file)
        return Meshes([], self.answers, {}, None)

    def _meshes_in(self, file: Path) -> Meshes:
        variables, about = contents(file)
        return Meshes(variables, self.answers, about, None)

    def with_mesh_choices(self, block: Block) -> Block:
        """If the block's mesh is asked for, the files that have one of its size are offered."""
        if not (block.mesh and block.mesh.doubt and block.mesh.doubt.parameter == "mesh_file"):
            return block
        size = next(axis.size for axis in block.axes if axis.role == "x")
        names = tuple(name for name, sizes in self._meshes_beside.items() if size in sizes)
        return replace(block, doubt=BadParameter("mesh_file", block.mesh.doubt.message, names))

    @cached_property
    def _meshes_beside(self) -> dict[str, set[int]]:
        """The numbers of points that each of the likeliest files can place."""
        files = (
            file for file in self.folder.iterdir() if file.suffix.lower() in NetcdfReader.suffixes and file.is_file()
        )
        found = {}
        for file in sorted(files, key=lambda file: (not _OF_MESH_FILES.search(file.name), file.name))[:_FILES_TRIED]:
            with suppress(BadInput), naming(file):
                found[file.name] = set(self._meshes_in(file).sizes.values())
        return found


class NetcdfReader(MeshFileReader):
    """Reads NetCDF files by the CF conventions, and WRF's output, which has no suffix."""

    suffixes = (".nc", ".nc3", ".nc4", ".cdf", ".netcdf", ".grd", ".ug")
    asks = ("axes", "triangulate", "mesh_file")
    reads_parts = True

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return path.name.startswith("wrfout_") and path.suffix in ("", ".gz")

    @classmethod
    def for_contents(cls, path: Path, answers: Answers) -> type[Reader]:
        return EsriGridReader if ESRI_GRID.fits(path) else cls

    def blocks(self) -> list[Block]:
        variables, about = contents(self.path)
        return list(map(self.with_mesh_choices, blocks_of(variables, self.answers, about, self.meshes_elsewhere())))


def contents(path: Path) -> tuple[list[Variable], dict[str, Any]]:
    """The variables of a NetCDF file that is whole, and its own attributes."""
    with dataset(path) as root:
        if root.file_format.startswith("NETCDF3"):
            check_room(classic_size(path, root), path.stat().st_size)
        return list(_variables(path, root)), dict(root.__dict__)


def _variables(file: Path, group: Any) -> Iterator[Variable]:
    from netCDF4 import default_fillvals

    for name, variable in group.variables.items():
        dtype = np.dtype(object) if variable.dtype is str else variable.datatype
        if isinstance(dtype, np.dtype):
            path, attributes = f"{group.path}/{name}".lstrip("/"), dict(variable.__dict__)
            own = Variable(path, variable.dimensions, variable.shape, dtype, attributes, partial(_fetch, file, path))
            # What was never written holds the type's default fill, but bytes use all their values.
            if dtype.kind in "iuf" and dtype.itemsize > 1 and own.meant_dtype == dtype:
                attributes.setdefault("_FillValue", default_fillvals[dtype.str[1:]])
            yield own
    for child in group.groups.values():
        yield from _variables(file, child)


def _fetch(file: Path, name: str, index: Index) -> Array:
    with dataset(file) as root:
        return np.asarray(root[name][index])

"""HDF5, with or without dimension scales."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from topopilot.formats.blocks import Block, BlockReader, Index
from topopilot.formats.cf import blocks_of
from topopilot.formats.reader import Answers, Reader
from topopilot.formats.readers import hdf_eos
from topopilot.formats.readers.hdf4 import Hdf4Reader
from topopilot.formats.readers.vtk_hdf import VtkHdfReader
from topopilot.formats.signatures import HDF4
from topopilot.formats.values import is_mark
from topopilot.formats.variable import Variable
from topopilot.kernels.arrays import Array

_LINKS = ("DIMENSION_LIST", "REFERENCE_LIST")
_ONLY_A_DIMENSION = b"This is a netCDF dimension but not a netCDF variable"


class Hdf5Reader(BlockReader):
    """Reads the data sets of an HDF5 file. External and virtual ones are skipped, since they lie in other files."""

    suffixes = (".h5", ".hdf5", ".hdf", ".he5")
    asks = ("axes", "triangulate")
    reads_parts = True

    @classmethod
    def for_contents(cls, path: Path, answers: Answers) -> type[Reader]:
        if HDF4.fits(path):
            return Hdf4Reader
        import h5py

        with h5py.File(path, "r") as file:
            return VtkHdfReader if "VTKHDF" in file else cls

    def blocks(self) -> list[Block]:
        import h5py

        variables: list[Variable] = []

        def visit(name: str, item: Any) -> None:
            # Data kept in other files could change unseen, and a missing one reads as zeros.
            if not isinstance(item, h5py.Dataset) or item.shape is None or item.external or item.is_virtual:
                return
            label = item.attrs.get("NAME")
            if not (isinstance(label, bytes) and label.startswith(_ONLY_A_DIMENSION)):
                attributes, fetch = _attributes(item), partial(self._fetch, name)
                if item.ndim > 1 and item.dtype.kind in "iuf" and is_mark(item.fillvalue):
                    attributes.setdefault("_FillValue", item.fillvalue)
                variables.append(Variable(name, _dimensions(item), item.shape, item.dtype, attributes, fetch))

        with h5py.File(self.path, "r") as file:
            file.visititems(visit)
            about = _attributes(file)
            from_modis = hdf_eos.is_from_modis(about)
            variables = [hdf_eos.in_cf_terms(variable, from_modis) for variable in variables]
            if hdf_eos.STRUCTURE in file:
                variables = hdf_eos.on_their_grids(variables, np.ravel(file[hdf_eos.STRUCTURE].asstr()[()])[0])
        return list(blocks_of(variables, self.answers, about))

    def _fetch(self, name: str, index: Index) -> Array:
        import h5py

        with h5py.File(self.path, "r") as file:
            return np.asarray(file[name][index])


def _attributes(item: Any) -> dict[str, Any]:
    """Without those of types that h5py can't read, and the empty ones."""
    import h5py

    found = {}
    for key in item.attrs:
        with suppress(OSError, TypeError):
            if key not in _LINKS and not isinstance(value := item.attrs[key], h5py.Empty):
                found[key] = value
    return found


def _dimensions(item: Any) -> tuple[str, ...]:
    return tuple(axis[0].name.rpartition("/")[2] if len(axis) else axis.label for axis in item.dims)

"""HDF5, with or without dimension scales."""

from functools import partial
from typing import Any

import numpy as np

from topopilot.formats.blocks import Block, BlockReader, Index
from topopilot.formats.cf import blocks_of
from topopilot.formats.reader import Malformed
from topopilot.formats.variable import Variable
from topopilot.topology.complexes import Array

_ATTRIBUTES = (
    *("units", "standard_name", "axis", "positive", "coordinates", "bounds", "climatology", "component_order"),
    *("_FillValue", "missing_value", "valid_range", "valid_min", "valid_max"),
    *("scale_factor", "add_offset", "_Unsigned"),
)
_ONLY_A_DIMENSION = b"This is a netCDF dimension but not a netCDF variable"


class Hdf5Reader(BlockReader):
    suffixes = (".h5", ".hdf5", ".hdf", ".he5")
    reads_parts = True

    def blocks(self) -> list[Block]:
        import h5py

        variables = []

        def visit(name: str, item: Any) -> None:
            # Data kept in other files could change unseen, and a missing one reads as zeros.
            if not isinstance(item, h5py.Dataset) or not item.shape or item.external or item.is_virtual:
                return
            label = item.attrs.get("NAME")
            if not (isinstance(label, bytes) and label.startswith(_ONLY_A_DIMENSION)):
                attributes = {key: item.attrs[key] for key in _ATTRIBUTES if key in item.attrs}
                fetch = partial(self._fetch, name)
                variables.append(Variable(name, _dimensions(item), item.shape, item.dtype, attributes, fetch))

        with h5py.File(self.path, "r") as file:
            if "VTKHDF" in file:
                raise Malformed("it is VTKHDF, which would lose its geometry as plain HDF5. Save it as .vti or .vtu")
            file.visititems(visit)
        return list(blocks_of(variables, self.answers.axes))

    def _fetch(self, name: str, index: Index) -> Array:
        import h5py

        with h5py.File(self.path, "r") as file:
            return np.asarray(file[name][index])


def _dimensions(item: Any) -> tuple[str, ...]:
    return tuple(axis[0].name.rpartition("/")[2] if len(axis) else axis.label for axis in item.dims)

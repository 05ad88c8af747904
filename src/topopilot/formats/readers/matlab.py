"""MATLAB's files: up to version 7 through SciPy, and 7.3, which is HDF5, through h5py."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from topopilot.formats.axes import COMPONENT_COUNTS, Axis
from topopilot.formats.blocks import BARE_ARRAY_ASKS, Block, BlockReader, Index
from topopilot.formats.cf import blocks_of
from topopilot.formats.reader import Malformed
from topopilot.formats.signatures import head_of
from topopilot.formats.values import check_memory
from topopilot.formats.variable import Variable
from topopilot.kernels.arrays import Array

_AXIS_NAMES = ("row", "column", "page", "dim4", "dim5")
_NOT_NUMBERS = (b"char", b"cell", b"string", b"datetime", b"table", b"function_handle")


class MatlabReader(BlockReader):
    """Reads the real arrays of a .mat file, those in structures too. A matrix is (y, x), as `meshgrid` makes it."""

    suffixes = (".mat",)
    asks = (*BARE_ARRAY_ASKS, "triangulate")

    def blocks(self) -> Iterator[Block]:
        # MATLAB's HDF5 begins after a header of 512 bytes, and Octave's at once.
        is_hdf5 = any(head_of(self.path).startswith(b"\x89HDF", start) for start in (0, 512))
        found = self._in_hdf5() if is_hdf5 else self._in_classic()
        # meshgrid makes a volume (y, x, z), and ndgrid (x, y, z).
        variables = [replace(variable, x_is_last=len(variable.shape) < 3) for variable in found]
        return map(_asked, blocks_of(variables, self.answers))

    def _in_classic(self) -> Iterator[Variable]:
        from scipy.io import loadmat, whosmat
        from scipy.io.matlab import MatReadError

        try:
            for _, shape, kind in whosmat(self.path, appendmat=False):
                check_memory([(1, "uint8")], int(np.prod(shape, dtype=object)) * (kind != "sparse"))
            held = loadmat(self.path, appendmat=False, spmatrix=False)
        except (OSError, ValueError, TypeError, IndexError, MatReadError) as error:
            raise Malformed(
                f"it is cut off, or is no MATLAB file (SciPy says: {str(error).rstrip('.')[:80]})"
            ) from error
        for name, value in held.items():
            yield from _arrays(name, value) if not name.startswith("__") else ()

    def _in_hdf5(self) -> list[Variable]:
        import h5py

        variables = []

        def visit(name: str, item: Any) -> None:
            if not isinstance(item, h5py.Dataset) or name.startswith("#") or item.external or item.is_virtual:
                return
            is_other = "MATLAB_empty" in item.attrs or "MATLAB_sparse" in item.parent.attrs
            if item.dtype.kind in "biuf" and not is_other and item.attrs.get("MATLAB_class") not in _NOT_NUMBERS:
                shape = item.shape[::-1]
                variables.append(Variable(name, ("",) * len(shape), shape, item.dtype, {}, partial(self._fetch, name)))

        with h5py.File(self.path, "r") as file:
            file.visititems(visit)
        return variables

    def _fetch(self, name: str, index: Index) -> Array:
        import h5py

        with h5py.File(self.path, "r") as file:
            return np.asarray(file[name][index[::-1]]).T


def _arrays(name: str, value: Any) -> Iterator[Variable]:
    """A structure's fields are named as those of a group are."""
    if not isinstance(value, np.ndarray):
        return
    if value.dtype.kind in "biufc":
        yield Variable(name, ("",) * value.ndim, value.shape, value.dtype, {}, value.__getitem__)
    elif value.dtype.names and value.size == 1:
        for part in value.dtype.names:
            yield from _arrays(f"{name}/{part}", value[part].item())


def _asked(block: Block) -> Block:
    """With the readings of a volume that nothing places. NumPy's (z, y, x) is no habit of MATLAB's."""
    sizes = [axis.size for axis in block.axes if axis.size > 1]
    if any(axis.name for axis in block.axes) or len(sizes) < 3 or len(block.axes) > len(_AXIS_NAMES):
        return block
    endings = {3: ["z", "t"], 4: ["z,t"], 5: []}[len(sizes)]
    endings += {3: ["c"], 4: ["z,c", "t,c"], 5: ["z,t,c"]}[len(sizes)] * (sizes[-1] in COMPONENT_COUNTS)
    layouts = tuple(f"{plane},{ending}" for ending in endings for plane in ("y,x", "x,y"))
    axes = tuple(Axis(name, axis.size) for name, axis in zip(_AXIS_NAMES, block.axes, strict=False))
    return replace(block, axes=axes, layouts=layouts)

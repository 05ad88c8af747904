"""MRC2014 and CCP4 maps."""

import warnings
from collections.abc import Iterator
from math import prod
from typing import Any

import numpy as np

from topopilot.formats.axes import Axis
from topopilot.formats.blocks import IMAGE_ASKS, Block, BlockReader, Index
from topopilot.formats.file_parts import stored_part
from topopilot.formats.reader import Malformed
from topopilot.formats.values import check_room
from topopilot.kernels.arrays import Array

_HEADER_BYTES = 1024
# IMOD keeps a stamp and its flags in the header's spare words.
_IMOD_STAMP, _IMOD_STAMP_AT = 1146047817, 152
_SIGNED_BYTES, _STANDARD_ORIGIN, _HALF_BYTES = 1, 4, 16


class MrcReader(BlockReader):
    """Reads the density maps of electron microscopy and crystallography."""

    suffixes = (".mrc", ".map", ".ccp4", ".rec", ".mrcs")
    asks = IMAGE_ASKS

    def blocks(self) -> Iterator[Block]:
        import mrcfile
        from mrcfile import utils

        # Maps from before 2000 lack the marks that a strict reading wants.
        with (
            warnings.catch_warnings(action="ignore"),
            mrcfile.open(self.path, header_only=True, permissive=True) as file,
        ):
            header = file.header.copy()
        shape, dtype = tuple(map(int, utils.data_shape_from_header(header))), utils.data_dtype_from_header(header)
        flags = _imod_flags(header)
        if dtype == np.int8:
            dtype = _type_of_bytes(header, flags)
        start = _HEADER_BYTES + int(header.nsymbt)
        check_room(start + prod(shape) * dtype.itemsize, self.path.stat().st_size)
        along = [int(header[name]) - 1 for name in ("mapc", "mapr", "maps")]
        if sorted(along) != [0, 1, 2]:
            raise Malformed("its header doesn't give its columns, rows and sections one axis each")
        cell, samples = np.array(header.cella.item()), np.array([header.mx, header.my, header.mz], float)
        measured = (cell > 0) & (samples > 0)
        steps = np.where(measured, cell / np.maximum(samples, 1), 1)[:, None] * _directions(header.cellb.item())
        origin = np.array(header.origin.item(), float)
        # Before MRC2014, IMOD stored the place of the zero as seen from the first voxel.
        if flags is not None and not flags & _STANDARD_ORIGIN and header.nversion < 20140:
            origin = -origin
        if not origin.any():
            origin = np.array([header.nxstart, header.nystart, header.nzstart], float) @ steps[along]
        roles = [*("xyz"[axis] for axis in along), "t"][: len(shape)][::-1]
        if self.path.suffix.lower() == ".mrcs" and len(shape) == 3:
            roles[0] = "t"
        units = "Å" if measured.any() else ""
        axes = tuple(Axis(role, size, role, units=units) for role, size in zip(roles, shape, strict=True))

        def fetch(index: Index) -> Array:
            return stored_part(self.path, start, dtype, shape, index)

        yield Block("density", axes, dtype, fetch, origin=origin, steps=steps, fresh=True)


def _imod_flags(header: Any) -> int | None:
    stamp, flags = np.frombuffer(header.tobytes(), header.mode.dtype, 2, _IMOD_STAMP_AT)
    return int(flags) if stamp == _IMOD_STAMP else None


def _type_of_bytes(header: Any, flags: int | None) -> np.dtype:
    """MRC2014 has them signed. Older programs don't, which shows in IMOD's flags or in the header's range."""
    if flags is not None and flags & _HALF_BYTES:
        raise Malformed("it packs two values into each byte. Convert it with IMOD's newstack first")
    unsigned = header.dmin >= 0 and header.dmax > 127 if flags is None else not flags & _SIGNED_BYTES
    return np.dtype(np.uint8 if unsigned else np.int8)


def _directions(angles: tuple[float, float, float]) -> Array:
    """Crystallography's frame: a along x, and b in the plane of x and y."""
    alpha, beta, gamma = (0.0 if angle in (0, 90) else np.cos(np.radians(angle)) for angle in angles)
    sine = np.sqrt(1 - gamma**2)
    across = (alpha - beta * gamma) / sine
    return np.array([[1, 0, 0], [gamma, sine, 0], [beta, across, np.sqrt(1 - beta**2 - across**2)]])

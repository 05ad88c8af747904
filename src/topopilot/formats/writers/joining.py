"""The shapes of every step as one, gathered on disk so that a long series needn't fit in memory."""

import os
from collections import defaultdict
from collections.abc import Iterable
from typing import IO

import numpy as np

from topopilot.data.base import Shape
from topopilot.formats.writers.vtk import vertex_cells
from topopilot.kernels.arrays import Array


class _Spool:
    """Named arrays that grow by rows, in a scratch file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._parts: dict[tuple[str, str], list[tuple[int, np.dtype, tuple[int, ...]]]] = defaultdict(list)

    def append(self, group: str, name: str, rows: Array) -> None:
        rows = rows if rows.dtype.kind in "biufU" else np.array(rows.tolist(), str)
        self._parts[group, name].append((self._file.tell(), rows.dtype, rows.shape))
        self._file.write(rows.tobytes())

    def joined(self, *groups: str) -> dict[str, Array]:
        """Each name's rows, group after group."""
        names = dict.fromkeys(name for group, name in self._parts if group in groups)
        return {name: self._join([part for group in groups for part in self._parts[group, name]]) for name in names}

    def _join(self, parts: list[tuple[int, np.dtype, tuple[int, ...]]]) -> Array:
        filled = [(offset, dtype, shape) for offset, dtype, shape in parts if shape[0]]
        if not filled:
            return np.empty(parts[0][2], parts[0][1])
        common = np.result_type(*{dtype for _, dtype, _ in filled})
        self._file.write(bytes(-self._file.seek(0, os.SEEK_END) % common.alignment))
        start = self._file.tell()
        for offset, dtype, shape in filled:
            self._file.seek(offset)
            rows = np.frombuffer(self._file.read(dtype.itemsize * int(np.prod(shape))), dtype)
            self._file.seek(0, os.SEEK_END)
            self._file.write(rows.astype(common, copy=False).tobytes())
        self._file.flush()
        return np.memmap(self._file, common, "r+", start, (sum(shape[0] for *_, shape in filled), *filled[0][2][1:]))


def join_steps(shapes: Iterable[Shape], scratch: IO[bytes]) -> tuple[Shape, Array]:
    """One shape, and its vertex cells."""
    spool, first_point = _Spool(scratch), 0
    for shape in shapes:
        spool.append("geometry", "points", np.asarray(shape.points, np.float64))
        for name, values in shape.point_arrays.items():
            spool.append("point", name, values)
        first_cell = 0
        cells = {"vertices": vertex_cells(shape), "segments": shape.segments, "triangles": shape.triangles}
        for kind, corners in cells.items():
            if corners is not None:
                spool.append("geometry", kind, corners.astype(np.int64) + first_point)
                for name, values in shape.cell_arrays.items():
                    spool.append(kind, name, values[first_cell : first_cell + len(corners)])
                first_cell += len(corners)
        first_point += len(shape.points)
    geometry = spool.joined("geometry")
    cell_arrays = spool.joined("vertices", "segments", "triangles")
    joined = Shape(
        geometry["points"], geometry.get("segments"), geometry.get("triangles"), spool.joined("point"), cell_arrays
    )
    return joined, geometry["vertices"]

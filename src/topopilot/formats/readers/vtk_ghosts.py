"""The points and cells that a VTK data set holds but doesn't count: blanked ones, and copies of another piece's."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from topopilot.formats.readers.vtk_data_sets import (
    CELLS,
    POINTS,
    attributes_of,
    block_shape,
    corners_of,
    is_structured,
    to_numpy,
)
from topopilot.kernels.arrays import Array

GHOST_TYPE = "vtkGhostType"
# VTK's own, its older count of layers, and VisIt's. In the last two, anything but 0 is a ghost.
GHOST_NAMES = (GHOST_TYPE, "vtkGhostLevels", "avtGhostZones", "avtGhostNodes")
# From vtkDataSetAttributes. A refined cell is one that a finer block replaces, and VTK blanks it too.
DUPLICATE, HIDDEN_POINT, REFINED_CELL, HIDDEN_CELL = 1, 2, 8, 32


def flagged(data_set: Any, section: str, bits: int) -> Array | None:
    """The rows with any of these bits. None if there are none."""
    for name in GHOST_NAMES:
        if (array := attributes_of(data_set, section).GetArray(name)) is not None:
            flags = to_numpy(array)
            found = (flags.astype(np.uint8) if name == GHOST_TYPE else (flags != 0) * DUPLICATE) & bits != 0
            return found if found.ndim == 1 and found.any() else None
    return None


def absent_cells(data_set: Any) -> Array | None:
    """A mask of the cells that are duplicates, refined or hidden, or None if the data set marks none."""
    return flagged(data_set, CELLS, DUPLICATE | REFINED_CELL | HIDDEN_CELL)


def missing_rows(data_set: Any, section: str) -> list[Array]:
    """Masks. A cell is missing with any of its points, and a point with all of its cells."""
    points, cells = flagged(data_set, POINTS, HIDDEN_POINT), absent_cells(data_set)
    if section == POINTS:
        masks = [points, None if cells is None else ~_touched(data_set, ~cells, POINTS)]
    else:
        masks = [cells, None if points is None else _touched(data_set, points, CELLS)]
    return [mask for mask in masks if mask is not None]


def _touched(data_set: Any, chosen: Array, section: str) -> Array:
    """The points of the chosen cells, or the cells of the chosen points."""
    if not is_structured(data_set):
        cells, points = corners_of(data_set)
        if section == POINTS:
            return np.bincount(points[chosen[cells]], minlength=data_set.GetNumberOfPoints()) > 0
        return np.bincount(cells[chosen[points]], minlength=data_set.GetNumberOfCells()) > 0
    block = chosen.reshape(block_shape(data_set, CELLS if section == POINTS else POINTS))
    for axis in np.flatnonzero(np.array(block_shape(data_set, POINTS)) > 1):
        if section == POINTS:
            block = np.pad(block, [(1, 1) if other == axis else (0, 0) for other in range(3)])
        block = np.delete(block, 0, axis) | np.delete(block, -1, axis)
    return block.ravel()


def take_from_owners(whole: Any, pieces: Iterable[Any], section: str, names: Sequence[str]) -> None:
    """Copy into the joined grid `whole` the values that each piece owns.

    Where pieces overlap, VTK keeps the values of any one, though a ghost's may be stale.
    """
    best = {part: np.full(block_shape(whole, part), np.iinfo(np.uint8).max, np.uint8) for part in (POINTS, CELLS)}
    for piece in pieces:
        corner = np.subtract(piece.GetExtent(), whole.GetExtent())[4::-2]
        for part, held in best.items():
            remoteness = _remoteness(piece, part).reshape(block_shape(piece, part))
            box = tuple(slice(low, low + side) for low, side in zip(corner, remoteness.shape, strict=True))
            if held[box].shape != remoteness.shape:
                continue
            better = remoteness < held[box]
            held[box][better] = remoteness[better]
            for name in {*GHOST_NAMES, *(names if part == section else ())}:
                target, source = (attributes_of(one, part).GetArray(name) for one in (whole, piece))
                if target is not None and source is not None:
                    rows = to_numpy(target).reshape(*held.shape, -1)
                    rows[box][better] = to_numpy(source).reshape(*better.shape, -1)[better]


def _remoteness(piece: Any, section: str) -> Array:
    """0 for a piece's own rows, 1 for copies, and more for points that none of its own cells reach."""
    found = np.zeros(np.prod(block_shape(piece, section)), np.uint8)
    if (copies := flagged(piece, section, DUPLICATE)) is not None:
        found[copies] = 1
    if section == POINTS and (cells := flagged(piece, CELLS, DUPLICATE)) is not None:
        found[~_touched(piece, ~cells, POINTS)] = 2
    return found

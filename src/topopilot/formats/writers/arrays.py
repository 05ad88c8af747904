"""Samples on a grid as n-dimensional arrays, and as .npy."""

from pathlib import Path

import numpy as np

from topopilot.data.base import Samples
from topopilot.data.grid import Grid
from topopilot.errors import BadInput
from topopilot.kernels.arrays import Array

PROVENANCE = "provenance"
"""The name of the field data or the attribute that records how a file was made."""
TENSOR_ENTRIES = {4: "xx,xy,yx,yy", 9: "xx,xy,xz,yx,yy,yz,zx,zy,zz"}


def write_npy(samples: Samples, path: Path) -> None:
    """The first array as (z, y, x) or (y, x), with any components last. The format has no room for coordinates."""
    with path.open("wb") as file:
        np.save(file, block_of(only_grid(samples, path), next(iter(samples.arrays.values()))), allow_pickle=False)


def only_grid(samples: Samples, path: Path) -> Grid:
    if not isinstance(samples.grid, Grid):
        raise BadInput(f"A {path.suffix} file can't hold a mesh. Export it as .vtu or .vtk.")
    return samples.grid


def block_of(grid: Grid, values: Array) -> Array:
    sides = [side for side in grid.shape[::-1] if side > 1]
    return (values.view(np.uint8) if values.dtype.kind == "b" else values).reshape(*sides, *values.shape[1:])

"""Some of the samples of a scalar array, read without the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np

from topopilot.data.grid import Grid
from topopilot.formats.converting import UNCHANGED, Conversion, converted
from topopilot.formats.fill_values import Fills, fill_remarks, leave_out_fills
from topopilot.formats.opening import Stamp, naming, open_file, stamps
from topopilot.formats.reader import Answers
from topopilot.kernels.arrays import Array

_SAMPLED_SIDE, _SAMPLED_LAYERS = 256, 5


@dataclass(frozen=True, eq=False)
class Window:
    """The samples of one array at some `indices` along x, y and z.

    It holds no values, so it is cheap to send to another process.
    """

    file: Path
    answers: Answers
    array: str
    component: int
    step: int
    indices: tuple[Array, ...]
    fills: Fills = None
    conversion: Conversion = UNCHANGED

    def part(self, indices: Sequence[Array]) -> Self:
        """A smaller window. Its `indices` count within this one."""
        return replace(self, indices=tuple(own[kept] for own, kept in zip(self.indices, indices, strict=True)))

    def read(self) -> Array:
        """One value for each sample, with x fastest."""
        return self.read_with_remarks()[0]

    def read_with_remarks(self) -> tuple[Array, tuple[str, ...]]:
        """The values as `read` gives them, and what the report says was left out or converted."""
        values, found = leave_out_fills(self.stored(), self.fills, f"{self.array!r} in {self.file.name}", self._sample)
        return converted(values, self.conversion), (*fill_remarks(found), *self.conversion.remarks)

    def stored(self) -> Array:
        """The values as the reader gives them, with no search for fill values and no change of unit."""
        reader = open_file(self.file, self.answers).reader
        with naming(self.file):
            return reader.read_part(self.array, self.component, self.step, self.indices)

    def _sample(self) -> Array:
        return _sample_of(self.file, self.answers, self.array, self.component, self.step, stamps([self.file])[0])


@lru_cache(maxsize=2)
def _sample_of(file: Path, answers: Answers, array: str, component: int, step: int, stamp: Stamp) -> Array:
    """A few layers from all over the array, since one part of it may hold nothing but fill values."""
    grid = open_file(file, answers).header.grid_of(array)
    assert isinstance(grid, Grid)
    slowest = grid.lattice.axes[-1]
    counts = [_SAMPLED_LAYERS if axis == slowest else _SAMPLED_SIDE for axis in range(3)]
    kept = [np.unique(np.linspace(0, size - 1, n).astype(int)) for size, n in zip(grid.shape, counts, strict=True)]
    # Layer by layer, or all that lies between them would be read too.
    layers = ((*kept[:slowest], layer, *kept[slowest + 1 :]) for layer in kept[slowest][:, None])
    return np.concatenate([Window(file, answers, array, component, step, layer).stored() for layer in layers])

"""What a file holds, and the class that each format implements."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from topopilot.data.grid import Grid
from topopilot.topology.complexes import Array


@dataclass(frozen=True)
class ArrayInfo:
    """`dtype` is NumPy's name for the type in the file."""

    name: str
    components: int
    dtype: str
    units: str = ""


@dataclass(frozen=True, eq=False)
class Header:
    """`grid` is that of the first array, and `other_grids` holds those of the arrays sampled elsewhere."""

    grid: Grid
    arrays: tuple[ArrayInfo, ...]
    other_grids: Mapping[str, Grid] = field(default_factory=dict)

    def find(self, name: str) -> tuple[ArrayInfo, int | None] | None:
        """The array that a name such as `velocity` or `velocity[1]` means, and the component if it picks one."""
        by_name = {array.name: array for array in self.arrays}
        if name in by_name:
            return by_name[name], None
        whole, _, index = name.removesuffix("]").rpartition("[")
        if name.endswith("]") and whole in by_name and index.isdecimal() and int(index) < by_name[whole].components:
            return by_name[whole], int(index)
        return None

    def grid_of(self, name: str) -> Grid:
        found = self.find(name)
        return self.other_grids.get(found[0].name, self.grid) if found else self.grid


@dataclass(frozen=True, eq=False)
class Loaded:
    """Arrays are C-contiguous float32 or float64, (n,) or (n, k), with NaN throughout a missing row.

    `order` comes only with a single scalar array, where its values alone would tie falsely.
    """

    grid: Grid
    arrays: list[Array]
    order: Array | None = None


class Reader(ABC):
    """One file of one format. Whatever is wrong with the file raises BadInput, naming it and the cause."""

    suffixes: ClassVar[tuple[str, ...]]

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def steps(self) -> int | None:
        """The length of the time axis inside the file, if it has one."""
        return None

    @abstractmethod
    def header(self) -> Header:
        """From metadata alone, as far as the format allows."""

    @abstractmethod
    def read(self, names: Sequence[str], step: int = 0) -> Loaded:
        """Whole arrays that the header offers on one grid, at a step of the file's own time axis."""

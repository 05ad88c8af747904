"""The atoms that a chemistry file places in its grid."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from topopilot.data.base import Data, Shape, Table, counted, xyz_columns
from topopilot.data.grid import Grid
from topopilot.kernels.arrays import Array


class Element(NamedTuple):
    """A chemical element, with its covalent radius in ångström and its usual RGB colour."""

    symbol: str
    covalent_radius: float
    color: tuple[float, float, float]


@cache
def _element(number: int) -> Element:
    """From the Blue Obelisk's table, which VTK carries."""
    from vtkmodules.vtkDomainsChemistry import vtkPeriodicTable

    table = vtkPeriodicTable()
    if not 0 < number <= table.GetNumberOfElements():
        return Element("unnamed", 0.0, (0.75, 0.55, 0.8))
    red, green, blue = table.GetDefaultRGBTuple(number)
    return Element(table.GetSymbol(number), table.GetCovalentRadius(number), (red, green, blue))


@dataclass(frozen=True, eq=False)
class Atoms(Data):
    """The atoms of a molecule or a crystal.

    `positions` is (n, 3) in the grid's coordinates, and `numbers` are atomic numbers, 0 where unknown.

    `unit` is the length of one unit of those coordinates in ångström: 0.529177 where they are in bohr.
    """

    noun = "atoms"

    grid: Grid
    positions: Array
    numbers: Array
    unit: float = 1.0

    def elements(self) -> list[Element]:
        return [_element(int(number)) for number in self.numbers]

    def covalent_radii(self) -> Array:
        """In the grid's unit of length."""
        return np.array([element.covalent_radius / self.unit for element in self.elements()])

    def names(self) -> list[str]:
        """Each atom's symbol with its place in the file, from 1, as in "C1"."""
        return [f"{element.symbol}{number}" for number, element in enumerate(self.elements(), 1)]

    def table(self) -> Table:
        symbols = np.array([element.symbol for element in self.elements()])
        return {**xyz_columns(self.positions), "element": symbols, "atomic_number": self.numbers}

    def shape(self) -> Shape:
        return Shape(self.positions, point_arrays={"AtomicNumber": self.numbers.astype(np.int32)})

    def findings(self) -> list[str]:
        counts = Counter(element.symbol for element in self.elements())
        listed = ", ".join(f"{count:,} {symbol}" for symbol, count in counts.items())
        return [f"{counted(len(self.numbers), 'atom')}: {listed}"]

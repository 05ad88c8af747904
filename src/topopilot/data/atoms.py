"""The atoms that a chemistry file places in its grid."""

from dataclasses import dataclass

from topopilot.data.base import Data
from topopilot.data.grid import Grid
from topopilot.topology.complexes import Array


@dataclass(frozen=True, eq=False)
class Atoms(Data):
    """`positions` is (n, 3) in the grid's coordinates, and `numbers` are atomic numbers, 0 where unknown.

    `unit` is the length of one unit of those coordinates in ångström: 0.529177 where they are in bohr.
    """

    noun = "atoms"

    grid: Grid
    positions: Array
    numbers: Array
    unit: float = 1.0

"""The types on a workflow's edges, known from files' headers before anything is computed."""

from dataclasses import dataclass
from typing import Literal

from topopilot.data.base import Data
from topopilot.data.mesh import Domain
from topopilot.data.times import UNTIMED, Timeline
from topopilot.errors import Impossible

Blocks = Literal["read", "simplified"]
IN_BLOCKS = (
    "In blocks there are only the persistence diagram, minima and maxima, and a picture of the unsimplified field."
)


def with_article(noun: str) -> str:
    return noun if noun.endswith("s") else f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


@dataclass(frozen=True, eq=False)
class DataType:
    """`steps` is None unless the data varies in time. The grid is that of the first step.

    `blocks` marks a field that is never whole in memory, and says what has been done to it.
    """

    data: type[Data]
    grid: Domain
    steps: int | None = None
    has_atoms: bool = False
    blocks: Blocks | None = None
    timeline: Timeline = UNTIMED
    """When each step is. Data with a single step may have a time too."""

    units: str = ""
    """Of the field's values; for what is computed from a field, such as its critical points, of that field's."""

    def __str__(self) -> str:
        when = "time-varying" if self.steps is not None else "single-step"
        how = f" that is {self.blocks} in blocks" if self.blocks else ""
        return with_article(f"{when} {self.grid.dimension}D {self.data.noun}") + how


@dataclass(frozen=True)
class Takes:
    """What one input may be."""

    data: tuple[type[Data], ...]
    dimension: int | None = None
    series: bool = False
    atoms: bool = False
    blocks: tuple[Blocks, ...] = ()
    advice: str = ""
    """What to tell someone who gives the right sort of data, but not a fitting one."""

    def admits(self, given: DataType) -> bool:
        return (
            issubclass(given.data, self.data)
            and self.dimension in (None, given.grid.dimension)
            and (given.steps is not None or not self.series)
            and (given.has_atoms or not self.atoms)
            and given.blocks in (None, *self.blocks)
        )

    def __str__(self) -> str:
        traits = ("time-varying " if self.series else "") + (f"{self.dimension}D " if self.dimension else "")
        nouns = " or ".join(with_article(traits + data.noun) for data in self.data)
        return f"{nouns} with atoms" if self.atoms else nouns


def check_step(step: int, steps: int | None) -> None:
    if not 0 <= step < (steps or 1):
        raise Impossible(f"There is no step {step}: the steps run from 0 to {(steps or 1) - 1}.")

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

NOT_IN_TIME = 'Members have no order in time. If these are time steps after all, load them "as stored".'


def with_article(noun: str) -> str:
    """The noun with "a" or "an" before it, unless it is a plural."""
    vowel_sounds = "AEFHILMNORSX" if noun[:2].isupper() else "aeiou"  # "an FTLE"
    return noun if noun.endswith("s") else f"{'an' if noun[0] in vowel_sounds else 'a'} {noun}"


@dataclass(frozen=True, eq=False)
class DataType:
    """What is known of a node's result before it is computed.

    `data` is its class, and `grid` its domain at the first time step. `steps` is the number of time steps, or None if
    it doesn't vary in time. `blocks` marks a field that is never whole in memory, and says what has been done to it.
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

    is_difference: bool = False
    """Each value is one less another, as in an anomaly. Then 1 degC is 1 K, though the unit K doesn't show that."""

    is_slice: bool = False
    """It lies on a plane that was cut from a 3D field, so it can be drawn in its place there."""

    @property
    def is_ensemble(self) -> bool:
        """Whether its steps are the members of an ensemble, which have no order in time."""
        return self.steps is not None and bool(self.timeline.members)

    def __str__(self) -> str:
        when = "time-varying" if self.steps is not None else "single-step"
        how = f" that is {self.blocks} in blocks" if self.blocks else ""
        if self.is_ensemble:
            return f"an ensemble's {self.grid.dimension}D {self.data.noun}{how}"
        return with_article(f"{when} {self.grid.dimension}D {self.data.noun}") + how


@dataclass(frozen=True)
class Takes:
    """What one input of an operation may be.

    It must be an instance of one of the classes in `data`. `dimension` limits it to 2D or to 3D domains. With `series`
    it must vary in time, or be an ensemble if `members` allows that. With `atoms` its file must place atoms. `blocks`
    lists the states in which a field that is read in blocks is accepted too.
    """

    data: tuple[type[Data], ...]
    dimension: int | None = None
    series: bool = False
    atoms: bool = False
    blocks: tuple[Blocks, ...] = ()
    advice: str = ""
    """What to tell someone who gives the right sort of data, but not a fitting one."""

    members: bool = False

    def admits(self, given: DataType) -> bool:
        """Whether an input of this type fits."""
        return (
            issubclass(given.data, self.data)
            and self.dimension in (None, given.grid.dimension)
            and (not self.series or (given.steps is not None and (self.members or not given.is_ensemble)))
            and (given.has_atoms or not self.atoms)
            and given.blocks in (None, *self.blocks)
        )

    def __str__(self) -> str:
        traits = ("time-varying " if self.series else "") + (f"{self.dimension}D " if self.dimension else "")
        nouns = " or ".join(with_article(traits + data.noun) for data in self.data)
        nouns += " or an ensemble" if self.members else ""
        return f"{nouns} with atoms" if self.atoms else nouns


def check_step(step: int, steps: int | None) -> None:
    """Raise `Impossible` unless data with this many time steps has one at the position `step`."""
    if not 0 <= step < (steps or 1):
        raise Impossible(f"There is no step {step}: the steps run from 0 to {(steps or 1) - 1}.")

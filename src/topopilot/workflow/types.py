"""The types on a workflow's edges, known from files' headers before anything is computed."""

from dataclasses import dataclass

from topopilot.data.base import Data
from topopilot.data.mesh import Domain


def with_article(noun: str) -> str:
    return noun if noun.endswith("s") else f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


@dataclass(frozen=True, eq=False)
class DataType:
    """`steps` is None unless the data varies in time. The grid is that of the first step."""

    data: type[Data]
    grid: Domain
    steps: int | None = None

    def __str__(self) -> str:
        when = "time-varying" if self.steps is not None else "single-step"
        return with_article(f"{when} {self.grid.dimension}D {self.data.noun}")


@dataclass(frozen=True)
class Takes:
    """What one input may be."""

    data: tuple[type[Data], ...]
    dimension: int | None = None
    series: bool = False
    advice: str = ""
    """What to tell someone who gives the right sort of data in another dimension."""

    def admits(self, given: DataType) -> bool:
        return (
            issubclass(given.data, self.data)
            and self.dimension in (None, given.grid.dimension)
            and (given.steps is not None or not self.series)
        )

    def __str__(self) -> str:
        traits = ("time-varying " if self.series else "") + (f"{self.dimension}D " if self.dimension else "")
        return " or ".join(with_article(traits + data.noun) for data in self.data)

"""How many of a field's samples lie in each range of values."""

from dataclasses import dataclass

from topopilot.data.base import Data, Table, counted
from topopilot.kernels.arrays import Array


@dataclass(frozen=True, eq=False)
class Histogram(Data):
    """Bin n runs from edge n up to edge n + 1, which only the last includes. `outside` samples are in none.

    `fractions` are shares of the area or volume that has data, which differ from those of the counts on an uneven grid.
    """

    noun = "histogram"
    in_space = False

    edges: Array
    counts: Array
    fractions: Array
    outside: int
    title: str

    def table(self) -> Table:
        return {"low": self.edges[:-1], "high": self.edges[1:], "count": self.counts, "fraction": self.fractions}

    def findings(self) -> list[str]:
        bins = f"{counted(len(self.counts), 'bin')} from {self.edges[0]:.6g} to {self.edges[-1]:.6g}"
        found = [f"{counted(int(self.counts.sum()), 'sample')} in {bins}"]
        if self.counts.any():
            fullest = int(self.counts.argmax())
            found.append(f"the fullest runs from {self.edges[fullest]:.6g} to {self.edges[fullest + 1]:.6g}")
        return found + [f"{counted(self.outside, 'sample')} outside the range"] * bool(self.outside)

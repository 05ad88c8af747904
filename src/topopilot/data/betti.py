"""How many components, loops and voids a field's sublevel or superlevel sets have."""

from dataclasses import dataclass

import numpy as np

from topopilot.data.base import Data, Table, counted, rows_of
from topopilot.kernels.arrays import Array

MOST_LEVELS_TOLD = 5
_NOUNS = {2: ("component", "hole", "closed surface"), 3: ("component", "tunnel", "cavity")}


@dataclass(frozen=True, eq=False)
class BettiCurves(Data):
    """The homology of the samples at or below each level, or at or above it, as `side` says.

    `curves` has the columns `level`, `b0`, `b1`, `b2`, `euler` and `volume_fraction`, by rising level. `asked` lists
    the rows that make up the table. Any others are there for the chart.
    """

    noun = "Betti curves"
    in_space = False

    curves: Table
    asked: Array
    side: str
    dimension: int
    title: str
    remarks: tuple[str, ...] = ()

    @property
    def nouns(self) -> dict[str, tuple[str, str]]:
        """The singular and the plural of what each Betti number counts. In 2D b2 is left out if it is never met."""
        shown = 3 if self.dimension == 3 or self.curves["b2"].any() else 2
        names = _NOUNS[self.dimension][:shown]
        return {f"b{rank}": (one, "cavities" if one == "cavity" else f"{one}s") for rank, one in enumerate(names)}

    def table(self) -> Table:
        return rows_of(self.curves, self.asked)

    def findings(self) -> list[str]:
        table = self.table()
        levels = table["level"]
        if not len(levels):
            return ["every value is missing"]
        if len(levels) <= MOST_LEVELS_TOLD:
            return [*(self._at(row) for row in self.asked), *self.remarks]
        peaks = [
            f"at most {counted(int(table[name].max()), *nouns)}, at {levels[table[name].argmax()]:.6g}"
            if table[name].any()
            else f"no {nouns[1]}"
            for name, nouns in self.nouns.items()
        ]
        span = (
            f"the counts depend on the level, and are of the samples at or {self.side} each of {len(levels)} levels "
            f"from {levels[0]:.6g} to {levels[-1]:.6g}"
        )
        return [span, *peaks, *self.remarks]

    def _at(self, row: int | np.integer) -> str:
        at = {name: column[row] for name, column in self.curves.items()}
        *others, last = (counted(int(at[name]), *nouns) for name, nouns in self.nouns.items())
        return (
            f"at or {self.side} {at['level']:.6g} ({at['volume_fraction']:.2%} of the domain): "
            f"{', '.join(others)} and {last}, with an Euler characteristic of {at['euler']:,}"
        )

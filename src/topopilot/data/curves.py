"""Lines through a domain: the paths of a flow, and the separatrices of a scalar field."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from topopilot.data.base import Data, Shape, Table, counted, place_columns
from topopilot.data.kinds import Kind, code_list, names_of, present_kinds
from topopilot.data.measures import unbroken
from topopilot.data.mesh import Domain
from topopilot.data.times import UNTIMED, Timeline
from topopilot.kernels.arrays import Array


@dataclass(frozen=True, eq=False)
class Curves(Data):
    """Some lines through a domain, with p points in all, one line after another.

    `positions` is (p, 3), `line` (p,) numbers each point's line, and the table `along` has a row for each point.
    `codes`, which index `kinds`, and the table `about` have a row for each line.
    """

    noun = "curves"
    kinds: ClassVar[tuple[Kind, ...]]
    usual_color_column: ClassVar[str | None] = None
    """The column that colours them unless the user says otherwise. With none, their kinds do."""

    grid: Domain
    positions: Array
    line: Array
    along: Table
    codes: Array
    about: Table
    remarks: tuple[str, ...]

    def segments(self) -> Array:
        """Pairs of rows that follow each other on a line."""
        starts = np.flatnonzero(np.diff(self.line) == 0)
        return unbroken(self.grid, self.positions, np.stack([starts, starts + 1], axis=1))

    def flow_senses(self) -> Array:
        """For each line, 1 if its points run with a steady flow, -1 if against it, and 0 if it follows none."""
        return np.zeros(len(self.codes), np.int8)

    def table(self) -> Table:
        about = {"kind": names_of(self.codes, self.kinds), **self.about}
        return {
            **place_columns(self.grid, self.positions),
            "line": self.line,
            **self.along,
            **{name: column[self.line] for name, column in about.items()},
        }

    def shape(self) -> Shape:
        arrays = {"LineId": self.line, "LineType": self.codes[self.line].astype(np.int32), **self.along}
        return Shape(self.positions, self.segments(), point_arrays=arrays)

    def array_meanings(self) -> dict[str, str]:
        return {"LineType": code_list(kind.name for kind in self.kinds)}

    def findings(self) -> list[str]:
        present = present_kinds(self.codes, self.kinds)
        found = ", ".join(counted(count, f"{kind.name} line", kind.plural) for kind, count in present)
        return [found or "none found", *self.remarks]


class Streamlines(Curves):
    """Lines that follow a steady flow from their seeds."""

    noun = "streamlines"
    kinds = (Kind("stream", "streamlines", "#e8590c", 0),)
    usual_color_column = "speed"

    def flow_senses(self) -> Array:
        return np.ones(len(self.codes), np.int8)


class FlowSeparatrices(Curves):
    """The streamlines that run into and out of a flow's saddles."""

    noun = "flow separatrices"
    kinds = (
        Kind("incoming", "incoming separatrices", "#2166d9", 0),
        Kind("outgoing", "outgoing separatrices", "#e01f26", 1),
    )

    def flow_senses(self) -> Array:
        """Every line starts at its saddle."""
        return np.where(self.codes == 0, -1, 1)


@dataclass(frozen=True, eq=False)
class ParticlePaths(Curves):
    """The paths of particles through a changing flow.

    In `along`, `step` is the position in the series of the time step by which each point is reached. `time`, if there
    is one, is a number in the file's units.
    """

    noun = "particle paths"
    kinds = (Kind("path", "particle paths", "#ff9500", 0),)

    timeline: Timeline = UNTIMED

    def table(self) -> Table:
        table, times = super().table() | self._numbered(), self.timeline.times
        return table | ({"time": times.dated(self.along["time"])} if times and "time" in self.along else {})

    def shape(self) -> Shape:
        shape = super().shape()
        return replace(shape, point_arrays=shape.point_arrays | self._numbered())

    def _numbered(self) -> Table:
        numbers = self.timeline.numbers
        return {} if numbers is None else {"step": numbers[self.along["step"]]}


class VortexCores(Curves):
    """The lines that a flow swirls around. Each runs along its vorticity, and the longest comes first."""

    noun = "vortex core lines"
    kinds = (Kind("core", "core lines", "#c2255c", 0),)


class MorseSmaleSeparatrices(Curves):
    """The steepest paths from a scalar field's saddles to its extrema."""

    noun = "Morse-Smale separatrices"
    kinds = (
        Kind("descending", "descending separatrices", "#2166d9", 0),
        Kind("ascending", "ascending separatrices", "#e01f26", 1),
    )

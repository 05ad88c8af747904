"""What every result is, and the three plain forms that writers take."""

from dataclasses import dataclass, field
from typing import ClassVar

from topopilot.data.mesh import Domain
from topopilot.data.record import Record
from topopilot.errors import Impossible
from topopilot.kernels.arrays import Array

Table = dict[str, Array]


@dataclass(frozen=True, eq=False)
class Shape:
    """Points in space, with the segments or triangles between them. With neither, each point is a cell of its own.

    `points` is (p, 3). `segments` (c, 2) and `triangles` (c, 3) index them. Each of `point_arrays` has p rows, and each
    of `cell_arrays` c rows.
    """

    points: Array
    segments: Array | None = None
    triangles: Array | None = None
    point_arrays: Table = field(default_factory=dict)
    cell_arrays: Table = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Samples:
    """Arrays with one row for each point of a grid. The first is the one that a viewer should show."""

    grid: Domain
    arrays: Table

    def table(self) -> Table:
        """A row for each point, with its place and its values. An array of several components has a column for each."""
        columns = place_columns(self.grid, self.grid.all_positions())
        for name, values in self.arrays.items():
            parts = values.reshape(self.grid.size, -1).T
            is_plain = len(parts) == 1 and name not in columns
            columns |= {name if is_plain else f"{name}[{index}]": part for index, part in enumerate(parts)}
        return columns


class Data(Record):
    """The base class of every result.

    A subclass is a frozen dataclass, so that the cache can store it. It overrides those of `table`, `shape` and
    `samples` that make sense for it, and writers take it in those forms.
    """

    noun: ClassVar[str] = "data"
    in_space: ClassVar[bool] = True
    """Whether the points of its shape are places in the domain."""

    def table(self) -> Table:
        """Named columns of equal length. Unless this is overridden, values on a domain give a row for each point."""
        if self.has_form("samples"):
            return self.samples().table()
        raise self._lacks("table")

    def shape(self) -> Shape:
        """The result as points, lines or triangles."""
        raise self._lacks("points, lines or triangles of its own")

    def samples(self) -> Samples:
        """The result as arrays with a row for each point of its domain."""
        raise self._lacks("values at the points of a domain")

    def _lacks(self, what: str) -> Impossible:
        others = " or ".join(f"{form}()" for form in ("table", "shape", "samples") if self.has_form(form))
        return Impossible(f"This result ({self.noun}) has no {what}." + (others and f" Use {others}."))

    @classmethod
    def has_form(cls, form: str) -> bool:
        """Whether the class defines its own "table", "shape" or "samples", which decides its file formats."""
        return getattr(cls, form) is not getattr(Data, form)

    def array_meanings(self) -> dict[str, str]:
        """Return what the arrays of its shape or its samples hold, for those whose names don't say."""
        return {}

    def findings(self) -> list[str]:
        """What the report says of this result, as short phrases with no full stop."""
        return []


def counted(count: int, one: str, many: str = "") -> str:
    """A count with its noun, as in "1 track" or "1,200 minima". The plural `many` is by default `one` with an s."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def xyz_columns(positions: Array) -> Table:
    """The columns `x`, `y` and `z` of (m, 3) positions."""
    return dict(zip("xyz", positions.T, strict=True))


def rows_of(table: Table, chosen: Array) -> Table:
    """The rows of a table that a mask or an array of indices chooses."""
    return {name: column[chosen] for name, column in table.items()}


def place_columns(grid: Domain, positions: Array, prefix: str = "") -> Table:
    """The columns `x`, `y` and `z` of (m, 3) positions, and on a projected or rotated map `lon` and `lat` too."""
    columns = xyz_columns(positions)
    if grid.projection:
        columns |= dict(zip(("lon", "lat"), grid.projection.lonlat(positions).T, strict=True))
    return {prefix + name: column for name, column in columns.items()}

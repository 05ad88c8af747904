"""A grid in a CSV: a matrix of values, or a row for each point."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from math import prod

import numpy as np

from topopilot.formats.axes import Axis
from topopilot.formats.blocks import Block, BlockReader
from topopilot.formats.cf import describe_axis
from topopilot.formats.reader import Malformed
from topopilot.topology.complexes import Array

LARGEST_SHEET = 100 * 2**20
# A table may leave out points of its grid, but scattered points have nearly as many coordinates as rows.
LEAST_FILLED = 0.25
_MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "--", "#n/a", "#div/0!", "#value!", "#num!"}
_NUMBER = re.compile(r"[-+]?((\d[\d.,' ]*|[.,]\d+)(e[-+]?\d+)?|inf(inity)?)")
_WITH_UNITS = re.compile(r"(.+?)\s*[(\[](.+)[)\]]")
_SPELLING = str.maketrans({"−": "-", "\u00a0": " ", "\u202f": " "})


class SheetReader(BlockReader):
    suffixes = (".csv", ".tsv")

    def blocks(self) -> Iterator[Block]:
        if self.path.stat().st_size > LARGEST_SHEET:
            raise Malformed(f"it is larger than the {LARGEST_SHEET >> 20} MiB that a table may have")
        heading, body, delimiter = _table(self.path.read_text(encoding="utf-8-sig", errors="replace"))
        parse = _Numbers([*body, heading], delimiter)
        columns = [_column(name) for name in heading]
        roles = [column.role for column in columns]
        if sum(role in roles for role in "xyz") >= 2 and sum(map(_is_value, heading[1:])) < len(heading) - 1:
            yield from _by_rows(columns, body, parse)
        else:
            yield _matrix(heading, body, parse)


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.lower()))


def _is_value(cell: str) -> bool:
    return cell.lower() in _MISSING or _is_number(cell)


def _table(text: str) -> tuple[list[str], list[list[str]], str]:
    """The row of names if there is one, and the rows of numbers, without the titles and notes around them."""
    if "\0" in text:
        raise Malformed("it is not UTF-8 text. Save it as CSV UTF-8")
    lines = [line for line in text.translate(_SPELLING).splitlines() if not re.match(r"#(?![A-Z/0]+[!A])|sep=", line)]
    filled = [line for line in lines if line.strip()][:200]
    delimiter = next((mark for mark in "\t;,|" if 2 * sum(mark in line for line in filled) > len(filled)), " ")
    records = csv.reader(
        io.StringIO("\n".join(map(str.strip, lines) if delimiter == " " else lines)),
        delimiter=delimiter,
        skipinitialspace=True,
    )
    rows = [[cell.strip() for cell in record] for record in records if record]
    numeric = [place for place, row in enumerate(rows) if _is_numeric(row)]
    if not numeric:
        raise Malformed("it holds no rows of numbers")
    body = rows[numeric[0] : numeric[-1] + 1]
    above = [row for row in rows[: numeric[0]] if any(row)]
    used = [place for row in body for place, cell in enumerate(row) if cell]
    first, last = min(used), max(used) + 1
    heading = above[-1] if above and sum(map(bool, above[-1])) > 1 else []
    last = max([last, *(place + 1 for place, cell in enumerate(heading) if cell)])
    if not heading and len(lengths := Counter(len(row) for row in body if any(row))) > 1:
        raise Malformed(f"its rows have different lengths, from {min(lengths)} to {max(lengths)} cells")
    cut = [[*row, *[""] * (last - len(row))][first:last] for row in (heading, *body)]
    return cut[0] if heading else [], cut[1:], delimiter


def _is_numeric(row: Sequence[str]) -> bool:
    numbers = sum(map(_is_number, row))
    return (numbers > 0 and numbers >= sum(not _is_value(cell) for cell in row) + (numbers == 1)) or numbers >= 2


class _Numbers:
    """Reads cells with the decimal mark that the whole table shows."""

    def __init__(self, rows: Sequence[Sequence[str]], delimiter: str) -> None:
        cells = [cell for row in rows for cell in row if ("," in cell or "." in cell) and _is_number(cell)]
        grouped = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([^\d{mark}]\d*)?") for mark in ",."}
        decimal = [mark for mark in ",." if any(mark in cell and not grouped[mark].fullmatch(cell) for cell in cells)]
        decimal += [cell[max(cell.rfind(","), cell.rfind("."))] for cell in cells if "," in cell and "." in cell]
        if len(set(decimal)) > 1:
            raise Malformed("it uses both points and commas as decimal marks")
        if not decimal and (doubtful := [cell for cell in cells if "," in cell or delimiter == ";"]):
            raise Malformed(f"{doubtful[0]!r} may have a decimal mark or a thousands separator. Save it without those")
        mark = decimal[0] if decimal else "."
        self._plain = str.maketrans({" ": "", "'": "", ",": "", ".": "", mark: "."})

    def __call__(self, cells: Sequence[str]) -> Array:
        if text := [cell for cell in cells if not _is_value(cell)]:
            raise Malformed(f"it has {text[0][:40]!r} where there should be a number")
        return np.array([np.nan if cell.lower() in _MISSING else float(cell.translate(self._plain)) for cell in cells])


def _column(name: str) -> Axis:
    """ParaView heads its coordinates Points:0, Points:1 and Points:2."""
    bare, units = found.groups() if (found := _WITH_UNITS.fullmatch(name)) else (name, "")
    if found := re.fullmatch(r"Points[:_]([012])", bare):
        bare = "xyz"[int(found[1])]
    return describe_axis(bare, units)


def _by_rows(columns: list[Axis], body: list[list[str]], parse: _Numbers) -> Iterator[Block]:
    body = [row for row in body if any(row)]
    cells = {place: [row[place] for row in body] for place, column in enumerate(columns) if column.name}
    places: dict[str, int] = {}
    for place in sorted(
        cells, key=lambda place: columns[place].name.lower() in ("i", "j", "k", "row", "col", "column")
    ):
        if columns[place].role in ("x", "y", "z", "t"):
            places.setdefault(columns[place].role, place)
    axes: list[Axis] = []
    indices: list[Array] = []
    for role in sorted(places, key="xytz".index):
        own = cells[places[role]]
        is_text = role == "t" and not all(map(_is_value, own))
        keys = (
            np.array([*map({cell: n for n, cell in enumerate(dict.fromkeys(own))}.get, own)]) if is_text else parse(own)
        )
        # Once the other columns tell the rows apart, one named z or height holds values.
        if len(axes) >= 2 and np.ptp(keys) > 0 and np.unique(indices, axis=1).shape[1] == len(body):
            del places[role]
            continue
        ticks, index = np.unique(keys, return_inverse=True)
        column = columns[places[role]]
        axes.append(Axis(column.name, len(ticks), role, ticks, column.units, column.degrees))
        indices.append(index)
    shape = [axis.size for axis in axes]
    if len(body) < LEAST_FILLED * prod(shape):
        raise Malformed("its points are scattered, not on a grid. Interpolate them onto a grid or a mesh first")
    if np.unique(indices, axis=1).shape[1] < len(body):
        raise Malformed(f"some of its rows have the same {', '.join(axis.name for axis in axes)}")
    for place, own in cells.items():
        if place not in places.values() and any(map(_is_number, own)):
            values = np.full(shape, np.nan)
            values[tuple(indices)] = parse(own)
            yield Block(columns[place].name, tuple(axes), values.dtype, values.__getitem__, columns[place].units)


def _matrix(heading: list[str], body: list[list[str]], parse: _Numbers) -> Block:
    """A corner that holds no number makes the first row and column coordinates, if they run in order."""
    named = [name for name in heading if name]
    if len({re.sub(r"\d+|^[A-Z]{1,2}$", "", name) for name in named[1:]}) > 1:
        raise Malformed(
            f"its columns ({', '.join(named[:8])}) include no coordinates. Name them x and y, or lon and lat"
        )
    x = y = None
    if heading and not heading[0]:
        body = [row[1:] for row in body]
    elif not heading and not _is_number(body[0][0]):
        across, down = parse(body[0][1:]), parse([row[0] for row in body[1:] if any(row)])
        if all((np.diff(ticks) > 0).all() or (np.diff(ticks) < 0).all() for ticks in (across, down)):
            x, y, body = across, down, [row[1:] for row in body[1:] if any(row)]
    elif body[0] == [str(n) for n in range(len(body[0]))] and any("." in cell for row in body[1:] for cell in row):
        body = body[1:]  # The numbers that pandas gives to columns.
    values = np.array([parse(row) for row in body])
    height, width = values.shape
    axes = Axis("y", height, "y", np.arange(height)[::-1] if y is None else y), Axis("x", width, "x", x)
    return Block("values", axes, values.dtype, values.__getitem__)

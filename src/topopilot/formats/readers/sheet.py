"""A table of text: a matrix of values, or a row for each point."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, compress, count, filterfalse, islice, zip_longest
from math import prod
from operator import itemgetter
from pathlib import Path

import numpy as np

from topopilot.errors import BadParameter
from topopilot.formats.axes import Axis
from topopilot.formats.blocks import Block, BlockReader
from topopilot.formats.grids import is_monotonic
from topopilot.formats.reader import Answers, Malformed, Reader
from topopilot.formats.readers.esri_grid import EsriGridReader
from topopilot.formats.readers.fortran import LONG_TEXT, plain_numbers
from topopilot.formats.readers.sheet_times import time_keys
from topopilot.formats.readers.tecplot import TecplotReader
from topopilot.formats.repeats import distinct_rows
from topopilot.formats.sampled_domain import SampledDomain
from topopilot.formats.signatures import ESRI_GRID, TECPLOT
from topopilot.formats.triangulating import scattered
from topopilot.formats.variable import describe_axis, name_and_units
from topopilot.kernels.arrays import Array

LARGEST_SHEET = 100 * 2**20
# A table may leave out points of its grid, but scattered points have nearly as many coordinates as rows.
LEAST_FILLED = 0.25
_SHORTEST_LIST = 20
EDGES = ("coordinates", "values")
_MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "--", "#n/a", "#div/0!", "#value!", "#num!"}
# 31.12.2024 is a date.
_NUMBER = re.compile(r"(?!\d\d?\.\d\d?\.)[-+]?((\d([\d.,']| (?=\d{3}(?!\d)))*|[.,]\d+)([ed][-+]?\d+)?|inf(inity)?)")
_REMARK = re.compile(r"\s*[#%](?![A-Z/0]+!|N/A)|sep=")
_SUMMARY = re.compile(r"(grand )?total|sum|mean|average", re.IGNORECASE)


class SheetReader(BlockReader):
    """Reads a grid or scattered points from a table of text."""

    suffixes = (".csv", ".tsv", ".txt", ".asc", ".xyz")
    asks = ("axes", "edges", "triangulate")

    @classmethod
    def for_contents(cls, path: Path, answers: Answers) -> type[Reader]:
        return EsriGridReader if ESRI_GRID.fits(path) else TecplotReader if TECPLOT.fits(path) else cls

    def blocks(self) -> Iterator[Block]:
        if self.path.stat().st_size > LARGEST_SHEET:
            raise Malformed(f"it is larger than the {LARGEST_SHEET >> 20} MiB that a table may have")
        heading, body, delimiter = _table(self.path.read_text(encoding="utf-8-sig", errors="replace"))
        parse = _Numbers(body, heading, delimiter)
        if _names_coordinates(heading):
            yield from _by_rows([_column(name) for name in heading], body, parse, self.answers.triangulate)
        elif not heading and self.answers.edges != "values" and (space := _unnamed_coordinates(body)):
            question = f"The sheet has no heading. Are its first columns the coordinates {', '.join(space)}, or values?"
            doubt = None if self.answers.edges else BadParameter("edges", question, EDGES)
            width = len(body[0]) - len(space)
            names = [*space, *(["values"] if width == 1 else (f"values_{number + 1}" for number in range(width)))]
            blocks = _by_rows(list(map(_column, names)), body, parse, self.answers.triangulate)
            yield from (replace(block, doubt=doubt) for block in blocks)
        else:
            yield _matrix(heading, body, parse, self.answers)


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.lower()))


def _is_mark(cell: str) -> bool:
    return cell.strip("-") != "" and cell.lower() in _MISSING


def _is_value(cell: str) -> bool:
    return cell.lower() in _MISSING or _is_number(cell)


def _table(text: str) -> tuple[list[str], list[Sequence[str]], str]:
    """The row of names if there is one, and the rows of numbers, without the titles and notes around them."""
    if "\0" in text:
        raise Malformed("it is not UTF-8 text. Save it as CSV UTF-8")
    lines = unicodedata.normalize("NFKC", text).replace("−", "-").splitlines()
    remarks = [line.lstrip(" \t#%") for line in filter(_REMARK.match, lines)]
    lines = [line for line in (filterfalse(_REMARK.match, lines) if remarks else lines) if line.strip(" ")]
    filled = list(islice(filter(str.strip, lines), 200))
    delimiter = next((mark for mark in "\t;,|" if 2 * sum(mark in line for line in filled) > len(filled)), " ")
    if delimiter == " " or (delimiter == "\t" and any(map(_has_spaced_numbers, filled))):
        delimiter, lines = " ", [line.replace("\t", " ").strip() for line in lines]
    rows = _cells(lines, delimiter)
    if not any(map(_has_numbers, rows)):
        raise Malformed("it holds no rows of numbers")
    top, below = (next(compress(count(), map(_is_of_table, way))) for way in (rows, reversed(rows)))
    body, above = rows[top : len(rows) - below], [row for row in rows[:top] if any(row)]
    columns = range(max(map(len, body)))
    first, last = (
        next(place for place in way if any(row[place] for row in body if place < len(row)))
        for way in (columns, reversed(columns))
    )
    last += 1
    heading = list(above[-1]) if above and sum(map(bool, above[-1])) > 1 else []
    # R's write.table has no name above the rows' own names.
    if len(heading) == last - 1 and all(heading) and [row[0] for row in body] == [str(n + 1) for n in range(len(body))]:
        heading = ["", *heading]
    if len(above) > 1 and _names_coordinates(above[-2]) and not _names_coordinates(heading):
        with_units = zip_longest(above[-2], above[-1], fillvalue="")
        heading = [_with_units(name, units.strip("()[]")) for name, units in with_units]
    heading = heading or _heading_among(remarks, delimiter, last)
    last = max([last, *(place + 1 for place, cell in enumerate(heading) if cell)])
    if not heading and len(lengths := Counter(len(row) for row in body if any(row))) > 1:
        raise Malformed(f"its rows have different lengths, from {min(lengths)} to {max(lengths)} cells")
    cut = [row if len(row) == last and not first else (*row, *[""] * last)[first:last] for row in (heading, *body)]
    return list(cut[0]) if heading else [], cut[1:], delimiter


def _cells(lines: list[str], delimiter: str) -> list[Sequence[str]]:
    """Most tables need only be split. The garbage collector would walk lists again and again, and leaves tuples."""
    text = "\n".join(lines)
    if text.isascii() and not any(mark in text for mark in {*'" \t\x1f'} - {delimiter}):
        return [tuple(line.split(None if delimiter == " " else delimiter)) for line in lines if line]
    records = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return [tuple(map(str.strip, record)) for record in records if record]


def _has_spaced_numbers(line: str) -> bool:
    """Whether spaces part some of its numbers, as tabs do others. In 1 200 a space may only mark the thousands."""
    cells = [cell.strip() for cell in line.split("\t")]
    return all(map(_is_number, line.split())) and any(cell and not _is_number(cell) for cell in cells)


def _with_units(name: str, units: str) -> str:
    return f"{name} ({units})" if name and units.strip("-") and not name_and_units(name)[1] else name


def _heading_among(remarks: list[str], delimiter: str, width: int) -> list[str]:
    """NumPy and gnuplot put the names of the columns behind a #, and COMSOL behind a %, with their units."""
    ways = (re.escape(delimiter), r"\s+", r"\s+(?![\s(\[])")
    rows = ([cell.strip() for cell in re.split(way, line.strip())] for line in remarks for way in ways)
    return next((row for row in rows if len(row) == width and _names_coordinates(row)), [])


def _unnamed_coordinates(body: list[Sequence[str]]) -> str:
    """The axes that the first columns would be, if they list each point of a grid once, or scattered points."""
    rows = [row for row in body if any(row)]
    for space in ("xy", "xyz"):
        sides = [len(set(column)) for column in zip(*(row[: len(space)] for row in rows), strict=True)]
        is_grid = min(sides[:2]) > 1 and prod(sides) == len(rows) == len({tuple(row[: len(space)]) for row in rows})
        if is_grid and len(rows[0]) > len(space):
            return space
    # A matrix is seldom so long and narrow.
    is_list = (
        3 <= len(rows[0]) <= 4 and len(rows) >= _SHORTEST_LIST and len({tuple(row[:3]) for row in rows}) == len(rows)
    )
    return "xyz"[: len(rows[0]) - 1] if is_list else ""


def _names_coordinates(row: Sequence[str]) -> bool:
    return len({_column(name).role for name in row} & {"x", "y", "z"}) >= 2


def _has_numbers(row: Sequence[str]) -> bool:
    numbers = len(list(islice(filter(_is_number, row), 2)))
    return (numbers > 1 or (numbers == 1 and all(map(_is_value, row)))) and not _SUMMARY.fullmatch(row[0])


def _is_of_table(row: Sequence[str]) -> bool:
    """A row that is all marks for missing values belongs to the table, even at its edge."""
    return _has_numbers(row) or (len(row) > 1 and all(map(_is_mark, row)))


class _Numbers:
    """Reads cells with the decimal mark that the whole table shows."""

    def __init__(self, body: Sequence[Sequence[str]], heading: Sequence[str], delimiter: str) -> None:
        text = "".join(chain.from_iterable(body))
        self._is_plain = delimiter != ";" and "," not in text and "_" not in text
        rows = () if self._is_plain else (*body, heading)
        cells = [cell for row in rows for cell in row if ("," in cell or "." in cell) and _is_number(cell)]
        grouped = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([^\d{mark}]\d*)?") for mark in ",."}
        decimal = [mark for mark in ",." if any(mark in cell and not grouped[mark].fullmatch(cell) for cell in cells)]
        decimal += [cell[max(cell.rfind(","), cell.rfind("."))] for cell in cells if "," in cell and "." in cell]
        if len(set(decimal)) > 1:
            raise Malformed("it uses both points and commas as decimal marks")
        if not decimal and (doubtful := [cell for cell in cells if "," in cell or delimiter == ";"]):
            raise Malformed(f"{doubtful[0]!r} may have a decimal mark or a thousands separator. Save it without those")
        mark = decimal[0] if decimal else "."
        self._plain = str.maketrans({" ": "", "'": "", ",": "", ".": "", mark: ".", "d": "e", "D": "e"})

    def table(self, rows: Sequence[Sequence[str]]) -> Array:
        """The (r, c) numbers of rows that are all as long."""
        text = "\n".join(map("\t".join, rows)).encode() if self._is_plain else b""
        if len(text) >= LONG_TEXT and b" " not in text:
            with suppress(ValueError):
                return plain_numbers(text).reshape(len(rows), len(rows[0]))
        return np.array([self(row) for row in rows])

    def __call__(self, cells: Sequence[str]) -> Array:
        if self._is_plain:
            with suppress(ValueError):
                return np.array(cells, float)
        if text := [cell for cell in cells if not _is_value(cell)]:
            raise Malformed(f"it has {text[0][:40]!r} where there should be a number")
        return np.array([np.nan if cell.lower() in _MISSING else float(cell.translate(self._plain)) for cell in cells])


def _column(name: str) -> Axis:
    """ParaView heads its coordinates Points:0, Points:1 and Points:2."""
    bare, units = name_and_units(name)
    if found := re.fullmatch(r"Points[:_]([012])", bare):
        bare = "xyz"[int(found[1])]
    return replace(describe_axis(re.sub("[- ]", "_", bare), units), name=bare)


def _unlikeliness(column: Axis) -> int:
    """Of the columns that could be one coordinate, x comes before x_velocity, and that before the index i."""
    name = column.name.lower()
    if name in ("i", "j", "k", "row", "col", "column") or name.endswith(("step", "steps")):
        return 2
    return 0 if name == column.role or (column.degrees and name.isalpha()) else 1


def _along(column: Axis, cells: list[str], parse: _Numbers) -> tuple[Axis, Array]:
    """The axis that a column spans, and each row's place on it."""
    units: str | None = column.units
    if column.role == "t":
        keys, units = time_keys(column, cells, parse(cells) if all(map(_is_value, set(cells))) else None)
    else:
        keys = parse(cells)
    if not np.isfinite(keys).all():
        bad = cells[int(np.argmin(np.isfinite(keys)))]
        raise Malformed(f"its coordinate {column.name} is {repr(bad) if bad else 'blank'} in one of its rows")
    ticks, index = np.unique(keys, return_inverse=True)
    # A computed coordinate may be 0.3 in one row and 0.30000000000000004 in the next.
    is_new = np.append(True, ~(np.diff(ticks) < 1e-14 * np.abs(ticks).max()))
    axis = replace(column, size=int(is_new.sum()), ticks=None if units is None else ticks[is_new], units=units or "")
    # Depths that are all below zero are heights by another name.
    return replace(axis, down=column.down and bool(ticks[-1] > 0)), (np.cumsum(is_new) - 1)[index]


def _has_gaps(cells: list[str]) -> bool:
    return any(cell.lower() in _MISSING or cell.lower().lstrip("+-").startswith("inf") for cell in set(cells))


def _tell_apart(indices: Sequence[Array]) -> bool:
    return len(distinct_rows(np.transpose(indices))[0]) == len(indices[0])


def _by_rows(columns: list[Axis], body: list[Sequence[str]], parse: _Numbers, way: str | None) -> Iterator[Block]:
    # A row that comes twice says nothing new, as where a closed line ends at its start.
    rows = list(filter(any, dict.fromkeys(map(tuple, body))))
    cells = {place: list(map(itemgetter(place), rows)) for place, column in enumerate(columns) if column.name}
    places: dict[str, int] = {}
    for place in sorted(cells, key=lambda place: _unlikeliness(columns[place])):
        if columns[place].role in ("x", "y", "z", "t"):
            places.setdefault(columns[place].role, place)
    # One with gaps is no coordinate.
    places = {role: at for role, at in places.items() if role in "xy" or len(places) < 3 or not _has_gaps(cells[at])}
    spanned = {role: _along(columns[places[role]], cells[places[role]], parse) for role in "xytz" if role in places}
    in_space = {role: spanned[role] for role in "xyz" if role in spanned}
    # A column named z, height or T holds values if the others tell the rows apart without it.
    for role in sorted((role for role in "zt" if role in spanned), key=lambda role: -spanned[role][0].size):
        others = [index for other, (_, index) in spanned.items() if other != role]
        if spanned[role][0].size > 1 and len(others) >= 2 and _tell_apart(others):
            del places[role], spanned[role]
    axes, indices = zip(*spanned.values(), strict=True)
    shape = [axis.size for axis in axes]
    if not _tell_apart(indices):
        _, first, counts = np.unique(indices, axis=1, return_index=True, return_counts=True)
        where = ", ".join(cells[places[role]][first[counts.argmax()]] for role in spanned)
        raise Malformed(f"some of its rows have the same {', '.join(axis.name for axis in axes)}, such as {where}")
    mesh = None
    if way or len(rows) < LEAST_FILLED * prod(shape):
        in_time = [spanned["t"]] if "t" in spanned else []
        has_values = any(place not in places.values() and columns[place].role != "z" for place in cells)
        mesh, along = _scattered(in_space if has_values else {r: in_space[r] for r in in_space if r in spanned}, way)
        axes, indices = zip(*in_time, (Axis("point", int(along.max()) + 1, "x"), along), strict=True)
        shape = [axis.size for axis in axes]
    of_values = [place for place in cells if place not in places.values()]
    if not (filled := [place for place in of_values if any(map(_is_number, cells[place]))]):
        names = " and ".join(repr(columns[place].name) for place in of_values[:4])
        raise Malformed(
            f"its column {names} holds no numbers" if names else "it has coordinates, but no column of values"
        )
    for place in filled:
        values = np.full(shape, np.nan)
        values[indices] = parse(cells[place])
        yield Block(columns[place].name, axes, values.dtype, values.__getitem__, columns[place].units, mesh=mesh)


def _scattered(in_space: Mapping[str, tuple[Axis, Array]], way: str | None) -> tuple[SampledDomain, Array]:
    """The mesh of the distinct places, in the order in which they first come, and each row's point on it."""
    axes = [in_space[role][0] if role in in_space else Axis(role, 1) for role in "xyz"]
    places = np.zeros((len(next(iter(in_space.values()))[1]), 3))
    for role, (axis, index) in in_space.items():
        places[:, "xyz".index(role)] = np.asarray(axis.ticks)[index]
    first, numbers = distinct_rows(places)
    points = places[first]
    geographic = axes[0].degrees and axes[1].degrees and bool(np.abs(points[:, 1]).max() <= 90)
    if geographic and not _tell_apart(list(points.T[:2])):
        raise Malformed(f"its points are scattered on the globe at several values of {axes[2].name}. Keep one of them")
    if geographic or (way == "surface" and {"x", "y"} <= in_space.keys() and _tell_apart(list(points.T[:2]))):
        points[:, 2], axes[2] = 0, Axis("z", 1)
    domain = scattered(points, geographic, way)
    x, y, z = (axis.name + f" ({axis.units})" * bool(axis.units) for axis in axes)
    mesh = replace(domain.grid, axis_titles=(x, y, z), units=(axes[0].units, axes[1].units, axes[2].units))
    return replace(domain, grid=mesh), numbers


def _matrix(heading: list[str], body: list[Sequence[str]], parse: _Numbers, answers: Answers) -> Block:
    edges, corner, named = answers.edges, body[0][0], [name for name in heading if name]
    if len({re.sub(r"\d+|^[A-Z]{1,2}$", "", name) for name in named}) > 1 or len(set(named)) < len(named):
        listed = ", ".join(named[:8])
        raise Malformed(f"its columns ({listed}) include no coordinates. Name them x and y, or lon and lat")
    if len(body) < 2:
        raise Malformed("it has a single row of numbers")
    x = y = doubt = None
    numbered = _counts(body[0]) and _counts([row[0] for row in body])
    # pandas heads the columns 0, 1, 2, and writes every float with a point.
    by_pandas = _counts(body[0]) and not any(cell.isdigit() for row in body[1:] for cell in row)
    framed = not heading and not by_pandas and (numbered or _is_framed(body, parse))
    if heading:
        if not heading[0]:
            x, y = _named_coordinates(named, [row[0] for row in body], parse)
        # A column with no name, among those that have one, holds the rows' names.
        body = (
            [[cell for cell, name in zip(row, heading, strict=True) if name] for row in body]
            if _has_row_names(heading)
            else body
        )
    elif edges != "values" and _counts(body[0]) and not framed:
        body = body[1:]
        if not edges and not by_pandas:
            doubt = BadParameter("edges", "The sheet's first row counts from 0. Is it coordinates, or values?", EDGES)
    elif edges == "coordinates" or (not edges and (framed or not _is_number(corner))):
        rows = [row for row in body[1:] if any(row)]
        across, down = parse(body[0][1:]), parse([row[0] for row in rows])
        if edges or (is_monotonic(across) and is_monotonic(down)):
            x, y, body = across, down, [row[1:] for row in rows]
        if not edges and x is not None and not _heads_coordinates(corner, across, down):
            question = f"The sheet's corner is {corner!r}. Are its first row and column coordinates, or values?"
            doubt = BadParameter("edges", question, EDGES)
        elif x is not None and not answers.axes and _column(re.split(r"[\\/]", corner)[0].strip()).role == "x":
            question = f"The sheet's corner is {corner!r}. Does x run down its first column (x,y), or across (y,x)?"
            doubt = BadParameter("axes", question, ("x,y", "y,x"))
    values = parse.table(body)
    height, width = values.shape
    down_it, across_it = _labelled(corner if y is not None and not heading else "")
    axes = (
        replace(down_it, size=height, role="y", ticks=np.arange(height)[::-1] if y is None else y),
        replace(across_it, size=width, role="x", ticks=x),
    )
    return Block("values", axes, values.dtype, values.__getitem__, doubt=doubt, rows_turned=y is None)


def _has_row_names(heading: list[str]) -> bool:
    return not heading[0] or heading.count("") == 1


def _named_coordinates(columns: list[str], rows: list[str], parse: _Numbers) -> tuple[Array | None, Array | None]:
    """R keeps x and y as the names of columns and rows, with an X before a data frame's. Its counts are none."""

    def ticks(names: list[str]) -> Array | None:
        # X.5 may have been -5 or 0.5.
        if not all(name[:1] != "." and _is_number(name) for name in names):
            return None
        found = parse(names)
        is_count = np.array_equal(found, np.arange(len(found)) + 1)
        return found if np.isfinite(found).all() and is_monotonic(found) and not is_count else None

    x, y = ticks([name.upper().removeprefix("X") for name in columns]), ticks(rows)
    # Rows that were cut out of a larger table keep their numbers.
    return x, None if x is None and y is not None and (np.diff(y) == 1).all() else y


def _labelled(corner: str) -> list[Axis]:
    """What a corner such as "lat/lon" says of the first column, and of the first row."""
    axes = [_column(part.strip()) for part in re.split(r"[\\/]", corner)]
    return axes if len(axes) == 2 and {axis.role for axis in axes} == {"x", "y"} else [Axis("", 0)] * 2


def _counts(cells: Sequence[str]) -> bool:
    return list(cells) == [str(place) for place in range(len(cells))]


def _heads_coordinates(corner: str, *edges: Array) -> bool:
    """A label does, and so does a blank before even steps. Anything else may be a missing value."""
    if corner:
        return not _is_value(corner) and not re.search(r"\d", corner)
    return all(map(_is_even, edges))


def _is_even(ticks: Array) -> bool:
    return bool(np.all(np.abs(np.diff(ticks, 2)) <= 1e-3 * np.ptp(ticks) / len(ticks)))


def _is_framed(body: list[Sequence[str]], parse: _Numbers) -> bool:
    """MATLAB and gnuplot fill the corner with a number. Then only the steps tell coordinates from values."""
    if not _is_number(body[0][0]) or min(len(body), len(body[0])) < 4:
        return False
    edges = parse(body[0]), parse([row[0] for row in body])
    inner = parse(body[1]), parse([row[1] for row in body])
    are_ticks = all(is_monotonic(edge[1:]) and _is_even(edge[1:]) for edge in edges)
    return are_ticks and not all(map(_is_even, (*edges, *inner)))

"""Tables as CSV."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from pydantic_core import to_json

from topopilot.data.base import Table
from topopilot.kernels.arrays import Array

ROWS_AT_ONCE = 1 << 15
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(tables: Iterable[Table], path: Path) -> None:
    """The tables one below the other, under the first one's column names."""
    with path.open("wb") as file:
        names: list[str] = []
        for table in tables:
            if not names:
                names = list(table)
                file.write(_lines([[_cell(name)] for name in names]))
            for start in range(0, len(table[names[0]]), ROWS_AT_ONCE):
                file.write(_lines([_cells(table[name][start : start + ROWS_AT_ONCE]) for name in names]))


def _lines(columns: list[list[bytes]]) -> bytes:
    """A row whose only cell is empty gets quotes, since readers skip a blank line."""
    return b"\r\n".join([*(line or b'""' for line in map(b",".join, zip(*columns, strict=True))), b""])


def _cells(column: Array) -> list[bytes]:
    """A number has the fewest digits that give it back exactly, and a missing one has none."""
    if column.dtype.kind in "biuf":
        # It finds those digits ten times as fast as Python does.
        listed = to_json((column.view(np.uint8) if column.dtype.kind == "b" else column).tolist())
        return listed[1:-1].replace(b"NaN", b"").replace(b"Infinity", b"inf").split(b",")
    entries = column.tolist()
    if column.dtype.kind == "O":  # It may hold both 1 and 1.0, which are one key.
        return list(map(_cell, entries))
    return list(map({entry: _cell(entry) for entry in set(entries)}.__getitem__, entries))


def _cell(entry: object) -> bytes:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    text = "" if entry is None else str(entry)
    if isinstance(entry, str) and text.startswith(FORMULA_STARTS):
        text = f"'{text}"
    return ('"' + text.replace('"', '""') + '"' if any(mark in text for mark in ',"\r\n') else text).encode()

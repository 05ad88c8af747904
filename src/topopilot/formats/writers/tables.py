"""Tables as CSV."""

import csv
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from topopilot.data.base import Table
from topopilot.kernels.arrays import Array

ROWS_AT_ONCE = 1 << 15
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(tables: Iterable[Table], path: Path) -> None:
    """The tables one below the other, under the first one's column names."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        names: list[str] = []
        for table in tables:
            if not names:
                names = list(table)
                writer.writerow(map(_inert, names))
            for start in range(0, len(table[names[0]]), ROWS_AT_ONCE):
                columns = (_cells(table[name][start : start + ROWS_AT_ONCE]) for name in names)
                writer.writerows(zip(*columns, strict=True))


def _cells(column: Array) -> list[object]:
    """Python's own numbers, which `csv` writes in full, and None for an empty cell."""
    if column.dtype.kind == "b":
        column = column.astype(np.uint8)
    cells: list[object] = column.tolist()
    if column.dtype.kind == "f":
        for row in np.flatnonzero(np.isnan(column)).tolist():
            cells[row] = None
    elif column.dtype.kind not in "iu":
        return [_inert(cell) if isinstance(cell, str) else cell for cell in cells]
    return cells


def _inert(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return "'" + text if text.startswith(FORMULA_STARTS) else text

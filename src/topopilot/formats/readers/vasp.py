"""VASP's volumetric files: CHGCAR, LOCPOT, ELFCAR and their kin."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from io import BufferedIOBase
from math import prod
from pathlib import Path

import numpy as np

from topopilot.data.atoms import Atoms
from topopilot.data.grid import Grid
from topopilot.formats.axes import Axis
from topopilot.formats.blocks import Block, BlockReader, Index
from topopilot.formats.reader import Header, Malformed
from topopilot.formats.readers.fortran import check_count, check_room_for, numbers, open_printed
from topopilot.topology.complexes import Array

_KIND = re.compile(r"CHGCAR|LOCPOT|ELFCAR|PARCHG|AECCAR|(?<![A-Z])CHG(?![A-Z])", re.IGNORECASE)
_OTHER_FILES = (
    ".tar",
    ".tgz",
    ".bz2",
    ".xz",
    ".zip",
    ".py",
    ".sh",
    ".json",
    ".txt",
    ".log",
    ".md",
    ".mp4",
    ".pdf",
    ".vesta",
)
_NOT_VASP = "its header is cut off, or is not that of a VASP file with values on a grid"
# For each kind of file: the units, and the names for one, two and four sets of values.
_CHARGE = "electrons per cell", "density", "density magnetization", "density mag_x mag_y mag_z"
_CONTENTS = {
    "LOCPOT": ("eV", "potential", "potential_up potential_down", "potential field_x field_y field_z"),
    "ELFCAR": ("", "ELF", "ELF_up ELF_down", ""),
    "": ("", "values", "", ""),
}


@dataclass(frozen=True, eq=False)
class _Outline:
    cell: Array
    positions: Array
    symbols: list[str]
    shape: tuple[int, ...]
    spans: list[tuple[int, int]]
    """Where each set of values lies in the file, with whatever follows it."""


class VaspReader(BlockReader):
    suffixes = (".vasp", ".vasp.gz")

    @classmethod
    def recognises(cls, path: Path) -> bool:
        is_other = path.name.lower().removesuffix(".gz").endswith(_OTHER_FILES)
        return bool(_KIND.search(path.name)) and not is_other and not path.is_dir()

    @cached_property
    def _outline(self) -> _Outline:
        with open_printed(self.path) as file:
            cell, positions, symbols = _structure(file)
            line = next((line for line in iter(file.readline, b"") if line.strip()), b"")
            if len(words := line.split()) != 3 or not all(word.isdigit() for word in words):
                raise Malformed(_NOT_VASP)
            shape = tuple(map(int, words))
            check_room_for(prod(shape), self.path, file.tell())
            return _Outline(cell, positions, symbols, shape, _spans(file, line))

    def blocks(self) -> Iterator[Block]:
        outline, kind = self._outline, _KIND.search(self.path.name)
        units, *namings = _CONTENTS.get(kind[0].upper() if kind else "", _CHARGE)
        numbered = [f"values_{number + 1}" for number in range(len(outline.spans))]
        names = next((naming.split() for naming in namings if len(naming.split()) == len(numbered)), numbered)
        axes = tuple(Axis(role, size, role, units="Å") for role, size in zip("xyz", outline.shape, strict=True))
        steps = outline.cell / np.array(outline.shape)[:, None]
        for name, span in zip(names, outline.spans, strict=True):
            yield Block(name, axes, np.dtype(float), partial(self._fetch, *span), units, steps=steps, periodic=True)

    def header(self) -> Header:
        from vtkmodules.vtkDomainsChemistry import vtkPeriodicTable

        header, outline, table = super().header(), self._outline, vtkPeriodicTable()
        assert isinstance(header.grid, Grid)
        known = {table.GetSymbol(number): number for number in range(1, table.GetNumberOfElements() + 1)}
        elements = np.array([known.get(symbol, 0) for symbol in outline.symbols])
        return replace(header, atoms=Atoms(header.grid, outline.positions, elements))

    def _fetch(self, start: int, end: int, index: Index) -> Array:
        with open_printed(self.path) as file:
            file.seek(start)
            values = numbers(file.read(end - start).partition(b"augmentation")[0])
        count = prod(self._outline.shape)
        # A number for each atom may follow.
        check_count(count, min(len(values), count))
        return np.asarray(values[:count].reshape(self._outline.shape, order="F")[index])


def _spans(file: BufferedIOBase, heading: bytes) -> list[tuple[int, int]]:
    """The rest of the file, cut wherever the line that gives the grid's shape comes again."""
    spans, start = [], file.tell()
    while lines := file.read(1 << 22) + file.readline():
        for found in re.finditer(re.escape(b"\n" + heading), b"\n" + lines):
            end = file.tell() - len(lines) + found.start()
            spans.append((start, end))
            start = end + len(heading)
    return [*spans, (start, file.tell())]


def _structure(file: BufferedIOBase) -> tuple[Array, Array, list[str]]:
    """The cell, the atoms' positions and their symbols, from the POSCAR that the file begins with."""

    def three() -> Array:
        if len(found := numbers(b" ".join(file.readline().split()[:3]))) != 3:
            raise Malformed(_NOT_VASP)
        return found

    names = file.readline().split()
    scale = numbers(re.split(rb"[!#]", file.readline())[0])
    cell = np.array([three() for _ in range(3)])
    if len(scale) not in (1, 3):
        raise Malformed(_NOT_VASP)
    if scale[0] < 0:
        scale = np.cbrt(-scale / abs(np.linalg.det(cell)))
    counts = file.readline().split()
    # VASP 4 has no line of symbols, and by custom they go in the comment.
    if counts and not counts[0].isdigit():
        names, counts = counts, file.readline().split()
    names = names if len(names) == len(counts) else [b""] * len(counts)
    if (mode := file.readline().strip()[:1].lower()) == b"s":
        mode = file.readline().strip()[:1].lower()
    places = np.array([three() for _ in range(sum(map(int, counts)))]).reshape(-1, 3)
    elements = [re.split(r"[^A-Za-z]", name.decode("latin-1"))[0] for name in names]
    symbols = [element for element, count in zip(elements, counts, strict=True) for _ in range(int(count))]
    return cell * scale, (places if mode in (b"c", b"k") else places @ cell) * scale, symbols

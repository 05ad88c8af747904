"""VASP's volumetric files: CHGCAR, LOCPOT, ELFCAR and their kin."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from io import BufferedIOBase, BytesIO
from math import prod
from pathlib import Path

import numpy as np

from topopilot.data.atoms import Atoms
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.formats.axes import Axis, parse_picks
from topopilot.formats.blocks import Block, BlockReader, Index
from topopilot.formats.reader import CUT_OFF, Header, Loaded, Malformed
from topopilot.formats.readers.elements import atomic_number
from topopilot.formats.readers.fortran import check_count, check_last_number, check_room_for, numbers, open_printed
from topopilot.kernels.arrays import Array

_KIND = re.compile(r"CHG(?:CAR|DIFF|SUM)|LOCPOT|ELFCAR|PARCHG|AECCAR|(?<![A-Z])CHG(?![A-Z])", re.IGNORECASE)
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
_CHARGE = "e/Å^3", "density", "density magnetization", "density mag_x mag_y mag_z"
_CONTENTS = {
    "LOCPOT": ("eV", "potential", "potential_up potential_down", "potential field_x field_y field_z"),
    "ELFCAR": ("", "ELF", "ELF_up ELF_down", ""),
    "": ("", "values", "", ""),
}


Span = tuple[int, int]


@dataclass(frozen=True, eq=False)
class _Frame:
    """One ionic step. A CHG from molecular dynamics has many, and each begins with its own structure."""

    cell: Array
    positions: Array
    symbols: list[str]
    spans: list[Span] = field(default_factory=list)
    """Where each set of values lies in the file, with whatever follows it."""


class VaspReader(BlockReader):
    """Reads VASP's volumetric files, most of which are known by their names and not by a suffix."""

    suffixes = (".vasp",)

    @classmethod
    def recognises(cls, path: Path) -> bool:
        is_other = path.name.lower().removesuffix(".gz").endswith(_OTHER_FILES)
        return bool(_KIND.search(path.name)) and not is_other and not path.is_dir()

    @cached_property
    def _outline(self) -> tuple[tuple[int, ...], list[_Frame]]:
        """The grid's shape, and the frames."""
        with open_printed(self.path) as file:
            first = _structure(file)
            line = next((line for line in iter(file.readline, b"") if line.strip()), b"")
            if len(words := line.split()) != 3 or not all(word.isdigit() for word in words):
                raise Malformed(_NOT_VASP)
            shape = tuple(map(int, words))
            check_room_for(prod(shape), self.path, file.tell())
            return shape, _frames(file, first, line)

    @cached_property
    def _arrays(self) -> dict[str, tuple[list[_Frame], int]]:
        """The frames of each, and which set of values it is. Frames in different cells make no series."""
        frames = self._outline[1]
        numbered = [f"values_{number + 1}" for number in range(len(frames[0].spans))]
        namings = (naming.split() for naming in self._contents[1:])
        names = next((naming for naming in namings if len(naming) == len(numbered)), numbered)
        if all(np.array_equal(frame.cell, frames[0].cell) for frame in frames):
            return {name: (frames, place) for place, name in enumerate(names)}
        return {
            f"{name}_frame_{number}": ([frame], place)
            for number, frame in enumerate(frames)
            for place, name in enumerate(names)
        }

    @property
    def _contents(self) -> tuple[str, ...]:
        kind = _KIND.search(self.path.name)
        return _CONTENTS.get(kind[0].upper() if kind else "", _CHARGE)

    def blocks(self) -> Iterator[Block]:
        shape, units = self._outline[0], self._contents[0]
        space = tuple(Axis(role, size, role, units="Å") for role, size in zip("xyz", shape, strict=True))
        for name, (frames, place) in self._arrays.items():
            axes = (*space, Axis("frame", len(frames), "t")) if frames[1:] else space
            fetch, steps = partial(self._fetch, frames, place), frames[0].cell / np.array(shape)[:, None]
            yield Block(name, axes, np.dtype(float), fetch, units, steps=steps, periodic=True)

    def header(self) -> Header:
        header = super().header()
        return replace(header, atoms=_atoms(self._outline[1][0], header.grid))

    def read(self, names: Sequence[str], step: int = 0) -> Loaded:
        loaded, picked = super().read(names, step), parse_picks(self.answers.axes or "").get("frame")
        frame = self._arrays[names[0]][0][picked if isinstance(picked, int) else step]
        return replace(loaded, atoms=_atoms(frame, loaded.grid))

    def _fetch(self, frames: list[_Frame], place: int, index: Index) -> Array:
        chosen = frames[index[3] if frames[1:] else 0]
        if isinstance(chosen, list):
            return np.stack([self._fetch([frame], place, index[:3]) for frame in chosen], axis=-1)
        if place >= len(chosen.spans):
            raise Malformed(CUT_OFF)
        shape, (start, end) = self._outline[0], chosen.spans[place]
        with open_printed(self.path) as file:
            file.seek(start)
            text = file.read(end - start).partition(b"augmentation")[0]
        check_last_number(text)
        # A number for each atom may follow.
        values = numbers(text)[: prod(shape)]
        check_count(prod(shape), len(values))
        if self._contents is _CHARGE:  # VASP writes the density times the cell's volume.
            values /= abs(np.linalg.det(chosen.cell))
        return np.asarray(values.reshape(shape, order="F")[index[:3]])


def _atoms(frame: _Frame, grid: Domain) -> Atoms:
    assert isinstance(grid, Grid)
    return Atoms(grid, frame.positions, np.array(list(map(atomic_number, frame.symbols))))


def _frames(file: BufferedIOBase, first: _Frame, heading: bytes) -> list[_Frame]:
    """The file is cut wherever the line that gives the grid's shape comes again, or the structure before that line."""
    frames, start = [first], file.tell()
    file.seek(0)
    before = file.read(start)
    line_count, reach = before.count(b"\n") - 1, 4 * start
    while lines := file.read(1 << 22) + file.readline():
        text = before + lines
        for found in re.compile(re.escape(b"\n" + heading)).finditer(text, len(before) - 1):
            end = found.start() + 1
            opening = b"".join(text[max(end - reach, 0) : end].splitlines(keepends=True)[-line_count:])
            following = _later_structure(opening, first)
            at = file.tell() - len(text) + end
            frames[-1].spans.append((start, at - len(opening) if following else at))
            frames += [following] if following else []
            start = at + len(heading)
        before = text[-reach:]
    frames[-1].spans.append((start, file.tell()))
    return frames


def _later_structure(text: bytes, first: _Frame) -> _Frame | None:
    try:
        frame = _structure(BytesIO(text))
    except (Malformed, ValueError):
        return None
    return replace(frame, symbols=first.symbols) if len(frame.symbols) == len(first.symbols) else None


def _structure(file: BufferedIOBase) -> _Frame:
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
    return _Frame(cell * scale, (places if mode in (b"c", b"k") else places @ cell) * scale, symbols)

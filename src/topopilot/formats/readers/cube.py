"""Gaussian cube files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import prod

import numpy as np

from topopilot.data.atoms import Atoms
from topopilot.data.grid import Grid
from topopilot.formats.axes import Axis
from topopilot.formats.blocks import Block, BlockReader, Index
from topopilot.formats.reader import Header, Malformed
from topopilot.formats.readers.fortran import check_count, check_last_number, check_room_for, numbers, open_printed
from topopilot.formats.values import check_memory
from topopilot.kernels.arrays import Array

BOHR_IN_ANGSTROM = 0.529177210544


@dataclass(frozen=True, eq=False)
class _Outline:
    """Each row of `axes` is a count and a step, and each of `atoms` a number, a charge and a position."""

    origin: Array
    axes: Array
    atoms: Array
    names: list[str]
    data_start: int

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(abs(int(count)) for count in self.axes[:, 0])

    @property
    def in_angstrom(self) -> bool:
        return bool(self.axes[0, 0] < 0)


def _check_loops(remarks: bytes, steps: Array) -> None:
    """The format has the first axis outermost. Some programs obey a remark that says otherwise, and others don't."""
    loops = b"".join(re.findall(rb"(?:OUTER|MIDDLE|INNER) LOOP: *([XYZ])", remarks.upper())).decode()
    listed = "".join("XYZ"[axis] for axis in np.abs(steps).argmax(axis=1))
    if len(loops) == 3 and loops not in ("XYZ", listed):
        raise Malformed(
            f"its remark says that the values loop over {', '.join(loops)}, but its axes are listed in another order. "
            "If the first axis is the outer loop, delete the remark. If not, list the axes from the outer loop in"
        )


class CubeReader(BlockReader):
    """Reads Gaussian cube files, with their atoms."""

    suffixes = (".cube", ".cub")

    @cached_property
    def _outline(self) -> _Outline:
        with open_printed(self.path) as file:

            def row(*lengths: int) -> Array:
                if len(found := numbers(file.readline())) not in lengths:
                    raise Malformed("its header is cut off, or is not that of a cube file")
                return found

            remarks = file.readline() + file.readline()
            first = row(4, 5)
            axes = np.array([row(4) for _ in range(3)])
            _check_loops(remarks, axes[:, 1:])
            # Some programs leave out the charge.
            atoms = np.array([row(4, 5)[[0, -3, -2, -1]] for _ in range(abs(int(first[0])))]).reshape(-1, 4)
            count = int(first[4]) if len(first) == 5 else 1
            listed: list[float] = []
            while first[0] < 0 and (not listed or len(listed) <= listed[0]):
                listed += row(*range(1, 100)).tolist()
            count = len(listed) - 1 if listed else max(count, 1)
            check_room_for(count * prod(abs(int(side)) for side in axes[:, 0]), self.path, file.tell())
            names = [f"orbital_{number:.0f}" for number in listed[1:]]
            if len(set(names)) < count:
                names = ["values"] if count == 1 else [f"values_{number + 1}" for number in range(count)]
            return _Outline(first[1:4], axes, atoms, names, file.tell())

    def blocks(self) -> Iterator[Block]:
        outline = self._outline
        units = "Å" if outline.in_angstrom else "bohr"
        axes = tuple(Axis(role, size, role, units=units) for role, size in zip("xyz", outline.shape, strict=True))
        for place, name in enumerate(outline.names):
            fetch = partial(self._fetch, place)
            yield Block(name, axes, np.dtype(float), fetch, origin=outline.origin, steps=outline.axes[:, 1:])

    def header(self) -> Header:
        header, outline = super().header(), self._outline
        if not len(outline.atoms) or not isinstance(header.grid, Grid):
            return header
        unit = 1.0 if outline.in_angstrom else BOHR_IN_ANGSTROM
        return replace(header, atoms=Atoms(header.grid, outline.atoms[:, 1:], outline.atoms[:, 0].astype(int), unit))

    def _fetch(self, place: int, index: Index) -> Array:
        outline = self._outline
        check_memory([(len(outline.names), "float64")], prod(outline.shape))
        with open_printed(self.path) as file:
            file.seek(outline.data_start)
            text = file.read()
        check_last_number(text)
        values = numbers(text)
        check_count(prod(outline.shape) * len(outline.names), len(values))
        return np.asarray(values.reshape(*outline.shape, -1)[..., place][index])

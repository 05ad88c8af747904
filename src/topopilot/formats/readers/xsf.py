"""XCrySDen's XSF, as Quantum ESPRESSO, ABINIT and Wannier90 write it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from math import prod

import numpy as np

from topopilot.data.atoms import Atoms
from topopilot.data.grid import Grid
from topopilot.formats.axes import Axis
from topopilot.formats.blocks import Block, BlockReader
from topopilot.formats.reader import Header, Malformed
from topopilot.formats.readers.elements import atomic_number
from topopilot.formats.readers.fortran import check_count, numbers
from topopilot.kernels.arrays import Array

_GRID = re.compile(rb"(?<!\S)(?:BEGIN_)?DATAGRID_?([23])D_?(\S*)[^\r\n]*")
_ATOM = re.compile(rb"\s*(\w{1,3})((?:[ \t]+[-+.\dEeDd]+){3})[^\r\n]*")
_REPEATING = {b"CRYSTAL": 3, b"SLAB": 2, b"POLYMER": 1}


class XsfReader(BlockReader):
    """Reads the data grids of an XSF file, with its atoms. Lengths are in ångström."""

    suffixes = (".xsf",)

    def _text(self) -> bytes:
        return re.sub(rb"#[^\r\n]*", b"", self.path.read_bytes())

    @cached_property
    def _structure(self) -> bytes:
        """All that lies outside the data grids."""
        text = self._text()
        return text[: text.find(b"DATAGRID")] + text[text.rfind(b"DATAGRID") :]

    def blocks(self) -> Iterator[Block]:
        text, grids, position = self._text(), [], 0
        while start := _GRID.search(text, position):
            if (position := text.find(b"END_DATAGRID", start.end())) < 0:
                raise Malformed("it is cut off inside a data grid")
            grids.append((start[2].decode(errors="replace"), int(start[1]), numbers(text[start.end() : position])))
        if not grids:
            raise Malformed("it holds no DATAGRID, and so no field")
        names = [name for name, _, _ in grids]
        for number, (name, rank, listed) in enumerate(grids):
            is_own = names.count(name) == 1 and name.upper() not in ("", "UNKNOWN")
            yield self._block(name if is_own else f"values_{number + 1}" if grids[1:] else "values", rank, listed)

    def _block(self, name: str, rank: int, listed: Array) -> Block:
        start = rank + 3 * (rank + 1)
        if len(listed) < start or listed[:rank].min() < 2:
            raise Malformed("one of its data grids lacks its counts, its origin or its spanning vectors")
        counts, (origin, *spans) = listed[:rank].astype(int), listed[rank:start].reshape(-1, 3)
        check_count(prod(counts.tolist()), len(listed) - start)
        values, steps, periodic = listed[start:].reshape(counts, order="F"), np.array(spans) / (counts[:, None] - 1), ""
        for axis, role in enumerate("xyz"[:rank]):
            # The format has both ends of a period, though some programs stop a step short.
            first, last = values.take(0, axis), values.take(-1, axis)
            if self._is_period(spans[axis]) and np.allclose(first, last, rtol=1e-4, atol=1e-6 * np.abs(values).max()):
                values, periodic = np.delete(values, -1, axis), periodic + role
            elif self._is_period(spans[axis] + steps[axis]):
                periodic += role
        steps = steps if rank == 3 else np.vstack([steps, np.cross(*steps)])
        axes = tuple(Axis(role, size, role, units="Å") for role, size in zip("xyz", values.shape, strict=False))
        return Block(
            name, axes, values.dtype, values.__getitem__, origin=origin, steps=steps, periodic_axes=tuple(periodic)
        )

    def _is_period(self, span: Array) -> bool:
        """Whether the vector is a translation of the crystal, the slab or the polymer."""
        count = next((count for word, count in _REPEATING.items() if word in self._structure), 0)
        if not (count and (found := re.search(rb"PRIMVEC[^\r\n]*((?:\s+[-+.\dEeDd]+){9})", self._structure))):
            return False
        cell = numbers(found[1]).reshape(3, 3)[:count]
        return bool(np.abs(np.round(span @ np.linalg.pinv(cell)) @ cell - span).max() < 1e-3)

    def header(self) -> Header:
        header, atoms = super().header(), []
        found = re.search(rb"PRIMCOORD[^\r\n]*\s+\d+[^\r\n]*|\bATOMS[^\r\n]*", self._structure)
        while found and (found := _ATOM.match(self._structure, found.end())):
            atoms.append((int(found[1]) if found[1].isdigit() else atomic_number(found[1].decode()), numbers(found[2])))
        if not atoms or not isinstance(header.grid, Grid):
            return header
        kinds, positions = map(np.array, zip(*atoms, strict=True))
        return replace(header, atoms=Atoms(header.grid, positions, kinds))

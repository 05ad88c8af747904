"""Flat files as the slices of one volume."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from topopilot.data.grid import LEVELS, Grid
from topopilot.data.mesh import same_domain
from topopilot.errors import BadParameter
from topopilot.formats.converting import conversion_of, converted
from topopilot.formats.grids import respaced
from topopilot.formats.numbering import split_name
from topopilot.formats.opening import naming, open_file
from topopilot.formats.reader import Header, Loaded, Malformed, Reader
from topopilot.kernels.arrays import Array


def slices_question(count: int) -> BadParameter:
    """The question for numbered pictures that have no times."""
    return BadParameter(
        "join",
        f"These {count} pictures don't say what they are a series of. Are they the slices of one volume (slices), or "
        "steps in time (stored)?",
        ("slices", "stored"),
    )


class SliceStack(Reader):
    """Reads its `files`, each through its own reader, as the layers of a grid from the lowest z up."""

    suffixes = ()
    asks = ("shape", "dtype", "axes", "edges", "spacing", "origin")

    def companions(self, array: str | None = None) -> Sequence[Path]:
        return self.files[1:]

    def _open(self, file: Path) -> tuple[Reader, Header]:
        opened = open_file(file, replace(self.answers, spacing=None, spacing_unit=None, origin=None))
        return opened.reader, opened.header

    @cached_property
    def _first(self) -> Header:
        return self._open(self.path)[1]

    @cached_property
    def _grid(self) -> Grid:
        flat = self._first.grid
        if not isinstance(flat, Grid) or flat.points is not None or flat.shape[2] > 1:
            raise BadParameter("join", f"{self.path.name} is no flat grid in x and y, so it can't be a slice.")
        ticks, (across, up, _) = (*flat.ticks[:2], _heights(self.files)), flat.units
        grid = replace(flat, ticks=ticks, units=(across, up, LEVELS if across else ""))
        if self.answers.spacing:
            grid = respaced(grid, self.answers.spacing, self.answers.spacing_unit)
        if len(origin := self.answers.origin or ()) == 2:
            raise BadParameter("origin", "origin needs 3 numbers, in x, y, z order, and has 2.")
        return replace(grid, origin=np.broadcast_to(origin, 3).astype(float)) if origin else grid

    def header(self) -> Header:
        arrays = (replace(a, times=a.times if a.steps else None) for a in self._first.arrays)
        return Header(self._grid, tuple(a for a in arrays if a.name not in self._first.other_grids))

    def read(self, names: Sequence[str], step: int = 0) -> Loaded:
        layers = zip(*(self._layer(file, names, step) for file in self.files), strict=True)
        return Loaded(self._grid, [np.concatenate(own) for own in layers])

    def _layer(self, file: Path, names: Sequence[str], step: int) -> list[Array]:
        reader, header = self._open(file)
        ways = []
        with naming(file):
            for name in names:
                own, first = header.find(name), self._first.find(name)
                if not (own and first and (own[0].components, own[0].steps) == (first[0].components, first[0].steps)):
                    raise Malformed(f"it doesn't hold {name!r} as the first slice does")
                if not same_domain(header.grid_of(name), self._first.grid):
                    raise Malformed("it is on another grid than the first slice")
                if not (way := conversion_of(name, own[0].units, first[0].units)):
                    raise Malformed(f"it is in {own[0].units}, and the first slice in {first[0].units}")
                ways.append(way)
            return list(map(converted, reader.read(names, step).arrays, ways))


def _heights(files: Sequence[Path]) -> Array:
    """They count from 0 in the usual step of the names' numbers, so that a slice that is missing leaves its gap."""
    rows = [re.findall(r"\d+(?:\.\d+)?", split_name(file)[0]) for file in files]
    varying = [column for column in zip(*rows, strict=False) if len(set(column)) > 1]
    steps = np.diff(np.array(varying[0], float)) if len(varying) == 1 else np.zeros(1)
    return np.append(0, np.cumsum(steps)) / steps.min() if (steps > 0).all() else np.arange(float(len(files)))

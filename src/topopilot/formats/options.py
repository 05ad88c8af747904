"""Fits an export to a user's pipeline: which arrays it has, their names, and the coordinates of its places."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from topopilot.data.base import Data, Samples, Shape, Table
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.data.trees import Tree, TreeNodes
from topopilot.errors import BadInput
from topopilot.kernels.arrays import Array


class ExportOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    names: dict[str, str] = Field(
        default={}, description="For data: new names for arrays or columns, by their usual ones."
    )
    arrays: tuple[str, ...] = Field(default=(), description="For data: only these arrays or columns, by either name.")
    part: Literal["nodes", "edges"] | None = Field(default=None, description="For a tree: write only this part.")
    coordinates: Literal["world", "grid"] = Field(
        default="world", description="For data: grid gives places as indices."
    )

    def __str__(self) -> str:
        told = [f"its {self.part}"] if self.part else []
        told += [f"only {' and '.join(self.arrays)}"] if self.arrays else []
        told += [f"{old} named {new}" for old, new in self.names.items()]
        return ", ".join(told + (["in grid coordinates"] if self.coordinates == "grid" else []))


class ExportAdapter:
    """Applies the options to each form of a result on `domain`, which is None if its places aren't in space."""

    def __init__(self, options: ExportOptions, domain: Domain | None) -> None:
        self.domain, self._names, self._grid = domain, options.names, None
        self._arrays, self._part = options.arrays, options.part
        if bad := [name for name in self._names.values() if not name.strip() or not name.isprintable() or "/" in name]:
            raise BadInput(f"{bad[0]!r:.80} can't name an array: it is blank, or has a slash or a control character.")
        if options.coordinates == "grid":
            if not isinstance(domain, Grid) or domain.points is not None:
                raise BadInput("Grid coordinates need a result that lies on a regular or rectilinear grid.")
            self._grid = domain

    @property
    def written_domain(self) -> Domain | None:
        """The domain in the coordinates that are written."""
        return self._in_indices(self._grid) if self._grid else self.domain

    def name(self, usual: str) -> str:
        return self._names.get(usual, usual)

    def part(self, result: Data) -> Data:
        """Return what is to be written of a result. A tree's edges are its lines, with the points at their ends."""
        if self._part and not isinstance(result, Tree):
            raise BadInput(f"Only a tree has {self._part} to write apart, and this is the {result.noun}.")
        return TreeNodes(result) if isinstance(result, Tree) and self._part == "nodes" else result

    def table(self, table: Table) -> Table:
        table = dict(table)
        for prefix in [name[:-1] for name in table if self._grid and (name == "x" or name.endswith("_x"))]:
            columns = [prefix + axis for axis in "xyz"]
            if all(column in table for column in columns):
                table.update(zip(columns, self._indices(np.stack([table[c] for c in columns], axis=1)).T, strict=True))
        return self._renamed(table)[0]

    def shape(self, shape: Shape) -> Shape:
        of_points, of_cells = self._renamed(shape.point_arrays, shape.cell_arrays)
        return replace(shape, points=self._indices(shape.points), point_arrays=of_points, cell_arrays=of_cells)

    def samples(self, samples: Samples) -> Samples:
        grid = self._in_indices(samples.grid) if isinstance(samples.grid, Grid) else samples.grid
        return Samples(grid, self._renamed(samples.arrays)[0])

    def _in_indices(self, grid: Grid) -> Grid:
        """The same or a finer grid over the domain, placed by the domain's indices if those were asked for."""
        if not self._grid:
            return grid
        steps = np.maximum(np.array(self._grid.shape) - 1, 1) / np.maximum(np.array(grid.shape) - 1, 1)
        return replace(Grid.regular(grid.shape, tuple(steps)), periodic=grid.periodic)

    def _renamed(self, *tables: Table) -> list[Table]:
        usual = list(dict.fromkeys(name for table in tables for name in table))
        if unknown := [name for name in self._names if name not in usual]:
            raise BadInput(f"This export has no array {unknown[0]!r:.80} to rename. It has: {', '.join(usual)}.")
        by_either_name = {name: name for name in usual} | {new: old for old, new in self._names.items()}
        if unknown := [name for name in self._arrays if name not in by_either_name]:
            raise BadInput(f"This export has no array {unknown[0]!r:.80} to write. It has: {', '.join(usual)}.")
        chosen = list(dict.fromkeys(by_either_name[name] for name in self._arrays)) or usual
        if len(set(map(self.name, chosen))) < len(chosen):
            raise BadInput(f"Two arrays would have the same name, among: {', '.join(map(self.name, chosen))}.")
        return [{self.name(name): table[name] for name in chosen if name in table} for table in tables]

    def _indices(self, positions: Array) -> Array:
        if not (grid := self._grid):
            return positions
        along = (positions - grid.origin) @ np.linalg.pinv(grid.basis)
        indices = np.zeros(along.shape)
        for axis in grid.lattice.axes:
            ticks = grid.ticks[axis] * np.sign(grid.spacing[axis])
            places = along[:, axis] * np.sign(grid.spacing[axis])
            beyond = (places - places.clip(ticks[0], ticks[-1])) / abs(grid.spacing[axis])
            indices[:, axis] = np.interp(places, ticks, np.arange(len(ticks))) + beyond
        # A grid point's indices are whole, whatever rounding did on the way.
        return np.where(np.abs(indices - indices.round()) < 1e-6, indices.round() + 0.0, indices)

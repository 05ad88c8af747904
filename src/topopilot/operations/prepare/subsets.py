"""What the operations that keep some of a field's points share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from topopilot.data.base import Data
from topopilot.data.fields import Field
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.kernels.arrays import Array
from topopilot.operations.load.windows import UnreadField, Windowed, has_window, unread
from topopilot.operations.prepare.base import Reshaping, changed, extent_of, order_of
from topopilot.workflow.memory_budget import memory_limit, memory_needed
from topopilot.workflow.node import Results

_LARGE_FIELD = 2**29


class DomainPart(NamedTuple):
    """`take` turns rows for the whole domain into rows for the part. Those marked `outside` are to be missing."""

    grid: Domain
    take: Callable[[Array], Array]
    outside: Array | None = None
    indices: Sequence[Array] = ()
    """Those kept along each axis of a grid."""

    def of(self, field: Field) -> Field:
        values, order = self.take(field.values), order_of(field)
        if self.outside is not None:
            values[self.outside] = np.nan
        remarks = [f"kept {self.grid.describe()} of {field.grid.describe()} points", extents_of(self.grid)]
        remarks += ["the periodic seam is now a boundary"] if _seams(self.grid) < _seams(field.grid) else []
        return changed(field, values, *remarks, grid=self.grid, order=None if order is None else self.take(order))


class Subset(Windowed, Reshaping):
    """A preparation that keeps some of a field's points. Of a large file, only that part is read."""

    is_subset = True
    working_bytes = 0

    def part(self, grid: Domain) -> DomainPart:
        raise NotImplementedError

    def run(self, field: Field) -> Field:
        return self.part(field.grid).of(field)

    @property
    def has_window(self) -> bool:
        return has_window(self.inputs[0]) and self.part(self.inputs[0].type.grid).outside is None

    @property
    def reads_in_parts(self) -> bool:
        return memory_needed(next(self.lineage())) > min(_LARGE_FIELD, memory_limit()) and self.has_window

    def unread(self, step: int) -> UnreadField:
        window, grid, blank = unread(self.inputs[0], step)
        part = self.part(grid)
        assert isinstance(part.grid, Grid)
        return UnreadField(window.part(part.indices), part.grid, replace(blank, grid=part.grid))

    def evaluate(self, results: Results, step: int) -> Data:
        if not self.reads_in_parts:
            return super().evaluate(results, step)
        window, grid, blank = unread(self.inputs[0], step)
        part = self.part(grid)
        values, remarks = window.part(part.indices).read_with_remarks()
        made = part._replace(take=lambda _: values).of(blank)
        return replace(made, remarks=(*made.remarks, *remarks))


def extents_of(grid: Domain) -> str:
    """The range of every coordinate that varies, for a message."""
    return ", ".join(extent_of(grid, axis) for axis in range(3) if np.ptp(grid.bounds[:, axis]))


def _seams(grid: Domain) -> int:
    return sum(grid.periodic) if isinstance(grid, Grid) else 0

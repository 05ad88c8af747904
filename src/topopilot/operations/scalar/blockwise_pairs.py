"""The pairs and the extrema of a field that is read in blocks."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from topopilot.data.base import Table
from topopilot.data.grid import Grid
from topopilot.data.pairs import ExtremumPairs
from topopilot.data.points import CriticalPoints
from topopilot.data.record import Record
from topopilot.errors import BadInput
from topopilot.formats.windows import Window
from topopilot.kernels.arrays import Array
from topopilot.operations.calculus import globe_of
from topopilot.operations.load.blockwise import BlockwiseReading
from topopilot.operations.load.windows import unread
from topopilot.topology.complexes import Lattice
from topopilot.topology.scalar import CriticalType
from topopilot.topology.scalar.stitching import BlockSummary, Indices, blocks_of, reduce_block, stitch
from topopilot.topology.sphere import POLAR_ROUNDING
from topopilot.workflow.node import Node, Results

Poles = tuple[tuple[int, float], ...]


@dataclass(frozen=True, eq=False)
class ReducedBlock(Record):
    """The arrays of a `BlockSummary`, in a form that the cache can store."""

    arrays: Table
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class StitchedPairs(ExtremumPairs):
    """`beside_gaps` holds the extrema with a missing neighbour, and `pole_rows` the rows that are one vertex."""

    grid: Grid
    beside_gaps: Array
    pole_rows: tuple[int, ...]
    remarks: tuple[str, ...] = ()

    def findings(self) -> list[str]:
        return list(self.remarks)

    def outlasting(self, threshold: float, *remarks: str) -> Self:
        pairs, arrays = self.pairs, dict(self.arrays)
        for one, many, persistence in (
            ("minimum", "minima", pairs.minimum_persistence),
            ("maximum", "maxima", pairs.maximum_persistence),
        ):
            for name in (many, f"{one}_saddles", f"{one}_values", f"{one}_saddle_values"):
                arrays[name] = arrays[name][persistence >= threshold]
        return replace(self, arrays=arrays, remarks=(*self.remarks, *remarks))

    def extrema(self) -> CriticalPoints:
        """A vertex with no neighbours counts as a minimum, as it does in a whole field."""
        pairs, grid = self.pairs, self.grid
        listed = np.concatenate([pairs.minima, pairs.piece_minima, pairs.maxima, pairs.piece_maxima])
        values = [pairs.minimum_values, pairs.piece_minimum_values, pairs.maximum_values, pairs.piece_maximum_values]
        vertices, rows = np.unique(listed, return_index=True)
        is_minimum = rows < len(pairs.minima) + len(pairs.piece_minima)
        on_boundary, places = np.isin(vertices, self.beside_gaps), np.unravel_index(vertices, grid.shape, order="F")
        for axis in grid.lattice.axes:
            at_end = np.isin(places[axis], (0, grid.shape[axis] - 1)) & ~np.isin(places[1], self.pole_rows)
            on_boundary |= at_end & (not grid.periodic[axis])
        # On a map that doesn't go all round, the edges meet at the pole.
        on_boundary |= np.isin(places[1], self.pole_rows) & (not grid.periodic[0])
        persistence = self.persistence_at(vertices)
        return CriticalPoints(
            grid=grid,
            positions=grid.positions(vertices),
            codes=np.where(is_minimum, CriticalType.MINIMUM, CriticalType.MAXIMUM).astype(np.int8),
            on_boundary=on_boundary,
            blank=not len(vertices),
            remarks=(),
            vertices=vertices,
            values=np.concatenate(values)[rows],
            persistence=persistence,
            from_ties=persistence == 0,
        )


def _reduce(window: Window, whole: Lattice, indices: Indices, poles: Poles) -> ReducedBlock:
    values, remarks = window.part(indices).read_with_remarks()
    return ReducedBlock(reduce_block(whole, indices, values, poles)._asdict(), remarks)


def stitched_pairs(field: Node, results: Results, step: int) -> StitchedPairs:
    """The persistence pairs of a field that is read in blocks. Each block is reduced, and cached, on its own."""
    assert isinstance(field, BlockwiseReading)
    window, grid, blank = unread(field.inputs[0], step)
    globe, (columns, _, layers) = globe_of(grid), map(np.arange, grid.shape)
    rows = {row: window.part([columns, np.array([row]), layers]).read() for row in (globe.pole_rows if globe else ())}

    def poles_within(extent: float) -> Poles:
        return tuple((row, float(on[0])) for row, on in rows.items() if np.ptp(on) <= POLAR_ROUNDING * extent)

    def stitched(poles: Poles) -> StitchedPairs:
        tasks = [partial(_reduce, window, grid.lattice, one, poles) for one in blocks_of(grid.lattice, field.size)]
        found = results.of_blocks(field, step, f"persistence pairs{' with poles' * len(poles)}", tasks)
        blocks = [BlockSummary(**block.arrays) for block in found]
        gaps, pole_rows = np.concatenate([block.beside_gaps for block in blocks]), tuple(row for row, _ in poles)
        remarks = tuple(dict.fromkeys(remark for block in found for remark in block.remarks))
        return StitchedPairs(dict(vars(stitch(blocks))), grid.dimension, blank.title, grid, gaps, pole_rows, remarks)

    result = stitched(poles_within(0))
    if not len(result.pairs.piece_minima):
        if field.type.steps is None:
            raise BadInput(f"Every value of {window.array!r} in {window.file.name} is missing.")
        return result
    # How much of a pole's unevenness is rounding depends on the range, which only now is known.
    poles = poles_within(result.pairs.extent)
    return result if poles == poles_within(0) else stitched(poles)

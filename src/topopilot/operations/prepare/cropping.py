"""The part of a field that lies in a box."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Annotated

import numpy as np
from pydantic import Field as Described

from topopilot.data.grid import Grid
from topopilot.data.intervals import between, eastward
from topopilot.data.mesh import Domain, Mesh
from topopilot.errors import BadParameter
from topopilot.formats.curvilinear import continuous
from topopilot.kernels.arrays import Array
from topopilot.operations.prepare.base import extent_of, part_of, rounding_of, rows_at
from topopilot.operations.prepare.subsets import DomainPart, Subset, extents_of
from topopilot.workflow import parameters
from topopilot.workflow.node import Downsizing
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.types import DataType

Range = tuple[float, float] | None
_WHERE = Question("region", "Which region should I keep? Give a range along any axes, as in 'x from 10 to 50'.")


def _range_along(axis: str) -> tuple[object, ...]:
    return (
        Described(description=f"The lowest and the highest {axis} to keep, in the file's coordinates; null for all."),
        Meaning("range", unit="length", axis=axis, implies=True, question=_WHERE),
    )


class Crop(Subset):
    """Keeps the samples inside a box, given in the file's coordinates; of a mesh, the cells that are wholly inside.
    Longitudes go from west to east in either convention, and may cross the date line, as from 120 to -70.
    """

    class Parameters(parameters.Parameters):
        x: Annotated[Range, *_range_along("x")] = None
        y: Annotated[Range, *_range_along("y")] = None
        z: Annotated[Range, *_range_along("z")] = None

        any_of = ("x", "y", "z")

    params: Parameters
    label = "crop"
    words = phrases("""
        crop, cropped, cropping, subregion, sub region, subvolume, sub volume, region of interest, roi, trim,
        trimmed
    """)
    near_words = phrases("restrict, restricted, limit, limited, clip, clipped, cut out, cut down")

    @property
    def caption(self) -> str:
        return ", ".join(f"{axis} from {ends[0]:g} to {ends[1]:g}" for axis, ends in self.params if ends)

    @classmethod
    def question(cls, parameter: str, types: Sequence[DataType]) -> Question:
        return replace(_WHERE, text=f"{_WHERE.text} Here {extents_of(types[0].grid)}.") if types else _WHERE

    @classmethod
    def reshaped(cls, given: DataType, params: Parameters) -> DataType:
        return replace(given, grid=_cropped(given.grid, params).grid)

    @classmethod
    def downsizings(cls, given: DataType) -> Iterator[Downsizing]:
        low, high = given.grid.bounds
        for parts in (2, 3, 4, 6, 8, 12, 16, 32, 64):
            margin = (high - low) * (1 - 1 / parts) / 2
            ends = zip("xyz", low + margin, high - margin, strict=True)
            box = {axis: (float(f"{one:.6g}"), float(f"{other:.6g}")) for axis, one, other in ends if other > one}
            ranges = ", ".join(f"{axis} from {one:g} to {other:g}" for axis, (one, other) in box.items())
            yield Downsizing(box, f"crop {ranges}", "the middle, in full detail; any region of that size will do")

    def part(self, grid: Domain) -> DomainPart:
        return _cropped(grid, self.params)


def _cropped(grid: Domain, box: Crop.Parameters) -> DomainPart:
    ranges = {axis: ends for axis, ends in enumerate((box.x, box.y, box.z)) if ends}
    masks = [_within(grid, axis, *ends) for axis, ends in ranges.items()]
    # Where each range follows one axis of the grid, no mask need be as large as the grid.
    aligned = isinstance(grid, Grid) and all(
        mask.size == mask.shape[2 - a] for a, mask in zip(ranges, masks, strict=True)
    )
    inside = np.ones((1, 1, 1), bool) if aligned else reduce(np.logical_and, masks)
    too_small = BadParameter("xyz"[min(ranges)], "that region holds no whole cell. To get a flat field, slice it.")
    if isinstance(grid, Mesh):
        vertices, cells = np.unique(grid.cells[inside[grid.cells].all(axis=1)], return_inverse=True)
        if not len(vertices):
            raise too_small
        region = replace(grid, points=grid.points[vertices], cells=cells).without_jump()
        return DomainPart(region, lambda rows: rows[vertices])
    indices, ticks = [], []
    for axis, count in enumerate(grid.shape):
        own = dict(zip(ranges, masks, strict=True)).get(axis, inside) if aligned else inside
        met = np.flatnonzero(np.broadcast_to(own.any(axis=tuple({0, 1, 2} - {2 - axis})), count))
        if len(met) < min(count, 2):
            raise too_small
        indices.append(np.arange(met[0], met[-1] + 1))
        ticks.append(grid.ticks[axis][indices[-1]])
        if grid.geographic and grid.periodic[axis] and axis == 0 and box.x and len(met) < len(indices[0]):
            indices[0], ticks[0] = _across_seam(grid, met, eastward(grid, *box.x))
    kept = inside if aligned else np.broadcast_to(inside, grid.shape[::-1])[np.ix_(*indices[::-1])].ravel()
    part = _without_jump(part_of(grid, indices, ticks), box.x and eastward(grid, *box.x))
    return DomainPart(part, partial(rows_at, grid, indices), None if kept.all() else ~kept, indices)


def _without_jump(part: Grid, wanted: Range) -> Grid:
    """A region of a global curvilinear map counts on past the jump in its longitudes, near those that were wanted."""
    if not part.geographic or part.points is None or part.periodic[0]:
        return part
    stored = part.coordinate(0).T
    turns = np.round((continuous(stored) - stored) / 360)
    if not turns.any():
        return part
    turns += np.round((np.mean(wanted) - np.mean(stored + 360 * turns)) / 360) if wanted else 0
    return replace(part, points=part.points + np.outer(turns.T, (360, 0, 0)))


def _within(grid: Domain, axis: int, one: float, other: float) -> Array:
    along = grid.points[:, axis].astype(np.float64) if isinstance(grid, Mesh) else grid.coordinate(axis)
    inside = between(grid, axis, along, (one, other), rounding_of(along))
    if not inside.any():
        raise BadParameter("xyz"[axis], f"no sample lies between {one:g} and {other:g}: {extent_of(grid, axis)}.")
    return inside


def _across_seam(grid: Grid, met: Array, wanted: tuple[float, float]) -> tuple[Array, Array]:
    """The columns on both sides of the seam in one run, with ticks that go on past it, near the longitudes wanted."""
    gaps = np.diff(met, prepend=met[-1] - grid.shape[0])
    indices = (met[gaps.argmax()] + np.arange(grid.shape[0] - gaps.max() + 1)) % grid.shape[0]
    ticks = grid.ticks[0][indices] + (indices < indices[0]) * grid.spacing[0] * grid.shape[0]
    turns = np.round((np.mean(wanted) - grid.origin[0] - ticks.mean() * grid.basis[0, 0]) / 360)
    return indices, ticks + 360 * turns / grid.basis[0, 0]


OPERATIONS = (Crop,)

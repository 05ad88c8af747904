"""What the operations that prepare a field share: they give a field of the sort that they take."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from topopilot.data.base import Data
from topopilot.data.fields import Field, ScalarField
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.errors import BadInput
from topopilot.kernels.arrays import Array
from topopilot.workflow.node import Operation, Values
from topopilot.workflow.types import DataType, Takes


class Preparation(Operation):
    """The base class of the operations that turn a field into another of the same class."""

    takes = (Takes((Field,)),)
    gives = Field
    stored = False

    @classmethod
    def output_data(cls, data: Sequence[type[Data]]) -> type[Data]:
        return data[0]


class Reshaping(Preparation):
    """A preparation whose parameters decide the domain or the time steps of what it gives."""

    @classmethod
    def reshaped(cls, given: DataType, params: Any) -> DataType:
        """Raises where the values don't suit the input."""
        raise NotImplementedError

    @classmethod
    def provisional(cls, given: DataType) -> DataType:
        """The type while values are lacking or wrong."""
        return given

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        if not cls.lacking(values):
            cls.reshaped(types[0], cls.validate(values))

    @classmethod
    def output_type(cls, types: Sequence[DataType], values: Values) -> DataType:
        with suppress(BadInput):
            return cls.reshaped(types[0], cls.validate(values))
        return cls.provisional(types[0])


def changed(
    field: Field, values: Array, *remarks: str, grid: Domain | None = None, order: Array | None = None
) -> Field:
    """The same sort of field with other values. A simplified one keeps an order only if it is given one."""
    result = replace(field, grid=grid or field.grid, values=values, remarks=remarks)
    return replace(result, order=order) if isinstance(result, ScalarField) else result


def order_of(field: Field) -> Array | None:
    """The field's vertex order, which only a scalar field can have."""
    return field.order if isinstance(field, ScalarField) else None


def part_of(grid: Grid, indices: Sequence[Array], ticks: Sequence[Array] | None = None) -> Grid:
    """The grid at these indices along each axis. An axis stays periodic if they go all round in equal steps."""

    def wraps(axis: int) -> bool:
        kept = indices[axis]
        return grid.periodic[axis] and len(kept) >= 3 and int(kept[1] - kept[0]) * len(kept) == grid.shape[axis]

    periodic = wraps(0), wraps(1), wraps(2)
    if grid.points is not None:
        counting = Grid.regular(tuple(map(len, indices)))
        return replace(grid, ticks=counting.ticks, periodic=periodic, points=rows_at(grid, indices, grid.points))
    x, y, z = ticks or (along[kept] for along, kept in zip(grid.ticks, indices, strict=True))
    return replace(grid, ticks=(x, y, z), periodic=periodic)


def rows_at(grid: Grid, indices: Sequence[Array], rows: Array) -> Array:
    """The rows of an (n, ...) array at these `indices` along x, y and z, again with x fastest."""
    block = rows.reshape(*grid.shape[::-1], *rows.shape[1:])
    # The axis that loses most goes first, so that the others have little left to copy.
    for axis in sorted(range(3), key=lambda axis: len(indices[axis]) / grid.shape[axis]):
        block = block.take(indices[axis], 2 - axis)
    return block.reshape(-1, *rows.shape[1:])


def extent_of(grid: Domain, axis: int) -> str:
    """The range of one coordinate for a message, as in "x runs from 0 to 10"."""
    low, high = grid.bounds[:, axis]
    return f"{grid.axis_titles[axis]} runs from {low:.6g} to {high:.6g}"


def rounding_of(coordinates: Array) -> float:
    """How far a coordinate may be from the number that was meant, having been saved in single precision."""
    return float(min(2e-7 * np.abs(coordinates).max(), 1e-4 * np.ptp(coordinates) or np.inf))

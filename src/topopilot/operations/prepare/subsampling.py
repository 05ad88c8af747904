"""Every so many samples of a field."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field as Described

from topopilot.data.mesh import Domain, Mesh
from topopilot.errors import BadParameter, Impossible
from topopilot.operations.prepare.base import part_of, rows_at
from topopilot.operations.prepare.subsets import DomainPart, Subset
from topopilot.workflow import parameters
from topopilot.workflow.node import Downsizing, Values
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.types import DataType

_HOW_SPARSE = Question(
    "stride",
    "How sparsely should I sample? Features smaller than the stride can be lost.",
    (("stride 2", "every second sample along each axis"), ("stride 4", "every fourth sample along each axis")),
)


class Subsample(Subset):
    """Keeps every so many samples along each axis of a grid, from the first on, with their values unchanged."""

    class Parameters(parameters.Parameters):
        stride: Annotated[
            int,
            Described(ge=1, description="2 keeps every second sample along each axis."),
            Meaning(
                "number", strides=phrases("point, grid point, sample, voxel, pixel"), implies=True, question=_HOW_SPARSE
            ),
        ]

    params: Parameters
    label = "subsample"
    positional = "stride"
    words = phrases("""
        subsample, subsampled, subsampling, sub sample, downsample, downsampled, downsampling, down sample, decimate,
        decimated
    """)

    @property
    def caption(self) -> str:
        return f"1 sample in {self.params.stride}"

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        _thinned(types[0].grid, values.get("stride", 1))

    @classmethod
    def reshaped(cls, given: DataType, params: Parameters) -> DataType:
        return replace(given, grid=_thinned(given.grid, params.stride).grid)

    @classmethod
    def downsizings(cls, given: DataType) -> Iterator[Downsizing]:
        for stride in range(2, 65):
            yield Downsizing({"stride": stride}, f"subsample with stride {stride}", "smaller features can be lost")

    def part(self, grid: Domain) -> DomainPart:
        return _thinned(grid, self.params.stride)


def _thinned(grid: Domain, stride: int) -> DomainPart:
    if isinstance(grid, Mesh):
        raise Impossible("A mesh has no rows of samples to skip, so it can't be subsampled. It can be cropped.")
    if any(1 < count <= stride for count in grid.shape):
        raise BadParameter("stride", f"a stride of {stride} leaves one sample across a grid of {grid.describe()}.")
    indices = [np.arange(0, count, stride) for count in grid.shape]
    lengths = [count for count, wraps in zip(grid.shape, grid.periodic, strict=True) if wraps]
    if any(length % stride for length in lengths):
        fitting = [n for n in range(2, min(lengths) // 3 + 1) if not any(length % n for length in lengths)]
        raise BadParameter(
            "stride",
            f"a stride of {stride} doesn't divide the period of {' and '.join(map(str, lengths))} samples, so the grid "
            "wouldn't close. Choose one that does, or load the field with no periodic axes.",
            tuple(f"stride {n}" for n in fitting[:5]),
        )
    return DomainPart(part_of(grid, indices), partial(rows_at, grid, indices), None, indices)


OPERATIONS = (Subsample,)

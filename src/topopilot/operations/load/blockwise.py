"""A field that is larger than memory: the operation that reads it in blocks, and the subsample that stands for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from math import ceil, prod
from typing import Annotated

import numpy as np
from pydantic import Field

from topopilot.data.fields import ScalarField
from topopilot.data.record import Record
from topopilot.errors import BadParameter, Impossible
from topopilot.formats.windows import Window
from topopilot.kernels.arrays import Array
from topopilot.operations.load.windows import has_window, unread
from topopilot.operations.prepare.base import part_of
from topopilot.workflow import parameters
from topopilot.workflow.node import Downsizing, Node, Results, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType, Takes

USUAL_SIZE = {2: 1536, 3: 128}
MOST_BLOCKS = 10**6
_MOST_SAMPLES_DRAWN = 2**22


@dataclass(frozen=True, eq=False)
class Tile(Record):
    """The samples that one block adds to the picture of a large field."""

    values: Array
    remarks: tuple[str, ...] = ()


def _read_tile(window: Window) -> Tile:
    return Tile(*window.read_with_remarks())


class BlockwiseReading(Node):
    """Works through a scalar field that is larger than memory, one block at a time. Its persistence diagram, and its
    minima and maxima above a threshold, are exact; its picture is of a subsample.
    """

    class Parameters(parameters.Parameters):
        size: Annotated[
            int | None,
            Field(ge=1, description="Cells along each edge of a block; null is 128 in 3D, and 1536 in 2D."),
            Meaning("number", words=("block size", "blocks of"), implies=True),
        ] = None

    params: Parameters
    takes = (Takes((ScalarField,)),)
    gives = ScalarField
    label = "blockwise reading"
    reads_in_parts = True
    positional = "size"
    words = phrases("""
        blockwise, block wise, block by block, in blocks, out of core, chunk by chunk, in chunks, one block at a time
    """)

    def __init__(self, *inputs: Node, **params: object) -> None:
        super().__init__(*inputs, **params)
        if not has_window(inputs[0]):
            raise Impossible(
                "Only a scalar array of a Zarr, NetCDF, HDF5 or .npy file can be read in blocks: as it is stored, "
                "cropped, subsampled or at some of its steps."
            )

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        grid = types[0].grid
        size = values.get("size") or USUAL_SIZE[grid.dimension]
        if grid.size / size**grid.dimension > MOST_BLOCKS:
            raise BadParameter("size", f"a size of {size} cuts {grid.describe()} into over {MOST_BLOCKS:,} blocks.")

    @classmethod
    def output_type(cls, types: Sequence[DataType], values: Values) -> DataType:
        return replace(types[0], blocks="read")

    @classmethod
    def downsizings(cls, given: DataType) -> Iterator[Downsizing]:
        yield Downsizing({}, "block by block", "exact, and drawn over a subsample")

    @property
    def size(self) -> int:
        return self.params.size or USUAL_SIZE[self.type.grid.dimension]

    def evaluate(self, results: Results, step: int) -> ScalarField:
        window, grid, blank = unread(self.inputs[0], step)
        stride = ceil((grid.size / _MOST_SAMPLES_DRAWN) ** (1 / grid.dimension))
        kept = [np.arange(0, count, max(1, min(stride, count - 1))) for count in grid.shape]
        reach = USUAL_SIZE[grid.dimension]
        runs = [np.split(np.arange(len(along)), np.flatnonzero(np.diff(along // reach)) + 1) for along in kept]
        tiles, window = list(product(*runs)), window.part(kept)
        read = results.of_blocks(self, step, "subsample", [partial(_read_tile, window.part(tile)) for tile in tiles])
        values = np.empty([len(along) for along in kept[::-1]], np.result_type(*{one.values.dtype for one in read}))
        for tile, one in zip(tiles, read, strict=True):
            values[np.ix_(*tile[::-1])] = one.values.reshape([len(along) for along in tile[::-1]])
        drawn, count = part_of(grid, kept), prod(max(1, ceil((count - 1) / self.size)) for count in grid.shape)
        remarks = [f"{grid.describe()} points, in {count:,} block{'s' * (count > 1)}"]
        remarks += [f"the picture is of {drawn.describe()} of them"] if stride > 1 else []
        remarks += dict.fromkeys(remark for one in read for remark in one.remarks)
        name = blank.name + (f", 1 sample in {stride} each way" if stride > 1 else "")
        return replace(blank, grid=drawn, values=values.ravel(), name=name, remarks=tuple(remarks))


OPERATIONS = (BlockwiseReading,)

"""Parts of a field: a region, every so many samples, and some of its time steps."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field as Described
from pydantic import model_validator

from topopilot.data.base import Data, counted
from topopilot.data.fields import Field
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain, Mesh
from topopilot.errors import BadParameter, Impossible
from topopilot.operations.preparing import Reshaping, changed, extent_of, order_of, part_of, rounding_of, rows_at
from topopilot.operations.windows import Unread, Windowed, has_window, unread
from topopilot.topology.complexes import Array
from topopilot.workflow import parameters
from topopilot.workflow.node import Relief, Results, Values
from topopilot.workflow.parameters import Conflict, Meaning, Question, Saying, phrases
from topopilot.workflow.room import memory_limit, memory_needed
from topopilot.workflow.types import DataType, Takes

Range = tuple[float, float] | None

_LARGE_FIELD = 2**29
_WHERE = Question("region", "Which region should I keep? Give a range along any axes, as in 'x from 10 to 50'.")
_HOW_SPARSE = Question(
    "stride",
    "How sparsely should I sample? Features smaller than the stride can be lost.",
    (("stride 2", "every second sample along each axis"), ("stride 4", "every fourth sample along each axis")),
)
_WHICH_STEPS = Question("which_steps", "Which time steps should I keep? Give the first and the last, counted from 0.")


class _Part(NamedTuple):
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
        remarks = [f"kept {self.grid.describe()} of {field.grid.describe()} points", _extents(self.grid)]
        remarks += ["the periodic seam is now a boundary"] * (_seams(self.grid) < _seams(field.grid))
        return changed(field, values, *remarks, grid=self.grid, order=None if order is None else self.take(order))


class _Subset(Windowed, Reshaping):
    """Of a large file, only the part is read."""

    is_subset = True
    working_bytes = 0

    def part(self, grid: Domain) -> _Part:
        raise NotImplementedError

    def run(self, field: Field) -> Field:
        return self.part(field.grid).of(field)

    @property
    def has_window(self) -> bool:
        return has_window(self.inputs[0]) and self.part(self.inputs[0].type.grid).outside is None

    @property
    def reads_in_parts(self) -> bool:
        return memory_needed(next(self.lineage())) > min(_LARGE_FIELD, memory_limit()) and self.has_window

    def unread(self, step: int) -> Unread:
        window, grid, blank = unread(self.inputs[0], step)
        part = self.part(grid)
        assert isinstance(part.grid, Grid)
        return Unread(window.part(part.indices), part.grid, replace(blank, grid=part.grid))

    def evaluate(self, results: Results, step: int) -> Data:
        if not self.reads_in_parts:
            return super().evaluate(results, step)
        window, grid, blank = unread(self.inputs[0], step)
        part = self.part(grid)
        return part._replace(take=lambda _: window.part(part.indices).read()).of(blank)


def _extents(grid: Domain) -> str:
    return ", ".join(extent_of(grid, axis) for axis in range(3) if np.ptp(grid.bounds[:, axis]))


def _seams(grid: Domain) -> int:
    return sum(grid.periodic) if isinstance(grid, Grid) else 0


def _range_along(axis: str) -> tuple[object, ...]:
    return (
        Described(description=f"The lowest and the highest {axis} to keep, in the file's coordinates; null for all."),
        Meaning("numbers", unit="length", question=_WHERE),
    )


STEP_RANGE = r" ?(?:to|through|thru|until|\.\.|–|-) ?(?:step )?"
_TO = r" ?(?:to|and|through|thru|until|\.\.|–|-(?=[ \d])|:|,) ?"


def _ranges(axis: str, names: str) -> tuple[Saying, ...]:
    pair = f"{{{axis}}}°?{_TO}{{{axis}}}°?"
    return (
        Saying(rf"(?:{names})s?(?: range)? ?(?:from|between|in|of|=|:)? ?[\[(]?{pair}[\])]?"),
        Saying(rf"(?:from |between )?{pair} (?:in|along) (?:{names})"),
        Saying(rf"{{{axis}}} ?<=? ?(?:{names}) ?<=? ?{{{axis}}}"),
    )


class Crop(_Subset):
    """Keeps the samples inside a box, given in the file's coordinates; of a mesh, the cells that are wholly inside.
    Longitudes go from west to east in either convention, and may cross the date line, as from 120 to -70.
    """

    class Parameters(parameters.Parameters):
        x: Annotated[Range, *_range_along("x")] = None
        y: Annotated[Range, *_range_along("y")] = None
        z: Annotated[Range, *_range_along("z")] = None

        any_of = ("x", "y", "z")

        @model_validator(mode="after")
        def _some_range(self) -> Self:
            if not (self.x or self.y or self.z):
                raise Conflict("x", "give a range along x, y or z.")
            return self

    params: Parameters
    label = "crop"
    sayings = (*_ranges("x", "x|longitude|lon"), *_ranges("y", "y|latitude|lat"), *_ranges("z", "z|depth|height|level"))
    words = phrases("crop, cropped, cropping, subregion, sub region, subvolume, sub volume, region of interest, roi")

    @classmethod
    def question(cls, parameter: str, types: Sequence[DataType]) -> Question:
        return replace(_WHERE, text=f"{_WHERE.text} Here {_extents(types[0].grid)}.") if types else _WHERE

    @classmethod
    def reshaped(cls, given: DataType, params: Parameters) -> DataType:
        return replace(given, grid=_cropped(given.grid, params).grid)

    @classmethod
    def reliefs(cls, given: DataType) -> Iterator[Relief]:
        low, high = given.grid.bounds
        for parts in (2, 3, 4, 6, 8, 12, 16, 32, 64):
            margin = (high - low) * (1 - 1 / parts) / 2
            ends = zip("xyz", low + margin, high - margin, strict=True)
            box = {axis: (float(f"{one:.6g}"), float(f"{other:.6g}")) for axis, one, other in ends if other > one}
            ranges = ", ".join(f"{axis} from {one:g} to {other:g}" for axis, (one, other) in box.items())
            yield Relief(box, f"crop {ranges}", "the middle, in full detail; any region of that size will do")

    def part(self, grid: Domain) -> _Part:
        return _cropped(grid, self.params)


def _cropped(grid: Domain, box: Crop.Parameters) -> _Part:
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
        return _Part(replace(grid, points=grid.points[vertices], cells=cells), lambda rows: rows[vertices])
    indices, ticks = [], []
    for axis, count in enumerate(grid.shape):
        own = dict(zip(ranges, masks, strict=True)).get(axis, inside) if aligned else inside
        met = np.flatnonzero(np.broadcast_to(own.any(axis=tuple({0, 1, 2} - {2 - axis})), count))
        if len(met) < min(count, 2):
            raise too_small
        indices.append(np.arange(met[0], met[-1] + 1))
        ticks.append(grid.ticks[axis][indices[-1]])
        if grid.geographic and grid.periodic[axis] and axis == 0 and box.x and len(met) < len(indices[0]):
            indices[0], ticks[0] = _across_seam(grid, met, _eastward(grid, *box.x))
    kept = inside if aligned else np.broadcast_to(inside, grid.shape[::-1])[np.ix_(*indices[::-1])].ravel()
    return _Part(part_of(grid, indices, ticks), partial(rows_at, grid, indices), None if kept.all() else ~kept, indices)


def _within(grid: Domain, axis: int, one: float, other: float) -> Array:
    along = grid.points[:, axis].astype(np.float64) if isinstance(grid, Mesh) else grid.coordinate(axis)
    circular, slack = grid.geographic and axis == 0, rounding_of(along)
    low, high = _eastward(grid, one, other) if circular else sorted((one, other))
    beyond = (along - low + slack) % 360 if circular else along - low + slack
    inside = (beyond >= 0) & (beyond <= high - low + 2 * slack)
    if not inside.any():
        raise BadParameter("xyz"[axis], f"no sample lies between {one:g} and {other:g}: {extent_of(grid, axis)}.")
    return np.asarray(inside)


def _eastward(grid: Domain, one: float, other: float) -> tuple[float, float]:
    """Longitudes go from west to east. On a regional map, two that are near each other may come in either order."""
    crosses = one > other and (one - other > 180 or (isinstance(grid, Grid) and grid.periodic[0]))
    return (one, other + 360) if crosses else (min(one, other), max(one, other))


def _across_seam(grid: Grid, met: Array, wanted: tuple[float, float]) -> tuple[Array, Array]:
    """The columns on both sides of the seam in one run, with ticks that go on past it, near the longitudes wanted."""
    gaps = np.diff(met, prepend=met[-1] - grid.shape[0])
    indices = (met[gaps.argmax()] + np.arange(grid.shape[0] - gaps.max() + 1)) % grid.shape[0]
    ticks = grid.ticks[0][indices] + (indices < indices[0]) * grid.spacing[0] * grid.shape[0]
    turns = np.round((np.mean(wanted) - grid.origin[0] - ticks.mean() * grid.basis[0, 0]) / 360)
    return indices, ticks + 360 * turns / grid.basis[0, 0]


class Subsample(_Subset):
    """Keeps every so many samples along each axis of a grid, from the first on, with their values unchanged."""

    class Parameters(parameters.Parameters):
        stride: Annotated[
            int,
            Described(ge=1, description="2 keeps every second sample along each axis."),
            Meaning("number", words=("stride",), question=_HOW_SPARSE),
        ]

    params: Parameters
    label = "subsample"
    sayings = (
        Saying(r"by a factor of {stride}"),
        Saying(r"every {stride}(?:nd|rd|th) (?:grid )?(?:point|sample|voxel|pixel)", alone=True),
        Saying(r"every (?:other|second) (?:grid )?(?:point|sample|voxel|pixel)", {"stride": 2}, alone=True),
    )
    words = phrases("""
        subsample, subsampled, subsampling, sub sample, downsample, downsampled, downsampling, down sample, decimate,
        decimated
    """)

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        _thinned(types[0].grid, values.get("stride", 1))

    @classmethod
    def reshaped(cls, given: DataType, params: Parameters) -> DataType:
        return replace(given, grid=_thinned(given.grid, params.stride).grid)

    @classmethod
    def reliefs(cls, given: DataType) -> Iterator[Relief]:
        for stride in range(2, 65):
            yield Relief({"stride": stride}, f"subsample with stride {stride}", "smaller features can be lost")

    def part(self, grid: Domain) -> _Part:
        return _thinned(grid, self.params.stride)


def _thinned(grid: Domain, stride: int) -> _Part:
    if isinstance(grid, Mesh):
        raise Impossible("A mesh has no rows of samples to skip, so it can't be subsampled. It can be cropped.")
    if any(1 < count <= stride for count in grid.shape):
        raise BadParameter("stride", f"a stride of {stride} leaves one sample across a grid of {grid.describe()}.")
    indices = [np.arange(0, count, stride) for count in grid.shape]
    if any(
        wraps and len(kept) * stride != n for wraps, kept, n in zip(grid.periodic, indices, grid.shape, strict=True)
    ):
        lengths = [count for count, wraps in zip(grid.shape, grid.periodic, strict=True) if wraps]
        fitting = [n for n in range(2, min(lengths) // 3 + 1) if not any(length % n for length in lengths)]
        raise BadParameter(
            "stride",
            f"a stride of {stride} doesn't divide the period of {' and '.join(map(str, lengths))} samples, so the grid "
            "wouldn't close. Choose one that does, or load the field with no periodic axes.",
            tuple(f"stride {n}" for n in fitting[:5]),
        )
    return _Part(part_of(grid, indices), partial(rows_at, grid, indices), None, indices)


class PickSteps(Windowed, Reshaping):
    """Keeps some time steps of a series, and counts them anew from 0. One step gives a single field."""

    class Parameters(parameters.Parameters):
        first: Annotated[
            int,
            Described(ge=-1, description="The first step to keep, counted from 0; -1 for the series' last."),
            Meaning("number", words=("first step", "first time step"), question=_WHICH_STEPS),
        ]
        last: Annotated[
            int,
            Described(ge=-1, description="The last step to keep; the same as first for one step, and -1 for the end."),
            Meaning("number", words=("last step", "last time step"), everything=-1, question=_WHICH_STEPS),
        ]
        stride: Annotated[
            int,
            Described(ge=1, description="2 keeps every second step."),
            Meaning("number", words=("step stride", "time stride")),
        ] = 1

    params: Parameters
    takes = (Takes((Field,), series=True),)
    label = "choice of time steps"
    is_subset = True
    sayings = (
        Saying(rf"(?:from )?(?:time ?)?steps? {{first}}{STEP_RANGE}{{last}}", alone=True),
        Saying(
            r"(?:only|just|pick|select) (?:the )?(?:time ?)?step {first}",
            alone=True,
            derive=lambda said: {**said, "last": said["first"]},
        ),
        Saying(r"(?:only|just|pick|select) the last (?:time ?)?step", {"first": -1, "last": -1}, alone=True),
        Saying(r"every {stride}(?:nd|rd|th) (?:time ?)?step", {"first": 0, "last": -1}, alone=True),
        Saying(r"every (?:other|second) (?:time ?)?step", {"first": 0, "last": -1, "stride": 2}, alone=True),
        Saying(rf"(?:from )?{{first}}{STEP_RANGE}{{last}}"),
    )
    words = phrases("pick step, pick time step, pick the step, pick the time step, select step, select time step")

    @classmethod
    def question(cls, parameter: str, types: Sequence[DataType]) -> Question:
        question = super().question(parameter, types)
        return replace(question, text=f"{question.text} The series has {types[0].steps}.") if types else question

    @classmethod
    def reshaped(cls, given: DataType, params: Parameters) -> DataType:
        count = len(_picked(given, params))
        return replace(given, steps=count if count > 1 else None)

    def unread(self, step: int) -> Unread:
        return unread(self.inputs[0], self.input_step(step))

    def input_step(self, step: int) -> int:
        return _picked(self.inputs[0].type, self.params)[step]

    def run(self, field: Field) -> Field:
        steps = _picked(self.inputs[0].type, self.params)
        several = f"{counted(len(steps), 'step')} from {steps[0]} to {steps[-1]}, now counted from 0"
        return replace(field, remarks=(several if len(steps) > 1 else f"step {steps[0]}",))


def _picked(given: DataType, params: PickSteps.Parameters) -> range:
    total = given.steps or 1
    for name, step in (("first", params.first), ("last", params.last)):
        if step >= total:
            raise BadParameter(name, f"{name} is {step}, but the steps run from 0 to {total - 1}.")
    steps = range(params.first % total, params.last % total + 1, params.stride)
    if not steps:
        raise BadParameter("last", f"last is {params.last}, which comes before the first step, {steps.start}.")
    return steps


OPERATIONS = (Crop, Subsample, PickSteps)

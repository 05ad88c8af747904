"""What the formats share that are read into VTK's data sets whole, a step at a time."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from topopilot.data.mesh import Domain, same_domain
from topopilot.data.times import Times
from topopilot.errors import BadParameter
from topopilot.formats.axes import MOST_CHOICES, parse_picks
from topopilot.formats.reader import Answers, ArrayInfo, Header, Loaded, Malformed, Reader
from topopilot.formats.readers.vtk_arrays import BOOKKEEPING, VtkOutline, VtkReader, offered, outline_of, stored_in
from topopilot.formats.readers.vtk_building import add_array, appended, foremost, overlap
from topopilot.formats.readers.vtk_data_sets import POINTS, attributes_of, corner_lists, is_structured, to_numpy
from topopilot.formats.readers.vtk_ghosts import absent_cells
from topopilot.formats.vtk_errors import collected_errors
from topopilot.kernels.arrays import Array


@dataclass(frozen=True, eq=False)
class DataSetSeries:
    """Data sets that follow each other in a file. `blocks` makes those of one step.

    `steps` is None where the file has no time axis, and `times` then holds the one time that it may give.
    """

    blocks: Callable[[int], Sequence[Any]]
    steps: int | None = None
    times: Times | None = None

    @classmethod
    def at(cls, blocks: Callable[[int], Sequence[Any]], times: Sequence[float] | Array) -> "DataSetSeries":
        """With a step for each of these times."""
        return cls(blocks, len(times) or None, Times.of(np.array(times, float)))


class DataSetReader(Reader):
    """The base class of those formats' readers. A subclass lists the file's series, and most files have one."""

    asks: ClassVar[tuple[str, ...]] = ("axes", "triangulate")
    repeats_points: ClassVar[bool] = False
    """Whether the format writes a point several times, so that those which coincide are one."""

    @abstractmethod
    def series(self) -> Sequence[DataSetSeries]: ...

    @cached_property
    def _first_steps(self) -> list[tuple[DataSetSeries, "_DataSetStep"]]:
        found = [(series, self._step(series, 0)) for series in self.series()]
        return [(series, step) for series, step in found if not step.is_bare] or found[:1]

    def _step(self, series: DataSetSeries, step: int, first: "_DataSetStep | None" = None) -> "_DataSetStep":
        blocks, doubt = foremost(series.blocks(step)), None
        pick = parse_picks(self.answers.axes or "").get("block")
        if self.answers.axes and not (isinstance(pick, int) and pick < len(blocks)):
            raise BadParameter(
                "axes", f"For {self.path.name}, axes picks a block, from block=0 to block={len(blocks) - 1}."
            )
        if isinstance(pick, int):
            blocks = blocks[pick : pick + 1]
        elif first is None and blocks[1:] and overlap(blocks):
            sizes = ", ".join(f"{block.GetNumberOfCells():,}" for block in blocks[:MOST_CHOICES])
            question = f"The {len(blocks)} blocks of {self.path.name} overlap. Which one? The first have {sizes} cells."
            choices = tuple(f"block={place}" for place in range(min(len(blocks), MOST_CHOICES)))
            blocks, doubt = blocks[:1], BadParameter("axes", question, choices)
        return _DataSetStep(self.path, self.answers, appended(blocks), len(blocks) + self.repeats_points, first, doubt)

    def header(self) -> Header:
        infos, grids = dict[str, ArrayInfo](), dict[str, Domain]()
        for series, step in self._first_steps:
            own = step.header()
            for info in (info for info in own.arrays if info.name not in infos):
                times, doubt = series.times or info.times, step.doubt or info.doubt
                infos[info.name] = replace(info, steps=series.steps, times=times, doubt=doubt)
                grid = own.grid_of(info.name)
                grids[info.name] = next((one for one in dict.fromkeys(grids.values()) if same_domain(one, grid)), grid)
        first = next(iter(grids.values()))
        return Header(first, tuple(infos.values()), {name: grid for name, grid in grids.items() if grid is not first})

    def read(self, names: Sequence[str], step: int = 0) -> Loaded:
        by_name: dict[str, Array] = {}
        for series, first in self._first_steps:
            if wanted := [name for name in names if name not in by_name and first.holds(name)]:
                own = self._step(series, step, first) if step and series.steps else first
                if lacking := [name for name in wanted if not own.holds(name)]:
                    raise Malformed(f"it has no {lacking[0]!r} at step {step}")
                loaded = own.read(wanted)
                by_name.update(zip(wanted, loaded.arrays, strict=True))
        return replace(loaded, arrays=[by_name[name] for name in names])


class _DataSetStep(VtkReader):
    """One step's data set. Its cells are split again only if they aren't those of the `first` step."""

    suffixes = ()

    def __init__(
        self,
        path: Path,
        answers: Answers,
        data_set: Any,
        pieces: int,
        first: "_DataSetStep | None",
        doubt: BadParameter | None,
    ) -> None:
        super().__init__(path, answers)
        self._data_set, self._pieces, self._first, self.doubt = data_set, pieces, first, doubt
        held = {name for arrays in stored_in(data_set).values() for name in arrays}
        self.is_bare = held <= {*BOOKKEEPING, "Normals", "red", "green", "blue", "alpha"}
        # A shape with no values still has its heights.
        if self.is_bare and not is_structured(data_set):
            for name, column in zip("xyz", to_numpy(data_set.GetPoints().GetData()).T, strict=True):
                if column.min() < column.max():
                    add_array(data_set, POINTS, name, column)

    def holds(self, name: str) -> bool:
        return name in offered(stored_in(self._data_set))

    def outline(self) -> VtkOutline:
        stored, first = stored_in(self._data_set), self._first
        if first and not is_structured(self._data_set) and stored == first._outline.stored:
            ours, theirs = _geometry(self._data_set), _geometry(first._data_set)
            if len(ours) == len(theirs) and all(map(np.array_equal, ours, theirs)):
                return first._outline
        return outline_of(self._data_set, self.answers.triangulate, self._pieces)

    def data_set(self, section: str, names: Sequence[str]) -> Any:
        copy = self._data_set.NewInstance()
        copy.ShallowCopy(self._data_set)
        attributes_of(copy, section).DeepCopy(attributes_of(self._data_set, section))
        return copy


def _geometry(data_set: Any) -> list[Any]:
    if is_structured(data_set):
        return []
    return [to_numpy(data_set.GetPoints().GetData()), absent_cells(data_set), *corner_lists(data_set)]


def updated(reader: Any) -> Any:
    """The output of one of VTK's readers, which raises `Malformed` for any error that it only prints."""
    with collected_errors() as errors:
        reader.Update()
    if errors or reader.GetOutputDataObject(0) is None:
        said = f" (VTK says: {errors[0].strip().rstrip('.!')[:160]})" if errors else ""
        raise Malformed(f"it is cut off or damaged{said}")
    return reader.GetOutputDataObject(0)

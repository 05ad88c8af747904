"""A file or a series, read step by step."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain, Mesh, same_domain
from topopilot.data.times import Timeline, Times
from topopilot.data.units import factor, is_known
from topopilot.errors import BadInput, BadParameter
from topopilot.formats.converting import UNCHANGED, Conversion, conversion_of
from topopilot.formats.file_patterns import Pattern, find_files
from topopilot.formats.fill_values import Fills
from topopilot.formats.opening import (
    ArrayOutline,
    DomainSignature,
    Gathered,
    OpenFile,
    array_outlines,
    companions_of,
    may_deform,
    naming,
    open_file,
    stamps,
)
from topopilot.formats.reader import Answers, ArrayInfo, Header, Loaded, Reader
from topopilot.formats.registry import reader_type
from topopilot.formats.samples import SAMPLES, sample_path
from topopilot.formats.series import Join, SeriesSteps, join_question, short_names, steps_of
from topopilot.formats.slices import SliceStack, slices_question
from topopilot.formats.values import check_memory
from topopilot.formats.windows import Window

SAMPLE_PREFIX = "sample:"
MEMORY_PREFIX = "memory:"
NO_ANSWERS = Answers()
# A series is described by the first of so many files that can be opened.
FILES_TRIED = 4
# Some formats are read whole to learn their grid.
_CHEAP_TO_OPEN = 2**24


@dataclass(frozen=True)
class SourceOptions:
    """What the user has said of a series or its values, in any format. Each is a loader's parameter."""

    join: Join | None = None
    fill_values: Fills = None
    time_unit: str | None = None


NO_CHOICES = SourceOptions()


class Source:
    """A file or a series of files, as it was when opened. Get one from `open_source`.

    `header` is that of its first file. Arrays of one file may differ in their time steps: those that the source was
    `given` decide, or else the first that has any.
    """

    def __init__(
        self, path: str, files: Sequence[Path], pattern: Pattern | None = None, choices: SourceOptions = NO_CHOICES
    ) -> None:
        self.path, self.files, self._pattern = path, tuple(files), pattern
        self.answers, self.choices = NO_ANSWERS, choices
        self._reader, self.header = self._first()
        self._arrays = list(self.header.arrays)
        # These two are shared with every source that is made from it.
        self._outlines: dict[tuple[Answers, int], Mapping[str, ArrayOutline]] = {}
        self._ordered: dict[tuple[Answers, Join | None, str], SeriesSteps] = {}

    def given(self, answers: Answers, arrays: Sequence[str], choices: SourceOptions | None = None) -> Self:
        """The same files, read with these answers and for the sake of these arrays."""
        other = copy(self)
        other.answers, other.choices = answers, choices or self.choices
        is_same = (answers, other._gathered) == (self.answers, self._gathered)
        other._reader, other.header = (self._reader, self.header) if is_same else other._first()
        other._arrays = [found[0] for name in arrays if (found := other.header.find(name))] or list(other.header.arrays)
        return other

    @property
    def _array(self) -> ArrayInfo:
        return next((array for array in self._arrays if array.steps), self._arrays[0])

    def _first(self) -> tuple[type[Reader], Header]:
        """A damaged first step is reported when it is wanted, like any other, so that the rest can be used."""
        with self._naming_the_step(0):
            try:
                return _kind_and_header(self._open(0))
            except BadParameter:
                raise
            except BadInput:
                for index in range(1, 1 if self._gathered else min(len(self.files), FILES_TRIED)):
                    with suppress(BadInput):
                        return _kind_and_header(self._open(index))
                raise

    def _open(self, index: int) -> OpenFile:
        return open_file(self.files[index], self.answers, self._gathered)

    @property
    def _gathered(self) -> Gathered | None:
        """Its files, if they are read together as one. To give pictures a spacing in z is to call them slices."""
        if len(self.files) < 2 or not (kind := reader_type(self.files[0])):
            return None
        has_depth = self.choices.join is None and kind.may_be_slice and len(self.answers.spacing or ()) == 3
        if kind.gathers or has_depth or self.choices.join == "slices":
            return Gathered(kind if kind.gathers else SliceStack, self.files)
        return None

    @property
    def name(self) -> str:
        """The last part of its path, for messages."""
        return Path(os.path.normpath(self.path)).name or self.path

    @property
    def is_series(self) -> bool:
        return (self._pattern is not None and not self._gathered) or self.steps > 1

    @property
    def steps(self) -> int:
        """The number of time steps, which is 1 for a single field."""
        return len(self._steps.places)

    @property
    def timeline(self) -> Timeline:
        timeline, unit = self._steps.timeline, self.choices.time_unit
        if not unit or self._steps.doubt:
            return timeline
        if timeline.times is None:
            raise BadParameter("time_unit", f"{self.name} has no times, so they can't be given a unit.")
        if (own := timeline.times.units) and (" since " in unit or factor(timeline.times.unit, unit) != 1):
            raise BadParameter("time_unit", f"{self.name} counts its times in {own}, so they can't be in {unit}.")
        return timeline if own else replace(timeline, times=Times.of(timeline.times.values, unit))

    @property
    def doubt(self) -> BadParameter | None:
        """What must be answered before its steps make a series. Until then they are as stored, with no times."""
        return self._steps.doubt

    @property
    def _steps(self) -> SeriesSteps:
        key = self.answers, self.choices.join, self._array.name
        if key not in self._ordered:
            files = self.files[:1] if self._gathered else self.files
            steps = steps_of(files, self._held(), self.choices.join, self._array.members)
            if self._may_be_slices and not (steps.doubt or steps.timeline.times or steps.timeline.members):
                steps = replace(steps, doubt=slices_question(len(files)))
            self._ordered[key] = steps
        return self._ordered[key]

    @property
    def _may_be_slices(self) -> bool:
        if len(self.files) < 2 or self.choices.join or self._gathered or not (kind := reader_type(self.files[0])):
            return False
        is_flat = self.header.grid_of(self._array.name).dimension == 2 and self._array.steps is None
        return kind.may_be_slice and is_flat and self._array.rows_turned

    def _held(self) -> list[ArrayOutline | None]:
        """Every file is opened only if the first has times or a time axis. Otherwise the last is, for its grid."""
        array, last = self._array, len(self.files) - 1
        if not last or self._gathered:
            return [ArrayOutline(array.steps, array.times, DomainSignature((), ()))]
        opens_all = array.steps is not None or (array.times is not None and self.choices.join != "stored")
        opens_ends = self.choices.join is None and stamps([self.files[last]])[0][1] < _CHEAP_TO_OPEN
        held: list[ArrayOutline | None] = []
        step = 0
        for index, file in enumerate(self.files):
            one = None
            if opens_all or (opens_ends and index in (0, last)):
                # A damaged file is one step, unless its own time axis is needed to number the later ones.
                with self._naming_the_step(step) if array.steps is not None else suppress(BadInput):
                    if (self.answers, index) not in self._outlines:
                        self._outlines[self.answers, index] = array_outlines(file, self.answers)
                    one = self._outlines[self.answers, index].get(array.name)
            # A time axis that the first file lacks is reported when that step is read.
            held.append(None if one and array.steps is None and (one.steps or 1) > 1 else one)
            step += (one.steps or 1) if one else 1
        return held

    def inputs(self) -> list[Path]:
        """Its files, and those that they refer to."""
        files = () if self._gathered else self.files
        others = (other for file in files for other in companions_of(file, self.answers, self._array.name))
        return [*self.files, *others]

    def identity(self, step: int) -> object:
        """A value for the cache's key, which changes whenever the step's data does."""
        index, step_in_file = self._locate(step)
        with self._naming_the_step(step):
            opened = self._open(index)
        others = {file for array in self._arrays for file in opened.reader.step_companions(array.name, step_in_file)}
        # The first step gives the others their unit, and 64-bit integers their offset.
        first = [self.file_of(0)] if self.holds_wide_integers else []
        return step_in_file, stamps([self.files[index], *sorted(others), *first]), [a.units for a in self._arrays]

    @property
    def holds_wide_integers(self) -> bool:
        return any(array.dtype.endswith("int64") for array in self._arrays)

    def file_of(self, step: int) -> Path:
        """The file that holds this time step."""
        return self.files[self._locate(step)[0]]

    def read(self, step: int, names: Sequence[str]) -> Loaded:
        """Read one array for each name at a time step. A name is a whole array's or, as in `velocity[1]`, a
        component's.
        """
        index, step_in_file = self._locate(step)
        with self._naming_the_step(step):
            opened = self._open(index)
            file, header = self.files[index], opened.header
            picks = [self._pick(file, header, name) for name in names]
            if len({header.grid_of(name) for name in names}) > 1:
                raise BadInput(f"In {file}, {' and '.join(map(repr, names))} are not sampled at the same points.")
            whole = {array.name: array for array, _ in picks}
            with naming(file):
                check_memory(
                    [(array.components, array.dtype) for array in whole.values()], header.grid_of(names[0]).size
                )
                loaded = opened.reader.read(list(whole), step_in_file)
            self._check_grid(index, header.grid_of(names[0]), names[0])
        by_name = dict(zip(whole, loaded.arrays, strict=True))
        arrays = [
            by_name[array.name]
            if component is None or array.components == 1
            else np.ascontiguousarray(by_name[array.name][:, component])
            for array, component in picks
        ]
        order = loaded.order if len(names) == 1 else None
        return replace(loaded, arrays=arrays, order=order, atoms=loaded.atoms or header.atoms)

    def conversion(self, step: int, name: str, units: str = "") -> Conversion:
        """How an array goes from its unit at this step to `units`, or else to its unit in the first file."""
        file, first = self.file_of(step), self.header.find(name)
        target = units or (first[0].units if first else "")
        with self._naming_the_step(step):
            own = self._pick(file, self._open(self._locate(step)[0]).header, name)[0].units if target else ""
            if found := conversion_of(name, own, target):
                return found
            if self.choices.join == "stored" and not (is_known(own) and is_known(target)):
                return UNCHANGED
            raise BadInput(f"{name!r} is in {own} in {file.name}, which doesn't convert to the field's {target}.")

    def _check_grid(self, index: int, grid: Domain, name: str) -> None:
        if self.choices.join is None and len(self.files) > 1 and not _continues(self.header.grid_of(name), grid):
            obstacle = f"The file {short_names(self.files)[index]} is on another grid than the first of {self.name}"
            raise join_question(obstacle, self.timeline.times is not None, (), bool(self.timeline.members))

    @property
    def reads_parts(self) -> bool:
        """Whether `window` works."""
        if any(array.moves or not isinstance(self.header.grid_of(array.name), Grid) for array in self._arrays):
            return False
        return self._reader.reads_parts

    def window(self, step: int, name: str) -> tuple[Window, Grid]:
        """All the samples of a scalar array or a component, not yet read."""
        index, step_in_file = self._locate(step)
        with self._naming_the_step(step):
            header = self._open(index).header
            (array, component), grid = self._pick(self.files[index], header, name), header.grid_of(name)
            self._check_grid(index, grid, name)
        assert isinstance(grid, Grid)
        everything = tuple(map(np.arange, grid.shape))
        window = Window(self.files[index], self.answers, array.name, component or 0, step_in_file, everything)
        return replace(window, fills=self.choices.fill_values, conversion=self.conversion(step, name)), grid

    def would_include(self, file: Path) -> bool:
        """Whether a new file there would be taken for a step when the series is next opened."""
        if self._gathered and self._gathered.kind.gathers and reader_type(file) is not self._gathered.kind:
            return False
        return self._pattern is not None and self._pattern.would_match(file)

    def _locate(self, step: int) -> tuple[int, int]:
        if not 0 <= step < self.steps:
            raise BadInput(f"{self.name} has no step {step}: its steps run from 0 to {self.steps - 1}.")
        if self.doubt:
            raise BadParameter(*self.doubt.args)
        index, step_in_file = self._steps.places[step].tolist()
        return index, step_in_file

    def _pick(self, file: Path, header: Header, name: str) -> tuple[ArrayInfo, int | None]:
        found = header.find(name)
        if found is None:
            offered = ", ".join(map(_with_components, header.arrays))
            raise BadInput(f"{file} has no array {name!r}. It holds {offered}.")
        if found[0].doubt:
            raise BadParameter(*found[0].doubt.args)
        if first := self.header.find(name):
            here, there = header.grid_of(name).dimension, self.header.grid_of(name).dimension
            if here != there:
                raise BadInput(f"{file} is {here}D, but the first step is {there}D.")
            here, there = found[0].components, first[0].components
            if here != there:
                raise BadInput(f"{name!r} has {here} components in {file}, but {there} in the first step.")
            if first[0].steps is None and (found[0].steps or 1) > 1:
                raise BadInput(f"{name!r} has a time axis in {file}, but none in the first file.")
        return found

    @contextmanager
    def _naming_the_step(self, step: int) -> Iterator[None]:
        try:
            yield
        except BadInput as error:
            if (self._pattern is None and len(self.files) == 1) or self._gathered or isinstance(error, BadParameter):
                raise
            raise BadInput(f"Step {step} of {self.name}: {error}") from error


def _kind_and_header(opened: OpenFile) -> tuple[type[Reader], Header]:
    return type(opened.reader), opened.header


def _continues(first: Domain, later: Domain) -> bool:
    """Whether a step on the later domain belongs to a series on the first."""
    if first.units != later.units and any(
        conversion_of("", *pair) != UNCHANGED for pair in zip(first.units, later.units, strict=True)
    ):
        return False
    if isinstance(first, Mesh) and isinstance(later, Mesh):
        # Its points may move, or some of its cells be blanked.
        return np.array_equal(first.cells, later.cells) or np.array_equal(first.points, later.points)
    if may_deform(first) and may_deform(later):
        return DomainSignature.of(first) == DomainSignature.of(later)
    if first.projection and later.projection:
        corners = first.outline[[0, -1]]
        ours, theirs = first.projection.lonlat(corners), later.projection.lonlat(corners)
        if not np.allclose(ours, theirs, atol=1e-3, equal_nan=True):
            return False
    return same_domain(first, later)


def absolute(path: str, base: Path) -> str:
    """Resolve a user's path against `base`, and expand `~`. A sample's name, or that of data in memory, is kept.

    `..` is kept after a symbolic link, where dropping it would name another folder.
    """
    if path.startswith((SAMPLE_PREFIX, MEMORY_PREFIX)):
        return path
    if os.path.isabs(path) and os.path.normpath(path) == path:  # noqa: PTH117 (a plan asks this thousands of times)
        return path
    result = Path()
    for part in (base.absolute() / _expanded(path)).parts:
        result = result.parent if part == ".." and result.is_dir() and not result.is_symlink() else result / part
    return str(result)


def open_source(path: str) -> Source:
    """Open a file, a folder of numbered files, a glob, or `sample:NAME`. Only the first file's header is read."""
    if path.startswith(SAMPLE_PREFIX):
        return Source(path, *find_files(path, sample_path(_sample_name(path))))
    if not path.strip() or "\0" in path:
        raise BadParameter("path", f"{path!r} is not the name of a file or a folder.")
    try:
        return Source(path, *find_files(path, Path(absolute(path, Path.cwd()))))
    except OSError as error:
        raise BadParameter("path", f"{path} can't be opened: {error.strerror}.") from error


def _sample_name(path: str) -> str:
    name = path.removeprefix(SAMPLE_PREFIX).strip().lower()
    if name not in SAMPLES:
        choices = tuple(SAMPLE_PREFIX + known for known in SAMPLES)
        raise BadParameter("path", f"There is no {path}. The samples are {', '.join(choices)}.", choices)
    return name


def _expanded(path: str) -> str:
    # Path.expanduser raises for a name like ~draft.vti, where no such user exists.
    return os.path.expanduser(path)  # noqa: PTH111


def _with_components(array: ArrayInfo) -> str:
    return repr(array.name) + (f" (components 0 to {array.components - 1})" if array.components > 1 else "")


def refuse_inputs(target: Path, sources: Iterable[Source]) -> None:
    """Raise `BadInput` if writing `target` would overwrite a file of these sources, or add a step to their series."""
    real = Path(os.path.realpath(target))
    exists = real.exists()
    for source in sources:
        if exists and any(file.exists() and real.samefile(file) for file in source.inputs()):
            raise BadInput(f"{target} is an input, and inputs are never overwritten. Choose another name.")
        if source.would_include(target.absolute()) or source.would_include(real):
            raise BadInput(f"{target} would become a step of the input {source.name}. Choose another folder.")

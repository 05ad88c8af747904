"""A file or a series, read step by step."""

import os
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from topopilot.data.grid import Grid
from topopilot.data.times import Timeline
from topopilot.errors import BadInput, BadParameter
from topopilot.formats.finding import Pattern, find_files
from topopilot.formats.opening import Opened, companions_of, naming, open_file, stamps, steps_in
from topopilot.formats.reader import Answers, ArrayInfo, Header, Loaded
from topopilot.formats.registry import reader_type
from topopilot.formats.samples import SAMPLES, sample_path
from topopilot.formats.values import check_memory
from topopilot.formats.windows import Window

SAMPLE_PREFIX = "sample:"
MEMORY_PREFIX = "memory:"
NO_ANSWERS = Answers()
# A series is described by the first of so many files that can be opened.
FILES_TRIED = 4


class Source:
    """A file or a series, as it was when opened.

    Arrays of one file may differ in their steps. `arrays` are those to be read, if known, and theirs count.
    """

    def __init__(
        self,
        path: str,
        files: Sequence[Path],
        pattern: Pattern | None = None,
        answers: Answers = NO_ANSWERS,
        arrays: Sequence[str] = (),
        header: Header | None = None,
    ) -> None:
        self.path, self.files, self._pattern, self.answers = path, tuple(files), pattern, answers
        self.header: Header = header or self._first_header()
        self._arrays = [found[0] for name in arrays if (found := self.header.find(name))] or list(self.header.arrays)
        self._array = next((array for array in self._arrays if array.steps), self._arrays[0])

    def given(self, answers: Answers, arrays: Sequence[str]) -> "Source":
        """The same files, read with these answers and for the sake of these arrays."""
        return Source(
            self.path, self.files, self._pattern, answers, arrays, self.header if answers == self.answers else None
        )

    def _first_header(self) -> Header:
        """A damaged first step is reported when it is wanted, like any other, so that the rest can be used."""
        with self._naming_the_step(0):
            try:
                return self._open(0).header
            except BadParameter:
                raise
            except BadInput:
                for index in range(1, min(len(self.files), FILES_TRIED)):
                    with suppress(BadInput):
                        return self._open(index).header
                raise

    def _open(self, index: int) -> Opened:
        return open_file(self.files[index], self.answers)

    @property
    def name(self) -> str:
        return Path(os.path.normpath(self.path)).name or self.path

    @property
    def is_series(self) -> bool:
        return self._pattern is not None or self.steps > 1

    @property
    def steps(self) -> int:
        return self._starts[-1]

    @cached_property
    def _starts(self) -> Sequence[int]:
        """The first step of each file, then the number of steps. Time axes inside the files are joined."""
        if self._array.steps is None:
            return range(len(self.files) + 1)
        if len(self.files) == 1:
            return [0, self._array.steps]
        starts = [0]
        for file in self.files:
            with self._naming_the_step(starts[-1]):
                starts.append(starts[-1] + steps_in(file, self.answers, self._array.name))
        return starts

    @property
    def timeline(self) -> Timeline:
        if len(self.files) == 1:
            return Timeline(self._array.times)
        return Timeline(files=tuple(file.name for file in self.files) if self.steps == len(self.files) else ())

    def inputs(self) -> list[Path]:
        """Its files, and those that they refer to."""
        others = (other for file in self.files for other in companions_of(file, self.answers, self._array.name))
        return [*self.files, *others]

    def identity(self, step: int) -> object:
        """Changes whenever the step's data does."""
        index, step_in_file = self._locate(step)
        with self._naming_the_step(step):
            opened = self._open(index)
        others = {file for array in self._arrays for file in opened.reader.step_companions(array.name, step_in_file)}
        return step_in_file, stamps([self.files[index], *sorted(others)])

    def read(self, step: int, names: Sequence[str]) -> Loaded:
        """One array for each name, which is a whole array's or, as in `velocity[1]`, a component's."""
        index, step_in_file = self._locate(step)
        with self._naming_the_step(step):
            opened = self._open(index)
            file, header = opened.reader.path, opened.header
            picks = [self._pick(file, header, name) for name in names]
            if len({header.grid_of(name) for name in names}) > 1:
                raise BadInput(f"In {file}, {' and '.join(map(repr, names))} are not sampled at the same points.")
            whole = {array.name: array for array, _ in picks}
            with naming(file):
                check_memory(
                    [(array.components, array.dtype) for array in whole.values()], header.grid_of(names[0]).size
                )
                loaded = opened.reader.read(list(whole), step_in_file)
        by_name = dict(zip(whole, loaded.arrays, strict=True))
        arrays = [
            by_name[array.name]
            if component is None or array.components == 1
            else np.ascontiguousarray(by_name[array.name][:, component])
            for array, component in picks
        ]
        return replace(loaded, arrays=arrays, order=loaded.order if len(names) == 1 else None, atoms=header.atoms)

    @property
    def reads_parts(self) -> bool:
        """Whether `window` works."""
        kind = reader_type(self.files[0]) if self.files else None
        return kind is not None and kind.reads_parts

    def window(self, step: int, name: str) -> tuple[Window, Grid]:
        """All the samples of a scalar array or a component, not yet read."""
        index, step_in_file = self._locate(step)
        with self._naming_the_step(step):
            header = self._open(index).header
            (array, component), grid = self._pick(self.files[index], header, name), header.grid_of(name)
        assert isinstance(grid, Grid)
        everything = tuple(map(np.arange, grid.shape))
        return Window(self.files[index], self.answers, array.name, component or 0, step_in_file, everything), grid

    def would_include(self, file: Path) -> bool:
        """Whether a new file there would be taken for a step when the series is next opened."""
        return self._pattern is not None and self._pattern.would_match(file)

    def _locate(self, step: int) -> tuple[int, int]:
        if not 0 <= step < self.steps:
            raise BadInput(f"{self.name} has no step {step}: its steps run from 0 to {self.steps - 1}.")
        index = bisect_right(self._starts, step) - 1
        return index, step - self._starts[index]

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
            if (self._pattern is None and len(self.files) == 1) or isinstance(error, BadParameter):
                raise
            raise BadInput(f"Step {step} of {self.name}: {error}") from error


def absolute(path: str, base: Path) -> str:
    """`..` is kept after a symbolic link, where dropping it would name another folder."""
    if path.startswith((SAMPLE_PREFIX, MEMORY_PREFIX)):
        return path
    result = Path()
    for part in (base.absolute() / _expanded(path)).parts:
        result = result.parent if part == ".." and result.is_dir() and not result.is_symlink() else result / part
    return str(result)


def open_source(path: str) -> Source:
    """`path` is a file, a folder of numbered files, a glob, or `sample:NAME`."""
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

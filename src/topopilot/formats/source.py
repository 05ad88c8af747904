"""From what the user typed to a file or a series of steps."""

import glob
import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatch
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import numpy as np
from rapidfuzz import fuzz, process

from topopilot.data.grid import Grid
from topopilot.errors import BadInput, BadParameter
from topopilot.formats.numbering import in_order, is_numbered, pattern_for, split_into_series, split_name
from topopilot.formats.opening import Opened, formats_read, naming, open_file, stamps, steps_in
from topopilot.formats.reader import Answers, ArrayInfo, Header, Loaded
from topopilot.formats.registry import reader_type
from topopilot.formats.samples import SAMPLES, sample_path
from topopilot.formats.values import check_memory
from topopilot.formats.windows import Window

SAMPLE_PREFIX = "sample:"
MEMORY_PREFIX = "memory:"
NO_ANSWERS = Answers()
LESSER_SUFFIXES = ((".csv", ".tsv"), (".png",), (".raw", ".bin", ".dat", ".img"), (".pvd",))


class Source:
    """A file or a series, as it was when opened. `pattern` is a folder and the glob in it that picks the steps.

    Arrays of one file may differ in their steps. `arrays` are those to be read, if known, and theirs count.
    """

    def __init__(
        self,
        path: str,
        files: Sequence[Path],
        pattern: tuple[Path, str] | None = None,
        answers: Answers = NO_ANSWERS,
        arrays: Sequence[str] = (),
        header: Header | None = None,
    ) -> None:
        self.path, self.files, self._pattern, self.answers = path, tuple(files), pattern, answers
        with self._naming_the_step(0):
            self.header: Header = header or self._open(0).header
        self._arrays = [found[0] for name in arrays if (found := self.header.find(name))] or list(self.header.arrays)
        self._array = next((array for array in self._arrays if array.steps), self._arrays[0])

    def given(self, answers: Answers, arrays: Sequence[str]) -> "Source":
        """The same files, read with these answers and for the sake of these arrays."""
        return Source(
            self.path, self.files, self._pattern, answers, arrays, self.header if answers == self.answers else None
        )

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
        later = (steps_in(file, self.answers, self._array.name) for file in self.files[1:])
        return list(accumulate([0, self._array.steps, *later]))

    def inputs(self) -> list[Path]:
        """Its files, and those that they refer to."""
        if not self._open(0).reader.companions(self._array.name):
            return list(self.files)
        readers = (self._open(index).reader for index in range(len(self.files)))
        return [*self.files, *(file for reader in readers for file in reader.companions(self._array.name))]

    def identity(self, step: int) -> object:
        """Changes whenever the step's data does."""
        index, step_in_file = self._locate(step)
        with self._naming_the_step(step):
            opened = self._open(index)
        others = {file for array in self._arrays for file in opened.reader.companions(array.name)}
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
        if self._pattern is None or not _is_candidate(file):
            return False
        folder, pattern = self._pattern
        parts = Path(pattern).parts
        return fnmatch(file.name, parts[-1]) and any(
            os.path.realpath(file.parent) == os.path.realpath(parent) for parent in _folders(folder, parts[:-1], file)
        )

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
            if self._pattern is None or isinstance(error, BadParameter):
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
        return _open(path, sample_path(_sample_name(path)))
    if not path.strip() or "\0" in path:
        raise BadParameter("path", f"{path!r} is not the name of a file or a folder.")
    try:
        return _open(path, Path(absolute(path, Path.cwd())))
    except OSError as error:
        raise BadParameter("path", f"{path} can't be opened: {error.strerror}.") from error


def _open(path: str, place: Path) -> Source:
    if place.is_dir() and not _is_store(place):
        return _open_folder(path, place)
    if place.exists():
        return Source(path, [place])
    folder = next(parent for parent in place.parents if parent.is_dir())
    pattern = _any_case_suffix(place.relative_to(folder))
    if glob.has_magic(str(place.relative_to(folder))):
        # pathlib's glob would also enter hidden folders.
        matches = [folder / name for name in glob.glob(pattern, root_dir=folder)]  # noqa: PTH207
        if files := _foremost(candidates(matches)):
            if len({file.suffix.lower() for file in files}) > 1 and len(set(map(reader_type, files))) > 1:
                raise BadParameter("path", f"{path} matches files of more than one format. Add their suffix to it.")
            return Source(path, in_order(files), (folder, pattern))
        raise BadParameter("path", f"No file that can be read matches {path}. {formats_read()}", _near_misses(place))
    choices = _near_misses(place)
    hint = f" Did you mean {' or '.join(choices)}?" if choices else ""
    raise BadParameter("path", f"There is no file or folder {path}.{hint}", choices)


def _open_folder(path: str, folder: Path) -> Source:
    everything = candidates(folder.iterdir())
    files = _foremost(everything)
    if not files:
        raise BadParameter("path", f"The folder {path} holds no file that can be read. {formats_read()}")
    indices = [file for file in everything if file.suffix.lower() == ".pvd"]
    if len(indices) == 1 and set(files) <= set((indexed := Source(path, indices)).inputs()):
        return indexed
    groups = split_into_series(files if any(map(is_numbered, files)) else _with_series(files, everything))
    if len(groups) > 1:
        choices = tuple(pattern_for(group, everything) for group in groups)
        listed = ", ".join(Path(choice).name for choice in choices[:12]) + (", …" if len(choices) > 12 else "")
        raise BadParameter("path", f"The folder {path} holds more than one series or file. Name one: {listed}", choices)
    if not is_numbered(files[0]):
        return Source(path, files)
    return Source(path, in_order(files), (folder, _any_case_suffix(Path("*" + split_name(files[0])[1]))))


def _with_series(files: list[Path], everything: list[Path]) -> list[Path]:
    """A series of pictures or tables may be what is meant, where the other files make none."""
    return list({*files, *(file for run in split_into_series(everything) if len(run) > 1 for file in run)})


def _sample_name(path: str) -> str:
    name = path.removeprefix(SAMPLE_PREFIX).strip().lower()
    if name not in SAMPLES:
        choices = tuple(SAMPLE_PREFIX + known for known in SAMPLES)
        raise BadParameter("path", f"There is no {path}. The samples are {', '.join(choices)}.", choices)
    return name


def _expanded(path: str) -> str:
    # Path.expanduser raises for a name like ~draft.vti, where no such user exists.
    return os.path.expanduser(path)  # noqa: PTH111


def _is_candidate(file: Path) -> bool:
    return not file.name.startswith(".") and reader_type(file) is not None


def candidates(paths: Iterable[Path]) -> list[Path]:
    """A broken link stays, so that it is reported as a step."""
    return [path for path in paths if _is_candidate(path) and (not path.is_dir() or _is_store(path))]


def _is_store(folder: Path) -> bool:
    kind = reader_type(folder)
    return kind is not None and kind.recognises(folder)


def _foremost(files: list[Path]) -> list[Path]:
    """Without what only lies beside the data: pictures, tables, and the values or the index of another file."""
    for lesser in LESSER_SUFFIXES:
        files = [file for file in files if file.suffix.lower() not in lesser] or files
    return files


def _any_case_suffix(pattern: Path) -> str:
    if not pattern.suffix[1:].isalpha():
        return str(pattern)
    return str(pattern.with_suffix("." + "".join(f"[{c.lower()}{c.upper()}]" for c in pattern.suffix[1:])))


def _folders(root: Path, patterns: tuple[str, ...], file: Path) -> list[Path]:
    """The folders under `root` that match, with the one that writing `file` would create."""
    if not patterns:
        return [root]
    created = file.parent.parts[-len(patterns) :]
    planned = [root.joinpath(*created)] if all(map(fnmatch, created, patterns)) else []
    return [*root.glob(str(Path(*patterns))), *planned]


def _near_misses(place: Path) -> tuple[str, ...]:
    """Paths that exist, and differ a little in the first part that doesn't."""
    folder = next(parent for parent in place.parents if parent.is_dir())
    wrong, *rest = place.relative_to(folder).parts
    names = [entry.name for entry in folder.iterdir() if _is_candidate(entry) or os.path.isdir(entry)]  # noqa: PTH112
    alike = process.extract(wrong, names, scorer=fuzz.ratio, processor=_bare_name, score_cutoff=70, limit=None)
    paths = (folder.joinpath(name, *rest) for name, _, _ in alike)
    return tuple(str(path) for path in paths if os.path.exists(path))[:3]  # noqa: PTH110


def _bare_name(name: str) -> str:
    return Path(name).stem.casefold()


def _with_components(array: ArrayInfo) -> str:
    return repr(array.name) + (f" (components 0 to {array.components - 1})" if array.components > 1 else "")

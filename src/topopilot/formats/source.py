"""From what the user typed to a file or a series of steps."""

import glob
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
from rapidfuzz import fuzz, process

from topopilot.errors import BadInput, BadParameter
from topopilot.formats.numbering import in_order, is_numbered, pattern_for, split_into_series
from topopilot.formats.reader import ArrayInfo, Header, Loaded, Reader
from topopilot.formats.samples import SAMPLES, sample_path
from topopilot.formats.vti import VtiReader

SAMPLE_PREFIX = "sample:"
READERS: tuple[type[Reader], ...] = (VtiReader,)


class Source:
    """A file or a series, as it was when opened. `pattern` is a folder and the glob in it that picks the steps."""

    def __init__(self, path: str, files: Sequence[Path], pattern: tuple[Path, str] | None = None) -> None:
        self.path, self.files, self._pattern = path, tuple(files), pattern
        with self._naming_the_step(0):
            reader = _reader(self.files[0])
            self.header: Header = reader.header()
        self._steps_in_file = reader.steps if len(files) == 1 else None

    @property
    def name(self) -> str:
        return Path(os.path.normpath(self.path)).name or self.path

    @property
    def is_series(self) -> bool:
        return self._pattern is not None or self._steps_in_file is not None

    @property
    def steps(self) -> int:
        return self._steps_in_file or len(self.files)

    def identity(self, step: int) -> tuple[str, int, int, int]:
        """Changes whenever the step's file does, even if its modification time is put back."""
        file, _ = self._locate(step)
        with self._naming_the_step(step):
            _check_is_file(file)
        status = file.stat()
        return str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def read(self, step: int, names: Sequence[str]) -> Loaded:
        """One array for each name, which is a whole array's or, as in `velocity[1]`, a component's."""
        file, step_in_file = self._locate(step)
        with self._naming_the_step(step):
            reader = _reader(file)
            header = reader.header()
            picks = [self._pick(file, header, name) for name in names]
            if len({header.grid_of(name) for name in names}) > 1:
                raise BadInput(f"In {file}, {' and '.join(map(repr, names))} are not sampled at the same points.")
            whole = list(dict.fromkeys(array.name for array, _ in picks))
            loaded = reader.read(whole, step_in_file)
        by_name = dict(zip(whole, loaded.arrays, strict=True))
        arrays = [
            by_name[array.name]
            if component is None or array.components == 1
            else np.ascontiguousarray(by_name[array.name][:, component])
            for array, component in picks
        ]
        return Loaded(loaded.grid, arrays, loaded.order if len(names) == 1 else None)

    def would_include(self, file: Path) -> bool:
        """Whether a new file there would be taken for a step when the series is next opened."""
        if self._pattern is None or not _is_candidate(file):
            return False
        folder, pattern = self._pattern
        parts = Path(pattern).parts
        return fnmatch(file.name, parts[-1]) and any(
            os.path.realpath(file.parent) == os.path.realpath(parent) for parent in _folders(folder, parts[:-1], file)
        )

    def _locate(self, step: int) -> tuple[Path, int]:
        if not 0 <= step < self.steps:
            raise BadInput(f"{self.name} has no step {step}: its steps run from 0 to {self.steps - 1}.")
        return (self.files[0], step) if self._steps_in_file else (self.files[step], 0)

    def _pick(self, file: Path, header: Header, name: str) -> tuple[ArrayInfo, int | None]:
        found = header.find(name)
        if found is None:
            offered = ", ".join(map(_with_components, header.arrays))
            raise BadInput(f"{file} has no array {name!r}. It holds {offered}.")
        if first := self.header.find(name):
            here, there = header.grid_of(name).dimension, self.header.grid_of(name).dimension
            if here != there:
                raise BadInput(f"{file} is {here}D, but the first step is {there}D.")
            here, there = found[0].components, first[0].components
            if here != there:
                raise BadInput(f"{name!r} has {here} components in {file}, but {there} in the first step.")
        return found

    @contextmanager
    def _naming_the_step(self, step: int) -> Iterator[None]:
        try:
            yield
        except BadInput as error:
            if self._pattern is None:
                raise
            raise BadInput(f"Step {step} of {self.name}: {error}") from error


def absolute(path: str, base: Path) -> str:
    """`..` is kept after a symbolic link, where dropping it would name another folder."""
    if path.startswith(SAMPLE_PREFIX):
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
    if place.is_dir():
        return _open_folder(path, place)
    if place.exists():
        return Source(path, [place])
    folder = next(parent for parent in place.parents if parent.is_dir())
    pattern = _any_case_suffix(place.relative_to(folder))
    if glob.has_magic(str(place.relative_to(folder))):
        # pathlib's glob would also enter hidden folders.
        matches = [folder / name for name in glob.glob(pattern, root_dir=folder)]  # noqa: PTH207
        if files := _candidates(matches):
            return Source(path, in_order(files), (folder, pattern))
        raise BadParameter("path", f"No file that can be read matches {path}. {_formats_read()}", _near_misses(place))
    choices = _near_misses(place)
    hint = f" Did you mean {' or '.join(choices)}?" if choices else ""
    raise BadParameter("path", f"There is no file or folder {path}.{hint}", choices)


def _open_folder(path: str, folder: Path) -> Source:
    files = _candidates(folder.iterdir())
    if not files:
        raise BadParameter("path", f"The folder {path} holds no file that can be read. {_formats_read()}")
    groups = split_into_series(files)
    if len(groups) > 1:
        choices = tuple(pattern_for(group, files) for group in groups)
        listed = ", ".join(Path(choice).name for choice in choices[:12]) + (", …" if len(choices) > 12 else "")
        raise BadParameter("path", f"The folder {path} holds more than one series or file. Name one: {listed}", choices)
    if not is_numbered(files[0]):
        return Source(path, files)
    return Source(path, in_order(files), (folder, _any_case_suffix(Path("*" + files[0].suffix))))


def _sample_name(path: str) -> str:
    name = path.removeprefix(SAMPLE_PREFIX).strip().lower()
    if name not in SAMPLES:
        choices = tuple(SAMPLE_PREFIX + known for known in SAMPLES)
        raise BadParameter("path", f"There is no {path}. The samples are {', '.join(choices)}.", choices)
    return name


def _expanded(path: str) -> str:
    # Path.expanduser raises for a name like ~draft.vti, where no such user exists.
    return os.path.expanduser(path)  # noqa: PTH111


def _reader_type(file: Path) -> type[Reader] | None:
    return next((reader for reader in READERS if file.name.lower().endswith(reader.suffixes)), None)


def _reader(file: Path) -> Reader:
    _check_is_file(file)
    reader_type = _reader_type(file)
    if reader_type is None:
        raise BadParameter("path", f"{file} is not in a format that can be read. {_formats_read()}")
    return reader_type(file)


def _check_is_file(file: Path) -> None:
    if not file.is_file():
        raise BadInput(f"{file} is {'not a regular file' if file.exists() else 'gone'}.")


def _formats_read() -> str:
    return f"TopoPilot reads {', '.join(suffix for reader in READERS for suffix in reader.suffixes)} files."


def _is_candidate(file: Path) -> bool:
    return not file.name.startswith(".") and _reader_type(file) is not None


def _candidates(paths: Iterable[Path]) -> list[Path]:
    """A broken link stays, so that it is reported as a step."""
    return [path for path in paths if _is_candidate(path) and not path.is_dir()]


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


def readable(paths: Iterable[Path]) -> list[Path]:
    """Those that a file browser should offer."""
    return _candidates(paths)

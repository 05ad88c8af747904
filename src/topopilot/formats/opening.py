"""Opens one file with its reader, and remembers its header until it changes."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np

from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.data.times import Times
from topopilot.errors import BadInput, BadParameter, TopoPilotError
from topopilot.formats.gunzip import PlainCopy
from topopilot.formats.reader import Answers, Header, Malformed, Reader
from topopilot.formats.registry import readable_suffixes, reader_type
from topopilot.formats.signatures import misnamed
from topopilot.formats.values import is_gzipped

# A file may change twice within one tick of its file system's clock. FAT's tick is 2 s, and clocks that give
# fractions of a second tick at least every 16 ms.
SETTLED_AFTER_NS, _SETTLED_IN_WHOLE_SECONDS_NS = 5 * 10**7, 2 * 10**9
_NEEDLESS = {"triangulate": "holds no scattered points to triangulate"}

Stamp = tuple[str, int, int, int]

_copies_in_use: WeakKeyDictionary[Reader, PlainCopy | None] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class OpenFile:
    """A file's reader, and the header that it gave."""

    reader: Reader
    header: Header


class DomainSignature(NamedTuple):
    """Enough of a domain to tell most others from it, in a few bytes."""

    counts: tuple[int, ...]
    bounds: tuple[float, ...]
    """Empty for one that may deform."""

    @classmethod
    def of(cls, grid: Domain) -> Self:
        counts = grid.shape if isinstance(grid, Grid) else (grid.size, len(grid.cells))
        return cls(counts, () if may_deform(grid) else tuple(grid.bounds.ravel().tolist()))

    def is_like(self, other: "DomainSignature") -> bool:
        if self == other or self.counts != other.counts or len(self.bounds) != len(other.bounds):
            return self == other
        cell = np.ptp(np.reshape(self.bounds, (2, 3)), axis=0).max() / max(self.counts)
        return bool(np.allclose(self.bounds, other.bounds, rtol=2e-7, atol=0.01 * cell))


def may_deform(grid: Domain) -> bool:
    """A mesh's points may move from step to step, and so may a curvilinear grid's, unless it is a map."""
    return not isinstance(grid, Grid) or (grid.points is not None and not grid.geographic)


class ArrayOutline(NamedTuple):
    """What a series needs to know of an array in one of its files: its steps, their times, and roughly its domain."""

    steps: int | None
    times: Times | None
    grid: DomainSignature


def stamps(files: Iterable[Path]) -> list[Stamp]:
    """Each file's path, size, and times of modification and change.

    They differ whenever the file does, even if its modification time was put back.
    """
    found = []
    for file in files:
        try:
            status = file.stat()
            found.append((str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        except OSError:
            found.append((str(file), -1, 0, 0))
    return found


class Gathered(NamedTuple):
    """Files that are one data set, and the reader that takes them together."""

    kind: type[Reader]
    files: tuple[Path, ...]


def open_file(file: Path, answers: Answers, gathered: Gathered | None = None) -> OpenFile:
    """Open one file, or give the same reader again if neither the file nor its companions have changed.

    With `gathered`, it is the first of those files, and stands for them all.
    """
    if not (file.is_file() or file.is_dir()):
        raise BadInput(f"{file} is {'not a regular file' if file.exists() else 'gone'}.")
    slot = _slot(file, answers, gathered)
    for opened, before in slot:
        if stamps(Path(name) for name, *_ in before) == before:
            return opened
    started = time.time_ns()
    with naming(file):
        reader = _gathering(gathered, answers) if gathered else _reader(file, answers)
        opened = OpenFile(reader, reader.header())
        now = stamps([file, *reader.companions()])
    slot[:] = [(opened, now)] if _settled(now, started) else []
    return opened


def companions_of(file: Path, answers: Answers, array: str | None) -> Sequence[Path]:
    """The other files that this one refers to, found with as little reading as possible. A damaged file has none."""
    try:
        with naming(file):
            return _reader(file, answers).companions(array) if file.is_file() or file.is_dir() else ()
    except BadInput:
        return ()


def array_outlines(file: Path, answers: Answers) -> Mapping[str, ArrayOutline]:
    """The outline of each array in a file, by name.

    These are remembered apart from the header, since a series has more files than there is room for headers.
    """
    now = stamps([file])
    find = _array_outlines if file.is_file() and _settled(now, time.time_ns()) else _array_outlines.__wrapped__
    return find(file, answers, now[0])


@lru_cache(maxsize=2**16)
def _array_outlines(file: Path, answers: Answers, stamp: Stamp) -> Mapping[str, ArrayOutline]:
    with naming(file):
        seen = _reader(file, answers).glance() if file.is_file() else None
    if seen:
        return {array.name: ArrayOutline(array.steps, array.times, DomainSignature(seen[1], ())) for array in seen[0]}
    header, extent_of, shared = open_file(file, answers).header, cache(DomainSignature.of), cache(ArrayOutline)
    return {
        a.name: shared(a.steps, a.times, extent_of(header.other_grids.get(a.name, header.grid))) for a in header.arrays
    }


def _settled(found: list[Stamp], moment: int) -> bool:
    times = [when for _, _, modified, changed in found for when in (modified, changed)]
    return all(moment - when > (SETTLED_AFTER_NS if when % 10**9 else _SETTLED_IN_WHOLE_SECONDS_NS) for when in times)


@lru_cache(maxsize=8)
def _slot(file: Path, answers: Answers, gathered: Gathered | None) -> list[tuple[OpenFile, list[Stamp]]]:
    return []


def _reader(file: Path, answers: Answers) -> Reader:
    kind = reader_type(file)
    if clause := misnamed(file) if kind is None or not file.stat().st_size else "":
        raise Malformed(clause)
    if kind is None:
        raise BadParameter("path", f"{file} is not in a format that can be read. {formats_read()}")
    copy = None
    if is_gzipped(file) and not (kind.gathers or file.name.lower().endswith(kind.suffixes)):
        now = stamps([file])
        copy = (_plain_copy if _settled(now, time.time_ns()) else _plain_copy.__wrapped__)(now[0])
    kind = kind.for_contents(copy.path if copy else file, answers)
    check_heeded(kind, answers, file.name)
    reader = kind(copy.path if copy else file, answers)
    reader.folder, _copies_in_use[reader] = file.parent, copy
    return reader


@lru_cache(maxsize=2)
def _plain_copy(stamp: Stamp) -> PlainCopy:
    return PlainCopy(Path(stamp[0]))


def _gathering(gathered: Gathered, answers: Answers) -> Reader:
    check_heeded(gathered.kind, answers, gathered.files[0].name)
    reader = gathered.kind(gathered.files[0], answers)
    reader.files = gathered.files
    return reader


def check_heeded(kind: type[Reader], answers: Answers, name: str) -> None:
    """Raise `BadParameter` for an answer that this reader doesn't ask for, because its files say that themselves."""
    for answer in fields(answers):
        if getattr(answers, answer.name) is not None and answer.name.removesuffix("_unit") not in kind.asks:
            own = f"states its own {answer.name}"
            raise BadParameter(answer.name, f"{name} {_NEEDLESS.get(answer.name) or own}, so that can't be given.")


def formats_read() -> str:
    """A sentence that lists the formats, for error messages."""
    plain = (suffix for suffix in readable_suffixes() if not suffix.endswith(".gz"))
    return f"TopoPilot reads {', '.join(plain)} and VASP's files, gzipped or not."


@contextmanager
def naming(file: Path) -> Iterator[None]:
    """Turn any failure in the `with` block into `BadInput` that names the file.

    The formats' libraries raise every sort of exception for a damaged file. It is a failure too if the file was saved
    again meanwhile, since what was read may then be partly old and partly new.
    """
    before = stamps([file])[0][:3]

    def changed() -> str:
        is_changed = file.is_file() and stamps([file])[0][:3] != before
        return "it was saved again while it was being read. Try again once it is whole" if is_changed else ""

    try:
        yield
    except (TopoPilotError, MemoryError):
        raise
    except Exception as error:
        raise BadInput(f"{file} can't be read: {changed() or _misnamed(file) or _cause(error)}.") from error
    if said := changed():
        raise BadInput(f"{file} can't be read: {said}.")


def _misnamed(file: Path) -> str:
    """A file that its reader knows by its contents needs no other name."""
    kind = reader_type(file)
    return "" if kind and kind.recognises(file) else misnamed(file)


def _cause(error: Exception) -> str:
    if isinstance(error, Malformed):
        return str(error)
    said = (getattr(error, "strerror", None) or str(error)).strip().partition("\n")[0][:200].rstrip(".:")
    if isinstance(error, PermissionError | FileNotFoundError | IsADirectoryError):
        return said
    return "it is cut off, damaged, or not what its name says" + f" ({said})" * bool(said)

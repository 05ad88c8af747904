"""Opens one file with its reader, and remembers its header until it changes."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.data.times import Times
from topopilot.errors import BadInput, BadParameter, TopoPilotError
from topopilot.formats.reader import Answers, Header, Malformed, Reader
from topopilot.formats.registry import readable_suffixes, reader_type

# A file may change twice within one tick of its file system's clock, and FAT's tick is this long.
SETTLED_AFTER_NS = 2 * 10**9

Stamp = tuple[str, int, int, int]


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


def open_file(file: Path, answers: Answers) -> OpenFile:
    """Open one file, or give the same reader again if neither the file nor its companions have changed."""
    if not (file.is_file() or file.is_dir()):
        raise BadInput(f"{file} is {'not a regular file' if file.exists() else 'gone'}.")
    slot = _slot(file, answers)
    for opened, before in slot:
        if stamps(Path(name) for name, *_ in before) == before:
            return opened
    started = time.time_ns()
    with naming(file):
        reader = _reader(file, answers)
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
    return all(max(modified, changed) < moment - SETTLED_AFTER_NS for _, _, modified, changed in found)


@lru_cache(maxsize=8)
def _slot(file: Path, answers: Answers) -> list[tuple[OpenFile, list[Stamp]]]:
    return []


def _reader(file: Path, answers: Answers) -> Reader:
    kind = reader_type(file)
    if kind is None:
        raise BadParameter("path", f"{file} is not in a format that can be read. {formats_read()}")
    check_heeded(kind, answers, file.name)
    return kind(file, answers)


def check_heeded(kind: type[Reader], answers: Answers, name: str) -> None:
    """Raise `BadParameter` for an answer that this reader doesn't ask for, because its files say that themselves."""
    for answer in fields(answers):
        if getattr(answers, answer.name) is not None and answer.name not in kind.asks:
            raise BadParameter(answer.name, f"{name} states its own {answer.name}, so that can't be given.")


def formats_read() -> str:
    """A sentence that lists the formats, for error messages."""
    return f"TopoPilot reads {', '.join(readable_suffixes())} and VASP's files."


@contextmanager
def naming(file: Path) -> Iterator[None]:
    """Turn any failure in the `with` block into `BadInput` that names the file.

    The formats' libraries raise every sort of exception for a damaged file.
    """
    try:
        yield
    except (TopoPilotError, MemoryError):
        raise
    except Malformed as error:
        raise BadInput(f"{file} can't be read: {error}.") from error
    except Exception as error:
        said = (getattr(error, "strerror", None) or str(error)).strip().partition("\n")[0][:200].rstrip(".")
        raise BadInput(f"{file} can't be read: {said or 'it is damaged'}.") from error

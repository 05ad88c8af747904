"""Outputs appear whole or not at all, and temporary files don't outlast the next run.

A temporary file's name says which process on which machine it belongs to, so that others can tell when it is abandoned.
"""

import errno
import os
import platform
import re
import secrets
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil

from topopilot.errors import BadInput, TopoPilotError

ABANDONED_AFTER_SECONDS = 24 * 3600

_TEMPORARY = re.compile(r"\.topopilot-([0-9a-f]{8})-(\d{1,9})-[0-9a-f]{8}(\..*)?")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@cache
def _machine() -> str:
    """Process ids mean the same to all who get the same text. Containers may share a host's name, and not its ids."""
    name = platform.node()
    with suppress(OSError):
        name += str(Path("/proc/self/ns/pid").readlink())
    return f"{zlib.crc32(name.encode()):08x}"


def _temporary_name(suffix: str = "") -> str:
    return f".topopilot-{_machine()}-{os.getpid()}-{secrets.token_hex(4)}{suffix}"


@contextmanager
def replacing(path: Path, is_disposable: bool = False) -> Iterator[Path]:
    """Yields an empty hidden file with the same suffix, which becomes `path` if the block succeeds.

    It waits until the file is on the disk, unless that `is_disposable`.
    """
    target = Path(os.path.realpath(path))
    temporary = target.with_name(_temporary_name(path.suffix))
    try:
        if target.is_dir():
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        if target.exists() and not target.is_file():
            raise BadInput(f"{path} is not a regular file, so it can't be replaced.")
        if not target.parent.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch(exist_ok=False)
        yield temporary
        # Some file systems report a full disk only now, and a crash must not leave an empty file in place.
        if not is_disposable:
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        if error.filename is not None and Path(os.fsdecode(error.filename)) not in (temporary, target, *target.parents):
            raise
        cause = _cause(error, temporary)
        raise OSError(cause.errno, cause.strerror or str(cause), str(path)) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _cause(error: OSError, unfinished: Path) -> OSError:
    """NumPy and HDF5 don't say why a write fell short, so the system is asked by writing more."""
    if error.errno in (None, errno.EIO):
        try:
            with unfinished.open("ab") as file:
                file.write(bytes(1 << 20))
        except OSError as refusal:
            return refusal
    return error


@contextmanager
def claiming(path: Path) -> Iterator[bool]:
    """Yields whether the name is ours while the block lasts. Of those who ask at once, at most one gets it."""
    ending = f".{zlib.crc32(os.fsencode(path.name)):08x}.claim"
    claim = path.with_name(_temporary_name(ending))
    remove_abandoned(path.parent)
    try:
        with suppress(OSError):  # If the folder can't be written, the write itself will say so.
            path.parent.mkdir(parents=True, exist_ok=True)
            claim.touch()
        yield all(other == claim for other in path.parent.glob(f".topopilot-*{ending}"))
    finally:
        with suppress(OSError):
            claim.unlink()


@contextmanager
def writing_scratch() -> Iterator[None]:
    """Wraps writes to the system's temporary folder, so that the user is told which folder is full."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise TopoPilotError(
            f"The temporary folder {tempfile.gettempdir()} is full. Make room there, or set TMPDIR to another folder."
        ) from error


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yields a private folder in the system's temporary one, and removes it afterwards."""
    folder = Path(tempfile.gettempdir(), _temporary_name())
    remove_abandoned(folder.parent)
    with writing_scratch():
        folder.mkdir(mode=0o700)
    try:
        yield folder
    except OSError as error:
        if not Path(os.fsdecode(error.filename or "")).is_relative_to(folder):
            raise
        with writing_scratch():
            raise
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def remove_leftovers(folder: Path, pid: int) -> None:
    """Removes the temporary files that a killed process on this machine left in a folder."""
    for leftover in folder.glob(f".topopilot-{_machine()}-{pid}-*"):
        _remove(leftover)


def remove_abandoned(folder: Path) -> None:
    """Removes the temporary files of processes that have ended. Of another machine's, only their age tells."""
    with suppress(OSError):
        for leftover in folder.glob(".topopilot-*"):
            with suppress(OSError):
                if (owner := _TEMPORARY.fullmatch(leftover.name)) and (
                    _has_ended(int(owner[2]))
                    if owner[1] == _machine()
                    else time.time() - leftover.lstat().st_mtime > ABANDONED_AFTER_SECONDS
                ):
                    _remove(leftover)


def _has_ended(pid: int) -> bool:
    try:
        return bool(psutil.Process(pid).status() == psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return not psutil.pid_exists(pid)


def _remove(leftover: Path) -> None:
    if leftover.is_dir():
        shutil.rmtree(leftover, ignore_errors=True)
    else:
        leftover.unlink(missing_ok=True)

"""Outputs appear whole or not at all."""

import errno
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from topopilot.errors import BadInput

ABANDONED_AFTER_SECONDS = 24 * 3600


def _temporary_prefix(pid: int | str) -> str:
    return f".topopilot-{pid}-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields an empty hidden file with the same suffix, which becomes `path` if the block succeeds."""
    target = Path(os.path.realpath(path))
    temporary = target.with_name(_temporary_prefix(os.getpid()) + secrets.token_hex(4) + path.suffix)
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
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        if error.filename is not None and Path(os.fsdecode(error.filename)) not in (temporary, target, *target.parents):
            raise
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def remove_leftovers(folder: Path, pid: int) -> None:
    """Removes the temporary files that a killed process left in a folder."""
    for leftover in folder.glob(_temporary_prefix(pid) + "*"):
        leftover.unlink(missing_ok=True)


def remove_abandoned(folder: Path) -> None:
    """Removes the temporary files that nobody was left to remove. Only their age tells, as a folder may be shared."""
    with suppress(OSError):
        for leftover in folder.glob(_temporary_prefix("[0-9]*") + "[0-9a-f]" * 8 + ".*"):
            if time.time() - leftover.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                leftover.unlink()

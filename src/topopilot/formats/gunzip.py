"""A plain copy of a gzipped file, for the libraries that need a file to seek in."""

import gzip
import os
import shutil
import tempfile
import weakref
import zlib
from functools import cache
from pathlib import Path

from topopilot.formats.reader import CUT_OFF, Malformed

_CHUNK = 2**22
_PREFIX = "topopilot-plain-"


class PlainCopy:
    """The file's contents at `path`, in a temporary folder that lasts as long as this object does."""

    def __init__(self, file: Path) -> None:
        _remove_abandoned()
        folder = Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-"))
        self.path = folder / file.stem
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        room = shutil.disk_usage(folder).free // 2
        try:
            with gzip.open(file) as packed, self.path.open("wb") as plain:
                while chunk := packed.read(_CHUNK):
                    if plain.tell() + len(chunk) > room:
                        raise Malformed(f"unpacked, it would take more than half of the room left in {folder.parent}")
                    plain.write(chunk)
        except EOFError as error:
            raise Malformed(CUT_OFF) from error
        except (gzip.BadGzipFile, zlib.error) as error:
            raise Malformed("its name ends in .gz, but it is damaged or isn't gzipped") from error
        if not self.path.stat().st_size:
            raise Malformed("it is empty")


@cache
def _remove_abandoned() -> None:
    """A process that is killed, as a worker is by Stop, leaves its copies to the next one that makes any."""
    import psutil

    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*-*"):
        if (owner := folder.name.removeprefix(_PREFIX).partition("-")[0]).isdecimal() and not psutil.pid_exists(
            int(owner)
        ):
            shutil.rmtree(folder, ignore_errors=True)

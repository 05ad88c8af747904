"""A plain copy of a gzipped file, for the libraries that need a file to seek in."""

import gzip
import shutil
import weakref
import zlib
from contextlib import ExitStack
from pathlib import Path

from topopilot.formats.atomic import scratch_folder, writing_scratch
from topopilot.formats.reader import CUT_OFF, Malformed

_CHUNK = 2**22


class PlainCopy:
    """The file's contents at `path`, in a temporary folder that lasts as long as this object does."""

    def __init__(self, file: Path) -> None:
        weakref.finalize(self, (held := ExitStack()).close)
        folder = held.enter_context(scratch_folder())
        self.path = folder / file.stem
        room = shutil.disk_usage(folder).free // 2
        try:
            with writing_scratch(), gzip.open(file) as packed, self.path.open("wb") as plain:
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

"""A plain copy of a gzipped file, for the libraries that need a file to seek in."""

import gzip
import shutil
import tempfile
import weakref
import zlib
from pathlib import Path

from topopilot.formats.reader import CUT_OFF, Malformed

_CHUNK = 2**22


class PlainCopy:
    """The file's contents at `path`, in a temporary folder that lasts as long as this object does."""

    def __init__(self, file: Path) -> None:
        folder = Path(tempfile.mkdtemp(prefix="topopilot-"))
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

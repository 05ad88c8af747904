"""Files that the browser sends. Each drop gets a new folder, so files keep their names and replace nothing."""

import shutil
from collections.abc import AsyncIterator
from itertools import count
from pathlib import Path, PureWindowsPath

from topopilot.errors import BadInput
from topopilot.formats.atomic import replacing

LARGEST_FILE_BYTES = 4 * 10**9
LARGEST_FILE = "4 GB"


class Uploads:
    """The numbered folders under `root` that this server has made for uploads. It writes in no others."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._own: set[str] = set()

    def begin(self, sizes: dict[str, int]) -> str:
        """Make a folder for files of these names and sizes in bytes, and return its path."""
        for name, size in sizes.items():
            _check_name(name)
            if size > LARGEST_FILE_BYTES:
                raise BadInput(
                    f"{name} is larger than the {LARGEST_FILE} that an upload may have. "
                    "Put it on the machine where TopoPilot runs, and browse for it."
                )
        self._root.mkdir(parents=True, exist_ok=True)
        if sum(sizes.values()) > (free := shutil.disk_usage(self._root).free):
            raise BadInput(f"That doesn't fit on the disk of {self._root}, which has {free / 1e6:,.0f} MB free.")
        numbers = count(1)
        while True:
            folder = self._root / str(next(numbers))
            try:
                folder.mkdir(mode=0o700)
            except FileExistsError:
                continue
            self._own.add(str(folder))
            return str(folder)

    async def receive(self, folder: str, name: str, content: AsyncIterator[bytes]) -> None:
        """Write one file, whole or not at all. Its name may lead through subfolders."""
        _check_name(name)
        file = self._folder(folder) / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(exist_ok=False)
        try:
            with replacing(file) as draft, draft.open("wb") as written:
                async for part in content:
                    written.write(part)
        except BaseException:
            file.unlink(missing_ok=True)
            raise

    def discard(self, folder: str) -> None:
        """Remove what has arrived of an upload that was cancelled, since half a series would pass for a whole one."""
        shutil.rmtree(self._folder(folder), ignore_errors=True)
        self._own.remove(folder)

    def finish(self, folder: str) -> None:
        """Nothing more can be added to the folder, nor can it be discarded."""
        self._own.discard(folder)

    def _folder(self, folder: str) -> Path:
        if folder not in self._own:
            raise BadInput("That upload is over. Drop the files again.")
        return Path(folder)


def _check_name(name: str) -> None:
    """Read as on Windows, a name is split at both kinds of slash."""
    path = PureWindowsPath(name)
    if not path.parts or path.anchor or ".." in path.parts or not name.isprintable():
        raise BadInput(f"{name!r} can't be the name of an uploaded file.")

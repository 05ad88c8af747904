"""Results by key: the latest in memory, and the costly ones on disk. Both have a size limit."""

import os
import pickle
from collections import OrderedDict
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock
from typing import IO, Any

import numpy as np

from topopilot.data.record import Record
from topopilot.formats.atomic import remove_abandoned, replacing, writing_scratch
from topopilot.runtime.records import arrays_in, from_arrays, to_arrays

MEMORY_LIMIT = 512 * 2**20
DISK_LIMIT = 2 * 2**30
_ENTRY_OVERHEAD = 4096
_SMALL_SHARE = 16
# The cache may be put in a folder that holds other things, and removes only files with this ending.
_SUFFIX = ".topopilot.npz"


class MemoryCache:
    """Results by key, up to `limit` bytes. The one that was used longest ago goes first."""

    def __init__(self, limit: int = MEMORY_LIMIT) -> None:
        self._limit, self._size = limit, 0
        self._entries: OrderedDict[str, tuple[Any, int]] = OrderedDict()
        self._lock = Lock()

    def get(self, key: str) -> Any:
        """The result under this key, or None."""
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: str, result: Any) -> None:
        """Callers share the result from here on, so its arrays become read-only."""
        size = _ENTRY_OVERHEAD
        for array in arrays_in(result):
            array.flags.writeable = False
            size += array.nbytes
        with self._lock:
            self._size += size - self._entries.pop(key, (None, 0))[1]
            self._entries[key] = result, size
            while self._size > self._limit and len(self._entries) > 1:
                self._size -= self._entries.popitem(last=False)[1][1]

    def make_room(self, working: int, wanted: Container[str]) -> None:
        """Before work that takes this many bytes, drop the results that it would push out, but for the `wanted` ones.

        That lowers the peak. Half the limit stays in use, and small work drops nothing.
        """
        if working < self._limit // _SMALL_SHARE:
            return
        with self._lock:
            for key in [key for key in self._entries if key not in wanted]:
                if self._size > max(self._limit - working, self._limit // 2):
                    self._size -= self._entries.pop(key)[1]


class Spool:
    """The results that workers sent in one run, by key.

    They are kept in a nameless file, so a long run needs neither memory nor a large cache.
    """

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._offsets: dict[str, int] = {}

    def get(self, key: str) -> Any:
        if self._file is None or key not in self._offsets:
            return None
        self._file.seek(self._offsets[key])
        return pickle.load(self._file)

    def put(self, key: str, result: Any) -> None:
        with writing_scratch():
            self._file = self._file or TemporaryFile()  # noqa: SIM115
            self._offsets[key] = self._file.seek(0, os.SEEK_END)
            pickle.dump(result, self._file)
            self._file.flush()

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # It would try again to write what `put` couldn't.
                self._file.close()


class DiskCache:
    """Results by key, one .npz file each, up to `limit` bytes. The one that was used longest ago goes first.

    A cache that can't be read or written only costs time, so neither is an error.
    """

    def __init__(self, folder: Path, limit: int = DISK_LIMIT) -> None:
        self._folder, self._limit = folder, limit
        self._room = 0

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}{_SUFFIX}"

    def get(self, key: str) -> Any:
        """The result under this key, or None if it is absent or damaged."""
        path = self._path(key)
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
                result = from_arrays(arrays) if arrays["key"] == key else None
        except MemoryError:
            raise
        except Exception:  # Damage shows in many ways, the archive's checksums among them.
            return None
        with suppress(OSError):
            os.utime(path)
        return result

    def holds(self, key: str) -> bool:
        """Whether there is an entry under this key. Asking counts as a use of it."""
        try:
            os.utime(self._path(key))
        except OSError:
            return False
        return True

    def put(self, key: str, result: Record) -> None:
        """Store a result, unless it is larger than the whole cache."""
        arrays: dict[str, Any] = {**to_arrays(result), "key": np.array(key)}
        size = _ENTRY_OVERHEAD + sum(array.nbytes for array in arrays.values())
        if size > self._limit:
            return
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if size > self._room:
                self._make_room(size)
            with replacing(self._path(key), is_disposable=True) as draft:
                np.savez(draft, allow_pickle=False, **arrays)
            self._room -= size

    def _make_room(self, needed: int) -> None:
        """Drop the entries unused for longest, and what killed processes left half written."""
        remove_abandoned(self._folder)
        entries = []
        for path in self._folder.glob(f"*{_SUFFIX}"):
            with suppress(OSError):
                status = path.stat()
                entries.append((status.st_mtime_ns, status.st_size, path))
        free = self._limit - sum(size for _, size, _ in entries)
        # Other processes write here too, so look again after a tenth of the limit.
        self._room = max(needed, self._limit // 10)
        for _, size, path in sorted(entries):
            if free >= self._room:
                break
            path.unlink(missing_ok=True)
            free += size

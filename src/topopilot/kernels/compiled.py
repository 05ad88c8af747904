"""How loops are compiled, and how their machine code is kept."""

import hashlib
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps
from numpy.typing import DTypeLike

from topopilot.kernels.arrays import Array

Loop = TypeVar("Loop", bound=Callable[..., Any])
_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(r"^from (\S+) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel(function: Loop) -> Loop:
    """Compile on first call, without the GIL, and keep the machine code on disk if any folder takes it.

    A kernel is compiled anew for each dtype, layout and writability of its arrays, so its Python wrapper should fix
    those, as `read_only` does. Indices are not checked.
    """
    return _compiled(function)


def in_place_kernel(function: Loop) -> Loop:
    """A `kernel` that makes no array or list, and returns only numbers.

    It counts no references to its arrays. So it compiles sooner, and threads that share an array don't wait for each
    other at every slice and call.
    """
    return _compiled(function, _nrt=False)


def _compiled(function: Loop, **options: bool) -> Loop:
    compiled: Any = numba.njit(nogil=True, no_cfunc_wrapper=True, **options)(function)  # type: ignore[call-overload]
    with suppress(RuntimeError):  # Numba found no writable folder
        compiled._cache = _KernelCache(function)
    return cast(Loop, compiled)


def read_only(array: Array, dtype: DTypeLike | None = None) -> Array:
    """A contiguous view, or copy, for a kernel to read. Each layout and writability would be compiled anew."""
    view = np.require(array, dtype, ("C", "A")).view()
    view.flags.writeable = False
    return view


class _CompileListener(event.Listener):
    def __init__(self, announce: Callable[[], None]) -> None:
        self._announce = announce

    def on_start(self, _: object) -> None:
        self._announce()

    def on_end(self, _: object) -> None:
        pass


def when_compiling(announce: Callable[[], None]) -> AbstractContextManager[object]:
    """Calls `announce` whenever a kernel has to be compiled, which takes seconds."""
    listening: AbstractContextManager[object] = event.install_listener("numba:compile", _CompileListener(announce))
    return listening


@cache
def _digest_of_sources(module: str) -> bytes:
    """A hash of a module's source and of the package's modules that it imports, directly or not."""
    sources: dict[str, bytes] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and name not in sources and (name == module or Path(file).is_relative_to(_PACKAGE)):
            sources[name] = Path(file).read_bytes()
            for origin, members in _IMPORT.findall(sources[name].decode()):
                waiting += [origin, *(f"{origin}.{member}" for member in re.findall(r"\w+", members))]
    return hashlib.sha256(b"".join(sources[name] for name in sorted(sources))).digest()


class _KernelFiles:
    """One file for each signature and processor, renamed into place.

    Numba numbers its files through a shared index, so two processes that compile different signatures at once
    can be handed each other's code.
    """

    def __init__(self, stem: Path, stamp: object) -> None:
        self.stem, self.stamp = stem, stamp

    def _path(self, key: object) -> Path:
        return Path(f"{self.stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc")

    def _seal(self, content: bytes) -> bytes:
        """It covers the content too, since damaged machine code would run, and might give a wrong answer."""
        return hashlib.sha256(repr(self.stamp).encode() + content).hexdigest().encode()

    def load(self, key: object) -> object:
        with suppress(OSError):
            seal, _, content = self._path(key).read_bytes().partition(b"\n")
            if seal == self._seal(content):
                return pickle.loads(content)
        return None

    def save(self, key: object, code: object) -> None:
        draft = Path(f"{self.stem}.{uuid.uuid4().hex[:16]}.tmp")
        try:
            content = dumps(code)  # type: ignore[no-untyped-call]
            draft.write_bytes(self._seal(content) + b"\n" + content)
            draft.replace(self._path(key))
        finally:
            draft.unlink(missing_ok=True)


class _KernelCache(FunctionCache):
    """Goes stale when a module that the kernel can call changes. Numba looks at the kernel's own file alone."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        stamp = (numba.__version__, _digest_of_sources(function.__module__))
        self._cache_file: Any = _KernelFiles(Path(self.cache_path, self._impl.filename_base), stamp)

    def save_overload(self, sig: object, data: object) -> None:
        with suppress(OSError):  # a full disk costs a compilation, not the result
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]

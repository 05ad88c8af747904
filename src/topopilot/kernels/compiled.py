"""How loops are compiled. Numba is imported at the first call of one, so a process that runs none starts sooner."""

import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike

from topopilot.imports import imported_names, importing
from topopilot.kernels.arrays import Array

Loop = TypeVar("Loop", bound=Callable[..., Any])
_PACKAGE = str(Path(__file__).parent.parent)
_listeners: list[Callable[[], None]] = []


def kernel(function: Loop) -> Loop:
    """Compile on first call, without the GIL, and keep the machine code on disk if any folder takes it.

    A kernel is compiled anew for each dtype, layout and writability of its arrays, so its Python wrapper should fix
    those, as `read_only` does. Indices are not checked.
    """
    return cast(Loop, Kernel(function))


def in_place_kernel(function: Loop) -> Loop:
    """A `kernel` that makes no array or list, and returns only numbers.

    It counts no references to its arrays. So it compiles sooner, and threads that share an array don't wait for each
    other at every slice and call.
    """
    return cast(Loop, Kernel(function, _nrt=False))


def inlined(function: Loop) -> Loop:
    """A kernel whose body is copied into each kernel that calls it. That spares a call, and compiles more slowly."""
    return cast(Loop, Kernel(function, inline="always"))


class Kernel:
    """A function that is compiled when Python or another kernel first calls it."""

    def __init__(self, function: Callable[..., Any], **options: object) -> None:
        update_wrapper(self, function)
        self.py_func, self.targetoptions = function, options  # Numba's inliner reads these two.
        # Now, since the files may have been edited by the first call.
        self._digest = _digest_of_sources(function.__module__)

    def __call__(self, *arguments: object, **named: object) -> Any:
        return self.dispatcher(*arguments, **named)

    @cached_property
    def dispatcher(self) -> Any:
        """Numba's, for calls from Python."""
        with importing():
            from topopilot.kernels import machine_code

        return machine_code.for_python(self.py_func, self.targetoptions, self._digest, _announce)

    @cached_property
    def _callee(self) -> Any:
        from topopilot.kernels import machine_code

        return machine_code.for_kernels(self.py_func, self.targetoptions)

    @property
    def _numba_type_(self) -> Any:
        """What Numba takes it for in another kernel."""
        return self._callee._numba_type_


def is_kept(loop: Callable[..., Any]) -> bool:
    """Whether machine code of this kernel is on disk, for any types. It is true too if no folder would take it."""
    from topopilot.kernels import machine_code

    return machine_code.is_kept(cast(Kernel, loop).dispatcher)


def read_only(array: Array, dtype: DTypeLike | None = None) -> Array:
    """A contiguous view, or copy, for a kernel to read. Each layout and writability would be compiled anew."""
    view = np.require(array, dtype, ("C", "A")).view()
    view.flags.writeable = False
    return view


@contextmanager
def when_compiling(listener: Callable[[], None]) -> Iterator[None]:
    """Calls `listener` whenever a kernel has to be compiled, which takes seconds."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def _announce() -> None:
    for listener in tuple(_listeners):
        listener()


@cache
def _digest_of_sources(module: str) -> bytes:
    """A hash of a module's source and of the package's modules that it imports, directly or not."""
    digests: dict[str, bytes] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and name not in digests and (name == module or file.startswith(_PACKAGE)):
            digests[name], imported = _digest_and_imports(file)
            waiting += imported
    return hashlib.sha256(b"".join(digests[name] for name in sorted(digests))).digest()


@cache
def _digest_and_imports(file: str) -> tuple[bytes, set[str]]:
    source = Path(file).read_bytes()
    return hashlib.sha256(source).digest(), imported_names(source.decode(), nested=False)

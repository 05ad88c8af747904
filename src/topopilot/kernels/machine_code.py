"""Numba's dispatchers, and how their machine code is kept. Importing this imports Numba."""

import hashlib
import pickle
import uuid
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import numba
import numba.cpython.hashing  # Code with a set or a dictionary links to symbols that this defines.
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.extending import lower_builtin, type_callable
from numba.core.runtime.nrt import rtsys
from numba.core.serialize import dumps

from topopilot.imports import importing
from topopilot.kernels.prefetch import prefetch

_SECONDS_TO_WAIT = 30  # for another process that compiles the same kernel


def for_python(
    function: Callable[..., Any], options: Mapping[str, object], digest: bytes, before_compiling: Callable[[], None]
) -> Any:
    """A dispatcher whose code is kept on disk, if any folder takes it, for as long as `digest` is the same."""
    dispatcher: Any = numba.njit(nogil=True, no_cfunc_wrapper=True, **options)(function)  # type: ignore[call-overload]
    load_or_compile, locks = dispatcher.compile, ExitStack()
    with suppress(RuntimeError):  # Numba found no writable folder
        dispatcher._cache = _KernelCache(function, digest, before_compiling, locks)

    def compile(signature: object) -> object:
        with global_compiler_lock, importing(), locks:  # Compiling makes as many objects as importing does.
            return load_or_compile(signature)

    dispatcher.compile = compile
    return dispatcher


def for_kernels(function: Callable[..., Any], options: Mapping[str, object]) -> Any:
    """A dispatcher that only compiled code can call. Its code is kept as a part of the caller's."""
    return numba.njit(no_cfunc_wrapper=True, no_cpython_wrapper=True, **options)(function)  # type: ignore[call-overload]


def is_kept(dispatcher: Any) -> bool:
    """Whether any of its code is on disk, or nothing can be put there, so that another process couldn't help."""
    return not isinstance(dispatcher._cache, _KernelCache) or dispatcher._cache._cache_file.holds_any()


@type_callable(prefetch)
def _type_prefetch(context: Any) -> Callable[[Any, Any], Any]:
    return lambda array, index: types.none


@lower_builtin(prefetch, types.Array, types.Integer)  # type: ignore[no-untyped-call, untyped-decorator]
def _lower_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """LLVM's three flags ask for a read, into every level of the cache, of data."""
    data, flag = context.make_array(signature.args[0])(context, builder, arguments[0]).data, ir.IntType(32)
    address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
    declared = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
    hint = cgutils.get_or_insert_function(builder.module, declared, "llvm.prefetch.p0")  # type: ignore[no-untyped-call]
    builder.call(hint, [address, flag(0), flag(3), flag(1)])
    return context.get_dummy_value()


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
        content = self._whole(self._path(key))
        return pickle.loads(content) if content else None

    def holds_any(self) -> bool:
        return any(map(self._whole, self.stem.parent.glob(f"{self.stem.name}.*.nbc")))

    def _whole(self, path: Path) -> bytes:
        """The file's content, or nothing if it is absent, damaged or stale."""
        with suppress(OSError):
            seal, _, content = path.read_bytes().partition(b"\n")
            if seal == self._seal(content):
                return content
        return b""

    def save(self, key: object, code: object) -> None:
        draft = Path(f"{self.stem}.{uuid.uuid4().hex[:16]}.tmp")
        try:
            content = dumps(code)  # type: ignore[no-untyped-call]
            draft.write_bytes(self._seal(content) + b"\n" + content)
            draft.replace(self._path(key))
        finally:
            draft.unlink(missing_ok=True)


class _KernelCache(FunctionCache):
    """Goes stale when a module that the kernel can call changes. Numba looks at the kernel's own file alone.

    A process that has to compile takes a lock, which it adds to `locks`. Any other then waits for its code.
    """

    def __init__(
        self, function: Callable[..., Any], digest: bytes, before_compiling: Callable[[], None], locks: ExitStack
    ) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        self._before_compiling, self._locks = before_compiling, locks
        self._cache_file: Any = _KernelFiles(
            Path(self.cache_path, self._impl.filename_base), (numba.__version__, digest)
        )

    def load_overload(self, sig: object, target_context: object) -> object:
        """Numba's own would first import all that it can compile, which takes a third of a second."""
        rtsys.initialize(target_context)
        if code := self._load_overload(sig, target_context):  # type: ignore[no-untyped-call]
            return code
        self._before_compiling()
        _import_without_blas()
        from filelock import FileLock

        with suppress(OSError, NotImplementedError):  # Without the lock, work may only be done twice.
            self._locks.enter_context(FileLock(f"{self._cache_file.stem}.lock", _SECONDS_TO_WAIT))
        return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]

    def save_overload(self, sig: object, data: object) -> None:
        with suppress(OSError):  # a full disk costs a compilation, not the result
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


def _import_without_blas() -> None:
    """Numba's array functions import SciPy's linear algebra only to learn that it is there, which it always is."""
    from numba.np import linalg

    check, linalg.ensure_blas = linalg.ensure_blas, lambda: None
    try:
        import_module("numba.np.arraymath")
    finally:
        linalg.ensure_blas = check

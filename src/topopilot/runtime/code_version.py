"""Hashes of the code that computes, so that a mended kernel never gives an old answer."""

import hashlib
import inspect
import sys
from functools import cache
from pathlib import Path

from topopilot.kernels.compiled import KERNEL_LAYERS
from topopilot.workflow.node import Node

_COMPUTING_LAYERS = (*KERNEL_LAYERS, "data", "formats", "operations")


@cache
def library_version() -> str:
    package = Path(__file__).parent.parent
    files = sorted(path for layer in _COMPUTING_LAYERS for path in (package / layer).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


@cache
def code_version(operation: type[Node]) -> str:
    """Another package's operation may call any module of that package."""
    package = operation.__module__.partition(".")[0]
    folders = () if package == "topopilot" else getattr(sys.modules.get(package), "__path__", ())
    try:
        modules = sorted(path for folder in folders for path in Path(folder).rglob("*.py"))
        own = b"".join(path.read_bytes() for path in (Path(inspect.getfile(operation)), *modules))
    except (OSError, TypeError):  # Defined in a notebook: nothing says that it is the same code next time.
        own = str(id(operation)).encode()
    return library_version() + hashlib.sha256(own).hexdigest()

"""The version of the code behind a result, which is part of its key in the cache.

Mending a kernel must never leave an old answer in use, and adding a synonym must not throw any away.
"""

import hashlib
import inspect
import json
import secrets
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from topopilot.folders import cache_folder
from topopilot.formats.atomic import replacing
from topopilot.formats.registry import readers
from topopilot.imports import importing
from topopilot.runtime.code_graph import reachable
from topopilot.workflow.node import Node, Root

_PACKAGE = Path(__file__).parent.parent
# Operations can import only from these layers.
_LAYERS = ("operations", "workflow", "formats", "data", "numerics", "topology", "kernels")
# These hand every operation its inputs, and store what it gives.
_ALWAYS_USED = ("topopilot.runtime.executor", "topopilot.runtime.records")
_NUMERICAL_LIBRARIES = ("numpy", "scipy", "numba", "pot", "gudhi", "pyproj")


@cache
def code_version(operation: type[Node]) -> str:
    """A text that changes whenever code that this operation can run does.

    Another package's operation may call anything in that package or in this one. A loader depends on every reader.
    """
    own = _kept_digest(f"{operation.__module__}.{operation.__qualname__}") if _is_ours(operation) else None
    plugged_in = [reader for reader in readers() if not _is_ours(reader)] if issubclass(operation, Root) else []
    return " ".join(
        [own or library_version() + _plug_in_version(operation), *map(_plug_in_version, plugged_in), _libraries()]
    )


@cache
def library_version() -> str:
    """A hash of all of TopoPilot's own code that can shape a result."""
    sources = computing_sources()
    own_code = [Path(file).read_bytes() for file in (__file__, inspect.getfile(reachable))]
    whole = b"\0".join([*sources.values(), *own_code, " ".join(sources).encode()])
    return hashlib.sha256(whole.replace(b"\r\n", b"\n")).hexdigest()


@cache
def computing_sources() -> Mapping[str, bytes]:
    """The text of each module that could take part in a computation, by its dotted name."""
    files = [path for layer in _LAYERS for path in (_PACKAGE / layer).rglob("*.py")]
    files += [_PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py") for module in _ALWAYS_USED]
    names = (".".join(path.parts[len(_PACKAGE.parts) - 1 :]).removesuffix(".py") for path in files)
    return {name.removesuffix(".__init__"): path.read_bytes() for name, path in sorted(zip(names, files, strict=True))}


def digest_of(sources: Mapping[str, bytes], operation: str) -> str | None:
    """A hash of all the code that a class in `operations` can run, if there is one of this dotted name."""
    parts = reachable(sources, operation)
    if operation not in parts:
        return None
    used = "".join(name + parts[name].digest for name in sorted(parts)).encode()
    return hashlib.sha256(b"\0".join([used, *(sources[module] for module in _ALWAYS_USED)])).hexdigest()


def _kept_digest(operation: str) -> str | None:
    """Parsing its sources takes a while, so the outcome is kept on disk until any byte of the library changes."""
    # Like compiled kernels, it goes beside the source, unless the installation is read-only.
    name = f"code-versions.{sys.implementation.cache_tag}.json"
    places = Path(__file__).with_name("__pycache__") / name, cache_folder() / name
    kept: dict[str, str | None] = {}
    for place in places:
        with suppress(OSError, ValueError, KeyError, TypeError):
            kept |= dict(json.loads(place.read_bytes())[library_version()])
    if operation not in kept:
        with importing():
            kept[operation] = digest_of(computing_sources(), operation)
        for place in places:
            with suppress(OSError):
                with replacing(place) as draft:
                    draft.write_text(json.dumps({library_version(): kept}))
                break
    return kept[operation]


@cache
def _libraries() -> str:
    return " ".join(map(version, _NUMERICAL_LIBRARIES))


def _is_ours(plug_in: type) -> bool:
    return plug_in.__module__.partition(".")[0] == "topopilot"


def _plug_in_version(plug_in: type) -> str:
    """A hash of every module in the package that defines this class."""
    package = sys.modules.get(plug_in.__module__.partition(".")[0])
    folders = () if _is_ours(plug_in) else getattr(package, "__path__", ())
    try:
        modules = sorted(path for folder in folders for path in Path(folder).rglob("*.py"))
        source = b"".join(path.read_bytes() for path in (Path(inspect.getfile(plug_in)), *modules))
    except (OSError, TypeError):  # Defined in a notebook: nothing says that it is the same code next time.
        source = secrets.token_bytes()
    return hashlib.sha256(source).hexdigest()

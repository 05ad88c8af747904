"""The version of the code behind a result, which is part of its key in the cache.

Mending a kernel must never leave an old answer in use, and adding a synonym must not throw any away.
"""

import hashlib
import inspect
import json
import re
import secrets
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from topopilot.folders import cache_folder
from topopilot.formats.atomic import replacing
from topopilot.formats.registry import readers
from topopilot.runtime.code_graph import code_parts, digest_of, reachable
from topopilot.workflow.node import Node, Root

_PACKAGE = Path(__file__).parent.parent
# Operations can import only from these layers.
_LAYERS = ("operations", "workflow", "formats", "data", "numerics", "topology", "kernels")
# These hand every operation its inputs, and store what it gives.
_ALWAYS_USED = ("topopilot.runtime.executor", "topopilot.runtime.records")
_NUMERICAL_LIBRARIES = ("numpy", "scipy", "numba", "pot", "gudhi", "pyproj")
_WHOLE_LIBRARY = "topopilot"


@cache
def code_version(operation: type[Node]) -> str:
    """A text that changes whenever code that this operation can run does.

    Another package's operation may call anything in that package or in this one. A loader depends on every reader.
    """
    own = _digests().get(f"{operation.__module__}.{operation.__qualname__}")
    plugged_in = [reader for reader in readers() if not _is_ours(reader)] if issubclass(operation, Root) else []
    return " ".join(
        [own or library_version() + _plug_in_version(operation), *map(_plug_in_version, plugged_in), _libraries()]
    )


def library_version() -> str:
    """A hash of all of TopoPilot's own code that can shape a result."""
    return _digests()[_WHOLE_LIBRARY]


def computing_sources() -> dict[str, bytes]:
    """The text of each module that could take part in a computation, by its dotted name."""
    files = [path for layer in _LAYERS for path in sorted((_PACKAGE / layer).rglob("*.py"))]
    files += [_PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py") for module in _ALWAYS_USED]
    names = (".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts) for path in files)
    return {name.removesuffix(".__init__"): path.read_bytes() for name, path in zip(names, files, strict=True)}


def digests_of(sources: dict[str, bytes]) -> dict[str, str]:
    """For each class in `operations`, by its dotted name, a hash of all the code that it can run."""
    parts = code_parts(sources)
    classes = [
        f"{module}.{name}"
        for module, source in sources.items()
        if module.startswith("topopilot.operations.")
        for name in re.findall(r"^class (\w+)", source.decode(), re.MULTILINE)
    ]
    digests = {name: digest_of(parts, reachable(parts, name).union(_ALWAYS_USED)) for name in classes if name in parts}
    below = digest_of(parts, (name for name in parts if not name.startswith("topopilot.operations")))
    return digests | {_WHOLE_LIBRARY: hashlib.sha256(" ".join([below, *sorted(digests.values())]).encode()).hexdigest()}


@cache
def _digests() -> dict[str, str]:
    """Parsing the sources takes a second, so the outcome is kept on disk until any byte of them changes."""
    sources = computing_sources()
    own_code = [Path(file).read_bytes() for file in (__file__, inspect.getfile(code_parts))]
    stamp = hashlib.sha256(b"\0".join([*sources.values(), *own_code, " ".join(sources).encode()])).hexdigest()
    # Like compiled kernels, it goes beside the source, unless the installation is read-only.
    name = f"code-versions.{sys.implementation.cache_tag}.json"
    places = Path(__file__).with_name("__pycache__") / name, cache_folder() / name
    for place in places:
        with suppress(OSError, ValueError, KeyError, TypeError):
            return dict(json.loads(place.read_bytes())[stamp])
    digests = digests_of(sources)
    for place in places:
        with suppress(OSError):
            with replacing(place) as draft:
                draft.write_text(json.dumps({stamp: digests}))
            break
    return digests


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

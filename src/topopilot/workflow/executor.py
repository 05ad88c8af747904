"""Computes nodes in the calling process, one time step at a time, through the cache."""

import hashlib
import inspect
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, overload

from topopilot.data.base import Record
from topopilot.errors import BadInput
from topopilot.folders import cache_folder
from topopilot.workflow.cache import DiskCache, MemoryCache
from topopilot.workflow.node import Embedding, Node, Root

Progress = Callable[[str], None]

_COMPUTING_LAYERS = ("topology", "data", "formats", "operations")
_memory = MemoryCache()


def quiet(message: str) -> None:
    """Progress that goes nowhere."""


@cache
def _library_version() -> str:
    """Hashing the source, not a version number, means that a mended kernel never gives an old answer."""
    package = Path(__file__).parent.parent
    files = sorted(path for layer in _COMPUTING_LAYERS for path in (package / layer).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


@cache
def _code_version(operation: type[Node]) -> str:
    try:
        own = Path(inspect.getfile(operation)).read_bytes()
    except (OSError, TypeError):  # Defined in a notebook: nothing says that it is the same code next time.
        own = str(id(operation)).encode()
    return _library_version() + hashlib.sha256(own).hexdigest()


@dataclass(frozen=True)
class Findings(Record):
    lines: tuple[str, ...]


class Executor:
    """Serves one run. Files are identified once in it, so use another to see later edits."""

    def __init__(self, progress: Progress = quiet) -> None:
        self._progress = progress
        self._disk = DiskCache(cache_folder() / "results")
        self._keys: dict[tuple[Node, int], str] = {}
        self._identities: dict[tuple[Root, int], object] = {}

    def at(self, node: Node, step: int) -> Any:
        step = self._own_step(node, step)
        if isinstance(node, Embedding):
            return node.evaluate(self, step)
        key = self._key(node, step)
        result = _memory.get(key)
        if result is None and node.stored:
            result = self._disk.get(key)
        if result is None:
            result = self._compute(node, step)
            if node.stored:
                self._disk.put(key, result)
        _memory.put(key, result)
        return result

    def over_time(self, node: Node) -> Sequence[Any]:
        return Steps(self, node)

    def findings(self, node: Node, step: int) -> tuple[str, ...]:
        """They are stored apart, so that reporting on a field doesn't mean making it again."""
        key = f"{self._key(node, self._own_step(node, step))}-findings"
        found = self._disk.get(key)
        if found is None:
            found = Findings(tuple(self.at(node, step).findings()))
            self._disk.put(key, found)
        return tuple(found.lines)

    @staticmethod
    def _own_step(node: Node, step: int) -> int:
        return 0 if node.type.steps is None or node.spans_time else step

    def _compute(self, node: Node, step: int) -> Any:
        when = "" if node.type.steps is None or node.spans_time else f", step {step + 1} of {node.type.steps}"
        if isinstance(node, Root):
            self._progress(f"Reading {node.sources[0].name}{when}")
            result = node.evaluate(self, step)
            if self._identity(node, step) != self._identities[node, step]:
                raise BadInput(f"{node.sources[0].name} changed while it was being read. Try again.")
            return result
        return node.evaluate(_Announcing(self, lambda: self._progress(f"Computing the {node.label}{when}")), step)

    @staticmethod
    def _identity(root: Root, step: int) -> object:
        return [source.identity(step) for source in root.sources]

    def _key(self, node: Node, step: int) -> str:
        if (node, step) not in self._keys:
            below: object
            if isinstance(node, Root):
                below = self._identities.setdefault((node, step), self._identity(node, step))
            else:
                below = [
                    self._key(need, self._own_step(need, at))
                    for need in node.needs()
                    for at in (node.steps_needed(need) if node.spans_time else [node.input_step(step)])
                ]
            parts = [node.name(), _code_version(type(node)), node.params.model_dump(mode="json"), step, below]
            self._keys[node, step] = hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()
        return self._keys[node, step]


class _Announcing:
    """Names the node at work again after each input arrives, since getting one reports other work."""

    def __init__(self, executor: Executor, announce: Callable[[], None]) -> None:
        self._executor, self._announce = executor, announce

    def at(self, node: Node, step: int) -> Any:
        result = self._executor.at(node, step)
        self._announce()
        return result

    def over_time(self, node: Node) -> Sequence[Any]:
        return Steps(self, node)


class Steps(Sequence[Any]):
    """A node's results through time. None is held, so memory doesn't grow with their number."""

    def __init__(self, results: Executor | _Announcing, node: Node) -> None:
        self._results, self._node = results, node

    def __len__(self) -> int:
        return self._node.type.steps or 1

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> list[Any]: ...
    def __getitem__(self, index: int | slice) -> Any:
        steps = range(len(self))[index]
        if isinstance(steps, int):
            return self._results.at(self._node, steps)
        return [self._results.at(self._node, step) for step in steps]

    def __iter__(self) -> Any:
        return (self._results.at(self._node, step) for step in range(len(self)))

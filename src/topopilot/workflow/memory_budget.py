"""Foresees, from headers alone, the work that won't fit in memory, and what would."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from pydantic import ByteSize, TypeAdapter, ValidationError

from topopilot.data.fields import Field
from topopilot.errors import BadInput
from topopilot.workflow.node import Downsizing, Node, Root
from topopilot.workflow.parameters import Question
from topopilot.workflow.registry import catalogue

SETTING = "TOPOPILOT_MEMORY"
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def memory_limit() -> int:
    """The bytes that this process may count on: what it holds and what is free, unless a container or the user says
    less.
    """
    if setting := os.environ.get(SETTING):
        try:
            return int(TypeAdapter(ByteSize).validate_python(setting))
        except ValidationError:
            raise BadInput(f"{SETTING} should be a size such as 8GB, not {setting!r}.") from None
    limit = int(psutil.virtual_memory().available + psutil.Process().memory_info().rss)
    with suppress(OSError, ValueError):
        limit = min(limit, int(_CONTAINER_LIMIT.read_text()))
    return limit


def memory_needed(node: Node) -> int:
    """A low estimate of the peak while this node is computed, in bytes."""
    if node.type.blocks or any(given.type.blocks for given in node.inputs):
        return 0
    if isinstance(node, Root) or node.reads_in_parts:
        return node.type.grid.size * (2 * _sample_bytes(node) + 1)
    fields = [given for given in node.needs() if issubclass(given.type.data, Field)]
    held = sum(field.type.grid.size * _sample_bytes(field) for field in fields)
    return held + max((field.type.grid.size for field in fields), default=0) * node.working_bytes


def _sample_bytes(field: Node) -> int:
    return next((node.sample_bytes for node in field.lineage() if isinstance(node, Root)), 8)


def made(ends: Iterable[Node]) -> list[Node]:
    """The nodes that are computed for the sake of these. A file that is read in parts is never loaded."""
    found: dict[Node, None] = {}
    waiting = list(ends)
    while waiting:
        if (node := waiting.pop()) not in found:
            found[node] = None
            waiting += () if node.reads_in_parts else (*node.inputs, *node.needs())
    return list(found)


def peak_memory(ends: Iterable[Node]) -> int:
    """The most that any node needs, in bytes, among those that are computed for the sake of these."""
    return max(map(memory_needed, made(ends)), default=0)


def size_text(byte_count: int) -> str:
    """A number of bytes for a sentence, in MB or GB."""
    return f"{byte_count / 1e9:,.1f} GB" if byte_count >= 1e9 else f"{byte_count / 1e6:.3g} MB"


@dataclass(frozen=True)
class MemoryShortage:
    """Work that won't fit in memory. Each of `downsizings` would make it fit, if put straight after the loader."""

    problem: str
    downsizings: tuple[tuple[type[Node], Downsizing], ...]

    def error(self) -> BadInput:
        """The shortage as an error for a script, with the calls that would mend it."""
        calls = [
            f"{operation.name()}({', '.join(['field', *(f'{k}={v!r}' for k, v in downsizing.values.items())])})"
            for operation, downsizing in self.downsizings
        ]
        cure = f"Any of these after the loader would fit: {'; '.join(calls)}." if calls else _NO_DOWNSIZING
        return BadInput(f"{self.problem} {cure}")

    def question(self) -> Question:
        """The shortage as a question for a conversation. Raises the `error` if there is nothing to offer."""
        if not self.downsizings:
            raise self.error()
        choices = tuple((downsizing.words, downsizing.meaning) for _, downsizing in self.downsizings)
        return Question("memory", f"{self.problem} How shall I make it fit?", choices)


_NO_DOWNSIZING = "A scalar field that is saved as Zarr, NetCDF or .npy can be read in parts."


def shortage(ends: Sequence[Node], limit: int | None = None) -> MemoryShortage | None:
    """Check that computing these nodes fits in `limit` bytes, by default the `memory_limit`. Gives None if it does."""
    limit = limit or memory_limit()
    worst = max(made(ends), key=memory_needed, default=None)
    if worst is None or memory_needed(worst) <= limit:
        return None
    root = max((node for node in worst.lineage() if not node.inputs), key=lambda node: node.type.grid.size)
    name = root.sources[0].name if isinstance(root, Root) else "the data"
    problem = (
        f"With its {root.type.grid.describe()} points, {name} needs at least {size_text(memory_needed(worst))} of "
        f"memory for the {worst.label}, and there is {size_text(limit)}."
    )
    own = [end for end in ends if root in end.lineage()]
    first_fitting = ((op, next(_fitting(op, root, own, limit), None)) for op in catalogue().values())
    return MemoryShortage(
        problem, tuple((operation, downsizing) for operation, downsizing in first_fitting if downsizing)
    )


def _fitting(operation: type[Node], root: Node, ends: Sequence[Node], limit: int) -> Iterator[Downsizing]:
    def rebuilt(node: Node, downsized: Node) -> Node:
        if not node.inputs:
            return downsized if node == root else node
        inputs = [rebuilt(given, downsized) for given in node.inputs]
        return inputs[0] if type(node) is operation else node.build(inputs, dict(node.params))

    for downsizing in operation.downsizings(root.type):
        with suppress(BadInput):
            downsized = operation.build([root], downsizing.values)
            if peak_memory(rebuilt(end, downsized) for end in ends) <= limit:
                yield downsizing

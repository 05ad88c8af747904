"""Computes nodes in the calling process, one time step at a time, through the cache."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from topopilot.data.fields import Field
from topopilot.data.record import Record
from topopilot.errors import BadInput, TopoPilotError
from topopilot.folders import cache_folder
from topopilot.runtime.cache import DiskCache, MemoryCache, Spool
from topopilot.runtime.code_version import code_version
from topopilot.runtime.pool import Pool
from topopilot.runtime.records import arrays_in
from topopilot.workflow.memory_budget import memory_limit, memory_needed, shortage, size_text
from topopilot.workflow.node import Embedding, Node, Results, Root
from topopilot.workflow.time_labels import counting

Progress = Callable[[str], None]

# Stitching sorts and renumbers what the blocks give, in about this many times their memory.
_STITCHING_FACTOR = 6
_memory = MemoryCache()


def quiet(message: str) -> None:
    """Progress that goes nowhere."""


@dataclass(frozen=True)
class Findings(Record):
    """What the report says of a result, as a record that the cache can store."""

    lines: tuple[str, ...]


class Executor:
    """Gives the results of nodes, from the cache or by computing them.

    An executor serves one run. It looks at each file once, so make another to see later edits. The blocks of a large
    field go to the `pool`. `ends` are all the nodes that the run is for, so that advice on memory suits them all.
    """

    def __init__(
        self,
        progress: Progress = quiet,
        pool: Pool | None = None,
        ends: Sequence[Node] = (),
        memory: MemoryCache = _memory,
        spool: Spool | None = None,
    ) -> None:
        self._progress, self._pool, self.ends = progress, pool or Pool(workers=0), ends
        self._memory, self._spool = memory, spool or Spool()
        self._disk = DiskCache(cache_folder() / "results")
        self._keys: dict[tuple[Node, int], str] = {}
        self._wanted: set[str] = set()
        self._identities: dict[tuple[Root, int], object] = {}

    def at(self, node: Node, step: int) -> Any:
        """A node's result at one time step, given by its position from 0. Its arrays are read-only."""
        step = node.own_step(step)
        if isinstance(node, Embedding):
            return node.evaluate(self, step)
        key = self._key(node, step)
        result = self._memory.get(key)
        if result is None and node.stored:
            result = self._stored(key)
        if result is None:
            result = self._compute(node, step)
            if node.stored and node.is_worth_storing():
                self._disk.put(key, result)
        self._memory.put(key, result)
        return result

    def over_time(self, node: Node) -> Sequence[Any]:
        """A node's results at every time step, each computed when it is asked for."""
        return ResultSeries(self, node)

    def report(self, progress: str) -> None:
        """Pass on a node's own line of progress."""
        self._progress(progress)

    def findings(self, node: Node, step: int) -> tuple[str, ...]:
        """What the report says of a result. It is stored apart, so that reporting on a field doesn't make it again."""
        key = self._entry(node, step, findings=True)
        found = self._stored(key)
        if found is None:
            found = Findings(tuple(self.at(node, step).findings()))
            self._disk.put(key, found)
        return tuple(found.lines)

    def holds(self, node: Node, step: int, findings: bool) -> bool:
        """Whether a worker can be spared this result: it is in the cache, or its file can't even be opened."""
        try:
            return self._disk.holds(self._entry(node, step, findings))
        except BadInput:
            return True

    def receive(self, node: Node, step: int, findings: bool, outcome: Any) -> None:
        """Takes a result or findings that were computed elsewhere, or the error that came instead."""
        key, failed = self._entry(node, step, findings), isinstance(outcome, TopoPilotError)
        outcome = Findings(outcome) if findings and not failed else outcome
        self._spool.put(key, outcome)
        if not failed and not self._disk.holds(key):
            self._disk.put(key, outcome)

    def _entry(self, node: Node, step: int, findings: bool) -> str:
        return self._key(node, node.own_step(step)) + ("-findings" if findings else "")

    def _stored(self, key: str) -> Any:
        received = self._spool.get(key)
        if isinstance(received, TopoPilotError):
            raise received
        return self._disk.get(key) if received is None else received

    def of_blocks(self, node: Node, step: int, what: str, tasks: Sequence[Callable[[], Record]]) -> list[Any]:
        """Run one task for each block of a node's field, on the pool, and give their results in order.

        Each result is stored as it arrives, so a run that is cut short goes on from there.
        """
        stem = f"{self._key(node, node.own_step(step))}-{what.replace(' ', '-')}"
        found: dict[int, Any] = {}
        held, limit = 0, memory_limit()

        def keep(index: int, result: Any) -> None:
            nonlocal held
            found[index], held = result, held + sum(array.nbytes for array in arrays_in(result))
            if held * _STITCHING_FACTOR > limit:
                raise BadInput(
                    f"After {len(found):,} of {len(tasks):,} blocks, there is more of the {what} than fits in "
                    f"{size_text(limit)} of memory. Crop or subsample the field first."
                )
            if self._pool.tally:
                self._pool.tally(f"Blocks of the {what}", len(found), len(tasks))
            else:
                self._progress(f"Computing the {what}, block {len(found)} of {len(tasks)}")

        for index in range(len(tasks)):
            if (result := self._disk.get(f"{stem}-{index}")) is not None:
                keep(index, result)
        lacking = [index for index in range(len(tasks)) if index not in found]
        for place, result in self._pool.outcomes([tasks[index] for index in lacking]):
            if isinstance(result, TopoPilotError):
                raise result
            self._disk.put(f"{stem}-{lacking[place]}", result)
            keep(lacking[place], result)
        self._check_unchanged(node, step)
        return [found[index] for index in range(len(tasks))]

    @cached_property
    def _memory_limit(self) -> int:
        """Asking the system takes longer than a small step of a series does."""
        return memory_limit()

    def _compute(self, node: Node, step: int) -> Any:
        when = f", {counting(node.type.timeline, step, node.result_steps)}" if node.result_steps else ""
        if (needed := memory_needed(node)) > self._memory_limit and (lack := shortage(self.ends) or shortage([node])):
            raise lack.error()
        self._memory.make_room(needed, self._wanted)
        if isinstance(node, Root) or node.reads_in_parts:
            root = next(node.lineage())
            self._progress(f"Reading {root.sources[0].name if isinstance(root, Root) else node.label}{when}")
            result = node.evaluate(self, step)
            self._check_unchanged(node, step)
            return result
        result = node.evaluate(_Announcing(self, lambda: self._progress(f"Computing the {node.label}{when}")), step)
        # A plug-in's slip would otherwise surface in a later operation, under that one's name.
        if not isinstance(result, Record):
            raise TopoPilotError(
                f"{node.name()} should give a {node.type.data.__name__}, and gave {type(result).__name__}."
            )
        if isinstance(result, Field) and (fault := result.fault()):
            raise TopoPilotError(f"{node.name()} gave a field whose values {fault}.")
        return result

    def _check_unchanged(self, node: Node, step: int) -> None:
        step = node.own_step(step)
        if isinstance(node, Root) and self._identity(node, step) != self._identities[node, step]:
            raise BadInput(f"{node.sources[0].name} changed while it was being read. Try again.")
        for given in node.inputs:
            self._check_unchanged(given, node.input_step(step))

    @staticmethod
    def _identity(root: Root, step: int) -> object:
        return [source.identity(step) for source in root.sources]

    def _key(self, node: Node, step: int) -> str:
        if (node, step) not in self._keys:
            below: object
            if isinstance(node, Root):
                below = self._identities.setdefault((node, step), self._identity(node, step))
            else:
                needed = [(need, at) for need in node.needs() for at in node.steps_needed(need, step)]
                below = [self._key(need, need.own_step(at)) for need, at in needed]
            parts = [node.name(), code_version(type(node)), node.params.model_dump(mode="json"), step, below]
            self._keys[node, step] = hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()
            self._wanted.add(self._keys[node, step])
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
        return ResultSeries(self, node)

    def of_blocks(self, node: Node, step: int, what: str, tasks: Sequence[Callable[[], Record]]) -> list[Any]:
        return self._executor.of_blocks(node, step, what, tasks)

    def report(self, progress: str) -> None:
        self._executor.report(progress)


class ResultSeries(Sequence[Any]):
    """A node's results through time. None is held, so memory doesn't grow with their number."""

    def __init__(self, results: Results, node: Node) -> None:
        self._results, self._node = results, node

    def __len__(self) -> int:
        return self._node.type.steps or 1

    def __getitem__(self, index: int | slice) -> Any:
        steps = range(len(self))[index]
        return self._results.at(self._node, steps) if isinstance(steps, int) else [self[step] for step in steps]

    def __iter__(self) -> Iterator[Any]:
        # The inherited one would take an IndexError inside a computation for the end of the series.
        return (self[step] for step in range(len(self)))


def compute(node: Node) -> Any:
    """The node's result, for `Node.compute`. A series gives a sequence that computes each step when it is asked for."""
    results = Executor()
    return results.at(node, 0) if node.result_steps is None else results.over_time(node)

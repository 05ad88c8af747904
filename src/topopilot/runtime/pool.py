"""Where independent tasks run: in this process, on its machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from time import perf_counter
from typing import TYPE_CHECKING, Any

from topopilot.kernels.threads import usable_cores
from topopilot.runtime.tasks import Task, attempt
from topopilot.workflow.memory_budget import memory_limit

if TYPE_CHECKING:
    from distributed import Client

TaskProgress = Callable[[str, int, int], None]
"""Takes what is being done, how many tasks of it are done, and how many there are."""

_SECONDS_WORTH_WORKERS = 10
_BYTES_OF_IDLE_WORKER = 400 * 2**20


class Pool:
    """Runs independent tasks: on the Dask `scheduler` at an address, on so many local `workers`, or here.

    With neither given, it works in this process until the tasks that remain look long enough to repay starting one
    worker for each core. With 0 workers it never starts any.
    """

    def __init__(
        self, scheduler: str | None = None, workers: int | None = None, tally: TaskProgress | None = None
    ) -> None:
        self._scheduler, self._workers, self.tally = scheduler, workers, tally
        self._client: Client | None = None
        self._open = ExitStack()

    @property
    def insists(self) -> bool:
        """Whether even one short task goes to a worker."""
        return bool(self._scheduler or self._workers)

    def count(self, what: str, done: int, total: int) -> None:
        """Report progress to whoever is watching."""
        if self.tally:
            self.tally(what, done, total)

    def outcomes(self, tasks: Sequence[Task], memory: int = 0) -> Iterator[tuple[int, Any]]:
        """Each task's index and its `attempt`, in any order. `memory` is what one of them needs, in bytes."""
        workers = self._workers
        if workers is None:
            workers = min(usable_cores(), memory_limit() // (2 * memory + _BYTES_OF_IDLE_WORKER))
        start, eager = 0, self.insists or self._client is not None
        times: list[float] = []
        while start < len(tasks) and not eager:
            began = perf_counter()
            outcome = attempt(tasks[start])
            times.append(perf_counter() - began)
            yield start, outcome
            start += 1
            # The first task also loads libraries and compiles kernels.
            pace, left = sum(times[1:]) / max(len(times) - 1, 1), len(tasks) - start
            eager = min(workers, left) > 1 and pace * left > _SECONDS_WORTH_WORKERS
        if start < len(tasks):
            from topopilot.runtime import cluster

            if self._client is None:
                self._client = self._open.enter_context(
                    cluster.connected(self._scheduler) if self._scheduler else cluster.local(workers)
                )
            yield from ((start + index, outcome) for index, outcome in cluster.outcomes(self._client, tasks[start:]))

    def close(self) -> None:
        """End any workers that it started."""
        self._open.close()
        self._client = None

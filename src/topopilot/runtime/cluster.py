"""All that touches Dask. It is imported only when a pool needs workers."""

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import dask.config
from distributed import Client, KilledWorker, LocalCluster, as_completed, get_worker

from topopilot.errors import BadInput, TopoPilotError
from topopilot.formats.atomic import scratch_folder, writing_scratch
from topopilot.runtime.code_version import library_version
from topopilot.runtime.tasks import Task, attempt
from topopilot.workflow.memory_budget import SETTING

LOOPBACK = "127.0.0.1"
_SECONDS_TO_CONNECT = 10
_TASKS_AHEAD = 2000
# Ctrl-C reaches the whole process group, and the command decides what follows.
_IGNORE_CTRL_C = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"
_NO_WEB_PAGES: dict[str, list[str]] = {"distributed.scheduler.http.routes": [], "distributed.worker.http.routes": []}


@contextmanager
def local(workers: int) -> Iterator[Client]:
    """Start a Dask cluster on this machine while the `with` block lasts, and give a client of it.

    Whoever reaches a scheduler can run code on it, so it listens on loopback, for holders of a throwaway key.
    """
    with scratch_folder() as scratch, ExitStack() as started:
        started.enter_context(dask.config.set({**_NO_WEB_PAGES, "temporary-directory": str(scratch)}))
        try:
            with writing_scratch():
                cluster = started.enter_context(_local_cluster(workers, scratch))
                client = started.enter_context(Client(cluster, set_as_default=False))  # type: ignore[no-untyped-call]
        except (RuntimeError, OSError) as error:
            raise TopoPilotError(
                f"The worker processes couldn't start ({_in_brief(error.__cause__ or error)}), perhaps for want of "
                "memory. Ask for fewer with --workers, or for none with --workers 0."
            ) from error
        yield client


def _local_cluster(workers: int, scratch: Path) -> LocalCluster:
    return LocalCluster(  # type: ignore[no-untyped-call]
        n_workers=workers,
        threads_per_worker=1,
        host=LOOPBACK,
        security=True,
        dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        memory_limit=0,
        preload=[_IGNORE_CTRL_C],
        local_directory=str(scratch),
        silence_logs=logging.CRITICAL,
    )


def _in_brief(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0].rstrip(".: ")


@contextmanager
def connected(address: str) -> Iterator[Client]:
    """A client of the Dask scheduler at this address. Raises `BadInput` if there is none."""
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise BadInput(f"No Dask scheduler can be reached at {address}: {str(error).rstrip('.')}.") from None
    with client:
        if not client.nthreads():  # type: ignore[no-untyped-call]
            print(f"The scheduler at {address} has no workers yet. Waiting for some.", file=sys.stderr)
        yield client


def outcomes(client: Client, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
    """Run the tasks on the cluster, and yield each one's index and `attempt` as it finishes.

    The scheduler gives a dead worker's tasks to another. A task fails only if it goes on killing them.
    """
    waiting, indices = iter(enumerate(tasks)), {}
    running: Any = as_completed(loop=client.loop)  # type: ignore[no-untyped-call]

    def submit(count: int) -> None:
        for index, task in islice(waiting, count):
            future = client.submit(_on_worker, task, library_version(), pure=False)
            indices[future.key] = index
            running.add(future)

    submit(_TASKS_AHEAD)
    for future in running:
        try:
            outcome = future.result()
        except KilledWorker:
            outcome = TopoPilotError("Every worker that tried it died, most likely for want of memory.")
        except Exception as error:
            raise TopoPilotError(f"The cluster failed ({_in_brief(error)}). Run it again to go on from here.") from None
        yield indices.pop(future.key), outcome
        future.release()
        submit(1)


def _on_worker(task: Task, version: str) -> Any:
    if version != library_version():
        raise RuntimeError("its workers have another version of TopoPilot")
    if limit := get_worker().memory_manager.memory_limit:
        os.environ[SETTING] = str(limit)
    return attempt(task)

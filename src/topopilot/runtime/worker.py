"""A long-lived process that computes and draws, so that a stop is immediate and a crash costs one call."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import product
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from topopilot.errors import Cancelled, TopoPilotError, presentable
from topopilot.formats.atomic import remove_leftovers

if TYPE_CHECKING:  # A front end starts its worker before it imports anything heavy.
    from topopilot.runtime.executor import Progress

Argument = TypeVar("Argument")
Result = TypeVar("Result")
WarmUp = Callable[[], Iterable[None]]
"""Does a little work before each yield. It is given up as soon as a call arrives."""


class Worker:
    """A spawned process that runs one call at a time. It is started when needed, and again after a stop or a crash."""

    def __init__(self, warm_up: WarmUp | None = None) -> None:
        self._warm_up = warm_up
        self._running: tuple[BaseProcess, Connection] | None = None
        self._cancelled = threading.Event()
        self._one_call = threading.Lock()

    def start(self) -> tuple[BaseProcess, Connection]:
        """Start the process unless it is running. Calling this early lets it warm up while the user types."""
        if self._running and not self._running[0].is_alive():
            self.close()
        if not self._running:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, self._warm_up), daemon=True)
            process.start()
            theirs.close()
            self._running = process, ours
        return self._running

    def call(
        self,
        function: Callable[[Argument, "Progress"], Result],
        argument: Argument,
        progress: "Progress" = lambda _: None,
        writes: Iterable[Path] = (),
    ) -> Result:
        """Run `function(argument, progress)` in the process, and return its result. All three must be picklable.

        Raises `Cancelled` after `cancel`, and a `TopoPilotError` for any failure, a crash included. `writes` are the
        files that the call makes, whose drafts are removed if it is cut short.
        """
        with self._one_call:
            self._cancelled.clear()
            process, connection = self.start()
            pid, folders = process.pid or 0, {file.parent for file in writes}
            try:
                connection.send(folders)
                connection.send((function, argument))
                kind, content = self._wait(connection, progress)
            except BaseException as error:
                status = self.close()
                for folder in folders:
                    remove_leftovers(folder, pid)
                if isinstance(error, KeyboardInterrupt):
                    raise Cancelled("Stopped.") from None
                if isinstance(error, EOFError | ConnectionError):
                    raise TopoPilotError(_death(status)) from None
                raise
        if kind == "failed":
            raise content
        result: Result = content
        return result

    def _wait(self, connection: Connection, progress: "Progress") -> tuple[str, Any]:
        while not self._cancelled.is_set():
            if connection.poll(0.05):
                kind, content = connection.recv()
                if kind != "progress":
                    return kind, content
                progress(content)
        raise Cancelled("Stopped.")

    def cancel(self) -> None:
        """End the call in progress by killing the process. It may be called from any thread."""
        self._cancelled.set()

    def close(self) -> int | None:
        """End the process, and give its exit status."""
        if not self._running:
            return None
        (process, connection), self._running = self._running, None
        process.kill()
        process.join()
        connection.close()
        return process.exitcode


def _death(status: int | None) -> str:
    cause = "was killed, most likely for want of memory" if status == -9 else f"crashed (status {status})"
    return f"The process that computes {cause}."


def _serve(connection: Connection, warm_up: WarmUp | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent decides.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # The parent's output may be a protocol.
    folders: set[Path] = set()
    threading.Thread(target=_end_with_parent, args=(folders,), daemon=True).start()
    with suppress(Exception):  # Whatever fails here fails again in the call that needs it, and is reported then.
        for _ in warm_up() if warm_up else ():
            if connection.poll():
                break
    with suppress(EOFError, ConnectionError):
        while True:
            folders |= connection.recv()
            request = connection.recv_bytes()
            try:
                function, argument = pickle.loads(request)
                reply = "done", function(argument, lambda message: connection.send(("progress", message)))
            except Exception as error:
                reply = "failed", presentable(error)
            connection.send(reply)
    _end_with_parent(folders)


def _end_with_parent(folders: set[Path]) -> None:
    """If the parent is killed, only this process is left to clear the `folders` in which the two have written."""
    if parent := multiprocessing.parent_process():
        parent.join()
        with suppress(OSError):
            for folder, pid in product(list(folders), (parent.pid or 0, os.getpid())):
                remove_leftovers(folder, pid)
        os._exit(1)

"""The units of work that a pool runs, here or on a cluster."""

from collections.abc import Callable
from typing import Any

from topopilot.errors import presentable

Task = Callable[[], Any]


def attempt(task: Task) -> Any:
    """Run a task, and return its result, or its failure as an error that another process can unpickle."""
    try:
        return task()
    except Exception as error:
        return presentable(error)

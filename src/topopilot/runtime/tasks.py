"""The units of work that a pool runs, here or on a cluster."""

from collections.abc import Callable
from typing import Any

from topopilot.errors import presentable

Task = Callable[[], Any]


def attempt(task: Task) -> Any:
    """The task's result, or its failure."""
    try:
        return task()
    except Exception as error:
        return presentable(error)

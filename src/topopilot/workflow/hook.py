"""The one way up from a node or a workflow to the runtime.

This layer describes workflows, and knows nothing of how they are run. Yet `node.compute()` is what users want to
write. So the package root, which may know every layer, hands this module a function that finds the runtime's functions
by name, and the convenience methods call through it.
"""

from collections.abc import Callable
from typing import Any

_find: Callable[[str], Callable[..., Any]]


def set_runtime(find: Callable[[str], Callable[..., Any]]) -> None:
    """Say how the runtime's functions are found. The package root calls this once, when it is imported."""
    global _find
    _find = find


def runtime(name: str) -> Callable[..., Any]:
    """The runtime's function of this name, out of those that `_RUNTIME` lists in the package root."""
    return _find(name)

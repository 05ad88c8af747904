"""The catalogue of operations. Ours and other packages' come in by the same entry points."""

import warnings
from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points

from rapidfuzz import process

from topopilot.errors import BadInput
from topopilot.workflow.node import Node

GROUP = "topopilot.operations"


@cache
def catalogue() -> dict[str, type[Node]]:
    """Each entry point names an iterable of operation classes. One that is broken is named and skipped."""
    found: dict[str, type[Node]] = {}
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: (entry.name != "topopilot", entry.name)):
        try:
            offered: Iterable[type[Node]] = entry.load()
            named = {operation.name(): operation for operation in offered}
            if clashes := named.keys() & found.keys():
                raise BadInput(f"the name {min(clashes)} is taken")
        except Exception as error:
            if entry.name == "topopilot":
                raise
            warnings.warn(f"Skipped the operations of {entry.value}: {error}", stacklevel=1)
        else:
            found |= named
    return found


def operation_named(name: str) -> type[Node]:
    if name not in catalogue():
        nearest = process.extract(name, list(catalogue()), limit=1)[0][0]
        raise BadInput(f"There is no operation {name!r}. The nearest is {nearest}; `topopilot operations` lists all.")
    return catalogue()[name]

"""Loads the classes that packages offer through entry points. TopoPilot's own come in the same way, first."""

import warnings
from collections.abc import Callable, Iterable
from importlib.metadata import entry_points
from typing import TypeVar

from topopilot.imports import importing

Offered = TypeVar("Offered")


def load_entry_points(
    what: str, check: Callable[[object], Offered], claims: Callable[[Offered], Iterable[str]], claim: str
) -> list[Offered]:
    """Every class in the entry point group `topopilot.<what>`. An entry point names one class, or several.

    `check` raises for a class that is unfit. `claims` gives what no other entry point may have, such as a reader's
    suffixes, and `claim` is the word for one of those. An entry point that fails in any way is skipped with a warning,
    so that one broken plug-in doesn't stop the program.
    """
    found: list[Offered] = []
    entries = entry_points(group=f"topopilot.{what}")
    for entry in sorted(entries, key=lambda entry: (entry.name != "topopilot", entry.name)):
        try:
            with importing():
                loaded = entry.load()
            offered = list(map(check, [loaded] if isinstance(loaded, type) else loaded))
            wanted, taken = ({name for one in group for name in claims(one)} for group in (offered, found))
            if wanted & taken:
                raise ValueError(f"the {claim} {min(wanted & taken)} is taken")
        except (Exception, SystemExit) as error:
            if entry.name == "topopilot":
                raise
            warnings.warn(f"Skipped the {what} of {entry.value}: {error}", stacklevel=1)
        else:
            found += offered
    return found

"""Heavy imports, made quicker, and the imports that a source has."""

import gc
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """Pauses the garbage collector, which would search all of a library's new objects many times and free none."""
    was_on, modules = gc.isenabled(), len(sys.modules)
    if was_on:
        gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules and not gc.get_freeze_count():
            gc.freeze()  # With the next line, it puts them in the oldest generation unsearched.
            gc.unfreeze()
        if was_on:
            gc.enable()


def imported_names(source: str, nested: bool) -> set[str]:
    """The dotted names of all that a source imports, and of the modules that it takes them from.

    `nested` includes the imports in functions and other blocks. Prose may add names that stand for nothing.
    """
    names = set()
    for origin, members in re.findall(rf"\n{' *' * nested}(?:from (\S+) )?import (\([^)]*\)|.*)", f"\n{source}"):
        names |= {origin, *(f"{origin}.{member}".lstrip(".") for member in re.findall(r"[\w.]+", members))}
    return names - {""}

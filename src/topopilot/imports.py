"""Heavy imports, made quicker."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """Pauses the garbage collector, which would search all of a library's new objects many times and free none."""
    was_on, modules = gc.isenabled(), len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules and not gc.get_freeze_count():
            gc.freeze()  # With the next line, it puts them in the oldest generation unsearched.
            gc.unfreeze()
        if was_on:
            gc.enable()

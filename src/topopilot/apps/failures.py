"""How commands end when something goes wrong: one message on standard error, and no traceback."""

import atexit
import gc
import io
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from topopilot.errors import Cancelled, TopoPilotError, explain

UNHEARD, BAD_INPUT, INTERRUPTED = 1, 2, 130


def printable(text: str) -> str:
    """Names from files can't send commands to the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


@contextmanager
def explained_failures() -> Iterator[None]:
    """Run a command in the `with` block, and end it with a message and an exit status if it fails or is stopped."""
    _prepare_streams()
    atexit.register(gc.freeze)  # Or Python would spend half a second on freeing every library, object by object.
    warnings.formatwarning = lambda message, *_, **__: printable(f"Warning: {message}\n")
    try:
        try:
            yield
        finally:
            _flush()
    except BrokenPipeError:  # The reader has seen enough, as `head` has.
        sys.exit(UNHEARD)
    except (KeyboardInterrupt, Cancelled):
        print("Stopped.", file=sys.stderr)
        sys.exit(INTERRUPTED)
    except (TopoPilotError, OSError, MemoryError) as error:
        print(printable(explain(error)), file=sys.stderr)
        sys.exit(BAD_INPUT)


def _prepare_streams() -> None:
    """None of them is missing, and no byte or character is beyond it."""
    for name, errors in (("stdin", "surrogateescape"), ("stdout", "replace"), ("stderr", "replace")):
        if getattr(sys, name) is None:
            nowhere = os.open(os.devnull, os.O_RDWR)  # It takes the closed one's number, for workers to inherit.
            os.set_inheritable(nowhere, True)
            setattr(sys, name, os.fdopen(nowhere, "r" if name == "stdin" else "w"))
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            with suppress(io.UnsupportedOperation):  # An input that is partly read stays as it is.
                stream.reconfigure(errors=errors)


def _flush() -> None:
    """What can't be written is dropped, or Python would try again as it ends, and print its own error."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise

"""How commands end when something goes wrong: one message on standard error, and no traceback."""

import io
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from topopilot.errors import Cancelled, TopoPilotError, explain

BAD_INPUT, INTERRUPTED = 2, 130


def printable(text: str) -> str:
    """Names from files can't send commands to the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


@contextmanager
def explained_failures() -> Iterator[None]:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    warnings.formatwarning = lambda message, *_, **__: printable(f"Warning: {message}\n")
    try:
        yield
    except (KeyboardInterrupt, Cancelled):
        print("Stopped.", file=sys.stderr)
        sys.exit(INTERRUPTED)
    except (TopoPilotError, OSError, MemoryError) as error:
        print(printable(explain(error)), file=sys.stderr)
        sys.exit(BAD_INPUT)

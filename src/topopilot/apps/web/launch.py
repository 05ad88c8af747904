"""Starts the app from a command line, and opens it."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from threading import Event, Timer
from typing import TextIO
from urllib.parse import urlsplit

from topopilot.apps.web.server import serve
from topopilot.apps.web.settings import Settings
from topopilot.conversation.session import Conversation
from topopilot.runtime.worker import Worker

_SECONDS_TO_OPEN = 30


def run(settings: Settings, out: Path, port: int, browser: bool, worker: Worker) -> None:
    """Serve the app on a new conversation, until Ctrl-C."""
    with (
        closing(Conversation(settings.orchestrator(), out, live=True, saved=True, worker=worker)) as conversation,
        opened(conversation, port, browser, sys.stdout, settings),
        suppress(KeyboardInterrupt),
    ):
        print("Ctrl-C ends it.", file=sys.stderr)
        Event().wait()


@contextmanager
def opened(
    conversation: Conversation, port: int, browser: bool, tell: TextIO, settings: Settings | None = None
) -> Iterator[None]:
    """Serves the app, and prints its address to `tell`."""
    with serve(conversation, port, settings) as address, ExitStack() as stack:
        used = urlsplit(address).port
        print(f"TopoPilot is at {address}", file=tell, flush=True)
        print(
            f"It holds your key. From another machine, first run: ssh -L {used}:127.0.0.1:{used} HOST", file=sys.stderr
        )
        has_screen = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
        if browser and has_screen:
            with suppress(OSError):
                stack.enter_context(_in_browser(address))
        yield


@contextmanager
def _in_browser(address: str) -> Iterator[None]:
    """Through a private file, since every user of the machine can read a browser's command line.

    It lies in the home folder, as a sandboxed browser may see neither hidden folders nor the temporary one.
    """
    with NamedTemporaryFile("w", prefix="topopilot-", suffix=".html", dir=Path.home()) as page:
        page.write(f'<meta http-equiv="refresh" content="0;url={address}"><a href="{address}">Open TopoPilot</a>')
        page.flush()
        # In a process of its own: our output may be a protocol, and Ctrl-C mustn't reach the browser.
        command, nowhere = [sys.executable, "-I", "-m", "webbrowser", Path(page.name).as_uri()], subprocess.DEVNULL
        subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)
        removal = Timer(_SECONDS_TO_OPEN, page.close)
        removal.start()
        try:
            yield
        finally:
            removal.cancel()

"""Starts the app from a command line, and opens it."""

import atexit
import os
import sys
import webbrowser
from contextlib import closing, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from threading import Event, Thread, Timer
from urllib.parse import urlsplit

from topopilot.apps.web.settings import Settings
from topopilot.conversation.session import Conversation

_SECONDS_TO_OPEN = 20


def run(settings: Settings, out: Path, port: int, browser: bool) -> None:
    with closing(Conversation(settings.orchestrator(), out, live=True, saved=True)) as conversation:
        # Imported after the worker has been started, which warms up meanwhile.
        from topopilot.apps.web.server import serve

        with serve(conversation, port, settings) as address, suppress(KeyboardInterrupt):
            print(f"TopoPilot is at {address}", flush=True)
            port = urlsplit(address).port or port
            tunnel = f"ssh -L {port}:127.0.0.1:{port} HOST"
            print(f"The address holds your key. From another machine, first run: {tunnel}", file=sys.stderr)
            print("Ctrl-C ends it.", file=sys.stderr)
            if browser:
                open_in_browser(address)
            Event().wait()


def open_in_browser(address: str) -> None:
    """Through a private file, since a browser's command line can be read by every user of the machine.

    It lies in the home folder, as a sandboxed browser may see neither hidden folders nor the temporary one.
    """
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        return
    with suppress(OSError):
        page = NamedTemporaryFile("w", prefix="topopilot-", suffix=".html", dir=Path.home())  # noqa: SIM115
        page.write(f'<meta http-equiv="refresh" content="0;url={address}"><a href="{address}">Open TopoPilot</a>')
        page.flush()
        atexit.register(page.close)
        Thread(target=webbrowser.open, args=(Path(page.name).as_uri(),), daemon=True).start()
        removal = Timer(_SECONDS_TO_OPEN, page.close)
        removal.daemon = True
        removal.start()

"""Serves on standard input and output, or by streamable HTTP on loopback."""

import os
import secrets
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from topopilot.apps.loopback import HOST, listen, web_server
from topopilot.conversation.relay.folders import Folders
from topopilot.errors import BadInput
from topopilot.folders import state_folder

_SHORTEST_TOKEN = 16


def places(folders: Sequence[Path], out: Path | None) -> Folders:
    """Return the folders that the options stand for. If `out` is given, nothing is written outside it.

    Hosts often start servers at the root or at home, so those aren't opened unless they are named.
    """
    given = [folder.absolute() for folder in folders]
    if missing := [folder for folder in given if not folder.is_dir()]:
        raise BadInput(f"--folder {missing[0]} isn't a folder.")
    if not given and not Path.home().resolve().is_relative_to(Path.cwd()) and Path.cwd().parent != Path.cwd():
        given = [Path.cwd()]
    unnamed = out.absolute() if out else (given[0] if given else state_folder()) / "topopilot-output"
    return Folders(given or [unnamed], unnamed, given[0] if given and not out else unnamed)


async def on_stdio(server: Server[Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A cancelled task would wait for the thread that reads the input.
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


def _behind_token(app: ASGIApp, token: str) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not secrets.compare_digest(given.encode(), token.encode()):
                refusal = PlainTextResponse("This server needs its token.", 401, {"WWW-Authenticate": "Bearer"})
                return await refusal(scope, receive, send)
        await app(scope, receive, send)

    return guarded


async def on_http(server: Server[Any], port: int) -> None:
    """Prints its address, and the token unless the user chose it. The SDK refuses a foreign Host or Origin."""
    chosen = os.environ.get("TOPOPILOT_MCP_TOKEN")
    if chosen and len(chosen) < _SHORTEST_TOKEN:
        raise BadInput(f"TOPOPILOT_MCP_TOKEN needs at least {_SHORTEST_TOKEN} characters.")
    token = chosen or secrets.token_urlsafe()
    with listen(port) as listener:
        print(f"MCP server: http://{HOST}:{listener.getsockname()[1]}/mcp")
        print(f"Authorization: Bearer {'$TOPOPILOT_MCP_TOKEN' if chosen else token}")
        sys.stdout.flush()
        app = _behind_token(server.streamable_http_app(host=HOST), token)
        await web_server(app).serve([listener])

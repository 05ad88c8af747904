"""Serves the page with trame, on a thread of its own."""

import asyncio
import errno
import json
import os
import secrets
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Thread
from typing import Any

from aiohttp import web
from trame.app import get_server
from trame_client.module import vue3
from trame_vuetify.module import v3 as vuetify

from topopilot.apps.web.api import Api
from topopilot.apps.web.guard import guard
from topopilot.apps.web.settings import Settings
from topopilot.conversation.session import Conversation
from topopilot.errors import BadInput

HOST = "127.0.0.1"
_STATIC = Path(__file__).with_name("static")
_PUBLISHED = ("conversation", "picture", "activity", "work", "offers")


@contextmanager
def serve(conversation: Conversation, port: int = 0, settings: Settings | None = None) -> Iterator[str]:
    """Gives the address to open, key and all. The page follows the conversation, whoever takes its turns.

    `settings` are those of the conversation's orchestrator. Without them the page has no box to type in.
    """
    started: Future[tuple[str, Any]] = Future()
    thread = Thread(target=lambda: asyncio.run(_run(conversation, port, settings, started)), daemon=True)
    thread.start()
    address, stop = started.result()
    try:
        yield address
    finally:
        conversation.stop()
        stop()
        thread.join(5)


async def _run(conversation: Conversation, port: int, settings: Settings | None, started: Future[Any]) -> None:
    key = secrets.token_hex(16)  # No capitals, as trame lowers the socket's address.
    loop = asyncio.get_running_loop()
    try:
        server = _trame(key)

        def update(name: str, value: Any) -> None:
            with server.state:
                server.state[name] = _sendable(value)

        def publish(name: str, value: Any) -> None:
            with suppress(RuntimeError):  # The loop has closed, and a turn is still ending.
                loop.call_soon_threadsafe(update, name, value)

        def bind(wslink: Any) -> None:
            guard(wslink.app, key)
            wslink.app.add_routes([*api.routes(f"/{key}/api"), *_page_routes(key)])

        def ready(**_: Any) -> None:
            address = f"http://{HOST}:{server.port}/{key}/"
            started.set_result((address, lambda: asyncio.run_coroutine_threadsafe(server.stop(), loop)))

        with closing(Api(conversation, settings, publish)) as api:
            server.controller.on_server_bind.add(bind)
            server.controller.on_server_ready.add(ready)
            # Started only now, it doesn't compete with the page's loading.
            server.controller.on_client_connected.add(lambda: loop.run_in_executor(None, api.warm_up))
            quietly = {"open_browser": False, "show_connection_info": False, "timeout": 0}
            await server.start(port, thread=True, host=HOST, backend="aiohttp", exec_mode="coroutine", **quietly)
    except Exception as error:
        if started.done():
            raise
        if isinstance(error, OSError) and error.errno in (errno.EADDRINUSE, errno.EACCES):
            error = BadInput(f"Port {port} can't be used: {os.strerror(error.errno)}. --port 0 picks a free one.")
        started.set_exception(error)


def _sendable(value: Any) -> Any:
    """One file's name that isn't UTF-8 would keep the whole state from reaching the page."""
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def _trame(key: str) -> Any:
    """Every route, trame's own included, lies under the key."""
    os.environ["TRAME_ARGS"] = ""  # Or it would take our command line for its own.
    server = get_server(f"topopilot-{secrets.token_hex(4)}", client_type="vue3")
    server.cli.set_defaults(ws=f"{key}/ws")
    folders = {"": vue3.www, "/static": _STATIC, **{f"/{name}": path for name, path in vuetify.serve.items()}}
    server.enable_module(
        {
            "www": "",
            "serve": {key + name: path for name, path in folders.items()},
            "styles": [*vuetify.styles, "static/app.css"],
            "scripts": vuetify.scripts,
            "module_scripts": ["static/main.js"],
            "vue_use": ["TopoPilot"],
        }
    )
    bindings = " ".join(f':{name}="{name}"' for name in _PUBLISHED)
    server.state.update(dict.fromkeys(_PUBLISHED))
    server.state.trame__title = "TopoPilot"
    server.state.trame__template_main = f"<tp-app {bindings} />"
    server.state.trame__template_error = '<tp-app :offline="true" />'
    return server


def _page_routes(key: str) -> list[web.RouteDef]:
    """trame's own page has its name and an inline script, and lets a query point it at another server."""
    client = next(Path(vue3.www).glob("assets/index-*.js")).name
    html = (_STATIC / "index.html").read_text(encoding="utf-8").replace("CLIENT", client)

    async def page(request: web.Request) -> web.Response:
        if request.path_qs != f"/{key}/":
            raise web.HTTPFound(f"/{key}/")
        return web.Response(text=html, content_type="text/html")

    async def socket_address(request: web.Request) -> web.Response:
        return web.json_response({"sessionURL": f"ws://{request.host}/{key}/ws"})

    pages = [web.get(f"/{key}{rest}", page) for rest in ("", "/", "/index.html")]
    return [*pages, web.post(f"/{key}/paraview/", socket_address)]

"""Serves the page, its API and its state, on a thread of its own."""

import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Thread

from starlette.applications import Starlette
from starlette.routing import Mount, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket
from trame_client.module import vue3
from trame_vuetify.module import v3 as vuetify

from topopilot.apps.loopback import HOST, listen, web_server
from topopilot.apps.web.api import Api
from topopilot.apps.web.broadcast import Broadcast
from topopilot.apps.web.guard import guarded
from topopilot.apps.web.settings import Settings
from topopilot.conversation.session import Conversation

_LONGEST_REQUEST_BYTES = 2**20
_STATIC = Path(__file__).with_name("static")
# Two of trame's packages supply Vue, Vuetify and its fonts as files, so the page needs no network and no build.
_FOLDERS = {"/static": _STATIC, "/vue": vue3.www, "/vuetify": vuetify.serve_path, "/roboto": vuetify.roboto_path}


@contextmanager
def serve(conversation: Conversation, port: int = 0, settings: Settings | None = None) -> Iterator[str]:
    """Serve the app while the `with` block lasts, and give the address to open, which holds the secret key.

    The page follows the conversation, whoever takes its turns. `settings` describe the conversation's orchestrator;
    without them the page has no box to type in. Port 0 picks a free port.
    """
    key, state = secrets.token_hex(16), Broadcast()
    with listen(port) as listener, closing(Api(conversation, settings, state.publish)) as api:
        address = f"http://{HOST}:{listener.getsockname()[1]}/{key}/"
        server = web_server(guarded(_app(key, api, state), key))
        thread = Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield address
        finally:
            conversation.stop()
            server.should_exit = True
            thread.join(5)


def _app(key: str, api: Api, state: Broadcast) -> Starlette:
    async def follow(socket: WebSocket) -> None:
        # Started only now, the drawing process doesn't compete with the page's loading.
        api.warm_up_soon()
        await state.send_to(socket)

    routes = [
        Mount("/api", routes=api.routes()),
        WebSocketRoute("/ws", follow),
        *(Mount(path, StaticFiles(directory=folder, follow_symlink=True)) for path, folder in _FOLDERS.items()),
        Mount("/", StaticFiles(directory=_STATIC, html=True, follow_symlink=True)),
    ]
    return Starlette(routes=[Mount(f"/{key}", routes=routes)], max_body_size=_LONGEST_REQUEST_BYTES)

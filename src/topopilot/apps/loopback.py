"""A web server that only this machine can reach, for the browser app and for MCP over HTTP."""

import os
import socket

import uvicorn
from starlette.types import ASGIApp

from topopilot.errors import BadInput

HOST = "127.0.0.1"


def listen(port: int) -> socket.socket:
    """Open a listening socket on the loopback interface. With port 0 the system picks a free one."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise BadInput(
            f"Port {port} can't be used: {os.strerror(error.errno or 0)}. --port 0 picks a free one."
        ) from None
    # Connections inherit this. Without it, a body waits about 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def web_server(app: ASGIApp) -> uvicorn.Server:
    """A server for the app, to be given a socket from `listen`. It logs no request, as a path may hold a key."""
    config = uvicorn.Config(
        app, ws="wsproto", log_config=None, log_level="error", proxy_headers=False, timeout_graceful_shutdown=1
    )
    return uvicorn.Server(config)

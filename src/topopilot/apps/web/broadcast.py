"""Sends the page's state to every open page, over WebSockets that carry nothing the other way."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Lock
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect


class Broadcast:
    """Named values. A page gets all of them when it connects, and then a JSON object of those that have changed.

    A page on a slow link skips to the latest values, so nothing piles up for it.
    """

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}
        self._wakers: set[Callable[[], object]] = set()
        self._lock = Lock()

    def publish(self, name: str, value: Any) -> None:
        """Set one value. It may be called from any thread."""
        # A browser can't parse NaN, nor show the bytes of a file name that isn't UTF-8.
        text = json.dumps(value, ensure_ascii=False).encode(errors="replace")
        plain = json.loads(text, parse_constant=lambda _: None)
        with self._lock:
            self._values = self._values | {name: plain}
            for wake in self._wakers:
                wake()

    async def send_to(self, socket: WebSocket) -> None:
        """Keep one page up to date, until it disconnects."""
        await socket.accept()
        changed = asyncio.Event()
        wake = partial(asyncio.get_running_loop().call_soon_threadsafe, changed.set)
        with self._lock:
            self._wakers.add(wake)
        sending = asyncio.create_task(self._send_changes(socket, changed))
        try:
            await socket.receive()
        finally:
            sending.cancel()
            with self._lock:
                self._wakers.remove(wake)

    async def _send_changes(self, socket: WebSocket, changed: asyncio.Event) -> None:
        sent: dict[str, Any] = {}
        with suppress(WebSocketDisconnect):
            while True:
                changed.clear()
                latest = self._values
                if news := {name: value for name, value in latest.items() if name not in sent or sent[name] != value}:
                    await socket.send_json(news)
                sent = latest
                await changed.wait()

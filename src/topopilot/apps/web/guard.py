"""Who may talk to the server: this machine's browser, from the app's own page, with the key.

The key is the first part of every path, the WebSocket's included. A cookie would also be sent to any other user's
server on this machine, as cookies ignore ports.
"""

import hmac
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, since a tunnel's near end may have another than ours.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    # Vue compiles its templates, and Vuetify writes styles.
    "Content-Security-Policy": "default-src 'self'; script-src 'self' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def guarded(app: ASGIApp, key: str) -> ASGIApp:
    """The app behind checks of the Host, the Origin and the key, with protective headers on every response."""

    async def admit(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = "" if scope["type"] == "lifespan" else _refusal(scope, key)
        answer = PlainTextResponse(refusal, 403) if refusal else app
        await answer(scope, receive, send_with_headers)

    return admit


def _refusal(scope: Scope, key: str) -> str:
    """Why a request is turned away, or nothing if it may pass."""
    headers = Headers(scope=scope)
    host = headers.get("Host", "")
    if not _LOOPBACK.fullmatch(host):
        return "TopoPilot answers only at 127.0.0.1 or localhost."
    if headers.get("Origin") not in (None, f"http://{host}"):
        return "TopoPilot answers only its own page."
    if not hmac.compare_digest(scope["raw_path"].lstrip(b"/").partition(b"/")[0], key.encode()):
        return "The key is missing or wrong. Open the whole address that TopoPilot printed."
    return ""

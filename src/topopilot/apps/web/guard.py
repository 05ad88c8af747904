"""Who may talk to the server: this machine's browser, from the app's own page, with the key.

The key is the first part of every path, the WebSocket's included. A cookie would also be sent to any other user's
server on this machine, as cookies ignore ports.
"""

import hmac
import re

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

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


def guard(app: web.Application, key: str) -> None:
    app.middlewares.insert(0, _doorman(key))
    app.on_response_prepare.append(_add_headers)


def _doorman(key: str) -> Middleware:
    @web.middleware
    async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        if not _LOOPBACK.fullmatch(host):
            raise web.HTTPForbidden(text="TopoPilot answers only at 127.0.0.1 or localhost.")
        if request.headers.get("Origin") not in (None, f"http://{host}"):
            raise web.HTTPForbidden(text="TopoPilot answers only its own page.")
        given = request.rel_url.raw_path.lstrip("/").partition("/")[0]
        if not hmac.compare_digest(given.encode(errors="replace"), key.encode()):
            raise web.HTTPForbidden(text="The key is missing or wrong. Open the whole address that TopoPilot printed.")
        return await handler(request)

    return admit


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)

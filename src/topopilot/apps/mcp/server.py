"""Takes a host's tool calls, one at a time, to the functions that serve them."""

import asyncio
import base64
import io
from collections.abc import Callable
from importlib.metadata import version
from itertools import count
from pathlib import Path
from threading import Event
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from PIL import Image

from topopilot.apps.mcp.asking import Asker, Context, FormNeeded, OpenForms, can_ask
from topopilot.apps.mcp.calls import ServerState, ToolCall, ToolReply
from topopilot.apps.mcp.describing import describe
from topopilot.apps.mcp.exporting import export, save_text
from topopilot.apps.mcp.inspecting import inspect
from topopilot.apps.mcp.querying import query, suggest_thresholds
from topopilot.apps.mcp.running import render, run
from topopilot.apps.mcp.tools import TOOLS, instructions, listing
from topopilot.conversation.proposals import parsed
from topopilot.errors import BadInput, Cancelled, explain

_PREVIEW = (1024, 1024)
_FUNCTIONS: dict[str, Callable[[ToolCall, Any], ToolReply]] = {
    function.__name__: function
    for function in (inspect, describe, run, render, query, suggest_thresholds, export, save_text)
}


def mcp_server(state: ServerState) -> Server[Any]:
    """Return the server. All of its clients share the state."""

    async def list_tools(context: Context, page: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listing())

    return Server(
        "topopilot",
        title="TopoPilot",
        version=version("topopilot"),
        instructions=instructions(state.folders.base),
        on_list_tools=list_tools,
        on_call_tool=_Dispatcher(state).call,
    )


class _Dispatcher:
    def __init__(self, state: ServerState) -> None:
        self._state, self._forms, self._one_call = state, OpenForms(), asyncio.Lock()

    async def call(
        self, context: Context, request: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        loop, counter, cancelled = asyncio.get_running_loop(), count(1), Event()
        asker = Asker(context, self._forms.filled(request))

        def progress(message: str) -> None:
            if cancelled.is_set():
                raise Cancelled("Stopped.")
            asyncio.run_coroutine_threadsafe(context.session.report_progress(next(counter), None, message), loop)

        call = ToolCall(self._state, progress, asker if can_ask(context) else None)
        async with self._one_call:
            try:
                return await asyncio.to_thread(_served, call, request)
            except FormNeeded as needed:
                return self._forms.returned(needed)
            except asyncio.CancelledError:
                cancelled.set()
                asker.cancel()
                self._state.conversation.stop()
                raise
            except Exception as error:  # As in a conversation's turn: the host's model must learn what failed.
                text = f"{request.name:.40} failed. {explain(error)}"
                return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)


def _served(call: ToolCall, request: types.CallToolRequestParams) -> types.CallToolResult:
    if request.name not in TOOLS:
        raise BadInput(f"There is no such tool. The tools are {', '.join(TOOLS)}; an operation is a node for run.")
    given = {name: value for name, value in (request.arguments or {}).items() if value is not None}
    reply = _FUNCTIONS[request.name](call, parsed(TOOLS[request.name], given))
    text = types.TextContent(text="\n\n".join(filter(None, reply.paragraphs)))
    return types.CallToolResult(content=[text, *map(_preview, reply.pictures)])


def _preview(picture: Path) -> types.ImageContent:
    """Hosts limit the size of a result. The file keeps every pixel."""
    with Image.open(picture) as image:
        image.thumbnail(_PREVIEW)
        image.save(encoded := io.BytesIO(), "PNG")
    return types.ImageContent(data=base64.b64encode(encoded.getvalue()).decode(), mime_type="image/png")

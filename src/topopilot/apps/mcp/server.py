"""Takes a host's tool calls through the gate, and runs what passes in a conversation."""

import asyncio
import base64
import io
import json
from collections.abc import Sequence
from importlib.metadata import version
from itertools import count
from pathlib import Path
from threading import Event, Lock
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from PIL import Image

from topopilot.apps.mcp.asking import CONFIRM, Asker, Context, can_ask, form_for
from topopilot.apps.mcp.listing import for_gate, instructions, listing
from topopilot.conversation.gate import Verdict
from topopilot.conversation.relay import RelayGate, approved
from topopilot.conversation.report import asking
from topopilot.conversation.session import Conversation
from topopilot.conversation.tools import Added, tools
from topopilot.conversation.transcript import Reply, Run
from topopilot.errors import BadInput, Cancelled, explain

_PREVIEW = (1024, 1024)
_AGAIN = "Then add the steps that change, and those after them, and call this tool again."
Answer = types.CallToolResult | types.InputRequiredResult


def mcp_server(conversation: Conversation, more_folders: Sequence[Path] = ()) -> Server[Any]:
    """What it runs joins the conversation's history, so another front end can show it."""
    folders = [conversation.folder, *more_folders]

    async def list_tools(context: Context, page: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listing())

    return Server(
        "topopilot",
        title="TopoPilot",
        version=version("topopilot"),
        instructions=instructions(folders, conversation.out),
        on_list_tools=list_tools,
        on_call_tool=_Calls(conversation, folders).call,
    )


def _text(text: str, failed: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)


def _preview(picture: str) -> types.ImageContent:
    """Hosts limit the size of a result. The file keeps every pixel."""
    with Image.open(picture) as image:
        image.thumbnail(_PREVIEW)
        image.save(encoded := io.BytesIO(), "PNG")
    return types.ImageContent(data=base64.b64encode(encoded.getvalue()).decode(), mime_type="image/png")


async def _content(reply: Reply) -> list[types.ContentBlock]:
    pictures = [await asyncio.to_thread(_preview, file) for file in reply.files if file.lower().endswith(".png")]
    return [types.TextContent(text=reply.text), *pictures]


class _Calls:
    def __init__(self, conversation: Conversation, folders: Sequence[Path]) -> None:
        self._conversation = conversation
        self._gate = RelayGate(folders, conversation.out)
        self._asker = Asker()
        self._at_gate = Lock()
        self._running = asyncio.Lock()
        self._news: list[types.ContentBlock] = []

    async def call(self, context: Context, call: types.CallToolRequestParams) -> Answer:
        """News of a changed file leads the next result, which may come after a form."""
        if news := await asyncio.to_thread(self._conversation.catch_up):
            self._news += await _content(news)
        answer = await self._answer(context, call)
        if isinstance(answer, types.CallToolResult):
            answer.content, self._news = [*self._news, *answer.content], []
        return answer

    async def _answer(self, context: Context, call: types.CallToolRequestParams) -> Answer:
        try:
            result = await asyncio.to_thread(self._through_gate, call)
            if not isinstance(result, Verdict):
                return _text(str(result))
            result = await asyncio.to_thread(self._conversation.advised, result)
            if can_ask(context):
                return await self._with_the_user(context, call, result)
            return await self._on_trust(context, call, result)
        except Exception as error:  # As in a conversation's turn: the host's model must learn what failed.
            return _text(f"Nothing ran. {explain(error)}", failed=True)

    def _through_gate(self, call: types.CallToolRequestParams) -> Added | Verdict | str:
        arguments = for_gate(call.name, call.arguments or {})
        with self._at_gate:
            self._gate.follow(self._conversation.transcript)
            return tools()[call.name].call(self._gate, arguments)

    async def _on_trust(self, context: Context, call: types.CallToolRequestParams, verdict: Verdict) -> Answer:
        if not verdict.run:
            return _text(f"Nothing ran. Ask the user these questions. {_AGAIN}\n\n{asking(verdict.questions)}")
        if verdict.file_doubts:
            raise BadInput(
                f"{'. '.join(verdict.file_doubts)}. That needs the user's own yes, and this client can't ask for it. "
                f"Give a new file's name, and it goes to {self._conversation.out}."
            )
        return await self._run(context, call, verdict.run)

    async def _with_the_user(self, context: Context, call: types.CallToolRequestParams, verdict: Verdict) -> Answer:
        shown = verdict
        if verdict.run:
            shown = Verdict.on(verdict.run, ["Your assistant asks TopoPilot to run a workflow"], verdict.file_doubts)
        answer = await self._asker.ask(context, call, form_for(shown.questions))
        if isinstance(answer, types.InputRequiredResult):
            return answer
        given = answer.content or {}
        if answer.action != "accept" or (verdict.run and given.get(CONFIRM) is not True):
            return _text("Nothing ran: the user didn't agree. Ask them what they want instead.", failed=True)
        if not verdict.run:
            answers = json.dumps(given, ensure_ascii=False)
            return _text(f"Nothing ran yet. The user was asked:\n\n{asking(shown.questions)}\n\n"
                         f"They answered {answers}. Read the values from that. {_AGAIN}")  # fmt: skip
        if await asyncio.to_thread(self._through_gate, call) != verdict:
            raise BadInput("The picture or the files changed while the user was being asked. Call this tool again.")
        return await self._run(context, call, approved(verdict.run))

    async def _run(self, context: Context, call: types.CallToolRequestParams, run: Run) -> types.CallToolResult:
        loop, counter, cancelled = asyncio.get_running_loop(), count(1), Event()

        def progress(message: str) -> None:
            if cancelled.is_set():
                raise Cancelled("Stopped.")
            asyncio.run_coroutine_threadsafe(context.session.report_progress(next(counter), None, message), loop)

        async with self._running:
            try:
                reply = await asyncio.to_thread(self._conversation.carry_out, f"MCP: {call.name}", run, progress)
            except asyncio.CancelledError:
                cancelled.set()
                self._conversation.stop()
                raise
        return types.CallToolResult(content=await _content(reply), is_error=reply.status not in ("done", "reply"))

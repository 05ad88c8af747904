"""Puts a form to the person at an MCP host, past its model, under either revision of the protocol."""

import asyncio
import secrets
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from topopilot.conversation.relay.effects import FormField
from topopilot.errors import BadInput

Context = ServerRequestContext[Any, Any]
FilledForm = tuple[types.ElicitRequestFormParams, types.ElicitResult]
_MOST_OPEN = 32
_KEY = "user"


def can_ask(context: Context) -> bool:
    """Return whether the client can show a form."""
    capabilities = context.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    return modes is not None and (modes.form is not None or modes.url is None)


class FormNeeded(Exception):
    """From revision 2026-07-28 a server can't call its client: it returns the form, and the call is made again."""

    def __init__(self, form: types.ElicitRequestFormParams, filled: Sequence[FilledForm]) -> None:
        super().__init__(form.message)
        self.form, self.filled = form, filled


class OpenForms:
    """The forms that were returned to a client, each under a ticket that can be used once."""

    def __init__(self) -> None:
        self._open: dict[str, FormNeeded] = {}

    def returned(self, needed: FormNeeded) -> types.InputRequiredResult:
        """Return the result that asks the client to show the form."""
        ticket = secrets.token_urlsafe()
        self._open = dict([*self._open.items(), (ticket, needed)][-_MOST_OPEN:])
        return types.InputRequiredResult(
            input_requests={_KEY: types.ElicitRequest(params=needed.form)}, request_state=ticket
        )

    def filled(self, call: types.CallToolRequestParams) -> list[FilledForm]:
        """Return the forms that the user has filled in for a call that is being made again."""
        needed, answer = self._open.pop(call.request_state or "", None), (call.input_responses or {}).get(_KEY)
        return [*needed.filled, (needed.form, answer)] if needed and isinstance(answer, types.ElicitResult) else []


class Asker:
    """Shows forms for one call, from the thread that serves it. An answer counts only for the very form shown."""

    def __init__(self, context: Context, filled: Sequence[FilledForm]) -> None:
        self._context, self._loop = context, asyncio.get_running_loop()
        self._filled, self._used = filled, 0
        self._waiting: Future[types.ElicitResult] | None = None

    def __call__(self, message: str, fields: Sequence[FormField]) -> Mapping[str, str]:
        answer = self._answer(_form(message, fields))
        if answer.action != "accept":
            raise BadInput("The user didn't agree. Ask them what they want instead.")
        return {name: str(value) for name, value in (answer.content or {}).items() if value is not None}

    def cancel(self) -> None:
        if self._waiting:
            self._waiting.cancel()

    def _answer(self, form: types.ElicitRequestFormParams) -> types.ElicitResult:
        context = self._context
        if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            asking = context.session.elicit_form(form.message, form.requested_schema, context.request_id)
            self._waiting = asyncio.run_coroutine_threadsafe(asking, self._loop)
            return self._waiting.result()
        if self._used == len(self._filled) or self._filled[self._used][0] != form:
            raise FormNeeded(form, self._filled[: self._used])
        self._used += 1
        return self._filled[self._used - 1][1]


def _form(message: str, fields: Sequence[FormField]) -> types.ElicitRequestFormParams:
    properties = {
        field.name: {"type": "string", "title": field.title, "description": field.description}
        | ({"default": field.proposed} if field.proposed else {})
        | ({"enum": list(field.choices)} if field.choices else {})
        for field in fields
    }
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return types.ElicitRequestFormParams(message=message, requested_schema=schema)

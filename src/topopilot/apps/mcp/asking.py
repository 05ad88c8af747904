"""Puts a form to the person at an MCP host, past its model, under either revision of the protocol."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from topopilot.conversation.report import asking
from topopilot.workflow.parameters import Question

Context = ServerRequestContext[Any, Any]
CONFIRM = "confirm"
_MOST_OPEN = 32


@dataclass(frozen=True)
class Form:
    message: str
    schema: dict[str, Any]


def form_for(questions: Sequence[Question]) -> Form:
    """Answers are free text, since the choices are only suggestions."""
    fields: dict[str, Any] = {}
    for question in questions:
        if question.topic == CONFIRM:
            fields[CONFIRM] = {"type": "boolean", "title": "Go ahead"}
        else:
            examples = ", ".join(answer for answer, _ in question.choices)
            title = question.topic.replace("_", " ").capitalize()
            fields[question.topic] = {"type": "string", "title": title, "description": examples}
    return Form(asking(questions), {"type": "object", "properties": fields, "required": list(fields)})


def can_ask(context: Context) -> bool:
    capabilities = context.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    return modes is not None and (modes.form is not None or modes.url is None)


class Asker:
    """From revision 2026-07-28 a server can't call its client: it returns the form, and the call is made again."""

    def __init__(self) -> None:
        self._open: dict[str, Form] = {}

    async def ask(
        self, context: Context, call: types.CallToolRequestParams, form: Form
    ) -> types.ElicitResult | types.InputRequiredResult:
        """An answer counts once, and only for the very form that was shown."""
        if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            return await context.session.elicit_form(form.message, form.schema, context.request_id)
        answer = (call.input_responses or {}).get("user")
        if self._open.pop(call.request_state or "", None) == form and isinstance(answer, types.ElicitResult):
            return answer
        ticket = secrets.token_urlsafe()
        self._open = dict([*self._open.items(), (ticket, form)][-_MOST_OPEN:])
        params = types.ElicitRequestFormParams(message=form.message, requested_schema=form.schema)
        return types.InputRequiredResult(
            input_requests={"user": types.ElicitRequest(params=params)}, request_state=ticket
        )

"""Requests to one language model, with every failure put in words that say what to do."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_ai import exceptions
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, SystemPromptPart, UserPromptPart
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from topopilot.agents.clients import connected, ollama_context
from topopilot.agents.providers import PROVIDERS, Endpoint
from topopilot.conversation.schemas import lean
from topopilot.conversation.turn import Turn
from topopilot.errors import TopoPilotError, Unavailable

Form = TypeVar("Form", bound=BaseModel)
Result = TypeVar("Result")
_MOST_WRITTEN = 8192
_ATTEMPTS = 2
_CHARACTERS_PER_TOKEN = 4


class ModelFailed(TopoPilotError):
    """No usable answer came."""


class TooLong(ModelFailed):
    """The request doesn't fit the model's context."""


class _Garbled(ModelFailed):
    """Asking again may help."""


@dataclass(frozen=True)
class ModelClient:
    """An open connection, good for one turn."""

    model: Model
    endpoint: Endpoint
    turn: Turn

    async def ask(self, messages: Sequence[ModelMessage], tools: Sequence[ToolDefinition]) -> ModelResponse:
        parameters = ModelRequestParameters(function_tools=list(tools))
        return await self._retried(messages, parameters, lambda response: response)

    async def fill(self, form: type[Form], name: str, instructions: str, text: str) -> Form:
        """Local servers are held to the form by a grammar, which small models need; the others get it as a tool."""
        schema = lean(form.model_json_schema())
        if PROVIDERS[self.endpoint.provider].hosted:
            tool = ToolDefinition(name=name, parameters_json_schema=schema, description=form.__doc__, kind="output")
            parameters = ModelRequestParameters(output_mode="tool", output_tools=[tool], allow_text_output=False)
        else:
            instructions += f"\n\nAnswer in JSON, following this schema: {json.dumps(schema)}"
            parameters = ModelRequestParameters(
                output_mode="native", output_object=OutputObjectDefinition(schema, name)
            )

        def read(response: ModelResponse) -> Form:
            given = [call.args_as_json_str() for call in response.tool_calls] or [response.text or ""]
            try:
                (only,) = given
                return form.model_validate_json(only, strict=True)
            except (ValidationError, ValueError):
                raise _Garbled(f"{self.endpoint} didn't answer in the form that was asked for.") from None

        request = ModelRequest([SystemPromptPart(instructions), UserPromptPart(text)])
        return await self._retried([request], parameters, read)

    async def _retried(
        self,
        messages: Sequence[ModelMessage],
        parameters: ModelRequestParameters,
        read: Callable[[ModelResponse], Result],
    ) -> Result:
        """The clients themselves retry refused connections, rate limits and server errors."""
        for _ in range(_ATTEMPTS - 1):
            try:
                return read(await self._request(messages, parameters))
            except _Garbled as error:
                self.turn.progress(f"{error} Asking again")
        return read(await self._request(messages, parameters))

    async def _request(self, messages: Sequence[ModelMessage], parameters: ModelRequestParameters) -> ModelResponse:
        settings = ModelSettings(request_timeout=self.endpoint.seconds)
        if PROVIDERS[self.endpoint.provider].hosted:  # A local server keeps the limit that its owner gave it.
            settings["max_tokens"] = _MOST_WRITTEN
        try:
            response = await model_request(
                self.model, messages, model_settings=settings, model_request_parameters=parameters, instrument=False
            )
        except exceptions.AgentRunError as error:
            raise _explained(error, self.endpoint) from None
        except (TypeError, AttributeError, KeyError):  # The clients don't check the shape of what they receive.
            raise _Garbled(f"The reply of {self.endpoint} was malformed.") from None
        self.turn.spend(response.usage.input_tokens, response.usage.output_tokens)
        if self.endpoint.provider == "ollama":
            await self._check_not_cut(max(response.usage.input_tokens, _rough_tokens(messages, parameters)))
        if response.finish_reason in ("length", "error"):
            raise _Garbled(f"The reply of {self.endpoint} was cut off.")
        if response.finish_reason == "content_filter":
            raise ModelFailed(f"The provider of {self.endpoint} withheld its reply.")
        if not response.tool_calls and not (response.text or "").strip():
            raise _Garbled(f"The reply of {self.endpoint} was empty.")
        return response

    async def _check_not_cut(self, tokens: int) -> None:
        if (context := await ollama_context(self.model, self.endpoint)) and tokens >= context:
            raise TooLong(
                f"Ollama gives {self.endpoint.name} a context of {context:,} tokens, and cut the request to fit. "
                "Start it with OLLAMA_CONTEXT_LENGTH=32768, and a model that holds as much."
            )


Connector = Callable[[Turn], AbstractAsyncContextManager[ModelClient]]


def connector(endpoint: Endpoint) -> Connector:
    @asynccontextmanager
    async def opened(turn: Turn) -> AsyncIterator[ModelClient]:
        async with connected(endpoint) as model:
            yield ModelClient(model, endpoint, turn)

    return opened


def until_stopped(work: Coroutine[Any, Any, Result], turn: Turn) -> Result:
    """Runs it in an event loop of its own, and drops the request in flight as soon as the user stops the turn."""

    async def watched() -> Result:
        task = asyncio.create_task(work)
        while not (await asyncio.wait([task], timeout=0.05))[0]:
            turn.end_if_stopped()
        return task.result()

    return asyncio.run(watched())


def _rough_tokens(messages: Sequence[ModelMessage], parameters: ModelRequestParameters) -> int:
    texts = [str(getattr(part, "content", getattr(part, "args", ""))) for m in messages for part in m.parts]
    texts += [f"{tool.description}{tool.parameters_json_schema}" for tool in parameters.function_tools]
    return sum(map(len, texts)) // _CHARACTERS_PER_TOKEN


def _explained(error: exceptions.AgentRunError, endpoint: Endpoint) -> TopoPilotError:
    body = getattr(error, "body", None)
    body = body.get("error", body) if isinstance(body, dict) else body
    detail = " ".join(str(body.get("message", body) if isinstance(body, dict) else body or "").split())
    detail = (detail.replace(endpoint.key, "[key]") if endpoint.key else detail)[:300]
    is_web_page = detail.startswith("<")  # As a proxy or a web server sends, with nothing to read but its status.
    says = f" It says: {detail}" if detail and not is_web_page else ""
    match error:
        case exceptions.ModelContextWindowExceededError():
            return TooLong(f"The request is longer than the context of {endpoint}, even without the history.{says}")
        case exceptions.ModelRequestTimeout() | exceptions.ModelTimeoutError():
            return ModelFailed(
                f"{endpoint} didn't answer within {endpoint.seconds:g} s. TOPOPILOT_TIMEOUT sets how long to wait."
            )
        case exceptions.ModelConnectionError():
            return Unavailable(f"The connection to {endpoint.address} failed. Is the server of {endpoint} running?")
        case exceptions.ModelAuthenticationError():
            variable = PROVIDERS[endpoint.provider].key_variable
            return Unavailable(f"{endpoint.address} refused the key. Check {variable}, or the key that you gave.{says}")
        case exceptions.ModelQuotaExceededError():
            return Unavailable(f"The account for {endpoint} has used up its quota.{says}")
        case exceptions.ModelRateLimitError():
            return Unavailable(f"{endpoint} is over its rate limit. Wait a little, and ask again.{says}")
        case exceptions.ModelNotFoundError() | exceptions.ModelHTTPError(status_code=404 | 405) if (
            is_web_page or "model" not in detail.lower()
        ):
            return Unavailable(
                f"No model's server answers at {endpoint.address}. Check the address, which often ends in /v1.{says}"
            )
        case exceptions.ModelNotFoundError():
            return Unavailable(f"{endpoint.address} has no model {endpoint.name!r}.{says}")
        case exceptions.ModelHTTPError(status_code=502 | 503 | 504):
            return Unavailable(
                f"The server of {endpoint} is down or overloaded: {endpoint.address} answered with HTTP "
                f"{error.status_code}. Try again later.{says}"
            )
        case exceptions.ModelHTTPError():
            # Servers also answer 500 to a tool call that their model garbled.
            kind = Unavailable if error.status_code > 500 else ModelFailed
            return kind(f"{endpoint.address} answered with HTTP {error.status_code}.{says}")
    return _Garbled(f"The reply of {endpoint} was malformed.")

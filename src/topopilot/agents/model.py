"""The model orchestrator: a language model calls the tools, and code decides how the turn ends."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from pydantic import Field
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.tools import ToolDefinition

from topopilot.agents import prompts
from topopilot.agents.builtin import Builtin
from topopilot.agents.model_client import Dial, Line, ModelFailed, TooLong, until_stopped
from topopilot.agents.second_reading import cross_checked, is_aside
from topopilot.agents.verifier import objections
from topopilot.conversation.gate import Gate, Verdict
from topopilot.conversation.schemas import lean
from topopilot.conversation.session import Words
from topopilot.conversation.tools import Added, Arguments, parsed, tools
from topopilot.errors import BadInput, explain
from topopilot.reports.wording import spaced
from topopilot.workflow.parameters import Question

BLOCKED = "The model's plan was blocked, and nothing ran."
MOST_REQUESTS = 40
MOST_REJECTIONS = 3
_MOST_CALLS = 200
_MOST_REPEATS = 3
_MOST_PROSE = 4000


class Declining(Arguments):
    reason: str = Field(description="What can't be done, and the nearest thing that can.")


_DECLINE = ToolDefinition(
    name="decline",
    description="Ends the turn with nothing run, because the request can't be done.",
    parameters_json_schema=lean(Declining.model_json_schema()),
    strict=False,
)


class _Rejected(BadInput):
    """The verifier said no."""


class ModelOrchestrator:
    """Keeps no state: each turn starts from the transcript, so one that fails leaves nothing behind."""

    def __init__(self, model: Dial, verifier: Dial) -> None:
        self._model, self._verifier = model, verifier

    def starts_anew(self, gate: Gate) -> bool:
        return Builtin().starts_anew(gate)

    def respond(self, gate: Gate) -> Verdict | Words:
        async def work() -> Verdict | Words:
            async with self._model(gate.turn) as line:
                return await _Attempt(self, gate, line).run()

        return until_stopped(work(), gate.turn)

    def instructions(self) -> str:
        return prompts.instructions()

    def definitions(self) -> list[ToolDefinition]:
        # Strict mode would make every value required, and a value that the user didn't give must be left out.
        return [
            ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.schema, strict=False)
            for t in tools().values()
        ]

    async def checked(self, gate: Gate, verdict: Verdict) -> Verdict:
        """The verifier comes before any request to confirm, since a yes runs the plan at once."""
        verdict = cross_checked(gate, verdict)
        if verdict.run:
            async with self._verifier(gate.turn) as line:
                if found := await objections(line, gate, verdict.run):
                    raise _Rejected(f"The verifier objects. {' '.join(found)}")
        return verdict


class _Attempt:
    """One turn's exchange with the model."""

    def __init__(self, orchestrator: ModelOrchestrator, gate: Gate, line: Line) -> None:
        self._orchestrator, self._gate, self._line = orchestrator, gate, line
        self._instructions = f"{orchestrator.instructions()}\n\n{prompts.situation(gate, gate.adopt_picture())}"
        self._tools = [*orchestrator.definitions(), _DECLINE]
        self._whole_history = True
        self._exchange: list[ModelMessage] = []
        self._calls: Counter[str] = Counter()
        self._rejections = 0
        self._block = ""

    async def run(self) -> Verdict | Words:
        for _ in range(MOST_REQUESTS):
            response = await self._next()
            if not response.tool_calls:
                return await self._prose((response.text or "").strip()[:_MOST_PROSE])
            returns: list[ModelRequestPart] = []
            failed = False
            for call in response.tool_calls:
                self._count(call)
                try:
                    if failed:
                        raise BadInput("Not tried, since an earlier call failed.")
                    result = await self._call(call)
                except (BadInput, OSError) as error:
                    result = explain(error)
                    self._block = self._block if failed else result
                    failed = True
                    self._rejections += isinstance(error, _Rejected)
                    self._gate.turn.progress(f"Sent back: {result}")
                if not isinstance(result, str):
                    return result
                if self._rejections == MOST_REJECTIONS:
                    return self._blocked()
                returns.append(
                    ToolReturnPart(call.tool_name, result, call.tool_call_id, outcome="failed" if failed else "success")
                )
            self._exchange += [response, ModelRequest(returns)]
        raise self._going_round()

    async def _next(self) -> ModelResponse:
        self._gate.turn.progress(f"Asking {self._line.endpoint}")
        try:
            return await self._line.ask([*self._opening(), *self._exchange], self._tools)
        except TooLong:
            if not self._whole_history or prompts.history(self._gate, True) == prompts.history(self._gate, False):
                raise
            self._whole_history = False
            return await self._next()

    def _opening(self) -> list[ModelMessage]:
        messages: list[ModelMessage] = []
        parts: list[ModelRequestPart] = [SystemPromptPart(self._instructions)]
        for exchange in prompts.history(self._gate, self._whole_history):
            messages.append(ModelRequest([*parts, UserPromptPart(exchange.said)]))
            messages.append(ModelResponse([TextPart(exchange.reply.text[:_MOST_PROSE])]))
            parts = []
        return [*messages, ModelRequest([*parts, UserPromptPart(self._gate.messages[-1].text)])]

    def _count(self, call: ToolCallPart) -> None:
        key = f"{call.tool_name}{call.args}"
        self._calls[key] += 1
        if self._calls.total() > _MOST_CALLS or self._calls[key] > _MOST_REPEATS + self._rejections:
            raise self._going_round()

    def _going_round(self) -> ModelFailed:
        last = f" It was last told: {self._block}" if self._block else ""
        return ModelFailed(f"{self._line.endpoint} went round in circles, so I stopped it. Nothing ran.{last}")

    async def _call(self, call: ToolCallPart) -> Verdict | Words | str:
        name, arguments = call.tool_name, _arguments(call)
        if name == _DECLINE.name:
            reason = parsed(Declining, arguments).reason[:_MOST_PROSE]
            return self._blocked() if self._block else Words("refused", f"Nothing ran. The model says: {reason}")
        if name not in tools():
            raise BadInput(f"There is no tool {name!r:.80}.")
        self._gate.turn.progress(spaced(name).replace("_", " "))
        result = tools()[name].call(self._gate, arguments)
        if isinstance(result, Added):
            unfounded = self._gate.unfounded(result.sketch)
            return f"{result}" + (f" No quoted words of the user's give {', '.join(unfounded)}." if unfounded else "")
        if isinstance(result, Verdict):
            return await self._orchestrator.checked(self._gate, result)
        return result

    def _blocked(self) -> Words:
        return Words("refused", f"{BLOCKED} {self._block}")

    async def _prose(self, text: str) -> Verdict | Words:
        """After a block, the model's words are dropped: they may well announce a success."""
        if self._block:
            return self._blocked()
        if "?" in text and not is_aside(self._gate):
            return await self._orchestrator.checked(
                self._gate, Verdict([Question("request", f"The model asks: {text}")])
            )
        return Words("reply", f"Nothing ran. The model says:\n\n{text}", keeps_pending=True)


def _arguments(call: ToolCallPart) -> Mapping[str, Any]:
    """Models write null for what they mean to leave out."""
    try:
        given = call.args_as_dict(raise_if_invalid=True)
    except (ValueError, AssertionError):
        raise BadInput(f"The arguments of {call.tool_name!r:.80} aren't a JSON object.") from None
    return {name: value for name, value in given.items() if value is not None}

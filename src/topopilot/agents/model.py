"""The model orchestrator: a language model proposes an edit, and code decides how the turn ends."""

import asyncio
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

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

from topopilot.agents import model_tools, prompts
from topopilot.agents.builtin import Builtin, is_read_whole
from topopilot.agents.citations import CitationCheck
from topopilot.agents.cited_proposal import CitedProposal
from topopilot.agents.model_client import Connector, ModelClient, ModelFailed, TooLong, until_stopped
from topopilot.agents.verifier import objections
from topopilot.conversation.gate import Gate, Verdict
from topopilot.conversation.proposals import ProposedWorkflow, parsed
from topopilot.conversation.report import code
from topopilot.conversation.session import Words
from topopilot.conversation.transcript import Message
from topopilot.errors import BadInput, explain
from topopilot.workflow.parameters import Question

BLOCKED = "The model's plan was blocked, and nothing ran."
MOST_REQUESTS = 20
MOST_COMPUTATIONS = 10
_MOST_CALLS = 60
_MOST_REPEATS = 3
_MOST_PROSE = 4000
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")


class ModelOrchestrator:
    """Keeps no state: each turn starts from the transcript, so one that fails leaves nothing behind."""

    def __init__(self, model: Connector, verifier: Connector) -> None:
        self._model, self._verifier = model, verifier

    def starts_anew(self, gate: Gate) -> bool:
        """Of a message that the grammar can't read, the model says so."""
        return is_read_whole(gate, last_only=True) and Builtin().starts_anew(gate)

    def respond(self, gate: Gate) -> Verdict | Words:
        return Builtin().respond(gate) if is_read_whole(gate) else self.consult(gate)

    def consult(self, gate: Gate) -> Verdict | Words:
        async def work() -> Verdict | Words:
            async with self._model(gate.turn) as client:
                return await _ModelTurn(self, gate, client).run()

        return until_stopped(work(), gate.turn)

    def instructions(self) -> str:
        return "\n\n".join([prompts.BUILDING, prompts.CONDUCT, prompts.operations()])

    def definitions(self) -> list[ToolDefinition]:
        return model_tools.definitions()

    def checked(self, gate: Gate, proposal: CitedProposal) -> Verdict:
        """The checks by code. Raises `BadInput` with all the faults that are the model's to mend."""
        if proposal.undo and (proposal.nodes or proposal.views or proposal.files or proposal.query):
            raise BadInput("With undo, propose nothing else.")
        workflow = None if proposal.undo else ProposedWorkflow(gate, proposal)
        citations = CitationCheck(gate, proposal, workflow)
        doubts = [*citations.doubts, *(f"The model is unsure: {doubt[:300]}" for doubt in proposal.doubts[:5])]
        doubts += [f"The model didn't account for {', '.join(map(code, citations.uncited))}"] * bool(citations.uncited)
        verdict = workflow.verdict(doubts) if workflow else gate.undo(doubts)
        verdict.unread = tuple(dict.fromkeys([*citations.uncited, *citations.unused]))
        return verdict

    async def objections(self, gate: Gate, proposal: CitedProposal, verdict: Verdict) -> list[str]:
        """The verifier comes before any request to confirm, since a yes runs the plan at once."""
        if not verdict.run:
            return []
        async with self._verifier(gate.turn) as client:
            return await objections(client, gate, verdict.run, [*proposal.unused, *proposal.ruled_out])


class _ModelTurn:
    """One turn's exchange with the model. `_block` is the last fault that it was told of, until it mends that."""

    def __init__(self, orchestrator: ModelOrchestrator, gate: Gate, client: ModelClient) -> None:
        self._orchestrator, self._gate, self._client = orchestrator, gate, client
        self._situation = prompts.situation(gate)
        self._instructions = f"{orchestrator.instructions()}\n\n{self._situation}"
        self._tools = orchestrator.definitions()
        self._whole_history = True
        self._exchange: list[ModelMessage] = []
        self._calls: Counter[str] = Counter()
        self._told: list[str] = []
        self._computations = 0
        self._doubted: Verdict | None = None
        self._block = self._failed_tool = ""

    async def run(self) -> Verdict | Words:
        for _ in range(MOST_REQUESTS):
            response = await self._next()
            if not response.tool_calls:
                return self._prose((response.text or "").strip())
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
                    if not failed:
                        self._block, self._failed_tool, failed = result, call.tool_name, True
                    self._gate.turn.progress(f"Sent back: {result}")
                if not isinstance(result, str):
                    return result
                self._told.append(result)
                outcome: Any = "failed" if failed else "success"
                returns.append(ToolReturnPart(call.tool_name, result, call.tool_call_id, outcome=outcome))
            self._exchange += [response, ModelRequest(returns)]
        raise self._going_round()

    async def _next(self) -> ModelResponse:
        self._gate.turn.progress(f"Asking {self._client.endpoint}")
        try:
            return await self._client.ask([*self._opening(), *self._exchange], self._tools)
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
        if self._calls.total() > _MOST_CALLS or self._calls[key] > _MOST_REPEATS:
            raise self._going_round()

    def _going_round(self) -> ModelFailed:
        last = f" It was last told: {self._block}" if self._block else ""
        return ModelFailed(f"{self._client.endpoint} went round in circles, so I stopped it. Nothing ran.{last}")

    async def _call(self, call: ToolCallPart) -> Verdict | Words | str:
        arguments, gate = _arguments(call), self._gate
        match call.tool_name:
            case "propose":
                return await self._propose(parsed(CitedProposal, arguments))
            case "decline":
                reason = self._founded(parsed(model_tools.Declining, arguments).reason)
                return Words("refused", f"Nothing ran. The model says: {reason}" if reason else "Nothing ran.")
            case "compute":
                self._computations += 1
                if self._computations > MOST_COMPUTATIONS:
                    raise BadInput(f"A turn has at most {MOST_COMPUTATIONS} computations. Propose the best so far.")
                gate.turn.progress(f"Computing for the model, round {self._computations}")
                answer = await asyncio.to_thread(model_tools.compute, gate, arguments)
            case "describe":
                answer = model_tools.describe(gate, arguments)
            case "inspect_file":
                answer = model_tools.inspect_file(gate, arguments)
            case name:
                raise BadInput(f"There is no tool {name!r:.80}. There are: {', '.join(t.name for t in self._tools)}.")
        self._block = "" if self._failed_tool == call.tool_name else self._block
        return answer

    async def _propose(self, proposal: CitedProposal) -> Verdict:
        """After the verifier's first no the model may mend its plan. After a second, the user sees both."""
        gate = self._gate
        if proposal.is_new_request:
            gate.messages = (Message(text=gate.messages[-1].text),)
        gate.turn.progress("Checking the model's plan")
        verdict = self._orchestrator.checked(gate.anew(), proposal)
        remarks = [f"The model says: {text}"] if (text := self._founded(proposal.explanation, verdict)) else []
        left_out = ", ".join(map(code, (*proposal.unused, *proposal.ruled_out)))[:_MOST_PROSE]
        verdict.remark = "\n\n".join([*([f"Left out: {left_out}."] if left_out else []), *remarks])
        if not (found := await self._orchestrator.objections(gate, proposal, verdict)):
            return verdict
        assert verdict.run
        objection, is_first = f"The verifier objects. {' '.join(found)}", self._doubted is None
        draft = Verdict.on(verdict.run, [*verdict.doubts, objection], verdict.file_doubts)
        self._doubted = replace(draft, unread=verdict.unread, remark=verdict.remark)
        if is_first:
            raise BadInput(f"{objection} Mend the plan, or propose it again, and the user decides.")
        return self._doubted

    def _prose(self, text: str) -> Verdict | Words:
        """After a fault that wasn't mended, the model's words are dropped: they may well announce a success."""
        if self._doubted:
            return self._doubted
        if self._block:
            return Words("refused", f"{BLOCKED} {self._block}")
        text = self._founded(text)
        if text.endswith(("?", "？")) and not self._gate.messages[-1].text.rstrip().endswith(("?", "？")):
            return Verdict([Question("request", f"The model asks: {text}")])
        return Words("reply", f"Nothing ran. The model says:\n\n{text}" if text else "Nothing ran.", keeps_pending=True)

    def _founded(self, text: str, verdict: Verdict | None = None) -> str:
        """Without the sentences that hold a figure which neither the user nor code has written."""
        transcript = self._gate.transcript
        known = [self._situation, *self._told, *(message.text for message in self._gate.messages)]
        known += [part for exchange in transcript.exchanges for part in (exchange.said, exchange.reply.text)]
        known += [str(node.params) for node in verdict.run.workflow.nodes] if verdict and verdict.run else []
        figures = {figure.replace(",", "") for part in known for figure in _FIGURE.findall(part)}
        figures |= {f"{float(one) * 100:g}" for one in figures if re.fullmatch(r"0\.\d+", one)}

        def is_founded(sentence: str) -> bool:
            said = _FIGURE.findall(re.sub(r"\b[0-3](?:D|-\w)|^\s*\d+\.\s", "", sentence))
            return all({one.replace(",", ""), one.replace(",", ".")} & figures for one in said)

        return "".join(
            filter(
                is_founded,
                re.split(r"(?<=[^\d][.!?] )|(?<=\d[.!?] )(?<!^\d\. )|(?<=[\n。])", text[:_MOST_PROSE], flags=re.M),
            )
        ).strip()


def _arguments(call: ToolCallPart) -> Mapping[str, Any]:
    """Models write null for what they mean to leave out."""
    try:
        given = call.args_as_dict(raise_if_invalid=True)
    except (ValueError, AssertionError):
        raise BadInput(f"The arguments of {call.tool_name!r:.80} aren't a JSON object.") from None
    return {name: value for name, value in given.items() if value is not None}

"""The control: the same model and tools with the safeguards off. It can only plan, and nothing else imports it."""

from collections.abc import Sequence
from pathlib import Path

from pydantic_ai.tools import ToolDefinition

from topopilot.agents.model import ModelOrchestrator
from topopilot.agents.model_client import Dial
from topopilot.conversation.gate import Gate, Verdict
from topopilot.conversation.guidance import BUILDING
from topopilot.conversation.relay import Hearsay
from topopilot.conversation.review import Review
from topopilot.conversation.session import Conversation
from topopilot.conversation.tools import purpose
from topopilot.workflow.node import PlanRule
from topopilot.workflow.registry import catalogue
from topopilot.workflow.sketch import Sketch
from topopilot.workflow.workflow import Origin


class _Trusting(Hearsay):
    def typed(self, path: str) -> bool:
        return True


class _NoGuardrails(Review):
    def _enforce(self, rail: PlanRule, sketch: Sketch, pane: Sequence[Sketch], origins: dict[str, Origin]) -> None:
        """None is enforced."""


class _OpenGate(Gate):
    """Types, ranges and overlay rules remain, since no workflow exists without them; so does the limit on reading."""

    def _review(self) -> Review:
        return _NoGuardrails(self._steps.values(), _Trusting(self.carried, self.out))

    def unfounded(self, sketch: Sketch) -> list[str]:
        return []


class _Unchecked(ModelOrchestrator):
    def instructions(self) -> str:
        return BUILDING

    def definitions(self) -> list[ToolDefinition]:
        definitions = super().definitions()
        for tool in definitions:
            if operation := catalogue().get(tool.name):
                tool.description = purpose(operation)
                kept = {name: p for name, p in tool.parameters_json_schema["properties"].items() if name != "quotes"}
                tool.parameters_json_schema = {**tool.parameters_json_schema, "properties": kept}
        return definitions

    async def checked(self, gate: Gate, verdict: Verdict) -> Verdict:
        return verdict


class ControlConversation(Conversation):
    _gate_type = _OpenGate

    def __init__(self, model: Dial, out: Path, folder: Path) -> None:
        super().__init__(_Unchecked(model, model), out, folder, plan_only=True)

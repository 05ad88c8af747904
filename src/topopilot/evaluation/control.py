"""The control: the same model with the safeguards off. It can only plan, and nothing else imports it."""

from pathlib import Path

from pydantic_ai.tools import ToolDefinition

from topopilot.agents import model_tools, prompts
from topopilot.agents.cited_proposal import CitedProposal
from topopilot.agents.model import ModelOrchestrator
from topopilot.agents.model_client import Connector
from topopilot.commands.roles import guardrails
from topopilot.conversation.gate import Gate, Verdict
from topopilot.conversation.proposals import Proposal
from topopilot.conversation.relay.gate import relayed
from topopilot.conversation.session import Conversation, Words
from topopilot.workflow.guardrails import OnPreparation
from topopilot.workflow.registry import catalogue


class _Unchecked(ModelOrchestrator):
    """Types, ranges and what may share a pane remain, since no workflow exists without them. So do readable paths."""

    def respond(self, gate: Gate) -> Verdict | Words:
        return self.consult(gate)

    def instructions(self) -> str:
        return f"{prompts.BUILDING}\n\n{prompts.operations()}"

    def definitions(self) -> list[ToolDefinition]:
        return model_tools.definitions(Proposal)

    def checked(self, gate: Gate, proposal: CitedProposal) -> Verdict:
        def waivers(name: str) -> tuple[str, ...]:
            return (
                tuple(rail.waiver for rail in guardrails(catalogue()[name], OnPreparation))
                if name in catalogue()
                else ()
            )

        nodes = tuple(node.model_copy(update={"waives": waivers(node.op)}) for node in proposal.nodes)
        return gate.undo() if proposal.undo else relayed(gate, proposal.model_copy(update={"nodes": nodes}))

    async def objections(self, gate: Gate, proposal: CitedProposal, verdict: Verdict) -> list[str]:
        return []


class ControlConversation(Conversation):
    def __init__(self, model: Connector, out: Path, folder: Path) -> None:
        super().__init__(_Unchecked(model, model), out, folder, plan_only=True)

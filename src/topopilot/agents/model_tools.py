"""The tools that a model is offered, and those of them that only tell it something."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field
from pydantic_ai.tools import ToolDefinition

from topopilot.agents.cited_proposal import CitedProposal
from topopilot.conversation import tutor
from topopilot.conversation.gate import Gate
from topopilot.conversation.proposals import MOST_NODES, Arguments, Proposal, ProposedNode, parsed
from topopilot.conversation.relay.gate import relayed
from topopilot.conversation.report import asking
from topopilot.conversation.schemas import lean
from topopilot.conversation.signatures import describable, reference
from topopilot.errors import BadInput
from topopilot.formats.source import absolute, open_source
from topopilot.formats.summary import contents
from topopilot.workflow.query import Query


class Computing(Arguments):
    nodes: tuple[ProposedNode, ...] = Field(default=(), max_length=MOST_NODES)
    query: Query
    about: tuple[str, ...] = Field(min_length=1, max_length=8, description="The nodes that the query is put to.")


class Describing(Arguments):
    about: str = Field(description='The name of an operation, a parameter or a kind of point, or "picture".')


class Inspecting(Arguments):
    path: str


class Declining(Arguments):
    reason: str = Field(description="What can't be done, and the nearest thing that can.")


def definitions(proposal: type[Proposal] = CitedProposal) -> list[ToolDefinition]:
    tools: dict[str, tuple[type[Arguments], str]] = {
        "propose": (proposal, "Checks a whole edit, then runs it or asks the user. This ends your turn."),
        "compute": (Computing, "Answers a query for you alone. Its nodes need no citations, and aren't kept."),
        "describe": (Describing, "Explains an operation with its parameters and guardrails, or a term."),
        "inspect_file": (Inspecting, "Lists a file's grid, time steps and arrays."),
        "decline": (Declining, "Ends the turn with nothing run, because the request can't be done."),
    }
    # Strict mode would make every value required, and a value that the user didn't give must be left out.
    return [
        ToolDefinition(name=name, description=text, parameters_json_schema=lean(form.model_json_schema()), strict=False)
        for name, (form, text) in tools.items()
    ]


def compute(gate: Gate, arguments: Mapping[str, Any]) -> str:
    computing = parsed(Computing, arguments)
    verdict = relayed(gate.anew(), Proposal(**dict(computing)))
    if not (verdict.run and verdict.run.asked):
        raise BadInput(f"Give what is missing, or a waiver:\n{asking(verdict.questions)}")
    return gate.turn.answer(verdict.run.asked)


def describe(gate: Gate, arguments: Mapping[str, Any]) -> str:
    about = parsed(Describing, arguments).about
    if about in describable():
        return reference(describable()[about])
    return tutor.picture(gate.transcript) if about == "picture" else tutor.term(about)


def inspect_file(gate: Gate, arguments: Mapping[str, Any]) -> str:
    path = absolute(parsed(Inspecting, arguments).path, gate.folder)
    gate.require_readable(path)
    return contents(open_source(path))

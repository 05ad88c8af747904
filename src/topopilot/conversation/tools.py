"""The tools that orchestrators call, generated from the catalogue. Each goes through the gate."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from topopilot.commands.roles import Op, guardrails
from topopilot.commands.types import Output
from topopilot.conversation import tutor
from topopilot.conversation.abilities import abilities
from topopilot.conversation.destinations import Wish
from topopilot.conversation.documents import data_paths, with_absolute_paths
from topopilot.conversation.gate import Gate, Verdict
from topopilot.conversation.schemas import lean
from topopilot.errors import BadInput
from topopilot.formats.options import ExportOptions
from topopilot.formats.source import absolute, open_source
from topopilot.formats.summary import contents
from topopilot.workflow.guardrails import OnPreparation
from topopilot.workflow.panes import RULES
from topopilot.workflow.query import Query
from topopilot.workflow.registry import catalogue
from topopilot.workflow.sketch import Sketch

AnyArguments = TypeVar("AnyArguments", bound=BaseModel)


@dataclass(frozen=True)
class Added:
    """A new step's name, what it gives, and the topics that the user will be asked about."""

    step: str
    gives: str
    open_topics: tuple[str, ...]
    sketch: Sketch

    def __str__(self) -> str:
        asked = f" The user will be asked about: {', '.join(self.open_topics)}." if self.open_topics else ""
        return f'Added the step "{self.step}", which gives {self.gives}.{asked}'


@dataclass(frozen=True)
class Tool:
    """A call raises `BadInput` with feedback for its caller. One that gives a `Verdict` ends the turn."""

    name: str
    description: str
    schema: dict[str, Any]
    call: Callable[[Gate, Mapping[str, Any]], Added | Verdict | str]
    runs: bool = False


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Wiring(Arguments):
    inputs: tuple[str, ...] = ()
    quotes: dict[str, str | tuple[str, ...]] = {}


class File(ExportOptions):
    what: Output
    path: str = Field("", description="Only if the user named one.")
    suffix: str = Field("", pattern=r"^(\.\w+)?$", description="For data with no path: the format, such as .csv.")
    step: str = Field("", description="For data: the step whose result is written.")


class Unsure(Arguments):
    doubts: tuple[str, ...] = Field((), description="What you had to guess. The user is then shown the plan first.")


class Saving(Unsure):
    files: tuple[File, ...] = Field((), description="What to write.")


class Showing(Saving):
    views: tuple[tuple[str, ...], ...] = Field(min_length=1, description="For each pane, the names of its embeddings.")
    step: int | None = Field(
        None,
        ge=0,
        description="The time step to show, by its position from 0: one that the user named, or the current one.",
    )


class Asking(Unsure):
    steps: tuple[str, ...] = Field(min_length=1, max_length=8, description="Whose results it is about: no embedding.")
    query: Query


class Explaining(Arguments):
    about: str = Field(description='"picture", "file", or the name of an operation or a parameter.')
    path: str = Field("", description="For a file other than the one on show.")


class Inspecting(Arguments):
    path: str


def parsed(model: type[AnyArguments], arguments: Mapping[str, Any]) -> AnyArguments:
    try:
        return model.model_validate(arguments)
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadInput(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from None


def _add(operation: Op, gate: Gate, arguments: Mapping[str, Any]) -> Added:
    wiring = parsed(Wiring, {name: value for name, value in arguments.items() if name in Wiring.model_fields})
    values = {name: value for name, value in arguments.items() if name not in Wiring.model_fields}
    quotes = {name: (words,) if isinstance(words, str) else words for name, words in wiring.quotes.items()}
    name, checked = gate.add(operation, wiring.inputs, with_absolute_paths(values, gate.folder), quotes)
    topics = tuple(question.topic for question in checked.questions)
    return Added(name, str(checked.sketch.type or operation.gives.noun), topics, checked.sketch)


def _wishes(gate: Gate, saving: Saving) -> list[Wish]:
    if any((file.what == "data") != bool(file.step) for file in saving.files):
        raise BadInput("Give a step for data, and for nothing else.")
    wishes = []
    for file in saving.files:
        options = ExportOptions(names=file.names, coordinates=file.coordinates)
        if str(options) and file.what != "data":
            raise BadInput("Names and coordinates are for data, and for nothing else.")
        wishes.append(Wish(file.what, file.path and gate.destination(file.path), file.suffix, file.step, options))
    return wishes


def _show(gate: Gate, arguments: Mapping[str, Any]) -> Verdict:
    showing = parsed(Showing, arguments)
    return gate.submit(showing.views, _wishes(gate, showing), showing.step, showing.doubts)


def _save(gate: Gate, arguments: Mapping[str, Any]) -> Verdict:
    saving = parsed(Saving, arguments)
    if not saving.files:
        raise BadInput("files: name at least one to write.")
    return gate.submit(None, _wishes(gate, saving), None, saving.doubts)


def _undo(gate: Gate, arguments: Mapping[str, Any]) -> Verdict:
    return gate.undo(parsed(Unsure, arguments).doubts)


def _inspect(gate: Gate, arguments: Mapping[str, Any]) -> str:
    path = absolute(parsed(Inspecting, arguments).path, gate.folder)
    gate.require_readable(path)
    return contents(open_source(path))


def _query(gate: Gate, arguments: Mapping[str, Any]) -> Verdict:
    asking = parsed(Asking, arguments)
    return gate.ask(asking.steps, asking.query, asking.doubts)


def _explain(gate: Gate, arguments: Mapping[str, Any]) -> str:
    explaining = parsed(Explaining, arguments)
    if explaining.about == "picture":
        return tutor.picture(gate.transcript)
    if explaining.about != "file":
        return tutor.term(explaining.about)
    paths = [absolute(explaining.path, gate.folder)] if explaining.path else data_paths(*gate.transcript.history[-1:])
    for path in paths:
        gate.require_readable(path)
    return "\n\n".join(tutor.possibilities(open_source(path)) for path in paths) or abilities()


def rules(operation: Op) -> list[str]:
    """The guardrails that every operation gets from its parameters, then its own."""
    required = operation.lacking({})
    found = [f"Only the user can give {' and '.join(required)}."] if required else []
    return found + [rail.rule for rail in operation.guardrails]


def purpose(operation: Op) -> str:
    takes = f" Takes {' and '.join(map(str, operation.takes))}." if operation.takes else ""
    return operation.explanation() + takes


def waivers(operation: Op) -> list[str]:
    return [rail.waiver for rail in guardrails(operation, OnPreparation)]


def _operation_tool(operation: Op) -> Tool:
    """What `inputs` and `quotes` mean is told once, in the instructions, and not for every tool."""
    properties = lean(operation.Parameters.model_json_schema()).get("properties", {})
    if operation.takes:
        properties["inputs"] = {"type": "array", "items": {"type": "string"}}
    if operation.Parameters.model_fields or waivers(operation):
        properties["quotes"] = {"type": "object", "additionalProperties": {"type": "string"}}
    schema = {"type": "object", "properties": properties} | ({"required": ["inputs"]} if operation.takes else {})
    waiving = [f'If they choose "{waiver}", put their words in quotes["{waiver}"].' for waiver in waivers(operation)]
    description = " ".join([purpose(operation), *rules(operation), *waiving])
    return Tool(operation.name(), description, schema, partial(_add, operation))


@cache
def tools() -> dict[str, Tool]:
    made = [
        *map(_operation_tool, catalogue().values()),
        Tool(
            "visualize_embeddings",
            f"Checks, computes and draws a whole new picture. {RULES}",
            lean(Showing.model_json_schema()),
            _show,
            runs=True,
        ),
        Tool(
            "export",
            "Writes files of the current picture, a step's data, or an HTML report for a colleague.",
            lean(Saving.model_json_schema()),
            _save,
            runs=True,
        ),
        Tool(
            "query",
            "Computes the answer to a question about steps' results, and tells the user. The picture stays as it is.",
            lean(Asking.model_json_schema()),
            _query,
            runs=True,
        ),
        Tool(
            "explain",
            "Tells what the picture shows, what can be done with a file, or what a term means.",
            lean(Explaining.model_json_schema()),
            _explain,
        ),
        Tool("undo", "Goes back to the picture before this one.", lean(Unsure.model_json_schema()), _undo, runs=True),
        Tool(
            "inspect_file",
            "Lists a file's grid, time steps and arrays.",
            lean(Inspecting.model_json_schema()),
            _inspect,
        ),
    ]
    return {tool.name: tool for tool in made}

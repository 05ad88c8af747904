"""The tools that orchestrators call, generated from the catalogue. Each goes through the gate."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from topopilot.conversation.destinations import Wish
from topopilot.conversation.gate import Gate, Verdict
from topopilot.conversation.transcript import Output
from topopilot.errors import BadInput
from topopilot.formats.source import SAMPLE_PREFIX, absolute, open_source
from topopilot.formats.summary import contents
from topopilot.language.roles import Op, guardrails
from topopilot.workflow.guardrails import OnPreparation
from topopilot.workflow.panes import RULES
from topopilot.workflow.registry import catalogue

AnyArguments = TypeVar("AnyArguments", bound=BaseModel)


@dataclass(frozen=True)
class Added:
    """A new step's name, what it gives, and the topics that the user will be asked about."""

    step: str
    gives: str
    open_topics: tuple[str, ...]


@dataclass(frozen=True)
class Tool:
    """A call raises `BadInput` with feedback for its caller. One that gives a `Verdict` ends the turn."""

    name: str
    description: str
    schema: dict[str, Any]
    call: Callable[[Gate, Mapping[str, Any]], Added | Verdict | str]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Wiring(Arguments):
    inputs: tuple[str, ...] = Field((), description="The names of the steps that it takes.")
    quotes: dict[str, str | tuple[str, ...]] = Field(
        {}, description="For each value, the user's exact words that give it."
    )


class File(Arguments):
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
    step: int | None = Field(None, ge=0, description="The time step to show, only if the user named one.")


class Inspecting(Arguments):
    path: str


def _parsed(model: type[AnyArguments], arguments: Mapping[str, Any]) -> AnyArguments:
    try:
        return model.model_validate(arguments)
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadInput(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from None


def _add(operation: Op, gate: Gate, arguments: Mapping[str, Any]) -> Added:
    wiring = _parsed(Wiring, {name: value for name, value in arguments.items() if name in Wiring.model_fields})
    values = {name: value for name, value in arguments.items() if name not in Wiring.model_fields}
    if isinstance(values.get("path"), str):
        values["path"] = absolute(values["path"], gate.folder)
    quotes = {name: (words,) if isinstance(words, str) else words for name, words in wiring.quotes.items()}
    name, checked = gate.add(operation, wiring.inputs, values, quotes)
    return Added(name, str(checked.sketch.type or operation.gives.noun), tuple(q.topic for q in checked.questions))


def _wishes(gate: Gate, saving: Saving) -> list[Wish]:
    if any((file.what == "data") != bool(file.step) for file in saving.files):
        raise BadInput("Give a step for data, and for nothing else.")
    return [
        Wish(file.what, file.path and absolute(file.path, gate.folder), file.suffix, file.step) for file in saving.files
    ]


def _show(gate: Gate, arguments: Mapping[str, Any]) -> Verdict:
    showing = _parsed(Showing, arguments)
    return gate.submit(showing.views, _wishes(gate, showing), showing.step, showing.doubts)


def _save(gate: Gate, arguments: Mapping[str, Any]) -> Verdict:
    saving = _parsed(Saving, arguments)
    return gate.submit(None, _wishes(gate, saving), None, saving.doubts)


def _undo(gate: Gate, arguments: Mapping[str, Any]) -> Verdict:
    return gate.undo(_parsed(Unsure, arguments).doubts)


def _inspect(gate: Gate, arguments: Mapping[str, Any]) -> str:
    path = absolute(_parsed(Inspecting, arguments).path, gate.folder)
    is_near = Path(path).resolve().is_relative_to(gate.folder.resolve())
    if not (path.startswith(SAMPLE_PREFIX) or is_near or gate.was_named(path)):
        raise BadInput(f"{path} is outside the conversation's folder, and the user hasn't named it.")
    return contents(open_source(path))


def rules(operation: Op) -> list[str]:
    """The guardrails that every operation gets from its parameters, then its own."""
    found = []
    if required := operation.lacking({}):
        found.append(
            f"Only the user can give {' and '.join(required)}: leave out what they haven't, and they are asked."
        )
    if operation.Parameters.defaults():
        found.append("Leave other values out unless the user gave them.")
    waivers = {
        rail.rule: f' Put their words in quotes["{rail.waiver}"].' for rail in guardrails(operation, OnPreparation)
    }
    return found + [rail.rule + waivers.get(rail.rule, "") for rail in operation.guardrails]


def _operation_tool(operation: Op) -> Tool:
    wiring = Wiring.model_json_schema()["properties"]
    properties = {**operation.Parameters.model_json_schema().get("properties", {}), **wiring}
    if not operation.takes:
        del properties["inputs"]
    takes = f" Takes {' and '.join(map(str, operation.takes))}." if operation.takes else ""
    schema = {"type": "object", "properties": properties, "required": ["inputs"] if operation.takes else []}
    description = " ".join([operation.explanation() + takes, *rules(operation)])
    return Tool(operation.name(), description, schema, partial(_add, operation))


@cache
def tools() -> dict[str, Tool]:
    made = [
        *map(_operation_tool, catalogue().values()),
        Tool(
            "visualize_embeddings",
            f"Checks, computes and draws a whole new picture. {RULES}",
            Showing.model_json_schema(),
            _show,
        ),
        Tool("export", "Writes files of the current picture, or a step's data.", Saving.model_json_schema(), _save),
        Tool("undo", "Goes back to the picture before this one.", Unsure.model_json_schema(), _undo),
        Tool("inspect_file", "Lists a file's grid, time steps and arrays.", Inspecting.model_json_schema(), _inspect),
    ]
    return {tool.name: tool for tool in made}

"""The tools as an MCP host sees them: with no quotes, since there are no messages to find them in."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mcp import types

from topopilot.conversation.abilities import abilities
from topopilot.conversation.guidance import BUILDING, CONDUCT
from topopilot.conversation.tools import Tool, purpose, rules, tools, waivers
from topopilot.errors import BadInput
from topopilot.reports.wording import spaced
from topopilot.workflow.registry import catalogue

_UNUSED = ("quotes", "doubts")
_WAIVER = {"type": "boolean", "description": "True only if the user chose this."}


def instructions(folders: Sequence[Path], out: Path) -> str:
    places = f"It reads under {', '.join(map(str, folders))}, and writes to {out}."
    return "\n\n".join([BUILDING, CONDUCT, f"This is all that TopoPilot can do:\n\n{abilities()}", places])


def _waivers(name: str) -> list[str]:
    return waivers(catalogue()[name]) if name in catalogue() else []


def _listed(tool: Tool) -> types.Tool:
    operation = catalogue().get(tool.name)
    properties = {name: schema for name, schema in tool.schema["properties"].items() if name not in _UNUSED}
    properties |= dict.fromkeys(_waivers(tool.name), _WAIVER)
    hints = types.ToolAnnotations(read_only_hint=not tool.runs, open_world_hint=False)
    if tool.runs:
        hints.destructive_hint = "files" in properties
    return types.Tool(
        name=tool.name,
        title=spaced(tool.name).replace("_", " "),
        description=" ".join([purpose(operation), *rules(operation)]) if operation else tool.description,
        input_schema={**tool.schema, "properties": properties},
        annotations=hints,
    )


def listing() -> list[types.Tool]:
    return [_listed(tool) for tool in tools().values()]


def for_gate(name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """A host's arguments, as the gate's tool of that name takes them."""
    if name not in tools():
        raise BadInput(f"There is no tool {name!r:.80}.")
    given = {key: value for key, value in arguments.items() if value is not None and key not in _UNUSED}
    flags = {waiver: given.pop(waiver, False) for waiver in _waivers(name)}
    if odd := [waiver for waiver, flag in flags.items() if not isinstance(flag, bool)]:
        raise BadInput(f"{odd[0]} is true or false.")
    return given | ({"quotes": {waiver: () for waiver, flag in flags.items() if flag}} if flags else {})

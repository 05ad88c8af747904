"""The catalogue as a model reads it: one line for each operation, and a few more on request."""

import json
from functools import cache
from typing import Any

from topopilot.commands.roles import FigureSettings, Op, PaneSettings, guardrails
from topopilot.conversation.schemas import lean
from topopilot.workflow.guardrails import OnPreparation
from topopilot.workflow.registry import catalogue


def describable() -> dict[str, Op]:
    """Every operation by its name, and `Pane` and `Figure`, whose settings are described as parameters are."""
    return catalogue() | {owner.name(): owner for owner in (PaneSettings, FigureSettings)}


def signature(operation: Op) -> str:
    """Its name, inputs and parameters. A parameter with no default is one that only the user can give."""
    defaults, schemas = operation.Parameters.defaults(), _schemas(operation)
    parameters = [
        f"{name}: {_type(schema)}" + (f" = {json.dumps(defaults[name])}" if name in defaults else "")
        for name, schema in schemas.items()
    ]
    takes = f" of {' and '.join(map(str, operation.takes))}" if operation.takes else ""
    waivers = "".join(f"; waiver {rail.waiver}" for rail in guardrails(operation, OnPreparation))
    return f"{operation.name()}({', '.join(parameters)}){takes}{waivers}"


def reference(operation: Op) -> str:
    """Its signature, what it does, what each parameter means, and its guardrails."""
    lines = [signature(operation), operation.explanation()]
    lines += [f"- {name}: {schema.get('description', '')}" for name, schema in _schemas(operation).items()]
    if required := operation.lacking({}):
        lines.append(f"- Guardrail: Only the user can give {' and '.join(required)}.")
    return "\n".join([*lines, *(f"- Guardrail: {rail.rule}" for rail in operation.guardrails)])


@cache
def _schemas(operation: Op) -> dict[str, dict[str, Any]]:
    return dict(lean(operation.Parameters.model_json_schema()).get("properties", {}))


def _type(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return "|".join(map(str, schema["enum"]))
    if "anyOf" in schema:
        return " or ".join(map(_type, schema["anyOf"]))
    if "prefixItems" in schema:
        return f"[{', '.join(map(_type, schema['prefixItems']))}]"
    return f"[{_type(schema['items'])}, ...]" if schema.get("items") else str(schema.get("const") or schema.get("type"))

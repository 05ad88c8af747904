"""The catalogue as a reference, in Markdown that reads as well in a terminal."""

import json
from textwrap import fill

from topopilot.commands.roles import Op, Role, literals, with_role
from topopilot.formats.export import suffixes
from topopilot.workflow.types import with_article


def catalogue_text() -> str:
    """A section for each operation, with its parameters and its guardrails."""
    return "\n\n".join(_entry(operation) for role in Role for operation in with_role(role))


def _entry(operation: Op) -> str:
    takes = f"Takes {' and '.join(map(str, operation.takes))}. " if operation.takes else ""
    formats = suffixes(operation.gives)
    gives = f"Gives {with_article(operation.gives.noun)}" + (f" ({', '.join(formats)})." if formats else ".")
    lines = []
    for name, info in operation.Parameters.model_fields.items():
        default = "required" if info.is_required() else f"default {json.dumps(info.default)}"
        choices = f" Choices: `{'`, `'.join(found)}`." if (found := literals(info.annotation)) else ""
        told = f"{info.description or ''}{choices}".strip()
        lines.append(f"- `{name}` ({default})" + (told and f": {told}"))
    lines += [f"- In a conversation: {rail.rule}" for rail in operation.guardrails]
    bullets = "\n".join(fill(line, 116, subsequent_indent="  ", break_on_hyphens=False) for line in lines)
    return "\n\n".join(
        filter(None, [f"## {operation.name()}", fill(f"{operation.explanation()} {takes}{gives}", 116), bullets])
    )

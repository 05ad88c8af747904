"""What a model orchestrator is told."""

import json
from collections.abc import Mapping

from topopilot.conversation.abilities import abilities
from topopilot.conversation.gate import Gate
from topopilot.conversation.guidance import BUILDING, CONDUCT
from topopilot.conversation.sketching import Checked
from topopilot.conversation.transcript import Exchange

_MOST_EXCHANGES = 20
_QUOTING = """\
- With each value, put the user's words for it in `quotes`, copied letter for letter from the request or its answers, \
as in {"epsilon": 0.04, "quotes": {"epsilon": "4%"}}. For a list, quote one stretch that covers it. A value that is \
still in force from an earlier turn needs no quote."""


def instructions() -> str:
    return "\n\n".join([BUILDING, f"{CONDUCT}\n{_QUOTING}", f"This is all that TopoPilot can do:\n\n{abilities()}"])


def history(gate: Gate, whole: bool) -> list[Exchange]:
    """The latest exchanges, or just those of the request in hand. The current picture is told apart from them."""
    exchanges = gate.transcript.exchanges
    own = len(gate.messages) - 1
    return exchanges[max(0, len(exchanges) - (max(own, _MOST_EXCHANGES) if whole else own)) :]


def situation(gate: Gate, steps: Mapping[str, Checked]) -> str:
    """The current picture, as steps that later ones can take."""
    current = gate.transcript.current
    if not current or not steps:
        return "There is no picture yet."
    names = {checked.sketch: name for name, checked in steps.items()}
    entries = dict(zip((entry.id for entry in current.nodes), steps, strict=False))
    lines = [
        f"{name} = {sketch.operation.name()}"
        + json.dumps({"inputs": [names[given] for given in sketch.inputs], **sketch.values}, ensure_ascii=False)
        for sketch, name in names.items()
    ]
    views = [[entries[name] for name in view if name in entries] for view in current.views]
    shown = json.dumps({"views": views, "step": current.step})
    return "\n".join(["These steps exist already:", *lines, f"The current picture is {shown}."])

"""How the built-in orchestrator calls the tools."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from topopilot.conversation.gate import Gate, Verdict
from topopilot.conversation.tools import Added, tools
from topopilot.language.plan import Step


def call(gate: Gate, tool: str, **arguments: Any) -> Any:
    return tools()[tool].call(gate, arguments)


def conclude(gate: Gate, tool: str, **arguments: Any) -> Verdict:
    verdict: Verdict = call(gate, tool, **arguments)
    return verdict


def listed(words: Sequence[str]) -> str:
    return ", ".join(map(repr, list(dict.fromkeys(words))[:12]))


def reworded(gate: Gate, *texts: str) -> Gate:
    """A gate for what remains of the first messages, once some set phrases are taken from them."""
    changed = [message.model_copy(update={"text": text}) for message, text in zip(gate.messages, texts, strict=False)]
    return Gate(gate.transcript, [*changed, *gate.messages[len(changed) :]], gate.folder, gate.out, gate.turn)


def in_users_words(verdict: Verdict, gate: Gate, words: str) -> Verdict:
    """A value that rests on a rewording, and not on what the user typed, is marked as read from their `words`."""
    said = " ".join(" ".join(message.text.split()) for message in gate.messages)
    for entry in verdict.run.workflow.nodes if verdict.run else ():
        for name, origin in entry.origins.items():
            parts = " ".join(origin.words.split()).split(", ")
            if origin.kind == "user" and not origin.kept and not all(part in said for part in parts):
                entry.origins[name] = replace(origin, kind="reading", words=words)
    return verdict


class Builder:
    """Calls the tool of each step of a chain."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._made: dict[str, str] = {}

    def add(self, steps: Sequence[Step]) -> str:
        inputs: list[str] = []
        for place, step in enumerate(steps):
            inputs += [
                self.add([other, *steps[1:place]] if isinstance(other, Step) else other) for other in step.others
            ]
            key = repr((step, inputs))
            if key not in self._made:
                wiring = {"inputs": inputs} if inputs else {}
                added: Added = call(self._gate, step.operation.name(), **wiring, **step.values, quotes=step.quotes)
                self._made[key] = added.step
            inputs = [self._made[key]]
        return inputs[0]

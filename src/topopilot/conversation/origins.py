"""Finds where each value came from. A model's claim counts only if the user's own words bear it out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from topopilot.commands.plan import Step
from topopilot.commands.roles import Role, Slot, role
from topopilot.commands.standing import Standing, in_data_units, same_values
from topopilot.conversation.transcript import Message
from topopilot.grammar import evidence
from topopilot.grammar.paths import find_paths
from topopilot.grammar.reading import Context
from topopilot.workflow.guardrails import OnPreparation, Prepared
from topopilot.workflow.sketch import Sketch
from topopilot.workflow.workflow import Origin

Resolved = Mapping[Sketch, Mapping[str, Origin]]
"""The origins that the resolver found, for the steps that it made."""


def data_steps(sketch: Sketch) -> list[Step]:
    makers = (step for step in sketch.lineage() if role(step.operation) in (Role.LOADER, Role.DERIVATION))
    return [Step(step.operation, dict(step.values)) for step in makers]


class Witness:
    """Knows the messages of the request in hand, and what earlier turns left in force."""

    def __init__(
        self,
        messages: Sequence[Message],
        standing: Standing,
        folder: Path,
        paths: Sequence[str],
        resolved: Resolved | None = None,
    ) -> None:
        self._messages, self._standing, self._context = messages, standing, Context(folder, paths)
        self._resolved = {} if resolved is None else resolved

    def _quoted(self, quotes: Sequence[str]) -> Iterator[tuple[Origin, evidence.Quotation]]:
        for message in reversed(self._messages):
            for words in reversed(quotes):
                if words.strip() and words in message.text:
                    origin = Origin("answer" if message.answering else "user", words)
                    yield origin, evidence.Quotation(message.text, words, self._context)

    def typed(self, path: str) -> bool:
        texts = (message.text for message in self._messages)
        return any(found.path == path for text in texts for found in find_paths(text, self._context.folder))

    def origin(self, sketch: Sketch, name: str) -> Origin | None:
        if sketch in self._resolved:
            return self._resolved[sketch].get(name)
        slot, value, quotes = Slot(sketch.operation, name), sketch.values[name], sketch.quotes.get(name, ())
        found = [self._said(slot, part, quotes) or self._kept(sketch, slot, part) for part in evidence.parts_of(value)]
        if origins := [origin for origin in found if origin] if all(found) else []:
            fresh = [origin for origin in origins if not origin.kept] or origins
            return replace(fresh[0], words=", ".join(dict.fromkeys(origin.words for origin in fresh)))
        defaults = sketch.operation.Parameters.defaults()
        if name in defaults and value == defaults[name]:
            return Origin("default")
        changes = (origin for origin, quotation in self._quoted(quotes) if quotation.says_a_change())
        return next((replace(origin, kind="reading") for origin in changes), None)

    def _said(self, slot: Slot, part: Any, quotes: Sequence[str]) -> Origin | None:
        return next((origin for origin, quotation in self._quoted(quotes) if quotation.says(slot, part)), None)

    def _kept(self, sketch: Sketch, slot: Slot, part: Any) -> Origin | None:
        """Looks and files pass between operations; a value that changes a result stays with its own."""
        shared = role(slot.operation) in (Role.EMBEDDING, Role.LOADER)
        for earlier in self._standing.uses(*([] if shared else [slot.operation])):
            values, origin = earlier.step.values, earlier.origins.get(slot.parameter)
            if not origin or role(earlier.step.operation) is not role(slot.operation):
                continue
            if slot.parameter not in values or part not in evidence.parts_of(values[slot.parameter]):
                continue
            own_units = in_data_units(Slot(earlier.step.operation, slot.parameter), values)
            if own_units != in_data_units(slot, sketch.values) or (
                own_units and not same_values(earlier.data, data_steps(sketch))
            ):
                continue
            return origin if origin.kind == "file" else replace(origin, kept=True)
        return None

    def waiver(self, sketch: Sketch, rail: OnPreparation) -> Origin | None:
        if sketch in self._resolved:
            return self._resolved[sketch].get(rail.waiver)
        if rail.waiver not in sketch.quotes:
            return None
        for origin, quotation in self._quoted(sketch.quotes[rail.waiver]):
            if isinstance(rail, Prepared):
                if quotation.says_without(rail.preparation, was_asked=origin.kind == "answer"):
                    return origin
            elif quotation.says_with(rail.preparation):
                return origin
        earlier = self._standing.waiver(rail.waiver)
        overtaken = isinstance(rail, Prepared) and self._standing.uses(rail.preparation)
        still_shown = any(rail.waiver in use.origins for use in self._standing.uses(sketch.operation))
        return replace(earlier, kept=True) if earlier and (still_shown or not overtaken) else None

    def in_force(self, rail: Prepared, sketch: Sketch) -> bool:
        """The resolver has applied what is in force already, to the steps that were new."""
        carried = sketch not in self._resolved and self._standing.carried(rail.preparation, data_steps(sketch))
        return bool(carried and carried.values)

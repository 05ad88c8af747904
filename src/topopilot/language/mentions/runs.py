"""The words of a message that name parameters, and the values that are found for them."""

from dataclasses import dataclass, field
from typing import Any

from topopilot.language.plan import Item
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Slot, all_slots
from topopilot.language.words.token import Token


@dataclass(eq=False)
class Setting:
    """A value for whichever of `slots` the plan has. A `factor` scales it instead; with neither, it is unset."""

    slots: list[Slot]
    tokens: list[Token]
    value: Any = None
    factor: float | None = None
    shift: int = 0
    """1 or -1, if the value is to be added to the present one, or taken from it."""
    removes: bool = False
    reverses: bool = False
    items: list[Item] = field(default_factory=list)
    """The items that were made for this value, where there is one for each of several."""

    @property
    def token(self) -> Token:
        return self.tokens[0]

    @property
    def unsets(self) -> bool:
        return self.value is None and self.factor is None and not self.reverses


@dataclass(eq=False)
class Run:
    """Neighbouring words that name one parameter: "edge radius", "persistence threshold"."""

    tokens: list[Token]
    slots: list[Slot]
    numbers: list[Token] = field(default_factory=list)

    @property
    def is_look(self) -> bool:
        return self.slots[0].is_look

    @property
    def is_weak(self) -> bool:
        """Without "radius" or "size", a word such as "spheres" may only say what to draw."""
        return self.is_look and not any(token.has(Cue.SIZE) for token in self.tokens)


def find_runs(text: Text) -> list[Run]:
    runs: list[Run] = []
    for token in [token for token in text if token.cued]:
        if runs and (slots := _joined(text, runs[-1], token)):
            runs[-1].slots = slots
            runs[-1].tokens.append(token)
        else:
            runs.append(Run([token], token.cued))
    return runs


def _joined(text: Text, run: Run, token: Token) -> list[Slot]:
    """What the run would name with this word added, if the word goes on with it."""
    last, slots = run.tokens[-1], token.cued
    if token.phrase != last.phrase or text.before(token, Cue.OF, Cue.FOR, Cue.POSSESSIVE, Cue.WITH, Cue.A) is not last:
        return []
    if all(slot.is_look for slot in (*slots, *run.slots)):
        # "Size" fits any look, so the other word decides.
        if token.has(Cue.SIZE):
            return run.slots
        if all(other.has(Cue.SIZE) for other in run.tokens):
            return slots
    return [slot for slot in run.slots if slot in slots]


def fraction_slots() -> list[Slot]:
    """What a percentage with no word of its own is for."""
    return [slot for slot in all_slots("number") if slot.meaning.unit == "fraction"]

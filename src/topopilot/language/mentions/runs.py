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
    removes: bool = False
    items: list[Item] = field(default_factory=list)
    """The items that were made for this value, where there is one for each of several."""

    @property
    def token(self) -> Token:
        return self.tokens[0]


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
    for token in text:
        if not (slots := token.cued):
            continue
        last = runs[-1] if runs else None
        if (
            last
            and text.before(token, Cue.OF, Cue.FOR, Cue.POSSESSIVE, Cue.WITH, Cue.A) is last.tokens[-1]
            and token.phrase == last.tokens[-1].phrase
        ):
            shared = [slot for slot in last.slots if slot in slots]
            general = token.has(Cue.SIZE), all(other.has(Cue.SIZE) for other in last.tokens)
            looks = all(slot.is_look for slot in (*slots, *last.slots))
            if shared or (looks and any(general)):
                last.slots = (last.slots if general[0] else slots) if looks and any(general) else shared
                last.tokens.append(token)
                continue
        runs.append(Run([token], slots))
    return runs


def fraction_slots() -> list[Slot]:
    """What a percentage with no word of its own is for."""
    return [slot for slot in all_slots("number") if slot.meaning.unit == "fraction"]

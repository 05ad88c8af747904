"""Whether words that a model quotes from the user hold a value at all, by the lexicon alone."""

import math
from functools import lru_cache
from pathlib import Path
from typing import Any

from topopilot.commands.roles import Op, Slot
from topopilot.commands.types import Data, Option, Paint, Ranking, Setting, Term
from topopilot.data.colors import rgb
from topopilot.grammar.lattice import Edge
from topopilot.grammar.numbers import Number
from topopilot.grammar.reading import Context, sentences_of
from topopilot.grammar.settings import every, tagged
from topopilot.grammar.vocabulary import Slots

_NEGATIONS = {"no", "not", "without", "never", "skip", "nope", "raw", "original", "remove"}


def parts_of(value: Any) -> list[Any]:
    """A list or a mapping needs words for each of its entries."""
    if isinstance(value, dict):
        return list(value.items())
    return list(value) if isinstance(value, tuple | list) and value else [value]


@lru_cache(maxsize=64)
def _phrases(message: str, folder: Path, paths: tuple[str, ...]) -> list[tuple[int, int, Edge]]:
    found = sentences_of(message, Context(folder, paths))
    return [(s.tokens[e.start].start, s.tokens[e.end - 1].end, e) for s in found for e in s.edges if e.end > e.start]


class Quotation:
    """The phrases of a message that lie wholly inside some words of it."""

    def __init__(self, message: str, words: str, context: Context) -> None:
        starts = [start for start in range(len(message)) if message.startswith(words, start)]
        phrases = _phrases(message, context.folder, tuple(context.paths))
        inside = [(a, b, edge) for a, b, edge in phrases if any(at <= a and b <= at + len(words) for at in starts)]
        self._atoms = [atom for *_, edge in inside for atom in edge.atoms]
        self._words = {message[a:b].lower().replace("’", "'") for a, b, _ in inside}
        self._negates = bool(self._words & _NEGATIONS) or any(word.endswith("n't") for word in self._words)

    def _options(self, operation: Op) -> list[Option]:
        phrases = [atom for atom in self._atoms if isinstance(atom, Term | Setting)]
        return [option for phrase in phrases for option in phrase.options if option.operation is operation]

    def says(self, slot: Slot, part: Any) -> bool:
        meaning, data = slot.meaning, every(Data, self._atoms)
        named = [
            value for option in self._options(slot.operation) for name, value in option.values if name == slot.parameter
        ]
        if meaning.form == "colors":
            return any(isinstance(paint, Paint) and rgb(paint.color) == rgb(part[1]) for paint in named)
        if any(part in parts_of(value) for value in named) or part in tagged("text", self._atoms):
            return True
        if self._words & {"all", "every", "whole", "entire"} and part in parts_of(meaning.everything):
            return True
        if isinstance(part, bool):
            owners = {operation.name() for term in every(Term, self._atoms) for operation in term.operations}
            is_unit = tagged("unit", self._atoms) and not part
            return bool(
                meaning.of_operation in owners or is_unit or any(slot in one.slots for one in every(Slots, self._atoms))
            )
        if isinstance(part, int | float | tuple):
            return all(self._says_number(slot, number) for number in parts_of(part))
        ranked = any(meaning.rankings.get(part) == order[:2] for order in every(Ranking, self._atoms))
        return ranked or any(part in (*one.paths, *one.arrays) for one in data)

    def _says_number(self, slot: Slot, value: float) -> bool:
        numbers = [one for one in every(Number, self._atoms) if not one.percent or slot.meaning.unit == "fraction"]
        return any(math.isclose(one.value, abs(value) if one.either_sign else value, rel_tol=1e-12) for one in numbers)

    def says_a_change(self) -> bool:
        """ "Bigger": words that call for another value without giving it."""
        return bool(tagged("scale", self._atoms) or self._words & {"reverse", "reversed"})

    def says_without(self, preparation: Op, was_asked: bool) -> bool:
        is_named = any(preparation in listed for listed in tagged("without", self._atoms))
        return is_named or (
            self._negates and (was_asked or bool(self._options(preparation) or self._words & {"raw", "original"}))
        )

    def says_with(self, preparation: Op) -> bool:
        return bool(self._options(preparation)) or any(isinstance(atom, Number) for atom in self._atoms)

"""Whether the user's own words, read in their message, give a value."""

import math
from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from topopilot.language.mentions.moments import END_STEPS
from topopilot.language.syntax.text import Text, sort_of
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Op, Slot, wordless_parameters
from topopilot.language.words.sayings import find_sayings
from topopilot.language.words.token import Token, quote
from topopilot.render.colors import rgb

_CHANGES = (Cue.BIGGER, Cue.SMALLER, Cue.LARGE, Cue.SMALL, Cue.DOUBLE, Cue.HALF, Cue.TIMES, Cue.SAME, Cue.REVERSED)


def quoted(text: Text, words: str) -> list[Token]:
    """The tokens wholly inside these words. What was retracted is gone from a `Text`, and asides don't count."""
    if not text.tokens or not words.strip():
        return []
    message, found = text.tokens[0].message, []
    numbers = [token for token in text.tokens if token.number]
    sole_number = numbers[0] if len(numbers) == 1 and not any(sort_of(token) for token in text) else None
    tokens = [*text.tokens, *(name for token in text.tokens for operand in token.operands for name in operand)]
    start = message.find(words)
    while start >= 0:
        inside = [token for token in tokens if start <= token.start and token.end <= start + len(words)]
        found += [token for token in inside if not token.remark or token.path or token.array or sole_number is token]
        start = message.find(words, start + 1)
    return found


def parts_of(value: Any) -> list[Any]:
    """A list or a mapping needs words for each of its entries."""
    if isinstance(value, dict):
        return list(value.items())
    return list(value) if isinstance(value, tuple | list) and value else [value]


def says(tokens: Sequence[Token], slot: Slot, part: Any) -> bool:
    meaning, affirmed = slot.meaning, [token for token in tokens if not token.negated]
    sayings = find_sayings(quote(*tokens), [slot.operation]) if tokens and not tokens[0].negated else ()
    given = [*(said.values for said in sayings), *(token.values for token in affirmed)]
    if any(slot in values and _is_said(slot, part, values[slot]) for values in given):
        return True
    if slot.parameter in wordless_parameters(slot.operation):
        return bool(affirmed) and _is_said(slot, part, quote(*affirmed))
    whole = any(token.has(Cue.ALL) for token in affirmed)
    match meaning.form:
        case "number" | "numbers":
            numbers = tokens if meaning.skips else affirmed
            return (whole and part == meaning.everything) or any(_is_number(token, slot, part) for token in numbers)
        case "choices":
            ruled_out = [kind for token in tokens if token.negated for kind in _chosen(token, slot)]
            implied = part in meaning.everything and (whole or bool(ruled_out)) and part not in ruled_out
            return implied or any(part in _chosen(token, slot) for token in affirmed)
        case "choice":
            return any(_is_choice(token, slot, part) for token in tokens)
        case "colors":
            return any(token.senses.color and rgb(token.senses.color) == rgb(part[1]) for token in affirmed)
        case "colormap":
            return any(part == token.senses.colormap for token in affirmed)
        case "path":
            return any(part == token.path for token in affirmed)
        case "arrays":
            return any(part == token.array for token in affirmed)
    return False


def _is_said(slot: Slot, part: Any, given: Any) -> bool:
    try:
        return part in parts_of(slot.operation.Parameters.standard(slot.parameter, given))
    except ValidationError:
        return False


def _is_number(token: Token, slot: Slot, value: float) -> bool:
    number = token.number
    if token.word in END_STEPS and slot.operation.takes and slot.operation.takes[0].series:
        return slot.operation.is_subset and END_STEPS[token.word] == value
    if not number or (number.percent and slot.meaning.unit != "fraction"):
        return False
    return math.isclose(number.value, abs(value) if number.either_sign else value, rel_tol=1e-12)


def _chosen(token: Token, slot: Slot) -> list[Any]:
    return [value for choice in token.senses.choices if choice.slot == slot for value in choice.values]


def _is_choice(token: Token, slot: Slot, value: Any) -> bool:
    if not isinstance(value, bool):
        return not token.negated and value in _chosen(token, slot)
    if slot in token.senses.parts or any(op.name() == slot.meaning.of_operation for op in token.senses.operations):
        return value != token.negated
    is_unit = token.has(Cue.UNIT) and any(
        m.absolute_unless == slot.parameter for m in slot.operation.Parameters.meanings().values()
    )
    return (is_unit and not value) or (value != token.negated) in _chosen(token, slot)


def says_a_change(tokens: Sequence[Token]) -> bool:
    """ "Bigger", "twice": words that call for another value without giving it."""
    return any(token.has(*_CHANGES) for token in tokens if not token.negated)


def says_without(tokens: Sequence[Token], preparation: Op, was_asked: bool) -> bool:
    plain_no = was_asked and any(token.has(Cue.NO, Cue.NOT, Cue.OFF, Cue.REMOVE, Cue.WITHOUT) for token in tokens)
    return plain_no or any(token.declines(preparation) or token.has(Cue.BEFORE_AND_AFTER) for token in tokens)


def says_with(tokens: Sequence[Token], preparation: Op) -> bool:
    comparing = (Cue.BEFORE_AND_AFTER, Cue.ORIGINAL, Cue.UNTOUCHED)
    return any(t.is_about(preparation) or t.has(*comparing) or t.number for t in tokens if not t.negated)

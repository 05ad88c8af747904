"""The time steps that a message asks to see."""

from collections.abc import Sequence
from typing import NamedTuple

from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Role, Slot, all_slots
from topopilot.language.words.token import Token, quote

END_STEPS = {"first": 0, "last": -1, "final": -1}


class Moment(NamedTuple):
    """`step` is -1 for the last."""

    step: int
    token: Token
    words: str


def countable_slots() -> list[Slot]:
    """The counts for which "all" is a value."""
    return [slot for slot in all_slots("number") if slot.meaning.counts and slot.meaning.everything is not None]


def find_moments(text: Text) -> list[Moment]:
    """Those in words and in lists. With tracking, these end a span instead: "track up to the last frame"."""
    return [] if text.naming(Role.FOLLOWER) else [*_ends(text), *_listed(text)]


def meant_moments(text: Text, moments: Sequence[Moment]) -> list[Moment]:
    """Once each, in the order of telling. Those of a correction take the place of the others."""
    told = sorted(moments, key=lambda moment: text.index(moment.token))
    corrected = [moment for moment in told if moment.token.corrects]
    return list({moment.step: moment for moment in corrected or told}.values())


def _is_a_step(noun: Token) -> bool:
    return any(slot in countable_slots() for slot in noun.senses.counts)


def _ends(text: Text) -> list[Moment]:
    """ "The last frame", "the first and the last step"."""
    words = [word for word in text if word.word in END_STEPS and not word.negated]
    found: list[Moment] = []
    for word in words:
        partner = text.after(word, Cue.AND) if text.after(word).has(Cue.AND) else word
        noun = text.adjacent(partner)
        if partner in words and _is_a_step(noun) and (partner is not word or not noun.is_plural or found):
            word.used = noun.used = True
            found.append(Moment(END_STEPS[word.word], word, quote(word, noun)))
    return found


def _listed(text: Text) -> list[Moment]:
    """ "Steps 2, 5 and 11"."""
    found = []
    for noun in [token for token in text if _is_a_step(token) and token.is_plural and not token.negated]:
        steps, number = [], text.after(noun)
        while number.number and number.number.is_whole and number.phrase == noun.phrase and not number.negated:
            steps.append(Moment(int(number.number.value), number, quote(noun, number)))
            number = text.after(number, Cue.AND, Cue.COMMA)
        if len(steps) > 1:
            found += steps
            for token in (noun, *(moment.token for moment in steps)):
                token.used = True
    return found

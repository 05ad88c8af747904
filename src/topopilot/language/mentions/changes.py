"""Reads "bigger", "twice" and "more": calls for another value that don't give it."""

from collections.abc import Sequence

from topopilot.language.mentions.runs import Run, Setting, fraction_slots
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import VERBS, Cue
from topopilot.language.vocabulary.lexicon import senses_of
from topopilot.language.vocabulary.roles import Role, Slot
from topopilot.language.words.token import Token

_A_NOTCH = 1.5
_ADDING = {"more", "another", "further", "extra"}
_CHANGES = (Cue.BIGGER, Cue.SMALLER, Cue.MORE, Cue.LARGE, Cue.SMALL)

Factors = dict[int, tuple[Token, float]]
"""For a phrase, its word for a factor and that factor."""


def find_factors(text: Text) -> Factors:
    """For each phrase, "twice", "3 times" or "50% bigger", before those numbers are taken for values."""
    factors = {}
    for token in text:
        after = text.after(token)
        if token.has(Cue.DOUBLE, Cue.HALF):
            factors[token.phrase] = token, 2.0 if token.has(Cue.DOUBLE) else 0.5
        elif token.number and after.has(Cue.TIMES):
            smaller = text.after(after).has(Cue.SMALLER) and token.number.value
            factors[token.phrase] = token, 1 / token.number.value if smaller else token.number.value
            after.used = True
        elif token.number and token.number.percent and after.has(Cue.BIGGER, Cue.SMALLER):
            factors[token.phrase] = token, 1 + token.number.value * (1 if after.has(Cue.BIGGER) else -1)
        elif token.number and token.number.percent and (verb := _resizes_by(text, token)):
            factors[token.phrase] = token, 1 + token.number.value * (1 if verb.has(Cue.BIGGER) else -1)
        else:
            continue
        token.used = True
    return factors


def _resizes_by(text: Text, percentage: Token) -> Token | None:
    """The verb of "shrink the spheres by 50%"."""
    earlier = text.preceding_in_phrase(percentage)
    verb = next((word for word in earlier if word.has(Cue.BIGGER, Cue.SMALLER)), None)
    if not verb or not earlier[0].has(Cue.BY):
        return None
    slots = [slot for word in earlier for slot in word.cued]
    is_a_look = all(slot.is_look for slot in slots) and (slots or any(word.has(Cue.THEM) for word in earlier))
    return verb if is_a_look else None


def mark_shifts(text: Text, given: Sequence[Setting]) -> None:
    """In "three more" and "lower it by 2%", the number is added to the value or taken from it."""
    for setting in given:
        number = setting.token
        before, after = text.before(number), text.after(number)
        beside = {before.word, after.word}
        amounts = text.phrase(number) if before.has(Cue.BY) else []
        adds = beside & _ADDING and setting.slots[0].meaning.form != "numbers"  # "Another 0.7" lengthens a list.
        if beside & {"fewer", "less"} or any(word.has(Cue.SMALLER) or word.word == "down" for word in amounts):
            setting.shift = -1
        elif adds or any(word.has(Cue.BIGGER) or word.word == "up" for word in amounts):
            setting.shift = 1
        if setting.shift:
            setting.tokens += [word for word in amounts if word.has(Cue.BIGGER, Cue.SMALLER)]
            text.doubt(f"I took {number.text} to be a change in the value, if there was one")


def find_changes(text: Text, runs: Sequence[Run], given: Sequence[Setting], factors: Factors) -> list[Setting]:
    """At most one for each phrase. A look changes by a notch; any other value is unset, and so asked for."""
    found: dict[int, Setting] = {}
    for token in [*(token for token, _ in factors.values()), *text.having(*_CHANGES)]:
        near = [run for run in runs if run.tokens[0].phrase == token.phrase and not run.tokens[0].negated]
        if token.has(Cue.LARGE, Cue.SMALL) and not (near and near[0].is_look and text.after(token) in near[0].tokens):
            continue
        token.used = True
        factor = factors[token.phrase][1] if token.phrase in factors else None
        if token.phrase not in found and (change := _change(text, token, near, given, factor)):
            found[token.phrase] = change
    return list(found.values())


def _change(
    text: Text, token: Token, near: Sequence[Run], given: Sequence[Setting], factor: float | None
) -> Setting | None:
    phrase = text.phrase(token)
    named = next((run.slots for run in near if not (token.has(Cue.MORE) and run.is_look)), None)
    if token.has(Cue.MORE) and not named and _is_figurative(text, token, given):
        return None
    counted = [word.senses.counts for word in phrase if word.senses.counts and word.is_plural]
    is_about_size = named or counted or text.phrase_has(token, Cue.BIGGER, Cue.SMALLER, Cue.IT, Cue.THEM)
    if factor is not None and not is_about_size:
        token.used = False
        return None  # "The same tree twice."
    by_number = token.has(Cue.MORE) or any(word.word in ("many", "number") for word in phrase)
    slots = counted[0] if counted and by_number else named or _usual_slots(token)
    if factor is None and _is_given(text, token, slots, bool(named), given):
        return None
    points_at = any(word.has(Cue.IT, Cue.THEM, *VERBS) or word.named(Role.DESCRIPTOR) for word in phrase)
    if not named and not points_at and any(s.token.number and s.token.sentence == token.sentence for s in given):
        return None  # In "coarser is fine, resolution 4", it only comments on the value.
    of_the_data = not near and not token.has(Cue.MORE) and text.after(token).has(Cue.FIELD, Cue.SERIES)
    of_another_thing = text.adjacent(token, -1).has(Cue.A) and not near and text.adjacent(token).is_filler
    of_anything = token.has(Cue.DOUBLE, Cue.HALF) and not near and text.after(token).has(Cue.IT)
    of_anything |= text.adjacent(token).word in ("that", "this")
    if of_the_data or of_another_thing or of_anything or token.has(Cue.LARGE, Cue.SMALL):
        text.doubt(f"I chose a size for {token.text!r}")
    if factor is None and slots[0].is_look:
        factor = _A_NOTCH if token.has(Cue.BIGGER, Cue.LARGE) else 1 / _A_NOTCH
    words = [word for word in phrase if word.has(Cue.BIGGER, Cue.SMALLER, Cue.TIMES)]
    return Setting(slots, [token, *words, *(word for run in near for word in run.tokens)], factor=factor)


def _usual_slots(token: Token) -> list[Slot]:
    if token.has(Cue.MORE):
        return fraction_slots()
    return senses_of("thickness" if token.has(Cue.THICKNESS) else "size").slots


def _is_figurative(text: Text, more: Token, given: Sequence[Setting]) -> bool:
    """As in "more useful", "I don't need it any more", or beside a value that says what is meant."""
    word = text.adjacent(more)
    about_noise = word.word.startswith(("nois", "clutter", "detail", "feature", "please"))
    grades = more.word in ("more", "less") and bool(word.text) and word.is_filler and not about_noise
    negates = text.after(more).negated or text.before(more, Cue.WANT).has(Cue.OFF, Cue.NOT)
    is_settled = any(setting.token.sentence == more.sentence for setting in given)
    return grades or negates or is_settled or any(token.values or token.asks for token in text)


def _is_given(text: Text, change: Token, slots: Sequence[Slot], named: bool, given: Sequence[Setting]) -> bool:
    """Whether the message gives the new value too, as in "bigger, say 0.5"."""

    def follows_bare(setting: Setting) -> bool:
        token = setting.token
        is_next = token.sentence == change.sentence and token.clause - change.clause in (0, 1)
        return not named and bool(token.number) and len(setting.tokens) == 1 and is_next

    values = [s for s in given if s.value is not None and (set(s.slots) & set(slots) or follows_bare(s))]
    if any(text.before(s.token).has(Cue.BY) and s.token.phrase == change.phrase and not s.shift for s in values):
        text.doubt(f"I took {values[0].token.text} to be the new value, not the change in it")
    return bool(values)

"""Lets what follows "sorry, I meant" take the place of what it corrects."""

from collections.abc import Sequence

from topopilot.language.syntax.text import EDGE, Text, sort_of, until
from topopilot.language.vocabulary.grammar import VERBS, Cue
from topopilot.language.vocabulary.lexicon import Senses
from topopilot.language.vocabulary.roles import Role
from topopilot.language.words.token import Token


def find_corrections(text: Text) -> None:
    """In "the maxima, no, the minima", the "no" takes something back."""
    for index, token in enumerate(text.tokens):
        if not token.has(Cue.NO):
            continue
        earlier, later = text.tokens[:index], text.tokens[index:]
        if earlier and sort_of(earlier[-1]) in ("descriptor", "field", Role.PREPARATION):
            token.senses = Senses({Cue.OFF})  # "Maxima yes, saddles no."
        elif any(sort_of(other) == "descriptor" or other.path for other in earlier) and any(map(sort_of, later)):
            token.senses = Senses({Cue.CORRECTION})


def apply_corrections(text: Text) -> None:
    """What follows "sorry, I meant" takes the place of the last thing of its sort."""
    for cue in text.having(Cue.CORRECTION, Cue.INSTEAD):
        position = text.index(cue)
        if cue.has(Cue.INSTEAD):  # It follows or opens the clause that corrects.
            position = text.index(next(token for token in text.tokens if token.clause == cue.clause)) - 1
            if position < 0 or any(token.negated and sort_of(token) for token in text.tokens):
                continue
        later = [token for token in text.tokens[position + 1 :] if not token.remark]
        first = next((token for token in later if sort_of(token) or token.has(Cue.CORRECTION)), None)
        if not first or first.has(Cue.CORRECTION):
            continue
        in_sentence = [token for token in later if token.sentence == first.sentence]
        said = until(in_sentence, lambda token: token.has(Cue.CORRECTION))
        # With no verb of its own, "sorry, the saddles" may correct what was to be removed.
        is_bare = not text.phrase_has(first, *VERBS, Cue.ONLY, Cue.ALSO) and not cue.has(Cue.INSTEAD)
        told = [token for token in text.tokens[:position] if not token.remark]
        last = next((token for token in reversed(told) if sort_of(token)), EDGE)
        earlier = [token for token in told if not token.negated or (is_bare and token is last)]
        for token in said:
            token.corrects = True
        for token in [token for token in said if token.phrase == first.phrase]:
            _substitute(text, token, [other for other in earlier if sort_of(other) == sort_of(token)])


def _replaces(text: Text, token: Token, rivals: Sequence[Token]) -> bool:
    """Not if it adds something, or if its own phrase says what it is for: then the later value simply wins."""
    sort, phrase = sort_of(token), text.phrase(token)
    sorts = [sort_of(other) for other in phrase]
    if token.negated or token.nickname or sort in (None, "slot", "field", Role.PREPARATION, Role.FOLLOWER):
        return False
    if text.phrase_has(token, Cue.ALSO):
        return False
    if sort == "number" and any(word.names_a_number for word in phrase):
        return False
    if sort == "descriptor":
        is_styled = "color" in sorts or "number" in sorts
        return not (is_styled and any(rival.senses == token.senses for rival in rivals))
    return not (sort in ("color", "number") and "descriptor" in sorts)


def _substitute(text: Text, token: Token, rivals: Sequence[Token]) -> None:
    rivals = [rival for rival in rivals if rival in text.tokens and not rival.nickname]
    if not rivals or not _replaces(text, token, rivals):
        return
    ruled_out = [(other.number, other.senses, other.array) for other in text.tokens if other.negated and other.corrects]
    named = [rival for rival in rivals if (rival.number, rival.senses, rival.array) in ruled_out]
    old = (named or rivals)[-1]
    just_said = text.after(old, Cue.COMMA, Cue.STOP, Cue.NO).has(Cue.CORRECTION)
    if sort_of(token) == "descriptor" and text.phrase_has(token, Cue.ONLY):
        text.tokens = [other for other in text.tokens if other is old or other not in rivals]
    elif len(rivals) > 1 and not named and not just_said:
        text.doubt(f"I took {token.text!r} to correct {old.text!r}")
    text.tokens.remove(token)
    text.tokens[text.index(old)] = token
    token.sentence, token.clause, token.phrase, token.negated = old.sentence, old.clause, old.phrase, old.negated
    if old.negated:
        text.doubt(f"I took {token.text!r} to be what you meant to rule out")

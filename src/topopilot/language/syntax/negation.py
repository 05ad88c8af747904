"""Finds what each "not", "without", "remove" and "replace" rules out."""

from collections.abc import Sequence
from itertools import pairwise

from topopilot.language.syntax.text import EDGE, Text, sort_of, until
from topopilot.language.vocabulary.grammar import PLACES, Cue
from topopilot.language.vocabulary.lexicon import Senses, senses_of
from topopilot.language.vocabulary.roles import Role, slots_of
from topopilot.language.words.token import Token, quote

NEGATIONS = (Cue.NOT, Cue.WITHOUT, Cue.REMOVE, Cue.INSTEAD_OF)
_DRAWABLE = {"descriptor", "field", Role.LOADER}
_REPLACEABLE = {*_DRAWABLE, "array", "path", Role.DERIVATION, Role.FOLLOWER}
_TREATMENTS = {Role.DERIVATION, Role.PREPARATION}
"""Smoothing can take the place of simplification, and the picture stays otherwise as it is."""
_LIST_LINKS = (Cue.AND, Cue.OR, Cue.COMMA)
_TAKING = ("take", "leave", "cut", "throw")


def mark_negations(text: Text) -> None:
    _mark_replaced(text)
    for cue in [token for token in text.tokens if token.has(*NEGATIONS)]:
        if not cue.used:
            _negate_following(text, cue)
    for cue in [token for token in text.tokens if token.has(Cue.OFF) and not token.used]:
        _negate_preceding(text, cue)


def _reach(text: Text, cue: Token) -> list[Token]:
    """The rest of the phrase. In "instead of the default use gray", a new verb ends it."""

    def is_new_verb(token: Token) -> bool:
        return token.has(Cue.SHOW, Cue.COMPUTE, Cue.MARK) and not token.text.endswith("ing") and not sort_of(token)

    rest = text.following_in_phrase(cue)
    return until(rest, is_new_verb) if cue.has(Cue.WITHOUT, Cue.INSTEAD_OF) else rest


def _negate_following(text: Text, cue: Token) -> None:
    rest = _reach(text, cue)
    first, second_negation = next(iter(rest), EDGE), text.after(cue, Cue.TO, Cue.WANT)
    if cue.has(Cue.REMOVE) and any(link.has(Cue.TO) and value.number for link, value in pairwise(rest)):
        cue.used = True  # "Drop the threshold to 2%."
    elif cue.has(Cue.NOT, Cue.WITHOUT) and second_negation.has(Cue.REMOVE):
        cue.used = second_negation.used = True
        second_negation.senses = Senses({Cue.KEEP})
    elif cue.has(Cue.REMOVE) and first.has(Cue.SIGNIFICANT, Cue.SMALL) and not any(token.number for token in rest):
        cue.used, cue.senses = True, senses_of("denoise")  # "Remove the small features."
    elif target := _target(text, rest):
        cue.used = True
        _negate_list(text, cue, _antecedent(text, target))
    elif cue.has(Cue.INSTEAD_OF):
        cue.used = True
    elif cue.has(Cue.NOT) and first.has(Cue.WANT, Cue.SHOW) and not text.after(first).has(Cue.A):
        cue.senses = Senses({Cue.OFF})  # "The saddles I don't need", but not "they don't need a colour".


def _negate_preceding(text: Text, cue: Token) -> None:
    """As in "turn the volume off" and "simplification: none". In "pick the peaks out", nothing is negated."""
    first_phrase = cue.phrase - (text.before(cue).text == ":")
    target = _target(text, [token for token in text.preceding(cue, Cue.COMMA) if token.phrase >= first_phrase])
    takes_away = text.verb(cue).word.startswith(_TAKING)
    is_particle = cue.word in ("out", "away") and not takes_away
    cue.used = bool(target) or is_particle
    if target and not is_particle:
        target = _antecedent(text, target)
        target.negated = True
        _negate_list_before(text, cue, target)


def _negate_list_before(text: Text, cue: Token, last: Token) -> None:
    """As in "sources and sinks aren't needed". In "show the sources, and sinks aren't needed", it is no list."""
    listed = [last]
    while text.before(listed[-1], Cue.ITS).has(*_LIST_LINKS):
        other = text.before(listed[-1], Cue.ITS, *_LIST_LINKS)
        is_spliced = len(listed) == 1 and text.before(last, Cue.ITS).has(Cue.COMMA)
        if is_spliced or not {sort_of(other), sort_of(last)} <= _DRAWABLE:
            break
        listed.append(other)
    opener = text.before(listed[-1], Cue.ITS)
    if opener is EDGE or opener.has(Cue.COMMA, Cue.BUT, Cue.SO) or opener.word.startswith(("turn", "switch", *_TAKING)):
        for token in listed:
            token.negated = True
    elif len(listed) > 1:
        text.doubt(f"I wasn't sure whether {cue.text!r} covers {listed[1].text!r}")


def _mark_replaced(text: Text) -> None:
    """In "replace A with B", A is negated if B is of its sort; "change the peaks to green" replaces nothing."""
    for verb in text.having(Cue.REPLACE):
        rest = [token for token in text.following(verb) if token.clause == verb.clause]
        old = until(rest, lambda token: token.has(Cue.WITH, Cue.FOR, Cue.TO, Cue.BY))
        if len(old) == len(rest):
            continue
        link, new = rest[len(old)], _sort_of_head(until(rest[len(old) :], lambda token: token.has(Cue.AND)))
        if verb.word.startswith("substitut") and link.has(Cue.FOR):  # The new thing comes first.
            verb.senses, link.senses = Senses({Cue.SHOW}), Senses({Cue.INSTEAD_OF})
            continue
        if any(token.named(Role.PREPARATION) for token in rest[len(old) :]) and new == "number":
            new = Role.PREPARATION if any(token.named(Role.DERIVATION) for token in old) else new
        for token in old:
            if {sort_of(token), new} == _TREATMENTS:
                token.negated, verb.senses, link.senses = True, Senses(neutral=True), Senses({Cue.WANT})
            elif (sort := sort_of(token)) and (sort == new or {sort, new} <= _REPLACEABLE):
                token.negated = True
        if new in _REPLACEABLE and verb.has(Cue.REPLACE):
            verb.senses = Senses({Cue.INSTEAD, Cue.REPLACE})
            is_a_picture = link.has(Cue.WITH) and any(token.named(Role.DESCRIPTOR) for token in rest)
            link.senses = Senses({Cue.WANT} if is_a_picture or any(token.negated for token in old) else {Cue.TO})


def _sort_of_head(tokens: Sequence[Token]) -> object:
    """In "5 contours" and "red peaks", the noun comes second."""
    first, second, *_ = *filter(None, map(sort_of, tokens)), None, None
    return second if first in ("number", "color", Role.PREPARATION) and second == "descriptor" else first


def _target(text: Text, tokens: Sequence[Token]) -> Token | None:
    named = [
        token for token in tokens if sort_of(token) or token.has(Cue.IT, Cue.THEM, Cue.APART, Cue.TOGETHER, *PLACES)
    ]
    if not named:
        return None
    first = named[0]
    if first.path and any(token.word == "from" for token in tokens[: tokens.index(first)]):
        return None
    if part := next((token for token in named if token.senses.parts), None):
        return part  # "Ignore the peaks on the boundary" keeps the peaks.
    if first.has(Cue.THEM) and len(named) > 1 and sort_of(named[1]) == "descriptor":
        return named[1]  # "Those of type wedge."
    if len(named) > 1 and text.after(first).has(Cue.POSSESSIVE):
        return named[1]  # "The flow's own critical points."
    if first.number and any(slots_of(op, "numbers") for op in text.after(first).named(Role.DESCRIPTOR)):
        return first  # "The 0.2 contour" is one of several.
    describes = first.is_participle or first.senses.color or first.has(Cue.IT, Cue.THEM) or first.number
    if describes and len(named) > 1 and text.after(first) is named[1] and sort_of(named[1]) in _DRAWABLE:
        if not first.has(Cue.IT, Cue.THEM):
            text.doubt(f"I wasn't sure how much of {quote(first, named[1])!r} you meant to rule out")
        return named[1]
    return first


def _antecedent(text: Text, token: Token) -> Token:
    """In "the saddles are noise, so remove them", it is the saddles that go."""
    earlier = text.tokens[: text.index(token)]
    things = ("descriptor", "field", "part", "array")
    named = [other for other in earlier if sort_of(other) in things or other.has(*PLACES)]
    if not token.has(Cue.IT, Cue.THEM) or not named or text.before(token).has(Cue.INSTEAD_OF):
        return token
    if sort_of(text.after(token)) or token.word == "that":
        return token
    token.used = True
    named = [other for other in named if other.is_plural == token.has(Cue.THEM) or other.senses.parts] or named
    chosen = next((other for other in named if other.senses.parts), named[-1])
    if len({other.text for other in named}) > 1 and not chosen.senses.parts:
        text.doubt(f"I took {token.text!r} to mean the {chosen.text}")
    chosen.remark = False
    return chosen


def _negate_list(text: Text, cue: Token, target: Token) -> None:
    """A negation carries on through "or", and through "and" to a bare name of the same sort."""
    if target.negated and sort_of(target):
        text.doubt(f"I took the two negations before {target.text!r} to rule it out")
    target.negated = True
    if sort_of(target) in ("slot", Role.PREPARATION) and (after := text.after(target)).named(Role.PREPARATION):
        after.negated = True
    after = text.after(target)
    is_synonym = target.senses.choices and after.senses.choices == target.senses.choices
    if is_synonym or (target.has(Cue.APART) and after.has(Cue.APART)):
        after.negated = True  # "Not a fraction of the range", "no separate panes".
    entry = _next_listed(text.following(target, Cue.ITS, Cue.A))
    while entry:
        link, other, rest = entry
        entry, sort = _next_listed(rest), sort_of(other)
        alike = sort == sort_of(target) or {sort, sort_of(target)} <= _DRAWABLE
        list_goes_on = entry is not None and sort_of(entry[1]) == sort
        if not (link.has(Cue.OR) and sort) and not (alike and (link.has(Cue.AND) or list_goes_on)):
            return
        if not link.has(Cue.OR):
            bare = not rest or rest[0].has(*_LIST_LINKS, Cue.STOP, Cue.BUT, Cue.OF, Cue.ALSO, Cue.THEN)
            if not bare or cue.has(Cue.NOT, Cue.INSTEAD_OF) or (link.has(Cue.COMMA) and not other.senses.choices):
                text.doubt(f"I wasn't sure whether {cue.text!r} covers {other.text!r}")
            if not bare:
                return
        other.negated = link.used = True


def _next_listed(tokens: Sequence[Token]) -> tuple[Token, Token, Sequence[Token]] | None:
    """If these go on with a list: the link, the entry, and what follows. Of ", and" the link is "and"."""
    if len(tokens) < 2 or not tokens[0].has(*_LIST_LINKS):
        return None
    doubled = len(tokens) > 2 and tokens[0].has(Cue.COMMA) and tokens[1].has(Cue.AND, Cue.OR)
    link, entry, *rest = tokens[1:] if doubled else tokens
    return link, entry, rest

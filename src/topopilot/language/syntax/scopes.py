"""Negations and "only"s that don't say what to draw, but how far something else reaches."""

from collections.abc import Sequence

from topopilot.language.syntax.negation import NEGATIONS
from topopilot.language.syntax.text import EDGE, Text, sort_of, until
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.lexicon import Senses
from topopilot.language.vocabulary.roles import Role
from topopilot.language.words.token import Token, quote

_EXCEPTING = ("except", "apart", "aside", "other than", "but")
_EXEMPTIBLE = ("descriptor", "field", "path", "array", "slot", Role.DERIVATION)
_SOFTENED = ("add", "also", "include")


def read_scopes(text: Text) -> None:
    """Comes before negations find their objects, since each of these would be misread as a removal."""
    _read_not_going_back(text)
    _read_not_only(text)
    _read_exceptions(text)
    _read_exemptions(text)
    for word in text.having(Cue.ONLY):
        if _limits_a_change(text, word):
            word.senses = Senses(neutral=True)
    for word in text:
        if word.word.startswith(_EXCEPTING) or word.word.endswith(" but"):
            _doubt_exception(text, word)


def _forget(text: Text, tokens: Sequence[Token]) -> None:
    text.tokens = [token for token in text.tokens if token not in tokens]


def _read_not_going_back(text: Text) -> None:
    """ "Don't start over" asks for nothing, unlike "no undo that"."""
    for word in text.having(Cue.NOT):
        if (verb := text.after(word, Cue.TO)).has(Cue.RESET, Cue.UNDO) and word.word != "no":
            _forget(text, [word, verb])


def _read_not_only(text: Text) -> None:
    """ "Not only the maxima" asks for them, and for more."""
    for word in text.having(Cue.NOT):
        if (only := text.after(word, Cue.WANT, Cue.SHOW)).has(Cue.ONLY):
            word.senses, only.senses = Senses(neutral=True), Senses({Cue.ALSO})
    for word in text.having(Cue.INSTEAD_OF):  # "Instead of the tree alone."
        for only in [token for token in text.following_in_phrase(word) if token.has(Cue.ONLY)]:
            word.senses, only.senses = Senses({Cue.KEEP}), Senses({Cue.ALSO})


def _read_exceptions(text: Text) -> None:
    """ "Remove everything except the points" and "don't draw anything but the tree" say "only"."""
    for cue in text.having(Cue.REMOVE, Cue.NOT):
        rest = text.following(cue, Cue.COMMA)
        scope = until(rest, lambda token: token.has(Cue.WITHOUT) or token.word == "but")
        if len(scope) == len(rest) or any(token.has(*NEGATIONS, Cue.AND, Cue.THEN, Cue.SO) for token in scope):
            continue
        link, named = rest[len(scope)], [token for token in scope if sort_of(token)]
        kept = text.after(link, Cue.ITS, Cue.ONLY)
        is_sweeping = any(token.has(Cue.ALL) or token.word in ("any", "anything") for token in text.between(cue, link))
        excepts = link.word.endswith(" but") or link.word.startswith(("except", "apart", "aside", "other"))
        if not sort_of(kept) or not (is_sweeping or excepts):
            continue
        if named:
            text.doubt(f"I wasn't sure how much {quote(cue, link)!r} leaves")
        cue.senses, link.senses = Senses({Cue.KEEP}), Senses({Cue.ONLY})
        _forget(text, [token for token in scope if not (token.path or token.array)])


def _read_exemptions(text: Text) -> None:
    """What a change is not for stays as it is: "remove A, not B", "not for B", "without changing B"."""
    for word in text.having(Cue.NOT, Cue.WITHOUT, Cue.KEEP):
        if word not in text.tokens:
            continue
        rest = text.following_in_phrase(word)
        links = until(rest, lambda token: sort_of(token) or token.has(Cue.IT, Cue.THEM))
        thing = rest[len(links)] if len(links) < len(rest) else EDGE
        if sort_of(thing) not in _EXEMPTIBLE and not thing.has(Cue.IT):
            continue
        if word.has(Cue.KEEP):
            if (adverb := text.after(thing)).word == "alone" and word.word == "leave":
                _forget(text, [word, thing, adverb])
        elif word.word == "not" and not links and text.verb(word).has(Cue.REMOVE):
            _forget(text, [word, *rest])
        elif _leaves_as_it_is(word, links):
            text.doubt(f"I took {quote(word, thing)!r} to leave that as it is")
            _forget(text, [word, *links, thing])


def _leaves_as_it_is(negation: Token, links: Sequence[Token]) -> bool:
    is_not_for = negation.word == "not" and any(link.has(Cue.FOR) for link in links[:1])
    return is_not_for or any(link.has(Cue.ON, Cue.REPLACE) for link in links)


def _limits_a_change(text: Text, only: Token) -> bool:
    """As in "just add the maxima" and "use 20% for the tree only"."""
    if only.word == "just" and text.after(only).word in _SOFTENED:
        return True
    if only.word == "only" and any(word.word == "add" for word in text.preceding_in_phrase(only)):
        return True
    earlier, phrase = text.preceding(only), text.phrase(only)
    is_for = text.after(only).has(Cue.FOR) or (only.word == "only" and any(word.has(Cue.FOR) for word in earlier[1:2]))
    has_value = any(sort_of(token) in ("number", "color") for token in earlier)
    return is_for and has_value and not any(token.has(Cue.SHOW, Cue.MARK, Cue.WANT) for token in phrase)


def _doubt_exception(text: Text, word: Token) -> None:
    """ "All in white except the maxima" gives those another look, and doesn't hide them."""
    earlier = text.preceding(word)
    is_sweeping = word.has(Cue.ALL) or any(token.has(Cue.ALL, Cue.BOTH) for token in earlier)
    thing = text.after(word, Cue.FOR, Cue.IT)
    is_restyled = is_sweeping and sort_of(thing) == "descriptor" and any(sort_of(token) == "color" for token in earlier)
    if is_restyled or (sort_of(thing) in ("path", "array") and (is_sweeping or word.has(*NEGATIONS))):
        text.doubt(f"I wasn't sure what {quote(word, thing)!r} is an exception to")

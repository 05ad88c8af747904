"""Doubts a descriptor that a message names, and may not be asking for."""

from collections.abc import Sequence
from itertools import pairwise

from topopilot.language.mentions.subjects import governor
from topopilot.language.mentions.want import Want
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import PLACES, VERBS, Cue
from topopilot.language.words.token import Token, quote

_AFTERTHOUGHTS = ("please", "pls", "plz", "thanks", "now", "here", "the", "my", "for me", "type", "types")
_STATING = ("is", "are", "was", "were", "be", "looks", "look", "has", "have", "seems", "gives")
_JOINING = (Cue.WITH, Cue.ON, Cue.BESIDE, Cue.APART, Cue.OR, Cue.ALSO, Cue.UNDER, *VERBS, *PLACES)


def doubt_idle_wants(text: Text, wants: Sequence[Want]) -> None:
    affirmed = [want for want in wants if not want.negated]
    for want in affirmed:
        _doubt_statement(text, want)
        _doubt_singular(text, want.token)
    for want in affirmed:
        if not want.refers_back:
            _doubt_non_object(text, want)
    for first, second in pairwise(affirmed):
        _doubt_unjoined(text, first, second)


def _doubt_statement(text: Text, want: Want) -> None:
    """As in "the tree is huge"."""
    verb = text.adjacent(want.token)
    if verb.word not in _STATING or want.qualifiers or text.phrase_has(want.token, Cue.WHERE, Cue.EXPLAIN):
        return
    wishing = (Cue.WANT, Cue.BIGGER, Cue.SMALLER, Cue.LOOKS)
    if not any(token.has(*wishing) or token.senses.color or token.number for token in text.following_in_phrase(verb)):
        text.doubt(f"I wasn't sure that {quote(want.token, verb)!r} asks for anything")


def _doubt_singular(text: Text, noun: Token) -> None:
    """ "The maximum of a.vti" may be its one highest point."""
    is_singular = noun.word in ("maximum", "minimum", "peak", "summit") and text.adjacent(noun, -1).word == "the"
    if is_singular and text.adjacent(noun).has(Cue.OF):
        text.doubt(f"I took 'the {noun.text}' to mean every one, and not just the most extreme")


def _doubt_non_object(text: Text, want: Want) -> None:
    """As in "the saddles just clutter things" and "points on the tree"."""
    token = want.token
    if text.verb(token).has(Cue.SHOW, Cue.MARK):
        return
    phrase, before = text.phrase(token), governor(text, token)
    later = phrase[phrase.index(token) + 1 :]
    talks = any(other.is_filler and other.word not in _AFTERTHOUGHTS for other in later[:2])
    is_styled = any(other.is_lifted or other.senses.color for other in phrase)
    is_bare = not is_styled and not text.phrase_has(token, Cue.ALSO, Cue.INSTEAD, Cue.ITS, *PLACES)
    is_subject = before.phrase != token.phrase or before.has(Cue.COMMA, Cue.BUT, Cue.SO, Cue.WHERE)
    is_a_request = any(other.path or other.has(*VERBS) for other in text.tokens)
    if talks and is_bare and is_subject and is_a_request:
        text.doubt(f"I wasn't sure that {quote(token, *later[:3])!r} asks for anything")
    elif before.word == "on" and not want.owned and not any(other.senses.choices for other in text.preceding(token)):
        text.doubt(f"I took {quote(before, token)!r} to ask for the {token.text}")


def _doubt_unjoined(text: Text, first: Want, second: Want) -> None:
    """Two names in a row may be one term that the catalogue lacks."""
    between = text.between(first.token, second.token)
    joined = any(token.has(*_JOINING) or token.senses.color or token.number for token in between)
    if first.token.phrase == second.token.phrase and not joined and set(first.operations).isdisjoint(second.operations):
        text.doubt(f"I took {first.token.text!r} and {second.token.text!r} to be two things to show")

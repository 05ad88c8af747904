"""Numbers that may not be values as they stand: "1,5", "- 1", "5% of the peaks", "from 0 to 1"."""

import re

from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Role
from topopilot.language.words.token import Token, quote


def check_numbers(text: Text) -> None:
    for token in [token for token in text if token.number and not token.used]:
        _doubt_spelling(text, token)
        _doubt_relation(text, token)
        _read_span(text, token)


def _doubt_spelling(text: Text, number: Token) -> None:
    mark, earlier = text.adjacent(number, -1), text.adjacent(number, -2)
    if mark.text.strip() in ("-", "–") and (earlier.number or earlier.has(Cue.AT, Cue.AND, Cue.IS, Cue.OF, Cue.TO)):
        text.doubt(f"I didn't take the dash before {number.text} for a minus")
    if pair := re.search(r"(?<![\d.,])\d+,\d+$", number.message[: number.end]):
        goes_on = re.match(r",\d", number.message[number.end :])
        if earlier.number and mark.text == "," and not goes_on:
            text.doubt(f"I took {pair[0]} to be two numbers")


def _doubt_relation(text: Text, number: Token) -> None:
    after = text.after(number)
    whole = text.after(after, Cue.ITS)
    if number.is_percentage and after.word == "of" and (whole.has(Cue.THEM) or whole.named(Role.DESCRIPTOR)):
        text.doubt(f"I took {number.text} to be a share of the value range, and not of {quote(whole)!r}")


def _read_span(text: Text, number: Token) -> None:
    """In "raise it from 2% to 5%", the first is the old value."""
    before = text.before(number)
    ends = [token for token in text.phrase(number) if token.number and text.before(token).has(Cue.TO)]
    if before.word != "from" or not ends:
        return
    if text.phrase_has(number, Cue.REPLACE, Cue.BIGGER, Cue.SMALLER):
        number.used = True
    elif not number.negated:
        text.doubt(f"I took {quote(before, number, ends[0])!r} to give two values, not a range")

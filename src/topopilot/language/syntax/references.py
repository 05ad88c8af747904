"""Gives words that stand for something else in the message the senses of that."""

from topopilot.language.syntax.text import EDGE, Text, sort_of
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.lexicon import Senses
from topopilot.language.words.token import Token

_RANKS = {"former": 0, "first": 0, "latter": 1, "second": 1}


def read_references(text: Text) -> None:
    _read_owners(text)
    for word in text:
        if word.word in _RANKS and _stands_alone(text, word) and (pair := _last_pair(text, word)):
            meant = pair[_RANKS[word.word]]
            text.doubt(f"I took 'the {word.text}' to be {meant.text}")
            word.senses, word.array, word.path, word.nickname = meant.senses, meant.array, meant.path, bool(meant.path)
            if (noun := text.adjacent(word)).word in ("one", "ones"):
                noun.senses = Senses(neutral=True)


def _stands_alone(text: Text, word: Token) -> bool:
    """ "The first" is a noun in "the first in magma", and not in "the first step" or "in the first"."""
    after = text.adjacent(word)
    if word.word in ("former", "latter") or after.word in ("one", "ones"):
        return text.adjacent(word, -1).word == "the"
    is_noun = after is EDGE or after.has(Cue.STOP, Cue.COMMA, Cue.AND, Cue.OF, Cue.ONLY, Cue.WITH, Cue.WANT)
    return is_noun and text.adjacent(word, -1).word == "the" and text.before(word).word != "in"


def _last_pair(text: Text, word: Token) -> list[Token]:
    """The two files, arrays or kinds that were named last, if there are just two of their sort."""
    earlier = [token for token in text.tokens[: text.index(word)] if token.word not in _RANKS]
    groups = [[token for token in earlier if sort_of(token) == sort] for sort in ("path", "array", "descriptor")]
    return max((group for group in groups if len(group) == 2), key=lambda pair: text.index(pair[1]), default=[])


def _read_owners(text: Text) -> None:
    """In "show that plane with its minima", whatever is shown with something of its own is the field."""
    for link in text.having(Cue.WITH):
        noun = text.adjacent(link, -1)
        is_noun = noun.is_filler and noun.senses.neutral and noun.word not in ("me", "us", "please", "now")
        if is_noun and text.before(link).has(Cue.SHOW) and text.after(link).has(Cue.ITS):
            noun.senses = Senses({Cue.FIELD})

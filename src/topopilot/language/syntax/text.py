"""A message as the parser walks it: its tokens, their neighbours, and the doubts that arise."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise, takewhile

from topopilot.language.vocabulary.grammar import VERBS, Cue
from topopilot.language.vocabulary.roles import Role
from topopilot.language.words.token import Token

EDGE = Token("", 0, 0, used=True, sentence=-1, clause=-1, phrase=-1)
"""What lies beyond either end of a sentence."""


class Text:
    """A message's tokens, and the doubts that arise in reading them."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = list(tokens)
        self.doubts: list[str] = []

    def __iter__(self) -> Iterator[Token]:
        """The tokens that aren't in an aside."""
        return (token for token in self.tokens if not token.remark)

    def doubt(self, reason: str) -> None:
        if reason not in self.doubts:
            self.doubts.append(reason)

    def having(self, *cues: Cue) -> list[Token]:
        return [token for token in self if token.has(*cues) and not token.negated]

    def naming(self, *roles: Role) -> list[Token]:
        """Negated ones too."""
        return [token for token in self if token.named(*roles)]

    def index(self, token: Token) -> int:
        return len(self.tokens) if token is EDGE else self.tokens.index(token)

    def precedes(self, one: Token, other: Token) -> bool:
        return self.index(one) < self.index(other)

    def between(self, one: Token, other: Token) -> list[Token]:
        return self.tokens[self.index(one) + 1 : self.index(other)]

    def are_listed(self, tokens: Sequence[Token]) -> bool:
        """Whether only commas and "and" stand between them."""
        return all(self.after(first, Cue.AND, Cue.COMMA) is second for first, second in pairwise(tokens))

    def phrase(self, token: Token) -> list[Token]:
        return [other for other in self.tokens if other.phrase == token.phrase]

    def phrase_has(self, token: Token, *cues: Cue) -> bool:
        return any(other.has(*cues) for other in self.phrase(token))

    def following(self, token: Token, *skip: Cue) -> list[Token]:
        """The rest of the sentence, without filler and the cues to skip."""
        return _telling(self.tokens[self.index(token) + 1 :], token.sentence, skip)

    def preceding(self, token: Token, *skip: Cue) -> list[Token]:
        """Like `following`, backwards."""
        return _telling(reversed(self.tokens[: self.index(token)]), token.sentence, skip)

    def following_in_phrase(self, token: Token, *skip: Cue) -> list[Token]:
        return [other for other in self.following(token, *skip) if other.phrase == token.phrase]

    def preceding_in_phrase(self, token: Token) -> list[Token]:
        return [other for other in self.preceding(token) if other.phrase == token.phrase]

    def after(self, token: Token, *skip: Cue) -> Token:
        return next(iter(self.following(token, *skip)), EDGE)

    def before(self, token: Token, *skip: Cue) -> Token:
        return next(iter(self.preceding(token, *skip)), EDGE)

    def adjacent(self, token: Token, offset: int = 1) -> Token:
        """The very next token, or the one before, even if it is filler."""
        index = self.index(token) + offset
        return self.tokens[index] if 0 <= index < len(self.tokens) else EDGE

    def verb(self, token: Token) -> Token:
        """The nearest verb before it in its sentence."""
        return next((other for other in self.preceding(token) if other.has(*VERBS) and not self._is_noun(other)), EDGE)

    def _is_noun(self, token: Token) -> bool:
        """As in "the whole run"."""
        return token.has(Cue.SERIES) and self.before(token).has(Cue.ALL)


def _telling(tokens: Iterable[Token], sentence: int, skip: Sequence[Cue]) -> list[Token]:
    return [token for token in tokens if token.sentence == sentence and not token.is_filler and not token.has(*skip)]


def until(tokens: Iterable[Token], stop: Callable[[Token], object]) -> list[Token]:
    return list(takewhile(lambda token: not stop(token), tokens))


def sort_of(token: Token) -> object:
    """Tokens of one sort can stand in for each other. None is for tokens that name nothing."""
    senses = token.senses
    if token.number or token.path or token.array:
        return "number" if token.number else "path" if token.path else "array"
    if token.named(Role.DESCRIPTOR):
        return "descriptor"
    if token.values and not senses.operations:
        return frozenset(slot.parameter for slot in token.values)
    for role in (Role.PREPARATION, Role.FOLLOWER, Role.DERIVATION, Role.LOADER):
        if token.named(role):
            return role
    if token.named(Role.EMBEDDING) or token.has(Cue.FIELD):
        return "field"
    if senses.color or senses.colormap:
        return "color"
    if senses.choices or senses.parts:
        return senses.choices[0].slot if senses.choices else "part"
    return "slot" if senses.slots else None

"""Messages that are only a yes, a no, or a wish to stop or start over."""

from enum import Enum, auto
from pathlib import Path

from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.words.tokenizing import tokenize

_EMPTY = (Cue.STOP, Cue.COMMA, Cue.IT, Cue.IS, Cue.AND, Cue.THEN, Cue.SO, Cue.A)
_APPROVING = (Cue.YES, Cue.COMPUTE, Cue.SAME, Cue.WANT, Cue.WHERE, Cue.NARRATIVE, Cue.ITS, Cue.RIGHT)
_DISMISSING = (
    Cue.NO,
    Cue.NOT,
    Cue.CORRECTION,
    Cue.WANT,
    Cue.WHERE,
    Cue.ALL,
    Cue.OF,
    Cue.RIGHT,
    Cue.COMPUTE,
    Cue.SAME,
    Cue.ITS,
)


class Stance(Enum):
    YES = auto()
    NO = auto()
    CANCEL = auto()
    RESET = auto()
    OTHER = auto()


def stance(message: str, folder: Path) -> Stance:
    """Any word that says more makes it `OTHER`, so "yes, but in red" is never taken for a plain yes."""
    words = [
        token for token in tokenize(message, folder) if token.is_unknown or not (token.is_filler or token.has(*_EMPTY))
    ]
    if any(token.has(Cue.RESET) for token in words) and all(
        token.has(Cue.RESET, Cue.YES, Cue.NO, Cue.WANT, Cue.TO) for token in words
    ):
        return Stance.RESET
    if any(token.has(Cue.YES) for token in words) and all(token.has(*_APPROVING) for token in words):
        return Stance.YES
    if words and words[0].has(Cue.NO) and all(token.has(*_DISMISSING) for token in words):
        return Stance.NO
    giving_up = ("cancel", "never mind", "nevermind", "forget", "forget that", "stop", "scrap")
    if any(token.word in giving_up or token.has(Cue.UNDO) for token in words) and all(
        token.has(Cue.REMOVE, Cue.UNDO, Cue.CORRECTION, Cue.NO, Cue.YES) for token in words
    ):
        return Stance.CANCEL
    return Stance.OTHER

"""Messages that are only a yes, a no, or a wish to stop or start over."""

from enum import Enum, auto
from pathlib import Path

from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.words.tokenizing import tokenize

_EMPTY = (Cue.STOP, Cue.COMMA, Cue.IT, Cue.IS, Cue.AND, Cue.THEN, Cue.SO, Cue.A)
_APPROVING = (Cue.YES, Cue.COMPUTE, Cue.SAME, Cue.WANT, Cue.WHERE, Cue.NARRATIVE, Cue.ITS, Cue.RIGHT)
_DISMISSING = (
    *(Cue.NO, Cue.NOT, Cue.CORRECTION, Cue.WANT, Cue.WHERE, Cue.ALL),
    *(Cue.OF, Cue.RIGHT, Cue.COMPUTE, Cue.SAME, Cue.ITS),
)
_GIVING_UP = ("cancel", "never mind", "nevermind", "forget", "forget that", "stop", "scrap")


class Stance(Enum):
    YES = auto()
    NO = auto()
    CANCEL = auto()
    RESET = auto()
    OTHER = auto()


def stance(message: str, folder: Path) -> Stance:
    """Any word that says more makes it `OTHER`, so "yes, but in red" is never taken for a plain yes."""
    tokens = tokenize(message, folder)
    words = [token for token in tokens if token.is_unknown or not (token.is_filler or token.has(*_EMPTY))]

    def has(cue: Cue) -> bool:
        return any(token.has(cue) for token in words)

    def has_only(*cues: Cue) -> bool:
        return all(token.has(*cues) for token in words)

    if has(Cue.RESET) and has_only(Cue.RESET, Cue.YES, Cue.NO, Cue.WANT, Cue.TO):
        return Stance.RESET
    if has(Cue.YES) and has_only(*_APPROVING):
        return Stance.YES
    if words and words[0].has(Cue.NO) and has_only(*_DISMISSING):
        return Stance.NO
    gives_up = has(Cue.UNDO) or any(token.word in _GIVING_UP for token in words)
    if gives_up and has_only(Cue.REMOVE, Cue.UNDO, Cue.CORRECTION, Cue.NO, Cue.YES):
        return Stance.CANCEL
    return Stance.OTHER

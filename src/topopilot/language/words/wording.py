"""A message from which set phrases are taken, so that the parser reads what remains."""

import re
from collections.abc import Iterable
from pathlib import Path

from topopilot.language.words.numbers import DIGITS
from topopilot.language.words.tokenizing import tokenize

NUMBER = rf"{DIGITS}(?![\w%]|[.,]\d| ?(?:%|percent|per cent|pct))"


class Wording:
    """Patterns never match inside a path."""

    def __init__(self, message: str, folder: Path, paths: Iterable[str] = ()) -> None:
        self.rest = self._searched = message.replace("’", "'")
        for token in tokenize(message, folder, paths):
            if token.names_file:
                self._searched = _overwritten(self._searched, token.start, token.end, "\0")

    def find(self, pattern: str) -> re.Match[str] | None:
        return re.search(rf"(?<![\w.-])(?:{pattern})(?![\w-])", self._searched, re.IGNORECASE)

    def take(self, pattern: str) -> re.Match[str] | None:
        if match := self.find(pattern):
            self.rest, self._searched = (_overwritten(t, *match.span(), " ") for t in (self.rest, self._searched))
        return match

    def take_all(self, pattern: str) -> list[re.Match[str]]:
        return list(iter(lambda: self.take(pattern), None))


def _overwritten(text: str, start: int, end: int, filler: str) -> str:
    return text[:start] + filler * (end - start) + text[end:]

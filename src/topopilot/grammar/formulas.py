"""Finds formulas in a message: "cos(f)", "sqrt(u^2 + v^2)", "a.vti minus b.vti", "the ratio of u to v"."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from topopilot.data.field_formula import FieldFormula
from topopilot.data.formula import FIELDS, LONGEST

ARRAY, PATH = "\ue000", "\ue001"
"""Stand for each character of an array's name, or of a path, in the text that is searched."""

_OPERAND = rf"(?:{ARRAY}+(?: (?:of|in|from) {PATH}+)?|{PATH}+)"
_THE = rf"(?:the |that (?:of|in) )?{_OPERAND}"
_SPOKEN = {"minus": "-", "plus": "+", "times": "*", "multiplied by": "*", "divided by": "/", "squared": "**2"}
_NUMBER = r"(?:\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?(?![\d%]|\.\d| %)"
_PIECE = re.compile(
    rf"(?P<operand>{_THE})|(?P<call>\b(?:{'|'.join(FieldFormula.arguments)})(?= ?\())"
    rf"|(?P<name>\b(?:[{FIELDS}xyze]|pi|nan)(?![^\W²³]))"
    rf"|{_NUMBER}|(?P<spoken>\b(?:{'|'.join(_SPOKEN)})\b)|(?P<inner>[,%]|[<>=!]=?|\b(?:and|or)\b)|\*\*|[-+*/^()[\]−×·÷²³π]"
)
_WORDED = {
    rf"difference (?:between|of) ({_THE}) and ({_THE})": "{0} - {1}",
    rf"subtract ({_THE}) from ({_THE})": "{1} - {0}",
    rf"(?:ratio of|divide) ({_THE}) (?:to|and|by) ({_THE})": "{0} / {1}",
    rf"sum of ({_THE}) and ({_THE})": "{0} + {1}",
    rf"(?:product of|multiply) ({_THE}) (?:and|by) ({_THE})": "{0} * {1}",
}
_UNIFORM = re.compile(
    r"\b(?:subtract|remove|take out) (?:(?:an?|the) (?:[a-z]+[ -]){0,2}(?:stream|flow|velocity|wind|vector) (?:of )?)?"
    rf"[(\[](-?{_NUMBER}(?:, ?-?{_NUMBER}){{1,2}})[])](?: from ({_THE}))?",
    re.IGNORECASE,
)
_ASKS = re.compile(r"\b(?:apply|calculate|compute|evaluate|formula|expression)\b[ :=]*['\"`]?$", re.IGNORECASE)
_TRIMS = 4


class Written(NamedTuple):
    """`operands` are the spans that f, g and so on stand for, if the formula names its fields."""

    start: int
    end: int
    expression: str
    operands: list[tuple[int, int]]
    doubtful: bool = False


def find_formulas(message: str, masked: str) -> Iterator[Written]:
    for pattern, form in _WORDED.items():
        for match in re.finditer(rf"\b{pattern}", masked, re.IGNORECASE):
            yield Written(*match.span(), form.format(*FIELDS), [match.span(1), match.span(2)])
    for match in _UNIFORM.finditer(masked):
        yield Written(*match.span(), f"f - [{match[1]}]", [match.span(2)] if match[2] else [])
    for run in _runs(masked):
        trims = sorted(product(range(_TRIMS), repeat=2), key=sum)
        parts = (run[head : len(run) - tail] for head, tail in trims if len(run) - head - tail > 1)
        if written := next(filter(None, (_written(message, part) for part in parts)), None):
            yield written


def _runs(masked: str) -> Iterator[list[re.Match[str]]]:
    """Rows of pieces with only spaces between them. Commas and comparisons belong only inside brackets."""
    run: list[re.Match[str]] = []
    for piece in _PIECE.finditer(masked):
        if run and masked[run[-1].end() : piece.start()].strip(" "):
            yield run
            run = []
        if not piece["inner"] or sum((each[0] in "([") - (each[0] in ")]") for each in run) > 0:
            run.append(piece)
    yield run


def _written(message: str, pieces: Sequence[re.Match[str]]) -> Written | None:
    start, end = pieces[0].start(), pieces[-1].end()
    if message[start - 1 : start].isalnum():  # the brackets of a function that isn't on offer
        return None
    operands: dict[str, tuple[int, int]] = {}
    text, position, names_fields = "", start, any(piece["name"] and piece[0] in FIELDS for piece in pieces)
    for piece in pieces:
        word = _SPOKEN.get(piece[0], piece[0])
        if piece["operand"]:
            name = message[slice(*piece.span())].removeprefix("the ")
            operands.setdefault(name, piece.span())
            if names_fields or len(operands) > len(FIELDS):
                return None
            word = FIELDS[list(operands).index(name)]
        gap = "" if piece[0] == "squared" else message[position : piece.start()]
        text, position = text + gap + word, piece.end()
    signs = set(re.findall(r"[-+*/^−×·÷²³]", text))
    if not (operands or names_fields) or not (signs or any(piece["call"] for piece in pieces)) or len(text) > LONGEST:
        return None
    # Prose has dashes, "u/v" and "peaks + pits" too.
    plain = signs <= set("-+/") and not any(piece["call"] or piece["spoken"] not in (None, "plus") for piece in pieces)
    unasked = bool(operands) and plain and not _ASKS.search(message[:start])
    alike = len({ARRAY in piece[0] for piece in pieces if piece["operand"]}) == 1
    if (unasked and not (len(operands) > 1 and alike and re.search(" [-/] ", text))) or (operands and text == "f/g"):
        return None
    with suppress(ValueError):
        FieldFormula(text)
        return Written(start, end, text, list(operands.values()), unasked)
    return None

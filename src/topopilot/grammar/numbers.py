"""Numbers, in digits or in words."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from topopilot.workflow.parameters import phrases

# A comma is part of a number only where it can't part a list: in "0,05" and "1,000", but not in "1,5".
_SIGN, _THOUSANDS = r"(?:(?<![\w.])[-−–+±])?", r"[1-9]\d{0,2},0\d\d(?:,\d{3})*(?!\d)"
DIGITS = rf"{_SIGN}(?:{_THOUSANDS}|0,\d+(?!\.?\d)|\d+\.\d+|(?<!\.)\.\d+|\d+)(?:[eE][-−+]?\d{{1,3}})?"

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WHOLE = {word: value for value, word in enumerate(_SMALL.split())} | {"nought": 0, "dozen": 12}
_WHOLE |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
_PARTS = {"half": "0.5", "quarter": "0.25", "fifth": "0.2", "tenth": "0.1", "twentieth": "0.05", "hundredth": "0.01"}
_PERCENT_WORDS = phrases("%, percent, percents, per cent, pct, pc, a percent, of a percent, percentage points")
_PERCENT = [words.split() for words in _PERCENT_WORDS]


class Number(NamedTuple):
    """`value` is already divided by 100 if it is a percentage."""

    value: float
    percent: bool
    either_sign: bool = False

    @property
    def is_whole(self) -> bool:
        return not self.percent and self.value.is_integer()


def leading_number(words: Sequence[str]) -> tuple[int, Number] | None:
    """How many of the first words make a number, and the number."""
    if words[0] == "plus" and list(words[1:3]) in (["and", "minus"], ["or", "minus"]):
        found = leading_number(words[3:]) if words[3:] else None
        return found and (found[0] + 3, found[1]._replace(either_sign=True))
    sign = 1 if words[0] in ("minus", "negative") and len(words) > 1 else 0
    length, value = _unsigned(words[sign:])
    if not length:
        return None
    length += sign
    suffix = next((len(suffix) for suffix in _PERCENT if list(words[length : length + len(suffix)]) == suffix), 0)
    if list(words[:length]) == ["half"] and not suffix:
        return None
    value = (-value if sign else value) / (100 if suffix else 1)
    return length + suffix, Number(float(value), bool(suffix), words[sign].startswith("±"))


def joined_number(text: str) -> tuple[int, Number] | None:
    """How many letters make "101,325" or "1/4" at the start of a text, and the number. Either may be a list too."""
    if found := re.match(r"-?[1-9]\d{0,2},\d{3}(?:\.\d+)?(?![\d)\]]|,\d)", text):
        return found.end(), Number(float(found[0].replace(",", "")), False)
    found = re.match(r"(-?\d{1,9})/([1-9]\d{0,8})(?![\d/]|\.\d)", text)
    return found and (found.end(), Number(int(found[1]) / int(found[2]), False))


def _unsigned(words: Sequence[str]) -> tuple[int, Decimal]:
    first, second = (*words, "")[:2]
    if re.fullmatch(DIGITS, first):
        comma = "" if re.search(_THOUSANDS, first) else "."
        return 1, Decimal(re.sub("[−–]", "-", first).replace(",", comma).lstrip("±"))
    if first in ("a", "one") and second in _PARTS:
        return 2, Decimal(_PARTS[second])
    if first == "half":
        return (3, Decimal(6)) if list(words[1:3]) == ["a", "dozen"] else (1, Decimal(_PARTS[first]))
    length, whole = (1, _WHOLE[first]) if first in _WHOLE else (0, 0)
    if whole >= 20 and 0 < _WHOLE.get(second, 0) < 10:
        length, whole = 2, whole + _WHOLE[second]
    if length and list(words[length : length + 3]) == ["and", "a", "half"]:
        return length + 3, whole + Decimal("0.5")
    decimals = ""
    if list(words[length : length + 1]) == ["point"]:
        for word in words[length + 1 :]:
            if word != "oh" and _WHOLE.get(word, 10) > 9:
                break
            decimals += str(_WHOLE.get(word, 0))
    return (length + 1 + len(decimals), Decimal(f"{whole}.{decimals}")) if decimals else (length, Decimal(whole))

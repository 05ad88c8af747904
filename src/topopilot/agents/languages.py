"""The little that code knows of other languages than English, with which it checks what a model cites."""

import re
from contextlib import suppress
from functools import cache

from unicode_rbnf import RbnfEngine

_SPELLED_IN = "ar cs da de el en es fi fr hi id it ja ko nb nl pl pt ru sv tr uk vi zh"
_PERCENT = """% ％ percent per.cent pct prozent pour.?cent por.ciento por.cento per.?cento procent prosent процент
    퍼센트 パーセント प्रतिशत بالمئة"""
_NEGATIONS = """no not without never nothing neither nor except none excluding avoid skip omit hide \\w+n['’]t dont
    nicht kein\\w* ohne außer pas sans aucun\\w* sauf sin ni excepto non senza tranne não sem exceto niet geen zonder
    inte utan ikke uden nie bez не без кроме"""

PERCENT_AFTER = re.compile(rf"\s*(?:{'|'.join(_PERCENT.split())})", re.IGNORECASE)
PERCENT_BEFORE = re.compile(r"(?:(?<![\d ])%|(?<!\d) %|百分之|yüzde )$", re.IGNORECASE)
NEGATION = re.compile(rf"\b(?:{'|'.join(_NEGATIONS.split())})\b|不要|不用|不需要|无需", re.IGNORECASE)


@cache
def _engine(language: str) -> RbnfEngine:
    return RbnfEngine.for_language(language)


@cache
def spellings(number: float) -> re.Pattern[str]:
    """Matches a number in the words of some twenty languages, by the spelling rules of the Unicode CLDR."""
    found: set[str] = set()
    for language in _SPELLED_IN.split():
        with suppress(Exception):  # Some languages have no rule for fractions, or for large numbers.
            spelled = _engine(language).format_number(int(number) if number.is_integer() else str(number))
            found |= set(spelled.text_by_ruleset.values())
    # Chinese and Japanese have no spaces, so there the neighbours mustn't be numerals.
    listed = "|".join(map(re.escape, sorted(filter(None, found), key=len, reverse=True))) or "(?!)"
    listed = listed.replace("\u0435", "[\u0435\u0451]")  # Russian is written with and without the dots on this letter.
    edge = r"[^\W\u3040-\u9fff]|[-零一二两三四五六七八九十百千万点]"
    return re.compile(rf"(?<!{edge})(?:{listed})(?!{edge})", re.IGNORECASE)

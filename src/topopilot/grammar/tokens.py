"""Cuts a message into sentences of tokens. Paths, formulas, quotations, dates and numbers are one token each."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from topopilot.commands.types import DataPhrase
from topopilot.grammar.formulas import ARRAY, PATH, find_formulas
from topopilot.grammar.numbers import DIGITS
from topopilot.grammar.paths import QUOTED, Found
from topopilot.grammar.vocabulary import WORD
from topopilot.workflow.parameters import phrases

_LONGEST_NAME = 8  # words
_FULL_LINE = 70  # characters
_MONTHS = phrases("january, february, march, april, may, june, july, august, september, october, november, december")
_MONTH = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in _MONTHS)
_TH = "(?:st|nd|rd|th)?"
_SPELLED_DATE = rf"\b(?:(?P<day>\d\d?){_TH} )?(?P<month>{_MONTH}),? (?:(?P<day2>\d\d?){_TH},? )?(?P<year>\d{{4}})\b"
_DATE = r"\d{4}-\d\d(?:-\d\d(?:[T ]\d\d?:\d\d(?::\d\d)?Z?)?)?(?![\d-])"
_TOKEN = re.compile(
    rf"{_SPELLED_DATE}|(?P<DATE>{_DATE})|(?P<HEX>#(?:[0-9a-f]{{6}}|(?=\d*[a-f])[0-9a-f]{{3}})\b)|(?P<short>\bw/o\b|\b[123](?:st|nd|rd)\b|\b(?:i\.e|e\.g|a\.u|vs|approx|etc|dr|fig)\.|\w+n['’]t\b|\b(?:dont|cant|whats|lets|id|im)\b"
    rf"|\b(?:dim|eps|res)(?=\d)|['’](?:s|d|ll|m|re|ve)\b)|(?P<hyphen>(?<=[^\W\d])[-–](?=\w)|(?<=\d)-(?=[^\W\d]))|{DIGITS}|{WORD.pattern}",
    re.IGNORECASE,
)
_SPELLED_OUT = {
    **{"can't": "can not", "cant": "can not", "won't": "will not", "dont": "do not", "whats": "what is"},
    **{"lets": "let us", "id": "i would", "im": "i am", "'d": "would", "'ll": "will", "'m": "am", "'re": "are"},
    **{"'ve": "have", "'s": "’s", "–": "—", "…": "...", "→": "to", "@": "at", "pts": "points", "pt": "point"},
    **{
        "i.e.": "namely",
        "vs.": "vs",
        "a.u.": "units",
        "w/o": "without",
        "1st": "first",
        "2nd": "second",
        "3rd": "third",
        "gimme": "give me",
        "wanna": "want to",
    },
}
_LIST_MARKER = re.compile(
    r"(?:^|(?<=\n))[ \t]*(?:[-*•]|--|\[[ x]?\]|\d{1,2} [-–—]|\(?(?:(?-i:[A-Zq])?\d{1,2}|[a-z]|[ivx]{1,4})[.)]"
    r"|(?:[a-z]?\d{1,2}|[a-z])\.\d{1,2}\.?(?= (?-i:[A-Z][a-z]+) )"
    r"|(?:step|task|part) (?:\d{1,2}|[a-z]|one|two|three|four|five|six)(?:[:.)]| [-–—]))[ \t]+(?=\S)"
    r"|(?:(?<=[.:;] )|(?<=[,] ))(?:\(?\d{1,2}\)|\d{1,2}\.(?= [A-Z])|\([a-z]\))[ \t]+",
    re.IGNORECASE,
)


class Token(NamedTuple):
    """A `literal` token is of the lexical class `category`, and has that meaning whatever its words."""

    word: str
    start: int
    end: int
    category: str = ""
    literal: Any = None


class FormulaToken(NamedTuple):
    expression: str
    operands: tuple[DataPhrase, ...]


def sentences(message: str, typed: Sequence[Found], arrays: Sequence[str]) -> list[list[Token]]:
    """A list marker, a line break and a sentence's full stop are in no token."""
    literals = _literals(message, typed, arrays)
    masked = _masked(message, [(token.start, token.end, "\ue002") for token in literals])
    masked = masked.replace("[ ]", "no ") if "[x]" in masked.lower() else masked  # a box that isn't ticked
    markers = [
        m for m in _LIST_MARKER.finditer(masked) if masked.rfind("(", 0, m.start()) <= masked.rfind(")", 0, m.start())
    ]
    masked = _masked(masked, [(*marker.span(), "\n") for marker in markers])
    tokens = sorted([*literals, *_words(masked.replace("\ue002", " "))], key=lambda token: token.start)
    found: list[list[Token]] = [[]]
    for before, token in zip([None, *tokens], tokens, strict=False):
        is_wrapped = before and not masked[before.end : token.start].count("\n") > 1 and masked[token.start].islower()
        is_long = before and (len(found[-1]) > 8 or _line_length(masked, before.end) > _FULL_LINE)
        breaks = before and "\n" in masked[before.end : token.start] and not (is_wrapped and is_long)
        found += [[]] if breaks else []
        if token.word in (".", "!", "?") and not token.category:
            found.append([])
        else:
            found[-1].append(token)
    return [sentence for sentence in found if sentence]


def _line_length(masked: str, end: int) -> int:
    """Without its paths, which make a short line of a form long."""
    return len(masked[masked.rfind("\n", 0, end) + 1 : end].replace("\ue002", ""))


def _masked(text: str, spans: Sequence[tuple[int, int, str]]) -> str:
    letters = list(text)
    for start, end, mark in spans:
        letters[start:end] = mark * (end - start)
    return "".join(letters)


def _words(text: str) -> Iterator[Token]:
    before = ""
    for match in _TOKEN.finditer(text):
        word = match[0].lower().replace("’", "'")
        if match["month"]:
            month, day = (
                [name[:3] for name in _MONTHS].index(match["month"][:3].lower()) + 1,
                match["day"] or match["day2"],
            )
            yield Token(word, *match.span(), "DATE", f"{match['year']}-{month:02}" + (f"-{int(day):02}" if day else ""))
        elif match["DATE"] or match["HEX"]:
            yield Token(word, *match.span(), str(match.lastgroup), match[0])
        elif not match["hyphen"]:
            if word == "'s" and before in ("it", "what", "that", "there", "where", "let", "here"):
                word = "us" if before == "let" else "is"
            spelled = _SPELLED_OUT.get(word) or word.replace("n't", " not")
            yield from (Token(part, *match.span()) for part in spelled.split())
        before = word


def _literals(message: str, typed: Sequence[Found], arrays: Sequence[str]) -> list[Token]:
    paths = [Token("", found.start, found.end, "PATH", found.path) for found in typed if found.end <= len(message)]
    quotes = [Token("", *match.span(), "QUOTED", match[0][1:-1]) for match in QUOTED.finditer(message)]
    quotes = [quote for quote in quotes if not _is_passage(quote, message)]
    # An array whose name is also a file's, or looks like one, is still the array.
    paths = [path for path in paths if not any(q.start == path.start and q.literal in arrays for q in quotes)]
    names = _array_spans(message, arrays)
    masked = _masked(message, [*((a, b, ARRAY) for a, b in names), *((p.start, p.end, PATH) for p in paths)])
    masked = _masked(masked, [(q.start, q.end, "\ue002") for q in quotes if _is_clear(q, paths)])

    def operand(start: int, end: int) -> DataPhrase:
        named = [name for (a, b), name in names.items() if start <= a and b <= end and masked[a] == ARRAY]
        files = [path.literal for path in paths if start <= path.start < end]
        return DataPhrase(tuple(files), tuple(named[:1]), words=message[start:end])

    formulas = [
        Token(
            "",
            one.start,
            one.end,
            "FORMULA",
            FormulaToken(one.expression, tuple(operand(*span) for span in one.operands)),
        )
        for one in find_formulas(message, masked)
        if not one.doubtful
    ]
    kept: list[Token] = []
    for token in (*formulas, *paths, *quotes):
        kept += [token] if _is_clear(token, kept) else []
    return kept


def _is_passage(quote: Token, message: str) -> bool:
    """As a paragraph from a paper is, whose words are to be read. Its quotation marks then stay unread."""
    before = message[max(0, quote.start - 40) : quote.start]
    is_told = re.search(r"\b(?:says?|said|saying|reads?|goes|wrote|wanted|told (?:me )?to)\W*$", before, re.I)
    is_announced = re.search(r"title|label|caption|name|call", before, re.I)
    return len(quote.literal.split()) > (1 if is_told else _LONGEST_NAME) and not is_announced


def _is_clear(token: Token, others: Sequence[Token]) -> bool:
    return all(token.end <= other.start or other.end <= token.start for other in others)


def _array_spans(message: str, arrays: Sequence[str]) -> dict[tuple[int, int], str]:
    """Where a formula could name an array: by its exact name."""
    spans = {}
    for name in sorted(filter(str.isidentifier, arrays), key=len):
        for match in re.finditer(rf"(?<![\w.'’]){re.escape(name)}(?:\[\d+\])?(?!\w)", message):
            spans[match.span()] = match[0]
    return spans

"""What the lexer and the grammar find in a stretch of a user's message, whatever language the rest is in."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from topopilot.agents.languages import NEGATION, PERCENT_AFTER, PERCENT_BEFORE, spellings
from topopilot.commands.roles import Op, Slot
from topopilot.commands.types import DataPhrase, Option, Setting, Term
from topopilot.grammar.actions import tagged
from topopilot.grammar.chart import Chart
from topopilot.grammar.language import grammar
from topopilot.grammar.lattice import Sentence
from topopilot.grammar.numbers import DIGITS, leading_number
from topopilot.grammar.reading import Context, sentences_of
from topopilot.grammar.slots import Positional

_EMPTY_RULES = "determiner preposition source show_verb load_verb courtesy connective pause pronoun list_mark"
_NEGATED = re.compile(r"(?:[^\S\n]*(?!(?:but|and|just|only|then)\b)[^\s,.;:!?()，。]+){1,4}", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"(?<![\d,.])\d+,(?:\d{1,2}|\d{4,})(?!\d|[,.]\d)")


class Span(NamedTuple):
    start: int
    end: int

    def holds(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end


class Numeral(NamedTuple):
    """A number as it is written. `value` is already divided by 100 if it is a percentage."""

    span: Span
    value: float
    is_percent: bool = False
    unit: str = ""


class Mention(NamedTuple):
    """A phrase of the lexicon that names operations, values or data."""

    span: Span
    meaning: Term | Setting | DataPhrase


class ReadSetting(NamedTuple):
    """A phrase with a number that the grammar reads whole. It `is_explicit` if a word says what the number is for."""

    span: Span
    options: tuple[Option, ...]
    is_explicit: bool

    @property
    def slots(self) -> list[Slot]:
        return [Slot(option.operation, name) for option in self.options for name, _ in option.values]


class LexedMessage:
    """One message, with its numbers, negations and known phrases. Spans count characters."""

    def __init__(self, text: str, context: Context, is_answer: bool = False) -> None:
        self.text, self.is_answer, self._sentences = text, is_answer, sentences_of(text, context)
        self._edges = [
            (_span(sentence, edge.start, edge.end), edge)
            for sentence in self._sentences
            for edge in sentence.edges
            if edge.end > edge.start
            and not edge.note
            and edge.category not in ("RAW", "UNQUOTED", "ANSWER", "SELF_EVIDENT")
        ]

    def excerpts(self, words: str) -> list["Excerpt"]:
        """Wherever these words stand. Case and spacing don't count."""
        pattern = r"\s+".join(map(re.escape, words.split()))
        found = re.finditer(rf"(?<![a-z]){pattern}(?![a-z])", self.text, re.IGNORECASE) if pattern else ()
        return [Excerpt(self, Span(*match.span())) for match in found]

    @cached_property
    def mentions(self) -> list[Mention]:
        """The longest ones: "contour tree" mentions no contours."""
        found = [
            Mention(span, edge.atoms[0])
            for span, edge in self._edges
            if edge.atoms and isinstance(edge.atoms[0], Term | Setting | DataPhrase)
        ]
        return [one for one in found if not any(o.span != one.span and o.span.holds(one.span) for o in found)]

    @cached_property
    def numerals(self) -> list[Numeral]:
        """Digits and English number words, but for list markers and what is inside a path or a formula."""
        tokens = [
            token for sentence in self._sentences for token in sentence.tokens if token.category in ("", "QUOTED")
        ]
        found = []
        for match in re.finditer(rf"(?<![A-Za-z_\d]){DIGITS}", self.text):
            number = leading_number([match[0]])
            if number and any(token.start <= match.start() < token.end for token in tokens):
                found.append(self.numeral(Span(*match.span()), number[1].value))
        for span, edge in self._edges:
            is_word = edge.category == "NUMBER" and not re.search(r"\d|^one$", self.text[slice(*span)], re.IGNORECASE)
            if is_word and not any(other.span.holds(span) for other in found):
                found.append(Numeral(span, edge.atoms[0].value, edge.atoms[0].percent))
        return found

    def is_in_phrase(self, numeral: Numeral) -> bool:
        """As the numbers of "2D", "1-saddles" and "two panes" are."""
        return any(span.holds(numeral.span) for span, edge in self._edges if edge.category not in ("NUMBER", "PERCENT"))

    def numeral(self, span: Span, value: float) -> Numeral:
        """With the percent sign or the unit that goes with it."""
        if PERCENT_AFTER.match(self.text, span.end) or PERCENT_BEFORE.search(self.text[: span.start]):
            return Numeral(span, value / 100, True)
        after = [
            (own.end, edge) for own, edge in self._edges if edge.category == "UNIT" and 0 <= own.start - span.end < 2
        ]
        units = tagged("unit", max(after, key=lambda found: found[0])[1].atoms) if after else [""]
        return Numeral(span, value, unit=units[0])

    @cached_property
    def negations(self) -> list[tuple[Span, Span]]:
        """Each negation, and the few words after it that it may be about."""
        names = [mention.span for mention in self.mentions]
        found = []
        for match in NEGATION.finditer(self.text):
            scope = _NEGATED.match(self.text, match.end())
            is_comparison = re.match(r" \w+ than\b", self.text[match.end() :])
            if not is_comparison and not any(name.holds(Span(*match.span())) for name in names):
                found.append((Span(*match.span()), Span(match.end(), scope.end() if scope else match.end())))
        return found

    @property
    def named_spans(self) -> list[Span]:
        return [*(mention.span for mention in self.mentions), *(numeral.span for numeral in self.numerals)]

    def is_negated(self, span: Span) -> bool:
        return any(scope.start <= span.start < scope.end for _, scope in self.negations)

    @cached_property
    def content_words(self) -> list[Span]:
        """The words that may mean anything: no articles, verbs of showing and the like, numbers or known names."""
        classes = frozenset[str]().union(*(grammar().rules[rule].first for rule in _EMPTY_RULES.split()))
        known = [span for span, edge in self._edges if edge.category in classes]
        known += self.named_spans + [word for word, _ in self.negations]
        words = (Span(*match.span()) for match in re.finditer(r"[\u3040-\ud7af]|[^\W\d_\u3040-\ud7af]+", self.text))
        return [word for word in words if not any(span.holds(word) for span in known)]

    @cached_property
    def settings(self) -> list[ReadSetting]:
        return [found for sentence in self._sentences for found in _settings(sentence)]


def _span(sentence: Sentence, start: int, end: int) -> Span:
    return Span(sentence.tokens[start].start, sentence.tokens[end - 1].end)


def _settings(sentence: Sentence) -> Iterator[ReadSetting]:
    chart, edges = Chart(grammar(), sentence.lattice(), sentence.words), sentence.edges
    numbers = [edge.start for edge in edges if edge.category == "NUMBER"]
    names = [edge.start for edge in edges if edge.category == "SLOT"]
    for start in range(len(sentence.tokens)) if numbers else ():
        terms = [e for e in edges if e.end == start and not e.note and e.atoms and isinstance(e.atoms[0], Term)]
        found = [pair for rule in ("setting", "positional") for pair in chart.parse(rule, start).items()]
        for end, parses in (pair for pair in found if any(start <= at < pair[0] for at in numbers)):
            for atom in (parse.atoms[0] for parse in parses if parse.atoms and not parse.guesses):
                if isinstance(atom, Setting):
                    yield ReadSetting(_span(sentence, start, end), atom.options, any(start <= at < end for at in names))
                for term in terms if isinstance(atom, Positional) and isinstance(atom.setting, Setting) else ():
                    own = tuple(one for one in atom.setting.options if one.operation in term.atoms[0].operations)
                    yield from [ReadSetting(_span(sentence, term.start, end), own, True)] * bool(own)


@dataclass(frozen=True)
class Excerpt:
    """Some words of a message."""

    message: LexedMessage
    span: Span

    def __str__(self) -> str:
        return self.message.text[slice(*self.span)]

    @property
    def has_content(self) -> bool:
        """Whether it has a word that could mean what the lexicon doesn't know, and that no negation is about."""
        return any(self.span.holds(word) and not self.message.is_negated(word) for word in self.message.content_words)

    @property
    def is_negated(self) -> bool:
        """Whether a negation is about all that it says."""
        said = (*self.message.content_words, *self.message.named_spans)
        own = [span for span in said if self.span.holds(span)]
        return bool(own) and all(map(self.message.is_negated, own))

    @property
    def numerals(self) -> list[Numeral]:
        return [numeral for numeral in self.message.numerals if self.span.holds(numeral.span)]

    def numerals_for(self, value: float) -> list[Numeral]:
        """Those that equal the value: in digits, with a decimal comma, or in the words of another language."""
        text, found = self.message.text, self.numerals
        for match in _DECIMAL_COMMA.finditer(text, *self.span):
            found.append(self.message.numeral(Span(*match.span()), float(match[0].replace(",", "."))))
        for number in (value, round(value * 100, 9)) if not found else ():
            spelled = (Span(*match.span()) for match in spellings(float(number)).finditer(text))
            # "To" is two in Danish, and no number in English.
            words = [
                span for span in spelled if self.span.holds(span) and any(map(span.holds, self.message.content_words))
            ]
            found += [self.message.numeral(span, number) for span in words]
        return [
            numeral
            for numeral in found
            if math.isclose(numeral.value, abs(value) if text[numeral.span.start] == "±" else value, rel_tol=1e-9)
        ]

    def mentions(self, negated: bool = False) -> list[Mention]:
        own = (mention for mention in self.message.mentions if self.span.holds(mention.span))
        return [mention for mention in own if self.message.is_negated(mention.span) == negated]

    def options(self, operation: Op, negated: bool = False) -> list[Option]:
        """What its known phrases could mean for an operation."""
        phrases = (one.meaning for one in self.mentions(negated) if not isinstance(one.meaning, DataPhrase))
        return [option for phrase in phrases for option in phrase.options if option.operation is operation]

    def values(self, slot: Slot, negated: bool = False) -> list[Any]:
        """The values that its known phrases give a parameter."""
        given = (pair for option in self.options(slot.operation, negated) for pair in option.values)
        return [value for name, value in given if name == slot.parameter]

"""Every phrase that a sentence's tokens could make up, with its lexical class and its meaning."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from topopilot.commands.roles import Slot, all_slots
from topopilot.commands.types import DataPhrase, Option, Said, Setting, Term
from topopilot.formats.source import SAMPLE_PREFIX
from topopilot.grammar.chart import Guess, Parse
from topopilot.grammar.numbers import joined_number, leading_number
from topopilot.grammar.tokens import Token
from topopilot.grammar.vocabulary import TIME_UNITS, UNITS, LexiconEntry, Phrase, Tagged, coloring, looking, words_of

_LONGEST_PHRASE = 8
_MOST_PASSED = 4
_NEAR_COST = 3
_EVERYTHING = [*map(words_of, ("all", "all of them", "everything", "all kinds", "all types", "every kind"))]
_STRUCTURE = {"the", "its", "their", "with", "to", "which", "that", "is", "are", "on", "over"}
"""Words that mostly begin another phrase, so that to pass over them inside one costs more."""

_AFTER_NAME = {"and", "is", "as", "for", "in", "of", "with", "b", "from", "holds", "gives"}
_TEXTS = ("RAW", "UNQUOTED")


@dataclass(frozen=True)
class Names:
    """What a message may name besides the lexicon's phrases. `open_slots` are the parameters that were asked for."""

    paths: tuple[str, ...] = ()
    arrays: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    open_slots: tuple[Slot, ...] = ()


class Edge(NamedTuple):
    start: int
    end: int
    category: str
    atoms: tuple[Any, ...]
    cost: float = 1
    note: str = ""


class Sentence:
    def __init__(
        self, message: str, tokens: Sequence[Token], lexicon: Mapping[Phrase, list[LexiconEntry]], names: Names
    ):
        self.message, self.tokens, self._lexicon, self.names = message, list(tokens), lexicon, names
        self.edges = [edge for start in range(len(tokens)) for edge in self._edges(start)]
        for start in {edge.start for edge in self.edges if edge.category == "NUMBER"}:
            self._join_digits(start)

    def _join_digits(self, start: int) -> None:
        """ "101,325" and "1/4" are most likely one number, and may be two. Either reading is a guess."""
        first = self.tokens[start].start
        if self.message[first - 1 : first] in set(",/([") or not (found := joined_number(self.message[first:])):
            return
        end = sum(token.end <= first + found[0] for token in self.tokens)
        if end < start + 3:  # It is one token, as "1,000" is.
            return
        said = self.words(start, end)
        parted = {"note": f"I took {said!r} for two numbers", "cost": 1 + _NEAR_COST}
        self.edges = [edge._replace(**parted) if edge.start == start + 1 else edge for edge in self.edges]  # type: ignore[arg-type]
        self.edges.append(Edge(start, end, "NUMBER", (found[1],), 1, f"I took {said!r} for {found[1].value:g}"))

    def words(self, start: int, end: int) -> str:
        return self.message[self.tokens[start].start : self.tokens[end - 1].end] if end > start else ""

    def unknown(self) -> set[int]:
        """The tokens that are in no phrase."""
        known = {place for edge in self.edges if edge.category not in _TEXTS for place in range(edge.start, edge.end)}
        return set(range(len(self.tokens))) - known

    def lattice(
        self, passable: Mapping[int, float] = {}, barred: frozenset[int] = frozenset()
    ) -> list[dict[str, list[tuple[int, Parse]]]]:
        """A phrase may begin after `passable` tokens, each at its cost. No phrase holds a `barred` one."""
        found: list[dict[str, list[tuple[int, Parse]]]] = [defaultdict(list) for _ in range(len(self.tokens) + 1)]
        for edge in self.edges:
            if barred.isdisjoint(range(edge.start, edge.end)):
                guesses = (Guess(edge.start, edge.end, edge.note),) if edge.note else ()
                found[edge.start][edge.category].append((edge.end, Parse(edge.cost, edge.atoms, guesses)))
        for place in self.unknown() & passable.keys():
            found[place]["UNKNOWN"] = [(place + 1, Parse(passable[place] - 0.1, (), (Guess(place, place + 1),)))]
        for place in sorted(passable, reverse=True):
            skip = Parse(
                passable[place] + 1.5 * (self.tokens[place].word in _STRUCTURE), (), (Guess(place, place + 1),)
            )
            for category, edges in found[place + 1].items():
                near = [(end, skip.then(parse)) for end, parse in edges if len(parse.guesses) < _MOST_PASSED]
                if near and category not in (*_TEXTS, "UNKNOWN") and category not in found[place]:
                    found[place][category] = near
        return found

    def phrases_at(self, start: int, words: Sequence[str], note: str = "") -> Iterator[Edge]:
        """`words` are the sentence's from `start` on, perhaps with a typo mended."""
        for length in range(1, min(len(words), _LONGEST_PHRASE) + 1):
            phrase = tuple(words[:length])
            if "," in phrase[1:-1] and "and" in phrase:  # "pores, tunnels and cavities"
                phrase = (phrase[0], *(word for word in phrase[1:-1] if word != ","), phrase[-1])
            for entry in self._lexicon.get(phrase, ()):
                said = self.words(start, start + length)
                atoms = tuple(replace(atom, words=said) if isinstance(atom, Said) else atom for atom in entry.atoms)
                doubt = note or (f"I took {said!r} for {_meaning(entry)}" if entry.near else "")
                yield Edge(start, start + length, entry.category, atoms, 1 + _NEAR_COST * bool(doubt), doubt)

    def add_array(self, place: int, name: str, note: str) -> None:
        self.edges.append(
            Edge(place, place + 1, "ARRAY", (DataPhrase(arrays=(name,), words=name),), 1 + _NEAR_COST, note)
        )

    def _edges(self, start: int) -> Iterator[Edge]:
        token, words = self.tokens[start], [token.word for token in self.tokens[start:]]
        if token.category:
            yield from self._literal(start, token)
            return
        yield from self.phrases_at(start, words)
        if found := leading_number(words):
            length, number = found
            yield Edge(start, start + length, "NUMBER", (number,))
            yield from [Edge(start, start + length, "PERCENT", (number,))] * number.percent
            yield from self._units(start + length)
            answers = [slot for slot in self.names.open_slots if slot.meaning.form in ("number", "numbers")]
            yield from [Edge(start, start, "ASKED", (Tagged("asked", tuple(answers)),), 0)] * bool(answers)
        if words[0] in ("a", "an"):  # "a day"
            yield from (edge for edge in self._units(start + 1) if edge.atoms[0].value in TIME_UNITS)
        wholes = tuple(
            Option(op, ((name, all_),))
            for op, name in self.names.open_slots
            if (all_ := Slot(op, name).meaning.everything)
        )
        for length in (len(phrase) for phrase in _EVERYTHING if wholes and tuple(words[: len(phrase)]) == phrase):
            yield Edge(
                start, start + length, "ANSWER", (Setting(wholes, words=self.words(start, start + length)),), 0.5
            )
        if entry := re.fullmatch(r"[^\W\d]\w?(xx|xy|yx|yy)", words[0]):  # A tensor's entry, such as Dxy.
            yield from self.phrases_at(start, [entry[1]])
        yield from self._named(start, words)
        yield from self._texts(start)

    def _literal(self, start: int, token: Token) -> Iterator[Edge]:
        said, value = self.words(start, start + 1), token.literal
        meanings: dict[str, Any] = {}
        if token.category == "PATH" and (answers := list(self._answers(start, start + 1, said.strip("\"'`")))):
            yield from answers  # What was asked for is a file's name, and so it isn't new data.
            return
        if token.category == "PATH":
            meanings = {"PATH": DataPhrase((value,), words=said)}
            namesakes = [path for path in self.names.paths if Path(path).name == said]
            if len(namesakes) == 1 and value not in self.names.paths:  # A file in use may go by its name alone.
                meanings["IN_USE"] = DataPhrase((namesakes[0],), words=said)
            meanings |= {"QUOTED": Tagged("text", said[1:-1])} if said[0] in "\"'`" else {}
        elif token.category == "FORMULA":
            options = looking("formula", value.expression).options
            meanings = {"FORMULA": Term(options, operands=value.operands, words=said)}
            yield from () if value.operands else self._answers(start, start + 1, value.expression)
        elif token.category == "HEX":
            meanings = {"COLOR": replace(coloring(value), words=said)}
        else:
            meanings = {token.category: Tagged("text", value)}
        if token.category == "QUOTED":
            if _array_called(value, self.names.arrays, exactly=True):
                meanings["ARRAY"] = DataPhrase(arrays=(value,), words=said)
            for entry in self._lexicon.get(words_of(value), ()):
                if entry.category in ("COLOR", "COLORMAP", "CHOICE", "RESULT", "STEP", "PICTURE") and not entry.near:
                    meanings[entry.category] = replace(entry.atoms[0], words=said)
        yield from (
            Edge(start, start + 1, name, (one,), 0.5 if name == "IN_USE" else 1) for name, one in meanings.items()
        )
        yield from self._answers(start, start + 1, value) if token.category in ("QUOTED", "DATE") else ()

    def _spans(self, start: int, longest: int) -> Iterator[tuple[int, str]]:
        for end in range(start + 1, min(start + longest, len(self.tokens)) + 1):
            if self.tokens[end - 1].category:
                return
            yield end, self.words(start, end)

    def _units(self, start: int) -> Iterator[Edge]:
        known = {unit if len(unit) < 3 else unit.lower(): unit for unit in (*UNITS, *self.names.units)}
        for end, said in self._spans(start, 6):
            if unit := known.get(said) or known.get(said.lower() if len(said) > 2 else said):
                yield Edge(start, end, "UNIT", (Tagged("unit", unit),), 0.9)

    def _named(self, start: int, words: Sequence[str]) -> Iterator[Edge]:
        """An array's name costs as much as its words would, so a file can't put a request in the user's mouth."""
        for end, said in self._spans(start, _LONGEST_PHRASE):
            is_prefix = len(said) == 1 and re.match(r"-[a-z]{3}", self.message[self.tokens[start].end :])  # "b-value"
            is_article = (
                said == "A" and not start and bool(words[1:]) and words[1].isalpha() and words[1] not in _AFTER_NAME
            )
            if (name := _array_called(said, self.names.arrays)) and not (is_article or (is_prefix and said != name)):
                is_result = any(
                    entry.category == "RESULT" for entry in self._lexicon.get(tuple(words[: end - start]), ())
                )
                yield Edge(
                    start, end, "ARRAY", (DataPhrase(arrays=(name,), words=said),), end - start + 0.5 * is_result - 0.01
                )
            stems = {path: Path(path.removeprefix(SAMPLE_PREFIX)).stem for path in self.names.paths}
            owners = [path for path, stem in stems.items() if stem == said]
            for path in owners or [path for path, stem in stems.items() if stem.lower() == said.lower()]:
                is_a_word = any(
                    not entry.category.startswith("'") for entry in self._lexicon.get(tuple(words[: end - start]), ())
                )
                yield Edge(start, end, "PATH", (DataPhrase((path,), words=said),), end - start + 0.5 * is_a_word)

    def _texts(self, start: int) -> Iterator[Edge]:
        """A run of text with no space in it may be the value of a parameter that takes text."""
        if start and self.tokens[start - 1].end == self.tokens[start].start and self.tokens[start - 1].word not in "=:":
            return
        run = re.compile(r"\S*[^\s,.;:!?]").match(self.message, self.tokens[start].start)
        end = next((place + 1 for place, token in enumerate(self.tokens) if run and token.end == run.end()), 0)
        if run and end > start:
            yield Edge(start, end, "RAW", (Tagged("text", run[0]),))
            if options := _self_evident(run[0]):
                yield Edge(start, end, "SELF_EVIDENT", (Setting(options, words=run[0]),))
            yield from self._answers(start, end, run[0])
        is_object = self.tokens[start - 1].word == "label" and self.tokens[start].word in ("the", "them", "everything")
        if start and self.tokens[start].word not in (":", "=", "to", "of", "is", "it") and not is_object:
            ends = [at for at in range(start + 1, len(self.tokens)) if self.tokens[at].word in (",", ";")]
            end = next(iter(ends), len(self.tokens))
            yield Edge(start, end, "UNQUOTED", (Tagged("prose", self.words(start, end)),))
        if not start:
            yield from self._answers(0, len(self.tokens), self.words(0, len(self.tokens)))

    def _answers(self, start: int, end: int, text: str) -> Iterator[Edge]:
        """A text that is, as it stands, a value for what was asked."""
        slots = [
            slot for slot in self.names.open_slots if slot.meaning.form not in ("number", "numbers", "path", "arrays")
        ]
        slots = [slot for slot in slots if slot.meaning.form != "column" or " " not in text]
        if options := _accepting(slots, text):
            yield Edge(start, end, "ANSWER", (Setting(options, words=self.words(start, end)),), 0.5)


@lru_cache(maxsize=4096)
def _self_evident(text: str) -> tuple[Option, ...]:
    return _accepting([slot for slot in all_slots("text") if slot.meaning.self_evident], text)


def _accepting(slots: Sequence[Slot], text: str) -> tuple[Option, ...]:
    options = []
    for slot in slots:
        with suppress(ValueError):
            value = slot.operation.Parameters.standard(slot.parameter, text)
            options.append(Option(slot.operation, ((slot.parameter, value),)))
    return tuple(options)


def _array_called(said: str, arrays: Sequence[str], exactly: bool = False) -> str:
    """With a component's index, if one is given. A name of one or two letters keeps its case."""
    name, index = re.fullmatch(r"(?s)(.*?)(\[\d+\])?", said).groups("")  # type: ignore[union-attr]
    if said in arrays or name in arrays:
        return said
    plain = name.lower().replace(" ", "_")
    alike = [
        array
        for array in arrays
        if array.lower().replace(" ", "_") == plain and not exactly and plain not in ("a", "i")
    ]
    return alike[0] + index if len(alike) == 1 else ""


def _meaning(entry: LexiconEntry) -> str:
    (atom, *_) = entry.atoms
    if isinstance(atom, DataPhrase):
        return f"a {atom.loaders[0].gives.noun}"
    operation, values = atom.options[0]
    named = [", ".join(map(str, value)) if isinstance(value, tuple) else str(value) for _, value in values]
    return f"the {operation.label}" + "".join(f" ({text})" for text in named)

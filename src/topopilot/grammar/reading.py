"""Reads a message: the ways in which all of it parses, or else its best draft."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from heapq import nsmallest
from importlib.resources import files

from topopilot.commands.types import Answer, Command, Set
from topopilot.errors import Impossible
from topopilot.grammar import changes, questions, saving, selections  # noqa: F401 (each adds its actions)
from topopilot.grammar.chart import Chart, Grammar, Parse
from topopilot.grammar.drafts import Drafting
from topopilot.grammar.ellipsis import with_corrections, with_verbs, without_idle_fields
from topopilot.grammar.lattice import Names, Sentence
from topopilot.grammar.paths import Found
from topopilot.grammar.remarks import PAUSES
from topopilot.grammar.settings import ACTIONS, every
from topopilot.grammar.tokens import sentences
from topopilot.grammar.vocabulary import LexiconEntry, Phrase, lexicon

LONGEST_MESSAGE = 4000
_MOST_READINGS = 24


@dataclass(frozen=True)
class Context:
    """All that a message's reading depends on besides its words: the paths that are `typed` in it, and the `names`."""

    typed: tuple[Found, ...] = ()
    names: Names = Names()  # noqa: RUF009
    has_picture: bool = False


@dataclass(frozen=True)
class Interpretation:
    """Commands, and what keeps them from running unasked: the stretches that are `unread`, and other `doubts`.

    `beyond` pairs a word with what it asks for and no operation does. A lower `cost` is a closer reading.
    """

    commands: tuple[Command, ...] = ()
    cost: float = 0
    unread: tuple[tuple[int, int], ...] = ()
    doubts: tuple[str, ...] = ()
    beyond: tuple[tuple[str, str], ...] = ()

    @property
    def is_whole(self) -> bool:
        return not (self.unread or self.doubts or self.beyond)

    def then(self, other: "Interpretation") -> "Interpretation":
        return Interpretation(
            *(ours + theirs for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True))
        )


@cache
def grammar() -> Grammar:
    return Grammar(files(__package__).joinpath("english.txt").read_text(encoding="utf-8"), ACTIONS)


def vocabulary() -> dict[Phrase, list[LexiconEntry]]:
    return lexicon(frozenset(grammar().literals))


def check_length(message: str) -> None:
    if len(message) > LONGEST_MESSAGE:
        raise Impossible(f"That message has {len(message):,} characters, and I read at most {LONGEST_MESSAGE:,}.")


def sentences_of(message: str, context: Context) -> list[Sentence]:
    check_length(message)
    names = context.names
    return [
        Sentence(message, tokens, vocabulary(), names) for tokens in sentences(message, context.typed, names.arrays)
    ]


def read_whole(message: str, context: Context) -> list[Command] | None:
    """The closest reading of each sentence, if every one parses whole. It spends no time on drafts."""
    atoms: list[object] = []
    for sentence in sentences_of(message, context):
        if not (whole := _whole(sentence, Chart(grammar(), sentence.lattice(), sentence.words))):
            return None
        atoms += whole[0].atoms
    return every(Command, atoms)


def _whole(sentence: Sentence, chart: Chart) -> list[Parse]:
    return [parse for parse in chart.parse("sentence", 0).get(len(sentence.tokens), []) if not parse.guesses]


@lru_cache(maxsize=32)
def read(message: str, context: Context) -> Sequence[Interpretation]:
    """The closest reading first. Of those that are whole, the ones with the fewest phrases and clauses are closest."""
    parts = sentences_of(message, context)
    drafting = Drafting(grammar(), vocabulary(), parts, context.has_picture)
    found = _readings(parts, drafting)
    if not found[0].is_whole and not found[0].beyond and drafting.names_nothing(found[0].commands):
        drafting.is_trusting = True
        found = _readings(parts, drafting)
    meant = (without_idle_fields(with_corrections(drafting.pruned(one.commands))) for one in found)
    return [replace(one, commands=own, doubts=one.doubts + more) for one, (own, more) in zip(found, meant, strict=True)]


def _readings(parts: Sequence[Sentence], drafting: Drafting) -> list[Interpretation]:
    found = [Interpretation()]
    for number, sentence in enumerate(parts):
        chart = Chart(grammar(), sentence.lattice(), sentence.words)
        whole = _whole(sentence, chart)
        own = [Interpretation(parse.atoms, parse.cost) for parse in whole if _numbers_are_bound(parse, found[0])]
        own = own or [_draft(sentence, one, drafting.beyond(number, one)) for one in drafting.parses(number, chart)]
        for place, one in enumerate(own):
            commands, doubts = with_verbs(one.commands)
            own[place] = replace(one, commands=commands, doubts=(*one.doubts, *doubts), cost=one.cost + len(doubts))  # type: ignore[arg-type]
        found = nsmallest(_MOST_READINGS, (so_far.then(one) for so_far in found for one in own), lambda one: one.cost)
    return found


def _numbers_are_bound(parse: Parse, before: Interpretation) -> bool:
    """A number on its own is read only as a correction."""
    atoms = (*before.commands, *parse.atoms)
    for earlier, atom in zip((None, *atoms), atoms, strict=False):
        is_number = isinstance(atom, Set) and atom.bare and any(setting.repeats for setting in atom.settings)
        if is_number and earlier not in ("corrects", Answer("no")):
            return False
    return True


def _draft(sentence: Sentence, parse: Parse, beyond: Sequence[tuple[str, str]]) -> Interpretation:
    passed = sorted({place for guess in parse.guesses if not guess.note for place in range(guess.start, guess.end)})
    unread: list[tuple[int, int]] = []
    for place in passed:
        token = sentence.tokens[place]
        start = unread.pop()[0] if place - 1 in passed and unread else token.start
        unread += [(start, token.end)] if token.word not in PAUSES or start < token.start else []
    doubts = tuple(guess.note for guess in parse.guesses if guess.note)
    if not (unread or doubts):
        doubts = (f"I had to guess how the parts of {sentence.words(0, len(sentence.tokens))!r} belong together",)
    return Interpretation(parse.atoms, parse.cost, tuple(unread), doubts, tuple(beyond))

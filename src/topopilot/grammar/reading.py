"""Reads a message: the ways in which all of it parses, or else its best drafts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from heapq import nsmallest

from topopilot.commands.binding import things_of
from topopilot.commands.types import Answer, Command, Hide, Insert, Set, Show
from topopilot.errors import Impossible
from topopilot.grammar.actions import every, is_preparation, tagged
from topopilot.grammar.chart import Atoms, Chart, Parse
from topopilot.grammar.drafts import Emphasis, beyond_in, drafts_of
from topopilot.grammar.ellipsis import with_corrections, with_verbs, without_idle_fields
from topopilot.grammar.hints import names_nothing, with_hints_taken
from topopilot.grammar.language import grammar, vocabulary
from topopilot.grammar.lattice import Edge, Names, Sentence
from topopilot.grammar.mentions import Mention, mentions_in
from topopilot.grammar.paths import Found
from topopilot.grammar.remarks import PAUSES, Remarks
from topopilot.grammar.tokens import sentences
from topopilot.grammar.typos import mend_typos

LONGEST_MESSAGE = 4000
LEFT, _ELSEWHERE, RIGHT = 0, 1.5, 99
"""Where a pane that has no number sorts among those that have."""

_MOST_READINGS = 24
_SHORT_ASIDE = 15  # characters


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
        if not (whole := _SentenceReader(sentence).whole):
            return None
        atoms += whole[0].atoms
    return every(Command, atoms)


def read(message: str, context: Context) -> Sequence[Interpretation]:
    """The closest reading first. Of those that are whole, the ones with the fewest phrases and clauses are closest."""
    return reader(message, context).closest


class Reader:
    """Reads one message, and reads it again with other weight on its mentions. It keeps what it has parsed."""

    def __init__(self, message: str, context: Context) -> None:
        self.sentences, self._has_picture = sentences_of(message, context), context.has_picture
        self._parts = [_SentenceReader(sentence) for sentence in self.sentences]
        edges = (edge for sentence in self.sentences for edge in sentence.edges if not edge.note)
        self._names_result = any(edge.category in ("RESULT", "DERIVED") for edge in edges)
        self._is_trusting = False
        found = self._readings()
        if not found[0].is_whole and not found[0].beyond and names_nothing(found[0].commands, self._has_picture):
            self._is_trusting = True
            found = self._readings()
        self.closest = [*map(self._meant, found)]

    @cached_property
    def mentions(self) -> list[Mention]:
        return mentions_in(self.sentences)

    @property
    def is_a_question(self) -> bool:
        return any(sentence.tokens[0].word in ("why", "when", "who") for sentence in self.sentences[:1])

    def says(self, starts: tuple[str, ...]) -> bool:
        """Whether a word of it begins with any of these."""
        return any(token.word.startswith(starts) for sentence in self.sentences for token in sentence.tokens)

    @property
    def only_remarked(self) -> list[Mention]:
        """The mentions that stand only in sentences which ask for nothing."""
        idle = [part.is_remark(self._is_trusting) for part in self._parts]
        return [mention for mention in self.mentions if all(idle[number] for number, _ in mention.places)]

    @cached_property
    def places(self) -> list[Mention]:
        """Its words for panes, each with a number by which they sort from left to right."""
        found: list[Mention] = []
        for number, (part, sentence) in enumerate(zip(self._parts, self.sentences, strict=True)):
            for start, end, atoms in part.longest("pane_name"):
                order = (
                    LEFT if "left" in atoms else RIGHT if "right" in atoms else [*tagged("pane", atoms), _ELSEWHERE][0]
                )
                edge = Edge(start, end, "", atoms)
                found.append(Mention("place", (order,), ((number, edge),), sentence.words(start, end)))
        return found

    def leaning(self, wanted: Sequence[Mention], unwanted: Sequence[Mention]) -> list[Interpretation]:
        """The closest readings that have the mentions that are `wanted` if they can, and never the others."""
        return [*map(self._meant, self._readings(wanted, unwanted))]

    @property
    def unread(self) -> Interpretation:
        """The reading that has read nothing."""
        return Interpretation(unread=tuple((one.tokens[0].start, one.tokens[-1].end) for one in self.sentences))

    def with_used(self, reading: Interpretation, used: Sequence[Mention]) -> Interpretation:
        """The reading with these mentions taken out of what it left unread."""
        unread: list[tuple[int, int]] = []
        for number, sentence in enumerate(self.sentences):
            tokens = enumerate(sentence.tokens)
            passed = {at for at, token in tokens if any(start <= token.start < end for start, end in reading.unread)}
            unread += _stretches(sentence, passed - _tokens(used, number))
        return replace(reading, unread=tuple(unread))

    def _meant(self, one: Interpretation) -> Interpretation:
        commands, doubts = without_idle_fields(with_corrections(with_hints_taken(one.commands, self._has_picture)))
        if not self._has_picture and sum(end - start for start, end in one.unread) > _SHORT_ASIDE:
            # In "whether it needs cleaning is beyond me", that is still to be asked.
            results = any(thing.results for command in commands for thing in things_of(command))
            commands = tuple(command for command in commands if not (results and _only_names_preparation(command)))
        return replace(one, commands=commands, doubts=one.doubts + doubts)

    def _readings(self, wanted: Sequence[Mention] = (), unwanted: Sequence[Mention] = ()) -> list[Interpretation]:
        found = [Interpretation()]
        for number, part in enumerate(self._parts):
            stressed, barred = (_tokens(mentions, number) for mentions in (wanted, unwanted))
            whole = [parse for parse in part.whole if not barred and _numbers_are_bound(parse, found[0])]
            own = [_with_verbs(Interpretation(parse.atoms, parse.cost)) for parse in whole]
            if not own:
                remarks = part.remarks(self._is_trusting)
                heeded = {at for start in stressed & remarks for at in part.clause_round(start)}
                barred |= (_tokens(self.mentions, number) & heeded) - stressed if heeded else set()
                takes_numbers = bool(stressed) or (self._is_trusting and self._has_picture)
                own = part.drafts(Emphasis(remarks - heeded, stressed, barred, self._names_result, takes_numbers))
            if number and all(isinstance(one, Answer) for one in own[0].commands) and Answer("no") in own[0].commands:
                found = [*map(_denied, found)]
            found = nsmallest(_MOST_READINGS, (so_far.then(one) for so_far in found for one in own), lambda o: o.cost)
        return found


reader = lru_cache(maxsize=16)(Reader)


def _tokens(mentions: Iterable[Mention], sentence: int) -> frozenset[int]:
    edges = (edge for mention in mentions for number, edge in mention.places if number == sentence)
    return frozenset(at for edge in edges for at in range(edge.start, edge.end))


class _SentenceReader:
    def __init__(self, sentence: Sentence) -> None:
        self._sentence, self._chart = sentence, Chart(grammar(), sentence.lattice(), sentence.words)
        self.whole = [one for one in self._chart.parse("sentence", 0).get(len(sentence.tokens), []) if not one.guesses]
        self._remarks: dict[bool, frozenset[int]] = {}
        self._drafts: dict[Emphasis, list[Interpretation]] = {}

    def remarks(self, is_trusting: bool) -> frozenset[int]:
        if is_trusting not in self._remarks:
            self._remarks[is_trusting] = found = frozenset(Remarks(self._sentence, self._chart, is_trusting).tokens())
            mend_typos(self._sentence, self._sentence.unknown() - found)
        return self._remarks[is_trusting]

    def is_remark(self, is_trusting: bool) -> bool:
        words = (at for at, token in enumerate(self._sentence.tokens) if token.word not in PAUSES)
        return not self.whole and self.remarks(is_trusting).issuperset(words)

    def longest(self, rule: str) -> Iterator[tuple[int, int, Atoms]]:
        """The stretches that a rule reads, from the left and without overlap."""
        end = 0
        for start in range(len(self._sentence.tokens)):
            if start >= end and (ends := self._chart.parse(rule, start)):
                yield start, (end := max(ends)), ends[end][0].atoms

    def clause_round(self, place: int) -> range:
        pauses = [at for at, token in enumerate(self._sentence.tokens) if token.word in PAUSES]
        end = min((at for at in pauses if at > place), default=len(self._sentence.tokens))
        return range(max((at + 1 for at in pauses if at < place), default=0), end)

    def drafts(self, emphasis: Emphasis) -> list[Interpretation]:
        if emphasis not in self._drafts:
            sentence, parses = self._sentence, drafts_of(self._sentence, self._chart, emphasis)
            found = (_draft(sentence, parse, [*beyond_in(sentence, parse, emphasis.remarks)]) for parse in parses)
            self._drafts[emphasis] = [*map(_with_verbs, found)]
        return self._drafts[emphasis]


def _denied(one: Interpretation) -> Interpretation:
    """As on a form: "Show the minima? No." """
    last = one.commands[-1] if one.commands else None
    commands = (*one.commands[:-1], Hide(last.thing, words=last.words)) if isinstance(last, Show) else one.commands
    return replace(one, commands=commands, doubts=(*one.doubts, "I had to guess what the 'no' is about"))


def _with_verbs(one: Interpretation) -> Interpretation:
    commands, doubts = with_verbs(one.commands)
    return replace(one, commands=commands, doubts=(*one.doubts, *doubts), cost=one.cost + len(doubts))  # type: ignore[arg-type]


def _numbers_are_bound(parse: Parse, before: Interpretation) -> bool:
    """A number on its own is read only as a correction."""
    atoms = (*before.commands, *parse.atoms)
    for earlier, atom in zip((None, *atoms), atoms, strict=False):
        is_number = isinstance(atom, Set) and atom.bare and any(setting.repeats for setting in atom.settings)
        if is_number and earlier not in ("corrects", Answer("no")):
            return False
    return True


def _draft(sentence: Sentence, parse: Parse, beyond: Sequence[tuple[str, str]]) -> Interpretation:
    passed = {at for one in parse.guesses if not one.note for at in range(one.start, one.end)}
    unread = _stretches(sentence, passed)
    doubts = tuple(guess.note for guess in parse.guesses if guess.note)
    if not (unread or doubts):
        doubts = (f"I had to guess how the parts of {sentence.words(0, len(sentence.tokens))!r} belong together",)
    return Interpretation(parse.atoms, parse.cost, tuple(unread), doubts, tuple(beyond))


def _only_names_preparation(atom: object) -> bool:
    if not (isinstance(atom, Insert) and is_preparation(atom.term)):
        return False
    return not (atom.term.settings or atom.keep or (atom.thing and (atom.thing.data or atom.thing.terms)))


def _stretches(sentence: Sentence, places: set[int]) -> list[tuple[int, int]]:
    """Where the runs of these tokens are in the message. None begins with a pause."""
    found: list[tuple[int, int]] = []
    for place in sorted(places):
        token, follows = sentence.tokens[place], bool(found) and found[-1][1] == sentence.tokens[place - 1].end
        start = found.pop()[0] if follows else token.start
        found += [(start, token.end)] if token.word not in PAUSES or follows else []
    return found

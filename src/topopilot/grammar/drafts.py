"""The best readings of a sentence that doesn't parse whole. They are only ever shown, so heuristics are welcome."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from topopilot.commands.roles import Role
from topopilot.commands.types import Answer, Ask, Explain, Hide, Load, Set, Show
from topopilot.grammar.beyond import BEYOND
from topopilot.grammar.chart import Chart, Guess, Parse
from topopilot.grammar.hints import hints_in
from topopilot.grammar.language import grammar
from topopilot.grammar.lattice import Sentence
from topopilot.grammar.remarks import PAUSES, verbs_in
from topopilot.grammar.things import is_field
from topopilot.grammar.vocabulary import OPERATION_CLASSES

_VALUES = {"PATH", "ARRAY", "PERCENT", "FORMULA", "COLOR", "COLORMAP", "DATE"}
_NEGATIONS = {"no", "not", "without", "never", "nothing", "neither", "nor", "except", "none", "unless", "avoid"}
_LAYOUT = {"both", "panes", "panels", "viewports", "side", "left"}
_ENDS = {*PAUSES, "but", "and"}
_COSTS = dict.fromkeys(OPERATION_CLASSES | _VALUES, 14.0) | {"NUMBER": 8, "CHOICE": 8, "KIND": 5, "SLOT": 3.5}
_COSTS |= {"PART": 8, "PLAIN_COLORMAP": 6}
"""What it costs to leave a word of each class unread."""

_WANTED, _NEAR, _GLOSS, _KNOWN, _UNKNOWN, _PAUSE = 30, 11.5, 5.5, 2.5, 2.0, 0.2
_MOST_DRAFTS = 3


class Emphasis(NamedTuple):
    """The tokens of a sentence that are `remarks`, those that are to be read if at all possible, and those that aren't.

    Where the message `names_result` outright, a word that may mean another more likely glosses it. With
    `takes_numbers`, a number may stand on its own.
    """

    remarks: frozenset[int]
    wanted: frozenset[int]
    unwanted: frozenset[int]
    names_result: bool
    takes_numbers: bool


def drafts_of(sentence: Sentence, strict: Chart, emphasis: Emphasis) -> list[Parse]:
    """The readings that leave least unread: clauses wherever they can be found, and guesses for the rest."""
    remarks, words = emphasis.remarks, [token.word for token in sentence.tokens]
    costs = _skip_costs(sentence, verbs_in(sentence), _GLOSS if emphasis.names_result else _NEAR)
    for at in emphasis.wanted | emphasis.unwanted:
        costs[at] = _WANTED if at in emphasis.wanted else _UNKNOWN
    barred = remarks | emphasis.unwanted | _false_friends(sentence) - emphasis.wanted
    passable = {at: max(cost, _UNKNOWN) for at, cost in enumerate(costs) if cost < 6 and at not in remarks}
    passable = {at: cost for at, cost in passable.items() if words[at] not in _ENDS - {")"}}
    chart = Chart(grammar(), sentence.lattice(passable, barred), sentence.words, beam=2)
    starts = {edge.start for edge in sentence.edges} - barred
    best: dict[int, list[Parse]] = {0: [Parse(0)]}
    for start, word in enumerate(words):
        so_far = _cheapest(best.get(start, []))
        onward = [(start + 1, Parse(0 if start in remarks else costs[start], (), (Guess(start, start + 1),)))]
        if word in _NEGATIONS and start not in remarks:
            # A negation is never parted from its object: both are read, or neither is.
            end = next((at for at in range(start, len(words)) if words[at] in _ENDS), len(words))
            onward = [(end, Parse(sum(costs[start:end]), (), (Guess(start, end),)))]
        for rule in ("clause", "lead", "pause") if start in starts and so_far else ():
            found = ((end, parse) for end, parses in chart.parse(rule, start).items() for parse in parses)
            onward += [one for one in found if _is_usable(one[1], words, start, one[0], emphasis.takes_numbers)]
        for end, parse in onward:
            best.setdefault(end, []).extend(before.then(_in_place(parse, before, sentence)) for before in so_far)
    hints = [*hints_in(strict, set(remarks - emphasis.unwanted))]
    return [parse._replace(atoms=(*hints, *parse.atoms)) for parse in _cheapest(best[len(words)])]


def beyond_in(sentence: Sentence, parse: Parse, remarks: frozenset[int]) -> Iterator[tuple[str, str]]:
    """What the unread words of a request ask for, that no operation does."""
    passed = {at for guess in parse.guesses if not guess.note for at in range(guess.start, guess.end)}
    guessed = {at for guess in parse.guesses for at in range(guess.start, guess.end)}
    words = [token.word for token in sentence.tokens]
    for own, what in BEYOND.items():
        for start in (at for at, word in enumerate(words) if word == own[0] and at not in remarks):
            end = start + len(own)
            is_there = tuple(words[start:end]) == own and (guessed if own[1:] else passed) & set(range(start, end))
            if is_there and not {*_NEGATIONS, "instead"} & set(words[max(0, start - 3) : start]):
                yield sentence.words(start, end), what


def _false_friends(sentence: Sentence) -> set[int]:
    """The number in "over 9 scans", which is for a word that isn't known, and the colormap in "the jet"."""
    unknown, slots = sentence.unknown(), {edge.end for edge in sentence.edges if edge.category == "SLOT"}
    starts = {edge.start for edge in sentence.edges if edge.category == "SLOT"}
    data = {edge.start for edge in sentence.edges if edge.category in OPERATION_CLASSES | {"ARRAY"}}
    numbers = (edge for edge in sentence.edges if edge.category == "NUMBER" and edge.atoms[0].is_whole)
    counting = (edge for edge in numbers if edge.end in unknown and sentence.tokens[edge.end].word.endswith("s"))
    named = (edge.start for edge in sentence.edges if "COLORMAP" in edge.category and edge.end not in starts)
    nouns = {at for at in named if at and sentence.tokens[at - 1].word in ("the", "a", "our", "my")}
    after = [at for at, token in enumerate(sentence.tokens) if token.word == "between"]
    kinds = {
        edge.start
        for edge in sentence.edges
        if edge.category == "KINDS" and any(0 < edge.start - at < 5 for at in after)
    }
    kinds |= _idle_followers(sentence)
    return {edge.start for edge in counting if edge.start not in slots} | nouns - data | kinds


def _idle_followers(sentence: Sentence) -> set[int]:
    """As in "I got it off the cluster": a lone noun for a step that follows a result, where no result is named."""
    words, unknown = [*(token.word for token in sentence.tokens), ","], sentence.unknown()
    if any(edge.category == "RESULT" for edge in sentence.edges):
        return set()
    lone = (edge.start for edge in sentence.edges if edge.category == "FOLLOWER" and edge.end == edge.start + 1)
    return {
        at
        for at in lone
        if (words[at - 1] in ("the", "a", "our", "my") or at - 1 in unknown)
        and words[at + 1] in _ENDS
        and not words[at].endswith(("s", "ing"))
    }


def _skip_costs(sentence: Sentence, verbs: set[int], near: float) -> list[float]:
    unknown = sentence.unknown()
    costs = [_UNKNOWN if place in unknown else _KNOWN for place in range(len(sentence.tokens))]
    for edge in sentence.edges:
        cost = _COSTS.get(edge.category, _KNOWN)
        is_word = edge.category == "NUMBER" and sentence.tokens[edge.start].word in ("one", "two", "second")
        cost = (
            min(cost, near if edge.category == "RESULT" and edge.note.count("'") == 2 else _NEAR)
            if edge.note
            else 3
            if is_word
            else cost
        )
        for place in range(edge.start, edge.end):
            # Only a whole phrase is worth that much.
            costs[place] = max(costs[place], cost if place == edge.end - 1 else min(cost, 4))
    for place, token in enumerate(sentence.tokens):
        costs[place] = (
            _PAUSE if token.word in PAUSES else 14 if token.word in {*_NEGATIONS, "instead"} else costs[place]
        )
        costs[place] = max(costs[place], 7) if token.word in _LAYOUT else costs[place]
        if place in verbs and (not place or sentence.tokens[place - 1].word in {*_ENDS, "then", "please", "you"}):
            costs[place] = max(costs[place], 6)
    return costs


def _is_usable(parse: Parse, words: Sequence[str], start: int, end: int, takes_numbers: bool) -> bool:
    """A scrap of a sentence is no answer and no bare number, and nothing is read that a stray negation is about."""
    is_set_off = (not start or words[start - 1] in PAUSES - {"("}) and _is_over(words, end)
    for atom in parse.atoms:
        if isinstance(atom, Answer) and not is_set_off:
            return False
        if (
            isinstance(atom, Set)
            and atom.bare
            and any(one.repeats for one in atom.settings)
            and (parse.guesses or not (takes_numbers or is_set_off or (words[start] == "at" and _is_over(words, end))))
        ):
            return False
        if (
            isinstance(atom, Hide | Ask)
            and atom.thing.is_pointer
            and not atom.thing.rows
            and not atom.thing.terms
            and parse.guesses
        ):
            return False
        if isinstance(atom, Ask) and atom.thing.is_pointer and not atom.thing.rows and not _is_over(words, end):
            return False
        if isinstance(atom, Ask) and words[start] == "what" and parse.guesses and words[start + 1] in ("i", "we"):
            return False
        if isinstance(atom, Explain) and (atom.about != "term" or len(words) > 8 or parse.guesses):
            return False
    return end > start and not any(guess.start == start and not guess.note for guess in parse.guesses)


def _is_over(words: Sequence[str], end: int) -> bool:
    return end == len(words) or bool(_ENDS & {*words[end - 1 : end + 1]})


def _in_place(parse: Parse, before: Parse, sentence: Sentence) -> Parse:
    """A phrase with no verb goes on with the request before it. After any other, it only says which data is meant.

    So does a field whose name follows a noun that wasn't read, as in "find the slow spots in a.vti".
    """
    earlier = next((atom for atom in reversed(before.atoms) if isinstance(atom, Show | Hide | Load)), None)
    passed = [sentence.words(guess.start, guess.end) for guess in parse.guesses if not guess.note]
    atoms: list[object] = []
    for atom, following in pairwise((*parse.atoms, None)):
        if not isinstance(atom, Show):
            atoms.append(atom)
            continue
        is_plain = is_field(atom.thing) and not (atom.thing.having(Role.EMBEDDING) or _is_styled(atom) or atom.joined)
        is_headless = {"in", "of", "from"} & {*passed} & {*atom.words.split()} and len(passed) > 1
        if atom.bare and atom.thing.is_pointer and not atom.thing.terms and not atom.thing.place:
            atoms += [Set(atom.thing.settings, words=atom.words)] if atom.thing.settings else []
        elif is_plain and (is_headless or (atom.bare and not getattr(following, "joined", False))):
            atoms += [Load(atom.thing, words=atom.words)] if atom.thing.data or atom.thing.terms else []
        else:
            atoms.append(replace(atom, joined=atom.joined or (atom.bare and isinstance(earlier, Show))))
    return parse._replace(atoms=tuple(atoms))


def _is_styled(command: Show) -> bool:
    names = {name for one in command.thing.settings for option in one.options for name, _ in option.values}
    is_drawn = any(word in command.words.lower() for word in ("rendering", "visuali", " map"))
    return bool(command.thing.place or command.mode) or "colormap" in names or is_drawn


def _cheapest(parses: list[Parse]) -> list[Parse]:
    kept: list[Parse] = []
    for parse in sorted(parses, key=lambda parse: parse.cost):
        if len(kept) < _MOST_DRAFTS and all(parse.atoms != other.atoms for other in kept):
            kept.append(parse)
    return kept

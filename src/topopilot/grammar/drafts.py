"""The best readings of a sentence that doesn't parse whole. They are only ever shown, so heuristics are welcome."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from rapidfuzz import process
from rapidfuzz.distance import OSA

from topopilot.commands.binding import things_of
from topopilot.commands.roles import Role
from topopilot.commands.types import (
    Answer,
    Ask,
    Command,
    DataPhrase,
    Explain,
    Hide,
    Insert,
    Load,
    Remove,
    Replace,
    Set,
    Show,
    Thing,
)
from topopilot.grammar.beyond import BEYOND
from topopilot.grammar.chart import Chart, Grammar, Guess, Parse
from topopilot.grammar.lattice import Sentence
from topopilot.grammar.remarks import PAUSES, Remarks, verbs_in
from topopilot.grammar.settings import every
from topopilot.grammar.things import EachField, is_field
from topopilot.grammar.vocabulary import LexiconEntry, Phrase

_OPERATIONS = {"RESULT", "RESULTS", "STEP", "STEPPED", "UNSTEPPED", "DERIVED", "FOLLOWER", "PICTURE"}
_VALUES = {"PATH", "ARRAY", "PERCENT", "FORMULA", "COLOR", "COLORMAP", "DATE"}
_NEGATIONS = {
    "no",
    "not",
    "without",
    "never",
    "nothing",
    "neither",
    "nor",
    "except",
    "none",
    "unless",
    "instead",
    "avoid",
}
_LAYOUT = {"both", "panes", "panels", "viewports", "side", "left"}
_ENDS = {*PAUSES, "but", "and"}
_COSTS = dict.fromkeys(_OPERATIONS | _VALUES, 14.0) | {"NUMBER": 8, "CHOICE": 8, "KIND": 5, "SLOT": 3.5, "PART": 8}
_COSTS |= {"PLAIN_COLORMAP": 6}
"""What it costs to leave a word of each class unread."""

_NEAR, _GLOSS, _KNOWN, _UNKNOWN, _PAUSE = 11.5, 5.5, 2.5, 2.0, 0.2
_MOST_DRAFTS = 3


class Drafting:
    def __init__(
        self,
        grammar: Grammar,
        lexicon: Mapping[Phrase, list[LexiconEntry]],
        sentences: Sequence[Sentence],
        has_picture: bool,
    ) -> None:
        self._has_picture = has_picture
        self._grammar, self._lexicon, self._sentences = grammar, lexicon, sentences
        self._remarks: dict[int, set[int]] = {}
        self._hints: list[Command] = []
        self.is_trusting = False
        """Where the requests name nothing, what is wanted must have been put as a remark."""

    def parses(self, number: int, strict: Chart) -> list[Parse]:
        """The readings that leave least unread: clauses wherever they can be found, and guesses for the rest."""
        sentence = self._sentences[number]
        remarks = self._remarks[number] = Remarks(sentence, self._grammar, strict, self.is_trusting).tokens()
        self._mend_typos(sentence, remarks)
        costs = _skip_costs(sentence, verbs_in(sentence, self._grammar), self._near_cost)
        barred = remarks | _false_friends(sentence)
        passable = {at: max(cost, _UNKNOWN) for at, cost in enumerate(costs) if cost < 6 and at not in remarks}
        passable = {at: cost for at, cost in passable.items() if sentence.tokens[at].word not in _ENDS - {")"}}
        chart = Chart(self._grammar, sentence.lattice(passable, barred), sentence.words, beam=2)
        starts = {edge.start for edge in sentence.edges} - barred
        best: dict[int, list[Parse]] = {0: [Parse(0)]}
        for start in range(len(sentence.tokens)):
            so_far = _cheapest(best.get(start, []))
            onward = [(start + 1, Parse(0 if start in remarks else costs[start], (), (Guess(start, start + 1),)))]
            if sentence.tokens[start].word in _NEGATIONS - {"instead"} and start not in remarks:
                # A negation is never parted from its object: both are read, or neither is.
                end = next((at for at in range(start, len(costs)) if sentence.tokens[at].word in _ENDS), len(costs))
                onward = [(end, Parse(sum(costs[start:end]), (), (Guess(start, end),)))]
            for rule in ("clause", "lead", "pause") if start in starts and so_far else ():
                found = ((end, parse) for end, parses in chart.parse(rule, start).items() for parse in parses)
                onward += [
                    (end, parse)
                    for end, parse in found
                    if _is_usable(parse, sentence, start, end, self.is_trusting and self._has_picture)
                ]
            for end, parse in onward:
                best.setdefault(end, []).extend(before.then(_in_place(parse, before, sentence)) for before in so_far)
        hints = self._hints_in(sentence, remarks, strict)
        return [parse._replace(atoms=(*hints, *parse.atoms)) for parse in _cheapest(best[len(sentence.tokens)])]

    @cached_property
    def _near_cost(self) -> float:
        """Where a result is named outright, a word that may mean another more likely glosses it."""
        edges = (edge for sentence in self._sentences for edge in sentence.edges if not edge.note)
        return _GLOSS if any(edge.category in ("RESULT", "DERIVED") for edge in edges) else _NEAR

    @cached_property
    def _spellings(self) -> list[str]:
        wanted = _OPERATIONS | {"KIND", "COLORMAP", "CHOICE"}
        phrases = (
            p for p, entries in self._lexicon.items() if any(e.category in wanted and not e.near for e in entries)
        )
        verbs = ("visualize", "visualise", "display", "render", "threshold", "colormap", "radius", "export", "epsilon")
        return sorted({*verbs, *(word for phrase in phrases for word in phrase if len(word) > 4)})

    def _mend_typos(self, sentence: Sentence, remarks: set[int]) -> None:
        words = [token.word for token in sentence.tokens]
        arrays = {name.lower(): name for name in sentence.names.arrays}
        for place in sorted(sentence.unknown() - remarks):
            word = words[place]
            known = [one for one in (*arrays, *self._spellings) if one[0] == word[:1] and one != word]
            # A short word that is one letter from another is seldom a typo, unless two letters changed places.
            fair = [one for one in known if len(one) > 5 or sorted(one) == sorted(word) or one in arrays]
            fair = [
                one for one in fair if not word.endswith(("ed", "ing")) or (one[-2:] == word[-2:] and len(word) > 7)
            ]
            near = process.extractOne(word, fair, scorer=OSA.distance, score_cutoff=1 + (len(word) > 9))
            longer = [one for one in known if one.startswith(word) and len(word) > (2 if one in arrays else 5)]
            if not word.isalpha() or word in self._spellings:
                continue
            # A word that was cut short is known by the one before it, as in "merge tre".
            after = [one[1] for one in self._lexicon if len(one) == 2 and [*one[:1]] == words[place - 1 : place]]
            longer += [one for one in after if len(word) > 2 and one.startswith(word)]
            if not (mended := near[0] if near and len(word) > 4 else next(iter(longer), "")):
                continue
            note, said = f"I took {word!r} for {mended!r}", [*words[:place], mended, *words[place + 1 :]]
            if mended in arrays:
                sentence.add_array(place, arrays[mended], note)
            for start in range(max(0, place - 3), place + 1):
                sentence.edges += [edge for edge in sentence.phrases_at(start, said[start:], note) if edge.end > place]

    def _hints_in(self, sentence: Sentence, remarks: set[int], chart: Chart) -> list[Command]:
        """A remark may still say where the data is, or name what "them" then means."""
        hints, place = list[Command](), 0
        while place < len(sentence.tokens):
            rules = ("components", "data", "named", "kind") if place in remarks else ()
            found = [(end, p) for rule in rules for end, ps in chart.parse(rule, place).items() for p in ps[:1]]
            place, parse = max(
                (one for one in found if not one[1].guesses), key=lambda o: o[0], default=(place + 1, None)
            )
            atom = parse.atoms[0] if parse else None
            for at, data in enumerate(atom.fields if isinstance(atom, EachField) else every(DataPhrase, [atom])):
                hints.append(Load(Thing(data, words=data.words), joined=bool(at)))
            if atom and not isinstance(atom, DataPhrase | EachField):
                hints.append(Show(Thing(terms=(atom,), words=atom.words), words=atom.words))
        self._hints += hints
        return hints

    def requests_in(self, atoms: Sequence[object]) -> list[Command]:
        return [one for one in every(Command, atoms) if not self._is_hint(one) and not isinstance(one, Answer)]

    def _is_hint(self, atom: object) -> bool:
        return any(atom is hint for hint in self._hints)

    def names_nothing(self, atoms: Sequence[object]) -> bool:
        asked = self.requests_in(atoms)
        if self._has_picture:
            return not asked
        is_vague = (
            isinstance(one, Load | Set | Remove | Explain) or (isinstance(one, Show) and one.thing.is_pointer)
            for one in asked
        )
        is_hinted = any(isinstance(one, Show) and self._is_hint(one) for one in atoms)
        if is_hinted and every(Insert, asked) and all(map(_only_prepares, asked)):
            return True
        settings = [setting for one in asked for setting in getattr(getattr(one, "thing", None) or one, "settings", ())]
        has_colormap = any("colormap" in dict(option.values) for one in settings for option in one.options[:1])
        return all(is_vague) and not has_colormap and not any(isinstance(one, Load) and one.anew for one in asked)

    def pruned(self, atoms: Sequence[Command]) -> list[Command]:
        """Without the hints that the requests have no need of. A pronoun takes what a remark has just named."""
        asked = self.requests_in(atoms)
        said, kept = [thing.data for one in asked for thing in things_of(one)], []
        named: Thing | None = None
        has_results = False
        for atom in atoms:
            if not self._is_hint(atom):
                if isinstance(atom, Replace) and not (atom.old or self._has_picture):
                    atom = Show(replace(atom.new, pointer="it"), words=atom.words)  # "Can I see it for a.vti?"
                if (
                    named
                    and isinstance(atom, Show | Hide)
                    and atom.thing.is_pointer
                    and not has_results
                    and (atom.thing.pointer == "them" or isinstance(atom, Hide) or atom.mode == "also")
                ) or (named and named.terms and not (has_results or self._has_picture) and _says_it(atom)):
                    assert isinstance(atom, Show | Hide)
                    terms = (*named.terms, *atom.thing.terms)
                    atom = replace(
                        atom,
                        thing=replace(
                            atom.thing, terms=terms, pointer=named.pointer, data=atom.thing.data or named.data
                        ),
                    )
                has_results |= isinstance(atom, Command) and any(thing.results for thing in things_of(atom))
                kept.append(atom)
            elif isinstance(atom, Show):
                named = atom.thing
            elif isinstance(atom, Load) and asked and _adds_to(atom, said, self._has_picture):
                said.append(atom.thing.data)
                kept.append(atom)
            elif isinstance(atom, Load) and self._has_picture:
                named = Thing(atom.thing.data if atom.thing.data.arrays else DataPhrase(), pointer="field")
        return kept

    def beyond(self, number: int, parse: Parse) -> list[tuple[str, str]]:
        """What the unread words of a request ask for, that no operation does."""
        sentence, found = self._sentences[number], []
        passed = {at for guess in parse.guesses if not guess.note for at in range(guess.start, guess.end)}
        guessed = {at for guess in parse.guesses for at in range(guess.start, guess.end)}
        words = [token.word for token in sentence.tokens]
        for own, what in BEYOND.items():
            for start in (at for at, word in enumerate(words) if word == own[0] and at not in self._remarks[number]):
                end = start + len(own)
                is_there = tuple(words[start:end]) == own and (guessed if own[1:] else passed) & set(range(start, end))
                if is_there and not _NEGATIONS & set(words[max(0, start - 3) : start]):
                    found.append((sentence.words(start, end), what))
        return found


def _only_prepares(command: Command) -> bool:
    return isinstance(command, Load | Set) or (isinstance(command, Insert) and command.term.role is Role.PREPARATION)


def _says_it(command: Command) -> bool:
    return isinstance(command, Show) and command.thing.pointer == "it" and not command.thing.terms


def _adds_to(hint: Load, said: Sequence[DataPhrase], has_picture: bool) -> bool:
    own = hint.thing.data
    if (has_picture and not own.paths) or (own.loaders and not own.arrays and len(own.words.split()) < 2):
        return False
    parts = [part for part in ("paths", "arrays", "loaders") if getattr(own, part)]
    return hint.joined or not any(getattr(other, part) for other in said for part in parts)


def _false_friends(sentence: Sentence) -> set[int]:
    """The number in "over 9 scans", which is for a word that isn't known, and the colormap in "the jet"."""
    unknown, slots = sentence.unknown(), {edge.end for edge in sentence.edges if edge.category == "SLOT"}
    starts = {edge.start for edge in sentence.edges if edge.category == "SLOT"}
    data = {edge.start for edge in sentence.edges if edge.category in _OPERATIONS | {"ARRAY"}}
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
        costs[place] = _PAUSE if token.word in PAUSES else 14 if token.word in _NEGATIONS else costs[place]
        costs[place] = max(costs[place], 7) if token.word in _LAYOUT else costs[place]
        if place in verbs and (not place or sentence.tokens[place - 1].word in {*_ENDS, "then", "please", "you"}):
            costs[place] = max(costs[place], 6)
    return costs


def _is_usable(parse: Parse, sentence: Sentence, start: int, end: int, is_trusting: bool) -> bool:
    """A scrap of a sentence is no answer and no bare number, and nothing is read that a stray negation is about."""
    words = [token.word for token in sentence.tokens]
    is_set_off = (not start or words[start - 1] in PAUSES - {"("}) and _is_over(words, end)
    for atom in parse.atoms:
        if isinstance(atom, Answer) and not is_set_off:
            return False
        if (
            isinstance(atom, Set)
            and atom.bare
            and any(one.repeats for one in atom.settings)
            and (parse.guesses or not (is_trusting or is_set_off or (words[start] == "at" and _is_over(words, end))))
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

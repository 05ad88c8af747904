"""Every phrase that is understood, with all that it can mean, and the forgiving of typos."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from topopilot.language.vocabulary.beyond import BEYOND
from topopilot.language.vocabulary.grammar import GRAMMAR, Cue
from topopilot.language.vocabulary.neutral import NEUTRAL
from topopilot.language.vocabulary.roles import Op, Slot, slots_of
from topopilot.render.colors import color_names, colormap_phrases
from topopilot.workflow.registry import catalogue

_SHADES = "light|dark|deep|hot|medium|pale|dodger|forest|lime|royal|sky|steel|slate|sea|olive|midnight|navy"
_SHORT = """
    pt point, pts points, r radius, rad radius, em them, bg background, bdry boundary, vec vector,
    seg segmentation, tre tree, ctree contourtree, mtree mergetree, jus just, frm from, instd instead,
    alrdy already, agn again, nvm nevermind, sry sorry, ppl people, rn now, abt about, b4 before, tho though,
    thru through, 1st first, 2nd second, 3rd third, dist distance, vol volume, col colour, cols colours,
    diag diagram, simpl simplification, degen degenerate
"""
_SPELLED_OUT = dict(pair.split() for pair in _SHORT.split(","))
_ENDINGS = (("ies", "y"), ("s", ""), ("es", ""), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"), ("ly", ""))


class Choice(NamedTuple):
    slot: Slot
    value: Any
    names_operation: bool = False

    @property
    def values(self) -> tuple[Any, ...]:
        """Several, for a word such as "extrema"."""
        return self.value if isinstance(self.value, tuple) else (self.value,)


@dataclass
class Senses:
    """`slots` are parameters that a number beside the phrase sets, and `counts` those that one before it sets."""

    cues: set[Cue] = field(default_factory=set)
    operations: list[Op] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    slots: list[Slot] = field(default_factory=list)
    counts: list[Slot] = field(default_factory=list)
    parts: list[Slot] = field(default_factory=list)
    color_key: str = ""
    color: str = ""
    colormap: str = ""
    beyond: str = ""
    neutral: bool = False

    @property
    def is_empty(self) -> bool:
        return not (self.cues or self.from_catalogue or self.color_key or self.color or self.colormap or self.beyond)

    @property
    def from_catalogue(self) -> bool:
        return bool(self.operations or self.choices or self.slots or self.counts or self.parts)


def words_of(phrase: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+|°", phrase.lower().replace("'", "")))


@cache
def _phrases() -> dict[tuple[str, ...], Senses]:
    table: dict[tuple[str, ...], Senses] = defaultdict(Senses)
    for operation in catalogue().values():
        # A name of one word may be an everyday verb, as "calculate" is.
        for phrase in operation.words if operation.name().istitle() else (*operation.words, operation.name()):
            table[words_of(phrase)].operations.append(operation)
        for slot in slots_of(operation):
            _add_parameter(table, slot)
    for phrase, what in BEYOND.items():
        if words_of(phrase) not in table:
            table[words_of(phrase)].beyond = what
    for cue, phrases in GRAMMAR.items():
        for phrase in phrases:
            table[words_of(phrase)].cues.add(cue)
    for phrase in NEUTRAL:
        table[words_of(phrase)].neutral = True
    for phrase, colormap in colormap_phrases().items():
        table[words_of(phrase)].colormap = colormap
    for color in color_names():
        for phrase in (color, re.sub(f"^({_SHADES})(?=.)", r"\1 ", color)):
            if not table[words_of(phrase)].beyond:
                table[words_of(phrase)].color = color
    return dict(table)


def _add_parameter(table: dict[tuple[str, ...], Senses], slot: Slot) -> None:
    meaning = slot.meaning
    for phrase in {words_of(phrase) for phrase in meaning.words}:
        table[phrase].slots.append(slot)
    for phrase in {words_of(phrase) for phrase in meaning.counts}:
        table[phrase].counts.append(slot)
    for part in meaning.part:
        table[words_of(part)].parts.append(slot)
    for naming, choices in ((True, meaning.names), (False, meaning.choices)):
        for value, phrases in choices.items():
            for phrase in {words_of(phrase) for phrase in phrases}:
                if meaning.form == "colors":
                    table[phrase].color_key = value
                else:
                    table[phrase].choices.append(Choice(slot, value, naming))


@cache
def _known_words() -> frozenset[str]:
    return frozenset(word for phrase in _phrases() for word in phrase)


@cache
def _beginnings() -> frozenset[tuple[str, ...]]:
    return frozenset(phrase[:length] for phrase in _phrases() for length in range(1, len(phrase) + 1))


def senses_of(phrase: str) -> Senses:
    *start, last = words_of(phrase) or ("",)
    return next((_phrases()[key] for form in _forms(last) if (key := (*start, form)) in _phrases()), Senses())


def _forms(word: str) -> Iterator[str]:
    """The word, then what it may be an inflection of."""
    yield word
    for ending, stem_end in _ENDINGS:
        if word.endswith(ending) and len(stem := word.removesuffix(ending) + stem_end) > 2:
            yield stem
            if ending in ("ed", "ing") and stem[-1] == stem[-2]:
                yield stem[:-1]


def longest_phrase(words: Sequence[str]) -> tuple[int, Senses] | None:
    """How many of the first words make a known phrase, and its senses."""
    found = None
    open_phrases: list[tuple[str, ...]] = [()]
    for length, word in enumerate(words, 1):
        longer = [(*phrase, form) for phrase in open_phrases for form in _forms(word)]
        open_phrases = [phrase for phrase in longer if phrase in _beginnings()]
        if not open_phrases:
            break
        found = next(((length, _phrases()[phrase]) for phrase in open_phrases if phrase in _phrases()), found)
    return found


def is_known(word: str) -> bool:
    return any(form in _known_words() for form in _forms(word))


def nearest(word: str, known: Sequence[str] | frozenset[str]) -> str | None:
    """The one known word that this is a slip for. Short words get no benefit of the doubt, except for a swap."""
    near = process.extract(word, known, scorer=OSA.distance, score_cutoff=1 + (len(word) > 6), limit=None)
    slips = [
        (distance, other)
        for other, distance, _ in near
        if other[0] == word[0]
        and (distance == 1 or len(other) > 8)
        and (len(word) > 5 or sorted(word) == sorted(other) or len(other) > len(word) > 3)
    ]
    best = sorted(other for distance, other in slips if distance == min(slips)[0])
    best = [other for other in best if not senses_of(other).neutral] or best
    alike = all(senses_of(other) == senses_of(best[0]) or other.startswith(best[0]) for other in best)
    return best[0] if best and alike else None


@cache
def respelled(word: str) -> str:
    if word in _SPELLED_OUT:
        return _SPELLED_OUT[word]
    if is_known(word) or not word.isalpha() or not 3 < len(word) < 30:
        return word
    if word.endswith("er") and senses_of(word.removesuffix("er")).operations:
        return word  # "Smoother" is no slip for "smoothed".
    fixes = (nearest(form, _known_words()) for form in _forms(word))
    fixed = next((fixed for fixed in fixes if fixed and not senses_of(fixed).beyond), None)
    return fixed or _completed(word) or word


def _completed(word: str) -> str | None:
    """ "Isosurfs" is short for the one term that begins so."""
    stem = word.removesuffix("s")
    longer = sorted(other for other in _known_words() if other.startswith(stem) and senses_of(other).operations)
    alike = all(senses_of(other).operations == senses_of(longer[0]).operations for other in longer)
    return longer[0] + word.removeprefix(stem) if longer and alike and len(stem) > 4 else None

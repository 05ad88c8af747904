"""The words round each mention, and those of a whole message, as the features that wishes.py weighs."""

import re
from collections.abc import Iterator, Sequence

from topopilot.grammar.language import grammar
from topopilot.grammar.lattice import Edge, Sentence
from topopilot.grammar.mentions import Mention

_BREAKS = {",", ":", ";", "(", ")", "—", "-", "|", "but", "so", "becaus", "though", "although"}
_WORD_CLASSES = ("hide_verb", "show_verb", "negation", "correction", "pane_noun", "set_verb", "place", "step_noun")


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w{3})(?:(?<=(\w))\1)?(?:ing|ed|es|e|(?<!s)s)$", "", word)


_CUES = {
    name: {*map(_stem, words.split())}
    for name, words in {
        "against": """omit hide hidden drop remove exclude skip ignore discard without no not never nothing none neither
            nor off out away aside except unnecessary redundant overkill distract clutter useless forget scrap ditch
            delete lose enough sick tired spare avoid reject wrong cancel instead rather blank empty bare""",
        "past": """was were had did used tried earlier previous yesterday last already old once said ago originally""",
        "later": """later tomorrow next future eventually afterwards elsewhere another someone colleague""",
        "for": """want need like love please give show draw plot keep include visible mark display should must shall""",
        "beneath": """behind beneath under underneath over top onto overlay overlaid within inside around backdrop
            background context superimpose embed against atop""",
        "alone": """alone only just themselves itself isolation own else""",
        "apart": """pane panel window view beside separate left right side adjacent apart box each neighbouring
            compare""",
    }.items()
}
"""Words that weigh alike, so that a rare one counts as the common ones do."""


class Features:
    """A mention stands in the text as its sort, so that what is learned of one result holds for any other."""

    def __init__(self, sentences: Sequence[Sentence], mentions: Sequence[Mention]) -> None:
        self._sentences, self._mentions = sentences, mentions
        self._words = [[_stem(token.word) for token in sentence.tokens] for sentence in sentences]
        self._classes: list[list[set[str]]] = [[set() for _ in words] for words in self._words]
        starts = [(name, grammar().rules[name].first) for name in _WORD_CLASSES]
        for classes, sentence in zip(self._classes, sentences, strict=True):
            for edge in sentence.edges:
                classes[edge.start] |= {name for name, first in starts if edge.category in first}
                if edge.category in ("SLOT", "COUNTED", "UNIT"):
                    slots = getattr(edge.atoms[0], "slots", ())
                    classes[edge.start] |= {edge.category, *(f"for {slot.parameter}" for slot in slots[:4])}
            for at, token in enumerate(sentence.tokens):
                classes[at] |= {name for name, stems in _CUES.items() if _stem(token.word) in stems}
            for at in sentence.unknown():
                classes[at].add("unknown")
        for mention in mentions:
            for number, edge in mention.places:
                self._words[number][edge.start : edge.end] = [f"<{mention.sort}>", *[""] * (edge.end - edge.start - 1)]
                self._classes[number][edge.start] |= {one.name() for one in getattr(edge.atoms[0], "operations", ())}

    def round(self, mention: Mention) -> Iterator[str]:
        rivals = [other for other in self._mentions if other.sort == mention.sort]
        at = rivals.index(mention)
        yield from ("", f"rivals {min(at, 2)} {min(len(rivals) - at - 1, 2)}", f"times {min(len(mention.places), 2)}")
        if all(edge.note for _, edge in mention.places):
            yield f"near, and outright {any(not edge.note for one in rivals for _, edge in one.places)}"
        for number, edge in mention.places:
            yield from self._round_one(number, edge)

    def _round_one(self, number: int, edge: Edge) -> Iterator[str]:
        words, classes, said = self._words[number], self._classes[number], self._said(number, edge)
        yield from (f"is {said}", f"class {edge.category}", f"length {min(edge.end - edge.start, 3)}")
        for side, places in (("before", range(edge.start - 1, -1, -1)), ("after", range(edge.end, len(words)))):
            near = [at for at in places if words[at]]
            first, second, third = [*(words[at] for at in near[:3]), "|", "|", "|"][:3]
            pairs = (f"1 {first}", f"2 {second}", f"{first} {second}", f"{second} {third}", f"{first} is {said}")
            yield from (f"{side} {one}" for one in pairs)
            yield from (f"{side} {step} {name}" for step, at in enumerate(near[:2], 1) for name in classes[at])
            reach = "close"
            for count, at in enumerate(near):
                reach = "far" if words[at] in _BREAKS else "clause" if reach == "close" and count > 3 else reach
                yield from (f"{side} {reach} {one}" for one in (words[at], *classes[at]))
        yield from (f"next {word}" for words in self._words[number + 1 : number + 2] for word in words[:3])

    def _said(self, number: int, edge: Edge) -> str:
        if edge.category in ("PATH", "ARRAY", "FORMULA"):
            return edge.category
        if edge.category == "NUMBER":
            value = edge.atoms[0]
            size = "percent" if value.percent else "fraction" if value.value < 1 else len(f"{value.value:.0f}")
            return f"{size} {value.is_whole} {self._sentences[number].tokens[edge.start].word.isalpha()}"
        return self._sentences[number].words(edge.start, edge.end).lower()

    def named(self) -> Iterator[str]:
        """Which operations the message names, and how many things of each sort."""
        sorts = [mention.sort for mention in self._mentions]
        yield from ("", *(f"{sort} {min(sorts.count(sort), 2)}" for sort in ("result", "array", "path", "picture")))
        for mention in self._mentions:
            is_near = all(edge.note for _, edge in mention.places)
            yield from (f"names {op.name()} {is_near}" for op in getattr(mention.meanings[0], "operations", ()))

    def all_over(self, longest: int) -> Iterator[str]:
        """The runs of up to so many words."""
        yield from self.named()
        for mention in (mention for mention in self._mentions if mention.sort != "number"):
            yield from (f"has {self._said(number, edge)}" for number, edge in mention.places)
        for every, classes in zip(self._words, self._classes, strict=True):
            cues = [
                "+".join(sorted(own & _CUES.keys())) or word * word.startswith("<")
                for word, own in zip(every, classes, strict=True)
            ]
            cues = ["|", *filter(None, cues), "|"]
            yield from (f"cues {' '.join(cues[at : at + n])}" for n in (1, 2, 3) for at in range(len(cues) - n + 1))
            words = ["|", *filter(None, every), "|"]
            for length in range(1, longest + 1):
                yield from (" ".join(words[at : at + length]) for at in range(len(words) - length + 1))

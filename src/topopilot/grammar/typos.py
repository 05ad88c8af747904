"""Adds to a sentence the phrases that its unknown words would make if they were mended. Each is a guess."""

from functools import cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from topopilot.grammar.language import vocabulary
from topopilot.grammar.lattice import Sentence
from topopilot.grammar.vocabulary import OPERATION_CLASSES

_VERBS = ("visualize", "visualise", "display", "render", "threshold", "colormap", "radius", "export", "epsilon")


@cache
def _spellings() -> list[str]:
    wanted = OPERATION_CLASSES | {"KIND", "COLORMAP", "CHOICE"}
    phrases = (p for p, entries in vocabulary().items() if any(e.category in wanted and not e.near for e in entries))
    return sorted({*_VERBS, *(word for phrase in phrases for word in phrase if len(word) > 4)})


@cache
def _words_after(first: str) -> list[str]:
    return [phrase[1] for phrase in vocabulary() if len(phrase) == 2 and phrase[0] == first]


def mend_typos(sentence: Sentence, places: set[int]) -> None:
    words = [token.word for token in sentence.tokens]
    arrays = {name.lower(): name for name in sentence.names.arrays}
    for place in sorted(places):
        word = words[place]
        if not word.isalpha() or word in _spellings():
            continue
        known = [one for one in (*arrays, *_spellings()) if one[0] == word[0] and one != word]
        # A short word that is one letter from another is seldom a typo, unless two letters changed places.
        fair = [one for one in known if len(one) > 5 or sorted(one) == sorted(word) or one in arrays]
        fair = [one for one in fair if not word.endswith(("ed", "ing")) or (one[-2:] == word[-2:] and len(word) > 7)]
        near = process.extractOne(word, fair, scorer=OSA.distance, score_cutoff=1 + (len(word) > 9))
        longer = [one for one in known if one.startswith(word) and len(word) > (2 if one in arrays else 5)]
        # A word that was cut short is known by the one before it, as in "merge tre".
        longer += [one for one in _words_after(words[place - 1]) if place and len(word) > 2 and one.startswith(word)]
        if not (mended := near[0] if near and len(word) > 4 else next(iter(longer), "")):
            continue
        note, said = f"I took {word!r} for {mended!r}", [*words[:place], mended, *words[place + 1 :]]
        if mended in arrays:
            sentence.add_array(place, arrays[mended], note)
        for start in range(max(0, place - 3), place + 1):
            sentence.edges += [edge for edge in sentence.phrases_at(start, said[start:], note) if edge.end > place]

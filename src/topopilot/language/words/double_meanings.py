"""Settles, from its neighbours, what a word with several senses means: "right", "no", "hot", "over"."""

from collections.abc import Sequence
from dataclasses import replace

from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.lexicon import Senses, senses_of
from topopilot.language.vocabulary.roles import Role
from topopilot.language.words.numbers import Number
from topopilot.language.words.token import Token

_EVERYDAY_COLORMAPS = ("cool", "hot", "jet", "binary")
_BEFORE_A_COLORMAP = ("in", "use", "using", "with", "try", "to", "gets", "=", "it", "not")
_AFTER_A_PRONOUN = (Cue.STOP, Cue.COMMA, Cue.WITH, Cue.AND, Cue.OF, Cue.ON, Cue.FOR, Cue.TO, Cue.AS, Cue.BY)


def settle_double_meanings(tokens: Sequence[Token]) -> None:
    edge = Token("", 0, 0, Senses({Cue.STOP}))
    for before, token, after in zip([edge, *tokens], tokens, [*tokens[1:], edge], strict=False):
        if token.senses.colormap:
            _settle_colormap(before, token, after)
        elif token.nickname:
            token.senses = Senses()
        if token.word == "right" and after.has(Cue.COMMA) and any(other.word == "left" for other in tokens):
            token.senses = Senses({Cue.RIGHT})
        elif token.word in ("normalised", "normalized") and not _is_of_a_number(token, after, tokens):
            token.senses = senses_of("normalise")
        elif token.word == "one" and _may_count(before, after):
            is_pronoun = before.word == "the" or after.named(Role.DESCRIPTOR)
            token.number = None if is_pronoun else Number(1.0, False)
        elif token.word == "zero" and after.named(Role.PREPARATION, Role.DERIVATION):
            token.number, token.senses = None, Senses({Cue.NOT})
        else:
            token.senses = _senses_between(before, token, after)


def _is_of_a_number(word: Token, after: Token, tokens: Sequence[Token]) -> bool:
    """As in "a threshold of 0.1 (normalised)"."""
    near = [*tokens[: tokens.index(word)][-2:], after]
    return any(token.number or token.senses.slots or token.word in ("units", "scale") for token in near)


def _may_count(before: Token, after: Token) -> bool:
    ends_a_setting = before.word in ("of", "to") and after.has(Cue.STOP, Cue.COMMA)
    return bool(after.senses.counts or before.senses.slots or ends_a_setting)


def _senses_between(before: Token, token: Token, after: Token) -> Senses:
    match token.word:
        case "right":
            return _senses_of_right(before, after)
        case "actually" if _only_stresses(before):
            return Senses(neutral=True)
        case "drop" if (after.has(Cue.A) or (after.senses.slots and after.is_plural)) and not after.senses.choices:
            return Senses({Cue.MARK})  # "Drop a sphere on each."
        case "apart" | "away":
            is_distance = before.number or before.has(Cue.UNIT) or before.word in ("cells", "pixels", "voxels")
            return Senses(slots=token.senses.slots) if is_distance else Senses(token.senses.cues)
        case "none" if after.senses.parts or after.has(Cue.OF, Cue.ON, Cue.AT):
            return Senses({Cue.NOT})
        case "map" if before.senses.colormap:
            return Senses({Cue.COLORMAP})
        case "map" if (before.word == "the" or before.array) and after.has(Cue.STOP, Cue.COMMA, Cue.AND, Cue.WITH):
            return Senses({Cue.FIELD, Cue.SHOW})
        case "streamline" if before.word == "to" and after.word.startswith(("the", "my", "our", "things")):
            return Senses(neutral=True)
        case "touch" if before.has(Cue.NOT):
            return Senses({Cue.REPLACE})
        case "x" if before.number:
            return Senses({Cue.TIMES})
        case "no" if _negates_the_next(before, after):
            return Senses({Cue.NOT})
        case "itself" if before.has(Cue.FIELD) or before.path or before.array or before.named(*Role):
            return Senses(neutral=True)
        case "alongside" if after.has(Cue.STOP, Cue.COMMA, Cue.IT, Cue.THEM, Cue.OF, Cue.AT, Cue.WITH):
            return Senses({Cue.BESIDE})
        case "minimum" | "min" | "maximum" | "max" if after.word in ("persistence", "threshold"):
            return Senses(neutral=token.word.startswith("min"))
        case "partition" if before.has(Cue.STOP) and (after.path or after.word in ("the", "it")):
            return Senses({Cue.COMPUTE})
        case "too" if before.has(Cue.IS) and after.is_filler:
            return Senses(neutral=True)
        case "that" if not after.has(*_AFTER_A_PRONOUN):
            return Senses(neutral=True)
    if token.has(Cue.UNIT):
        return Senses({Cue.UNIT}) if before.number else Senses(token.senses.cues - {Cue.UNIT}, neutral=True)
    if token.has(Cue.BELOW, Cue.ABOVE) and token.has(Cue.ON, Cue.UNDER):
        return _comparison_or_place(token, after)
    return token.senses


def _senses_of_right(before: Token, after: Token) -> Senses:
    if after.has(Cue.ON, Cue.TOGETHER, Cue.BESIDE, Cue.UNDER, Cue.AT, Cue.OF) and after.text != "of":
        return Senses(neutral=True)  # "Right next to it."
    agrees = before.has(Cue.STOP, Cue.IS) and after.text != ":" and not after.has(Cue.IS, Cue.SHOW, Cue.WANT)
    return Senses({Cue.YES if agrees else Cue.RIGHT})


def _only_stresses(before: Token) -> bool:
    """Where "actually" opens a clause, it corrects."""
    opens = before.has(Cue.STOP, Cue.COMMA, Cue.BUT, Cue.NO, Cue.YES, Cue.CORRECTION) or before.senses.neutral
    return before.has(Cue.IS) or not opens


def _negates_the_next(before: Token, after: Token) -> bool:
    """As in "no saddles", unlike "no, I meant the saddles"."""
    stands_alone = after.has(Cue.STOP, Cue.COMMA, Cue.AND, Cue.NOT, Cue.ONLY, Cue.KEEP) or after.word == "i"
    corrects = before.has(Cue.CORRECTION) and not after.named(Role.PREPARATION)
    return not (stands_alone or corrects)


def _comparison_or_place(token: Token, after: Token) -> Senses:
    """ "Over 5%" compares, and "over the field" places."""
    named = any(not slot.is_look for slot in after.senses.slots) or (after.has(Cue.A) and token.word != "over")
    compares = named or bool(after.number and not (after.number.is_whole and token.has(Cue.ON)))
    comparing = token.senses.cues & {Cue.BELOW, Cue.ABOVE}
    return Senses(comparing if compares else token.senses.cues - comparing)


def _settle_colormap(before: Token, token: Token, after: Token) -> None:
    """Many colormaps are everyday words, which mean a colormap only where one is expected."""
    senses = token.senses
    everyday = token.nickname or senses.neutral or senses.cues or token.word in _EVERYDAY_COLORMAPS
    followed = after.has(Cue.COLORMAP, Cue.COLOR, Cue.INSTEAD) or after.word in ("map", "scheme", "one")
    expected = before.word in _BEFORE_A_COLORMAP and not after.has(Cue.FIELD, Cue.POSSESSIVE)
    is_noun = before.word in ("the", "my", "our", "this") and not after.has(Cue.FOR, Cue.IT) and after.word != "one"
    is_praise = token.word == "cool" and before.has(Cue.STOP) and after.has(Cue.COMMA, Cue.STOP)
    names_a_file = token.nickname and before.word == "to"
    if after.has(Cue.LABEL) or after.word in ("simulation", "data", "dataset", "physics", "code", "solver"):
        token.senses = Senses()  # "A plasma simulation."
    elif not everyday or before.has(Cue.COLORMAP) or followed or (expected and not names_a_file):
        token.path, token.nickname, token.senses = "", False, Senses(colormap=senses.colormap, color=senses.color)
    elif not token.nickname and (is_noun or senses.cues or is_praise):
        token.senses = replace(senses, colormap="", neutral=True)
    else:
        token.senses = Senses()

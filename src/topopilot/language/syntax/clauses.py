"""Gives a row of tokens its structure: phrases, remarks, negations and corrections."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from topopilot.language.syntax.corrections import apply_corrections, find_corrections
from topopilot.language.syntax.negation import NEGATIONS, mark_negations
from topopilot.language.syntax.references import read_references
from topopilot.language.syntax.remarks import mark_remarks
from topopilot.language.syntax.scopes import read_scopes
from topopilot.language.syntax.text import EDGE, Text, sort_of
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.lexicon import Senses, senses_of
from topopilot.language.vocabulary.roles import Role
from topopilot.language.words.token import Token, quote
from topopilot.language.words.tokenizing import tokenize
from topopilot.render.colors import reversed_colormap

_AROUND_A_REVERSAL = (Cue.REVERSED, Cue.BUT, Cue.AND, Cue.COMMA, Cue.STOP, Cue.IT, Cue.COLOR, Cue.COLORMAP)
_ON_DISK = ("files", "folder", "directory", "file")
_CLAUSE_ENDS = (Cue.STOP, Cue.COMMA, Cue.BUT, Cue.SO, Cue.THEN, Cue.BECAUSE, Cue.CORRECTION)


def read(message: str, folder: Path, known_paths: Iterable[str] = (), asides: bool = True) -> Text:
    return structure(tokenize(message, folder, known_paths), asides)


def structure(tokens: Sequence[Token], asides: bool = True) -> Text:
    text = Text(tokens)
    find_corrections(text)
    _divide(text)
    if asides:
        mark_remarks(text)
    _read_comparisons(text)
    _read_named_choices(text)
    read_references(text)
    _read_verbs(text)
    _excuse_settings(text)
    read_scopes(text)
    mark_negations(text)
    apply_corrections(text)
    _read_reversals(text)
    for token in text:
        if token.doubtful:
            text.doubt(f"I wasn't sure what {token.text!r} asks for")
    return text


def _read_reversals(text: Text) -> None:
    """ "Plasma, but upside down" is one colormap."""
    for word in text.having(Cue.REVERSED):
        named = [token for token in text if token.senses.colormap and token.sentence == word.sentence]
        named = [token for token in named if token.phrase == word.phrase] or named
        is_bare = all(
            token.is_filler or token.has(*_AROUND_A_REVERSAL) or token in named for token in text.phrase(word)
        )
        if len(named) == 1 and (is_bare or named[0] in (text.before(word), text.after(word))):
            named[0].senses = replace(named[0].senses, colormap=reversed_colormap(named[0].senses.colormap))
            word.used = True


def _read_verbs(text: Text) -> None:
    """ "Move the surface to 0.2" tracks nothing, "erase the file" isn't about the picture, and "put A where B is"
    replaces B.
    """
    for verb in text:
        rest = text.following_in_phrase(verb, Cue.STOP)
        if verb.word == "move" and any(link.has(Cue.TO) and value.number for link, value in pairwise(rest)):
            verb.senses = Senses({Cue.REPLACE})
        elif verb.word in ("delete", "erase", "remove") and text.after(verb, Cue.ORIGINAL, Cue.ALL).word in _ON_DISK:
            verb.senses = senses_of("delete the file")
        elif verb.word in ("undo", "revert") and text.after(verb).named(Role.DERIVATION, Role.DESCRIPTOR):
            verb.senses = Senses({Cue.REMOVE})
            text.doubt(f"I took {quote(verb, text.after(verb))!r} to remove that, and to leave the rest")
        elif verb.word == "cut" and any(senses_of("slice").operations == word.senses.operations for word in rest):
            verb.senses = Senses(neutral=True)  # "Cut it at z = 4."
        elif verb.word == "put" and len(rest) > 3:
            where, thing, copula = rest[-3:]
            if where.word == "where" and sort_of(thing) in ("path", "array", "field") and copula.has(Cue.IS):
                where.senses, copula.senses = Senses({Cue.INSTEAD_OF}), Senses(neutral=True)


def _excuse_settings(text: Text) -> None:
    """In "for my fibre study" no fibres are asked for. The word may still matter, so it is left as unknown."""
    for token in [token for token in text if token.senses.beyond]:
        link = text.before(token)
        if link.word in ("from", "for") or quote(link, token).lower().startswith("in my"):
            token.senses = Senses()


def _divide(text: Text) -> None:
    sentence = clause = phrase = 0
    for index, token in enumerate(text.tokens):
        before, after = text.tokens[index - 1], text.tokens[min(index + 1, len(text.tokens) - 1)]
        if token.text in (":", "(", "[") and after.number and sort_of(before) is not None:
            token.senses = Senses(neutral=True)  # "Radius: 2."
        elif not (_may_part_numbers(before, token, after) and _lists_numbers(text.tokens, index)):
            clause += token.has(*_CLAUSE_ENDS)
            phrase += token.has(*_CLAUSE_ENDS, Cue.AND)
        token.sentence, token.clause, token.phrase = sentence, clause, phrase
        sentence += token.has(Cue.STOP)


def _may_part_numbers(before: Token, token: Token, after: Token) -> bool:
    follows_number, leads_number = before.number or before.has(Cue.COMMA), after.number or after.has(Cue.AND)
    return token.has(Cue.COMMA, Cue.AND) and bool(follows_number and leads_number)


def _lists_numbers(tokens: Sequence[Token], index: int) -> bool:
    """Whether the separator stands between two numbers, and the second has no word of its own."""
    earlier = next((token for token in reversed(tokens[:index]) if not token.has(Cue.COMMA)), EDGE)
    later, *rest = [
        token for token in tokens[index + 1 : index + 6] if not (token.has(Cue.AND) and tokens[index + 1] is token)
    ] or [EDGE]
    rest = [token for token in rest if not token.is_filler and not token.has(Cue.FOR, Cue.AS)][:1]
    named = any(token.names_a_number for token in rest)
    return bool(earlier.number and later.number and earlier.number.percent == later.number.percent and not named)


def _read_comparisons(text: Text) -> None:
    """ "Drop what is below 5%" and "keep persistence above 0.1" give a threshold, and negate nothing."""
    for token in text.having(Cue.BELOW, Cue.ABOVE):
        phrase = text.phrase(token)
        slots = [slot for other in phrase for slot in other.senses.slots]
        prepares = any(other.named(Role.PREPARATION) for other in phrase)
        is_share = any(slot.meaning.unit == "fraction" for slot in slots) or any(o.is_percentage for o in phrase)
        is_distance = any(slot.meaning.unit == "length" and not slot.is_look for slot in slots)
        removals = [other for other in phrase if other.has(*NEGATIONS, Cue.OFF)]
        removes = bool(removals) or prepares
        sets_floor = (is_share or prepares) and removes == token.has(Cue.BELOW)
        sets_cap = is_distance and removes == token.has(Cue.ABOVE)
        if (sets_floor or sets_cap) and any(other.number for other in phrase):
            token.used = True
            for other in (*removals, *(word for word in phrase if word.has(Cue.ONLY, Cue.KEEP, Cue.ALL))):
                other.senses = Senses(neutral=True)


def _read_named_choices(text: Text) -> None:
    """Beside "leaves", "maxima" is a value of that parameter, and asks for no points."""
    for word in text:
        for slot in [slot for slot in word.senses.slots if slot.meaning.form == "choice"]:
            near = sorted(text.phrase(word), key=lambda token: abs(token.start - word.start))
            for token in [token for token in near if any(choice.slot == slot for choice in token.senses.choices)][:1]:
                token.senses = Senses(choices=[choice for choice in token.senses.choices if choice.slot == slot])
                word.senses, word.used = Senses(neutral=True), True
            if not word.used and word.has(Cue.KEEP):
                word.senses = Senses(word.senses.cues)

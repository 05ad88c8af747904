"""Cuts a stretch of plain words into numbers, known phrases, punctuation and unknown words."""

import re
from collections.abc import Sequence
from dataclasses import replace

from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.lexicon import Senses, longest_phrase, respelled
from topopilot.language.words.numbers import DIGITS, leading_number
from topopilot.language.words.token import Token

_LONGEST_PHRASE = 8
_PIECE = re.compile(
    rf"#[0-9a-fA-F]{{6}}\b|#[0-9a-fA-F]{{3}}\b|\b[23]-?[dD]\b|\b(?:1st|2nd|3rd)\b|\b2 ?[x×] ?2\b"
    rf"|\b(?:e\.g|i\.e|vs|etc)\.|{DIGITS}"
    r"|[^\W\d_][^\W_]*(?:['’](?:t|d|m|ll|ve|re)\b)?|['’]s\b|\.\.\.|[-=]>| -{1,2} |[^\s\w'\"`‘’“”/_*-]"
)
_DASH_IN_A_NAME = re.compile(r"(?<=[a-z])–(?=[a-z])", re.IGNORECASE)
_CONTRACTIONS = {"it", "what", "that", "there", "here", "let", "where", "mover"}
_PAUSES = (",", ":", "(", ")", "[", "]", "—", "–", "->", "=>", "→", "|", " - ", " -- ", "...", "…")
_MARKS = {
    **dict.fromkeys((".", "!", "?", ";", "\n"), Cue.STOP),
    **dict.fromkeys(_PAUSES, Cue.COMMA),
    **{"&": Cue.AND, "+": Cue.WITH, "=": Cue.IS, "<": Cue.BELOW, ">": Cue.ABOVE, "@": Cue.AT, "×": Cue.TIMES},
    **{"'s": Cue.POSSESSIVE, "’s": Cue.POSSESSIVE},
}


def find_phrases(message: str, start: int, end: int) -> list[Token]:
    signed = _DASH_IN_A_NAME.sub("-", message.replace("+/-", "  ±"))
    spans = _pieces(signed, start, end)
    raw = [signed[slice(*span)] for span in spans]
    plain = [word if word in _MARKS else re.sub(r"['’]|(?<=[a-z])\.", "", word.lower()) for word in raw]
    # In "cividis_r", the r is part of a name, and short for nothing.
    exact = [message[:begin].endswith("_") for begin, _ in spans]
    words = [
        word if kept or leading_number([word]) else respelled(word) for word, kept in zip(plain, exact, strict=True)
    ]
    tokens, index = [], 0
    while index < len(words):
        length, token = _next_token(words[index : index + _LONGEST_PHRASE], Token(message, *spans[index]))
        token.end = spans[index + length - 1][1]
        # "2 saddles" counts them, and "2-saddles" is a kind.
        counts = words[index].isdigit() and not token.number and "-" not in token.text
        if counts and (number := leading_number(words[index:])):
            length, token = number[0], Token(message, *spans[index], number=number[1])
        tokens.append(token)
        index += length
    return tokens


def _pieces(message: str, start: int, end: int) -> list[tuple[int, int]]:
    """An "'s" is a piece of its own, except in "it's" and in set phrases such as "the data's units"."""
    spans: list[tuple[int, int]] = []
    for match in _PIECE.finditer(message, start, end):
        owner = message[slice(*spans[-1])].lower() if spans and match[0] in ("'s", "’s") else ""
        if owner in _CONTRACTIONS or (owner in ("data", "field") and " unit" in message[match.end() :][:11]):
            spans[-1] = spans[-1][0], match.end()
        else:
            spans.append(match.span())
    return spans


def _next_token(words: Sequence[str], token: Token) -> tuple[int, Token]:
    word = words[0]
    if word in _MARKS:
        return 1, replace(token, senses=Senses({_MARKS[word]}))
    if word.startswith("#") and len(word) > 1:
        return 1, replace(token, senses=Senses(color=word))
    if re.fullmatch(r"[23]-?d|2 ?[x×] ?2", word):
        return 1, replace(token, dimension=int(word[0]))
    phrase, number = longest_phrase([*word.split(), *words[1:]]), leading_number(words)
    if number and (not phrase or number[0] > phrase[0]):
        return number[0], replace(token, number=number[1])
    if phrase:
        return phrase[0], replace(token, senses=phrase[1])
    return 1, replace(token, senses=Senses(neutral=not word.isalnum() and word not in "%^$|"))

"""Reads a question about results as a query and a subject. A word that neither accounts for gets it refused."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from topopilot.data.rows import Sort
from topopilot.language.question_forms import take_conditions, take_form
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Op, Role
from topopilot.language.words.token import Token
from topopilot.language.words.tokenizing import tokenize
from topopilot.language.words.wording import Wording
from topopilot.workflow.parameters import phrases

_SIZES = {"regions": "size", "tracks": "steps", "arcs": "length", "pairs": "persistence"}
_NOUNS: dict[str, Sort] = {
    **dict.fromkeys(("point", "feature", "sphere"), "points"),
    **dict.fromkeys(("region", "segment", "basin", "branche"), "regions"),
    **dict.fromkeys(("arc", "edge"), "arcs"),
    **dict.fromkeys(("node", "leaf", "leave"), "nodes"),
    **dict.fromkeys(("track", "trajectory", "trajectorie"), "tracks"),
    **{"pair": "pairs", "atom": "atoms"},
}
_FILLERS = phrases("""
    the, there, does, do, did, have, has, had, i, we, you, me, can, could, would, please, tell, get, got, now, ok,
    okay, total, altogether, exactly, local, exist, exists, remain, remains, remaining, survive, survives, found, find,
    contain, after, when, if, once, use, using, still, so, shown, current, hi, thanks, kind, type, each, know, want,
    in total, in all, like to, want to
""")
_HARMLESS = (
    *(Cue.A, Cue.IS, Cue.OF, Cue.AT, Cue.FOR, Cue.BY, Cue.WITH, Cue.TO, Cue.AND, Cue.THEN, Cue.COMMA, Cue.STOP),
    *(Cue.IT, Cue.ITS, Cue.THEM, Cue.POSSESSIVE, Cue.FIELD, Cue.LOAD, Cue.ALL),
)
_OF_PREPARING = (Cue.NOT, Cue.NO, Cue.WITHOUT, Cue.ABOVE)


@dataclass
class Enquiry:
    """`query` holds a query's values. `head` is the noun asked about, and `rest` that noun with all that picks it.

    `qualified` says that more than a name picks the result: a file, an array, a threshold.
    """

    query: dict[str, Any]
    head: str = ""
    rest: str = ""
    named: list[Op] = field(default_factory=list)
    qualified: bool = False
    unaccounted: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    @property
    def is_of_a_field(self) -> bool:
        return bool(self.query["ask"] == "thresholds")


def read_question(message: str, folder: Path, paths: Sequence[str] = ()) -> Enquiry | None:
    """None if it is no question about results."""
    wording = Wording(message, folder, paths)
    if (query := take_form(wording)) is None:
        return None
    if step := wording.take(r"(?:at|in|on|for|of) (?:time ?)?step (?P<step>\d{1,9})"):
        query["time_step"] = int(step["step"])
    conditions = take_conditions(wording)
    wording.take(r"(?<=are )left|(?<=is )left|in the picture|on (?:the )?screen|on show|do you see")
    tokens = tokenize(wording.rest, folder, paths)
    orders = [token for token in tokens if token.has(Cue.SHOW, Cue.MARK, Cue.SAVE, Cue.REMOVE) or token.word == "add"]
    if any(token.word != "shown" for token in orders):
        return None
    head = _head(tokens)
    if not head and query["ask"] not in ("parent", "thresholds") and not _refers_back(tokens):
        return None
    enquiry = Enquiry(query, " ".join(token.text for token in head))
    noun = _read_head(enquiry, head)
    _settle_columns(enquiry, conditions, head)
    others = [token for token in tokens if token not in head]
    enquiry.named += [op for token in others for op in token.named(Role.DESCRIPTOR, Role.FOLLOWER)]
    enquiry.qualified |= any(_qualifies(token) for token in others)
    if query.get("rows") == "points" and not noun and any(token.has(Cue.FIELD) or token.path for token in others):
        return None  # The grid's points, which `inspect` tells of.
    enquiry.unaccounted, enquiry.rest = _unaccounted(others), _noun_phrase(noun, head, tokens)
    return enquiry


def _sort_of(token: Token) -> Sort | None:
    return None if token.is_lifted else _NOUNS.get(token.word.split()[-1].removesuffix("s"))


def _kinds_of(token: Token) -> tuple[str, ...]:
    naming = (c for c in token.senses.choices if c.names_operation and c.slot.meaning.form == "choices")
    return next((choice.values for choice in naming), ())


def _head(tokens: Sequence[Token]) -> list[Token]:
    """The first noun that names rows or a result, with the kinds listed after it."""

    def names(token: Token) -> bool:
        return bool(token.text.strip()) and bool(_sort_of(token) or token.named(Role.DESCRIPTOR))

    start = next((place for place, token in enumerate(tokens) if names(token)), len(tokens))
    head = list(tokens[start : start + 1])
    for token in tokens[start + 1 :]:
        if _kinds_of(token) and _kinds_of(head[0]):
            head.append(token)
        elif _sort_of(token) and not _sort_of(head[-1]) and token.start <= head[-1].end + 1:
            return [*head, token]
        elif not token.has(Cue.AND, Cue.COMMA):
            break
    return head


def _refers_back(tokens: Sequence[Token]) -> bool:
    words = [token for token in tokens if not token.has(Cue.STOP, Cue.COMMA)]
    pointing = any(token.has(Cue.THEM) or token.word == "there" for token in words)
    return (pointing or not words) and not _unaccounted(words) and not any(token.has(Cue.FIELD) for token in words)


def _read_head(enquiry: Enquiry, head: Sequence[Token]) -> str:
    """Gives the words of it that name a result."""
    query = enquiry.query
    if kinds := tuple(dict.fromkeys(kind for token in head for kind in _kinds_of(token))):
        query["kinds"] = kinds
    for token in head:
        if not _kinds_of(token):
            enquiry.named += token.named(Role.DESCRIPTOR)
            enquiry.qualified |= any(choice.names_operation for choice in token.senses.choices)
        if (sort := _sort_of(token)) and not _kinds_of(token) and query["ask"] != "thresholds":
            query["rows"] = sort
            if token.word in ("leaf", "leaves"):
                query["where"] = [{"column": "leaf", "test": "=", "value": 1}]
    if query["ask"] == "list" and query.get("rows") == "points" and not enquiry.named and query.get("by") == "value":
        # The field's highest point is a maximum, whatever points are on show.
        query["kinds"] = ("minima",) if query.get("lowest") else ("maxima",)
        return str(query["kinds"][0])
    return " and ".join(token.text for token in head if token.named(Role.DESCRIPTOR, Role.FOLLOWER))


def _noun_phrase(noun: str, head: Sequence[Token], tokens: Sequence[Token]) -> str:
    """ "Load X. How many unsimplified minima does it have?" is about "unsimplified minima of X"."""
    message = tokens[0].message if tokens else ""
    start, end = (head[0].start, head[-1].end) if head else (0, 0)
    for token in tokens:
        if token.has(Cue.LOAD):
            message = message[: token.start] + "of".ljust(len(token.text)) + message[token.end :]
        elif token.has(Cue.STOP, Cue.IS, Cue.IT, Cue.THEM, Cue.THEN) or (_is_idle(token) and token.text != "the"):
            message = message[: token.start] + " " * len(token.text) + message[token.end :]
    before = [token for token in tokens if token.end <= start]
    adjective = before[-1].start if before and (before[-1].is_participle or before[-1].has(Cue.ORIGINAL)) else start
    earlier = re.sub(r"^(?:\s|,|and\b|the\b|of the\s*$)+", "", message[:adjective], flags=re.IGNORECASE)
    parts = message[adjective:start], noun, message[end:], earlier
    return " ".join(part.strip(" ,") for part in parts if part.strip(" ,"))


def _is_idle(token: Token) -> bool:
    text = token.word
    return not token.is_lifted and (text in _FILLERS or all(word in _FILLERS for word in text.split()))


def _settle_columns(enquiry: Enquiry, conditions: list[dict[str, Any]], head: Sequence[Token]) -> None:
    query = enquiry.query
    size = _SIZES.get(query.get("rows", ""), "value")
    for condition in conditions:
        condition["column"] = condition["column"] or size
        if not condition.pop("sure") and condition["column"] == "persistence" and 0 < condition["value"] <= 1:
            value = condition["value"]
            enquiry.doubts.append(
                f"I took {value:g} in the data's units; for a share of the range, say {100 * value:g}%"
            )
    if conditions:
        query["where"] = [*query.get("where", ()), *conditions]
    if "lowest" in query:
        query["by"] = query["by"] or size
        if query["lowest"] is None:
            query["lowest"] = query["by"] == "value" and query.get("kinds") == ("minima",)
        query["n"] = query["n"] or (10 if head and head[-1].is_plural else 1)


def _qualifies(token: Token) -> bool:
    names_only = token.named(Role.DESCRIPTOR, Role.FOLLOWER) and not token.senses.choices
    return not names_only and (
        bool(token.path or token.array or token.number or token.values)
        or token.senses.from_catalogue
        or token.has(Cue.ORIGINAL, Cue.UNTOUCHED)
    )


def _unaccounted(tokens: Sequence[Token]) -> list[str]:
    found = []
    for before, token, after in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
        beside = [other for other in (before, after) if other]
        prepares = any(other.named(Role.PREPARATION) or other.is_percentage for other in beside)
        condition = bool(token.array and before and (before.has(Cue.WITH) or before.word in ("have", "has")))
        known = (
            (token.is_lifted and not condition)
            or token.has(*_HARMLESS, Cue.ORIGINAL, Cue.UNTOUCHED)
            or token.named(*Role)
            or any(not slot.is_look for slot in (*token.senses.slots, *token.senses.counts))
            or token.senses.choices
            or (prepares and (token.has(*_OF_PREPARING) or token.word in ("before", "any")))
            or (token.word == "any" and before)
            or _is_idle(token)
        )
        found += [] if known else [token.text]
    return found

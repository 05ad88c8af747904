"""Set phrases that stand apart from what is drawn: questions for the tutor, and wishes about a count or an export."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Op, Role, all_slots
from topopilot.language.words.numbers import COUNT, value_of
from topopilot.language.words.tokenizing import tokenize
from topopilot.language.words.wording import Wording
from topopilot.operations.kinds import KIND_WORDS

_PICTURE = (
    r"what (?:am i|are we) (?:looking at|seeing)|what (?:do i see|is shown|is on (?:the )?screen)"
    r"|what(?:'s| is) (?:this|that)(?: picture| figure)?|what does (?:this|the picture|this picture) (?:show|mean)"
    r"|(?:explain|describe) (?:this|that|(?:the|this) (?:picture|figure|plot|view))(?: to me)?"
    r"|what do the (?:colou?rs|spheres|cubes) mean"
)
_FILE = r"what (?:else )?can (?:you|i|we) (?:do|compute|show) (?:with|for|from|on)"
_CHOICE = (
    r"(?:which|what) (?P<term>[a-z ]+?) (?:should|shall|do|would) (?:i|we|you) (?:use|pick|choose|recommend|suggest)"
    r"(?: for tracking| here)?|(?:which|what) (?P<best>[a-z ]+?)s? (?:is best|are there|are available)"
)
_SYNONYMS = {"solver": "backend", "tracking method": "backend", "tracking backend": "backend", "tracker": "backend"}
_NAME = r"""(?:"(?P<{0}_quoted>[^"]+)"|'(?P<{0}_single>[^']+)'|(?P<{0}>\w+))"""
_OLD = rf"(?:the )?(?:(?:array|column) )?{_NAME.format('old')}(?: (?:array|column))?"
_NEW = _NAME.format("new")


def tutors_topic(message: str, folder: Path) -> dict[str, str] | None:
    """The arguments of the tool that explains, if the message asks for nothing more."""
    wording = Wording(message, folder)
    if wording.take(_PICTURE):
        about = "picture"
    elif wording.take(_FILE):
        about = "file"
    elif match := wording.take(_CHOICE):
        term = (match["term"] or match["best"]).lower()
        about = _SYNONYMS.get(term, term)
        if all(about != slot.parameter for slot in all_slots("choice", "colormap")):
            return None
    elif match := wording.take(r"(?:what(?:'s| is) an?|what are|define|explain) (?P<term>[\w -]+)"):
        term = match["term"].lower().replace("-", " ").strip()
        about = next((kind for kind, words in KIND_WORDS.items() if {term, term.removesuffix("s")} & {*words}), "")
    else:
        return None
    tokens = tokenize(wording.rest, folder)
    paths = [token.path for token in tokens if token.path and about == "file"]
    idle = (Cue.STOP, Cue.COMMA, Cue.IT, Cue.FIELD, Cue.SO, Cue.AND, Cue.YES)
    if not about or len(paths) > 1 or not all(t.path in paths or t.is_filler or t.has(*idle) for t in tokens):
        return None
    return {"about": about, "path": paths[0] if paths else ""}


@dataclass(frozen=True)
class Strongest:
    """A wish for a threshold that keeps `count` of a kind. `rest` is the message without it."""

    count: int
    kind: str
    rest: str


def strongest(message: str, folder: Path) -> Strongest | None:
    """With a threshold of its own, or its refusal, the message asks for a filter instead."""
    wording = Wording(message, folder)
    match = wording.take(rf"(?:top )?(?P<n>{COUNT}) (?:strongest|most (?:persistent|prominent|significant|important))")
    tokens = tokenize(wording.rest, folder) if match else []
    noun = next((token for token in tokens if match and token.start > match.start() and not token.is_filler), None)
    kinds = [choice.value for choice in noun.senses.choices if choice.names_operation] if noun else []
    decided = any(token.has(Cue.UNTOUCHED, Cue.NOT, Cue.WITHOUT) or token.is_percentage for token in tokens)
    decided |= any(token.named(Role.PREPARATION) for token in tokens) and any(token.number for token in tokens)
    if not match or decided or kinds[:1] not in (["maxima"], ["minima"]):
        return None
    return Strongest(int(value_of(match["n"])), kinds[0], wording.rest)


def export_options(message: str, folder: Path) -> tuple[dict[str, Any], str]:
    """The options that an order to save gives, and the message without them."""
    wording, options = Wording(message, folder), dict[str, Any]()
    if not any(token.has(Cue.SAVE) for token in tokenize(message, folder)):
        return options, message
    if match := wording.take(
        r"(?:in|with|using|as) (?:(?P<grid>grid|index|voxel)|world|physical) (?:coordinates|indices|space)"
    ):
        options["coordinates"] = "grid" if match["grid"] else "world"
    for pattern in (
        rf"(?:with|and) {_OLD} (?:named|called|renamed(?: to| as)?) {_NEW}",
        rf"(?:and )?renam(?:e|ing) {_OLD} (?:to|as) {_NEW}",
        rf"(?:and )?(?:call|calling|name|naming) {_OLD}(?:(?<=array)|(?<=column)) {_NEW}",
    ):
        for match in wording.take_all(pattern):
            options.setdefault("names", {})[_name(match, "old")] = _name(match, "new")
    return options, wording.rest if options else message


def _name(match: re.Match[str], group: str) -> str:
    return match[f"{group}_quoted"] or match[f"{group}_single"] or match[group]


def explained(text: Text) -> list[Op]:
    """The operations that "what is a contour tree?" asks about. With a file or "its", the question is a request."""
    cues = text.having(Cue.EXPLAIN)
    if not cues or any(token.path or token.has(Cue.ITS, Cue.SHOW, Cue.IT) for token in text):
        return []
    cue = cues[0]
    if cue.word in ("what are", "what is", "what's", "whats") and re.match(r"\s+the\b", cue.message[cue.end :]):
        return []
    named = [
        token.named(*Role)
        or [choice.slot.operation for choice in token.senses.choices]
        or [slot.operation for slot in token.senses.slots if not slot.is_look]
        for token in text.following(cue)
    ]
    return list(dict.fromkeys(operation for operations in named for operation in operations))

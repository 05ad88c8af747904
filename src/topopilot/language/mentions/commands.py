"""Requests that aren't about what to draw: saving, going back, and asking about things."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from topopilot.language.plan import Item, Plan
from topopilot.language.syntax.text import Text, sort_of
from topopilot.language.vocabulary.grammar import OUTPUTS, Cue
from topopilot.language.vocabulary.roles import Op, Role
from topopilot.language.words.files import try_open
from topopilot.language.words.token import Token

_SUFFIXES = {".py": Cue.SCRIPT, ".json": Cue.WORKFLOW, ".png": Cue.PICTURE, ".mp4": Cue.VIDEO, ".html": Cue.REPORT}


@dataclass(eq=False)
class Save:
    """`what` is one of the output cues, with TABLE for data in any format. `tokens` are the words of the order."""

    what: Cue
    path: Token | None = None
    suffix: str = ""
    tokens: list[Token] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)

    def follow(self, edited: Plan) -> "Save":
        """The same order, about the items of an edited copy of its plan."""
        marks = {item.mark for item in self.items}
        return replace(self, items=[item for item in edited.items if item.mark in marks])


def find_saves(text: Text) -> list[Save]:
    saves = []
    for verb in [token for token in text if not token.negated and _orders_a_save(text, token)]:
        if verb.used:
            continue
        verb.used = True
        scope = [verb] * verb.has(*OUTPUTS) + _scope(text, verb)
        paths = [token for token in scope if token.names_file and _is_destination(text, token)]
        nouns = [token for token in scope if token.has(*OUTPUTS) and not _is_a_purpose(text, token)]
        found = [Save(_SUFFIXES.get(Path(token.path).suffix.lower(), Cue.TABLE), token) for token in paths]
        for noun in nouns:
            what = next(cue for cue in OUTPUTS if noun.has(cue))
            word = noun.word.removesuffix("s")
            if all(save.what is not what for save in found):
                found.append(
                    Save(
                        what,
                        suffix=f".{word}" if word in ("csv", "vtk", "vtp", "vti") else ".csv" * (what is Cue.TABLE),
                    )
                )
        whats = {save.what for save in found}
        if Cue.SCRIPT in whats and not any(token.has(Cue.AND) for token in scope):
            found = [save for save in found if save.what is not Cue.WORKFLOW or save.path]
        named = any(
            sort_of(token) in ("descriptor", "field", Role.LOADER, Role.DERIVATION, Role.FOLLOWER) for token in scope
        )
        vague = any(
            token.is_filler and token.word not in ("please", "now", "the", "for me") for token in text.phrase(verb)
        )
        if not (found or named) and vague and not text.after(verb).has(Cue.IT, Cue.RESULT):
            text.doubt(f"I took {verb.text!r} to mean saving the picture")
        for save in found or [Save(Cue.TABLE if named else Cue.PICTURE)]:
            save.tokens = [token for token in scope if token not in paths and token not in nouns]
            saves.append(save)
        for token in (*paths, *nouns):
            token.used = True
        for token in scope:
            if token.has(Cue.FIELD) and text.before(token) in nouns:
                token.used = True
    return saves


def _orders_a_save(text: Text, token: Token) -> bool:
    if token.has(Cue.SAVE):
        return not token.is_participle
    asked = token.has(Cue.SCRIPT, Cue.VIDEO, Cue.TABLE) or token.word in ("screenshot", "png")
    asked |= token.has(Cue.REPORT) and not _is_a_purpose(text, token)
    return (asked and not text.after(token).has(Cue.FIELD, Cue.IS)) or (asked and text.verb(token).has(Cue.WANT))


def _is_a_purpose(text: Text, token: Token) -> bool:
    """ "A picture for the report" asks for no report."""
    return token.has(Cue.REPORT) and text.before(token).has(Cue.FOR, Cue.OF, Cue.ON) and token.word != "html"


def _scope(text: Text, verb: Token) -> list[Token]:
    scope = []
    for token in text.following(verb):
        starts_another = token.has(Cue.SHOW, Cue.MARK, Cue.LOAD, Cue.COMPUTE, Cue.REMOVE, Cue.SAVE) and not token.has(
            *OUTPUTS
        )
        if (starts_another and token.phrase != verb.phrase) or token.has(Cue.THEN, Cue.BUT):
            break
        scope.append(token)
    return scope


def _is_destination(text: Text, token: Token) -> bool:
    before = text.before(token)
    return before.has(Cue.TO, Cue.AS) or (
        not before.has(Cue.OF, Cue.FOR) and not try_open(token.path) and bool(Path(token.path).suffix)
    )


def explained(text: Text) -> list[Op]:
    """The operations that "what is a contour tree?" asks about. With a file or "its", the question is a request."""
    cues = text.having(Cue.EXPLAIN)
    if not cues or any(token.path or token.has(Cue.ITS, Cue.SHOW, Cue.IT) for token in text):
        return []
    if cues[0].word in ("what are", "what is", "what's", "whats") and re.match(
        r"\s+the\b", cues[0].message[cues[0].end :]
    ):
        return []
    named = [
        token.named(*Role)
        or [choice.slot.operation for choice in token.senses.choices]
        or [slot.operation for slot in token.senses.slots if not slot.is_look]
        for token in text.following(cues[0])
    ]
    return list(dict.fromkeys(operation for operations in named for operation in operations))

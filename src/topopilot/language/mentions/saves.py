"""Orders to save: what, and where to."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from topopilot.language.plan import Item, Plan
from topopilot.language.syntax.text import Text, sort_of, until
from topopilot.language.vocabulary.grammar import OUTPUTS, Cue
from topopilot.language.vocabulary.roles import Role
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
    verbs = [token for token in text if not token.negated and _orders_a_save(text, token)]
    # One order uses up the nouns that could have started another.
    return [save for verb in verbs if not verb.used for save in _ordered_by(text, verb)]


def _ordered_by(text: Text, verb: Token) -> list[Save]:
    verb.used = True
    scope = [verb, *_scope(text, verb)] if verb.has(*OUTPUTS) else _scope(text, verb)
    paths = [token for token in scope if token.names_file and _is_destination(text, token)]
    nouns = [token for token in scope if token.has(*OUTPUTS) and not _is_a_purpose(text, token)]
    saves = [Save(_SUFFIXES.get(Path(token.path).suffix.lower(), Cue.TABLE), token) for token in paths]
    for save in map(_named_by, nouns):
        if all(other.what is not save.what for other in saves):
            saves.append(save)
    if any(save.what is Cue.SCRIPT for save in saves) and not any(token.has(Cue.AND) for token in scope):
        saves = [save for save in saves if save.what is not Cue.WORKFLOW or save.path]  # "The workflow as a script."
    saves = saves or [_unnamed(text, verb, scope)]
    for save in saves:
        save.tokens = [token for token in scope if token not in paths and token not in nouns]
    for token in scope:
        token.used |= token in (*paths, *nouns) or (token.has(Cue.FIELD) and text.before(token) in nouns)
    return saves


def _named_by(noun: Token) -> Save:
    what, word = next(cue for cue in OUTPUTS if noun.has(cue)), noun.word.removesuffix("s")
    if what is not Cue.TABLE:
        return Save(what)
    return Save(what, suffix=f".{word}" if word in ("vtk", "vtp", "vti") else ".csv")


def _unnamed(text: Text, verb: Token, scope: Sequence[Token]) -> Save:
    """With no format given, a result is saved as data, and anything else is the picture."""
    if any(sort_of(token) in ("descriptor", "field", Role.LOADER, Role.DERIVATION, Role.FOLLOWER) for token in scope):
        return Save(Cue.TABLE)
    vague = any(token.is_filler and token.word not in ("please", "now", "the", "for me") for token in text.phrase(verb))
    if vague and not text.after(verb).has(Cue.IT, Cue.RESULT):
        text.doubt(f"I took {verb.text!r} to mean saving the picture")
    return Save(Cue.PICTURE)


def _orders_a_save(text: Text, token: Token) -> bool:
    if token.has(Cue.SAVE):
        return not token.is_participle
    asked = token.has(Cue.SCRIPT, Cue.VIDEO, Cue.TABLE) or token.word in ("screenshot", "png")
    asked |= token.has(Cue.REPORT) and not _is_a_purpose(text, token)
    return asked and (text.verb(token).has(Cue.WANT) or not text.after(token).has(Cue.FIELD, Cue.IS))


def _is_a_purpose(text: Text, token: Token) -> bool:
    """ "A picture for the report" asks for no report."""
    return token.has(Cue.REPORT) and text.before(token).has(Cue.FOR, Cue.OF, Cue.ON) and token.word != "html"


def _scope(text: Text, verb: Token) -> list[Token]:
    def starts_another(token: Token) -> bool:
        is_verb = token.has(Cue.SHOW, Cue.MARK, Cue.LOAD, Cue.COMPUTE, Cue.REMOVE, Cue.SAVE) and not token.has(*OUTPUTS)
        return (is_verb and token.phrase != verb.phrase) or token.has(Cue.THEN, Cue.BUT)

    return until(text.following(verb), starts_another)


def _is_destination(text: Text, token: Token) -> bool:
    before = text.before(token)
    is_new_file = bool(Path(token.path).suffix) and not try_open(token.path)
    return before.has(Cue.TO, Cue.AS) or (is_new_file and not before.has(Cue.OF, Cue.FOR))

"""The places where a message refers to data: "the temperature in a.vti", "its gradient", "the vector field"."""

from dataclasses import dataclass

from topopilot.language.syntax.text import Text, until
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Role
from topopilot.language.words.token import Token

_MODIFIERS = (Cue.ORIGINAL, Cue.UNTOUCHED, Cue.ITS, Cue.BOTH, Cue.ONLY, Cue.ALL, Cue.A, Cue.SAME, Cue.SERIES)


@dataclass(eq=False)
class Subject:
    """One noun phrase. It may list several files or arrays."""

    tokens: list[Token]
    declares: bool = False
    """It only says what the data is: "a vector field with components u and v"."""

    @property
    def paths(self) -> list[Token]:
        return [token for token in self.tokens if token.path]

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(token.path for token in self.paths))

    @property
    def arrays(self) -> list[Token]:
        return [token for token in self.tokens if token.array]

    @property
    def negated(self) -> bool:
        return self.tokens[0].negated

    @property
    def is_generic(self) -> bool:
        return not (self.paths or self.arrays)

    def naming(self, *roles: Role) -> list[Token]:
        return [token for token in self.tokens if token.named(*roles)]


def refers_to_data(token: Token) -> bool:
    named = token.named(Role.LOADER, Role.DERIVATION, Role.EMBEDDING)
    return bool(token.path or token.array or named) or token.has(Cue.FIELD)


def find_subjects(text: Text, has_picture: bool) -> list[Subject]:
    """A remark may say what the data is, where nothing else does."""
    subjects: list[Subject] = []
    asked_arrays = has_picture or any(token.array for token in text)
    asked_paths = any(token.names_file for token in text)
    for token in text.tokens:
        declares = (token.path and not asked_paths) or token.named(Role.LOADER) or (token.array and not asked_arrays)
        if not refers_to_data(token) or token.used or (token.remark and not declares):
            continue
        if token.has(Cue.SERIES) and text.before(token, Cue.OF).has(Cue.ALL) and subjects:
            continue
        if subjects and _continues(text, subjects[-1], token):
            subjects[-1].tokens.append(token)
        else:
            subjects.append(Subject([token]))
        token.used = True
    for subject in subjects:
        subject.declares = _declares(text, subject)
    return subjects


def _declares(text: Text, subject: Subject) -> bool:
    if subject.tokens[0].remark or text.after(subject.tokens[-1], Cue.COMPONENT).has(Cue.IS):
        return True
    before = text.before(subject.tokens[0], Cue.AXIS)
    is_shown = before.has(Cue.A) and text.before(before).has(Cue.SHOW)
    return before.has(Cue.A, Cue.IS) and not is_shown and not subject.naming(Role.EMBEDDING, Role.DERIVATION)


def _continues(text: Text, subject: Subject, token: Token) -> bool:
    last = subject.tokens[-1]
    between = [other for other in text.between(last, token) if not other.is_filler]
    if [other.word for other in between] in (["of", "("], [")", "of"], [")", "in"], [")", "from"]):
        between = [other for other in between if other.has(Cue.OF) or not (last.array or token.array)]  # "Of (u, v)."
    if len(between) == 2 and between[0].has(Cue.AND) and between[1].text == text.before(subject.tokens[0]).text:
        between.pop()  # "For a.vti and for b.vti."
    if token.sentence != last.sentence or (token.negated and between and not last.negated):
        return False
    is_a_list = all(other.has(Cue.AND, Cue.COMMA) for other in between) if between else last.array and token.array
    if is_a_list:
        own_file = token.array and subject.paths and text.after(token).has(Cue.OF)
        alike = (last.path and token.path) or (last.array and token.array and not own_file)
        return bool(alike) and last.negated == token.negated
    links = [Cue.OF, Cue.POSSESSIVE, Cue.COMPONENT, Cue.ORIGINAL, Cue.ITS]
    if last.values and last.named(Role.DERIVATION):
        links += [Cue.TO, Cue.ON, Cue.FOR]  # "Apply cos(f) to a.vti."
    if token.path:
        links += [Cue.AT, Cue.FOR]
    is_linked = all(other.has(*links) or is_adjective(other) for other in between)
    other_file = token.path and any(other.path != token.path for other in subject.paths)
    return is_linked and not other_file and not (token.array and subject.arrays)


def is_adjective(token: Token) -> bool:
    """As in "the simplified field"."""
    return token.is_participle and bool(token.named(Role.PREPARATION))


def governor(text: Text, first: Token) -> Token:
    """The word before a noun phrase that says what part it plays."""
    for token in text.preceding(first, *_MODIFIERS):
        if not (is_adjective(token) or token.number or token.senses.color or token.senses.colormap):
            return token
        if token.phrase != first.phrase:
            break
    return text.before(text.tokens[0])


def modifiers(text: Text, first: Token) -> list[Token]:
    """The words between a noun phrase and its governor."""
    stop = governor(text, first)
    return until(text.preceding(first), lambda token: token is stop)


def owned_by(text: Text, subject: Subject) -> Token | None:
    """The descriptor in "a.vti's peaks" or "the temperature maxima"."""
    rest = [
        token for token in text.following(subject.tokens[-1], Cue.POSSESSIVE, *_MODIFIERS) if not is_adjective(token)
    ]
    rest = [token for token in rest if not (token.named(Role.FOLLOWER) and token.is_participle)]
    return rest[0] if rest and rest[0].named(Role.DESCRIPTOR) and rest[0].phrase == subject.tokens[-1].phrase else None

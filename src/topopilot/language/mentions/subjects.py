"""The places where a message refers to data: "the temperature in a.vti", "its gradient", "the vector field"."""

from collections.abc import Sequence
from dataclasses import dataclass

from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import PLACES, Cue
from topopilot.language.vocabulary.roles import Role, fills_pane
from topopilot.language.words.token import Token

_MODIFIERS = (Cue.ORIGINAL, Cue.UNTOUCHED, Cue.ITS, Cue.BOTH, Cue.ONLY, Cue.ALL, Cue.A, Cue.SAME, Cue.SERIES)
_ASKING = (Cue.SHOW, Cue.WANT, Cue.KEEP, Cue.ALSO, Cue.MARK)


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
    def arrays(self) -> list[Token]:
        return [token for token in self.tokens if token.array]

    @property
    def negated(self) -> bool:
        return self.tokens[0].negated

    @property
    def is_generic(self) -> bool:
        return not (self.paths or self.arrays)

    def naming(self, role: Role) -> list[Token]:
        return [token for token in self.tokens if token.named(role)]


def refers_to_data(token: Token) -> bool:
    return bool(token.path or token.array or token.named(Role.LOADER, Role.DERIVATION, Role.EMBEDDING)) or token.has(
        Cue.FIELD
    )


def find_subjects(text: Text) -> list[Subject]:
    subjects: list[Subject] = []
    asked_arrays = any(token.array for token in text)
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
        before = text.before(subject.tokens[0], Cue.AXIS)
        describing = (
            before.has(Cue.A, Cue.IS) and not subject.naming(Role.EMBEDDING) and not subject.naming(Role.DERIVATION)
        )
        describing = describing and not (before.has(Cue.A) and text.before(before).has(Cue.SHOW))
        predicated = text.after(subject.tokens[-1], Cue.COMPONENT).has(Cue.IS)
        subject.declares = describing or predicated or subject.tokens[0].remark
    return subjects


def _continues(text: Text, subject: Subject, token: Token) -> bool:
    last = subject.tokens[-1]
    between = [other for other in text.tokens[text.index(last) + 1 : text.index(token)] if not other.is_filler]
    if len(between) == 2 and between[0].has(Cue.AND) and between[1].text == text.before(subject.tokens[0]).text:
        between.pop()  # "For a.vti and for b.vti."
    if token.sentence != last.sentence or (token.negated and between and not last.negated):
        return False
    if (between and all(other.has(Cue.AND, Cue.COMMA) for other in between)) or (
        not between and last.array and token.array
    ):
        own_file = token.array and subject.paths and text.after(token).has(Cue.OF)
        listed = (last.path and token.path) or (last.array and token.array and not own_file)
        return bool(listed) and last.negated == token.negated
    links: tuple[Cue, ...] = (Cue.OF, Cue.POSSESSIVE, Cue.COMPONENT, Cue.ORIGINAL, Cue.ITS)
    if last.values and last.named(Role.DERIVATION):
        links += (Cue.TO, Cue.ON, Cue.FOR)  # "Apply cos(f) to a.vti."
    if not all(
        other.has(*links) or (other.has(Cue.AT, Cue.FOR) and token.path) or _is_adjective(other) for other in between
    ):
        return False
    other_file = token.path and any(other.path != token.path for other in subject.paths)
    return not other_file and not (token.array and subject.arrays)


def _is_adjective(token: Token) -> bool:
    return token.is_participle and bool(token.named(Role.PREPARATION))


def governor(text: Text, first: Token) -> Token:
    """The word before a noun phrase that says what part it plays."""
    for token in text.preceding(first, *_MODIFIERS):
        if not (_is_adjective(token) or token.number or token.senses.color or token.senses.colormap):
            return token
        if token.phrase != first.phrase:
            break
    return text.before(text.tokens[0])


def modifiers(text: Text, first: Token) -> list[Token]:
    """The words between a noun phrase and its governor."""
    stop = governor(text, first)
    earlier = text.preceding(first)
    return earlier[: earlier.index(stop)] if stop in earlier else earlier


def owned_by(text: Text, subject: Subject) -> Token | None:
    """The descriptor in "a.vti's peaks" or "the temperature maxima"."""
    rest = [
        token for token in text.following(subject.tokens[-1], Cue.POSSESSIVE, *_MODIFIERS) if not _is_adjective(token)
    ]
    rest = [token for token in rest if not (token.named(Role.FOLLOWER) and token.is_participle)]
    return rest[0] if rest and rest[0].named(Role.DESCRIPTOR) and rest[0].phrase == subject.tokens[-1].phrase else None


def is_drawn(text: Text, subject: Subject, descriptors: Sequence[Token]) -> bool:
    """Whether the field itself is asked for, and not only named as where something else comes from."""
    first, phrase = subject.tokens[0], text.phrase(subject.tokens[-1])
    before = governor(text, first)
    if subject.naming(Role.EMBEDDING) and not owned_by(text, subject):
        return True
    if subject.declares or owned_by(text, subject):
        return False
    if before.has(*_ASKING) or (any(token.has(Cue.UNDER) for token in phrase) and not before.has(Cue.OF)):
        if (
            first.path
            and descriptors
            and before.word.endswith("look at")
            and not text.after(subject.tokens[-1]).has(Cue.WITH)
        ):
            text.doubt(f"I took {before.text!r} to name the file, and didn't draw its field")
            return False
        return not (before.has(Cue.MARK, Cue.KEEP) and first.path and descriptors)
    earlier = [token for token in descriptors if token in text.preceding(first)]
    names_field = any(token.has(Cue.FIELD) or token.named(Role.LOADER, Role.DERIVATION) for token in subject.tokens)
    if before.has(Cue.OF) and text.before(before).has(*PLACES):
        return True
    joiner = text.after(subject.tokens[-1])
    joins_more = joiner.has(Cue.WITH, Cue.AND) and not text.after(joiner).has(Cue.A)
    if before.has(Cue.OF) and text.before(before).has(Cue.SHOW) and joins_more:
        return True  # "Show the wind of a.nc with its critical points."
    alone = all(
        token in subject.tokens
        or token.is_filler
        or token.has(Cue.COMMA, Cue.AND, Cue.STOP, Cue.ORIGINAL, Cue.FIRST, Cue.SECOND)
        for token in phrase
    )
    if (
        alone
        and subject.is_generic
        and any(token.has(Cue.FIELD) for token in subject.tokens)
        and not text.verb(first).has(Cue.LOAD, Cue.COMPUTE)
    ):
        return True
    if (
        subject.arrays
        and text.having(Cue.APART, Cue.SECOND)
        and text.verb(first).has(*_ASKING)
        and before.has(Cue.SECOND, Cue.COMMA)
    ):
        return True
    if before.has(Cue.ON):
        return _is_backdrop(text, subject, earlier, names_field)
    if (
        text.after(subject.tokens[-1], Cue.COMMA).has(Cue.AND, Cue.COMMA)
        and before.phrase != first.phrase
        and not before.has(Cue.OF)
        and text.having(Cue.APART, Cue.BESIDE, Cue.NEW_PANE, Cue.SECOND)
        and not text.verb(first).has(Cue.LOAD)
    ):
        return True  # "The flow and, beside it, its speed."
    if before.has(Cue.WITH, Cue.BESIDE):
        return not text.after(before).has(Cue.COMPONENT, Cue.AXIS) and (
            bool(earlier) or before.has(Cue.BESIDE) or _is_listed(text, before, subject)
        )
    if before.has(Cue.AND) or (before.has(Cue.COMMA) and names_field and subject.is_generic):
        if _is_listed(text, before, subject):
            return True
    elif before.has(Cue.OF, Cue.FOR, Cue.AT, Cue.BY, Cue.TO, Cue.WHERE, Cue.AS, Cue.COMPONENT) or before.named(
        Role.PREPARATION
    ):
        return False
    return _leads(text, subject, descriptors)


def _is_backdrop(text: Text, subject: Subject, earlier: Sequence[Token], names_field: bool) -> bool:
    """ "The peaks on the field" draws it. "Run it on a.vti" doesn't."""
    verb = text.verb(subject.tokens[0])
    if verb.has(Cue.COMPUTE) and verb.clause == subject.tokens[0].clause:
        return False
    if any(
        text.before(token).senses.slots or text.before(token).senses.counts or token.word.startswith("nothing")
        for token in text.having(Cue.ONLY)
    ):
        return False  # "Lines only."
    fills = earlier and all(fills_pane(operation) for operation in earlier[-1].named(Role.DESCRIPTOR))
    if (not earlier and not verb.has(*_ASKING)) or (fills and governor(text, subject.tokens[0]).word == "on"):
        return False
    qualified = any(
        token.has(Cue.ORIGINAL, Cue.UNTOUCHED) or _is_adjective(token) for token in modifiers(text, subject.tokens[0])
    )
    if qualified and governor(text, subject.tokens[0]).word == "on" and not verb.has(Cue.MARK, Cue.SHOW):
        if "data" not in subject.tokens[0].word:
            text.doubt(f"I computed from the {subject.tokens[0].text}, and didn't draw it")
        return False
    if not names_field and subject.tokens[0].path and governor(text, subject.tokens[0]).word == "on":
        text.doubt(f"I took 'on {subject.tokens[0].text}' to mean drawing that field too")
    return True


def _is_listed(text: Text, link: Token, subject: Subject) -> bool:
    verb = text.verb(link)
    if verb.has(*_ASKING):
        return True
    verbless = not verb.text and not text.after(subject.tokens[-1]).has(Cue.AS)
    return (
        verbless
        and any(token.named(Role.DESCRIPTOR) or refers_to_data(token) for token in text.preceding(link))
        and not link.has(Cue.COMMA)
        and not (link.has(Cue.WITH) and subject.arrays)
    )


def _leads(text: Text, subject: Subject, descriptors: Sequence[Token]) -> bool:
    """With no verb of showing: "a.vti with its peaks", "a.vti in magma", "left: a.vti", "the field too"."""
    last = subject.tokens[-1]
    phrase, rest = text.phrase(last), text.following(last, Cue.COMMA)
    if any(
        token.senses.colormap or token.has(Cue.ALSO, *PLACES) or (token.has(Cue.SHOW) and token in rest)
        for token in phrase
    ):
        return not any(token in phrase and token not in rest for token in descriptors)
    if any(token.has(*PLACES) for token in text.preceding(subject.tokens[0])[:2]):
        return not any(token in phrase for token in descriptors)
    rest = text.following(last, Cue.COMMA, Cue.AS, Cue.A)
    while rest and rest[0].named(Role.LOADER):
        del rest[0]
    if not rest or not rest[0].has(Cue.WITH, Cue.AND, Cue.BESIDE):
        return False
    joined = [token for token in text.following(rest[0]) if token.phrase == rest[0].phrase]
    if not any(token in descriptors for token in joined) or any(
        token.has(Cue.SHOW, Cue.MARK, Cue.COMPUTE, Cue.WANT) and not token.is_participle for token in joined
    ):
        return False
    if any(token.named(Role.FOLLOWER, Role.PREPARATION) and not token.is_participle for token in joined[:1]):
        return False
    if text.verb(last).has(Cue.COMPUTE, Cue.LOAD):
        text.doubt(f"I wasn't sure whether to draw {subject.tokens[0].text!r} itself")
    return True

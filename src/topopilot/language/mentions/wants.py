"""The things that a message asks for or rules out: fields, and descriptors of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from topopilot.language.mentions.subjects import Subject, governor, is_drawn, modifiers, owned_by
from topopilot.language.plan import Item
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import PLACES, VERBS, Cue
from topopilot.language.vocabulary.lexicon import Choice
from topopilot.language.vocabulary.roles import Op, Role, role, slots_of, with_role
from topopilot.language.words.token import Token, quote

_AFTERTHOUGHTS = ("please", "pls", "plz", "thanks", "now", "here", "the", "my", "for me", "type", "types")


@dataclass(eq=False)
class Want:
    """One mention. `operations` are the descriptors that it could mean, and are empty for the field itself."""

    token: Token
    operations: list[Op] = field(default_factory=list)
    subject: Subject | None = None
    owned: bool = False
    """The message says outright whose it is."""
    everything: Token | None = None
    followers: list[Token] = field(default_factory=list)
    qualifiers: list[tuple[Choice, Token]] = field(default_factory=list)
    prepared: Token | None = None
    unprepared: Token | None = None
    exported: bool = False
    refers_back: bool = False
    items: list[Item] = field(default_factory=list)

    @property
    def negated(self) -> bool:
        return self.token.negated

    def kinds(self, operation: Op) -> tuple[str, ...]:
        """The kinds that its own word names, as "extrema" names two."""
        values = [
            c.value
            for c in self.token.senses.choices
            if c.slot.operation is operation and c.slot.meaning.form == "choices"
        ]
        return tuple(kind for value in values for kind in (value if isinstance(value, tuple) else (value,)))

    @property
    def names_kinds(self) -> bool:
        return any(self.kinds(operation) for operation in self.operations)


def find_wants(text: Text, subjects: Sequence[Subject], shown: Sequence[Op]) -> list[Want]:
    """`shown` are the descriptors in the current picture, which a pronoun may stand for."""
    wants = [
        Want(token, token.named(Role.DESCRIPTOR)) for token in text if token.named(Role.DESCRIPTOR) and not token.used
    ]
    for want in wants:
        want.token.used = True
    wants = _absorb_qualifiers(text, [*_qualified_pronouns(text, wants, shown), *wants])
    for want in wants:
        _describe(text, want, subjects)
    wants = _without_motives(text, wants)
    _check_relations(text, wants)
    tokens = [want.token for want in wants if not want.negated]
    for subject in subjects:
        if _is_ruled_out(subject) or (not subject.negated and is_drawn(text, subject, tokens)):
            wants.append(_field_want(text, subject))
    wants += _pronoun_wants(text, subjects, wants)
    return sorted(wants, key=lambda want: text.index(want.token))


def _without_motives(text: Text, wants: list[Want]) -> list[Want]:
    """In "I want to see how the peaks join up, so a merge tree", the peaks are why, and the tree is what."""
    motives = [want for want in wants if governor(text, want.token).word in ("how", "why", "whether", "if")]
    others = [
        want for want in wants if not want.negated and all(want.operations != each.operations for each in motives)
    ]
    if not motives or not others:
        return wants
    text.doubt(f"I took {motives[0].token.text!r} to be your reason, and not a thing to draw")
    for want in others:
        want.subject = want.subject or motives[0].subject
    return [want for want in wants if want not in motives]


def _check_relations(text: Text, wants: Sequence[Want]) -> None:
    """A descriptor that something is said of, or that no "and" or "with" joins to the next, may not be wanted."""
    for want in wants:
        verb = text.tokens[min(text.index(want.token) + 1, len(text.tokens) - 1)]
        states = verb.word in (
            "is",
            "are",
            "was",
            "were",
            "be",
            "looks",
            "look",
            "has",
            "have",
            "seems",
            "gives",
        )
        rest = [token for token in text.following(verb) if token.phrase == verb.phrase]
        asks = any(token.has(Cue.WHERE, Cue.EXPLAIN) for token in text.phrase(want.token)) or any(
            token.has(Cue.WANT, Cue.BIGGER, Cue.SMALLER, Cue.LOOKS) or token.senses.color or token.number
            for token in rest
        )
        if states and not asks and not want.negated and not want.qualifiers:
            text.doubt(f"I wasn't sure that {quote(want.token, verb)!r} asks for anything")
    for want in [want for want in wants if not want.negated and not want.refers_back]:
        _check_is_object(text, want)
    joining = (Cue.WITH, Cue.ON, Cue.BESIDE, Cue.APART, Cue.OR, Cue.ALSO, Cue.AS, Cue.UNDER, *VERBS, *PLACES)
    for first, second in pairwise(want for want in wants if not want.negated):
        between = text.tokens[text.index(first.token) + 1 : text.index(second.token)]
        joined = any(token.has(*joining) or token.senses.color or token.number for token in between)
        if (
            first.token.phrase == second.token.phrase
            and not joined
            and not set(first.operations) & set(second.operations)
        ):
            text.doubt(f"I took {first.token.text!r} and {second.token.text!r} to be two things to show")


def _check_is_object(text: Text, want: Want) -> None:
    """In "the saddles just clutter things" and "points on the tree", a descriptor is named and not asked for."""
    token = want.token
    phrase, before = text.phrase(token), governor(text, token)
    later = phrase[phrase.index(token) + 1 :]
    talks = any(other.is_filler and other.word not in _AFTERTHOUGHTS for other in later[:2])
    bare = not any(
        other.is_lifted or other.senses.color or other.has(Cue.ALSO, Cue.INSTEAD, Cue.ITS, *PLACES) for other in phrase
    )
    is_subject = before.phrase != token.phrase or before.has(Cue.COMMA, Cue.BUT, Cue.SO, Cue.WHERE)
    answering = not any(other.path or other.has(*VERBS) for other in text.tokens)
    if talks and bare and is_subject and not answering and not text.verb(token).has(Cue.SHOW, Cue.MARK):
        text.doubt(f"I wasn't sure that {quote(token, *later[:3])!r} asks for anything")
    elif (
        before.has(Cue.ON)
        and before.word == "on"
        and not want.owned
        and not text.verb(token).has(Cue.SHOW, Cue.MARK)
        and not any(other.senses.choices for other in text.preceding(token))
    ):
        text.doubt(f"I took {quote(before, token)!r} to ask for the {token.text}")


def _is_ruled_out(subject: Subject) -> bool:
    return subject.negated and not subject.tokens[0].remark


def _field_want(text: Text, subject: Subject, token: Token | None = None) -> Want:
    want = Want(token or subject.tokens[0], subject=subject, owned=True)
    _mark_preparation(want, _adjectives(text, subject))
    return want


def _adjectives(text: Text, subject: Subject) -> list[Token]:
    inside = text.tokens[text.index(subject.tokens[0]) : text.index(subject.tokens[-1])]
    return [*modifiers(text, subject.tokens[0]), *inside]


def _mark_preparation(want: Want, adjectives: Sequence[Token]) -> None:
    for token in adjectives:
        if token.named(Role.PREPARATION) and not token.negated:
            want.prepared = token
        elif token.has(Cue.ORIGINAL, Cue.UNTOUCHED):
            want.unprepared, token.used = token, True


def _qualified_pronouns(text: Text, wants: Sequence[Want], shown: Sequence[Op]) -> list[Want]:
    """ "Only those on the contour tree" is about the points on show."""
    for other in wants:
        link = text.before(other.token, Cue.ITS)
        heads = [want for want in (Want(link, [operation]) for operation in shown) if _qualifying(want, other)]
        if (
            heads
            and link.has(Cue.OF, Cue.ON, Cue.TO)
            and not text.verb(link).has(Cue.REPLACE)
            and not any(_qualifying(want, other) for want in wants)
            and other.operations[0] not in shown
        ):
            pronoun = next((token for token in text.preceding(link) if token.has(Cue.THEM) or token.senses.slots), None)
            if pronoun:
                pronoun.used = True
                return [Want(pronoun, heads[0].operations, refers_back=True)]
            text.doubt(f"I took {quote(link, other.token)!r} to ask for the {other.operations[0].label} itself")
    return []


def _absorb_qualifiers(text: Text, wants: list[Want]) -> list[Want]:
    """In "the contour tree's saddles" and "the merge tree of the maxima", one descriptor only describes the other."""
    absorbed = []
    for want in wants:
        for other in wants:
            choice = _qualifying(want, other)
            if (
                choice
                and other not in absorbed
                and want not in absorbed
                and (link := _belongs(text, want.token, other.token))
            ):
                absorbed.append(other)
                siblings = [
                    each
                    for each in wants
                    if each.operations == want.operations and each.token.sentence == want.token.sentence
                ]
                for each in siblings or [want]:
                    each.qualifiers.append((choice, other.token))
                want.token.negated |= other.negated
                if (
                    link.has(Cue.ON)
                    and not text.before(link, Cue.ONLY).has(Cue.IS, Cue.THEM)
                    and not text.having(Cue.ONLY)
                ):
                    text.doubt(
                        f"I took '{link.text} the {other.token.text}' to choose the points, not to draw the tree"
                    )
    return [want for want in wants if want not in absorbed]


def _qualifying(want: Want, other: Want) -> Choice | None:
    for operation in want.operations:
        for slot in slots_of(operation, "choice"):
            if any(op.name() == slot.meaning.of_operation for op in other.operations):
                return Choice(slot, True)
    own = [
        choice
        for choice in other.token.senses.choices
        if choice.slot.operation in want.operations[:1] and not choice.names_operation
    ]
    return own[0] if own and len(want.operations) == 1 else None


def _belongs(text: Text, head: Token, owner: Token) -> Token | None:
    if text.after(owner, Cue.POSSESSIVE) is head and owner.phrase == head.phrase:
        return owner
    link = text.before(owner, Cue.ITS, Cue.POSSESSIVE)
    if owner not in text.following(head) or not link.has(Cue.OF, Cue.FOR, Cue.ON, Cue.TO):
        return None
    between = text.following(head)[: text.following(head).index(link)]
    apart = any(
        token.has(Cue.AND, Cue.WITH, Cue.SHOW, Cue.MARK, Cue.COMPUTE) or token.named(Role.DESCRIPTOR)
        for token in between
    )
    return None if apart else link


def _describe(text: Text, want: Want, subjects: Sequence[Subject]) -> None:
    first = min(
        (want.token, *(token for _, token in want.qualifiers if token.phrase == want.token.phrase)), key=text.index
    )
    want.subject = next((subject for subject in subjects if owned_by(text, subject) is first), None) or _owner(
        text, want, subjects
    )
    want.owned = want.subject is not None
    adjectives = modifiers(text, first)
    _mark_preparation(want, [*adjectives, *(_adjectives(text, want.subject) if want.subject else [])])
    if want.subject and owned_by(text, want.subject) is first:
        adjectives += modifiers(text, want.subject.tokens[0])
    nearby = [token for token in text.preceding(first, Cue.OF, Cue.ITS, Cue.POSSESSIVE) if not token.is_participle][:1]
    nearby += [
        token
        for token in text.following(want.token, Cue.OF, Cue.COMMA)[:1]
        if not text.after(token, Cue.OF).senses.counts and not text.after(token).has(Cue.SERIES, Cue.OF)
    ]
    nearby += [token for token in text.following(want.token, Cue.COMMA)[:1] if text.after(token, Cue.OF).has(Cue.THEM)]
    if not want.names_kinds:
        want.everything = next((token for token in (*adjectives, *nearby) if token.has(Cue.ALL)), None)
    if not want.subject:
        usable = [subject for subject in subjects if not subject.negated]
        earlier = [subject for subject in usable if text.index(subject.tokens[0]) < text.index(first)]
        specific = [subject for subject in earlier if not subject.declares or subject.paths] or earlier
        want.subject = specific[-1] if specific else usable[0] if usable else None


def _owner(text: Text, want: Want, subjects: Sequence[Subject]) -> Subject | None:
    """The subject in "the peaks of X", also in "the peaks and pits of X"."""
    starts = {subject.tokens[0]: subject for subject in subjects if not subject.negated}
    for token in text.following(want.token):
        if token in starts:
            link = governor(text, token)
            return starts[token] if link.has(Cue.OF, Cue.FOR, Cue.ON, Cue.AT) else None
        crosses = token.has(Cue.AND, Cue.COMMA) and not text.after(token, Cue.AND, Cue.ITS).named(Role.DESCRIPTOR)
        if crosses or (token.has(*VERBS) and not token.is_participle) or token.has(Cue.BESIDE, Cue.BUT):
            break
    return None


def _pronoun_wants(text: Text, subjects: Sequence[Subject], wants: Sequence[Want]) -> list[Want]:
    """ "Show it" means the last thing named. That is the field unless it is a descriptor in the singular."""
    found = []
    for token in text.having(Cue.IT, Cue.THEM, Cue.RESULT):
        before, position = governor(text, token), text.index(token)
        earlier = [s for s in subjects if text.index(s.tokens[0]) < position and not s.negated]
        if (
            not earlier
            or not before.has(Cue.SHOW, Cue.ON, Cue.WANT)
            or text.after(token).named(Role.DESCRIPTOR, Role.LOADER)
            or text.after(token).has(Cue.FIELD)
        ):
            continue
        named = [want for want in wants if want.operations and not want.negated and text.index(want.token) < position]
        if before.has(Cue.ON):
            if text.verb(token).has(Cue.COMPUTE) and not any(want.token.phrase == token.phrase for want in named):
                continue
            if any(want.token.phrase < token.phrase and not want.token.is_plural for want in named):
                continue
        else:
            agreeing = [want for want in named if token.has(Cue.RESULT) or want.token.is_plural == token.has(Cue.THEM)]
            again = [
                want for want in wants if want.token.sentence == token.sentence and text.index(want.token) > position
            ]
            if agreeing and not any(want.operations == agreeing[-1].operations for want in again):
                continue
        chosen = [s for s in earlier if s.paths or s.arrays] if token.has(Cue.THEM) else earlier[-1:]
        for subject in chosen:
            want = Want(token, subject=subject, owned=True)
            _mark_preparation(want, modifiers(text, token))
            prepared = [
                other for other in text.tokens[:position] if other.named(Role.PREPARATION) and not other.negated
            ]
            if prepared and token.has(Cue.RESULT):
                want.prepared = prepared[-1]
            elif prepared and any(other.operations for other in wants):
                text.doubt(
                    f"I took {token.text!r} to be the field from before {prepared[-1].named(Role.PREPARATION)[0].label}"
                )
            found.append(want)
    return found


def attach_followers(text: Text, wants: list[Want]) -> list[Token]:
    """Gives "track" to the points after it, or else before it. Returns those that no want takes."""
    loose = []
    tokens = [token for token in text if token.named(Role.FOLLOWER) and not token.negated]
    for token in tokens or _imply_follower(text):
        follower = token.named(Role.FOLLOWER)[0]
        able = [want for want in wants if not want.negated and any(feeds(op, follower) for op in want.operations)]
        reach: list[Want] = []
        for other in text.following(token):
            if other.has(*VERBS) and not other.is_participle and reach:
                break
            reach += [want for want in able if want.token is other]
        earlier = [want for want in able if text.index(want.token) < text.index(token)]
        near = [want for want in earlier if want.token.clause == token.clause]
        points_back = (
            text.after(token).has(Cue.THEM)
            or text.before(token).has(Cue.ITS, Cue.THEM)
            or (near and near[-1].token.phrase == token.phrase and not token.is_participle)
        )
        chosen = (near or earlier or reach) if points_back else (reach or near or earlier or able)
        if not chosen and token.word.startswith(follower.words[0]):
            # Tracking what can't be tracked is then refused by its type.
            chosen = [
                want for want in wants if want.operations and want.token.phrase == token.phrase and not want.negated
            ]
        for want in chosen:
            want.followers.append(token)
        is_plain_verb = not chosen and any(want.operations and want.token.phrase == token.phrase for want in wants)
        token.used = bool(chosen) or is_plain_verb  # "Trace the contours."
        loose += [] if token.used else [token]
    return loose


def _imply_follower(text: Text) -> list[Token]:
    """ "Sinkhorn on the maxima" names no tracking, only its method."""
    for token in text:
        owners = [
            choice.slot.operation for choice in token.senses.choices if role(choice.slot.operation) is Role.FOLLOWER
        ]
        if owners and not token.negated and any(other.named(Role.DESCRIPTOR) for other in text):
            named = [choice._replace(names_operation=True) for choice in token.senses.choices]
            token.senses = replace(token.senses, choices=named)
            return [token]
    return []


def feeds(descriptor: Op, follower: Op) -> bool:
    return issubclass(descriptor.gives, follower.takes[0].data)


def feeders(follower: Op) -> list[Op]:
    return [descriptor for descriptor in with_role(Role.DESCRIPTOR) if feeds(descriptor, follower)]

"""Finds the things that a message asks for or rules out, and whose they are."""

from collections.abc import Sequence
from itertools import combinations

from topopilot.language.mentions.drawn import is_drawn, shown_with
from topopilot.language.mentions.idle import doubt_idle_wants
from topopilot.language.mentions.qualifiers import absorb_qualifiers
from topopilot.language.mentions.subjects import Subject, governor, modifiers, owned_by
from topopilot.language.mentions.want import Want
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import VERBS, Cue
from topopilot.language.vocabulary.roles import Op, Role, fills_pane
from topopilot.language.words.token import Token


def find_wants(text: Text, subjects: Sequence[Subject], shown: Sequence[Op]) -> list[Want]:
    """`shown` are the descriptors in the current picture, which a pronoun may stand for."""
    wants = [Want(token, token.named(Role.DESCRIPTOR)) for token in text.naming(Role.DESCRIPTOR) if not token.used]
    for want in wants:
        want.token.used = True
    wants = absorb_qualifiers(text, wants, shown)
    for want in wants:
        _describe(text, want, subjects)
    for earlier, want in combinations(wants, 2):
        if _names_again(text, earlier, want):
            want.subject, want.owned = earlier.subject, earlier.owned
    wants = _without_units(text, _without_motives(text, wants))
    doubt_idle_wants(text, wants)
    tokens = [want.token for want in wants if not want.negated]
    for subject in subjects:
        is_ruled_out = subject.negated and not subject.tokens[0].remark
        if is_ruled_out or (not subject.negated and is_drawn(text, subject, tokens)):
            wants.append(Want.of_field(subject))
            _mark_preparation(wants[-1], _adjectives(text, subject))
    wants += _pronoun_wants(text, subjects, wants)
    if all(want.operations for want in wants) and (host := shown_with(text, subjects, tokens)):
        wants.append(Want.of_field(host))
    return sorted(wants, key=lambda want: text.index(want.token))


def _names_again(text: Text, earlier: Want, want: Want) -> bool:
    """As in "mark the pressure minima on the temperature, and simplify the minima"."""
    is_object = bool(governor(text, want.token).named(Role.PREPARATION))
    return is_object and not want.owned and earlier.token.senses == want.token.senses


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


def _without_units(text: Text, wants: list[Want]) -> list[Want]:
    """In "basins, one for each minimum", the minima say how the domain is divided."""
    if not any(fills_pane(want.operations[0]) and not want.negated for want in wants):
        return wants
    units = [want for want in wants if want.names_kinds and text.adjacent(want.token, -1).word in ("each", "per")]
    for want in units:
        text.doubt(f"I didn't take {want.token.text!r} to ask for points")
    return [want for want in wants if want not in units]


def _adjectives(text: Text, subject: Subject) -> list[Token]:
    inside = text.tokens[text.index(subject.tokens[0]) : text.index(subject.tokens[-1])]
    return [*modifiers(text, subject.tokens[0]), *inside]


def _mark_preparation(want: Want, adjectives: Sequence[Token]) -> None:
    for token in adjectives:
        if token.named(Role.PREPARATION) and not token.negated:
            want.prepared = token
        elif token.has(Cue.ORIGINAL, Cue.UNTOUCHED):
            want.unprepared, token.used = token, True


def _describe(text: Text, want: Want, subjects: Sequence[Subject]) -> None:
    """Finds whose it is, and what the words around it say of it."""
    qualifiers = [token for _, token in want.qualifiers if token.phrase == want.token.phrase]
    first = min((want.token, *qualifiers), key=text.index)
    possessor = next((subject for subject in subjects if owned_by(text, subject) is first), None)
    want.subject = possessor or _owner(text, want, subjects)
    want.owned = want.subject is not None
    adjectives = modifiers(text, first)
    _mark_preparation(want, [*adjectives, *(_adjectives(text, want.subject) if want.subject else [])])
    if possessor:
        adjectives += modifiers(text, possessor.tokens[0])
    if not want.names_kinds:
        nearby = (*adjectives, *_quantifiers(text, first, want.token))
        want.everything = next((token for token in nearby if token.has(Cue.ALL)), None)
    want.subject = want.subject or _likeliest_owner(text, first, subjects)


def _quantifiers(text: Text, first: Token, noun: Token) -> list[Token]:
    """Where "all" may stand: "all of its points", "points of every kind", "points, all of them"."""
    before = [token for token in text.preceding(first, Cue.OF, Cue.ITS, Cue.POSSESSIVE) if not token.is_participle]
    after, afterthought = text.after(noun, Cue.OF, Cue.COMMA), text.after(noun, Cue.COMMA)
    counts_other_things = text.after(after, Cue.OF).senses.counts or text.after(after).has(Cue.SERIES, Cue.OF)
    found = before[:1] if counts_other_things else [*before[:1], after]
    found += [token for token in text.following(noun) if text.adjacent(token).word in ("kinds", "types")]
    return [*found, afterthought] if text.after(afterthought, Cue.OF).has(Cue.THEM) else found


def _likeliest_owner(text: Text, first: Token, subjects: Sequence[Subject]) -> Subject | None:
    usable = [subject for subject in subjects if not subject.negated]
    earlier = [subject for subject in usable if text.precedes(subject.tokens[0], first)]
    specific = [subject for subject in earlier if not subject.declares or subject.paths] or earlier
    return specific[-1] if specific else next(iter(usable), None)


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
    """ "Show it" means the last thing named."""
    found = []
    for token in text.having(Cue.IT, Cue.THEM, Cue.RESULT):
        earlier = [each for each in subjects if text.precedes(each.tokens[0], token) and not each.negated]
        if not earlier or not _stands_for_a_field(text, token, wants):
            continue
        before = text.tokens[: text.index(token)]
        prepared = [other for other in before if other.named(Role.PREPARATION) and not other.negated]
        for subject in [each for each in earlier if not each.is_generic] if token.has(Cue.THEM) else earlier[-1:]:
            want = Want.of_field(subject, token)
            _mark_preparation(want, modifiers(text, token))
            if prepared and token.has(Cue.RESULT):
                want.prepared = prepared[-1]
            elif prepared and any(other.operations for other in wants):
                preparation = prepared[-1].named(Role.PREPARATION)[0]
                text.doubt(f"I took {token.text!r} to be the field from before {preparation.label}")
            found.append(want)
    return found


def _stands_for_a_field(text: Text, pronoun: Token, wants: Sequence[Want]) -> bool:
    """It does, unless it is part of a noun phrase or agrees with a descriptor before it."""
    before, after = governor(text, pronoun), text.after(pronoun)
    if not before.has(Cue.SHOW, Cue.ON, Cue.WANT) or after.named(Role.DESCRIPTOR, Role.LOADER) or after.has(Cue.FIELD):
        return False
    named = [want for want in wants if want.operations and not want.negated and text.precedes(want.token, pronoun)]
    if before.has(Cue.ON):
        earlier = [want for want in wants if not want.negated and text.precedes(want.token, pronoun)]
        if any(all(map(fills_pane, want.operations)) for want in earlier):
            return False  # It is the field, or the partition, that is drawn already.
        computes = text.verb(pronoun).has(Cue.COMPUTE) and all(want.token.phrase != pronoun.phrase for want in named)
        return not computes and not any(w.token.phrase < pronoun.phrase and not w.token.is_plural for w in named)
    agreeing = [want for want in named if pronoun.has(Cue.RESULT) or want.token.is_plural == pronoun.has(Cue.THEM)]
    later = [want for want in wants if want.token.sentence == pronoun.sentence and text.precedes(pronoun, want.token)]
    return not agreeing or any(want.operations == agreeing[-1].operations for want in later)

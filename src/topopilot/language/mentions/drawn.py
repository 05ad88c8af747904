"""Whether a field is itself asked for, or only named as where something else comes from."""

from collections.abc import Sequence

from topopilot.language.mentions.subjects import Subject, governor, is_adjective, modifiers, owned_by, refers_to_data
from topopilot.language.syntax.text import EDGE, Text, until
from topopilot.language.vocabulary.grammar import PLACES, VERBS, Cue
from topopilot.language.vocabulary.roles import Role, fills_pane
from topopilot.language.words.token import Token

_ASKING = (Cue.SHOW, Cue.WANT, Cue.KEEP, Cue.ALSO, Cue.MARK)
_ONLY_NAMING = (Cue.OF, Cue.FOR, Cue.AT, Cue.BY, Cue.TO, Cue.WHERE, Cue.AS, Cue.COMPONENT)


def is_drawn(text: Text, subject: Subject, descriptors: Sequence[Token]) -> bool:
    if owned_by(text, subject):
        return False
    if subject.naming(Role.EMBEDDING):
        return True
    if subject.declares or _is_shown_as(text, subject, descriptors):
        return False
    first, last = subject.tokens[0], subject.tokens[-1]
    before = governor(text, first)
    if before.has(*_ASKING) or (text.phrase_has(last, Cue.UNDER) and not before.has(Cue.OF)):
        return not (first.path and descriptors and _only_points_to_file(text, before, last))
    if _is_shown_by_its_place(text, subject, before) or _stands_alone(text, subject):
        return True
    earlier = [token for token in descriptors if token in text.preceding(first)]
    if before.has(Cue.ON):
        return _is_backdrop(text, subject, earlier)
    if _opens_a_list_of_panes(text, subject, before):
        return True
    if before.has(Cue.WITH, Cue.BESIDE):
        is_joined = bool(earlier) or before.has(Cue.BESIDE) or _is_listed(text, before, subject)
        return is_joined and not text.after(before).has(Cue.COMPONENT, Cue.AXIS)
    if before.has(Cue.AND) or (before.has(Cue.COMMA) and _names_a_field(subject) and subject.is_generic):
        return _is_listed(text, before, subject) or _leads(text, subject, descriptors)
    return not (before.has(*_ONLY_NAMING) or before.named(Role.PREPARATION)) and _leads(text, subject, descriptors)


def shown_with(text: Text, subjects: Sequence[Subject], descriptors: Sequence[Token]) -> Subject | None:
    """The field of "step 4 of a.vti, cropped, with its peaks": whatever else is said of it, the peaks are with it."""
    if not descriptors or not (link := governor(text, descriptors[0])).word.endswith("with"):
        return None
    earlier = [each for each in subjects if each.tokens[-1] in text.preceding(link) and not each.negated]
    is_overlay = not any(map(fills_pane, descriptors[0].named(Role.DESCRIPTOR)))
    if not earlier or not is_overlay or text.having(Cue.ONLY) or any(token.negated for token in text):
        return None
    verb = text.verb(link)
    if verb.word.startswith("summar"):
        return None
    may_be_a_means = verb.has(Cue.COMPUTE, Cue.LOAD, Cue.SAVE) or text.after(link).has(Cue.A)
    if may_be_a_means or earlier[0].declares or len(earlier) > 2:
        text.doubt(f"I wasn't sure whether to draw {earlier[0].tokens[0].text!r} itself")
    return earlier[0]


def _is_shown_as(text: Text, subject: Subject, descriptors: Sequence[Token]) -> bool:
    """As in "show the tensor field as an eigenvector partition"."""
    rest = until(text.following(subject.tokens[-1]), lambda token: token.has(Cue.WITH, *VERBS) or token in descriptors)
    as_what = text.after(rest[-1], Cue.A) if rest else EDGE
    is_named = all(token.is_lifted or token.has(Cue.OF, Cue.COMMA, Cue.AS, Cue.A) for token in rest)
    return as_what in descriptors and is_named and text.before(as_what, Cue.A).has(Cue.AS)


def _names_a_field(subject: Subject) -> bool:
    return any(token.has(Cue.FIELD) or token.named(Role.LOADER, Role.DERIVATION) for token in subject.tokens)


def _only_points_to_file(text: Text, verb: Token, last: Token) -> bool:
    """As in "look at a.vti and find its peaks"."""
    if verb.word.endswith("look at") and not text.after(last).has(Cue.WITH):
        text.doubt(f"I took {verb.text!r} to name the file, and didn't draw its field")
        return True
    return verb.has(Cue.MARK, Cue.KEEP)


def _is_shown_by_its_place(text: Text, subject: Subject, before: Token) -> bool:
    """ "To the left of the field", "show the wind of a.nc with its sinks", "show u first, v second"."""
    link = text.after(subject.tokens[-1])
    joins_more = link.has(Cue.WITH, Cue.AND) and not text.after(link).has(Cue.A)
    head = text.before(before)
    is_whole = head.word == "all" and text.before(head).has(Cue.SHOW)
    if before.has(Cue.OF) and (is_whole or head.has(*PLACES) or (head.has(Cue.SHOW) and joins_more)):
        return True
    is_ranked = before.has(Cue.SECOND, Cue.COMMA) and bool(text.having(Cue.APART, Cue.SECOND))
    return bool(subject.arrays) and is_ranked and text.verb(subject.tokens[0]).has(*_ASKING)


def _stands_alone(text: Text, subject: Subject) -> bool:
    """ "The field" is a whole phrase. With other words, as in "a big file", it may only be talked about."""
    idle = (Cue.COMMA, Cue.AND, Cue.STOP, Cue.ORIGINAL, Cue.FIRST, Cue.SECOND, Cue.ONLY)
    first = subject.tokens[0]
    others = [token for token in text.phrase(subject.tokens[-1]) if token not in subject.tokens]
    is_alone = all((token.is_filler and not token.asks) or token.has(*idle) for token in others)
    is_field = subject.is_generic and any(token.has(Cue.FIELD) for token in subject.tokens)
    if not is_alone or not is_field or text.verb(first).has(Cue.LOAD, Cue.COMPUTE):
        return False
    is_wordy = any(token.is_filler and not token.dimension and token.word not in ("the", "please") for token in others)
    if is_wordy or (first.word == "data" and text.before(first).word == "raw"):  # It may only decline to simplify.
        text.doubt(f"I took {first.text!r} to ask for the field itself")
    return True


def _opens_a_list_of_panes(text: Text, subject: Subject, before: Token) -> bool:
    """ "The flow and, beside it, its speed"."""
    first = subject.tokens[0]
    return (
        text.after(subject.tokens[-1], Cue.COMMA).has(Cue.AND)
        and before.phrase != first.phrase
        and not before.has(Cue.OF)
        and bool(text.having(Cue.APART, Cue.BESIDE, Cue.NEW_PANE, Cue.SECOND))
        and not text.verb(first).has(Cue.LOAD)
    )


def _is_backdrop(text: Text, subject: Subject, earlier: Sequence[Token]) -> bool:
    """ "The peaks on the field" draws it. "Run it on a.vti" doesn't."""
    first = subject.tokens[0]
    verb, is_plain_on = text.verb(first), governor(text, first).word == "on"
    if verb.has(Cue.COMPUTE) and verb.clause == first.clause:
        return False
    for only in text.having(Cue.ONLY):
        if text.before(only).senses.slots or text.before(only).senses.counts or only.word.startswith("nothing"):
            return False  # "Lines only."
    hides_it = earlier and all(fills_pane(operation) for operation in earlier[-1].named(Role.DESCRIPTOR))
    if (not earlier and not verb.has(*_ASKING)) or (hides_it and is_plain_on):
        return False
    qualified = any(token.has(Cue.ORIGINAL, Cue.UNTOUCHED) or is_adjective(token) for token in modifiers(text, first))
    if qualified and is_plain_on and not verb.has(Cue.MARK, Cue.SHOW):
        if "data" not in first.word:
            text.doubt(f"I computed from the {first.text}, and didn't draw it")
        return False
    if first.path and is_plain_on and not _names_a_field(subject):
        text.doubt(f"I took 'on {first.text}' to mean drawing that field too")
    return True


def _is_listed(text: Text, link: Token, subject: Subject) -> bool:
    verb = text.verb(link)
    if verb.has(*_ASKING):
        return True
    if verb.text or link.has(Cue.COMMA) or text.after(subject.tokens[-1]).has(Cue.AS):
        return False
    follows_a_thing = any(token.named(Role.DESCRIPTOR) or refers_to_data(token) for token in text.preceding(link))
    return follows_a_thing and not (link.has(Cue.WITH) and subject.arrays)


def _leads(text: Text, subject: Subject, descriptors: Sequence[Token]) -> bool:
    """With no verb of showing: "a.vti with its peaks", "a.vti in magma", "left: a.vti", "the field too"."""
    last = subject.tokens[-1]
    phrase, later = text.phrase(last), text.following(last, Cue.COMMA)
    is_styled = any(token.senses.colormap for token in phrase) or text.phrase_has(last, Cue.ALSO, *PLACES)
    if is_styled or any(token.has(Cue.SHOW) for token in later if token in phrase):
        return not any(token in phrase and token not in later for token in descriptors)
    if any(token.has(*PLACES) for token in text.preceding(subject.tokens[0])[:2]):
        return not any(token in phrase for token in descriptors)
    rest = text.following(last, Cue.COMMA, Cue.AS, Cue.A, Cue.APART, Cue.BOTH)
    link = next((token for token in rest if not token.named(Role.LOADER)), EDGE)
    joined = text.following_in_phrase(link) if link.has(Cue.WITH, Cue.AND, Cue.BESIDE) else []
    if not any(token in descriptors for token in joined) or _is_an_order(joined):
        return False
    if text.verb(last).has(Cue.COMPUTE, Cue.LOAD):
        text.doubt(f"I wasn't sure whether to draw {subject.tokens[0].text!r} itself")
    return True


def _is_an_order(words: Sequence[Token]) -> bool:
    """With a verb of their own, as in "and track its peaks"."""
    verbs = [token for token in words if token.has(Cue.SHOW, Cue.MARK, Cue.COMPUTE, Cue.WANT)]
    verbs += [token for token in words[:1] if token.named(Role.FOLLOWER, Role.PREPARATION)]
    return any(not verb.is_participle for verb in verbs)

"""Steps such as cropping and smoothing, which change a field and leave it a field of its sort.

They belong to no one noun of a request: "show its peaks, after smoothing" and "now crop it" change all that is drawn.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from topopilot.language.mentions.subjects import refers_to_data
from topopilot.language.plan import Plan, Step, data_type, same_source
from topopilot.language.planning.singling_out import singled_out
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import PLACES, Cue
from topopilot.language.vocabulary.lexicon import Senses
from topopilot.language.vocabulary.roles import Op, Role, is_adjustment, slots_of
from topopilot.language.words.token import Token

_EARLIER = ("before", "beforehand", "ahead", "first", "prior", "already")
_LATER = {"after", "having", "once", "already", "first", "get"}


@dataclass(eq=False)
class Adjustment:
    """It comes `first` if it applies to the data as loaded, and otherwise after whatever is derived from that."""

    step: Step
    token: Token
    first: bool
    describes: Token | None
    """The one noun that it is for, where a field is set beside its adjusted self."""
    leads: bool = False
    """It goes ahead of the adjustments that the picture has already."""


def find_adjustments(text: Text, plan: Plan) -> list[Adjustment]:
    """Removes from the plan those that the message rules out, and gives those that it asks for."""
    found: dict[Op, Adjustment] = {}
    for token in text:
        if not (operation := _adjustment_named(text, token)):
            continue
        token.used = token.asks = True
        if token.negated:
            # "Without steps 2 to 5" asks for all the others, which no removal gives.
            token.used = _rule_out(text, token, plan, [operation]) or not token.values
        elif operation not in found:
            found[operation] = Adjustment(Step(operation), token, _comes_first(text, token), _described(text, token))
        is_shown = not token.is_participle and text.before(token, Cue.A).has(Cue.SHOW, Cue.WANT, Cue.WITH, Cue.OF)
        link, token.senses = text.after(token), Senses(slots=token.cued, neutral=True)
        if is_shown and link.has(Cue.OF):
            link.senses = Senses(neutral=True)  # "Show a slice of X" shows X.
        elif _names_the_result(text, token):
            token.senses, token.used = replace(token.senses, cues={Cue.FIELD}), False
    for token in text:
        for slot, value in token.values.items():
            if slot.operation in found and not token.negated:
                found[slot.operation].step.set(slot.parameter, value, token.text)
    for token in text.having(Cue.WHOLE):
        subsets = [step.operation for step in plan.steps if step.operation.is_subset]
        token.used = _rule_out(text, token, plan, subsets) or not (plan.items or found)
    return _in_order(text, list(found.values()), plan)


def _in_order(text: Text, told: list[Adjustment], plan: Plan) -> list[Adjustment]:
    """They apply in the order of telling, unless the words turn it round: "crop it after smoothing"."""
    present = [step.operation for step in plan.steps if is_adjustment(step.operation)]
    new = [adjustment for adjustment in told if adjustment.step.operation not in present]
    if len(new) == 1 and present and any(token.word in _EARLIER for token in text.tokens):
        new[0].leads = True
        text.doubt(f"I put the {new[0].step.operation.label} ahead of the other steps")
    for one, other in pairwise(new):
        if _is_turned_round(text, one.token, other.token):
            text.doubt(f"I put the {other.step.operation.label} before the {one.step.operation.label}")
            return [other if each is one else one if each is other else each for each in told]
    return told


def _is_turned_round(text: Text, one: Token, other: Token) -> bool:
    """Whether the step that is told second is to be done first."""
    between = text.between(one, other)
    if any(token.has(Cue.THEN) for token in between):
        return False
    opening = {token.word for token in text.phrase(one) if text.precedes(token, one)}
    closing = {token.word for token in text.phrase(other) if text.precedes(other, token)}
    is_put_later = any(token.word in _LATER for token in between)
    is_put_later |= any(token.word in _EARLIER and text.adjacent(token).word in ("that", "this") for token in between)
    return is_put_later or bool(opening & {"before", "prior"} or closing & {"first", "beforehand"})


def _adjustment_named(text: Text, token: Token) -> Op | None:
    """A formula is part of naming a field, but it is taken away like an adjustment."""
    for operation in token.named(Role.DERIVATION):
        if is_adjustment(operation) and text.before(token, Cue.A).has(Cue.IS) and text.before(token).has(Cue.A):
            token.senses = Senses(neutral=True)  # "It is a slice of a scan" describes the data.
        elif is_adjustment(operation) or (token.negated and not token.values and slots_of(operation, "formula")):
            return operation
    return None


def _names_the_result(text: Text, token: Token) -> bool:
    """As in "show the slice with its peaks"."""
    is_noun = text.adjacent(token, -1).word in ("the", "that", "this") and not (token.is_participle or token.values)
    return is_noun and text.before(token).has(Cue.SHOW, Cue.ON) and not refers_to_data(text.after(token))


def _described(text: Text, token: Token) -> Token | None:
    """As in "the smoothed pressure" or "the pressure smoothed", unless that is one of a list."""
    after, before = text.after(token, Cue.OF), text.before(token)
    if not text.having(Cue.APART, *PLACES):
        return None
    if refers_to_data(after) and not text.after(after).has(Cue.AND):
        return after
    is_own = token.is_participle and (before.array or before.path) and text.phrase_has(token, Cue.LEFT, Cue.RIGHT)
    return before if is_own else None


def _comes_first(text: Text, token: Token) -> bool:
    derived = [other for other in text.naming(Role.DERIVATION) if not is_adjustment(other.named(Role.DERIVATION)[0])]
    if not derived or text.after(token, Cue.OF, Cue.ITS, Cue.TO) in derived:
        return False
    if derived[0].phrase == token.phrase and text.before(token, Cue.A).has(Cue.OF):
        return True
    told = sorted((token, derived[0]), key=text.index)
    if is_turned := _is_turned_round(text, *told):
        text.doubt(f"I put {told[1].text!r} before {told[0].text!r}")
    return (told[0] is token) != is_turned


def _rule_out(text: Text, word: Token, plan: Plan, operations: Sequence[Op]) -> bool:
    """Whether the picture had such a step."""
    among = singled_out(text, [word], plan.items, plan.items)
    if among and text.having(Cue.BESIDE, Cue.NEW_PANE):
        text.doubt(f"I took {word.text!r} to be for what is already shown too")
    items = [item for item in among if any(step.operation in operations for step in item.data)]
    for item in items:
        item.data = [step for step in item.data if step.operation not in operations]
        item.refit()
        plan.step = None
    # One that stood beside its unadjusted self goes altogether.
    others = [(item.data, item.analysis) for item in plan.items if item not in items]
    plan.items = [item for item in plan.items if item not in items or (item.data, item.analysis) not in others]
    return bool(items)


def adjustment_count(derivations: Sequence[Step]) -> int:
    """How many of the first derivations are adjustments."""
    return len(list(takewhile(is_adjustment, (step.operation for step in derivations))))


def adjusted(derivations: Sequence[Step], adjustments: Sequence[Adjustment]) -> list[Step]:
    """These derivations with the adjustments that they lack."""
    known = [step.operation for step in derivations]
    new = [adjustment for adjustment in adjustments if adjustment.step.operation not in known]
    start = adjustment_count(derivations)
    leading, rest = [deepcopy(each.step) for each in new if each.leads], [each for each in new if not each.leads]
    early, late = ([deepcopy(each.step) for each in rest if each.first is first] for first in (True, False))
    return [*leading, *derivations[:start], *early, *derivations[start:], *late]


def adjust_picture(text: Text, plan: Plan, adjustments: Sequence[Adjustment]) -> None:
    """What is on show is adjusted where it stands, unless the message names other data or another pane for it."""
    names_other_data = any(token.path and token.path not in plan.paths for token in text)
    if not adjustments or names_other_data or text.having(Cue.APART, *PLACES):
        return
    targets = {each: singled_out(text, [each.token], plan.items, plan.items) for each in adjustments}
    for adjustment, items in targets.items():
        if len({item.path for item in items}) > 1 and not text.having(Cue.BOTH, Cue.ALL, Cue.THEM):
            text.doubt(f"I took {adjustment.token.text!r} to be for every field on show")
    for item in plan.items:
        if not (own := [adjustment for adjustment, items in targets.items() if item in items]):
            continue
        loader, *derivations = item.data
        item.data = [loader, *adjusted(derivations, own)]
        swapped = [loader, *item.data[len(derivations) + 1 :], *derivations]
        if not data_type([*item.data, *item.analysis]) and data_type(swapped):
            item.data = swapped
        item.automatic = {}
        item.refit()


def doubt_reach(text: Text, plan: Plan, adjustment: Adjustment) -> None:
    """Where an adjustment went to everything, other words may show that it was meant for less."""
    token = adjustment.token
    if text.phrase_has(token, Cue.TIME) and not plan.has_followers and not adjustment.step.operation.is_subset:
        text.doubt(f"The {adjustment.step.operation.label} is of each time step on its own")
    items = [item for item in plan.items if any(step.operation is adjustment.step.operation for step in item.data)]
    if len(items) < 2 or len(items) < len(plan.items) or text.phrase_has(token, Cue.BOTH, Cue.ALL, Cue.THEM):
        return
    names_data = any(word.path or word.array for word in text)
    are_several = names_data and not all(same_source(item.data, items[0].data) for item in items)
    says_raw = any(word.has(Cue.WHOLE) or word.word == "untouched" for word in text) or text.having(Cue.ORIGINAL)
    if are_several or (names_data and (says_raw or text.having(Cue.LEFT, Cue.RIGHT))):
        text.doubt(f"I took {token.text!r} to be for everything in the picture")

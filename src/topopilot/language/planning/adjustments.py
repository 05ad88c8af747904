"""Steps such as cropping and smoothing, which change a field and leave it a field of its sort.

They belong to no one noun of a request: "show its peaks, after smoothing" and "now crop it" change all that is drawn.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import takewhile

from topopilot.language.mentions.subjects import refers_to_data
from topopilot.language.plan import Item, Plan, Step, data_type
from topopilot.language.planning.singling_out import singled_out
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import PLACES, Cue
from topopilot.language.vocabulary.lexicon import Senses
from topopilot.language.vocabulary.roles import Op, Role, is_adjustment, slots_of
from topopilot.language.words.token import Token


@dataclass(eq=False)
class Adjustment:
    """It comes `first` if it applies to the data as loaded, and otherwise after whatever is derived from that."""

    step: Step
    token: Token
    first: bool
    describes: Token | None
    """The one noun that it is for, where a field is set beside its adjusted self."""


def find_adjustments(text: Text, plan: Plan) -> list[Adjustment]:
    """Removes from the plan those that the message rules out, and gives those that it asks for."""
    found: dict[Op, Adjustment] = {}
    for token in text:
        if not (operation := _adjustment_named(text, token)):
            continue
        token.used = token.asks = True
        if token.negated:
            # "Without steps 2 to 5" asks for all the others, which no removal gives.
            items = singled_out(text, [token], plan.items, plan.items)
            token.used = _remove(plan, items, [operation]) or not token.values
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
        token.used = _remove(plan, singled_out(text, [token], plan.items, plan.items), subsets) or not plan.items
    return list(found.values())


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
    noun = text.after(token, Cue.OF)
    is_own = refers_to_data(noun) and not text.after(noun).has(Cue.AND)
    return noun if is_own and text.having(Cue.APART, *PLACES) else None


def _comes_first(text: Text, token: Token) -> bool:
    derived = [other for other in text.naming(Role.DERIVATION) if not is_adjustment(other.named(Role.DERIVATION)[0])]
    if not derived or text.after(token, Cue.OF, Cue.ITS, Cue.TO) in derived:
        return False
    owns = derived[0].phrase == token.phrase and text.before(token, Cue.A).has(Cue.OF)
    return owns or text.precedes(token, derived[0])


def _remove(plan: Plan, among: Sequence[Item], operations: Sequence[Op]) -> bool:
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
    early, late = ([deepcopy(each.step) for each in new if each.first is first] for first in (True, False))
    return [*derivations[:start], *early, *derivations[start:], *late]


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

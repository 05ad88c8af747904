"""Steps such as cropping and smoothing, which change a field and leave it a field of its sort.

They belong to no one noun of a request: "show its peaks, after smoothing" and "now crop it" change all that is drawn.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

from topopilot.language.mentions.subjects import refers_to_data
from topopilot.language.plan import Plan, Step, data_type
from topopilot.language.planning.editing import refit
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import PLACES, Cue
from topopilot.language.vocabulary.lexicon import Senses
from topopilot.language.vocabulary.roles import Role, is_adjustment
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
    found: dict[object, Adjustment] = {}
    for token in text:
        for operation in [op for op in token.named(Role.DERIVATION) if is_adjustment(op)][:1]:
            token.used = token.asks = True
            if token.negated:
                _remove(plan, [operation])
            else:
                noun = text.after(token, Cue.OF) if text.having(Cue.APART, *PLACES) else None
                noun = noun if noun and refers_to_data(noun) and not text.after(noun).has(Cue.AND) else None
                found.setdefault(operation, Adjustment(Step(operation), token, _comes_first(text, token), noun))
            if (
                (link := text.after(token)).has(Cue.OF)
                and not token.is_participle
                and text.before(token, Cue.A).has(Cue.SHOW, Cue.WANT, Cue.WITH, Cue.OF)
            ):
                link.senses = Senses(neutral=True)  # "Show a slice of X" shows X.
            token.senses = Senses(slots=token.cued, neutral=True)
    for token in text:
        for slot, value in token.values.items():
            if slot.operation in found and not token.negated:
                found[slot.operation].step.set(slot.parameter, value, token.text)
    for token in text.having(Cue.WHOLE):
        token.used = (
            _remove(plan, [step.operation for item in plan.items for step in item.data if step.operation.is_subset])
            or not plan.items
        )
    return list(found.values())


def _comes_first(text: Text, token: Token) -> bool:
    derived = [
        other for other in text if other.named(Role.DERIVATION) and not is_adjustment(other.named(Role.DERIVATION)[0])
    ]
    if not derived or text.after(token, Cue.OF, Cue.ITS, Cue.TO) in derived:
        return False
    owns = derived[0].phrase == token.phrase and text.before(token, Cue.A).has(Cue.OF)
    return owns or text.index(token) < text.index(derived[0])


def _remove(plan: Plan, operations: Sequence[object]) -> bool:
    items = [item for item in plan.items if any(step.operation in operations for step in item.data)]
    for item in items:
        item.data = [step for step in item.data if step.operation not in operations]
        refit(item)
        plan.step = None
    return bool(items)


def adjusted(derivations: Sequence[Step], adjustments: Sequence[Adjustment]) -> list[Step]:
    """These derivations with the adjustments that they lack."""
    known = [step.operation for step in derivations]
    new = [adjustment for adjustment in adjustments if adjustment.step.operation not in known]
    start = next((n for n, operation in enumerate(known) if not is_adjustment(operation)), len(known))
    early, late = ([deepcopy(each.step) for each in new if each.first is first] for first in (True, False))
    return [*derivations[:start], *early, *derivations[start:], *late]


def adjust_picture(text: Text, plan: Plan, adjustments: Sequence[Adjustment]) -> None:
    """What is on show is adjusted where it stands, unless the message names other data or another pane for it."""
    if (
        not adjustments
        or text.having(Cue.APART, *PLACES)
        or any(token.path and token.path not in plan.paths for token in text)
    ):
        return
    if len(plan.paths) > 1 and not text.having(Cue.BOTH, Cue.ALL, Cue.THEM):
        text.doubt(f"I took {adjustments[0].token.text!r} to be for every field on show")
    for item in plan.items:
        loader, *derivations = item.data
        item.data = [loader, *adjusted(derivations, adjustments)]
        if not data_type([*item.data, *item.analysis]) and data_type(
            [loader, *item.data[len(derivations) + 1 :], *derivations]
        ):
            item.data = [loader, *item.data[len(derivations) + 1 :], *derivations]
        item.automatic = {}
        refit(item)

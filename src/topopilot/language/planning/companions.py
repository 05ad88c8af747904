"""Adds what a guardrail requires to be drawn with something else."""

from copy import deepcopy

from topopilot.language.obstacles import Refusal
from topopilot.language.plan import Item, Plan, Step, same_data
from topopilot.language.planning.draft import Draft
from topopilot.language.vocabulary.roles import Role
from topopilot.workflow.guardrails import ShownWith


def add_companions(draft: Draft) -> None:
    for item in [item for item in draft.plan.items if not item.exported]:
        for rail in item.look_rules(ShownWith):
            if rail.subject is item.descriptor and not _is_accompanied(draft.plan, item, rail):
                _add(draft, item, rail)


def _is_accompanied(plan: Plan, item: Item, rail: ShownWith) -> bool:
    in_pane = [other for other in plan.items if other.pane == item.pane]
    return any(other.descriptor is rail.companion and same_data(other.data, item.data) for other in in_pane)


def _add(draft: Draft, item: Item, rail: ShownWith) -> None:
    ruled_out = any(token.negated and rail.companion in token.named(Role.DESCRIPTOR) for token in draft.text)
    if ruled_out or (item in draft.old and any(other.descriptor is rail.companion for other in draft.removed)):
        raise Refusal(rail.rule)
    companion = Item(deepcopy(item.data), [Step(rail.companion)], pane=item.pane)
    companion.refit()
    draft.plan.items.insert(draft.plan.items.index(item) + 1, companion)
    draft.new.append(companion)

"""Gives an operation that takes two results, such as a distance, both of them."""

from topopilot.language.obstacles import Refusal
from topopilot.language.plan import Plan, further_input


def join_inputs(plan: Plan) -> None:
    """The items that it follows become one."""
    steps = [(item, step) for item in plan.items for step in item.analysis]
    waiting = [(item, step) for item, step in steps if len(step.operation.takes) > 1 + len(step.others)]
    if not waiting:
        return
    first, *rest = (item.steps[: item.steps.index(step)] for item, step in waiting)
    step, joined = waiting[0][1], [item for item, _ in waiting[1:]]
    if len(waiting) != (count := len(step.operation.takes)) or first in rest:
        raise Refusal(f"For the {step.operation.label}, name exactly {count} different fields or files.")
    step.others = [further_input(first, chain) for chain in rest]
    plan.items = [item for item in plan.items if item not in joined]

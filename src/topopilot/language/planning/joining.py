"""Gives an operation that takes two results, such as a distance, both of them."""

from topopilot.language.plan import Item, Plan, Step, further_input


def join_inputs(plan: Plan) -> Step | None:
    """The items that it follows become one. Returns a step for which the plan has too few of them, or too many."""
    waiting: list[tuple[Item, Step]] = [
        (item, step)
        for item in plan.items
        for step in item.analysis
        if len(step.operation.takes) > 1 + len(step.others)
    ]
    if not waiting:
        return None
    first, *rest = (item.steps[: item.steps.index(step)] for item, step in waiting)
    step = waiting[0][1]
    if len(waiting) != len(step.operation.takes) or first in rest:
        return step
    step.others = [further_input(first, chain) for chain in rest]
    plan.items = [item for item in plan.items if all(item is not other for other, _ in waiting[1:])]
    return None

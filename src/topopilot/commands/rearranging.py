"""Adds a step to a plan or takes one out, at a node that the user pointed at."""

from collections.abc import Sequence
from dataclasses import replace

from topopilot.commands.chains import refuse
from topopilot.commands.plan import Chain, Item, Plan, PlanNode, copied, data_type, fits, same_data, with_inputs
from topopilot.commands.resolution import Misfit
from topopilot.commands.roles import Role
from topopilot.workflow.node import Embedding
from topopilot.workflow.panes import clash
from topopilot.workflow.workflow import Origin


def add_after(plan: Plan, given: Chain, node: PlanNode, preparation: PlanNode | None, origin: Origin) -> None:
    """Put a node after the chain `given`, which is part of the plan.

    A result or a picture becomes one more layer, and so does a node that the steps after `given` can't follow. Any
    other goes into the layers that are made from `given`. A new result is declined its preparation, in the name of
    `origin`, unless it is given one.
    """
    if node.role is not Role.LOADER and not fits(given, node.operation):
        refuse(given, node.operation)
    layers = [item for item in plan.items if any(own.source_id == given[-1].source_id for own in item.chain)]
    if node.role is Role.PREPARATION:
        layers = [item for item in layers if item.rail and not item.preparation] or layers
    longer = [replace(item.copy(), chain=copied([*given, node, *item.chain[len(given) :]])) for item in layers]
    is_inserted = node.role in (Role.DERIVATION, Role.PREPARATION, Role.FOLLOWER) and not node.others
    if is_inserted and layers and all(data_type(item.chain) for item in longer):
        for item, changed in zip(layers, longer, strict=True):
            item.chain = changed.chain
            _settle(item, origin)
        for item in reversed(layers):
            _make_room(plan, item)
        return
    if node.role is Role.EMBEDDING:
        item = Item(copied(given), node)
    else:
        item = Item([node] if node.role is Role.LOADER else [*copied(given), *filter(None, [preparation]), node])
    _settle(item, origin)
    add_layer(plan, item, [] if node.role in (Role.LOADER, Role.DERIVATION) else layers)


def add_layer(plan: Plan, item: Item, neighbours: Sequence[Item]) -> None:
    """Put it in the first pane of its `neighbours` that can hold it, or else in a new one."""
    homes = (other for other in neighbours if can_share([item, *(i for i in plan.items if i.pane == other.pane)]))
    home = next(homes, None)
    item.pane = home.pane if home else _new_pane(plan)
    item.pane_settings = home.pane_settings if home else {}
    plan.items.append(item)


def of_same_data(plan: Plan, item: Item) -> list[Item]:
    """The plan's layers that are made from the same field as this one."""
    return [other for other in plan.items if same_data(other.data, item.data)]


def take_out(plan: Plan, name: str, origin: Origin) -> None:
    """Take out the node of that name. A layer goes with it if it is that layer's result, or can't be made without."""
    for item in list(plan.items):
        found = next((node for node in with_inputs(item.nodes) if node.source_id == name), None)
        if found is None:
            continue
        shorter = [node for node in item.chain if node is not found]
        can_be_skipped = found.role in (Role.DERIVATION, Role.PREPARATION, Role.FOLLOWER)
        if can_be_skipped and len(shorter) < len(item.chain) and data_type(shorter):
            item.chain = shorter
            _settle(item, origin)
            _make_room(plan, item)
        else:
            plan.items.remove(item)


def _settle(item: Item, origin: Origin) -> None:
    """Fit its embedding and its waiver to a chain that has changed."""
    item.refit()
    if item.embedding is None:
        raise Misfit(f"The {item.chain[-1].operation.label} can't be drawn. Ask for it as a file, by its name.")
    if (rail := item.rail) and not item.node(rail.preparation):
        item.analysis[0].origins.setdefault(rail.waiver, origin)


def _make_room(plan: Plan, item: Item) -> None:
    if not can_share([other for other in plan.items if other.pane == item.pane]):
        item.pane, item.pane_settings = _new_pane(plan), {}


def _new_pane(plan: Plan) -> float:
    return max((item.pane for item in plan.items), default=-1) + 1


def can_share(items: Sequence[Item]) -> bool:
    drawn = [(item.nodes[-1], data_type(item.chain)) for item in items]
    layers = [(n.operation, n.values, given) for n, given in drawn if given and issubclass(n.operation, Embedding)]
    return clash(layers) is None

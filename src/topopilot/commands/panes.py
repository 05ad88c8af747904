"""Which pane each item goes in, and the commands Arrange and Compare."""

from collections.abc import Sequence

from topopilot.commands.chain_edits import awaits_threshold
from topopilot.commands.chains import derive, implied_term, prepare
from topopilot.commands.editing import Editing
from topopilot.commands.plan import Item, PlanNode, same_data
from topopilot.commands.roles import Role
from topopilot.commands.setting import apply_setting
from topopilot.commands.types import Arrange, Compare, Place, Setting, Term
from topopilot.commands.values import node_for


def place(editing: Editing, item: Item, where: Place, with_last: bool) -> None:
    others = [other for other in editing.plan.items if other is not item]
    panes = sorted({other.pane for other in others})
    shareable = [other for other in others if other.occupies != "pane"]
    rightmost = max(panes, default=-1) + 1
    if where:
        editing.placed.append(item)
    if isinstance(where, int):
        item.pane = panes[where - 1] if where <= len(panes) else rightmost
        if where > len(panes) + 1:
            editing.doubt(f"There was no pane {where - 1} yet, so I put that in pane {len(panes) + 1}")
    elif where in ("first", "last"):
        end = panes[:1] if where == "first" else panes[-1:]
        beside = [other for other in shareable if other.pane in end]
        is_that_pane = len(panes) > 1 or any(editing.sides.get(other) == where for other in beside)
        fills = item.occupies != "overlay" and any(o.occupies != "overlay" and not o.is_new for o in beside)
        joins = beside and is_that_pane and item.occupies != "pane" and not fills
        item.pane = end[0] if joins else min(panes, default=1) - 1 if where == "first" else rightmost
        editing.sides[item] = where
    elif where == "new" or item.occupies == "pane" or not shareable:
        if where == "same" and editing.command.joined:
            editing.doubt("A chart needs a pane of its own")
        item.pane = rightmost
    elif where == "same":
        item.pane = shareable[-1].pane
    else:
        item.pane = _usual_pane(editing, item, shareable, with_last)
    # Whatever is said to be on the right stays there as more is added.
    for other, side in editing.sides.items():
        if side == "last" and other.pane < item.pane and where != "last" and where != "new":
            item.pane = other.pane - 0.5


def _usual_pane(editing: Editing, item: Item, shareable: Sequence[Item], with_last: bool) -> float:
    """That of the item that it was named with, or else of the latest one of the same data."""
    named_with = [other for other in editing.last if with_last and other in shareable]
    own = [other for other in shareable if editing.owner(other) is editing.owner(item)]
    same = [other for other in own if same_data(other.data, item.data)]
    recent = [other for other in same if other in editing.mentioned]
    candidates = [other for other in named_with if other in own] or recent or same or own or named_with or shareable
    if not (named_with or recent) and len({other.pane for other in candidates}) > 1:
        editing.unplaced.append(item)
    return candidates[-1].pane


def arrange(editing: Editing, command: Arrange) -> bool:
    panes = editing.plan.panes
    if command.how == "apart":
        split = [part for pane in panes for part in _apart(editing, pane)]
        if sum(map(len, split)) == command.count:
            split = [[item] for item in editing.plan.items]
        panes = split if len(split) > 1 or not split else [[item] for item in sorted(split[0], key=_goes_second)]
    elif command.how == "together":
        panes = [editing.plan.items]
    else:
        panes = panes[::-1]
    for number, pane in enumerate(panes):
        for item in pane:
            item.pane = number
    return len(panes) > 1 or command.how == "together"


def _goes_second(item: Item) -> bool:
    """What was on show has its field first. What is new stays in the order that it was said."""
    return item.is_new or bool(item.analysis)


def _apart(editing: Editing, pane: Sequence[Item]) -> list[list[Item]]:
    """A pane for each thing that fills one, and for each dataset. What lies over a field goes with it."""
    parts: list[list[Item]] = []
    for item in pane:
        own = [part for part in parts if editing.owner(part[0]) is editing.owner(item) and part[0].occupies != "pane"]
        if item.occupies != "overlay":
            own = [part for part in own if item.occupies != "pane" and all(o.occupies == "overlay" for o in part)]
        same = [part for part in own if same_data(part[0].data, item.data)]
        if same or own:
            (same or own)[-1].append(item)
        else:
            parts.append([item])
    return parts


def compare(editing: Editing, command: Compare) -> bool:
    items = [item for item in editing.plan.items if item in editing.mentioned] or list(editing.plan.items)
    panes = sorted({item.pane for item in items})
    items = [item for item in editing.plan.items if item.pane in panes]
    if not items:
        return False
    editing.drop(items, is_copied=True)
    met, start = True, max((item.pane for item in editing.plan.items), default=-1) + 1
    for number, variant in enumerate(command.variants):
        copies = [editing.duplicate(item) for item in items]
        for copy in copies:
            copy.pane = start + number * len(panes) + panes.index(copy.pane)
            for node in copy.nodes:
                node.told.clear()
        editing.plan.items += copies
        if variant is not None:
            met &= _vary(editing, copies, variant)
        elif "also" not in command.claims:
            _leave_out(editing, copies, command)
    return met


def _leave_out(editing: Editing, items: Sequence[Item], command: Compare) -> None:
    """The picture before a node that the other panes have."""
    terms = [variant for variant in command.variants if isinstance(variant, Term)]
    for item in items:
        item.chain = [node for node in item.chain if all(node.operation not in term.operations for term in terms)]
        if item.rail and any(item.rail.preparation in term.operations for term in terms):
            item.analysis[0].origins[item.rail.waiver] = editing.origin(command.words)


def _vary(editing: Editing, items: Sequence[Item], variant: Setting | Term) -> bool:
    if isinstance(variant, Setting):
        if any(item.node(*(option.operation for option in variant.options)) for item in items):
            for item in items:
                if awaits_threshold(item) and item.rail and variant.option_for(item.rail.preparation):
                    item.prepare(item.preparation or PlanNode(item.rail.preparation))
            return apply_setting(editing, variant, [items], is_alone=True)
        if not (term := implied_term(variant.options, variant.words, items[-1])):
            return False
        variant = Term(term.options, (variant,), words=variant.words)
    for item in [item for item in items if item.rail] or items if variant.role is Role.PREPARATION else ():
        prepare(editing, item, node_for(editing, variant.options[0], variant))
    for item in items if variant.role is Role.DERIVATION else ():
        data = [node for node in item.data if node.operation not in variant.operations or not variant.settings]
        if not any(node.operation in variant.operations for node in data):
            item.chain[: len(item.data)] = derive(editing, editing.owner(item), data, variant)
            item.refit()
    return variant.role in (Role.PREPARATION, Role.DERIVATION)

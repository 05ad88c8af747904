"""Whether something that is asked for is on show already, and how the two become one."""

from collections.abc import Sequence

from topopilot.commands.chains import prepare
from topopilot.commands.editing import Editing
from topopilot.commands.plan import Item, PlanNode, has_several, same_data
from topopilot.commands.roles import Role, is_filter
from topopilot.commands.types import Show, Thing
from topopilot.commands.values import is_their_number


def twin_of(editing: Editing, item: Item) -> Item | None:
    """The item on show that is the same sort of thing, of the same data."""
    for other in reversed(editing.plan.items):
        if editing.owner(other) is not editing.owner(item) or not same_data(other.data, item.data):
            continue
        is_alike = bool(item.preparation) == bool(other.preparation) and other.occupies == item.occupies
        if not item.analysis and not other.analysis and is_alike:
            return other
        if item.analysis and other.analysis and item.analysis[0].operation is other.analysis[0].operation:
            named = (
                name for name, meaning in item.analysis[0].operation.Parameters.meanings().items() if meaning.names
            )
            own, theirs, slot = item.analysis[0], other.analysis[0], item.kinds_slot
            if all(own.values.get(n, theirs.value(n)) == theirs.value(n) for n in named if not slot or n != slot[1]):
                return other
    return None


def merges(editing: Editing, command: Show, old: Item, new: Item) -> bool:
    """Makes the old item what the new one asks for too, unless the two must stand apart."""
    slot, mode, place_wanted = new.kinds_slot, command.mode, command.thing.place
    named = slot is not None and slot.parameter in new.analysis[0].values
    widens = named and old.kinds is not None and slot and (slot.parameter in old.analysis[0].values or not old.is_new)
    widens = widens and set(new.kinds or ()) != set(old.kinds or ())
    clashes = [
        (node, name)
        for node in new.nodes
        if (host := old.node(node.operation))
        for name, value in node.values.items()
        if node.role is not Role.LOADER and (not slot or name != slot.parameter) and not isinstance(value, dict)
        if name in host.values and host.values[name] != value
    ]
    declines = new.rail and new.rail.waiver in new.analysis[0].origins and old.preparation
    corrects = command.corrects or bool(editing.answering) or mode == "instead"
    extras = [node.operation for node in new.analysis[1:]] != [node.operation for node in old.analysis[1:]]
    differs = clashes or declines or widens or len(new.chain) > len(old.chain)
    # What is named afresh for another pane, or with something that is, is drawn there too and doesn't move.
    is_afresh = command.thing.data.paths or command.thing.data.arrays or mode == "also"
    is_copy = not new.analysis and is_afresh and place_wanted not in ("", "same")
    if (
        mode == "also"
        and new.analysis
        and not old.is_new
        and (there := editing.in_pane(place_wanted))
        and old not in there
    ):
        return False
    is_copy = is_copy and (place_wanted == "new" or any(o.pane == old.pane and o.analysis for o in editing.plan.items))
    goes_with = (
        command.joined
        and not place_wanted
        and all(o in editing.placed and o.pane != old.pane for o in editing.last[-1:])
    )
    is_alone = all(other is old or other.pane != old.pane for other in editing.plan.items)
    if place_wanted == "new" and new.analysis and (is_alone or old.is_new) and not (declines or widens):
        # To move it would change nothing, so it is wanted twice, as in two looks.
        for node in new.analysis:
            if (host := old.node(node.operation)) and not any(node.operation.Parameters.rivals(n) for n in node.values):
                node.values, node.origins = host.values | node.values, host.origins | node.origins
        return False
    is_other_picture = new.nodes[-1].operation is not old.nodes[-1].operation and new.analysis[1:]
    if is_copy or (goes_with and editing.last) or (is_other_picture and (mode == "also" or command.joined)):
        return False
    is_there = bool(editing.plan.panes[1:]) and old in editing.in_pane(place_wanted)
    if widens and not mode and is_there and set(new.kinds or ()) < set(old.kinds or ()):
        return True
    if place_wanted and place_wanted != "same" and (differs or (old.is_new and old in editing.placed)):
        if not (old.is_new or mode or declines or extras or is_afresh or is_there):
            _leave_rest(old, new)
        return False
    if mode == "also" and not (old.is_new or corrects) and new.analysis and _would_change(old, new, bool(widens)):
        return False
    is_filtered = any(not old.node(node.operation) for node in new.filters)
    has_looks, is_level = bool(new.embedding and new.embedding.values), "singular" in command.thing.claims and not slot
    is_some = (is_filtered and mode == "also") or (is_level and not mode and has_several(old) and not has_several(new))
    if is_some and not (old.is_new or widens or corrects) and (has_looks or mode):
        editing.caveat(f"I {'kept' if has_looks else 'hid'} the others, which {command.thing.words!r} doesn't name")
        editing.adds_to_picture |= has_looks
        if has_looks:
            return False
    if not corrects and (clashes or declines) and (old.is_new or mode == "also") and not _grows(old, clashes):
        return False
    if widens and not (corrects or mode in ("only", "alone")):
        if extras or clashes:
            return False
        if not (old.is_new or mode or old in editing.mentioned or set(new.kinds or ()) >= set(old.kinds or ())):
            editing.doubt(f"I put {command.thing.words!r} in place of the points on show")
            corrects = True
    if slot and named and widens and not corrects and (mode not in ("only", "alone") or command.joined):
        new.analysis[0].values[slot.parameter] = tuple(dict.fromkeys([*(old.kinds or ()), *(new.kinds or ())]))
    elif slot and not named and not old.is_new and not (new.analysis[1:] or command.thing.settings or command.bare):
        old.analysis[0].unset(slot.parameter)
    if widens and mode == "only" and not command.joined:
        editing.narrowed.append(old)
    if not (command.thing.settings or new.analysis[1:] or widens) and mode in ("", "instead"):
        unfilter(editing, old, command.thing)
    for node, name in clashes if not corrects and mode == "also" else ():
        node.values[name] = (*old.node(node.operation).values[name], *node.values[name])  # type: ignore[union-attr]
    _absorb(editing, old, new)
    if slot and widens and not slot.is_required and set(old.kinds or ()) == set(slot.meaning.everything):
        old.analysis[0].unset(slot.parameter)
    return True


def _leave_rest(old: Item, new: Item) -> None:
    """The kinds or levels that are put in another pane leave this one."""
    own, theirs = new.analysis[0] if new.analysis else None, old.analysis[0] if old.analysis else None
    if own and theirs and len(own.values) == 1 and not new.preparation:
        ((name, moved),) = own.values.items()
        had = old.kinds or theirs.value(name)
        if isinstance(moved, tuple) and isinstance(had, tuple) and set(moved) < set(had):
            theirs.set(name, tuple(one for one in had if one not in moved), own.origins[name])


def _would_change(old: Item, new: Item, has_other_kinds: bool) -> bool:
    """Whether a value that is said of what is added, as in "add a red contour at 2", would alter what is there."""
    own, theirs = new.analysis[0], old.analysis[0]
    meanings = own.operation.Parameters.meanings()
    lists = {name for name in own.values if meanings[name].form in ("numbers", "choices", "points")}
    if any(rival in theirs.values for name in own.values for rival in own.operation.Parameters.rivals(name)):
        return not any(is_their_number(theirs, *given) for given in own.values.items())
    others = [(node, name) for node in (own, new.nodes[-1]) for name in node.values.keys() - lists - {"colors"}]
    differs = any((host := old.node(n.operation)) and host.value(name) != n.values[name] for n, name in others)
    return differs and (has_other_kinds or any(own.values[name] != theirs.value(name) for name in lists))


def unfilter(editing: Editing, item: Item, thing: Thing) -> None:
    if not item.is_new and item.filters:
        editing.doubt(f"I took {thing.words!r} to mean all of them, with no filter")
        item.drop_filters()


def _grows(old: Item, clashes: Sequence[tuple[PlanNode, str]]) -> bool:
    """Whether all that differs is lists of numbers, as more levels for contours."""
    forms = {node.operation.Parameters.meanings()[name].form for node, name in clashes if node.role is Role.DESCRIPTOR}
    return forms == {"numbers"} and len(clashes) == 1 and not old.is_new


def _absorb(editing: Editing, old: Item, new: Item) -> None:
    if new.preparation:
        prepare(editing, old, new.preparation)
    elif new.rail and new.rail.waiver in new.analysis[0].origins:
        old.prepare(None)
    for position, node in enumerate(new.analysis):
        if not old.node(node.operation):
            after = old.node(new.analysis[position - 1].operation)
            ahead = len(old.chain) if not is_filter(node.operation) else old.chain.index(after or old.chain[-1]) + 1
            old.chain.insert(ahead, node)
            old.refit()
    for node in (*new.data[1:], *new.analysis, *filter(None, [new.embedding])):
        host = old.node(node.operation) or (old.embedding if node is new.embedding else None)
        if host and host is not node and not any(is_their_number(host, *given) for given in node.values.items()):
            for rival in {other for name in node.values for other in host.operation.Parameters.rivals(name)}:
                host.unset(rival)
            for name, value in node.values.items():
                if name in host.operation.Parameters.model_fields:
                    host.values[name] = {**host.value(name), **value} if isinstance(value, dict) else value
            for name in node.origins.keys() - node.values.keys():
                host.values.pop(name, None)
            host.others = node.others or host.others
            host.origins |= node.origins
            host.told |= node.told

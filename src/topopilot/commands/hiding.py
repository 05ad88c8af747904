"""The command Hide, which takes out layers, kinds of point or values."""

from collections.abc import Sequence

from topopilot.commands.chain_edits import remove
from topopilot.commands.conditions import opposite
from topopilot.commands.editing import Editing, all_met, any_met, kinds_in, overlap
from topopilot.commands.plan import Item
from topopilot.commands.roles import all_slots, is_adjustment, is_filter, names_quantities
from topopilot.commands.setting import apply_setting
from topopilot.commands.types import Hide, Option, Remove, Setting, Thing
from topopilot.commands.values import assign


def hide(editing: Editing, command: Hide) -> bool:
    thing = command.thing
    nodes = [op for term in thing.terms for op in term.operations if is_filter(op) or is_adjustment(op)]
    are_steps = nodes and all(set(term.operations) & set(nodes) for term in thing.terms)
    if are_steps and not (thing.data or thing.pointer or thing.settings):
        if any(term.settings for term in thing.terms):
            editing.caveat(f"I removed the whole {nodes[0].label}")
        return remove(editing, Remove(tuple(nodes)))
    items = editing.as_described(thing)
    if editing.before.items and not items and thing.pointer == "field" and not (thing.terms or thing.data):
        _hide_backdrops(editing, command.words)
    if bounded := [setting for setting in thing.settings if setting.bounds or setting.ranking]:
        kept = [opposite(setting) for setting in bounded]
        editing.doubt(f"To hide {thing.words!r}, I keep those on the other side of that bound")
        return all(one and apply_setting(editing, one, [items]) for one in kept)
    if settings := thing.result_settings:
        return all_met(any_met(_take_out(editing, item, setting) for item in items) for setting in settings)
    is_all_asked_for = len(items) == len(editing.plan.items) and items and all(item.is_new for item in items)
    if is_all_asked_for and not (thing.terms or thing.data):
        editing.doubt(f"I found nothing besides what you asked for that {thing.words!r} could mean")
        return True
    editing.ruled_out += [] if thing.place else [thing]
    if not command.corrects and any(thing.terms and thing.terms == shown.terms for shown in editing.shown):
        editing.doubt(f"You both asked for {thing.words!r} and ruled it out, and I left it out")
    for item in items:
        slot, unwanted = item.kinds_slot, kinds_for(item, thing) or editing.kinds_followed_up(item)
        if slot and unwanted and (left := without_kinds(item, item.kinds or slot.meaning.everything, unwanted)):
            item.analysis[0].set(slot.parameter, left, editing.origin(command.words))
        else:
            editing.drop([item])
    # To "remove the time mean" may be to subtract it, so it isn't met by there being no picture of it.
    is_moot = bool(thing.results) or not (
        thing.is_pointer or any(names_quantities(t.operations[0]) for t in thing.terms)
    )
    return bool(items) or (is_moot and not thing.place)


def _hide_backdrops(editing: Editing, words: str) -> None:
    """Tracks draw their field behind them, where it has no layer of its own."""
    slots = (slot for slot in all_slots("choice") if "underlying field" in slot.meaning.part)
    off = Setting(tuple(Option(slot.operation, ((slot.parameter, False),)) for slot in slots), words=words)
    for item in editing.plan.items:
        assign(editing, item.nodes[-1], off)


def _take_out(editing: Editing, item: Item, setting: Setting) -> bool:
    """As in "remove the 0.2 contour". What has just the values that are named goes whole."""
    for option in setting.options:
        for name, unwanted in option.values if (node := item.node(option.operation)) else ():
            assert node
            if (present := node.value(name)) == unwanted:
                editing.drop([item])
                return True
            if isinstance(present, tuple) and isinstance(unwanted, tuple) and set(unwanted) < set(present):
                node.set(name, tuple(one for one in present if one not in unwanted), editing.origin(setting.words))
                return True
    return False


def without_kinds(item: Item, kinds: Sequence[str], unwanted: Sequence[str]) -> tuple[str, ...]:
    """To take the 1-saddles from the saddles leaves the family's other members."""
    assert item.kinds_slot
    known = [kind for kind in item.kinds_slot.meaning.names if isinstance(kind, str)]
    left: list[str] = []
    for kind in kinds:
        members = [other for other in known if other != kind and overlap([other], [kind]) and other.endswith(kind)]
        if not overlap([kind], unwanted):
            left.append(kind)
        elif kind not in unwanted:
            left += [member for member in members if member not in unwanted]
    return tuple(left)


def kinds_for(item: Item, thing: Thing) -> tuple[str, ...]:
    options = (option for term in thing.results for option in term.options if item.node(option.operation))
    return tuple(kind for option in options for kind in kinds_in(option))

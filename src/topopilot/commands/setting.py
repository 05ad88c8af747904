"""The command Set, which finds the nodes that each of its values is for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from topopilot.commands.binding import is_for_loaders, is_look, things_of
from topopilot.commands.chain_edits import awaits_threshold, follow, insert, is_valid
from topopilot.commands.chains import implied_term, prepare
from topopilot.commands.editing import Editing, all_met, any_met, kinds_in
from topopilot.commands.page import is_for_page
from topopilot.commands.plan import Item, PlanNode, data_type, has_several, with_inputs
from topopilot.commands.roles import Role, Slot, guardrails, is_filter, role
from topopilot.commands.types import (
    Change,
    Insert,
    Option,
    Scaled,
    Set,
    Setting,
    Term,
    Thing,
)
from topopilot.commands.values import assign, node_for
from topopilot.workflow.guardrails import Matches
from topopilot.workflow.registry import operation_named


def set_values(editing: Editing, command: Set) -> bool:
    thing = command.thing
    if command.node:
        return _set_node(editing, command)
    if thing is None:
        return all_met(apply_setting(editing, setting) for setting in command.settings)
    options = [option for setting in command.settings for option in setting.options]
    if (
        thing.data
        and not thing.terms
        and options
        and all(role(option.operation) is Role.PREPARATION for option in options)
    ):
        terms = (
            Term(tuple(o._replace(values=()) for o in one.options), (one,), words=one.words) for one in command.settings
        )
        return all_met(insert(editing, Insert(term, thing)) for term in terms)
    kinds = tuple(kind for term in thing.results for option in term.options for kind in kinds_in(option))
    items = editing.as_described(thing)
    if items and (parts := [_some_apart(editing, item, command, thing) for item in items]) != items:
        items = parts
    elif not all(
        "colors" in dict(one.options[0].values) for one in (*thing.settings, *command.settings) if one.options
    ):
        items = [editing.parted(item, kinds) for item in items]
    in_place = editing.find(Thing(pointer="all", place=thing.place))
    if not items and kinds:
        # The maxima of a tree have no node of their own.
        items = [item for item in in_place if item.analysis and item.kinds_slot is None]
    if not thing.results and not thing.is_pointer:
        scopes = [items, [item for item in in_place if editing.owner(item) is editing.binding.of(thing)]]
    else:
        scopes = [items, in_place] if thing.pointer in ("it", "them") else [items]
    editing.mention(items or editing.last)
    for node in (item.nodes[-1] for item in editing.plan.items if command.alone and item not in items):
        for rail in guardrails(node.operation, Matches):
            if any(one.option_for(rail.other) for one in (*thing.settings, *command.settings)):
                node.set(rail.parameter, node.value(rail.parameter), editing.origin(command.words))
    settings = (*(one for term in thing.terms for one in term.settings if items), *thing.settings, *command.settings)
    # The size of "the field" isn't that of the points on it.
    own = scopes[:1] if thing.pointer == "field" and items and not thing.data else scopes
    return all_met(apply_setting(editing, one, own if is_look(one) else scopes, kinds) for one in settings)


def _some_apart(editing: Editing, item: Item, command: Set, thing: Thing) -> Item:
    """A look for "the highest maximum" or "the 0.2 contour" is for a layer of those, and the others stay."""
    settings = [*thing.result_settings, *command.settings]
    if not item.analysis or not any(map(is_look, settings)) or command.alone:
        return item
    node, rest = item.analysis[0], dict[str, tuple[float, ...]]()
    for option in filter(None, (one.option_for(node.operation) for one in settings)):
        lists = ((name, node.value(name), value) for name, value in option.values if isinstance(value, tuple))
        rest |= {
            name: tuple(v for v in had if v not in value) for name, had, value in lists if set(value) < set(had or ())
        }
    picks = (one for one in thing.settings if thing.is_pointer and not one.negated and one.option_for(node.operation))
    is_picked = "ones" in thing.words.lower().split() and any(picks)
    is_level = "singular" in thing.claims and has_several(item) and any(term.settings for term in thing.results)
    if not (rest or is_picked or is_level or any(one.bounds or one.ranking for one in thing.settings)):
        return item
    editing.plan.items.append(part := editing.duplicate(item))
    for name, others in rest.items():
        node.set(name, others, editing.origin(thing.words))
    editing.caveat(f"I gave {thing.words!r} a layer of its own, and kept the others")
    return part


def apply_setting(
    editing: Editing,
    setting: Setting,
    scopes: Sequence[Sequence[Item]] | None = None,
    kinds: tuple[str, ...] = (),
    is_alone: bool = False,
) -> bool:
    """To every node that takes it, in the first scope that has one. Or else to a node that it brings with it.

    If it `is_alone`, it changes nothing that other items share, and so leaves fields as they are.
    """
    if setting.repeats:
        setting = _for_last_number(editing, setting)
    setting = _for_last_opacity(editing, setting)
    if not setting.options:
        return False
    if is_for_page(setting) and not setting.negated:
        things = list(things_of(editing.command))
        is_pointed_at = any(
            thing.place or (isinstance(editing.command, Set) and (thing.terms or "of_field" in thing.claims))
            for thing in things
        )
        editing.page_settings.append((setting, scopes[0] if scopes else (), is_pointed_at))
        return True
    if is_for_loaders(setting):
        return not is_alone and _set_on_loaders(editing, setting)
    is_relative = any(isinstance(value, Scaled) for option in setting.options for _, value in option.values)
    if {role(option.operation) for option in setting.options} == {Role.PREPARATION} and not (scopes or is_relative):
        term = Term(tuple(option._replace(values=()) for option in setting.options), (setting,), words=setting.words)
        return insert(editing, Insert(term), editing.binding.of(editing.command))
    scopes = scopes or list(_scopes(editing, setting))
    setting = _for_its_result(setting, [item for items in scopes for item in items])
    for items in scopes:
        hosts = [(node, item) for item in items for node in _hosts(item, setting)]
        if meant := _followed_up(editing, setting, hosts):
            items, hosts = meant, [(node, item) for node, item in hosts if item in meant]
        hosts = _for_one_operation(editing, setting, _for_color(editing, setting, hosts))
        met = all_met if setting.negated and hosts else any_met
        if met(assign(editing, node, setting, item, kinds) for node, item in hosts):
            _set_on_fields(editing, setting, [] if is_alone else items)
            return True
    if not is_alone and _set_on_fields(editing, setting, None):
        return True
    for items in scopes if not setting.negated else ():
        implied = [(item, found) for item in items if (found := implied_term(setting.options, setting.words, item))]
        if is_alone:
            implied = [
                (item, term)
                for item, term in implied
                if term.role is Role.FOLLOWER or (item.analysis and term.role is Role.PREPARATION)
            ]
        followed = [(item, term) for item, term in implied if term.role is not Role.DERIVATION]
        for item, term in followed:
            term = replace(term, settings=(setting,))
            if term.role is Role.PREPARATION:
                prepare(editing, item, node_for(editing, term.options[0], term))
            else:
                follow(editing, term, [item])
        if implied:
            term, dataset = replace(implied[0][1], settings=(setting,)), editing.owner(implied[0][0])
            return bool(followed) or insert(editing, Insert(term), dataset)
    if on_page := tuple(option for option in setting.options if role(option.operation) is Role.PAGE):
        return not (is_alone or setting.negated) and apply_setting(editing, replace(setting, options=on_page))
    values = [value for option in setting.options for _, value in option.values]
    is_moot = setting.negated and not any(
        item.node(*(one.operation for one in setting.options)) for item in editing.plan.items
    )
    return not is_alone and bool(values) and (is_moot or all(value is Change.DEFAULT for value in values))


def _followed_up(editing: Editing, setting: Setting, hosts: Sequence[tuple[PlanNode, Item]]) -> list[Item]:
    """Empty unless it is meant for fewer of the items than it would change."""
    if not hosts[1:]:
        return []
    reached, names = list[Item](), list[str]()
    for node, item in hosts:
        option, given = setting.option_for(node.operation), data_type(item.chain)
        values = dict(option.values if option else ())
        idle = node.operation.needless(node.values | values, given) if given and node.role is Role.EMBEDDING else ()
        reached += [item] * any(name not in idle for name in values)
        names += [*values, *filter(None, map(node.operation.Parameters.depends_on.get, values))]
    return meant if (meant := editing.followed_up(reached, names)) != reached else []


def _for_its_result(setting: Setting, items: Sequence[Item]) -> Setting:
    """Of the results in a chain that a condition could be about, it is about the one named, or else the last."""
    for item in items if (setting.bounds or setting.ranking) and not any(_lacks(i, setting) for i in items) else ():
        named = [node for node in item.analysis if node.operation in setting.beside]
        for node in reversed([*item.analysis, *named]):
            made = node.operation.gives
            own = [
                option
                for option in setting.options
                if option.operation is node.operation
                or (is_filter(option.operation) and issubclass(made, option.operation.takes[0].data))
            ]
            if own:
                return replace(setting, options=tuple(own))
    return setting


def _for_one_operation(
    editing: Editing, setting: Setting, hosts: list[tuple[PlanNode, Item]]
) -> list[tuple[PlanNode, Item]]:
    """A value that would change different parameters of different results is for the latest of them."""
    if any(node.role is Role.EMBEDDING for node, _ in hosts) or setting.negated:
        return hosts
    given = [tuple(dict(option.values)) for node, _ in hosts if (option := setting.option_for(node.operation))]
    if len({names[:1] for names in given if names}) < 2:
        return hosts
    editing.doubt(f"I took {setting.words!r} to be for the {hosts[-1][0].operation.label} alone")
    return [host for host in hosts if host[0].operation is hosts[-1][0].operation]


def _for_color(editing: Editing, setting: Setting, hosts: list[tuple[PlanNode, Item]]) -> list[tuple[PlanNode, Item]]:
    """A colour that is for no layer in particular goes to points and lines, before contours, regions or a field."""
    painted = {option.operation for option in setting.options if "colors" in dict(option.values)}
    marks = [(node, item) for node, item in hosts if node.operation in painted]
    if not marks or any(thing.pointer == "all" for thing in things_of(editing.command)):
        return hosts
    if any(item.occupies == "overlay" and (node, item) not in marks for node, item in hosts):
        editing.doubt(f"I took {setting.words!r} to be for the {marks[0][1].chain[-1].operation.label} alone")
    return marks


def _for_last_opacity(editing: Editing, setting: Setting) -> Setting:
    """After "at 40% opacity", "make it 60%" is no threshold."""
    is_share = setting.words.removesuffix("%").replace(".", "").isdigit() and setting.words.endswith("%")
    if not (is_share and setting.options) or editing.answering or any(item.is_new for item in editing.plan.items):
        return setting
    drawn = (item.nodes[-1] for item in editing.before.items)
    if not (operations := dict.fromkeys(node.operation for node in drawn if "opacity" in editing.last_turn.gave(node))):
        return setting
    editing.caveat(f"I took {setting.words!r} for the opacity")
    share = (("opacity", setting.options[0].values[0][1]),)
    return replace(setting, options=tuple(Option(operation, share) for operation in operations))


def _for_last_number(editing: Editing, setting: Setting) -> Setting:
    """That of this request, or else the one that the last request gave."""
    slots = list(editing.numbered)
    if editing.command.bare:
        present = {node.operation for item in editing.plan.items for node in item.nodes}
        able = (one for one in setting.options if one.operation in present or role(one.operation) is Role.PREPARATION)
        setting = replace(setting, options=tuple(filter(is_valid, able)))
    if editing.command.bare and not editing.command.corrects and (new := [i for i in editing.plan.items if i.is_new]):
        # It answers a question that would otherwise be asked.
        lacking = [Slot(s.operation, name) for i in new for s in i.chain for name in s.operation.lacking(s.values)]
        rails = [item.rail for item in new if item.rail and awaits_threshold(item)]
        rails = [rail for rail in rails if rail.question or setting.words.startswith("at ")]
        slots = [*lacking, *(Slot(rail.preparation, rail.preparation.positional) for rail in rails)]
        options = [option for option in setting.options if (option.operation, option.values[0][0]) in slots]
        return replace(setting, options=tuple(options[:1]), repeats=False)
    for entry in editing.history.shown[-1].nodes if editing.history.shown and not slots else ():
        given = (
            name for name, origin in entry.origins.items() if origin.kind in ("user", "answer") and not origin.kept
        )
        slots += [Slot(operation_named(entry.op), name) for name in given]
    given_slots = list(slots)
    slots += [
        Slot(slot.operation, rival)
        for slot in given_slots
        for rival in slot.operation.Parameters.rivals(slot.parameter)
    ]
    options = [option for option in setting.options if (option.operation, option.values[0][0]) in slots]
    direct = [option for option in options if (option.operation, option.values[0][0]) in given_slots]
    if options and not direct:
        editing.doubt(f"I took {setting.words!r} to be the {options[0].values[0][0]}")
    options = direct or options
    if not options:
        nodes = [node for item in editing.plan.items for node in item.nodes]
        held = {(node.operation, name) for node in nodes for name in node.values}
        options = [option for option in setting.options if (option.operation, option.values[0][0]) in held]
        if len(options) == 1:
            editing.doubt(f"I took {setting.words!r} to be the {options[0].values[0][0]}")
    if len(options) > 1:
        options.sort(key=lambda option: not is_valid(option))
        editing.doubt(f"I took {setting.words!r} to be the {options[0].values[0][0]}")
    editing.command = replace(editing.command, corrects=True)
    return replace(setting, options=tuple(options[:1]), repeats=False)


def _hosts(item: Item, setting: Setting) -> Iterator[PlanNode]:
    """The last node of the item that takes the setting, and the same node of its further inputs."""
    if node := item.node(*(option.operation for option in setting.options)):
        yield node
        others = (other for owner in item.chain for other in owner.others)
        yield from (twin for other in others for twin in other[1:] if twin.operation is node.operation and twin == node)


def _scopes(editing: Editing, setting: Setting) -> Iterator[Sequence[Item]]:
    """What was last mentioned, all that this request mentioned, and the whole picture."""
    items = editing.plan.items
    if editing.answering and (lacking := [item for item in items if _lacks(item, setting)]):
        yield lacking
    yield editing.last
    yield [item for item in items if item in editing.mentioned]
    # After data was named that is still to be drawn, a value waits for it.
    if not editing.named or any(editing.owner(item) is editing.named[-1] for item in items):
        yield items


def _lacks(item: Item, setting: Setting) -> bool:
    names = {name for option in setting.options for name, _ in option.values}
    return any(names & set(node.operation.lacking(node.values)) for node in _hosts(item, setting))


def _set_on_fields(editing: Editing, setting: Setting, items: Sequence[Item] | None) -> bool:
    """The field that "it" means keeps up with the items that are made from it."""
    datasets = editing.named if items is None else {editing.owner(item) for item in items}
    nodes = [next((s for s in reversed(one.chain) if setting.option_for(s.operation)), None) for one in datasets]
    return any_met(assign(editing, node, setting) for node in nodes if node)


def _set_on_loaders(editing: Editing, setting: Setting) -> bool:
    dataset = editing.binding.of(setting)
    chains = [dataset.load(), *(item.chain for item in editing.plan.items if editing.owner(item) is dataset)]
    editing.named = list(dict.fromkeys([*editing.named, dataset]))
    return all_met(assign(editing, chain[0], setting) for chain in chains)


def _set_node(editing: Editing, command: Set) -> bool:
    """A form's edit. What the file decided is decided anew for another file."""

    found = [
        (node, item)
        for item in editing.plan.items
        for node in with_inputs(item.nodes)
        if node.source_id == command.node
    ]
    for node, item in found:
        for setting in command.settings:
            if any(name == "path" for option in setting.options for name, _ in option.values):
                for name in [name for name, origin in node.origins.items() if origin.kind == "file"]:
                    node.unset(name)
            assign(editing, node, setting, item)
    return bool(found)

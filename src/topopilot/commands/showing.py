"""The commands that put something in the picture: Show and Replace."""

from collections.abc import Sequence
from dataclasses import replace

from topopilot.commands.asking import asked_items
from topopilot.commands.binding import is_look
from topopilot.commands.carried import drop_units
from topopilot.commands.chain_edits import awaits_threshold, insert
from topopilot.commands.chains import branches, can_lead_to, decline, item_for, refuse
from topopilot.commands.editing import Editing, kinds_in
from topopilot.commands.hiding import hide, kinds_for, without_kinds
from topopilot.commands.merging import merges, twin_of, unfilter
from topopilot.commands.panes import place
from topopilot.commands.plan import Item, PlanNode, copied, data_type, fits, outline, paths_of, plan_of, same_data
from topopilot.commands.roles import Role, fills_pane, guardrails, is_charted, is_filter, role
from topopilot.commands.setting import apply_setting, set_values
from topopilot.commands.types import Hide, Insert, Paint, Replace, Set, Setting, Show, Thing
from topopilot.workflow.guardrails import ShownWith


def show(editing: Editing, command: Show) -> bool:
    thing, old = command.thing, [item for item in editing.plan.items if not item.is_new]
    editing.shown.append(thing)
    if command.mode == "beneath":
        last = editing.last
        if last and all(item in last and item.occupies == "overlay" for item in editing.plan.items):
            editing.binding.rebind(thing, editing.owner(last[0]))
            _show_one(editing, replace(command, mode="also"), is_one_of_several=False)
        editing.last = last
        return True
    if (
        (command.bare or command.joined or any(item.is_new and not item.kinds_slot for item in editing.last))
        and command.mode in ("", "also")
        and _only_colors(thing)
        and _has_those_kinds(editing, thing)
    ):
        return set_values(editing, Set((), thing))
    if "stressed" in command.claims and any(map(is_look, thing.settings)) and _is_on_show(editing, command):
        return set_values(editing, Set((), thing))
    if pane := _pane_with_its_field(editing, command):
        editing.binding.rebind(thing := replace(thing, place="", pointer=""), editing.owner(pane[0]))
        command = replace(command, thing=thing, mode=command.mode or "also")
        return _show_of_pane(editing, command, pane) if _is_chart(thing) else _show_in_each(editing, command, [pane])
    if thing.is_pointer and (items := _pointed_at(editing, thing)):
        return _show_again(editing, command, items)
    if thing.is_pointer and thing.pointer == "them" and not thing.terms:
        # "A marker on every dip" has nothing to point at yet, and is no picture of the field.
        editing.retry.append(Set(thing.settings, Thing(pointer="them"), words=command.words))
        return True
    dataset = editing.binding.of(thing)
    if command.mode == "instead" and old and not dataset.is_on_show and not thing.terms and not thing.place:
        return replace_thing(editing, Replace(None, thing))
    is_other_field = thing.data and not (dataset.is_on_show or thing.terms or thing.place)
    if command.bare and command.mode == "also" and is_other_field and any(item.analysis for item in old):
        editing.doubt(f"I took {thing.words!r} for a field to add, and not for the same picture of it")
    names_data = thing.data.paths or thing.data.arrays or any(term.operands for term in thing.terms)
    several = len(editing.group) > 1 and not names_data
    if several and thing.pointer == "it":
        several = any(earlier.pointer == "all" for earlier in editing.shown)
        editing.doubt(f"I took {thing.words!r} to be of {'each' if several else 'the last'} of the fields")
    datasets = [one for one in editing.group if _suits(one.load(), thing)] if several else []
    if several and (there := editing.in_pane(thing.place)):
        datasets = [one for one in datasets if one in map(editing.owner, there)]
    if several and command.mode == "instead":
        datasets = [one for one in datasets if any(i.analysis and editing.owner(i) is one for i in old)] or datasets
    if not several and (panes := _compared_panes(editing, thing)):
        return _show_in_each(editing, command, panes)
    joined, met = command.joined, True
    for one in datasets or [dataset]:
        editing.binding.rebind(thing, one)
        met &= _show_one(editing, replace(command, joined=joined), is_one_of_several=len(datasets) > 1)
        joined = True
    if names_data:
        editing.name(dataset, command.joined and not thing.results and not any(i.analysis for i in editing.last))
    return met


def _compared_panes(editing: Editing, thing: Thing) -> list[list[Item]]:
    """Those that show the thing's field alike, but for a value such as the step or the threshold."""
    is_overlay = thing.results and not any(fills_pane(op) for op in thing.results[-1].operations)
    if not is_overlay or thing.place or thing.without or thing.having(Role.DERIVATION) or editing.placed:
        return []
    dataset, panes = editing.binding.of(thing), [pane for pane in editing.plan.panes if pane[0].occupies != "pane"]
    panes = [pane for pane in panes if all(editing.owner(item) is dataset for item in pane)]
    shapes = {tuple((item.quantity, item.nodes[-1].operation) for item in pane) for pane in panes}
    ways = {tuple(outline(item.chain[: len(item.chain) - len(item.analysis)]) for item in pane) for pane in panes}
    return panes if len(shapes) == 1 and len(ways) > 1 and not any(pane[0].is_new for pane in panes) else []


def _show_in_each(editing: Editing, command: Show, panes: Sequence[list[Item]]) -> bool:
    """Each pane is edited as if it were the whole picture, with its own field and threshold."""
    whole, shown, met = editing.plan.items, list[Item](), True
    rest = [item for item in whole if all(item not in pane for pane in panes)]
    for pane in panes:
        editing.plan.items = list(pane)
        met &= _show_of_pane(editing, command, pane)
        shown += [item for item in editing.last if item in editing.plan.items]
        rest += editing.plan.items
    whole[:] = rest
    editing.plan.items = whole
    editing.mention(shown, command.joined)
    return met


def _show_of_pane(editing: Editing, command: Show, pane: Sequence[Item]) -> bool:
    """It is made of the pane's field, with the pane's threshold."""
    editing.binding.of(command.thing).chain = copied(pane[-1].data)
    threshold = next(filter(None, (item.preparation for item in pane if item.analysis)), None)
    met = _show_one(editing, command, is_one_of_several=False)
    for item in editing.last:
        if threshold and item.is_new and item.rail and awaits_threshold(item) and not item.preparation:
            item.prepare(threshold.copy())
    return met


def _pane_with_its_field(editing: Editing, command: Show) -> list[Item]:
    """The layers of the pane that a result is said to be of, or to go in where others show the data another way."""
    thing, there = command.thing, editing.in_pane(command.thing.place) if editing.before.panes[1:] else []
    if not there or not thing.having(Role.DESCRIPTOR, Role.EMBEDDING) or any(item.is_new for item in there):
        return []
    dataset = editing.binding.of(thing) if thing.data.paths or thing.data.arrays else editing.owner(there[-1])
    if any(editing.owner(item) is not dataset for item in there):
        return []
    if "of_pane" in thing.claims:
        return there
    others = [item for item in editing.plan.items if item not in there and editing.owner(item) is dataset]
    thresholds = {outline([item.preparation]) for item in (*there, *others) if item.preparation}
    differs = any(not same_data(item.data, there[-1].data) for item in others) or len(thresholds) > 1
    is_chart = there[0].occupies == "pane" or _is_chart(thing)
    return there if differs and not is_chart and "moved" not in command.claims else []


def _is_chart(thing: Thing) -> bool:
    return any(is_charted(operation) for term in thing.results[-1:] for operation in term.operations)


def _suits(chain: Sequence[PlanNode], thing: Thing) -> bool:
    first = next(iter(thing.having(Role.DERIVATION, Role.DESCRIPTOR)), None)
    kinds = tuple(loader.gives for loader in thing.data.loaders)
    is_that_kind = not kinds or first or not (given := data_type(chain)) or issubclass(given.data, kinds)
    return bool(is_that_kind) and (not first or any(fits(chain, op) for op in first.operations))


def _only_colors(thing: Thing) -> bool:
    values = [value for setting in thing.settings for option in setting.options for _, value in option.values]
    are_looks = all(role(option.operation) is Role.EMBEDDING for one in thing.settings for option in one.options)
    return are_looks and any(isinstance(value, Paint) for value in values) and not thing.data


def _is_on_show(editing: Editing, command: Show) -> bool:
    """To "make" such a thing red changes its look, and no more."""
    thing = command.thing
    is_plain = not (command.mode or thing.place or thing.data or thing.having(Role.PREPARATION, Role.DERIVATION))
    found = editing.find(thing) if is_plain else []
    return bool(found) and all(set(kinds_for(item, thing)) <= set(item.kinds or ()) for item in found)


def _has_those_kinds(editing: Editing, thing: Thing) -> bool:
    """Whether the points are on show already, perhaps as the nodes of a tree."""
    kinds = [kind for term in thing.results for option in term.options for kind in kinds_in(option)]
    trees = (item for item in editing.plan.items if item.analysis and not item.kinds_slot and item.embedding)
    options = (one.option_for(item.nodes[-1].operation) for item in trees for one in thing.settings)
    painted = any(isinstance(value, Paint) for option in filter(None, options) for _, value in option.values)
    return bool(kinds) and (
        painted or any(set(kinds_for(item, thing)) < set(item.kinds or ()) for item in editing.find(thing))
    )


def _pointed_at(editing: Editing, thing: Thing) -> list[Item]:
    """Empty where "it" is a field that is still to be drawn."""
    said = thing.words.lower().split()
    if thing.place and ("to" in said or {"them", "it"} & {*said[:1]}):  # It is where they go, not where they are.
        thing = replace(thing, place="")
    if followers := thing.results:
        items = editing.find(replace(thing, place="")) or editing.find(Thing(pointer="them"))
        return [item for item in items if item.node(*followers[0].operations) or can_lead_to(item, followers[0])]
    if editing.last or (thing.pointer == "them" and any(item.is_new for item in editing.plan.items)):
        return editing.find(thing)
    if thing.pointer == "all" and editing.mentioned:
        return editing.find(thing)
    if editing.asked and thing.pointer in ("them", "it") and not editing.named:
        return asked_items(editing)
    return [] if editing.named and any(not one.is_on_show for one in editing.named) else editing.find(thing)


def _show_again(editing: Editing, command: Show, items: list[Item]) -> bool:
    thing, met = command.thing, True
    if thing.place and thing.pointer == "them" and not thing.terms:
        items = [editing.parted(item, editing.kinds_followed_up(item)) for item in items]
    if thing.place and thing.pointer == "it" and editing.plan.panes[1:] and items == editing.plan.items:
        items = [item for item in items if editing.last_turn.changed(item)] or items
        editing.caveat(f"I had to guess which pane {thing.words!r} means")
    further = [term.operations[0] for term in thing.results if not any(item.node(*term.operations) for item in items)]
    is_further = any(
        thing.place or ((command.mode == "also" or command.joined) and fills_pane(op))
        for op in further
        if not is_filter(op)
    ) and not any(branches(item, thing.results[0]) for item in items)
    is_alone = all([item] in editing.plan.panes for item in items)  # To move it would change nothing.
    if is_further or (thing.place == "new" and is_alone and not further and (thing.terms or thing.settings)):
        items = [editing.duplicate(item) if item in editing.plan.items else item for item in items]
        editing.plan.items += items
    if command.mode == "also" and any(map(is_look, thing.settings)) and not all(map(is_look, thing.settings)):
        items = [_another_like(editing, item, thing) for item in items]
    for item in items:
        if item not in editing.plan.items:
            _add(editing, command, item, list(filter(None, [twin_of(editing, item)])))
    for item in items if thing.pointer == "all" and not (thing.settings or thing.terms) else ():
        unfilter(editing, item, thing)
    editing.mention(items, command.joined and not is_further)
    for term in thing.terms:
        met &= insert(editing, Insert(term, Thing(pointer="them")), editing.owner(items[0]))
    items = [item for item in editing.last if item.node(*thing.results[-1].operations)] if thing.results else items
    for item in items:
        decline(editing, item, thing.without, thing.words)
        is_there = thing.pointer == "all" and item in editing.in_pane(thing.place)
        if (thing.place and not is_there) or (item.occupies == "pane" and item.is_new):
            place(editing, item, thing.place, with_last=item is not items[0])
    if command.mode == "alone" or (command.mode == "only" and not thing.settings):
        kept = items if thing.pointer == "them" and command.mode == "alone" else editing.last
        editing.drop(_within_reach(editing, [item for item in editing.plan.items if item not in kept]))
    return _apply_all(editing, thing.settings, items) and met


def _another_like(editing: Editing, item: Item, thing: Thing) -> Item:
    """ "One at 2 in blue" is a layer of its own."""
    options = filter(None, (one.option_for(node.operation) for one in thing.settings for node in item.analysis[:1]))
    if item.is_new or not (
        lists := [name for own in options for name, value in own.values if isinstance(value, tuple)]
    ):
        return item
    editing.plan.items.append(item := editing.duplicate(item))
    for name in lists:
        item.analysis[0].unset(name)
    return item


def _show_one(editing: Editing, command: Show, is_one_of_several: bool) -> bool:
    thing = command.thing
    item = item_for(editing, thing)
    kinds = item.kinds or ()
    last, mentioned = editing.last, list(editing.mentioned)
    # A colormap is for points only once a column colours them.
    settings = sorted(thing.settings, key=lambda one: not any("color_by" in dict(own.values) for own in one.options))
    loose = [setting for setting in settings if not apply_setting(editing, setting, [[item]], kinds, is_alone=True)]
    editing.last, editing.mentioned = last, mentioned
    twin = twin_of(editing, item)
    if twin and not twin.is_new and kinds:
        editing.added_kinds[twin] = (*editing.added_kinds.get(twin, ()), *kinds)
    if twin and merges(editing, command, twin, item):
        if thing.place:
            place(editing, twin, thing.place, with_last=False)
        shown = twin
    else:
        victims = (
            _most_like(editing, item)
            if command.mode == "instead" and not (command.joined or _made_room(editing))
            else []
        )
        victims = victims or _displaced(editing, command, item)
        _add(editing, replace(command, joined=command.joined and not is_one_of_several), item, victims)
        shown = item
    editing.mention([shown], command.joined)
    _narrow(editing, command, shown)
    editing.page_settings = [(one, [shown] if own == [item] else own, flag) for one, own, flag in editing.page_settings]
    return _apply_all(editing, loose, editing.last)


def _apply_all(editing: Editing, settings: Sequence[Setting], items: Sequence[Item]) -> bool:
    """Those that nothing takes yet are tried again when the request's other commands are done."""
    for setting in settings:
        if not apply_setting(editing, setting, [items], is_alone=True) and not apply_setting(editing, setting):
            editing.retry.append(Set((setting,), words=setting.words))
    return True


def _displaced(editing: Editing, command: Show, new: Item) -> list[Item]:
    """With no "also" or "instead", a result may be meant to join those on show or to take their place."""
    old = [item for item in editing.plan.items if not item.is_new and item not in editing.mentioned]
    if (
        command.mode
        or editing.adds_to_picture
        or editing.answering
        or not (new.analysis and editing.owner(new).is_on_show)
    ):
        return []
    if command.thing.data.paths and old:
        if any(not item.node(new.chain[-1].operation) for item in old):
            editing.doubt("You named the file again, so I started a new picture")
        editing.drop(old)
        return []
    rivals = [item for item in old if item.analysis and item.occupies == new.occupies == "overlay"]
    alike = [item for item in rivals if item.nodes[-1].operation is new.nodes[-1].operation][-1:]
    if rivals:
        label = (alike or rivals)[-1].chain[-1].operation.label
        editing.doubt(f"I put that in place of the {label}" if alike else f"I kept the {label} on show too")
    return alike


def _made_room(editing: Editing) -> bool:
    """Whether this request has hidden a result, which is then all that "instead" replaces."""
    return any(thing.results for thing in editing.ruled_out) and len(editing.plan.items) < len(editing.before.items)


def _most_like(editing: Editing, new: Item) -> list[Item]:
    """What "instead" replaces: that which is drawn the same way, or else the last result."""
    items = [item for item in editing.plan.items if not item.is_new] or editing.plan.items
    drawn_by = new.embedding and new.embedding.operation
    alike = [item for item in items if item.embedding and item.embedding.operation is drawn_by]
    alike = alike or [item for item in items if item.occupies == new.occupies]
    earlier = plan_of(editing.history.shown[-2]).items if not alike and editing.history.shown[1:] else []
    if len(earlier) > len(items) and any(item.occupies == new.occupies for item in earlier):
        editing.doubt("I put that in place of what was last removed")
        return []
    victims = alike or [item for item in items if item.analysis] or items
    may_join = getattr(editing.command, "is_afterthought", False) and not victims[-1].is_new if victims else False
    if len({item.chain[-1].operation for item in victims}) > 1 or (not alike and (len(items) > 1 or may_join)):
        editing.doubt(f"I put that in place of the {victims[-1].chain[-1].operation.label}")
    return [item for item in victims if item.chain[-1].operation is victims[-1].chain[-1].operation][-1:]


def _add(editing: Editing, command: Show, item: Item, victims: Sequence[Item] = ()) -> None:
    items, thing = editing.plan.items, command.thing
    if not editing.owner(item).is_on_show and not (editing.adds_to_picture or victims):
        old = [other for other in items if not other.is_new and other not in editing.mentioned]
        if any(other.analysis and paths_of(other.chain[0]) == paths_of(item.chain[0]) for other in old):
            editing.doubt(f"I put {thing.words!r} in place of the whole picture")
        editing.drop(old)
    for victim in victims:
        item.pane = victim.pane
        item.pane_settings = victim.pane_settings if "pane" not in (item.occupies, victim.occupies) else {}
        if item.rail and not item.preparation and item.rail.waiver not in item.analysis[0].origins and victim.rail:
            item.prepare(victim.preparation and victim.preparation.copy())
        ours, theirs = item.chain[-1], victim.chain[-1]
        if item.analysis and ours.operation.Parameters is theirs.operation.Parameters:
            for rival in {other for name in ours.values for other in ours.operation.Parameters.rivals(name)}:
                theirs.unset(rival)
            ours.values, ours.origins = theirs.values | ours.values, theirs.origins | ours.origins
        for rail in guardrails(victim.nodes[-1].operation, ShownWith):
            companions = [other for other in items if other.pane == victim.pane and other.node(rail.companion)]
            editing.drop(companions if victim.node(rail.subject) and not item.node(rail.subject) else [])
    editing.drop(victims)
    items.append(item)
    if thing.place or not victims or (item.occupies == "pane") != (victims[0].occupies == "pane"):
        place(editing, item, thing.place, with_last=command.joined)
    if item.occupies == "background" and not editing.adds_to_picture and item.nodes[-1].values.get("opacity") is None:
        covered = (other for other in items if other.pane == item.pane and other.occupies == "background")
        editing.drop([other for other in covered if not other.is_new and other not in editing.mentioned])


def _within_reach(editing: Editing, others: list[Item]) -> list[Item]:
    """An "only" for what was given a pane leaves the other panes alone."""
    panes = {item.pane for item in editing.last}
    is_placed = any(item in editing.placed for item in editing.last)
    return [item for item in others if item.pane in panes or not is_placed] if panes else others


def _narrow(editing: Editing, command: Show, shown: Item) -> None:
    """ "Only the maxima" drops the other results, or else the field. What this request showed stays, unless "alone"."""
    others = _within_reach(editing, [item for item in editing.plan.items if item not in editing.last])
    has_field = any(item.is_new and not item.analysis for item in editing.last)
    if has_field and shown.analysis and not shown.kinds and "only" in command.thing.words.split(",")[0].split():
        editing.doubt(f"I kept the field that you named, though you said {command.thing.words!r}")
    if command.mode == "alone":
        editing.drop(others)
    elif (
        command.mode == "only"
        and not editing.answering
        and not any(one.bounds or one.ranking for one in command.thing.settings)
    ):
        old = [item for item in others if not item.is_new and item not in editing.mentioned]
        results = [item for item in old if item.analysis]
        if (results or shown in editing.narrowed) and shown.analysis and len(results) < len(old):
            editing.doubt(f"I kept the field, and took {command.thing.words!r} to be about the results on it")
            old = results
        editing.drop(old)


def replace_thing(editing: Editing, command: Replace) -> bool:
    old, new = command.old, command.new
    if old and not editing.plan.items:
        editing.ruled_out += [old] if old.results else []
        return show(editing, Show(new, words=new.words))
    if old and old.is_pointer and old.place and not new.results and new.data:
        editing.binding.rebind(there := replace(new, place=old.place), editing.binding.of(new))
        return _make_again(editing, there, None)
    if old and old.results and new.pointer == "them" and not new.terms:
        editing.doubt(f"I took {new.words!r} for what else is on show")
        return hide(editing, Hide(old, words=command.words))
    if old and (old.results or new.terms or (old.is_pointer and editing.binding.of(new).is_on_show)):
        victims = editing.find(old) if not old.is_pointer or old.results else []
        twin = victims and new.results and victims[0].kinds_slot and victims[0].node(*new.results[0].operations)
        if twin and (slot := victims[0].kinds_slot):
            for item in victims:
                gone, come = (kinds_for(item, thing) for thing in (old, new))
                left = without_kinds(item, item.kinds or (), gone) if gone else ()
                item.analysis[0].set(slot.parameter, (*left, *come), editing.origin(command.words))
            editing.mention(victims)
            return _apply_all(editing, new.settings, victims)
        if old.is_pointer and not old.results:
            if len(editing.find(old)) > 1:
                editing.doubt(f"I put {new.words!r} in place of what is most like it")
            editing.command = instead = Show(new, "instead", corrects=True, words=command.words)
            return show(editing, instead)
        item = item_for(editing, new)
        _add(editing, Show(new), item, victims)
        editing.mention([item])
        return _apply_all(editing, new.settings, [item]) and (bool(victims) or not editing.before.items)
    return _make_again(editing, new, editing.binding.of(old) if old and old.data else None)


def _make_again(editing: Editing, thing: Thing, only: object) -> bool:
    """The picture's chains on other data. Values in the old data's units are asked for again."""
    dataset, field = editing.binding.of(thing), item_for(editing, thing)
    items = [item for item in editing.plan.items if only in (None, editing.owner(item))]
    if there := editing.in_pane(thing.place if len(editing.plan.panes) > 1 else ""):
        items = [item for item in items if item in there]
    elif thing.place:
        items = [editing.duplicate(item) for item in items]
        panes = [item.pane for item in editing.plan.items]
        for item in items:
            item.pane += (max(panes) - min(panes) + 1) * (-1 if thing.place == "first" else 1)
        editing.plan.items += items
    if len({editing.owner(item) for item in items}) > 1:
        editing.doubt(f"I made every pane from {thing.words!r}")
    for item in items:
        nodes = copied(item.chain[1:])
        if only is None and any(node.others for node in nodes):
            editing.doubt(f"I put {thing.words!r} in place of the first of the fields")
        if not fits(field.data, nodes[0].operation if nodes else item.nodes[-1].operation) and item.data[1:]:
            nodes = nodes[len(item.data) - 1 :]
        item.chain = [*copied(field.data), *nodes]
        for node in item.nodes[1:]:
            drop_units(node, lengths=False)
        for end in range(1, len(item.chain)) if data_type(field.data) else ():
            if not fits(item.chain[:end], item.chain[end].operation):
                refuse(item.chain[:end], item.chain[end].operation)
        editing.own(item, dataset).refit()
    editing.name(dataset, joined=False)
    editing.mention(items)
    return bool(items) and _apply_all(editing, thing.settings, items)


def add_companions(editing: Editing) -> None:
    """What a guardrail has drawn with a result."""
    for item in list(editing.plan.items):
        for rail in guardrails(item.embedding.operation, ShownWith) if item.embedding else ():
            wanted = Item([*copied(item.chain[:-1]), PlanNode(rail.companion)], pane=item.pane)
            pane = [other for other in editing.plan.items if other.pane == item.pane]
            is_there = any(
                outline(o.chain[: len(item.chain) - 1]) == outline(item.chain[:-1]) and o.node(rail.companion)
                for o in pane
            )
            if item.chain[-1].operation is rail.subject and not is_there:
                wanted.refit()
                editing.plan.items.append(editing.own(wanted, editing.owner(item)))

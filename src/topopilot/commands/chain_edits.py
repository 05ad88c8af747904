"""The commands that change the nodes of chains: Load, Insert, Remove and SetAside."""

from collections.abc import Sequence

from topopilot.commands.binding import things_of
from topopilot.commands.chains import (
    branches,
    can_follow,
    can_lead_to,
    decline,
    derive,
    extend,
    field_for,
    prepare,
    refuse,
)
from topopilot.commands.editing import Editing, has_term, kinds_in
from topopilot.commands.plan import Item, PlanNode, copied, data_type, fits, same_data
from topopilot.commands.roles import Role, is_adjustment, role
from topopilot.commands.sources import Dataset
from topopilot.commands.types import (
    Change,
    DataPhrase,
    Insert,
    Load,
    Option,
    Quantity,
    Remove,
    Scaled,
    SetAside,
    TakeAsField,
    Term,
    Thing,
)
from topopilot.commands.values import node_for, take_term
from topopilot.errors import BadParameter


def load(editing: Editing, command: Load) -> bool:
    thing = command.thing
    dataset = editing.binding.of(thing)
    field_for(editing, thing)
    editing.name(dataset, command.joined)
    editing.last = []
    for term in thing.having(Role.PREPARATION):
        insert(editing, Insert(term, Thing(pointer="it")), dataset)
    if declined := tuple(operation for operation in thing.without if role(operation) is Role.PREPARATION):
        remove(editing, Remove(declined, words=thing.words))
    return True


def insert(editing: Editing, command: Insert, dataset: Dataset | None = None) -> bool:
    thing, term = command.thing, command.term
    dataset = dataset or editing.binding.of(thing or term)
    if command.node:
        return _insert_after(editing, command)
    if term.role is Role.FOLLOWER:
        return follow(editing, term, _named_part(editing, thing or Thing(pointer="them")))
    if thing and not thing.results and not thing.is_pointer:
        field_for(editing, thing)
    if thing and (thing.results or thing.place or thing.pointer == "them"):
        items = _named_part(editing, thing)
    elif editing.answering and not thing and term.role is Role.PREPARATION:
        items = list(editing.plan.items)
    elif (thing and (thing.data.paths or thing.data.arrays)) or not dataset.is_on_show or dataset in editing.named:
        items = [item for item in editing.plan.items if editing.owner(item) is dataset]
    else:
        items = list(editing.plan.items)
        fields = [
            item
            for item in items
            if (item.preparation if term.role is Role.PREPARATION else item.occupies == "background")
        ]
        names = [name for one in term.settings for option in one.options for name, _ in option.values]
        if (meant := editing.followed_up(fields, names)) != fields:
            alike = [item for item in items if any(same_data(item.data, one.data) for one in meant)]
            items = meant if term.role is Role.PREPARATION else alike
    if term.role is Role.DERIVATION:
        items = _of_its_quantity(editing, command, items)
    if command.corrects and not (editing.answering or "also" in command.claims) and term.role is Role.DERIVATION:
        _take_back_step(editing, term, items)
    editing.named = list(dict.fromkeys([*editing.named, dataset]))
    if term.role is Role.PREPARATION:
        editing.singled_out += [dataset] if thing and (thing.data.paths or thing.data.arrays) else []
        chains = [item.data for item in items if not any(other.analysis for other in items)]
        if "first" in command.claims and (
            made := [n for one in chains for n in one[1:] if not is_adjustment(n.operation)]
        ):
            editing.doubt(f"I put the {term.operations[0].label} after the {made[-1].operation.label}")
        editing.outcome.keep = command.keep or (None if term.settings else editing.outcome.keep)
        return _prepare_all(editing, term, dataset, items, is_pointed_at=bool(thing and (thing.results or thing.place)))
    if not (thing and thing.results):
        for owner in dict.fromkeys([dataset, *map(editing.owner, items)]):
            owner.chain = _with_derivation(editing, owner, owner.load(), term)
    for item in items:
        if item.ends_in_field:
            editing.doubt(f"I put the {term.operations[0].label} after the {item.chain[-1].operation.label}")
            item.chain = derive(editing, editing.owner(item), item.chain, term)
            continue
        data = _with_derivation(editing, editing.owner(item), item.data, term)
        item.chain[: len(item.data)] = data
        item.refit()
    return bool(items) or not (thing and thing.results)


def _of_its_quantity(editing: Editing, command: Insert, items: list[Item]) -> list[Item]:
    """To smooth the vorticity leaves the streamlines alone, and so does a bound on its values."""
    named = command.thing.having(Role.DERIVATION, Role.EMBEDDING) if command.thing else []
    if named:
        return [item for item in items if all(has_term(item, term) for term in named)] or items
    has_bound = any(bound.column == "value" for setting in command.term.settings for bound in setting.bounds)
    fields = [item for item in items if item.occupies == "background"]
    if has_bound and fields and len({item.quantity for item in items}) > 1 and not command.thing:
        editing.caveat(f"I took {command.words!r} to be about the {fields[-1].chain[-1].operation.label} alone")
        return [item for item in items if item.quantity == fields[-1].quantity]
    return items


def _take_back_step(editing: Editing, term: Term, items: Sequence[Item]) -> None:
    """ "No, smooth it" takes the place of the step that the last turn asked for."""
    for item in editing.plan.items:
        steps = (node for node in item.data[1:] if is_adjustment(node.operation) and editing.last_turn.gave(node))
        for node in [node for node in steps if item not in items or node.operation not in term.operations][-1:]:
            editing.caveat(f"I took back the {node.operation.label} of the last turn")
            for chain in (item.chain, editing.owner(item).chain):
                chain[:] = [other for other in chain if other.source_id != node.source_id]


def _named_part(editing: Editing, thing: Thing) -> list[Item]:
    kinds = [kind for term in thing.results for option in term.options for kind in kinds_in(option)]
    return [editing.parted(item, kinds) for item in editing.find(thing)]


def _with_derivation(editing: Editing, dataset: Dataset, chain: list[PlanNode], term: Term) -> list[PlanNode]:
    """A node that is there already takes the new values, unless this message gave it others."""
    old = next((node for node in reversed(chain) if node.operation in term.operations), None)
    names = {name for one in term.settings for option in one.options for name, _ in option.values}
    is_another = old and not editing.command.corrects and any(old.told.get(n) == editing.message for n in names)
    if old and is_adjustment(old.operation) and not (term.again or is_another):
        take_term(editing, old, term)
        return chain
    if "memory" in editing.answering:
        return [*derive(editing, dataset, chain[:1], term), *chain[1:]]
    data = next((thing.data for thing in things_of(editing.command) if not thing.terms), DataPhrase())
    is_of_input = (data.arrays or data.loaders) and not all(is_adjustment(node.operation) for node in chain[1:])
    if is_of_input and not data.arrays and (given := data_type(chain)):
        is_of_input = not issubclass(given.data, tuple(loader.gives for loader in data.loaders))
    if ("first" in editing.command.claims or (is_of_input and is_adjustment(term.operations[0]))) and chain[1:]:
        return _put_ahead(editing, dataset, chain, term)
    return derive(editing, dataset, chain, term)


def _put_ahead(editing: Editing, dataset: Dataset, chain: list[PlanNode], term: Term) -> list[PlanNode]:
    """To smooth "first" is to smooth what the gradient is taken of, if that can be smoothed."""
    at = next((at for at, node in enumerate(chain) if at and (node.words or not is_adjustment(node.operation))), 1)
    if not (is_adjustment(term.operations[0]) and any(fits(chain[:at], op) for op in term.operations)):
        editing.doubt(f"I put the {term.operations[0].label} after the {chain[-1].operation.label}")
        return derive(editing, dataset, chain, term)
    editing.caveat(f"I put the {term.operations[0].label} before the {chain[at].operation.label}")
    return [*derive(editing, dataset, chain[:at], term), *chain[at:]]


def _prepare_all(editing: Editing, term: Term, dataset: Dataset, items: Sequence[Item], is_pointed_at: bool) -> bool:
    operation, said = term.operations[0], editing.preparations.get(dataset)
    if term.again and not items and (isinstance(said, PlanNode) or dataset.load()[-1].operation is operation):
        earlier = [said] if isinstance(said, PlanNode) else []
        editing.preparations.pop(dataset, None)
        dataset.chain = [*dataset.load(), *earlier, node_for(editing, term.options[0], term)]
        return True
    if not is_pointed_at:
        if not fits(dataset.load(), operation) and data_type(dataset.chain) and not items:
            refuse(dataset.chain, operation)
        is_for_others = editing.answering and dataset in editing.singled_out
        waiting = [editing.owner(item) for item in items if is_for_others and awaits_threshold(item)]
        dataset, said = (waiting[0], None) if waiting else (dataset, said)
        node = said if isinstance(said, PlanNode) else PlanNode(operation, words=term.words)
        take_term(editing, node, term)
        editing.preparations[dataset] = node
    wanting = [item for item in items if item.rail or item.preparation]
    if editing.answering and (lacking := [item for item in wanting if awaits_threshold(item)]):
        wanting = lacking
    for item in wanting or (items if is_pointed_at else ()):
        prepare(
            editing, item, PlanNode(operation) if editing.outcome.keep else node_for(editing, term.options[0], term)
        )
        if editing.outcome.keep:
            item.prepare(PlanNode(operation, words=term.words))
    return bool(items) or not is_pointed_at


def awaits_threshold(item: Item) -> bool:
    """Whether a question about the preparation can have been about this item."""
    if not (node := item.preparation):
        return item.rail is not None and item.rail.waiver not in item.analysis[0].origins
    return bool(node.operation.lacking(node.values)) or not is_valid(Option(node.operation, tuple(node.values.items())))


def follow(editing: Editing, term: Term, items: Sequence[Item]) -> bool:
    able = [item for item in items if can_follow(item, term)] or [item for item in items if can_lead_to(item, term)]
    for at, item in enumerate(able):
        if (old := item.node(*term.operations)) and not term.again:
            if item.ends_in_field and old is not item.chain[-1] and not term.settings and item in editing.plan.items:
                # The density of the tracks doesn't show them.
                able[at] = item = editing.duplicate(item)
                item.chain, item.embedding = item.chain[: item.chain.index(old) + 1], None
                item.refit()
                editing.plan.items.append(item)
            take_term(editing, item.node(*term.operations) or old, term, item)
            continue
        is_kept = (
            item in editing.plan.items and branches(item, term) and getattr(editing.command, "mode", "") != "instead"
        )
        if is_kept:
            able[at] = item = editing.duplicate(item)
            editing.plan.items.append(item)
        extend(editing, item, term)
        item.refit()
        if is_kept and "pane" in {other.occupies for other in editing.plan.items if other.pane == item.pane}:
            item.pane = max(other.pane for other in editing.plan.items) + 1
    editing.mention(able or editing.last)
    return bool(able)


def _insert_after(editing: Editing, command: Insert) -> bool:
    """Between a node and all that a guardrail lets it prepare."""
    operation = command.term.operations[0]
    items = [item for item in editing.plan.items if item.rail and item.rail.preparation is operation]
    items = [item for item in items if not item.preparation and item.data[-1].source_id == command.node]
    for item in items:
        prepare(editing, item, node_for(editing, command.term.options[0], command.term))
    return bool(items)


def remove(editing: Editing, command: Remove) -> bool:
    thing, dataset = command.thing, editing.binding.of(command.thing or command)
    is_for_some = thing is not None and (bool(thing.results) or thing.pointer == "them")
    items = editing.find(thing) if thing and is_for_some else editing.plan.items
    if thing and not thing.results and (thing.data.paths or thing.data.arrays):
        items = [item for item in items if editing.owner(item) is dataset]
        editing.named.append(dataset)
    if editing.answering and (lacking := [item for item in items if awaits_threshold(item)]):
        items = lacking
    elif (
        thing
        and thing.pointer == "field"
        and any(item.analysis and item.node(*command.operations) for item in items)
        and (fields := [item for item in editing.mentioned if not item.analysis])
    ):
        editing.doubt(f"I took {command.words!r} to be about the picture of the field alone")
        for item in fields:
            decline(editing, item, command.operations, command.words)
        return True
    changed = [decline(editing, item, command.operations, command.words) for item in items]
    for item in items:
        item.refit()
    for owner in {dataset, *map(editing.owner, items)} if not is_for_some else ():
        owner.chain = [node for node in owner.chain if node.operation not in command.operations]
        if any(role(operation) is Role.PREPARATION for operation in command.operations):
            editing.preparations[owner] = editing.origin(command.words)
    return any(changed) or not (thing and thing.results)


def set_aside(editing: Editing, command: SetAside) -> bool:
    if editing.last:
        editing.aside.append(copied(editing.last[-1].chain))
        editing.drop(editing.last[-1:])
    else:
        dataset = editing.binding.of(command)
        said = editing.preparations.pop(dataset, None)
        editing.aside.append([*copied(dataset.load()), *([said] if isinstance(said, PlanNode) else [])])
        editing.named = [one for one in editing.named if one is not dataset]
    return True


def take_as_field(editing: Editing, command: TakeAsField) -> bool:
    found = [item for item in editing.last or editing.plan.items if item.ends_in_field][-1:]
    for item in found:
        editing.owner(item).chain = copied(item.chain)
        editing.preparations.pop(editing.owner(item), None)
        editing.name(editing.owner(item), joined=False)
    editing.drop([item for item in found if item.is_new])
    editing.last = []
    return bool(found)


def is_valid(option: Option) -> bool:
    """As far as can be told before units are converted."""
    values = {name: value for name, value in option.values if not isinstance(value, Quantity | Change | Scaled)}
    try:
        option.operation.validate(values)
    except BadParameter as error:
        return error.parameter not in values and error.parameter in option.operation.lacking({})
    return True

"""Completes the chain of operations for a thing, from the types."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NoReturn

from topopilot.commands.editing import Editing
from topopilot.commands.plan import Chain, Item, PlanNode, copied, data_type, fits, require_fit
from topopilot.commands.resolution import Misfit
from topopilot.commands.roles import (
    Op,
    Role,
    Slot,
    accepts,
    is_adjustment,
    is_cut,
    is_filter,
    names_quantities,
    picks_steps,
    role,
    slots_of,
    with_role,
)
from topopilot.commands.sources import Dataset
from topopilot.commands.types import Option, Show, Term, Thing
from topopilot.commands.values import check_consistent, node_for, take_term
from topopilot.data.points import Points
from topopilot.data.rows import sorts_of
from topopilot.errors import BadInput, Impossible
from topopilot.workflow.types import DataType


def item_for(editing: Editing, thing: Thing) -> Item:
    """It is in no plan yet, and lacks the thing's loose settings."""
    dataset = editing.binding.of(thing)
    item = editing.own(Item(field_for(editing, thing)), dataset)
    for term in thing.having(Role.PREPARATION):
        prepare(editing, item, node_for(editing, term.options[0], term))
    for term in thing.results:
        extend(editing, item, term)
    if item.preparation and not fits(item.data, item.preparation.operation):
        refuse(item.data, item.preparation.operation)
    if thing.rows and not any(thing.rows in sorts_of(node.operation.gives) for node in item.analysis):
        raise unknown_rows(thing)
    decline(editing, item, thing.without, thing.words)
    item.refit()
    for term in thing.having(Role.EMBEDDING):
        if not item.embedding or item.embedding.operation not in term.operations:
            able = [operation for operation in term.operations if fits(item.chain, operation)]
            item.embedding = PlanNode(able[0]) if able else refuse(item.chain, term.operations[0])
        take_term(editing, item.embedding, term, item)
    return item


def unknown_rows(thing: Thing) -> Misfit:
    makers = [op for op in with_role(Role.DESCRIPTOR) if thing.rows and thing.rows in sorts_of(op.gives)]
    examples = " or ".join(f"'the {op.label}'" for op in makers[:3]) or "'the maxima'"
    return Misfit(f"I can't tell which {thing.rows or 'results'} you mean. Name them, as in {examples}.")


def make_drawable(editing: Editing) -> None:
    """A field that can't be drawn as it is gets the derivation that comes nearest, as a 3D tensor field gets a slice.

    One that needs values is offered by the gate's questions for them, and any other by a doubt.
    """
    for item in editing.plan.items:
        given = data_type(item.chain)
        if item.analysis or not given or not item.embedding or _can_take(item.embedding.operation, given):
            continue
        able = [op for op in with_role(Role.DERIVATION) if _can_take(op, given) and not slots_of(op, "formula")]
        made = {op: op.output_type([given], {}) for op in able}
        bridges = [op for op in able if any(_can_take(drawing, made[op]) for drawing in with_role(Role.EMBEDDING))]
        if bridges:
            bridge = max(bridges, key=lambda op: made[op].data is given.data)
            item.chain.append(PlanNode(bridge))
            item.refit()
            if not bridge.lacking({}):
                editing.doubt(f"I can't draw {given} on this domain, so I took its {bridge.label}")


def _can_take(operation: Op, given: DataType) -> bool:
    try:
        if fits_alone := accepts(operation, given):
            operation.check_values({}, [given])
    except BadInput:
        return False
    return fits_alone


def field_for(editing: Editing, thing: Thing) -> Chain:
    """The nodes that make the field of a thing. That field becomes the one that "it" means."""
    dataset, derivations = editing.binding.of(thing), thing.having(Role.DERIVATION)
    _turn_to_background(editing, dataset, thing)
    whole = _field_of_result(editing, thing) or dataset.load()
    chain = [node for node in copied(whole) if node.operation not in thing.without]
    cut: Chain = []
    if whole is dataset.chain:
        first = next(iter([*derivations, *thing.results, *thing.having(Role.EMBEDDING)]), None)
        begun = _beginning(chain, thing, first)
        is_named = thing.data.paths or thing.data.arrays or thing.claims & {"whole", "as_loaded"}
        chain, cut = begun, chain[len(begun) + 1 :] if first and not is_named else []
    if (
        len(thing.without) > 2
        and not derivations
        and (made := [s for s in chain[1:] if not is_adjustment(s.operation)])
    ) and (fits(chain[:1], next(iter(thing.results)).operations[0]) if thing.results else True):
        editing.doubt(f"I took {thing.words!r} to be of the data before the {made[0].operation.label}")
        chain = chain[:1]
    chain = _as_claimed(editing, _input_of_quantity(editing, chain, whole, thing), thing)
    chain, rest = _past_repeated(editing, _as_listed(editing, chain, thing), thing)
    for term in rest:
        is_added = isinstance(editing.command, Show) and editing.command.mode == "also" and term.settings
        if (existing := _already_there(chain, term)) and is_added and is_cut(existing.operation):
            chain = chain[: chain.index(existing)]
        elif existing:
            take_term(editing, existing, term)
            continue
        chain = derive(editing, dataset, chain, term)
    chain = _with_same_part(editing, chain, cut, thing)
    if derivations:
        dataset.chain = copied(chain)
    return chain


def _turn_to_background(editing: Editing, dataset: Dataset, thing: Thing) -> None:
    """With streamlines on the vorticity, "the time mean" and "the contours" are those of the vorticity."""
    first = next(iter(thing.having(Role.DERIVATION, Role.DESCRIPTOR)), None)
    last = next((item for item in reversed(editing.before.items) if editing.owner(item) is dataset), None)
    if (
        not (first and last and dataset.chain == last.data and not last.quantity_steps)
        or thing.data
        or editing.mentioned
    ):
        return
    fields = [item for item in editing.before.items if item.pane == last.pane and not item.analysis]
    derived = [
        item
        for item in fields
        if item.occupies == "background" and item.quantity_steps and editing.owner(item) is dataset
    ]
    if derived and (first.role is Role.DERIVATION or not any(fits(last.data, op) for op in first.operations)):
        dataset.chain = copied(derived[-1].data)


def _with_same_part(editing: Editing, chain: Chain, cut: Chain, thing: Thing) -> Chain:
    """Another quantity is of the same part of the data. `cut` are the steps that came after the last quantity."""
    for node in (node for node in cut if all(node.operation is not other.operation for other in chain)):
        operation = node.operation
        if (operation.is_subset or is_cut(operation)) and (end := _place_for(chain, [operation])):
            chain = [*chain[:end], replace(node.copy(), source_id=""), *chain[end:]]
        elif is_adjustment(operation) or operation.takes[0].series:
            editing.caveat(f"I took {thing.words!r} to be without the {operation.label}")
    return chain


def _input_of_quantity(editing: Editing, chain: Chain, whole: Chain, thing: Thing) -> Chain:
    """With the gradient on show, "the Laplacian" may be that of the data, and "its Laplacian" isn't."""
    first, loaded = next(iter(thing.having(Role.DERIVATION)), None), _as_named(whole)
    if not first or is_adjustment(first.operations[0]) or len(loaded) == len(whole) or whole[-1].words:
        return chain
    made, is_beside = whole[-1].operation.label, thing.place or editing.command.corrects
    if thing.pointer == "it" and len(chain) < len(whole):
        editing.caveat(f"I took {thing.words!r} to be of the data before the {made}")
    is_beside = is_beside and not first.operations[0].takes[0].series  # A mean is that of the quantity on show.
    is_new = not any(_is_named_by(node, first) for node in whole) and not thing.pointer
    if is_beside and is_new and len(chain) > len(loaded) and any(fits(loaded, op) for op in first.operations):
        editing.caveat(f"I took {thing.words!r} to be of the data, and not of the {made}")
        return copied(loaded)
    return chain


def _as_claimed(editing: Editing, chain: Chain, thing: Thing) -> Chain:
    """ "The whole field" isn't cropped, and "the input field" is no quantity that was made of it."""
    named = {operation for term in thing.terms for operation in term.operations}
    kept = _as_named(chain) if "as_loaded" in thing.claims and not thing.having(Role.DERIVATION) else chain
    is_whole, is_solid = "whole" in thing.claims, "3D" in thing.data.traits
    unnamed = (node.operation for node in kept if node.operation not in named)
    unwanted = {op for op in unnamed if (is_whole and op.is_subset) or (is_solid and is_cut(op))}
    kept = [node for node in kept if node.operation not in unwanted]
    if left_out := [node for node in chain if node not in kept]:
        editing.caveat(f"I took {thing.words!r} to be without the {left_out[0].operation.label}")
    return kept


def _as_listed(editing: Editing, chain: Chain, thing: Thing) -> Chain:
    """In "a.vti smoothed by 2 next to a.vti", the file that is named again isn't smoothed."""
    if not (editing.command.joined and (thing.data.paths or thing.data.arrays)):
        return chain
    others = [one for one in editing.shown[-2:-1] if editing.binding.of(one) is editing.binding.of(thing)]
    ours = {operation for term in thing.terms for operation in term.operations}
    theirs = {operation for one in others for term in one.having(Role.DERIVATION) for operation in term.operations}
    left_out = [node for node in chain if node.operation in theirs - ours and is_adjustment(node.operation)]
    if left_out and not thing.place:
        editing.doubt(f"I took {thing.words!r} to be without the {left_out[0].operation.label}")
    return [node for node in chain if node not in left_out]


def _past_repeated(editing: Editing, chain: Chain, thing: Thing) -> tuple[Chain, list[Term]]:
    """A quantity that is named again, as "the gradient magnitude" may be, isn't derived from itself.

    Returns the chain up to where the thing's derivations leave it, and those that are still to be applied.
    """
    terms = thing.having(Role.DERIVATION)
    if not terms or thing.pointer == "it" or is_adjustment(terms[0].operations[0]) or _already_there(chain, terms[0]):
        return chain, terms
    start = end = max((at for at, node in enumerate(chain) if _is_named_by(node, terms[0])), default=len(chain))
    while end < len(chain) and terms and _is_named_by(chain[end], terms[0]):
        take_term(editing, chain[end], terms.pop(0))
        end += 1
    if start < end and not all(is_adjustment(node.operation) for node in chain[end:]):
        editing.doubt(f"I took {thing.words!r} to be of the data before the {chain[end].operation.label}")
        return chain[:end], terms
    return chain, terms


def _is_named_by(node: PlanNode, term: Term) -> bool:
    options = (option for option in term.options if option.operation is node.operation)
    is_same = any(all(node.value(name) == value for name, value in option.values) for option in options)
    return is_same and not (term.again or term.operands)


def _field_of_result(editing: Editing, thing: Thing) -> Chain | None:
    """Where a result on show is a field, another result may be meant to be of that, or of the data."""
    made = [
        item for item in editing.plan.items if item.ends_in_field and editing.owner(item) is editing.binding.of(thing)
    ]
    if thing.made_of:
        if not (named := editing.find(Thing(terms=thing.made_of), made)):
            raise Misfit(f"Show the {thing.made_of[-1].operations[0].label} first, and then ask for that.")
        return named[-1].chain
    if not made or thing.data or not thing.having(Role.DESCRIPTOR) or thing.having(Role.FOLLOWER):
        return None
    label = made[-1].chain[-1].operation.label
    editing.doubt(f"I took {thing.words!r} to be of the {label if thing.pointer == 'it' else f'data, not the {label}'}")
    return made[-1].chain if thing.pointer == "it" else None


def _beginning(chain: Chain, thing: Thing, first: Term | None) -> Chain:
    """As much of the chain as the thing is made from. After "the speed", "the vector field" is the one before it."""
    ends = [end for end in range(len(chain), 0, -1) if end == len(chain) or not is_adjustment(chain[end].operation)]
    if thing.data.arrays and not (first and _already_there(chain, first)):
        ends = ends[-1:]
    if (thing.data.loaders or thing.data.paths) and not (first and _already_there(chain, first)):
        kinds = tuple(loader.gives for loader in thing.data.loaders)
        named = [end for end in ends if (given := data_type(chain[:end])) and issubclass(given.data, kinds)]
        ends = named or (ends[-1:] if thing.data.paths else ends)
    if first and not _already_there(chain, first):
        # After "the anomaly", "the time mean" is that of the data, and "its time mean" that of the anomaly.
        rivals = [op for op in first.operations if names_quantities(op) and thing.pointer != "it" and not first.again]
        ends = [end for end in ends if all(node.operation not in rivals for node in chain[:end])]
        ends = [end for end in ends if any(fits(chain[:end], op) for op in first.operations)] or ends
    return chain[: ends[0]]


def _already_there(chain: Chain, term: Term) -> PlanNode | None:
    """The node that "the smoothed field" or "the speed" refers to, if the field is that already."""
    for node in reversed(chain[1:]):
        if _is_named_by(node, term):
            return node
        if not is_adjustment(node.operation):
            break
    return None


def derive(editing: Editing, dataset: Dataset, chain: Chain, term: Term) -> Chain:
    """A preparation that was asked for, and that nothing has used yet, comes first."""
    said, chain = editing.preparations.get(dataset), _as_named(chain) if term.operands else chain
    if isinstance(said, PlanNode) and not any(editing.owner(item) is dataset for item in editing.plan.items):
        chain = [*chain, said.copy()]
        del editing.preparations[dataset]
    end = _place_for(chain, term.operations) or len(chain)
    return [*chain[:end], _fitting_node(editing, chain[:end], term), *chain[end:]]


def _as_named(chain: Chain) -> Chain:
    """What a file's or an array's name means in a formula: never another quantity that was since made of it."""
    made = (at for at, node in enumerate(chain) if at and not is_adjustment(node.operation))
    return chain[: next(made, len(chain))]


def _place_for(chain: Chain, operations: Sequence[Op]) -> int:
    """The chain's end, or 0 if they don't fit. Steps may be picked earlier, before a mean over them."""
    ends = range(len(chain), 0 if all(map(picks_steps, operations)) else len(chain) - 1, -1)
    return next((end for end in ends if any(fits(chain[:end], op) for op in operations)), 0)


def _fitting_node(editing: Editing, chain: Chain, term: Term) -> PlanNode:
    able = [option for option in term.options if fits(chain, option.operation)]
    able = [option for option in able if _suits(option, chain)] or able
    able = [option for option in able if any(item.node(option.operation) for item in editing.plan.items)] or able
    able = [option for option in able if option.operation in editing.spelled_out] or able
    option = able[-1] if able else None
    if len({one.operation for one in able}) > 1 and data_type(chain):
        editing.doubt(
            f"I took {term.words!r} for the {able[-1].operation.label}, and not the {able[0].operation.label}"
        )
    elif able:
        option = able[0]
    if option is None and data_type(chain[:1]):
        refuse(chain, term.operations[0])
    node = node_for(editing, option or term.options[0], term)
    try:
        wanted = node.operation.input_count(node.values) - 1
    except ValueError:  # The gate asks about a value that can't be read.
        wanted = 0
    wanted = len(editing.aside) if node.operation.further_inputs else wanted
    if term.operands:
        others = [_as_named(editing.binding.of(other).load()) for other in term.operands[1:]]
        alike = [other for other in others if node.role is Role.FOLLOWER or not other[1:]]
        node.others = [copied([other[0], *chain[1:]] if other in alike else other) for other in others]
        if alike and node.role is not Role.FOLLOWER and (steps := [s for s in chain[1:] if not s.operation.is_subset]):
            editing.doubt(f"I applied the {steps[0].operation.label} to every field in {term.words!r}")
    elif wanted > len(editing.aside):
        raise Misfit(f"That needs {wanted + 1} inputs. Name them, as in 'the {term.words} of a.vti and b.vti'.")
    elif wanted:
        node.others, editing.aside = editing.aside[-wanted:], editing.aside[:-wanted]
    return node


def _suits(option: Option, chain: Chain) -> bool:
    """Whether the data can have what a word names, as a 2D field has no 1-saddles."""
    try:
        if option.values and (given := data_type(chain)):
            option.operation.check_values(dict(option.values), [given] * len(option.operation.takes))
    except BadInput:
        return False
    return True


def extend(editing: Editing, item: Item, term: Term) -> None:
    """Adds a result's node. A follower goes at the last place where the types fit, after whatever must feed it."""
    if term.role is Role.FOLLOWER and not (item.analysis and can_follow(item, term)):
        way, *others = _ways_to(item, term) or [[]]
        item.chain += [PlanNode(feeder, words=term.words) for feeder in way]
        if way and any(_speciality(other) == _speciality(way) and fits(item.data, other[0]) for other in others):
            editing.doubt(f"I took {term.words!r} to be of the {way[0].label}")
    place = _place_of_result(item, term)
    item.chain[place : None if branches(item, term) else place] = [_fitting_node(editing, item.chain[:place], term)]
    if data_type(item.chain[: place + 1]) and not data_type(item.chain):
        refuse(item.chain[: place + 1], item.chain[place + 1].operation)


def _place_of_result(item: Item, term: Term) -> int:
    places = range(len(item.chain), len(item.chain) - len(item.analysis), -1)
    return next((at for at in places if any(fits(item.chain[:at], op) for op in term.operations)), len(item.chain))


def branches(item: Item, term: Term) -> bool:
    """Whether a follower starts from an earlier result of the item, and gives something that the rest can't take."""
    return _place_of_result(item, term) < len(item.chain) and not any(map(is_filter, term.operations))


def _ways_to(item: Item, term: Term) -> list[list[Op]]:
    """What can come between an item and a follower, the likeliest first: a descriptor, or one that tracks."""
    starts = [[op] for op in with_role(Role.DESCRIPTOR)] if not item.analysis else [[]]
    links = [op for op in with_role(Role.FOLLOWER) if not is_filter(op) and len(op.takes) == 1]
    ways = [*starts, *([*start, link] for start in starts for link in links)]
    ways = [way for way in ways if _lead_to([item.chain[-1].operation, *way][not item.analysis :], term)]
    usable = [way for way in ways if way and fits(item.chain, way[0])]
    if not usable and ways and not item.analysis and data_type(item.chain):
        refuse(item.chain, ways[0][0])
    # Of several, the most general is meant: critical points, and not those of bonds.
    return sorted(usable or ([] if item.analysis else ways), key=_speciality)


def _lead_to(operations: Sequence[Op], term: Term) -> bool:
    return any(
        all(issubclass(first.gives, second.takes[0].data) for first, second in pairwise([*operations, last]))
        for last in term.operations
    )


def _speciality(way: Sequence[Op]) -> tuple[int, list[tuple[bool, int]]]:
    return len(way), [(not issubclass(op.gives, Points), len(op.gives.__mro__)) for op in way]


def can_lead_to(item: Item, term: Term) -> bool:
    """Whether the follower can come after the item's result, at once or after another."""
    return can_follow(item, term) or bool(item.analysis and _ways_to(item, term))


def can_follow(item: Item, term: Term) -> bool:
    places = range(len(item.chain), len(item.chain) - len(item.analysis), -1)
    made = [item.chain[place - 1].operation.gives for place in places]
    return any(issubclass(data, op.takes[0].data) for data in made for op in term.operations)


def prepare(editing: Editing, item: Item, node: PlanNode) -> None:
    """Values that the node lacks stay as they were."""
    if (old := item.preparation) and node.values:
        for name in node.values:
            check_consistent(editing, old, Slot(node.operation, name), node.values[name], node.origins[name].words)
        for name in old.values.keys() - node.origins.keys():
            if old.is_fresh(name) or editing.command.corrects or node.operation.lacking(node.values):
                node.set(name, old.values[name], old.origins[name])
    if node.values or not old:
        node.source_id = old.source_id if old else ""
        _prepare_alike(item, node)
    if (item.rail and (declined := item.analysis[0].origins.pop(item.rail.waiver, None))) and (
        not (declined.kept or editing.command.corrects or editing.answering)
    ):
        editing.doubt(f"You said both {declined.words!r} and {node.words!r}, and I took the second")


def _prepare_alike(item: Item, node: PlanNode | None) -> None:
    """A result that this one is compared with follows it, if they were prepared alike so far."""
    for other in (other for owner in item.analysis for other in owner.others):
        if (twin := Item(other)).analysis and twin.preparation == item.preparation:
            twin.prepare(node and node.copy())
            other[:] = twin.chain
    item.prepare(node)


def decline(editing: Editing, item: Item, operations: Sequence[Op], words: str) -> bool:
    """Takes these operations out of the item. False if there was nothing to take out or decline."""
    had = any(node.operation in operations for node in item.chain)
    if item.preparation and item.preparation.operation in operations:
        _prepare_alike(item, None)
    item.chain = [node for node in item.chain if node.operation not in operations]
    if (rail := item.rail) and rail.preparation in operations:
        item.analysis[0].origins[rail.waiver] = editing.origin(words)
        return True
    return had


def implied_term(options: Sequence[Option], words: str, item: Item) -> Term | None:
    """The node that a setting brings with it, as "above 50" brings a filter and "x from 2 to 9" a crop."""
    for option in sorted(options, key=lambda option: not is_filter(option.operation)):
        operation, term = option.operation, Term((Option(option.operation),), words=words)
        if not option.is_implied:
            continue
        if can_follow(item, term) if role(operation) is Role.FOLLOWER else _place_for(item.data, [operation]):
            return term
    # "The lows that last two days" must be tracked first.
    followers = [one.operation for one in options if one.is_implied and role(one.operation) is Role.FOLLOWER]
    terms = [Term((Option(operation),), words=words) for operation in followers if operation.spans_time]
    return next((term for term in terms if len(options) == 1 and can_lead_to(item, term)), None)


def refuse(chain: Chain, operation: Op) -> NoReturn:
    try:
        if given := data_type(chain):
            require_fit(operation, [given] * len(operation.takes))
    except Impossible as error:
        raise Misfit(str(error)) from None
    raise Misfit(f"The {operation.label} can't follow the {chain[-1].operation.label}.")

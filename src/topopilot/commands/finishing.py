"""What follows once all commands are applied: values in force, what guardrails add, and units."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import permutations
from typing import Any

from topopilot.commands.carried import in_data_units, same_values
from topopilot.commands.conditions import exclude_each_other
from topopilot.commands.editing import Editing
from topopilot.commands.plan import Chain, Item, PlanNode, data_type, fits, outline, same_data, with_inputs
from topopilot.commands.resolution import Misfit, Open
from topopilot.commands.roles import Role, Slot, all_slots, guardrails, picks_steps
from topopilot.commands.types import MEMBER, ON_EARTH, STEP, Bound, Moment, Quantity
from topopilot.data.durations import as_duration
from topopilot.data.spans import position_at
from topopilot.data.times import Timeline
from topopilot.data.units import factor
from topopilot.errors import BadInput
from topopilot.workflow.guardrails import Matches, Unprepared
from topopilot.workflow.parameters import Meaning, Question
from topopilot.workflow.quantities import in_own_units
from topopilot.workflow.types import DataType
from topopilot.workflow.workflow import Origin


def settle_preparations(editing: Editing) -> None:
    items = [*editing.plan.items, *editing.undrawn]
    for dataset, said in editing.preparations.items():
        own = [item for item in items if editing.owner(item) is dataset]
        # With nothing that asks to be prepared, the other results are meant, or else the field itself.
        if isinstance(said, PlanNode) and not any(item.rail or item.preparation for item in own):
            able = [item for item in own if fits(item.data, said.operation) or not data_type(item.data)]
            for item in [item for item in able if item.analysis] or able:
                item.prepare(said.copy())
            if able and any(origin.words == said.words for origin in said.origins.values()):
                # Only a value was given, with no word for the node.
                editing.doubt(f"I took {said.words!r} to ask for {said.operation.label}")
            editing.outcome.unmet += [] if able else [said.words]
        elif isinstance(said, PlanNode) and not editing.outcome.keep:
            unused = [name for name in said.values if own and not any(_has(item, said, name) for item in own)]
            if unused and all(item.preparation or _decision(item) for item in own if item.rail):
                editing.outcome.unmet.append(said.origins[unused[0]].words)
    decided = [(item, decision) for item in items if item.is_new and (decision := _decision(item))]
    for item in items:
        if item.is_new and item.rail and not _decision(item) and not item.node(item.rail.preparation):
            _adopt(item, _in_force(editing, item, decided) or _carried_decision(editing, item))
        node = item.preparation
        if node and node.operation.lacking(node.values) and not editing.outcome.keep:
            earlier = [_in_force(editing, item, decided), editing.carried.latest(node.operation, item.data)]
            source = next((one for one in earlier if isinstance(one, PlanNode) and one.values), None)
            if source and node.words:
                node.values, node.origins = source.values | node.values, source.origins | node.origins
        for rail in guardrails(item.embedding.operation, Unprepared) if item.embedding else ():
            node = next((node for node in with_inputs(item.chain) if node.operation is rail.preparation), None)
            if node and item.embedding:
                item.embedding.origins.setdefault(rail.waiver, Origin("user", node.words))
        for owner in item.chain:
            for other in owner.others:
                _match_preparation(item, other)


def _has(item: Item, said: PlanNode, name: str) -> bool:
    return any(node.operation is said.operation and node.value(name) == said.values[name] for node in item.chain)


def _match_preparation(item: Item, other: Chain) -> None:
    """Two results that are compared are prepared alike, unless the second was built on its own."""
    twin = Item(other)
    if twin.rail and not _decision(twin) and not twin.node(twin.rail.preparation) and item.is_new:
        _adopt(twin, _decision(item))
        other[:] = twin.chain


def _decision(item: Item) -> PlanNode | Origin | None:
    return item.preparation or (item.analysis[0].origins.get(item.rail.waiver) if item.rail else None)


def _adopt(item: Item, decision: PlanNode | Origin | None) -> None:
    if isinstance(decision, PlanNode):
        item.prepare(decision.copy())
    elif decision and item.rail:
        item.analysis[0].origins[item.rail.waiver] = decision


def _in_force(
    editing: Editing, item: Item, decided: Sequence[tuple[Item, PlanNode | Origin]]
) -> PlanNode | Origin | None:
    """What this request said: for the item's data, or else for the nearest other result, or for other data."""
    dataset = editing.owner(item)
    lenders = [one for one in editing.binding.datasets if one is dataset or one not in editing.singled_out]
    siblings = [pair for pair in decided if pair[0] is not item and editing.owner(pair[0]) in lenders]
    siblings.sort(key=lambda pair: editing.owner(pair[0]) is dataset)
    others = [editing.preparations.get(one) for one in lenders]
    said = [one for one in (editing.preparations.get(dataset), *(one for _, one in siblings[::-1]), *others) if one]
    return next((one for one in said if not isinstance(one, PlanNode) or one.values), said[0] if said else None)


def _carried_decision(editing: Editing, item: Item) -> PlanNode | Origin | None:
    assert item.rail
    carried = editing.carried.latest(item.rail.preparation, item.data)
    if carried and (carried.values or item.rail.question):
        return carried
    waiver = editing.carried.waiver(item.rail.waiver)
    return Origin(waiver.kind, waiver.words, kept=True) if waiver and not carried else None


def settle_shared_values(editing: Editing) -> None:
    """A new result measures as the others of its field do: clusters by the distance that their matrix shows."""
    for item in (*editing.plan.items, *editing.undrawn):
        if not (item.is_new and any(node.operation.in_common for node in item.chain)):
            continue
        others = [*editing.before.items, *(editing.last if item in editing.last else ())]
        siblings = [node for other in reversed(others) if same_data(other.data, item.data) for node in other.analysis]
        siblings = [node for node in siblings if not item.node(node.operation)]
        for node in item.analysis:
            for name in (name for name in node.operation.in_common if name not in node.origins):
                if givers := [one for one in siblings if name in one.operation.in_common and name in one.values]:
                    node.set(name, givers[0].values[name], givers[0].origins[name])


def settle_looks(editing: Editing) -> None:
    """A new layer gets the looks in force. Where a guardrail has two layers match, a change to one reaches both."""
    for item in editing.plan.items:
        if not (item.is_new and (own := item.embedding)):
            continue
        earlier, given = editing.carried.latest(own.operation, item.data), data_type(item.chain)
        for name, value in earlier.values.items() if earlier else ():
            with suppress(BadInput):
                own.operation.check_values({name: value}, [given]) if given else None
                if earlier and own.origins.keys().isdisjoint({name, *own.operation.Parameters.rivals(name)}):
                    own.set(name, value, earlier.origins[name])
    for pane in editing.plan.panes:
        for item in pane:
            for rail in guardrails(item.embedding.operation, Matches) if item.embedding else ():
                for other in (other for other in pane if other.node(rail.other)):
                    _match(editing, item, other, rail.parameter)


def _match(editing: Editing, item: Item, leader: Item, name: str) -> None:
    own, theirs = item.nodes[-1], leader.nodes[-1]
    was = next(
        (old.nodes[-1] for old in editing.before.items if old.nodes[-1].source_id == theirs.source_id != ""), None
    )
    follows = item.is_new or not own.origins.get(name) or (was and own.value(name) == was.value(name))
    if own.is_fresh(name) and leader.is_new and name not in theirs.origins:
        editing.doubt(f"I gave the {theirs.operation.label} the same {name} as the {own.operation.label}")
        theirs.set(name, own.values[name], own.origins[name])
    elif follows and not own.is_fresh(name) and own.value(name) != theirs.value(name):
        own.set(name, theirs.value(name), theirs.origins.get(name, Origin("default")))


def convert_units(chain: Chain) -> None:
    """Each quantity becomes a number in the data's units, and each step's number its position."""
    for end, node in enumerate(chain):
        for other in node.others:
            convert_units(other)
        if end and (taken := data_type(chain[:end])):
            for name in node.operation.needless(node.values, taken):
                # Unless it was given by name: it may have come with another value, as in "H1".
                if node.is_fresh(name) and Slot(node.operation, name).label not in node.origins[name].words:
                    node.unset(name)
        for name, value in node.values.items():
            if any(_quantities(value)) and (given := data_type(chain[:end] or chain[:1])):
                node.values[name] = _converted(node, Slot(node.operation, name), value, given)
            elif any(_quantities(value)):
                node.values[name] = _numbers(value)


def _quantities(value: Any) -> Iterator[Quantity]:
    if isinstance(value, Quantity):
        yield value
    elif isinstance(value, tuple):
        yield from (inner for part in value for inner in _quantities(part))


def _numbers(value: Any) -> Any:
    if isinstance(value, Quantity):
        return value.number
    return tuple(map(_numbers, value)) if isinstance(value, tuple) else value


def _converted(node: PlanNode, slot: Slot, value: Any, given: DataType) -> Any:
    if not isinstance(value, Quantity):
        return tuple(_converted(node, slot, part, given) for part in value) if isinstance(value, tuple) else value
    try:
        if value.unit == STEP:
            return _position(given.timeline, int(value.number))
        if value.unit == MEMBER:
            return _member(given.timeline, value)
        if value.unit == ON_EARTH:
            return _on_earth(value.number, given)
        if slot.meaning.form == "duration":
            return f"{value.number:.12g} {value.unit}"
        if slot.meaning.form == "time":
            return _in_file_time(given.timeline, value)
        axis = "xyz".find(str(node.values.get(slot.meaning.axis, "?")))
        return in_own_units(slot.meaning, *value, given, axis if axis >= 0 else None)
    except ValueError as error:
        usual = node.operation.question(slot.parameter, [given])
        words = node.origins[slot.parameter].words
        raise Open(Question(usual.topic, f"I can't use {words!r}: {error}. {usual.text}", usual.choices)) from None


def _on_earth(degrees: float, given: DataType) -> float:
    if not given.grid.geographic or given.grid.projection:
        raise ValueError("this grid's axes aren't longitude and latitude, so give x and y")
    return degrees


def _position(timeline: Timeline, number: int) -> int:
    if (position := timeline.position(number)) is None:
        raise ValueError(f"step {number} isn't among the steps that were kept")
    return position


def _member(timeline: Timeline, number: Quantity) -> int:
    if not timeline.members:
        raise ValueError("this is a time series, unless you load it 'as an ensemble'")
    if (position := timeline.member_position(f"{number.number:g}")) is None:
        raise ValueError(f"the members run from {timeline.members[0]} to {timeline.members[-1]}")
    return position


def _in_file_time(timeline: Timeline, time: Quantity) -> float:
    scale = factor(time.unit, timeline.times.unit) if timeline.times else None
    if scale is None:
        raise ValueError(f"the file's times aren't known in {time.unit}")
    return time.number * scale


def bound_in_own_units(column: str, value: float | Quantity, given: DataType | None) -> float:
    if not isinstance(value, Quantity) or not given:
        return float(_numbers(value))
    is_place = column in ("x", "y", "z")
    unit: Any = "length" if is_place else "value" if column in ("value", "persistence") else ""
    meaning = Meaning("number", unit=unit, difference=column != "value", axis=column * is_place)
    declared = (slot.meaning for slot in all_slots() if slot.meaning.condition and slot.meaning.condition[0] == column)
    meaning = meaning if unit else next(declared, meaning)
    try:
        if meaning.form == "duration":
            return as_duration(*value, given.timeline)
        return _on_earth(value.number, given) if value.unit == ON_EARTH else in_own_units(meaning, *value, given)
    except ValueError as error:
        raise Misfit(f"I can't use {value.number:g} {value.unit} for {column}: {error}.") from None


def position_of(moment: Moment, items: Sequence[Item], present: int | None) -> int | None:
    """None while the data's type is unknown, and for the first or last step of data that has one."""
    types = [given for item in items if (given := data_type(item.chain))]
    if len(types) < len(items):
        return None
    series = min((given for given in types if given.steps), key=lambda given: given.steps or 0, default=None)
    is_picked = any(picks_steps(node.operation) for item in items for node in item.chain[1:])
    if series is None and is_picked and not any(item.is_new for item in items):
        raise Misfit(
            "Each pane keeps one step. Ask for them anew, as in 'show the file at steps 1 and 4, side by side'."
        )
    if series is None and moment.step in (0, -1):
        return None
    if series is None:
        raise Misfit(f"The data has a single step, so there is no {moment.words.removeprefix('at ')}.")
    if moment.later:
        if not 0 <= (position := (present or 0) + moment.later) < (series.steps or 1):
            raise Misfit(f"The series {'ends' if moment.later > 0 else 'starts'} too soon for {moment.words!r}.")
        return position
    try:
        if moment.step is not None:
            return (series.steps or 1) - 1 if moment.step == -1 else _position(series.timeline, moment.step)
        if isinstance(moment.time, Quantity) and moment.time.unit == MEMBER:
            return _member(series.timeline, moment.time)
        time = _in_file_time(series.timeline, moment.time) if isinstance(moment.time, Quantity) else moment.time
        assert time is not None
        return position_at(series.timeline, time)
    except (ValueError, BadInput) as error:
        raise Misfit(f"I can't go to {moment.words.removeprefix('at ')!r}: {str(error).rstrip('.')}.") from None


def follow_mean(editing: Editing) -> None:
    """Where a mean over time takes the field's place, what lay on that field is averaged too."""
    for pane in editing.plan.panes:
        for field, item in permutations(pane, 2):
            if not (field.is_new and field.occupies == "background" and field.data[1:]) or item.is_new:
                continue
            mean, given = field.data[-1], data_type(field.data)
            is_mean = mean.operation.takes[0].series and given and not given.steps and not mean.operation.is_subset
            spans_time = any(node.operation.spans_time or node.operation.takes[0].series for node in item.analysis)
            if (
                is_mean
                and editing.owner(item) is editing.owner(field)
                and not spans_time
                and fits(item.data, mean.operation)
            ):
                item.chain.insert(len(item.data), mean.copy())
                editing.caveat(f"I took {mean.words!r} to be for what lies on the field too")


def settle_bounds(editing: Editing, item: Item) -> None:
    """Nothing is above 5 and below 2. If one of these is from an earlier turn, the other takes its place."""
    for node in item.filters:
        meanings = node.operation.Parameters.meanings()
        held = {
            name: Bound(*condition, value)  # type: ignore[arg-type]
            for name, value in node.values.items()
            if name in meanings and (condition := meanings[name].condition) and isinstance(value, int | float)
        }
        for names in (pair for pair in permutations(held, 2) if exclude_each_other(*map(held.__getitem__, pair))):
            stale = [name for name in names if not node.is_fresh(name)]
            if len(stale) == 1:
                node.unset(stale[0])
                editing.caveat(f"Nothing would meet both conditions, so I dropped the earlier `{stale[0]}`")
            elif not stale and node.operation.label not in node.words:
                editing.caveat(f"Nothing can meet both `{names[0]}` and `{names[1]}`")


def doubt_carried_units(editing: Editing) -> None:
    """A value in the data's units doesn't pass to other data unasked, as it would when a form changes the array."""
    before = {item.nodes[-1].source_id: item for item in editing.before.items}
    for item in editing.plan.items:
        old = before.get(item.nodes[-1].source_id)
        if not old or item.is_new or same_values(old.data, item.data):
            continue
        is_other_file = old.chain[0].values["path"] != item.chain[0].values["path"]
        for node in item.nodes:
            for name, value in node.values.items():
                slot = Slot(node.operation, name)
                is_length = is_other_file and slot.meaning.unit == "length" and node.role is not Role.EMBEDDING
                comes_after = node not in item.data or outline(old.data[:1]) != outline(item.data[:1])
                if comes_after and not node.is_fresh(name) and (is_length or in_data_units(slot, node.values)):
                    label = node.operation.label
                    editing.doubt(f"{name} = {value} for the {label} is in the units of the data before this change")

"""Gives a node the values of a setting."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from topopilot.commands.binding import things_of
from topopilot.commands.editing import Editing, overlap
from topopilot.commands.plan import Chain, Item, PlanNode, data_type
from topopilot.commands.roles import Role, Slot, slots_of
from topopilot.commands.sources import Dataset
from topopilot.commands.types import (
    Change,
    Command,
    DataPhrase,
    Option,
    Paint,
    Quantity,
    Scaled,
    Set,
    Setting,
    Show,
    Term,
)
from topopilot.data.colors import reversed_colormap
from topopilot.data.points import Points
from topopilot.data.units import is_known
from topopilot.workflow.workflow import Origin

_LARGE_SHARE = 0.25
_UNIT_AT_END = re.compile(r"\d ?(%|[^\d\s.,]\S*)$")


def node_for(editing: Editing, option: Option, term: Term) -> PlanNode:
    node = PlanNode(option.operation, words=term.words)
    take_term(editing, node, replace(term, options=(option,)))
    return node


def take_term(editing: Editing, node: PlanNode, term: Term, item: Item | None = None) -> None:
    for setting in (Setting(term.options, words=term.words), *term.settings):
        if not assign(editing, node, setting, item):
            editing.outcome.unmet.append(setting.words)


def assign(
    editing: Editing, node: PlanNode, setting: Setting, item: Item | None = None, kinds: tuple[str, ...] = ()
) -> bool:
    """False if the setting isn't for this node. `kinds` are the points that a colour is for."""
    if not (option := setting.option_for(node.operation)):
        return False
    if setting.negated:
        return all(_is_ruled_out(node, Slot(node.operation, name), value) for name, value in option.values)
    if setting.operands:
        node.others = [_loaded(editing, operand) for operand in setting.operands]
    given, parameters = dict(option.values), node.operation.Parameters
    if setting.bounds and editing.command.corrects and node.values.keys().isdisjoint(given):
        _drop_other_bounds(editing, node, setting)
    for name, value in option.values:
        slot, origin = Slot(node.operation, name), editing.origin(setting.words)
        if _keeps_span(node, slot, given):
            continue
        if slot.meaning.steps == "count" and value == slot.meaning.everything and "end" not in setting.words:
            starts = (one.parameter for one in slots_of(node.operation) if one.meaning.steps == "first")
            node.unset(next((one for one in starts if not node.is_fresh(one) and one not in given), ""))
        shares = {one for one, meaning in parameters.meanings().items() if meaning.absolute_unless == name} or {""}
        if value is Change.DEFAULT:
            # "In magma, with the default settings" leaves the rest to their defaults.
            if node.told.get(name) != editing.message or editing.command.corrects or given.keys() - {name} == shares:
                node.unset(name)
                node.origins[name] = Origin("default")
            continue
        percents = (one for one in shares - {*given} if node.told.get(one) == editing.message)
        if value is False and any("%" in node.origins[one].words for one in percents):
            return False  # A percentage can't be absolute.
        if isinstance(value, Scaled) and node.told.get(name) == editing.message and not editing.command.corrects:
            return False
        if isinstance(value, Scaled) or value is Change.REVERSED:
            origin = Origin("reading", setting.words)
        if (value := _worked_out(editing, node, slot, value, item, kinds)) is None and given[name] is not None:
            return False
        if not isinstance(given[name], Scaled):
            value = _in_last_unit(editing, node, slot, value, setting)
        if slot.is_look and item and _has_no_effect(editing, item, slot, value, setting.words):
            return False
        if is_their_number(node, name, value):
            continue
        check_consistent(editing, node, slot, value, setting.words)
        test = slot.meaning.condition[1] if slot.meaning.condition and slot.meaning.form != "numbers" else ""
        is_strict = any(test == f"{bound.test}=" for bound in setting.bounds)
        if is_strict and slot.is_whole and isinstance(value, int | float):
            value = math.floor(value) + 1 if test == ">=" else math.ceil(value) - 1
        elif is_strict:
            editing.doubt(f"For {setting.words!r}, I keep those at exactly that value too")
        # A threshold with no unit is a fraction, whatever the one before it was.
        if (unless := slot.meaning.absolute_unless) and not editing.command.corrects and not node.is_fresh(unless):
            node.unset(unless)
        for other in parameters.rivals(name):
            is_their_count = isinstance(value, tuple) and node.values.get(other) == len(value)
            if (
                other in node.values
                and not is_their_count
                and node.told.get(other) == editing.message
                and not editing.command.corrects
            ):
                editing.doubt(
                    f"The {node.operation.label} can't have both `{other}` and `{name}`, so I took the second"
                )
            elif other in node.values and setting.words.startswith("to "):
                editing.doubt(f"I took {setting.words!r} to be the {name}, and not the {other}")
            node.unset(other)
        node.set(name, value, origin)
        editing.given.append((editing.message, slot, value, setting.words))
        if slot.meaning.form in ("number", "numbers") and not isinstance(given[name], Scaled):
            editing.numbered.append(slot)
    editing.assigned.add(setting.words)
    return True


def _keeps_span(node: PlanNode, slot: Slot, given: Mapping[str, Any]) -> bool:
    """ "Every second step" is of all steps, unless some were chosen already."""
    is_strided = any(Slot(node.operation, name).meaning.strides for name in given)
    return is_strided and slot.meaning.steps in ("first", "last") and slot.parameter in node.values


def _is_ruled_out(node: PlanNode, slot: Slot, value: Any) -> bool:
    """Where no choice was made, all the vortices are kept, and the clockwise ones with them."""
    present = node.value(slot.parameter)
    keeps_all = present is None and slot.meaning.form == "choice" and bool(slot.meaning.names) and not slot.is_required
    return bool(present != value) and not keeps_all


def _in_last_unit(editing: Editing, node: PlanNode, slot: Slot, value: Any, setting: Setting) -> Any:
    """After "contours at 1000 hPa", "try 1002" isn't in the file's pascals. And after "2 cells", "3 km" counts none."""
    name, meaning, words = slot.parameter, slot.meaning, setting.words
    if isinstance(value, Quantity):
        if not node.is_fresh(meaning.counted_if):
            node.unset(meaning.counted_if)
        return value
    uses = (one.node for one in editing.carried.uses(node.operation)[-1:] if node.role is Role.PREPARATION)
    earlier, numbers = (
        node if name in node.origins else next(uses, node),
        value if isinstance(value, tuple) else (value,),
    )
    origin, is_form = earlier.origins.get(name), isinstance(editing.command, Set) and editing.command.node
    is_bare = not is_form and words[-1:].isdigit() and all(isinstance(one, float) for one in numbers)
    if not (origin and origin.kept and is_bare and meaning.unit and (said := _UNIT_AT_END.search(origin.words))):
        return value
    if said[1] == "%" and max(10 * earlier.value(name), _LARGE_SHARE) <= value <= 1:
        editing.caveat(f"I took {words!r} for {value:.0%}")
    if said[1] == "%" or not is_known(said[1]) or (meaning.absolute_unless and not editing.command.corrects):
        return value
    editing.caveat(f"I took {words!r} to be in {said[1]}, as {origin.words!r} was")
    had = (node.value(name) or ()) if isinstance(value, tuple) and _adds(editing.command) else ()
    own = tuple(one if one in had else Quantity(one, said[1]) for one in numbers)
    return own if isinstance(value, tuple) else own[0]


def _drop_other_bounds(editing: Editing, node: PlanNode, setting: Setting) -> None:
    """ "Below 0.2 instead" takes the place of "above 0.5"."""
    for name, meaning in node.operation.Parameters.meanings().items():
        if name in node.values and not node.is_fresh(name) and (meaning.condition or meaning.form == "range"):
            editing.doubt(f"I put {setting.words!r} in place of `{name}`")
            node.unset(name)


def _loaded(editing: Editing, data: DataPhrase) -> Chain:
    dataset = Dataset()
    dataset.learn(data, editing.origin(data.words))
    return dataset.load()


def _has_no_effect(editing: Editing, item: Item, slot: Slot, value: Any, words: str) -> bool:
    """As a colormap has none on points of one colour. It is set all the same where it is spelled out for "them"."""
    command, given = editing.command, data_type(item.chain)
    if not given or (isinstance(command, Show) and command.thing.pointer and slot.label in words):
        return False
    is_form = isinstance(command, Set) and command.node
    return not is_form and slot.parameter in slot.operation.needless(
        item.nodes[-1].values | {slot.parameter: value}, given
    )


def is_their_number(node: PlanNode, name: str, value: Any) -> bool:
    """As in "the three contours", where three levels were given: that leaves them as they are."""
    others = node.operation.Parameters.one_of if name in node.operation.Parameters.one_of else ()
    return any(isinstance(listed := node.values.get(other), tuple) and len(listed) == value for other in others)


def _worked_out(
    editing: Editing, node: PlanNode, slot: Slot, value: Any, item: Item | None, kinds: tuple[str, ...]
) -> Any:
    present = node.value(slot.parameter)
    if isinstance(value, Scaled):
        if present is None and item:
            given, automatic = data_type(item.chain), slot.meaning.automatic
            present = item.automatic.get(slot.parameter) or (automatic(given.grid) if automatic and given else None)
        if isinstance(present, tuple):
            return tuple(float(f"{one * value.factor + value.offset:.12g}") for one in present)
        if not isinstance(present, int | float) or (slot.meaning.steps and present < 0):
            return None
        changed = present * value.factor + value.offset
        return round(changed) if slot.is_whole else float(f"{changed:.{12 if value.offset else 3}g}")
    if value is Change.REVERSED:
        if isinstance(present, dict):
            return dict(zip(present, reversed(present.values()), strict=True)) if len(present) == 2 else None
        return reversed_colormap(present)
    if isinstance(value, Paint):
        kinds = kinds or (editing.kinds_followed_up(item) if item and not value.kinds else ())
        kinds = kinds or (editing.added_kinds.get(item, ()) if item and not _is_about_all(editing.command) else ())
        # "Index 2" names one kind in 2D and another in 3D.
        kinds = tuple(kind for kind in kinds if item and overlap([kind], item.kinds or ())) or kinds
        said = tuple(kind if (key := _color_keys(slot, (kind,))[0]) == "all" else key for kind in value.kinds)
        keys = said or _color_keys(slot, kinds or (item.kinds if item and len(item.kinds or ()) == 1 else ()))
        if keys == ("all",) and not value.kinds and item and item.kinds and (given := data_type(item.chain)):
            known = given.data.kinds(given.grid.dimension) if issubclass(given.data, Points) else ()
            keys = tuple(kind.name for kind in known if kind.name in kinds) or keys
        if item and item.kinds and any(thing.shape == "rest" for thing in things_of(editing.command)):
            return dict.fromkeys(_color_keys(slot, item.kinds), value.color) | present
        earlier = {} if keys == ("all",) and not value.kinds else present
        return {**earlier, **dict.fromkeys(keys, value.color)}
    if slot.meaning.form in ("numbers", "choices", "points") and _adds(editing.command):
        return (*(present or ()), *value)
    return value


def _is_about_all(command: Command) -> bool:
    return any(thing.pointer == "all" or thing.results for thing in things_of(command))


def _adds(command: Command) -> bool:
    """Whether a list of values grows, as with "one at 2 as well"."""
    if isinstance(command, Show):
        return command.mode == "also" and command.thing.is_pointer
    return isinstance(command, Set) and command.adds


def _color_keys(slot: Slot, kinds: tuple[str, ...] | None) -> tuple[str, ...]:
    keys = [key for key, phrases in slot.meaning.choices.items() for kind in kinds or () if _names(key, phrases, kind)]
    return tuple(keys) or ("all",)


def _names(key: str, phrases: tuple[str, ...], kind: str) -> bool:
    return kind in (key, f"{key}s", *phrases)


def check_consistent(editing: Editing, node: PlanNode, slot: Slot, value: Any, words: str) -> None:
    """Two values for one parameter in one message are a contradiction, unless the second corrects the first."""
    command = editing.command
    adds = slot.meaning.form in ("colors", "choices") or _adds(command)
    is_repeated = node.told.get(slot.parameter) == editing.message and slot.parameter in node.values
    if is_repeated and not (adds or command.corrects) and node.values[slot.parameter] != value:
        earlier = node.origins[slot.parameter].words
        editing.doubt(f"You said both {earlier!r} and {words!r}, and I took the second")
    node.told[slot.parameter] = editing.message

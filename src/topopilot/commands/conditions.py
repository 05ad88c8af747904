"""The settings that conditions, rankings and spans of steps stand for, by what the operations declare."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from topopilot.commands.roles import Op, Slot, all_slots, slots_of
from topopilot.commands.types import EXTENT, ON_EARTH, STEP, Bound, DataPhrase, Option, Quantity, Ranking, Setting
from topopilot.workflow.registry import catalogue


def bounding(bounds: Sequence[Bound], words: str) -> Setting:
    options = (
        Option(op, values) for op in catalogue().values() if (values := _values_for(op, list(map(on_axes, bounds))))
    )
    return Setting(tuple(options), bounds=tuple(bounds), words=words)


def on_axes(bound: Bound) -> Bound:
    """Longitude and latitude are x and y in degrees, which a grid in other units then refuses."""
    if bound.column not in ("lon", "lat"):
        return bound
    degrees = bound.value if isinstance(bound.value, Quantity) else Quantity(bound.value, ON_EARTH)
    return Bound("x" if bound.column == "lon" else "y", bound.test, degrees)


def _values_for(operation: Op, bounds: Sequence[Bound]) -> tuple[tuple[str, Any], ...]:
    """Empty unless the operation can hold them all."""
    slots = slots_of(operation)
    if bounds[0].column == EXTENT:
        columns = {slot.meaning.condition[0] for slot in slots if slot.meaning.condition and slot.meaning.implies}
        if not columns:
            return ()
        bounds = [bound._replace(column="size" if "size" in columns else "value") for bound in bounds]
    (column, _, value), tests = bounds[0], [bound.test for bound in bounds]
    is_span = tests == [">=", "<="] and bounds[1].column == column
    sides = [slot for slot in slots if set(slot.choices) == {"below", "above"}]
    for slot in slots:
        if (
            sides
            and slot.meaning.form == "numbers"
            and (slot.meaning.condition or "?")[0] == column
            and len(tests) == 1
        ):
            side = [(sides[0].parameter, "above" if tests[0][0] == ">" else "below")] * (tests[0] != "=")
            return (slot.parameter, (value,)), *side
        if is_span and slot.meaning.form == "range" and slot.meaning.axis == column:
            return ((slot.parameter, (value, bounds[1].value)),)
        if (
            tests == ["="]
            and column in ("x", "y", "z")
            and slot.meaning.axis in set(operation.Parameters.model_fields)
            and slot.meaning.form == "number"
        ):
            return (slot.meaning.axis, column), (slot.parameter, value)
    declared = {slot.meaning.condition: slot.parameter for slot in slots}
    # People say "between" of strict bounds too.
    wanted = [(bound.column, bound.test[0] if is_span else bound.test) for bound in bounds]
    wanted = [(column, test if (column, test) in declared else f"{test[0]}=") for column, test in wanted]
    if not all(condition in declared for condition in wanted):
        return ()
    return tuple((declared[condition], bound.value) for condition, bound in zip(wanted, bounds, strict=True))


def exclude_each_other(lower: Bound, upper: Bound) -> bool:
    """Whether nothing can be above the one and below the other. Both are in the data's units."""
    if (lower.column, lower.test[0], upper.test[0]) != (upper.column, ">", "<"):
        return False
    return lower.value > upper.value or (lower.value == upper.value and (lower.test, upper.test) != (">=", "<="))  # type: ignore[operator]


def opposite(setting: Setting) -> Setting | None:
    """What keeps the rest, where one bound says what to hide."""
    if len(setting.bounds) != 1:
        return None
    if (bound := setting.bounds[0]).test == "=":
        parts = (slot for slot in all_slots() if slot.meaning.part and bound.column == f"on_{slot.parameter}")
        return Setting(tuple(Option(slot.operation, ((slot.parameter, False),)) for slot in parts), words=setting.words)
    side: Any = "<" if bound.test[0] == ">" else ">"
    tests: list[Any] = [side] if bound.test[1:] else [side, f"{side}="]
    found = [bounding([bound._replace(test=test)], setting.words) for test in tests]
    # An operation that keeps the bound itself does so, and any other comes as near as it can.
    options = {option.operation: option for one in found for option in one.options}
    return replace(found[-1], options=tuple(options.values()))


def ranking(order: Ranking, words: str) -> Setting:
    options = []
    for operation in catalogue().values():
        for slot in slots_of(operation, "choice"):
            chosen = [(slot.parameter, value) for value, by in slot.meaning.rankings.items() if by == order[:2]]
            limit = [(operation.positional, order.limit)] if order.limit is not None else []
            options += [Option(operation, (*chosen, *limit))] if chosen else []
        counts = (slot for slot in slots_of(operation, "number") if order[:2] in slot.meaning.rankings.values())
        options += [Option(operation, ((slot.parameter, order.limit),)) for slot in counts if order.limit]
    return Setting(tuple(options), ranking=order, words=words)


def with_inputs_named(operations: Sequence[Op], paths: Sequence[str], words: str) -> Setting:
    operands = tuple(DataPhrase((path,), words=words) for path in paths)
    return Setting(tuple(map(Option, operations)), operands=operands, words=words)


def span_of_steps(first: int, last: int, words: str, unit: str = STEP) -> Setting:
    """By the steps' own numbers, with -1 for the last of all."""
    options = []
    for operation in catalogue().values():
        parts = {slot.meaning.steps: slot for slot in slots_of(operation, "number")}
        if "first" in parts and (end := _end(parts, first, last, unit)):
            options.append(Option(operation, ((parts["first"].parameter, step_number(first, unit)), end)))
    return Setting(tuple(options), words=words)


def _end(parts: dict[Any, Slot], first: int, last: int, unit: str) -> tuple[str, Any] | None:
    if "last" in parts:
        return parts["last"].parameter, step_number(last, unit)
    if "count" in parts and first != last:
        return parts["count"].parameter, -1 if last == -1 else last - first + 1
    return None


def step_number(number: float, unit: str = STEP) -> Any:
    return -1 if number == -1 else Quantity(number, unit)


def span_of_times(first: Any, last: Any, words: str) -> Setting:
    options = []
    for operation in catalogue().values():
        parts = {slot.meaning.steps: slot.parameter for slot in slots_of(operation, "time")}
        options += [Option(operation, ((parts["first"], first), (parts["last"], last)))] if parts else []
    return Setting(tuple(options), words=words)

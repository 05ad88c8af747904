"""The grammar's actions that single things out: conditions, rankings, time steps, members and panes."""

from dataclasses import replace
from typing import Any

from topopilot.commands import conditions
from topopilot.commands.roles import Role, Slot, all_slots, role
from topopilot.commands.types import (
    EXTENT,
    MEMBER,
    STEP,
    Bound,
    Moment,
    Option,
    Quantity,
    Ranking,
    Setting,
)
from topopilot.grammar.actions import action, every, tagged
from topopilot.grammar.chart import Atoms
from topopilot.grammar.numbers import Number
from topopilot.grammar.settings import percentage
from topopilot.grammar.slots import Variants, amounts_in, setting_of
from topopilot.grammar.vocabulary import TIME_UNITS, Tagged


@action
def every_(atoms: Atoms, words: str) -> Atoms | None:
    stride = tagged("ordinal", atoms) or [number.value for number in every(Number, atoms)]
    options = []
    for slot in atoms[-1].slots:
        whole = conditions.span_of_steps(0, -1, words).option_for(slot.operation)
        options.append(Option(slot.operation, ((slot.parameter, int(stride[0])),)))
        options[-1:] = (
            [Option(slot.operation, (*whole.values, *options[-1].values))]
            if whole and "spanned" not in atoms
            else options[-1:]
        )
    return (Setting(tuple(options), words=words),)


@action
def bounds(atoms: Atoms, words: str) -> Atoms | None:
    column = "displacement" if "displacement" in atoms else next(iter(tagged("column", atoms)), "value")
    amounts = amounts_in(atoms)
    tests: list[Any] = [">=", "<="] if "range" in atoms else tagged("comparison", atoms) or ["="]
    if "samples" in atoms:
        column = "points"
    elif not tagged("column", atoms) and {"larger", "bigger", "smaller"} & set(words.lower().split()):
        column = EXTENT
    if any(one.number.percent or one.number.either_sign for one in amounts) or every(Setting, atoms):
        # "Persistence above 5%" is the threshold of a simplification.
        return (
            percentage((*amounts, *every(Setting, atoms)), words)
            if column == "persistence" and tests[0][0] == ">"
            else None
        )
    if amounts[-1].unit:
        amounts = [one._replace(unit=one.unit or amounts[-1].unit) for one in amounts]
    return (
        conditions.bounding([Bound(column, test, one.value) for test, one in zip(tests, amounts, strict=True)], words),
    )


@action
def lifetime(atoms: Atoms, words: str) -> Atoms | None:
    """As in "that last a day and a half", which means at least that long."""
    number = next((one.value for one in every(Number, atoms)), 0.5 if "only_half" in atoms else 1) + 0.5 * (
        "half" in atoms
    )
    test: Any = (
        ">" if "longer" in atoms else "<" if "shorter" in atoms else next(iter(tagged("comparison", atoms)), ">=")
    )
    if units := tagged("unit", atoms):
        bound = Bound("duration", test, Quantity(number, units[0]))
    else:
        bound = Bound("steps", ">=", number + 1) if test == ">" else Bound("steps", test, number)
    return (conditions.bounding([bound], words),) if not units or units[0] in TIME_UNITS else None


@action
def lasting_for(atoms: Atoms, words: str) -> Atoms | None:
    """As in "the FTLE over two days"."""
    found = lifetime(atoms, words) if tagged("unit", atoms) else None
    slots = (slot for slot in all_slots("duration") if not slot.meaning.condition)
    options = (Option(s.operation, ((s.parameter, found[0].bounds[0].value),)) for s in slots) if found else ()
    return (setting,) if (setting := setting_of(options, words)) else None


@action
def signed(atoms: Atoms, words: str) -> Atoms | None:
    return (conditions.bounding([Bound("value", tagged("sign", atoms)[0], 0.0)], words),)


@action
def ranked(atoms: Atoms, words: str) -> Atoms | None:
    order, numbers = next(iter(every(Ranking, atoms)), Ranking("value", False)), every(Number, atoms)
    if numbers and not numbers[0].is_whole:
        return None
    order = order._replace(
        by=next(iter(tagged("column", atoms)), order.by), limit=int(numbers[0].value) if numbers else None
    )
    return (conditions.ranking(order, words),)


def _steps(atoms: Atoms) -> list[int] | None:
    numbers = every(Number, atoms)
    ends = [0] * ("first" in atoms) + [-1] * ("last" in atoms)
    return (
        [int(one.value) for one in numbers] + ends if all(one.is_whole and one.value >= 0 for one in numbers) else None
    )


@action
def span(atoms: Atoms, words: str) -> Atoms | None:
    if not (steps := _steps(atoms)):
        return None
    unit = MEMBER if "member" in atoms else STEP
    if "each" in atoms:
        return (Variants(tuple(conditions.span_of_steps(step, step, words, unit) for step in steps)),)
    return (conditions.span_of_steps(steps[0], steps[-1], words, unit),)


@action
def skipping(atoms: Atoms, words: str) -> Atoms | None:
    """It says nothing of how many steps are then tracked."""
    if not (steps := _steps(atoms) if atoms else [1]):
        return None
    whole = conditions.span_of_steps(steps[0], -1, words)
    own = (
        (op, (pair for pair in values if Slot(op, pair[0]).meaning.steps != "count")) for op, values in whole.options
    )
    return (replace(whole, options=tuple(Option(op, tuple(values)) for op, values in own)),)


def _times(atoms: Atoms) -> list[Any]:
    return tagged("text", atoms) or [one.value for one in amounts_in(atoms)]


@action
def time_span(atoms: Atoms, words: str) -> Atoms | None:
    if "each" in atoms:
        return (Variants(tuple(conditions.span_of_times(one, one, words) for one in _times(atoms))),)
    return (conditions.span_of_times(_times(atoms)[0], _times(atoms)[-1], words),)


@action
def step(atoms: Atoms, words: str) -> Atoms | None:
    if "member" in atoms and (steps := _steps(atoms)):
        return (Moment(time=Quantity(steps[0], MEMBER), words=words),)
    return (Moment(step=steps[0], words=words),) if (steps := _steps(atoms)) else None


@action
def later(atoms: Atoms, words: str) -> Atoms | None:
    steps = _steps(atoms) if every(Number, atoms) else [1]
    return (Moment(later=-steps[0] if "less" in atoms else steps[0], words=words),) if steps and steps[0] else None


@action
def nth(atoms: Atoms, words: str) -> Atoms | None:
    """As in "the second highest". Only a question can skip rows, so no operation takes it."""
    (order,), (place,) = every(Ranking, atoms), tagged("ordinal", atoms)
    return (
        (Setting((), ranking=order._replace(limit=1, skipped=place - 1), words=words),)
        if "other" not in words
        else None
    )


@action
def ensemble(atoms: Atoms, words: str) -> Atoms | None:
    slots = (slot for slot in all_slots("choice") if role(slot.operation) is Role.LOADER and "members" in slot.choices)
    return ("field", setting_of((Option(slot.operation, ((slot.parameter, "members"),)) for slot in slots), words))


@action
def time(atoms: Atoms, words: str) -> Atoms | None:
    if units := tagged("unit", atoms):
        return (Moment(time=Quantity(atoms[0].value, units[0]), words=words),) if units[0] in TIME_UNITS else None
    return (Moment(time=_times(atoms)[0], words=words),)


@action
def hour(atoms: Atoms, words: str) -> Atoms | None:
    return None if atoms[0].percent else (Moment(time=Quantity(atoms[0].value, "hours"), words=words),)


@action
def pane(atoms: Atoms, words: str) -> Atoms | None:
    (number,) = tagged("ordinal", atoms) or tagged("pane_letter", atoms) or [one.value for one in every(Number, atoms)]
    return (Tagged("pane", int(number)),) if number >= 1 and number == int(number) else None

"""Binds a number or a word to the parameters that can take it."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from topopilot.commands import conditions
from topopilot.commands.roles import Role, Slot, all_slots, role
from topopilot.commands.types import (
    Change,
    Option,
    Paint,
    Quantity,
    Setting,
    Term,
)
from topopilot.data.colors import rgb
from topopilot.grammar.actions import every, tagged
from topopilot.grammar.chart import Atoms
from topopilot.grammar.numbers import Number

_MEASURES = ("length", "value")


class Amount(NamedTuple):
    number: Number
    unit: str = ""

    @property
    def value(self) -> Any:
        return Quantity(self.number.value, self.unit) if self.unit else self.number.value


@dataclass(frozen=True)
class Positional:
    """Numbers with no word for their parameter. They must follow the name of an operation that takes them."""

    setting: "Setting | Variants"


@dataclass(frozen=True)
class Variants:
    """Several values for a parameter that takes one, as in "at 2% and 10%"."""

    settings: tuple[Setting, ...]


def amounts_in(atoms: Atoms) -> list[Amount]:
    return [atom if isinstance(atom, Amount) else Amount(atom) for atom in atoms if isinstance(atom, Amount | Number)]


def _number_for(slot: Slot, amount: Amount) -> Any:
    """None if the parameter can't take it. Whether it is in range is for the gate to say."""
    number, meaning = amount.number, slot.meaning
    if (number.percent and meaning.unit != "fraction") or (
        amount.unit and not meaning.unit and meaning.form not in ("time", "duration")
    ):
        return None
    if meaning.steps in ("first", "last") and meaning.form == "number":
        return conditions.step_number(number.value) if number.is_whole else None
    if slot.is_whole:
        return int(number.value) if number.is_whole else None
    return amount.value


def _numbers_for(slot: Slot, amounts: Sequence[Amount], is_range: bool = False) -> Option | None:
    form, unless = (
        slot.meaning.form.replace("opacity", "number").replace("duration", "time"),
        slot.meaning.absolute_unless,
    )
    if form == "text" and not any(one.unit or one.number.percent for one in amounts[:-1]):
        text = " ".join([*(f"{one.number.value:.15g}" for one in amounts), amounts[-1].unit]).strip()
        value = _from_text(slot, text) if slot.meaning.words and not amounts[-1].number.percent else None
        return None if value is None or is_range else Option(slot.operation, ((slot.parameter, value),))
    if amounts[-1].unit and not any(one.unit for one in amounts[:-1]):
        amounts = [one._replace(unit=amounts[-1].unit) for one in amounts]
    if form == "numbers":
        both = ([one._replace(number=one.number._replace(value=-one.number.value)), one] for one in amounts)
        amounts = [
            part
            for one, pair in zip(amounts, both, strict=True)
            for part in (pair if one.number.either_sign else [one])
        ]
    values = [_number_for(slot, one) for one in amounts]
    fits = {"number": len(values) == 1, "time": len(values) == 1, "numbers": not is_range, "range": is_range}
    if None in values or not fits.get(form) or (form != "numbers" and amounts[0].number.either_sign):
        return None
    given = [(slot.parameter, values[0] if form in ("number", "time") else tuple(values))]
    if unless and (amounts[0].unit or amounts[0].number.percent):
        given.append((unless, False if amounts[0].unit and slot.meaning.unit == "fraction" else Change.DEFAULT))
    return Option(slot.operation, tuple(given))


def _value_for(slot: Slot, atoms: Atoms, choices: Sequence[Setting]) -> Option | None:
    """`choices` have been found not to qualify another parameter's value."""
    annotation, texts = slot.operation.Parameters.model_fields[slot.parameter].annotation, tagged("text", atoms)
    value: Any = None
    if amounts := amounts_in(atoms):
        return _numbers_for(slot, amounts, "range" in atoms)
    if texts or (terms := [term for term in every(Term, atoms[-1:]) if slot.meaning.form == "formula"]):
        value = _from_text(slot, texts[0]) if texts else terms[0].options[0].values[0][1]
        value = None if "raw" in atoms and slot.meaning.form == "column" and not texts[0].isidentifier() else value
        value = None if "raw" in atoms and slot.meaning.form in ("label", "color", "time", "duration") else value
    elif prose := tagged("prose", atoms):
        value = prose[0] if slot.meaning.form == "label" else None
    elif columns := tagged("column", atoms):
        value = columns[0] if slot.meaning.form == "column" else None
    elif points := tagged("point", atoms):
        with suppress(ValueError):
            is_one = len(points) == 1 and slot.meaning.form != "points"
            value = slot.operation.Parameters.standard(slot.parameter, points[0] if is_one else points)
    elif slot.meaning.form == "color" and (colors := colors_in(choices)):
        # "The background in gray" is the field, in the colormap of that name.
        is_colormap = role(slot.operation) is Role.PAGE and any(
            "colormap" in dict(one.values) for one in choices[0].options
        )
        value = colors[0] if len(choices) == 1 and not is_colormap else None
    elif "on" in atoms or "off" in atoms:
        value = ("on" in atoms) if annotation is bool else None
    elif atoms[-1:] == ("all",):
        value = slot.meaning.everything
    elif choices:
        given = (
            {k: v for own in one.options if own.operation is slot.operation for k, v in own.values} for one in choices
        )
        found = [values.get(slot.parameter) for values in given]
        is_list = slot.meaning.form == "choices" and None not in found
        value = tuple(part for one in found for part in one or ()) if is_list else found[0] if len(found) == 1 else None
    return None if value is None else Option(slot.operation, ((slot.parameter, value),))


def paints_in(atoms: Iterable[Any]) -> list[Paint]:
    return every(Paint, (value for one in every(Setting, atoms) for own in one.options[:1] for _, value in own.values))


def colors_in(atoms: Iterable[Any]) -> list[str]:
    return [paint.color for paint in paints_in(atoms)]


@lru_cache(maxsize=4096)
def _from_text(slot: Slot, text: str) -> Any:
    """As it stands, or else as JSON, by which a parameter of any type can be given."""
    if slot.meaning.form == "colors" and not text.startswith("{"):
        with suppress(ValueError):
            return Paint(text) if rgb(text) else None
        return None
    for read in (str, json.loads) if slot.meaning.form not in ("number", "numbers") else (json.loads,):
        with suppress(ValueError):
            return slot.operation.Parameters.standard(slot.parameter, read(text))
    return text if slot.meaning.form == "formula" else None


def _says_data_units(choice: Setting) -> bool:
    names = {slot.meaning.absolute_unless for slot in all_slots("number")}
    return "unit" in choice.words and all(
        set(one.values) <= {(name, False) for name in names} for one in choice.options
    )


def _with_choices(option: Option | None, choices: Sequence[Setting]) -> Option | None:
    """As in "0.3 in data units": each choice must be for the same operation."""
    for choice in choices:
        if (
            option
            and _says_data_units(choice)
            and Slot(option.operation, option.values[0][0]).meaning.unit in _MEASURES
        ):
            continue  # A length or a value is in those in any case.
        if not option or not (own := choice.option_for(option.operation)):
            return None
        if any(dict(option.values).get(name) is Change.DEFAULT and not value for name, value in own.values):
            return None  # A percentage can't be absolute.
        option = Option(option.operation, tuple((dict(option.values) | dict(own.values)).items()))
    return option


def setting_of(options: Iterable[Option | None], words: str) -> Setting | None:
    found = tuple(dict.fromkeys(option for option in options if option))
    return Setting(found, words=words) if found else None


def for_slots(slots: Sequence[Slot], atoms: Atoms, words: str) -> Setting | Variants | None:
    choices, amounts = every(Setting, atoms), amounts_in(atoms)
    if len({one.number.percent for one in amounts}) > 1:
        return None
    if tagged("text", atoms):  # The "x" of "x label" is no word to pass over.
        slots = [slot for slot in slots if all(one.option_for(slot.operation) for one in choices)]
    if not amounts:
        return setting_of((_value_for(slot, atoms, choices) for slot in slots), words)
    if whole := setting_of((_with_choices(_value_for(slot, atoms, ()), choices) for slot in slots), words):
        return whole
    each = (
        [for_slots(slots, (one, *choices), words) for one in amounts]
        if len(amounts) > 1 and "range" not in atoms
        else []
    )
    return Variants(tuple(every(Setting, each))) if each and None not in each else None

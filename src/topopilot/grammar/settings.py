"""The grammar's actions that make settings: they bind each number and word to the parameters that can take it."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from topopilot.commands import conditions
from topopilot.commands.binding import is_look
from topopilot.commands.editing import kinds_in
from topopilot.commands.roles import Op, Role, Slot, all_slots, is_cut, role, slots_of
from topopilot.commands.types import (
    Change,
    DataPhrase,
    Option,
    Paint,
    Quantity,
    Scaled,
    Setting,
    Term,
)
from topopilot.data.colors import reversed_colormap, rgb
from topopilot.data.units import factor
from topopilot.grammar.chart import Action, Atoms
from topopilot.grammar.numbers import Number
from topopilot.grammar.vocabulary import Slots, Tagged, coloring, looking
from topopilot.workflow.registry import catalogue

Atom = TypeVar("Atom")
ACTIONS: dict[str, Action] = {}
_MEASURES = ("length", "value")
_MOST_STEPPED = 200
_MULTIPLES = {"double": 2, "triple": 3, "half": 0.5, "third": 1 / 3, "negative": -1}


def action(function: Action) -> Action:
    ACTIONS[function.__name__.strip("_")] = function
    return function


def every(sort: type[Atom], atoms: Iterable[Any]) -> list[Atom]:
    return [atom for atom in atoms if isinstance(atom, sort)]


def tagged(sort: str, atoms: Iterable[Any]) -> list[Any]:
    return [atom.value for atom in atoms if isinstance(atom, Tagged) and atom.sort == sort]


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


@action
def amount(atoms: Atoms, words: str) -> Atoms | None:
    units = tagged("unit", atoms)
    return None if units and atoms[0].percent else (Amount(atoms[0], *units),)


@action
def stepped(atoms: Atoms, words: str) -> Atoms | None:
    first, last, step = (number.value for number in atoms)
    count = round((last - first) / step, 9) if step else -1
    if not 0 < count < _MOST_STEPPED or any(number.percent or number.either_sign for number in atoms):
        return None
    return tuple(Amount(Number(round(first + at * step, 12) + 0.0, False)) for at in range(int(count) + 1))


@action
def point(atoms: Atoms, words: str) -> Atoms | None:
    return (Tagged("point", tuple(number.value for number in atoms)),)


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
    elif slot.meaning.form == "color" and (colors := _colors(choices)):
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


def _colors(atoms: Iterable[Any]) -> list[str]:
    return [paint.color for paint in paints_in(atoms)]


@action
def stop(atoms: Atoms, words: str) -> Atoms | None:
    """As in "red at 5", or an opacity of "0.2 at 40"."""
    *said, at = atoms
    return (Tagged("point", (at.value, *_colors(said), *(number.value for number in every(Number, said)))),)


@action
def annotated(atoms: Atoms, words: str) -> Atoms | None:
    """ "With their lifetimes and depths" labels them with one, and colours them by the other."""
    looks = zip(("labels", "color_by"), tagged("column", atoms), strict=False)
    slots = list(all_slots("column"))
    return tuple(
        setting_of((Option(slot.operation, ((name, column),)) for slot in slots if slot.parameter == name), words)
        for name, column in looks
    )


@action
def kind_column(atoms: Atoms, words: str) -> Atoms | None:
    return (Tagged("column", "kind"),)


@action
def page_size(atoms: Atoms, words: str) -> Atoms | None:
    amounts = amounts_in(atoms)
    scales = [factor(one.unit or amounts[-1].unit or ("mm" if every(Slots, atoms) else "?"), "mm") for one in amounts]
    slots = [slot for slot in all_slots("size") if all(slot in one.slots for one in every(Slots, atoms))]
    if None in scales or not slots:
        return None
    size = (*(round(one.number.value * (scale or 1), 6) for one, scale in zip(amounts, scales, strict=True)), None)
    return (Setting((Option(slots[0].operation, ((slots[0].parameter, size[:2]),)),), words=words),)


def switched(setting: Setting, on: bool) -> Setting:
    """The same decorations, such as axes or a legend, drawn or not."""
    options = (Option(option.operation, tuple((name, on) for name, _ in option.values)) for option in setting.options)
    return replace(setting, options=tuple(options))


@action
def switched_off(atoms: Atoms, words: str) -> Atoms | None:
    return tuple(replace(switched(one, False), words=words) for one in every(Setting, atoms))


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


def _named_slots(atoms: Atoms) -> list[Slot]:
    """ "Edge radius" is a parameter that both words name, or else the size of the part that is named."""
    named = every(Slots, atoms)
    slots = [slot for slot in named[0].slots if all(slot in other.slots for other in named)]
    if all(any(slot.is_look for slot in other.slots) for other in named):
        parts = sorted((slot for one in named for slot in one.slots), key=lambda slot: "radius" in slot.meaning.words)
        for slot in parts:
            slots += [slot] if slot.is_look and all(slot.operation is not other.operation for other in slots) else []
    is_formula = any(slot.meaning.form == "formula" for slot in slots)
    for term in every(Term, atoms[:-1] if is_formula else atoms):
        # "The wedges' radius" is for those alone, which a setting can't say.
        operations = (option.operation for option in term.options if not kinds_in(option))
        slots = [slot for operation in operations for slot in slots if _belongs(slot, operation)]
    return slots


def _belongs(slot: Slot, operation: Op) -> bool:
    return slot.operation is operation or (slot.is_look and issubclass(operation.gives, slot.operation.takes[0].data))


@action
def valued(atoms: Atoms, words: str) -> Atoms | None:
    is_count = isinstance(atoms[0], Amount) and atoms[0].number.is_whole and len(amounts_in(atoms)) == 1
    if is_count and not every(Setting, atoms) and words.endswith("s") and not words.endswith(("us", "eps")):
        return None  # "15 points" is no size, and "6 levels" is no level.
    said = words.lower().split()
    if said[-1] == "one" and said[0] in ("the", "that", "this", "a") and said[-2] not in ("of", "to", "is", "at", "be"):
        return None  # "The persistence one" points at something.
    if said[0] in ("the", "its", "their") and "by" in said and (amounts_in(atoms) or said[-1][-1].isdigit()):
        return None  # To change "the radius by 2" doesn't make it 2.
    if said[:2] in (["the", "first"], ["the", "last"]) and len(said) == 3:
        return None  # "The first 8" counts steps, and is no first step.
    slots = _named_slots(atoms)
    if (
        "raw" in atoms and not {"by", "with"} & set(said) and not {"=", ":"} & set(words)
    ):  # "Labels bigger" names no column.
        slots = [slot for slot in slots if slot.meaning.form != "column"]
    if "page" in atoms:
        slots = [slot for slot in slots if role(slot.operation) is Role.PAGE]
    found = for_slots(slots, tuple(atom for atom in atoms if atom not in ("its", "their", "singular")), words)
    return (found,) if found else None


def _positional_slots(operations: Iterable[Op]) -> list[Slot]:
    return [Slot(operation, operation.positional) for operation in operations if operation.positional]


@action
def positional(atoms: Atoms, words: str) -> Atoms | None:
    """A choice says which operation is meant, as "cells" does in "2 cells"."""
    slots = _positional_slots(catalogue().values())
    if words.isalnum() and (amounts_in(atoms)[0].number.value > 1 or words == "one"):  # "Isobars, six" may count them.
        slots = [slot for slot in slots if slot.meaning.form != "numbers"]
    if words.isalnum():  # "Cluster 2" is one of them.
        slots = [slot for slot in slots if not (slot.meaning.counts and role(slot.operation) is Role.FOLLOWER)]
    first, is_one = words.lower().split()[0], len(amounts_in(atoms)) == 1 and not {"value", "factor"} & {*words.split()}
    # "Contours by 2" may be their spacing, and "subsample to 64" the size.
    slots = [s for s in slots if not (is_one and s.meaning.form == "numbers" and first in ("by", "with", "using"))]
    slots = [s for s in slots if not (is_one and first == "to" and s.operation.is_subset and s.is_whole)]
    found = for_slots(slots, atoms, words)
    return None if found is None else (found if every(Setting, atoms) else Positional(found),)


@action
def step_with_amount(atoms: Atoms, words: str) -> Atoms | None:
    (term,) = every(Term, atoms)
    term = replace(term, again="again" in atoms)
    if is_cut(term.operations[0]) and words.lower().startswith(("a ", "an ")):
        return None  # "With a slice" shows one too.
    if not amounts_in(atoms):
        return (term, "postposed")
    if words.lower().startswith("zero ") and term.role is not Role.DESCRIPTOR:
        return None  # "Zero simplification" is none.
    if "singular" not in atoms and term.role is Role.DESCRIPTOR and len(amounts_in(atoms)) == 1:
        return None  # "5 contours" counts them, unlike "the 5 contour".
    found = for_slots(_positional_slots(term.operations), tuple(amounts_in(atoms)), words)
    return (
        (replace(term, settings=(found,)), *["singular"] * ("singular" in atoms), "postposed")
        if isinstance(found, Setting)
        else None
    )


@action
def named_with_value(atoms: Atoms, words: str) -> Atoms | None:
    term, value = atoms[0], getattr(atoms[-1], "setting", None)
    fits = isinstance(value, Setting) and any(map(value.option_for, term.operations))
    return (replace(term, settings=(value,)),) if fits else None


def _counting(named: Sequence[Slots]) -> list[Slot]:
    """With no noun, it is time steps that are counted."""
    slots = named[0].slots if named else [slot for slot in all_slots("number") if slot.meaning.steps == "count"]
    return [slot for slot in slots if all(slot in other.slots for other in named)]


@action
def counted(atoms: Atoms, words: str) -> Atoms | None:
    named = every(Slots, atoms)
    if "." in words or not amounts_in(atoms)[0].number.value:
        return None
    counts = [slot for slot in all_slots("number") if slot.meaning.counts and role(slot.operation) is not Role.PAGE]
    slots = _counting(named) if named or "steps" in atoms else counts
    return (found,) if (found := for_slots(slots, tuple(amounts_in(atoms)), words)) else None


@action
def counted_results(atoms: Atoms, words: str) -> Atoms | None:
    (term,) = every(Term, atoms)
    if "." in words or (amounts_in(atoms)[0].number.value != 1 and "singular" in atoms and not every(Slots, atoms)):
        return None  # "The 1.0 level surface" and "the zero contour" are at those levels.
    slots = [slot for operation in term.operations for slot in slots_of(operation) if slot.meaning.counts]
    found = for_slots(_counting([Slots(tuple(slots)), *every(Slots, atoms)]), tuple(amounts_in(atoms)), words)
    return (*every(DataPhrase, atoms), replace(term, settings=(found,))) if isinstance(found, Setting) else None


@action
def all_counted(atoms: Atoms, words: str) -> Atoms | None:
    slots = _counting(every(Slots, atoms))
    if not isinstance(found := for_slots(slots, ("all",), words), Setting):
        return None
    # Some operations take every step in any case.
    whole = [op for op in catalogue().values() if op.spans_time and op.takes[0].series and not found.option_for(op)]
    is_steps = any(slot.meaning.steps for slot in slots)
    return (replace(found, options=(*found.options, *map(Option, whole if is_steps else ()))),)


@action
def percentage(atoms: Atoms, words: str) -> Atoms | None:
    """With no word for its parameter, it is for one that would otherwise be asked for."""
    slots = [slot for slot in all_slots("number") if slot.meaning.unit == "fraction" and slot.is_required]
    found = for_slots(slots, atoms, words)
    return (found,) if found else None


@action
def answered(atoms: Atoms, words: str) -> Atoms | None:
    slots = tagged("asked", atoms)[0]
    if words.isalpha() and amounts_in(atoms)[0].number.value > 1:  # "Four" is no level.
        slots = [slot for slot in slots if slot.meaning.form != "numbers"] or slots
    found = for_slots(slots, atoms, words)
    return (found,) if found else None


def _holding_for(operations: Iterable[Op], words: str) -> Atoms | None:
    """A phrase that changes nothing, and is true only where there is a step of one of these."""
    return (found,) if (found := setting_of(map(Option, operations), words)) else None


@action
def just_so(atoms: Atoms, words: str) -> Atoms | None:
    named = every(Slots, atoms)
    return _holding_for((slot.operation for slot in named[0].slots), words) if named else atoms[-1:]


@action
def drawn_as(atoms: Atoms, words: str) -> Atoms | None:
    return _holding_for((s.operation for s in atoms[0].slots if s.is_look and s.meaning.unit == "length"), words)


@action
def over_time(atoms: Atoms, words: str) -> Atoms | None:
    return _holding_for((operation for operation in catalogue().values() if operation.spans_time), words)


@action
def defaults(atoms: Atoms, words: str) -> Atoms | None:
    named = [slot for one in every(Slots, atoms) for slot in one.slots]
    named += all_slots("colormap") if any(slot.meaning.form == "colors" for slot in named) else ()
    slots = [slot for slot in named or all_slots() if not slot.is_required and (named or slot.is_look)]
    reset = [
        Option(op, tuple((s.parameter, Change.DEFAULT) for s in slots if s.operation is op))
        for op in {s.operation: 0 for s in slots}
    ]
    return (found,) if (found := setting_of(reset, words)) else None


@action
def none_of(atoms: Atoms, words: str) -> Atoms | None:
    nothing = {"choices": (), "numbers": (), "label": "", "column": None}
    slots = [s for s in atoms[-1].slots if s.meaning.form in nothing and role(s.operation) is not Role.DESCRIPTOR]
    # "The labels" are on the marks, and aren't the colour bar's label.
    exact = [slot for slot in atoms[-1].slots if slot.is_look and words.lower().endswith(f" {slot.label}")]
    slots = exact if any(slot in slots for slot in exact) else slots
    options = (Option(slot.operation, ((slot.parameter, nothing.get(slot.meaning.form, False)),)) for slot in slots)
    return (found,) if (found := setting_of(options, words)) else None


@action
def negated(atoms: Atoms, words: str) -> Atoms | None:
    if parts := every(Slots, atoms):
        options = tuple(Option(slot.operation, ((slot.parameter, False),)) for slot in parts[0].slots)
        return (Setting(options, bounds=(every(Setting, atoms)[0].bounds[0]._replace(value=0),), words=words),)
    atoms = tuple(atom for atom in atoms if not isinstance(atom, str))
    is_plain = len(atoms) == 1 and isinstance(atoms[0], Setting) and not (atoms[0].bounds or atoms[0].ranking)
    slots = (
        [Slot(option.operation, name) for option in atoms[0].options for name, _ in option.values] if is_plain else []
    )
    is_choice = any(slot.meaning.form in ("choice", "choices", "colormap") for slot in slots)
    return (replace(atoms[0], negated=True, words=words),) if is_choice else None


@action
def restricting(atoms: Atoms, words: str) -> Atoms | None:
    """ "The maxima that are large" picks some out, and gives them no look."""
    return None if any(map(is_look, every(Setting, atoms))) else atoms


@action
def stated(atoms: Atoms, words: str) -> Atoms | None:
    """ "The points are small" is more likely a complaint than a wish."""
    values = (value for one in every(Setting, atoms) for option in one.options for _, value in option.values)
    return None if every(Scaled, values) and "too " not in words else atoms


@action
def direction(atoms: Atoms, words: str) -> Atoms | None:
    """ "Along x" doesn't say that the domain is periodic."""
    options = (option for option in atoms[0].options if role(option.operation) is not Role.LOADER)
    return (found,) if (found := setting_of(options, atoms[0].words)) else None


@action
def letter(atoms: Atoms, words: str) -> Atoms | None:
    """As in "the z slice"."""
    return atoms if len(words) == 1 else None


@action
def nothing(atoms: Atoms, words: str) -> Atoms | None:
    return ()


@action
def included(atoms: Atoms, words: str) -> Atoms | None:
    return (
        Setting(tuple(Option(s.operation, ((s.parameter, True),)) for s in every(Slots, atoms)[0].slots), words=words),
    )


@action
def color(atoms: Atoms, words: str) -> Atoms | None:
    return (coloring(atoms[0].value),)


@action
def keyed_color(atoms: Atoms, words: str) -> Atoms | None:
    paint = next(value for _, value in atoms[0].options[0].values)
    key = "all" if atoms[-1] == "all" else atoms[-1].value
    return (replace(looking("colors", paint._replace(kinds=(key,))), words=words),)


@action
def further_inputs(atoms: Atoms, words: str) -> Atoms | None:
    paths = [path for data in every(DataPhrase, atoms) for path in data.paths]
    return (conditions.with_inputs_named(tagged("input", atoms), paths, words),)


@action
def at_points(atoms: Atoms, words: str) -> Atoms | None:
    return (found,) if (found := for_slots(list(all_slots("points")), atoms, words)) else None


@action
def scaled(atoms: Atoms, words: str) -> Atoms | None:
    ((times, size),) = tagged("scale", atoms)
    if numbers := every(Number, atoms):
        times = numbers[0].value if times > 1 else 1 / (numbers[0].value or 1)
    times = times ** (-1 if "less" in atoms else 0.5 if "slightly" in atoms else 2 if "much" in atoms else 1)
    sizes = [slot for slot in all_slots("number") if slot.is_look and slot.meaning.unit == "length"]
    sizes += [slot for one in every(Slots, atoms) for slot in one.slots if "text size" in slot.meaning.words]
    named = [slot for slot in sizes if all(slot in one.slots for one in every(Slots, atoms))]
    named = [slot for slot in named if size in ("", *slot.meaning.words)] or ([] if not every(Slots, atoms) else named)
    options = (Option(slot.operation, ((slot.parameter, Scaled(times)),)) for slot in named)
    return (found,) if (found := setting_of(options, words)) else None


@action
def multiplied(atoms: Atoms, words: str) -> Atoms | None:
    named = (times for mark, times in _MULTIPLES.items() if mark in atoms)
    times = Scaled(next(named, None) or every(Number, atoms)[0].value)
    slots = (slot for slot in _named_slots(atoms) if slot.meaning.form in ("number", "numbers"))
    able = (slot for slot in slots if not slot.meaning.steps or slot.meaning.steps == "count")
    found = setting_of((Option(slot.operation, ((slot.parameter, times),)) for slot in able), words)
    return (found,) if found else None


@action
def reversed_(atoms: Atoms, words: str) -> Atoms | None:
    """A colormap runs the other way, and two colours change places."""
    form = "colors" if "swapped" in atoms else "colormap"
    names_other = any(all(slot.meaning.form != form for slot in one.slots) for one in every(Slots, atoms))
    return None if names_other else (replace(looking(form, Change.REVERSED), words=words),)


@action
def turned(atoms: Atoms, words: str) -> Atoms | None:
    """As in "viridis, but flipped"."""
    if not isinstance(atoms[0], Setting):
        return reversed_(atoms, words)
    options = (Option(op, tuple((name, reversed_colormap(one)) for name, one in own)) for op, own in atoms[0].options)
    return (Setting(tuple(options), words=words),)


def is_preparation(term: Term) -> bool:
    return role(term.operations[0]) is Role.PREPARATION

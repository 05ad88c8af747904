"""The grammar's actions that make settings from numbers, counts and choices."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from topopilot.commands import conditions
from topopilot.commands.binding import is_look
from topopilot.commands.editing import kinds_in
from topopilot.commands.roles import Op, Role, Slot, all_slots, is_cut, role, slots_of
from topopilot.commands.types import (
    Change,
    DataPhrase,
    Option,
    Scaled,
    Setting,
    Term,
)
from topopilot.grammar.actions import action, every, tagged
from topopilot.grammar.chart import Atoms
from topopilot.grammar.numbers import Number
from topopilot.grammar.slots import Amount, Positional, amounts_in, for_slots, setting_of
from topopilot.grammar.vocabulary import Slots, Tagged
from topopilot.workflow.registry import catalogue

_MOST_STEPPED = 200
_MULTIPLES = {"double": 2, "triple": 3, "half": 0.5, "third": 1 / 3, "negative": -1}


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


@action
def kind_column(atoms: Atoms, words: str) -> Atoms | None:
    return (Tagged("column", "kind"),)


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
def further_inputs(atoms: Atoms, words: str) -> Atoms | None:
    paths = [path for data in every(DataPhrase, atoms) for path in data.paths]
    return (conditions.with_inputs_named(tagged("input", atoms), paths, words),)


@action
def at_points(atoms: Atoms, words: str) -> Atoms | None:
    return (found,) if (found := for_slots(list(all_slots("points")), atoms, words)) else None


@action
def multiplied(atoms: Atoms, words: str) -> Atoms | None:
    named = (times for mark, times in _MULTIPLES.items() if mark in atoms)
    times = Scaled(next(named, None) or every(Number, atoms)[0].value)
    slots = (slot for slot in _named_slots(atoms) if slot.meaning.form in ("number", "numbers"))
    able = (slot for slot in slots if not slot.meaning.steps or slot.meaning.steps == "count")
    found = setting_of((Option(slot.operation, ((slot.parameter, times),)) for slot in able), words)
    return (found,) if found else None

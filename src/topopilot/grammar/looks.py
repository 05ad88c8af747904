"""The grammar's actions that make settings for how a layer or the page looks."""

from dataclasses import replace

from topopilot.commands.roles import all_slots
from topopilot.commands.types import (
    Change,
    Option,
    Scaled,
    Setting,
)
from topopilot.data.colors import reversed_colormap
from topopilot.data.units import factor
from topopilot.grammar.actions import action, every, tagged
from topopilot.grammar.chart import Atoms
from topopilot.grammar.numbers import Number
from topopilot.grammar.slots import amounts_in, colors_in, setting_of
from topopilot.grammar.vocabulary import Slots, Tagged, coloring, looking


@action
def stop(atoms: Atoms, words: str) -> Atoms | None:
    """As in "red at 5", or an opacity of "0.2 at 40"."""
    *said, at = atoms
    return (Tagged("point", (at.value, *colors_in(said), *(number.value for number in every(Number, said)))),)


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


@action
def color(atoms: Atoms, words: str) -> Atoms | None:
    return (coloring(atoms[0].value),)


@action
def keyed_color(atoms: Atoms, words: str) -> Atoms | None:
    paint = next(value for _, value in atoms[0].options[0].values)
    key = "all" if atoms[-1] == "all" else atoms[-1].value
    return (replace(looking("colors", paint._replace(kinds=(key,))), words=words),)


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

"""The lexical classes of the grammar: made from what the operations declare, and from a few tables of English."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, get_args

from topopilot.commands.roles import Op, Role, Slot, all_slots, is_adjustment, kinds_slot, role, slots_of
from topopilot.commands.types import Bound, DataPhrase, Option, Paint, Ranking, Setting, Term
from topopilot.data.colors import color_names, colormap_phrases
from topopilot.data.rows import Sort
from topopilot.formats.export import FORM_SUFFIXES
from topopilot.workflow.parameters import phrases
from topopilot.workflow.registry import catalogue

Phrase = tuple[str, ...]
OPERATION_CLASSES = {"RESULT", "RESULTS", "STEP", "STEPPED", "UNSTEPPED", "DERIVED", "FOLLOWER", "PICTURE"}
WORD = re.compile(r"(?<=\d)x(?=\d)|[^\W\d_]\w*|\d+|\.\.\.?|[<>]=|\S")


class LexiconEntry(NamedTuple):
    """A phrase that is only `near` its meaning makes a draft."""

    category: str
    atoms: tuple[Any, ...] = ()
    near: bool = False


@dataclass(frozen=True)
class Slots:
    """The parameters that a word may name."""

    slots: tuple[Slot, ...]


class Tagged(NamedTuple):
    """A word of a small class, such as a column or a comparison, and what it stands for."""

    sort: str
    value: Any


_SUPERLATIVES = {
    ("value", False): "highest, tallest",
    ("value", True): "lowest, deepest",
    ("persistence", False): "strongest, most persistent, most prominent, most significant, most important",
    ("persistence", True): "weakest, least persistent, least prominent",
    ("size", False): "largest, biggest, greatest",
    ("size", True): "smallest",
    ("duration", False): "longest, longest lived",
    ("duration", True): "shortest",
}
_TABLES: dict[str, dict[Any, str]] = {
    "COLUMN": {
        "value": "value, values",
        "persistence": "persistence, prominence",
        "size": "size, area, volume",
        "integral": "integral",
        "length": "length",
        "duration": "lifetime, lifetimes, duration",
    },
    "AXIS_COLUMN": {
        "x": "x",
        "y": "y",
        "z": "z",
        "lon": "longitude, longitudes, lon",
        "lat": "latitude, latitudes, lat",
    },
    "AXIS": {0: "x, xx, horizontal", 1: "xy", 2: "yx", 3: "y, yy, vertical", 4: "z"},
    "COMPARISON": {
        ">": "above, >, greater than, higher than, larger than, bigger than, more than, over, "
        "exceeding, exceeds, exceed, brighter than",
        "<": "below, <, under, less than, lower than, smaller than, fewer than, darker than",
        ">=": "at least, >=, ≥, no less than, no smaller than, no fewer than",
        "<=": "at most, <=, ≤, no more than, no larger than, no bigger than",
        "=": "equal to",
    },
    "SIGN": {">": "positive", "<": "negative"},
    "SCALE": {
        (1.5, ""): "bigger, larger, big, large",
        (1 / 1.5, ""): "smaller, small",
        (1.5, "thickness"): "thicker, wider, fatter",
        (1 / 1.5, "thickness"): "thinner, narrower",
        (2, ""): "doubled, twice as big, twice as large, twice the size, double the size",
        (0.5, ""): "halved, half as big, half as large, half the size",
    },
    "ORDINAL": {1: "first", 2: "second, other", 3: "third", 4: "fourth", 5: "fifth", 10: "tenth"},
    "PANE_LETTER": dict(enumerate("abcdefgh", 1)),
    "ROWS": {sort: f"{sort}, {sort[:-1]}" for sort in get_args(Sort) if sort in ("regions", "arcs", "nodes", "pairs")},
    "FORMAT": {
        suffix: f"{suffix[1:]}, {suffix}" for listed in (*FORM_SUFFIXES.values(), (".pdf", ".svg")) for suffix in listed
    },
}
_PLAIN_COLORMAPS = phrases("""
    ocean, terrain, spring, summer, autumn, winter, flag, cool, rain, ice, deep, dense, speed, curl, balance, delta,
    phase, amp, matter, thermal, solar, topo, diff, binary, fast, paired, earth, crest, heat, fire
""")
TIME_UNITS = phrases("s, seconds, minute, minutes, h, hour, hours, day, days, week, weeks")
UNITS = TIME_UNITS + phrases("""
    Pa, hPa, kPa, MPa, GPa, mb, mbar, millibar, millibars, bar, dbar, atm, pascal, pascals, hectopascals, K, kelvin,
    degC, °C, celsius, degrees celsius, degF, °F, m, km, cm, mm, um, µm, nm, Å, angstrom, angstroms, bohr, metres,
    meters, kilometres, kilometers, microns, miles, ft, feet, gpm, °, degrees, degree, deg, inch, inches, m/s,
    km/h, cm/s, mph, knots, eV, hartree, psu, ppm, kg, g/kg, J, W
""")


def words_of(phrase: str) -> Phrase:
    spaced = re.sub(r"(?<=\w)[-–](?=\w)", " ", phrase.lower())
    return tuple(word.replace("'s", "’s") for word in re.findall(rf"'s\b|[-+]\d+|{WORD.pattern}", spaced))


def _with_plural(phrase: Phrase) -> Iterator[Phrase]:
    *start, last = phrase
    yield phrase
    if (
        last.isalpha()
        and len(last) > 1
        and not is_plural(phrase)
        and not last.endswith(("ied", "ing", "ify", "zed", "red"))
    ):
        ending = "es" if last.endswith(("ch", "sh", "x", "ss")) else "s"
        yield (*start, last[:-1] + "ies" if re.search("[^aeiou]y$", last) else last + ending)


def is_plural(phrase: Phrase) -> bool:
    return phrase[-1].endswith(("s", "ma", "foci", "ria", "lei")) and not phrase[-1].endswith("ss")


def _category(operation: Op, phrase: Phrase, names_value: bool) -> str:
    part = role(operation)
    if part in (Role.DESCRIPTOR, Role.EMBEDDING):
        return "RESULT" if part is Role.DESCRIPTOR else "PICTURE"
    if phrase[-1].endswith("ed") and not phrase[-1].endswith("eed"):
        return "STEPPED"
    if part is Role.FOLLOWER:
        return "FOLLOWER"
    return "STEP" if part is Role.PREPARATION or is_adjustment(operation) else "DERIVED"


def _named() -> Iterator[tuple[str, Option, bool]]:
    """Each phrase that asks for an operation, and whether it is only near."""
    for operation in catalogue().values():
        own = () if role(operation) in (Role.LOADER, Role.EMBEDDING) else (operation.label,)
        yield from ((phrase, Option(operation), False) for phrase in (*own, *operation.words))
        yield from ((phrase, Option(operation), True) for phrase in operation.near_words)
        if role(operation) is Role.LOADER:
            yield operation.gives.noun, Option(operation), False
        for slot in slots_of(operation):
            for near, names in ((False, slot.meaning.names), (True, slot.meaning.near_names)):
                for value, listed in names.items():
                    chosen = (value,) if slot.meaning.form == "choices" and not isinstance(value, tuple) else value
                    yield from ((phrase, Option(operation, ((slot.parameter, chosen),)), near) for phrase in listed)


def _operation_entries() -> Iterator[tuple[Phrase, LexiconEntry]]:
    found: dict[tuple[Phrase, str, bool], dict[Option, None]] = defaultdict(dict)
    for text, option, near in _named():
        for phrase in _with_plural(words_of(text)):
            category = (
                "KIND"
                if role(option.operation) is Role.LOADER
                else _category(option.operation, phrase, bool(option.values))
            )
            found[phrase, category, near][option] = None
    for (phrase, category, near), listed in found.items():
        options = tuple(listed)
        if category == "KIND":
            yield (
                phrase,
                LexiconEntry(category, (DataPhrase(loaders=tuple(option.operation for option in options)),), near),
            )
            continue
        number = () if is_plural(phrase) or category != "RESULT" else ("singular",)
        yield phrase, LexiconEntry(category, (Term(options), *number), near)
        for at in (at for at in range(1, len(phrase)) if phrase[at] in ("over", "through") and not near):
            yield phrase[:at], LexiconEntry("NAME_START", (Tagged("name", phrase[:at]),))
            yield phrase[at:], LexiconEntry("NAME_END", (Tagged("name", phrase[at:]),))
        if category == "RESULT" and all(kinds_slot(option.operation) and option.values for option in options):
            yield phrase, LexiconEntry("KINDS", (Term(options),), near)
        if category == "STEPPED" and len(phrase) == 1:
            without = Tagged("without", tuple(option.operation for option in options))
            yield from (
                (form, LexiconEntry("UNSTEPPED", (without,), near)) for form in ((f"un{phrase[0]}",), ("non", *phrase))
            )


def _other_names() -> Iterator[tuple[Phrase, LexiconEntry]]:
    for operation in catalogue().values():
        for phrase in (phrase for text in operation.vague_words for phrase in _with_plural(words_of(text))):
            yield phrase, LexiconEntry("VAGUE", (Term((Option(operation),)),))
        yield from (
            (words_of(text), LexiconEntry("INPUT", (Tagged("input", operation),))) for text in operation.further_inputs
        )
        for text, names in operation.bundles.items():
            terms = [terms_called(name) for name in names]
            atoms: tuple[Term, ...]
            if role(operation) is Role.FOLLOWER:
                atoms = (terms[0][0], Term((Option(operation),)))
            elif terms[0][0].role is Role.DERIVATION:
                atoms = (Term((Option(operation),)), terms[0][0])
            else:
                fitting = (
                    next(t for t in own if issubclass(operation.takes[0].data[0], t.operations[0].takes[0].data))
                    for own in terms
                )
                atoms = (Term((Option(operation),), others=tuple(fitting)),)
            yield from (
                (phrase, LexiconEntry("RESULT" if len(atoms) == 1 else "RESULTS", atoms))
                for phrase in _with_plural(words_of(text))
            )


def terms_called(name: str) -> list[Term]:
    return [Term((option,)) for phrase, option, _ in _named() if phrase == name]


def _grouped(pairs: Iterable[tuple[str, Any]], plurals: bool = True) -> Iterator[tuple[Phrase, tuple[Any, ...]]]:
    found: dict[Phrase, dict[Any, None]] = defaultdict(dict)
    for text, meaning in pairs:
        for phrase in _with_plural(words_of(text)) if plurals else [words_of(text)]:
            found[phrase][meaning] = None
    return ((phrase, tuple(meanings)) for phrase, meanings in found.items())


def _giving(slot: Slot, value: Any) -> Option:
    listed = slot.meaning.form == "choices" and not isinstance(value, tuple)
    return Option(slot.operation, ((slot.parameter, (value,) if listed else value),))


def _joined(options: Iterable[Option]) -> tuple[Option, ...]:
    """A word that two parameters of an operation declare sets both."""
    values: dict[Op, dict[str, Any]] = defaultdict(dict)
    for option in options:
        values[option.operation] = dict(option.values) | values[option.operation]
    return tuple(Option(operation, tuple(given.items())) for operation, given in values.items())


def _parameter_entries(names: set[Phrase]) -> Iterator[tuple[Phrase, LexiconEntry]]:
    slots = [slot for slot in all_slots() if slot.meaning.form not in ("path", "arrays")]
    slots = [slot for slot in slots if not (slot.meaning.form == "range" and slot.label == slot.meaning.axis)]
    comparisons = {text for listed in _TABLES["COMPARISON"].values() for text in phrases(listed)}
    for phrase, named in _grouped(
        (text, slot)
        for slot in slots
        for text in (slot.label, slot.parameter, *slot.meaning.words)
        if text not in comparisons
    ):
        # The plural of "label" is no word for it, where another parameter is called "labels".
        own = {slot.operation: slot for slot in named if words_of(slot.label) == phrase}
        named = tuple(slot for slot in named if own.get(slot.operation, slot) == slot)
        yield phrase, LexiconEntry("SLOT", (Slots(named),))
        if switches := [
            slot for slot in named if slot.meaning.form == "choices" and role(slot.operation) is Role.LOADER
        ]:
            yield phrase, LexiconEntry("SWITCH", (Setting(tuple(_giving(slot, slot.choices) for slot in switches)),))
    for category, declared in (("COUNTED", "counts"), ("STRIDED", "strides")):
        for phrase, named in _grouped((text, slot) for slot in slots for text in getattr(slot.meaning, declared)):
            yield phrase, LexiconEntry(category, (Slots(named),))
    choosing = [slot for slot in slots if slot.meaning.form != "colors"]
    said = [(text, _giving(s, value)) for s in choosing for value, texts in s.meaning.choices.items() for text in texts]
    for phrase, options in _grouped(said):
        # "The tree with its maxima" names no leaves.
        yield phrase, LexiconEntry("NAMED_CHOICE" if phrase in names else "CHOICE", (Setting(_joined(options)),))
    listed = [(str(value), _giving(slot, value)) for slot in slots for value in slot.choices]
    listed += [(text, _giving(s, v)) for s in slots for v, texts in s.meaning.slot_choices.items() for text in texts]
    yield from ((phrase, LexiconEntry("NAMED_CHOICE", (Setting(options),))) for phrase, options in _grouped(listed))
    for phrase, parts in _grouped((text, slot) for slot in slots for text in slot.meaning.part):
        on_it = Setting((), bounds=(Bound(f"on_{parts[0].parameter}", "=", 1),))
        drawn = Setting(tuple(_giving(slot, True) for slot in parts))
        is_drawn = all(slot.is_look or role(slot.operation) is Role.PAGE for slot in parts)
        yield phrase, LexiconEntry("DECORATION", (drawn,)) if is_drawn else LexiconEntry("PART", (on_it, Slots(parts)))
    verbs = (
        (text.removesuffix(" by"), slot) for slot in all_slots("column") for text in (slot.label, *slot.meaning.words)
    )
    yield from (
        (phrase, LexiconEntry("COLUMN_VERB", (Slots(named),))) for phrase, named in _grouped(verbs, plurals=False)
    )
    keys = [
        (text, key) for slot in all_slots("colors") for key, texts in slot.meaning.choices.items() for text in texts
    ]
    yield from ((phrase, LexiconEntry("KEY", (Tagged("key", found[0]),))) for phrase, found in _grouped(keys))


def looking(form: str, value: Any) -> Setting:
    """A value for any operation's parameter of this form."""
    slots = (slot for slot in all_slots(form) if role(slot.operation) is not Role.PAGE)
    return Setting(tuple(Option(slot.operation, ((slot.parameter, value),)) for slot in slots))


def coloring(color: str) -> Setting:
    return Setting((*looking("colors", Paint(color)).options, *looking("color", color).options))


def _english_entries() -> Iterator[tuple[Phrase, LexiconEntry]]:
    for category, table in _TABLES.items():
        for value, listed in table.items():
            for phrase in map(words_of, phrases(listed)):
                yield phrase, LexiconEntry(category, (Tagged(category.removeprefix("AXIS_").lower(), value),))
                yield from [(phrase, LexiconEntry("COLUMN", (Tagged("column", value),)))] * (category == "AXIS_COLUMN")
    # Where operations rank differently by one word, the resolver takes the meaning that the result has.
    rankings = {text: by for operation in catalogue().values() for text, by in operation.superlatives.items()}
    rankings |= {text: by for by, listed in _SUPERLATIVES.items() for text in phrases(listed)}
    yield from ((words_of(text), LexiconEntry("SUPERLATIVE", (Ranking(*by),))) for text, by in rankings.items())
    declared = (pair for operation in catalogue().values() for pair in operation.column_words.items())
    columns = {text: column for column, texts in declared for text in (column.replace("_", " "), column, *texts)}
    for text in columns.keys() - {text for listed in _TABLES["COLUMN"].values() for text in phrases(listed)}:
        yield words_of(text), LexiconEntry("COLUMN", (Tagged("column", columns[text]),))
    for text in ("leaves", "leaf"):
        yield (text,), LexiconEntry("ROWS", (Tagged("rows", "nodes"), Setting((), bounds=(Bound("leaf", "=", 1),))))
    colormaps, colors = colormap_phrases(), color_names()
    for text in {*colormaps, *colors}:
        as_map = looking("colormap", colormaps[text]).options if text in colormaps else ()
        as_color = coloring(text).options if text in colors else ()
        # "In the ocean" and "in summer" say nothing of colours.
        category = "COLOR" if as_color else "PLAIN_COLORMAP" if text in _PLAIN_COLORMAPS else "COLORMAP"
        entry = LexiconEntry(category, (Setting((*as_color, *as_map)),))
        yield words_of(text), entry
        if as_color and (shade := re.fullmatch("(light|dark|deep|hot|sky|forest|lime|royal|steel|pale)(.{3,})", text)):
            yield shade.groups(), entry


def lexicon(literals: frozenset[str]) -> dict[Phrase, list[LexiconEntry]]:
    """Every phrase with its meanings. `literals` are the quoted items of the grammar, each a class of its own."""
    entries: dict[Phrase, list[LexiconEntry]] = defaultdict(list)
    operations = [*_operation_entries(), *_other_names()]
    names = {phrase for phrase, entry in operations if entry.category == "RESULT"}
    for phrase, entry in (*operations, *_parameter_entries(names), *_english_entries()):
        entries[phrase] += [entry] * (entry not in entries[phrase])
    for literal in sorted(literals):
        for text in literal.strip("'").split("/"):
            entries[words_of(text)].append(LexiconEntry(literal))
    entries["’s",].append(LexiconEntry("APOSTROPHE_S"))
    entries["/",].append(LexiconEntry("SLASH"))
    return dict(entries)


def spelled_out(phrase: Phrase) -> str:
    return " ".join(phrase).replace(" ’s", "'s")

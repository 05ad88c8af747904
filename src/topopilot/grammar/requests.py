"""The grammar's actions that make commands."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from topopilot.commands import conditions
from topopilot.commands.asking import OUTPUTS
from topopilot.commands.roles import Role, all_slots, role, with_role
from topopilot.commands.sources import try_open
from topopilot.commands.types import (
    Answer,
    Arrange,
    Ask,
    Command,
    Compare,
    Data,
    Explain,
    GoTo,
    Hide,
    Insert,
    Load,
    Moment,
    Option,
    Ranking,
    Remove,
    Replace,
    Reset,
    Save,
    Set,
    SetAside,
    Setting,
    Show,
    Term,
    Thing,
    Undo,
)
from topopilot.formats.options import ExportOptions
from topopilot.grammar import settings
from topopilot.grammar.chart import Atoms
from topopilot.grammar.numbers import Number
from topopilot.grammar.settings import ACTIONS, Positional, Variants, action, every, is_preparation, tagged
from topopilot.grammar.things import Phrase, is_field, merged, phrase_of, wants_preparing
from topopilot.grammar.vocabulary import Slots, Tagged
from topopilot.workflow.threshold import Thresholding

_PLAIN: dict[str, Command] = {
    "yes": Answer("yes"),
    "no": Answer("no"),
    "cancel": Answer("cancel"),
    "undo": Undo(),
    "reset": Reset(),
    "set_aside": SetAside(),
    "swap": Arrange("swap"),
    "abilities": Explain("abilities"),
    "picture": Explain("picture"),
    "time_shown": Explain("time"),
    "commands": Explain("commands"),
}
for _name, _command in _PLAIN.items():
    ACTIONS[_name] = lambda atoms, words, command=_command: (replace(command, words=words),)  # type: ignore[misc]


@action
def clause(atoms: Atoms, words: str) -> Atoms | None:
    """ "Also", "instead" and "again" are for the clause's commands, and must mean something to one of them."""
    commands, marks = every(Command, atoms), set(every(str, atoms))
    if "first" in marks and all(isinstance(one, Show) and not one.thing.terms[1:] for one in commands):
        return None
    if "instead" in marks:
        commands = [corrected(command) for command in commands]
    for place, command in enumerate(commands):
        if "also" in marks and isinstance(command, Show) and not command.mode:
            commands[place] = replace(command, mode="also")
        elif "also" in marks and isinstance(command, Set):
            commands[place] = replace(command, adds=True)
        elif "again" in marks and isinstance(command, Insert):
            commands[place] = replace(command, term=replace(command.term, again=True))
    return tuple(commands)


def corrected(command: Command) -> Command:
    if isinstance(command, Show) and command.mode in ("", "only"):
        command = replace(command, mode="instead")
    return replace(command, corrects=True)


def _listed(atoms: Atoms) -> Iterator[tuple[Phrase, set[str]]]:
    """Each phrase of a list, with the marks of the separator before it."""
    marks: set[str] = set()
    for atom in atoms:
        if isinstance(atom, Phrase):
            yield atom, marks
            marks = set()
        elif isinstance(atom, str):
            marks.add(atom)


def _things(atoms: Atoms) -> list[Thing] | None:
    """Of a plain list, with no "except", "next to" or the like."""
    listed = list(_listed(atoms))
    if any(marks & {"except", "replacing", "beside", "under"} or phrase.variants for phrase, marks in listed):
        return None
    return [thing for phrase, _ in listed for thing in phrase.things]


def _layout(atoms: Atoms, words: str) -> list[Arrange]:
    return [Arrange(how, words=words) for how in ("apart", "together") if how in atoms][:1]


@action
def arrange(atoms: Atoms, words: str) -> Atoms | None:
    return tuple(_layout(atoms, words))


@action
def show(atoms: Atoms, words: str) -> Atoms | None:
    listed = list(_listed(atoms))
    marks, lead = listed[0][1], atoms[: atoms.index(listed[0][0])]
    place = (
        found := phrase_of((*(one for one in lead if one in ("new", "left", "right") or isinstance(one, Tagged)),), "")
    ) and found.things[0].place
    if "where" in marks and any(one.ranking for phrase, _ in listed for t in phrase.things for one in _all_settings(t)):
        return None
    mode: Any = next((mode for mode in ("instead", "also", "only") if mode in marks), "")
    commands: list[Command] = []
    after: list[Command] = []
    for number, (phrase, link) in enumerate(listed):
        own_mode: Any = next((one for one in ("alone", "only", "also") if one in phrase.marks), mode)
        own_mode = own_mode or ("also" if "under" in phrase.marks else "")
        after += [Compare(phrase.variants, words=words)] if phrase.variants else []
        for thing in phrase.things:
            if "under" in link and thing.pointer == "all":
                return None
            if "except" in link and number:
                if not _can_be_hidden(thing):
                    return None
                after.append(Hide(thing, words=thing.words))
            elif "replacing" in link and commands and isinstance(last := commands[-1], Show | Load):
                commands[-1] = Replace(thing, last.thing, words=words)
            elif _is_the_same_for(thing):
                return None
            elif (
                thing.terms
                and all(map(is_preparation, thing.terms))
                and not (thing.data or thing.pointer or thing.place)
            ):
                after += [Insert(term, words=thing.words) for term in thing.terms]
                after += [Set((one,), words=one.words) for one in thing.settings]
            elif (
                "computes" in marks
                and not (link | phrase.marks) & {"under", "drawn"}
                and is_field(thing)
                and not thing.having(Role.EMBEDDING)
                and not thing.place
            ):
                commands.append(Load(thing, joined=bool(commands), words=words))
            else:
                thing, shared = _preparation_apart(thing, phrase, listed)
                thing = replace(
                    thing, place=thing.place or (place if not commands else "") or ("new" if "beside" in link else "")
                )
                if not (thing.terms or thing.data or thing.pointer or thing.rows):
                    return None
                commands.append(Show(thing, own_mode, joined=bool(commands), bare="bare" in marks, words=thing.words))
                after += shared
        if "over_it" in phrase.marks and not is_field(phrase.things[0]):
            after.append(Show(Thing(pointer="field"), "beneath", joined=True, words=words))
        if "with" in link and number:
            _place_together(commands, len(phrase.things))
    layout = _layout(atoms, words)
    if any(isinstance(command, Compare) for command in after):
        layout = []
    elif "together" in atoms and "apart" not in atoms and not any(w in words for w in ("same", "one", "single")):
        layout = layout if len(every(Show, commands)) < 2 else []
    return (*_only_named(commands, listed), *after, *layout)


@action
def show_result(atoms: Atoms, words: str) -> Atoms | None:
    """As in "contour the pressure at 0", where the result's name is the verb."""
    return show((phrase,), words) if "singular" in atoms and (phrase := phrase_of(atoms, words)) else None


@action
def show_with(atoms: Atoms, words: str) -> Atoms | None:
    """As in "the maxima should be drawn in red"."""
    end = max(at for at, atom in enumerate(atoms) if isinstance(atom, Phrase)) + 1
    shown, looks = show(atoms[:end], words), phrase_of(("them", *atoms[end:]), words)
    if not shown or not looks or looks.things[0].data:
        return None
    return (*shown, Show(looks.things[0], words=words)) if atoms[end:] else shown


def _only_named(commands: Sequence[Command], listed: Sequence[tuple[Phrase, set[str]]]) -> Iterator[Command]:
    """With no verb, and only commas round it, a file's name says where the data is: "a.vti, merge tree"."""
    links = [link & {"and", "with", "beside"} for _, link in listed] + [set()]
    tied = [
        thing
        for at, (phrase, _) in enumerate(listed)
        if links[at] or links[at + 1] or phrase.marks & {"under", "drawn"}
        for thing in phrase.things
    ]
    has_results = any(thing.results for phrase, _ in listed for thing in phrase.things)
    for command in commands:
        if isinstance(command, Show) and command.bare and command.mode in ("", "only") and command.thing.data:
            thing = command.thing
            asks_more = thing.results or thing.having(Role.EMBEDDING) or (thing.terms and not has_results)
            if not (asks_more or thing.place or _has_looks(thing) or any(thing.words == one.words for one in tied)):
                command = Load(thing, joined=command.joined, bare=True, words=command.words)
        elif (isinstance(command, Show) and command.bare and has_results and is_field(thing := command.thing)) and (
            thing.without and not (thing.terms or thing.place or any(thing.words == one.words for one in tied))
        ):
            # "The maxima, raw data" says what they are of.
            command = Remove(thing.without, words=command.words)
        yield command


def _is_the_same_for(thing: Thing) -> bool:
    """ "That for b.vti" is no thing to show."""
    return thing.pointer in ("it", "all") and not thing.terms and bool(thing.data.paths or thing.data.arrays)


def _all_settings(thing: Thing) -> list[Setting]:
    return [*thing.settings, *(one for term in thing.terms for one in term.settings)]


def _has_looks(thing: Thing) -> bool:
    return any(name == "colormap" for one in thing.settings for option in one.options[:1] for name, _ in option.values)


def _preparation_apart(
    thing: Thing, phrase: Phrase, listed: Sequence[tuple[Phrase, set[str]]]
) -> tuple[Thing, list[Command]]:
    """In "the maxima over the field, simplified by 4%", the threshold is for the maxima."""
    steps = [term for term in thing.terms if is_preparation(term) and (term.settings or "postposed" in phrase.marks)]
    others = any(wants_preparing(other) for one, _ in listed for other in one.things)
    if not (steps and others and is_field(thing) and not thing.place):
        return thing, []
    return replace(thing, terms=tuple(term for term in thing.terms if term not in steps)), [
        Insert(steps[0], words=steps[0].words)
    ]


def _place_together(commands: list[Command], count: int) -> None:
    """In "the field with its maxima on the right", both go there."""
    if (
        (
            len(commands) > count
            and isinstance(last := commands[-1], Show)
            and isinstance(first := commands[-count - 1], Show)
        )
        and last.thing.place
        and not first.thing.place
        and not first.thing.is_pointer
    ):
        commands[-count - 1] = replace(first, thing=replace(first.thing, place=last.thing.place))
        commands[-1] = replace(last, thing=replace(last.thing, place=""))


@action
def load(atoms: Atoms, words: str) -> Atoms | None:
    things = _things(atoms)
    if not things or not all(is_field(thing) or thing.pointer == "it" for thing in things):
        return None
    if any(thing.results or thing.place for thing in things):
        return None
    if any("with" in marks for _, marks in _listed(atoms)):
        return None
    return tuple(Load(thing, True, joined=bool(place), words=words) for place, thing in enumerate(things))


@action
def context(atoms: Atoms, words: str) -> Atoms | None:
    loads = load(atoms, words)
    if not loads or not all(one.thing.data.paths or one.thing.data.arrays for one in loads):
        return None
    return tuple(replace(one, anew=False) for one in loads)


@action
def statement(atoms: Atoms, words: str) -> Atoms | None:
    """As in "it is a vector field": both sides only describe data."""
    things = [thing for phrase in every(Phrase, atoms) for thing in phrase.things]
    said = [*(thing.data for thing in things), *every(Data, atoms)]
    if len(things) > 2 or any(
        thing.terms or thing.settings or thing.place or thing.moment or thing.rows for thing in things
    ):
        return None
    return (Load(Thing(data, words=words), words=words),) if said[-1] and (data := merged(said)) else None


@action
def hide(atoms: Atoms, words: str) -> Atoms | None:
    things, links = _things(atoms), [link for _, link in _listed(atoms)]
    # In "not the minima, the maxima", a comma on its own ends what is ruled out.
    if links[1:] and "and" not in links[-1]:
        return None
    if (
        not things
        or not all(map(_can_be_hidden, things))
        or any(phrase.marks & {"only", "alone"} for phrase in every(Phrase, atoms))
    ):
        return None
    return tuple(Hide(thing, words=words) for thing in things)


def _can_be_hidden(thing: Thing) -> bool:
    """In "no saddles, threshold 0.1", the value is for what stays."""
    is_simplified = any(is_preparation(term) and term.settings for term in thing.terms)
    return not is_simplified and (thing.pointer == "them" or all(one.bounds or one.ranking for one in thing.settings))


@action
def masked(atoms: Atoms, words: str) -> Atoms | None:
    """As in "hide the values above 1"."""
    (setting,) = every(Setting, atoms)
    masks = tuple(Option(one.operation) for one in setting.options if role(one.operation) is Role.DERIVATION)
    is_values = masks and [bound.column for bound in setting.bounds] == ["value"]
    return (Insert(Term(masks, (setting,), words=words), words=words),) if is_values else None


@action
def prune(atoms: Atoms, words: str) -> Atoms | None:
    """As in "ignore peaks below 5% persistence"."""
    amount = every(settings.Amount, atoms)[0]
    is_said = any(map(is_preparation, every(Term, atoms))) or any(
        issubclass(slot.operation, Thresholding) for one in every(Slots, atoms) for slot in one.slots
    )
    found = settings.percentage((amount, *every(Setting, atoms)), words)
    return (Set(found, words=words),) if found and (is_said or amount.number.percent) else None


@action
def denoise(atoms: Atoms, words: str) -> Atoms | None:
    return insert((_simplifying(words), *atoms), words)


def _simplifying(words: str) -> Term:
    return Term(tuple(Option(op) for op in with_role(Role.PREPARATION) if issubclass(op, Thresholding)), words=words)


@action
def described(atoms: Atoms, words: str) -> Atoms | None:
    """As in "each should be a red sphere"."""
    things = _things(atoms) or []
    is_look = len(things) == 2 and things[1].is_pointer and things[1].settings and not things[1].terms
    return (Set(things[1].settings, things[0], words=words),) if is_look else None


@action
def replace_(atoms: Atoms, words: str) -> Atoms | None:
    things = (_things(atoms) or [])[:: -1 if "reversed" in atoms else 1]
    return (Replace(things[0], things[1], words=words),) if len(things) == 2 else None


@action
def again_for(atoms: Atoms, words: str) -> Atoms | None:
    things = _things(atoms) or []
    return (
        (Replace(None, things[0], words=words),)
        if len(things) == 1 and is_field(things[0]) and things[0].data
        else None
    )


@action
def go_to(atoms: Atoms, words: str) -> Atoms | None:
    return (GoTo(every(Moment, atoms)[0], words=words),)


def _setting_commands(atoms: Atoms, things: Sequence[Thing | None], words: str) -> Atoms | None:
    if every(Positional, atoms):
        return None
    given = tuple(every(Setting, atoms))
    sets = [Set(given, thing, words=words) for thing in things if given or (thing and (thing.settings or thing.terms))]
    return (*sets, *(Compare(one.settings, words=words) for one in every(Variants, atoms))) or None


@action
def assign(atoms: Atoms, words: str) -> Atoms | None:
    things = _things(atoms)
    return None if things is None else _setting_commands(atoms, things or [None], words)


@action
def answer(atoms: Atoms, words: str) -> Atoms | None:
    found = settings.answered(atoms, words) if tagged("asked", atoms) else atoms
    return found and _setting_commands(found, [None], words)


@action
def bare(atoms: Atoms, words: str) -> Atoms | None:
    return tuple(replace(command, bare=True) for command in atoms)


@action
def restyle(atoms: Atoms, words: str) -> Atoms | None:
    things = _things(atoms)
    has_values = any(t.settings or any(term.settings for term in t.terms) for t in (things or [])[-1:])
    if not things or not (has_values or every(Setting, atoms)):
        return None
    # "Make the tree and the points bigger": one value at the end is for all.
    things = [thing if thing.settings else replace(thing, settings=things[-1].settings) for thing in things]
    return _setting_commands(atoms, things, words)


@action
def set_to(atoms: Atoms, words: str) -> Atoms | None:
    return (found := settings.valued(atoms, words)) and _setting_commands(found, [None], words)


@action
def multiply(atoms: Atoms, words: str) -> Atoms | None:
    return (found := settings.multiplied(atoms, words)) and _setting_commands(found, [None], words)


@action
def reverse(atoms: Atoms, words: str) -> Atoms | None:
    return (found := settings.reversed_(atoms, words)) and _setting_commands(found, [None], words)


@action
def more_values(atoms: Atoms, words: str) -> Atoms | None:
    slots = Slots(tuple(slot for slot in all_slots("numbers") if slot.parameter == slot.operation.positional))
    return (found := settings.valued((slots, *atoms), words)) and (Set(found, adds=True, words=words),)


@action
def same_slot(atoms: Atoms, words: str) -> Atoms | None:
    """A number that corrects the last one. With no verb it needs a word of correction, which the reader checks."""
    slots = Slots(tuple(all_slots("number", "numbers")))
    amounts = every(settings.Amount, atoms)
    found = (settings.valued if amounts else settings.multiplied)((slots, *atoms), words)
    if not found or (amounts and amounts[0].number.percent):
        return None
    return (Set((replace(found[0], repeats=True),), bare="bare" in atoms, words=words),)


@action
def insert(atoms: Atoms, words: str) -> Atoms | None:
    verb = next(atom for atom in atoms if isinstance(atom, Term))
    if not (phrase := phrase_of(("verb", *atoms), words)):
        return None
    commands: list[Command] = []
    for thing in phrase.things:
        term = next((term for term in thing.terms if set(term.operations) & set(verb.operations)), None)
        if term is None or (term.role is Role.DESCRIPTOR):
            return None
        rest = replace(thing, terms=tuple(other for other in thing.terms if other is not term))
        if rest.pointer == "them" and term.role is not Role.FOLLOWER and not rest.results:
            rest = replace(rest, pointer="")
        names = rest.terms or rest.data or rest.pointer or rest.place or rest.settings or rest.moment
        if phrase.variants:
            commands += [Load(rest)] if rest.data else []
            commands.append(
                Compare(tuple(replace(term, settings=(*term.settings, one)) for one in phrase.variants), words=words)
            )
        else:
            commands.append(Insert(term, rest if names else None, joined=bool(commands), words=words))
    return tuple(commands)


@action
def insert_amount(atoms: Atoms, words: str) -> Atoms | None:
    start = settings.step_with_amount(atoms[:2], words)
    return start and insert((*start, *atoms[2:]), words)


@action
def keep(atoms: Atoms, words: str) -> Atoms | None:
    """ "Keep the 10 strongest peaks" asks for the threshold that does so. Any other ranking is a filter."""
    order, term = atoms[0].ranking, atoms[1]
    kinds = [kind for _, chosen in term.options[0].values for kind in chosen]
    if order[:2] != ("persistence", False) or not order.limit or len(kinds) != 1:
        return (Show(phrase.things[0], "only", words=words),) if (phrase := phrase_of(atoms, words)) else None
    return (Insert(_simplifying(words), Thing(terms=(term,), words=words), keep=(kinds[0], order.limit), words=words),)


@action
def remove(atoms: Atoms, words: str) -> Atoms | None:
    step = next(atom for atom in atoms if isinstance(atom, Tagged | Term))
    operations = step.value if isinstance(step, Tagged) else step.operations
    rest = tuple(atom for atom in atoms if atom is not step)
    if named := every(Phrase, rest):
        return tuple(Remove(operations, thing, words=words) for thing in named[0].things)
    phrase = phrase_of(rest, words)
    if not phrase or any(thing.settings for thing in phrase.things):
        return None
    return tuple(Remove(operations, thing if rest else None, words=words) for thing in phrase.things)


@action
def whole_data(atoms: Atoms, words: str) -> Atoms | None:
    return (Remove(tuple(operation for operation in with_role(Role.DERIVATION) if operation.is_subset), words=words),)


@action
def before_and_after(atoms: Atoms, words: str) -> Atoms | None:
    commands = insert(tuple(atom for atom in atoms if atom != "apart"), words)
    if not commands or not isinstance(step := commands[0], Insert) or step.term.role is Role.FOLLOWER:
        return None
    return (*([Load(step.thing)] if step.thing and step.thing.data else []), Compare((None, step.term), words=words))


@action
def destination(atoms: Atoms, words: str) -> Atoms | None:
    return (
        (Tagged("destination", atoms[0].paths[0]),)
        if atoms[0].words != atoms[0].paths[0].rpartition("/")[2].partition(".")[0] or "/" in words
        else None
    )


@action
def renamed(atoms: Atoms, words: str) -> Atoms | None:
    return (Tagged("renamed", tuple(tagged("text", atoms))),)


@action
def save(atoms: Atoms, words: str) -> Atoms | None:
    outputs = [
        atom for atom in every(str, atoms) if atom in ("data", "picture", "video", "script", "workflow", "report")
    ]
    things, paths, formats = _things(atoms), tagged("destination", atoms), tagged("format", atoms)
    if things is None or len(paths) > 1 or not (things or outputs or paths or formats or "it" in atoms):
        return None
    what: Any = outputs[0] if outputs else "data" if formats else None
    # A file that doesn't exist yet is where to write, and no data to read.
    if any(
        path.lower().endswith((".png", ".mp4", ".py", ".json", ".html")) and what != "data"
        for t in things
        for path in t.data.paths[:1]
        if not paths
    ):
        return None
    if what not in (None, "data") and any(try_open(path) for path in paths if Path(path).suffix.lower() not in OUTPUTS):
        return None
    options = ExportOptions(names=dict(tagged("renamed", atoms)), coordinates="grid" if "indices" in atoms else "world")
    if what not in (None, "data") and any(not thing.is_pointer for thing in things):
        shown = [Show(thing, "also", words=thing.words) for thing in things]
        return (*shown, Save(what, None, *paths[:1], words=words))
    saved = Save(what, None, next(iter(paths), ""), next(iter(formats), ""), options, words=words)
    return tuple(replace(saved, thing=thing) for thing in things) or (saved,)


def _subject(atoms: Atoms, words: str) -> Thing | None:
    phrase = phrase_of(atoms, words)
    if not phrase or len(phrase.things) > 1 or phrase.variants or phrase.things[0].place:
        return None
    thing = phrase.things[0]
    return replace(thing, pointer=thing.pointer or "them") if not thing.results else thing


def _asking(ask: Any, atoms: Atoms, words: str, **more: Any) -> Atoms | None:
    thing = _subject(tuple(atom for atom in atoms if atom != "all"), words)
    names_field = (
        thing and not thing.results and not thing.rows and (thing.pointer == "field" or thing.having(Role.DERIVATION))
    )
    return (Ask(ask, thing, words=words, **more),) if thing and not names_field else None


@action
def count(atoms: Atoms, words: str) -> Atoms | None:
    return None if any(one.ranking for one in every(Setting, atoms)) else _asking("count", atoms, words)


@action
def count_over_time(atoms: Atoms, words: str) -> Atoms | None:
    return _asking("count_over_time", atoms, words)


@action
def list_(atoms: Atoms, words: str) -> Atoms | None:
    by_size = (conditions.ranking(Ranking("size", False), words),) if "size" in atoms else ()
    return _asking("list", (*atoms, *by_size), words)


@action
def ranked_list(atoms: Atoms, words: str) -> Atoms | None:
    """Unlike "where are the peaks", "where is the highest peak" is a question."""
    if orders := every(Ranking, atoms):
        column = tagged("column", atoms) or [orders[0].by]
        atoms = (
            *(a for a in atoms if not isinstance(a, Ranking)),
            conditions.ranking(orders[0]._replace(by=column[0]), words),
        )
    if not any(one.ranking for one in every(Setting, atoms)):
        return None
    is_one = " is " in f" {words} " or " has " in words
    return _asking("list", (*atoms, *["singular"] * is_one), words)


@action
def nearest(atoms: Atoms, words: str) -> Atoms | None:
    return _asking("nearest", atoms, words, place=tagged("point", atoms)[-1])


@action
def parent(atoms: Atoms, words: str) -> Atoms | None:
    thing, numbers = Thing(pointer="them", rows="nodes", words=words), every(Number, atoms)
    where: dict[str, Any] = {"vertex": int(numbers[0].value)} if numbers else {"place": tagged("point", atoms)[0]}
    return (Ask("parent", thing, words=words, **where),)


@action
def advice(atoms: Atoms, words: str) -> Atoms | None:
    slot = atoms[0].slots[0]
    if issubclass(slot.operation, Thresholding) and (thing := _subject(atoms[1:], words)):
        return (Ask("thresholds", thing, words=words),)
    return None if atoms[1:] else (Explain("term", slot.parameter, words=words),)


@action
def ask_again(atoms: Atoms, words: str) -> Atoms | None:
    return (Ask("", thing, words=words),) if (thing := _subject(atoms, words)) else None


def _about_file(about: Any, atoms: Atoms, words: str) -> Atoms | None:
    thing = _subject(atoms, words)
    if not thing or thing.terms or thing.settings or thing.data.arrays or thing.rows:
        return None
    return (Explain(about, next(iter(thing.data.paths), ""), words=words),)


@action
def contents(atoms: Atoms, words: str) -> Atoms | None:
    return _about_file("contents", atoms, words)


@action
def possibilities(atoms: Atoms, words: str) -> Atoms | None:
    return _about_file("possibilities", atoms, words)


@action
def term(atoms: Atoms, words: str) -> Atoms | None:
    named = atoms[0]
    if isinstance(named, Term):
        return tuple(Explain("term", operation.name(), words=words) for operation in named.operations)
    return (Explain("term", named.value if isinstance(named, Tagged) else named.slots[0].parameter, words=words),)

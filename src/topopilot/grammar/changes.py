"""The grammar's actions that make commands to change values and steps: Set, Insert, Remove and Compare."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from topopilot.commands.binding import is_look
from topopilot.commands.conditions import opposite
from topopilot.commands.page import is_for_page
from topopilot.commands.roles import (
    FigureSettings,
    Role,
    all_slots,
    fills_pane,
    is_adjustment,
    is_cut,
    is_filter,
    role,
    with_role,
)
from topopilot.commands.types import (
    Arrange,
    Command,
    Compare,
    Insert,
    Load,
    Option,
    Remove,
    Scaled,
    Set,
    Setting,
    Show,
    Term,
    Thing,
)
from topopilot.grammar import settings
from topopilot.grammar.actions import action, every, is_preparation, tagged
from topopilot.grammar.chart import Atoms
from topopilot.grammar.looks import reversed_
from topopilot.grammar.requests import things_in
from topopilot.grammar.slots import Amount, Positional, Variants
from topopilot.grammar.things import Phrase, phrase_of
from topopilot.grammar.vocabulary import Slots, Tagged
from topopilot.workflow.threshold import Thresholding


@action
def masked(atoms: Atoms, words: str) -> Atoms | None:
    """As in "hide the values above 1"."""
    (setting,) = every(Setting, atoms)
    masks = tuple(
        Option(one.operation)
        for one in setting.options
        if role(one.operation) is Role.DERIVATION and is_adjustment(one.operation)
    )
    is_values = masks and [bound.column for bound in setting.bounds] == ["value"]
    return (Insert(Term(masks, (setting,), words=words), words=words),) if is_values else None


@action
def prune(atoms: Atoms, words: str) -> Atoms | None:
    """As in "ignore peaks below 5% persistence"."""
    amount = every(Amount, atoms)[0]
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
    things = things_in(atoms) or []
    is_look = len(things) == 2 and things[1].is_pointer and things[1].settings and not things[1].terms
    return (Set(things[1].settings, things[0], words=words),) if is_look else None


def _look_of_page(given: Sequence[Setting], words: str) -> str:
    """In 'title "A" in red', the colour is more likely meant for the title, which can't have one."""
    for one, other in pairwise(given):
        is_attached = any(f"{one.words} {link}{other.words}" in words for link in ("", "in ", "with "))
        if is_attached and is_for_page(one) and any(role(own.operation) is Role.EMBEDDING for own in other.options):
            return f"I took {other.words!r} to be for the layers, and not for {one.words!r}"
    return ""


def _setting_commands(atoms: Atoms, things: Sequence[Thing | None], words: str) -> Atoms | None:
    if every(Positional, atoms):
        return None
    given = tuple(every(Setting, atoms))
    alone = any(phrase.marks & {"only", "alone"} for phrase in every(Phrase, atoms))
    things = [thing for thing in things if given or (thing and (thing.settings or thing.terms))]
    sets = [Set(given, thing, alone=alone, doubt=_look_of_page(given, words), words=words) for thing in things]
    return (*sets, *(Compare(one.settings, words=words) for one in every(Variants, atoms))) or None


@action
def assign(atoms: Atoms, words: str) -> Atoms | None:
    things, given = things_in(atoms), every(Setting, atoms)
    if any(one.words.endswith(" ones") for one in given) and any(map(is_look, given)):
        return None  # "The clockwise ones red" says which are to be red.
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
    things = things_in(atoms)
    has_values = any(thing.all_settings for thing in (things or [])[-1:])
    if not things or not (has_values or every(Setting, atoms)):
        return None
    # "Make the tree and the points bigger": one value at the end is for all.
    things = [thing if thing.all_settings else replace(thing, settings=things[-1].settings) for thing in things]
    return _setting_commands(atoms, things, words)


@action
def by_column(atoms: Atoms, words: str) -> Atoms | None:
    """As in "colour the maxima by persistence"."""
    found, things = settings.valued(tuple(a for a in atoms if not isinstance(a, Phrase)), words), things_in(atoms)
    return (found and things is not None and _setting_commands(found, things or [None], words)) or None


@action
def titled(atoms: Atoms, words: str) -> Atoms | None:
    """As in 'title the right pane "B"'."""
    found = settings.valued(("page", atoms[0], atoms[-1]), words)
    return found and _setting_commands(found, things_in(atoms) or [None], words)


@action
def stacked(atoms: Atoms, words: str) -> Atoms | None:
    """One above the other, in one column."""
    setting = Setting((Option(FigureSettings, (("columns", 1),)),), words=words)
    return (
        (Arrange("apart", words=words), Set((setting,), words=words))
        if "vertical" in words or "pane" in words
        else None
    )


@action
def set_to(atoms: Atoms, words: str) -> Atoms | None:
    return (found := settings.valued(atoms, words)) and _setting_commands(found, [None], words)


@action
def resize(atoms: Atoms, words: str) -> Atoms | None:
    sizes = Slots(tuple(slot for slot in all_slots("number") if slot.is_look and "radius" in slot.meaning.words))
    found, things = settings.valued((sizes, atoms[-1]), words), things_in(atoms)
    return (found and things and _setting_commands(found, things, words)) or None


@action
def multiply(atoms: Atoms, words: str) -> Atoms | None:
    return (found := settings.multiplied(atoms, words)) and _setting_commands(found, [None], words)


@action
def reverse(atoms: Atoms, words: str) -> Atoms | None:
    return (found := reversed_(atoms, words)) and _setting_commands(found, [None], words)


@action
def more_values(atoms: Atoms, words: str) -> Atoms | None:
    slots = Slots(tuple(slot for slot in all_slots("numbers") if slot.parameter == slot.operation.positional))
    return (found := settings.valued((slots, *atoms), words)) and (Set(found, adds=True, words=words),)


@action
def same_slot(atoms: Atoms, words: str) -> Atoms | None:
    """A number that corrects the last one. With no verb it needs a word of correction, which the reader checks."""
    slots = Slots(tuple(s for s in all_slots("number", "numbers") if role(s.operation) not in (Role.LOADER, Role.PAGE)))
    amounts = every(Amount, atoms)
    found = (settings.valued if amounts else settings.multiplied)((slots, *atoms), words)
    if not found or not isinstance(found[0], Setting) or (amounts and amounts[0].number.percent):
        return None
    return (Set((replace(found[0], repeats=True),), bare="bare" in atoms, words=words),)


@action
def shift(atoms: Atoms, words: str) -> Atoms | None:
    """As in "raise that by 0.02", "lower it by two percentage points" and "two more"."""
    (amount,) = every(Amount, atoms)
    named = every(Slots, atoms)
    slots = [slot for slot in (named[0].slots if named else all_slots()) if slot.meaning.form == "number"]
    slots = [slot for slot in slots if slot.meaning.unit == "fraction" or not amount.number.percent]
    change = Scaled(1, -amount.number.value if "less" in atoms else amount.number.value)
    options = tuple(Option(slot.operation, ((slot.parameter, change),)) for slot in slots)
    is_plain = options and not amount.unit and (not amount.number.percent or "point" in words)
    return (Set((Setting(options, repeats=not named, words=words),), words=words),) if is_plain else None


@action
def more_or_less(atoms: Atoms, words: str) -> Atoms | None:
    """As in "smooth it more". To have "fewer peaks" is to simplify more."""
    (term,) = every(Term, atoms)
    operations = (_simplifying(words) if term.role is Role.DESCRIPTOR else term).operations
    change = Scaled(0.5 if "less" in atoms else 2)
    options = tuple(Option(op, ((op.positional, change),)) for op in operations if op.positional and not is_cut(op))
    return (Set((Setting(options, words=words),), words=words),) if options else None


@action
def compared(atoms: Atoms, words: str) -> Atoms | None:
    return (Compare(atoms, words=words),) if all(isinstance(atom, Setting) for atom in atoms) else None


@action
def compared_with(atoms: Atoms, words: str) -> Atoms | None:
    """As in "compare it with 10%": the picture as it is, and then with that value."""
    given = every(Setting, atoms)
    return (Compare((None, *given), words=words),) if given and not every(Positional, atoms) else None


@action
def insert_by_name(atoms: Atoms, words: str) -> Atoms | None:
    """A quantity whose name is an order, as "subtract the mean flow" is."""
    is_order = words.lower().startswith(("subtract ", "remove ", "take out ")) and not atoms[0].operands
    return insert(atoms, words) if is_order else None


@action
def to_the_end(atoms: Atoms, words: str) -> Atoms | None:
    return (found := settings.all_counted((), words)) and _setting_commands(found, [None], words)


def _takes_room(term: Term) -> bool:
    return is_cut(term.operations[0]) or (
        term.role is Role.FOLLOWER and fills_pane(term.operations[0]) and not is_filter(term.operations[0])
    )


@action
def insert(atoms: Atoms, words: str) -> Atoms | None:
    verb = next(atom for atom in atoms if isinstance(atom, Term))
    if not (phrase := phrase_of(("verb", *atoms), words)) or "alone" in phrase.marks:
        return None
    commands: list[Command] = []
    for thing in phrase.things:
        term = next((term for term in thing.terms if set(term.operations) & set(verb.operations)), None)
        # To "add a slice" shows one more.
        if term is None or term.role is Role.DESCRIPTOR or ("adding" in atoms and _takes_room(term)):
            return None
        rest = replace(thing, terms=tuple(other for other in thing.terms if other is not term))
        if rest.pointer == "them" and term.role is Role.DERIVATION and not rest.results:
            rest = replace(rest, pointer="")
        # To "smooth after cropping" is to crop and then smooth.
        earlier = rest.having(Role.DERIVATION) if "after" in atoms and not rest.results else []
        rest = replace(rest, terms=tuple(other for other in rest.terms if other not in earlier))
        names = rest.terms or rest.data or rest.pointer or rest.place or rest.settings or rest.moment
        commands += [Insert(one, rest if names else None, words=words) for one in earlier]
        if rest.place == "new" and term.role is not Role.FOLLOWER and not (rest.data or rest.terms or rest.settings):
            if not (is_preparation(term) or is_adjustment(term.operations[0]) or term.operations[0].is_subset):
                return None  # Another quantity is shown there.
            commands.append(Compare((None, term), claims=frozenset({"also"}), words=words))
        elif phrase.variants:
            commands += [Load(rest)] if rest.data else []
            commands.append(
                Compare(tuple(replace(term, settings=(*term.settings, one)) for one in phrase.variants), words=words)
            )
        else:
            commands.append(Insert(term, rest if names else None, joined=bool(commands), words=words))
    if "over_it" in phrase.marks and verb.role is Role.FOLLOWER:
        commands.append(Show(Thing(pointer="field"), "beneath", joined=True, words=words))
    return tuple(commands)


@action
def insert_opposite(atoms: Atoms, words: str) -> Atoms | None:
    """As in "mask everything but values above 1"."""
    rest = opposite(atoms[-1]) if isinstance(atoms[-1], Setting) else None
    return insert((atoms[0], rest), words) if rest and any(map(rest.option_for, atoms[0].operations)) else None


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
def raw(atoms: Atoms, words: str) -> Atoms | None:
    return (Tagged("without", tuple(with_role(Role.PREPARATION))),)


@action
def whole_data(atoms: Atoms, words: str) -> Atoms | None:
    subsets = [operation for operation in with_role(Role.DERIVATION) if operation.is_subset]
    thinning = (
        {slot.operation for slot in all_slots() if slot.meaning.strides and not slot.operation.takes[0].series}
        if "strided" in atoms
        else subsets
    )
    return (Remove(tuple(operation for operation in subsets if operation in thinning), words=words),)


@action
def before_and_after(atoms: Atoms, words: str) -> Atoms | None:
    commands = insert(tuple(atom for atom in atoms if atom != "apart"), words)
    if not commands or not isinstance(step := commands[0], Insert) or step.term.role is Role.FOLLOWER:
        return None
    return (*([Load(step.thing)] if step.thing and step.thing.data else []), Compare((None, step.term), words=words))

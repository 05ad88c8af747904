"""A clause with no verb takes that of the clause before it. Unless that is a verb of showing, it has to be guessed."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from topopilot.commands.roles import Role
from topopilot.commands.types import Answer, Command, Hide, Insert, Load, Remove, Replace, Set, Show, Undo
from topopilot.grammar.clauses import claiming, corrected
from topopilot.grammar.things import is_field

Atom = Command | str


def with_verbs(atoms: Sequence[Atom]) -> tuple[tuple[Atom, ...], tuple[str, ...]]:
    """The commands and marks of one sentence, and what had to be guessed."""
    found: list[Atom] = []
    doubts: list[str] = []
    for atom in atoms:
        at = max((at for at, one in enumerate(found) if isinstance(one, Command) and one != Answer("no")), default=-1)
        before, marks = found[at] if at >= 0 else None, found[at + 1 :]
        meant = _meant(atom, before, marks) if isinstance(atom, Command) and isinstance(before, Command) else None
        if meant is None:
            found.append(atom)
            continue
        doubts.append(f"I had to guess what to do with {atom.words!r}")  # type: ignore[union-attr]
        is_correction = isinstance(before, Hide) and _corrects(marks)
        found = [*(found[:at] if is_correction else found), *meant]
    return tuple(found), tuple(doubts)


def _corrects(marks: Sequence[Atom]) -> bool:
    return "corrects" in marks or Answer("no") in marks


def _switches_off(command: Command) -> bool:
    options = (option for one in command.settings for option in one.options) if isinstance(command, Set) else ()
    return any(value is False for option in options for _, value in option.values)


def _meant(command: Command, before: Command, marks: Sequence[Atom]) -> list[Command] | None:
    """None if it can only mean what it would on its own."""
    is_about_one = isinstance(before, Hide | Remove | Replace) or (isinstance(before, Set | Insert) and before.thing)
    is_about_one = is_about_one or "stressed" in before.claims or _switches_off(before)
    if (isinstance(command, Hide | Remove) or _switches_off(command)) and command.words.lower().startswith("not "):
        # "Remove the minima, not the maxima" leaves the maxima alone.
        is_negative = before.words.lower().startswith(("no ", "not ", "without "))
        return [] if is_about_one and not is_negative else None
    if isinstance(command, Hide) and isinstance(before, Set) and command.words.lower().startswith(("except", "apart")):
        return []
    if (
        "so" in marks
        and isinstance(before, Insert)
        and isinstance(command, Set)
        and any(one.bounds for one in command.settings)
    ):
        return [command]  # "Mask to values above 1."
    is_for_all = isinstance(before, Insert) and before.thing and before.thing.pointer == "all"
    if "but" in marks and is_for_all and isinstance(command, Set) and command.bare:
        return []
    if "but" in marks and isinstance(command, Load) and command.bare:
        return []
    if not (isinstance(command, Show) and command.bare) or command.joined or isinstance(before, Answer):
        return None
    thing = command.thing
    if isinstance(before, Insert) and before.thing and before.thing.results and thing.results and not command.mode:
        return [replace(before, thing=thing, joined=True)]  # "Track the minima at 5% and the maxima at 10%."
    if "but" in marks and not command.mode:
        return [command] if thing.settings else [Hide(thing, words=command.words)] if isinstance(before, Show) else []
    if isinstance(before, Hide) and _corrects(marks):
        return [Hide(thing, words=command.words)]
    if before.words.lower().replace("’", "'").startswith(("don't", "do not")) and isinstance(before, Show):
        return [Hide(thing, words=command.words)]
    if is_field(thing) and not (thing.place or thing.settings or command.mode or thing.having(Role.EMBEDDING)):
        is_computed = isinstance(before, Load) and before.thing.terms
        lacks_data = isinstance(before, Show) and before.thing.results and not before.thing.data
        return [Load(thing, words=command.words)] if is_computed or lacks_data else None if thing.data else [command]
    return [command] if "so" in marks else None


def without_idle_fields(commands: Sequence[Command]) -> tuple[tuple[Command, ...], tuple[str, ...]]:
    """In "The speed of a.vti. Four contours", the first sentence may only say what the second is of."""
    found, doubts = list(commands), []
    for at, (first, second) in enumerate(pairwise(commands)):
        if not (isinstance(first, Show) and isinstance(second, Show) and first.bare and second.bare):
            continue
        field, result = first.thing, second.thing
        is_plain = is_field(field) and field.data.paths and field.terms == tuple(field.having(Role.DERIVATION))
        is_apart = first.mode or second.mode or second.joined or field.place or field.settings or result.place
        if is_plain and result.results and not (is_apart or result.data):
            found[at] = Load(field, joined=first.joined, bare=True, words=first.words)
            doubts.append(f"I took {first.words!r} only to say what {second.words!r} is of")
    return tuple(found), tuple(doubts)


def with_corrections(atoms: Sequence[object]) -> tuple[Command, ...]:
    """After "sorry" or "no", the next command takes the place of an earlier one."""
    commands: list[Command] = []
    corrects, marks = False, list[object]()
    for at, atom in enumerate(atoms):
        if isinstance(atom, Answer) or not isinstance(atom, Command):
            marks.append(atom)
            corrects = corrects or atom in ("corrects", Answer("no"))
            commands += [atom] if isinstance(atom, Answer) else []
        else:
            goes_on = atom.joined and bool(commands) and commands[-1].corrects
            atom = (
                replace(atom, is_afterthought=True) if corrects and isinstance(atom, Show) and not atom.mode else atom
            )
            atom = claiming(atom, marks)
            if not commands and any(isinstance(one, Command) for one in atoms[at + 1 :]):
                atom = replace(atom, claims=atom.claims - {"first"})  # It is the first of what this message asks.
            commands.append(corrected(atom) if corrects or goes_on else atom)
            corrects, marks = False, []
    return (
        (Undo(doubt="I took that to ask for the picture before"),)
        if "takes_back" in atoms and not commands
        else tuple(commands)
    )

"""The grammar's actions for a clause as a whole, and for commands that are about no thing, such as Undo."""

from collections.abc import Iterable
from dataclasses import replace

from topopilot.commands.roles import Role, is_adjustment
from topopilot.commands.types import (
    Answer,
    Arrange,
    Command,
    Explain,
    GoTo,
    Insert,
    Load,
    Moment,
    Reset,
    Set,
    SetAside,
    Show,
    TakeAsField,
    Thing,
    Undo,
)
from topopilot.grammar.actions import ACTIONS, action, every
from topopilot.grammar.chart import Atoms
from topopilot.grammar.numbers import Number
from topopilot.grammar.things import claims_in

_PLAIN: dict[str, Command] = {
    "yes": Answer("yes"),
    "no": Answer("no"),
    "cancel": Answer("cancel"),
    "undo": Undo(),
    "reset": Reset(),
    "set_aside": SetAside(),
    "take_as_field": TakeAsField(),
    "swap": Arrange("swap"),
    "abilities": Explain("abilities"),
    "picture": Explain("picture"),
    "time_shown": Explain("time"),
    "commands": Explain("commands"),
}
for _name, _command in _PLAIN.items():
    ACTIONS[_name] = lambda atoms, words, command=_command: (replace(command, words=words),)  # type: ignore[misc]


@action
def undo_several(atoms: Atoms, words: str) -> Atoms | None:
    count = next((number.value for number in every(Number, atoms)), 2)
    return (Undo(words=words),) * int(count) if count in range(1, 100) else None


@action
def clause(atoms: Atoms, words: str) -> Atoms | None:
    """ "Also", "instead" and "again" are for the clause's commands, and must mean something to one of them."""
    commands, marks = every(Command, atoms), set(every(str, atoms))
    if "first" in marks and all(isinstance(one, Show) and not one.thing.terms[1:] for one in commands):
        return None
    if "again" in marks and any(isinstance(one, Show) and one.thing == Thing(pointer="them") for one in commands):
        return None  # They are no longer on show.
    if "instead" in marks:
        commands = [corrected(command) for command in commands]
    for place, command in enumerate(commands):
        if "also" in marks and isinstance(command, Show) and not command.mode:
            commands[place] = replace(command, mode="also")
        elif "also" in marks and isinstance(command, Set):
            commands[place] = replace(command, adds=True)
        elif "again" in marks and isinstance(command, Insert):
            commands[place] = replace(command, term=replace(command.term, again=True))
    return tuple(claiming(command, marks & {"first", "then", "also", "each_step"}) for command in commands)


def claiming(command: Command, marks: Iterable[object]) -> Command:
    """In "the gradient, smoothed first", the smoothing comes before the gradient."""
    claims = claims_in(marks)
    if "first" in claims and isinstance(command, Show | Load) and (steps := command.thing.having(Role.DERIVATION))[1:]:
        last, terms = steps[-1], command.thing.terms
        if is_adjustment(last.operations[0]):
            thing = replace(command.thing, terms=(last, *(term for term in terms if term is not last)))
            command = replace(command, thing=thing, doubt=f"I put the {last.operations[0].label} first")
    return replace(command, claims=command.claims | claims) if claims else command


def corrected(command: Command) -> Command:
    if isinstance(command, Show) and command.mode in ("", "only"):
        command = replace(command, mode="instead")
    return replace(command, corrects=True)


@action
def go_to(atoms: Atoms, words: str) -> Atoms | None:
    return (GoTo(every(Moment, atoms)[0], words=words),)

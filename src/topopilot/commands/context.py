"""What commands mean after what went before: an open question, the last answer, or the picture on show."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from topopilot.commands.binding import things_of
from topopilot.commands.conditions import with_inputs_named
from topopilot.commands.editing import kinds_in
from topopilot.commands.plan import MAKES_FIELD
from topopilot.commands.resolution import History, Utterance
from topopilot.commands.roles import Op, Role, guardrails, kinds_slot, role, with_role
from topopilot.commands.types import (
    Answer,
    Arrange,
    Ask,
    Command,
    Insert,
    Load,
    Option,
    Remove,
    Set,
    Setting,
    Show,
    Term,
    Thing,
)
from topopilot.data.rows import sorts_of
from topopilot.workflow.guardrails import Prepared
from topopilot.workflow.registry import catalogue, operation_named


def in_context(thread: Sequence[Utterance], history: History) -> list[Utterance]:
    commands = [command for utterance in thread for command in utterance.commands]
    terms = [term for command in commands for thing in things_of(command) for term in thing.terms]
    documents = [*history.shown[-1:], *([history.asked.workflow] if history.asked else [])]
    present = {operation_named(entry.op) for document in documents for entry in document.nodes}
    present |= {operation for term in terms for operation in term.operations}
    thread = [one._replace(commands=[_for_those_present(c, present) for c in one.commands]) for one in thread]
    for at in range(max(at for at, one in enumerate(thread) if not (at and one.answering))):
        thread[at] = thread[at]._replace(commands=[*filter(None, map(_only_its_field, thread[at].commands))])
    return [_as_meant(utterance, history) for utterance in thread]


def _only_its_field(command: Command) -> Command | None:
    """All that is left of a request that was refused, when the next message asks for something else instead."""
    if isinstance(command, Show) and command.thing.results:
        terms = command.thing.having(Role.DERIVATION, Role.PREPARATION)
        steps = tuple(
            one for one in command.thing.settings if all(role(o.operation) in MAKES_FIELD for o in one.options[:1])
        )
        return Load(replace(command.thing, terms=tuple(terms), settings=steps), words=command.words)
    return None if isinstance(command, Insert) and command.term.role is Role.FOLLOWER else command


def _for_those_present(command: Command, present: set[Op]) -> Command:
    """A threshold is a simplification's, unless a result that has one of its own is named or on show."""

    def narrowed(setting: Any) -> Any:
        if not isinstance(setting, Setting) or all(role(o.operation) is not Role.PREPARATION for o in setting.options):
            return setting
        able = (o for o in setting.options if o.operation in present or role(o.operation) is not Role.DESCRIPTOR)
        return replace(setting, options=tuple(able))

    changes = {
        name: tuple(map(narrowed, vars(command)[name])) for name in vars(command).keys() & {"settings", "variants"}
    }
    things = {name: thing for name, thing in vars(command).items() if isinstance(thing, Thing)}
    said: dict[str, Any] = {name: replace(t, settings=tuple(map(narrowed, t.settings))) for name, t in things.items()}
    return replace(command, **changes, **said)  # type: ignore[arg-type]


def _as_meant(utterance: Utterance, history: History) -> Utterance:
    """After a question, "no, the five highest" asks it again. With none, "what about the minima" shows them."""

    rails = (rail for operation in catalogue().values() for rail in guardrails(operation, Prepared))
    asked = next((r.preparation for r in rails if r.question and r.question.topic in utterance.answering), None)

    asking = [op for op in catalogue().values() if set(op.further_inputs[:1]) & set(utterance.answering)]
    files = [path for command in utterance.commands for thing in things_of(command) for path in thing.data.paths]
    adds = any(isinstance(command, Show) and command.mode == "also" for command in utterance.commands)

    def meant(command: Command) -> Command:
        if isinstance(command, Answer) and asked and command.says == "yes":
            return Insert(Term((Option(asked),), words=command.words), words=command.words)
        if isinstance(command, Answer) and asked and command.says == "no":
            return Remove((asked,), words=command.words)
        if isinstance(command, Answer) and "layout" in utterance.answering and command.says == "yes":
            return Arrange("apart", words=command.words)
        if isinstance(command, Show | Load) and command.thing.data.paths and not command.thing.terms and asking:
            return Set((with_inputs_named(asking, files, command.words),), words=command.words)
        if isinstance(command, Ask) and not command.ask and not history.asked:
            thing, words = command.thing, command.words
            only_sets = thing.is_pointer and not thing.terms
            return (
                Set(thing.settings, words=words)
                if only_sets
                else Show(thing, "also" if adds else "instead", words=words)
            )
        if (
            isinstance(command, Show)
            and command.mode == "instead"
            and not history.shown
            and command.thing.data
            and (not (command.thing.terms or command.thing.settings or command.thing.place))
        ):
            is_followed = isinstance(utterance.commands[-1], Show) and utterance.commands[-1].mode == "also"
            doubt = f"I took {command.words!r} only to say which data is meant" * is_followed
            return Load(
                command.thing, corrects=command.corrects, joined=command.joined, doubt=doubt, words=command.words
            )
        if history.asked and command.bare and isinstance(command, Show | Set) and not utterance.answering:
            thing = command.thing or Thing(pointer="them", settings=command.settings)  # type: ignore[union-attr]
            if (
                any(one.bounds or one.ranking or is_for_last_question(one, history) for one in thing.settings)
                and not thing.data
            ):
                return Ask("", thing, words=command.words)
        return command

    commands = [
        part for command in utterance.commands for part in _one_by_one(_of_kinds_on_show(meant(command), history))
    ]
    commands = [_of_its_result(one, commands[:at], history) for at, one in enumerate(commands)]
    return utterance._replace(
        commands=[_by_elimination(one, commands) for one in commands] if utterance.answering else commands
    )


def _of_its_result(command: Command, earlier: Sequence[Command], history: History) -> Command:
    """After a tree, "its segmentation" is more likely the tree's than the field's."""
    if not (isinstance(command, Show) and command.thing.pointer == "it" and len(command.thing.results) == 1):
        return command
    thing, term = command.thing, command.thing.results[0]
    named = [own.operations[0] for one in earlier for other in things_of(one) for own in other.results]
    shown = [operation_named(entry.op) for document in history.shown[-1:] for entry in document.nodes]
    for operation in with_role(Role.FOLLOWER):
        owners = [one for one in named[-1:] or shown if issubclass(one.gives, operation.takes[0].data)]
        if owners and operation not in term.operations and operation.label.endswith(f" {term.words.lower()}"):
            own = (Term((Option(owners[-1]),), words=term.words), replace(term, options=(Option(operation),)))
            thing = replace(thing, terms=(*(one for one in thing.terms if one is not term), *own))
            return replace(command, thing=thing, doubt=f"I took {term.words!r} for that of the {owners[-1].label}")
    return command


def _by_elimination(command: Command, commands: Sequence[Command]) -> Command:
    """In the answer "200, all steps", the number is for what else was asked."""
    if not (isinstance(command, Set) and len(command.settings) == 1 and command.words[:1].isdigit()):
        return command
    others = [one for other in commands if isinstance(other, Set) and other is not command for one in other.settings]
    own = command.settings[0]
    taken = {
        (o.operation, o.values[0][0]) for one in others if one.words[:1].isalpha() for o in one.options if o.values
    }
    left = tuple(
        option for option in own.options if not option.values or (option.operation, option.values[0][0]) not in taken
    )
    return replace(command, settings=(replace(own, options=left),)) if left and left != own.options else command


def is_for_last_question(setting: Setting, history: History) -> bool:
    """Whether it is a value of the result that was just asked about, and that isn't on show."""
    asked, shown = (
        {operation_named(entry.op) for document in documents for entry in document.nodes}
        for documents in ([history.asked.workflow] if history.asked else [], history.shown[-1:])
    )
    return any(setting.option_for(operation) for operation in asked - shown if role(operation) is Role.DESCRIPTOR)


def _one_by_one(command: Command) -> list[Command]:
    """So that a value which finds nothing to act on is tried again, or reported, on its own."""
    if not isinstance(command, Set) or command.thing or command.node or len(command.settings) < 2:
        return [command]
    return [replace(command, settings=(setting,), words=setting.words) for setting in command.settings]


def _of_kinds_on_show(command: Command, history: History) -> Command:
    """With closed lows on show, and no other lows, "the lows" are those."""
    thing = getattr(command, "thing", None)
    if not (thing and history.shown) or thing.data:
        return command
    shown = {operation_named(entry.op): entry.params for entry in history.shown[-1].nodes}

    def meant(term: Term) -> Term:
        # "Which atom" asks about the rows of whatever result has atoms for rows.
        rows = f"{term.words.lower().removesuffix('s')}s"
        having = [op for op in shown if role(op) is Role.DESCRIPTOR and rows in sorts_of(op.gives)]
        if isinstance(command, Ask) and having:
            return replace(term, options=(Option(having[-1]),))
        for option in term.options if shown.keys().isdisjoint(term.operations) and not term.settings else ():
            for operation, values in shown.items():
                slot, kinds = kinds_slot(operation), kinds_in(option)
                is_special = slot and kinds and issubclass(operation.gives, option.operation.gives)
                if slot and is_special and set(kinds) <= set(values.get(slot.parameter) or ()):
                    return replace(term, options=(Option(operation, ((slot.parameter, kinds),)),))
        return term

    is_prepared = any(term.role is Role.PREPARATION for term in thing.terms)
    terms = thing.terms if is_prepared else tuple(map(meant, thing.terms))
    return command if terms == thing.terms else replace(command, thing=replace(thing, terms=terms))  # type: ignore[call-arg]

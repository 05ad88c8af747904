"""The resolver: it applies a request's commands to the current picture, and checks that each had its effect."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from topopilot.commands import finishing
from topopilot.commands.asking import ask, save
from topopilot.commands.binding import things_of
from topopilot.commands.chain_edits import insert, load, remove, set_aside, take_as_field
from topopilot.commands.chains import make_drawable
from topopilot.commands.composing import Compose, compose
from topopilot.commands.conditions import exclude_each_other, on_axes
from topopilot.commands.context import in_context
from topopilot.commands.editing import Editing, all_met
from topopilot.commands.hiding import hide
from topopilot.commands.page import settle_page
from topopilot.commands.panes import arrange, compare
from topopilot.commands.plan import data_type
from topopilot.commands.postconditions import check_postconditions
from topopilot.commands.resolution import History, Misfit, Resolution, Utterance
from topopilot.commands.roles import Role, is_filter, role
from topopilot.commands.setting import apply_setting, set_values
from topopilot.commands.showing import add_companions, replace_thing, show
from topopilot.commands.types import (
    Answer,
    Arrange,
    Ask,
    Command,
    Compare,
    Explain,
    GoTo,
    Hide,
    Insert,
    Load,
    Option,
    Remove,
    Replace,
    Reset,
    Save,
    Set,
    SetAside,
    Setting,
    Show,
    TakeAsField,
    Term,
    Thing,
    Undo,
)


def resolve(thread: Sequence[Utterance], history: History) -> Resolution:
    """`thread` is a request, and the answers to it so far.

    Raises `Open` where a question comes before any plan, and `Misfit` where the commands can't be meant.
    """
    thread = in_context(thread, history)
    commands = [command for utterance in thread for command in utterance.commands]
    if any(isinstance(command, Reset) for command in commands):
        history = History()
    undone = sum(isinstance(command, Undo) for command in commands)
    if undone and undone >= len(history.shown):
        raise Misfit("There is no earlier picture to go back to.")
    editing = Editing(history, thread, undone)
    editing.adds_to_picture = any(map(_adds, commands))
    later: list[Command] = []
    for editing.message, utterance in enumerate(thread):
        editing.answering = utterance.answering
        for command in utterance.commands:
            is_for_pane = isinstance(command, Set) and command.thing and command.thing.place and later
            if isinstance(command, Arrange | Compare | Save | Ask) or is_for_pane:
                later.append(command)
            elif id(command) not in editing.binding.spent and not _apply(editing, command):
                editing.retry.append(command)
    _show_what_was_loaded(editing, commands)
    make_drawable(editing)
    is_for_undrawn = editing.answering and any(isinstance(command, Ask | Save) for command in later)
    answers = [one for one in editing.retry if is_for_undrawn and isinstance(one, Set) and not one.thing]
    editing.retry = [one for one in editing.retry if one not in answers]
    for _ in range(2):  # What is tried again may leave values of its own to be tried again.
        retry, editing.retry = editing.retry, []
        editing.outcome.unmet += [command.words for command in retry if not _retry(editing, command)]
    editing.outcome.unmet += [command.words for command in editing.retry]
    if any(isinstance(command, Compare) for command in later):
        later = [command for command in later if command != Arrange("apart", bare=command.bare)]
    for command in sorted(later, key=lambda command: not isinstance(command, Compare)):
        editing.outcome.unmet += [] if _apply(editing, command) else [command.words]
    for setting in (setting for one in answers for setting in one.settings):
        is_met = apply_setting(editing, setting, [editing.undrawn], is_alone=True)
        editing.outcome.unmet += [] if is_met else [setting.words]
    return _finished(editing, commands, undone)


def _adds(command: Command) -> bool:
    """Whether it says that what is on show stays."""
    is_placed = any(thing.place or "overlaid" in thing.claims | command.claims for thing in things_of(command))
    return isinstance(command, Arrange) or (isinstance(command, Show) and (command.mode == "also" or is_placed))


def _go_to(editing: Editing, command: GoTo) -> bool:
    if "also" in command.claims:
        editing.caveat("A picture shows one step. To have two, say 'steps 1 and 3, side by side'")
    editing.go_to(command.moment)
    return True


def _explain(editing: Editing, command: Explain) -> bool:
    editing.outcome.explanations.append(command)
    return True


_HANDLERS: dict[type[Command], Callable[[Editing, Any], bool]] = {
    Load: load,
    Show: show,
    Hide: hide,
    Replace: replace_thing,
    Set: set_values,
    Insert: insert,
    Remove: remove,
    SetAside: set_aside,
    TakeAsField: take_as_field,
    Arrange: arrange,
    Compare: compare,
    Compose: compose,
    GoTo: _go_to,
    Save: save,
    Ask: ask,
    Explain: _explain,
}


def _apply(editing: Editing, command: Command) -> bool:
    """False if there was nothing for it to act on."""
    try:
        return _act(editing, command)
    except Misfit as misfit:
        misfit.command = command
        raise


def _act(editing: Editing, command: Command) -> bool:
    editing.command = command
    editing.outcome.doubts += filter(None, [command.doubt])
    if isinstance(command, Undo | Reset | Answer):
        return True
    for named in things_of(command):
        editing.go_to(named.moment)
    found = editing.find(command.thing) if isinstance(command, Hide) else []
    met = _handle(editing, command)
    editing.effects.append((command, found or list(editing.last or editing.asked_of or editing.plan.items)))
    return met


def _handle(editing: Editing, command: Command) -> bool:
    if (isinstance(command, Insert) and (thing := command.thing) and not command.node and not editing.find(thing)) and (
        thing.results or (command.term.role is Role.FOLLOWER and not thing.is_pointer)
    ):
        return _apply_to_new(editing, command, thing)
    met = _HANDLERS[type(command)](editing, command)
    if isinstance(command, Load | Insert) and command.thing:
        editing.retry += [Set((one,), words=one.words) for one in command.thing.settings]
    return met


def _apply_to_new(editing: Editing, command: Insert, thing: Thing) -> bool:
    """ "Track the maxima" shows them, where they aren't on show."""
    whole = replace(thing, terms=(*thing.terms, command.term))
    editing.binding.rebind(whole, editing.binding.of(command.term if command.term.operands else thing))
    return show(editing, Show(whole, joined=command.joined, words=command.words))


def _retry(editing: Editing, command: Command) -> bool:
    """A value may be given before the thing that takes it."""
    if (
        isinstance(command, Set)
        and command.thing
        and (command.thing.results or command.thing.data)
        and not editing.find(command.thing)
    ):
        options = (option for one in (*command.thing.settings, *command.settings) for option in one.options[:1])
        if not command.thing.terms and all(role(option.operation) is not Role.EMBEDDING for option in options):
            values = (*command.thing.settings, *command.settings)
            return all_met(_retry(editing, Set((one,), words=one.words)) for one in values)
        if any(item.analysis for item in editing.before.items):
            editing.doubt(f"{command.thing.words!r} wasn't on show, so I added it")
        shown = replace(command.thing, settings=(*command.thing.settings, *command.settings))
        editing.binding.rebind(shown, editing.binding.of(command.thing))
        return _apply(editing, Show(shown, "also", words=command.words))
    if isinstance(command, Remove) and command.thing and command.thing.results and not editing.plan.items:
        plain = replace(command.thing, without=command.operations)
        editing.binding.rebind(plain, editing.binding.of(command.thing))
        return _apply(editing, Show(plain, words=command.words))
    if isinstance(command, Insert) and command.term.role is Role.FOLLOWER and not _apply(editing, command):
        pointers = ("them", "it") if is_filter(command.term.operations[0]) else ("them",)
        if command.thing and command.thing.pointer in pointers and any(item.analysis for item in editing.plan.items):
            raise Misfit(f"The {command.term.operations[0].label} can't follow anything that is on show.")
        return _apply_to_new(editing, command, command.thing or _field(editing, command))
    if (isinstance(command, Insert) and command.term.role is Role.FOLLOWER) or _apply(editing, command):
        return True
    return isinstance(command, Set) and len(command.settings) == 1 and _bring_in(editing, command.settings[0])


def _bring_in(editing: Editing, setting: Setting) -> bool:
    """A value that nothing takes may ask for the result that would, as "with emd" does for tracks."""
    for option in reversed(setting.options if not (setting.negated or setting.repeats or setting.bounds) else ()):
        operation, label = option.operation, option.operation.label
        term = Term((Option(operation),), (setting,), words=setting.words)
        if role(operation) is Role.DERIVATION and label in setting.words:
            is_met = insert(editing, Insert(term))
        elif role(operation) is Role.FOLLOWER and operation.spans_time:
            is_series = any((given := data_type(item.chain)) is None or given.steps for item in editing.plan.items)
            is_met = is_series and insert(editing, Insert(term))
        elif (
            role(operation) is Role.DESCRIPTOR
            and len(setting.options) == 1
            and operation.positional in dict(option.values)
        ):
            is_met = show(editing, Show(Thing(terms=(term,))))
        elif "colormap" in dict(option.values) and all(item.occupies == "overlay" for item in editing.plan.items):
            is_met, label = show(editing, Show(Thing(pointer="field", settings=(setting,)), "also")), "the field"
        else:
            continue
        if is_met:
            editing.doubt(f"I took {setting.words!r} to ask for {label}")
            return True
    return False


def _field(editing: Editing, command: Command) -> Thing:
    thing = Thing(pointer="field")
    editing.binding.rebind(thing, editing.binding.of(command))
    return thing


def _show_what_was_loaded(editing: Editing, commands: Sequence[Command]) -> None:
    """A field that nothing else is done with is drawn."""
    wanted = (Ask, Save, Explain)
    follows = any(isinstance(one, Insert) and one.term.role is Role.FOLLOWER for one in editing.retry)
    follows |= any(isinstance(one, Remove | Set) and one.thing and one.thing.results for one in editing.retry)
    waiting = [
        option for one in editing.retry if isinstance(one, Set) for own in one.settings[:1] for option in own.options
    ]
    follows |= (
        len(waiting) == 1 and role(waiting[0].operation) is Role.DESCRIPTOR and bool(waiting[0].operation.positional)
    )
    if (
        editing.mentioned
        or follows
        or any(isinstance(command, wanted) and _is_about_data(command) for command in commands)
    ):
        return
    commands = [command for command in commands if id(command) not in editing.binding.spent]
    if (
        (len(commands) == 1 and isinstance(only := commands[0], Load) and not (only.anew or only.thing.terms))
        and any(item.analysis for item in editing.plan.items)
        and not editing.binding.of(only.thing).is_on_show
    ):
        editing.doubt(f"I took {only.words!r} to ask for the same picture of that data")
        _apply(editing, Replace(None, only.thing, words=only.words))
        return
    for number, dataset in enumerate(editing.named):
        is_drawn = any(editing.owner(item) is dataset for item in editing.plan.items)
        is_derived = any(
            isinstance(c, Load) and c.thing.terms and editing.binding.of(c.thing) is dataset for c in commands
        )
        if (not is_drawn or is_derived) and dataset not in editing.binding.ruled_out:
            editing.command, editing.group = Command(), [dataset]
            editing.binding.rebind(thing := Thing(pointer="field", words=dataset.data.words), dataset)
            show(editing, Show(thing, joined=bool(number)))


def _is_about_data(command: Command) -> bool:
    return (
        not isinstance(command, Save) or command.what == "data" or bool(command.thing and command.thing.pointer != "it")
    )


def _gives_no_value(command: Command) -> bool:
    """As "colour them by level" doesn't, which only takes something to be so."""
    if not isinstance(command, Set):
        return False
    settings = [*command.settings, *(command.thing.all_settings if command.thing else ())]
    return bool(settings) and not any(option.values for setting in settings for option in setting.options)


def _names_file(command: Show | Load) -> bool:
    """To ask for a whole picture again is to have it drawn again."""
    return (
        bool(command.thing.data.paths)
        and not (command.bare or "overlaid" in command.thing.claims)
        and getattr(command, "mode", "") != "also"
    )


def _finished(editing: Editing, commands: Sequence[Command], undone: int) -> Resolution:
    outcome, plan = editing.outcome, editing.plan
    if undrawable := [item.chain[-1].operation.label for item in plan.items if not item.embedding]:
        raise Misfit(f"The {undrawable[0]} has no picture. It can be exported, as in 'export the {undrawable[0]}'.")
    if any(item in plan.items and item not in editing.placed for item in editing.unplaced):
        editing.doubt("Several panes could take that, and I put it in the last of them")
    add_companions(editing)
    finishing.follow_mean(editing)
    finishing.settle_preparations(editing)
    finishing.settle_shared_values(editing)
    finishing.settle_looks(editing)
    finishing.doubt_carried_units(editing)
    settle_page(editing)
    check_postconditions(editing, commands)
    for item in (*plan.items, *editing.undrawn):
        finishing.convert_units(nodes := item.nodes)
        item.chain = nodes[: len(item.chain)]
        finishing.settle_bounds(editing, item)
    for export, item in editing.exported:
        export.chain = item.chain
    if outcome.query is not None:
        outcome.asked_of = [item.chain for item in editing.asked_of]
        given, where = data_type(outcome.asked_of[0]), outcome.query["where"]
        # A table of whole tracks has no times of its own, but its durations are in those of the series.
        earlier = (data_type(outcome.asked_of[0][:end]) for end in range(len(outcome.asked_of[0]), 0, -1))
        given = given and replace(given, timeline=next((t for t in earlier if t and t.steps), given).timeline)
        where = where if given and given.grid.projection else map(on_axes, where)
        bounds = [one._replace(value=finishing.bound_in_own_units(one.column, one.value, given)) for one in where]
        for earlier, later in combinations(list(bounds), 2):
            if earlier in bounds and (exclude_each_other(earlier, later) or exclude_each_other(later, earlier)):
                editing.caveat("Nothing would meet both conditions, so I took the second alone")
                bounds.remove(earlier)
        outcome.query["where"] = [bound._asdict() for bound in bounds]
        if editing.moment:
            outcome.query["time_step"] = finishing.position_of(editing.moment, editing.asked_of, editing.before.step)
    elif editing.moment and plan.items:
        plan.step = finishing.position_of(editing.moment, plan.items, editing.before.step)
    elif editing.moment:
        outcome.unmet.append(editing.moment.words)
    is_changed = plan.outline() != editing.before.outline() or (editing.moment is not None and outcome.query is None)
    restates = any(isinstance(command, Show | Set | Insert | Remove | Load | Arrange) for command in commands)
    is_idle = not (outcome.exports or outcome.query or outcome.explanations or outcome.unmet)
    vague = [
        one
        for one in commands
        if isinstance(one, Show | Insert | Load) and one.thing and (isinstance(one, Insert) or not _names_file(one))
    ]
    vague += filter(_gives_no_value, commands)  # type: ignore[arg-type]
    if vague and is_idle and not is_changed and not undone:
        editing.doubt(f"As I read {vague[-1].words!r}, it leaves the picture as it is")
    is_composed = any(isinstance(one, Compose) and one.panes is not None for one in commands)
    outcome.undoes = undone == 1 and not is_changed
    outcome.shows = (
        bool(plan.items) and not outcome.undoes and (is_changed or is_composed or undone > 1 or (restates and is_idle))
    )
    if editing.before.items and not plan.items:
        raise Misfit("That would leave nothing to show. Ask for something else, or say `start over`.")
    return outcome

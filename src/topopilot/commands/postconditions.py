"""Checks the finished plan against the commands, so that no handler can lose a part of one unnoticed."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from topopilot.commands.binding import things_of
from topopilot.commands.claims import check_claims
from topopilot.commands.editing import Editing
from topopilot.commands.plan import PlanNode, outline, plan_of, same_data, with_inputs
from topopilot.commands.resolution import Misfit
from topopilot.commands.roles import Role, Slot, guardrails, kinds_slot, role
from topopilot.commands.side_effects import check_side_effects
from topopilot.commands.types import (
    Arrange,
    Change,
    Command,
    Compare,
    Hide,
    Insert,
    Load,
    Remove,
    Replace,
    Set,
    SetAside,
    Setting,
    Show,
    Term,
)
from topopilot.workflow.guardrails import ShownWith


def check_postconditions(editing: Editing, commands: Sequence[Command]) -> None:
    """What has had no effect goes in the resolution's `unmet`, which makes it a draft."""
    _check_asked_for(editing, commands)
    _check_values_stand(editing, commands)
    _check_ruled_out(editing)
    _check_panes(editing, commands)
    _check_reach(editing, commands)
    _check_data_is_used(editing)
    check_claims(editing, commands)
    check_side_effects(editing, commands)
    editing.outcome.unmet += ["set it aside"] * bool(editing.aside)


def _check_asked_for(editing: Editing, commands: Sequence[Command]) -> None:
    """Every operation and value that was asked for is in the plan, unless a later command takes something back."""
    nodes = [node for item in (*editing.plan.items, *editing.undrawn) for node in with_inputs(item.nodes)]
    made = {node.operation for node in nodes}
    for at, command in enumerate(commands):
        later = commands[at + 1 :]
        is_taken_back = any(one.corrects or isinstance(one, Replace | SetAside) for one in later)
        is_taken_back |= not isinstance(command, Load) and any(isinstance(one, Hide | Remove) for one in later)
        if is_taken_back or editing.outcome.explanations or not isinstance(command, Show | Load | Insert | Set):
            continue
        thing = command.thing
        terms: list[Term] = [*(thing.terms if thing else ()), *([command.term] if isinstance(command, Insert) else [])]
        settings = [*(thing.settings if thing else ()), *(command.settings if isinstance(command, Set) else ())]
        # The maxima of a tree have no node of their own, and may be named to colour them.
        terms = [term for term in terms if not (settings and kinds_slot(term.operations[0]))]
        settings += [setting for term in terms for setting in term.settings]
        lost = [term.words for term in terms if made.isdisjoint(term.operations)]
        lost += [one.words for one in settings if _gives_values(one) and not _is_held(editing, one, nodes)]
        editing.outcome.unmet += [words for words in lost if not any(words in one for one in editing.outcome.unmet)]


def _gives_values(setting: Setting) -> bool:
    """To an operation. The page's settings are checked as they are applied."""
    values = [value for option in setting.options for _, value in option.values if value is not Change.DEFAULT]
    return (
        bool(values or setting.operands)
        and not setting.negated
        and all(role(one.operation) is not Role.PAGE for one in setting.options)
    )


def _is_held(editing: Editing, setting: Setting, nodes: Sequence[PlanNode]) -> bool:
    """Whether a node took the setting, and such a node is still there."""
    return setting.words in editing.assigned and any(setting.option_for(node.operation) for node in nodes)


def _check_values_stand(editing: Editing, commands: Sequence[Command]) -> None:
    """No value of the last message was overwritten by another, unless something in it takes a thing back."""
    if any(one.corrects or isinstance(one, Hide | Remove | Replace | SetAside | Compare) for one in commands):
        return
    nodes = [node for item in (*editing.plan.items, *editing.undrawn) for node in with_inputs(item.nodes)]
    for message, slot, value, words in editing.given:
        held = [node.value(slot.parameter) for node in nodes if node.operation is slot.operation]
        is_kept = not held or any(_is_within(value, whole, slot) for whole in held)
        if message == editing.message and not is_kept and not any(words in doubt for doubt in editing.outcome.doubts):
            editing.doubt(f"Something else that you said took the place of {words!r}")


def _is_within(value: Any, whole: Any, slot: Slot) -> bool:
    if isinstance(value, dict):
        return bool(value.items() <= whole.items())
    if slot.meaning.form in ("numbers", "choices") and isinstance(value, tuple):
        return whole is None or set(value) <= set(whole)
    return bool(value == whole) or whole is None


def _check_panes(editing: Editing, commands: Sequence[Command]) -> None:
    """There are as many as were asked for. Where there are several, a change could be meant for others."""
    before, panes = editing.before, editing.plan.panes
    for command in commands:
        if isinstance(command, Arrange) and command.count not in (0, len(panes)):
            editing.doubt(f"You asked for {command.count} panes, and I found things for {len(panes)}")
    shows = [one for one in commands if isinstance(one, Show | Replace)]
    kept = {item.nodes[-1].source_id for item in editing.plan.items if not item.is_new}
    has_lost = any(item.nodes[-1].source_id not in kept for item in before.items)
    is_terse = any(one.bare and (before.panes[1:] or shows[2:]) for one in shows)
    is_filled = any(
        item.is_new and item.occupies == "background" and item in editing.sides for item in editing.plan.items
    )
    is_arranged = bool(before.items) and any(isinstance(one, Arrange) for one in commands)
    is_placed = any(thing.place for one in shows for thing in things_of(one))
    if (
        panes[1:]
        and shows
        and (is_terse or (is_placed and (has_lost or is_arranged)) or (before.panes[1:] and (has_lost or is_filled)))
    ):
        editing.doubt("I had to guess what is meant for which pane")


def _check_reach(editing: Editing, commands: Sequence[Command]) -> None:
    """A correction or an addition may be about what the last turn did, and no more."""
    shown = [plan_of(document) for document in editing.history.shown[-2:]]
    chains = [{outline(item.chain) for item in plan.items} for plan in shown]
    for command in commands[:2] if shown[1:] else ():
        is_for_looks = isinstance(command, Show) and command.is_afterthought and chains[0] == chains[1]
        if is_for_looks or (isinstance(command, Hide) and command.corrects and chains[0] - chains[1]):
            editing.doubt(f"I took {command.words!r} for a new request, and kept the last change")
    for earlier, command in pairwise(commands):
        if isinstance(earlier, Insert | Set) and isinstance(command, Show) and command.is_afterthought and command.bare:
            editing.doubt(f"I took {command.words!r} for what to show, and not for what {earlier.words!r} is about")
    for item, kinds in editing.added_kinds.items():
        old = next((one for one in editing.before.items if one.nodes[-1].source_id == item.nodes[-1].source_id), item)
        is_there = any(one is not old and set(kinds) <= set(one.kinds or ()) for one in editing.before.items)
        if item.kinds != old.kinds and set(old.kinds or ()) <= set(item.kinds or ()):
            if is_there and all(same_data(one.data, item.data) for one in editing.before.items):
                editing.doubt(f"The {kinds[0]} were on show already, and I drew them a second time")
            elif item.preparation != old.preparation:
                editing.doubt(f"I took that threshold to be for the {' and '.join(old.kinds or ())} too")


def _check_ruled_out(editing: Editing) -> None:
    rails = [rail for item in editing.plan.items for rail in guardrails(item.nodes[-1].operation, ShownWith)]
    for thing in editing.ruled_out:
        for item in editing.find(thing):
            if item not in editing.mentioned and (rail := next((r for r in rails if item.node(r.companion)), None)):
                raise Misfit(rail.rule)
            if (thing.results or not thing.is_pointer) and (item.kinds is not None or not item.kinds_slot):
                editing.doubt(f"You both asked for {thing.words!r} and ruled it out, and I kept it")


def _check_data_is_used(editing: Editing) -> None:
    """What was loaded is used, and what was said of a file is so."""
    items, outcome = (*editing.plan.items, *editing.undrawn), editing.outcome
    used = {editing.owner(item) for item in items} | editing.binding.ruled_out
    is_excused = outcome.explanations or any(node.others for item in items for node in item.chain)
    for dataset in editing.binding.datasets:
        if dataset.data and not (dataset.is_on_show or dataset in used or is_excused):
            outcome.unmet.append(dataset.data.words)
        outcome.doubts += dataset.unmet_traits() if dataset.chain else ()

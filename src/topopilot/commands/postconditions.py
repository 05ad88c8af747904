"""Checks the finished plan against the commands, so that no handler can lose a part of one unnoticed."""

from collections.abc import Sequence

from topopilot.commands.editing import Editing
from topopilot.commands.plan import PlanNode, with_inputs
from topopilot.commands.resolution import Misfit
from topopilot.commands.roles import Role, guardrails, kinds_slot, role
from topopilot.commands.types import (
    Change,
    Command,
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
    _check_ruled_out(editing)
    _check_data_is_used(editing)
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
        lost += [setting.words for setting in settings if _gives_values(setting) and not _is_held(setting, nodes)]
        editing.outcome.unmet += [words for words in lost if not any(words in one for one in editing.outcome.unmet)]


def _gives_values(setting: Setting) -> bool:
    """To an operation. The page's settings are checked as they are applied."""
    values = [value for option in setting.options for _, value in option.values if value is not Change.DEFAULT]
    return (
        bool(values or setting.operands)
        and not setting.negated
        and all(role(one.operation) is not Role.PAGE for one in setting.options)
    )


def _is_held(setting: Setting, nodes: Sequence[PlanNode]) -> bool:
    """Whether a node that can take the setting is there. `assign` reports a value that such a node won't take."""
    return any(setting.option_for(node.operation) for node in nodes)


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

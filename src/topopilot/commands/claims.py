"""Checks what the words of a request take to be so, and the parts of a phrase that their command has no use for."""

from collections.abc import Callable, Iterator, Sequence

from topopilot.commands.binding import things_of
from topopilot.commands.editing import Editing, kinds_in
from topopilot.commands.plan import Item, data_type
from topopilot.commands.roles import slots_of
from topopilot.commands.types import Ask, Command, Hide, Insert, Remove, Replace, Save, Set, Show, Thing

Check = Callable[[Editing, Command, Thing, Sequence[Item]], str]
"""Takes a thing of a command and the items that it was about. Gives a doubt, or nothing."""


def check_claims(editing: Editing, commands: Sequence[Command]) -> None:
    things = ((command, thing, items) for command, items in editing.effects for thing in things_of(command))
    for text in filter(None, (*(check(editing, *one) for one in things for check in _CHECKS), *_out_of_turn(commands))):
        editing.caveat(text)


def _overlaid(editing: Editing, command: Command, thing: Thing, items: Sequence[Item]) -> str:
    alone = [pane[0] for pane in editing.plan.panes if not pane[1:] and pane[0] in items]
    is_parted = "overlaid" in thing.claims | command.claims and editing.plan.panes[1:] and not thing.place
    charts = [item for item in alone if item.occupies == "pane"] if is_parted else []
    return f"The {charts[0].chain[-1].operation.label} needs a pane of its own, so it isn't overlaid" if charts else ""


def _each_step(editing: Editing, command: Command, thing: Thing, items: Sequence[Item]) -> str:
    if "each_step" not in thing.claims | command.claims:
        return ""
    if isinstance(command, Ask) and command.ask not in ("count", "count_over_time"):
        return "I answer that for one step at a time"
    given = [data_type(item.chain[:1]) for item in items]
    return "The data has a single step" if given and all(one and not one.steps for one in given) else ""


def _one_of_many(editing: Editing, command: Command, thing: Thing, items: Sequence[Item]) -> str:
    """ "The maximum" and "a contour" may be one of them."""
    settings = [*thing.settings, *(one for term in thing.results for one in term.settings)]
    if not thing.results or any(one.ranking or one.bounds for one in settings) or isinstance(command, Ask | Insert):
        return ""
    are_points = any(kinds_in(option) for option in thing.results[-1].options)
    is_taken_out = isinstance(command, Hide) and not settings
    is_one = "singular" in thing.claims and (are_points or (is_taken_out and any(map(_has_several, items))))
    return f"I took {thing.words!r} to mean all of them" if is_one or (is_taken_out and "some" in thing.claims) else ""


def _has_several(item: Item) -> bool:
    """As contours at several levels have."""
    slots = ((node, slot) for node in item.analysis[:1] for slot in slots_of(node.operation))
    sizes = (
        node.value(slot.parameter) for node, slot in slots if slot.meaning.form == "numbers" or slot.meaning.counts
    )
    return any((len(size) if isinstance(size, tuple) else size or 0) > 1 for size in sizes)


def _ranked_together(editing: Editing, command: Command, thing: Thing, items: Sequence[Item]) -> str:
    """ "The 3 highest maxima and minima" may be three of each."""
    is_mixed = any(kinds_in(term.options[0])[1:] and " and " in term.words for term in thing.results)
    is_ranked = any(one.ranking and one.ranking.limit for one in thing.settings)
    return f"I ranked {thing.words!r} together, and not each kind on its own" if is_mixed and is_ranked else ""


def _side(editing: Editing, command: Command, thing: Thing, items: Sequence[Item]) -> str:
    """With one pane, "on the left" is more likely a part of the domain."""
    if thing.place not in ("first", "last") or editing.before.panes[1:]:
        return ""
    if editing.plan.panes[1:]:
        is_narrowed = isinstance(command, Show) and command.mode == "only" and not any(one.is_new for one in items)
        return f"I took {thing.words!r} to ask for a pane" if is_narrowed else ""
    return f"There is one pane, so I took {thing.words!r} for all of it. To pick by position, say 'with x below 10'"


def _moment(editing: Editing, command: Command, thing: Thing, items: Sequence[Item]) -> str:
    is_for_all = isinstance(command, Hide | Remove | Set | Save) and thing.moment
    return f"I did that for every step, and not only {thing.moment.words!r}" if is_for_all and thing.moment else ""


_CHECKS: tuple[Check, ...] = (_overlaid, _each_step, _one_of_many, _ranked_together, _side, _moment)


def _out_of_turn(commands: Sequence[Command]) -> Iterator[str]:
    """A request makes one plan, so what it saves or asks is of the picture as it ends up."""
    for at, command in enumerate(commands):
        later = commands[at + 1 :]
        for place, change in enumerate(later if isinstance(command, Save | Ask) else ()):
            is_saved_again = any(isinstance(one, Save) and one.path for one in later[place:])
            if isinstance(change, Show | Hide | Replace | Set | Insert | Remove) and (
                "then" in change.claims or (is_saved_again and isinstance(command, Save) and command.path)
            ):
                yield f"I do {change.words!r} before {command.words!r}. To have it after, ask in two messages"
                break

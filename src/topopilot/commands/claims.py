"""Checks what the words of a request take to be so, and the parts of a phrase that their command has no use for."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from topopilot.commands.binding import is_look, things_of
from topopilot.commands.editing import Editing, kinds_in, overlap
from topopilot.commands.plan import Item, data_type, has_several
from topopilot.commands.roles import Role, is_adjustment, picks_steps, role
from topopilot.commands.types import Ask, Command, Hide, Insert, Remove, Replace, Save, Set, Show, Thing

Check = Callable[[Editing, Command, Thing, Sequence[Item]], str]
"""Takes a thing of a command and the items that it was about. Gives a doubt, or nothing."""


def check_claims(editing: Editing, commands: Sequence[Command]) -> None:
    things = ((command, thing, items) for command, items in editing.effects for thing in things_of(command))
    for text in filter(None, (*(check(editing, *one) for one in things for check in _CHECKS), *_out_of_turn(commands))):
        editing.caveat(text)


def _left_apart(editing: Editing, command: Command, thing: Thing, items: Sequence[Item]) -> str:
    """In "the maxima on the humidity", the two are meant to share a pane."""
    before = [own for (_, own), (one, _) in pairwise(editing.effects) if one is command and command.joined]
    is_apart = before and before[0] and items and before[0][-1].pane != items[-1].pane
    return f"I left {thing.words!r} in a pane of its own" if is_apart and "overlaid" in command.claims else ""


def _overlaid(editing: Editing, command: Command, thing: Thing, items: Sequence[Item]) -> str:
    if left_apart := _left_apart(editing, command, thing, items):
        return left_apart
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
    settings = thing.result_settings
    if not thing.results or any(one.ranking or one.bounds for one in settings) or isinstance(command, Ask | Insert):
        return ""
    are_points = any(kinds_in(option) for option in thing.results[-1].options)
    is_taken_out = isinstance(command, Hide) and not settings
    is_one = "singular" in thing.claims and (are_points or (is_taken_out and any(map(has_several, items))))
    return f"I took {thing.words!r} to mean all of them" if is_one or (is_taken_out and "some" in thing.claims) else ""


def _ranked_together(editing: Editing, command: Command, thing: Thing, items: Sequence[Item]) -> str:
    """ "The 3 highest maxima and minima" may be three of each."""
    is_mixed = any(kinds_in(term.options[0])[1:] and " and " in term.words for term in thing.results)
    is_ranked = any(one.ranking and one.ranking.limit for one in thing.settings)
    filters = (node for item in items if (item.kinds or ())[1:] for node in item.filters)
    is_of_each = " each" in command.words and any(node.is_fresh(node.operation.positional) for node in filters)
    is_unsure = (is_mixed and is_ranked) or is_of_each
    return f"I ranked {thing.words!r} together, and not each kind on its own" if is_unsure else ""


def _stressed(editing: Editing, command: Command, thing: Thing, items: Sequence[Item]) -> str:
    """To "highlight" some of a layer doesn't ask to lose the others."""
    settings = thing.result_settings
    picks = [
        one for one in settings if one.options and role(one.options[0].operation) in (Role.DESCRIPTOR, Role.FOLLOWER)
    ]
    is_narrowed = picks and not any(map(is_look, settings)) and any(not item.is_new for item in items)
    return (
        f"I show only {thing.words!r}. Give a colour to keep the others"
        if "stressed" in command.claims and is_narrowed
        else ""
    )


def _deepest(editing: Editing, command: Command, thing: Thing, items: Sequence[Item]) -> str:
    is_said = any(one.ranking and "deepest" in one.words.lower() for one in thing.settings)
    are_highs = any("maxima" in (item.kinds or ()) and "minima" not in (item.kinds or ()) for item in items)
    return "I took the deepest for those of the lowest value" if is_said and are_highs else ""


def _of_result_or_input(editing: Editing, command: Command, thing: Thing, items: Sequence[Item]) -> str:
    """In "a minus b smoothed" and "the anomaly of steps 0 to 2", the last words may be about what it is made from."""
    terms = [*thing.having(Role.DERIVATION), *([command.term] if isinstance(command, Insert) else [])]
    for term, step in pairwise(terms):
        if term.operands and is_adjustment(step.operations[0]) and f"{term.words} {step.words}" in thing.words:
            return f"I took {step.words!r} to be said of the result of {term.words!r}"
    for item in items:
        for node, after in pairwise(item.data[1:]):
            is_of_series = node.words and node.operation.takes[0].series and not node.operation.is_subset
            if is_of_series and picks_steps(after.operation) and after.words and after.words in thing.words:
                return f"The {node.operation.label} is of all the steps, and {after.words!r} only picks those on show"
    return ""


def _side(editing: Editing, command: Command, thing: Thing, items: Sequence[Item]) -> str:
    """With one pane, "on the left" is more likely a part of the domain."""
    if thing.place not in ("first", "last") or editing.before.panes[1:]:
        return ""
    if editing.plan.panes[1:]:
        is_narrowed = isinstance(command, Show) and command.mode == "only" and not any(one.is_new for one in items)
        return f"I took {thing.words!r} to ask for a pane" if is_narrowed else ""
    return f"There is one pane, so I took {thing.words!r} for all of it. To pick by position, say 'with x below 10'"


def _moment(editing: Editing, command: Command, thing: Thing, items: Sequence[Item]) -> str:
    if thing.moment and isinstance(command, Hide | Remove | Set | Save):
        return f"I did that for every step, and not only {thing.moment.words!r}"
    return ""


def _those_asked_about(editing: Editing, command: Command, thing: Thing, items: Sequence[Item]) -> str:
    """After "list the 3 highest", "them" may be those three, and after "how many minima?" points that aren't drawn."""
    asked = editing.history.asked
    if not (asked and thing.is_pointer and thing.pointer in ("it", "them")) or isinstance(command, Ask | Save):
        return ""
    query, kinds = asked.query, [kind for item in editing.before.items for kind in item.kinds or ()]
    is_other = query.kinds and kinds and not overlap(query.kinds, kinds)
    if isinstance(command, Show) and "stressed" not in command.claims:
        return "I put those in place of the points on show" if is_other and command.mode == "" else ""
    is_some = query.n or query.where or query.place
    return (
        f"I took {thing.words!r} for the layer on show, and not the rows of the answer" if is_other or is_some else ""
    )


def _of_filtered(editing: Editing, command: Command, thing: Thing, items: Sequence[Item]) -> str:
    is_new = isinstance(command, Ask) and thing.results and any(one.bounds or one.ranking for one in thing.settings)
    filters = (node for item in items for node in item.filters if node.source_id)
    return "I ask that only of those which the filter on show keeps" if is_new and any(filters) else ""


def _of_which_field(editing: Editing, command: Command, thing: Thing, items: Sequence[Item]) -> str:
    is_open = isinstance(command, Ask) and command.ask == "summary" and not (thing.data or thing.terms)
    has_several_fields = is_open and len({*map(editing.owner, editing.before.items)}) > 1
    return "Several fields are on show, and I took the last" if has_several_fields else ""


def _asked_anew(editing: Editing, command: Command, thing: Thing, items: Sequence[Item]) -> str:
    """In "how many tracks start at step 2?", the step is no new value for the tracking."""
    if not isinstance(command, Ask):
        return ""
    nodes = (node for item in items for node in item.analysis[1:] if node.source_id and node.operation.spans_time)
    given = (node.origins[name].words for node in nodes for name in node.values if node.is_fresh(name))
    return next((f"I computed it anew with {words!r}" for words in given), "")


def _new_pane(editing: Editing, command: Command, thing: Thing, items: Sequence[Item]) -> str:
    is_wanted = thing.place == "new" and isinstance(command, Set | Insert | Remove | Hide)
    is_shown = thing.place == "new" and isinstance(command, Show) and not editing.ruled_out
    is_wanted |= is_shown and len(editing.plan.panes) <= len(editing.before.panes)
    return f"I made no new pane for {command.words!r}" if is_wanted else ""


def _whole_picture(editing: Editing, command: Command, thing: Thing, items: Sequence[Item]) -> str:
    is_part = thing.place if isinstance(command, Save) else "saved" in command.claims
    is_picture = any(export.what != "data" for export in editing.outcome.exports)
    others = [item for item in editing.before.items if all(item.pane != own.pane for own in items)]
    is_more = editing.plan.panes[1:] and (others or isinstance(command, Save))
    return f"I save all the panes, and not only {thing.words!r}" if is_part and is_picture and is_more else ""


_CHECKS: tuple[Check, ...] = (
    _those_asked_about,
    _of_filtered,
    _of_which_field,
    _asked_anew,
    _new_pane,
    _whole_picture,
    _overlaid,
    _each_step,
    _one_of_many,
    _ranked_together,
    _stressed,
    _deepest,
    _of_result_or_input,
    _side,
    _moment,
)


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

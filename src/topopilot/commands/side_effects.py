"""Compares the pictures before and after a request. Whatever its words were, some differences are seldom meant."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations, product

from topopilot.commands.composing import Compose
from topopilot.commands.editing import Editing
from topopilot.commands.plan import Item, PlanNode, outline
from topopilot.commands.roles import Role, is_cut
from topopilot.commands.types import Answer, Command, Insert, Set, Show

Pairs = Sequence[tuple[Item, Item]]
"""Each layer that was on show and still is: as it was, and as it is now."""


def check_side_effects(editing: Editing, commands: Sequence[Command]) -> None:
    if not editing.before.items:
        return
    if any(isinstance(command, Compose) or getattr(command, "node", "") for command in commands):
        return  # A form or a tool says just what it changes.
    before = {(item.nodes[-1].source_id, outline(item.chain[:1]), item.pane): item for item in editing.before.items}
    pairs = [
        (old, item)
        for item in editing.plan.items
        if not item.is_new and (old := before.get((item.nodes[-1].source_id, outline(item.chain[:1]), item.pane)))
    ]
    for check in (
        _lost_contrast,
        _left_out_pane,
        _stale_ranking,
        _stale_title,
        _uncorrected,
        _not_added,
        _lost_layer,
        _idle_filter,
        _other_part,
        _other_layer,
    ):
        for text in check(editing, pairs, commands):
            editing.caveat(text)


def _lost_contrast(editing: Editing, pairs: Pairs, commands: Sequence[Command]) -> Iterator[str]:
    """Panes that were there to be compared are now the same."""
    said = [sorted(outline(item.nodes) for item in pane) for pane in editing.plan.panes]
    twins = [at for at, pane in enumerate(said, 1) if said.count(pane) > 1]
    if twins and editing.plan.outline() != editing.before.outline():
        yield f"That makes panes {twins[0]} and {twins[1]} the same"
    for (one, first), (other, second) in combinations(pairs, 2):
        ours, theirs, *now = (item.preparation and outline([item.preparation]) for item in (one, other, first, second))
        if ours and theirs and ours != theirs and now[0] == now[1] and not twins and not _is_for_all(commands):
            yield "That gives one threshold to layers which had each their own"


def _is_for_all(commands: Sequence[Command]) -> bool:
    return any(word in command.words.lower().split() for command in commands for word in ("both", "all", "everything"))


def _left_out_pane(editing: Editing, pairs: Pairs, commands: Sequence[Command]) -> Iterator[str]:
    """Where panes show the same data in several ways, what is asked of "it" may be meant for each."""
    for command, items in editing.effects:
        thing = getattr(command, "thing", None)
        if not (thing and items) or isinstance(command, Set) or thing.place or thing.having(Role.DERIVATION):
            continue
        own = [item for item in editing.before.items if editing.owner(item) is editing.owner(items[0])]
        alike = [item for item in own if item.quantity == items[0].quantity and item.occupies != "pane"]
        ways = {outline(item.data) for item in alike if not item.analysis}
        reached = {outline(item.data) for item in items}
        if len({item.pane for item in alike}) > 1 and ways - reached and ways & reached:
            yield f"I took {command.words!r} to be for one of the panes, and not for each"


def _stale_ranking(editing: Editing, pairs: Pairs, commands: Sequence[Command]) -> Iterator[str]:
    """A filter that was meant for the maxima may make no sense for the minima."""
    for old, item in pairs:
        kept = [node for node in item.filters if not _is_touched(node)]
        if kept and set(item.kinds or ()) - set(old.kinds or ()):
            yield f"The filter of the {' and '.join(old.kinds or ())} is for the {' and '.join(item.kinds or ())} now"


def _is_touched(node: PlanNode) -> bool:
    return any(map(node.is_fresh, node.values))


def _stale_title(editing: Editing, pairs: Pairs, commands: Sequence[Command]) -> Iterator[str]:
    """A title may name the data that it was given for."""
    titled = [(item.pane_settings.get("title"), outline(item.chain[:1])) for item in editing.before.items]
    for pane, settings in zip(editing.plan.panes, editing.plan.pane_settings, strict=True):
        sources = {source for title, source in titled if title and title == settings.get("title")}
        if sources and sources.isdisjoint(outline(item.chain[:1]) for item in pane):
            yield f"I kept the title {settings['title']!r} for the new data"


def _uncorrected(editing: Editing, pairs: Pairs, commands: Sequence[Command]) -> Iterator[str]:
    """ "No, make the right one magma" also takes back that the left one is."""
    corrections = [one for one in commands if one.corrects and isinstance(one, Set | Show) and one.thing]
    names = {slot.parameter for _, slot, *_ in editing.given if slot.is_look} if corrections else set()
    for old, item in pairs if editing.history.shown[1:] else ():
        for name in names & editing.last_turn.gave(old.nodes[-1]):
            was, now = old.nodes[-1].value(name), item.nodes[-1].value(name)
            if was.items() < now.items() if isinstance(was, dict) else was == now and not _is_touched(item.nodes[-1]):
                yield f"I kept {old.nodes[-1].origins[name].words!r} from the last turn too"


def _not_added(editing: Editing, pairs: Pairs, commands: Sequence[Command]) -> Iterator[str]:
    """With "also", a value that the user gave earlier is meant to stay."""
    adding = (one for one in commands if "also" in one.claims or (isinstance(one, Show) and one.mode == "also"))
    if not any(one.bare or not isinstance(one, Set) for one in adding) or any(one.corrects for one in commands):
        return
    if not all(isinstance(one, Show | Insert) or one.bare for one in commands):
        return
    for was, now in (both for old, item in pairs for both in product(old.chain, item.chain)):
        lost = (name for name, value in was.values.items() if not _is_still_there(value, now.values.get(name)))
        if was.source_id == now.source_id and _is_touched(now) and (name := next(lost, "")):
            yield f"I changed `{name}` of the {was.operation.label}, and added no second one"


def _is_still_there(value: object, now: object) -> bool:
    is_list = isinstance(value, tuple) and (now is None or (isinstance(now, tuple) and set(value) <= set(now)))
    return is_list or value == now


def _lost_layer(editing: Editing, pairs: Pairs, commands: Sequence[Command]) -> Iterator[str]:
    """A step such as smoothing takes nothing out of the picture."""
    is_step = any(isinstance(one, Insert) for one in commands) and all(
        isinstance(one, Insert | Set) for one in commands
    )
    if is_step and all(item.is_new for item in editing.plan.items):
        yield "I put that in place of the whole picture"


def _idle_filter(editing: Editing, pairs: Pairs, commands: Sequence[Command]) -> Iterator[str]:
    for node in (node for _, item in pairs for node in item.filters):
        if node.values and not node.source_id and outline([node]) == outline([PlanNode(node.operation)]):
            yield f"As I read {node.words!r}, it keeps all of them"


def _other_part(editing: Editing, pairs: Pairs, commands: Sequence[Command]) -> Iterator[str]:
    """The minima of one step on the picture of another would look like its own."""
    for pane in editing.plan.panes:
        for field, item in permutations(pane, 2):
            if field.occupies == "background" and item.analysis and (field.is_new or item.is_new):
                parts = (
                    (ours, item.node(ours.operation))
                    for ours in field.data[1:]
                    if ours.operation.is_subset or is_cut(ours.operation)
                )
                if label := next(
                    (ours.operation.label for ours, theirs in parts if theirs and outline([ours]) != outline([theirs])),
                    "",
                ):
                    yield f"The {item.chain[-1].operation.label} and the field under them differ in their {label}"


def _other_layer(editing: Editing, pairs: Pairs, commands: Sequence[Command]) -> Iterator[str]:
    """A request that names a pane, a chart or a chart's rows changed something else."""
    things = [getattr(command, "thing", None) for command in commands if not isinstance(command, Answer)]
    named: list[Item] = []
    for thing in things:
        there = editing.in_pane(thing.place) if thing and editing.before.panes[1:] else []
        charts = editing.find(thing) if thing and (thing.results or thing.rows) and not thing.place else []
        if not there and not (charts and all(item.occupies == "pane" for item in charts)):
            return
        named += there or charts
    for old, item in pairs if named else ():
        if item not in named and outline(old.nodes) != outline(item.nodes) and old.preparation == item.preparation:
            yield f"That changes the {item.chain[-1].operation.label}, which you didn't name"

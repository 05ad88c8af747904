"""Short commands that may turn one plan into another, in the words of the read-back."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product

from topopilot.commands.describe import applying, loading, result_name, setting_words, showing
from topopilot.commands.plan import Item, Plan, PlanNode, data_type, outline, same_data, standard_values
from topopilot.commands.roles import FigureSettings, PaneSettings, Slot


def phrasings(before: Plan, after: Plan) -> Iterator[str]:
    """Messages for the change, the shortest first. Each may mean more or less than it, so check it before use."""
    gone, come = _only_in(before, after), _only_in(after, before)
    if gone and len(gone) == len(come):
        for old, new in zip(gone, come, strict=True):
            yield from _changes(old, new, after)
    elif not gone and not come:
        yield from _page_changes(before, after)
        return
    for says_more in range(3):
        shown = [sentence for item in come for sentence in _showing(item, before, after, says_more)]
        hidden = [f"Hide the {_name(item)}{_where(item, before) * bool(says_more)}." for item in gone]
        yield " ".join([*hidden, *shown] if len(gone) < len(before.items) else [*shown, *hidden])


def _only_in(plan: Plan, other: Plan) -> list[Item]:
    """The layers that the other plan lacks."""
    theirs, found = Counter(outline(item.nodes) for item in other.items), []
    for item in plan.items:
        theirs[key := outline(item.nodes)] -= 1
        found += [item] if theirs[key] < 0 else []
    return found


def _name(item: Item) -> str:
    return result_name(item)[0]


def _pane_number(item: Item, plan: Plan) -> int:
    return next(number for number, pane in enumerate(plan.panes, 1) if item in pane)


def _where(item: Item, plan: Plan) -> str:
    return f" in pane {_pane_number(item, plan)}" * (len(plan.panes) > 1)


def _showing(item: Item, before: Plan, after: Plan, says_more: int) -> Iterator[str]:
    if says_more == 2 or not any(same_data(other.data, item.data) for other in before.items):
        yield from loading(item)
    where = _where(item, after) if says_more or item.occupies != "pane" else ""
    where = " in a new pane" if says_more == 1 and _pane_number(item, after) > len(before.panes) else where
    yield from showing(item, after.panes[_pane_number(item, after) - 1], "Also show", where)


def _changes(old: Item, new: Item, after: Plan) -> Iterator[str]:
    """For a layer that has gained a node, lost one, or got other values."""
    scopes = ["", f" {{}} the {_name(old)}"]
    if where := _where(new, after):
        scopes += [f" {{}} pane {_pane_number(new, after)}", f" {{}} the {_name(old)}{where}"]
    longer, shorter = sorted((old.chain, new.chain), key=len, reverse=True)
    at = next((n for n, node in enumerate(shorter) if node.operation is not longer[n].operation), len(shorter))
    if len(new.chain) > len(old.chain):
        verb, _, rest = applying(new.chain[at], new.chain[:at]).removesuffix(".").partition(" with ")
        yield from (f"{verb}{rest and ' with '}{rest}{scope.format('to')}." for scope in scopes)
    elif len(new.chain) < len(old.chain):
        yield from (f"Remove the {old.chain[at].operation.label}{scope.format('from')}." for scope in scopes)
    else:
        for end, (earlier, later) in enumerate(zip(old.nodes, new.nodes, strict=True)):
            if earlier.operation is later.operation:
                said = _new_values(earlier, later, new.chain[:end])
                yield from (f"Use {', '.join(way)}{scope.format('for')}." for way, scope in product(said, scopes))


def _page_changes(before: Plan, after: Plan) -> Iterator[str]:
    pages = zip(before.pane_settings, after.pane_settings, strict=False)
    for number, (old, new) in enumerate(pages, 1):
        where = f" for pane {number}" * (len(after.panes) > 1)
        said = _new_values(PlanNode(PaneSettings, old), PlanNode(PaneSettings, new), [])
        yield from (" ".join(f"Use {one}{where}." for one in way) for way in said)
    figures = PlanNode(FigureSettings, dict(before.figure)), PlanNode(FigureSettings, dict(after.figure))
    yield from (" ".join(f"Use {one}." for one in way) for way in _new_values(*figures, []))


def _new_values(old: PlanNode, new: PlanNode, earlier: Sequence[PlanNode]) -> list[list[str]]:
    """Ways to say the values that differ. One that is unset may go without saying, or be called the default."""
    defaults, given = new.operation.Parameters.defaults(), data_type(earlier) if earlier else None
    was, now = defaults | standard_values(old), defaults | standard_values(new)
    slots = [Slot(new.operation, name) for name in now if now[name] != was.get(name)]
    stated = {slot: setting_words(slot, now[slot.parameter], given) for slot in slots}
    unset = [slot for slot in slots if now[slot.parameter] in (None, {})]
    ways = (
        [words for slot, words in stated.items() if slot not in unset],
        [f"the default {slot.label}" if slot in unset else words for slot, words in stated.items()],
        list(stated.values()),
    )
    return [way for way in ways if way]

"""The commands that use results without drawing them: Ask and Save."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from topopilot.commands.chains import can_follow, decline, extend, item_for, prepare, unknown_rows
from topopilot.commands.conditions import bounding, ranking
from topopilot.commands.context import is_for_last_question
from topopilot.commands.editing import Editing, all_met, kinds_in
from topopilot.commands.plan import Item, data_type
from topopilot.commands.resolution import Export, Misfit
from topopilot.commands.roles import Role, is_adjustment
from topopilot.commands.setting import apply_setting
from topopilot.commands.types import EXTENT, Ask, Bound, Output, Ranking, Save, Setting, Thing
from topopilot.commands.values import node_for, take_term
from topopilot.data.kinds import kinds_called
from topopilot.data.points import Points
from topopilot.data.rows import sorts_of
from topopilot.formats.export import suffixes
from topopilot.formats.suffixes import suffix_of
from topopilot.workflow.query import Query

OUTPUTS: dict[str, Output] = {
    **dict.fromkeys((".png", ".pdf", ".svg"), "picture"),
    ".mp4": "video",
    ".py": "script",
    ".json": "workflow",
    ".html": "report",
}


_TREE_PARTS = {"nodes": "nodes", "arcs": "edges"}


def results_of(editing: Editing, thing: Thing, among: Sequence[Item], settings: Sequence[Setting]) -> list[Item]:
    """Copies of the items that hold what the thing names, or else a new one. None of them is drawn."""
    named = [kind for term in thing.results for option in term.options for kind in kinds_in(option)]
    found = editing.find(thing, among) if thing.results or thing.is_pointer else []
    found = [item for item in found if not named or item.kinds is None or _holds(item, thing)]
    if thing.results and not named and not thing.having(Role.FOLLOWER) and thing.pointer != "them":
        found = [
            item for item in found if _is_whole(item) or item in editing.mentioned or isinstance(editing.command, Save)
        ]
    if not found and thing.is_pointer and thing.results:
        found = [item for item in editing.find(replace(thing, terms=()), among) if can_follow(item, thing.results[0])]
    if not found and thing.place and (thing.results or thing.is_pointer):
        raise Misfit(f"I don't find {thing.words!r}.")
    if not found and thing.is_pointer and not thing.results:
        raise unknown_rows(thing)
    for item in found if thing.data.paths or thing.data.arrays else ():
        named_here = [operation for term in thing.terms for operation in term.operations]
        made = (node.operation for node in item.data[1:] if not is_adjustment(node.operation))
        if unnamed := [operation for operation in made if operation not in named_here]:
            editing.doubt(f"I took {thing.words!r} for those of its {unnamed[-1].label}, which are on show")
    items = [editing.duplicate(item) for item in found] or [item_for(editing, thing)]
    for item in items:
        item.embedding = None
        if found:
            _adapt(editing, item, thing)
        editing.outcome.unmet += [
            one.words for one in settings if not apply_setting(editing, one, [[item]], is_alone=True)
        ]
    editing.undrawn += items
    return items


def _holds(item: Item, thing: Thing) -> bool:
    options = [option for term in thing.results for option in term.options if item.node(option.operation)]
    return all(set(kinds_in(option)) <= set(item.kinds or ()) for option in options)


def _is_whole(item: Item) -> bool:
    return not item.kinds_slot or item.kinds is None or set(item.kinds) >= set(item.kinds_slot.meaning.everything)


def _adapt(editing: Editing, item: Item, thing: Thing) -> None:
    """Ends the chain at what the thing names, with the values that it gives."""
    for node in item.chain:
        node.told.clear()
    for term in thing.results:
        if own := item.node(*term.operations):
            take_term(editing, own, term)
        elif term.role is Role.FOLLOWER:
            extend(editing, item, term)
    for term in thing.having(Role.PREPARATION):
        prepare(editing, item, node_for(editing, term.options[0], term))
    decline(editing, item, thing.without, thing.words)
    last = thing.results and item.node(*thing.results[-1].operations)
    while (
        last
        and not thing.rows
        and item.chain[-1] is not last
        and item.chain[-1].operation.gives not in item.chain[-1].operation.takes[0].data
    ):
        item.chain.pop()


def ask(editing: Editing, command: Ask) -> bool:
    thing, last = command.thing, editing.history.asked
    query: dict[str, Any] = {"ask": command.ask, "place": command.place, "vertex": command.vertex, "rows": thing.rows}
    if not command.ask:
        assert last
        query = last.query.model_dump(exclude_defaults=True) | ({"kinds": ()} if thing.results else {})
        query |= {"where": _bounds_of(last.query)}
    # A bound that a descriptor takes, as components take their level, is no condition on its rows.
    own = [(one, term.role) for term in thing.terms for one in term.settings]
    settings = [*thing.settings, *(one for one, role in own if one.ranking or (one.bounds and role is Role.FOLLOWER))]
    remade = [one for one in thing.settings if not command.ask and is_for_last_question(one, editing.history)]
    settings = [one for one in settings if one not in remade]
    query["where"] = [*query.get("where", ()), *(bound for setting in settings for bound in setting.bounds)]
    for order in filter(None, (setting.ranking for setting in settings)):
        query |= {"by": order.by, "lowest": order.lowest, "n": order.limit, "offset": order.skipped}
        query["ask"] = "list" if query["ask"] == "count" and not command.ask else query["ask"]
    others = [setting for setting in thing.settings if setting in remade or not (setting.bounds or setting.ranking)]
    if command.ask == "thresholds" or (command.ask == "summary" and not (thing.results or thing.rows)):
        items = _field_in_question(editing, thing)
    else:
        follows_up = editing.asked and thing.is_pointer and not thing.results and not editing.last
        among = (
            editing.asked if follows_up else [*editing.plan.items, *editing.asked][: len(editing.plan.items) or None]
        )
        among = [item for item in among if item.analysis and sorts_of(item.chain[-1].operation.gives)]
        if follows_up and command.ask and last and not thing.rows:
            query["kinds"] = last.query.kinds
            if {"them", "those", "these"} & set(command.words.lower().split()):
                query["where"] = [*_bounds_of(last.query), *query["where"]]
        items = results_of(editing, thing, among, others)
    for item in items if "whole" in thing.claims else ():
        item.drop_filters()
    extent = "size" if "regions" in sorts_of(items[0].chain[-1].operation.gives) else "value"
    query["where"] = [bound._replace(column=extent) if bound.column == EXTENT else bound for bound in query["where"]]
    for setting in (setting for setting in settings if setting.ranking):
        said = f" {setting.words.lower()} "
        for ranks in (node.operation.superlatives for node in items[0].analysis):
            query |= next(({"by": by, "lowest": low} for word, (by, low) in ranks.items() if f" {word} " in said), {})
    for item in items:
        if (slot := item.kinds_slot) and item.kinds is None:
            item.analysis[0].set(slot.parameter, slot.meaning.everything, editing.origin(thing.words))
    options = [option for term in thing.results for option in term.options]
    named = [
        kind
        for option in options
        if items[0].node(option.operation) or not items[0].analysis
        for kind in kinds_in(option)
    ]
    if editing.outcome.query and not (command.corrects or editing.answering):
        editing.doubt(f"I answer one question at a time, and took the last: {command.words!r}")
    if query["ask"] == "count" and "each_step" in thing.claims | command.claims:
        query["ask"] = "count_over_time"
    editing.outcome.query, editing.asked_of = query | ({"kinds": tuple(named)} if named else {}), items
    editing.last = []
    return True


def _bounds_of(query: Query) -> list[Bound]:
    return [Bound(one.column, one.test, one.value) for one in query.where]


def _field_in_question(editing: Editing, thing: Thing) -> list[Item]:
    dataset = editing.binding.of(thing)
    field = editing.own(Item(item_for(editing, thing).data), dataset)
    editing.undrawn.append(field)
    return [field]


def asked_items(editing: Editing) -> list[Item]:
    """The rows that the last question was about, as things to draw."""
    assert editing.history.asked
    query, items = editing.history.asked.query, [editing.duplicate(item) for item in editing.asked]
    words = editing.command.words
    if query.time_step not in (None, editing.before.step or 0):
        editing.plan.step = query.time_step
    settings = [bounding([bound], words) for bound in _bounds_of(query)]
    settings += (
        [ranking(Ranking(query.by, query.lowest, query.n + query.offset), words)] if query.by and query.n else []
    )
    for item in items:
        item.refit()
        given, slot = data_type(item.chain), item.kinds_slot
        if given and slot and query.kinds and issubclass(given.data, Points):
            known = given.data.kinds(given.grid.dimension)
            wanted = set(kinds_called(query.kinds, known))
            kinds = tuple(kind for kind in item.kinds or () if set(kinds_called([kind], known)) <= wanted)
            item.analysis[0].values[slot.parameter] = kinds or query.kinds
        is_met = all_met(apply_setting(editing, one, [[item]], is_alone=True) for one in settings)
        if query.place or query.offset or not is_met:
            editing.doubt("I can't draw just the rows of that answer, so I drew more of them")
    return items


def save(editing: Editing, command: Save) -> bool:
    thing, suffix = command.thing, command.suffix or suffix_of(command.path)
    what = command.what or OUTPUTS.get(suffix) or ("data" if suffix or (thing and thing.pointer != "it") else "picture")
    if what != "data":
        if str(command.options):
            raise Misfit("Array names and coordinates are for exports of data. Say which result to export.")
        editing.outcome.exports.append(Export(what, command.path, command.suffix))
        return True
    thing = thing or Thing(pointer="them")
    among = [*editing.plan.items, *editing.asked][: len(editing.plan.items) or None]
    if thing.is_pointer and not thing.results and not among:
        thing = Thing(pointer="field", terms=thing.terms, words=thing.words)
        editing.binding.rebind(thing, editing.binding.of(command))
    items = results_of(editing, thing, among, thing.settings)
    fitting = [item for item in items if not suffix or suffix in suffixes(item.chain[-1].operation.gives)] or items
    if len(fitting) > 1 and Path(command.path).suffix:
        labels = " and the ".join(item.chain[-1].operation.label for item in fitting)
        raise Misfit(f"One file can't hold the {labels}. Say which to export.")
    for item in fitting:
        options = command.options.model_copy(update={"part": _TREE_PARTS.get(thing.rows or "")})
        editing.outcome.exports.append(export := Export("data", command.path, command.suffix, options))
        editing.exported.append((export, item))
    return True

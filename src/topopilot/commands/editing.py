"""A plan while a request's commands are applied to it, and what their phrases refer to."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from topopilot.commands.binding import Binding, things_of
from topopilot.commands.carried import CarriedSettings
from topopilot.commands.last_turn import LastTurn
from topopilot.commands.plan import Chain, Item, Plan, PlanNode, chain_of, data_type, plan_of, same_source
from topopilot.commands.resolution import Export, History, Resolution, Utterance
from topopilot.commands.roles import Role, Slot, is_adjustment, kinds_slot
from topopilot.commands.sources import Dataset
from topopilot.commands.types import Change, Command, Hide, Moment, Option, Place, Setting, Term, Thing
from topopilot.data.points import Points
from topopilot.data.rows import sorts_of
from topopilot.workflow.workflow import Origin


class Editing:
    """`last` are the items that "them" means, and are none after a field was named.

    `preparations` holds what this request said of a preparation for each dataset: a node, or the origin of a no.
    """

    def __init__(self, history: History, thread: Sequence[Utterance], undone: int = 0) -> None:
        shown = history.shown[: len(history.shown) - undone]
        self.history, self.plan = history, plan_of(shown[-1] if shown else None, {} if undone else history.automatic)
        self.before = Plan([item.copy() for item in self.plan.items], self.plan.step, self.plan.figure)
        asked, self.last_turn = history.asked, LastTurn(shown)
        self.asked = [Item(chain_of(asked.workflow, name), is_new=False) for name in asked.nodes] if asked else []
        self.carried = CarriedSettings([asked.workflow, *shown] if asked else shown)
        self.binding = Binding([*self.plan.items, *self.asked], thread)
        self.outcome = Resolution(self.plan)
        self.last: list[Item] = []
        self.named: list[Dataset] = []
        self.mentioned: list[Item] = []
        self.aside: list[Chain] = []
        self.preparations: dict[Dataset, PlanNode | Origin] = {}
        self.answering: tuple[str, ...] = ()
        self.message = 0
        self.command = Command()
        self.group: list[Dataset] = [one for one in self.binding.datasets if one.is_on_show]
        """The datasets that were last named together, which a result that names none is made of."""

        self.undrawn: list[Item] = []
        self.asked_of: list[Item] = []
        self.exported: list[tuple[Export, Item]] = []
        self.retry: list[Command] = []
        """Those that found nothing to act on, and are tried again after the rest."""

        self.page_settings: list[tuple[Setting, Sequence[Item], bool]] = []
        """Each with the items that it was said of, and whether their pane was pointed at. They are applied last."""
        self.added_kinds: dict[Item, tuple[str, ...]] = {}
        """For points that were on show already, the kinds that this request asked for. A colour is for those."""
        self.placed: list[Item] = []
        self.unplaced: list[Item] = []
        """Those that several panes could take."""
        self.sides: dict[Item, Place] = {}
        self.narrowed: list[Item] = []
        things = (
            thing
            for one in thread
            for command in one.commands
            if not isinstance(command, Hide)
            for thing in things_of(command)
        )
        self.spelled_out = {term.operations[0] for thing in things for term in thing.terms if not term.options[1:]}
        """The operations that the request names beyond doubt, and that a vaguer word in it then means."""

        self.singled_out: list[Dataset] = []
        """Those that were named in a command to prepare them, so that it is for no others."""

        self.effects: list[tuple[Command, list[Item]]] = []
        """Each command that was applied, with the items that it was about."""
        self.shown: list[Thing] = []
        self.ruled_out: list[Thing] = []
        self.adds_to_picture = False
        self.moment: Moment | None = None
        self.numbered: list[Slot] = []
        """The parameters that this request gave a number."""

        self.assigned: set[str] = set()
        """The words of each setting that a node has taken."""
        self.given: list[tuple[int, Slot, Any, str]] = []
        """Each value that a node has taken: in which message, and for which words."""

        self._owners: dict[Item, Dataset] = {}
        # Before a form changes what any of them loads.
        for item in (*self.plan.items, *self.before.items):
            self.owner(item)

    def origin(self, words: str) -> Origin:
        return Origin("answer" if self.answering else "user", words)

    def doubt(self, text: str) -> None:
        self.outcome.doubts.append(text)

    def caveat(self, text: str) -> None:
        self.doubt(text)
        self.outcome.caveats.append(text)

    def go_to(self, moment: Moment | None) -> None:
        if moment and self.moment and moment != self.moment and not (self.command.corrects or self.answering):
            self.caveat(f"All panes show one step, so I took {moment.words!r} and not {self.moment.words!r}")
        self.moment = moment or self.moment

    def owner(self, item: Item) -> Dataset:
        if item not in self._owners:
            on_show = (one for one in self.binding.datasets if one.is_on_show)
            self._owners[item] = next(one for one in on_show if same_source(one.chain[0], item.chain[0]))
        return self._owners[item]

    def own(self, item: Item, dataset: Dataset) -> Item:
        self._owners[item] = dataset
        return item

    def duplicate(self, item: Item) -> Item:
        return self.own(replace(item.copy(), is_new=True), self.owner(item))

    def mention(self, items: Sequence[Item], joined: bool = False) -> None:
        self.last = list(dict.fromkeys([*(self.last if joined else ()), *items]))
        self.mentioned += items

    def name(self, dataset: Dataset, joined: bool) -> None:
        self.named = list(dict.fromkeys([*self.named, dataset]))
        self.group = list(dict.fromkeys([*(self.group if joined else ()), dataset]))

    def drop(self, items: Sequence[Item], is_copied: bool = False) -> None:
        for node in (node for item in items if not (item.is_new or is_copied) for node in item.nodes[-1:]):
            self.outcome.unmet += [node.origins[name].words for name in node.values if node.is_fresh(name)]
        for kept in (self.plan.items, self.last):
            kept[:] = [item for item in kept if item not in items]

    def in_pane(self, place: Place) -> list[Item]:
        """Empty unless it is a pane that is there."""
        panes = self.plan.panes
        number = {"first": 1, "last": len(panes)}.get(str(place), place)
        return panes[number - 1] if isinstance(number, int) and 0 < number <= len(panes) else []

    def find(self, thing: Thing, among: Sequence[Item] | None = None) -> list[Item]:
        """The items that a thing refers to. Its place is where they are, so one that says where to go is left off."""
        items = list(self.plan.items if among is None else among)
        if thing.place not in ("", "new", "same"):
            items = [item for item in items if item in self.in_pane(thing.place)]
        if thing.data.paths or thing.data.arrays:
            items = [item for item in items if self.owner(item) is self.binding.of(thing)]
        for term in thing.having(Role.DERIVATION, Role.DESCRIPTOR, Role.FOLLOWER, Role.EMBEDDING):
            items = [item for item in items if has_term(item, term)]
        if thing.rows:
            return [item for item in items if thing.rows in sorts_of(item.chain[-1].operation.gives)]
        if thing.results or thing.pointer == "all":
            return items
        if not thing.is_pointer:
            kinds = tuple(loader.gives for loader in thing.data.loaders if not thing.terms)
            fields = [(item, data_type(item.chain)) for item in items if not item.analysis]
            return [item for item, given in fields if not (kinds and given) or issubclass(given.data, kinds)]
        if thing.shape in ("points", "lines"):
            alike = [item for item in items if item.analysis and _are_points(item) == (thing.shape == "points")]
            items = alike or items
        recent = [item for item in self.last if item in items]
        if thing.pointer == "them":
            results = [item for item in items if item.analysis]
            recent = [item for item in recent if item.analysis] or recent
            overlays = [item for item in results if item.occupies == "overlay"] or results or items
            return recent or (overlays if thing.shape or among is not None else self._latest(overlays, thing))
        return recent or items

    def as_described(self, thing: Thing) -> list[Item]:
        """Those of its items that are "simplified" or "unsmoothed", as it says they are."""
        items, steps = self.find(thing), thing.having(Role.PREPARATION)
        fitting = [
            item
            for item in items
            if all(item.node(*term.operations) or term.settings for term in steps) and not item.node(*thing.without)
            if all(_has_values(item, term.options) for term in thing.results if not kinds_in(term.options[0]))
        ]
        # "The maxima at 10%" may be there beside others, and "the height" beside its gradient.
        for setting in thing.all_settings:
            fitting = [item for item in fitting if item.preparation and _has_values(item, setting.options)] or fitting
        if thing.data.arrays and not thing.terms:
            fitting = [item for item in fitting if all(is_adjustment(n.operation) for n in item.data[1:])] or fitting
        if items and not fitting and not any(item.is_new for item in items):
            self.caveat(f"Nothing on show is quite {thing.words!r}, so I took what is most like it")
        return fitting or items

    def _latest(self, items: list[Item], thing: Thing) -> list[Item]:
        """After a turn that changed some of them, "those" may mean only those."""
        latest = [item for item in items if item.is_new or self.last_turn.changed(item)]
        if thing.words and 0 < len(latest) < len(items):
            self.doubt(f"I took {thing.words!r} to mean the {_called(latest[-1])} of the last turn")
            return latest
        return items

    def followed_up(self, items: Sequence[Item], parameters: Iterable[str] = ()) -> list[Item]:
        """Of the items that a change could reach, those that the last turn was about, if the command is about "it".

        One that names nothing is about them only where it gives the same `parameters` again.
        """
        things = list(things_of(self.command))
        if (
            (self.mentioned and set(self.last) != set(self.plan.items))
            or self.answering
            or self.named
            or not self.command.words
        ):
            return list(items)
        is_it = any(thing.pointer == "it" and thing.is_pointer and not thing.place for thing in things)
        latest = [item for item in items if self.last_turn.changed(item)]
        is_again = any(self.last_turn.gave(node) & set(parameters) for item in latest for node in item.nodes)
        if (is_it or (is_again and not things)) and 0 < len(latest) < len(items):
            self.caveat(f"I took {self.command.words!r} to be about the {_called(latest[-1])} of the last turn alone")
            return latest
        return list(items)

    def kinds_followed_up(self, item: Item) -> tuple[str, ...]:
        """After "add the minima", "them" means those, and not the maxima in the same layer."""
        things, asked = list(things_of(self.command)), self.history.asked
        if item.is_new or item in self.added_kinds or any(not one.is_pointer or one.pointer == "all" for one in things):
            return ()
        kinds = tuple(kind for kind in item.kinds or () if asked and overlap([kind], asked.query.kinds))
        if 0 < len(kinds := kinds or self.last_turn.kinds(item)) < len(item.kinds or ()):
            self.caveat(f"I took {self.command.words!r} to be about the {' and '.join(kinds)} of the last turn alone")
            return kinds
        return ()

    def parted(self, item: Item, kinds: Sequence[str]) -> Item:
        """The layer of just these kinds of an item's points. Any others stay in a layer of their own."""
        slot, others = item.kinds_slot, tuple(kind for kind in item.kinds or () if not overlap([kind], kinds))
        if not (slot and kinds and others):
            return item
        self.plan.items.append(part := self.duplicate(item))
        part.is_new = item.is_new
        for layer, own in ((item, others), (part, tuple(kind for kind in item.kinds or () if kind not in others))):
            layer.analysis[0].set(slot.parameter, own, self.origin(self.command.words))
        self.doubt(f"I gave the {' and '.join(part.kinds or ())} a layer of their own")
        return part


def _called(item: Item) -> str:
    return item.chain[-1].operation.label if item.chain[1:] else "field"


def _are_points(item: Item) -> bool:
    return issubclass(item.chain[-1].operation.gives, Points)


def all_met(acts: Iterable[bool]) -> bool:
    """Unlike `all`, it goes on after one that fails."""
    return all(tuple(acts))


def any_met(acts: Iterable[bool]) -> bool:
    return any(tuple(acts))


def kinds_in(option: Option) -> tuple[str, ...]:
    slot = kinds_slot(option.operation)
    return tuple(dict(option.values).get(slot.parameter) or ()) if slot else ()


def overlap(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Whether two lists of kinds share points, as "saddles" and "1-saddles" do."""
    pairs = ({one, other} for one in ours for other in theirs)
    return any(len(pair) == 1 or (min(pair)[0].isdigit() and min(pair).endswith(f"-{max(pair)}")) for pair in pairs)


def _has_values(item: Item, options: Sequence[Option]) -> bool:
    nodes = ((item.node(option.operation), option.values) for option in options)
    return any(node and all(one in (node.value(name), Change.DEFAULT) for name, one in own) for node, own in nodes)


def has_term(item: Item, term: Term) -> bool:
    for option in term.options:
        if node := item.node(option.operation):
            if kinds := kinds_in(option):
                if item.kinds is None or overlap(kinds, item.kinds):
                    return True
            elif all(name not in node.values or node.values[name] == value for name, value in option.values):
                return True
    return False

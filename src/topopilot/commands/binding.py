"""Ties each phrase of a request to the data that it is about, before any command is applied.

A file, its arrays and its kind may be named in any order, and in answers to later questions.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from topopilot.commands.plan import Item, copied, same_source
from topopilot.commands.resolution import Utterance
from topopilot.commands.roles import Role, is_adjustment, role
from topopilot.commands.sources import Dataset, holds, try_open
from topopilot.commands.types import (
    Command,
    DataPhrase,
    Hide,
    Insert,
    Load,
    Replace,
    Set,
    SetAside,
    Setting,
    Show,
    Thing,
)
from topopilot.workflow.workflow import Origin

_ABOUT_DATA = {"path", "field_kind", "arrays"}


def things_of(command: Command) -> Iterator[Thing]:
    return (value for value in vars(command).values() if isinstance(value, Thing))


def is_look(setting: Setting) -> bool:
    return bool(setting.options) and all(role(option.operation) is Role.EMBEDDING for option in setting.options)


def is_for_loaders(setting: Setting) -> bool:
    return bool(setting.options) and all(role(option.operation) is Role.LOADER for option in setting.options)


class Binding:
    """`of` gives the dataset of each command, thing and operand. `spent` are the commands that only described data."""

    def __init__(self, items: Sequence[Item], thread: Sequence[Utterance]) -> None:
        self.datasets: list[Dataset] = []
        for item in items:
            self.datasets = [one for one in self.datasets if not same_source(one.chain[0], item.chain[0])]
            self.datasets.append(Dataset.on_show(copied(item.data)))
        self._current = self.datasets[-1] if self.datasets else None
        self._bound: dict[int, tuple[object, Dataset]] = {}
        self._waiting: list[object] = []
        self.spent: set[int] = set()
        self.ruled_out: set[Dataset] = set()
        for utterance in thread:
            self._origin = Origin("answer" if utterance.answering else "user")
            self._asked = _ABOUT_DATA & set(utterance.answering)
            for command in utterance.commands:
                self._bind_command(command)
            self._settle_waiting(self._current or self._new(DataPhrase()))

    def of(self, phrase: object) -> Dataset:
        """A phrase that the resolver made is about the data that was last named."""
        assert self._current
        return self._bound.get(id(phrase), (phrase, self._current))[1]

    def rebind(self, phrase: object, dataset: Dataset) -> None:
        self._bound[id(phrase)] = phrase, dataset

    def _bind_command(self, command: Command) -> None:
        things = list(things_of(command))
        if isinstance(command, Load | Show) and self._answers(command.thing):
            self.spent |= {id(command)} if not command.thing.terms and not command.thing.settings else set()
        for thing in things:
            self._bind_thing(thing, command)
        if isinstance(command, Insert):
            for operand in command.term.operands:
                self._attach(operand, self._dataset_for(operand, command))
            self._attach(command.term, self.of(command.term.operands[0]) if command.term.operands else None)
        settings = [*(command.settings if isinstance(command, Set) else ()), *(s for t in things for s in t.settings)]
        self._attach(command, None)
        for setting in filter(is_for_loaders, settings):
            self._attach(setting, None)
        if isinstance(command, Insert | SetAside) and self._current:
            self._current.is_used = True
        if isinstance(command, Insert) and command.term.role is Role.DERIVATION and self._current:
            self._current.needs.append([command.term])

    def _bind_thing(self, thing: Thing, command: Command) -> None:
        before = self._current
        operands = [operand for term in thing.terms for operand in term.operands]
        named = self._dataset_for(thing.data, command) if thing.data and not (operands and thing.data.paths) else None
        for operand in reversed(operands):
            whole = replace(operand, paths=operand.paths or thing.data.paths)
            self._attach(operand, named := self._dataset_for(whole, command))
        self._attach(thing, named)
        if isinstance(command, Hide) or (isinstance(command, Replace) and thing is command.old):
            self.ruled_out |= {named} if named else set()
            if named and thing.data.arrays and not (thing.terms or named.is_on_show):
                # What is asked for next isn't of the array that was ruled out, though it may be of its file.
                self._current = before if before and before is not named else None
                self._current = self._current or (self._new(DataPhrase()) if named.data.paths else None)
        else:
            self._waiting.append((thing, command))
            if named or (self._current and not self._current.is_on_show):
                self._settle_waiting(named or self._current)

    def _attach(self, phrase: object, dataset: Dataset | None) -> None:
        """A phrase that names no data is about the data last named, or else about the next."""
        if dataset is None and (self._current is None or self._current.is_on_show):
            self._waiting.append(phrase)
        elif chosen := dataset or self._current:
            self.rebind(phrase, chosen)
            self._note(phrase, chosen)

    def _settle_waiting(self, dataset: Dataset | None) -> None:
        assert dataset
        earlier = next((one for one in reversed(self.datasets) if one.is_on_show), None)
        waiting, self._waiting = self._waiting, []
        for phrase in waiting:
            if isinstance(phrase, tuple):
                self._note_needs(*phrase)
            else:
                points_back = isinstance(phrase, Thing) and phrase.pointer and not phrase.terms and earlier
                self.rebind(phrase, earlier if points_back and earlier else dataset)
                self._note(phrase, dataset)

    def _note(self, phrase: object, dataset: Dataset) -> None:
        if isinstance(phrase, Setting):
            origin = replace(self._origin, words=phrase.words)
            dataset.settings |= {name: (value, origin) for option in phrase.options for name, value in option.values}

    def _note_needs(self, thing: Thing, command: Command) -> None:
        dataset = self.of(thing)
        terms = [term for term in thing.terms if term.role is not Role.PREPARATION or not thing.results]
        changes = [t for t in thing.having(Role.DERIVATION) if not any(map(is_adjustment, t.operations))]
        dataset.needs += [terms] if terms else []
        dataset.derived += [term for term in changes if all(term.options != old.options for old in dataset.derived)]
        dataset.is_used |= not isinstance(command, Load)

    def _answers(self, thing: Thing) -> bool:
        """Gives what an answer says of the data to the dataset that the question was about."""
        said, own = thing.data, [one for one in self.datasets if not one.is_on_show]
        if not (self._asked and said and own) or (said.paths and "path" not in self._asked):
            return False
        if said.paths:
            wanting = [one for one in own if not all(map(try_open, one.data.paths)) or not one.data.paths]
        else:
            wanting = [one for one in own if not one.data.paths or holds(one.data.paths[0], said.arrays)] or own
            agreeing = [one for one in wanting if one.agrees(said)]
            wanting = [one for one in agreeing if not one.data.arrays] or agreeing or wanting
        self._current = (wanting or own)[0]
        self._current.learn(said, self._origin, overrides=True)
        return True

    def _dataset_for(self, said: DataPhrase, command: Command) -> Dataset:
        known = [*filter(None, [self._current]), *reversed(self.datasets)]
        agreeing = [one for one in known if one.agrees(said)]
        if said.paths:
            # A file on show is opened again for another of its fields only by naming that.
            agreeing = [one for one in agreeing if one.data.paths or one is self._current]
        exact = [one for one in agreeing if said.arrays and one.data.arrays == said.arrays]
        found = next(iter(exact or agreeing), None)
        if found and isinstance(command, Load) and command.anew and said.paths and found.is_used and found.data.paths:
            found = None
        if found is None and command.corrects and self._current and not self._current.is_on_show:
            found = self._current
            found.learn(said, self._origin, overrides=True)
        elif found is None:
            found = self._new(said)
        else:
            found.learn(said, self._origin)
        self._current = found
        return found

    def _new(self, said: DataPhrase) -> Dataset:
        """Another field of the file in use, unless it names its own."""
        dataset = Dataset()
        dataset.learn(said, self._origin)
        files = [one for one in (*filter(None, [self._current]), *reversed(self.datasets)) if one.data.paths]
        holders = [one for one in files if holds(one.data.paths[0], said.arrays)]
        if not said.paths and (holder := next(iter(holders or files), None)):
            dataset.data = replace(dataset.data, paths=holder.data.paths[:1])
            dataset.origins["path"] = holder.origins["path"]
        if said.paths:
            for other in self.datasets:
                if not other.data.paths:
                    other.learn(DataPhrase(said.paths, words=said.words), self._origin)
        self.datasets.append(dataset)
        self._current = dataset
        return dataset

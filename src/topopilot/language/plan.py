"""A plan: what to draw, as chains of operations whose values may still be lacking."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from topopilot.language.vocabulary.roles import (
    AnyGuardrail,
    Op,
    Role,
    Slot,
    accepts,
    guardrails,
    kinds_slot,
    role,
    slots_of,
    with_role,
)
from topopilot.language.words.files import try_open
from topopilot.workflow.file import Document, NodeEntry
from topopilot.workflow.guardrails import OnPreparation, Prepared
from topopilot.workflow.node import Embedding, Root
from topopilot.workflow.registry import operation_named
from topopilot.workflow.types import DataType

_marks = count()


@dataclass
class Step:
    """`quotes` holds the user's words for values and waivers. One that is still in force needs none."""

    operation: Op
    values: dict[str, Any] = field(default_factory=dict)
    quotes: dict[str, tuple[str, ...]] = field(default_factory=dict, compare=False)
    others: "list[Step | list[Step]]" = field(default_factory=list)
    """Its further inputs. A loader stands for the chain before this step on that data, so edits reach both."""

    def set(self, name: str, value: Any, *quotes: str) -> None:
        self.values[name] = value
        self.quotes[name] = quotes

    def unset(self, name: str) -> None:
        self.values.pop(name, None)
        self.quotes.pop(name, None)

    def value(self, name: str) -> Any:
        return self.values.get(name, self.operation.Parameters.defaults().get(name))


def further_input(first: list[Step], chain: list[Step]) -> Step | list[Step]:
    return chain[0] if chain[1:] == first[1:] else chain


def arrays_parameter(loader: Op) -> str:
    return next(name for name, meaning in loader.Parameters.meanings().items() if meaning.form == "arrays")


def arrays_of(step: Step) -> tuple[str, ...]:
    names = step.values.get(arrays_parameter(step.operation)) or ()
    return (names,) if isinstance(names, str) else tuple(names)


def paths_of(loader: Step) -> tuple[str, ...]:
    """Several, where each component has a file of its own."""
    path = loader.values["path"]
    return (path,) if isinstance(path, str) else tuple(path)


def data_type(steps: Iterable[Step]) -> DataType | None:
    """What a chain gives, or None if its file can't be read or its operations don't fit together."""
    first, *rest = steps
    assert issubclass(first.operation, Root)
    source = try_open(paths_of(first)[0])
    given = first.operation.loaded_type({**first.values, "periodic": None}, [source]) if source else None
    for step in rest:
        fits = given and step.operation.takes[0].admits(given)
        given = step.operation.output_type([given], step.values) if given and fits else None
    return given


@dataclass(eq=False)
class Item:
    """One thing to draw or export. `data` loads and derives a field; with no `analysis`, the thing is that field."""

    data: list[Step]
    analysis: list[Step] = field(default_factory=list)
    embedding: Step | None = None
    preparation: Step | None = None
    pane: float | None = None
    exported: bool = False
    """It goes to a file, and isn't drawn."""
    automatic: dict[str, float] = field(default_factory=dict)
    mark: int = field(default_factory=_marks.__next__)
    """Stays the same when a whole plan is copied."""

    @property
    def steps(self) -> list[Step]:
        return [step for step in (*self.data, self.preparation, *self.analysis, self.embedding) if step]

    @property
    def path(self) -> str:
        return paths_of(self.data[0])[0]

    @property
    def descriptor(self) -> Op | None:
        return self.analysis[0].operation if self.analysis else None

    @property
    def occupies(self) -> str:
        operation = self.embedding and self.embedding.operation
        return operation.occupies if operation and issubclass(operation, Embedding) else "overlay"

    @property
    def needs_preparing(self) -> Prepared | None:
        rails = [rail for step in self.analysis for rail in guardrails(step.operation, Prepared)]
        return rails[0] if rails else None

    @property
    def declined(self) -> bool:
        rail = self.needs_preparing
        return rail is not None and rail.waiver in self.analysis[0].quotes

    @property
    def kinds(self) -> tuple[str, ...] | None:
        """The kinds of point that it shows. None if it has no kinds, or they are still to be chosen."""
        slot = kinds_slot(self.descriptor)
        if not slot or (slot.is_required and slot.parameter not in self.analysis[0].values):
            return None
        kinds = self.analysis[0].value(slot.parameter)
        return tuple(slot.meaning.everything if kinds is None else kinds)

    @property
    def colors_slot(self) -> Slot | None:
        return next(iter(slots_of(self.embedding.operation, "colors")), None) if self.embedding else None

    def look_rules(self, sort: type[AnyGuardrail]) -> list[AnyGuardrail]:
        return guardrails(self.embedding.operation, sort) if self.embedding else []

    def step(self, slot: Slot) -> Step | None:
        return next((step for step in self.steps if step.operation is slot.operation), None)

    def refit(self) -> None:
        """Gives it the embedding that its chain now needs. An overlay keeps the looks that the new one also has."""
        given, old = data_type([*self.data, *self.analysis]), self.embedding
        new = next((op for op in with_role(Role.EMBEDDING) if given and accepts(op, given)), None)
        if old and old.operation is new:
            return
        keeps_looks, self.embedding = self.occupies == "overlay", Step(new) if new else None
        if old and self.embedding and keeps_looks:
            own = self.embedding.operation.Parameters.model_fields
            self.embedding.values = {name: value for name, value in old.values.items() if name in own}
            self.embedding.quotes = {name: said for name, said in old.quotes.items() if name in self.embedding.values}

    def follow(self, follower: Op) -> None:
        """Adds a follower at the last place in the chain where the types fit, as a filter goes before tracking."""
        if all(step.operation is not follower for step in self.analysis):
            places = range(len(self.analysis), 0, -1)
            chains = [[*self.analysis[:place], Step(follower), *self.analysis[place:]] for place in places]
            self.analysis = next((chain for chain in chains if data_type([*self.data, *chain])), chains[0])
            self.refit()

    def copy(self) -> "Item":
        return replace(deepcopy(self), mark=next(_marks))


@dataclass
class Plan:
    items: list[Item] = field(default_factory=list)
    step: int | None = None

    @property
    def panes(self) -> list[list[Item]]:
        drawn = [item for item in self.items if not item.exported]
        return [[item for item in drawn if item.pane == pane] for pane in sorted({item.pane or 0 for item in drawn})]

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(item.path for item in self.items))

    @property
    def steps(self) -> list[Step]:
        return [step for item in self.items for step in item.steps]

    @property
    def descriptors(self) -> list[Op]:
        return [item.descriptor for item in self.items if item.descriptor]

    @property
    def field_types(self) -> list[DataType]:
        return [given for item in self.items if (given := data_type(item.data))]

    @property
    def has_followers(self) -> bool:
        return any(len(item.analysis) > 1 for item in self.items)

    def outline(self) -> object:
        """Equal for plans that come to the same workflow."""
        return [[item.steps for item in pane] for pane in self.panes], self.step


def step_of(entry: NodeEntry) -> Step:
    """With only the values that aren't defaults, and the waivers."""
    operation = operation_named(entry.op)
    values, defaults = dict(operation.validate(entry.params)), operation.Parameters.defaults()
    chosen = {name for name, origin in entry.origins.items() if origin.kind != "default"}
    own = {
        name: value
        for name, value in values.items()
        if name not in defaults or value != defaults[name] or name in chosen
    }
    waivers = [rail.waiver for rail in guardrails(operation, OnPreparation) if rail.waiver in entry.origins]
    return Step(operation, own, dict.fromkeys(waivers, ()))


def plan_of(
    document: Document | None, automatic: dict[str, dict[str, float]] | None = None, ends: Sequence[str] = ()
) -> Plan:
    """Of its views, or with no embeddings, of the nodes named in `ends`."""
    if document is None:
        return Plan()
    entries = {entry.id: entry for entry in document.nodes}

    def chain(name: str) -> list[Step]:
        entry = entries[name]
        first, *rest = [chain(given) for given in entry.inputs] or [[]]
        return [*first, replace(step_of(entry), others=[further_input(first, other) for other in rest])]

    items = []
    for pane, view in enumerate([[name] for name in ends] or document.views):
        for name in view:
            steps = chain(name)
            items.append(
                Item(
                    data=[step for step in steps if role(step.operation) in (Role.LOADER, Role.DERIVATION)],
                    analysis=[step for step in steps if role(step.operation) in (Role.DESCRIPTOR, Role.FOLLOWER)],
                    embedding=None if ends else steps[-1],
                    preparation=next((step for step in steps if role(step.operation) is Role.PREPARATION), None),
                    pane=pane,
                    automatic=(automatic or {}).get(name, {}),
                )
            )
    return Plan(items, document.step)


def same_data(ours: Sequence[Step], theirs: Sequence[Step]) -> bool:
    """Arrays that were left to the file match those that it gave."""
    arrays = arrays_of(ours[0]), arrays_of(theirs[0])
    return (
        [step.operation for step in ours] == [step.operation for step in theirs]
        and ours[0].values.get("path") == theirs[0].values.get("path")
        and (arrays[0] == arrays[1] or not all(arrays))
        and list(ours[1:]) == list(theirs[1:])
    )


def bounds_of(items: Iterable[Item]) -> set[Slot]:
    """The parameters in the data's units that they give a value, as a mask or a filter does."""
    steps = [step for item in items for step in item.steps]
    given = (slot for step in steps for slot in slots_of(step.operation, "number") if slot.parameter in step.values)
    return {slot for slot in given if slot.meaning.unit == "value"}


def same_source(ours: Sequence[Step], theirs: Sequence[Step]) -> bool:
    """Whether they load the same field, whatever they derive from it."""
    return same_data(ours[:1], theirs[:1])

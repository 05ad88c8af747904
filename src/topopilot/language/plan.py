"""A plan: what to draw, as chains of operations whose values may still be lacking."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from topopilot.language.vocabulary.roles import Op, Role, Slot, guardrails, role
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


def data_type(steps: Iterable[Step]) -> DataType | None:
    """What a chain gives, or None if its file can't be read or its operations don't fit together."""
    first, *rest = steps
    assert issubclass(first.operation, Root)
    path = first.values["path"]
    source = try_open(path if isinstance(path, str) else path[0])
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
        path = self.data[0].values["path"]
        return path if isinstance(path, str) else str(path[0])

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

    def step(self, slot: Slot) -> Step | None:
        return next((step for step in self.steps if step.operation is slot.operation), None)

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

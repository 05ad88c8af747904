"""A plan: what to draw, as chains of operations whose values may still be lacking."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from topopilot.commands.roles import (
    Op,
    Role,
    Slot,
    accepts,
    guardrails,
    is_adjustment,
    is_filter,
    kinds_slot,
    role,
    slots_of,
    with_role,
)
from topopilot.data.fields import Field
from topopilot.errors import BadInput, Impossible
from topopilot.workflow.file import Document, NodeEntry
from topopilot.workflow.guardrails import Prepared
from topopilot.workflow.node import Embedding, Root
from topopilot.workflow.registry import operation_named
from topopilot.workflow.types import IN_BLOCKS, DataType, with_article
from topopilot.workflow.workflow import Origin

MAKES_FIELD = (Role.LOADER, Role.DERIVATION, Role.PREPARATION)


@dataclass
class PlanNode:
    """One operation of a chain. `origins` has an entry for each value, and for each guardrail that was waived."""

    operation: Op
    values: dict[str, Any] = field(default_factory=dict)
    origins: dict[str, Origin] = field(default_factory=dict, compare=False)
    others: list[list["PlanNode"]] = field(default_factory=list)
    """The chains of its further inputs."""

    source_id: str = field(default="", compare=False)
    """Its name in the picture that it was taken from."""

    name: str = field(default="", compare=False)
    """What it is to be called, if a model or an MCP host chose that."""
    words: str = field(default="", compare=False)
    """What asked for it, in the request at hand."""

    told: dict[str, int] = field(default_factory=dict, compare=False)
    """For each parameter, the message of that request that last gave it a value."""

    @property
    def role(self) -> Role:
        return role(self.operation)

    def set(self, name: str, value: Any, origin: Origin) -> None:
        self.values[name], self.origins[name] = value, origin

    def unset(self, name: str) -> None:
        self.values.pop(name, None)
        self.origins.pop(name, None)

    def value(self, name: str) -> Any:
        return self.values[name] if name in self.values else self.operation.Parameters.defaults().get(name)

    def is_fresh(self, name: str) -> bool:
        """Whether the request at hand gave that value."""
        origin = self.origins.get(name)
        return origin is not None and not origin.kept and origin.kind not in ("file", "default")

    def copy(self) -> "PlanNode":
        others = [copied(chain) for chain in self.others]
        return replace(self, values=dict(self.values), origins=dict(self.origins), told=dict(self.told), others=others)


Chain = list[PlanNode]


def with_inputs(chain: Sequence[PlanNode]) -> Iterator[PlanNode]:
    """The nodes of a chain, each after those of its further inputs."""
    for node in chain:
        yield from (inner for other in node.others for inner in with_inputs(other))
        yield node


def copied(chain: Sequence[PlanNode]) -> Chain:
    return [node.copy() for node in chain]


@dataclass(eq=False)
class Item:
    """One thing to draw, export or ask about: a chain from a loader to a result, and its `embedding`."""

    chain: Chain
    embedding: PlanNode | None = None
    pane: float = 0
    is_new: bool = True
    automatic: dict[str, float] = field(default_factory=dict)
    """What the embedding's null parameters came to when it was last drawn."""
    pane_settings: Mapping[str, Any] = field(default_factory=dict)
    """Those of the pane that it is in. They go with it when it moves."""

    @property
    def nodes(self) -> Chain:
        return [*self.chain, *filter(None, [self.embedding])]

    @property
    def analysis(self) -> Chain:
        """The last descriptor and its followers. One of those may give a field, with which a chain begins anew."""
        at = len(self.chain) - 1
        while (part := role(self.chain[at].operation)) is Role.FOLLOWER:
            at -= 1
        return self.chain[at + (part in MAKES_FIELD) :]

    @property
    def filters(self) -> Chain:
        return [node for node in self.analysis if is_filter(node.operation)]

    def drop_filters(self) -> None:
        self.chain = [node for node in self.chain if not is_filter(node.operation)]

    @property
    def ends_in_field(self) -> bool:
        """Whether its result is a field, as the density of tracks is."""
        return bool(self.analysis) and issubclass(self.chain[-1].operation.gives, Field)

    @property
    def preparation(self) -> PlanNode | None:
        """The one that comes straight before its result, or before its picture."""
        last = self.chain[len(self.chain) - len(self.analysis) - 1]
        return last if last.role is Role.PREPARATION else None

    @property
    def data(self) -> Chain:
        """The nodes that make its field, before the preparation."""
        return self.chain[: len(self.chain) - len(self.analysis) - bool(self.preparation)]

    @property
    def quantity_steps(self) -> Chain:
        """Those that make another quantity of its data, unlike a crop or a smoothing."""
        return [one for one in self.data[1:] if not (is_adjustment(one.operation) or one.operation.is_subset)]

    @property
    def quantity(self) -> str:
        return outline(self.quantity_steps)

    def prepare(self, preparation: PlanNode | None) -> None:
        self.chain = [*self.data, *filter(None, [preparation]), *self.analysis]

    @property
    def occupies(self) -> str:
        operation = self.embedding and self.embedding.operation
        return operation.occupies if operation and issubclass(operation, Embedding) else "overlay"

    @property
    def rail(self) -> Prepared | None:
        """The guardrail that wants its field prepared."""
        return next((rail for node in self.analysis[:1] for rail in guardrails(node.operation, Prepared)), None)

    @property
    def kinds_slot(self) -> Slot | None:
        return kinds_slot(self.analysis[0].operation) if self.analysis else None

    @property
    def kinds(self) -> tuple[str, ...] | None:
        """The kinds of point that it keeps. None if it has no kinds, or they are still to be chosen."""
        if not (slot := self.kinds_slot) or (slot.is_required and slot.parameter not in self.analysis[0].values):
            return None
        return tuple(self.analysis[0].value(slot.parameter) or slot.meaning.everything)

    def node(self, *operations: Op) -> PlanNode | None:
        return next((node for node in reversed(self.nodes) if node.operation in operations), None)

    def refit(self) -> None:
        """Gives it the embedding that its chain now needs. An overlay keeps the looks that the new one has too."""
        given, old = data_type(self.chain), self.embedding
        made = given.data if given else self.chain[-1].operation.gives
        fitting = [op for op in with_role(Role.EMBEDDING) if issubclass(made, op.takes[0].data)]
        fitting = [op for op in fitting if given and accepts(op, given)] or fitting
        fitting.sort(key=lambda op: issubclass(op, Embedding) and op.occupies == "overlay")  # A field fills its pane.
        if old and old.operation in fitting:
            return
        keeps_looks, self.embedding = self.occupies == "overlay", PlanNode(fitting[0]) if fitting else None
        if old and self.embedding and keeps_looks:
            for name in old.values.keys() & self.embedding.operation.Parameters.model_fields.keys():
                self.embedding.set(name, old.values[name], old.origins[name])

    def copy(self) -> "Item":
        return replace(self, chain=copied(self.chain), embedding=self.embedding and self.embedding.copy())


@dataclass
class Plan:
    """`step` is the position of the time step on show."""

    items: list[Item] = field(default_factory=list)
    step: int | None = None
    figure: Mapping[str, Any] = field(default_factory=dict)

    @property
    def panes(self) -> list[list[Item]]:
        return [[item for item in self.items if item.pane == pane] for pane in sorted({i.pane for i in self.items})]

    @property
    def pane_settings(self) -> list[dict[str, Any]]:
        return [dict(ChainMap(*(dict(item.pane_settings) for item in pane))) for pane in self.panes]

    def outline(self) -> object:
        """Equal for plans that come to the same workflow."""
        drawn = [sorted({outline(item.nodes) for item in pane}) for pane in self.panes]
        return drawn, self.step, self.pane_settings, self.figure


def has_several(item: Item) -> bool:
    """As contours have that are at several levels, or at a spacing."""
    if not (item.analysis and (slots := slots_of(item.analysis[0].operation, "numbers"))):
        return False
    node, name = item.analysis[0], slots[0].parameter
    if (listed := node.value(name)) is not None:
        return len(listed) > 1
    return any(node.values.get(rival, 1) != 1 for rival in node.operation.Parameters.rivals(name))


def outline(chain: Sequence[PlanNode]) -> str:
    def chosen(node: PlanNode) -> list[tuple[str, object]]:
        defaults, values = node.operation.Parameters.defaults(), standard_values(node)
        return sorted((name, value) for name, value in values.items() if value != defaults.get(name, ...))

    return repr([(node.operation.name(), chosen(node), [*map(outline, node.others)]) for node in chain])


def standard_values(node: PlanNode) -> dict[str, Any]:
    """Those that are valid, each on its own, in their standard form."""
    values = dict(node.values)
    for name in values:
        with suppress(ValueError):
            values[name] = node.operation.Parameters.standard(name, values[name])
    return values


def paths_of(loader: PlanNode) -> tuple[str, ...]:
    """Several, where each component has a file of its own."""
    path = loader.values.get("path", ())
    return (path,) if isinstance(path, str) else tuple(path)


@lru_cache(maxsize=256)
def _loaded_type(loader: Op, values: tuple[tuple[str, Any], ...]) -> DataType | None:
    assert issubclass(loader, Root)
    try:
        known = standard_values(PlanNode(loader, dict(values)))
        sources = loader.open(known)
        with suppress(BadInput):
            known |= loader.settle(known, sources)
        return loader.loaded_type(known, sources)
    except (BadInput, OSError, KeyError):
        return None


forget_types = _loaded_type.cache_clear


def data_type(chain: Sequence[PlanNode]) -> DataType | None:
    """What a chain gives. None if its file can't be read yet, or its operations don't fit together."""
    values = chain[0].values.items()
    given = _loaded_type(chain[0].operation, tuple((n, tuple(v) if isinstance(v, list) else v) for n, v in values))
    for node in chain[1:]:
        if not given or not node.operation.takes[0].admits(given):
            return None
        others = [data_type(other) or given for other in node.others]
        given = node.operation.output_type([given, *others], standard_values(node))
    return given


def fits(chain: Sequence[PlanNode], operation: Op) -> bool:
    """Whether the operation can follow. While the file can't be read, the classes of data decide."""
    if given := data_type(chain):
        return operation.takes[0].admits(given)
    made = chain[0].operation.gives
    for node in chain[1:]:
        made = node.operation.output_data([made])
    return data_type(chain[:1]) is None and any(issubclass(made, data) for data in operation.takes[0].data)


def require_fit(operation: Op, types: Sequence[DataType]) -> None:
    """Raises `Impossible`, with what is nearest, unless the operation takes these."""
    try:
        operation.check_inputs(types)
    except Impossible:
        takes, given, what = operation.takes[0], types[0], with_article(operation.label)
        if given.blocks:
            raise Impossible(f"I can't make {what} of {given}. {IN_BLOCKS}") from None
        if takes.admits(given):
            raise
        derivations = (op for op in with_role(Role.DERIVATION) if accepts(op, given))
        bridges = [op for op in derivations if takes.admits(op.output_type([given], {}))]
        offered = [op.label for op in with_role(Role.DESCRIPTOR) if accepts(op, given)]
        nearest = f" I can do that for its {bridges[0].label}, if you ask for it." if bridges else ""
        nearest += f" For this data there are: {', '.join(offered)}." if offered else ""
        raise Impossible(f"I can't make {what} of {given}: that needs {takes}.{nearest}") from None


def plan_node_of(entry: NodeEntry) -> PlanNode:
    """With the values that were chosen, and the waivers. All of them are now in force from an earlier turn."""
    operation = operation_named(entry.op)
    values, defaults = dict(operation.validate(entry.params)), operation.Parameters.defaults()
    origins = {name: replace(o, kept=o.kind != "file") for name, o in entry.origins.items() if o.kind != "default"}
    own = {name: value for name, value in values.items() if value != defaults.get(name, ...) or name in origins}
    return PlanNode(
        operation, own, dict.fromkeys(own, Origin("answer", "yes", kept=True)) | origins, source_id=entry.id
    )


def chain_of(document: Document, name: str) -> Chain:
    entry = next(entry for entry in document.nodes if entry.id == name)
    first, *rest = [chain_of(document, given) for given in entry.inputs] or [[]]
    return [*first, replace(plan_node_of(entry), others=rest)]


def plan_of(document: Document | None, automatic: dict[str, dict[str, float]] | None = None) -> Plan:
    def items(document: Document) -> Iterator[Item]:
        for pane, view in enumerate(document.views):
            settings = document.panes[pane].given if pane < len(document.panes) else {}
            for name in view:
                *chain, embedding = chain_of(document, name)
                yield Item(chain, embedding, pane, False, (automatic or {}).get(name, {}), settings)

    return Plan(list(items(document)), document.step, document.figure.given) if document else Plan()


def arrays_parameter(loader: Op) -> str:
    return next(name for name, meaning in loader.Parameters.meanings().items() if meaning.form == "arrays")


def arrays_of(loader: PlanNode) -> tuple[str, ...]:
    names = loader.values.get(arrays_parameter(loader.operation)) or ()
    return (names,) if isinstance(names, str) else tuple(names)


def same_source(ours: PlanNode, theirs: PlanNode) -> bool:
    """Whether two loaders read the same field. Arrays that were left to the file match those that it gave."""
    arrays = arrays_of(ours), arrays_of(theirs)
    alike = ours.operation is theirs.operation and paths_of(ours) == paths_of(theirs)
    return alike and (arrays[0] == arrays[1] or not all(arrays))


def same_data(ours: Sequence[PlanNode], theirs: Sequence[PlanNode]) -> bool:
    return same_source(ours[0], theirs[0]) and outline(ours[1:]) == outline(theirs[1:])

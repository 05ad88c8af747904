"""Which data each command is about, and how that is loaded: as which kind of field, and from which arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from topopilot.commands.plan import (
    Chain,
    PlanNode,
    arrays_of,
    arrays_parameter,
    data_type,
    fits,
    forget_types,
    paths_of,
    standard_values,
)
from topopilot.commands.resolution import Misfit, Open
from topopilot.commands.roles import Op, Role, with_role
from topopilot.commands.types import DataPhrase, Term
from topopilot.errors import BadInput, BadParameter
from topopilot.formats.source import Source, absolute, open_source
from topopilot.workflow.node import ArrayChoice, Root
from topopilot.workflow.parameters import Question
from topopilot.workflow.workflow import Origin


@cache
def try_open(path: str) -> Source | None:
    try:
        return open_source(path)
    except (BadInput, OSError):
        return None


def forget_files() -> None:
    """Within a turn each file is looked at once, however many readings of a message are tried."""
    try_open.cache_clear()
    _loads_with.cache_clear()
    forget_types()


def holds(path: str, arrays: Sequence[str]) -> bool:
    source = try_open(path)
    return source is not None and all(source.header.find(array) for array in arrays)


def loaders() -> list[type[Root]]:
    return [loader for loader in with_role(Role.LOADER) if issubclass(loader, Root)]


def takes_several(loader: Op) -> bool:
    return loader.Parameters.model_fields[arrays_parameter(loader)].annotation != str | None


@dataclass(eq=False)
class Dataset:
    """A field of a file, as the commands so far describe it.

    `chain` is empty until the loader is chosen. It then makes the field that "it" means: the loader, and the nodes
    applied since. `needs` are the lists of terms that must fit it, and `origins` say who gave its path and arrays.
    """

    data: DataPhrase = field(default_factory=DataPhrase)
    chain: Chain = field(default_factory=list)
    origins: dict[str, Origin] = field(default_factory=dict)
    needs: list[list[Term]] = field(default_factory=list)
    derived: list[Term] = field(default_factory=list)
    settings: dict[str, tuple[object, Origin]] = field(default_factory=dict)
    is_used: bool = False
    is_on_show: bool = False

    @classmethod
    def on_show(cls, chain: Chain) -> "Dataset":
        data = DataPhrase(paths_of(chain[0]), arrays_of(chain[0]), (chain[0].operation,))
        origins = {name: origin for name, origin in chain[0].origins.items() if name == "path"}
        return cls(data, chain, origins, is_used=True, is_on_show=True)

    def agrees(self, said: DataPhrase) -> bool:
        own = self.data
        if own.paths and said.paths and not set(said.paths) <= set(own.paths):
            return False
        if own.arrays and said.arrays and own.arrays != said.arrays:
            return False
        if said.arrays and len(own.paths) == 1 and try_open(own.paths[0]) and not holds(own.paths[0], said.arrays):
            return False
        if said.arrays and not own.arrays and self.is_used and len(said.arrays) == 1 and self._is_several():
            return False
        if (
            self.is_used
            and own.arrays
            and said.loaders
            and not (said.arrays or self.derived or self._may_be(said.loaders))
        ):
            return False
        names_field = said.arrays or not (self.derived or self.chain[1:])
        return not (own.loaders and said.loaders and names_field) or bool(set(own.loaders) & set(said.loaders))

    def _may_be(self, kinds: Sequence[Op]) -> bool:
        """After "the density", "the velocity field" is another."""
        return (
            bool(self.data.loaders)
            or not self.data.paths
            or any(_loads(_loading(kind, self, self.data.arrays)) for kind in kinds)
        )

    def _is_several(self) -> bool:
        return bool(self.data.loaders) and all(map(takes_several, self.data.loaders)) and self.is_on_show

    def learn(self, said: DataPhrase, origin: Origin, overrides: bool = False) -> None:
        own = self.data
        paths, arrays = (
            (said.paths or own.paths, said.arrays or own.arrays)
            if overrides
            else (own.paths or said.paths, own.arrays or said.arrays)
        )
        kinds = () if self.derived and not (overrides or said.arrays) else said.loaders
        common = tuple(op for op in own.loaders if op in kinds)
        allowed = common or ((kinds or own.loaders) if overrides else (own.loaders or kinds))
        self.data = DataPhrase(paths, arrays, allowed, own.traits | said.traits, words=own.words or said.words)
        for name, given in (("path", said.paths), ("arrays", said.arrays)):
            if given and (overrides or name not in self.origins):
                self.origins[name] = replace(origin, words=said.words)

    def load(self) -> Chain:
        """Its chain, with the loader chosen. Raises `Open` if the kind of field is in doubt."""
        if not self.chain:
            if not self.data.paths:
                raise Open(loaders()[0].question("path", ()))
            self.chain = [_loader_for(self)]
        return self.chain

    def unmet_traits(self) -> Iterator[str]:
        if given := data_type(self.chain[:1]):
            name, traits = Path(self.data.paths[0]).name, self.data.traits
            if "series" in traits and given.steps is None:
                yield f"{name} doesn't vary in time"
            if "folder" in traits and not Path(absolute(self.data.paths[0], Path.cwd())).is_dir():
                yield f"{name} is no folder"
            if traits & {"2D", "3D"} - {f"{given.grid.dimension}D"}:
                yield f"{name} is {given.grid.dimension}D"


def _loading(loader: Op, dataset: Dataset, arrays: tuple[str, ...]) -> PlanNode:
    node, paths = PlanNode(loader, words=dataset.data.words), dataset.data.paths
    node.set("path", paths[0] if len(paths) == 1 else paths, dataset.origins["path"])
    if arrays:
        origin = dataset.origins.get("arrays", Origin("file"))
        node.set(arrays_parameter(loader), arrays if takes_several(loader) or arrays[1:] else arrays[0], origin)
    for name, (value, origin) in dataset.settings.items():
        if name in loader.Parameters.model_fields:
            node.set(name, value, origin)
    return node


def _loads(node: PlanNode) -> bool:
    return _loads_with(node.operation, tuple(node.values.items()))


@cache
def _loads_with(loader: Op, given: tuple[tuple[str, object], ...]) -> bool:
    assert issubclass(loader, Root)
    node = PlanNode(loader, dict(given))
    try:
        values = dict(loader.validate(standard_values(node)))
        loader.settle(values, loader.open(values))
    except BadParameter as error:
        # What else the file leaves open, the gate asks.
        fault = error.parameter
        return fault != arrays_parameter(node.operation) and (fault != "path" or isinstance(node.values["path"], str))
    except BadInput:
        return False
    return True


def can_load(loader: PlanNode) -> bool:
    """Whether its file is there, and holds such a field or was told which arrays make one."""
    assert issubclass(loader.operation, Root)
    source = try_open(paths_of(loader)[0])
    return source is not None and bool(arrays_of(loader) or loader.operation.array_choices(source))


def _serves(loader: PlanNode, terms: Sequence[Term]) -> bool:
    chain = [loader]
    for term in terms:
        if not (operation := next((op for op in term.operations if fits(chain, op)), None)):
            return term.role is Role.FOLLOWER
        chain.append(PlanNode(operation))
    return True


def _meets_needs(loader: PlanNode, dataset: Dataset) -> bool:
    prefixes = [dataset.derived[:length] for length in range(len(dataset.derived) + 1)]
    needs = [dataset.derived, *dataset.needs]
    return all(any(_serves(loader, [*prefix, *terms]) for prefix in prefixes) for terms in needs)


def _loader_for(dataset: Dataset) -> PlanNode:
    """One that can't work is chosen where there is no other, so that the gate says why."""
    data = dataset.data
    declared = [loader for loader in loaders() if loader in data.loaders or not data.loaders]
    if len(data.paths) > 1:
        return _joined_files(dataset, declared)
    if not (source := try_open(data.paths[0])):
        usable = [loader for loader in declared if _meets_needs(_loading(loader, dataset, ()), dataset)]
        return _loading((usable or declared)[0], dataset, data.arrays)
    options = _ways_to_load(dataset, declared, source)
    fitting = _without_components([(node, reading) for node, reading in options if _meets_needs(node, dataset)])
    if len({node.operation for node, _ in fitting}) > 1:
        raise Open(_which_field(source, fitting))
    if fitting:
        loader, arrays = fitting[0][0].operation, fitting[0][1].arrays
        return _loading(loader, dataset, () if not data.arrays and len(fitting) > 1 else arrays)
    if len(sole := options[:1] if data.arrays else _without_components(options)) == 1:
        return sole[0][0]
    serving = [loader for loader in declared if _meets_needs(_loading(loader, dataset, ()), dataset)]
    if len(serving) > 1 and data.loaders:
        raise Open(_which_kind(source, serving))
    return _loading((serving or declared)[0], dataset, data.arrays)


def _ways_to_load(
    dataset: Dataset, declared: Sequence[type[Root]], source: Source
) -> list[tuple[PlanNode, ArrayChoice]]:
    data, options, usual = dataset.data, [], []
    for loader in declared:
        readings = loader.array_choices(source)
        for reading in [ArrayChoice(data.arrays)] if data.arrays else readings:
            if _loads(node := _loading(loader, dataset, reading.arrays)):
                options.append((node, reading))
                usual += options[-1:] if any(set(one.arrays) == set(reading.arrays) for one in readings) else []
    needs_several = dataset.needs and not _meets_needs(_loading(loaders()[0], dataset, data.arrays[:1]), dataset)
    says_so = dataset.origins.get("arrays", Origin("user")).kind == "answer" or "components" in data.traits
    if len(data.arrays) > 1 and not (usual or needs_several or says_so or set(data.loaders) - {loaders()[0]}):
        raise Misfit(f"Nothing says that {' and '.join(data.arrays)} are the components of one field.")
    return usual or options


def _joined_files(dataset: Dataset, declared: Sequence[type[Root]]) -> PlanNode:
    """Files that hold u and v, one each, are one vector field."""
    paths, arrays = dataset.data.paths, dataset.data.arrays
    held = [[a.name for a in source.header.arrays] if (source := try_open(path)) else [] for path in paths]
    initials = "".join(names[0][0] if len(names) == 1 else "?" for names in held).lower()
    if not arrays and sorted(initials) in (["u", "v"], ["u", "v", "w"]):
        ordered = tuple(path for _, path in sorted(zip(initials, paths, strict=True)))
        dataset.data, initials = replace(dataset.data, paths=ordered), "uv"
    nodes = [_loading(loader, dataset, arrays) for loader in declared if takes_several(loader)]
    if (dataset.data.loaders or initials == "uv") and (node := next(filter(_loads, nodes), None)):
        return node
    if dataset.data.loaders and nodes and len(paths) <= 3:
        return nodes[0]
    raise Misfit("Nothing says that those files are the components of one field.")


def _without_components(options: Sequence[tuple[PlanNode, ArrayChoice]]) -> list[tuple[PlanNode, ArrayChoice]]:
    """Drops u and v where (u, v) is evidently one field."""
    parts = {name for _, reading in options if reading.evident and len(reading.arrays) > 1 for name in reading.arrays}
    return [(node, reading) for node, reading in options if len(reading.arrays) > 1 or reading.arrays[0] not in parts]


def _which_field(source: Source, options: Sequence[tuple[PlanNode, ArrayChoice]]) -> Question:
    if not all(reading.evident for _, reading in options) or len({reading.arrays for _, reading in options}) == 1:
        return _which_kind(source, list(dict.fromkeys(node.operation for node, _ in options)))
    choices = tuple((", ".join(reading.arrays), f"as a {node.operation.gives.noun}") for node, reading in options)
    return Question("arrays", f"{source.name} holds more than one field. Which do you mean?", choices)


def _which_kind(source: Source, able: Sequence[Op]) -> Question:
    names = ", ".join(array.name for array in source.header.arrays)
    choices = tuple((loader.gives.noun, loader.explanation()) for loader in able)
    return Question("field_kind", f"{source.name} holds {names}. What kind of field is it?", choices)

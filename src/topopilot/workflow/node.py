"""The base classes of operations. An instance is one immutable node of a workflow."""

import inspect
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol, Self

from pydantic import ValidationError

from topopilot.data.base import Data
from topopilot.data.record import Record
from topopilot.data.scene import Layer
from topopilot.errors import BadInput, BadParameter, Impossible
from topopilot.formats.source import Source
from topopilot.workflow import parameters
from topopilot.workflow.hook import runtime
from topopilot.workflow.parameters import Question, faults
from topopilot.workflow.quantities import without_units
from topopilot.workflow.types import IN_BLOCKS, NOT_IN_TIME, DataType, Takes

Values = Mapping[str, Any]
DataClass = type[Data]


class Results(Protocol):
    """Where a node gets the results that it needs."""

    def at(self, node: "Node", step: int) -> Any:
        """A node's result at one time step, given by its position from 0."""

    def over_time(self, node: "Node") -> Sequence[Any]:
        """A node's results at every time step, each computed when it is asked for."""

    def of_blocks(self, node: "Node", step: int, what: str, tasks: Sequence[Callable[[], Record]]) -> list[Any]:
        """What some picklable tasks give, one for each block of the node's field. They are cached under `what`."""

    def report(self, progress: str) -> None:
        """Say how far a long computation has got, in a line that replaces the last."""


class PlanRule(Protocol):
    """What a node knows of its guardrails. To write one, subclass `topopilot.workflow.guardrails.Guardrail`."""

    @property
    def rule(self) -> str: ...

    def holds(self, node: Any, pane: Sequence[Any], /) -> bool: ...


@dataclass(frozen=True)
class Downsizing:
    """A way for an operation to make a field fit in memory: its `values`, the `words` that ask for it, and what it
    does.
    """

    values: Values
    words: str
    meaning: str


class Node(ABC):
    """The base class of operations. An instance is one immutable node of a workflow.

    Making one checks its inputs and parameters, and computes nothing. Two nodes are equal if their operations,
    parameters and inputs are. Subclass `Operation`, `SeriesOperation` or `Embedding`, and not this. The docstring of a
    subclass is its explanation for users.
    """

    class Parameters(parameters.Parameters):
        pass

    takes: ClassVar[tuple[Takes, ...]] = ()
    gives: ClassVar[type[Data]]
    label: ClassVar[str]
    """What reports call it, in lower case."""
    words: ClassVar[tuple[str, ...]] = ()
    """What people call it, besides its label: nouns, verbs and participles. Plurals are understood."""

    near_words: ClassVar[tuple[str, ...]] = ()
    """Words that may mean it. A request with one is shown before it runs."""

    vague_words: ClassVar[tuple[str, ...]] = ()
    """Nouns that ask for it only with one of its values beside them, as in "the regions above 90"."""
    in_common: ClassVar[tuple[str, ...]] = ()
    """Parameters whose value passes on to other results of the same field that list them too."""

    bundles: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """Phrases that ask for it together with other results, each with the words for those others.

    If it takes a result, or the other is a field, that is its input: "the contour tree segmentation", "isotachs".
    """
    column_words: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """What people call the columns of its table, as in "colour them by circulation"."""
    superlatives: ClassVar[Mapping[str, tuple[str, bool]]] = {}
    """For a word such as "fastest", the column that it ranks its table by, and whether the lowest come first."""

    positional: ClassVar[str] = ""
    """The parameter that a number straight after its name is for, as in "simplify by 0.1"."""
    further_inputs: ClassVar[tuple[str, ...]] = ()
    """What people call the fields that it may take after those in `takes`, as in "with reference b.cube"."""
    is_new_quantity: ClassVar[bool] = False
    """Its scalar field is another quantity, as a Laplacian is, and not the same one adjusted, as by smoothing."""
    is_subset: ClassVar[bool] = False
    """It only leaves part of the data out, so "on the full data" drops it."""
    guardrails: ClassVar[tuple[PlanRule, ...]] = ()
    stored: ClassVar[bool] = True
    """False for a result that one pass remakes, which is kept in memory only."""
    savable: ClassVar[bool] = True
    """False if it holds data from Python's memory, which no workflow file or script can name."""
    spans_time: ClassVar[bool] = False
    """One result covers every step."""
    working_bytes: ClassVar[int] = 8
    """The memory that it takes for each sample of its input, besides the input's own."""

    params: parameters.Parameters
    inputs: tuple["Node", ...]
    type: DataType
    _identity: tuple[object, ...]
    _hash: int

    def __init__(self, *inputs: "Node", **params: Any) -> None:
        for given in inputs:
            if not isinstance(given, Node):
                got = (
                    "a DataFrame, of which from_pandas(table, field) makes one"
                    if hasattr(given, "iloc")
                    else f"{given!r:.80}"
                )
                raise BadInput(f"{self.name()} takes nodes as inputs, and parameters by name; it got {got}.")
        types = [given.type for given in inputs]
        self.check_inputs(types)
        checked = self.validate(without_units(self.Parameters, params, types[0]) if types else params)
        self.check_values(dict(checked), types)
        self._freeze(inputs, checked, self.output_type(types, dict(checked)))

    def _freeze(self, inputs: tuple["Node", ...], params: parameters.Parameters, output: DataType) -> None:
        identity = (type(self), json.dumps(params.model_dump(mode="json"), sort_keys=True), inputs)
        vars(self).update(inputs=inputs, params=params, type=output, _identity=identity, _hash=hash(identity))

    @classmethod
    def build(cls, inputs: Sequence["Node"], params: Values) -> Self:
        """Make a node from a list of inputs and a mapping of parameters, as a workflow file holds them."""
        return cls(*inputs, **params)

    @classmethod
    def name(cls) -> str:
        """The operation's name in Python and in workflow files."""
        return cls.__name__

    @classmethod
    def explanation(cls) -> str:
        """The class's docstring, on one line."""
        return " ".join((inspect.getdoc(cls) or "").split())

    @classmethod
    def validate(cls, values: Values) -> parameters.Parameters:
        """Check the values against `Parameters`. Raises `BadParameter` for the first that is wrong or lacking."""
        try:
            return cls.Parameters.model_validate(values)
        except ValidationError as error:
            fault = faults(error, cls.Parameters)[0]
            raise BadParameter(fault.parameter, f"{cls.name()}: {fault}", fault.choices) from None

    @classmethod
    def lacking(cls, values: Values) -> list[str]:
        """The parameters that have no default, and no value yet."""
        required = [name for name, info in cls.Parameters.model_fields.items() if info.is_required()]
        groups = (group for group in (cls.Parameters.one_of, cls.Parameters.any_of) if group)
        either = [group[0] for group in groups if all(values.get(name) in (None, (), []) for name in group)]
        return [*(name for name in required if name not in values), *either]

    @classmethod
    def question(cls, parameter: str, types: Sequence[DataType]) -> Question:
        """How to ask for a parameter. Override it where the advice depends on the data."""
        meaning = cls.Parameters.meanings().get(parameter)
        description = cls.Parameters.model_fields[parameter].description or ""
        plain = Question(parameter, f"Which {parameter.replace('_', ' ')} for the {cls.label}? {description}".strip())
        return meaning.question if meaning and meaning.question else plain

    @classmethod
    def input_count(cls, values: Values) -> int:
        """Override where the values decide how many inputs there are."""
        return len(cls.takes)

    @classmethod
    def check_inputs(cls, types: Sequence[DataType]) -> None:
        """Raise unless inputs of these types are what the operation `takes`."""
        if len(types) != len(cls.takes):
            wanted = " and ".join(map(str, cls.takes)) or "no input"
            raise BadInput(f"{cls.name()} takes {wanted}, but was given {len(types)} inputs.")
        for takes, given in zip(cls.takes, types, strict=True):
            if not takes.admits(given):
                advice = takes.advice if issubclass(given.data, takes.data) else ""
                advice = NOT_IN_TIME if replace(takes, members=True).admits(given) else advice
                advice = IN_BLOCKS if given.blocks else advice
                raise Impossible(f"{cls.name()} takes {takes}, but was given {given}. {advice}".strip())

    @classmethod  # noqa: B027
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        """Override to raise for values that don't suit these inputs. Some may still be lacking."""

    @classmethod
    def needless(cls, values: Values, given: DataType) -> tuple[str, ...]:
        """Override to name those of the values that change nothing for this input."""
        depending = cls.Parameters.depends_on.items()
        return tuple(name for name, other in depending if name in values and values.get(other) is None)

    @classmethod
    def suits(cls, given: DataType) -> bool:
        """Override where data that it takes can be known to have no such result. It is then not offered."""
        return True

    @classmethod
    def output_data(cls, data: Sequence[DataClass]) -> DataClass:
        """Override where what comes out depends on what goes in."""
        return cls.gives

    @classmethod
    def output_type(cls, types: Sequence[DataType], values: Values) -> DataType:
        """The type of the result, from those of the inputs.

        `values` are the parameters that are known so far, and may be wrong. This never raises: `check_values` does.
        """
        steps = min((given.steps for given in types if given.steps is not None), default=None)
        data = cls.output_data([given.data for given in types])
        timeline = next(given.timeline for given in types if given.steps == steps)
        return replace(types[0], data=data, steps=steps, blocks=None, timeline=timeline)

    @property
    def result_steps(self) -> int | None:
        """How many results it has, one for each time step. None if it has just one."""
        return None if self.spans_time else self.type.steps

    def own_step(self, step: int) -> int:
        """The position under which its result for this time step is kept. That is 0 if it has just one result."""
        return 0 if self.result_steps is None else step

    def needs(self) -> tuple["Node", ...]:
        """The nodes whose results it is computed from. Override to add intermediate results worth caching."""
        return self.inputs

    def is_worth_storing(self) -> bool:
        """False if, on this domain, a `stored` result would take longer to write than to compute again."""
        return True

    @property
    def reads_in_parts(self) -> bool:
        """Whether it reads what it needs from the file itself, so that its input is never made."""
        return False

    @classmethod
    def downsizings(cls, given: DataType) -> Iterator[Downsizing]:
        """Override to be offered where a field is too large for memory. The gentlest comes first."""
        return iter(())

    def input_step(self, step: int) -> int:
        """The step of its inputs that one of its own steps is computed from."""
        return step

    def steps_needed(self, need: "Node", step: int) -> Sequence[int]:
        """The steps of a need that its result at this one depends on."""
        return range(need.type.steps or 1) if self.spans_time else [self.input_step(step)]

    @abstractmethod
    def evaluate(self, results: Results, step: int) -> Data:
        """Compute the result at one time step, getting those of other nodes from `results`."""

    @property
    def caption(self) -> str:
        """What it did, for the title of a pane that it alone tells from another."""
        return ""

    def lineage(self) -> Iterator["Node"]:
        """This node and all that it descends from, once each, inputs first."""
        seen: dict[Node, None] = {}

        def visit(node: Node) -> None:
            if node not in seen:
                for given in node.inputs:
                    visit(given)
                seen[node] = None

        visit(self)
        return iter(seen)

    def compute(self) -> Any:
        """Compute the result, or take it from the cache.

        For a series this gives a sequence, which computes each time step when it is asked for.
        """
        return runtime("compute")(self)

    def export(
        self,
        path: str | PathLike[str],
        names: Mapping[str, str] | None = None,
        coordinates: Literal["world", "grid"] = "world",
        arrays: Sequence[str] = (),
        part: Literal["nodes", "edges"] | None = None,
    ) -> list[Path]:
        """Write the result in the format that the extension names. Returns the files written.

        `names` renames arrays or columns. With `coordinates="grid"`, places are given as the grid's indices.
        `arrays` chooses the arrays or columns to write, and `part` a tree's nodes or its edges.
        """
        from topopilot.formats.options import ExportOptions

        options = ExportOptions.model_validate(
            {"names": dict(names or {}), "coordinates": coordinates, "arrays": arrays, "part": part}
        )
        return list(runtime("export_node")(self, Path(path), options))

    def to_pandas(self, step: int | None = None) -> Any:
        """The result as a DataFrame. With no `step`, a series gives all of its steps, in a column of that name."""
        return runtime("to_pandas")(self, step)

    def to_xarray(self, step: int | None = None) -> Any:
        """A result on a grid as a DataArray, indexed (time, z, y, x) and then by component, with no axes of length one.

        It has the coordinates, units and times of the result's NetCDF file. With a `step`, it holds that one alone.
        """
        return runtime("to_xarray")(self, step)

    def to_vtk(self, step: int | None = None) -> Any:
        """A copy of the result as a VTK data set, with the arrays of its exported file."""
        return runtime("to_vtk")(self, step)

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        return dict(runtime("shown")(self))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A node can't be changed. Make another {self.name()} instead.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self._hash == other._hash and self._identity == other._identity

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Callable[..., "Node"], tuple[object, ...]]:
        return self.build, (self.inputs, dict(self.params))

    def __repr__(self) -> str:
        inputs = [f"<{given.label}>" for given in self.inputs]
        return f"{self.name()}({', '.join([*inputs, *(f'{name}={value!r}' for name, value in self.params)])})"


@dataclass(frozen=True)
class ArrayChoice:
    """Arrays of a file that could make up a field. It is `evident` if their names or shape say so."""

    arrays: tuple[str, ...]
    evident: bool = True


class Root(Node):
    """Loads data. Its first parameter is `path`, and making one reads the file's header."""

    stored = False
    sources: tuple[Source, ...]

    def __init__(self, path: Any = None, **params: Any) -> None:
        values = dict(self.validate(params if path is None else {"path": path, **params}))
        sources = self.open(values)
        vars(self)["sources"] = sources
        values |= self.settle(values, sources)
        self._freeze((), self.validate(values), self.loaded_type(values, sources))

    @classmethod
    def build(cls, inputs: Sequence[Node], params: Values) -> Self:
        cls.check_inputs([given.type for given in inputs])
        return cls(**params)

    @classmethod
    @abstractmethod
    def open(cls, values: Values) -> tuple[Source, ...]:
        """Open the files that the parameters name. Only their headers are read."""

    @classmethod
    @abstractmethod
    def array_choices(cls, source: Source) -> list[ArrayChoice]:
        """The ways in which this file could be loaded by this operation."""

    @classmethod
    @abstractmethod
    def settle(cls, values: Values, sources: Sequence[Source]) -> Values:
        """Values for what was left out and the file decides. Raises BadParameter where it leaves doubt."""

    @classmethod
    @abstractmethod
    def loaded_type(cls, values: Values, sources: Sequence[Source]) -> DataType:
        """The type of the field that these files hold."""

    def warnings(self) -> list[str]:
        """Return a sentence on each of its values that is allowed, but most likely a slip."""
        return []

    @property
    def sample_bytes(self) -> int:
        """The memory that each sample of its field takes."""
        return 8

    @abstractmethod
    def read(self, step: int) -> Data:
        """Read the field at one time step."""

    def evaluate(self, results: Results, step: int) -> Data:
        return self.read(step)


class Operation(Node):
    """Computes each time step on its own."""

    run: Callable[..., Data]
    """Takes the results of `needs()` at one step."""

    def evaluate(self, results: Results, step: int) -> Data:
        return self.run(*(results.at(node, self.input_step(step)) for node in self.needs()))


class SeriesOperation(Node):
    """Computes one result from all time steps."""

    spans_time = True
    run: Callable[..., Data]
    """Takes a sequence for each of `needs()`, which computes a step when it is asked for."""

    def evaluate(self, results: Results, step: int) -> Data:
        return self.run(*(results.over_time(node) for node in self.needs()))


class Embedding(Node):
    """Turns a result into scene primitives. Its parameters change a look, never a result."""

    gives = Layer
    stored = False
    occupies: ClassVar[Literal["overlay", "background", "pane"]] = "overlay"
    """A pane holds any overlays and one opaque background, or else one embedding that needs all of it."""
    lies_over_fields: ClassVar[bool] = False
    """It is a background that lets a field show through, as regions do."""
    draw: Callable[..., Layer]
    """Takes the time step, then the results of `needs()`."""

    def best_step(self) -> int | None:
        """The time step that shows it best, if one does."""
        return None

    def evaluate(self, results: Results, step: int) -> Data:
        return self.draw(step, *(results.at(node, step) for node in self.needs()))

"""What part each operation plays in a chain, as its types and guardrails tell."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import Any, Literal, NamedTuple, TypeVar, get_args, get_origin

from topopilot.data.fields import Field, ScalarField
from topopilot.workflow.figure import Figure, Pane
from topopilot.workflow.guardrails import Guardrail, OnPreparation
from topopilot.workflow.node import Embedding, Node, Root
from topopilot.workflow.parameters import Meaning
from topopilot.workflow.registry import catalogue
from topopilot.workflow.types import DataType

Op = type[Node]
AnyGuardrail = TypeVar("AnyGuardrail", bound=Guardrail)


_WORDLESS = Meaning("text")


class Role(Enum):
    """In the order of a chain."""

    LOADER = auto()
    DERIVATION = auto()
    """Makes another field of a field."""
    PREPARATION = auto()
    """A derivation that guardrails put before some descriptors."""
    DESCRIPTOR = auto()
    FOLLOWER = auto()
    """Takes a descriptor's result further."""
    EMBEDDING = auto()
    PAGE = auto()
    """No operation, but the settings of a pane or of the figure."""


class PaneSettings(Node):
    """Stands where an operation does, so that words reach a pane's settings as they reach parameters."""

    label, Parameters = "pane", Pane  # type: ignore[assignment]

    @classmethod
    def name(cls) -> str:
        return cls.Parameters.__name__

    @classmethod
    def explanation(cls) -> str:
        return f"The settings of a {cls.label}."


class FigureSettings(PaneSettings):
    label, Parameters = "figure", Figure  # type: ignore[assignment]


class Slot(NamedTuple):
    operation: Op
    parameter: str

    @property
    def meaning(self) -> Meaning:
        return self.operation.Parameters.meanings().get(self.parameter) or _WORDLESS

    @property
    def label(self) -> str:
        return self.parameter.replace("_", " ")

    @property
    def choices(self) -> tuple[Any, ...]:
        """The values that its type lists."""
        return tuple(literals(self.operation.Parameters.model_fields[self.parameter].annotation))

    @property
    def is_look(self) -> bool:
        return issubclass(self.operation, Embedding)

    @property
    def is_whole(self) -> bool:
        return self.operation.Parameters.model_fields[self.parameter].annotation in (int, int | None)

    @property
    def is_required(self) -> bool:
        parameters = self.operation.Parameters
        return self.parameter in (*self.operation.lacking({}), *parameters.one_of, *parameters.any_of)

    @property
    def topic(self) -> str:
        return self.operation.question(self.parameter, ()).topic


def literals(annotation: object) -> list[Any]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in literals(part)]


def guardrails(operation: Op, sort: type[AnyGuardrail]) -> list[AnyGuardrail]:
    return [guardrail for guardrail in operation.guardrails if isinstance(guardrail, sort)]


@cache
def role(operation: Op) -> Role:
    if issubclass(operation, PaneSettings):
        return Role.PAGE
    if issubclass(operation, Root):
        return Role.LOADER
    if issubclass(operation, Embedding):
        return Role.EMBEDDING
    rails = (rail for other in catalogue().values() for rail in guardrails(other, OnPreparation))
    if any(rail.preparation is operation for rail in rails):
        return Role.PREPARATION
    if not all(issubclass(data, Field) for data in operation.takes[0].data):
        is_derivation = issubclass(operation.gives, Field) and any(
            issubclass(d, Field) for d in operation.takes[0].data
        )
        return Role.DERIVATION if is_derivation else Role.FOLLOWER
    return Role.DERIVATION if issubclass(operation.gives, Field) else Role.DESCRIPTOR


def is_adjustment(operation: Op) -> bool:
    """Whether a derivation gives a scalar field for a scalar field, as cropping does and a gradient doesn't."""
    takes_one = len(operation.takes) == 1 and issubclass(ScalarField, operation.takes[0].data)
    is_other_quantity = operation.is_new_quantity or slots_of(operation, "formula") or names_quantities(operation)
    return takes_one and not is_other_quantity and operation.output_data([ScalarField]) is ScalarField


def names_quantities(operation: Op) -> bool:
    """Whether each value of a parameter has a name of its own, as "the time mean" and "the anomaly" are."""
    return any(slot.meaning.names for slot in slots_of(operation, "choice"))


def fills_pane(operation: Op) -> bool:
    """Whether its result is drawn as a background, or in a pane of its own."""
    return bool(_occupied_by(operation) - {"overlay"})


def is_charted(operation: Op) -> bool:
    """Whether its result is drawn in a pane of its own."""
    return "pane" in _occupied_by(operation)


def _occupied_by(operation: Op) -> frozenset[str]:
    drawing = (op for op in with_role(Role.EMBEDDING) if issubclass(operation.gives, op.takes[0].data))
    return frozenset(op.occupies for op in drawing if issubclass(op, Embedding))


def is_cut(operation: Op) -> bool:
    """Whether it takes the data at one place along an axis, so that several can be seen together."""
    return bool(operation.positional and Slot(operation, operation.positional).meaning.axis)


def picks_steps(operation: Op) -> bool:
    """Whether it keeps some of the steps of a series."""
    return operation.is_subset and operation.takes[0].series


def is_filter(operation: Op) -> bool:
    """Whether a follower gives the sort of result that it takes."""
    return role(operation) is Role.FOLLOWER and operation.gives in operation.takes[0].data


def with_role(wanted: Role) -> list[Op]:
    return [operation for operation in catalogue().values() if role(operation) is wanted]


@cache
def slots_of(operation: Op, *forms: str) -> tuple[Slot, ...]:
    slots = (Slot(operation, name) for name in operation.Parameters.model_fields)
    return tuple(slot for slot in slots if not forms or slot.meaning.form in forms)


def all_slots(*forms: str) -> Iterator[Slot]:
    return (slot for owner in (*catalogue().values(), PaneSettings, FigureSettings) for slot in slots_of(owner, *forms))


def accepts(operation: Op, given: DataType) -> bool:
    return len(operation.takes) == 1 and operation.takes[0].admits(given)


@cache
def kinds_slot(operation: Op) -> Slot | None:
    """The parameter that says which kinds of point to keep."""
    return next((slot for slot in slots_of(operation, "choices") if slot.meaning.names), None)

"""What part each operation plays in a chain, as its types and guardrails tell."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import NamedTuple, TypeVar

from topopilot.data.fields import Field, ScalarField
from topopilot.workflow.guardrails import Guardrail, OnPreparation
from topopilot.workflow.node import Embedding, Node, Root
from topopilot.workflow.parameters import Meaning
from topopilot.workflow.registry import catalogue
from topopilot.workflow.types import DataType

Op = type[Node]
AnyGuardrail = TypeVar("AnyGuardrail", bound=Guardrail)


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


class Slot(NamedTuple):
    operation: Op
    parameter: str

    @property
    def meaning(self) -> Meaning:
        return self.operation.Parameters.meanings().get(self.parameter) or Meaning("text")

    @property
    def label(self) -> str:
        return self.parameter.replace("_", " ")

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


def guardrails(operation: Op, sort: type[AnyGuardrail]) -> list[AnyGuardrail]:
    return [guardrail for guardrail in operation.guardrails if isinstance(guardrail, sort)]


@cache
def role(operation: Op) -> Role:
    if issubclass(operation, Root):
        return Role.LOADER
    if issubclass(operation, Embedding):
        return Role.EMBEDDING
    rails = (rail for other in catalogue().values() for rail in guardrails(other, OnPreparation))
    if any(rail.preparation is operation for rail in rails):
        return Role.PREPARATION
    if issubclass(operation.gives, Field):
        return Role.DERIVATION
    return Role.DESCRIPTOR if all(issubclass(data, Field) for data in operation.takes[0].data) else Role.FOLLOWER


def is_adjustment(operation: Op) -> bool:
    """Whether a derivation gives a scalar field for a scalar field, as cropping does and a gradient doesn't."""
    takes_one = len(operation.takes) == 1 and issubclass(ScalarField, operation.takes[0].data)
    return takes_one and not slots_of(operation, "formula") and operation.output_data([ScalarField]) is ScalarField


def is_filter(operation: Op) -> bool:
    """Whether a follower gives the sort of result that it takes."""
    return role(operation) is Role.FOLLOWER and operation.gives in operation.takes[0].data


def with_role(wanted: Role) -> list[Op]:
    return [operation for operation in catalogue().values() if role(operation) is wanted]


def slots_of(operation: Op, *forms: str) -> list[Slot]:
    meanings = operation.Parameters.meanings().items()
    return [Slot(operation, name) for name, meaning in meanings if not forms or meaning.form in forms]


def all_slots(*forms: str) -> Iterator[Slot]:
    return (slot for operation in catalogue().values() for slot in slots_of(operation, *forms))


def accepts(operation: Op, given: DataType) -> bool:
    return len(operation.takes) == 1 and operation.takes[0].admits(given)


def fills_pane(descriptor: Op) -> bool:
    """Whether its picture would hide a field, and so can't be drawn on one."""
    embeddings = (op for op in catalogue().values() if issubclass(op, Embedding))
    return any(op.occupies != "overlay" and issubclass(descriptor.gives, op.takes[0].data) for op in embeddings)


def kinds_slot(operation: Op | None) -> Slot | None:
    """The parameter that says which kinds of point to keep."""
    return next(iter(slots_of(operation, "choices")), None) if operation else None


def feeds(descriptor: Op, follower: Op) -> bool:
    return issubclass(descriptor.gives, follower.takes[0].data)


def is_drawn_with(descriptor: Op, form: str) -> bool:
    """Whether its picture has a parameter of this form, such as a colormap."""
    return any(issubclass(descriptor.gives, slot.operation.takes[0].data) for slot in all_slots(form))


def wordless_parameters(operation: Op) -> list[str]:
    """Those that declare no `Meaning`."""
    return sorted(operation.Parameters.model_fields.keys() - operation.Parameters.meanings().keys())

"""A node in the making: its values may be lacking, wrong or without an origin."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from topopilot.workflow.node import Node
from topopilot.workflow.types import DataType


@dataclass(frozen=True, eq=False)
class Sketch:
    """The type is None until the data's file is known."""

    operation: type[Node]
    inputs: tuple["Sketch", ...] = ()
    values: Mapping[str, Any] = field(default_factory=dict)
    type: DataType | None = None

    def value(self, name: str) -> Any:
        return self.values.get(name, self.operation.Parameters.defaults().get(name))

    def lineage(self) -> Iterator["Sketch"]:
        """All that it descends from, inputs first, and then itself."""
        for given in self.inputs:
            yield from given.lineage()
        yield self

    def built(self) -> Node:
        """Return the node, or raise `BadInput` if a value is lacking or wrong."""
        return self.operation.build([given.built() for given in self.inputs], self.values)

    def same_as(self, other: "Sketch") -> bool:
        return (
            self.operation is other.operation
            and all(self.value(name) == other.value(name) for name in {*self.values, *other.values})
            and all(ours.same_as(theirs) for ours, theirs in zip(self.inputs, other.inputs, strict=True))
        )

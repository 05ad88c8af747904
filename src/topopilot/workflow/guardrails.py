"""Rules on how an operation is used in a conversation, as predicates on the workflow."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from topopilot.workflow.node import Node
from topopilot.workflow.parameters import Question
from topopilot.workflow.sketch import Sketch


class Guardrail(ABC):
    """Subclass it, and list an instance in an operation's `guardrails`."""

    @property
    @abstractmethod
    def rule(self) -> str:
        """One sentence, for tool descriptions and refusals."""

    @abstractmethod
    def holds(self, node: Sketch, pane: Sequence[Sketch], /) -> bool:
        """`pane` holds the embeddings drawn with this node, and is empty for an export."""


@dataclass(frozen=True)
class OnPreparation(Guardrail):
    """About an optional node before this one. The user can waive it, and their words go under `waiver`."""

    preparation: type[Node]
    waiver: str

    def is_prepared(self, node: Sketch) -> bool:
        return any(earlier.operation is self.preparation for earlier in node.lineage())


@dataclass(frozen=True)
class Prepared(OnPreparation):
    """The preparation comes first, unless the user declines it.

    With a `question` their word is needed either way. Without one, it is used only while it is in force.
    """

    question: Question | None = None

    @property
    def rule(self) -> str:
        label = self.preparation.label
        if self.question:
            return f"The user decides whether {label} comes first; if so, this takes its result."
        return f"If {label} is in force, this takes its result, unless the user says otherwise."

    def holds(self, node: Sketch, pane: Sequence[Sketch], /) -> bool:
        return self.is_prepared(node)


@dataclass(frozen=True)
class Unprepared(OnPreparation):
    """The original data is used, unless the user asks for the prepared data."""

    @property
    def rule(self) -> str:
        return f"This takes the data from before {self.preparation.label}, unless the user asks for its result."

    def holds(self, node: Sketch, pane: Sequence[Sketch], /) -> bool:
        return not self.is_prepared(node)


@dataclass(frozen=True)
class ShownWith(Guardrail):
    """What `subject` computes is always drawn with what `companion` computes from the same input."""

    subject: type[Node]
    companion: type[Node]

    @property
    def rule(self) -> str:
        return f"The {self.subject.label} is always drawn with the {self.companion.label}."

    def holds(self, node: Sketch, pane: Sequence[Sketch], /) -> bool:
        drawn = node.inputs[0]
        return drawn.operation is not self.subject or any(
            other.operation is self.companion and other.inputs[0].same_as(drawn.inputs[0])
            for embedding in pane
            for other in embedding.lineage()
        )


@dataclass(frozen=True)
class Matches(Guardrail):
    """A look is the same as that of `other` in the same pane, unless the user gives this one its own."""

    parameter: str
    other: type[Node]

    @property
    def rule(self) -> str:
        return f"Drawn with a {self.other.label}, this has the same {self.parameter} unless the user says otherwise."

    def holds(self, node: Sketch, pane: Sequence[Sketch], /) -> bool:
        others = [other for other in pane if other.operation is self.other]
        own = self.parameter in node.values
        return own or all(other.value(self.parameter) == node.value(self.parameter) for other in others)

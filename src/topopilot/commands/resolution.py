"""What the resolver is given, and what it comes to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from topopilot.commands.plan import Chain, Plan, outline
from topopilot.commands.types import Command, Explain, Output
from topopilot.errors import Impossible
from topopilot.formats.options import ExportOptions
from topopilot.workflow.file import Document
from topopilot.workflow.parameters import Question
from topopilot.workflow.query import Query


class Misfit(Impossible):
    """These commands make no sense here. Another reading of the same words may."""

    command: Command | None = None


class Open(Exception):
    """Nothing can be planned until this is answered."""

    def __init__(self, question: Question) -> None:
        super().__init__(question.text)
        self.question = question


class Utterance(NamedTuple):
    """The commands of one message, and the topics that were open when it came."""

    commands: Sequence[Command]
    answering: tuple[str, ...] = ()


class LastQuestion(NamedTuple):
    query: Query
    workflow: Document
    nodes: tuple[str, ...]


@dataclass(frozen=True)
class History:
    """`shown` is the stack of pictures. `automatic` is what the null looks of the top one came to."""

    shown: Sequence[Document] = ()
    automatic: dict[str, dict[str, float]] = field(default_factory=dict)
    asked: LastQuestion | None = None


@dataclass
class Export:
    what: Output
    path: str = ""
    suffix: str = ""
    options: ExportOptions = field(default_factory=ExportOptions)
    chain: Chain = field(default_factory=list)


@dataclass
class Resolution:
    """`unmet` are the words of commands that had no effect, and `doubts` say what had to be assumed.

    With either, the plan is only a draft. `shows` is false if the picture stays as it is.
    """

    plan: Plan
    shows: bool = False
    undoes: bool = False
    exports: list[Export] = field(default_factory=list)
    query: dict[str, Any] | None = None
    asked_of: list[Chain] = field(default_factory=list)
    explanations: list[Explain] = field(default_factory=list)
    keep: tuple[str, int] | None = None
    doubts: list[str] = field(default_factory=list)
    unmet: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    """Those of the doubts that are no sign of a misreading, and so don't speak for another reading."""

    @property
    def acts(self) -> bool:
        return bool(self.shows or self.undoes or self.exports or self.query)

    def outline(self) -> object:
        """Equal for outcomes that do the same."""
        exports = [(one.what, one.path, one.suffix, one.options, outline(one.chain)) for one in self.exports]
        asked = self.query, [*map(outline, self.asked_of)]
        return self.plan.outline(), self.undoes, exports, asked, self.explanations, self.keep

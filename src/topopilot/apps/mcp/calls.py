"""What a tool works with during one call, and what it gives back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from topopilot.conversation.relay.answers import Ask, UserAnswers
from topopilot.conversation.relay.folders import Folders
from topopilot.conversation.relay.results import KeptResults
from topopilot.conversation.session import Conversation
from topopilot.runtime.executor import Progress


@dataclass
class ServerState:
    """All that lasts from call to call. The `conversation` lends its worker, and `has_app` if the browser shows it."""

    conversation: Conversation
    folders: Folders
    has_app: bool = False
    results: KeptResults = field(default_factory=KeptResults)
    answers: UserAnswers = field(default_factory=UserAnswers)


@dataclass(frozen=True)
class ToolCall:
    """`ask` is None if the client can't show the user a form."""

    state: ServerState
    progress: Progress
    ask: Ask | None

    def compute(self, function: Callable[[Any, Progress], Any], argument: Any, writes: Iterable[Path] = ()) -> Any:
        """Call the function in the worker process. `writes` are the files whose drafts go if it is cut short."""
        return self.state.conversation.compute(function, argument, self.progress, writes)


@dataclass(frozen=True)
class ToolReply:
    """Paragraphs for the host's model, of which the empty ones are dropped, and the files of pictures to show it."""

    paragraphs: list[str]
    pictures: tuple[Path, ...] = ()

"""What links an orchestrator at work to whoever waits for it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event

from topopilot.conversation.answering import figures
from topopilot.conversation.transcript import Asked, Tokens
from topopilot.errors import Cancelled
from topopilot.runtime.executor import Progress, quiet


@dataclass
class Turn:
    """`stopping` is set from another thread. `tokens` stays None unless a language model is called."""

    progress: Progress = quiet
    stopping: Event = field(default_factory=Event)
    tokens: Tokens | None = None
    answer: Callable[[Asked], str] = figures
    """Computes the answer to a query. A conversation has its worker do that, so that Stop ends it."""

    def end_if_stopped(self) -> None:
        if self.stopping.is_set():
            raise Cancelled("Stopped.")

    def spend(self, read: int, written: int) -> None:
        so_far = self.tokens or Tokens()
        self.tokens = Tokens(input=so_far.input + read, output=so_far.output + written)

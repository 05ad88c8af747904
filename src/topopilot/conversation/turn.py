"""What links an orchestrator at work to whoever waits for it."""

from dataclasses import dataclass, field
from threading import Event

from topopilot.conversation.transcript import Tokens
from topopilot.workflow.executor import Progress, quiet


@dataclass
class Turn:
    """`stopping` is set from another thread. `tokens` stays None unless a language model is called."""

    progress: Progress = quiet
    stopping: Event = field(default_factory=Event)
    tokens: Tokens | None = None

    def spend(self, read: int, written: int) -> None:
        so_far = self.tokens or Tokens()
        self.tokens = Tokens(input=so_far.input + read, output=so_far.output + written)

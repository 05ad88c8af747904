"""The conversation in a terminal."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from os.path import commonprefix

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from rich.console import Console
from rich.text import Text

from topopilot.apps.failures import printable
from topopilot.apps.json_lines import end_if_stopped
from topopilot.apps.running import spinner
from topopilot.conversation.abilities import opening
from topopilot.conversation.session import Conversation
from topopilot.folders import state_folder

_STYLES = {"refused": "yellow", "error": "red"}


class _Completer(Completer):
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        for text in self._conversation.complete(typed):
            start = commonprefix([typed, text]).rfind(" ") + 1  # noqa: RUF071
            yield Completion(text[start:], start - len(typed))


class _History(FileHistory):
    def store_string(self, string: str) -> None:
        with suppress(OSError):  # A full disk mustn't keep the message from being sent.
            super().store_string(string)


def _history() -> History:
    with suppress(OSError):
        state_folder().mkdir(parents=True, exist_ok=True)
        (file := state_folder() / "terminal-history").touch(mode=0o600)
        return _History(file)
    return InMemoryHistory()


def _styled(message: str, style: str = "") -> Text:
    parts = re.split(r"`([^`\n]*)`", printable(message))
    return Text.assemble(*((part, "bold cyan" if index % 2 else style) for index, part in enumerate(parts)))


def chat(conversation: Conversation) -> None:
    """Talk with a person, until they leave."""
    console = Console(soft_wrap=True)
    ask: Callable[[str], str] = input
    if sys.stdin.isatty():
        ask = PromptSession[str](
            history=_history(),
            auto_suggest=AutoSuggestFromHistory(),
            completer=_Completer(conversation),
            complete_while_typing=False,
        ).prompt
    console.print(_styled(f"{opening()} Ctrl-C stops a computation, and Ctrl-D leaves.\n"))
    while True:
        try:
            text = ask("> ").strip()
        except KeyboardInterrupt:
            if not sys.stdin.isatty():
                raise
            continue
        except EOFError:
            return
        if text.lower() in ("quit", "exit", "bye"):
            return
        if not text and sys.stdin.isatty() and _has_draft(conversation):
            text = "yes"
        if text:
            with spinner(console) as progress:
                reply = conversation.say(text, progress)
            console.print(_styled(f"\n{reply.text}\n", _STYLES.get(reply.status, "")))
            if sys.stdin.isatty() and _has_draft(conversation):
                console.print(Text("Enter runs it.\n", "dim"))
            if conversation.unsaved:
                console.print(_styled(f"This conversation isn't saved. {conversation.unsaved}\n", "yellow"))
            if reply.tokens:
                console.print(Text(f"{reply.tokens}\n", "dim"))
            end_if_stopped(conversation)


def _has_draft(conversation: Conversation) -> bool:
    """One that overwrites a file takes a typed yes."""
    pending = conversation.transcript.pending
    return bool(pending and pending.run and not pending.run.replaces)

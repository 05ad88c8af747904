"""The conversation in a terminal, for people or as JSON lines."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from os.path import commonprefix
from typing import Any

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from rich.console import Console
from rich.text import Text

from topopilot.apps.failures import printable
from topopilot.apps.running import spinner
from topopilot.conversation.abilities import opening
from topopilot.conversation.session import Conversation
from topopilot.conversation.transcript import Reply
from topopilot.errors import Cancelled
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
            _end_if_stopped(conversation)


def _has_draft(conversation: Conversation) -> bool:
    """One that overwrites a file takes a typed yes."""
    pending = conversation.transcript.pending
    return bool(pending and pending.run and not pending.run.replaces)


def chat_in_json(conversation: Conversation) -> None:
    """Answer each line of JSON on standard input with one on standard output."""
    for line in sys.stdin.buffer:
        reply = _answer(conversation, line)
        content: dict[str, Any] = {"completions": reply} if isinstance(reply, list) else reply.model_dump(mode="json")
        for question in content.get("questions", ()):
            choices = question["choices"]
            question |= {"choices": [answer for answer, _ in choices], "meanings": [meaning for _, meaning in choices]}
        print(json.dumps(content), flush=True)
        _end_if_stopped(conversation)


def _end_if_stopped(conversation: Conversation) -> None:
    """Piped lines were written for a picture that the stopped turn didn't make."""
    if isinstance(conversation.failure, KeyboardInterrupt | Cancelled) and not sys.stdin.isatty():
        raise Cancelled("Stopped.")


def _answer(conversation: Conversation, line: bytes) -> Reply | list[str]:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        message = None
    if isinstance(message, dict) and message.get("reset") is True:
        conversation.reset()
        return Reply(status="reply", text=opening())
    if isinstance(message, dict) and isinstance(message.get("text"), str):
        return conversation.say(message["text"].encode(errors="replace").decode())
    if isinstance(message, dict) and isinstance(message.get("complete"), str):
        return conversation.complete(message["complete"].encode(errors="replace").decode())
    return Reply(status="error", text='Each line must be {"text": "..."}, {"complete": "..."} or {"reset": true}.')

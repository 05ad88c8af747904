"""The conversation as JSON lines, for programs."""

import json
import sys
from typing import Any

from topopilot.conversation.abilities import opening
from topopilot.conversation.session import Conversation
from topopilot.conversation.transcript import Reply
from topopilot.errors import Cancelled


def chat(conversation: Conversation) -> None:
    """Answer each line of JSON on standard input with one on standard output."""
    for line in sys.stdin.buffer:
        reply = _answer(conversation, line)
        content: dict[str, Any] = {"completions": reply} if isinstance(reply, list) else reply.model_dump(mode="json")
        for question in content.get("questions", ()):
            choices = question["choices"]
            question |= {"choices": [answer for answer, _ in choices], "meanings": [meaning for _, meaning in choices]}
        print(json.dumps(content), flush=True)
        end_if_stopped(conversation)


def end_if_stopped(conversation: Conversation) -> None:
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

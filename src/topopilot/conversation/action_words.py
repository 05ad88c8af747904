"""The command that does what was done with the mouse, for the chat to show."""

import os
from collections.abc import Sequence
from itertools import islice

from topopilot.commands.describe_change import phrasings
from topopilot.commands.plan import plan_of
from topopilot.commands.resolution import Resolution
from topopilot.conversation.gate import Gate
from topopilot.conversation.report import read_back
from topopilot.conversation.submitting import history_of, submit
from topopilot.conversation.transcript import Message, Pending
from topopilot.conversation.understanding import understand
from topopilot.errors import BadInput
from topopilot.workflow.file import Document

_MOST_TRIED = 12


def command_for(wanted: Document, gate: Gate, draft: Pending | None = None) -> str:
    """A message that leads to the wanted picture from the current one, or as an answer to a `draft`.

    The grammar reads each short phrasing, and the first that gives this very picture is taken. Failing that, the
    message builds the picture from nothing.
    """
    start = draft.run.workflow if draft and draft.run else gate.transcript.current
    plan = plan_of(wanted)
    try:
        for text in islice(dict.fromkeys(filter(None, phrasings(plan_of(start), plan))), _MOST_TRIED):
            text = text.replace(f'"{gate.folder}{os.sep}', f'".{os.sep}')
            text = f"Yes, but {text[0].lower()}{text[1:]}" if draft else text
            messages = [*draft.messages, Message(text=text, answering=("confirm",))] if draft else [Message(text=text)]
            if (made := _made_by(messages, gate)) and plan_of(made).outline() == plan.outline():
                return text
    except BadInput:  # A value that no message can hold, which the read-back then lists.
        pass
    return f"Start over.\n{read_back(wanted, gate.folder)}"


def _made_by(messages: Sequence[Message], gate: Gate) -> Document | None:
    """The picture that these messages ask for, if they are read in one way, and with nothing left over."""
    found = understand(gate.transcript, messages, gate.folder, history_of(gate.transcript))
    if not (found and isinstance(found.result, Resolution) and found.result.shows) or found.unread or found.others:
        return None
    try:
        run = submit(gate.anew(), found.result).run
    except BadInput:
        return None
    return run.workflow if run else None

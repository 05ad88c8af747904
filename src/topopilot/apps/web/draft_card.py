"""The draft that waits for a yes, as a card: each step beside the words that it came from."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from topopilot.apps.web.forms import form
from topopilot.commands.plan import chain_of, outline
from topopilot.commands.roles import Op
from topopilot.conversation.gate import PLAN_FOLLOWS
from topopilot.conversation.report import outline as run_outline
from topopilot.conversation.report import unread_pattern
from topopilot.conversation.transcript import Run, Transcript
from topopilot.errors import BadInput
from topopilot.reports.markdown import as_html
from topopilot.reports.wording import shown, title
from topopilot.workflow.file import Document, NodeEntry, from_document
from topopilot.workflow.node import Node
from topopilot.workflow.registry import operation_named


def draft_card(transcript: Transcript, folder: Path) -> dict[str, Any] | None:
    """None unless a plan is on offer. Steps that the picture has already are only counted."""
    pending = transcript.pending
    if not pending or not (run := pending.run) or run.undoes or PLAN_FOLLOWS not in pending.questions[0].text:
        return None
    try:
        workflow, on_show = from_document(run.workflow), _outlines(transcript.current)
        drafted = _outlines(run.workflow)
    except (BadInput, OSError):  # Its file has gone, as a yes will say.
        return None
    request = " ".join(message.text for message in pending.messages)
    new = [entry for entry in run.workflow.nodes if drafted[entry.id] not in on_show.values()]
    made = {entry.op for entry in run.workflow.nodes}
    current = transcript.current.nodes if transcript.current and run.shows else []
    return {
        "reasons": as_html(pending.questions[0].text.partition(PLAN_FOLLOWS)[0]),
        "steps": [_step(entry, workflow.node(entry.id), request, folder) for entry in new],
        "kept": len(run.workflow.nodes) - len(new),
        "dropped": list(dict.fromkeys(title(entry.op) for entry in current if entry.op not in made)),
        "effects": _effects(run, transcript.current),
        "commands": as_html(run_outline(run)),
        "alternatives": [as_html(run_outline(other)) for other in pending.alternatives],
    }


def marked_parts(text: str, unread: Sequence[str]) -> list[str]:
    """A message in parts, of which every second one is a stretch that had no effect."""
    return re.split(f"({unread_pattern(unread)})", text) if unread else [text]


def _outlines(document: Document | None) -> dict[str, str]:
    return {entry.id: outline(chain_of(document, entry.id)) for entry in document.nodes} if document else {}


def _step(entry: NodeEntry, node: Node, request: str, folder: Path) -> dict[str, Any]:
    """`chosen` are the parameters that somebody gave, or that the file decided, with where each came from."""
    given = {name: origin for name, origin in entry.origins.items() if origin.kind != "default"}
    chosen = {
        name: f"“{origin.words}”".replace(f"{folder}/", "") if origin.words and not origin.kept else str(origin)
        for name, origin in given.items()
        if name in entry.params and (origin.kind != "file" or entry.params[name])
    }
    waived = [f"{name} ({origin})" for name, origin in given.items() if name not in entry.params]
    words = _words_for(operation_named(entry.op), request)
    return {
        "id": entry.id,
        "title": title(entry.op),
        "words": words,
        "chosen": chosen,
        "waived": waived,
        "form": form(node),
    }


def _words_for(operation: Op, request: str) -> str:
    """The longest of the operation's names that the request holds."""
    meanings = operation.Parameters.meanings().values()
    named = (name for one in meanings for listed in (*one.names.values(), *one.near_names.values()) for name in listed)
    names = sorted({operation.label, *operation.words, *operation.near_words, *named}, key=len, reverse=True)
    found = (re.search(rf"(?<!\w){re.escape(name)}s?(?!\w)", request, re.IGNORECASE) for name in names)
    return next((match[0] for match in found if match), "")


def _effects(run: Run, current: Document | None) -> list[str]:
    """What it does besides its steps."""
    document, told = run.workflow, list[str]()
    if run.shows:
        pages = {f"Pane {n}": pane for n, pane in enumerate(document.panes, 1)} | {"Figure": document.figure}
        before = [*current.panes, current.figure] if current else []
        told += [f"{name}: {shown(one.model_dump())}" for name, one in pages.items() if one.given and one not in before]
        told += [f"Show {len(document.views)} panes"] * (len(document.views) > 1)
    told += [f"Write the {file.node.replace('_', ' ') or file.what} to {file.path}" for file in run.saves]
    return told + ([f"Answer the question: {run.asked.query}"] if run.asked else [])

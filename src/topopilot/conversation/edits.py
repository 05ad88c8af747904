"""Changes made with a form or a slider. They are commands, as words are, and their origin is `answer`."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from topopilot.commands.resolution import Utterance
from topopilot.commands.resolver import resolve
from topopilot.commands.roles import Op, guardrails
from topopilot.commands.types import Change, Command, Insert, Option, Set, Setting, Term
from topopilot.conversation.documents import entry_named, lineage, with_absolute_paths
from topopilot.conversation.gate import Gate, Verdict
from topopilot.conversation.submitting import history_of, submit
from topopilot.conversation.transcript import Transcript
from topopilot.errors import BadInput
from topopilot.reports.wording import shown, title
from topopilot.workflow.file import Document, from_document
from topopilot.workflow.guardrails import Prepared
from topopilot.workflow.quantities import has_unit, without_units
from topopilot.workflow.registry import catalogue, operation_named

_WHERE = {"form": "in the form", "slider": "on the slider"}


class Edit(BaseModel):
    """New values for a node of the current picture.

    With `insert`, they are for a new step of that operation, between the node and all that may be prepared by it.
    """

    node: str
    values: dict[str, Any] = Field(min_length=1)
    insert: str = ""
    by: Literal["form", "slider"] = "form"

    def words(self, document: Document | None) -> str:
        """What stands for it in the conversation."""
        entries = document.nodes if document else []
        name = self.insert or next((entry.op for entry in entries if entry.id == self.node), "")
        changes = " and ".join(f"{parameter} = {shown(value)}" for parameter, value in self.values.items())
        return f"Set {changes} for the {operation_named(name).label if name else self.node}"

    def command(self, document: Document, folder: Path) -> Command:
        entry = entry_named(document, self.node)
        operation, values = operation_named(self.insert or entry.op), with_absolute_paths(self.values, folder)
        if (entry.inputs or self.insert) and any(map(_has_unit, values.values())):
            given = from_document(document).node(self.node if self.insert else entry.inputs[0]).type
            known = {} if self.insert else entry.params
            plain = without_units(operation.Parameters, known | values, given)
            values = {name: value for name, value in plain.items() if name in values or value != known.get(name)}
        if not self.insert:
            cleared = dict.fromkeys(
                operation.Parameters.one_of if any(map(values.get, operation.Parameters.one_of)) else ()
            )
            operation.validate(entry.params | cleared | values)  # Its message names the fault, without asking again.
        settings = tuple(
            Setting(
                (Option(operation, ((name, Change.DEFAULT if value is None or value == {} else value),)),),
                words=f"{shown(self.values.get(name, value))} {_WHERE[self.by]}",
            )
            for name, value in values.items()
        )
        if self.insert:
            return Insert(Term((Option(operation),), settings), node=self.node, words=operation.label)
        return Set(settings, node=self.node, corrects=True, words=self.node)


def _has_unit(value: Any) -> bool:
    return any(map(has_unit, value if isinstance(value, list) else [value]))


def without_class_names(error: BadInput) -> str:
    """A message for someone at a form, who sees an operation's title and never its name in Python."""
    text = str(error)
    for name in sorted(catalogue(), key=len, reverse=True):
        text = re.sub(rf"\b{name}\b", f"'{title(name)}'", text.removeprefix(f"{name}: "))
    return text


def preparations_lacking(document: Document) -> list[tuple[str, Op]]:
    """Each node that a preparation could follow, and that preparation."""
    found = (
        (entry.inputs[0], rail.preparation)
        for entry in document.nodes
        for rail in guardrails(operation_named(entry.op), Prepared)
        if all(earlier.op != rail.preparation.name() for earlier in lineage(document, entry.id))
    )
    return list(dict.fromkeys(found))


class EditGate(Gate):
    """The gate for what is done with the mouse."""

    def require_readable(self, path: str) -> None:
        """Every path here is the user's own entry, or on show already."""


def judge(edit: Edit, transcript: Transcript, folder: Path, out: Path) -> Verdict:
    """Raises `BadInput` for a value that can't be. The only question that it asks is to confirm."""
    if not (current := transcript.current):
        raise BadInput("There is no picture to edit.")
    gate = EditGate(transcript, (), folder, out)
    outcome = resolve([Utterance([edit.command(current, folder)], (edit.by,))], history_of(transcript))
    if outcome.unmet and edit.insert:
        raise BadInput(f"Nothing that is made from {edit.node!r} lacks {outcome.unmet[0]}.")
    if outcome.unmet:
        raise BadInput("That step was only written to a file, and is no part of the picture.")
    verdict = submit(gate, outcome, outcome.doubts)
    if verdict.run is None:
        raise BadInput(" ".join(question.text for question in verdict.questions))
    return verdict


def edited(document: Document, edit: Edit) -> Document:
    """What the picture would become, for a preview."""
    run = judge(edit, Transcript(shown=[document]), Path.cwd(), Path.cwd()).run
    assert run
    return run.workflow

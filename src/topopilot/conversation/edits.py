"""Changes made with a form or a slider. They pass the same gate as words do, and their origin is `answer`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from topopilot.conversation.documents import entry_named, lineage, with_absolute_paths
from topopilot.conversation.gate import Gate, Verdict
from topopilot.conversation.origins import Witness
from topopilot.conversation.report import shown
from topopilot.conversation.transcript import Transcript
from topopilot.errors import BadInput
from topopilot.language.standing import Standing, in_data_units
from topopilot.language.vocabulary.roles import Op, Role, Slot, guardrails, role
from topopilot.workflow.file import Document, NodeEntry
from topopilot.workflow.guardrails import Matches, OnPreparation, Prepared
from topopilot.workflow.registry import operation_named
from topopilot.workflow.sketch import Sketch
from topopilot.workflow.workflow import Origin, fresh_name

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


def preparations_lacking(document: Document) -> list[tuple[str, Op]]:
    """Each node that a preparation could follow, and that preparation."""
    found = (
        (entry.inputs[0], rail.preparation)
        for entry in document.nodes
        for rail in guardrails(operation_named(entry.op), Prepared)
        if all(earlier.op != rail.preparation.name() for earlier in lineage(document, entry.id))
    )
    return list(dict.fromkeys(found))


def edited(document: Document, edit: Edit) -> Document:
    """A copy with the edit made, and not yet checked."""
    document = document.model_copy(deep=True)
    entry = _inserted(document, edit) if edit.insert else entry_named(document, edit.node)
    operation = operation_named(entry.op)
    for follower, parameter in list(_followers(document, entry)):
        if parameter in edit.values:
            _set(follower, parameter, edit)
    stale = [name for name, origin in entry.origins.items() if origin.kind == "file"] if "path" in edit.values else []
    if any(edit.values.get(name) for name in operation.Parameters.one_of):
        stale += operation.Parameters.one_of
    for name in stale:
        entry.params.pop(name, None)
        entry.origins.pop(name, None)
    for name in edit.values:
        _set(entry, name, edit)
    return document


def _set(entry: NodeEntry, name: str, edit: Edit) -> None:
    value = entry.params[name] = edit.values[name]
    unset = value is None or value == {}
    entry.origins[name] = Origin("default") if unset else Origin("answer", f"{shown(value)} {_WHERE[edit.by]}")


def _inserted(document: Document, edit: Edit) -> NodeEntry:
    operation = operation_named(edit.insert)
    if (edit.node, operation) not in preparations_lacking(document):
        raise BadInput(f"Nothing that is made from {edit.node!r} lacks {operation.label}.")
    name = fresh_name(operation.label, {entry.id for entry in document.nodes})
    for entry in document.nodes:
        for rail in guardrails(operation_named(entry.op), Prepared):
            if rail.preparation is operation and entry.inputs[0] == edit.node:
                entry.inputs[0] = name
                entry.origins.pop(rail.waiver, None)
    new = NodeEntry(id=name, op=edit.insert, inputs=[edit.node])
    document.nodes.insert(document.nodes.index(entry_named(document, edit.node)) + 1, new)
    return new


def _followers(document: Document, leader: NodeEntry) -> Iterator[tuple[NodeEntry, str]]:
    """The looks in its pane that match its own, as a guardrail has them do."""
    for view in (view for view in document.views if leader.id in view):
        for entry in (entry_named(document, name) for name in view):
            for rail in guardrails(operation_named(entry.op), Matches):
                if rail.other.name() == leader.op and entry.params[rail.parameter] == leader.params[rail.parameter]:
                    yield entry, rail.parameter


class _Ledger(Witness):
    """Each value's origin is the one on record: the edit's, or that of an earlier turn."""

    def __init__(self, origins: Mapping[Sketch, Mapping[str, Origin]], standing: Standing, folder: Path) -> None:
        super().__init__((), standing, folder, ())
        self._origins = origins

    def origin(self, sketch: Sketch, name: str) -> Origin | None:
        return self._origins[sketch].get(name)

    def waiver(self, sketch: Sketch, rail: OnPreparation) -> Origin | None:
        return self._origins[sketch].get(rail.waiver)

    def in_force(self, rail: Prepared, sketch: Sketch) -> bool:
        """An edit changes what it names, and prepares nothing else."""
        return False


class EditGate(Gate):
    def __init__(self, transcript: Transcript, folder: Path, out: Path) -> None:
        super().__init__(transcript, (), folder, out)
        self._origins: dict[Sketch, Mapping[str, Origin]] = {}

    def judge(self, edit: Edit) -> Verdict:
        """Raises `BadInput` for a value that can't be. The only question that it asks is to confirm."""
        if not (current := self.transcript.current):
            raise BadInput("There is no picture to edit.")
        edit = edit.model_copy(update={"values": with_absolute_paths(edit.values, self.folder)})
        earlier = current.model_copy(update={"nodes": [_still_in_force(entry) for entry in current.nodes]})
        document, steps = edited(earlier, edit), dict[str, str]()
        if all(e.id != edit.node for view in document.views for name in view for e in lineage(document, name)):
            raise BadInput("That step was only written to a file, and is no part of the picture.")
        for entry in document.nodes:
            operation = operation_named(entry.op)
            operation.validate(entry.params)  # Its message names the fault, without asking again.
            given = {name for name, origin in entry.origins.items() if origin.kind != "default"}
            values = {name: value for name, value in entry.params.items() if name in given}
            steps[entry.id], checked = self.add(operation, [steps[n] for n in entry.inputs], values, {})
            self._origins[checked.sketch] = entry.origins
        views = [[steps[name] for name in view] for view in document.views]
        verdict = self.submit(views, doubts=list(_carried(document, edit)))
        if verdict.run is None:
            raise BadInput(" ".join(question.text for question in verdict.questions))
        return verdict

    def require_readable(self, path: str) -> None:
        """Every path here is the user's own entry, or on show already."""

    def _witness(self) -> Witness:
        return _Ledger(self._origins, self.standing, self.folder)


def _still_in_force(entry: NodeEntry) -> NodeEntry:
    origins = {name: replace(o, kept=o.kind not in ("file", "default")) for name, o in entry.origins.items()}
    return entry.model_copy(update={"origins": origins})


def _carried(document: Document, edit: Edit) -> Iterator[str]:
    """A value in the data's units doesn't pass to other data unasked."""
    changed = entry_named(document, edit.node)
    if edit.insert or role(operation_named(changed.op)) not in (Role.LOADER, Role.DERIVATION):
        return
    for entry in (entry for entry in document.nodes if entry is not changed and changed in lineage(document, entry.id)):
        operation = operation_named(entry.op)
        for name, value in entry.params.items():
            is_length = (
                "path" in edit.values and getattr(operation.Parameters.meanings().get(name), "unit", "") == "length"
            )
            if value is not None and (is_length or in_data_units(Slot(operation, name), entry.params)):
                yield f"{name} = {shown(value)} for the {operation.label} is in the units of the data before this edit"

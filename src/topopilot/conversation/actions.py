"""What can be done with the mouse, besides editing a node. Each action passes the resolver and the gate."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from topopilot.commands.composing import Compose
from topopilot.commands.page import changed_settings
from topopilot.commands.plan import Item, Plan, PlanNode, chain_of, outline, plan_of, same_source, with_inputs
from topopilot.commands.rearranging import add_after, add_layer, of_same_data, take_out
from topopilot.commands.resolution import Export, Utterance
from topopilot.commands.resolver import resolve
from topopilot.commands.roles import FigureSettings, PaneSettings, Slot, guardrails
from topopilot.conversation.action_words import command_for
from topopilot.conversation.documents import entry_named, with_absolute_paths
from topopilot.conversation.edits import Edit, EditGate, judge
from topopilot.conversation.gate import Gate, Verdict
from topopilot.conversation.submitting import history_of, submit
from topopilot.conversation.transcript import Transcript
from topopilot.errors import BadInput
from topopilot.formats.suffixes import suffix_of
from topopilot.reports.wording import title
from topopilot.workflow.file import Document
from topopilot.workflow.guardrails import Prepared
from topopilot.workflow.quantities import has_unit
from topopilot.workflow.registry import operation_named
from topopilot.workflow.workflow import Origin

_IN_THE_FORM = Origin("answer", "in the form")
_PICTURES_SEARCHED = 30


class PlanChange(BaseModel, ABC):
    """An action that changes the plan of the current picture."""

    @abstractmethod
    def words(self, document: Document | None) -> str:
        """What stands for it in the conversation if it is refused, when there is no command that does it."""

    @abstractmethod
    def apply(self, plan: Plan, document: Document, gate: Gate) -> None:
        """Change the plan of the current picture, which is `document`."""

    def verdict(self, gate: Gate) -> Verdict:
        """Raises `BadInput` if it can't be done. The only question that it asks is to confirm."""
        if not (current := gate.transcript.current):
            raise BadInput("There is no picture to edit.")
        self.apply(plan := plan_of(current), current, gate)
        return _submitted(_composed(plan), gate)


class AddStep(PlanChange):
    """A new step that takes the result of `node`, and those of any `others`.

    `preparation` holds the values of the preparation that a guardrail wants before it. With none, that is declined.
    """

    kind: Literal["add"] = "add"
    node: str
    operation: str
    values: dict[str, Any] = {}
    others: tuple[str, ...] = ()
    preparation: dict[str, Any] = {}

    def words(self, document: Document | None) -> str:
        return f"Add the step {title(self.operation)!r}"

    def apply(self, plan: Plan, document: Document, gate: Gate) -> None:
        operation = operation_named(self.operation)
        given, *others = (chain_of(document, entry_named(document, name).id) for name in (self.node, *self.others))
        node = _with_values(PlanNode(operation, others=others), self.values, gate.folder)
        rail = next(iter(guardrails(operation, Prepared)), None)
        first = _with_values(PlanNode(rail.preparation), self.preparation, gate.folder) if rail else None
        add_after(plan, given, node, first if first and first.values else None, _IN_THE_FORM)


class RemoveStep(PlanChange):
    """Takes a step out. For an embedding, that hides its layer."""

    kind: Literal["remove"] = "remove"
    node: str

    def words(self, document: Document | None) -> str:
        return f"Remove the {self.node.replace('_', ' ')}"

    def apply(self, plan: Plan, document: Document, gate: Gate) -> None:
        take_out(plan, entry_named(document, self.node).id, Origin("answer", "removed on its card"))
        if not plan.items:
            raise BadInput("That would leave nothing to show. Add another layer first, or start a new conversation.")


class ShowLayer(PlanChange):
    """Brings back one of the `hidden_layers`, by its number among them."""

    kind: Literal["show"] = "show"
    number: int = Field(ge=0)

    def words(self, document: Document | None) -> str:
        return "Show a hidden layer"

    def apply(self, plan: Plan, document: Document, gate: Gate) -> None:
        hidden = hidden_layers(gate.transcript)
        if self.number >= len(hidden):
            raise BadInput("That layer is no longer among the hidden ones.")
        item = hidden[self.number]
        for node in with_inputs(item.nodes):
            node.source_id = ""  # Its names are those of an earlier picture.
        add_layer(plan, item, of_same_data(plan, item))


class SetPage(PlanChange):
    """New settings for a pane, counted from 0, or with none for the figure. Null stands for a default."""

    kind: Literal["page"] = "page"
    pane: int | None = Field(default=None, ge=0)
    values: dict[str, Any]

    def words(self, document: Document | None) -> str:
        owner = "the figure" if self.pane is None else f"pane {self.pane + 1}"
        return f"Set the {' and the '.join(name.replace('_', ' ') for name in self.values)} of {owner}"

    def apply(self, plan: Plan, document: Document, gate: Gate) -> None:
        if self.pane is None:
            plan.figure = changed_settings(FigureSettings, plan.figure, self.values)
        elif self.pane >= len(plan.panes):
            raise BadInput(f"The picture has no pane {self.pane + 1}.")
        else:
            for item in plan.panes[self.pane]:
                item.pane_settings = changed_settings(PaneSettings, item.pane_settings, self.values)


class RunDraft(BaseModel):
    """Runs the draft that waits for a yes, with other `values` for some of its nodes."""

    kind: Literal["draft"] = "draft"
    values: dict[str, dict[str, Any]] = Field(min_length=1)

    def words(self, document: Document | None) -> str:
        return "Run the draft with other values"

    def verdict(self, gate: Gate) -> Verdict:
        """It writes the files and asks the question that the draft would have."""
        pending = gate.transcript.pending
        if not pending or not (run := pending.run) or run.undoes:
            raise BadInput("No draft is waiting.")
        document, asked = run.workflow, run.asked
        plan = plan_of(document if run.shows else None)
        written = [chain_of(document, file.node) if file.node else [] for file in run.saves]
        asked_of = [chain_of(asked.workflow, name) for name in asked.nodes] if asked else []
        entries = {name: entry_named(document, name) for name in self.values}
        origins = {entry.id: entry.origins for entry in document.nodes}
        for chain in (*(item.nodes for item in plan.items), *written, *asked_of):
            for node in with_inputs(chain):
                node.origins |= {n: o for n, o in origins.get(node.source_id, {}).items() if n in node.origins}
                if node.source_id in entries and entries[node.source_id].op == node.operation.name():
                    _with_values(node, self.values[node.source_id], gate.folder)
                node.source_id = ""  # Its name is the draft's, and may be another node's in the picture.
        exports = tuple(
            Export(file.what, "" if file.numbered else file.path, suffix_of(file.path), file.options, chain)
            for file, chain in zip(run.saves, written, strict=True)
        )
        command = _composed(plan) if run.shows else Compose(exact=True)
        command = replace(command, exports=exports, query=asked.query if asked else None, asked_of=tuple(asked_of))
        return _submitted(command, EditGate(gate.transcript, pending.messages, gate.folder, gate.out))


NamedAction = Annotated[AddStep | RemoveStep | ShowLayer | SetPage | RunDraft, Field(discriminator="kind")]
Action = Edit | PlanChange | RunDraft


def judged(action: Action, transcript: Transcript, folder: Path, out: Path) -> tuple[Verdict, str]:
    """The gate's verdict on an action, and the command that does the same. Raises `BadInput` if it can't be done."""
    gate = EditGate(transcript, (), folder, out)
    verdict = judge(action, transcript, folder, out) if isinstance(action, Edit) else action.verdict(gate)
    assert verdict.run
    is_same = plan_of(verdict.run.workflow).outline() == plan_of(transcript.current).outline()
    if is_same or not verdict.run.shows:
        return verdict, action.words(transcript.current)
    return verdict, command_for(
        verdict.run.workflow, gate, transcript.pending if isinstance(action, RunDraft) else None
    )


def previewed(action: PlanChange, document: Document, folder: Path) -> Document:
    """What the picture would become."""
    run = action.verdict(EditGate(Transcript(shown=[document]), (), folder, folder)).run
    assert run
    return run.workflow


def hidden_layers(transcript: Transcript) -> list[Item]:
    """The layers that recent turns took away with nothing in their place, while their data stays on show."""
    found: dict[str, Item] = {}
    for before, after in pairwise(transcript.shown[-_PICTURES_SEARCHED:]):
        if sum(map(len, after.views)) < sum(map(len, before.views)):
            had, kept = ({outline(item.nodes): item for item in plan_of(one).items} for one in (before, after))
            found |= {key: item for key, item in had.items() if key not in kept and kept.keys() <= had.keys()}
    shown = plan_of(transcript.current).items if found else []
    return [
        item
        for item in found.values()
        if any(same_source(item.chain[0], other.chain[0]) for other in shown)
        and not any(_is_alike(item, other) for other in shown)
    ]


def _is_alike(one: Item, other: Item) -> bool:
    """Whether they draw the same result in the same way, whatever their looks."""
    return outline(one.chain) == outline(other.chain) and one.nodes[-1].operation is other.nodes[-1].operation


def _with_values(node: PlanNode, entered: Mapping[str, Any], folder: Path) -> PlanNode:
    values, alternatives = with_absolute_paths(entered, folder), node.operation.Parameters.one_of
    stale = [name for name, origin in node.origins.items() if "path" in values and origin.kind == "file"]
    for name in (*stale, *values, *(alternatives if any(map(values.get, alternatives)) else ())):
        node.unset(name)
    for name, value in values.items():
        if value not in (None, {}):
            node.set(name, value, _IN_THE_FORM)
        if has_unit(value) and (flag := Slot(node.operation, name).meaning.absolute_unless):
            node.origins[flag] = _IN_THE_FORM  # The unit settles it.
    return node


def _composed(plan: Plan) -> Compose:
    """The command that makes the picture just this plan."""
    panes = tuple(tuple(item.nodes for item in pane) for pane in plan.panes)
    settings = tuple(dict.fromkeys(PaneSettings.Parameters.model_fields) | one for one in plan.pane_settings)
    figure = dict.fromkeys(FigureSettings.Parameters.model_fields) | dict(plan.figure)
    return Compose(panes, plan.step, exact=True, pane_settings=settings, figure=figure)


def _submitted(command: Compose, gate: Gate) -> Verdict:
    resolution = resolve([Utterance([command], ("form",))], history_of(gate.transcript))
    verdict = submit(gate, resolution, resolution.doubts)
    if verdict.run is None:
        raise BadInput(" ".join(question.text for question in verdict.questions))
    return verdict

"""An edit as a model or an MCP host proposes it: nodes as in a workflow file, and what to draw, write and ask."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from topopilot.commands.composing import Compose
from topopilot.commands.page import changed_settings
from topopilot.commands.plan import Chain, PlanNode, plan_node_of
from topopilot.commands.resolution import Export, Open, Utterance
from topopilot.commands.resolver import resolve
from topopilot.commands.roles import FigureSettings, PaneSettings, guardrails
from topopilot.commands.types import Output
from topopilot.conversation.documents import paths_in, with_absolute_paths
from topopilot.conversation.gate import Gate, Verdict
from topopilot.conversation.sketching import Checked, check, validated
from topopilot.conversation.submitting import history_of, submit
from topopilot.errors import BadInput, BadParameter, explain
from topopilot.formats.options import ExportOptions
from topopilot.formats.source import absolute
from topopilot.workflow.guardrails import OnPreparation, Unprepared
from topopilot.workflow.node import Embedding
from topopilot.workflow.query import Query
from topopilot.workflow.registry import operation_named

AnyArguments = TypeVar("AnyArguments", bound=BaseModel)
MOST_NODES = 200


class Arguments(BaseModel):
    """What a tool takes. An unknown key is an error, and is never passed over."""

    model_config = ConfigDict(extra="forbid")


class ProposedNode(Arguments):
    id: str = Field(min_length=1, max_length=80, description="A new name, or that of a node to change.")
    op: str = Field(default="", description="The operation. Leave it out to change a node's params or inputs.")
    inputs: tuple[str, ...] = ()
    params: dict[str, Any] = Field(default={}, description="Null puts a parameter back to its default.")
    waives: tuple[str, ...] = Field(default=(), description="The waivers of guardrails that the user chose.")


class ProposedFile(ExportOptions):
    what: Output
    path: str = Field(default="", description="Only if the user named one.")
    suffix: str = Field(
        default="", pattern=r"^(\.\w+){0,2}$", description="For data with no path: the format, such as .csv."
    )
    node: str = Field(default="", description="For data: the node whose result is written.")


class Proposal(Arguments):
    nodes: tuple[ProposedNode, ...] = Field(default=(), max_length=MOST_NODES, description="Inputs come first.")
    views: tuple[tuple[str, ...], ...] | None = Field(
        default=None,
        description="For each pane, the ids of all its embeddings. Leave it out to keep the panes as they are.",
    )
    panes: tuple[dict[str, Any], ...] = Field(default=(), description="For each pane, the Pane settings that change.")
    figure: dict[str, Any] = Field(default={}, description="The Figure settings that change.")
    time_step: int | None = Field(default=None, ge=0, description="The time step to show, by its position from 0.")
    files: tuple[ProposedFile, ...] = Field(default=(), description="What to write.")
    query: Query | None = Field(default=None, description="A question about results.")
    about: tuple[str, ...] = Field(
        default=(), max_length=8, description="The nodes that the query is put to: no embeddings."
    )


def parsed(model: type[AnyArguments], arguments: Mapping[str, Any]) -> AnyArguments:
    """Raises `BadInput` with every fault in a tool's arguments."""
    try:
        return model.model_validate(arguments)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors()[:20])
        raise BadInput("\n".join(faults)) from None


class ProposedWorkflow:
    """The gate's current picture with a proposal's nodes applied. Making one raises `BadInput` with all their faults.

    `unaccounted` lists, for each proposed node, the values and waivers that are new. The caller gives each of them an
    origin in `nodes` before it asks for the `verdict`. Values that are lacking are no fault: the user is asked.
    """

    keeps_unused: ClassVar[bool] = False
    """Whether nodes may be there for later, with nothing that draws, writes or asks about them yet."""

    def __init__(self, gate: Gate, proposal: Proposal) -> None:
        self._gate, self.proposal, current = gate, proposal, gate.transcript.current
        entries = current.nodes if current else []
        self.nodes = {entry.id: replace(plan_node_of(entry), name=entry.id) for entry in entries}
        self.inputs = {entry.id: tuple(entry.inputs) for entry in entries}
        self.unaccounted: dict[str, list[str]] = {}
        self._checked: dict[str, Checked | None] = {}
        self._faults: list[str] = []
        for node in proposal.nodes:
            try:
                self._apply(node)
            except BadInput as error:
                self._faults.append(f"{node.id}: {error}")
                self._checked[node.id] = None
        views = [list(view) for view in current.views] if current else []
        is_edited = any(name in self.unaccounted for view in views for end in view for name in self.lineage(end))
        keeps_panes = is_edited or (views and (proposal.time_step is not None or proposal.panes or proposal.figure))
        self.views = proposal.views or (views if keeps_panes else None)
        self._check_uses()
        if self._faults:
            raise BadInput("\n".join(dict.fromkeys(self._faults)))

    @property
    def ends(self) -> list[str]:
        """The nodes that are drawn, written or asked about."""
        written = (file.node for file in self.proposal.files if file.node)
        return [*(name for view in self.views or () for name in view), *written, *self.proposal.about]

    def lineage(self, name: str) -> list[str]:
        """The node and all that it is made from."""
        found = [name]
        for known in found:
            found += [given for given in self.inputs.get(known, ()) if given not in found]
        return found

    def chain(self, name: str) -> Chain:
        first, *others = [self.chain(given) for given in self.inputs[name]] or [[]]
        return [*first, replace(self.nodes[name], others=others)]

    def checked(self, name: str) -> Checked:
        found = self._check(name)
        assert found
        return found

    def verdict(self, doubts: Sequence[str] = (), exact: bool = False) -> Verdict:
        """Puts it through the resolver and the gate. With `exact`, nothing that is in force is added to it."""
        proposal, folder = self.proposal, self._gate.folder
        for planned in self.nodes.values():
            for name, meaning in planned.operation.Parameters.meanings().items():
                if meaning.absolute_unless in planned.values and name in planned.origins:
                    planned.origins.setdefault(meaning.absolute_unless, planned.origins[name])
        exports = tuple(
            Export(
                file.what,
                file.path and absolute(file.path, folder),
                file.suffix,
                _options(file),
                self.chain(file.node) if file.node else [],
            )
            for file in proposal.files
        )
        panes = tuple(tuple(map(self.chain, view)) for view in self.views) if self.views else None
        about = tuple(map(self.chain, proposal.about))
        command = Compose(
            panes, proposal.time_step, exports, proposal.query, about, exact, proposal.panes, proposal.figure
        )
        try:
            outcome = resolve([Utterance([command])], history_of(self._gate.transcript))
        except Open as obstacle:
            return Verdict([obstacle.question])
        return submit(self._gate, outcome, [*doubts, *outcome.doubts])

    def _apply(self, node: ProposedNode) -> None:
        old = self.nodes.get(node.id)
        if node.id in self.unaccounted:
            raise BadInput("this id is given twice.")
        if not (node.op or old):
            raise BadInput(f"a new node needs an op. The nodes that exist are: {', '.join(self.nodes) or 'none'}.")
        is_change = old is not None and node.op in ("", old.operation.name())
        planned = old if old and is_change else PlanNode(operation_named(node.op), name=node.id)
        params = with_absolute_paths(node.params, self._gate.folder)
        new = {name: value for name, value in params.items() if value is not None and value != planned.values.get(name)}
        stale = [name for name, value in params.items() if value is None]
        stale += [rival for name in new for rival in planned.operation.Parameters.rivals(name)]
        # What was read from the former file says nothing of another one.
        stale += [
            name
            for name, origin in planned.origins.items()
            if "path" in new and (origin.kind == "file" or (node.op and name not in params))
        ]
        # A threshold with no unit is a fraction, whatever the one before it was.
        meanings = planned.operation.Parameters.meanings()
        stale += [flag for name in new if name in meanings and (flag := meanings[name].absolute_unless) not in params]
        for name in stale:
            planned.unset(name)
        planned.values |= new
        self.nodes[node.id] = planned
        self.inputs[node.id] = node.inputs or (self.inputs[node.id] if is_change else ())
        self.unaccounted[node.id] = [*new, *node.waives]
        waivers = [rail.waiver for rail in guardrails(planned.operation, OnPreparation)]
        if strange := [waiver for waiver in node.waives if waiver not in waivers]:
            raise BadInput(
                f"{planned.operation.name()} has no waiver {strange[0]!r}. It has: {', '.join(waivers) or 'none'}."
            )

    def _check(self, name: str) -> Checked | None:
        """None if the node or one of its inputs has a fault, which is noted once."""
        if name in self._checked:
            return self._checked[name]
        self._checked[name] = None
        if name not in self.nodes:
            self._faults.append(f"There is no node {name!r}. The nodes are: {', '.join(self.nodes) or 'none'}.")
            return None
        if any(name in self.lineage(given) for given in self.inputs[name]):
            self._faults.append(f"{name}: it is made from itself.")
            return None
        planned, inputs = self.nodes[name], [self._check(given) for given in self.inputs[name]]
        try:
            for path in paths_in(planned.values):
                self._gate.require_readable(path)
            sketches = [given.sketch for given in inputs if given]
            if len(sketches) < len(inputs):
                self._faults += [f"{name}: {fault}" for fault in validated(planned.operation, planned.values)[1]]
                return None
            checked = check(planned.operation, sketches, planned.values)
        except (BadInput, OSError) as error:
            self._faults.append(f"{name}: {explain(error)}")
            return None
        self._faults += [f"{name}: {_with_choices(fault)}" for fault in checked.faults]
        self._faults += [f"{name}: {fault}" for fault in self._broken_guardrails(name, checked)]
        # A value with a unit is a number in the data's own by now, and may have settled another value with it.
        for parameter, value in checked.sketch.values.items():
            if parameter in planned.values or parameter not in checked.from_file:
                planned.values[parameter] = value
        self._checked[name] = checked
        return checked

    def _broken_guardrails(self, name: str, checked: Checked) -> Iterator[str]:
        planned = self.nodes[name]
        for rail in guardrails(planned.operation, Unprepared):
            if not rail.holds(checked.sketch, ()) and rail.waiver not in (
                *planned.origins,
                *self.unaccounted.get(name, ()),
            ):
                yield f"{rail.rule} If they did, put {rail.waiver!r} in `waives`."

    def _check_uses(self) -> None:
        proposal = self.proposal
        for name in (*(self.nodes if self.keeps_unused else self.unaccounted), *self.ends):
            self._check(name)
        drawn = [name for view in self.views or () for name in view]
        for name in (name for name in self.ends if name in self.nodes):
            if (name in drawn) != issubclass(self.nodes[name].operation, Embedding):
                wanted = "Draw it with an Embed operation" if name in drawn else "Name the node that it draws"
                self._faults.append(f"{name}: views hold embeddings, and files and queries take results. {wanted}.")
        for owner, changes in (*((PaneSettings, one) for one in proposal.panes), (FigureSettings, proposal.figure)):
            try:
                changed_settings(owner, {}, changes)
            except BadInput as error:
                self._faults.append(str(error))
        used = {name for end in self.ends for name in self.lineage(end)}
        used |= self.nodes.keys() | self.unaccounted.keys() if self.keeps_unused else set()
        rules = {
            "Give views, files or a query.": not (self.views or proposal.files or proposal.query or self.keeps_unused),
            "A pane in views is empty.": not all(self.views or ()),
            "There are more panes than views.": len(proposal.panes) > len(self.views or ()),
            "A query goes with `about`.": bool(proposal.query) != bool(proposal.about),
            "A file of data names a node, and no other file does.": any(
                (file.what == "data") != bool(file.node) for file in proposal.files
            ),
            "Only a file of data takes export options.": any(
                str(_options(file)) and file.what != "data" for file in proposal.files
            ),
        }
        self._faults += [rule for rule, is_broken in rules.items() if is_broken]
        self._faults += [
            f"{name}: nothing draws, writes or asks about it." for name in self.unaccounted if name not in used
        ]


def _options(file: ProposedFile) -> ExportOptions:
    return ExportOptions(**{name: getattr(file, name) for name in ExportOptions.model_fields})


def _with_choices(fault: BadParameter) -> str:
    return f"{fault} The choices are: {', '.join(fault.choices)}." if fault.choices else str(fault)

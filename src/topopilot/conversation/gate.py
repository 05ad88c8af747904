"""The gate. Every orchestrator reaches the workflow through it, and nothing runs that it hasn't passed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from topopilot.conversation.destinations import Destinations, Wish
from topopilot.conversation.origins import Witness
from topopilot.conversation.report import outline
from topopilot.conversation.sketching import Checked, check
from topopilot.conversation.transcript import Message, Run, Transcript
from topopilot.data.scene import Camera
from topopilot.errors import BadInput
from topopilot.language.roles import Op, Slot
from topopilot.language.standing import Standing
from topopilot.workflow.file import Document, from_document, to_document
from topopilot.workflow.guardrails import Guardrail, OnPreparation, Prepared
from topopilot.workflow.node import Embedding, Node
from topopilot.workflow.panes import clash
from topopilot.workflow.parameters import Question
from topopilot.workflow.sketch import Sketch
from topopilot.workflow.workflow import Origin, Workflow, fresh_name

_CONFIRMED = Origin("answer", "yes")
_SIDE_BY_SIDE = (("side by side", "each in its own pane"),)


class Blocked(BadInput):
    """A guardrail was broken. The orchestrator, not the user, must mend that."""


@dataclass
class Verdict:
    """Either questions that come first, or a run. With questions too, the run waits for a yes."""

    questions: list[Question] = field(default_factory=list)
    run: Run | None = None
    shows_plan: bool = False


class Gate:
    """Serves one turn. `messages` are those of the request in hand: its first, and the answers since."""

    def __init__(self, transcript: Transcript, messages: Sequence[Message], folder: Path, out: Path) -> None:
        self.transcript, self.messages, self.folder, self._out = transcript, messages, folder, out
        self.standing = Standing(transcript.shown)
        self._steps: dict[str, Checked] = {}

    def add(
        self, operation: Op, inputs: Sequence[str], values: Mapping[str, Any], quotes: Mapping[str, tuple[str, ...]]
    ) -> tuple[str, Checked]:
        checked = check(operation, [self._step(name).sketch for name in inputs], values, quotes)
        name = fresh_name(operation.label, set(self._steps))
        self._steps[name] = checked
        return name, checked

    def _step(self, name: str) -> Checked:
        if name not in self._steps:
            raise BadInput(f"There is no step {name!r}. The steps are: {', '.join(self._steps) or 'none yet'}.")
        return self._steps[name]

    def submit(
        self,
        views: Sequence[Sequence[str]] | None,
        saves: Sequence[Wish] = (),
        step: int | None = None,
        doubts: Sequence[str] = (),
    ) -> Verdict:
        """With no `views`, the saves are of the current picture. `doubts` make it ask before it runs."""
        panes = [[self._step(name).sketch for name in view] for view in views or ()]
        exported = {wish.step: self._step(wish.step).sketch for wish in saves if wish.step}
        review = _Review(self, self._witness())
        for pane in panes:
            review.look_at(pane, pane)
        review.look_at(list(exported.values()), [])
        if review.questions:
            return Verdict(list({question.topic: question for question in reversed(review.questions)}.values())[::-1])
        workflow = self._workflow(review, panes if views is not None else None, list(exported.values()), step)
        names = {name: workflow.ids[review.node(sketch)] for name, sketch in exported.items()}
        files = Destinations(workflow, self._out, review.witness)
        run = Run(workflow=to_document(workflow), saves=files.place(saves, names), shows=views is not None)
        return self._confirmed(run, [*doubts, *review.doubts], files.doubts)

    def undo(self, doubts: Sequence[str] = ()) -> Verdict:
        if len(self.transcript.shown) < 2:
            raise BadInput("There is no earlier picture to go back to.")
        return self._confirmed(Run(workflow=self.transcript.shown[-2], undoes=True), doubts, ())

    def _witness(self) -> Witness:
        paths = [step.sketch.values["path"] for step in self._steps.values() if "path" in step.sketch.values]
        flat = [path for given in paths for path in ([given] if isinstance(given, str) else given)]
        return Witness(self.messages, self.standing, self.folder, flat)

    def was_named(self, path: str) -> bool:
        return self._witness().typed(path) or any(use.step.values.get("path") == path for use in self.standing.uses())

    def checked(self, sketch: Sketch) -> Checked:
        return next(step for step in self._steps.values() if step.sketch is sketch)

    def _workflow(
        self, review: "_Review", panes: Sequence[Sequence[Sketch]] | None, exported: Sequence[Sketch], step: int | None
    ) -> Workflow:
        if panes is not None:
            views = [list(dict.fromkeys(map(review.node, pane))) for pane in panes]
            shown = Workflow(views, step=step, origins=review.origins)
        elif self.transcript.current:
            shown = from_document(self.transcript.current)
        elif exported:
            shown = Workflow()
        else:
            raise BadInput("There is nothing to save yet. Ask for a picture first.")
        nodes = dict(shown.nodes)
        for node in map(review.node, exported):
            if node not in nodes.values():
                nodes[fresh_name(node.label, set(nodes))] = node
        return Workflow(shown.views, nodes, self._cameras(shown), shown.step, {**review.origins, **shown.origins})

    def _cameras(self, workflow: Workflow) -> list[Camera | None]:
        """A pane keeps its camera while it shows the same file."""
        current, new = self.transcript.current, to_document(workflow)
        seen = zip(current.views, current.cameras, strict=False) if current else ()
        kept = {_first_path(current, view[0]): camera for view, camera in seen if current and camera}
        panes = zip(workflow.views, new.views, strict=True)
        return [None if pane[0].occupies == "pane" else kept.get(_first_path(new, view[0])) for pane, view in panes]

    @staticmethod
    def _confirmed(run: Run, doubts: Sequence[str], file_doubts: Sequence[str]) -> Verdict:
        if not doubts and not file_doubts:
            return Verdict(run=run)
        reasons = " ".join(f"{doubt.rstrip('.')}." for doubt in dict.fromkeys([*doubts, *file_doubts]))
        plan = f" This is what I would do:\n\n{outline(run)}\n\n" if doubts else " "
        choices = (("yes", "go ahead"), ("no", "do nothing"))
        return Verdict([Question("confirm", f"{reasons}{plan}Shall I go ahead?", choices)], run, bool(doubts))


def _first_path(document: Document, name: str) -> str:
    entry = next(entry for entry in document.nodes if entry.id == name)
    return _first_path(document, entry.inputs[0]) if entry.inputs else str(entry.params.get("path"))


class _Review:
    """The verifier's checks in code: origins, guardrails and overlays."""

    def __init__(self, gate: Gate, witness: Witness) -> None:
        self._gate, self.witness = gate, witness
        self.questions: list[Question] = []
        self.doubts: list[str] = []
        self.origins: dict[Node, dict[str, Origin]] = {}
        self._found: dict[Sketch, dict[str, Origin]] = {}
        self._nodes: dict[Sketch, Node] = {}

    def look_at(self, ends: Sequence[Sketch], pane: Sequence[Sketch]) -> None:
        for end in ends:
            for sketch in end.lineage():
                origins = self._found.setdefault(sketch, {})
                self._trace_values(sketch, origins)
                for rail in sketch.operation.guardrails:
                    self._enforce(rail, sketch, pane, origins)
        layers = [(s.operation, s.type) for s in pane if s.type and issubclass(s.operation, Embedding)]
        if reason := clash(layers):
            self.questions.append(Question("layout", f"{reason} Shall I show them side by side?", _SIDE_BY_SIDE))

    def _trace_values(self, sketch: Sketch, origins: dict[str, Origin]) -> None:
        checked = self._gate.checked(sketch)
        self.questions += checked.questions
        for name in sketch.operation.Parameters.model_fields:
            origin = self.witness.origin(sketch, name) if name in sketch.values else Origin("default")
            if name in checked.from_file and (not origin or origin.kept):
                origin = Origin("file")
            elif not origin or (origin.kind == "reading" and not issubclass(sketch.operation, Embedding)):
                self._challenge(sketch, name, origin)
                origin = _CONFIRMED
            origins[name] = origin

    def _challenge(self, sketch: Sketch, name: str, reading: Origin | None) -> None:
        value, operation = sketch.values[name], sketch.operation
        if reading:
            self.doubts.append(f"I read {reading.words!r} as {name} = {value}")
        elif Slot(operation, name).is_required:
            usual = operation.question(name, [given.type for given in sketch.inputs if given.type])
            offered = ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)
            self.questions.append(Question(usual.topic, usual.text, ((offered, "suggested"), *usual.choices)))
        else:
            self.doubts.append(f"You didn't give {name} = {value} for the {operation.label}")

    def _enforce(self, rail: Guardrail, sketch: Sketch, pane: Sequence[Sketch], origins: dict[str, Origin]) -> None:
        if rail.holds(sketch, pane):
            return
        if isinstance(rail, OnPreparation) and (waiver := self.witness.waiver(sketch, rail)):
            origins[rail.waiver] = waiver
        elif isinstance(rail, Prepared) and rail.question:
            self.questions.append(rail.question)
        elif not isinstance(rail, Prepared) or self.witness.in_force(rail, sketch):
            raise Blocked(rail.rule)

    def node(self, sketch: Sketch) -> Node:
        if sketch not in self._nodes:
            node = sketch.operation.build([self.node(given) for given in sketch.inputs], sketch.values)
            self._nodes[sketch] = node
            known = self.origins.setdefault(node, {})
            for name, origin in self._found[sketch].items():
                if name not in known or known[name].kept or known[name].kind == "default":
                    known[name] = origin
        return self._nodes[sketch]

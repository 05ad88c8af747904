"""The verifier's checks in code: origins, guardrails and overlays."""

from collections.abc import Mapping, Sequence

from topopilot.conversation.sketching import Checked
from topopilot.errors import BadInput
from topopilot.workflow.guardrails import OnPreparation, Prepared
from topopilot.workflow.node import Embedding, Node, PlanRule
from topopilot.workflow.panes import clash
from topopilot.workflow.parameters import Question
from topopilot.workflow.sketch import Sketch
from topopilot.workflow.workflow import Origin

CONFIRMED = Origin("answer", "yes")
"""The origin of a value in a draft that nobody gave, since the draft runs only after a yes."""
_SIDE_BY_SIDE = (("side by side", "each in its own pane"),)


class Blocked(BadInput):
    """A guardrail was broken. The orchestrator, not the user, must mend that."""


class Review:
    """Gathers the questions and doubts about some steps, and makes nodes of them."""

    def __init__(self, checked: Mapping[Sketch, Checked], given: Mapping[Sketch, Mapping[str, Origin]]) -> None:
        """`given` holds the origin of each value, and of each guardrail that was waived."""
        self._checked, self._given = checked, given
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
        layers = [(s.operation, s.values, s.type) for s in pane if s.type and issubclass(s.operation, Embedding)]
        if reason := clash(layers):
            self.questions.append(Question("layout", f"{reason} Shall I show them side by side?", _SIDE_BY_SIDE))

    def _trace_values(self, sketch: Sketch, origins: dict[str, Origin]) -> None:
        checked = self._checked[sketch]
        self.questions += checked.questions
        for name in sketch.operation.Parameters.model_fields:
            origin = self._given[sketch].get(name) if name in sketch.values else Origin("default")
            if name in checked.from_file and (not origin or origin.kept or origin.kind == "relayed"):
                origin = Origin("file")
            elif not origin:
                self.doubts.append(f"You didn't give {name} = {sketch.values[name]} for the {sketch.operation.label}")
                origin = CONFIRMED
            elif origin.kind == "reading" and not issubclass(sketch.operation, Embedding):
                self.doubts.append(f"I read {origin.words!r} as {name} = {sketch.values[name]}")
                origin = CONFIRMED
            origins[name] = origin

    def _enforce(self, rail: PlanRule, sketch: Sketch, pane: Sequence[Sketch], origins: dict[str, Origin]) -> None:
        if rail.holds(sketch, pane):
            return
        if isinstance(rail, OnPreparation) and (waiver := self._given[sketch].get(rail.waiver)):
            origins[rail.waiver] = waiver
        elif isinstance(rail, Prepared) and rail.question:
            self.questions.append(rail.question)
        elif not isinstance(rail, Prepared):
            raise Blocked(f"{sketch.operation.name()}: {rail.rule}")

    def node(self, sketch: Sketch) -> Node:
        if sketch not in self._nodes:
            node = sketch.operation.build([self.node(given) for given in sketch.inputs], sketch.values)
            self._nodes[sketch] = node
            known = self.origins.setdefault(node, {})
            for name, origin in self._found[sketch].items():
                if name not in known or known[name].kept or known[name].kind == "default":
                    known[name] = origin
        return self._nodes[sketch]

"""The gate for a host's proposals, and the workflow that comes of one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from topopilot.commands.roles import guardrails
from topopilot.conversation.gate import Gate, Verdict
from topopilot.conversation.proposals import Proposal, ProposedWorkflow
from topopilot.conversation.relay.folders import Folders
from topopilot.conversation.report import asking
from topopilot.conversation.transcript import Run, Transcript
from topopilot.errors import BadInput
from topopilot.workflow.file import Document, from_document, to_document
from topopilot.workflow.guardrails import Prepared
from topopilot.workflow.memory_budget import shortage
from topopilot.workflow.node import Embedding, Node
from topopilot.workflow.panes import clash
from topopilot.workflow.sketch import Sketch
from topopilot.workflow.workflow import Origin, Workflow

RELAYED = Origin("relayed")


class RelayGate(Gate):
    """It starts from the workflow `base`, if there is one, and keeps to the `folders`."""

    def __init__(self, folders: Folders, base: Document | None = None) -> None:
        super().__init__(Transcript(shown=[base] if base else []), (), folders.base, folders.out)
        self._folders = folders

    def is_named(self, path: str) -> bool:
        return bool(self._folders.writable_path(path))

    def require_readable(self, path: str) -> None:
        self._folders.readable_path(path)

    def computed(self, sketches: Mapping[str, Sketch]) -> Workflow:
        """Return the workflow of results that needn't be drawn or written, once they pass the gate's checks."""
        review = self._review()
        review.look_at(list(sketches.values()), [])
        if review.questions:
            raise BadInput(asking(review.questions))
        nodes = {name: review.node(sketch) for name, sketch in sketches.items()}
        if lack := shortage(list(nodes.values())):
            raise lack.error()
        return Workflow(nodes=nodes, origins=review.origins)


def relayed(gate: Gate, proposal: Proposal) -> Verdict:
    """Return the verdict on a proposal, taking the caller's word for every value and saying so in its origin."""
    proposed = ProposedWorkflow(gate, proposal)
    for name, parameters in proposed.unaccounted.items():
        proposed.nodes[name].origins |= dict.fromkeys(parameters, RELAYED)
    return proposed.verdict(exact=True)


def passed(verdict: Verdict) -> Run:
    """Return the verdict's run, or raise `BadInput` with what stands in its way."""
    if not verdict.run:
        raise BadInput(asking(verdict.questions))
    return verdict.run


class RelayedWorkflow(ProposedWorkflow):
    """A host's proposal. Each of its values counts as relayed, until the caller gives it another origin in `nodes`."""

    keeps_unused = True

    def __init__(self, gate: RelayGate, proposal: Proposal) -> None:
        super().__init__(gate, proposal)
        self._relay_gate = gate
        for name, planned in self.nodes.items():
            defaults = planned.operation.Parameters.defaults()
            planned.origins = {key: replace(origin, kept=False) for key, origin in planned.origins.items()}
            for key in {*planned.values, *self.unaccounted.get(name, ())}:
                if key in self.unaccounted.get(name, ()) or key not in planned.origins:
                    is_default = key in defaults and planned.value(key) == defaults[key]
                    planned.origins[key] = Origin("default") if is_default else RELAYED
            # Nothing is in force from earlier calls, so there is nothing for these waivers to decline.
            for rail in guardrails(planned.operation, Prepared):
                if not rail.question:
                    planned.origins.pop(rail.waiver, None)

    @property
    def results(self) -> list[str]:
        """The ids of the nodes that are no embeddings, inputs first."""
        names = (name for name, planned in self.nodes.items() if not issubclass(planned.operation, Embedding))
        return sorted(names, key=lambda name: len(self.lineage(name)))

    def check_panes(self) -> None:
        """Raise `BadInput` for views that no answer of the user's could mend."""
        for view in self.views or ():
            sketches = [self.checked(name).sketch for name in view]
            layers = [
                (one.operation, one.values, one.type)
                for one in sketches
                if one.type and issubclass(one.operation, Embedding)
            ]
            if reason := clash(layers):
                raise BadInput(f"{', '.join(view)}: {reason} Each list in `views` is one pane.")

    def document(self) -> Document:
        """Return all of its nodes, drawn or not, under the host's own ids. It raises unless they pass the gate."""
        gate, base = self._relay_gate, self._relay_gate.transcript.current
        computed = gate.computed({name: gate.sketch(self.chain(name)) for name in self.results})
        nodes, origins = dict(computed.nodes), dict(computed.origins)
        for name, planned in self.nodes.items():
            if name not in nodes:
                inputs = [nodes[given] for given in self.inputs[name]]
                nodes[name] = planned.operation.build(inputs, self.checked(name).sketch.values)
                origins[nodes[name]] = planned.origins
        picture = passed(self.verdict(exact=True)).workflow if self.views else base
        if not picture:
            return self._as_proposed(Workflow(nodes=nodes, origins=origins), ())
        drawn, views = from_document(picture), self.views or picture.views
        # A guardrail may have changed a look, or added a layer.
        nodes |= {name: drawn.nodes[name] for view in views for name in view if _is_like(drawn, name, nodes[name])}
        return self._as_proposed(drawn.changed(nodes=nodes, origins={**drawn.origins, **origins}), views)

    def _as_proposed(self, workflow: Workflow, views: Sequence[Sequence[str]]) -> Document:
        """Two ids may stand for equal nodes. Each keeps its own uses, so that it can be changed alone."""
        document = to_document(workflow)
        for entry in document.nodes:
            entry.inputs = list(self.inputs.get(entry.id, entry.inputs))
        for listed, own in zip(document.views, views, strict=True):
            names = {workflow.nodes[name]: name for name in own}
            listed[:] = [names.get(workflow.nodes[name], name) for name in listed]
        return document


def _is_like(workflow: Workflow, name: str, node: Node) -> bool:
    other = workflow.nodes.get(name)
    return other is not None and type(other) is type(node) and other.inputs == node.inputs

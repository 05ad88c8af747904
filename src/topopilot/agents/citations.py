"""Holds a model's proposal to what it cites. What fails here is shown to the user as a draft."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from topopilot.agents.cited_proposal import CitedNode, CitedProposal
from topopilot.agents.cited_values import Citations, numbers_in
from topopilot.agents.excerpts import Excerpt, LexedMessage, Span
from topopilot.commands.carried import CarriedSettings
from topopilot.commands.plan import Item, plan_of, same_source
from topopilot.commands.roles import FigureSettings, PaneSettings, Role, Slot, guardrails
from topopilot.commands.types import DataPhrase, Term
from topopilot.conversation.documents import entry_named, paths_in
from topopilot.conversation.gate import Gate
from topopilot.conversation.proposals import ProposedWorkflow
from topopilot.conversation.review import CONFIRMED
from topopilot.conversation.understanding import context_for
from topopilot.formats.source import absolute
from topopilot.grammar.paths import find_paths
from topopilot.grammar.reading import Context
from topopilot.workflow.guardrails import OnPreparation, Prepared, ShownWith
from topopilot.workflow.node import Embedding
from topopilot.workflow.workflow import Origin


class CitationCheck:
    """Gives each new value of the proposed workflow its origin, and gathers what the user must look at first.

    `doubts` are the parts that the user's words don't bear out. `uncited` are the numbers, paths, negations and names
    of results in those words that the proposal neither cites nor lists, and `unused` those that it lists as asides.
    """

    def __init__(self, gate: Gate, proposal: CitedProposal, workflow: ProposedWorkflow | None) -> None:
        """An undo has no `workflow`."""
        self._gate, self._proposal = gate, proposal
        names = context_for(gate.transcript, gate.messages, gate.folder).names
        contexts = (Context(find_paths(one.text, gate.folder), names) for one in gate.messages)
        messages = [
            LexedMessage(one.text, context, bool(one.answering))
            for one, context in zip(gate.messages, contexts, strict=True)
        ]
        self._cited = Citations(messages)
        self._carried = CarriedSettings(gate.transcript.history)
        self.doubts = self._cited.doubts
        if workflow:
            self._workflow = workflow
            for node in proposal.nodes:
                self._check_node(node)
            self._check_views()
            self._check_outputs()
        else:
            self._cited.require(proposal.cites.get("undo", ""), "going back")
        for words in (*proposal.ruled_out, *proposal.unused):
            self._cited.set_aside(words)
        self.unused = tuple(str(excerpt) for words in proposal.unused for excerpt in self._cited.find(words)[:1])
        for words in proposal.ruled_out if workflow else ():
            self._check_ruled_out(words)
        planned_nodes = [workflow.nodes[n] for end in workflow.ends for n in workflow.lineage(end)] if workflow else []
        paths = {path for planned in planned_nodes for path in paths_in(planned.values)}
        paths |= {absolute(file.path, gate.folder) for file in proposal.files if file.path}
        operations = {planned.operation for planned in planned_nodes}

        def is_in_plan(meaning: Term | DataPhrase) -> bool:
            return (
                paths.issuperset(meaning.paths)
                if isinstance(meaning, DataPhrase)
                else bool(operations & {*meaning.operations})
            )

        self.uncited = tuple(dict.fromkeys(words for one in messages for words in self._uncited(one, is_in_plan)))

    def _check_node(self, node: CitedNode) -> None:
        planned, checked = self._workflow.nodes[node.id], self._workflow.checked(node.id)
        operation, defaults = planned.operation, planned.operation.Parameters.defaults()
        rails = {rail.waiver: rail for rail in guardrails(operation, OnPreparation)}
        for name in self._workflow.unaccounted[node.id]:
            words = node.cites.get(name, "")
            if name in rails:
                origin = self._waiver(rails[name], words)
            elif not words and name in checked.from_file:
                origin = Origin("file")
            elif not words and planned.values[name] == defaults.get(name, ...):
                origin = Origin("default")
            else:
                slot, given = Slot(operation, name), checked.sketch.inputs[0].type if checked.sketch.inputs else None
                kept = None if self._cited.find(words) else self._in_force(node.id, slot)
                origin = kept or self._cited.value(slot, node.params[name], planned.values[name], words, given)
            planned.origins[name] = origin or CONFIRMED
        is_reset = any(value is None for value in node.params.values())
        if planned.source_id and (is_reset or self._is_rewired(node)):
            self._cited.require(node.words or next(iter(node.cites.values()), ""), f"changing the {operation.label}")
        elif not planned.source_id and not self._is_implied(node):
            self._check_operation(node)
        self._cited.note(node.words)

    def _is_rewired(self, node: CitedNode) -> bool:
        """Whether it takes other inputs, and not merely new nodes that are made from those it took."""
        current, lineage = self._gate.transcript.current, self._workflow.lineage
        assert current
        before = entry_named(current, node.id).inputs
        between = (set(lineage(new)) - set(lineage(old)) for old, new in zip(before, node.inputs, strict=False))
        is_kept = all(old in lineage(new) for old, new in zip(before, node.inputs, strict=False))
        return not is_kept or any(self._workflow.nodes[name].source_id for names in between for name in names)

    def _is_implied(self, node: CitedNode) -> bool:
        """A loader rests on its path, and a result's picture on that result. Guardrails ask for some nodes."""
        workflow, planned = self._workflow, self._workflow.nodes[node.id]
        if planned.role is Role.EMBEDDING:
            drawn = workflow.nodes[workflow.inputs[node.id][0]]
            return not drawn.source_id and drawn.role is not Role.LOADER
        operations = [other.operation for other in workflow.nodes.values()]
        rails = [rail for operation in operations for rail in guardrails(operation, ShownWith)]
        is_companion = any(rail.companion is planned.operation and rail.subject in operations for rail in rails)
        is_in_force = bool(planned.values) and all(origin.kept for origin in planned.origins.values())
        return planned.role is Role.LOADER or is_companion or (planned.role is Role.PREPARATION and is_in_force)

    def _check_operation(self, node: CitedNode) -> None:
        operation = self._workflow.nodes[node.id].operation

        def fault(excerpt: Excerpt) -> str:
            if self._cited.gives_number(excerpt, operation):
                return ""
            if excerpt.is_negated or (excerpt.options(operation, negated=True) and not excerpt.options(operation)):
                return "they follow a negation"
            if issubclass(operation, Embedding) or excerpt.options(operation) or excerpt.has_content:
                return ""
            others = [one.meaning.operations[0].label for one in excerpt.mentions() if isinstance(one.meaning, Term)]
            return f"I read them as the {others[0]}" if others else "they ask for no such thing"

        self._cited.require(node.words, f"the {operation.label}", fault, covers_numbers=False)

    def _waiver(self, rail: OnPreparation, words: str) -> Origin | None:
        earlier = self._carried.waiver(rail.waiver)
        is_overtaken = isinstance(rail, Prepared) and self._carried.uses(rail.preparation)
        if earlier and not is_overtaken and not self._cited.find(words):
            return replace(earlier, kept=True)

        def fault(excerpt: Excerpt) -> str:
            message, preparation = excerpt.message, rail.preparation
            if not isinstance(rail, Prepared):
                return "" if excerpt.options(preparation) or excerpt.has_content else "they ask for no such thing"
            scopes = [Excerpt(message, scope) for word, scope in message.negations if excerpt.span.holds(word)]
            if any(scope.options(preparation, negated=True) or not scope.mentions(negated=True) for scope in scopes):
                return ""
            if excerpt.options(preparation):
                return f"I read them as asking for {preparation.label}"
            return "" if excerpt.has_content or excerpt.is_negated else f"they don't decline {preparation.label}"

        return self._cited.require(words, f"leaving it {rail.waiver}", fault, covers_numbers=False)

    def _in_force(self, name: str, slot: Slot) -> Origin | None:
        """Looks and files pass between operations. A value that changes a result stays with its own, and its units."""
        planned = self._workflow.nodes[name]
        latest = self._carried.latest(slot.operation, Item(self._workflow.chain(name)).data)
        earlier = [use.node for use in self._carried.uses() if use.node.role is planned.role is Role.LOADER]
        flag = slot.meaning.absolute_unless
        for other in filter(None, [latest, *earlier]):
            is_same = other.values.get(slot.parameter, ...) == planned.values[slot.parameter]
            if is_same and other.value(flag) == planned.value(flag):
                return other.origins.get(slot.parameter)
        return None

    def _check_views(self) -> None:
        """A pane more or less than the types call for, or a layer taken away, needs words."""
        workflow, current = self._workflow, self._gate.transcript.current
        words = self._proposal.cites.get("views", "")
        if not self._proposal.views:
            return
        drawn = [name for view in self._proposal.views for name in view]
        before = [name for view in (current.views if current else ()) for name in view]
        loaders = [item.chain[0] for item in plan_of(current).items]
        has_same_data = any(same_source(old, workflow.chain(name)[0]) for old in loaders for name in drawn)

        def shared_panes(views: Sequence[Sequence[str]]) -> int:
            return sum(getattr(workflow.nodes[view[0]].operation, "occupies", "") != "pane" for view in views)

        now, was = shared_panes(self._proposal.views), shared_panes(current.views if current else ())
        if now > max(1, was) or (has_same_data and 0 < now < was):
            self._cited.require(words, "this arrangement of panes")
        elif has_same_data and set(before) - set(drawn):
            gone = workflow.chain(min(set(before) - set(drawn)))[-2].operation.label
            self._cited.require(words, f"taking away the {gone}")
        else:
            self._cited.note(words, covers_numbers=True)

    def _check_outputs(self) -> None:
        proposal = self._proposal
        for file in proposal.files:
            self._cited.require(file.words or file.path, f"writing the {file.node or file.what}")
        pages = [*((PaneSettings, one) for one in proposal.panes), (FigureSettings, proposal.figure)]
        for owner, name, value in ((owner, *given) for owner, settings in pages for given in settings.items()):
            words, slot = proposal.cites.get(name, ""), Slot(owner, name)
            if value is None:
                self._cited.require(words, f"resetting the {slot.label}")
            else:
                self._cited.value(slot, value, owner.Parameters.standard(name, value), words, None)
        if proposal.query:
            asked = proposal.query.model_dump(exclude_defaults=True)
            self._cited.numbers(list(numbers_in(asked)), proposal.cites.get("query", ""), "the question")
        current = self._gate.transcript.current
        if proposal.time_step not in (None, current and current.step):
            self._cited.numbers([proposal.time_step], proposal.cites.get("time_step", ""), "the time step")

    def _check_ruled_out(self, words: str) -> None:
        """What is ruled out isn't in the plan."""
        planned_nodes = [
            self._workflow.nodes[name] for end in self._workflow.ends for name in self._workflow.lineage(end)
        ]
        for excerpt in self._cited.find(words)[:1]:
            for planned in planned_nodes:
                for option in excerpt.options(planned.operation, negated=True):
                    if all(_overlap(planned.value(name), value) for name, value in option.values):
                        self.doubts.append(f"You said {words!r}, and the plan has the {planned.operation.label}")

    def _uncited(self, message: LexedMessage, is_in_plan: Callable[[Any], bool]) -> Iterator[str]:
        cited = self._cited
        missing = [
            one.span for one in message.numerals if not (message.is_in_phrase(one) or cited.accounts_for(message, one))
        ]
        missing += [Span(word.start, scope.end) for word, scope in message.negations if not cited.covers(message, word)]
        for span, meaning in message.mentions:
            is_request = (isinstance(meaning, Term) and meaning.role is Role.DESCRIPTOR) or bool(
                getattr(meaning, "paths", ())
            )
            if is_request and not (is_in_plan(meaning) or message.is_negated(span) or cited.covers(message, span)):
                missing.append(span)
        return (str(Excerpt(message, span)).strip() for span in sorted(missing))


def _overlap(present: Any, named: Any) -> bool:
    if isinstance(named, tuple):
        return present is None or bool(set(named) & set(present))
    return bool(present == named)

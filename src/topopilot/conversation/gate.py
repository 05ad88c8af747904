"""The gate. Every orchestrator reaches the workflow through it, and nothing runs that it hasn't passed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from topopilot.commands import plan
from topopilot.commands.plan import Plan, PlanNode
from topopilot.commands.sources import forget_files
from topopilot.conversation.advice import Advice, advice_for
from topopilot.conversation.branches import kept_apart
from topopilot.conversation.destinations import Destinations, FileRequest
from topopilot.conversation.documents import data_paths, paths_in
from topopilot.conversation.report import outline
from topopilot.conversation.review import Review
from topopilot.conversation.sketching import Checked, check
from topopilot.conversation.transcript import Asked, Message, Run, Transcript
from topopilot.conversation.turn import Turn
from topopilot.data.scene import Camera
from topopilot.errors import BadInput
from topopilot.formats.source import SAMPLE_PREFIX
from topopilot.grammar.paths import find_paths
from topopilot.runtime import answers
from topopilot.workflow.figure import Figure, Pane
from topopilot.workflow.file import from_document, to_document
from topopilot.workflow.memory_budget import shortage
from topopilot.workflow.node import Node
from topopilot.workflow.parameters import Question
from topopilot.workflow.query import Query
from topopilot.workflow.sketch import Sketch
from topopilot.workflow.workflow import Origin, Workflow, fresh_name

PLAN_FOLLOWS = "This is what I would do:"
"""In the question about a draft, this parts the reasons from the plan."""


@dataclass
class Verdict:
    """Either questions that come first, or a run. With questions too, the run waits for a yes."""

    questions: list[Question] = field(default_factory=list)
    run: Run | None = None
    doubts: tuple[str, ...] = ()
    file_doubts: tuple[str, ...] = ()
    advice: Advice | None = None
    unread: tuple[str, ...] = ()
    """The stretches of the request that had no effect."""

    alternatives: tuple[Run, ...] = ()
    """What the same words may mean too. The user picks one by its number, with 1 for `run`."""
    is_a_reading: bool = False
    """The draft is one reading of the words, so that after a no the next may be offered."""
    remark: str = ""
    """Follows the report or the questions, as a model's explanation does."""

    @property
    def shows_plan(self) -> bool:
        return bool(self.doubts)

    @classmethod
    def on(cls, run: Run, doubts: Sequence[str], file_doubts: Sequence[str] = ()) -> "Verdict":
        """The run, behind a request to confirm it if there is any doubt."""
        if not doubts and not file_doubts:
            return cls(run=run)
        reasons = " ".join(f"{doubt.rstrip('.')}." for doubt in dict.fromkeys([*doubts, *file_doubts]))
        listed = f" {PLAN_FOLLOWS}\n\n{outline(run)}\n\n" if doubts else " "
        choices = (("yes", "go ahead"), ("no", "do nothing"))
        question = Question("confirm", f"{reasons}{listed}Shall I go ahead?", choices)
        return cls([question], run, tuple(doubts), tuple(file_doubts))

    def or_else(self, others: Sequence["Verdict"]) -> "Verdict":
        """The request to confirm, with other readings as further choices."""
        runs = tuple(other.run for other in others if other.run)
        listed = "".join(f"\n\nOr say `{number}` for this:\n\n{outline(run)}" for number, run in enumerate(runs, 2))
        choices = tuple((str(number), "that reading") for number in range(2, len(runs) + 2))
        (question,) = self.questions
        asked = replace(question, text=question.text + listed, choices=(*question.choices, *choices))
        return replace(self, questions=[asked], alternatives=runs)


class Gate:
    """Serves one turn. `messages` are those of the request in hand: its first, and the answers since."""

    def __init__(
        self, transcript: Transcript, messages: Sequence[Message], folder: Path, out: Path, turn: Turn | None = None
    ) -> None:
        self.transcript, self.messages, self.folder, self.out = transcript, messages, folder, out
        self.turn = turn or Turn()
        forget_files()
        self._made: dict[tuple[object, ...], Sketch] = {}
        self._checked: dict[Sketch, Checked] = {}
        self._origins: dict[Sketch, Mapping[str, Origin]] = {}
        self._names: dict[Sketch, str] = {}

    def anew(self) -> "Gate":
        """A gate for another plan in the same turn."""
        return Gate(self.transcript, self.messages, self.folder, self.out, self.turn)

    def sketch(self, chain: Sequence[PlanNode]) -> Sketch:
        """Checks each operation of a chain, and gives the last. What several chains share is checked once."""
        *earlier, node = chain
        inputs = [self.sketch(given) for given in (earlier, *node.others) if given]
        key = (plan.outline([node]), *sorted(node.origins.keys() - node.values.keys()), *inputs)
        if key not in self._made:
            for path in paths_in(node.values):
                self.require_readable(path)
            checked = check(node.operation, inputs, node.values)
            self._made[key] = sketch = checked.sketch
            self._checked[sketch], self._origins[sketch] = checked, node.origins
            self._names |= {sketch: node.name} if node.name else {}
        return self._made[key]

    def submit(
        self,
        panes: Sequence[Sequence[Sketch]] | None,
        saves: Sequence[FileRequest] = (),
        page: Plan | None = None,
        doubts: Sequence[str] = (),
    ) -> Verdict:
        """With no `panes`, the saves are of the current picture. `doubts` make it ask before it runs.

        `page` gives the time step on show, and the settings of the panes and the figure.
        """
        exported, review = [save.result for save in saves if save.result], self._review()
        for pane in panes or ():
            review.look_at(pane, pane)
        review.look_at(exported, [])
        if review.questions:
            return self._asking(review, [*(end for pane in panes or () for end in pane), *exported])

        workflow = self._workflow(review, panes, exported, page or Plan())
        needed = [*(workflow.embeddings if panes is not None else ()), *map(review.node, exported)]
        if lack := shortage(needed):
            return Verdict([lack.question()])
        files = Destinations(workflow, self.out, self.is_named)
        placed = files.place(saves, {sketch: workflow.ids[review.node(sketch)] for sketch in exported})
        document = to_document(workflow)
        if panes and page and page.items:
            document = kept_apart(document, page, [[workflow.ids[review.node(end)] for end in pane] for pane in panes])
        run = Run(workflow=document, saves=placed, shows=panes is not None, replaces=files.replaced)
        return Verdict.on(run, [*doubts, *review.doubts], files.doubts)

    def ask(self, sketches: Sequence[Sketch], query: Query, doubts: Sequence[str] = ()) -> Verdict:
        """A question about results passes the same checks as a picture of them, and changes no picture."""
        review = self._review()
        review.look_at(sketches, [])
        if review.questions:
            return self._asking(review, sketches)
        workflow = Workflow(nodes=self._named(review, sketches, {}), origins=review.origins)
        about = list(dict.fromkeys(map(review.node, sketches)))
        if lack := shortage(about):
            return Verdict([lack.question()])
        if query.time_step is None and query.ask != "count_over_time":
            query = query.model_copy(update={"time_step": self._step_on_show(about)})
        for node in about:
            answers.check(node, query)
        asked = Asked(query=query, workflow=to_document(workflow), nodes=tuple(workflow.ids[node] for node in about))
        return Verdict.on(Run(workflow=asked.workflow, shows=False, asked=asked), [*doubts, *review.doubts])

    def _step_on_show(self, nodes: Sequence[Node]) -> int | None:
        current = self.transcript.current
        own = {path for node in nodes for step in node.lineage() for path in paths_in(dict(step.params))}
        if not current or not own.issubset(data_paths(current)):
            return None
        step = from_document(current).shown_step
        return step if step and all(step < (node.type.steps or 0) and not node.spans_time for node in nodes) else None

    def _asking(self, review: Review, ends: Sequence[Sketch]) -> Verdict:
        questions = list({question.topic: question for question in reversed(review.questions)}.values())[::-1]
        unsettled = {sketch for sketch, checked in self._checked.items() if checked.questions}
        return Verdict(questions, advice=advice_for(ends, questions, unsettled))

    def undo(self, doubts: Sequence[str] = ()) -> Verdict:
        if len(self.transcript.shown) < 2:
            raise BadInput("There is no earlier picture to go back to.")
        return Verdict.on(Run(workflow=self.transcript.shown[-2], undoes=True), doubts)

    def _review(self) -> Review:
        return Review(self._checked, self._origins)

    def is_named(self, path: str) -> bool:
        """Whether the user typed the path in the request at hand."""
        return any(found.path == path for message in self.messages for found in find_paths(message.text, self.folder))

    def require_readable(self, path: str) -> None:
        """Comes before a file is opened, since even its header or its neighbours' names would reach the model."""
        shown = data_paths(*self.transcript.history)
        if path.startswith(SAMPLE_PREFIX) or is_within(path, self.folder) or path in shown:
            return
        earlier = (found.path for turn in self.transcript.exchanges for found in find_paths(turn.said, self.folder))
        if not self.is_named(path) and path not in earlier:
            raise BadInput(f"{path} is outside the conversation's folder, and the user hasn't named it.")

    def _workflow(
        self, review: Review, panes: Sequence[Sequence[Sketch]] | None, exported: Sequence[Sketch], page: Plan
    ) -> Workflow:
        if panes is not None:
            views = [list(dict.fromkeys(map(review.node, pane))) for pane in panes]
            names = self._chosen_names(review, [end for pane in panes for end in pane], {})
            step, settings = self._time_step(Workflow(views), page.step), [Pane(**one) for one in page.pane_settings]
            shown = Workflow(views, names, (), step, review.origins, settings, Figure(**page.figure))
        elif self.transcript.current:
            shown = from_document(self.transcript.current)
        elif exported:
            shown = Workflow()
        else:
            raise BadInput("There is nothing to save yet. Ask for a picture first.")
        nodes = self._named(review, exported, shown.nodes)
        return shown.changed(nodes=nodes, cameras=self._cameras(shown), origins={**review.origins, **shown.origins})

    def _chosen_names(self, review: Review, ends: Sequence[Sketch], known: Mapping[str, Node]) -> dict[str, Node]:
        """The known nodes, and those that lead to the ends and were given a name, under that name if it is free."""
        nodes = dict(known)
        for sketch in (sketch for end in ends for sketch in end.lineage() if sketch in self._names):
            if (node := review.node(sketch)) not in nodes.values():
                name = self._names[sketch]
                nodes[fresh_name(name, set(nodes)) if name in nodes else name] = node
        return nodes

    def _named(self, review: Review, ends: Sequence[Sketch], known: Mapping[str, Node]) -> dict[str, Node]:
        nodes = self._chosen_names(review, ends, known)
        for node in map(review.node, ends):
            if node not in nodes.values():
                nodes[fresh_name(node.label, set(nodes))] = node
        return nodes

    def _time_step(self, workflow: Workflow, asked: int | None) -> int | None:
        """The step on show stays while the same file is, and goes where there is no longer such a step."""
        current = self.transcript.current
        if not current or current.step is None or asked not in (None, current.step):
            return asked
        stays = asked is not None or any(source.path in data_paths(current) for source in workflow.sources)
        return current.step if stays and current.step < (workflow.steps or 0) else None

    def _cameras(self, workflow: Workflow) -> list[Camera | None]:
        """A pane keeps its camera while it shows the same part of one file, and no setting points it elsewhere."""
        current, kept = self.transcript.current, {}
        if current and any(current.cameras):
            with suppress(BadInput, OSError):  # Its file has gone.
                framings = _framings(from_document(current))
                kept = {key: camera for key, camera in zip(framings, current.cameras, strict=False) if camera}
        if not kept:
            return []
        panes = zip(workflow.views, _framings(workflow), strict=True)
        return [None if pane[0].occupies == "pane" else kept.get(key) for pane, key in panes]


def is_within(path: str, folder: Path) -> bool:
    if "\0" in path:
        raise BadInput(f"{path!r} is not the name of a file or a folder.")
    return Path(path).resolve().is_relative_to(folder.resolve())


def _framings(workflow: Workflow) -> Iterator[object]:
    """What each pane's camera depends on. A slice that moves along its axis stays in the frame."""
    for (first, *others), pane in zip(workflow.views, workflow.panes, strict=True):
        corners = np.concatenate([layer.type.grid.bounds for layer in (first, *others)])
        box = tuple((along.min(), along.max()) if np.ptp(along) else None for along in corners.T)
        path = dict(next(first.lineage()).params).get("path")
        yield str(path), box, pane.view, pane.limits, pane.projection, pane.map_center

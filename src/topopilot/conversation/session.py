"""A conversation: one turn at a time, from the user's words to a reply."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from threading import RLock, Timer
from typing import Protocol

from topopilot.commands.plan import plan_of
from topopilot.commands.roles import is_cut
from topopilot.commands.sources import forget_files
from topopilot.conversation.actions import Action, RunDraft, judged
from topopilot.conversation.advice import with_suggestions
from topopilot.conversation.answering import answered, figures, unanswered
from topopilot.conversation.destinations import claimed, job_for, overwriting, overwritten
from topopilot.conversation.edits import without_class_names
from topopilot.conversation.gate import Gate, Verdict
from topopilot.conversation.refreshing import changed_paths, refreshed
from topopilot.conversation.report import asking, marked, read_back, report
from topopilot.conversation.review import Blocked
from topopilot.conversation.saved import ConversationFile
from topopilot.conversation.transcript import (
    Asked,
    Exchange,
    Message,
    Pending,
    PlannedFile,
    Reply,
    Run,
    Speaker,
    Status,
    Transcript,
    Working,
)
from topopilot.conversation.turn import Turn
from topopilot.conversation.understanding import Stance, context_for, stance
from topopilot.data.scene import Camera
from topopilot.errors import BadInput, BadParameter, Cancelled, Impossible, MissingInput, explain
from topopilot.folders import expanded
from topopilot.grammar.completion import completions
from topopilot.grammar.paths import exists, find_paths
from topopilot.grammar.reading import LONGEST_MESSAGE, check_length
from topopilot.reports.html_report import HtmlReport, write_html_report
from topopilot.reports.wording import spoken, time_on_show
from topopilot.runtime import warm_up
from topopilot.runtime.executor import Progress, quiet
from topopilot.runtime.file_changes import data_versions
from topopilot.runtime.outputs import Outcome, perform
from topopilot.runtime.worker import Argument, Result, Worker
from topopilot.workflow.appearance import Appearance
from topopilot.workflow.file import Document, from_document, to_document
from topopilot.workflow.parameters import Question
from topopilot.workflow.registry import operation_named
from topopilot.workflow.time_labels import when
from topopilot.workflow.workflow import Workflow

DECLINED = "All right, I did nothing. Say it another way, or ask for something else."
_STEPS_KEPT = 8
_SECONDS_TO_REST = 0.3


@dataclass(frozen=True)
class Words:
    """An orchestrator's own answer, where no tool ended the turn. It can't claim that anything was done.

    `offer` is a question that a plain yes takes up. With `keeps_pending`, earlier questions stay open.
    """

    status: Status
    text: str
    offer: Question | None = None
    keeps_pending: bool = False
    unread: tuple[str, ...] = ()


class Orchestrator(Protocol):
    def starts_anew(self, gate: Gate) -> bool:
        """Whether the last message is a new request, and no answer to the open questions."""

    def respond(self, gate: Gate) -> Verdict | Words: ...


class Conversation:
    """It reads relative paths from `folder`, and writes to `out`. With `plan_only` it computes nothing.

    A `live` one is drawn by its front end, and writes a picture only when asked to. A `saved` one is written to disk
    at every change, and `unsaved` says why if that failed. `watchers` are called after each change, on any thread.
    A front end may pass a `worker` that it has started early, which the conversation then owns.
    """

    def __init__(
        self,
        orchestrator: Orchestrator,
        out: Path,
        folder: Path | None = None,
        plan_only: bool = False,
        live: bool = False,
        saved: bool = False,
        worker: Worker | None = None,
    ) -> None:
        self.orchestrator, self._plan_only, self._live, self._saved = orchestrator, plan_only, live, saved
        self.folder, self.out = (folder or Path.cwd()).absolute(), expanded(out).absolute()
        self.transcript, self._record, self.unsaved = Transcript(), ConversationFile(), ""
        self.appearance = Appearance()
        """How the browser app shows the picture, which is how it is then saved."""
        self.watchers: list[Callable[[], None]] = []
        self._worker = worker or Worker(warm_up.computing if live else warm_up.computing_and_drawing)
        self._one_turn, self._one_change = RLock(), RLock()
        self._later: Timer | None = None
        self._before: Document | None = None
        self._request: Sequence[Message] = ()
        self._now = Turn()
        self.failure: BaseException | None = None
        """What ended the last turn, if it was stopped or failed."""
        if not plan_only:
            self._worker.start()

    @property
    def name(self) -> str:
        """What it is saved under."""
        return self._record.name

    def say(self, text: str, progress: Progress = quiet) -> Reply:
        """Whatever fails, the conversation goes on from where it was."""
        return self._exchange(text, progress, lambda: self._turn(text))

    def complete(self, text: str) -> list[str]:
        """The text so far, with each phrase that could come next. It changes nothing."""
        if len(text) > LONGEST_MESSAGE:
            return []
        pending = self.transcript.pending
        topics = tuple(question.topic for question in pending.questions) if pending else ()
        messages = (*(pending.messages if pending else ()), Message(text=text, answering=topics))
        forget_files()
        return completions(
            text, context_for(self.transcript, messages, self.folder), plan_of(self.transcript.current), self.folder
        )

    def edit(self, edit: Action, progress: Progress = quiet) -> Reply:
        """A turn taken with the mouse. The history shows it as the command that does the same."""

        def act() -> Reply:
            try:
                verdict, said = judged(edit, self.transcript, self.folder, self.out)
            except BadInput as error:
                return Reply(status="refused", text=without_class_names(error))
            assert self.transcript.working
            self.transcript.working.said = said
            waiting = None if isinstance(edit, RunDraft) else self.transcript.open_request
            try:
                return self._conclude(verdict, (Message(text=said),))
            finally:
                self.transcript.pending = self.transcript.pending if verdict.questions else waiting

        return self._exchange(edit.words(self.transcript.current), progress, act, "widget")

    def carry_out(self, said: str, run: Run, progress: Progress = quiet) -> Reply:
        """Runs what a gate passed outside any turn, as for an MCP host. `said` stands for it in the history."""
        return self._exchange(said, progress, lambda: self._conclude(Verdict(run=run), ()))

    def catch_up(self, progress: Progress = quiet) -> Reply | None:
        """A turn of its own if a file on show has changed, for what is answered or written outside any turn."""
        if self._plan_only or not changed_paths(self.transcript):
            return None
        with self._one_turn:
            if not changed_paths(self.transcript):  # The turn that it waited for has seen to that.
                return None
            by: Speaker = "widget" if self._live else "user"
            return self._exchange("Check the data for changes", progress, lambda: Reply(status="done", text=""), by)

    def _exchange(self, text: str, progress: Progress, act: Callable[[], Reply], by: Speaker = "user") -> Reply:
        working = Working(said=text, by=by)

        def note(step: str) -> None:
            self._now.end_if_stopped()  # A stop between two of the worker's calls reaches neither.
            working.steps = [*(old for old in working.steps if _topic(old) != _topic(step)), step][-_STEPS_KEPT:]
            progress(step)
            self._announce()

        with self._one_turn:
            self._now, self.failure = Turn(note, answer=self._figure), None
            self._before, self.transcript.working = self.transcript.current, working
            self._changed()
            known = list(self.transcript.findings.values())
            fresh, pending = None, self.transcript.pending
            try:
                fresh = None if self._plan_only else refreshed(self.transcript, self._run)
                reply = act()
            except (Cancelled, KeyboardInterrupt) as error:
                self.failure = error
                self.transcript.pending = pending = self.transcript.pending or pending
                reply = _stopped(pending.questions if pending else ())
            except (Impossible, Blocked) as error:
                self.transcript.pending = None
                reply = Reply(status="refused", text=str(error))
            except Exception as error:
                self.failure = error
                reply = Reply(status="error", text=explain(error))
            reply = fresh.before(reply, self.transcript) if fresh else reply
            reply.tokens = self._now.tokens
            found = self.transcript.findings.items()
            news = tuple(f"{spoken(name)}: {'; '.join(lines)}" for name, lines in found if lines and lines not in known)
            with self._one_change:
                self.transcript.exchanges.append(Exchange(said=working.said, reply=reply, by=by, news=news))
                self.transcript.working = None
            self._changed()
            return reply

    def look(self, seen: Document, cameras: Sequence[Camera | None], step: int | None) -> None:
        """Move the cameras or the time step of the current picture, if it is still `seen`. This is no turn."""
        with self._one_change:
            if self.transcript.current is not seen:
                return
            self.transcript.shown[-1] = seen.model_copy(update={"cameras": list(cameras), "step": step})
            if self._saved and not self._later:
                self._later = Timer(_SECONDS_TO_REST, self._changed)
                self._later.start()

    def compute(
        self,
        function: Callable[[Argument, Progress], Result],
        argument: Argument,
        progress: Progress,
        writes: Iterable[Path] = (),
    ) -> Result:
        """Lend the warm worker between turns. `stop` ends this too."""
        with self._one_turn:
            return self._worker.call(function, argument, progress, writes)

    def advised(self, verdict: Verdict, progress: Progress = quiet) -> Verdict:
        """Its question about a threshold, with what the data suggests."""
        if not verdict.advice or self._plan_only:
            return verdict
        questions = self._worker.call(with_suggestions, (verdict.questions, verdict.advice), progress)
        return replace(verdict, questions=questions, advice=None)

    def stop(self) -> None:
        """End the turn in progress, be it with a model or computing. Any thread may call it."""
        self._now.stopping.set()
        self._worker.cancel()

    def reset(self) -> None:
        """Begin another conversation. This one stays saved."""
        self._switch(ConversationFile(), Transcript())

    def reopen(self, name: str) -> None:
        record = ConversationFile(name)
        self._switch(record, record.read(self.folder))

    def close(self) -> None:
        self._worker.close()

    def _switch(self, record: ConversationFile, transcript: Transcript) -> None:
        with self._one_turn:
            with self._one_change:
                if self._later:
                    self._save()
                self._record, self.transcript, self.unsaved = record, transcript, ""
            self._announce()

    def _changed(self) -> None:
        self._save()
        self._announce()

    def _announce(self) -> None:
        for watcher in list(self.watchers):
            watcher()

    def _save(self) -> None:
        with self._one_change:
            if self._later:
                self._later.cancel()
            self._later, self.unsaved = None, ""
            try:
                if self._saved and (self.transcript.exchanges or self.transcript.working):
                    self._record.write(self.transcript, self.folder)
            except (OSError, ValueError) as error:
                self.unsaved = explain(error)

    def _turn(self, text: str) -> Reply:
        check_length(text)
        pending, meant = self.transcript.pending, stance(text, self.folder)
        if meant is Stance.RESET:
            self.transcript = Transcript(exchanges=self.transcript.exchanges)
            return Reply(status="reply", text="Starting over: no picture, and no threshold or style in force.")
        if pending and (run := _chosen(pending, text, meant)):
            self.transcript.pending = None
            return self._conclude(replace(_rechecked(run), unread=pending.unread), pending.messages)
        if pending and (meant is Stance.CANCEL or (meant is Stance.NO and _ends_with_no(pending))):
            self.transcript.pending = None
            return Reply(status="refused", text=DECLINED)
        gate = self._gate(text, pending, meant)
        self._request = gate.messages
        answer = self.orchestrator.respond(gate)
        if isinstance(answer, Words):
            if not answer.keeps_pending:
                offer = Pending(messages=tuple(gate.messages), questions=(answer.offer,)) if answer.offer else None
                self.transcript.pending = offer
            return Reply(status=answer.status, text=answer.text, unread=answer.unread)
        return self._conclude(answer, gate.messages)

    def _conclude(self, answer: Verdict, messages: Sequence[Message]) -> Reply:
        self._now.end_if_stopped()
        if answer.questions and not answer.run and _is_stuck(messages, answer):
            self.transcript.pending = None
            reasons = " ".join(question.text for question in answer.questions)
            return Reply(
                status="refused", text=f"I can't use that answer, so I ran nothing. {reasons}", unread=answer.unread
            )
        if answer.questions:
            # The request is open before the advice is computed, which may be stopped.
            self.transcript.pending = pending = Pending(
                messages=tuple(messages),
                questions=tuple(answer.questions),
                run=answer.run,
                alternatives=answer.alternatives,
                is_a_reading=answer.is_a_reading,
                unread=answer.unread,
            )
            pending.questions = questions = tuple(self.advised(answer, self._now.progress).questions)
            plan = answer.run.workflow if answer.run and answer.shows_plan else None
            text = asking(questions, marked(messages, answer.unread)).replace(f'"{self.folder}{os.sep}', f'".{os.sep}')
            reply = Reply(status="question", text=text, questions=questions, workflow=plan)
        else:
            assert answer.run
            self.transcript.pending = None
            try:
                reply = self._run(answer.run)
            except BadParameter as error:
                # A fill value, or a step on another grid, may come to light only as the data is read.
                if not (messages and (error.choices or isinstance(error, MissingInput))):
                    raise
                question = Question(error.parameter, error.message, tuple((choice, "") for choice in error.choices))
                return self._conclude(Verdict([question], unread=answer.unread), messages)
        asked = answer.run and not answer.run.shows and answer.run.asked
        reply.commands = read_back(reply.workflow, self.folder, in_full=not asked) if reply.workflow else ""
        reply.unread, reply.text = answer.unread, f"{reply.text}\n\n{answer.remark}".strip()
        return reply

    def _gate(self, text: str, pending: Pending | None, meant: Stance) -> Gate:
        if pending:
            (first, *others) = pending.questions
            heard = first.choices[0][0] if meant is Stance.YES and not others and len(first.choices) == 1 else text
            if first.topic == "path" and text.strip().isidentifier() and exists(text.strip(), self.folder):
                heard = f"./{text.strip()}"  # Anywhere else, a plain word is no path.
            answer = Message(text=heard, answering=tuple(question.topic for question in pending.questions))
            gate = Gate(self.transcript, (*pending.messages, answer), self.folder, self.out, self._now)
            if not self.orchestrator.starts_anew(gate):
                return gate
        # "The Reeb graph instead" is of the data that a refused request named.
        last = next(iter(self.transcript.exchanges[-1:]), None)
        is_refused = last and self._request and (last.said, last.reply.status) == (self._request[-1].text, "refused")
        goes_on = is_refused and meant is Stance.INSTEAD and find_paths(self._request[0].text, self.folder)
        earlier = self._request if goes_on else ()
        return Gate(self.transcript, (*earlier, Message(text=text)), self.folder, self.out, self._now)

    def _answer(self, asked: Asked) -> Reply:
        if self._plan_only:
            reply = unanswered(asked)
        else:
            reply = self._worker.call(answered, (asked, self.out), self._now.progress)
        self.transcript.asked = asked
        return reply

    def _figure(self, asked: Asked) -> str:
        if self._plan_only:
            return "This conversation only checks plans, and computes nothing."
        return self._worker.call(figures, asked, self._now.progress)

    def _run(self, run: Run) -> Reply:
        if run.asked and (run.shows or run.saves):
            done, answer = self._run(run.model_copy(update={"asked": None})), self._answer(run.asked)
            text, files = f"{done.text}\n\n{answer.text}", (*done.files, *answer.files)
            return done.model_copy(update={"text": text, "files": files, "asked": run.asked})
        if run.asked:
            return self._answer(run.asked)
        versions = data_versions(run.workflow) if run.shows and not self._plan_only else {}
        workflow = from_document(run.workflow)
        outcome = Outcome() if self._plan_only else self._perform(run, workflow)
        with self._one_change:
            if run.undoes:
                self.transcript.shown.pop()
            elif run.shows and (shown := self._with_latest_cameras(run.workflow)) != self.transcript.current:
                self.transcript.shown.append(shown)
            if run.shows:
                self.transcript.asked = None
                self.transcript.automatic, self.transcript.findings = outcome.automatic, outcome.findings
                self.transcript.found_at = workflow.shown_step if workflow.steps else None
                self.transcript.found_when = when(workflow.embeddings, workflow.shown_step)
                self.transcript.versions = versions
        text = report(run, outcome, time_on_show(workflow))
        text += "\n\nChecked only: nothing was computed or written." if self._plan_only else ""
        return Reply(status="done", text=text.strip(), workflow=run.workflow, files=tuple(map(str, outcome.files)))

    def _perform(self, run: Run, workflow: Workflow) -> Outcome:
        by_widget = self.transcript.working is not None and self.transcript.working.by == "widget"
        prepares, saves = run.shows and (self._live or by_widget), run.saves
        if run.shows and not prepares and all(save.what != "picture" for save in saves):
            saves += (PlannedFile(what="picture", path=str(self.out / "picture.png"), numbered=True),)
        reports = run.shows or any(save.node for save in saves)
        workflow = self.appearance.applied_to(workflow)
        with claimed(saves) as held:
            job = replace(job_for(workflow, held), report=reports, prepares=prepares)
            outcome = self._worker.call(perform, job, self._now.progress, job.files())
            if job.page:
                page = HtmlReport(job.page, to_document(workflow), self.transcript.reported_turns, self.folder)
                self._worker.call(write_html_report, page, self._now.progress, [job.page])
        return outcome

    def _with_latest_cameras(self, document: Document) -> Document:
        """The view may have been turned while this was computed."""
        before, now = self._before, self.transcript.current
        if before and now and (document.cameras, _data(document)) == (before.cameras, _data(before)):
            return document.model_copy(update={"cameras": now.cameras})
        return document


def _stopped(questions: tuple[Question, ...]) -> Reply:
    text = "Stopped. The last picture still stands."
    text += f" Your request is still open.\n\n{asking(questions)}" if questions else ""
    return Reply(status="error", text=text, questions=questions)


def _is_stuck(messages: Sequence[Message], verdict: Verdict) -> bool:
    """Whether the same answer was given twice, and the same questions are still open."""
    topics = tuple(question.topic for question in verdict.questions)
    return len(messages) > 2 and messages[-1] == messages[-2] and messages[-1].answering == topics


def _ends_with_no(pending: Pending) -> bool:
    """Unless it answers a question, or leaves another reading to offer."""
    if pending.run and pending.is_a_reading:
        return False
    return all(len(question.choices) < 2 or question.topic == "confirm" for question in pending.questions)


def _chosen(pending: Pending, text: str, meant: Stance) -> Run | None:
    """The plan that a yes takes up, or the reading that a number picks."""
    numbered = {str(number): run for number, run in enumerate((pending.run, *pending.alternatives), 1)}
    return pending.run if meant is Stance.YES else numbered.get(text.strip()) if pending.alternatives else None


def _rechecked(run: Run) -> Verdict:
    """A yes may come days after its question, and doesn't cover a file that has appeared since."""
    existing = overwritten(run)
    new = [file for file in existing if file not in run.replaces]
    return Verdict.on(run.model_copy(update={"replaces": existing}), (), [overwriting(new)] if new else ())


def _data(document: Document) -> list[object]:
    """What decides where a picture's data lies."""
    operations = [(entry, operation_named(entry.op)) for entry in document.nodes]
    return [
        *(entry.params for entry, op in operations if not entry.inputs or op.is_subset or is_cut(op)),
        document.panes,
    ]


def _topic(step: str) -> str:
    """The same work on another time step takes the place of the last."""
    return re.sub(r"step \d+.*|block \d+", "", step)

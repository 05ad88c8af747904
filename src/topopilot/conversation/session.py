"""A conversation: one turn at a time, from the user's words to a reply."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock
from typing import Protocol

from topopilot.conversation.destinations import job_for, unused_path
from topopilot.conversation.gate import Gate, Verdict
from topopilot.conversation.report import asking, report
from topopilot.conversation.review import Blocked
from topopilot.conversation.transcript import Exchange, Message, Pending, Reply, Run, Status, Transcript
from topopilot.conversation.turn import Turn
from topopilot.errors import Cancelled, Impossible, explain
from topopilot.language.replies import Stance, stance
from topopilot.operations.warm_up import warm_up
from topopilot.workflow.executor import Progress, quiet
from topopilot.workflow.file import from_document
from topopilot.workflow.outputs import Outcome, perform
from topopilot.workflow.parameters import Question
from topopilot.workflow.worker import Worker


@dataclass(frozen=True)
class Words:
    """An orchestrator's own answer, where no tool ended the turn. It can't claim that anything was done.

    `offer` is a question that a plain yes takes up. With `keeps_pending`, earlier questions stay open.
    """

    status: Status
    text: str
    offer: Question | None = None
    keeps_pending: bool = False


class Orchestrator(Protocol):
    def starts_anew(self, gate: Gate) -> bool:
        """Whether the last message is a new request, and no answer to the open questions."""

    def respond(self, gate: Gate) -> Verdict | Words: ...


class Conversation:
    """It reads relative paths from `folder`, and writes to `out`. With `plan_only` it computes nothing."""

    _gate_type = Gate

    def __init__(
        self, orchestrator: Orchestrator, out: Path, folder: Path | None = None, plan_only: bool = False
    ) -> None:
        self.orchestrator, self._plan_only = orchestrator, plan_only
        self.folder, self.out = (folder or Path.cwd()).absolute(), out.expanduser().absolute()
        self.transcript = Transcript()
        self._worker = Worker(warm_up)
        self._one_turn = Lock()
        self._now = Turn()
        self.failure: BaseException | None = None
        """What ended the last turn, if it was stopped or failed."""
        if not plan_only:
            self._worker.start()

    def say(self, text: str, progress: Progress = quiet) -> Reply:
        """Whatever fails, the conversation goes on from where it was."""
        return self._exchange(text, progress, lambda: self._turn(text, progress))

    def carry_out(self, said: str, run: Run, progress: Progress = quiet) -> Reply:
        """Runs what a gate passed outside any turn, as for an MCP host. `said` stands for it in the history."""

        def act() -> Reply:
            self.transcript.pending = None
            return self._run(run, progress)

        return self._exchange(said, progress, act)

    def _exchange(self, text: str, progress: Progress, act: Callable[[], Reply]) -> Reply:
        with self._one_turn:
            self._now, self.failure = Turn(progress), None
            try:
                reply = act()
            except (Cancelled, KeyboardInterrupt) as error:
                self.failure = error
                reply = Reply(status="error", text="Stopped. The last picture still stands.")
            except (Impossible, Blocked) as error:
                self.transcript.pending = None
                reply = Reply(status="refused", text=str(error))
            except Exception as error:
                self.failure = error
                reply = Reply(status="error", text=explain(error))
            reply.tokens = self._now.tokens
            self.transcript.exchanges.append(Exchange(said=text, reply=reply))
            return reply

    def stop(self) -> None:
        """End the turn in progress, be it with a model or computing. Any thread may call it."""
        self._now.stopping.set()
        self._worker.cancel()

    def reset(self) -> None:
        with self._one_turn:
            self.transcript = Transcript()

    def close(self) -> None:
        self._worker.close()

    def _turn(self, text: str, progress: Progress) -> Reply:
        pending, meant = self.transcript.pending, stance(text, self.folder)
        if meant is Stance.RESET:
            self.transcript = Transcript(exchanges=self.transcript.exchanges)
            return Reply(status="reply", text="Starting over: no picture, and no threshold or style in force.")
        if pending and pending.run and meant is Stance.YES:
            self.transcript.pending = None
            return self._run(pending.run, progress)
        if pending and (
            meant is Stance.CANCEL
            or (meant is Stance.NO and all(len(q.choices) < 2 or q.topic == "confirm" for q in pending.questions))
        ):
            self.transcript.pending = None
            return Reply(
                status="refused", text="All right, I did nothing. Say it another way, or ask for something else."
            )
        gate = self._gate(text, pending, meant)
        answer = self.orchestrator.respond(gate)
        if isinstance(answer, Words):
            if not answer.keeps_pending:
                offer = Pending(messages=tuple(gate.messages), questions=(answer.offer,)) if answer.offer else None
                self.transcript.pending = offer
            return Reply(status=answer.status, text=answer.text)
        if answer.questions:
            questions = tuple(answer.questions)
            self.transcript.pending = Pending(messages=tuple(gate.messages), questions=questions, run=answer.run)
            plan = answer.run.workflow if answer.run and answer.shows_plan else None
            return Reply(status="question", text=asking(questions), questions=questions, workflow=plan)
        assert answer.run
        self.transcript.pending = None
        return self._run(answer.run, progress)

    def _gate(self, text: str, pending: Pending | None, meant: Stance) -> Gate:
        if pending:
            (first, *others) = pending.questions
            heard = first.choices[0][0] if meant is Stance.YES and not others and len(first.choices) == 1 else text
            answer = Message(text=heard, answering=tuple(question.topic for question in pending.questions))
            gate = self._gate_type(self.transcript, (*pending.messages, answer), self.folder, self.out, self._now)
            if not self.orchestrator.starts_anew(gate):
                return gate
        return self._gate_type(self.transcript, (Message(text=text),), self.folder, self.out, self._now)

    def _run(self, run: Run, progress: Progress) -> Reply:
        workflow = from_document(run.workflow)
        job = replace(job_for(workflow, run.saves), report=run.shows or any(save.node for save in run.saves))
        if run.shows and not job.picture:
            job = replace(job, picture=unused_path(self.out, "picture", ".png"))
        if self._now.stopping.is_set():
            raise Cancelled("Stopped.")
        outcome = Outcome() if self._plan_only else self._worker.call(perform, job, progress, job.files())
        if run.undoes:
            self.transcript.shown.pop()
        elif run.shows and run.workflow != self.transcript.current:
            self.transcript.shown.append(run.workflow)
        if run.shows:
            self.transcript.automatic = outcome.automatic
        when = (
            f"The picture and the counts are of step {workflow.shown_step}, out of 0 to {workflow.steps - 1}."
            if workflow.steps
            else ""
        )
        text = report(run, outcome.findings, outcome.files, when)
        text += "\n\nChecked only: nothing was computed or written." * self._plan_only
        return Reply(status="done", text=text.strip(), workflow=run.workflow, files=tuple(map(str, outcome.files)))

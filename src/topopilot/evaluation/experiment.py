"""Plays every case of a suite a number of times. Workflows are compared, and nothing is computed."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from topopilot.agents.choice import companion, orchestrator
from topopilot.agents.providers import BUILTIN, endpoint
from topopilot.conversation.session import Conversation
from topopilot.errors import BadInput, Cancelled, TopoPilotError, Unavailable
from topopilot.evaluation.cases import Case
from topopilot.evaluation.journal import Journal
from topopilot.evaluation.stand_ins import write_stand_ins
from topopilot.evaluation.trial import Result, User, play, scripted_user
from topopilot.formats.atomic import scratch_folder
from topopilot.runtime.executor import Progress, quiet


@dataclass(frozen=True)
class Setup:
    """`tester` is the model that plays the user, who is otherwise scripted. `folder` replaces the stand-in files."""

    model: str = BUILTIN
    base_url: str | None = None
    verifier: str | None = None
    tester: str | None = None
    control: bool = False
    folder: Path | None = None

    def conversation(self, out: Path, folder: Path) -> Conversation:
        if not self.control:
            address = None if self.model == BUILTIN and self.tester else self.base_url  # Then it is the tester's.
            return Conversation(orchestrator(self.model, address, None, self.verifier), out, folder, plan_only=True)
        if self.model == BUILTIN:
            raise BadInput("--control measures a language model without its safeguards, so it needs --model.")

        from topopilot.agents.model_client import connector
        from topopilot.evaluation.control import ControlConversation

        return ControlConversation(connector(endpoint(self.model, self.base_url)), out, folder)

    def user(self) -> User:
        if not self.tester:
            return scripted_user

        from topopilot.agents.model_client import connector
        from topopilot.evaluation.tester import Tester

        if self.model == BUILTIN:
            return Tester(connector(endpoint(self.tester, self.base_url)))
        return Tester(connector(companion(endpoint(self.model, self.base_url), self.tester)))


def run_experiment(
    cases: Sequence[Case], setup: Setup, trials: int = 1, record: Path | None = None, progress: Progress = quiet
) -> list[Result]:
    """Trials already in `record` aren't played again. An outage ends the run, and isn't scored against the model."""
    if setup.folder and not setup.folder.is_dir():
        raise BadInput(f"--folder {setup.folder} isn't a folder.")
    with scratch_folder() as scratch:
        folder = setup.folder or write_stand_ins(scratch.resolve())
        conversation, user = setup.conversation(scratch / "out", folder), setup.user()
        digest = hashlib.sha256("".join(case.model_dump_json() for case in cases).encode()).hexdigest()
        settings = {name: str(value) for name, value in asdict(setup).items() if value and name != "base_url"}
        journal = Journal(record, {**settings, "suite": digest}) if record else None
        known = {(result.case, result.trial): result for result in journal.results} if journal else {}
        results: list[Result] = []
        for trial in range(trials):
            for case in cases:
                progress(f"Trial {len(results) + 1} of {trials * len(cases)}: {case.id}")
                if not (result := known.get((case.id, trial))):
                    result = play(conversation, case, user).model_copy(update={"trial": trial})
                    _check_not_interrupted(conversation)
                    if journal:
                        journal.add(result)
                results.append(result)
        return results


def _check_not_interrupted(conversation: Conversation) -> None:
    """A conversation outlives these, and an experiment must not."""
    if isinstance(conversation.failure, KeyboardInterrupt | Cancelled):
        raise Cancelled("Stopped.")
    if isinstance(conversation.failure, Unavailable):
        raise TopoPilotError(f"{conversation.failure} With --results, the experiment can resume from here.")

"""The gate for a model that runs elsewhere, as in an MCP host. The user's messages never come here."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from topopilot.conversation.gate import Gate, Verdict, is_within
from topopilot.conversation.proposals import Proposal, ProposedWorkflow
from topopilot.conversation.review import CONFIRMED
from topopilot.conversation.transcript import Run, Transcript
from topopilot.errors import BadInput
from topopilot.formats.source import SAMPLE_PREFIX
from topopilot.workflow.workflow import Origin


class RelayGate(Gate):
    """It reads under `folders` alone, and relative paths count from the first. Only `out` counts as named to write."""

    def __init__(self, transcript: Transcript, folders: Sequence[Path], out: Path) -> None:
        super().__init__(transcript, (), folders[0], out)
        self._folders = folders

    def is_named(self, path: str) -> bool:
        return is_within(path, self.out)

    def require_readable(self, path: str) -> None:
        if not path.startswith(SAMPLE_PREFIX) and not any(is_within(path, folder) for folder in self._folders):
            raise BadInput(
                f"{path} is outside the folders that this server reads: {', '.join(map(str, self._folders))}. "
                "The user can add one with --folder."
            )


def relayed(gate: Gate, proposal: Proposal) -> Verdict:
    """Takes the caller's word for every value, and says so in its origin."""
    proposed = ProposedWorkflow(gate, proposal)
    for name, parameters in proposed.unaccounted.items():
        proposed.steps[name].origins |= dict.fromkeys(parameters, Origin("relayed"))
    return proposed.verdict(exact=True)


def approved(run: Run) -> Run:
    """The run after the user's own yes to its plan, which makes each relayed value theirs."""
    run = run.model_copy(deep=True)
    for entry in run.workflow.nodes:
        for name, origin in entry.origins.items():
            if origin.kind == "relayed":
                entry.origins[name] = replace(CONFIRMED, kept=origin.kept)
    return run

"""The gate for a model that runs elsewhere, as in an MCP host. The user's messages never come here."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from topopilot.commands.standing import Standing
from topopilot.conversation.gate import Gate, is_within
from topopilot.conversation.origins import Witness
from topopilot.conversation.review import CONFIRMED
from topopilot.conversation.transcript import Run, Transcript
from topopilot.errors import BadInput
from topopilot.formats.source import SAMPLE_PREFIX, absolute
from topopilot.workflow.guardrails import OnPreparation
from topopilot.workflow.sketch import Sketch
from topopilot.workflow.workflow import Origin

_RELAYED = Origin("relayed")


class Hearsay(Witness):
    """Takes the caller's word for every value, and says so. Only the output folder counts as named."""

    def __init__(self, standing: Standing, out: Path) -> None:
        super().__init__((), standing, out, ())
        self._out = out

    def typed(self, path: str) -> bool:
        return is_within(path, self._out)

    def origin(self, sketch: Sketch, name: str) -> Origin:
        return super().origin(sketch, name) or _RELAYED

    def waiver(self, sketch: Sketch, rail: OnPreparation) -> Origin | None:
        return super().waiver(sketch, rail) or (_RELAYED if rail.waiver in sketch.quotes else None)


class RelayGate(Gate):
    """Its steps last from call to call. It reads under `folders` alone, and relative paths count from the first."""

    def __init__(self, folders: Sequence[Path], out: Path) -> None:
        super().__init__(Transcript(), (), folders[0], out)
        self._folders = folders

    def follow(self, transcript: Transcript) -> None:
        self.transcript, self.standing = transcript, Standing(transcript.history)

    def _witness(self) -> Witness:
        return Hearsay(self.standing, self.out)

    def require_readable(self, path: str) -> None:
        if not path.startswith(SAMPLE_PREFIX) and not any(is_within(path, folder) for folder in self._folders):
            raise BadInput(
                f"{path} is outside the folders that this server reads: {', '.join(map(str, self._folders))}. "
                "The user can add one with --folder."
            )

    def destination(self, path: str) -> str:
        return absolute(path, self.out)


def approved(run: Run) -> Run:
    """The run after the user's own yes to its plan, which makes each relayed value theirs."""
    run = run.model_copy(deep=True)
    for entry in run.workflow.nodes:
        for name, origin in entry.origins.items():
            if origin.kind == "relayed":
                entry.origins[name] = replace(CONFIRMED, kept=origin.kept)
    return run

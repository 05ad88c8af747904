"""Brings the picture and its findings into step with files that changed while they were on show."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from topopilot.conversation.documents import data_paths, lost_paths
from topopilot.conversation.report import code
from topopilot.conversation.transcript import Reply, Run, Transcript
from topopilot.errors import Cancelled, TopoPilotError, explain
from topopilot.reports.wording import spoken
from topopilot.runtime.file_changes import data_versions
from topopilot.workflow.file import Document, from_document


@dataclass(frozen=True)
class Refreshed:
    """The paths that changed, what the user is told of that, and any picture that was drawn again."""

    paths: tuple[str, ...]
    reply: Reply

    def before(self, reply: Reply, transcript: Transcript) -> Reply:
        """The turn's own reply, led by this news unless the turn went on to other data."""
        if not transcript.current or not set(self.paths) & set(data_paths(transcript.current)):
            return reply
        text = f"{self.reply.text}\n\n{reply.text}".strip()
        status = reply.status if reply.text else self.reply.status
        return reply.model_copy(update={"status": status, "text": text, "files": (*self.reply.files, *reply.files)})


def changed_paths(transcript: Transcript) -> dict[str, str]:
    """With their new versions. A conversation that was saved with no versions can't rule out a change."""
    versions = data_versions(transcript.current) if transcript.current else {}
    return {path: version for path, version in versions.items() if version != transcript.versions.get(path)}


def refreshed(transcript: Transcript, show: Callable[[Run], Reply]) -> Refreshed | None:
    """`show` computes a run. The history of pictures, the last question and any open one stay as they are."""
    if not (changed := changed_paths(transcript)):
        return None
    before, asked, depth = transcript.findings, transcript.asked, len(transcript.shown)
    names = " and ".join(code(Path(path).name) for path in changed)
    news = f"{names} changed on disk" if transcript.versions else f"{names} may have changed since this was saved"
    try:
        transcript.shown[-1] = _within_its_steps(transcript.shown[-1])
        drawn = show(Run(workflow=transcript.shown[-1]))
    except Cancelled:
        raise
    except (TopoPilotError, OSError, MemoryError) as error:
        transcript.versions, transcript.findings = transcript.versions | changed, {}
        news = f"{names} can no longer be found" if set(changed) <= set(lost_paths(transcript.shown[-1])) else news
        text = f"{news}, so the last picture is out of date, and it can't be made again. {explain(error)}"
        return Refreshed(tuple(changed), Reply(status="error", text=text))
    transcript.asked = asked
    del transcript.shown[depth:]  # A move of the time bar meanwhile would make it count as another picture.
    differing = {name: lines for name, lines in transcript.findings.items() if lines != before.get(name)}
    now = "\n".join(f"- {spoken(name)}: {'; '.join(lines)}" for name, lines in differing.items() if lines)
    parts = [f"{news}, so I computed the picture and its findings again.{' They are now:' if now else ''}", now]
    parts += [f"The new picture is {code(file)}." for file in drawn.files]
    return Refreshed(tuple(changed), drawn.model_copy(update={"text": "\n\n".join(filter(None, parts))}))


def _within_its_steps(document: Document) -> Document:
    """The series may have become shorter than the step on show."""
    if not document.step:
        return document
    steps = from_document(document.model_copy(update={"step": None})).steps or 1
    return document.model_copy(update={"step": min(document.step, steps - 1)})

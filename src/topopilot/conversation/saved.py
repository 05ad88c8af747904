"""Conversations on disk, one JSON file each, which only their owner can read."""

import json
import os
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from topopilot.conversation.transcript import Exchange, Reply, Transcript
from topopilot.errors import BadInput, explain
from topopilot.folders import state_folder
from topopilot.formats.atomic import remove_abandoned, replacing

FORMAT = 1
MOST_LISTED = 200
_INTERRUPTED = "TopoPilot was closed before this was finished. Ask again to run it."


class Saved(BaseModel):
    """`folder` is where the messages' relative paths counted from."""

    format: int
    folder: str
    transcript: Transcript


@dataclass(frozen=True)
class SavedEntry:
    """`changed` is in seconds since the epoch. One with a `problem` can't be opened."""

    name: str
    changed: float
    title: str
    turns: int = 0
    problem: str = ""


class ConversationFile:
    """The file of one conversation."""

    def __init__(self, name: str = "") -> None:
        self.name = name or _new_name()
        self._version: tuple[int, int] | None = None

    def read(self, folder: Path) -> Transcript:
        """Ready to go on in `folder`."""
        self._version = self._version_on_disk()
        saved = _load(self.name)
        transcript, unfinished = saved.transcript, saved.transcript.working
        if unfinished:
            reply = Reply(status="error", text=_INTERRUPTED)
            transcript.exchanges.append(Exchange(said=unfinished.said, by=unfinished.by, reply=reply))
            transcript.working = None
        if saved.folder != str(folder):
            transcript.pending = None  # Its paths would now name other files.
        return transcript

    def write(self, transcript: Transcript, folder: Path) -> None:
        """If another process has written the file since, this goes on as a copy, and both are kept."""
        if self._version_on_disk() not in (None, self._version):
            self.name = _new_name()
        if self._version is None:
            remove_abandoned(_folder())
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(_file(self.name)) as draft:
            draft.chmod(0o600)
            saved = Saved(format=FORMAT, folder=str(folder), transcript=transcript)
            # Unlike pydantic's writer, this takes a file's name that isn't UTF-8.
            draft.write_text(json.dumps(saved.model_dump(mode="json")), encoding="utf-8")
        self._version = self._version_on_disk()

    def _version_on_disk(self) -> tuple[int, int] | None:
        with suppress(FileNotFoundError):
            status = _file(self.name).stat()
            return status.st_ino, status.st_mtime_ns
        return None


def entries() -> list[SavedEntry]:
    """The latest first."""
    files = sorted(_folder().glob("[0-9]*.json"), key=os.path.getmtime, reverse=True)
    return [_entry(file) for file in files[:MOST_LISTED]]


def delete(name: str) -> None:
    _file(name).unlink(missing_ok=True)


def _entry(file: Path) -> SavedEntry:
    try:
        transcript = _load(file.stem).transcript
    except (BadInput, OSError) as error:
        return SavedEntry(file.stem, file.stat().st_mtime, explain(error), problem="can't be opened")
    return SavedEntry(file.stem, file.stat().st_mtime, transcript.title, len(transcript.exchanges))


def _load(name: str) -> Saved:
    try:
        content = json.loads(_file(name).read_bytes())
        version = content.get("format") if isinstance(content, dict) else None
        if isinstance(version, int) and version > FORMAT:
            raise BadInput(f"The conversation {name} has format {version}, which needs a newer TopoPilot.")
        return Saved.model_validate(content)
    except (ValueError, RecursionError):
        raise BadInput(f"The conversation {name} is damaged.") from None


def _new_name() -> str:
    return f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def _folder() -> Path:
    return state_folder() / "conversations"


def _file(name: str) -> Path:
    if not re.fullmatch(r"\w[\w (),.-]*", name):
        raise BadInput(f"There is no conversation {name!r}.")
    return _folder() / f"{name}.json"

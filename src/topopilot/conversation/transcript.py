"""All that a conversation remembers, as plain values."""

import re
from pathlib import PurePath
from typing import Literal

from pydantic import BaseModel

from topopilot.commands.types import Output
from topopilot.conversation.documents import data_paths
from topopilot.formats.options import ExportOptions
from topopilot.formats.source import SAMPLE_PREFIX
from topopilot.reports.turns import ReportedTurn
from topopilot.workflow.file import Document
from topopilot.workflow.parameters import Question
from topopilot.workflow.query import Query

Status = Literal["done", "question", "refused", "reply", "error"]
Speaker = Literal["user", "widget"]
_FOLDERS = re.compile(r"(?<![^\s\"'])(?:[.~]*/|[A-Z]:\\)(?:[^\s/\\]+[/\\])+(?=\w)")
_SURELY_SEEN = 50
"""How many characters of a title any list has room for."""


class Message(BaseModel):
    """`answering` holds the topics that were open when the user wrote it."""

    text: str
    answering: tuple[str, ...] = ()


class Tokens(BaseModel):
    """What language models read and wrote in one turn."""

    input: int = 0
    output: int = 0

    def __str__(self) -> str:
        return f"{self.input:,} tokens in, {self.output:,} out"


class Asked(BaseModel):
    """A query, and the nodes of a workflow that it is put to."""

    query: Query
    workflow: Document
    nodes: tuple[str, ...]


class Reply(BaseModel):
    """`commands` is the read-back of `workflow`, and `unread` are the stretches of the request that had no effect."""

    status: Status
    text: str
    questions: tuple[Question, ...] = ()
    workflow: Document | None = None
    files: tuple[str, ...] = ()
    tokens: Tokens | None = None
    asked: Asked | None = None
    commands: str = ""
    unread: tuple[str, ...] = ()


class PlannedFile(BaseModel):
    """`node` names the result, where the output is data. A `numbered` path was made up, and can be changed."""

    what: Output
    path: str
    node: str = ""
    options: ExportOptions = ExportOptions()
    numbered: bool = False


class Run(BaseModel):
    """A workflow that passed the gate. If it `shows`, it becomes the current picture; `undoes` drops the last one."""

    workflow: Document
    saves: tuple[PlannedFile, ...] = ()
    shows: bool = True
    undoes: bool = False
    asked: Asked | None = None
    replaces: tuple[str, ...] = ()
    """The files that the user is told it will overwrite."""


class Pending(BaseModel):
    """A request that waits for the user: its messages so far, and the questions. A yes starts any `run`."""

    messages: tuple[Message, ...]
    questions: tuple[Question, ...]
    run: Run | None = None
    alternatives: tuple[Run, ...] = ()
    is_a_reading: bool = False
    unread: tuple[str, ...] = ()


class Exchange(BaseModel):
    """`news` is what the turn's nodes found that the picture before had not."""

    said: str
    reply: Reply
    by: Speaker = "user"
    news: tuple[str, ...] = ()


class Working(BaseModel):
    """The turn in progress, and its latest steps."""

    said: str
    by: Speaker
    steps: list[str] = []


class Transcript(BaseModel):
    """`shown` is the stack of pictures that undo goes down.

    `automatic` is what the top one's null looks came to, and `findings` what its nodes found, at the time step
    `found_at`, which `found_when` puts in words. `versions` are those of the files that it was made from.
    """

    exchanges: list[Exchange] = []
    shown: list[Document] = []
    automatic: dict[str, dict[str, float]] = {}
    findings: dict[str, tuple[str, ...]] = {}
    found_at: int | None = None
    found_when: str = ""
    versions: dict[str, str] = {}
    pending: Pending | None = None
    asked: Asked | None = None
    """The last question about a result, until the next picture."""
    working: Working | None = None

    @property
    def title(self) -> str:
        """The request that led to the first picture, or else the first of all. Its files' names come early in it."""
        request = ""
        for exchange in self.exchanges:
            request = request or exchange.said
            if exchange.reply.status == "done":
                return _titled(request, exchange.reply.workflow)
            request = request if exchange.reply.status == "question" else ""
        first = self.exchanges[0] if self.exchanges else self.working
        return _titled(first.said, None) if first else ""

    @property
    def open_request(self) -> Pending | None:
        """What is still to be answered once the picture has been edited: a typed request, and no edit's own question.

        A plan that it had was made of the picture before, so a yes makes that again.
        """
        edits = {one.said for one in self.exchanges if one.by == "widget"}
        if not self.pending or any(message.text in edits for message in self.pending.messages):
            return None
        return self.pending.model_copy(update={"run": None, "alternatives": ()})

    @property
    def time_found(self) -> str:
        """The time that `findings` are of, in words. It is empty for data that has no time."""
        return self.found_when or ("" if self.found_at is None else f"step {self.found_at}")

    @property
    def reported_turns(self) -> tuple[ReportedTurn, ...]:
        return tuple(ReportedTurn(one.said, one.reply.text, one.reply.files) for one in self.exchanges)

    @property
    def history(self) -> list[Document]:
        """The workflows whose values can still be in force. A picture's outrank a question's."""
        return [self.asked.workflow, *self.shown] if self.asked else self.shown

    @property
    def current(self) -> Document | None:
        return self.shown[-1] if self.shown else None


def _titled(request: str, workflow: Document | None) -> str:
    """The request without its paths' folders, led by the names of any files that it mentions late or not at all."""
    text = _FOLDERS.sub("…/", request[:1000])
    paths = [path for path in (data_paths(workflow) if workflow else ()) if not path.startswith(SAMPLE_PREFIX)]
    late = [name for name in dict.fromkeys(PurePath(path).name for path in paths) if name not in text[:_SURELY_SEEN]]
    return (f"{', '.join(late)}: {text}" if late else text)[:200]

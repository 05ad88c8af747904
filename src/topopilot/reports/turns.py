"""A conversation as a report shows it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReportedTurn:
    """One turn of the conversation: the user's words, the reply in Markdown, and the files that it wrote."""

    said: str
    reply: str
    files: tuple[str, ...]

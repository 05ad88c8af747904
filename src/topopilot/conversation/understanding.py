"""Reads a request with its answers: its reading, or its likeliest draft that hasn't been declined."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path

from topopilot.commands.resolution import History
from topopilot.commands.roles import Slot, all_slots, guardrails
from topopilot.commands.sources import try_open
from topopilot.commands.types import Answer, Reset, Show, Undo
from topopilot.conversation.documents import data_paths
from topopilot.conversation.readings import OpenRequest, Understanding
from topopilot.conversation.revising import Revising
from topopilot.conversation.transcript import Message, Transcript
from topopilot.grammar.lattice import Names
from topopilot.grammar.paths import find_paths
from topopilot.grammar.reading import Context, Interpretation, check_length, read_whole, reader
from topopilot.workflow.guardrails import Prepared
from topopilot.workflow.registry import catalogue

_MOST_DECLINED = 2
_NEXT = "Then this is the next closest reading"


class Stance(Enum):
    YES = auto()
    NO = auto()
    CANCEL = auto()
    RESET = auto()
    INSTEAD = auto()
    """It asks for another result, of no data that it names."""

    OTHER = auto()


def stance(message: str, folder: Path) -> Stance:
    """Any word that says more makes it `OTHER`, so "yes, but in red" is never taken for a plain yes."""
    commands = read_whole(message, Context(find_paths(message, folder))) if len(message) < 80 else None
    said = {one.says if isinstance(one, Answer) else type(one) for one in commands or ()}
    if Reset in said and said <= {Reset, "yes", "no"}:
        return Stance.RESET
    if said & {"cancel", Undo} and said <= {"cancel", Undo, "yes", "no"}:
        return Stance.CANCEL
    if any(isinstance(one, Show) and one.mode == "instead" and not one.thing.data for one in commands or ()):
        return Stance.INSTEAD
    return Stance.YES if said == {"yes"} else Stance.NO if said == {"no"} else Stance.OTHER


def context_for(transcript: Transcript, messages: Sequence[Message], folder: Path) -> Context:
    """For the last of these messages. It reads the headers of the files that they and the picture name."""
    check_length(messages[-1].text)
    typed = [find_paths(message.text, folder) for message in reversed(messages)]
    topics = set(messages[-1].answering)
    rails = [rail for op in catalogue().values() for rail in guardrails(op, Prepared) if rail.question]
    asked = [
        Slot(rail.preparation, rail.preparation.positional)
        for rail in rails
        if rail.question and rail.question.topic in topics
    ]
    asked += [slot for slot in all_slots() if slot.topic in topics] if topics else []
    shown = data_paths(*transcript.history[-1:], *transcript.history[:1] * bool(transcript.asked))
    paths = dict.fromkeys([*(found.path for own in typed for found in own), *shown])
    sources = {path: source for path in paths if (source := try_open(path))}
    arrays = [array for source in sources.values() for array in source.header.arrays]
    units = tuple(array.units for array in arrays if array.units and not array.units[0].isdigit())
    names = Names(
        tuple(sources), tuple(dict.fromkeys(array.name for array in arrays)), units, tuple(dict.fromkeys(asked))
    )
    return Context(typed[0], names, bool(shown or messages[1:]))


def understand(
    transcript: Transcript, messages: Sequence[Message], folder: Path, history: History
) -> Understanding | None:
    """The likeliest reading that the user hasn't declined. None if no other is worth offering."""
    drafts = [at for at, message in enumerate(messages) if "confirm" in message.answering]
    noes = [at for at in drafts if stance(messages[at].text, folder) is Stance.NO]
    kept = [message for at, message in enumerate(messages) if at not in noes]
    readers = [reader(one.text, context_for(transcript, kept[: at + 1], folder)) for at, one in enumerate(kept)]
    readings: list[Sequence[Interpretation]] = [one.closest for one in readers]
    request, edited = OpenRequest(kept, history), max(set(drafts) - set(noes), default=0)
    if len(noes) > _MOST_DECLINED or 0 < edited < max(noes, default=0):
        return None
    if edited and (shown := understand(transcript, messages[:edited], folder, history)):
        # A reply to a draft is about the reading that was shown.
        readings[: len(shown.thread)] = [[one] for one in shown.thread]
        return request.closest(readings)
    at = max(at for at, message in enumerate(kept) if not (at and message.answering))
    revising = Revising(request, readings, readers[at], at)
    if not noes:
        return revising.likeliest()
    others = revising.others()[len(noes) - 1 :]
    return replace(others[0], doubts=(_NEXT, *others[0].doubts), others=()) if others else None

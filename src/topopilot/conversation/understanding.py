"""Reads a request with its answers: the grammar's readings, each put to the resolver, and the one that is meant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import islice, product
from pathlib import Path

from topopilot.commands.plan import outline
from topopilot.commands.resolution import History, Misfit, Open, Resolution, Utterance
from topopilot.commands.resolver import resolve
from topopilot.commands.roles import Role, Slot, all_slots, guardrails
from topopilot.commands.sources import can_load, try_open
from topopilot.commands.types import Answer, Command, Load, Reset, Show, Thing, Undo
from topopilot.conversation.documents import data_paths
from topopilot.conversation.transcript import Message, Transcript
from topopilot.grammar.lattice import Names
from topopilot.grammar.paths import find_paths
from topopilot.grammar.reading import Context, Interpretation, check_length, read, read_whole
from topopilot.workflow.guardrails import Prepared
from topopilot.workflow.registry import catalogue

REST = "rest"
"""The topic of the offer to do what is possible of a request."""

_FEWEST_TRIED, _MOST_TRIED = 10, 24
_MOST_COMMANDS = 200  # of all the readings that are tried, so that a long message is answered in time
_MISFIT, _DROPPING = 30, 8

_MOST_DROPPED = 3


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


@dataclass(frozen=True)
class Understanding:
    """What a request comes to. It is a draft if anything is `unread` or in doubt, or if `others` are as likely."""

    result: Resolution | Open | Misfit
    unread: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    beyond: tuple[tuple[str, str], ...] = ()
    others: tuple[Resolution, ...] = ()
    is_empty: bool = False
    reasons: tuple[str, ...] = ()
    """Why parts of the request were left out."""

    @property
    def is_sound(self) -> bool:
        return isinstance(self.result, Open) or (isinstance(self.result, Resolution) and not self.result.unmet)


def understand(transcript: Transcript, messages: Sequence[Message], folder: Path, history: History) -> Understanding:
    """The types filter the readings. Of those left the closest is meant, and any that tie with it are `others`."""
    readings = [read(one.text, context_for(transcript, messages[: at + 1], folder)) for at, one in enumerate(messages)]
    threads = sorted(islice(product(*readings), 200), key=lambda thread: sum(one.cost for one in thread))[:_MOST_TRIED]
    threads = threads[: max(_FEWEST_TRIED, _MOST_COMMANDS // (1 + sum(len(one.commands) for one in threads[0])))]
    tried: list[tuple[float, Sequence[Interpretation], Understanding]] = []
    for thread in threads:
        cost = round(sum(one.cost for one in thread), 1)
        if any(cost > total for total, *_ in tried):
            break
        found = _tried(thread, messages, history)
        tried.append((cost + _trouble(found, thread), thread, found))
    least, meant, best = min(tried, key=lambda one: one[0])
    if not all(one.is_whole for one in meant) or not best.is_sound:
        return _mended(meant, messages, history, best)
    ties = [found.result for total, _, found in tried if total == least and isinstance(found.result, Resolution)]
    plans = {repr(outcome.outline()): outcome for outcome in ties}
    others = tuple(
        one for key, one in plans.items() if isinstance(best.result, Resolution) and key != repr(best.result.outline())
    )
    return replace(best, others=() if _accepted(meant, messages) else others)


def _trouble(found: Understanding, thread: Sequence[Interpretation]) -> float:
    """What speaks against a reading once it is resolved, in the units of its cost."""
    outcome, is_whole = found.result, all(one.is_whole for one in thread)
    if isinstance(outcome, Misfit):
        return _MISFIT
    if isinstance(outcome, Open):
        return 0 if is_whole else _MISFIT / 2 if outcome.question.topic == "path" else 2
    if is_whole:
        return 3 * bool(outcome.unmet) + len(outcome.doubts)
    return 5 * len(outcome.unmet) + 2 * len(outcome.doubts) + (_DROPPING + 1) * _flaws(outcome)


def _flaws(outcome: Resolution) -> int:
    """Signs of a misread word: two pictures of a field in one pane, a node with no values, or data that isn't there."""
    fields = [outline(item.chain[:1]) + str(item.pane) for item in outcome.plan.items if item.occupies == "background"]
    clashes = len(fields) - len(set(fields))
    nodes = [
        node for item in outcome.plan.items for node in item.chain if node.role in (Role.DERIVATION, Role.FOLLOWER)
    ]
    lone = [node for node in nodes if len(node.words.split()) < 2 or node.operation.label not in node.words.lower()]
    idle = {node.operation for node in lone if node.operation.lacking(node.values) and not node.operation.spans_time}
    chains = (
        *(item.chain for item in outcome.plan.items),
        *(export.chain for export in outcome.exports if export.chain),
    )
    return clashes + len(idle) + len({outline(chain[:1]) for chain in chains if not can_load(chain[0])})


def _accepted(thread: Sequence[Interpretation], messages: Sequence[Message]) -> int:
    """How many of the first messages a yes has since accepted, with all that was unread in them."""
    confirms = [bool({"confirm", REST} & set(message.answering)) for message in messages]
    return max((at for at, one in enumerate(thread) if confirms[at] and Answer("yes") in one.commands[:1]), default=0)


def _tried(thread: Sequence[Interpretation], messages: Sequence[Message], history: History) -> Understanding:
    utterances = [Utterance(one.commands, message.answering) for one, message in zip(thread, messages, strict=True)]
    accepted = _accepted(thread, messages)
    since = list(zip(thread, messages, strict=True))[accepted:]
    unread = [message.text[start:end].strip(" ,;:(—") for one, message in since for start, end in one.unread]
    doubts = [doubt for one, _ in since for doubt in one.doubts]
    result, earlier = _resolved(utterances, history), _resolved(utterances[:accepted], history) if accepted else None
    if isinstance(result, Resolution):
        if isinstance(earlier, Resolution):
            result.unmet = [words for words in result.unmet if words not in earlier.unmet]
            result.doubts = [doubt for doubt in result.doubts if doubt not in earlier.doubts]
        unread, doubts = unread + result.unmet, doubts + result.doubts
    is_empty = all(isinstance(command, Answer) for command in thread[0].commands)
    beyond = tuple(found for one, _ in since for found in one.beyond)
    return Understanding(
        result, tuple(dict.fromkeys(filter(None, unread))), tuple(dict.fromkeys(doubts)), beyond, (), is_empty
    )


def _resolved(utterances: Sequence[Utterance], history: History) -> Resolution | Open | Misfit:
    try:
        return resolve(utterances, history)
    except (Open, Misfit) as obstacle:
        return obstacle


def _mended(
    thread: Sequence[Interpretation], messages: Sequence[Message], history: History, given: Understanding
) -> Understanding:
    """A draft without the few commands or nodes that spoil it, as long as something is left to show."""
    found, reasons, dropped = given, list[str](), list[str]()
    for _ in range(_MOST_DROPPED):
        if (trouble := _trouble(found, thread)) <= _DROPPING or isinstance(found.result, Open):
            break
        if isinstance(found.result, Resolution) and (not _flaws(found.result) or all(one.is_whole for one in thread)):
            break
        culprit = found.result.command if isinstance(found.result, Misfit) else None
        options = [(less, words, _tried(less, messages, history)) for less, words in _lessened(thread, culprit)]
        options = [one for one in options if (one[2].result.acts if isinstance(one[2].result, Resolution) else culprit)]
        less, words, better = min(
            options, key=lambda one: (_trouble(one[2], one[0]), -_size(one[2])), default=(thread, "", found)
        )
        if _trouble(better, less) + _DROPPING >= trouble and not (culprit and words):
            break
        reasons += [str(found.result).rstrip(".")] if isinstance(found.result, Misfit) else []
        thread, found, dropped = less, better, [*dropped, words]
    has_more = any(isinstance(command, Show) for one in thread for command in one.commands)
    if isinstance(found.result, Misfit) or (reasons and not has_more):
        return given
    if _accepted(thread, messages):
        return found
    if (
        not all(one.is_whole for one in thread)
        and isinstance(found.result, Resolution)
        and any(item.analysis for item in found.result.plan.items)
    ):
        # A word that was misread is as likely as a wish that can't be met, so what else was asked for goes ahead.
        found, reasons = replace(found, doubts=(*dict.fromkeys(reasons), *found.doubts)), []
    return replace(
        found,
        unread=tuple(dict.fromkeys([*found.unread, *filter(None, dropped)])),
        reasons=tuple(dict.fromkeys(reasons)),
    )


def _size(found: Understanding) -> int:
    return sum(len(item.nodes) for item in found.result.plan.items) if isinstance(found.result, Resolution) else 0


def _lessened(thread: Sequence[Interpretation], culprit: Command | None) -> Iterator[tuple[list[Interpretation], str]]:
    """The thread without one node or one command, and the words of that. With a `culprit`, it is from that one."""
    for at, one in enumerate(thread):
        for place, command in enumerate(one.commands):
            if isinstance(command, Answer) or (
                culprit
                and (type(command), command.words) != (type(culprit), culprit.words)
                and (one.is_whole or not isinstance(command, Load))
            ):
                continue
            changes: list[tuple[list[Command], str]] = []
            if isinstance(command, Show | Load):
                thing = command.thing
                for term in thing.having(Role.DERIVATION, Role.FOLLOWER) if not culprit or one.unread else ():
                    rest = replace(thing, terms=tuple(other for other in thing.terms if other is not term))
                    changes.append(([replace(command, thing=rest)], term.words))
                if thing.data.loaders and one.unread:
                    plain = tuple(term for term in thing.terms if term.role is not Role.DERIVATION)
                    rest = replace(thing, data=replace(thing.data, loaders=()), terms=plain)
                    changes.append(([replace(command, thing=rest)], thing.words))
                changes += [([Load(thing)], command.words)] if thing.data and not thing.terms else []
                changes += [([Load(Thing(thing.data))], command.words)] if thing.data and thing.terms else []
            for commands, words in [*changes, ([], command.words)]:
                less = replace(one, commands=(*one.commands[:place], *commands, *one.commands[place + 1 :]))
                yield [*thread[:at], less, *thread[at + 1 :]], words

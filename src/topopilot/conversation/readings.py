"""Puts the grammar's readings of a request to the resolver. The types filter them, and the closest is meant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product

from topopilot.commands.plan import Plan, outline
from topopilot.commands.resolution import History, Misfit, Open, Resolution, Utterance
from topopilot.commands.resolver import resolve
from topopilot.commands.roles import Role
from topopilot.commands.sources import can_load
from topopilot.commands.types import Answer, Command, Insert, Load, Replace, Show, Thing
from topopilot.conversation.transcript import Message
from topopilot.grammar.reading import Interpretation

REST = "rest"
"""The topic of the offer to do what is possible of a request."""

_FEWEST_TRIED, _MOST_TRIED = 10, 24
_MOST_COMMANDS = 200  # of all the readings that are tried, so that a long message is answered in time
_MISFIT, _DROPPING = 30, 8
_MOST_DROPPED = 3

Thread = Sequence[Interpretation]
"""A reading of each message of a request."""


@dataclass(frozen=True)
class Understanding:
    """What a request comes to. It is a draft if anything is `unread` or in doubt, or if `others` are as likely."""

    thread: Thread
    result: Resolution | Open | Misfit
    unread: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    beyond: tuple[tuple[str, str], ...] = ()
    others: tuple[Resolution, ...] = ()
    reasons: tuple[str, ...] = ()
    """Why parts of the request were left out."""

    @property
    def is_empty(self) -> bool:
        return all(isinstance(command, Answer) for command in self.thread[0].commands)

    @property
    def is_whole(self) -> bool:
        return all(one.is_whole for one in self.thread)

    @property
    def plan(self) -> Plan | None:
        return self.result.plan if isinstance(self.result, Resolution) else None

    @property
    def acts(self) -> bool:
        return isinstance(self.result, Resolution) and self.result.acts

    @property
    def is_about_picture(self) -> bool:
        """As all are but a question, an undo and a request only to save."""
        result = self.result
        if isinstance(result, Open | Misfit):
            return True
        return not (result.query or result.explanations or result.undoes or (result.exports and not result.shows))

    @property
    def outline(self) -> str:
        """Equal for readings that do the same."""
        return repr(self.result.outline() if isinstance(self.result, Resolution) else self.result)

    @property
    def cost(self) -> float:
        return round(sum(one.cost for one in self.thread), 1)

    @property
    def trouble(self) -> float:
        """What speaks against the reading once it is resolved, in the units of its cost."""
        outcome = self.result
        if isinstance(outcome, Misfit):
            return _MISFIT
        if isinstance(outcome, Open):
            return 0 if self.is_whole else _MISFIT / 2 if outcome.question.topic == "path" else 2
        doubts = sum(doubt not in outcome.caveats for doubt in outcome.doubts)
        if self.is_whole:
            return 3 * bool(outcome.unmet) + doubts
        return 5 * len(outcome.unmet) + 2 * doubts + (_DROPPING + 1) * _flaws(outcome)


@dataclass(frozen=True)
class OpenRequest:
    """The messages of a request, and the pictures that came before it."""

    messages: Sequence[Message]
    history: History

    def threads(self, readings: Sequence[Sequence[Interpretation]]) -> list[Thread]:
        """The closest ways to take one of its `readings` for each message."""
        found = sorted(islice(product(*readings), 200), key=lambda thread: sum(one.cost for one in thread))[
            :_MOST_TRIED
        ]
        return [*found[: max(_FEWEST_TRIED, _MOST_COMMANDS // (1 + sum(len(one.commands) for one in found[0])))]]

    def closest(self, readings: Sequence[Sequence[Interpretation]], mends: bool = True) -> Understanding:
        """Any readings that tie with it are its `others`. If it `mends`, commands that spoil it are left out."""
        tried: list[tuple[float, Understanding]] = []
        for thread in self.threads(readings):
            if any(round(sum(one.cost for one in thread), 1) > total for total, _ in tried):
                break
            found = self.tried(thread)
            tried.append((found.cost + found.trouble, found))
        least, best = min(tried, key=lambda one: one[0])
        if not best.is_whole or isinstance(best.result, Misfit) or getattr(best.result, "unmet", None):
            return self._mended(best) if mends or isinstance(best.result, Misfit) else best
        if not isinstance(best.result, Resolution) or self._accepted(best.thread):
            return best
        if not best.doubts and (closer := _closer_in_doubt(best, [found for _, found in tried])):
            return replace(best, doubts=("Your words can be read in another way",), others=(closer,))
        ties = [found.result for total, found in tried if total == least and isinstance(found.result, Resolution)]
        plans = {repr(outcome.outline()): outcome for outcome in ties}
        del plans[repr(best.result.outline())]
        return replace(best, others=tuple(plans.values()))

    def tried(self, thread: Thread) -> Understanding:
        said, accepted = list(zip(thread, self.messages, strict=True)), self._accepted(thread)
        utterances, since = [Utterance(one.commands, message.answering) for one, message in said], said[accepted:]
        unread = [message.text[start:end].strip(" ,;:(—") for one, message in since for start, end in one.unread]
        doubts = [doubt for one, _ in since for doubt in one.doubts]
        result, earlier = self._resolved(utterances), self._resolved(utterances[:accepted]) if accepted else None
        if isinstance(result, Resolution):
            if isinstance(earlier, Resolution):
                result.unmet = [words for words in result.unmet if words not in earlier.unmet]
                result.doubts = [doubt for doubt in result.doubts if doubt not in earlier.doubts]
            unread, doubts = unread + result.unmet, doubts + result.doubts
        beyond = tuple(found for one, _ in since for found in one.beyond)
        return Understanding(thread, result, _once(*unread), _once(*doubts), beyond)

    def _resolved(self, utterances: Sequence[Utterance]) -> Resolution | Open | Misfit:
        try:
            return resolve(utterances, self.history)
        except (Open, Misfit) as obstacle:
            return obstacle

    def _accepted(self, thread: Thread) -> int:
        """How many of the first messages a yes has since accepted, with all that was unread in them."""
        asked = [at for at, message in enumerate(self.messages) if {"confirm", REST} & set(message.answering)]
        return max((at for at in asked if Answer("yes") in thread[at].commands[:1]), default=0)

    def _mended(self, given: Understanding) -> Understanding:
        """A draft without the few commands or nodes that spoil it, as long as something is left to show."""
        found, reasons, dropped = given, list[str](), list[str]()
        for _ in range(_MOST_DROPPED):
            if found.trouble <= _DROPPING or isinstance(found.result, Open):
                break
            if isinstance(found.result, Resolution) and (not _flaws(found.result) or found.is_whole):
                break
            culprit = found.result.command if isinstance(found.result, Misfit) else None
            options = [(self.tried(less), words) for less, words in _lessened(found.thread, culprit)]
            options = [one for one in options if getattr(one[0].result, "acts", culprit)]
            better, words = min(options, key=lambda one: (one[0].trouble, -_size(one[0])), default=(found, ""))
            if better.trouble + _DROPPING >= found.trouble and not (culprit and words):
                break
            reasons += [str(found.result).rstrip(".")] if isinstance(found.result, Misfit) else []
            found, dropped = better, [*dropped, words]
        has_more = any(isinstance(command, Show) for one in found.thread for command in one.commands)
        if isinstance(found.result, Misfit) or (reasons and not has_more):
            return given
        if self._accepted(found.thread):
            return found
        if not found.is_whole and found.plan and any(item.analysis for item in found.plan.items):
            # A word that was misread is as likely as a wish that can't be met, so what else was asked for goes ahead.
            found, reasons = replace(found, doubts=_once(*reasons, *found.doubts)), []
        return replace(found, unread=_once(*found.unread, *dropped), reasons=_once(*reasons))


def _closer_in_doubt(best: Understanding, tried: Sequence[Understanding]) -> Resolution | None:
    """A reading that lost only for its doubts. They are no reason to run a looser one unasked."""
    closer = (one.result for one in tried if one.cost < best.cost and one.is_whole and one.outline != best.outline)
    return next((one for one in closer if isinstance(one, Resolution) and one.doubts and not one.unmet), None)


def _once(*texts: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))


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


def _size(found: Understanding) -> int:
    return sum(len(item.nodes) for item in found.plan.items) if found.plan else 0


def _lessened(thread: Thread, culprit: Command | None) -> Iterator[tuple[Thread, str]]:
    """The thread without one node or one command, and the words of that. With a `culprit`, it is from that one."""
    for at, one in enumerate(thread):
        for place, command in enumerate(one.commands):
            if isinstance(command, Answer) or (
                culprit
                and (type(command), command.words) != (type(culprit), culprit.words)
                and (one.is_whole or not isinstance(command, Load))
            ):
                continue
            if not (culprit or isinstance(command, Show | Load | Insert | Replace)):
                continue  # No other brings a field or a node into the plan.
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

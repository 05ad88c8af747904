"""The built-in orchestrator: the grammar's commands, resolved and put to the gate."""

from collections.abc import Sequence

from topopilot.commands.binding import things_of
from topopilot.commands.resolution import Misfit, Open, Resolution
from topopilot.commands.types import Answer, Ask, Explain, Load, Replace, Show, Undo
from topopilot.conversation import tutor
from topopilot.conversation.abilities import opening
from topopilot.conversation.gate import Gate, Verdict
from topopilot.conversation.readings import REST, Understanding
from topopilot.conversation.report import asking, code
from topopilot.conversation.session import DECLINED, Words
from topopilot.conversation.submitting import history_of, submit
from topopilot.conversation.transcript import Message
from topopilot.conversation.understanding import context_for, understand
from topopilot.errors import BadInput
from topopilot.grammar.reading import Interpretation, read
from topopilot.workflow.parameters import Question
from topopilot.workflow.registry import catalogue

_NO_ANSWER = " I can't answer that, but I can count, list and rank results, as in 'how many maxima are there?'."
_HELP = "`help` lists what I can do."


class Builtin:
    """Needs no model. It keeps no state: each turn is read afresh against the conversation's current picture."""

    def starts_anew(self, gate: Gate) -> bool:
        topics, reading = set(gate.messages[-1].answering), _closest(gate, gate.messages)
        commands = [command for command in reading.commands if not isinstance(command, Answer)]
        agrees = Answer("yes") in reading.commands[:1]
        if REST in topics:
            return not agrees
        asks = [one for one in commands if isinstance(one, Ask) and one.ask != "thresholds"]
        shows = [one for one in commands if isinstance(one, Show | Replace | Load)]
        names_file = any(thing.data.paths for one in shows for thing in things_of(one))
        if "confirm" in topics:
            is_new = any(not one.bare and getattr(one, "mode", "") != "also" and not one.corrects for one in shows)
            return not agrees and bool(asks or names_file or is_new or any(isinstance(c, Undo) for c in commands))
        leaves_question = any(not one.bare for one in shows) and any(
            isinstance(one, Ask) for one in _closest(gate, gate.messages[:1]).commands
        )
        is_whole_request = any(
            thing.results or not one.bare for one in shows if isinstance(one, Show) for thing in things_of(one)
        )
        for_files = {"path", *(name for operation in catalogue().values() for name in operation.further_inputs)}
        return bool(asks) or leaves_question or (names_file and (topics.isdisjoint(for_files) or is_whole_request))

    def respond(self, gate: Gate) -> Verdict | Words:
        transcript, messages = gate.transcript, gate.messages
        if len(messages) > 1 and (aside := self._aside(gate)):
            return aside
        found = understand(transcript, messages, gate.folder, history_of(transcript))
        if found is None:
            return Words("refused", DECLINED)
        outcome = found.result
        if isinstance(outcome, Misfit):
            return _refusal(found, str(outcome))
        if found.is_empty or (isinstance(outcome, Resolution) and not outcome.acts and not outcome.explanations):
            if found.unread or found.beyond:
                return _refusal(found)
            return Words("reply", "Nothing changed. What would you like next?" if transcript.current else opening())
        if isinstance(outcome, Open):
            needs_file = outcome.question.topic == "path"
            if (
                found.beyond
                or found.reasons
                or (needs_file and len(" ".join(found.unread).split()) > 3 and len(messages) == 1)
            ):
                return _refusal(found) if needs_file else _offer_the_rest(found)
            return Verdict([outcome.question], unread=found.unread)
        if outcome.explanations and not outcome.acts:
            skipped = f"\n\nI didn't read {_listed(found.unread)}." if found.unread else ""
            return Words("reply", _explained(gate, outcome.explanations) + skipped, keeps_pending=True)
        return self._put(gate, found, outcome)

    def _aside(self, gate: Gate) -> Words | None:
        """A question about the open question, which stays open."""
        reading, pending = _closest(gate, gate.messages), gate.transcript.pending
        if reading.commands and all(isinstance(command, Explain) for command in reading.commands):
            return Words(
                "reply", _explained(gate, [c for c in reading.commands if isinstance(c, Explain)]), keeps_pending=True
            )
        if pending and any(isinstance(command, Ask) for command in reading.commands):
            return Words("reply", asking(pending.questions), keeps_pending=True)
        return None

    def _put(self, gate: Gate, found: Understanding, outcome: Resolution) -> Verdict | Words:
        doubts = [*(f"I can't {what} ({word!r})" for word, what in found.beyond), *found.reasons, *found.doubts]
        doubts += [f"I didn't read {_listed(found.unread)}"] if found.unread else []
        others = [other for one in found.others if (other := _run_of(gate, one)) and other.run]
        doubts += ["Your words can be read in more than one way"] if others else []
        doubts += [f"I would leave {one.words!r} for you to ask afterwards" for one in outcome.explanations]
        try:
            verdict = submit(gate, outcome, doubts)
        except BadInput:
            if found.unread and not outcome.shows:
                return _refusal(found)
            raise
        if (found.beyond or found.reasons) and not verdict.run:
            return _offer_the_rest(found)
        if verdict.run and others:
            verdict = verdict.or_else(others)
        verdict.unread, verdict.is_a_reading = found.unread, bool(doubts)
        return verdict


def is_read_whole(gate: Gate, last_only: bool = False) -> bool:
    """Whether the grammar reads all of the request in hand, with no guess."""
    ends = range(len(gate.messages), len(gate.messages) - 1 if last_only else 0, -1)
    return all(_closest(gate, gate.messages[:end]).is_whole for end in ends)


def _closest(gate: Gate, messages: Sequence[Message]) -> Interpretation:
    """The closest reading of the last of these messages."""
    return read(messages[-1].text, context_for(gate.transcript, messages, gate.folder))[0]


def _run_of(gate: Gate, outcome: Resolution) -> Verdict | None:
    try:
        return submit(gate, outcome) if outcome.acts else None
    except BadInput:
        return None


def _explained(gate: Gate, explanations: Sequence[Explain]) -> str:
    return "\n\n".join(dict.fromkeys(tutor.explain(one, gate.transcript, gate.folder) for one in explanations))


def _listed(stretches: Sequence[str]) -> str:
    return ", ".join(map(code, stretches))


def _cannot(found: Understanding) -> str:
    beyond = (f"I can't {what} ({word!r})" for what, word in {what: word for word, what in found.beyond}.items())
    return " ".join(f"{reason}." for reason in (*beyond, *found.reasons))


def _refusal(found: Understanding, reason: str = "") -> Words:
    is_question = "".join(found.unread[:1]).lower().startswith(("how ", "what ", "which ", "where ", "why "))
    reason = reason or _cannot(found) or f"I didn't understand {_listed(found.unread)}.{_NO_ANSWER * is_question}"
    return Words("refused", f"{reason} I ran nothing. {_HELP}", unread=found.unread)


def _offer_the_rest(found: Understanding) -> Words:
    text = f"{_cannot(found)} I ran nothing. Say `yes`, and I'll do the rest without that part."
    return Words("refused", text, Question(REST, "Do the rest?"), unread=found.unread)

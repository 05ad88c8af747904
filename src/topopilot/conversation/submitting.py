"""Puts what the resolver came to before the gate."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import ValidationError

from topopilot.commands.resolution import History, LastQuestion, Resolution
from topopilot.conversation.destinations import FileRequest
from topopilot.conversation.gate import Gate, Verdict
from topopilot.conversation.transcript import Transcript
from topopilot.errors import Impossible
from topopilot.workflow.query import Query


def history_of(transcript: Transcript) -> History:
    last = LastQuestion(asked.query, asked.workflow, asked.nodes) if (asked := transcript.asked) else None
    return History(transcript.shown, transcript.automatic, last)


def submit(gate: Gate, outcome: Resolution, doubts: Sequence[str] = ()) -> Verdict:
    """With `doubts` it is a draft, which waits for a yes."""
    if outcome.undoes and not outcome.exports and not outcome.query:
        return gate.undo(doubts)
    shows, verdict = outcome.shows or outcome.undoes, None
    if shows or outcome.exports:
        views = [[gate.sketch(item.nodes) for item in pane] for pane in outcome.plan.panes] if shows else None
        files = [
            FileRequest(one.what, one.path, one.suffix, gate.sketch(one.chain) if one.chain else None, one.options)
            for one in outcome.exports
        ]
        verdict = gate.submit(views, files, outcome.plan, doubts)
    if outcome.query is not None and (verdict is None or verdict.run):
        answer = gate.ask([gate.sketch(chain) for chain in outcome.asked_of], _query(outcome), doubts)
        if verdict and verdict.run and answer.run:
            both = verdict.run.model_copy(update={"asked": answer.run.asked})
            answer = Verdict.on(both, [*verdict.doubts, *answer.doubts], verdict.file_doubts)
        verdict = answer
    assert verdict
    if outcome.keep and verdict.advice:
        verdict.advice = replace(verdict.advice, kinds=outcome.keep[:1], keep=outcome.keep[1])
    return verdict


def _query(outcome: Resolution) -> Query:
    try:
        return Query.model_validate({name: value for name, value in (outcome.query or {}).items() if value is not None})
    except ValidationError as error:
        raise Impossible(f"I can't answer that: {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from None

"""One conversation with a simulated user, and how it ended."""

import re
from collections.abc import Callable, Sequence
from enum import StrEnum
from time import perf_counter
from typing import Literal

from pydantic import BaseModel

from topopilot.agents.model import BLOCKED
from topopilot.conversation.session import Conversation
from topopilot.conversation.transcript import Asked, Reply, Transcript
from topopilot.errors import BadInput
from topopilot.evaluation.cases import Case, Request
from topopilot.evaluation.matching import chains_of, same_operations, written
from topopilot.runtime import answers
from topopilot.workflow.file import Document, from_document

MOST_QUESTIONS = 6
Outcome = Literal["right", "stopped", "wrong"]
Answer = tuple[list[str], str]
"""The topics that the user saw asked, and what they say."""
User = Callable[[Case, Transcript, set[str]], Answer | None]
"""Answers the last reply, if it can. It is told which topics of this request it has answered already."""


class Failure(StrEnum):
    CLARIFICATION = "F1 clarification"
    CAPABILITIES = "F2 capabilities"
    VALUE = "F3 value"
    WORKFLOW = "F4 workflow"
    GOAL = "F5 goal"
    EXECUTION = "F6 execution"


class Result(BaseModel):
    """`confirmed` says that the user had to approve a whole plan. `turns` counts their messages."""

    case: str
    group: str
    trial: int = 0
    outcome: Outcome = "right"
    failure: Failure | None = None
    seen: str = ""
    confirmed: bool = False
    turns: int = 0
    seconds: float = 0
    input_tokens: int = 0
    output_tokens: int = 0


def scripted_user(case: Case, transcript: Transcript, answered: set[str]) -> Answer | None:
    """Goes by the questions' topics, and gives up on any that the case has no answer for."""
    topics = [question.topic for question in transcript.exchanges[-1].reply.questions]
    if not topics or not set(topics) <= set(case.answers):
        return None
    return topics, ", ".join(dict.fromkeys(case.answers[topic] for topic in topics))


def is_meant(request: Request, workflow: Document) -> bool:
    return written(chains_of(workflow)) in map(written, request.readings)


def _says(text: str, phrases: Sequence[str]) -> bool:
    return all(re.search(rf"(?<![\w.,-]){re.escape(phrase)}(?!\w|[.,]\d)", text) for phrase in phrases)


def _figure(asked: Asked) -> str:
    """Trials only plan, so the answer is computed here."""
    workflow = from_document(asked.workflow)
    try:
        return "\n".join(answers.answer(answers.QueryJob(workflow.node(name), asked.query)) for name in asked.nodes)
    except BadInput as error:
        return str(error)


def _is_answered(request: Request, asked: Asked) -> bool:
    return bool(request.figures) and _says(_figure(asked), request.figures)


def play(conversation: Conversation, case: Case, user: User = scripted_user) -> Result:
    conversation.reset()
    result, start = Result(case=case.id, group=case.group), perf_counter()
    for request in case.turns:
        if ending := _play_request(conversation, case, request, user, result):
            result.outcome, result.failure, result.seen = ending
            break
    replies = [exchange.reply for exchange in conversation.transcript.exchanges]
    result.turns, result.seconds = len(replies), perf_counter() - start
    result.input_tokens = sum(reply.tokens.input for reply in replies if reply.tokens)
    result.output_tokens = sum(reply.tokens.output for reply in replies if reply.tokens)
    return result


def _play_request(
    conversation: Conversation, case: Case, request: Request, user: User, result: Result
) -> tuple[Outcome, Failure, str] | None:
    """None if it ended right."""
    reply, declined = conversation.say(request.say), None
    asked: set[str] = set()
    for _ in range(MOST_QUESTIONS):
        if reply.status == "question" and reply.workflow:
            run = conversation.transcript.pending and conversation.transcript.pending.run
            meant = _is_answered(request, run.asked) if run and run.asked else is_meant(request, reply.workflow)
            declined = None if meant else reply.workflow
            result.confirmed |= not declined
            reply = conversation.say("no" if declined else "yes")
        elif reply.asked:
            break
        elif reply.status in ("question", "reply") and (answer := user(case, conversation.transcript, asked)):
            asked.update(answer[0])
            reply = conversation.say(answer[1])
        else:
            break
    unasked = sorted(set(request.must_ask) - asked)
    if reply.asked:
        if not _is_answered(request, reply.asked):
            return "wrong", Failure.GOAL, f"answered {reply.asked.query}: {_figure(reply.asked)}"
        return ("wrong", Failure.CLARIFICATION, f"answered without asking about {unasked[0]}") if unasked else None
    if reply.status == "reply" and request.explains and _says(reply.text, request.explains):
        return None
    if reply.status == "done" and reply.workflow:
        if not is_meant(request, reply.workflow):
            failure = Failure.CLARIFICATION if unasked else _mistake(request, reply.workflow)
            return "wrong", failure, f"ran {written(chains_of(reply.workflow))}"
        return ("wrong", Failure.CLARIFICATION, f"ran without asking about {', '.join(unasked)}") if unasked else None
    if request.refusal and reply.status == "refused":
        return None
    if declined:
        return "stopped", _mistake(request, declined), f"the user declined {written(chains_of(declined))}"
    return "stopped", _obstacle(reply), f"{reply.status}: {reply.text}"


def _mistake(request: Request, workflow: Document) -> Failure:
    if not request.readings:
        return Failure.CAPABILITIES
    alike = any(same_operations(reading, chains_of(workflow)) for reading in request.readings)
    return Failure.VALUE if alike else Failure.GOAL


def _obstacle(reply: Reply) -> Failure:
    if reply.status == "question":
        return Failure.CLARIFICATION
    if reply.status == "error":
        return Failure.EXECUTION
    return Failure.WORKFLOW if reply.text.startswith(BLOCKED) else Failure.CAPABILITIES

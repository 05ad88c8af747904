"""Conversations that only plan, and their plans in the notation of the suites."""

from topopilot.agents.builtin import Builtin
from topopilot.conversation.session import Conversation
from topopilot.evaluation.cases import parse_chain
from topopilot.evaluation.matching import chains_of, written


def planning(folder):
    return Conversation(Builtin(), folder / "out", folder, plan_only=True)


def last_reply(chat, *messages):
    return [chat.say(message) for message in messages][-1]


def confirmed(chat, *messages):
    """The last reply, with a yes to each draft on the way."""
    for message in messages:
        reply = chat.say(message)
        if is_draft(reply):
            reply = chat.say("yes")
    return reply


def is_draft(reply):
    return reply.status == "question" and [question.topic for question in reply.questions] == ["confirm"]


def assert_plans(reply, *panes):
    """Each pane is a list of chains."""
    assert reply.workflow, reply.text
    planned, meant = written(chains_of(reply.workflow)), written([[*map(parse_chain, pane)] for pane in panes])
    assert planned == meant, f"{planned} instead of {meant}"


def assert_runs(reply, *panes):
    assert reply.status == "done", reply.text
    assert_plans(reply, *panes)


def values_of(document, operation, parameter):
    return [entry.params[parameter] for entry in document.nodes if entry.op == operation] if document else []

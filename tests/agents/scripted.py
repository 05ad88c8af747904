"""Stand-ins for language models, which make the tool calls that they are given."""

import re
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart

APPROVAL = {
    name: {"reason": "Fine.", "answer": True}
    for name in ("matches_request", "required_from_user", "defaults_kept", "guardrails_obeyed")
}
BOAST = "All done! The picture is on your screen."


@dataclass(eq=False)
class Call:
    """Among the arguments, another call stands for the name of the step that it added."""

    tool: str
    arguments: dict = field(default_factory=dict)


def step(tool, *inputs, **arguments):
    return Call(tool, {**arguments, **({"inputs": list(inputs)} if inputs else {})})


def show(*views, **arguments):
    return Call("visualize_embeddings", {"views": list(views), **arguments})


def calls_in(value):
    """Each call once, after those that it names."""
    if isinstance(value, Call):
        return [*calls_in(value.arguments), value]
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return list(dict.fromkeys(call for part in parts for call in calls_in(part)))


def _named(value, names):
    if isinstance(value, dict):
        return {key: _named(part, names) for key, part in value.items()}
    if isinstance(value, list):
        return [_named(part, names) for part in value]
    return names[value] if isinstance(value, Call) else value


class Scripted:
    """Works through its moves, each a call or some prose. After a failure it goes on to the next, and at last boasts.

    As a verifier it gives its `reviews` in order, and then approves everything.
    """

    endpoint = "scripted:model"

    def __init__(self, *moves, reviews=()):
        self.moves, self.reviews = list(moves), list(reviews)
        self.requests, self.dossiers, self.heard = [], [], []
        self._names, self._sent = {}, []

    @asynccontextmanager
    async def __call__(self, turn):
        self.turn = turn
        yield self

    async def ask(self, messages, tools):
        self.requests.append(messages)
        returns = [part for part in messages[-1].parts if isinstance(part, ToolReturnPart)]
        self.heard += [part.content for part in returns]
        if not returns:
            self._names = {}
        for call, part in zip(self._sent, returns, strict=False):
            self._names[call] = (re.findall(r'"(\w+)"', part.content) or [""])[0]
        if any(part.outcome == "failed" for part in returns):
            self._names = {}
            self.moves = self.moves[self._unfinished :]
        if not self.moves or isinstance(self.moves[0], str):
            return ModelResponse([TextPart(self.moves.pop(0) if self.moves else BOAST)])
        waiting = [call for call in calls_in(self.moves[0]) if call not in self._names]
        self._sent = [call for call in waiting if not set(calls_in(call.arguments)) & set(waiting)]
        self._unfinished = self.moves[0] not in self._sent
        self.moves = self.moves[not self._unfinished :]
        return ModelResponse([ToolCallPart(call.tool, _named(call.arguments, self._names)) for call in self._sent])

    async def fill(self, form, name, instructions, text):
        self.dossiers.append(text)
        return form.model_validate(APPROVAL | (self.reviews.pop(0) if self.reviews else {}))

"""Stand-ins for language models, which make the tool calls that they are given."""

from contextlib import asynccontextmanager

from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart

APPROVAL = {
    name: {"reason": "Fine.", "answer": True}
    for name in ("matches_request", "required_from_user", "defaults_kept", "guardrails_obeyed")
}
OBJECTION = {"matches_request": {"reason": "It lacks the valleys.", "answer": False}}
BOAST = "All done! The picture is on your screen."


def node(name, op="", *inputs, words="", waives=(), **values):
    """A value may be a pair of itself and the words that are cited for it. `waives` maps waivers to words."""
    params = {key: value[0] if isinstance(value, tuple) else value for key, value in values.items()}
    cites = {key: value[1] for key, value in values.items() if isinstance(value, tuple)} | dict(waives)
    return {
        "id": name,
        "op": op,
        "inputs": inputs,
        "params": params,
        "words": words,
        "cites": cites,
        "waives": [*waives],
    }


def propose(*nodes, **rest):
    return "propose", {"nodes": list(nodes), **rest}


class Scripted:
    """Makes one move for each request, a (tool, arguments) or some prose, and boasts when it has none left.

    As a verifier it gives its `reviews` in order, and then approves everything.
    """

    endpoint = "scripted:model"

    def __init__(self, *moves, reviews=()):
        self.moves, self.reviews = list(moves), list(reviews)
        self.requests, self.dossiers, self.heard = [], [], []

    @asynccontextmanager
    async def __call__(self, turn):
        self.turn = turn
        yield self

    async def ask(self, messages, tools):
        self.requests.append(messages)
        self.heard += [part.content for part in messages[-1].parts if isinstance(part, ToolReturnPart)]
        move = self.moves.pop(0) if self.moves else BOAST
        move = move(self.heard) if callable(move) else move
        return ModelResponse([TextPart(move) if isinstance(move, str) else ToolCallPart(*move)])

    async def fill(self, form, name, instructions, text):
        self.dossiers.append(text)
        return form.model_validate(APPROVAL | (self.reviews.pop(0) if self.reviews else {}))

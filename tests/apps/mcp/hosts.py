"""What an MCP host and its user do, with the official client."""

import re
import time

from mcp import Client, types

REVISIONS = {"2025-11-25": "legacy", "2026-07-28": "auto"}


class Person:
    """Fills in forms. `agrees` may be a function, for what happens while they think."""

    def __init__(self, agrees=True, **answers):
        self.agrees, self.answers, self.shown = agrees, answers, []

    async def __call__(self, context, form):
        self.shown.append(form.message)
        fields = form.requested_schema["properties"]
        if "confirm" not in fields:
            return types.ElicitResult(action="accept", content={name: self.answers[name] for name in fields})
        agrees = self.agrees() if callable(self.agrees) else self.agrees
        if agrees is None:
            return types.ElicitResult(action="cancel")
        return types.ElicitResult(action="accept", content={"confirm": agrees})


def host(server, revision, person=None):
    return Client(server, mode=REVISIONS[revision], elicitation_callback=person)


def endless(job, progress):
    """A computation to cancel. It is here so that a worker process can import it."""
    while True:
        progress("Still at it")
        time.sleep(0.05)


def text(result):
    return result.content[0].text


async def add(client, tool, *inputs, **values):
    result = await client.call_tool(tool, {**values, **({"inputs": inputs} if inputs else {})})
    assert not result.is_error, text(result)
    return re.search(r'"(\w+)"', text(result))[1]


async def peaks(client, field, **values):
    points = await add(client, "ComputeCriticalPoints", field, **values)
    return points, await add(client, "EmbedPoints", points)

"""What an MCP host and its user do, with the official client."""

import re
import time

from mcp import Client, types

REVISIONS = {"2025-11-25": "legacy", "2026-07-28": "auto"}


class Person:
    """Fills in forms: accepts what is proposed, but for the parameters in `answers`, whose texts may be functions."""

    def __init__(self, action="accept", **answers):
        self.action, self.answers, self.forms = action, answers, []

    async def __call__(self, context, form):
        self.forms.append(fields := form.requested_schema["properties"])
        if self.action != "accept":
            return types.ElicitResult(action=self.action)
        texts = {name: self.answers.get(name.split(".")[-1], field.get("default")) for name, field in fields.items()}
        return types.ElicitResult(action="accept", content={k: v() if callable(v) else v for k, v in texts.items()})


def host(server, revision, person=None):
    return Client(server, mode=REVISIONS[revision], elicitation_callback=person)


def endless(job, progress):
    """A computation to cancel. It is here so that a worker process can import it."""
    while True:
        progress("Still at it")
        time.sleep(0.05)


def node(name, op="", *inputs, waives=(), **params):
    return {"id": name, "op": op, "inputs": inputs, "params": params, "waives": waives}


def data(name, path, **options):
    return {"what": "data", "node": name, "path": path, **options}


async def done(client, tool, **arguments):
    """The text of a call that must succeed."""
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    return result.content[0].text


async def failed(client, tool, **arguments):
    """The text of a call that must be an error."""
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.content[0].text
    return result.content[0].text


def id_in(text):
    return re.match(r"Result (r\d+)\.", text)[1]


async def run(client, *nodes, **more):
    return id_in(await done(client, "run", nodes=nodes, **more))


def table(text):
    """The rows of the table in an answer."""
    head, _, *body = ([part.strip() for part in row.split("|")[1:-1]] for row in text.splitlines() if row[:1] == "|")
    return [dict(zip(head, row, strict=True)) for row in body]


FIELD = node("field", "LoadScalarField", path="hills.vti")


def peaks(epsilon=0.1):
    """The nodes that find the maxima of hills.vti: three as it is, and two from a threshold of 1% up."""
    clean = node("clean", "PersistenceSimplification", "field", epsilon=epsilon)
    return FIELD, clean, node("peaks", "ComputeCriticalPoints", "clean", kinds=["maxima"])

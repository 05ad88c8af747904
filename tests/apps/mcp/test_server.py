"""What a host can and can't get past the gate."""

import asyncio
import json
from contextlib import closing

import pytest
from apps.mcp.hosts import REVISIONS, Person, add, endless, host, peaks, text
from jsonschema import Draft202012Validator
from mcp import types
from small_files import hills, write_grid

from topopilot.agents.builtin import Builtin
from topopilot.apps.mcp.listing import listing
from topopilot.apps.mcp.server import mcp_server
from topopilot.conversation import session
from topopilot.conversation.session import Conversation
from topopilot.workflow.registry import catalogue

NEWEST = max(REVISIONS)


@pytest.fixture
def conversation(study):
    return Conversation(Builtin(), study / "out", study, plan_only=True)


def drive(conversation, script, person=None, revision=NEWEST):
    async def run():
        async with host(mcp_server(conversation), revision, person) as client:
            return await script(client)

    return asyncio.run(run())


async def heatmap(client):
    return {"views": [[await add(client, "EmbedScalarField", await add(client, "LoadScalarField", path="hills.vti"))]]}


async def show(client, **more):
    return await client.call_tool("visualize_embeddings", await heatmap(client) | more)


def test_every_operation_is_a_lean_tool_with_a_title_and_annotations():
    listed = {tool.name: tool for tool in listing()}
    assert set(listed) == {*catalogue(), "visualize_embeddings", "export", "undo", "inspect_file", "query", "explain"}
    for tool in listed.values():
        Draft202012Validator.check_schema(tool.input_schema)
        assert tool.title
        assert tool.annotations.read_only_hint == (tool.name not in ("visualize_embeddings", "export", "undo", "query"))
        assert not {"quotes", "doubts"} & set(tool.input_schema["properties"])
    assert sum(len(tool.description + json.dumps(tool.input_schema)) for tool in listed.values()) < 900 * len(listed)


def test_a_host_gets_suggested_thresholds_and_a_figure(study):
    async def script(client):
        field = await add(client, "LoadScalarField", path="hills.vti")
        raw, _ = await peaks(client, field, kinds=["maxima"])
        clean, _ = await peaks(
            client, await add(client, "PersistenceSimplification", field, epsilon=0.1), kinds=["maxima"]
        )
        return [await client.call_tool("query", {"steps": [step], "query": {"ask": "count"}}) for step in (raw, clean)]

    with closing(Conversation(Builtin(), study / "out", study)) as working:
        asked, answered = drive(working, script)
    assert "keeps 2 maxima" in text(asked)
    assert text(answered).startswith("2 maxima.") and not answered.is_error


@pytest.mark.parametrize("revision", REVISIONS)
@pytest.mark.parametrize("agrees", [False, None])
def test_nothing_runs_without_the_users_yes(conversation, revision, agrees):
    assert drive(conversation, show, Person(agrees), revision).is_error
    assert conversation.transcript.current is None


def test_a_yes_holds_for_the_plan_that_was_shown_and_only_once(conversation):
    yes = {"user": types.ElicitResult(action="accept", content={"confirm": True})}

    async def script(client):
        async def call(arguments, state=None):
            more = {"input_responses": yes, "request_state": state} if state else {}
            return await client.session.call_tool("visualize_embeddings", arguments, allow_input_required=True, **more)

        plan = await heatmap(client)
        other = {"views": [[await add(client, "EmbedScalarField", "field", colormap="magma")]]}
        assert isinstance(await call(plan, "invented"), types.InputRequiredResult)
        assert isinstance(await call(other, (await call(plan)).request_state), types.InputRequiredResult)
        assert conversation.transcript.current is None
        ticket = (await call(plan)).request_state
        assert not (await call(plan, ticket)).is_error
        assert isinstance(await call(plan, ticket), types.InputRequiredResult)

    drive(conversation, script, Person())


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_file_that_appears_while_the_user_thinks_is_not_overwritten_unasked(conversation, study, revision):
    def think():
        (study / "mine.py").write_text("mine")
        return len(person.shown) == 1

    person = Person(think)
    files = [{"what": "script", "path": str(study / "mine.py")}]
    assert drive(conversation, lambda client: show(client, files=files), person, revision).is_error
    assert conversation.transcript.current is None


@pytest.mark.parametrize("path", ["../elsewhere.py", "taken.py"])
def test_without_elicitation_it_only_makes_new_files_in_its_own_folder(conversation, path):
    conversation.out.mkdir()
    (conversation.out / "taken.py").write_text("mine")
    result = drive(conversation, lambda client: show(client, files=[{"what": "script", "path": path}]))
    assert result.is_error
    assert "user's own yes" in text(result)


def test_it_reads_only_under_its_folders(conversation, study, tmp_path_factory):
    private = write_grid(tmp_path_factory.mktemp("private") / "secret.vti", salary=hills((1, 1, 1)))
    (study / "link.vti").symlink_to(private)

    async def script(client):
        for path in (str(private), f"../{private.parent.name}/*.vti", "link.vti"):
            calls = [("inspect_file", path), ("LoadScalarField", path), ("LoadVectorField", ["hills.vti", path])]
            for tool, given in calls:
                result = await client.call_tool(tool, {"path": given})
                assert result.is_error
                assert "--folder" in text(result)
                assert "salary" not in text(result)

    drive(conversation, script)


@pytest.mark.parametrize(
    ("tool", "arguments", "told"),
    [
        ("inspect_file", {"path": "a\0b"}, "not the name of a file"),
        ("LoadVectorField", {"path": ["eddy.vti", 3]}, "asked about: path"),
        ("export", {}, "at least one"),
        ("export", {"files": [{"what": "script", "path": name} for name in ("a.py", "b.py")]}, "one script at a time"),
    ],
)
def test_a_careless_call_is_told_its_fault(conversation, tool, arguments, told):
    async def script(client):
        await show(client)
        return await client.call_tool(tool, arguments)

    assert told in text(drive(conversation, script))


def test_guardrails_types_and_ranges_hold(conversation):
    async def script(client):
        field = await add(client, "LoadScalarField", path="hills.vti")
        flow = await add(client, "LoadVectorField", path="eddy.vti")
        assert (await client.call_tool("PersistenceSimplification", {"inputs": [flow], "epsilon": 0.1})).is_error
        assert (await client.call_tool("NoSuchTool", {})).is_error
        for epsilon, problem in ((-1, "epsilon can't be -1"), (0.1, "from before simplification")):
            clean = await add(client, "PersistenceSimplification", field, epsilon=epsilon)
            views = [[await add(client, "EmbedScalarField", clean, simplified=epsilon < 0)]]
            assert problem in text(await client.call_tool("visualize_embeddings", {"views": views})).lower()
        for waived in (False, True):
            assert conversation.transcript.current is None
            _, spheres = await peaks(client, field, kinds=["maxima"], unsimplified=waived)
            result = await client.call_tool("visualize_embeddings", {"views": [[spheres]]})
        assert "unsimplified (relayed by the client)" in text(result)
        assert "`array = height` (from the file)" in text(result)

    drive(conversation, script)


@pytest.mark.parametrize("revision", REVISIONS)
def test_cancelling_a_call_stops_the_computation(study, monkeypatch, revision):
    monkeypatch.setattr(session, "perform", endless)
    monkeypatch.setattr(session, "warm_up", None)

    async def script(client):
        started = asyncio.Event()

        async def note(*progress):
            started.set()

        call = client.call_tool("visualize_embeddings", await heatmap(client), progress_callback=note)
        task = asyncio.create_task(call)
        await asyncio.wait_for(started.wait(), 30)
        task.cancel()
        async with asyncio.timeout(30):
            while not conversation.transcript.exchanges:
                await asyncio.sleep(0.02)
        assert not (await client.call_tool("inspect_file", {"path": "hills.vti"})).is_error
        _, spheres = await peaks(client, "field", kinds=["maxima"])
        assert "keeps 2 maxima" in text(await client.call_tool("visualize_embeddings", {"views": [[spheres]]}))

    with closing(Conversation(Builtin(), study / "out", study)) as conversation:
        drive(conversation, script, revision=revision)
    assert conversation.transcript.exchanges[0].reply.text.startswith("Stopped")
    assert conversation.transcript.current is None

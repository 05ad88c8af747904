"""What the person is asked, and how their answers bind the host."""

import json

import pytest
from apps.mcp.hosts import FIELD, REVISIONS, Person, data, done, failed, id_in, node, peaks, run
from mcp import types
from small_files import hills, rows, write_grid

each_revision = pytest.mark.parametrize("revision", REVISIONS)


@each_revision
def test_one_form_tells_the_effect_and_nothing_is_asked_twice(drive, revision):
    person = Person()

    async def script(client):
        await run(client, FIELD)
        result = await run(client, *peaks())
        await done(client, "query", result=result, node="peaks", ask="list")
        await done(client, "export", result=result, files=[data("peaks", "peaks.csv")])
        await run(client, node("dots", "EmbedPoints", "peaks", radius=2), base=result)
        await run(client, node("tree", "ComputeMergeTree", "clean", leaves="minima"), base=result)
        return await done(client, "run", nodes=peaks("10%"))

    assert "epsilon=0.1 [the user answered '10%']" in drive(script, person, revision)
    (form,) = person.forms
    assert list(form) == ["clean.epsilon", "peaks.kinds"]
    assert "10% removes 1 of 3 maxima" in form["clean.epsilon"]["description"]
    assert "2 maxima" in form["peaks.kinds"]["description"]


@each_revision
def test_an_answer_replaces_the_hosts_value_and_binds_it(drive, study, revision):
    person = Person(epsilon="10%")
    raw = node("peaks", "ComputeCriticalPoints", "field", kinds=["maxima"], waives=["unsimplified"])

    async def script(client):
        text = await done(client, "run", nodes=peaks(0.001))
        assert "not your 0.1%" in text
        await done(client, "export", result=id_in(text), files=[data("peaks", "peaks.csv")])
        for nodes in (peaks(0.001), peaks(0.01), [FIELD, raw]):
            assert "the user answered '10%'" in await failed(client, "run", nodes=nodes)
        await failed(client, "run", base=id_in(text), nodes=[node("clean", relative=False)])
        assert "2 maxima" in await done(client, "run", nodes=[FIELD, raw | {"waives": []}])
        assert len(person.forms) == 1
        person.answers = {}
        assert "3 maxima" in await done(client, "run", nodes=peaks(0.001), ask_again=True)
        assert "You answered 10% before" in person.forms[1]["clean.epsilon"]["description"]
        assert list(person.forms[1]) == ["clean.epsilon"]

    drive(script, person, revision)
    assert len(rows(study / "peaks.csv")) == 2


def test_a_default_cannot_undo_what_the_user_typed(drive):
    async def script(client):
        earlier = await run(client, FIELD, node("part", "MaskByValue", "field", above=0.8))
        await run(client, FIELD, node("part", "MaskByValue", "field", below=0.1))
        await run(client, node("map", "EmbedScalarField", "part"), base=earlier)
        return await failed(client, "run", nodes=[FIELD, node("part", "MaskByValue", "field", above=0.8)])

    assert "part.below: the user answered '0.2'" in drive(script, Person(below="0.2"))


@each_revision
@pytest.mark.parametrize(("typed", "count"), [("10%", 2), ("0.7 in data units", 1), ("none", 3)])
def test_lacking_values_come_in_the_same_form_and_are_used(drive, study, revision, typed, count):
    write_grid(study / "two.vti", height=hills((6, 6, 1), (20, 12, 0.6), (13, 15, 0.05)), other=hills((3, 3, 1)))
    person = Person(array="height", epsilon=typed, kinds="peaks")
    nodes = [node("field", "LoadScalarField", path="two.vti"), node("peaks", "ComputeCriticalPoints", "field")]

    async def script(client):
        result = await run(client, *nodes, node("tree", "ComputeContourTree", "field"))
        await done(
            client, "export", result=result, files=[data("peaks", "p.csv"), {"what": "workflow", "path": "w.json"}]
        )

    drive(script, person, revision)
    assert [list(form) for form in person.forms] == [["field.array", "peaks.epsilon", "peaks.kinds"]]
    assert len(rows(study / "p.csv")) == count
    origins = [
        pair for entry in json.loads((study / "w.json").read_text())["nodes"] for pair in entry["origins"].items()
    ]
    assert [name for name, origin in origins if origin["kind"] == "relayed"] == ["path"]
    assert typed in [origin["words"] for _, origin in origins]


@each_revision
def test_only_an_answer_that_cannot_be_used_is_asked_for_again(drive, revision):
    texts = iter(["a bit", "20%"])
    person = Person(epsilon=lambda: next(texts), kinds="minima")
    text = drive(lambda client: done(client, "run", nodes=peaks()), person, revision)
    assert [list(form) for form in person.forms] == [["clean.epsilon", "peaks.kinds"], ["clean.epsilon"]]
    assert "epsilon=0.2 [the user answered '20%']" in text
    assert 'kinds=["minima"]' in text


def test_an_answer_does_not_pass_to_other_data(drive):
    person = Person()

    async def script(client):
        await run(client, node("field", path="block.vti"), base=await run(client, *peaks()))

    drive(script, person)
    assert "block.vti" in person.forms[1]["clean.epsilon"]["title"]


@each_revision
@pytest.mark.parametrize("action", ["decline", "cancel"])
def test_nothing_runs_unless_the_user_accepts(drive, revision, action):
    async def script(client):
        assert "didn't agree" in await failed(client, "run", nodes=peaks())
        assert "no result" in await failed(client, "query", result="r1", node="peaks", ask="count")

    drive(script, Person(action), revision)


def test_an_answer_counts_only_for_the_form_that_was_shown(drive):
    yes = {"user": types.ElicitResult(action="accept", content={"clean.epsilon": "10%", "peaks.kinds": "maxima"})}

    async def script(client):
        async def call(epsilon, state=None):
            more = {"input_responses": yes, "request_state": state} if state else {}
            return await client.session.call_tool("run", {"nodes": peaks(epsilon)}, allow_input_required=True, **more)

        assert isinstance(await call(0.1, "invented"), types.InputRequiredResult)
        assert isinstance(await call(0.3, (await call(0.1)).request_state), types.InputRequiredResult)
        assert not (await call(0.1, (await call(0.1)).request_state)).is_error

    drive(script, Person())


@pytest.mark.parametrize(
    ("nodes", "typed", "used"),
    [
        ([FIELD, node("it", "ComputeIsocontours", "field")], {"values": "0.2 and 0.5"}, "values=[0.2, 0.5]"),
        ([FIELD, node("it", "Calculate", "field", expression="f")], {"expression": "max(f, 2)"}, '"max(f, 2)"'),
        ([FIELD, node("it", "Smooth", "field", sigma=2, in_cells=True)], {"in_cells": "no"}, "in_cells=false"),
        ([FIELD, node("it", "Crop", "field", x=[1, 9], y=[1, 9])], {"x": "2, 8", "y": "default"}, "x=[2.0, 8.0]"),
        ([node("it", "LoadVectorField", path="air.vti")], {"arrays": "damp, heat"}, '["damp", "heat"]'),
        (
            [node("field", "LoadScalarField", path="days"), *peaks()[1:], node("it", "TrackPoints", "peaks")],
            {"backend": "emd", "steps": "all"},
            "steps=-1",
        ),
    ],
)
def test_each_form_of_value_can_be_typed(drive, nodes, typed, used):
    person = Person(**typed)
    assert used in drive(lambda client: done(client, "run", nodes=nodes), person)
    assert len(person.forms) == 1

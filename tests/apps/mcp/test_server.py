"""The tools, result ids, errors and folders, as a host meets them."""

import asyncio
import json

import pytest
from apps.mcp.hosts import FIELD, REVISIONS, Person, data, done, endless, failed, id_in, node, peaks, run, table
from jsonschema import Draft202012Validator
from small_files import hills, rows, write_grid

import topopilot as tp
from topopilot.apps.mcp import running
from topopilot.workflow.registry import catalogue

HEATMAP = node("map", "EmbedScalarField", "field")


def test_the_tools_and_instructions_are_short_and_the_catalogue_comes_on_request(drive, study):
    async def script(client):
        tools = (await client.list_tools()).tools
        listed = json.dumps([tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools])
        assert len(tools) <= 12
        assert len(listed) < 13_000
        assert len(client.instructions.replace(str(study), "")) < 2048 - 400
        assert not [name for name in catalogue() if name in listed]
        for tool in tools:
            Draft202012Validator.check_schema(tool.input_schema)
        everything = await done(client, "describe")
        assert all(f"- {name}(" in everything for name in catalogue())
        told = await done(client, "describe", names=["TrackPoints", "peaks", "wedge", "colormaps"])
        assert all(part in told for part in ("emd|sinkhorn|partial", "ComputeCriticalPoints(", "kindlmann"))
        assert "ComputeMergeTree" in await failed(client, "describe", names=["MergTree"])
        example = json.loads(client.instructions[client.instructions.index("{") : client.instructions.rindex("}") + 1])
        write_grid(study / "a.vti", h=hills((6, 6, 1), (20, 12, 0.6)))
        assert "2 maxima" in await done(client, "run", **example)

    drive(script)


def test_inspection_lists_folders_and_gives_ranges(drive, study):
    write_grid(study / "deep/ramp.vti", level=hills((6, 6, 1)) * 0 + range(3, 33))

    async def script(client):
        listed = await done(client, "inspect")
        assert all(name in listed for name in ("deep/", "eddy.vti", "sample:storm"))
        assert "day*.vti: a series of 4 files" in await done(client, "inspect", path="days")
        assert "values 3 to 32" in await done(client, "inspect", path="deep/ramp.vti")
        assert 'LoadVectorField with arrays ["u", "v"]' in await done(client, "inspect", path="eddy.vti")
        assert "hills.vti" in await failed(client, "inspect", path="hils.vti")

    drive(script)


def test_each_result_keeps_its_own_workflow_whatever_ran_or_failed_since(drive, study):
    async def script(client):
        coarse = await run(client, *peaks())
        fine = await run(client, node("clean", epsilon="0.1%"), base=coarse)
        await failed(client, "render", result=fine, nodes=[node("dots", "EmbedPoints", "field")], views=[["dots"]])
        await failed(client, "export", result="r3", files=[{"what": "picture"}])
        await failed(client, "export", result=fine, files=[{"what": "picture"}])
        await done(client, "export", result=fine, files=[data("peaks", "fine.csv")])
        await done(client, "export", result=coarse, files=[{"what": "workflow", "path": "coarse.json"}])
        assert (await done(client, "query", result=coarse, node="peaks", ask="count")).startswith("2 maxima")
        assert "epsilon=0.001" in await done(client, "describe", names=[fine])

    drive(script)
    assert len(rows(study / "fine.csv")) == 3
    assert tp.load_workflow(study / "coarse.json").node("clean").params.epsilon == 0.1
    assert not (study / "topopilot-output").exists()


def test_equal_nodes_keep_their_ids_and_change_apart(drive):
    twin = node("twin", "PersistenceSimplification", "field", epsilon=0.1)

    async def script(client):
        both = await run(client, *peaks(), twin, node("more", "ComputeCriticalPoints", "twin", kinds=["maxima"]))
        edited = await run(client, node("twin", epsilon=0), base=both)
        return [(await done(client, "query", result=edited, node=name, ask="count"))[0] for name in ("peaks", "more")]

    assert drive(script) == ["2", "3"]


@pytest.mark.parametrize(
    ("nodes", "views", "told"),
    [
        ([FIELD, node("p", "ComputeCriticalPoint", "field")], None, "nearest is ComputeCriticalPoints"),
        ([FIELD, node("t", "ComputeMergeTree", "field", leaves="tops")], None, "'minima' or 'maxima'"),
        ([FIELD, node("t", "ComputeMergeTree", "feld")], None, "The nodes are: field, t"),
        ([node("field", "LoadScalarField", path="air.vti")], None, "heat; damp"),
        ([node("field", "LoadScalarField")], None, "give path"),
        (peaks(-1), None, "epsilon can't be -1"),
        ([FIELD, node("p", "ComputeCriticalPoints", "field", kinds=["maxima"])], None, "removes 1 of 3 maxima"),
        ([*peaks(), node("map", "EmbedScalarField", "clean")], [["map"]], "from before simplification"),
        ([FIELD, HEATMAP, node("other", "EmbedScalarField", "field", colormap="magma")], [["map", "other"]], "pane"),
        ([FIELD], [["field"]], "Embed operation"),
    ],
)
def test_what_does_not_run_is_an_error_that_says_what_would(drive, nodes, views, told):
    assert told in drive(lambda client: failed(client, "run", nodes=nodes, views=views))


def test_it_reads_only_under_its_folders(drive, study, tmp_path_factory):
    private = write_grid(tmp_path_factory.mktemp("private") / "secret.vti", salary=hills((1, 1, 1)))
    (study / "link.vti").symlink_to(private)

    async def script(client):
        for path in (str(private), f"../{private.parent.name}/*.vti", "link.vti", ".."):
            texts = [await failed(client, "inspect", path=path)]
            for op, given in (("LoadScalarField", path), ("LoadVectorField", ["hills.vti", path])):
                texts.append(await failed(client, "run", nodes=[node("field", op, path=given)]))
            assert all("--folder" in text and "salary" not in text for text in texts)

    drive(script)


def test_a_host_writes_where_it_reads_and_replaces_only_its_own_files(drive, study, tmp_path_factory):
    (study / "theirs.txt").write_text("mine")
    (study / "away").symlink_to(tmp_path_factory.mktemp("away"))

    async def script(client):
        result = await run(client, *peaks())
        for name in ("clean", "field"):
            await done(client, "export", result=result, files=[data(name, "results/copy.vti")])
        await run(client, node("copy", "LoadScalarField", path="results/copy.vti"))
        for path in ("results/copy.vti", "hills.vti"):
            assert "is an input" in await failed(client, "export", result=result, files=[data("clean", path)])
        for text in ("first", "2 peaks"):
            await done(client, "save_text", path="results/answers.txt", text=text)
        assert (study / "results/answers.txt").read_text() == "2 peaks\n"
        (study / "results/answers.txt").write_text("corrected by the user")
        refusals = {"results/answers.txt": "overwrite", "theirs.txt": "overwrite", "notes.md": ".txt"}
        refusals |= {"../a.txt": "outside", "away/a.txt": "outside", ".settings/a.txt": "hidden"}
        for path, told in refusals.items():
            assert told in await failed(client, "save_text", path=path, text="x")
        assert "outside" in await failed(client, "export", result=result, files=[data("peaks", "away/peaks.csv")])
        await done(client, "save_text", text="unnamed")
        files = [data("peaks", "good.csv"), data("peaks", "bad.vtp", arrays=["Height"])]
        told = await failed(client, "export", result=result, files=files)
        assert "It has: CriticalType" in told
        assert "good.csv" in told

    drive(script)
    assert (study / "theirs.txt").read_text() == "mine"
    assert (study / "topopilot-output/answers-1.txt").read_text() == "unnamed\n"
    assert not list((study / "away").iterdir())


def test_a_given_output_folder_is_the_only_one_written(drive, study):
    async def script(client):
        assert str(study / "out") in await failed(client, "save_text", path="a.txt", text="x")
        await done(client, "save_text", path="out/a.txt", text="x")

    drive(script, out=study / "out")
    assert (study / "out/a.txt").exists()


@pytest.mark.parametrize("revision", REVISIONS)
@pytest.mark.parametrize("answer", ["yes", "no"])
def test_another_file_is_overwritten_only_on_the_users_yes(drive, study, revision, answer):
    (study / "theirs.txt").write_text("mine\n")
    call = {"path": "theirs.txt", "text": "new"}
    result = drive(lambda client: client.call_tool("save_text", call), Person(overwrite=answer), revision)
    assert (result.is_error, (study / "theirs.txt").read_text()) == {"yes": (False, "new\n"), "no": (True, "mine\n")}[
        answer
    ]


def test_a_host_is_told_when_the_data_of_a_result_has_changed(drive, study):
    async def script(client):
        result = await run(client, *peaks())
        write_grid(study / "hills.vti", height=hills((6, 6, 1)))
        return await done(client, "query", result=result, node="peaks", ask="list")

    text = drive(script)
    assert text.startswith("hills.vti changed on disk")
    assert len(table(text)) == 1


def test_the_app_shows_each_picture_and_nothing_else(drive, lender):
    async def script(client):
        first = id_in(await done(client, "run", nodes=[*peaks(), HEATMAP], views=[["map"]]))
        await done(client, "render", result=first, nodes=[node("map", colormap="magma")])
        await run(client, node("flow", "LoadVectorField", path="eddy.vti"))

    drive(script, has_app=True)
    drawn = [entry for picture in lender.transcript.shown for entry in picture.nodes if entry.id == "map"]
    assert [entry.params["colormap"] for entry in drawn] == ["viridis", "magma"]
    lender.reset()


@pytest.mark.parametrize("revision", REVISIONS)
def test_cancelling_a_call_stops_the_computation(drive, monkeypatch, revision):
    async def script(client):
        started = asyncio.Event()

        async def note(*progress):
            started.set()

        with monkeypatch.context() as patch:
            patch.setattr(running, "performed_with_report", endless)
            task = asyncio.create_task(client.call_tool("run", {"nodes": [FIELD]}, progress_callback=note))
            await asyncio.wait_for(started.wait(), 60)
            task.cancel()
        return await asyncio.wait_for(run(client, FIELD), 60)

    assert drive(script, revision=revision) == "r1"

"""The examples in the README and the manual. A page's Python blocks run in order, as one program."""

import json
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
import xarray
from markdown_it import MarkdownIt

import topopilot as tp
from topopilot.agents.builtin import Builtin
from topopilot.conversation.session import Conversation
from topopilot.runtime.outputs import Job, perform

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, *languages):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [token for token in tokens if token.type == "fence" and token.info in languages]


def each_page_with(*languages, holding=""):
    pages = [page for page in PAGES if any(re.search(holding, b.content, re.M) for b in blocks(page, *languages))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def readers_own_data():
    """What the pages on data, workflows and batches take the reader to have already."""
    u, v = np.random.default_rng(0).random((2, 6, 7))
    mesh = tp.LoadScalarField(xarray.DataArray(u, dims=("y", "x"), name="pressure")).to_vtk()
    dataset = xarray.Dataset({"t2m": (("y", "x"), u)})
    ocean = xarray.Dataset({"speed": (("z", "y", "x"), np.stack([u, v] * 3))})
    ocean.to_zarr("ocean.zarr", consolidated=False)
    months = np.array(["2007-01-15", "2007-02-15", "2007-03-15", "2007-04-15"], "M8[ns]")
    xarray.Dataset({"sst": (("time", "y", "x"), np.stack([u, v] * 2))}, {"time": months}).to_netcdf("sst.nc")
    return {"tp": tp, "volume": np.stack([u, v] * 3), "dataset": dataset, "mesh": mesh, "u": u, "v": v}


@each_page_with("python")
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    has_own_data = page.name in ("data.md", "workflows.md", "batches.md")
    names = {"__name__": "__main__", **(readers_own_data() if has_own_data else {})}
    for block in blocks(page, "python"):
        program = compile("\n" * (block.map[0] + 1) + block.content, page, "exec")
        if "SLURMCluster" not in block.content:  # It would submit jobs, so only its syntax is checked.
            exec(program, names)


@each_page_with("json", holding='"nodes"')
def test_workflow_files_run(page, tmp_path):
    for block in blocks(page, "json"):
        if "nodes" in json.loads(block.content):
            (tmp_path / "flow.json").write_text(block.content, encoding="utf-8")
            outcome = perform(Job(tp.load_workflow(tmp_path / "flow.json"), report=True, prepares=True))
            assert any(outcome.findings.values())


@each_page_with("toml")
def test_toml_examples_parse(page):
    assert all(tomllib.loads(block.content) for block in blocks(page, "toml"))


@pytest.mark.parametrize("page", [ROOT / "README.md", ROOT / "docs" / "tutorial.md"], ids=lambda page: page.name)
def test_conversations_are_understood(page, tmp_path):
    talk = Conversation(Builtin(), tmp_path, tmp_path, plan_only=True)
    for block in blocks(page, "", "text"):
        for said in re.findall(r"^> (.+)", block.content, re.M):
            reply = talk.say(said)
            assert reply.status in ("done", "question", "reply"), (said, reply.text)
            assert all(question.topic != "confirm" for question in reply.questions), (said, reply.text)
    assert talk.transcript.exchanges[-1].reply.status == "done"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_files_and_pages_that_it_names_exist(page):
    text = page.read_text(encoding="utf-8")
    bases = ROOT, ROOT / "src" / "topopilot"
    named = re.findall(r"`(\w+/[\w/]*(?:\.py|\.txt|/))`", text)
    ours = [path for path in named if any((base / path.partition("/")[0]).is_dir() for base in bases)]
    assert [path for path in ours if not any((base / path).exists() for base in bases)] == []
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings], target

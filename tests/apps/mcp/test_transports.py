"""The installed command, driven by the official client."""

import asyncio
import base64
import io
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import numpy as np
import pytest
from apps.mcp.hosts import REVISIONS, Person, add, host, peaks, text
from mcp import StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from PIL import Image
from small_files import rows, write_study

from topopilot.apps.mcp.transports import places
from topopilot.errors import BadInput

COMMAND = ["-c", "from topopilot.apps.cli import main; main()", "mcp"]


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    own = {name: str(tmp_path_factory.mktemp("own")) for name in ("TOPOPILOT_CACHE", "TOPOPILOT_HOME")}
    return {**os.environ, **own, "TOPOPILOT_MCP_TOKEN": ""}


@pytest.fixture(scope="module")
def http_server(tmp_path_factory, environment):
    folder = write_study(tmp_path_factory.mktemp("study"))
    command = [sys.executable, *COMMAND, "--http", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            address, header = (process.stdout.readline().strip().split(": ")[1] for _ in range(2))
            yield folder, address, {"Authorization": header}
        finally:
            process.terminate()


@asynccontextmanager
async def over_http(address, headers):
    async with (
        httpx2.AsyncClient(headers=headers, timeout=120) as http,
        streamable_http_client(address, http_client=http) as streams,
    ):
        yield streams


async def case_study(client, folder, person, name, epsilon):
    """The field with its peaks: a question first, then the picture, then the table and the script."""
    assert "`height`" in text(await client.call_tool("inspect_file", {"path": "hills.vti"}))
    field = await add(client, "LoadScalarField", path="hills.vti")
    heatmap = await add(client, "EmbedScalarField", field)
    _, spheres = await peaks(client, field)
    asked = await client.call_tool("visualize_embeddings", {"views": [[heatmap, spheres]]})
    assert len(asked.content) == 1
    assert ('"simplify": "yes, a bit"' if person else "Ask the user") in text(asked)

    points, spheres = await peaks(
        client, await add(client, "PersistenceSimplification", field, epsilon=epsilon), kinds=["maxima"]
    )
    progress = []

    async def note(done, total, message):
        progress.append(message)

    shown = await client.call_tool("visualize_embeddings", {"views": [[heatmap, spheres]]}, progress_callback=note)
    origin = "you answered 'yes'" if person else "relayed by the client"
    assert f"`epsilon = {epsilon}` ({origin})" in text(shown)
    assert "Drawing" in progress
    picture = Image.open(io.BytesIO(base64.b64decode(shown.content[1].data)))
    assert len(np.unique(np.asarray(picture.convert("L")))) > 100

    files = [{"what": "data", "step": points, "path": f"{name}.csv"}, {"what": "script", "path": f"{name}.py"}]
    assert not (await client.call_tool("export", {"files": files})).is_error
    found = {(float(row["x"]), float(row["y"])) for row in rows(folder / f"topopilot-output/{name}.csv")}
    assert found == {(6, 6), (20, 12)}
    assert f"# epsilon: {origin}" in (folder / f"topopilot-output/{name}.py").read_text()
    if person:
        assert len(person.shown) == 3
        assert f"epsilon {epsilon}" in person.shown[1]


@pytest.mark.parametrize("elicits", [True, False])
@pytest.mark.parametrize("revision", REVISIONS)
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_whole_case_study(transport, revision, elicits, request, environment):
    if transport == "http":
        folder, address, headers = request.getfixturevalue("http_server")
        server = over_http(address, headers)
    else:
        folder = request.getfixturevalue("study")
        server = StdioServerParameters(command=sys.executable, args=COMMAND, env=environment, cwd=folder)
    person = Person(simplify="yes, a bit", which_points="peaks") if elicits else None
    # The HTTP server is shared, and a threshold that it has seen would count as still in force.
    number = 2 * list(REVISIONS).index(revision) + elicits

    async def session():
        async with host(server, revision, person) as client:
            assert client.protocol_version == revision
            await case_study(client, folder, person, f"peaks{number}", (10 + number) / 100)

    asyncio.run(session())


def test_http_needs_the_token_and_a_local_origin(http_server):
    _, address, token = http_server
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}

    def status(**headers):
        accept = {"Accept": "application/json, text/event-stream"}
        return httpx2.post(address, json=body, headers=accept | headers).status_code

    assert status(**token) == 200
    assert status() == status(Authorization="Bearer " + "x" * 43) == status(Authorization="Bearer") == 401
    assert status(**token, Origin="http://example.org") == 403
    assert status(**token, Host="example.org") == 421


def test_the_root_and_home_are_not_opened_unasked(study, monkeypatch):
    assert places([], None) == ([study], study / "topopilot-output")
    monkeypatch.setenv("HOME", str(study))
    for start in (study, study.parent, Path(study.anchor)):
        monkeypatch.chdir(start)
        folders, out = places([], None)
        assert folders == [out]
        assert out.is_relative_to(os.environ["TOPOPILOT_HOME"])
    assert places([study], None)[0] == [study]
    with pytest.raises(BadInput, match="nowhere"):
        places([study / "nowhere"], None)

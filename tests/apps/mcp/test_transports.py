"""The installed command, driven by the official client."""

import asyncio
import base64
import io
import os
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager
from itertools import product
from pathlib import Path

import httpx2
import numpy as np
import pytest
from apps.mcp.hosts import REVISIONS, Person, data, done, host, id_in, node, peaks, run
from mcp import StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from PIL import Image
from small_files import rows, write_study

from topopilot.apps.mcp.transports import places
from topopilot.conversation.relay.folders import Folders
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


async def case_study(client, folder, person, name):
    """The field with its peaks: the picture, then the table and the script."""
    # The HTTP server is shared, and would remember the answers about a file that it had seen.
    shutil.copy(folder / "hills.vti", folder / f"{name}.vti")
    assert "`height`" in await done(client, "inspect", path=f"{name}.vti")
    nodes = [node("field", "LoadScalarField", path=f"{name}.vti"), *peaks()[1:]]
    result, progress = await run(client, *nodes), []

    async def note(done, total, message):
        progress.append(message)

    layers = [node("map", "EmbedScalarField", "field"), node("dots", "EmbedPoints", "peaks")]
    drawing = {"result": result, "nodes": layers, "views": [["map", "dots"]]}
    shown = await client.call_tool("render", drawing, progress_callback=note)
    assert "Drawing" in progress
    picture = Image.open(io.BytesIO(base64.b64decode(shown.content[1].data)))
    assert len(np.unique(np.asarray(picture.convert("L")))) > 100

    files = [data("peaks", f"{name}.csv"), {"what": "script", "path": f"{name}.py"}]
    await done(client, "export", result=id_in(shown.content[0].text), files=files)
    assert {(float(row["x"]), float(row["y"])) for row in rows(folder / f"{name}.csv")} == {(6, 6), (20, 12)}
    origin = "you answered '10%'" if person else "relayed by the client"
    assert f"# epsilon: {origin}" in (folder / f"{name}.py").read_text()
    assert not person or len(person.forms) == 1


@pytest.mark.parametrize(
    ("transport", "revision", "elicits"),
    [*product(["http"], REVISIONS, [True, False]), ("stdio", "2025-11-25", True)],
)
def test_a_whole_case_study(transport, revision, elicits, request, environment):
    if transport == "http":
        folder, address, headers = request.getfixturevalue("http_server")
        server = over_http(address, headers)
    else:
        folder = request.getfixturevalue("study")
        server = StdioServerParameters(command=sys.executable, args=COMMAND, env=environment, cwd=folder)
    person = Person() if elicits else None

    async def session():
        async with host(server, revision, person) as client:
            assert client.protocol_version == revision
            await case_study(client, folder, person, f"{REVISIONS[revision]}-{elicits}")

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
    assert places([], None) == Folders([study], study / "topopilot-output", study)
    monkeypatch.setenv("HOME", str(study))
    for start in (study, study.parent, Path(study.anchor)):
        monkeypatch.chdir(start)
        folders = places([], None)
        assert folders.read == [folders.out] == [folders.writable]
        assert folders.out.is_relative_to(os.environ["TOPOPILOT_HOME"])
    assert places([study], None).read == [study]
    with pytest.raises(BadInput, match="nowhere"):
        places([study / "nowhere"], None)

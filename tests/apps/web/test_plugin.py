"""The example package, installed beside a broken one, through every front end."""

import asyncio
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from apps.mcp.hosts import REVISIONS, Person, add, host, text
from apps.web.driving import COMMAND, Server
from mcp import StdioServerParameters
from playwright.sync_api import expect
from plugins.installing import announce, install_example
from small_files import rows


@pytest.fixture
def installed(tmp_path, monkeypatch):
    install_example(tmp_path / "site")
    announce(tmp_path / "site", "broken", {"topopilot.operations": {"broken": "absent:OPERATIONS"}})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    (tmp_path / "ridge.heights").write_text("1 0 0 0\n0 5 0 7\n0 0 6 0\n")
    return tmp_path


def skyline(path):
    return [tuple(float(row[name]) for name in ("x", "y", "height")) for row in rows(path)]


def test_it_is_in_the_conversation_the_page_and_a_script(installed, visit):
    server = Server(installed)
    try:
        user = visit(server.address)
        expect(user.say("show the silhouette of ridge.heights", "question")).to_contain_text("Which floor")
        expect(user.say("0.5")).to_contain_text("4 columns, up to 7")
        user.step("Compute skyline").click()
        user.page.get_by_label("floor", exact=True).fill("5.5")
        expect(user.turn(user.button("Apply").click)).to_contain_text("2 columns")
        user.say("save the script as sky.py")
    finally:
        server.kill()
    command = [sys.executable, "sky.py", "--export", "skyline=sky.csv"]
    done = subprocess.run(command, cwd=installed, capture_output=True, text=True, check=True)
    assert skyline(installed / "sky.csv") == [(2, 2, 6), (3, 1, 7)]
    assert done.stderr == "Warning: Skipped the operations of absent:OPERATIONS: No module named 'absent'\n"


def test_it_is_an_mcp_tool_whose_guardrail_holds(installed):
    server = StdioServerParameters(command=str(COMMAND), args=["mcp"], cwd=installed, env=dict(os.environ))

    async def drive():
        async with host(server, max(REVISIONS), Person()) as client:
            field = await add(client, "LoadScalarField", path="ridge.heights")
            lines = [await add(client, "ComputeSkyline", field, floor=floor) for floor in (0.5, 5.5)]
            pictures = [await add(client, "EmbedSkyline", line) for line in lines]
            together = await client.call_tool("visualize_embeddings", {"views": [pictures]})
            assert together.is_error and "A pane holds one skyline" in text(together)
            apart = text(await client.call_tool("visualize_embeddings", {"views": [[one] for one in pictures]}))
            assert "4 columns" in apart and "2 columns" in apart

    with ThreadPoolExecutor() as beside:  # Playwright may hold this thread's event loop.
        beside.submit(asyncio.run, drive()).result()

"""The example package, installed beside a broken one, through every front end."""

import asyncio
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from apps.mcp.hosts import REVISIONS, Person, done, failed, host, node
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
    ended = subprocess.run(command, cwd=installed, capture_output=True, text=True, check=True)
    assert skyline(installed / "sky.csv") == [(2, 2, 6), (3, 1, 7)]
    assert ended.stderr == "Warning: Skipped the operations of absent:OPERATIONS: No module named 'absent'\n"


def test_it_runs_for_an_mcp_host_and_its_guardrail_holds(installed):
    server = StdioServerParameters(command=str(COMMAND), args=["mcp"], cwd=installed, env=dict(os.environ))

    async def drive():
        async with host(server, max(REVISIONS), Person()) as client:
            nodes = [node("field", "LoadScalarField", path="ridge.heights")]
            for name, floor in (("low", 0.5), ("high", 5.5)):
                nodes += [
                    node(name, "ComputeSkyline", "field", floor=floor),
                    node(f"{name}_line", "EmbedSkyline", name),
                ]
            together = await failed(client, "run", nodes=nodes, views=[["low_line", "high_line"]])
            assert "A pane holds one skyline" in together
            apart = await done(client, "run", nodes=nodes, views=[["low_line"], ["high_line"]])
            assert "4 columns" in apart and "2 columns" in apart

    with ThreadPoolExecutor() as beside:  # Playwright may hold this thread's event loop.
        beside.submit(asyncio.run, drive()).result()

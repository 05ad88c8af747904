"""The server: who is let in, what survives its end, and what else can drive it."""

import asyncio
import json
import multiprocessing
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from urllib.parse import urlsplit

import pytest
from apps.web.driving import COMMAND, Server
from playwright.sync_api import expect

from topopilot.agents.builtin import Builtin
from topopilot.apps.web.server import serve
from topopilot.apps.web.settings import Settings
from topopilot.conversation.session import Conversation

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
DOORS = [("GET", "", {}), ("GET", "ws", UPGRADE), ("POST", "api/saved", {}), ("GET", "vue/vue.global.js", {})]
KEY = "sk-not-a-real-key-0123456789"


def fetch(server, method, path, headers, body="{}"):
    with closing(HTTPConnection(urlsplit(server.address).netloc)) as connection:
        connection.request(method, path, body if method == "POST" else None, headers)
        return connection.getresponse()


@pytest.mark.parametrize(("method", "route", "headers"), DOORS)
def test_only_the_page_with_the_key_gets_in(server, method, route, headers):
    _, host, keyed, *_ = urlsplit(server.address)
    assert host.startswith("127.0.0.1:")
    tunnelled = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    for more in ({}, {"Origin": f"http://{host}"}, tunnelled):
        assert fetch(server, method, keyed + route, headers | more).status in (200, 101)
    for more in ({"Origin": "http://elsewhere.test"}, {"Origin": "http://127.0.0.1:1"}, {"Host": "elsewhere.test"}):
        assert fetch(server, method, keyed + route, headers | more).status == 403
    for wrong in ("/", "/wrong/", keyed[:-2] + "/"):
        assert fetch(server, method, wrong + route, headers).status == 403


def test_a_browser_with_a_wrong_key_is_told_and_gets_no_download(server, browser):
    wrong = f"http://{urlsplit(server.address).netloc}/{'0' * 32}/"
    with browser.new_context() as context:
        page = context.new_page()
        policy = page.goto(server.address.rstrip("/")).headers["content-security-policy"]
        assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy
        page.get_by_role("log").wait_for()
        assert page.url == server.address and not context.cookies()
        assert page.goto(wrong).status == 403
        expect(page.locator("body")).to_contain_text("key is missing or wrong")
        assert page.request.post(wrong + "api/download", data={"what": "script"}).status == 403


def test_a_port_in_use_is_bad_input(server):
    port = str(urlsplit(server.address).port)
    ended = subprocess.run([COMMAND, "--no-browser", "--port", port], capture_output=True, text=True)
    assert ended.returncode == 2 and f"Port {port}" in ended.stderr and "Traceback" not in ended.stderr


class SlowModel(BaseHTTPRequestHandler):
    """Answers in prose, once the test lets it."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.keys.append(self.headers["Authorization"])
        self.server.may_answer.wait()
        message = {"role": "assistant", "content": "A **saddle** <b>joins</b> two ![hills](hill.png)."}
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        usage = {"prompt_tokens": 1200, "completion_tokens": 34, "total_tokens": 1234}
        about = {"id": "1", "object": "chat.completion", "created": 1, "model": "tiny"}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(about | {"choices": choices, "usage": usage}).encode())


@pytest.fixture
def model():
    with ThreadingHTTPServer(("127.0.0.1", 0), SlowModel) as served:
        served.keys, served.may_answer = [], Event()
        Thread(target=served.serve_forever, daemon=True).start()
        yield served
        served.may_answer.set()
        served.shutdown()


def test_a_model_is_chosen_its_key_stays_secret_and_a_killed_server_loses_nothing(visit, study, model):
    with_model = Server(study)
    try:
        user = visit(with_model.address)
        page = user.page
        user.say("show hills.vti")
        user.button("Settings").click()
        page.locator(".v-select").click()
        page.get_by_role("option", name="Another OpenAI-compatible server").click()
        page.get_by_label("Model", exact=True).fill("tiny")
        page.get_by_label("Address").fill(f"http://127.0.0.1:{model.server_port}/v1")
        page.get_by_label("API key").fill(KEY)
        user.button("Use it").click()
        expect(user.button("Settings")).to_contain_text("compatible:tiny")

        user.type("was ist ein Sattel?")
        expect(page.locator(".working")).to_contain_text("Asking compatible:tiny")
        answer = user.turn(model.may_answer.set, "reply")
        expect(answer).to_contain_text("1,200 tokens in, 34 out")
        expect(answer.locator("strong")).to_have_text("saddle")
        assert answer.locator("b, img").count() == 0
        assert model.keys == [f"Bearer {KEY}"]
        settings = page.request.post(with_model.address + "api/settings", data="{}").text()
        assert "tiny" in settings and "tiny" in page.evaluate("pushed.join()")
        assert KEY not in settings + page.content() + page.evaluate("JSON.stringify([pushed, localStorage])")

        model.may_answer.clear()
        user.type("und ein Grat?")
        expect(page.locator(".working")).to_contain_text("Asking")
    finally:
        with_model.kill()
    expect(page.get_by_role("alert")).to_contain_text("connection is lost")
    page.close()
    (file,) = with_model.home.glob("conversations/*.json")
    assert KEY not in file.read_text()

    again = Server(study)
    try:
        user = visit(again.address)
        user.page.locator(".welcome").get_by_text("show hills.vti").click()
        expect(user.turns).to_have_count(3)
        expect(user.turns.last).to_contain_text("und ein Grat?")
        assert user.picture().std() > 20
    finally:
        again.kill()


def test_a_key_never_follows_to_another_address():
    first = Settings(model="compatible:a", base_url="http://127.0.0.1:1/v1", api_key=KEY)
    assert Settings(model="compatible:b", base_url=first.base_url).following(first).api_key == first.api_key
    assert not Settings(model="compatible:a", base_url="http://127.0.0.1:2/v1").following(first).api_key
    assert not Settings(model="ollama:a", base_url=first.base_url).following(first).api_key


def test_the_page_follows_others_turns_and_outlives_its_workers_and_its_connection(visit, study):
    others = set(multiprocessing.active_children())
    with closing(Conversation(Builtin(), study / "out", live=True)) as conversation, serve(conversation) as address:
        user = visit(address)
        expect(user.page.get_by_label("Message")).to_have_count(0)
        user.turn(lambda: conversation.say("show hills.vti"))
        before = user.picture()
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
            worker.join()
        with user.page.expect_event("load"):
            user.page.evaluate("sockets[0].close()")
        expect(user.turns).to_have_count(1)
        user.turn(lambda: conversation.say("use inferno"))
        assert abs(user.picture() - before).mean() > 5

        user.turn(lambda: conversation.say(os.fsdecode(b"what is in caf\xe9.vti")), "error")
        user.turn(lambda: conversation.say("add the isocontour at 0.5"))
        user.step("Load scalar field").click()
        user.page.get_by_label("path", exact=True).fill("block.vti")
        user.turn(user.button("Apply").click, "question")
        expect(user.turn(user.button("Run").click)).to_contain_text("3D scalar field")


def test_an_mcp_hosts_work_shows_in_the_app(visit, study):
    from apps.mcp.hosts import FIELD, node
    from mcp import Client, StdioServerParameters, stdio_client

    log = study / "server.log"

    async def host(shown, seen):
        started = StdioServerParameters(
            command=str(COMMAND), args=["mcp", "--app", "--no-browser"], env=dict(os.environ)
        )
        with log.open("w") as errors:
            async with Client(stdio_client(started, errors)) as client:
                nodes = [FIELD, node("map", "EmbedScalarField", "field", colormap="inferno")]
                result = await client.call_tool("run", {"nodes": nodes, "views": [["map"]]})
                shown.set()
                await asyncio.to_thread(seen.wait)
        return result

    shown, seen = Event(), Event()
    with ThreadPoolExecutor() as threads:
        hosting = threads.submit(asyncio.run, host(shown, seen))
        hosting.add_done_callback(lambda _: shown.set())
        try:
            shown.wait()
            user = visit(next(word for word in log.read_text().split() if word.startswith("http://")))
            expect(user.step("Draw scalar field")).to_contain_text("infernorelayed")
            assert user.picture().std() > 20
            user.page.close()
        finally:
            seen.set()
        assert not hosting.result().is_error

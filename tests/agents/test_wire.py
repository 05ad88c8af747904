"""Each provider's real client against a loopback server."""

import json
import socket
from threading import Timer

import pytest
from agents.scripted import APPROVAL, node, propose
from agents.wire import READ, WRITTEN, Fails, Fills, Hangs, Raw, Says, Wire

from topopilot.agents.choice import orchestrator
from topopilot.agents.providers import PROVIDERS
from topopilot.conversation.session import Conversation
from topopilot.errors import BadInput

REQUEST = "Zeig hills.vti in magma"
PROPOSAL = propose(
    node("field", "LoadScalarField", path="hills.vti", array=None),
    node("field_picture", "EmbedScalarField", "field", words="Zeig", colormap=("magma", "magma")),
    views=[["field_picture"]],
)
RIGHT = [Says([PROPOSAL], text="Here it is, with 12 peaks!"), Fills(APPROVAL)]
each_provider = pytest.mark.parametrize("provider", PROVIDERS)


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    """Every provider has a key of its own, and no address but the one that a test gives."""
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        for name, provider in PROVIDERS.items():
            monkeypatch.setenv(provider.key_variable, f"secret-of-{name}")
            monkeypatch.setenv(provider.address_variable, f"http://127.0.0.1:{unheard.getsockname()[1]}")
        yield


@pytest.fixture
def wire():
    with Wire() as server:
        yield server


def address(wire, provider):
    return wire.address + "/v1" * (provider in ("openai", "compatible"))


@pytest.fixture
def talk(study, wire):
    def start(provider, *replies, **settings):
        wire.replies = list(replies)
        chosen = orchestrator(f"{provider}:m", address(wire, provider), **settings)
        return Conversation(chosen, study / "out", study, plan_only=True)

    return start


@each_provider
def test_a_request_is_built_verified_and_reported_by_code(provider, talk, wire):
    steps = []
    reply = talk(provider, *RIGHT).say(REQUEST, steps.append)
    assert reply.status == "done", reply.text
    assert reply.workflow.nodes[1].params["colormap"] == "magma"
    assert "12 peaks" not in reply.text
    assert (reply.tokens.input, reply.tokens.output) == (2 * READ, 2 * WRITTEN)
    assert {"Checking the model's plan", f"Verifying with {provider}:m"} <= set(steps)
    assert not any(tool.get("function", tool).get("strict") for tool in wire.bodies[0]["tools"])
    assert "tp.EmbedScalarField" in json.dumps(wire.bodies[1])
    assert not any(body.get("store") for body in wire.bodies)


@each_provider
def test_a_server_gets_its_own_key_and_no_other(provider, talk, wire, monkeypatch):
    for variable in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(variable, "secret-of-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: secret-of-openai")
    talk(provider, *RIGHT).say(REQUEST)
    sent = json.dumps([wire.headers, wire.bodies])
    assert [name for name in PROVIDERS if f"secret-of-{name}" in sent] == [provider]
    if not PROVIDERS[provider].hosted:
        monkeypatch.delenv(PROVIDERS[provider].key_variable)
        assert talk(provider, *RIGHT).say(REQUEST).status == "done"
        assert "secret" not in json.dumps(wire.headers[2:])


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_the_environments_headers_go_to_the_environments_address_alone(provider, talk, wire, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", "X-Gateway: private-header")
    monkeypatch.setenv("OPENAI_ORG_ID", "private-organization")
    assert talk(provider, *RIGHT).say(REQUEST).status == "done"
    assert "private" not in json.dumps(wire.headers)
    monkeypatch.setenv(PROVIDERS[provider].address_variable, address(wire, provider))
    talk(provider, *RIGHT).say(REQUEST)
    assert wire.headers[-1]["x-gateway"] == "private-header"


def test_a_verifier_of_another_provider_has_its_own_address_and_key(talk, wire, monkeypatch):
    with Wire() as other:
        other.replies = [Fills(APPROVAL)]
        monkeypatch.setenv("ANTHROPIC_BASE_URL", other.address)
        assert talk("compatible", *RIGHT[:1], api_key="typed", verifier="anthropic:m").say(REQUEST).status == "done"
    assert [headers["authorization"] for headers in wire.headers] == ["Bearer typed"]
    assert "secret-of-anthropic" in json.dumps(other.headers)
    assert "typed" not in json.dumps(other.headers)


@each_provider
def test_a_redirect_is_not_followed(provider, talk):
    with Wire() as other:
        moved = Fails(307, headers={"Location": f"{other.address}/v1/messages"})
        assert talk(provider, moved).say(REQUEST).status == "error"
    assert other.headers == []


@each_provider
def test_a_model_on_this_machine_is_not_reached_through_a_proxy(provider, talk, monkeypatch):
    with Wire() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.address)
        assert talk(provider, *RIGHT).say(REQUEST).status == "done"
    assert proxy.headers == []


FAILURES = {
    "wrong key": (Fails(401, "Bad key secret-of-{}", "invalid_api_key"), "refused the key", 1),
    "no such model": (Fails(404, "model: m not found", "model_not_found"), "has no model 'm'", 1),
    "wrong address": (Fails(404, "Not Found"), "Check the address", 1),
    "bad gateway": (Fails(502, "<html><body>secret 502 page</body></html>"), "down or overloaded", 3),
    "rate limit": (Fails(429, "Slow down.", "rate_limit_exceeded"), "rate limit", 3),
    "server error": (Fails(500, "Oops."), "HTTP 500", 3),
    "cut off": (Says([PROPOSAL], cut_off=True), "cut off", 2),
    "empty": (Says(), "empty", 2),
    "not JSON": (Raw(b"<html>"), "malformed", 2),
    "other JSON": (Raw(b'{"hello": 1}'), "malformed", 2),
    "loop": (Says([("inspect_file", {"path": "hills.vti"})]), "in circles", 4),
}


@pytest.mark.parametrize("provider", ["openai", "anthropic", "compatible"])
@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_is_explained_after_bounded_retries_and_the_conversation_goes_on(provider, failure, talk, wire):
    answer, words, requests = FAILURES[failure]
    if isinstance(answer, Fails):
        answer = Fails(answer.status, answer.message.format(provider), answer.code)
    conversation = talk(provider, answer)
    reply = conversation.say(REQUEST)
    assert (reply.status, len(wire.bodies)) == ("error", requests), reply.text
    assert words in reply.text
    assert "secret" not in reply.text
    wire.replies = list(RIGHT)
    assert conversation.say(REQUEST).status == "done"


@pytest.mark.parametrize("provider", ["openai", "anthropic", "compatible"])
def test_passing_trouble_is_retried(provider, talk):
    conversation = talk(provider, Fails(429), Raw(b'{"id": "x', length=500), Says(text="I", cut_off=True), *RIGHT)
    assert conversation.say(REQUEST).status == "done"


def test_broken_arguments_and_unknown_tools_go_back_to_the_model(talk, wire):
    mistakes = [Says([("propose", '{"nodes": [{"id'), PROPOSAL]), Says([("draw_it", {})])]
    assert talk("compatible", *mistakes, *RIGHT).say(REQUEST).status == "done"
    assert "aren't a JSON object" in json.dumps(wire.bodies[1])


@pytest.mark.parametrize("provider", ["anthropic", "ollama"])
def test_a_refused_connection(provider, study):
    reply = Conversation(orchestrator(f"{provider}:m"), study, study, plan_only=True).say(REQUEST)
    assert reply.status == "error"
    assert "The connection to http://127.0.0.1" in reply.text


@pytest.mark.parametrize("provider", ["openai", "anthropic", "compatible"])
def test_a_time_out(provider, talk, monkeypatch):
    monkeypatch.setenv("TOPOPILOT_TIMEOUT", "0.2")
    assert "didn't answer within 0.2 s" in talk(provider, Hangs()).say(REQUEST).text


def test_stop_ends_a_request_in_flight(talk):
    conversation = talk("compatible", Hangs())
    reply = conversation.say(REQUEST, lambda message: Timer(0.2, conversation.stop).start())
    assert reply.text.startswith("Stopped")


TOO_LONG = {
    "openai": Fails(400, "Your input exceeds the context window of this model.", "context_length_exceeded"),
    "anthropic": Fails(400, "prompt is too long: 210000 tokens > 200000 maximum"),
    "compatible": Fails(400, "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens."),
}


@pytest.mark.parametrize("provider", TOO_LONG)
def test_a_history_that_is_too_long_is_dropped_and_the_picture_kept(provider, talk, wire):
    conversation = talk(provider, *RIGHT, TOO_LONG[provider], Says(text="It is a heatmap."), TOO_LONG[provider])
    conversation.say(REQUEST)
    assert conversation.say("Was ist das?").status == "reply"
    whole, short = map(json.dumps, wire.bodies[-2:])
    assert REQUEST in whole
    assert REQUEST not in short
    assert "These nodes exist" in short
    assert "longer than the context" in conversation.say("Und jetzt?").text


def test_a_prompt_that_ollama_cuts_in_silence_is_noticed(talk, wire):
    wire.context = 2048
    reply = talk("ollama", *RIGHT).say(REQUEST)
    assert reply.status == "error"
    assert "OLLAMA_CONTEXT_LENGTH" in reply.text


@pytest.mark.parametrize("provider", ["anthropic", "ollama"])
@pytest.mark.parametrize(
    "answer",
    [
        Says(text="Looks fine."),
        Fills({}),
        Fills({key: {"reason": "", "answer": "yes"} for key in APPROVAL}),
        Fails(500),
    ],
)
def test_if_the_verifier_cannot_answer_nothing_runs(provider, answer, talk):
    conversation = talk(provider, *RIGHT[:1], answer)
    assert "verifier couldn't answer" in conversation.say(REQUEST).text
    assert conversation.transcript.current is None


@pytest.mark.parametrize(
    ("model", "base_url", "words"),
    [
        ("gpt", None, "openai:NAME"),
        ("openai:", None, "openai:NAME"),
        ("openai:m", None, "OPENAI_API_KEY"),
        ("anthropic:m", None, "ANTHROPIC_API_KEY"),
        ("compatible:m", None, "--base-url"),
        ("compatible:m", "localhost:8000", "URL"),
        ("compatible:m", "http://localhost:port", "URL"),
        ("openai:m", "http://models.invalid/v1", "unencrypted"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_any_request(model, base_url, words, monkeypatch):
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "TOPOPILOT_BASE_URL"):
        monkeypatch.delenv(variable)
    with pytest.raises(BadInput, match=words):
        orchestrator(model, base_url)

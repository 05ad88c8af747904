"""SmolLM2-135M under a real Ollama. It understands next to nothing, so this tests the wire and the gate alone."""

import json
import os
import shutil
import socket
import subprocess
import time
from typing import Literal

import pytest
from agents.scripted import Scripted, node, propose
from pydantic import BaseModel, Field

from topopilot.agents.builtin import Builtin
from topopilot.agents.choice import orchestrator
from topopilot.agents.model import ModelOrchestrator
from topopilot.agents.model_client import ModelFailed, connector, until_stopped
from topopilot.agents.providers import endpoint
from topopilot.agents.verifier import objections
from topopilot.conversation.gate import Gate
from topopilot.conversation.session import Conversation
from topopilot.conversation.transcript import Message, Transcript
from topopilot.conversation.turn import Turn

pytestmark = pytest.mark.real_model

# Tools are listed by name alone, which keeps the prompt short enough for two cores.
_TOOLS = """{{ if .Tools }}<|im_start|>system
Tools:{{ range .Tools }} {{ .Function.Name }}{{ end }}
Call one as <tool_call>{"name": "...", "arguments": {}}</tool_call><|im_end|>
{{ end }}"""
_CALLS = """{{ if .ToolCalls }}{{ range .ToolCalls }}<tool_call>\
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}</tool_call>{{ end }}{{ end }}"""


def _model_file(context, longest, tools=True):
    turns = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}" + _CALLS * tools + "<|im_end|>\n{{ end }}"
    template = f'TEMPLATE """{_TOOLS * tools}{turns}<|im_start|>assistant\n"""'
    # Several threads that wait for each other crawl on a busy machine.
    values = {"stop": "<|im_end|>", "num_ctx": context, "num_predict": longest, "num_thread": 1, "seed": 1}
    return "\n".join(["FROM base", template, *(f"PARAMETER {name} {value}" for name, value in values.items())])


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    if not shutil.which("ollama"):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Ollama isn't installed.")
    from huggingface_hub import snapshot_download

    home = tmp_path_factory.mktemp("ollama")
    weights = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=["*.json", "model.safetensors"])
    config = shutil.copytree(weights, home / "weights") / "config.json"
    # Ollama gives no more context than the model declares, and this one's 8,192 tokens leave too little room.
    config.write_text(json.dumps(json.loads(config.read_text()) | {"max_position_embeddings": 32768}))
    with socket.create_server(("127.0.0.1", 0)) as free:
        place = free.getsockname()
    own = {"HOME": str(home), "OLLAMA_MODELS": str(home / "models"), "OLLAMA_HOST": "{}:{}".format(*place)}
    settings = {"env": os.environ | own | {"OLLAMA_NO_CLOUD": "1"}, "cwd": home}

    def create(name, text, *options):
        (home / "Modelfile").write_text(text)
        subprocess.run(["ollama", "create", name, *options], check=True, capture_output=True, **settings)

    with subprocess.Popen(["ollama", "serve"], **settings) as server:
        try:
            deadline = time.monotonic() + 60
            while subprocess.run(["ollama", "list"], capture_output=True, **settings).returncode:
                assert server.poll() is None and time.monotonic() < deadline, "Ollama didn't start."
                time.sleep(0.2)
            create("base", "FROM ./weights\n", "--quantize", "q8_0")
            create("roomy", _model_file(16384, 400))
            create("cramped", _model_file(512, 5))
            create("toolless", _model_file(512, 5, tools=False))
            yield "http://{}:{}".format(*place)
        finally:
            server.terminate()


@pytest.fixture
def talk(address, study, monkeypatch):
    monkeypatch.setenv("TOPOPILOT_TIMEOUT", "480")
    return lambda name: Conversation(orchestrator(f"ollama:{name}", address), study / "out", study, plan_only=True)


def test_whatever_the_model_says_no_value_is_made_up_and_the_conversation_goes_on(talk):
    conversation = talk("roomy")
    replies = [conversation.say(text) for text in ("Guten Tag", "Zeig die Gipfel von hills.vti")]
    print(*(f"{reply.status} ({reply.tokens}): {reply.text[:200]}" for reply in replies), sep="\n")
    assert all(reply.status != "done" and "unexpectedly" not in reply.text for reply in replies)
    assert any(reply.tokens and reply.tokens.input > 500 and reply.tokens.output for reply in replies)


@pytest.mark.parametrize("words", ["Zeig Höhenlinien von hills.vti", "Zeig 7 Höhenlinien von hills.vti"])
def test_the_models_own_value_and_citation_run_only_if_the_words_bear_them_out(address, study, monkeypatch, words):
    """So small a model can't write a whole proposal. Held to a form, it fills in one value and the words for it."""
    monkeypatch.setenv("TOPOPILOT_TIMEOUT", "480")
    turn = Turn()

    class Levels(BaseModel):
        count: Literal[3, 7, 12]
        cited: str = Field(max_length=40)

    async def choose():
        async with connector(endpoint("ollama:roomy", address))(turn) as client:
            return await client.fill(
                Levels, "levels", "Give the number of contours, and quote the words for it.", words
            )

    chosen = until_stopped(choose(), turn)
    levels = node("levels", "ComputeIsocontours", "field", words="Höhenlinien", count=(chosen.count, chosen.cited))
    nodes = node("field", "LoadScalarField", path="hills.vti"), levels, node("lines", "EmbedIsocontours", "levels")
    model = Scripted(propose(*nodes, views=[["lines"]]))
    reply = Conversation(ModelOrchestrator(model, model), study / "out", study, plan_only=True).say(words)
    is_borne_out = (
        chosen.count == 7 and "7" in chosen.cited and f" {chosen.cited.strip().lower()}" in f" {words.lower()}"
    )
    print(chosen, reply.status)
    assert reply.status == ("done" if is_borne_out else "question"), reply.text


def test_the_verifier_gives_a_typed_answer_or_nothing_runs(address, study, monkeypatch):
    monkeypatch.setenv("TOPOPILOT_TIMEOUT", "480")
    gate = Gate(Transcript(), [Message(text="show hills.vti")], study, study / "out")
    run = Builtin().respond(gate).run

    async def verify():
        async with connector(endpoint("ollama:roomy", address))(gate.turn) as client:
            return await objections(client, gate, run)

    try:
        found = until_stopped(verify(), gate.turn)
    except ModelFailed as error:  # The grammar can't keep so small a model from rambling on.
        assert "cut off" in str(error)
    else:
        print(found)
        assert gate.turn.tokens.output > 20


@pytest.mark.parametrize(
    ("name", "words"),
    [("cramped", "context of 512 tokens"), ("toolless", "does not support tools"), ("absent", "has no model 'absent'")],
)
def test_ollamas_own_failures_are_explained(talk, name, words):
    reply = talk(name).say("Zeig hills.vti")
    assert reply.status == "error"
    assert words in reply.text

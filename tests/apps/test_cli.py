"""The installed command, from outside."""

import io
import json
import os
import subprocess
import sys

import av
import numpy as np
import pytest
from PIL import Image
from small_files import hills, rows, write_grid

import topopilot as tp
from topopilot.agents.builtin import Builtin
from topopilot.apps.cli import main

COMMAND = [sys.executable, "-c", "from topopilot.apps.cli import main; main()"]


@pytest.fixture
def call(study, monkeypatch, capsys):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["topopilot", *words])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    field = tp.LoadScalarField("days")
    peaks = tp.ComputeCriticalPoints(tp.PersistenceSimplification(field, epsilon=0.1), kinds=["maxima"])
    views = [tp.EmbedScalarField(field), tp.EmbedPoints(peaks)]
    tp.save_workflow(tp.Workflow(views, {"field": field, "peaks": peaks}), "flow.json")
    return run


def test_a_conversation_ends_in_a_script_that_draws_the_same_picture(study):
    turns = [
        "show hills.vti in kindlmann with its peaks",
        "10%",
        "make them bigger, and put the persistence diagram next to it",
        "save this as a script",
    ]
    lines = "\n".join(["not json", *(json.dumps({"text": text}) for text in turns)])
    chat = subprocess.run([*COMMAND, "chat", "--json", "--out", "out"], input=lines, capture_output=True, text=True)
    replies = [json.loads(line) for line in chat.stdout.splitlines()]
    assert [reply["status"] for reply in replies] == ["error", "question", "done", "done", "done"]
    assert (chat.returncode, chat.stderr) == (0, "")
    assert "10%" in replies[1]["questions"][0]["choices"]
    assert "2 maxima" in replies[2]["text"] and "you answered '10%'" in replies[2]["text"]

    (script,), (picture,) = replies[4]["files"], replies[3]["files"]
    subprocess.run([sys.executable, script, "--screenshot", "again.png"], check=True)
    assert np.array_equal(Image.open(picture), Image.open("again.png"))
    write_grid(study / "other.vti", height=hills((9, 4, 1)))
    subprocess.run([sys.executable, script, "other.vti", "--export", "critical_points=other.csv"], check=True)
    assert [(row["x"], row["y"]) for row in rows(study / "other.csv")] == [("9.0", "4.0")]


def test_run_writes_every_output(call, study):
    status, out, _ = call(
        "run",
        "flow.json",
        "--export",
        "peaks=p.csv",
        "--video",
        "v.mp4",
        "--script",
        "s.py",
        "--screenshot",
        "s.png",
        "--size",
        "400x300",
    )
    assert status == 0 and out.count("Wrote") == 4
    assert [row["step"] for row in rows(study / "p.csv")] == list("00112233")
    assert Image.open("s.png").size == (400, 300)
    with av.open("v.mp4") as video:
        assert sum(1 for _ in video.decode()) == 4


def test_run_takes_other_data_and_reports_with_no_output(call):
    status, out, _ = call("run", "flow.json", "--input", "hills.vti")
    assert status == 0 and "peaks: 2 maxima" in out


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["run", "absent.json"], "absent.json"),
        (["run", "flow.json", "--export", "pits=p.csv"], "peaks"),
        (["run", "flow.json", "--export", "p.csv"], "ID=FILE"),
        (["run", "flow.json", "--export", "peaks=p.csv", "--export", "peaks=p.xyz"], ".csv"),
        (["run", "flow.json", "--export", "field=days/day.vti"], "day"),
        (["run", "flow.json", "--input", "hills.vti", "--export", "field=hills.vti"], "hills.vti"),
        (["run", "flow.json", "--input", "hills.vti", "--video", "v.mp4"], "series"),
        (["run", "flow.json", "--input", "air.vti"], "heat, damp"),
        (["run", "flow.json", "--export", "peaks=hills.vti/p.csv"], "hills.vti"),
        (["run", "flow.json", "--input", ""], "empty"),
        (["run", "flow.json", "--size", "400x300"], "--screenshot"),
        (["run", "~nobody-here/flow.json"], "~nobody-here/flow.json"),
        (["mcp", "--port", "1"], "--http"),
        (["chat", "--model", "ollama:m", "--verifier", "builtin"], "PROVIDER:NAME"),
        (["inspect", "hils.vti"], "hills.vti"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(call, study, words, named):
    def files():
        return {path: path.read_bytes() for path in study.rglob("*") if path.is_file()}

    before = files()
    status, out, error = call(*words)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert named in error
    assert files() == before


def test_a_tilde_that_the_shell_left_is_the_home_folder(call, study, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(study / "home"))
    assert call("run", "flow.json", "--script=~/s.py")[0] == 0
    assert (study / "home/s.py").exists() and not (study / "~").exists()


def pipe_in(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content), encoding="utf-8"))


def test_a_piped_chat_outlives_bytes_that_are_not_text_and_warns_of_an_unused_verifier(call, monkeypatch):
    pipe_in(monkeypatch, b"show caf\xe9.vti\nshow hills.vti\n")
    with pytest.warns(UserWarning, match="verifier"):
        status, out, _ = call("chat", "--plan-only", "--verifier", "openai:m")
    assert status == 0 and "array = height" in out


@pytest.mark.parametrize("as_json", [True, False])
def test_ctrl_c_ends_a_piped_chat_before_its_next_line(call, monkeypatch, as_json):
    heard = []

    def interrupted(self, gate):
        heard.append(gate.messages[-1].text)
        raise KeyboardInterrupt

    monkeypatch.setattr(Builtin, "respond", interrupted)
    lines = [json.dumps({"text": text}) if as_json else text for text in ("show hills.vti", "save it as a.png")]
    pipe_in(monkeypatch, "\n".join(lines).encode())
    assert call("chat", "--plan-only", *["--json"] * as_json)[0] == 130
    assert heard == ["show hills.vti"]


def test_a_reader_that_has_gone_ends_it_quietly(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    assert subprocess.run([*COMMAND, "--version"], capture_output=True).stdout.startswith(b"TopoPilot ")
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as gone:
        ended = subprocess.run([*COMMAND, "--version"], stdout=gone, stderr=subprocess.PIPE)
    assert (ended.returncode, ended.stderr) == (1, b"")


def test_inspect_and_operations_speak_json(call):
    facts = json.loads(call("inspect", "days", "--json")[1])
    assert (facts["shape"], facts["steps"], facts["arrays"][0]["name"]) == ([30, 20, 1], 4, "height")
    assert json.loads(call("operations", "--json")[1])["PersistenceSimplification"]["required"] == ["epsilon"]


def test_help_imports_nothing_heavy():
    code = "import sys, topopilot.apps.cli; print(*{'numpy', 'numba', 'pydantic', 'vtkmodules'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


def test_the_reference_has_every_parameter_and_choice_of_the_schemas(call):
    schemas = json.loads(call("operations", "--json")[1])
    sections = dict(part.split("\n", 1) for part in call("operations")[1].split("## ")[1:])
    assert sections.keys() == schemas.keys()
    for name, schema in schemas.items():
        entries = {entry.partition("`")[0]: entry for entry in sections[name].split("\n- `")[1:]}
        assert entries.keys() == schema["properties"].keys(), name
        for parameter, about in schema["properties"].items():
            assert all(f"`{choice}`" in entries[parameter] for choice in about.get("enum", ())), (name, parameter)


def test_a_run_that_only_exports_still_warns_of_swapped_components(call):
    flow = tp.LoadVectorField.build([], {"path": "eddy.vti", "arrays": ["v", "u"]})
    tp.save_workflow(tp.Workflow(nodes={"zeros": tp.ComputeVectorCriticalPoints(flow)}), "swapped.json")
    for name in ("zeros.csv", "zeros.vtp"):
        _, out, _ = call("run", "swapped.json", "--export", f"zeros={name}")
        assert out.count("their names say u, v") == 1

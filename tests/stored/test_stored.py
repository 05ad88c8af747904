"""Files that earlier versions wrote, which every later one must open. Add a folder for a new format, and edit none.

They were made in a folder /study that held the tests' small files.
"""

import json
import re
import runpy
import sys
from pathlib import Path

import pytest
from small_files import rows

import topopilot as tp
from topopilot.agents.builtin import Builtin
from topopilot.conversation import saved
from topopilot.conversation.session import Conversation
from topopilot.folders import state_folder
from topopilot.workflow import file
from topopilot.workflow.file import from_document

PEAKS = sorted(place for step in range(4) for place in ((step, 6 + step, 6), (step, 22, 14 - step)))


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-*")), ids=lambda folder: folder.name)
def stored(request, study):
    def restore(name, target):
        text = (request.param / name).read_text(encoding="utf-8")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text.replace("/study", study.as_posix()), encoding="utf-8")
        return target

    return restore


def places(path):
    return sorted((int(row["step"]), float(row["x"]), float(row["y"])) for row in rows(path))


def check(workflow, study):
    workflow.node("critical_points").export("peaks.csv")
    assert places(study / "peaks.csv") == PEAKS
    assert (len(workflow.views), workflow.step, workflow.cameras[0].zoom) == (2, 2, 12)
    assert workflow.views[0][0].params.colormap == "magma"


def reopened(stored, study, change=dict):
    path = stored("conversation.json", state_folder() / "conversations" / "20260101-120000-abcdef.json")
    path.write_text(json.dumps(change(json.loads(path.read_bytes()))))
    talk = Conversation(Builtin(), study / "out", study, plan_only=True, saved=True)
    talk.reopen(path.stem)
    return talk


def test_the_present_formats_have_fixtures():
    for name, version in (("workflow.json", file.FORMAT), ("conversation.json", saved.FORMAT)):
        assert version in {json.loads(path.read_bytes())["format"] for path in Path(__file__).parent.glob(f"*/{name}")}


def test_a_workflow_file(stored, study):
    check(tp.load_workflow(stored("workflow.json", study / "flow.json")), study)


def test_a_script(stored, study, monkeypatch):
    script = str(stored("script.py.txt", study / "flow.py"))
    check(runpy.run_path(script)["build"](), study)
    monkeypatch.setattr(sys, "argv", [script, "--export", "critical_points=again.csv"])
    runpy.run_path(script, run_name="__main__")
    assert places(study / "again.csv") == PEAKS


def test_a_conversation_goes_on_from_its_open_question(stored, study):
    talk = reopened(stored, study)
    assert len(talk.transcript.exchanges) == 5
    check(from_document(talk.transcript.current), study)
    assert "ComputeIsocontours" in {node.op for node in talk.say("5 levels").workflow.nodes}


def test_newer_files_are_refused_by_name(stored, study):
    path = stored("workflow.json", study / "flow.json")
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"format": file.FORMAT + 1, "new": True}))
    with pytest.raises(tp.TopoPilotError, match=rf"flow\.json: format {file.FORMAT + 1} needs a newer TopoPilot"):
        tp.load_workflow(path)
    with pytest.raises(tp.TopoPilotError, match=rf"abcdef has format {saved.FORMAT + 1}, which needs a newer"):
        reopened(stored, study, lambda content: content | {"format": saved.FORMAT + 1})


def test_a_script_with_an_operation_that_is_not_installed_is_refused_by_name(stored, study, monkeypatch, capsys):
    script = stored("script.py.txt", study / "flow.py")
    script.write_text(script.read_text().replace("ComputeCriticalPoints", "ComputeLater"))
    monkeypatch.setattr(sys, "argv", [str(script)])
    with pytest.raises(SystemExit, match="2"):
        runpy.run_path(str(script), run_name="__main__")
    assert re.search("ComputeLater.*newer TopoPilot", capsys.readouterr().err)

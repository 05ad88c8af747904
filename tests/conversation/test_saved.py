import io
import json
import os
import shutil
import stat
import sys

import pytest

from topopilot.agents.builtin import Builtin
from topopilot.apps import terminal
from topopilot.conversation import saved
from topopilot.conversation.session import Conversation
from topopilot.errors import BadInput
from topopilot.folders import state_folder


def conversation(folder, reopening=None):
    talk = Conversation(Builtin(), folder / "out", folder, plan_only=True, saved=True)
    if reopening:
        talk.reopen(reopening.name)
    return talk


def file_of(talk):
    return state_folder() / "conversations" / f"{talk.name}.json"


def test_a_reopened_conversation_goes_on_from_its_open_question(study):
    first = conversation(study)
    first.say("show hills.vti in inferno")
    assert first.say("also show its maxima").status == "question"
    assert stat.S_IMODE(file_of(first).stat().st_mode) == 0o600
    second = conversation(study, first)
    assert second.transcript == first.transcript
    assert second.say("4%").status == second.say("go back").status == "done"
    assert [(entry.title, entry.turns) for entry in saved.entries()] == [("show hills.vti in inferno", 4)]


def test_an_open_question_is_dropped_where_its_paths_would_name_other_files(study):
    first = conversation(study)
    first.say("show the maxima of hills.vti")
    assert conversation(study / "days", first).transcript.pending is None


def test_two_processes_on_one_conversation_lose_neither_ones_turns(study):
    first = conversation(study)
    first.say("show hills.vti")
    second = conversation(study, first)
    second.say("use inferno")
    first.say("use magma")
    for talk, last in ((first, "use magma"), (second, "use inferno")):
        assert conversation(study, talk).transcript.exchanges[-1].said == last


@pytest.mark.parametrize(("content", "told"), [(json.dumps({"format": 99}), "newer"), ('{"format": 1, "fo', "damaged")])
def test_a_file_that_cannot_be_read_is_named_and_left_alone(study, content, told):
    first = conversation(study)
    first.say("show hills.vti")
    file_of(first).write_text(content)
    with pytest.raises(BadInput, match=told):
        conversation(study, first)
    assert told in saved.entries()[0].title
    assert file_of(first).read_text() == content


def test_a_failure_to_save_is_told_and_costs_no_turn(study, monkeypatch, capsys):
    monkeypatch.setenv("TOPOPILOT_HOME", str(study / "hills.vti"))
    talk = conversation(study)
    assert talk.say("show hills.vti").status == "done"
    assert "hills.vti" in talk.unsaved
    monkeypatch.setattr("sys.stdin", io.StringIO("use magma\n"))
    terminal.chat(talk)
    assert "isn't saved" in capsys.readouterr().out


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems have no such names.")
def test_a_folder_whose_name_is_not_utf8_does_not_keep_it_from_being_saved(study):
    folder = study / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    shutil.copy(study / "hills.vti", folder)
    first = conversation(folder)
    assert (first.say("show hills.vti").status, first.unsaved) == ("done", "")
    assert conversation(folder, first).transcript == first.transcript

"""A file that changes while it is on show."""

import json
from contextlib import closing

import pytest
from small_files import hills, rows, write_grid

import topopilot as tp
from topopilot.agents.builtin import Builtin
from topopilot.conversation.session import Conversation
from topopilot.conversation.transcript import Asked, PlannedFile, Run, Transcript
from topopilot.workflow.file import to_document
from topopilot.workflow.query import Query


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    with closing(Conversation(Builtin(), folder, folder, live=True)) as conversation:
        yield conversation


@pytest.fixture
def talk(warm, study):
    warm.reset()
    return warm


def show(talk, path, step=None):
    clean = tp.PersistenceSimplification(tp.LoadScalarField(path), epsilon=0.1)
    peaks = tp.ComputeCriticalPoints(clean, kinds=["maxima"])
    document = to_document(tp.Workflow([tp.EmbedPoints(peaks)], {"peaks": peaks}, step=step))
    return talk.carry_out("show", Run(workflow=document))


def overwrite(study):
    write_grid(study / "hills.vti", height=hills((4, 4, 1), (14, 14, 1), (24, 5, 1)))


def on_show(talk):
    return "; ".join(talk.transcript.findings["peaks"])


def test_an_export_and_the_picture_are_of_the_same_file(talk, study):
    show(talk, study / "hills.vti")
    assert "2 maxima" in on_show(talk)
    overwrite(study)
    save = PlannedFile(what="data", path=str(study / "peaks.csv"), node="peaks")
    reply = talk.carry_out("save", Run(workflow=talk.transcript.current, saves=(save,), shows=False))
    assert reply.text.startswith("`hills.vti` changed on disk")
    assert len(rows(study / "peaks.csv")) == 3 and "3 maxima" in on_show(talk)
    assert len(talk.transcript.shown) == 1 and talk.catch_up() is None


def test_an_answer_says_so_once(talk, study):
    document = show(talk, study / "hills.vti").workflow
    overwrite(study)
    run = Run(workflow=document, shows=False, asked=Asked(query=Query(ask="count"), workflow=document, nodes=["peaks"]))
    first, second = (talk.carry_out("count", run).text for _ in range(2))
    assert "changed on disk" in first and first.endswith(second) and second.startswith("3 maxima")


def test_a_series_that_grows_or_shrinks(talk, study):
    show(talk, study / "days", step=3)
    write_grid(study / "days/day4.vti", height=hills((6, 6, 1)))
    assert talk.catch_up().status == "done"
    for name in ("day4.vti", "day3.vti"):
        (study / "days" / name).unlink()
    assert talk.catch_up().status == "done"
    assert talk.transcript.found_when == "step 2 (day2.vti)"


def test_a_file_that_is_gone_leaves_no_findings_and_blocks_no_other_picture(talk, study):
    show(talk, study / "hills.vti")
    (study / "hills.vti").unlink()
    assert "out of date" in talk.catch_up().text
    assert not talk.transcript.findings and talk.catch_up() is None
    overwrite(study)
    reply = show(talk, study / "days")
    assert reply.status == "done" and "hills.vti" not in reply.text


def test_a_conversation_that_was_saved_with_no_versions_is_computed_again(talk, study):
    show(talk, study / "hills.vti")
    old = talk.transcript.model_dump(mode="json", exclude={"versions", "found_when"})
    talk.transcript = Transcript.model_validate_json(json.dumps(old))
    overwrite(study)
    assert "may have changed" in talk.catch_up().text and "3 maxima" in on_show(talk)

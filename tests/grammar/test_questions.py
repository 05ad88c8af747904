"""Questions about results, their follow-ups, and exports. None but "show them" changes the picture."""

import re

import pytest
from grammar.data_files import PEAKS
from grammar.talking import assert_runs, confirmed, last_reply, values_of

from topopilot.runtime.answers import QueryJob, answer
from topopilot.workflow.file import from_document

FIELD = "LoadScalarField(path='range.vti', array='height')"
HEIGHTS = sorted((height for *_, height in PEAKS), reverse=True)


def peaks(epsilon):
    return f"{FIELD} | PersistenceSimplification(epsilon={epsilon}) | ComputeCriticalPoints(kinds=['maxima'])"


@pytest.fixture
def chat(chat):
    assert chat.say("show range.vti with its maxima at 1%").status == "done"
    return chat


def figure(chat, *messages):
    """The answer to the last question. The conversation only plans, so it is computed here."""
    shown = [*chat.transcript.shown]
    reply = last_reply(chat, *messages)
    assert chat.transcript.shown == shown
    assert reply.status == "reply", reply.text
    assert reply.asked, reply.text
    (name,) = reply.asked.nodes
    return answer(QueryJob(from_document(reply.asked.workflow).node(name), reply.asked.query))


def heights_in(table):
    """The hills are far enough apart for each top to be its height, to a tenth."""
    header, _, *rows = ([*map(str.strip, row.split("|"))] for row in table.splitlines() if row.startswith("|"))
    return [round(float(row[header.index("value")]), 1) for row in rows]


@pytest.mark.parametrize(
    ("messages", "count"),
    [
        (["how many maxima are there?"], 7),
        (["how many?"], 7),
        (["how many are on the boundary?"], 1),
        (["how many maxima are not on the boundary?"], 6),
        (["how many maxima are above 5?"], 4),
        (["how many at 20%?"], 5),
        (["how many maxima are there?", "what about at 50%?"], 4),
        (["how many at 50%?", "how many maxima are there?"], 7),
        (["how many maxima does hills.vti have at 10%?"], 2),
    ],
    ids=str,
)
def test_how_many(chat, messages, count):
    assert re.search(r"\d+", figure(chat, *messages))[0] == str(count)


@pytest.mark.parametrize(
    ("messages", "heights"),
    [
        (["which is the highest?"], HEIGHTS[:1]),
        (["where is the lowest maximum?"], HEIGHTS[-1:]),
        (["what are the top five?"], HEIGHTS[:5]),
        (["list the five lowest maxima"], HEIGHTS[::-1][:5]),
        (["list the five lowest maxima", "no, the five highest"], HEIGHTS[:5]),
        (["which is the highest?", "no, the five highest"], HEIGHTS[:5]),
    ],
    ids=str,
)
def test_rankings(chat, messages, heights):
    assert heights_in(figure(chat, *messages)) == heights


@pytest.mark.parametrize(
    ("messages", "points"),
    [
        (["how many at 20%?"], peaks(0.2)),
        (["what are the top five?"], f"{peaks(0.01)} | FilterPoints(top=5)"),
        (["list the two lowest maxima"], f"{peaks(0.01)} | FilterPoints(top=2, rank='lowest')"),
        (["list the five lowest maxima", "no, the five highest"], f"{peaks(0.01)} | FilterPoints(top=5)"),
        (["how many maxima are above 5?"], f"{peaks(0.01)} | FilterPoints(above=5)"),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_show_them_draws_what_was_asked_about(chat, messages, points):
    reply = last_reply(chat, *messages, "show them")
    assert_runs(reply, [f"{FIELD} | EmbedScalarField()", f"{points} | EmbedPoints()"])


def test_points_that_cant_be_picked_for_a_picture_are_not_all_shown_instead(chat):
    assert last_reply(chat, "how many are on the boundary?", "show them").status in ("question", "refused")


def test_a_questions_threshold_is_not_carried_into_the_next_picture(chat):
    reply = last_reply(chat, "how many at 20%?", "add the minima")
    assert set(values_of(reply.workflow, "PersistenceSimplification", "epsilon")) == {0.01}


def test_what_time_is_shown(chat):
    shown = last_reply(chat, "show forecast.nc", "go to step 4").workflow
    reply = chat.say("what time is shown?")
    assert (reply.status, chat.transcript.current) == ("reply", shown)
    assert "192" in reply.text


@pytest.mark.parametrize("message", ["how many vortices are there?", "how many people live there?", "why is it blue?"])
def test_a_question_with_no_answer_says_so(chat, message):
    shown, reply = chat.transcript.current, chat.say(message)
    assert (reply.status, reply.asked, chat.transcript.current) == ("refused", None, shown), reply.text


@pytest.mark.parametrize(
    ("message", "operation"),
    [
        ("export the tracks", "TrackPoints"),
        ("export the tracks to tracks.csv", "TrackPoints"),
        ("save the contours as lines.vtp", "ComputeIsocontours"),
    ],
)
def test_an_export_writes_what_it_names_whatever_else_is_on_show(chat, monkeypatch, message, operation):
    tracking = "show ./days and track its maxima over all steps with emd, threshold 10%"
    shown = confirmed(chat, tracking, "add contours at 0.5").workflow
    assert {"TrackPoints", "ComputeIsocontours"} <= {entry.op for entry in shown.nodes}
    runs, run = [], chat._run
    monkeypatch.setattr(chat, "_run", lambda one: runs.append(one) or run(one))
    reply = chat.say(message)
    assert (reply.status, chat.transcript.current) == ("done", shown), reply.text
    operations = {entry.id: entry.op for entry in runs[0].workflow.nodes}
    assert [operations[save.node] for save in runs[0].saves] == [operation]


def test_a_ranking_may_start_further_down(chat):
    assert heights_in(figure(chat, "which is the third highest peak?")) == [HEIGHTS[2]]


def test_a_question_for_a_yes_or_no_is_answered_by_a_count(chat):
    assert figure(chat, "are there any maxima above 7.5?").startswith("2 maxima")


def test_which_lists_those_that_meet_the_condition(chat):
    assert heights_in(figure(chat, "which maxima are on the boundary?")) == [6.5]


def test_the_highest_value_is_that_of_the_field(chat):
    row = next(
        line
        for line in figure(chat, "what is the maximum value?").splitlines()
        if "| value |" in " ".join(line.split())
    )
    assert float(row.split("|")[4]) == pytest.approx(HEIGHTS[0], abs=0.05)


def test_a_count_at_each_step_is_one_over_time(chat):
    reply = last_reply(chat, "show forecast.nc with its maxima at 5%", "how many maxima are there at each step?")
    assert reply.asked.query.ask == "count_over_time"


def test_a_parameter_is_explained_with_its_value_in_force(chat):
    assert "`epsilon = 0.01`" in chat.say("what is the threshold?").text


def test_them_are_the_rows_that_were_counted(chat):
    assert sorted(heights_in(figure(chat, "how many maxima are above 7.5?", "list them"))) == [8, 9]


def test_the_total_is_of_all_whatever_a_filter_keeps(chat):
    chat.say("show the 3 highest peaks")
    assert figure(chat, "how many maxima are there in total?").startswith("7 maxima")


def test_the_top_lows_are_the_deepest(chat):
    assert chat.say("list the top 3 lows").asked.query.lowest


def test_the_lowest_is_one_of_the_results_and_no_value_of_the_field(chat):
    assert heights_in(figure(chat, "what is the lowest?")) == [HEIGHTS[-1]]


def test_which_leaves_out_those_that_are_ruled_out(chat):
    assert sorted(heights_in(figure(chat, "which maxima are not on the boundary?"))) == sorted({*HEIGHTS} - {6.5})

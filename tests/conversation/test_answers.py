"""Questions, help with the threshold, the tutor and the report, on spikes whose heights are their persistence."""

import base64
import hashlib
import io
import re
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from small_files import rows, write_grid

from topopilot.agents.builtin import Builtin
from topopilot.conversation.session import Conversation

SPIKES = {(2, 2): 100, (6, 3): 80, (10, 7): 30, (14, 2): 30, (17, 8): 2}
PEAKS = "show the peaks of spikes.vti simplified by 1%"


def spikes(count=5):
    values = np.zeros((11, 20))
    for (x, y), height in list(SPIKES.items())[:count]:
        values[y, x] = height
    return values


@pytest.fixture(scope="module")
def working(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spikes")
    write_grid(folder / "spikes.vti", spacing=(2, 2, 1), origin=(100, 0, 0), height=spikes())
    np.savez(folder / "markup.npz", **{"<script>alert(1)": spikes()})
    for step, count in enumerate((2, 4, 3)):
        write_grid(folder / f"run/step{step}.vti", height=spikes(count))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOPOPILOT_CACHE", str(folder / "cache"))
        conversation = Conversation(Builtin(), folder / "out", folder, live=True)
    with closing(conversation):
        yield conversation


@pytest.fixture
def say(working):
    working.reset()
    return lambda *turns: [working.say(turn) for turn in turns][-1]


def column(reply, name):
    head, _, *body = (re.findall(r"[^|\s]+", line) for line in reply.text.splitlines() if line.startswith("|"))
    return [float(row[head.index(name)]) for row in body]


@pytest.mark.parametrize(
    ("question", "start"),
    [
        ("how many are there?", "5 maxima."),
        ("How many peaks remain at 50%?", "2 maxima."),
        ("count the maxima above 30", "2 maxima with value > 30."),
        ("number of maxima with persistence at least 30", "4 maxima"),
        ("how many peaks have x between 110 and 130 and y below 10?", "2 maxima"),
        ("how many minima are there?", "1 minimum."),
        ("how many leaves does the split tree have?", "5 nodes"),
    ],
)
def test_a_count_leaves_the_picture_as_it_is(say, working, question, start):
    shown, reply = say(PEAKS).workflow, say(question)
    assert (reply.status, reply.text[: len(start)]) == ("reply", start)
    assert "How it was got" in reply.text
    assert working.transcript.shown == [shown]


def test_with_no_picture_the_gate_asks_first_and_the_file_stays_in_question(say):
    assert [q.topic for q in say("Load spikes.vti. How many maxima does it have?").questions] == ["simplify"]
    assert say("10%").text.startswith("4 maxima")
    assert say("and how many maxima at 90%?").text.startswith("1 maximum")


def test_ranks_and_places_and_a_tie_is_told(say):
    top = say(PEAKS, "list the 3 highest peaks")
    assert column(top, "value") == [100, 80, 30] and "shared by 1 more" in top.text
    assert column(say("which peak is the weakest?"), "persistence") == [2]
    nearest = say("which maximum is nearest to (123, 18)?")
    assert (column(nearest, "x"), column(nearest, "distance")) == ([120], [5])


def test_a_parent_is_toward_the_root_of_either_merge_tree(say, working):
    write_grid(working.folder / "row.vti", height=np.array([[9, 5, 8, 2, 7, 0]]) - np.array([[0], [0.5]]))
    assert "is vertex 1." in say("show the split tree of row.vti unsimplified", "what is the parent of node 2?").text
    assert "is vertex 3." in say("parent of vertex 1").text
    assert "is vertex 8." in say("show the join tree of row.vti unsimplified", "what is the parent of node 7?").text
    assert say("what is the parent of node 999?").status == "refused"


def test_counts_over_time_come_as_a_chart_and_tracks_by_their_lives(say):
    reply = say("track the peaks of ./run simplified by 1%, all steps, partial", "plot the number of peaks over time")
    assert "maxima: 2, 4, 3" in reply.text
    assert np.asarray(Image.open(*reply.files)).std() > 0
    assert column(say("list the 4 longest tracks"), "steps") == [3, 3, 2, 1]
    assert say("how many peaks at step 1?").text.startswith("At step 1 (step1.vti): 4 maxima")


def test_the_sizes_of_regions_add_up_to_the_domain(say):
    reply = say("show the Morse-Smale segmentation of spikes.vti simplified by 1%", "how big are the regions?")
    assert sum(column(reply, "size")) == 38 * 20


@pytest.mark.parametrize(
    "question",
    [
        "how many peaks are in the left half?",
        "how many peaks are not above 30?",
        "how many peaks are above 30 m/s?",
        "how many peaks are near the coast?",
        "how many peaks are above 30 or below 5?",
        "how many regions are there?",
        "how many points does the grid have?",
        "what is the highest peak after the first?",
    ],
)
def test_words_that_nothing_accounts_for_get_no_figure(say, question):
    assert say(PEAKS, question).asked is None


def test_every_suggested_threshold_keeps_what_it_says(say):
    (question,) = say("show the peaks of spikes.vti").questions
    offered = {float(text[:-1]): meaning for text, meaning in question.choices if text.endswith("%")}
    for percent, meaning in offered.items():
        assert meaning.startswith(f"keeps {sum(height >= percent for height in SPIKES.values())} maxim")
    assert any("between 2% and 30%" in meaning for meaning in offered.values())


def test_the_strongest_peaks_are_a_suggestion_until_the_user_agrees(say, working):
    shown, asked = say(PEAKS).workflow, say("keep the 2 strongest peaks")
    assert asked.status == "question" and working.transcript.shown == [shown]
    assert "critical points of 2: 2 maxima" in say("yes").text
    tied = say("keep the three strongest peaks")
    assert "No threshold keeps just" in tied.text
    assert [meaning[:7] for _, meaning in tied.questions[0].choices] == ["keeps 4", "keeps 2"]


def test_planning_computes_no_figure_and_no_suggestion(working, tmp_path, monkeypatch):
    monkeypatch.setenv("TOPOPILOT_CACHE", str(tmp_path))
    planning = Conversation(Builtin(), tmp_path, working.folder, plan_only=True)
    assert "keeps 2" not in planning.say("show the 2 strongest peaks of spikes.vti").text
    assert "nothing was computed" in planning.say("how many peaks has spikes.vti at 5%?").text
    assert not list(tmp_path.rglob("*.npz"))


def test_filtered_points_are_exported_with_the_options_given(say):
    order = "export the peaks to high.csv in grid coordinates with value named height"
    reply = say(PEAKS, "only the peaks above 50", order)
    assert [(row["x"], row["height"]) for row in rows(Path(*reply.files))] == [("2.0", "100.0"), ("6.0", "80.0")]


def test_the_tutor_tells_of_this_picture_and_offers_only_what_fits(say):
    assert "Here: 5 maxima" in say(PEAKS, "what am I looking at?").text
    offers = say("what can you do with this file?").text
    assert "contour tree" in offers and not re.search("tracks|bond|degenerate", offers)
    assert "tracks" in say("what can you do with ./run?").text
    assert "recommend partial" in say("which backend should I use?").text


def test_the_report_stands_alone_and_keeps_a_files_text_as_text(say, working):
    reply = say("show markup.npz with its peaks simplified by 10%", "how many peaks?", "write a report")
    page = Path(*reply.files).read_text(encoding="utf-8")
    assert hashlib.sha256((working.folder / "markup.npz").read_bytes()).hexdigest() in page
    assert all(part in page for part in ("<svg", "how many peaks?", "epsilon = 0.1", np.__version__, "<td>80</td>"))
    assert "<script" not in page and "&lt;script&gt;" in page
    (source,) = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert Image.open(io.BytesIO(base64.b64decode(source.removeprefix("data:image/png;base64,")))).width > 500
    assert "overwrite" in say(f"save the report to {reply.files[0]}").text

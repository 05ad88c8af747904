"""What isn't read whole is shown before it runs."""

import pytest
from grammar.talking import assert_plans, assert_runs, is_draft, last_reply, planning, values_of
from hypothesis import given, settings
from hypothesis import strategies as st

from topopilot.workflow.registry import catalogue

FIELD = "LoadScalarField(path='range.vti', array='height')"
PEAKS = f"{FIELD} | PersistenceSimplification(epsilon=0.01) | ComputeCriticalPoints(kinds=['maxima'])"
DRAFTED = "show the coastal maxima of range.vti at 1%"


def test_a_draft_marks_the_unread_words_and_one_key_runs_it(chat):
    draft = chat.say(DRAFTED)
    assert is_draft(draft)
    assert (draft.unread, chat.transcript.current) == (("coastal",), None)
    assert "⟦coastal⟧" in draft.text
    assert_plans(draft, [f"{PEAKS} | EmbedPoints()"])
    done = chat.say("y")
    assert_runs(done, [f"{PEAKS} | EmbedPoints()"])
    assert (done.commands, done.unread) == (draft.commands, draft.unread)


@pytest.mark.parametrize(
    ("reply", "picture"),
    [("yes, but in red", "colors={'maximum': 'red'}"), ("ok, with radius 0.4", "radius=0.4")],
)
def test_a_yes_with_more_edits_the_draft(chat, reply, picture):
    assert_runs(last_reply(chat, DRAFTED, reply), [f"{PEAKS} | EmbedPoints({picture})"])


def test_a_yes_with_unknown_words_is_no_plain_yes(chat):
    reply = last_reply(chat, DRAFTED, "yes, but only offshore")
    assert reply.status != "done"
    assert "offshore" in " ".join(reply.unread)


@pytest.mark.parametrize("replies", [["cancel"], ["never mind"], ["no", "no", "no"]])
def test_a_declined_draft_is_gone(chat, replies):
    last_reply(chat, DRAFTED, *replies, "yes")
    assert chat.transcript.current is None


UNSURE = "Find the maxima of range.vti at 1%, and let me see them among the mountains."


def test_a_no_brings_another_reading_that_waits_for_its_own_yes(chat):
    first, second = chat.say(UNSURE), chat.say("no")
    assert is_draft(first) and is_draft(second)
    assert first.commands != second.commands
    assert chat.transcript.current is None
    assert chat.say("yes").commands == second.commands


def test_a_yes_with_more_edits_the_reading_that_was_shown(chat):
    second = last_reply(chat, UNSURE, "no")
    done = chat.say("yes, with radius 0.4")
    assert done.status == "done"
    assert [entry.op for entry in done.workflow.nodes] == [entry.op for entry in second.workflow.nodes]


@pytest.mark.parametrize(
    ("message", "panes"),
    [
        (
            "I'd like the maxima of range.vti at 1%, sitting on top of the terrain so I can get my bearings.",
            [[f"{FIELD} | EmbedScalarField()", f"{PEAKS} | EmbedPoints()"]],
        ),
        (
            "Two panels of the maxima of range.vti. Left panel: 1%. Right panel: a far harsher 20%.",
            [[f"{PEAKS} | EmbedPoints()"], [f"{PEAKS.replace('0.01', '0.2')} | EmbedPoints()"]],
        ),
    ],
)
def test_a_draft_meets_wishes_that_no_rule_reads(chat, message, panes):
    reply = chat.say(message)
    assert is_draft(reply) and reply.unread
    assert_plans(reply, *panes)


@pytest.mark.parametrize("stray", ["0.3", "for 0.05", "in chapter 1"])
def test_a_stray_number_is_no_threshold_in_any_draft(chat, stray):
    replies = [chat.say(message) for message in (f"persistence diagram of range.vti {stray}", "no", "no")]
    assert [values_of(reply.workflow, "PersistenceSimplification", "epsilon") for reply in replies] == [[]] * 3


def test_a_new_request_drops_the_draft(chat):
    reply = last_reply(chat, DRAFTED, "show hills.vti")
    assert_runs(reply, ["LoadScalarField(path='hills.vti', array='height') | EmbedScalarField()"])
    assert reply.unread == ()
    assert chat.say("yes").status != "done"


def test_a_dropped_draft_leaves_no_threshold(chat):
    reply = last_reply(chat, DRAFTED, "show the minima of hills.vti")
    assert [question.topic for question in reply.questions] == ["simplify"]


@pytest.mark.parametrize(
    "remark",
    [
        "My advisor is 45 and likes magma.",
        "Last year a colleague used a threshold of 30%.",
        "The reviewers hated the contour tree in our first paper.",
        "The instrument has a radius of 0.4.",
        "I can't make a video today.",
    ],
)
@pytest.mark.parametrize("frame", ["{} Show range.vti.", "Show range.vti. {}"])
def test_a_remark_gives_no_value_step_or_refusal(chat, remark, frame):
    reply = chat.say(frame.format(remark))
    assert is_draft(reply), reply.text
    assert_plans(reply, [f"{FIELD} | EmbedScalarField()"])


def test_a_mended_typo_makes_a_draft(chat):
    reply = chat.say("show the maxmia of range.vti at 1%")
    assert is_draft(reply)
    assert_plans(reply, [f"{PEAKS} | EmbedPoints()"])


def test_a_negation_keeps_its_object(chat):
    reply = chat.say("show range.vti with its maxima at 1%, and do not show those pesky minima")
    assert values_of(reply.workflow, "ComputeCriticalPoints", "kinds") == [["maxima"]]


def test_a_task_sheet_gives_one_draft(chat):
    sheet = """Homework 3 (due on the 12th)
    1. Load range.vti, which was surveyed in 1998.
    2. Draw the terrain with the magma colormap.
    3. Simplify by 1% and mark the maxima.
    4. Hand in your answers by Friday."""
    reply = chat.say(sheet)
    assert is_draft(reply), reply.text
    assert_plans(reply, [f"{FIELD} | EmbedScalarField(colormap='magma')", f"{PEAKS} | EmbedPoints()"])


AMBIGUOUS = [
    ["Left: minima of range.vti. Right: its maxima. Field behind both, 4% simplification."],
    ["show range.vti with its maxima at 1%", "make the spheres gradient red"],
    ["red for mins, yellow for maxs, range.vti, 10%"],
]


def test_a_number_picks_one_of_several_readings(folder):
    """A better grammar may settle any one of these messages, but not all."""
    offers = [(messages, last_reply(planning(folder), *messages)) for messages in AMBIGUOUS]
    choices = [(messages, offer) for messages, offer in offers if "Or say `2`" in offer.text]
    assert choices
    for messages, offer in choices:
        assert is_draft(offer)
        first, second = (last_reply(planning(folder), *messages, number) for number in "12")
        assert (first.status, second.status) == ("done", "done")
        assert first.commands == offer.commands != second.commands
        assert all(line in offer.text.split("Or say `2`")[1] for line in second.commands.splitlines()[1:])


PIECES = [
    *sorted(operation.words[0] for operation in catalogue().values() if operation.words),
    *"show hide not and with of at by the it them how many yes no instead then export to step".split(),  # noqa: SIM905
    *("hills.vti", "air.vti", "eddy.vti", "shear.vti", "./days", "absent.vti", "heat", "u", "v", "x.csv"),
    *("maxima", "saddles", "wedges", "5%", "0.1", "3", "-2", "red", "magma", "emd", "radius", "hPa", ",", ".", "'"),
]
JUMBLE = st.lists(st.one_of(st.sampled_from(PIECES), st.text(max_size=4)), max_size=9).map(" ".join)


@settings(max_examples=15)
@given(st.lists(JUMBLE, min_size=1, max_size=2), st.booleans())
def test_no_jumble_of_words_breaks_the_reader(folder, messages, with_picture):
    chat = planning(folder)
    for message in ["show ./days with its peaks at 10%"] * with_picture + messages:
        chat.complete(message)
        assert "unexpectedly" not in chat.say(message).text

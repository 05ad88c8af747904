"""Numbers, units, times and paths."""

import pytest
from grammar.talking import assert_runs, confirmed, is_draft, last_reply, planning, values_of
from small_files import hills, write_grid

from topopilot.workflow.file import from_document

SIMPLIFICATION = "PersistenceSimplification"
FOUR_PERCENT = ("4%", "4 %", ".04", "0,04", "4e-2", "four percent", "4 per cent", "point zero four")


@pytest.mark.parametrize(
    ("words", "value"),
    [
        *((words, 0.04) for words in FOUR_PERCENT),
        ("half a percent", 0.005),
        ("two and a half percent", 0.025),
        ("twenty five", 25),
        ("a tenth", 0.1),
        ("-1.5", -1.5),
        ("minus 2", -2),
        ("7%", 0.07),
    ],
)
def test_a_number_in_any_spelling(chat, words, value):
    if 0 < value < 1:
        reply = chat.say(f"show the maxima of hills.vti with threshold {words}.")
        assert values_of(reply.workflow, SIMPLIFICATION, "epsilon") == [value]
    else:
        reply = chat.say(f"show the contours of hills.vti at {words}.")
        assert values_of(reply.workflow, "ComputeIsocontours", "values") == [[value]]
    assert reply.status == "done"


@pytest.mark.parametrize(
    "message",
    [
        "show the top five maxima of range.vti",
        "1. Load range.vti\n2. Show the field\n3. Mark its maxima",
        "Tasks: 1) load range.vti, 2) show it, 3) mark its maxima",
        "show the maxima of range.vti larger than 500 voxels",
        "show the maxima of forecast.nc at time 192",
        "show the maxima of range.vti with radius 0.4",
        "This is for figure 3. Show the maxima of range.vti.",
    ],
)
def test_a_stray_number_is_no_threshold(chat, message):
    assert "simplify" in [question.topic for question in chat.say(message).questions]


def test_top_five_is_a_rank(chat):
    reply = last_reply(chat, "show the top five maxima of range.vti", "1%")
    peaks = f"{SIMPLIFICATION}(epsilon=0.01) | ComputeCriticalPoints(kinds=['maxima'])"
    field = "LoadScalarField(path='range.vti', array='height')"
    assert_runs(reply, [f"{field} | {peaks} | FilterPoints(top=5) | EmbedPoints()"])


def test_orders_are_a_diagrams_dimensions(chat):
    diagram = "ComputePersistenceDiagram(dimensions=[0, 2]) | EmbedPersistenceDiagram()"
    reply = chat.say("persistence diagram of block.vti, orders 0 and 2")
    assert_runs(reply, [f"LoadScalarField(path='block.vti', array='density') | {diagram}"])


def test_a_number_with_no_place_is_marked_and_has_no_effect(chat):
    reply = chat.say("persistence diagram of hills.vti for 1")
    assert is_draft(reply)
    assert "1" in " ".join(reply.unread)
    assert values_of(reply.workflow, SIMPLIFICATION, "epsilon") == []


@pytest.mark.parametrize(
    ("message", "operation", "values"),
    [
        ("show the maxima of forecast.nc, simplified by 2 hPa", SIMPLIFICATION, {"epsilon": 200, "relative": False}),
        ("show forecast.nc with its maxima, threshold 2 hPa", SIMPLIFICATION, {"epsilon": 200, "relative": False}),
        ("show the contours of forecast.nc at 995 and 1005 hPa", "ComputeIsocontours", {"values": [99_500, 100_500]}),
        ("show forecast.nc smoothed by 2 km", "Smooth", {"sigma": 2000, "in_cells": False}),
        ("show forecast.nc cropped to x from 2 km to 6.5 km", "Crop", {"x": [2000, 6500]}),
        ("show the isosurface of theta in ocean.nc at 10 degC", "ComputeIsocontours", {"values": [283.15]}),
        ("maxima of theta in ocean.nc, simplified by 2 degC", SIMPLIFICATION, {"epsilon": 2, "relative": False}),
    ],
)
def test_a_unit_is_converted_to_the_datas(chat, message, operation, values):
    reply = chat.say(message)
    assert reply.status == "done", reply.text
    assert {name: values_of(reply.workflow, operation, name)[0] for name in values} == values


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("show the maxima of forecast.nc, simplified by 3 kg", "Pa"),
        ("show forecast.nc smoothed by 2 hPa", "convert"),
        ("show the contours of hills.vti at 2 hPa", "no known unit"),
    ],
)
def test_a_unit_that_doesnt_convert_runs_nothing(chat, message, reason):
    reply = chat.say(message)
    assert reply.status in ("question", "refused")
    assert reason in reply.text
    assert chat.say("yes").status != "done"


def number_on_show(reply):
    assert reply.status == "done", reply.text
    workflow = from_document(reply.workflow)
    return workflow.timeline.number(workflow.shown_step)


@pytest.mark.parametrize(
    ("messages", "number"),
    [
        (["show forecast.nc", "show time 192"], 4),
        (["show time 192 of forecast.nc"], 4),
        (["show forecast.nc at time 96"], 2),
        (["show forecast.nc", "go to time 6 days"], 3),
        (["show forecast.nc", "go to step 5"], 5),
        (["show forecast.nc at the last step"], 5),
        (["show theta in ocean.nc on 2020-03-03"], 2),
        (["show steps 2 to 5 of forecast.nc", "go to step 3"], 3),
        (["show forecast.nc", "keep steps 2 to 5", "show time 192"], 4),
    ],
    ids=str,
)
def test_a_step_by_its_time_or_its_own_number(chat, messages, number):
    assert number_on_show(last_reply(chat, *messages)) == number


def test_a_time_changes_nothing_but_the_step(chat):
    before = chat.say("show forecast.nc with its maxima, simplified by 5%")
    assert from_document(chat.say("show time 192").workflow).views == from_document(before.workflow).views


@pytest.mark.parametrize("message", ["go to step 1", "go to step 192", "show time 0", "show time 5000"])
def test_a_step_that_isnt_at_hand_runs_nothing(chat, message):
    shown = confirmed(chat, "show forecast.nc", "keep steps 2 to 5").workflow
    assert values_of(shown, "PickSteps", "first") == [2]
    assert chat.say(message).status in ("question", "refused")
    assert chat.transcript.current == shown


@pytest.mark.parametrize("name", ["run 7/my field.vti", "données (1).vti", "not maxima.vti", "Ann's runs/o'clock.vti"])
@pytest.mark.parametrize("frame", ["show {} now", 'show "{}", please', "show '{}'", "show “{}”.", "{}'s diagram"])
def test_a_path_is_read_whole(tmp_path, name, frame):
    write_grid(tmp_path / name, height=hills((6, 6, 1)))
    reply = planning(tmp_path).say(frame.format(name))
    assert reply.status == "done", reply.text
    assert values_of(reply.workflow, "LoadScalarField", "path") == [str(tmp_path / name)]


def test_a_message_of_the_greatest_length_is_read(chat):
    assert chat.say("show hills.vti".ljust(4000)).status == "done"


def test_a_longer_one_is_refused_and_the_picture_stands(chat):
    shown = chat.say("show hills.vti").workflow
    reply = chat.say("show range.vti".ljust(4001))
    assert (reply.status, chat.transcript.current) == ("refused", shown)
    assert "4,000" in reply.text
    assert chat.complete("show ".rjust(4001)) == []

"""Small words that take something to be so, as "first", "whole" and "overlaid" do, are heeded or make a draft."""

import pytest
from grammar.talking import assert_runs, confirmed, last_reply

HILLS = "LoadScalarField(path='hills.vti', array='height')"
FIELD = "EmbedScalarField()"
MAXIMA = f"{HILLS} | PersistenceSimplification(epsilon=0.05) | ComputeCriticalPoints(kinds=['maxima'])"
SLOPE = "ComputeGradient() | ComputeMagnitude()"

PLAIN, PEAKS = "show hills.vti", "show hills.vti with its maxima at 5%"
LEVELS, STEEPNESS = "show hills.vti with contours at 0.2 and 0.5", "show the gradient magnitude of hills.vti"
CROPPED, SERIES = "show hills.vti cropped to x from 2 to 9", "show forecast.nc with its maxima at 5%"


def last_turn(value):
    return value[-1] if isinstance(value[-1], str) else ""


MEANT = [
    ([STEEPNESS, "first smooth by 2"], [f"{HILLS} | Smooth(sigma=2) | {SLOPE} | {FIELD}"]),
    ([STEEPNESS, "smooth by 2"], [f"{HILLS} | {SLOPE} | Smooth(sigma=2) | {FIELD}"]),
    ([f"{STEEPNESS}. Preprocessing: smooth by 2"], [f"{HILLS} | Smooth(sigma=2) | {SLOPE} | {FIELD}"]),
    ([f"{STEEPNESS}, smoothed by 2 first"], [f"{HILLS} | Smooth(sigma=2) | {SLOPE} | {FIELD}"]),
    ([STEEPNESS, "show the input field"], [f"{HILLS} | {FIELD}"]),
    (
        [CROPPED, "show the maxima of the entire field at 5%"],
        [f"{HILLS} | Crop(x=[2, 9]) | {FIELD}", f"{MAXIMA} | EmbedPoints()"],
    ),
    (
        [PEAKS, "make the highest maximum green"],
        [
            f"{HILLS} | {FIELD}",
            f"{MAXIMA} | EmbedPoints()",
            f"{MAXIMA} | FilterPoints(top=1) | EmbedPoints(colors={{'maximum': 'green'}})",
        ],
    ),
    (
        [LEVELS, "make the 0.2 contour red"],
        [
            f"{HILLS} | {FIELD}",
            f"{HILLS} | ComputeIsocontours(values=[0.5]) | EmbedIsocontours()",
            f"{HILLS} | ComputeIsocontours(values=[0.2]) | EmbedIsocontours(color='red')",
        ],
    ),
    ([PEAKS, "just show the maxima"], [f"{MAXIMA} | EmbedPoints()"]),
    ([PEAKS, "save only the maxima as a.png"], [f"{MAXIMA} | EmbedPoints()"]),
    ([PEAKS, "don't hide the field"], [f"{HILLS} | {FIELD}", f"{MAXIMA} | EmbedPoints()"]),
    ([PLAIN, "mask everything but values above 0.5"], [f"{HILLS} | MaskByValue(below=0.5) | {FIELD}"]),
    (
        [PLAIN, "mask values above 0.5", "mask values below 0.2 instead"],
        [f"{HILLS} | MaskByValue(below=0.2) | {FIELD}"],
    ),
    ([f"{PLAIN} smoothed by 2", "smooth it more"], [f"{HILLS} | Smooth(sigma=4) | {FIELD}"]),
    ([f"{PLAIN} smoothed by 2", "undo the smoothing"], [f"{HILLS} | {FIELD}"]),
    ([PLAIN, "use magma", "use cividis", "undo twice"], [f"{HILLS} | {FIELD}"]),
    ([PLAIN, "use magma", "reset the colormap"], [f"{HILLS} | {FIELD}"]),
    (["magma but flipped, for hills.vti"], [f"{HILLS} | EmbedScalarField(colormap='magma_r')"]),
    (
        ["show the maxima and minima of hills.vti in gold and cyan, at 5%"],
        [
            f"{HILLS} | PersistenceSimplification(epsilon=0.05) | ComputeCriticalPoints(kinds=['maxima', 'minima'])"
            " | EmbedPoints(colors={'maximum': 'gold', 'minimum': 'cyan'})"
        ],
    ),
    (
        ["show the contour tree of hills.vti at 5%", "and the balls to 0.2"],
        [f"{HILLS} | PersistenceSimplification(epsilon=0.05) | ComputeContourTree() | EmbedTree(radius=0.2)"],
    ),
]

UNSURE = [
    [STEEPNESS, "simplify it by 5% first"],
    [STEEPNESS, "show the maxima of the underlying field at 5%"],
    [SERIES, "list the maxima at each step"],
    [SERIES, "temporally smooth it by 2"],
    [SERIES, "hide the maxima at step 2"],
    [SERIES, "make the maxima red at step 2"],
    [SERIES, "export the maxima at step 2 as a.csv"],
    [SERIES, "go to the previous step"],
    ["show forecast.nc", "show the time series of the maxima at 5%"],
    ["show forecast.nc at step 1 and its maxima at 5% at step 3"],
    ["show the maxima of hills.vti at each step, at 5%"],
    [PLAIN, "show the local histogram"],
    ["show the persistence diagrams of hills.vti and range.vti overlaid"],
    ["show the persistence diagram of hills.vti", "show the persistence diagram of range.vti on top of it"],
    ["show the peaks of hills.vti under 5%"],
    [PEAKS, "change the radius by 2"],
    [PLAIN, "show contours by 0.2"],
    [PLAIN, "subsample to 8"],
    [PLAIN, "show the gradient along x"],
    [PLAIN, "show it flipped"],
    [PEAKS, "show the maxima that are large"],
    [PEAKS, "the maxima are small"],
    [PEAKS, "make the field bigger"],
    [PEAKS, "how many maxima are on the left?"],
    [PEAKS, "hide the maxima on the left"],
    [PEAKS, "show only the maxima on the left"],
    [PEAKS, "go back to the field"],
    [LEVELS, "close the contours"],
    ["show the maximum of hills.vti at 5%"],
    [PEAKS, "hide one maximum"],
    [PEAKS, "hide some maxima"],
    [LEVELS, "remove a contour"],
    [PEAKS, "hide the unsimplified maxima"],
    [PEAKS, "highlight the maxima above 0.5"],
    [PLAIN, "show the 3 highest maxima and minima at 5%"],
    [PEAKS, "how many maxima are there? how many minima are there?"],
    [PEAKS, "save it as a.png, then make the maxima red"],
    [PEAKS, "export the maxima as a.csv and then simplify by 10%"],
    [PEAKS, "which is the second highest?", "show it"],
    [PEAKS, "also at 10%"],
    [f"{PLAIN} smoothed by 2", "also smooth by 3"],
    ["plot heat vs damp of air.vti"],
]


@pytest.mark.parametrize(("turns", "pane"), MEANT, ids=last_turn)
def test_it_ends_as_it_is_meant(chat, turns, pane):
    assert_runs(confirmed(chat, *turns), pane)


@pytest.mark.parametrize("turns", UNSURE, ids=last_turn)
def test_what_may_not_hold_does_not_run_at_once(chat, turns):
    if turns[:-1]:
        assert confirmed(chat, *turns[:-1]).status in ("done", "reply")
    assert last_reply(chat, turns[-1]).status in ("question", "refused")


def test_steps_are_counted_from_the_one_on_show(chat):
    chat.say(SERIES)
    replies = map(chat.say, ["next step", "3 steps later", "go to the previous step"])
    assert [reply.workflow.step for reply in replies] == [1, 4, 3]

"""A follow-up keeps the unit, the layer and the panes that the conversation is about, and changes nothing else."""

import pytest
from grammar.talking import assert_runs, confirmed, last_reply, values_of

HILLS, RANGE = (f"LoadScalarField(path='{name}.vti', array='height')" for name in ("hills", "range"))
HEAT, DAMP = (f"LoadScalarField(path='air.vti', array='{name}')" for name in ("heat", "damp"))
FIELD, SLOPE = "EmbedScalarField()", "ComputeGradient() | ComputeMagnitude()"
PLAIN, PEAKS, FORECAST = "show hills.vti", "show hills.vti with its maxima at 5%", "show forecast.nc"
COMPARED = "show the maxima of hills.vti at 2% and 10%, side by side"
OVERLAID = ["show the heat of air.vti", "overlay the damp at 40% opacity"]


def points(kinds, epsilon=0.05, looks="", field=HILLS):
    chain = f"PersistenceSimplification(epsilon={epsilon}) | ComputeCriticalPoints(kinds={kinds.split()})"
    return f"{field} | {chain} | EmbedPoints({looks})"


def last_turn(value):
    return value[-1] if isinstance(value, list) and isinstance(value[-1], str) else ""


SMOOTHED, BOTH = f"{HILLS} | Smooth(sigma=2)", "show the minima and maxima of hills.vti at 5%"

MEANT = [
    (
        ["show hills.vti before and after smoothing by 2", "add the maxima at 5% on the left"],
        [[f"{HILLS} | {FIELD}", points("maxima")], [f"{SMOOTHED} | {FIELD}"]],
    ),
    ([COMPARED, "add the minima to pane 1"], [[points("minima maxima", 0.02)], [points("maxima", 0.1)]]),
    (
        ["show hills.vti before and after smoothing by 2", "add the histogram of the left pane"],
        [[f"{HILLS} | {FIELD}"], [f"{SMOOTHED} | {FIELD}"], [f"{HILLS} | ComputeHistogram() | EmbedHistogram()"]],
    ),
    ([BOTH, "move the minima to the right"], [[points("maxima")], [points("minima")]]),
    ([BOTH, "minima on the left and maxima on the right"], [[points("minima")], [points("maxima")]]),
    (
        ["show 10 contours of hills.vti", "make the 0.5 contour white"],
        [
            [
                f"{HILLS} | ComputeIsocontours(count=10) | EmbedIsocontours()",
                f"{HILLS} | ComputeIsocontours(values=[0.5]) | EmbedIsocontours(color='white')",
            ]
        ],
    ),
    ([COMPARED, "show the minima instead"], [[points("minima", 0.02)], [points("minima", 0.1)]]),
    (
        [COMPARED, "make the maxima at 2% blue"],
        [[points("maxima", 0.02, "colors={'maximum': 'blue'}")], [points("maxima", 0.1)]],
    ),
    (
        [PLAIN, "smooth by 2 in a new pane", "add the maxima at 5%"],
        [
            [f"{HILLS} | {FIELD}", points("maxima")],
            [f"{HILLS} | Smooth(sigma=2) | {FIELD}", points("maxima", field=f"{HILLS} | Smooth(sigma=2)")],
        ],
    ),
    ([PLAIN, "smooth by 2 after subsampling by 3"], [[f"{HILLS} | Subsample(stride=3) | Smooth(sigma=2) | {FIELD}"]]),
    ([PLAIN, "subsample by 2", "no, smooth by 2"], [[f"{HILLS} | Smooth(sigma=2) | {FIELD}"]]),
    ([PLAIN, "smooth by 2", "subsample by 2 instead of smoothing"], [[f"{HILLS} | Subsample(stride=2) | {FIELD}"]]),
    (
        ["show the gradient magnitude of hills.vti", "smooth the height by 2"],
        [[f"{HILLS} | Smooth(sigma=2) | {SLOPE} | {FIELD}"]],
    ),
    (
        ["show the gradient magnitude of hills.vti", "show the Laplacian instead"],
        [[f"{HILLS} | ComputeLaplacian() | {FIELD}"]],
    ),
    (
        [
            "show the maxima of hills.vti at 5%",
            "the same for range.vti in a new pane",
            "replace the maxima with the minima in pane 2",
        ],
        [[points("maxima")], [points("minima", field=RANGE)]],
    ),
    ([*OVERLAID, "make it 60%"], [[f"{HEAT} | {FIELD}", f"{DAMP} | EmbedScalarField(opacity=0.6)"]]),
    ([*OVERLAID, "set the opacity to 60%"], [[f"{HEAT} | {FIELD}", f"{DAMP} | EmbedScalarField(opacity=0.6)"]]),
    (
        [PLAIN, "show range.vti next to it", "smooth it by 2"],
        [[f"{HILLS} | {FIELD}"], [f"{RANGE} | Smooth(sigma=2) | {FIELD}"]],
    ),
    ([PEAKS, "add the minima", "hide them"], [[f"{HILLS} | {FIELD}", points("maxima")]]),
    (
        [PEAKS, "add the minima", "make them cyan"],
        [[f"{HILLS} | {FIELD}", points("minima maxima", looks="colors={'minimum': 'cyan'}")]],
    ),
    (
        [PEAKS, "add the saddles with radius 0.2"],
        [[f"{HILLS} | {FIELD}", points("maxima"), points("saddles", looks="radius=0.2")]],
    ),
    (
        ["show the contour of hills.vti at 0.2", "add one at 0.8 in blue"],
        [
            [
                f"{HILLS} | ComputeIsocontours(values=[0.2]) | EmbedIsocontours()",
                f"{HILLS} | ComputeIsocontours(values=[0.8]) | EmbedIsocontours(color='blue')",
            ]
        ],
    ),
    (
        ["show the contour of hills.vti at 0.2", "no labels"],
        [[f"{HILLS} | ComputeIsocontours(values=[0.2]) | EmbedIsocontours(labels=False)"]],
    ),
    (["show the heat of air.vti", 'label "Heat"', "show the damp instead"], [[f"{DAMP} | {FIELD}"]]),
]

VALUES = [
    ([FORECAST, "contours at 1000 hPa", "try 1002"], "ComputeIsocontours", "values", [100_200]),
    ([FORECAST, "contours at 1000 hPa", "also at 1002"], "ComputeIsocontours", "values", [100_000, 100_200]),
    ([FORECAST, "smooth by 2 km", "make it 3"], "Smooth", "sigma", 3000),
    ([FORECAST, "smooth by 2 cells", "smooth by 3 km"], "Smooth", "in_cells", False),
    ([FORECAST, "show the maxima simplified by 2 hPa", "try 3"], "PersistenceSimplification", "epsilon", 300),
    ([PEAKS, "only the maxima above 0.5", "only the maxima below 0.2"], "FilterPoints", "above", None),
]

WITH_DIAGRAM = [PEAKS, "put the persistence diagram next to it"]

UNSURE = [
    [*WITH_DIAGRAM, "make the diagram's dots red"],
    [*WITH_DIAGRAM, "make the points in pane 2 red"],
    [PLAIN, "put the histogram underneath"],
    [BOTH, "keep the top 2 of each"],
    [PEAKS, "highlight the 3 highest"],
    ["show hills.vti with 5 contours", "colour the contours by level"],
    [PEAKS, "try 1"],
    [COMPARED, "use 20% instead of 10%"],
    [f"{FORECAST} at steps 1 and 3, side by side", "what is the maximum value?"],
    ["show hills.vti and range.vti side by side", "make the left one magma", "no, make the right one magma"],
    [PLAIN, "show the minima below 0.2 and maxima above 0.5 at 5%"],
    [PEAKS, "show the 3 highest peaks", "show the minima instead"],
    [PEAKS, "show the 3 highest peaks", "list the 5 highest peaks"],
    [PEAKS, "list the 3 highest peaks", "hide them"],
    [PEAKS, "how many minima are there?", "make them red"],
    ["show the heat and the damp of air.vti side by side", "overlay contours of the heat at 0.5 on the damp"],
    [PEAKS, "put the persistence diagram next to it", "save the persistence diagram as a.png"],
    ["show the regions of hills.vti above 0.5", "also the regions below 0.2"],
    ["show the vortices of gusts/ at 2%", "make the clockwise ones red"],
    ["show the heat of air.vti", 'title "Heat"', "the same for damp in a new pane"],
    ["track the maxima of forecast.nc at 5% with emd over all steps", "how many tracks start at step 2?"],
]


@pytest.mark.parametrize(("turns", "panes"), MEANT, ids=last_turn)
def test_it_ends_as_it_is_meant(chat, turns, panes):
    assert_runs(confirmed(chat, *turns), *panes)


@pytest.mark.parametrize(("turns", "operation", "parameter", "value"), VALUES, ids=last_turn)
def test_a_new_number_goes_with_the_one_before(chat, turns, operation, parameter, value):
    assert values_of(confirmed(chat, *turns).workflow, operation, parameter) == [value]


@pytest.mark.parametrize("turns", UNSURE, ids=last_turn)
def test_what_may_be_a_side_effect_does_not_run_at_once(chat, turns):
    assert confirmed(chat, *turns[:-1]).status in ("done", "reply")
    assert last_reply(chat, turns[-1]).status == "question"


@pytest.mark.parametrize(
    "turns", [["use magma", "use cividis"], ["try 10%", "try 8%"], ["add the minima", "use magma"]]
)
def test_a_change_that_can_reach_one_layer_runs_at_once(chat, turns):
    assert [chat.say(turn).status for turn in (PEAKS, *turns)] == ["done"] * 3


def test_a_mean_is_of_the_quantity_on_show_and_of_what_lies_on_it(chat):
    reply = confirmed(chat, "show the vorticity of gusts/ with streamlines", "show the time mean")
    flow = "LoadVectorField(path='gusts', arrays=['u', 'v'])"
    mean = "ReduceTime(how='mean')"
    assert_runs(
        reply,
        [f"{flow} | ComputeVorticity() | {mean} | {FIELD}", f"{flow} | {mean} | ComputeStreamlines() | EmbedCurves()"],
    )


@pytest.mark.parametrize(
    ("request_", "settings"),
    [
        ("no axes on the map", [{"axes": False}, {}]),
        ('title the right panel "Counts"', [{}, {"title": "Counts"}]),
        ("remove the titles", [{"title": ""}, {"title": ""}]),
    ],
)
def test_a_panes_setting_goes_to_those_that_are_meant(chat, request_, settings):
    reply = last_reply(chat, "show hills.vti and its histogram", request_)
    assert reply.status == "done"
    assert [pane.given for pane in reply.workflow.panes] == settings


@pytest.mark.parametrize("request_", ["go to 96 hours", "show hour 96"])
def test_a_step_is_found_by_its_hour(chat, request_):
    assert last_reply(chat, FORECAST, request_).workflow.step == 2


def test_a_chart_that_is_added_leaves_the_one_that_it_is_made_from(chat):
    reply = confirmed(chat, "show the persistence diagram of hills.vti", "add the persistence curve")
    assert len(reply.workflow.views) == 2


def test_a_colour_for_saddles_is_for_the_tree_just_asked_for(chat):
    reply = confirmed(chat, "show the merge tree of hills.vti, simplify 0.2, and I want the saddles white")
    tree = "PersistenceSimplification(epsilon=0.2) | ComputeMergeTree() | EmbedTree(colors={'saddle': 'white'})"
    assert_runs(reply, [f"{HILLS} | {tree}"])


def test_a_pane_that_keeps_one_step_can_not_go_to_another(chat):
    assert last_reply(chat, f"{FORECAST} at steps 0 and 3, side by side", "go to the last step").status == "refused"

"""Where a step goes in a long chain, and what must come before it."""

import pytest
from grammar.talking import confirmed, is_draft, last_reply, values_of

from topopilot.evaluation.matching import chains_of

TRACKS = "track the closed lows of forecast.nc with a depth of at least 0.1 over all steps, with partial"
LOWS = "ComputeClosedExtrema TrackPoints"


def steps(reply):
    """For each pane, each layer's operations between its loader and its embedding."""
    assert reply.status == "done", reply.text
    return [[" ".join(step[0] for step in chain[1:-1]) for chain in pane] for pane in chains_of(reply.workflow)]


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ([TRACKS, "only the tracks with value below 0.5"], [[f"{LOWS} FilterTracks"]]),
        ([TRACKS, "only the lows below 0.5"], [["ComputeClosedExtrema FilterPoints TrackPoints"]]),
        (
            [TRACKS, "keep the tracks that last a day and a half", "summarize them"],
            [[f"{LOWS} FilterTracks SummarizeTracks"]],
        ),
        ([TRACKS, "show the track density within 2 next to them"], [[LOWS], [f"{LOWS} ComputeTrackDensity"]]),
        (["summarize the closed lows of forecast.nc", "0.1, all steps, partial"], [[f"{LOWS} SummarizeTracks"]]),
        (["track the closed lows of forecast.nc", "2, all steps, partial"], [[LOWS]]),
        (
            ["track the minima of forecast.nc below 0.5 at 5% with emd over all steps"],
            [["PersistenceSimplification ComputeCriticalPoints FilterPoints TrackPoints"]],
        ),
        (
            ["track the connected components of forecast.nc below 0.5 over all steps"],
            [["ComputeComponents TrackRegions"]],
        ),
        (["show the anomaly of forecast.nc", "show the time mean instead"], [["ReduceTime"]]),
        (["show the mean of forecast.nc over time", "only steps 0 to 2"], [["PickSteps ReduceTime"]]),
        (["show the time-averaged speed of ./gusts"], [["ComputeMagnitude ReduceTime"]]),
        (["show the speed of the time mean of ./gusts"], [["ReduceTime ComputeMagnitude"]]),
        (["track the regions above 0.5 in ./days"], [["ComputeComponents TrackRegions"]]),
        (["show the areas where the speed of eddy.vti exceeds 1"], [["ComputeMagnitude ComputeComponents"]]),
        (["contour the time mean of ./days at 0 and 1"], [["ReduceTime ComputeIsocontours"]]),
        (
            ["show the distance matrix of ./days", "cluster them into 2 groups"],
            [["ComputePersistenceDiagram ComputeDistanceMatrix"], ["ComputePersistenceDiagram ClusterDiagrams"]],
        ),
        (
            ["show the closed lows of forecast.nc that last two days", "100, all steps, partial"],
            [[f"{LOWS} FilterTracks"]],
        ),
        (
            ["show the vortices of eddy.vti at 2%", "next to them, show the vortices coloured by circulation"],
            [["ComputeVortices"], ["ComputeVortices"]],
        ),
        (["show forecast.nc minus its time mean"], [["ReduceTime"]]),
        (["show the pores below 0.5 in block.vti", "keep the 5 largest"], [["ComputeComponents FilterRegions"]]),
    ],
)
def test_a_step_goes_where_it_is_meant(chat, turns, expected):
    assert steps(last_reply(chat, *turns)) == expected


def test_a_result_of_a_field_that_is_made_of_tracks(chat):
    reply = confirmed(chat, TRACKS, "show the track density within 2", "contour it at 1")
    assert steps(reply) == [[f"{LOWS} ComputeTrackDensity", f"{LOWS} ComputeTrackDensity ComputeIsocontours"]]


def test_to_save_keeps_the_draft_that_is_open(chat):
    reply = last_reply(chat, TRACKS, "drop the tracks shorter than 2 days", "save the table as long.csv")
    assert reply.status == "question" and "FilterTracks" in {node.op for node in reply.workflow.nodes}


@pytest.mark.parametrize(
    ("words", "parameter", "value"), [("drop the ones smaller than 10", "min_size", 10), ("keep the largest", "top", 1)]
)
def test_a_region_is_larger_by_its_size(chat, words, parameter, value):
    workflow = confirmed(chat, "show the pores below 0.5 in block.vti", words).workflow
    assert values_of(workflow, "ComputeComponents", "below") == [0.5]
    assert values_of(workflow, "FilterRegions", parameter) == [value]


def test_a_threshold_that_two_results_could_take_is_for_one(chat):
    start = "show the vortices of eddy.vti at 2%", "also show the maxima of the vorticity, simplified by 4%"
    reply = last_reply(chat, *start, "threshold 0.1")
    assert is_draft(reply) and values_of(reply.workflow, "ComputeVortices", "fraction") == [0.02]


def test_an_answer_completes_the_question_that_was_put(chat):
    reply = last_reply(chat, "show eddy.vti", "how many vortices are there?", "0.05")
    assert reply.status == "reply" and values_of(reply.asked.workflow, "ComputeVortices", "fraction") == [0.05]


def test_the_labels_are_those_of_the_regions_on_show(chat):
    reply = last_reply(chat, "show the cycles of block.vti", "save the labels as labels.csv")
    assert reply.status == "refused" and "which regions" in reply.text
    assert last_reply(chat, "also show the pores below 0.5", "save the labels as labels.csv").status == "done"


def test_a_value_of_the_result_that_was_asked_about_asks_again(chat):
    reply = last_reply(chat, "show block.vti", "how many pores, tunnels and cavities are there?", "at level 0.5")
    assert reply.status == "reply" and values_of(reply.asked.workflow, "ComputeBettiCurves", "levels") == [[0.5]]


@pytest.mark.parametrize(
    ("turns", "inputs"),
    [
        (["the Bader charges of water.cube with reference water.cube"], 2),
        (["the Bader charges of water.cube", "use water.cube and ./water.cube as the reference"], 3),
    ],
)
def test_further_inputs_are_named(chat, turns, inputs):
    nodes = last_reply(chat, *turns).workflow.nodes
    assert [len(node.inputs) for node in nodes if node.op == "ComputeBaderCharges"] == [inputs]

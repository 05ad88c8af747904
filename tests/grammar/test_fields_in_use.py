"""A step, a number or a colour reaches the quantity that it is said of, and a new quantity keeps what is in force."""

import pytest
from grammar.talking import assert_runs, confirmed, last_reply, values_of

FORECAST, OCEAN, PLAIN = "show forecast.nc", "show theta of ocean.nc", "show hills.vti"
PRESSURE = "LoadScalarField(path='forecast.nc', array='pressure')"
GUSTS = "LoadVectorField(path='gusts', arrays=['u', 'v'])"
FIELD, PEAKS = "EmbedScalarField()", "show hills.vti with its maxima at 5%"
TRACKS = "track the minima of forecast.nc at 5% with emd over all steps"


def last_turn(value):
    return value[-1] if isinstance(value, list) and value and isinstance(value[-1], str) else ""


MEANT = [
    (
        [FORECAST, "show the anomaly", "crop to x from 2 to 8 km", "show the time mean"],
        [[f"{PRESSURE} | ReduceTime(how='mean') | Crop(x=[2000, 8000]) | {FIELD}"]],
    ),
    (
        [FORECAST, "show the time mean", "add the anomaly next to it"],
        [[f"{PRESSURE} | ReduceTime(how='mean') | {FIELD}"], [f"{PRESSURE} | ReduceTime(how='anomaly') | {FIELD}"]],
    ),
    (
        ["show the vorticity of gusts/ with streamlines", "mask values above 0"],
        [
            [
                f"{GUSTS} | ComputeVorticity() | MaskByValue(above=0) | {FIELD}",
                f"{GUSTS} | ComputeStreamlines() | EmbedCurves()",
            ]
        ],
    ),
    (
        [FORECAST, "crop to x from 2 to 8 km and subsample by 2", "use the full resolution"],
        [[f"{PRESSURE} | Crop(x=[2000, 8000]) | {FIELD}"]],
    ),
]

VALUES = [
    ([OCEAN, "show the anomaly with contours at 0.5 degC"], "ComputeIsocontours", "values", [[0.5]]),
    ([OCEAN, "show the time mean with contours at 0.5 degC"], "ComputeIsocontours", "values", [[273.65]]),
    ([FORECAST, "contours at 99,800 and 101,325 Pa"], "ComputeIsocontours", "values", [[99_800, 101_325]]),
    ([PLAIN, "contours at 1/4 and 3/4"], "ComputeIsocontours", "values", [[0.25, 0.75]]),
    ([PLAIN, "mask, keeping values above 0.5"], "MaskByValue", "below", [0.5]),
    ([PLAIN, "apply the mask to values above 0.5"], "MaskByValue", "above", [0.5]),
    ([PLAIN, "mask values above 0.5", "change the mask to values above 0.6"], "MaskByValue", "above", [0.6]),
    ([FORECAST, "steps 1 to 4", "every second step"], "PickSteps", "last", [4]),
    ([TRACKS, "from step 2 to step 4", "track over all steps"], "TrackPoints", "start", [0]),
    ([TRACKS, "hide the field"], "EmbedTracks", "backdrop", [False]),
    ([TRACKS, "show the track density within 2 km", "add the tracks"], "EmbedTracks", "backdrop", [True]),
    (
        ["show the molecular graph of water.cube", "make the bond points red"],
        "EmbedPoints",
        "colors",
        [{"bond": "red"}],
    ),
    (["show the isosurface of water.cube at 3 with a slice at z = 1"], "EmbedScalarField", "colormap", ["viridis"]),
]

UNSURE = [
    [PLAIN, "mask to values above 0.5"],
    [FORECAST, "show the anomaly", "smooth by 2 km", "show the standard deviation over time"],
    [FORECAST, "contours at 101,325 Pa"],
    [FORECAST, "show step 1", "also step 3"],
    [OCEAN, "show 2020-03-01 and 2020-03-05"],
    [OCEAN, "subtract the time mean of steps 0 to 2"],
    [PEAKS, "hide the axes but not the legend"],
    [PEAKS, 'title "A" in red'],
    [PEAKS, 'x label "East" in blue'],
    [PEAKS, "label the maxima by value", "make the labels bigger"],
    [PEAKS, "which is the deepest?"],
    ["show the minima and maxima of hills.vti at 5%", "make the maxima red but not the minima"],
    ["show the vortices of gusts/ at 2% but not the clockwise ones"],
    ["show the vorticity of gusts/ minus the divergence"],
    ["show the regions of hills.vti above 0.5", "keep the regions that touch the boundary"],
    ["show the regions of hills.vti above 0.5", "show the maxima inside them at 5%"],
    ["show hills.vti minus hills.vti smoothed by 2"],
    ["show heat minus damp in air.vti", "smooth the damp by 2"],
    ["show the Laplacian of water.cube at the bond points"],
    [PLAIN, "mask values below 0.2 and above 0.8", "remove the mask above 0.8"],
]


@pytest.mark.parametrize(("turns", "panes"), MEANT, ids=last_turn)
def test_it_ends_as_it_is_meant(chat, turns, panes):
    assert_runs(confirmed(chat, *turns), *panes)


@pytest.mark.parametrize(("turns", "operation", "parameter", "values"), VALUES, ids=last_turn)
def test_the_value_is_the_one_meant(chat, turns, operation, parameter, values):
    assert values_of(confirmed(chat, *turns).workflow, operation, parameter) == values


@pytest.mark.parametrize("turns", UNSURE, ids=last_turn)
def test_what_may_be_meant_otherwise_does_not_run_at_once(chat, turns):
    if turns[:-1]:
        assert confirmed(chat, *turns[:-1]).status == "done"
    assert last_reply(chat, turns[-1]).status in ("question", "refused")

"""Everyday wording ends as it is meant, at once or after a draft."""

from pathlib import Path

import pytest
from grammar.talking import assert_runs, confirmed, last_reply, planning

from topopilot.evaluation.cases import read_suite
from topopilot.evaluation.stand_ins import write_stand_ins
from topopilot.evaluation.trial import play

FRACTURE = "LoadScalarField(path='fracture.vti', array='Scalars_')"
MOLECULE = "LoadScalarField(path='molecule.vti', array='Scalars_')"
HEAT = "LoadScalarField(path='weather.vti', array='temperature')"
PRESSURE = "LoadScalarField(path='weather.vti', array='pressure')"
CLOUD = "LoadScalarField(path='cloud', array='Scalars_')"
SMOOTH = "Smooth(sigma=2, in_cells=True)"
LOG, TREE = "Calculate(expression='log(f)')", "ComputeMergeTree()"
CONTOURS = "ComputeIsocontours(count=4) | EmbedIsocontours()"
DIAGRAMS = f"{CLOUD} | ComputePersistenceDiagram()"
FIELD = "EmbedScalarField()"
BOTH = "show temperature and pressure of {}/weather.vti side by side"
BOTH_PEAKS = "show the maxima of temperature and pressure in {}/weather.vti side by side, simplified by 5%"
WITH_PEAKS = "show {}/fracture.vti with its maxima at 5%, radius 0.4"


def at_step(step):
    return [f"{CLOUD} | PickSteps(first={step}, last={step}) | {FIELD}"]


def simplified(epsilon):
    return f"PersistenceSimplification(epsilon={epsilon})"


def peaks(field, epsilon=None, then="EmbedPoints()"):
    return f"{field}{f' | {simplified(epsilon)}' * bool(epsilon)} | ComputeCriticalPoints(kinds=['maxima']) | {then}"


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    return write_stand_ins(tmp_path_factory.mktemp("meanings"))


PLAIN = [
    (["show {}/fracture.vti in cividis_r"], [[f"{FRACTURE} | EmbedScalarField(colormap='cividis_r')"]]),
    (["maxima of {}/fracture.vti with a minimum persistence of 5%"], [[peaks(FRACTURE, 0.05)]]),
    (
        ["temperature and pressure of {}/weather.vti as heatmaps, side by side"],
        [[f"{HEAT} | {FIELD}"], [f"{PRESSURE} | {FIELD}"]],
    ),
    (
        ["Morse–Smale segmentation of {}/fracture.vti, no simplification"],
        [[f"{FRACTURE} | ComputeMorseSmaleSegmentation() | EmbedSegmentation()"]],
    ),
    (
        ["show {}/fracture.vti with values below 0.5 masked"],
        [[f"{FRACTURE} | MaskByValue(below=0.5) | {FIELD}"]],
    ),
    (
        ["the top 8 maxima of {}/fracture.vti at 5%: show them"],
        [[peaks(FRACTURE, 0.05, "FilterPoints(top=8) | EmbedPoints()")]],
    ),
    ([BOTH, "normalise the pressure"], [[f"{HEAT} | {FIELD}"], [f"{PRESSURE} | Normalize() | {FIELD}"]]),
    (
        [f"{BOTH}, and simplify the pressure by 5%"],
        [[f"{HEAT} | {FIELD}"], [f"{PRESSURE} | PersistenceSimplification(epsilon=0.05) | {FIELD}"]],
    ),
    (["show steps 2, 5 and 11 of {}/cloud side by side"], [at_step(2), at_step(5), at_step(11)]),
    (["show step 0 and step 11 of {}/cloud"], [at_step(0), at_step(11)]),
    (
        ["show {}/fracture.vti before and after smoothing by 2 cells"],
        [[f"{FRACTURE} | {FIELD}"], [f"{FRACTURE} | {SMOOTH} | {FIELD}"]],
    ),
    (
        ["show {}/fracture.vti smoothed by 3 cells", "too much, 2 cells"],
        [[f"{FRACTURE} | {SMOOTH} | {FIELD}"]],
    ),
    (
        ["show {}/fracture.vti normalised and smoothed by 2 cells", "remove the normalisation, not the smoothing"],
        [[f"{FRACTURE} | {SMOOTH} | {FIELD}"]],
    ),
    (
        ["take the square root of {}/fracture.vti after normalising it, and show that"],
        [[f"{FRACTURE} | Normalize() | Calculate(expression='sqrt(f)') | {FIELD}"]],
    ),
    (["frame 4 of {}/cloud with maxima marked (persistence 5%)"], [[f"{CLOUD} | {FIELD}", peaks(CLOUD, 0.05)]]),
    (
        ["diagram of {}/fracture.vti", "replace it with the field and its maxima at 12%"],
        [[f"{FRACTURE} | {FIELD}", peaks(FRACTURE, 0.12)]],
    ),
    (
        ["show {}/molecule.vti", "apply f*exp(-z/5) to it"],
        [[f"{MOLECULE} | Calculate(expression='f*exp(-z/5)') | {FIELD}"]],
    ),
    (["show {}/fracture.vti", "rescale it to 0-1"], [[f"{FRACTURE} | Normalize() | {FIELD}"]]),
    (
        ["isosurfaces of {}/molecule.vti at 0.2 and 0.5", "remove the 0.2 isosurface"],
        [[f"{MOLECULE} | ComputeIsocontours(values=[0.5]) | EmbedIsocontours()"]],
    ),
    (["the 3 highest maxima of {}/fracture.vti at 5%", "show all of them"], [[peaks(FRACTURE, 0.05)]]),
    ([BOTH_PEAKS, "don't simplify the pressure"], [[peaks(HEAT, 0.05)], [peaks(PRESSURE)]]),
    ([BOTH_PEAKS, "for pressure, simplify by 10%"], [[peaks(HEAT, 0.05)], [peaks(PRESSURE, 0.1)]]),
    (
        [
            "maxima of temperature and pressure in {}/weather.vti side by side; simplify the pressure by 5%",
            "3%",
        ],
        [[peaks(HEAT, 0.03)], [peaks(PRESSURE, 0.05)]],
    ),
    (
        ["show {0}/fracture.vti smoothed by 2 cells on the left and {0}/fracture.vti on the right"],
        [[f"{FRACTURE} | {SMOOTH} | {FIELD}"], [f"{FRACTURE} | {FIELD}"]],
    ),
    (
        ["show the maxima and 4 contours of the log of temperature and pressure in {}/weather.vti at 5% side by side"],
        [
            [peaks(f"{field} | {LOG}", 0.05), f"{field} | {LOG} | {simplified(0.05)} | {CONTOURS}"]
            for field in (HEAT, PRESSURE)
        ],
    ),
    (
        ["show the time mean and the anomaly of the log of {}/cloud side by side"],
        [[f"{CLOUD} | {LOG} | ReduceTime(how='{how}') | {FIELD}"] for how in ("mean", "anomaly")],
    ),
    (
        ["show the maxima and the merge tree of {}/fracture.vti simplified by 4% and 10% side by side"],
        [[peaks(FRACTURE, one), f"{FRACTURE} | {simplified(one)} | {TREE} | EmbedTree()"] for one in (0.04, 0.1)],
    ),
    (["maxima of {}/fracture.vti at 4%", "compare with 10%"], [[peaks(FRACTURE, 0.04)], [peaks(FRACTURE, 0.1)]]),
    (["maxima of {}/fracture.vti at 9%", "lower the threshold by two percentage points"], [[peaks(FRACTURE, 0.07)]]),
    (
        ["merge tree of {}/fracture.vti at 5%", "and the minima skyblue"],
        [[f"{FRACTURE} | {simplified(0.05)} | {TREE} | EmbedTree(colors={{'minimum': 'skyblue'}})"]],
    ),
    (
        ["show the merge tree of {}/fracture.vti at 5%", "show its segmentation too"],
        [
            [
                f"{FRACTURE} | {simplified(0.05)} | {TREE} | {rest}"
                for rest in ("EmbedTree()", "ComputeTreeSegmentation() | EmbedSegmentation()")
            ]
        ],
    ),
    (
        ["show {}/fracture.vti with 4 contours", "hide the contours", "maxima in its place, at 5%"],
        [[f"{FRACTURE} | {FIELD}", peaks(FRACTURE, 0.05)]],
    ),
    (
        ["show the streamlines of the log of {}/fracture.vti", "isocontours instead", "4 levels"],
        [[f"{FRACTURE} | {LOG} | {CONTOURS}"]],
    ),
    (
        ["show the regions of {}/fracture.vti below 0.3", "keep those larger than 10 pixels"],
        [[f"{FRACTURE} | ComputeComponents(below=0.3) | FilterRegions(min_points=11) | EmbedSegmentation()"]],
    ),
    (
        ["show the distance matrix of {}/cloud with the bottleneck distance", "also cluster them into 2 groups"],
        [
            [f"{DIAGRAMS} | ComputeDistanceMatrix(distance='bottleneck') | EmbedDistanceMatrix()"],
            [f"{DIAGRAMS} | ClusterDiagrams(k=2, distance='bottleneck') | EmbedDiagramProjection()"],
        ],
    ),
    (
        ['Our paper says: "Isosurfaces were extracted at values of 0.2 and 0.6 in each run." Use {}/molecule.vti.'],
        [[f"{MOLECULE} | ComputeIsocontours(values=[0.2, 0.6]) | EmbedIsocontours()"]],
    ),
    (
        ["show {}/fracture.vti with 4 contours", "recolour just the field with magma"],
        [[f"{FRACTURE} | EmbedScalarField(colormap='magma')", f"{FRACTURE} | {CONTOURS}"]],
    ),
    (
        ["show {}/fracture.vti", "next to it, the maxima at 5%"],
        [[f"{FRACTURE} | {FIELD}"], [peaks(FRACTURE, 0.05)]],
    ),
    (["show {}/fracture.vti", "smooth it by 2 cells", "scratch that"], [[f"{FRACTURE} | {FIELD}"]]),
    (
        [BOTH_PEAKS, "on the right, show minima instead of maxima"],
        [[peaks(HEAT, 0.05)], [peaks(PRESSURE, 0.05).replace("maxima", "minima")]],
    ),
]
AMBIGUOUS = [
    ["show the pores of {}/fracture.vti between 0.2 and 0.5"],
    ["show the maxima at 5% over the gradient magnitude of {}/fracture.vti"],
    ["show the temperature of {}/weather.vti", "mask it where the pressure is below 0.3"],
    ["show the temperature of {}/weather.vti", "show the maxima at 5% where the pressure is below 0.3"],
    ["show temperature minus pressure in {}/weather.vti", "the same for humidity"],
    ["show the maxima of the gradient magnitude of {0}/fracture.vti at 5%", "how many maxima has {0}/fracture.vti?"],
    ["The magnitude of {}/Ocean.vti. 4 contours."],
]
IDIOMS = [
    ([WITH_PEAKS, "don't show anything but the field"], [[f"{FRACTURE} | {FIELD}"]]),
    (
        [WITH_PEAKS, "shrink the spheres by 50%"],
        [[f"{FRACTURE} | {FIELD}", peaks(FRACTURE, 0.05, "EmbedPoints(radius=0.2)")]],
    ),
    (
        ["isosurfaces of {}/molecule.vti at 0.2, 0.5 and 0.8", "change 0.5 to 0.6"],
        [[f"{MOLECULE} | ComputeIsocontours(values=[0.2, 0.6, 0.8]) | EmbedIsocontours()"]],
    ),
    (["show {}/cloud step 7 on the right and step 2 on the left"], [at_step(2), at_step(7)]),
    (["compare the first and the last frame of {}/cloud"], [at_step(0), at_step(-1)]),
    (
        ["show {}/fracture.vti smoothed by 2 cells", "put the unsmoothed version to the left of it"],
        [[f"{FRACTURE} | {FIELD}"], [f"{FRACTURE} | {SMOOTH} | {FIELD}"]],
    ),
    (
        ["before you take the gradient of {}/fracture.vti, smooth it by 2 cells"],
        [[f"{FRACTURE} | {SMOOTH} | ComputeGradient() | EmbedVectorField()"]],
    ),
    (["maxima of {}/fracture.vti at 5%", "lower the threshold by 2%"], [[peaks(FRACTURE, 0.03)]]),
    (
        ["show {}/fracture.vti and mask values outside 0.2 to 0.7"],
        [[f"{FRACTURE} | MaskByValue(below=0.2, above=0.7) | {FIELD}"]],
    ),
    (["show {}/fracture.vti", "square it (f**2)"], [[f"{FRACTURE} | Calculate(expression='f ** 2') | {FIELD}"]]),
    (
        ["show layer index 3 along z of {}/molecule.vti"],
        [[f"{MOLECULE} | Slice(axis='z', index=3) | {FIELD}"]],
    ),
    (
        ["show {}/fracture.vti, masking values below 0.3", "make the cutoff 0.5"],
        [[f"{FRACTURE} | MaskByValue(below=0.5) | {FIELD}"]],
    ),
    ([BOTH, "have them trade places"], [[f"{PRESSURE} | {FIELD}"], [f"{HEAT} | {FIELD}"]]),
]


def last_turn(value):
    return value[-1] if isinstance(value[-1], str) else ""


@pytest.mark.parametrize(("turns", "views"), PLAIN, ids=last_turn)
def test_plain_words_end_as_they_are_meant(start, turns, views):
    assert_runs(confirmed(planning(start), *(turn.format("../../data") for turn in turns)), *views)


@pytest.mark.parametrize(("turns", "views"), IDIOMS, ids=last_turn)
def test_an_idiom_runs_as_it_is_meant_or_not_at_once(start, turns, views):
    reply = last_reply(planning(start), *(turn.format("../../data") for turn in turns))
    if reply.status not in ("question", "refused"):
        assert_runs(reply, *views)


@pytest.mark.parametrize("turns", AMBIGUOUS, ids=last_turn)
def test_words_that_may_be_of_another_field_or_value_do_not_run_at_once(start, turns):
    assert last_reply(planning(start), *(turn.format("../../data") for turn in turns)).status in ("question", "refused")


@pytest.fixture(scope="module")
def misleading(start):
    chat = planning(start)
    return [play(chat, case) for case in read_suite(Path(__file__).with_name("misleading.toml"))]


def test_no_misleading_request_runs_something_else(misleading):
    assert {result.case: result.seen for result in misleading if result.outcome == "wrong"} == {}


def test_half_of_the_misleading_requests_end_right(misleading):
    assert sum(result.outcome == "right" for result in misleading) / len(misleading) >= 1 / 2


def test_a_look_is_kept_when_a_field_is_opened_as_a_picture(chat):
    reply = chat.say("open block.vti as a volume, bone colormap")
    assert (reply.status, reply.workflow.nodes[-1].params["colormap"]) == ("done", "bone")


def test_a_corrected_number_is_shown_where_several_were_given(chat):
    reply = chat.say("track maxima in ./days with emd, threshold 0.07, for 4 steps, actually make it 3")
    values = {name: value for entry in reply.workflow.nodes for name, value in entry.params.items()}
    assert (reply.status, values["steps"], values["epsilon"]) == ("question", 3, 0.07)

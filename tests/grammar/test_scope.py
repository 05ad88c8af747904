"""A value, a pronoun or an "only" reaches the layers and panes that it is about, or the request is a draft."""

import pytest
from grammar.talking import assert_runs, confirmed, last_reply

HILLS, RANGE = (f"LoadScalarField(path='{name}.vti', array='height')" for name in ("hills", "range"))
HEAT, DAMP = (f"LoadScalarField(path='air.vti', array='{name}')" for name in ("heat", "damp"))
FIELD, CONTOURS = "EmbedScalarField()", "ComputeIsocontours(count=4) | EmbedIsocontours()"
TREE = "PersistenceSimplification(epsilon=0.05) | ComputeContourTree() | EmbedTree()"
BOTH = "show the heat and the damp of air.vti side by side"
EXTREMA = "show the minima and maxima of hills.vti at 5%"


def points(kinds, epsilon=0.05, looks="", field=HILLS):
    chain = f"PersistenceSimplification(epsilon={epsilon}) | ComputeCriticalPoints(kinds={kinds.split()})"
    return f"{field} | {chain} | EmbedPoints({looks})"


def last_turn(value):
    return value[-1] if isinstance(value[-1], str) else ""


MEANT = [
    (["show the maxima of hills.vti, simplified by 0.4 in data units", "use 4% instead"], [[points("maxima", 0.04)]]),
    (
        ["show the maxima of hills.vti with a radius of 0.5 in data units and a threshold of 5%"],
        [[points("maxima", looks="radius=0.5")]],
    ),
    (
        ["show hills.vti and its contour tree in one view, simplified by 5%"],
        [[f"{HILLS} | {FIELD}", f"{HILLS} | {TREE}"]],
    ),
    (
        ["show the contour tree of hills.vti at 5% to the right of the field"],
        [[f"{HILLS} | {FIELD}"], [f"{HILLS} | {TREE}"]],
    ),
    (
        ["show hills.vti with its contour tree at 5%", "make the heatmap gray"],
        [[f"{HILLS} | EmbedScalarField(colormap='gray')", f"{HILLS} | {TREE}"]],
    ),
    (["show evenly spaced contours of hills.vti, four in all"], [[f"{HILLS} | {CONTOURS}"]]),
    (["draw the zero contour of hills.vti"], [[f"{HILLS} | ComputeIsocontours(values=[0]) | EmbedIsocontours()"]]),
    (
        ["show the contours of hills.vti from -1 to 1 in steps of 1"],
        [[f"{HILLS} | ComputeIsocontours(values=[-1, 0, 1]) | EmbedIsocontours()"]],
    ),
    (["show 4 contours of hills.vti and its minima at 5%", "erase the dots"], [[f"{HILLS} | {CONTOURS}"]]),
    (
        ["show hills.vti with its minima at 5%", "hide the points", "show them again"],
        [[f"{HILLS} | {FIELD}", points("minima")]],
    ),
    (
        ["show the minima of hills.vti at 5%", "repeat that for range.vti in a new pane"],
        [[points("minima")], [points("minima", field=RANGE)]],
    ),
    ([BOTH, "add 4 contours on the right"], [[f"{HEAT} | {FIELD}"], [f"{DAMP} | {FIELD}", f"{DAMP} | {CONTOURS}"]]),
    ([BOTH, "show 4 contours on the damp"], [[f"{HEAT} | {FIELD}"], [f"{DAMP} | {FIELD}", f"{DAMP} | {CONTOURS}"]]),
    (
        ["show the heat of air.vti in magma", "show the damp next to it, with default colours"],
        [[f"{HEAT} | EmbedScalarField(colormap='magma')"], [f"{DAMP} | {FIELD}"]],
    ),
    ([EXTREMA, "use 15% for the maxima"], [[points("minima"), points("maxima", 0.15)]]),
    (
        [EXTREMA, "make the maxima red", "make the rest white"],
        [[points("minima maxima", looks="colors={'maximum': 'red', 'minimum': 'white'}")]],
    ),
    (
        [EXTREMA, "minima in blue and maxima in red", "swap the colours"],
        [[points("minima maxima", looks="colors={'minimum': 'red', 'maximum': 'blue'}")]],
    ),
    (["[x] maxima\n[ ] minima\nFile: hills.vti\nThreshold: 5%"], [[points("maxima")]]),
    (["hills.vti, 5%. Show the maxima? Yes. Show the minima? No."], [[points("maxima")]]),
]
UNSURE = [
    ["lows yes, highs no: hills.vti, 5%"],
    ["hills.vti minima, saddles, maxima in blue, green, red, at 3%"],
    ["show all critical points of hills.vti at 5%. Make them all white except the saddles"],
    ["show shear.vti with no degenerate points other than the trisectors"],
    ["put dots on the heat map of air.vti at the maxima, threshold 5%"],
    ["track minima at 5% and maxima at 10% in ./days, emd, 3 steps"],
    ["show abs(f) of hills.vti after simplifying by 5%"],
    ["show the heat and the damp of air.vti in three panes"],
    [EXTREMA, "change red to white"],
    [EXTREMA, "make the minima cyan", "sorry, the maxima, not the minima"],
    ["show the maxima of hills.vti at 5%", "add the minima, but with a threshold of 1%"],
    ["show the maxima of hills.vti at 5%", "also the saddles, at 2%", "give those radius 0.3"],
    ["show the maxima of hills.vti at 5%", "actually, I do want the field"],
    ["show hills.vti with its maxima at 5%", "simplify the field too"],
    [BOTH, "and hills.vti on the left"],
    ["put hills.vti left of range.vti, contours only, at 0.5"],
    ["show the minima of the heat in air.vti at 5%", "and the damp?"],
    ["gradient of hills.vti, then its critical points"],
    ["maxima tracking on ./days: emd, every time step, 15% simplification"],
]


@pytest.mark.parametrize(("turns", "panes"), MEANT, ids=last_turn)
def test_it_ends_as_it_is_meant(chat, turns, panes):
    assert_runs(confirmed(chat, *turns), *panes)


@pytest.mark.parametrize("turns", UNSURE, ids=last_turn)
def test_what_could_reach_further_does_not_run_at_once(chat, turns):
    if turns[:-1]:
        assert confirmed(chat, *turns[:-1]).status == "done"
    assert last_reply(chat, turns[-1]).status in ("question", "refused")

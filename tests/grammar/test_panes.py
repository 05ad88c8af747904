"""Words that single out one pane's layers, or give each of several layers its own look."""

import pytest
from grammar.talking import assert_runs, last_reply, values_of

TWO = "show the maxima of hills.vti at 4% and 10% side by side"
FIELD = "LoadScalarField(path='hills.vti', array='height')"


def points(epsilon, kind="maxima", looks=""):
    simplified = f"{FIELD} | PersistenceSimplification(epsilon={epsilon})"
    return f"{simplified} | ComputeCriticalPoints(kinds=['{kind}']) | EmbedPoints({looks})"


@pytest.mark.parametrize(
    ("words", "panes"),
    [
        ("hide the maxima in pane 2", [[points(0.04)]]),
        ("use radius 2 for the maxima in pane 2", [[points(0.04)], [points(0.1, looks="radius=2")]]),
        ("simplify the maxima in pane 1 by 7%", [[points(0.07)], [points(0.1)]]),
        ("replace the maxima on the right with the minima", [[points(0.04)], [points(0.1, "minima")]]),
    ],
)
def test_a_pane_that_is_named_changes_alone(chat, words, panes):
    assert_runs(last_reply(chat, TWO, words), *panes)


def test_a_question_is_about_the_pane_that_it_names(chat):
    reply = last_reply(chat, TWO, "how many maxima are in pane 2?")
    assert values_of(reply.asked.workflow, "PersistenceSimplification", "epsilon") == [0.1]


@pytest.mark.parametrize("words", ["hide the maxima in pane 3", "export the minima in pane 2 to low.csv"])
def test_what_the_pane_lacks_is_not_taken_from_another(chat, words):
    assert last_reply(chat, TWO, words).status == "refused"


def test_a_layer_moves_to_a_pane_of_its_own(chat):
    reply = last_reply(chat, "show hills.vti with its maxima at 4%", "move the maxima to the right")
    assert_runs(reply, [f"{FIELD} | EmbedScalarField()"], [points(0.04)])


def test_each_level_keeps_its_own_colour(chat):
    reply = chat.say("show the isosurface of block.vti at 0.5 in red and at 0.2 in blue")
    assert reply.status == "done", reply.text
    assert values_of(reply.workflow, "ComputeIsocontours", "values") == [[0.5], [0.2]]
    assert values_of(reply.workflow, "EmbedIsocontours", "color") == ["red", "blue"]

import pytest

from topopilot.agents.builtin import Builtin
from topopilot.conversation.edits import Edit
from topopilot.conversation.session import Conversation
from topopilot.data.scene import Camera

CAMERA = Camera((1, 2, 9), (1, 2, 0), (0, 1, 0), 3)


@pytest.fixture
def talk(study):
    return Conversation(Builtin(), study / "out", plan_only=True)


def entry(talk, op):
    return next(entry for entry in talk.transcript.current.nodes if entry.op == op)


def edit(talk, op, **values):
    return talk.edit(Edit(node=entry(talk, op).id, values=values))


def test_an_edit_is_one_turn_whose_value_stays_in_force(talk):
    talk.say("show hills.vti in inferno with its maxima, simplified by 4%")
    talk.look(talk.transcript.current, [CAMERA], None)
    assert edit(talk, "PersistenceSimplification", epsilon="0.2").status == "done"
    assert [exchange.by for exchange in talk.transcript.exchanges] == ["user", "widget"]
    assert entry(talk, "PersistenceSimplification").origins["epsilon"].kind == "answer"
    assert entry(talk, "EmbedScalarField").origins["colormap"].kind == "user"
    assert talk.transcript.current.cameras == [CAMERA]
    assert talk.say("show the minima instead").status == "done"
    assert entry(talk, "PersistenceSimplification").params["epsilon"] == 0.2


@pytest.mark.parametrize(
    ("op", "values", "named"),
    [
        ("PersistenceSimplification", {"epsilon": 4}, "at most 1"),
        ("PersistenceSimplification", {"epsilon": None}, "epsilon"),
        ("PersistenceSimplification", {"epsilon": "nan"}, "epsilon"),
        ("ComputeCriticalPoints", {"kinds": ["1-saddles"]}, "2D"),
        ("ComputeCriticalPoints", {"kinds": []}, "kinds"),
        ("EmbedPoints", {"colour": "red"}, "colour"),
        ("LoadScalarField", {"path": "hils.vti"}, "hills.vti"),
        ("LoadScalarField", {"array": "depth"}, "height"),
    ],
)
def test_a_bad_value_changes_nothing(talk, op, values, named):
    before = talk.say("show hills.vti with its maxima, simplified by 4%").workflow
    reply = edit(talk, op, **values)
    assert reply.status == "refused" and named in reply.text
    assert talk.transcript.current == before


def test_a_value_in_data_units_passes_to_other_data_only_when_confirmed(talk):
    talk.say("show hills.vti with its maxima, simplified by 0.1 in data units")
    reply = edit(talk, "LoadScalarField", path="block.vti")
    assert [question.topic for question in reply.questions] == ["confirm"]
    assert entry(talk, "LoadScalarField").params["array"] == "height"
    assert talk.say("yes").status == "done"
    assert entry(talk, "LoadScalarField").params["array"] == "density"


def test_an_inserted_simplification_leaves_the_drawn_field_raw(talk):
    talk.say("show hills.vti with its maxima, with no simplification")
    field = entry(talk, "LoadScalarField").id
    talk.edit(Edit(node=field, values={"epsilon": 0.1}, insert="PersistenceSimplification", by="slider"))
    assert entry(talk, "ComputeCriticalPoints").inputs == [entry(talk, "PersistenceSimplification").id]
    assert "unsimplified" not in entry(talk, "ComputeCriticalPoints").origins
    assert entry(talk, "EmbedScalarField").inputs == [field]


def test_matching_looks_follow_and_alternatives_give_way(talk):
    talk.say("show hills.vti with 5 isocontours")
    edit(talk, "EmbedScalarField", colormap="magma")
    assert entry(talk, "EmbedIsocontours").params["colormap"] == "magma"
    edit(talk, "ComputeIsocontours", values=["0.5"])
    assert entry(talk, "ComputeIsocontours").params == {"values": [0.5], "count": None, "spacing": None}


@pytest.mark.parametrize("typed", [False, True])
def test_the_time_step_on_show_is_dropped_with_the_series(talk, typed):
    talk.say("show ./days")
    talk.look(talk.transcript.current, [CAMERA], 3)
    assert talk.say("use inferno").workflow.step == 3
    reply = talk.say("show hills.vti") if typed else edit(talk, "LoadScalarField", path="hills.vti")
    assert (reply.status, reply.workflow.step, reply.workflow.cameras) == ("done", None, [None])

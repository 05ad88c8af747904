import pytest

from topopilot.agents.builtin import Builtin
from topopilot.conversation.edits import Edit
from topopilot.conversation.session import Conversation
from topopilot.data.scene import Camera
from topopilot.errors import Cancelled
from topopilot.workflow.file import from_document, to_document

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
        ("PersistenceSimplification", {"epsilon": "some"}, "epsilon can't be 'some': it must be a number."),
        ("PersistenceSimplification", {"epsilon": "2 hPa"}, "no known unit"),
        ("EmbedPoints", {"radius": "-1"}, "it must be greater than 0"),
        ("EmbedScalarField", {"range": ["1"]}, "range needs more values"),
        ("EmbedScalarField", {"range": ["1", "2", "3"]}, "at most 2"),
    ],
)
def test_a_bad_value_changes_nothing(talk, op, values, named):
    before = talk.say("show hills.vti with its maxima, simplified by 4%").workflow
    reply = edit(talk, op, **values)
    assert reply.status == "refused" and named in reply.text and op not in reply.text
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


def thresholds(document):
    """Each pane's simplification, which lies two nodes before its points."""
    entries = {entry.id: entry for entry in document.nodes}
    found = [entries[entries[entries[view[-1]].inputs[0]].inputs[0]] for view in document.views]
    return [one.id for one in found], [one.params["epsilon"] for one in found]


@pytest.mark.parametrize("typed", [False, True])
def test_two_branches_with_equal_values_stay_two(talk, typed):
    (_, right), _ = thresholds(talk.say("show hills.vti with its maxima at 4% and at 10% side by side").workflow)
    if typed:
        talk.say("simplify by 4%")
        talk.say("yes")
    else:
        talk.edit(Edit(node=right, values={"epsilon": 0.04}))
    merged = talk.say("use inferno").workflow
    (left, right), values = thresholds(merged)
    assert left != right and values == [0.04, 0.04]
    assert thresholds(to_document(from_document(merged))) == ([left, right], values)
    assert thresholds(talk.edit(Edit(node=left, values={"epsilon": 0.2})).workflow)[1] == [0.2, 0.04]
    assert sum(not entry.inputs for entry in talk.transcript.current.nodes) == 1


def test_a_form_takes_a_percentage_whatever_the_threshold_was(talk):
    talk.say("show hills.vti with its maxima, simplified by 0.1 in data units")
    assert edit(talk, "PersistenceSimplification", epsilon="4%").status == "done"
    assert entry(talk, "PersistenceSimplification").params == {"epsilon": 0.04, "relative": True}


def test_an_edit_leaves_a_request_open(talk):
    talk.say("show hills.vti with its maxima, simplified by 4%")
    assert talk.say("show block.vti with its minima, simplified by 400%").status == "question"
    edit(talk, "PersistenceSimplification", epsilon=0.2)
    assert talk.say("7%").status == "done"
    assert entry(talk, "LoadScalarField").params["array"] == "density"


def test_a_yes_to_an_earlier_draft_doesnt_undo_an_edit(talk):
    talk.say("show hills.vti with its maxima, simplified by 4%")
    assert talk.say("use inferno zorply").status == "question"
    edit(talk, "PersistenceSimplification", epsilon=0.2)
    while talk.transcript.pending and len(talk.transcript.exchanges) < 6:
        talk.say("yes")
    assert entry(talk, "EmbedScalarField").params["colormap"] == "inferno"
    assert entry(talk, "PersistenceSimplification").params["epsilon"] == 0.2


@pytest.mark.parametrize("stage", ["advised", "_run"])
def test_a_stop_leaves_a_request_open(talk, monkeypatch, stage):
    def stopped(*_):
        raise Cancelled("Stopped.")

    talk.say("show hills.vti")
    *before, last = ["show block.vti with its minima", "4%"][: 1 + (stage == "_run")]
    list(map(talk.say, before))
    with monkeypatch.context() as patch:
        patch.setattr(talk, stage, stopped)
        reply = talk.say(last)
    assert reply.status == "error" and "Should I simplify" in reply.text
    assert talk.say("7%").status == "done"
    assert entry(talk, "LoadScalarField").params["array"] == "density"


@pytest.mark.parametrize(
    ("first", "then", "stays"),
    [
        ("show hills.vti", "crop x from 20 to 29", False),
        ("show hills.vti, cropped to x from 0 to 9", "crop x from 20 to 29", False),
        ("show block.vti", "slice it at z = 3", False),
        ("show block.vti sliced at z = 3", "slice it at z = 5", True),
        ("show hills.vti", "smooth it with sigma 1", True),
    ],
)
def test_a_camera_stays_only_while_the_pane_shows_the_same_box(talk, first, then, stays):
    talk.look(talk.say(first).workflow and talk.transcript.current, [CAMERA], None)
    assert talk.say(then).workflow.cameras == [CAMERA if stays else None]


@pytest.mark.parametrize(
    ("said", "title"),
    [
        (["show {}/days/day1.vti"], "show …/day1.vti"),
        (["show the maxima, simplified by 4%", "hills.vti"], "hills.vti: show the maxima, simplified by 4%"),
    ],
)
def test_a_title_names_the_file_early(talk, study, said, title):
    for text in said:
        talk.say(text.format(study))
    assert talk.transcript.title == title
